//! Classes and enumerations.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::item::Declaration;
use super::types::simple_path;
use crate::preprocess::Token;
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::names::Meaning;
use crate::syntax::scan::{Base, Context, Head, Place, Reader, Specifiers};

impl Reader<'_> {
    /// The type that the specifiers name. If they define it, the definition is added to `items`.
    pub(super) fn defined_type(
        &mut self,
        specifiers: &Specifiers,
        declaration: Option<&Declaration>,
        items: &mut Vec<Item>,
    ) -> Option<Type> {
        let (Base::Class(head) | Base::Enum(head)) = &specifiers.base else { return self.base_type(specifiers) };
        let name = match head.name.clone() {
            Some(name) => Some(self.path(name)?),
            None => None,
        };
        if let (Some(name), Some(declaration)) = (&name, declaration)
            && (head.body.is_some() || head.end == declaration.extent.end)
        {
            self.names.declare(name.unqualified(), declaration.meaning(Meaning::Type));
            if head.body.is_none() && declaration.template.iter().any(|param| param.default.is_some()) {
                let forward = Forward { name: name.last().ident, template: declaration.template.clone() };
                items.push(Item::Forward(Arc::new(forward)));
            }
        }
        let named = |name| TypeKind::Named(Box::new(name));
        let kind = match (head.body, &specifiers.base) {
            (None, _) => named(name?),
            (Some(open), Base::Enum(_)) => {
                items.push(Item::Enum(Arc::new(self.enumeration(head, name.as_ref(), open)?)));
                name.map_or(TypeKind::Int { bits: 32, signed: true }, named)
            }
            (Some(open), _) => {
                let name = name.unwrap_or_else(|| self.invented_name(head));
                let template = declaration.map(|declaration| declaration.template.clone()).unwrap_or_default();
                let (bases, members) = (self.bases(head.bases.clone())?, self.members(&name, open));
                let constraints = declaration.map(|declaration| declaration.constraints.clone()).unwrap_or_default();
                let packing = self.packing(head, open);
                let class = Class { name: name.clone(), template, constraints, bases, members, packing };
                items.push(Item::Class(Arc::new(class)));
                named(name)
            }
        };
        Some(Type { kind, is_const: specifiers.is_const, is_volatile: specifiers.is_volatile })
    }

    fn packing(&self, head: &Head, open: usize) -> Packing {
        let is_bit_field = |at: usize| self.kind(at) == Kind::Colon && self.kind(at + 1) == Kind::Number;
        let is_custom = |token: &Token| {
            matches!(token.text.as_str(), "alignas" | "__align__" | "__declspec" | "aligned" | "packed" | "virtual")
        };
        let has_macro = head.name.as_ref().is_some_and(|name| name.start > head.key + 1);
        if has_macro || self.outermost(self.inside(open)).any(is_bit_field) {
            return Packing::Custom;
        }
        let (tokens, is_union) = (self.code.tokens(head.key..head.end + 1), self.text(head.key) == "union");
        let Some(at) = tokens.iter().position(is_custom) else {
            return if is_union { Packing::Union } else { Packing::Natural };
        };
        let is_of_whole = !is_union && tokens[..at].iter().all(|token| token.text != "{");
        match &tokens[at..] {
            [name, _, bytes, close, rest @ ..]
                if is_of_whole && name.text.contains("align") && close.text == ")" && !rest.iter().any(is_custom) =>
            {
                bytes.text.parse().map_or(Packing::Custom, Packing::Aligned)
            }
            _ => Packing::Custom,
        }
    }

    /// File ids depend on thread timing, so the name is made from the class's text and offsets.
    fn invented_name(&self, head: &Head) -> Path {
        const HASHED_TOKENS: usize = 256;
        let loc = self.loc(head.key..head.key + 1);
        let mut hasher = FxHasher::default();
        (head.key, loc.site.start, loc.spelling.start).hash(&mut hasher);
        (head.key..head.end + 1).take(HASHED_TOKENS).for_each(|at| self.text(at).as_str().hash(&mut hasher));
        simple_path(Ident { name: format!("(unnamed {:x})", hasher.finish()).as_str().into(), loc })
    }

    fn bases(&mut self, list: Extent) -> Option<Vec<Path>> {
        let mut bases = Vec::new();
        for base in self.split(list, Context::Type) {
            let start = base.into_iter().find(|&at| !matches!(self.kind(at), Kind::Access | Kind::Specifier))?;
            bases.push(self.path(start..self.path_end(start, Context::Type)?)?);
        }
        Some(bases)
    }

    fn members(&mut self, class: &Path, open: usize) -> Vec<Item> {
        let outer = self.class.replace(class.unqualified());
        let Extent { start: mut at, end } = self.inside(open);
        let mut members = Vec::new();
        self.scoped(|reader| {
            while at < end {
                let start = at;
                if reader.kind(at) == Kind::Access {
                    at = reader.skip(reader.skip(at + 1, Kind::Name), Kind::Colon);
                } else {
                    at = reader.declaration_end(at, end);
                    members.extend(reader.items_or_damage(start..at, Place::Class));
                }
            }
        });
        if self.kind(open) == Kind::Unclosed {
            members.push(Item::Damaged(self.damage(open..open + 1)));
        }
        self.class = outer;
        members
    }

    fn enumeration(&mut self, head: &Head, name: Option<&Path>, open: usize) -> Option<Enum> {
        self.expect(open, Kind::LBrace)?;
        let scoped = self.kind(head.key + 1) == Kind::ClassKey;
        let list = self.inside(open);
        let mut variants = Vec::new();
        for variant in self.split(list.clone(), Context::Expression(list.end)) {
            let name_end = self.demand(variant.start, Kind::Name)?;
            let rest = self.macro_end(name_end).unwrap_or(name_end);
            let value = if rest == variant.end {
                None
            } else {
                Some(self.demand(rest, EQUALS).and_then(|start| self.expr(start..variant.end))?)
            };
            if !scoped {
                self.names.declare(self.text(variant.start), Meaning::Constant);
            }
            variants.push((self.ident(variant.start), value));
        }
        Some(Enum { name: name.map(|name| name.last().ident), scoped, variants })
    }
}
