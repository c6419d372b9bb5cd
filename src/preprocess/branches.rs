//! Decides each `#if`, and records the branches that other assumptions might activate.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::condition::Condition;
use super::lexed::{Directive, DirectiveKind, Lexed, PpToken, Test};
use super::macros::closing_parenthesis;
use super::pass::Pass;
use super::shelf::File;
use super::store::Header;
use super::{MacroUse, Switch, TokenKind, prelude};
use crate::limits::{MAX_BRANCHES, MAX_IF_NESTING};
use crate::source::{Span, Symbol};

/// A branch that was not active.
pub(super) struct Skipped {
    pub file: Arc<File>,
    pub lexed: Arc<Lexed>,
    /// From its directive to the next; empty for the `#else` that an `#if` leaves unwritten.
    pub span: Span,
    /// The directives from its `#if` to the `#endif`.
    pub group: Range<usize>,
    /// What must hold for it to be active.
    pub guard: Rc<Condition>,
    /// The project's own macros that its `#if` reads, which another branch may set otherwise.
    pub reads: Rc<[Symbol]>,
}

impl Skipped {
    /// Its own directive; for an unwritten `#else`, the `#if`.
    pub fn directive(&self) -> Span {
        let mut branches = self.lexed.branches(self.group.start).map(|index| self.lexed.directives[index].span);
        branches.find(|span| span.start == self.span.start).unwrap_or(self.lexed.directives[self.group.start].span)
    }
}

impl Pass<'_> {
    pub fn choose_branch(&mut self, lexed: &Arc<Lexed>, first: usize) {
        let end = lexed.end_of_group(first);
        let Some(file) = self.frames.last().map(|frame| Arc::clone(&frame.file)) else { return };
        let branches: Vec<_> = lexed.branches(first).collect();
        if self.guards.len() >= MAX_IF_NESTING || branches.len() > MAX_BRANCHES {
            let reason = format!("an `#if` is nested over {MAX_IF_NESTING} deep or has over {MAX_BRANCHES} branches");
            self.refuse(lexed.directives[first].span, reason);
            return self.jump(first, end);
        }
        let (mut remaining, mut taken, mut skipped) = (self.guard(), None, Vec::new());
        self.expansion.reads.clear();
        for index in branches {
            let directive = &lexed.directives[index];
            let span = Span { end: lexed.offset(directive.next), ..directive.span };
            let is_reachable = remaining.as_constant() != Some(false);
            let condition = if is_reachable { self.condition(lexed, directive) } else { Condition::constant(false) };
            let guard = Condition::both(&remaining, &condition);
            remaining = Condition::both(&remaining, &Condition::negated(&condition));
            if taken.is_none() && self.assumptions.satisfy(&condition) {
                self.note_switches(span, &guard);
                taken = Some((index, guard));
                self.report.active.push(span);
                if self.expansion.reads.iter().any(|name| self.per_back_end.contains(name)) {
                    self.report.output.trivia.per_back_end.push(span);
                    self.back_end_branch = self.back_end_branch.filter(|outer| outer.contains(span)).or(Some(span));
                }
            } else {
                skipped.push((span, guard));
            }
        }
        let unwritten_else = Span { start: lexed.offset(end), end: lexed.offset(end), ..lexed.whole };
        match taken {
            Some((index, guard)) => {
                self.guards.push(guard);
                self.jump(first, index);
                skipped.extend(remaining.as_constant().is_none().then_some((unwritten_else, remaining)));
            }
            None => {
                self.report.active.push(unwritten_else);
                self.jump(first, end);
            }
        }
        let reads: Rc<[Symbol]> = self.expansion.reads.as_slice().into();
        for (span, guard) in skipped {
            let (file, lexed, reads) = (Arc::clone(&file), Arc::clone(lexed), Rc::clone(&reads));
            self.report.skipped.push(Skipped { file, lexed, span, group: first..end, guard, reads });
        }
    }

    pub fn note_switches(&mut self, span: Span, guard: &Condition) {
        guard.visit(&mut |node| {
            self.report.steps += 1;
            if let Condition::Value(name) | Condition::Defined(name) = *node {
                self.report.output.trivia.switches.push(Switch { name, is_on: self.assumptions.defines(name), span });
            }
        });
    }

    fn condition(&mut self, lexed: &Lexed, directive: &Directive) -> Rc<Condition> {
        let (DirectiveKind::If(test) | DirectiveKind::Else(test)) = directive.kind else {
            return Condition::constant(false);
        };
        let operands = lexed.operands(directive);
        self.report.steps += operands.len() + 16;
        let tokens = match (test, operands.first()) {
            (Test::Else, _) => return Condition::constant(true),
            (Test::Expression, _) | (_, None) => self.expand_line(operands, true),
            (_, Some(name)) => self.defined(*name),
        };
        let Some(condition) = Condition::parse(&tokens, &|name| self.is_unknown(name)) else {
            self.refuse(directive.span, "its `#if` condition cannot be evaluated".to_owned());
            return Condition::constant(false);
        };
        if test == Test::Undefined { Condition::negated(&condition) } else { condition }
    }

    /// Whether a macro that is not defined here could be, by a flag that was not given.
    fn is_unknown(&self, name: Symbol) -> bool {
        let is_foreign = name != prelude::CUDA_COMPILER && prelude::names_platform(&name);
        let is_open = name == prelude::DEVICE_PASS || (!self.flags.complete && !is_foreign);
        is_open && !self.controlled.contains(&name)
    }

    /// `defined name`: a number where it is decided, and as written where it is not.
    pub fn defined(&mut self, name: PpToken) -> Vec<PpToken> {
        let symbol = name.token.text;
        self.expansion.reads.push(symbol);
        let is_defined = match self.macros.get(&symbol) {
            Some(definition) if definition.span.file == self.dpct_prelude => {
                self.dpct_tests.push(MacroUse { name: symbol, loc: name.token.loc });
                self.dpct_included
            }
            Some(_) => true,
            None => is_query(&symbol) || matches!(symbol.as_str(), "__FILE__" | "__LINE__" | "__COUNTER__"),
        };
        self.truth(Some(is_defined).filter(|is_defined| *is_defined || !self.is_unknown(symbol)), name)
    }

    fn truth(&self, decided: Option<bool>, name: PpToken) -> Vec<PpToken> {
        let painted = |token| PpToken { painted: true, ..token };
        match decided {
            Some(truth) => vec![PpToken::new(TokenKind::Number, if truth { "1" } else { "0" }, name.token.loc)],
            None => vec![painted(PpToken::new(TokenKind::Word, "defined", name.token.loc)), painted(name)],
        }
    }

    /// `__has_include(...)` and its kin; `operand` holds the parentheses.
    pub fn query(&mut self, name: PpToken, operand: &[PpToken]) -> Vec<PpToken> {
        if !name.text().starts_with("__has_include") {
            return self.truth(Some(name.text().ends_with("attribute") || name.text() == "__has_builtin"), name);
        }
        let inner = closing_parenthesis(operand).map(|close| operand[1..close].to_vec());
        match inner.and_then(|inner| self.find_header(inner)) {
            // The library may well be installed where the code is built.
            Some((header, Header::Missing)) => {
                self.truth(None, PpToken::new(TokenKind::Word, &format!("<{}>", header.name), name.token.loc))
            }
            found => self.truth(Some(found.is_some()), name),
        }
    }
}

pub(super) fn is_query(name: &str) -> bool {
    let queries =
        ["include", "include_next", "attribute", "cpp_attribute", "builtin", "feature", "extension", "warning"];
    name.strip_prefix("__has_").is_some_and(|query| queries.contains(&query))
}
