//! Cuts code into declarations, statements and list items, so that damage stays in one of them.

use super::{Context, Reader};
use crate::limits::MAX_MACROS_IN_A_ROW;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::names::Meaning;

impl Reader<'_> {
    /// The position after a token, a group, or a name with its template arguments.
    pub fn step(&self, at: usize, context: Context) -> usize {
        let next = self.after(at);
        let end = match self.kind(at) {
            Kind::Name if !matches!(self.kind(next), Kind::Less | Kind::Scope) => None,
            Kind::Template if self.kind(next) == Kind::Less => self.parameters_close(next).map(|close| close + 1),
            Kind::Name | Kind::Operator | Kind::Template => self.path_end(at, context),
            Kind::NamedCast => self.arguments_close(next).map(|close| close + 1),
            Kind::LBracket if self.kind(next) == Kind::Less => self.lambda_parts(at).map(|lambda| lambda.tail.end),
            SHIFT_LEFT => self.launch_close(at).map(|close| close + 3),
            _ => None,
        };
        end.unwrap_or(next)
    }

    /// The first comma in an extent that is in no brackets, or else its end.
    pub fn item_end(&self, extent: Extent, context: Context) -> usize {
        let mut at = extent.start;
        while at < extent.end && self.kind(at) != Kind::Comma {
            at = self.step(at, context);
        }
        at.min(extent.end)
    }

    /// The items of a comma-separated list, which may end with a comma.
    pub fn split(&self, list: Extent, context: Context) -> Vec<Extent> {
        let mut items = Vec::new();
        let mut at = list.start;
        while at < list.end {
            let end = self.item_end(at..list.end, context);
            items.push(at..end);
            at = end + 1;
        }
        items
    }

    /// The end of a declaration in a namespace or a class. It is always past `start`.
    pub fn declaration_end(&self, start: usize, limit: usize) -> usize {
        if let Some(end) = self.lone_macro_end(start, limit) {
            return end;
        }
        let (mut at, mut has_initializer) = (start, false);
        while at < limit {
            let next = self.after(at);
            at = match self.kind(at) {
                Kind::Semi => return next,
                Kind::Stray if self.text(at) == "}" => return next,
                Kind::Namespace if at > start && self.kind(at - 1) != Kind::Using => return at,
                Kind::Access if at > start && self.kind(next) == Kind::Colon => return at,
                Kind::Requires if !has_initializer => self.constraint_end(at),
                Kind::ClassKey | Kind::Enum => match self.head(at) {
                    Some(head) if head.body.is_some() && self.starts_new_declaration(head.end) => return head.end,
                    head => head.map_or(next, |head| head.end),
                },
                Kind::Unclosed => return next,
                Kind::LBrace if !has_initializer && !self.continues_after_braces(next) => return next,
                EQUALS => {
                    has_initializer = true;
                    next
                }
                _ => self.step(at, if has_initializer { Context::Expression(limit) } else { Context::Type }),
            };
        }
        limit
    }

    fn continues_after_braces(&self, at: usize) -> bool {
        matches!(self.kind(at), Kind::Semi | Kind::Comma | Kind::LBrace | Kind::Unclosed | Kind::Ellipsis | Kind::Catch)
    }

    fn starts_new_declaration(&self, at: usize) -> bool {
        use Kind::*;
        matches!(self.kind(at), Template | Namespace | Using | Access | StaticAssert | ClassKey | Enum | Builtin)
    }

    /// The end of unknown macros that are no part of the declaration after them.
    fn lone_macro_end(&self, start: usize, limit: usize) -> Option<usize> {
        // No declaration goes on with a keyword of this kind after `name(...)`, in whatever case the name is.
        let call_end = self.expect(start, Kind::Name).and_then(|open| self.expect(open, Kind::LParen));
        let is_followed = |&end: &usize| matches!(self.kind(end), Kind::Builtin | Kind::Specifier | Kind::Template);
        if let Some(end) = call_end.filter(is_followed).filter(|_| !self.is_macro(start)) {
            return Some(end.min(limit));
        }
        let ends = std::iter::successors(self.macro_end(start), |&at| self.macro_end(at));
        let (mut previous, mut lone_end) = (start, None);
        for end in ends.take(MAX_MACROS_IN_A_ROW) {
            let holds_code = end > previous + 1 && self.holds_code(self.inside(previous + 1));
            let is_followed = self.kind(end) == Kind::Name || self.kind(end).is_specifier();
            let is_lone = end >= limit
                || (holds_code && is_followed)
                || (self.starts_new_declaration(end) && self.kind(end) != Kind::Builtin)
                || (self.text(end) == "inline" && self.kind(end + 1) == Kind::Namespace)
                || (self.text(end) == "extern" && self.kind(end + 1) == Kind::String);
            if is_lone {
                return Some(end.min(limit));
            }
            lone_end = lone_end.or((previous > start && end > previous + 1).then_some(previous));
            previous = end;
        }
        // Several macro calls in a row belong together only if a type follows them.
        let is_type =
            self.kind(previous).is_specifier() || (self.kind(previous) == Kind::Name && !self.is_macro(previous));
        lone_end.filter(|_| !is_type)
    }

    fn holds_code(&self, extent: Extent) -> bool {
        extent.into_iter().any(|at| matches!(self.kind(at), Kind::Semi | Kind::LBrace | Kind::Dot))
    }

    /// Whether the extent holds statements, and not a list of expressions.
    pub fn holds_statements(&self, extent: Extent) -> bool {
        self.outermost(extent).any(|at| self.kind(at) == Kind::Semi || self.kind(at).is_control())
    }

    /// The end of a statement that holds no other, after its `;` if it has one.
    pub fn statement_end(&self, start: usize, limit: usize) -> usize {
        let is_control = self.kind(start).is_control() && self.kind(start) != Kind::Jump;
        for at in self.outermost(start..limit) {
            match self.kind(at) {
                Kind::Semi => return at + 1,
                Kind::LBrace if is_control => return self.after(at),
                kind if kind.is_control() && at > start => return at,
                _ => {}
            }
        }
        limit
    }

    /// The end of an unknown macro that starts a statement and is not followed by `;`.
    pub fn statement_macro_end(&self, start: usize) -> Option<usize> {
        let end = self.skip(self.expect(start, Kind::Name)?, Kind::LParen);
        let next = self.kind(end);
        let starts_statement =
            next.is_control() || matches!(next, Kind::Using | Kind::Constant | Kind::Asm | Kind::Default);
        let is_macro = match next {
            _ if end > start + 1 => {
                starts_statement || next.is_specifier() || matches!(next, Kind::Name | Kind::LBrace)
            }
            Kind::LBrace => self.holds_statements(self.inside(end)),
            Kind::Name => self.is_macro(start) && self.starts_expression_only(end),
            Kind::Increment | Kind::Decrement => self.is_macro(start) && self.kind(end + 1) == Kind::Name,
            _ => starts_statement && self.meaning(start).is_none(),
        };
        is_macro.then_some(end)
    }

    /// The position after the unknown macros that only advise the compiler about the loop that follows them.
    pub fn after_loop_hints(&self, start: usize) -> usize {
        let hint_end = |&at: &usize| {
            let end = self.skip(self.expect(at, Kind::Name)?, Kind::LParen);
            (self.meaning(at).is_none() && (end == at + 1 || self.is_hint(self.inside(at + 1)))).then_some(end)
        };
        let end = std::iter::successors(Some(start), hint_end).take(MAX_MACROS_IN_A_ROW).last().unwrap_or(start);
        let ends_do = self.kind_before(start) == Kind::Do && self.kind(end) == Kind::While;
        if matches!(self.kind(end), Kind::For | Kind::While | Kind::Do) && !ends_do { end } else { start }
    }

    /// Whether a macro's arguments are the words of a pragma, or else touch nothing of the program's.
    fn is_hint(&self, arguments: Extent) -> bool {
        let second = self.kind(arguments.start + 1);
        let is_pragma =
            self.kind(arguments.start) == Kind::Name && matches!(second, Kind::Name | Kind::Number | Kind::For);
        let is_inert = |at| match self.kind(at) {
            Kind::Name => {
                self.kind(at + 1) != Kind::LParen && self.meaning(at).is_none_or(|it| it == Meaning::Constant)
            }
            kind => matches!(kind, Kind::Number | Kind::String | Kind::Comma | Kind::Scope | Kind::Binary(_)),
        };
        !self.holds_code(arguments.clone()) && (is_pragma || arguments.into_iter().all(is_inert))
    }

    /// Whether the name here cannot be one that is being declared.
    fn starts_expression_only(&self, name: usize) -> bool {
        match self.kind(name + 1) {
            Kind::LParen => matches!(self.meaning(name), Some(Meaning::Function | Meaning::Template)),
            Kind::Scope => {
                let end = self.path_end(name, Context::Type);
                end.is_some_and(|end| matches!(self.kind(end), Kind::LParen | SHIFT_LEFT))
            }
            kind => matches!(kind, Kind::Dot | Kind::Arrow | Kind::Assign(Some(_)) | Kind::Increment | Kind::Decrement),
        }
    }
}
