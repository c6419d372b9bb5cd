//! The words that start a declaration, among which may be macros from headers that were not found.

use super::{Context, Place, Reader};
use crate::limits::MAX_SPECIFIERS;
use crate::syntax::code::Extent;
use crate::syntax::kind::{Kind, STAR};
use crate::syntax::names::Meaning;

#[derive(Clone, Default)]
pub enum Base {
    /// As for a constructor.
    #[default]
    Missing,
    Builtin,
    Named(Extent),
    Class(Head),
    Enum(Head),
}

/// A class or an enumeration, named or defined.
#[derive(Clone)]
pub struct Head {
    /// The position of `class`, `enum` or the like.
    pub key: usize,
    pub name: Option<Extent>,
    pub bases: Extent,
    /// Where its body opens.
    pub body: Option<usize>,
    pub end: usize,
}

#[derive(Default)]
pub struct Specifiers {
    pub extent: Extent,
    pub base: Base,
    pub macros: Vec<Extent>,
    pub has_keyword: bool,
    pub is_const: bool,
    pub is_constexpr: bool,
    pub is_volatile: bool,
    pub is_static: bool,
    pub is_mutable: bool,
    pub is_extern: bool,
    pub is_typedef: bool,
    pub is_friend: bool,
}

impl Specifiers {
    pub fn has_type(&self) -> bool {
        !matches!(self.base, Base::Missing)
    }

    /// A name that was taken for the type turns out to be a macro.
    fn replace_base(&mut self, base: Base) {
        if let Base::Named(name) = std::mem::replace(&mut self.base, base) {
            self.macros.push(name);
        }
    }
}

