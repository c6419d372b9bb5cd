//! The types that each template parameter of a unit is given, by any caller.

use rustc_hash::FxHashMap;

use crate::checks::source::names::scopes::{Meaning, Scopes};
use crate::checks::source::names::ty::{Arguments, Ty, Value};
use crate::checks::source::names::walk::{Observer, Walker};
use crate::preprocess::Token;
use crate::sema::{Entity, Index, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::*;

#[derive(Default)]
pub struct TemplateArguments {
    given: FxHashMap<Loc, Vec<Ty>>,
    defaults: FxHashMap<Loc, Ty>,
    /// The names in explicit instantiations, which leave no node in the tree, with the widest type beside them.
    instantiated: FxHashMap<Symbol, Vec<Ty>>,
}

impl TemplateArguments {
    pub fn of<'a>(index: &'a Index<'a>, units: &[(&'a Unit, ScopeId)], tokens: &[Token]) -> TemplateArguments {
        let start = TemplateArguments { instantiated: instantiations(tokens), ..TemplateArguments::default() };
        units.iter().fold(start, |found, &(unit, global)| Walker::new(Scopes::new(index, global), found).unit(unit))
    }

    /// The types that a dependent one may be. None is dependent or unknown.
    pub fn resolve(&self, ty: &Ty) -> Vec<Ty> {
        self.resolve_unseen(ty, &mut Vec::new())
    }

    fn resolve_unseen(&self, ty: &Ty, seen: &mut Vec<Loc>) -> Vec<Ty> {
        match ty {
            Ty::Unknown => Vec::new(),
            Ty::Param(_, param) if seen.contains(param) => Vec::new(),
            Ty::Param(_, param) => {
                seen.push(*param);
                let given =
                    self.given.get(param).map_or_else(|| Vec::from_iter(self.defaults.get(param)), Vec::from_iter);
                given.into_iter().flat_map(|ty| self.resolve_unseen(ty, seen)).collect()
            }
            Ty::Element(whole) => {
                let wholes = self.resolve_unseen(whole, seen);
                wholes.iter().flat_map(|whole| self.resolve_unseen(&whole.element(), seen)).collect()
            }
            _ => vec![ty.clone()],
        }
    }

    fn add(&mut self, arguments: Arguments) {
        for (param, ty) in arguments.into_iter().filter(|(_, ty)| *ty != Ty::Unknown) {
            let given = self.given.entry(param).or_default();
            if !given.contains(&ty) {
                given.push(ty);
            }
        }
    }

    fn call<'a>(&mut self, scopes: &Scopes<'a>, entities: &[Entity<'a>], name: &Segment, args: &[Expr]) {
        if entities
            .iter()
            .any(|entity| matches!(entity, Entity::Function(function, _) if !function.template.is_empty()))
        {
            scopes
                .typing()
                .overloads(entities, Some(name), args)
                .into_iter()
                .for_each(|overload| self.add(overload.arguments));
        }
    }

    /// `Scale kernel{data}` deduces the class's parameters from its constructor, or from its fields.
    fn construction(&mut self, scopes: &Scopes, class: &Ty, args: &[Expr]) {
        let Ty::Class(members, written) = class else { return };
        let Some(definition) = scopes.index.class(*members).filter(|it| written.is_empty() && !it.template.is_empty())
        else {
            return;
        };
        let constructors = scopes.index.declared(*members, definition.name.unqualified());
        let mut arguments: Arguments =
            scopes.typing().overloads(constructors, None, args).into_iter().flat_map(|it| it.arguments).collect();
        if constructors.is_empty() {
            for (field, arg) in scopes.typing().fields(class).iter().zip(args) {
                field.deduce(&scopes.typing().value(arg).ty, &mut arguments);
            }
        }
        self.add(arguments);
    }
}

