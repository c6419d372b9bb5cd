//! Steers an expression into an outline that tree-sitter can read in only one way: each operand is
//! `0`, which is no type or template; each prefix operator and cast is `*`; and each binary operator
//! is the stand-in for its precedence. What stands in brackets gets an outline of its own, so that
//! few outlines are distinct.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{Context, Reader, Stop};
use crate::limits::{MAX_LAUNCH_TOKENS, MAX_PIECES};
use crate::syntax::ast::BinaryOp;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;

/// Tokens, and what stands in for them in an outline.
pub struct Piece {
    pub text: &'static str,
    pub role: Role,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its first token tells what it is.
    Plain,
    Atom(Atom),
    /// Arguments that only a macro or a pack expansion can have.
    LooseArguments,
    /// `<<<config>>>(arguments)`, whose `>>>` starts here.
    Launch(usize),
}

/// An operand that is lowered by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atom {
    Literal,
    Parenthesized,
    Strings,
    Name,
    /// A type, and the arguments that open here.
    Construct(usize),
    /// Its operand opens here.
    NamedCast(usize),
    List,
    Lambda,
    Statements,
    /// `sizeof(...)`, `typeid(...)` and the like.
    Query,
    New,
    Throw,
    /// The `...` of a fold, `sizeof...(pack)` or a `requires` expression.
    Opaque,
}

