//! Qualified names, and whether a `<` opens template arguments or compares.

use super::Reader;
use crate::limits::{MAX_ANGLE_DEPTH, MAX_ARGUMENT_TOKENS, MAX_SEGMENTS};
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::names::{Meaning, looks_like_type};

#[derive(Clone, Copy)]
pub enum Context {
    /// Where no comparison can stand.
    Type,
    /// In an expression that ends at this position.
    Expression(usize),
}

/// What lies between a `<` and the `>` that would close it.
struct Angles {
    close: usize,
    /// An argument starts with a keyword of types.
    has_type: bool,
    /// It holds `&&`, `||`, `?` or a variable, as a condition would.
    is_like_condition: bool,
}

impl Reader<'_> {
    pub fn path_end(&self, start: usize, context: Context) -> Option<usize> {
        let mut end = self.segment_end(self.skip(start, Kind::Scope), context)?;
        for _ in 0..MAX_SEGMENTS {
            match self.expect(end, Kind::Scope).and_then(|next| self.segment_end(next, context)) {
                Some(next) => end = next,
                None => break,
            }
        }
        Some(end)
    }

    fn segment_end(&self, start: usize, context: Context) -> Option<usize> {
        let name = self.skip(start, Kind::Template);
        let end = self.name_end(name)?;
        if self.kind(end) != Kind::Less {
            return Some(end);
        }
        let is_short = self.ends_argument(end + 1) || self.ends_argument(end + 2);
        if self.kind(name) == Kind::Name && !is_short && !self.may_take_arguments(name) {
            return Some(end);
        }
        let context = if name > start { Context::Type } else { context };
        let angles = self.angles(end, false).filter(|angles| self.are_arguments(name, angles, context));
        Some(angles.map_or(end, |angles| angles.close + 1))
    }

    /// The end of an identifier, a destructor's or an operator's name, or `decltype(...)`.
    pub fn name_end(&self, at: usize) -> Option<usize> {
        match self.kind(at) {
            Kind::Name => Some(at + 1),
            Kind::Tilde => self.expect(at + 1, Kind::Name),
            Kind::Decltype => self.expect(at + 1, Kind::LParen),
            Kind::Operator => self.operator_end(at + 1),
            _ => None,
        }
    }

    fn operator_end(&self, at: usize) -> Option<usize> {
        match self.kind(at) {
            Kind::New | Kind::Delete => Some(self.skip(at + 1, Kind::LBracket)),
            Kind::String => Some(self.skip(at + 1, Kind::Name)),
            Kind::GreaterHalf => Some(at + 2),
            kind if kind.is_specifier() || matches!(kind, Kind::Name | Kind::Scope | Kind::Decltype) => {
                // A conversion: its type runs up to its empty parameter list.
                let is_end = |at| self.kind(at) == Kind::LParen && self.kind_before(at) != Kind::Decltype;
                self.outermost(at..at + MAX_SEGMENTS).find(|&at| is_end(at) || self.kind(at).is_terminator())
            }
            kind => (!kind.is_terminator()).then(|| self.after(at)),
        }
    }

    /// The `>` that closes the template arguments that open here.
    pub fn arguments_close(&self, open: usize) -> Option<usize> {
        (self.kind(open) == Kind::Less).then(|| self.angles(open, false))?.map(|angles| angles.close)
    }

    /// The `>` that closes the template parameters that open here.
    pub fn parameters_close(&self, open: usize) -> Option<usize> {
        (self.kind(open) == Kind::Less).then(|| self.angles(open, true))?.map(|angles| angles.close)
    }

    fn angles(&self, open: usize, has_defaults: bool) -> Option<Angles> {
        let (mut depth, mut questions, mut has_type, mut is_like_condition) = (1, 0, false, false);
        // A template's own parameters are not declared yet, and may be compared later in its head.
        let mut constants = Vec::new();
        for at in self.outermost(open + 1..usize::MAX).take(MAX_ARGUMENT_TOKENS) {
            match self.kind(at) {
                Kind::Less if depth == MAX_ANGLE_DEPTH => break,
                Kind::Less if constants.contains(&self.text(at - 1)) => {}
                Kind::Name if has_defaults && matches!(self.kind(at - 1), Kind::Builtin | Kind::Name) => {
                    constants.push(self.text(at));
                }
                Kind::Less => depth += usize::from(self.may_take_arguments(at - 1)),
                Kind::Greater | Kind::GreaterHalf if depth == 1 => {
                    return Some(Angles { close: at, has_type, is_like_condition });
                }
                Kind::Greater | Kind::GreaterHalf => depth -= 1,
                Kind::Question => (questions, is_like_condition) = (questions + 1, true),
                Kind::Colon if questions > 0 => questions -= 1,
                AND | OR if depth == 1 && !self.ends_argument(at + 1) => is_like_condition = true,
                Kind::Name if depth == 1 => is_like_condition |= self.meaning(at) == Some(Meaning::Variable),
                EQUALS if has_defaults => {}
                Kind::LBrace if self.holds_statements(self.inside(at)) && !has_defaults => break,
                Kind::Colon | Kind::Assign(_) | Kind::Stray | Kind::Unclosed => break,
                kind if kind.is_terminator() || kind.is_control() => break,
                kind if kind.is_specifier() && depth == 1 => {
                    has_type |= matches!(self.kind(at - 1), Kind::Less | Kind::Comma) && self.starts_type_only(at);
                }
                _ => {}
            }
        }
        None
    }

    fn ends_argument(&self, at: usize) -> bool {
        matches!(self.kind(at), Kind::Comma | Kind::Greater | Kind::GreaterHalf | Kind::Ellipsis)
    }

    /// Whether a keyword here starts a type, and not an expression such as `unsigned(x)`.
    pub fn starts_type_only(&self, at: usize) -> bool {
        let end = match self.kind(at) {
            Kind::Builtin => (at..at + 4).find(|&at| self.kind(at) != Kind::Builtin).unwrap_or(at),
            kind => return kind.is_specifier() && kind != Kind::Typename,
        };
        !matches!(self.kind(end), Kind::LParen | Kind::LBrace)
    }

    fn may_take_arguments(&self, name: usize) -> bool {
        match self.kind(name) {
            Kind::Name => !self.meaning(name).is_some_and(Meaning::is_value) || self.starts_type_only(name + 2),
            kind => matches!(kind, Kind::NamedCast | Kind::Template),
        }
    }

    fn are_arguments(&self, name: usize, angles: &Angles, context: Context) -> bool {
        let is_shift = self.kind(angles.close) == Kind::GreaterHalf;
        // Nobody writes `a < b > c` to compare.
        if angles.has_type || (angles.close <= name + 3 && !is_shift) {
            return true;
        }
        let meaning = self.meaning(name);
        if meaning.is_some_and(Meaning::is_value) {
            return false;
        }
        let Context::Expression(end) = context else { return true };
        let is_template = meaning.is_some_and(Meaning::is_template) || self.text(name).ends_with("_v");
        match self.kind(angles.close + 1) {
            _ if angles.close + 1 >= end => angles.close < end,
            _ if is_shift => false,
            Kind::LParen => is_template || !angles.is_like_condition || self.inside(angles.close + 1).is_empty(),
            next if next.is_ambiguous_prefix() => is_template,
            next => !next.only_starts_operand(),
        }
    }

    /// Where the name of each of a path's segments starts, and where its arguments open and close.
    pub fn segments(&self, path: Extent) -> impl Iterator<Item = (Extent, Option<Extent>)> {
        let mut at = path.start;
        std::iter::from_fn(move || {
            let start = self.skip(self.skip(at, Kind::Scope), Kind::Template);
            let end = self.name_end(start).filter(|_| at < path.end)?;
            let close = (end < path.end).then(|| self.arguments_close(end)).flatten();
            at = close.map_or(end, |close| close + 1);
            Some((start..end, close.map(|close| end + 1..close)))
        })
    }

    /// What a path is known to name.
    pub fn path_meaning(&self, path: Extent) -> Option<Meaning> {
        self.meaning(self.segments(path).last()?.0.start)
    }

    /// Whether a path is known to name a type, or is spelled as one.
    pub fn names_type(&self, path: Extent) -> bool {
        self.segments(path).last().is_some_and(|(name, arguments)| match self.meaning(name.start) {
            Some(meaning) => meaning.is_type(),
            None if arguments.is_some() => !self.text(name.start).ends_with("_v"),
            None => self.kind(name.start) == Kind::Decltype || looks_like_type(&self.text(name.start)),
        })
    }
}
