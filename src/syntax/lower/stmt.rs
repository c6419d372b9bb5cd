//! Statements. Damage in the head of an `if`, a loop or a `switch` leaves its body readable.

use std::sync::Arc;

use super::types::simple_path;
use crate::api::{is_collective_name, is_launch_name};
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::kind::Kind;
use crate::syntax::scan::{Place, Reader, Stop};

/// A statement, and the position after it.
type Read = Option<(StmtKind, usize)>;

impl Reader<'_> {
    pub(super) fn block(&mut self, extent: Extent) -> Block {
        self.scoped(|reader| {
            let (mut block, mut at) = (Vec::new(), extent.start);
            while at < extent.end {
                at = reader.statement(at..extent.end, &mut block);
            }
            block.shrink_to_fit();
            block
        })
    }

    pub(super) fn damaged(&mut self, extent: Extent) -> Stmt {
        Stmt { loc: self.loc(extent.clone()), kind: StmtKind::Damaged(self.damage(extent)) }
    }

    /// Adds the first statement of an extent to the block, and returns its end.
    fn statement(&mut self, extent: Extent, block: &mut Block) -> usize {
        let start = Some(self.after_loop_hints(extent.start)).filter(|&at| at < extent.end).unwrap_or(extent.start);
        let extent = start..extent.end;
        if self.kind(start) == Kind::Semi {
            return start + 1;
        }
        let (statement, end) = match self.nested(|reader| Some(reader.statement_kind(extent.clone()))) {
            Some(Some((kind, end))) => (Stmt { kind, loc: self.loc(start..end) }, end),
            Some(None) => {
                let end = self.statement_end(start, extent.end);
                (self.damaged(start..end), end)
            }
            // Where a statement that is too deep ends is unknown.
            None => (self.damaged(extent.clone()), extent.end),
        };
        if !matches!(&statement.kind, StmtKind::Items(items) if items.is_empty()) {
            block.push(statement);
        }
        end
    }

    fn statement_kind(&mut self, extent: Extent) -> Read {
        let start = extent.start;
        match self.kind(start) {
            Kind::LBrace => Some((StmtKind::Block(self.block(self.inside(start))), self.after(start))),
            Kind::If => self.scoped(|reader| reader.if_statement(extent)),
            Kind::Switch => self.scoped(|reader| reader.switch_statement(extent)),
            Kind::For => self.scoped(|reader| reader.for_statement(extent)),
            Kind::While => self.scoped(|reader| reader.while_statement(extent)),
            Kind::Do => self.nested_dearly(|reader| reader.do_statement(extent)),
            Kind::Try => self.try_block(start + 1),
            Kind::Case => self.case_label(extent),
            Kind::Default => Some((StmtKind::Case(None), self.expect(start + 1, Kind::Colon)?)),
            Kind::Name if self.kind(start + 1) == Kind::Colon => Some((StmtKind::Label(self.ident(start)), start + 2)),
            Kind::Name if self.is_if_macro(start) => self.scoped(|reader| reader.if_statement(extent)),
            _ => match self.statement_macro_end(start) {
                Some(end) => self.nested_dearly(|reader| reader.macro_statement(start..end)),
                None => {
                    let end = self.statement_end(start, extent.end);
                    Some((self.simple_statement(self.unterminated(start..end))?, end))
                }
            },
        }
    }

    /// Whether `NAME(condition) {...}` starts here, with an `else` that can belong to nothing before it.
    fn is_if_macro(&self, start: usize) -> bool {
        let end = self.expect(start + 1, Kind::LParen).and_then(|open| self.expect(open, Kind::LBrace));
        end.is_some_and(|end| self.kind(end) == Kind::Else)
            && matches!(self.kind_before(start), Kind::Semi | Kind::LBrace | Kind::RBrace)
    }

    fn simple_statement(&mut self, extent: Extent) -> Option<StmtKind> {
        let Extent { start, end } = extent;
        match (self.kind(start), self.text(start).as_str()) {
            (Kind::Jump, "return") => self.optional_expr(start + 1..end).map(StmtKind::Return),
            (Kind::Jump, "break") => (end == start + 1).then_some(StmtKind::Break),
            (Kind::Jump, "continue") => (end == start + 1).then_some(StmtKind::Continue),
            (Kind::Jump, _) => (end == start + 2).then(|| StmtKind::Goto(self.ident(start + 1))),
            (Kind::Asm, _) => self.asm_outputs(extent).map(StmtKind::Asm),
            _ if self.starts_declaration(start) => self.items(extent, Place::Block).map(StmtKind::Items),
            _ => self.expr(extent).map(StmtKind::Expr),
        }
    }

    /// An unknown macro with no `;`. A block after it may run any number of times.
    fn macro_statement(&mut self, call: Extent) -> Read {
        if self.kind(call.end) != Kind::LBrace {
            return Some((StmtKind::Expr(self.expr_or_damage(call.clone())), call.end));
        }
        let end = self.after(call.end);
        if self.words(call.end..end).any(|word| is_collective_name(&word.name) || is_launch_name(&word.name)) {
            return Some((
                StmtKind::Damaged(self.damage_for(Reason::UndefinedMacro(self.text(call.start)), call.start..end)),
                end,
            ));
        }
        let head = Stmt { loc: self.loc(call.clone()), kind: StmtKind::Expr(self.expr_or_damage(call.clone())) };
        let body = Stmt { loc: self.loc(call.end..end), kind: StmtKind::Block(self.block(self.inside(call.end))) };
        Some((StmtKind::Block(vec![head, body]), end))
    }

    fn expr_or_damage(&mut self, extent: Extent) -> Expr {
        self.expr(extent.clone()).unwrap_or_else(|| self.damaged_expr(extent))
    }

    fn damaged_expr(&mut self, extent: Extent) -> Expr {
        Expr { loc: self.loc(extent.clone()), kind: ExprKind::Block(vec![self.damaged(extent)]) }
    }

    /// The statement that another controls, with the labels before it.
    fn body(&mut self, extent: Extent) -> (Stmt, usize) {
        self.scoped(|reader| {
            let (mut block, mut at) = (Vec::new(), extent.start);
            // A bare macro between the two is an attribute, such as `LIKELY`.
            let is_attribute = reader.kind_before(at) != Kind::Do && reader.kind(at + 1) != Kind::Else;
            at += usize::from(is_attribute && at + 1 < extent.end && reader.statement_macro_end(at) == Some(at + 1));
            let mut is_prefix = true;
            while is_prefix && at < extent.end {
                at = reader.statement(at..extent.end, &mut block);
                is_prefix = reader.kind(at - 1) == Kind::Colon;
            }
            match <[Stmt; 1]>::try_from(block) {
                Ok([only]) => (only, at),
                Err(block) => (Stmt { kind: StmtKind::Block(block), loc: reader.loc(extent.start..at) }, at),
            }
        })
    }

    /// Reads `(init; condition)`. Whatever it declares is added to `setup`.
    fn condition(&mut self, open: usize, setup: &mut Block) -> Option<(Expr, usize)> {
        if self.kind(open) == Kind::Name {
            // A macro such as `LIKELY(x)` brings its own parentheses.
            let end = self.expect(open + 1, Kind::LParen)?;
            return Some((self.expr_or_damage(open..end), end));
        }
        let end = self.demand(open, Kind::LParen)?;
        let mut test = self.inside(open);
        if let Some(semi) = self.find(test.clone(), Kind::Semi) {
            setup.extend(self.init_statement(test.start..semi));
            test.start = semi + 1;
        }
        if !self.is_declaring_condition(test.clone()) {
            return Some((self.expr_or_damage(test), end));
        }
        let Some(variable) = self.only_variable(test.clone()) else { return Some((self.damaged_expr(test), end)) };
        let name = variable.name;
        setup.push(Stmt { kind: StmtKind::Items(vec![Item::Variable(variable)]), loc: self.loc(test) });
        Some((Expr { kind: ExprKind::Name(Box::new(simple_path(name))), loc: name.loc }, end))
    }

    fn init_statement(&mut self, extent: Extent) -> Option<Stmt> {
        (!extent.is_empty()).then(|| match self.simple_statement(extent.clone()) {
            Some(kind) => Stmt { kind, loc: self.loc(extent) },
            None => self.damaged(extent),
        })
    }

    fn only_variable(&mut self, extent: Extent) -> Option<Arc<Variable>> {
        match self.items(extent, Place::Block)?.as_slice() {
            [Item::Variable(variable)] => Some(Arc::clone(variable)),
            _ => None,
        }
    }

    fn with_setup(&self, mut setup: Block, kind: StmtKind, extent: Extent) -> Read {
        if setup.is_empty() {
            return Some((kind, extent.end));
        }
        setup.push(Stmt { kind, loc: self.loc(extent.clone()) });
        Some((StmtKind::Block(setup), extent.end))
    }

    fn if_statement(&mut self, extent: Extent) -> Read {
        let is_constexpr = self.text(extent.start + 1) == "constexpr";
        let mut setup = Vec::new();
        let (condition, at) = self.condition(extent.start + 1 + usize::from(is_constexpr), &mut setup)?;
        let (then, mut end) = self.body(at..extent.end);
        let mut otherwise = None;
        if end < extent.end && self.kind(end) == Kind::Else {
            let (body, body_end) = self.body(end + 1..extent.end);
            (otherwise, end) = (Some(Box::new(body)), body_end);
        }
        let kind = StmtKind::If { condition, is_constexpr, then: Box::new(then), otherwise };
        self.with_setup(setup, kind, extent.start..end)
    }

    fn switch_statement(&mut self, extent: Extent) -> Read {
        let mut setup = Vec::new();
        let (value, at) = self.condition(extent.start + 1, &mut setup)?;
        let (body, end) = self.body(at..extent.end);
        let body = if let StmtKind::Block(block) = body.kind { block } else { vec![body] };
        self.with_setup(setup, StmtKind::Switch { value, body }, extent.start..end)
    }

    fn case_label(&mut self, extent: Extent) -> Read {
        let mut questions = 0;
        let colon = self
            .outermost(extent.start + 1..extent.end)
            .take_while(|&at| !matches!(self.kind(at), Kind::Semi | Kind::Case))
            .find(|&at| {
                questions += i32::from(self.kind(at) == Kind::Question) - i32::from(self.kind(at) == Kind::Colon);
                questions < 0
            })?;
        let value = extent.start + 1..colon;
        let is_range = self.find(value.clone(), Kind::Ellipsis).is_some();
        Some((StmtKind::Case(Some(if is_range { self.opaque(value) } else { self.expr_or_damage(value) })), colon + 1))
    }

    fn while_statement(&mut self, extent: Extent) -> Read {
        let mut setup = Vec::new();
        let (condition, at) = self.condition(extent.start + 1, &mut setup)?;
        let (body, end) = self.body(at..extent.end);
        if setup.is_empty() {
            return Some((repeat(None, Some(condition), None, body), end));
        }
        // The condition's variable is declared afresh for each round.
        let loc = self.loc(extent.start..end);
        let otherwise = Some(Box::new(Stmt { kind: StmtKind::Break, loc: condition.loc }));
        setup
            .push(Stmt { kind: StmtKind::If { condition, is_constexpr: false, then: Box::new(body), otherwise }, loc });
        Some((repeat(None, None, None, Stmt { kind: StmtKind::Block(setup), loc }), end))
    }

    fn do_statement(&mut self, extent: Extent) -> Read {
        let (body, at) = self.body(extent.start + 1..extent.end);
        let Some(end) = self.expect(at, Kind::While).and_then(|open| self.expect(open, Kind::LParen)) else {
            self.stop.get_or_insert(Stop::At(at));
            return Some((StmtKind::Damaged(self.damage(extent.start..at)), at));
        };
        let condition = Some(self.expr_or_damage(self.inside(at + 1)));
        let repeat = Loop { init: None, condition, step: None, body, tests_last: true };
        Some((StmtKind::Loop(Box::new(repeat)), self.skip(end, Kind::Semi)))
    }

    fn for_statement(&mut self, extent: Extent) -> Read {
        let at = self.demand(extent.start + 1, Kind::LParen)?;
        let mut head = self.inside(extent.start + 1);
        let mut init = None;
        if let Some(semi) = self.find(head.clone(), Kind::Semi) {
            init = self.init_statement(head.start..semi);
            head.start = semi + 1;
        }
        let (condition, step) = if let Some(semi) = self.find(head.clone(), Kind::Semi) {
            let mut part = |extent: Extent| (!extent.is_empty()).then(|| self.expr_or_damage(extent));
            (part(head.start..semi), part(semi + 1..head.end))
        } else if let Some((variable, range)) = self.range_head(head.clone()) {
            let (body, end) = self.body(at..extent.end);
            let kind = StmtKind::ForEach { variable, range, body: Box::new(body) };
            return self.with_setup(init.into_iter().collect(), kind, extent.start..end);
        } else {
            (Some(self.damaged_expr(head)), None)
        };
        let (body, end) = self.body(at..extent.end);
        Some((repeat(init, condition, step, body), end))
    }

    fn range_head(&mut self, head: Extent) -> Option<(Arc<Variable>, Expr)> {
        let colon = self.find(head.clone(), Kind::Colon)?;
        let range = self.expr(colon + 1..head.end)?;
        Some((self.only_variable(head.start..colon)?, range))
    }

    /// The block that opens here and its handlers, each of which first declares what it caught.
    pub(super) fn try_block(&mut self, open: usize) -> Read {
        let mut at = self.demand(open, Kind::LBrace)?;
        let body = self.block(self.inside(open));
        let mut handlers = Vec::new();
        while self.kind(at) == Kind::Catch
            && let Some(open) = self.expect(at + 1, Kind::LParen).filter(|&open| self.kind(open) == Kind::LBrace)
        {
            handlers.push(self.scoped(|reader| {
                let caught = reader.caught(reader.inside(at + 1));
                caught.into_iter().chain(reader.block(reader.inside(open))).collect()
            }));
            at = self.after(open);
        }
        Some((StmtKind::Try { body, handlers }, at))
    }

    fn caught(&mut self, extent: Extent) -> Option<Stmt> {
        let Param { name, ty, .. } = self.parameter(extent.clone())?;
        let variable = Variable {
            is_braced: false,
            name: name?,
            bindings: Vec::new(),
            pattern: None,
            template: Vec::new(),
            ty,
            is_extern: false,
            is_static: false,
            is_mutable: false,
            is_constexpr: false,
            is_shared: false,
            init: None,
        };
        Some(Stmt { kind: StmtKind::Items(vec![Item::Variable(Arc::new(variable))]), loc: self.loc(extent) })
    }

    /// The operands between the first and the second colon.
    fn asm_outputs(&mut self, extent: Extent) -> Option<Vec<Expr>> {
        let operands = self.inside(self.find(extent, Kind::LParen)?);
        let is_colon = |at: &usize| matches!(self.kind(*at), Kind::Colon | Kind::Scope);
        let mut rest = self.outermost(operands).skip_while(|at| !is_colon(at));
        if rest.next().is_none_or(|colon| self.kind(colon) == Kind::Scope) {
            return Some(Vec::new());
        }
        let outputs: Vec<_> = rest.take_while(|at| !is_colon(at)).filter(|&at| self.kind(at) == Kind::LParen).collect();
        outputs.into_iter().map(|open| self.expr(self.inside(open))).collect()
    }
}

fn repeat(init: Option<Stmt>, condition: Option<Expr>, step: Option<Expr>, body: Stmt) -> StmtKind {
    StmtKind::Loop(Box::new(Loop { init, condition, step, body, tests_last: false }))
}