impl<'a> Observer<'a> for TemplateArguments {
    fn enter(&mut self, scopes: &Scopes<'a>, function: &'a Function, _: bool) {
        let class = scopes.index.class(scopes.current).map(|class| (&class.name, &class.template));
        for (name, template) in class.into_iter().chain([(&function.name, &function.template)]) {
            let types = self.instantiated.get(&name.unqualified()).cloned().unwrap_or_default();
            for (param, own) in
                template.iter().filter_map(|param| Some((param, param.name.filter(|_| param.is_type)?.loc)))
            {
                self.add(types.iter().map(|ty| (own, ty.clone())).collect());
                self.defaults.extend(param.default.iter().map(|default| (own, scopes.typing().template_arg(default))));
            }
        }
    }

    fn variable(&mut self, scopes: &Scopes<'a>, variable: &'a Variable, value: &Value) {
        self.construction(scopes, &value.ty, variable.initialisers());
    }

    fn expr(&mut self, scopes: &Scopes<'a>, expr: &'a Expr, _: bool) {
        match &expr.kind {
            ExprKind::Construct(ty, args) => self.construction(scopes, &scopes.typing().written(ty), args),
            ExprKind::Call(callee, args) if let ExprKind::Member { base, member, arrow } = &callee.kind => {
                if let Ty::Class(members, _) = scopes.typing().receiver(base, *arrow) {
                    self.call(scopes, scopes.index.members(members, member.ident.name), member, args);
                }
            }
            _ => {}
        }
    }

    fn path(&mut self, scopes: &Scopes<'a>, path: &'a Path, call: Option<&'a Expr>) {
        if call.is_none() && path.segments.iter().all(|segment| segment.args.is_none()) {
            return;
        }
        let Meaning::Project(entity, position) = scopes.meaning(path) else { return };
        let (segment, index) = (&path.segments[position], scopes.index);
        let args = call.and_then(|call| if let ExprKind::Call(_, args) = &call.kind { Some(args) } else { None });
        match (entity, args) {
            (Entity::Function(_, scope), Some(args)) => {
                self.call(scopes, index.declared(scope, segment.ident.name), segment, args)
            }
            (Entity::Function(function, _), None) => self.add(scopes.typing().explicit(&function.template, segment)),
            (Entity::Alias(alias, _), _) => self.add(scopes.typing().explicit(&alias.template, segment)),
            (Entity::Class(class, members), _) => {
                self.add(scopes.typing().explicit(&class.template, segment));
                match (args, path.segments.get(position + 1)) {
                    (Some(args), Some(method)) => {
                        self.call(scopes, index.members(members, method.ident.name), method, args)
                    }
                    (Some(args), None) if segment.args.is_none() => {
                        self.construction(scopes, &Ty::Class(members, [].into()), args)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

fn instantiations(tokens: &[Token]) -> FxHashMap<Symbol, Vec<Ty>> {
    let (mut instantiated, keyword) = (FxHashMap::<_, Vec<_>>::default(), Symbol::from("template"));
    for at in (1..tokens.len().saturating_sub(1)).filter(|&at| tokens[at].text == keyword) {
        if tokens[at + 1].text == "<" || !matches!(&*tokens[at - 1].text, ";" | "{" | "}" | "extern") {
            continue;
        }
        let length = tokens[at..].iter().take_while(|token| !matches!(&*token.text, ";" | "{")).count();
        let declaration = &tokens[at..at + length];
        // Written arguments settle it; the parameters may hold other types besides.
        let head = declaration.split(|token| token.text == "(").next().unwrap_or_default();
        let widest = |tokens: &[Token]| {
            let types = [("double", Ty::Double), ("float", Ty::Float), ("half", Ty::Half)];
            types.into_iter().find(|(name, _)| tokens.iter().any(|token| token.text == *name)).map(|(_, ty)| ty)
        };
        let is_explicit = head.last().is_some_and(|last| matches!(&*last.text, ">" | ">>"));
        let ty = if is_explicit { widest(head).or(Some(Ty::Int)) } else { widest(declaration) };
        head.iter().for_each(|token| instantiated.entry(token.text).or_default().extend(ty.clone()));
    }
    instantiated
}
