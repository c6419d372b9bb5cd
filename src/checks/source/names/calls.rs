//! The light type of a call, and the overloads that it may mean.

use super::library;
use super::scopes::Meaning;
use super::ty::{Arguments, Ty, Value};
use super::types::{Typing, own_template};
use crate::sema::{Entity, ScopeId};
use crate::source::Loc;
use crate::syntax::ast::*;

/// A function that a call may mean.
pub struct Overload<'a> {
    function: &'a Function,
    pub arguments: Arguments,
    result: Ty,
    /// How many parameters have the very type of their argument.
    fit: usize,
}

impl<'a> Typing<'_, 'a> {
    pub(super) fn operator(&mut self, object: &Ty, name: &str, args: &[Expr]) -> Value {
        let (entities, arguments) = self.members(object, name.into());
        best_result(self.overloads(entities, None, args)).substituted(&arguments).into()
    }

    pub(super) fn call(&mut self, callee: &Expr, args: &[Expr]) -> Value {
        let path = match &callee.kind {
            ExprKind::Name(path) => path,
            ExprKind::Member { base, member, arrow } => {
                let object = self.receiver(base, *arrow);
                return self.method(&object, member, args).into();
            }
            _ => return Value::default(),
        };
        let meaning = self.scopes.meaning(path);
        let is_function = matches!(meaning, Meaning::Project(Entity::Function(..), _));
        let ty = match meaning {
            Meaning::Project(Entity::Function(_, scope), _) => {
                let entities = self.scopes.index.declared(scope, path.unqualified());
                best_result(self.overloads(entities, Some(path.last()), args))
            }
            Meaning::Project(entity @ Entity::Class(..), segment) if segment + 2 == path.segments.len() => {
                let class = self.entity(entity, &path.segments[segment]).ty;
                self.method(&class, path.last(), args)
            }
            Meaning::Helper(_) | Meaning::External(_) => {
                let explicit = self.first_template_arg(path);
                let is_math = library::is_pure(&path.unqualified());
                let has_std_wrappers = self.scopes.has_std_wrappers;
                let ty = library::result(&meaning, explicit, has_std_wrappers, args.len(), &mut |at| {
                    self.value(&args[at]).ty
                });
                let is_limit = path.segments.iter().any(|segment| segment.ident.name == "numeric_limits");
                return if is_math || is_limit {
                    self.constructed(ty, args)
                } else {
                    self.with_deduced_element(ty, args).into()
                };
            }
            Meaning::Local(_) | Meaning::Project(..) => {
                let is_type = meaning.is_type();
                return match self.meant(meaning, path, true).ty {
                    ty if is_type => self.constructed(ty, args),
                    object => self.operator(&object, "operator()", args),
                };
            }
        };
        // A function with no arguments may ask for its work-item, but not to give a double.
        let may_fold = is_function && !args.is_empty() && !ty.is_object() || ty == Ty::Double;
        if may_fold { self.constructed(ty, args) } else { ty.into() }
    }

    fn method(&mut self, object: &Ty, member: &Segment, args: &[Expr]) -> Ty {
        if !matches!(object, Ty::Class(..)) {
            let explicit = self.template_args(member).into_iter().next();
            return library::method(object, &member.ident.name, explicit, args.len());
        }
        let (entities, arguments) = self.members(object, member.ident.name);
        match entities[..] {
            [Entity::Variable(..)] => {
                let functor = self.field(object, member).ty;
                self.operator(&functor, "operator()", args).ty
            }
            _ => best_result(self.overloads(entities, Some(member), args)).substituted(&arguments),
        }
    }

    /// The definition that a call means, if the types tell.
    pub fn definition(&mut self, callee: &Expr, args: &[Expr]) -> Option<&'a Function> {
        let (entities, name) = match &callee.kind {
            ExprKind::Member { base, member, arrow } => {
                let object = self.receiver(base, *arrow);
                (self.members(&object, member.ident.name).0, &**member)
            }
            ExprKind::Name(path) if let Meaning::Project(Entity::Function(_, scope), _) = self.scopes.meaning(path) => {
                (self.scopes.index.declared(scope, path.unqualified()), path.last())
            }
            _ => return None,
        };
        let mut definitions = best(self.overloads(entities, Some(name), args)).filter(|it| it.function.body.is_some());
        definitions.next().filter(|_| definitions.next().is_none()).map(|only| only.function)
    }

    /// The functions among `entities` that take this many arguments.
    pub fn overloads(&mut self, entities: &[Entity<'a>], name: Option<&Segment>, args: &[Expr]) -> Vec<Overload<'a>> {
        let functions = entities.iter().filter_map(|entity| match *entity {
            Entity::Function(function, scope) if takes(function, args.len()) => Some((function, scope)),
            _ => None,
        });
        let needs_types = entities.len() > 1 || functions.clone().any(|(function, _)| !function.template.is_empty());
        let given: Vec<Ty> = args.iter().filter(|_| needs_types).map(|arg| self.value(arg).ty).collect();
        let overload = |(function, scope): (&'a Function, ScopeId)| {
            let template = own_template(self.scopes, function, scope);
            let mut arguments = name.map_or_else(Vec::new, |name| self.explicit(template, name));
            self.within(scope, template, |typing| {
                let mut fit = 0;
                for (param, given) in function.params.iter().zip(&given) {
                    let wanted = typing.written(&param.ty);
                    wanted.deduce(given, &mut arguments);
                    fit += usize::from(wanted.substituted(&arguments) == *given);
                }
                // Only a constructor deduces the parameters of its class.
                let is_own = |param: &Loc| template.iter().flat_map(|own| own.name).any(|own| own.loc == *param);
                arguments.retain(|(param, _)| is_own(param) || matches!(function.result.kind, TypeKind::Other));
                Overload { function, result: typing.written(&function.result).substituted(&arguments), arguments, fit }
            })
        };
        functions.map(overload).collect()
    }
}

fn best(overloads: Vec<Overload<'_>>) -> impl Iterator<Item = Overload<'_>> {
    let best = overloads.iter().map(|overload| overload.fit).max();
    overloads.into_iter().filter(move |overload| Some(overload.fit) == best)
}

/// The result on which the best overloads agree.
fn best_result(overloads: Vec<Overload>) -> Ty {
    let mut results = best(overloads).map(|overload| overload.result);
    results.next().filter(|first| results.all(|other| other == *first)).unwrap_or_default()
}

fn takes(function: &Function, count: usize) -> bool {
    let is_open = function.variadic || function.params.iter().any(|param| param.is_pack);
    let required = function.params.iter().filter(|param| param.default.is_none() && !param.is_pack).count();
    required <= count && (is_open || count <= function.params.len())
}
