//! Declarators and lambdas, and whether code declares something or is an expression.

use smallvec::SmallVec;

use super::{Base, Context, Piece, Place, Reader, Role, Specifiers};
use crate::limits::MAX_DECLARATOR_PIECES;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::names::Meaning;

/// The part of a declaration from `*` or the name up to the initialiser or the body.
#[derive(Default)]
pub struct Declarator {
    pub pieces: SmallVec<[Piece; 2]>,
    pub name: Option<Extent>,
    pub is_pack: bool,
    pub macros: Vec<Extent>,
    pub end: usize,
}

/// What follows a function's parameters.
pub struct Tail {
    pub result: Option<Extent>,
    /// Where its `requires` clause starts.
    pub constraint: Option<usize>,
    pub macros: Vec<Extent>,
    pub end: usize,
}

pub struct LambdaParts {
    pub template: Option<Extent>,
    /// Where the parameters open.
    pub parameters: Option<usize>,
    /// Its macros include those before the parameters, and it ends where the body opens.
    pub tail: Tail,
}

impl Declarator {
    fn push(&mut self, text: &'static str, end: usize) {
        self.pieces.push(Piece { text, role: Role::Plain, extent: self.end..end });
        self.end = end;
    }

    fn skip_macro(&mut self, end: usize) {
        self.macros.push(self.end..end);
        self.end = end;
    }
}