impl Reader<'_> {
    pub fn specifiers(&self, start: usize, place: Place) -> Specifiers {
        let mut found = Specifiers { extent: start..start, ..Specifiers::default() };
        for _ in 0..MAX_SPECIFIERS {
            let at = found.extent.end;
            let kind = self.kind(at);
            let next = match kind {
                Kind::Qualifier | Kind::Specifier => Some(self.specifier(at, &mut found)),
                Kind::Typename => Some(at + 1),
                Kind::Builtin => {
                    found.replace_base(Base::Builtin);
                    Some(at + 1)
                }
                Kind::ClassKey | Kind::Enum => self.head(at).map(|head| {
                    let end = head.end;
                    found.replace_base(if kind == Kind::Enum { Base::Enum(head) } else { Base::Class(head) });
                    end
                }),
                Kind::Name | Kind::Scope | Kind::Decltype => self.named_specifier(at, place, &mut found),
                Kind::Tilde | Kind::Operator if self.names_special_member(at..at + 1, place) => {
                    found.replace_base(Base::Missing);
                    None
                }
                _ => None,
            };
            let Some(next) = next else { break };
            found.has_keyword |= kind.is_specifier();
            found.extent.end = next;
        }
        found
    }

    fn specifier(&self, at: usize, found: &mut Specifiers) -> usize {
        match self.text(at).as_str() {
            "const" | "__const" => found.is_const = true,
            "constexpr" => found.is_constexpr = true,
            "volatile" | "__volatile__" => found.is_volatile = true,
            "static" => found.is_static = true,
            "mutable" => found.is_mutable = true,
            "typedef" => found.is_typedef = true,
            "friend" => found.is_friend = true,
            "extern" => {
                found.is_extern = true;
                return self.skip(at + 1, Kind::String);
            }
            "explicit" => return self.skip(at + 1, Kind::LParen),
            _ => {}
        }
        at + 1
    }

    /// Takes a name as the type or as a macro. `None` if it starts the declarator.
    fn named_specifier(&self, at: usize, place: Place, found: &mut Specifiers) -> Option<usize> {
        let end = self.path_end(at, Context::Type)?;
        let next = self.kind(end);
        // In a cast, a second name can only be a macro's neighbour in `GLOBAL T *` or `T GLOBAL *`.
        let is_qualified = || next == STAR && (self.is_macro(at) || self.is_macro(at.wrapping_sub(1)));
        if next == Kind::Scope || (place == Place::TypeId && found.has_type() && !is_qualified()) {
            return None;
        }
        let may_be_attribute = place != Place::TypeId && (place != Place::Block || !found.extent.is_empty());
        if next == Kind::LParen
            && may_be_attribute
            && self.is_macro(at)
            && self.continues_specifiers(self.after(end), found)
        {
            found.macros.push(at..self.after(end));
            return Some(self.after(end));
        }
        if next == Kind::LParen
            && !matches!(place, Place::TypeId | Place::Block)
            && self.names_special_member(at..end, place)
        {
            found.replace_base(Base::Missing);
            return None;
        }
        let has_more = next.is_specifier()
            || next.is_pointer()
            || matches!(next, Kind::Name | Kind::Operator | Kind::Decltype | Kind::Tilde);
        match &found.base {
            // In `VECTOR(int) x;` the macro was the type.
            Base::Missing if !has_more && found.macros.last().is_some_and(|call| call.end == at) => {
                found.base = Base::Named(found.macros.pop().map(|call| call.start..call.start + 1)?);
                return None;
            }
            Base::Missing if self.is_bare_call(at..end, place) => return None,
            Base::Missing => found.base = Base::Named(at..end),
            _ if !has_more => return None,
            Base::Named(name) if self.is_macro(name.start) => found.replace_base(Base::Named(at..end)),
            _ if self.is_macro(at) => found.macros.push(at..end),
            Base::Named(name) if name.len() == 1 && self.meaning(name.start).is_none() && !self.is_macro(end) => {
                found.replace_base(Base::Named(at..end));
            }
            _ => return None,
        }
        Some(end)
    }

    /// Whether what follows `MACRO(...)` shows that it was not the name and parameters of a function.
    fn continues_specifiers(&self, at: usize, found: &Specifiers) -> bool {
        match self.kind(at) {
            Kind::Name if found.has_type() => !self.is_macro(at) && !self.is_virtual_specifier(at),
            Kind::Name | Kind::Decltype | Kind::Operator | Kind::Tilde => true,
            kind if kind == Kind::Qualifier || kind.is_pointer() => !found.has_type(),
            kind => kind.is_specifier(),
        }
    }

    pub fn is_virtual_specifier(&self, at: usize) -> bool {
        self.kind(at) == Kind::Name && matches!(self.text(at).as_str(), "final" | "override")
    }

    /// Whether a path names a constructor, a destructor or a conversion: a function with no result type.
    pub fn names_special_member(&self, path: Extent, place: Place) -> bool {
        let mut names = self.segments(path.clone()).map(|(name, _)| name.start);
        let Some(first) = names.next() else { return false };
        let (owner, last) = names.fold((None, first), |(_, previous), name| (Some(self.text(previous)), name));
        match self.kind(last) {
            Kind::Tilde => true,
            Kind::Operator => self.kind(last + 1) == Kind::Name || self.kind(last + 1).is_specifier(),
            _ => {
                owner.or(self.class.filter(|_| place == Place::Class)) == Some(self.text(last))
                    && !self.kind(path.end + 1).is_pointer()
            }
        }
    }

    /// Whether a declaration starts as `TEST(a, b)` does.
    fn is_bare_call(&self, path: Extent, place: Place) -> bool {
        matches!(place, Place::Namespace | Place::Class)
            && self.kind(path.end) == Kind::LParen
            && !self.opens_pointer_declarator(path.end)
            && !self.path_meaning(path).is_some_and(Meaning::is_type)
    }

    pub fn head(&self, key: usize) -> Option<Head> {
        let start = if self.kind(key) == Kind::Enum { self.skip(key + 1, Kind::ClassKey) } else { key + 1 };
        let after_macros = std::iter::successors(Some(start), |&at| self.macro_end(at)).take(MAX_SPECIFIERS);
        let definition = after_macros.filter_map(|name| self.head_from(key, name)).find(|head| head.body.is_some());
        definition.or_else(|| self.head_from(key, start))
    }

    fn head_from(&self, key: usize, start: usize) -> Option<Head> {
        let name = self.path_end(start, Context::Type).map(|end| start..end);
        let name_end = name.as_ref().map_or(start, |name| name.end);
        let colon = name_end + usize::from(self.is_virtual_specifier(name_end));
        let mut bases = colon..colon;
        if self.kind(colon) == Kind::Colon {
            bases = colon + 1..colon + 1;
            while !self.kind(bases.end).is_terminator()
                && !matches!(self.kind(bases.end), Kind::LBrace | Kind::Unclosed | Kind::Colon)
            {
                bases.end = self.step(bases.end, Context::Type);
            }
        }
        let (body, end) = match self.kind(bases.end) {
            Kind::LBrace | Kind::Unclosed => (Some(bases.end), self.after(bases.end)),
            Kind::Semi if self.kind(key) == Kind::Enum => (None, bases.end),
            _ => (None, name.as_ref()?.end),
        };
        Some(Head { key, name, bases, body, end })
    }
}
