//! Declarations.

use std::sync::Arc;

use super::types::plain;
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::names::Meaning;
use crate::syntax::scan::{Base, Context, Declarator, Place, Reader, Specifiers};

/// What the declarators of one declaration share.
pub struct Declaration {
    /// All of it, without the `;`.
    pub extent: Extent,
    pub place: Place,
    pub template: Vec<TemplateParam>,
    pub constraints: Vec<Expr>,
    pub specifiers: Specifiers,
}

impl Declaration {
    /// `meaning`, or its like for a template.
    pub fn meaning(&self, meaning: Meaning) -> Meaning {
        match meaning {
            _ if self.specifiers.extent.start == self.extent.start => meaning,
            Meaning::Type => Meaning::TypeTemplate,
            _ => Meaning::Template,
        }
    }
}

impl Reader<'_> {
    pub fn items_or_damage(&mut self, extent: Extent, place: Place) -> Vec<Item> {
        self.items(extent.clone(), place).unwrap_or_else(|| vec![Item::Damaged(self.damage(extent))])
    }

    /// The items of one declaration.
    pub(super) fn items(&mut self, extent: Extent, place: Place) -> Option<Vec<Item>> {
        let extent = self.unterminated(extent);
        if extent.is_empty() || self.kind(extent.start) == Kind::StaticAssert || self.is_instantiation(extent.start) {
            return Some(Vec::new());
        }
        if place == Place::Namespace && self.macro_end(extent.start) == Some(extent.end) {
            return self.code_in_macro(extent).map(|function| vec![Item::Function(Arc::new(function))]);
        }
        let before = self.names.mark();
        let heads = self.template_heads(extent.start);
        let parameters = before..self.names.mark();
        let items = heads.and_then(|(template, constraints, start)| {
            let specifiers = self.specifiers(start, place);
            self.nested(|reader| reader.declaration(&Declaration { extent, place, template, constraints, specifiers }))
        });
        self.names.forget(parameters);
        items
    }

    fn is_instantiation(&self, start: usize) -> bool {
        let keyword = start + usize::from(self.text(start) == "extern");
        self.kind(keyword) == Kind::Template && self.kind(keyword + 1) != Kind::Less
    }

    /// The parameters and constraints of every `template <...>` here, and where the declaration goes on.
    fn template_heads(&mut self, mut at: usize) -> Option<(Vec<TemplateParam>, Vec<Expr>, usize)> {
        let (mut parameters, mut constraints) = (Vec::new(), Vec::new());
        while self.kind(at) == Kind::Template {
            let close = self.parameters_close(at + 1)?;
            parameters.extend(self.template_parameters(at + 2..close)?);
            constraints.extend(self.constraint(close + 1));
            at = self.constraint_end(close + 1);
        }
        Some((parameters, constraints, at))
    }

    fn declaration(&mut self, declaration: &Declaration) -> Option<Vec<Item>> {
        let (start, end) = (declaration.specifiers.extent.start, declaration.extent.end);
        match self.kind(start) {
            Kind::Using => self.using(start + 1..end, declaration),
            Kind::Namespace => {
                let target = self.expect(self.expect(start + 1, Kind::Name)?, EQUALS)?;
                Some(vec![Item::NamespaceAlias { name: self.ident(start + 1), target: self.whole_path(target..end)? }])
            }
            Kind::Concept => {
                self.names.declare(self.text(start + 1), Meaning::Template);
                let concept = Variable {
                    is_braced: false,
                    name: self.ident(start + 1),
                    bindings: Vec::new(),
                    template: declaration.template.clone(),
                    pattern: None,
                    ty: Type { is_const: true, ..plain(TypeKind::Bool) },
                    is_extern: false,
                    is_static: false,
                    is_mutable: false,
                    is_constexpr: false,
                    is_shared: false,
                    init: self.expr(start + 3..end).map(Init::Value),
                };
                Some(vec![Item::Variable(Arc::new(concept))])
            }
            _ if self.is_deduction_guide(declaration) => Some(Vec::new()),
            _ => self.declarators(declaration),
        }
    }

    fn is_deduction_guide(&self, Declaration { specifiers, place, .. }: &Declaration) -> bool {
        let open = specifiers.extent.end;
        matches!((place, &specifiers.base), (Place::Namespace | Place::Class, Base::Named(_)))
            && self
                .expect(open, Kind::LParen)
                .is_some_and(|arrow| self.kind(arrow) == Kind::Arrow && self.text(arrow + 1) == self.text(open - 1))
    }

    fn whole_path(&mut self, extent: Extent) -> Option<Arc<Path>> {
        let start = self.skip(extent.start, Kind::Typename);
        let end = self.path_end(start, Context::Type).filter(|&end| self.skip(end, Kind::Ellipsis) == extent.end)?;
        self.path(start..end).map(Arc::new)
    }

    fn using(&mut self, extent: Extent, declaration: &Declaration) -> Option<Vec<Item>> {
        let Extent { start, end } = extent;
        let equals = self.macro_end(start + 1).unwrap_or(start + 1);
        match (self.kind(start), self.kind(equals)) {
            (Kind::Namespace | Kind::Enum, _) => Some(vec![Item::UsingNamespace(self.whole_path(start + 1..end)?)]),
            (Kind::Name, EQUALS) => {
                let mut items = Vec::new();
                let specifiers = self.specifiers(equals + 1, Place::TypeId);
                let base = self.defined_type(&specifiers, None, &mut items)?;
                let declarator = self.declarator(specifiers.extent.end..end, &specifiers, Place::TypeId)?;
                if declarator.end != end {
                    return self.stop_at(declarator.end);
                }
                let ty = self.object_type(base, &declarator)?;
                items.push(self.alias(self.ident(start), ty, declaration));
                Some(items)
            }
            _ => self.split(extent, Context::Type).into_iter().map(|it| self.whole_path(it).map(Item::Using)).collect(),
        }
    }

    fn alias(&mut self, name: Ident, ty: Type, declaration: &Declaration) -> Item {
        self.names.declare(name.name, declaration.meaning(Meaning::Type));
        Item::Alias(Arc::new(Alias { name, template: declaration.template.clone(), ty }))
    }

    fn declarators(&mut self, declaration: &Declaration) -> Option<Vec<Item>> {
        let Declaration { specifiers, extent, .. } = declaration;
        let mut items = Vec::new();
        let base = self.defined_type(specifiers, Some(declaration), &mut items)?;
        let mut at = specifiers.extent.end;
        if at == extent.end {
            let declares_type = matches!(specifiers.base, Base::Class(_) | Base::Enum(_));
            return if declares_type || specifiers.is_friend { Some(items) } else { self.stop_at(at) };
        }
        loop {
            at = self.init_declarator(at, base.clone(), declaration, &mut items)?;
            if at == extent.end {
                return Some(items);
            }
            at = self.demand(at, Kind::Comma).filter(|&next| next < extent.end)?;
        }
    }

    /// Adds what one declarator declares to `items`, and returns the end of its initialiser or body.
    fn init_declarator(&mut self, at: usize, base: Type, whole: &Declaration, items: &mut Vec<Item>) -> Option<usize> {
        let Declaration { specifiers, place, extent, .. } = whole;
        if matches!(base.kind, TypeKind::Auto) && self.kind(self.pointer_end(at).unwrap_or(at)) == Kind::LBracket {
            return self.structured_binding(at, base, whole, items);
        }
        let declarator = self.declarator(at..extent.end, specifiers, *place).or_else(|| self.stop_at(at))?;
        let Some(name) = declarator.name.clone() else {
            let is_padding = *place == Place::Class && self.kind(at) == Kind::Colon;
            let end = is_padding.then(|| self.item_end(at..extent.end, Context::Expression(extent.end)));
            return end.or_else(|| self.stop_at(declarator.end));
        };
        if specifiers.is_typedef {
            let ty = self.object_type(base, &declarator)?;
            items.push(self.alias(self.ident(name.start), ty, whole));
            return Some(declarator.end);
        }
        let declared = self.declared(base, &declarator)?;
        if let Some(parameters) = declared.parameters {
            let (function, end) = self.function(whole, &declarator, declared.ty, parameters)?;
            items.push(Item::Function(Arc::new(function)));
            return Some(end);
        }
        let (variable, end) = self.variable(whole, &declarator, declared.ty).filter(|_| specifiers.has_type())?;
        items.push(Item::Variable(Arc::new(variable)));
        Some(end)
    }

    fn variable(&mut self, whole: &Declaration, declarator: &Declarator, mut ty: Type) -> Option<(Variable, usize)> {
        let Segment { ident: name, args: pattern } = self.path(declarator.name.clone()?)?.segments.pop()?;
        if whole.specifiers.is_constexpr {
            make_const(&mut ty);
        }
        self.learn_type(&whole.specifiers);
        self.names.declare(name.name, whole.meaning(if ty.is_const { Meaning::Constant } else { Meaning::Variable }));
        let mut at = declarator.end;
        if self.kind(at) == Kind::Colon && whole.place == Place::Class {
            let end = self.item_end(at..whole.extent.end, Context::Expression(whole.extent.end));
            at = self.find(at..end, EQUALS).unwrap_or(end);
        }
        let (init, end) = self.initializer(at..whole.extent.end)?;
        let (template, is_static) = (whole.template.clone(), whole.specifiers.is_static);
        let mut asides = self.code.asides(whole.extent.start..whole.specifiers.extent.end + 1).iter();
        let is_shared = asides.any(|aside| self.text(aside.extent.start) == "__shared__");
        Some((
            Variable {
                name,
                bindings: Vec::new(),
                template,
                pattern,
                ty,
                is_extern: whole.specifiers.is_extern,
                is_static,
                is_mutable: whole.specifiers.is_mutable,
                is_constexpr: whole.specifiers.is_constexpr,
                is_shared,
                init,
                is_braced: end > at && self.kind(self.skip(at, EQUALS)) == Kind::LBrace,
            },
            end,
        ))
    }

    fn structured_binding(&mut self, at: usize, ty: Type, whole: &Declaration, items: &mut Vec<Item>) -> Option<usize> {
        let open = self.pointer_end(at).unwrap_or(at);
        let ty = if open > at { plain(TypeKind::Reference(Box::new(ty))) } else { ty };
        let names = self.inside(open).filter(|&at| self.kind(at) == Kind::Name);
        let bindings: Vec<Ident> = names.map(|at| self.ident(at)).collect();
        bindings.iter().for_each(|binding| self.names.declare(binding.name, Meaning::Variable));
        let (init, end) = self.initializer(self.after(open)..whole.extent.end)?;
        let (name, is_static) = (*bindings.first()?, whole.specifiers.is_static);
        items.push(Item::Variable(Arc::new(Variable {
            name,
            bindings,
            template: Vec::new(),
            pattern: None,
            ty,
            is_extern: false,
            is_static,
            is_mutable: false,
            is_constexpr: false,
            is_shared: false,
            init,
            is_braced: false,
        })));
        Some(end)
    }

    /// The initialiser at the start of an extent, if there is one, and its end.
    pub(super) fn initializer(&mut self, extent: Extent) -> Option<(Option<Init>, usize)> {
        let start = self.skip(extent.start, EQUALS);
        let end = match self.kind(extent.start) {
            _ if extent.is_empty() => return Some((None, extent.start)),
            EQUALS => self.item_end(start..extent.end, Context::Expression(extent.end)),
            Kind::LParen | Kind::LBrace => self.after(start),
            _ => return Some((None, start)),
        };
        let is_list = self.is_group(&(start..end), Kind::LBrace) && !self.is_table(start);
        let init = if is_list || self.kind(extent.start) == Kind::LParen {
            Init::Args(self.elements(self.inside(start))?)
        } else {
            Init::Value(self.expr(start..end)?)
        };
        Some((Some(init), end))
    }
}

fn make_const(ty: &mut Type) {
    ty.is_const = true;
    if let TypeKind::Array(element, _) = &mut ty.kind {
        make_const(element);
    }
}