impl Reader<'_> {
    /// The pieces of an expression. In a list, the expression ends at the first comma.
    pub fn steer(&self, extent: Extent, is_list: bool) -> Result<SmallVec<[Piece; 4]>, Stop> {
        let mut pieces = SmallVec::<[Piece; 4]>::new();
        let (mut at, mut wants_operand, mut questions) = (extent.start, true, 0);
        while at < extent.end && pieces.len() < MAX_PIECES {
            match self.kind(at) {
                Kind::Comma if is_list && questions == 0 => return Ok(pieces),
                Kind::Question => questions += 1,
                Kind::Colon => questions -= 1,
                _ => {}
            }
            let piece = if wants_operand { self.operand(at, extent.end) } else { self.operator(at, extent.end) };
            let piece = piece.ok_or(Stop::At(at))?;
            at = piece.extent.end;
            wants_operand = !matches!(piece.text, "0" | "()" | "[0]" | "++" | ".x");
            pieces.push(piece);
        }
        match at.cmp(&extent.end) {
            Ordering::Less => Err(Stop::TooLong),
            Ordering::Equal if !wants_operand => Ok(pieces),
            _ => Err(Stop::At(extent.end)),
        }
    }

    fn operand(&self, at: usize, limit: usize) -> Option<Piece> {
        let plain = |text, end| Some(Piece { text, role: Role::Plain, extent: at..end });
        let next = self.kind(at + 1);
        match self.kind(at) {
            Kind::LParen if self.is_cast(at, limit) => plain("*", self.after(at)),
            Kind::Colon => plain(":", at + 1),
            Kind::Not | Kind::Tilde => plain("*", at + 1),
            Kind::SizeOf if !matches!(next, Kind::LParen | Kind::Ellipsis) => plain("*", at + 1),
            Kind::Delete => plain("*", self.skip(at + 1, Kind::LBracket)),
            Kind::Scope if next == Kind::Delete => plain("*", self.skip(at + 2, Kind::LBracket)),
            kind if kind.is_ambiguous_prefix() => plain("*", at + 1),
            _ => {
                // A macro before a lambda is an attribute of it.
                let is_lambda = |&end: &usize| self.kind(end) == Kind::LBracket && self.lambda_parts(end).is_some();
                let at = self.macro_end(at).filter(is_lambda).unwrap_or(at);
                self.atom_at(at, limit).map(|(atom, end)| Piece { text: "0", role: Role::Atom(atom), extent: at..end })
            }
        }
    }

    fn atom_at(&self, at: usize, limit: usize) -> Option<(Atom, usize)> {
        let next = self.kind(at + 1);
        Some(match self.kind(at) {
            Kind::Number | Kind::Char | Kind::Constant => (Atom::Literal, at + 1),
            Kind::String => (Atom::Strings, self.strings_end(at, limit)),
            Kind::Name if next == Kind::String => (Atom::Strings, self.strings_end(at, limit)),
            Kind::LBrace => (Atom::List, self.after(at)),
            Kind::LParen if self.is_statement_expression(at) => (Atom::Statements, self.after(at)),
            Kind::LParen => (Atom::Parenthesized, self.after(at)),
            Kind::LBracket => (Atom::Lambda, self.after(self.lambda_parts(at)?.tail.end)),
            Kind::SizeOf if next == Kind::Ellipsis => (Atom::Opaque, self.expect(at + 2, Kind::LParen)?),
            Kind::SizeOf | Kind::AlignOf | Kind::Query => (Atom::Query, self.expect(at + 1, Kind::LParen)?),
            Kind::Ellipsis => (Atom::Opaque, at + 1),
            Kind::Requires => (Atom::Opaque, self.expect(self.skip(at + 1, Kind::LParen), Kind::LBrace)?),
            Kind::Throw => (Atom::Throw, self.throw_end(at, limit)),
            Kind::New => (Atom::New, self.new_parts(at).1),
            Kind::Scope if next == Kind::New => (Atom::New, self.new_parts(at).1),
            Kind::NamedCast => {
                let open = self.arguments_close(at + 1)? + 1;
                (Atom::NamedCast(open), self.expect(open, Kind::LParen)?)
            }
            Kind::Builtin | Kind::Typename | Kind::ClassKey => {
                let open = self.simple_type_end(at);
                (Atom::Construct(open), self.expect(open, Kind::LParen).or(self.expect(open, Kind::LBrace))?)
            }
            _ => return self.named_atom(at, limit),
        })
    }

    fn named_atom(&self, at: usize, limit: usize) -> Option<(Atom, usize)> {
        let end = self.path_end(at, Context::Expression(limit))?;
        let is_decltype = self.kind(at) == Kind::Decltype && end == self.after(at + 1);
        Some(match self.kind(end) {
            _ if end >= limit => (Atom::Name, end),
            Kind::LBrace if self.is_macro(at) && self.holds_statements(self.inside(end)) => {
                (Atom::Lambda, self.after(end))
            }
            Kind::LBrace => (Atom::Construct(end), self.after(end)),
            Kind::LParen if is_decltype => (Atom::Construct(end), self.after(end)),
            // A macro may stand for a capture list.
            Kind::LParen
                if end == at + 1
                    && (self.is_macro(at) || self.kind(self.after(end)) == Kind::LBrace)
                    && let Some(lambda) = self.lambda_parts(at).filter(|lambda| lambda.tail.end < limit) =>
            {
                (Atom::Lambda, self.after(lambda.tail.end))
            }
            _ => (Atom::Name, end),
        })
    }

    fn operator(&self, at: usize, limit: usize) -> Option<Piece> {
        let piece = |text, role, end| Some(Piece { text, role, extent: at..end });
        if let Some(close) = self.launch_close(at) {
            return piece("()", Role::Launch(close), self.after(close + 3));
        }
        let text = match self.kind(at) {
            Kind::LParen if self.has_loose_arguments(at) => return piece("()", Role::LooseArguments, self.after(at)),
            Kind::Dot | Kind::Arrow => {
                return piece(".x", Role::Plain, self.path_end(at + 1, Context::Expression(limit))?);
            }
            Kind::GreaterHalf => return piece("<<", Role::Plain, at + 2),
            Kind::LParen => return piece("()", Role::Plain, self.after(at)),
            Kind::LBracket => return piece("[0]", Role::Plain, self.after(at)),
            // Macro calls in a row, as the cases of a dispatch macro are, run in turn.
            Kind::Name
                if self.kind_before(at) == Kind::RParen && self.is_macro(at) && self.kind(at + 1) == Kind::LParen =>
            {
                return piece(",", Role::Plain, at);
            }
            Kind::Comma => ",",
            Kind::Question => "?",
            Kind::Colon => ":",
            Kind::Increment | Kind::Decrement => "++",
            // The grammar misgroups `a ? b : c = d` and rejects `(a = b, c)`; `?:` binds as `=` should.
            Kind::Assign(_) => "?:",
            Kind::Less | Kind::Greater => "<=",
            Kind::RareBinary if self.text(at) == "<=>" => "<=",
            Kind::RareBinary => "/",
            Kind::Binary(operator) => stand_in(operator),
            _ => return None,
        };
        piece(text, Role::Plain, at + 1)
    }

    fn is_cast(&self, open: usize, limit: usize) -> bool {
        let operand = self.after(open);
        let next = self.kind(operand);
        let is_certain = next.only_starts_operand()
            || matches!(next, Kind::LBrace | Kind::Scope | Kind::Typename | Kind::Decltype)
            || (matches!(next, Kind::Increment | Kind::Decrement) && self.kind(operand + 1) == Kind::Name);
        let may_follow = is_certain || next.is_ambiguous_prefix() || matches!(next, Kind::LParen | Kind::LBracket);
        let is_product = next.is_pointer() && self.kind(operand + 1) == Kind::Number;
        if operand >= limit || !may_follow || is_product {
            return false;
        }
        let inside = self.inside(open);
        match self.is_type(inside.clone()) {
            Some(true) => next != Kind::LBracket || self.lambda_parts(operand).is_some(),
            // A type may share its name with a variable of another namespace.
            _ => is_certain && self.path_end(inside.start, Context::Type) == Some(inside.end),
        }
    }

    fn is_statement_expression(&self, open: usize) -> bool {
        self.is_group(&self.inside(open), Kind::LBrace) && self.holds_statements(self.inside(open + 1))
    }

    /// Unknown macros such as `PRIu64` may stand among adjacent literals.
    fn strings_end(&self, start: usize, limit: usize) -> usize {
        let is_part = |at| match self.kind(at) {
            Kind::LParen => self.kind_before(at) == Kind::Name,
            kind => matches!(kind, Kind::String | Kind::Name),
        };
        self.outermost(start..limit).find(|&at| !is_part(at)).unwrap_or(limit)
    }

    fn throw_end(&self, start: usize, limit: usize) -> usize {
        let (mut at, mut questions) = (start + 1, 0);
        while at < limit {
            match self.kind(at) {
                Kind::Question => questions += 1,
                Kind::Colon if questions > 0 => questions -= 1,
                Kind::Colon | Kind::Comma | Kind::RParen | Kind::RBracket => break,
                _ => {}
            }
            at = self.step(at, Context::Expression(limit));
        }
        at
    }

    /// The type in a `new` expression, with its array bounds, and the end of the expression.
    pub fn new_parts(&self, start: usize) -> (Extent, usize) {
        let first = self.skip(start, Kind::Scope) + 1;
        let start = self.skip(first, Kind::LParen);
        let mut end = self.simple_type_end(start);
        let ty = if end == start && start > first {
            self.inside(first)
        } else {
            while self.kind(end) == Kind::LBracket {
                end = self.after(end);
            }
            start..end
        };
        (ty, self.expect(end, Kind::LParen).unwrap_or_else(|| self.skip(end, Kind::LBrace)))
    }

    /// Where the `>>>` starts, if `<<<` starts here.
    pub fn launch_close(&self, at: usize) -> Option<usize> {
        let config = self.expect(self.expect(at, SHIFT_LEFT)?, Kind::Less)?;
        let is_angle = |at| matches!(self.kind(at), Kind::Greater | Kind::GreaterHalf);
        let positions = self.outermost(config..usize::MAX).take(MAX_LAUNCH_TOKENS);
        positions
            .take_while(|&at| !self.kind(at).is_terminator())
            .find(|&at| (at..at + 3).all(is_angle) && self.kind(at + 3) == Kind::LParen)
    }

    /// Whether an argument is a type, a statement, an operator, empty, or expanded with `...`.
    fn has_loose_arguments(&self, open: usize) -> bool {
        let inside = self.inside(open);
        !inside.is_empty()
            && self.outermost(inside.start..inside.end + 1).any(|at| {
                let (previous, kind) = (self.kind(at - 1), self.kind(at));
                let is_first = at == inside.start || previous == Kind::Comma;
                match kind {
                    Kind::Semi | Kind::Ellipsis => true,
                    Kind::Comma | Kind::RParen => is_first || matches!(previous, Kind::Binary(_) | Kind::Less),
                    Kind::LBrace | Kind::Greater | Kind::GreaterHalf | Kind::Assign(_) => is_first,
                    Kind::Name => previous == Kind::Name,
                    Kind::LParen => is_first && self.holds_statements(self.inside(at)),
                    _ => kind.is_control() || (is_first && kind.is_specifier()),
                }
            })
    }
}

fn stand_in(operator: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match operator {
        Mul | Div | Rem => "/",
        Add | Sub => "+",
        Shl | Shr => "<<",
        Lt | Le | Gt | Ge => "<=",
        Eq | Ne => "==",
        BitAnd => "&",
        BitXor => "^",
        BitOr => "|",
        And => "&&",
        Or => "||",
        Comma => ",",
    }
}