impl Reader<'_> {
    /// The declarator at the start of an extent.
    pub fn declarator(&self, extent: Extent, specifiers: &Specifiers, place: Place) -> Option<Declarator> {
        let mut found = Declarator { end: extent.start, ..Declarator::default() };
        let mut open = self.declarator_prefix(&mut found, extent.end, specifiers, place)?;
        let name_end = (place != Place::TypeId).then(|| self.path_end(found.end, Context::Type)).flatten();
        found.name = name_end.map(|end| found.end..end);
        // An absent name gets a stand-in too: `int (x)` has only one reading where a name is needed.
        found.push("x", name_end.unwrap_or(found.end));
        let name_end = found.end;
        while found.pieces.len() < MAX_DECLARATOR_PIECES {
            let at = found.end;
            match self.kind(at) {
                _ if at >= extent.end => return (open == 0).then_some(found),
                Kind::LBracket => found.push("[]", self.after(at)),
                Kind::LParen if open > 0 || at > name_end || self.are_parameters(at, specifiers, place) => {
                    found.push("()", self.tail(self.after(at)).end);
                }
                Kind::RParen if open > 0 => {
                    open -= 1;
                    found.push(")", at + 1);
                }
                Kind::Asm => found.end = self.skip(at + 1, Kind::LParen),
                _ => match self.macro_end(at).filter(|_| found.name.is_some()) {
                    Some(end) => found.skip_macro(end),
                    None => return (open == 0).then_some(found),
                },
            }
        }
        None
    }

    /// Reads up to the name, and counts the parentheses that are left open.
    fn declarator_prefix(
        &self,
        found: &mut Declarator,
        limit: usize,
        specifiers: &Specifiers,
        place: Place,
    ) -> Option<usize> {
        let needs_name = !matches!(place, Place::Parameter | Place::TypeId);
        let mut open = 0;
        for _ in 0..MAX_DECLARATOR_PIECES {
            let at = found.end;
            if let Some(end) = self.pointer_end(at) {
                found.push("*", end);
            } else if self.kind(at) == Kind::Ellipsis && at < limit {
                (found.is_pack, found.end) = (true, at + 1);
            } else if self.kind(at) == Kind::LParen && (needs_name || self.opens_pointer_declarator(at)) {
                open += 1;
                found.push("(", at + 1);
            } else if self.kind(at) == Kind::Qualifier {
                found.end += 1;
            } else if at < limit && self.qualifies_declarator(at, specifiers, place) {
                found.skip_macro(at + 1);
            } else {
                return Some(open);
            }
        }
        None
    }

    /// Whether the name here is a macro such as `RESTRICT`, and neither the declared name nor a factor.
    fn qualifies_declarator(&self, at: usize, specifiers: &Specifiers, place: Place) -> bool {
        let is_type = |path: &Extent| self.path_meaning(path.clone()).is_some_and(Meaning::is_type);
        self.is_macro(at)
            && match (place, &specifiers.base) {
                (Place::TypeId, Base::Named(path)) => self.kind_before(at) == STAR && is_type(path),
                (Place::TypeId, _) => self.kind_before(at) == STAR,
                _ => matches!(self.kind(at + 1), Kind::Name | Kind::Qualifier | Kind::Operator | STAR),
            }
    }

    /// The end of `*`, `&` or `Class::*`, and of the qualifiers after it.
    pub fn pointer_end(&self, at: usize) -> Option<usize> {
        let end = match self.kind(at) {
            Kind::Name => self.expect(self.expect(self.path_end(at, Context::Type)?, Kind::Scope)?, STAR)?,
            kind => kind.is_pointer().then_some(at + 1)?,
        };
        Some(self.skip(self.skip(end, Kind::Qualifier), Kind::Qualifier))
    }

    /// Whether this group is the `(*name)` of a pointer to an array or a function.
    pub fn opens_pointer_declarator(&self, open: usize) -> bool {
        let first = open + 1 + usize::from(self.is_macro(open + 1) && self.kind(open + 2) == STAR);
        self.kind(open) == Kind::LParen
            && self.pointer_end(first).is_some()
            && matches!(self.kind(self.after(open)), Kind::LParen | Kind::LBracket)
            && self.outermost(first..self.after(open) - 1).all(|at| {
                let kind = self.kind(at);
                kind.is_pointer()
                    || matches!(kind, Kind::Name | Kind::Scope | Kind::Qualifier | Kind::LParen | Kind::LBracket)
                    || matches!(kind, Kind::Less | Kind::Greater)
            })
    }

    /// Whether the group after a declared name holds parameters, and not a variable's arguments.
    fn are_parameters(&self, open: usize, specifiers: &Specifiers, place: Place) -> bool {
        let is_void = self.text(open.saturating_sub(2)) == "void";
        if !matches!(place, Place::Namespace | Place::Block) || specifiers.is_typedef || is_void {
            return true;
        }
        let next = self.kind(self.after(open));
        if place == Place::Namespace && (!matches!(next, Kind::Semi | Kind::Comma) || !specifiers.has_type()) {
            return true;
        }
        let list = self.split(self.inside(open), Context::Type);
        list.is_empty() || list.into_iter().find_map(|item| self.is_parameter(item, place)).unwrap_or(false)
    }

    /// `None` if it could be a parameter or an argument.
    fn is_parameter(&self, item: Extent, place: Place) -> Option<bool> {
        if self.starts_type_only(item.start) || self.kind(item.start) == Kind::Ellipsis {
            return Some(true);
        }
        if self.kind(item.start) == Kind::Builtin {
            return Some(self.opens_pointer_declarator(item.start + 1));
        }
        let start = self.skip(item.start, Kind::Typename);
        let Some(end) = self.path_end(start, Context::Type) else { return Some(false) };
        let is_type = match self.path_meaning(start..end) {
            _ if start > item.start => true,
            Some(meaning) if !meaning.is_type() => return Some(false),
            Some(_) => true,
            // Functions are seldom declared in a block, so there a name's spelling is not enough.
            None => place != Place::Block && self.names_type(start..end),
        };
        match self.kind(end) {
            _ if end >= item.end => is_type.then_some(true),
            Kind::Name => Some(true),
            Kind::Ellipsis => Some(is_type),
            Kind::LParen => Some(is_type && self.opens_pointer_declarator(end)),
            kind if kind.is_specifier() => Some(true),
            kind if kind.is_pointer() => {
                let rest = (end..item.end).find(|&at| !self.kind(at).is_pointer());
                let Some(rest) = rest.filter(|&at| !is_type && self.kind(at) != Kind::Qualifier) else {
                    return Some(true);
                };
                let is_plain = self.kind(rest) == Kind::Name && (rest + 1 == item.end || self.kind(rest + 1) == EQUALS);
                Some(is_plain && place == Place::Namespace)
            }
            kind => Some(is_type && matches!(kind, Kind::LBracket | EQUALS)),
        }
    }

    pub fn tail(&self, start: usize) -> Tail {
        let mut tail = Tail { result: None, constraint: None, macros: Vec::new(), end: start };
        for _ in 0..MAX_DECLARATOR_PIECES {
            let at = tail.end;
            tail.end = match self.kind(at) {
                Kind::Qualifier | Kind::Specifier | AMP | AND => at + 1,
                Kind::Query | Kind::Throw => self.skip(at + 1, Kind::LParen),
                Kind::Requires => {
                    tail.constraint = Some(at);
                    self.constraint_end(at)
                }
                Kind::Arrow => {
                    let end = self.simple_type_end(at + 1);
                    tail.result = Some(at + 1..end);
                    end
                }
                _ if self.is_virtual_specifier(at) => at + 1,
                _ => {
                    // Between the parameters and the body, a name in any case can only be a macro.
                    let before_body = self.expect(at, Kind::Name).filter(|&end| self.kind(end) == Kind::LBrace);
                    let Some(end) = self.macro_end(at).or(before_body) else { break };
                    tail.macros.push(at..end);
                    end
                }
            };
        }
        tail
    }

    /// The end of a type that has no parentheses or array bounds.
    pub fn simple_type_end(&self, start: usize) -> usize {
        self.pointers_end(self.specifiers(start, Place::TypeId).extent.end)
    }

    fn pointers_end(&self, start: usize) -> usize {
        std::iter::successors(Some(start), |&at| self.pointer_end(at)).last().unwrap_or(start)
    }

    /// The end of the `requires` clause here, if there is one.
    pub fn constraint_end(&self, start: usize) -> usize {
        let mut at = start;
        while self.kind(at) == if at == start { Kind::Requires } else { AND } || (at > start && self.kind(at) == OR) {
            at = self.skip(at + 1, Kind::Not);
            at = match self.kind(at) {
                Kind::Requires => self.skip(self.skip(at + 1, Kind::LParen), Kind::LBrace),
                Kind::LParen | Kind::Constant => self.after(at),
                _ => self.path_end(at, Context::Type).unwrap_or(at),
            };
        }
        at
    }

    /// The lambda that starts with this capture list, or with a macro that stands for one.
    pub fn lambda_parts(&self, start: usize) -> Option<LambdaParts> {
        let mut at = self.after(start);
        let template = self.parameters_close(at).map(|close| at + 1..close);
        if let Some(template) = &template {
            at = self.constraint_end(template.end + 1);
        }
        let mut macros = Vec::new();
        while self.is_macro(at) {
            let has_arguments = self.kind(at + 1) == Kind::LParen && self.kind(self.after(at + 1)) == Kind::LParen;
            let end = if has_arguments { self.after(at + 1) } else { at + 1 };
            macros.push(at..end);
            at = end;
        }
        let mut tail = self.tail(self.skip(at, Kind::LParen));
        tail.macros.extend(macros);
        let parameters = (self.kind(at) == Kind::LParen).then_some(at);
        (self.kind(tail.end) == Kind::LBrace).then_some(LambdaParts { template, parameters, tail })
    }

    /// Whether the extent is a type: `Some(true)` if surely, `None` if it is a name that could be one.
    pub fn is_type(&self, extent: Extent) -> Option<bool> {
        let specifiers = self.specifiers(extent.start, Place::TypeId);
        let rest = specifiers.extent.end;
        let is_known = match &specifiers.base {
            Base::Missing => return Some(false),
            Base::Named(path) if !specifiers.has_keyword => self.names_type(path.clone()),
            _ => true,
        };
        let suffix = self.pointers_end(rest);
        match self.kind(suffix) {
            _ if rest == extent.end && is_known => Some(true),
            _ if rest == extent.end => self.path_meaning(extent).map(|_| false),
            Kind::LBracket | Kind::Ellipsis if !is_known && suffix == rest => Some(false),
            Kind::LParen if !self.opens_type_suffix(suffix, is_known) => Some(false),
            _ => Some(
                self.declarator(rest..extent.end, &specifiers, Place::TypeId)
                    .is_some_and(|found| found.end == extent.end),
            ),
        }
    }

    /// Whether the group after a type goes on with the type, and does not construct a value.
    fn opens_type_suffix(&self, open: usize, follows_known_type: bool) -> bool {
        let inside = self.inside(open);
        if self.opens_pointer_declarator(open) {
            return self.kind(inside.end - 1) != Kind::Name;
        }
        let first = inside.start..self.item_end(inside, Context::Type);
        follows_known_type && (self.text(open - 1) == "void" || self.is_parameter(first, Place::TypeId) == Some(true))
    }

    /// Whether a statement that starts here is a declaration.
    pub fn starts_declaration(&self, start: usize) -> bool {
        if matches!(self.kind(start), Kind::Using | Kind::Namespace | Kind::StaticAssert) {
            return true;
        }
        let specifiers = self.specifiers(start, Place::Block);
        let rest = specifiers.extent.end;
        let meaning = match &specifiers.base {
            Base::Missing => return false,
            Base::Named(path) if !specifiers.has_keyword => self.path_meaning(path.clone()),
            Base::Class(_) | Base::Enum(_) => return true,
            _ => Some(Meaning::Type),
        };
        let is_type = meaning.is_some_and(Meaning::is_type);
        match self.kind(rest) {
            Kind::Name => true,
            Kind::LBrace => false,
            _ if meaning.is_some() && !is_type => false,
            Kind::LParen if is_type => {
                self.opens_pointer_declarator(rest)
                    || (self.inside(rest).len() <= 2 && matches!(self.kind(self.after(rest)), EQUALS | Kind::LBracket))
            }
            Kind::LParen => self.opens_pointer_declarator(rest) && self.meaning(rest + 2).is_none(),
            _ if specifiers.has_keyword => true,
            AND if !is_type && self.kind(rest + 2) == Kind::LParen => false,
            kind if kind.is_pointer() => {
                self.declarator(rest..usize::MAX, &specifiers, Place::Block).is_some_and(|found| {
                    use Kind::*;
                    found.name.is_some_and(|name| name.len() == 1)
                        && matches!(self.kind(found.end), Semi | Comma | Colon | LParen | LBrace | EQUALS)
                })
            }
            _ => false,
        }
    }

    /// Whether a condition declares a variable, which must then be initialised.
    pub fn is_declaring_condition(&self, extent: Extent) -> bool {
        self.starts_declaration(extent.start) && {
            let specifiers = self.specifiers(extent.start, Place::Block);
            let declarator = self.declarator(specifiers.extent.end..extent.end, &specifiers, Place::Block);
            declarator
                .is_some_and(|found| found.name.is_some() && matches!(self.kind(found.end), EQUALS | Kind::LBrace))
        }
    }
}
