//! Pairs brackets. An unbalanced one is marked, and disturbs no more than its own function.

use super::code::Cell;
use super::kind::Kind;
use crate::limits::MAX_SIGNATURE;

struct Open {
    at: usize,
    /// The braces of a namespace, a class or `extern "C"`.
    holds_declarations: bool,
}

struct Pairing<'a> {
    cells: &'a mut [Cell],
    stack: Vec<Open>,
    open_braces: usize,
    /// How many closing braces are still known to be missing.
    missing: usize,
}

pub fn pair(cells: &mut [Cell]) {
    let count = |kind| cells.iter().filter(|cell| cell.kind == kind).count();
    let missing = count(Kind::LBrace).saturating_sub(count(Kind::RBrace));
    let mut pairing = Pairing { cells, stack: Vec::new(), open_braces: 0, missing };
    let mut in_scope_head = false;
    for at in 0..pairing.cells.len() {
        if pairing.missing > 0 && starts_definition(pairing.cells, at) {
            pairing.leave_function(at);
        }
        match pairing.cells[at].kind {
            Kind::Namespace | Kind::ClassKey => in_scope_head = true,
            Kind::Semi => in_scope_head = false,
            Kind::LParen | Kind::LBracket => pairing.stack.push(Open { at, holds_declarations: false }),
            Kind::LBrace => {
                let is_linkage = at > 0 && pairing.cells[at - 1].kind == Kind::String;
                pairing.stack.push(Open { at, holds_declarations: std::mem::take(&mut in_scope_head) || is_linkage });
                pairing.open_braces += 1;
            }
            Kind::RParen => {
                in_scope_head = false;
                pairing.close(at, Kind::LParen);
            }
            Kind::RBracket => pairing.close(at, Kind::LBracket),
            Kind::RBrace => pairing.close(at, Kind::LBrace),
            _ => {}
        }
    }
    while !pairing.stack.is_empty() {
        pairing.abandon(pairing.cells.len());
    }
}

impl Pairing<'_> {
    /// The kind of the open bracket this far below the innermost.
    fn open(&self, depth: usize) -> Option<Kind> {
        self.stack.iter().rev().nth(depth).map(|open| self.cells[open.at].kind)
    }

    fn close(&mut self, at: usize, opener: Kind) {
        if opener == Kind::LBrace {
            while self.open_braces > 0 && self.open(0) != Some(opener) {
                self.abandon(at);
            }
        } else if self.open(0) != Some(opener)
            && self.open(1) == Some(opener)
            && (self.open(0) != Some(Kind::LBrace) || self.missing > 0)
        {
            self.abandon(at);
        }
        match self.stack.pop_if(|open| self.cells[open.at].kind == opener) {
            Some(open) => {
                self.cells[open.at].reach = (at - open.at) as u32;
                self.open_braces -= usize::from(opener == Kind::LBrace);
            }
            None => self.cells[at].kind = Kind::Stray,
        }
    }

    /// Gives up on the innermost open bracket. A brace then reaches to just before `end`.
    fn abandon(&mut self, end: usize) {
        let Some(Open { at, .. }) = self.stack.pop() else { return };
        let cell = &mut self.cells[at];
        if cell.kind == Kind::LBrace {
            (cell.kind, cell.reach) = (Kind::Unclosed, (end - 1 - at) as u32);
            self.open_braces -= 1;
            self.missing = self.missing.saturating_sub(1);
        } else {
            cell.kind = Kind::Stray;
        }
    }

    fn leave_function(&mut self, at: usize) {
        while self.stack.last().is_some_and(|open| !open.holds_declarations) {
            self.abandon(at);
        }
    }
}

/// Whether something starts here that no function body can hold.
fn starts_definition(cells: &[Cell], at: usize) -> bool {
    use Kind::*;
    if at == 0 || !matches!(cells[at - 1].kind, Semi | RBrace) {
        return false;
    }
    let kinds = || cells[at..].iter().take(MAX_SIGNATURE).map(|cell| cell.kind);
    let in_head = |kind: &Kind| {
        kind.is_specifier() || kind.is_pointer() || matches!(kind, Name | Scope | Less | Greater | GreaterHalf | Number)
    };
    match cells[at].kind {
        Template => true,
        Namespace => kinds().find(|kind| !matches!(kind, Namespace | Name | Scope)) == Some(LBrace),
        _ => {
            let head = kinds().take_while(in_head).count();
            let mut rest = kinds().skip(head);
            if head < 2 || rest.next() != Some(LParen) {
                return false;
            }
            let mut depth = 1;
            let closed = rest.by_ref().take_while(|&kind| kind != Semi).any(|kind| {
                depth += i32::from(kind == LParen) - i32::from(kind == RParen);
                depth == 0
            });
            closed && matches!(rest.find(|&kind| kind != Qualifier), Some(LBrace | Try))
        }
    }
}
