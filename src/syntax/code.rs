//! Tokens made ready to scan: classified, with brackets paired and attributes set aside.

use std::ops::Range;

use super::brackets;
use super::kind::Kind;
use crate::limits::{MAX_ATTRIBUTE, MAX_ATTRIBUTE_DEPTH};
use crate::preprocess::Token;
use crate::source::{Loc, Symbol};

/// Consecutive positions in a [`Code`].
pub type Extent = Range<usize>;

#[derive(Clone, Copy)]
pub struct Cell {
    pub kind: Kind,
    /// The index of its token.
    origin: u32,
    /// For an opening bracket, how many positions further its group ends.
    pub reach: u32,
}

/// An attribute, whose tokens lie past the end of the code.
#[derive(Clone)]
pub struct Aside {
    /// The position that it stood before.
    pub before: usize,
    pub extent: Extent,
}

pub struct Code<'a> {
    tokens: &'a [Token],
    cells: Vec<Cell>,
    len: usize,
    asides: Vec<Aside>,
}

impl<'a> Code<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        let mut code = Code { tokens, cells: Vec::with_capacity(tokens.len() + 16), len: 0, asides: Vec::new() };
        let mut attributes = Vec::new();
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            let kind = Kind::of(token);
            let (next, is_attribute) = match kind {
                Kind::LBracket => attribute_end(tokens, index).map_or((index, false), |end| (end, true)),
                Kind::GnuAttribute | Kind::CudaAttribute => (call_end(tokens, index), true),
                Kind::NoiseCall => (call_end(tokens, index), false),
                Kind::Noise => (index + 1, false),
                _ => (index, false),
            };
            if is_attribute {
                attributes.push((code.cells.len(), index..next));
            } else if next == index {
                code.push(kind, index);
            }
            index = next.max(index + 1);
        }
        code.len = code.cells.len();
        code.close_region(0);
        for (before, origins) in attributes {
            let start = code.cells.len();
            origins.for_each(|origin| code.push(Kind::of(&tokens[origin]), origin));
            code.asides.push(Aside { before, extent: start..code.cells.len() });
            code.close_region(start);
        }
        code
    }

    fn push(&mut self, kind: Kind, origin: usize) {
        let cell = Cell { kind, origin: origin as u32, reach: 0 };
        self.cells.push(cell);
        if kind == Kind::GreaterHalf {
            self.cells.push(Cell { kind: Kind::Greater, ..cell });
        }
    }

    fn close_region(&mut self, start: usize) {
        brackets::pair(&mut self.cells[start..]);
        self.push(Kind::End, self.tokens.len());
    }

    pub fn whole(&self) -> Extent {
        0..self.len
    }

    pub fn kind(&self, at: usize) -> Kind {
        self.cells.get(at).map_or(Kind::End, |cell| cell.kind)
    }

    /// The position after a token, or after the group that it opens.
    pub fn after(&self, at: usize) -> usize {
        at + 1 + self.cells.get(at).map_or(0, |cell| cell.reach as usize)
    }

    /// What the group that opens here holds.
    pub fn inside(&self, open: usize) -> Extent {
        let closer = usize::from(self.kind(open) != Kind::Unclosed);
        open + 1..(self.after(open) - closer).max(open + 1)
    }

    fn origin(&self, at: usize) -> usize {
        self.cells.get(at).map_or(self.tokens.len(), |cell| cell.origin as usize)
    }

    /// Past the end, the last token. Nothing reads the tokens of empty code.
    fn token(&self, at: usize) -> &'a Token {
        &self.tokens[self.origin(at).min(self.tokens.len() - 1)]
    }

    pub fn text(&self, at: usize) -> Symbol {
        self.token(at).text
    }

    pub fn loc(&self, extent: Extent) -> Loc {
        let first = self.token(extent.start).loc;
        if extent.len() > 1 { first.to(self.token(extent.end - 1).loc) } else { first }
    }

    /// The original tokens, with the attributes before and among them.
    pub fn tokens(&self, extent: Extent) -> &'a [Token] {
        if extent.is_empty() {
            return &[];
        }
        let after_previous = extent.start.checked_sub(1).map_or(0, |previous| self.origin(previous) + 1);
        let start = after_previous.min(self.origin(extent.start));
        self.tokens.get(start..=self.origin(extent.end - 1)).unwrap_or_default()
    }

    /// The attributes that stood before any of these positions.
    pub fn asides(&self, extent: Extent) -> &[Aside] {
        let index = |at| self.asides.partition_point(|aside| aside.before < at);
        self.asides.get(index(extent.start)..index(extent.end)).unwrap_or_default()
    }
}

/// The end of the `[[...]]` that starts here.
fn attribute_end(tokens: &[Token], start: usize) -> Option<usize> {
    (tokens.get(start + 1)?.text == "[").then(|| group_end(tokens, start, Kind::LBracket, Kind::RBracket))?
}

/// The end of a word and of its arguments, if it takes any.
fn call_end(tokens: &[Token], word: usize) -> usize {
    let takes_arguments = Kind::of(&tokens[word]) != Kind::CudaAttribute || tokens[word].text == "__launch_bounds__";
    let has_arguments = takes_arguments && tokens.get(word + 1).is_some_and(|next| next.text == "(");
    has_arguments.then(|| group_end(tokens, word + 1, Kind::LParen, Kind::RParen)).flatten().unwrap_or(word + 1)
}

fn group_end(tokens: &[Token], start: usize, open: Kind, close: Kind) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(start).take(MAX_ATTRIBUTE) {
        match Kind::of(token) {
            Kind::Semi => break,
            kind if kind == open && depth == MAX_ATTRIBUTE_DEPTH => break,
            kind if kind == open => depth += 1,
            kind if kind == close && depth == 1 => return Some(index + 1),
            kind if kind == close => depth -= 1,
            _ => {}
        }
    }
    None
}
