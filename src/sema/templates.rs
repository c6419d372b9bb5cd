//! Binding template parameters, and choosing among a template's specialisations.

use std::rc::Rc;

use super::evaluator::{Instance, Type};
use super::prelude::*;
use super::{ClassType, Context, Entity, Evaluator, Fit, ScopeId, Substitution, Ty, Value, View};
use crate::source::Loc;
use crate::syntax::ast::{Class, Expr, Forward, TemplateArg, TemplateParam, TypeKind, Variable};

/// What a specialisation declares of itself.
struct Specialisation<'a> {
    params: &'a [TemplateParam],
    pattern: &'a [TemplateArg],
    constraints: &'a [Expr],
    scope: ScopeId,
}

/// Whether a specialisation applies depends on something out of sight.
pub struct Undecided;

/// A position among the specialisations, and the values of that one's parameters.
type Selected<V> = Result<Option<(usize, Vec<V>)>, Undecided>;

impl<'a, E: Evaluator<'a>> Templates<'a> for E {}

pub trait Templates<'a>: Evaluator<'a> {
    /// Binds parameters in the current context, and gives their values. A pack takes the rest of `args`, or one pack.
    /// A parameter with no argument or default is unknown.
    fn bind_template(&mut self, params: &'a [TemplateParam], args: &[Self::Value], loc: Loc) -> Vec<Self::Value> {
        let mut bound = Vec::with_capacity(params.len());
        for (position, param) in params.iter().enumerate() {
            let given = args.get(position).filter(|arg| !arg.is_missing());
            let value = match given {
                Some(pack) if matches!(pack.view(), View::Pack(_)) => pack.clone(),
                Some(_) if param.is_pack => Value::of_pack(args[position..].to_vec(), loc),
                None if param.is_pack && position == args.len() => Value::of_pack(Vec::new(), loc),
                _ => {
                    let default = |this: &mut Self| this.template_arg(param.default.as_ref()?).pop();
                    let value = given.cloned().or_else(|| default(self));
                    as_param(self, param, value, loc)
                }
            };
            if let Some(name) = param.name {
                self.context().env.bind(name.name, value.clone().into());
            }
            bound.push(value);
        }
        bound
    }

    /// Binds each parameter to a placeholder, so that a type which names it becomes a pattern.
    fn bind_placeholders(&mut self, params: &'a [TemplateParam]) {
        for (param, name) in params.iter().filter_map(|param| Some((param, param.name?))) {
            self.context().env.bind(name.name, Self::Value::of_type(Ty::Param(param)).into());
        }
    }

    /// Whether `requires` clauses hold in the current context.
    fn satisfies(&mut self, constraints: &'a [Expr]) -> Fit {
        constraints.iter().fold(Fit::Yes, |fit, constraint| {
            let (value, outcome) = self.substituting(|this| this.constants(constraint).pop());
            fit.min(match value.and_then(|value| self.truth(&value)) {
                None if outcome == Substitution::Failed => Fit::No,
                truth => truth.into(),
            })
        })
    }

    /// One definition of a class, whose parameters have their defaults or are unknown. The types that are `chosen`
    /// somewhere out of sight are unknown in any case.
    fn instantiate(
        &mut self,
        class: &'a Class,
        scope: ScopeId,
        chosen: impl Fn(&TemplateParam) -> bool,
    ) -> Instance<'a, Self> {
        let arg = |param: &TemplateParam| {
            let is_open = param.is_type && param.default.is_some() && chosen(param);
            if is_open { Value::of_type(Ty::Unknown) } else { Self::Value::MISSING }
        };
        instance(self, (class, scope), scope, &Vec::from_iter(class.template.iter().map(arg)), None)
    }

    /// The specialisation that the arguments select, or the primary template. Unknown when that is undecided.
    fn choose_class(&mut self, entities: &[Entity<'a>], args: Vec<Self::Value>) -> Type<'a, Self> {
        let class =
            |entity: &Entity<'a>| if let Entity::Class(class, scope) = *entity { Some((class, scope)) } else { None };
        let Some((_, primary)) = entities.iter().find_map(class) else { return Ty::Unknown };
        if args.iter().any(Value::is_dependent) {
            return Ty::Dependent { primary, args: args.into() };
        }
        // A class in a function sees that function's variables, and so is made anew for each run of it.
        let index = self.index();
        let is_local = index.ancestors(primary).any(|outer| !index.is_namespace(outer) && index.class(outer).is_none());
        let key = ((primary, self.key(&args)), self.context().class.as_ref().map(Rc::as_ptr));
        if let Some(known) = self.memo().instances.get(&key).filter(|_| !is_local) {
            return known.clone();
        }
        let args = with_declared_defaults(self, primary, args);
        let (special, general): (Vec<_>, Vec<_>) =
            entities.iter().filter_map(class).partition(|(class, _)| class.name.last().args.is_some());
        let general = general.first().map(|&general| instance(self, general, primary, &args, None));
        let given = general.as_ref().map_or(args, |general| general.given.clone());
        let candidates = special.iter().map(|&(class, scope)| Specialisation {
            params: &class.template,
            pattern: class.name.last().args.as_deref().unwrap_or_default(),
            constraints: &class.constraints,
            scope,
        });
        let ty = match specialise(self, candidates.collect(), &given) {
            Ok(Some((position, args))) => Ty::Class(instance(self, special[position], primary, &args, Some(given))),
            Ok(None) => general.map_or(Ty::Unknown, Ty::Class),
            Err(Undecided) => Ty::Unknown,
        };
        self.memo().instances.insert(key, ty.clone());
        ty
    }

    /// The same for a variable template: its definition, with that one's arguments.
    fn choose_variable(
        &mut self,
        definitions: &[&'a Variable],
        args: Vec<Self::Value>,
    ) -> Option<(&'a Variable, Vec<Self::Value>)> {
        let (special, general): (Vec<&Variable>, Vec<&Variable>) =
            definitions.iter().partition(|it| it.pattern.is_some());
        let general = *general.iter().find(|variable| variable.init.is_some()).or(general.first())?;
        if special.is_empty() {
            return Some((general, args));
        }
        let context = self.context().clone();
        let scope = context.scope;
        let given =
            flattened(&self.within(context, |this| this.bind_template(&general.template, &args, general.name.loc)));
        let candidates = special.iter().map(|variable| Specialisation {
            params: &variable.template,
            pattern: variable.pattern.as_deref().unwrap_or_default(),
            constraints: &[],
            scope,
        });
        let selected = specialise(self, candidates.collect(), &given).ok()?;
        Some(selected.map_or((general, args), |(position, args)| (special[position], args)))
    }
}

/// Adds the defaults that a class template was declared with before its definition.
fn with_declared_defaults<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    primary: ScopeId,
    mut args: Vec<E::Value>,
) -> Vec<E::Value> {
    let Some(Forward { name, template }) = evaluator.index().forward(primary) else { return args };
    let count = template.iter().skip(args.len()).take_while(|param| param.default.is_some()).count();
    let scope = evaluator.index().ancestors(primary).nth(1).unwrap_or(primary);
    let context = Context { scope, class: None, ..evaluator.context().clone() };
    let bind = |this: &mut E| this.bind_template(template, &args, name.loc);
    let (bound, _) = evaluator.substituting(|this| this.within(context, bind));
    args.extend(bound.into_iter().skip(args.len()).take(count));
    args
}

/// An argument as its parameter takes it.
fn as_param<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    param: &'a TemplateParam,
    arg: Option<E::Value>,
    loc: Loc,
) -> E::Value {
    let loc = param.name.map_or(loc, |name| name.loc);
    let Some(arg) = arg else {
        let unknown = |evaluator: &mut E| Value::of_number(evaluator.unseen(None, loc));
        return if param.is_type { Value::of_type(Ty::Unknown) } else { unknown(evaluator) };
    };
    if let Some(TypeKind::Named(concept)) = param.ty.as_ref().map(|ty| &ty.kind)
        && arg
            .as_type()
            .is_some_and(|ty| is_constrained(param) || !matches!(ty, Ty::Library(_, args) if args.is_empty()))
        && !arg.is_dependent()
    {
        let outcome = evaluator.models(concept, &arg).map_or(Substitution::Doubtful, Substitution::from);
        evaluator.note_substitution(outcome);
        return arg;
    }
    let declared = param.ty.as_ref().map(|ty| evaluator.ty(ty));
    match (arg.view(), declared) {
        (View::Type(_), _) if param.is_type || arg.is_dependent() => arg,
        _ if param.is_type => Value::of_type(Ty::Unknown),
        // A name that was taken for a type is a constant out of sight, unless a concept stands for `typename`.
        (View::Type(Ty::Library(name, args)), _) if args.is_empty() => {
            Value::of_number(evaluator.unseen(Some((0, *name)), loc))
        }
        (View::Number(_), Some(ty)) if ty.is_number() => evaluator.converted(arg, &ty, loc),
        _ => arg,
    }
}

fn is_constrained(param: &TemplateParam) -> bool {
    matches!(param.ty.as_ref().map(|ty| &ty.kind), Some(TypeKind::Named(path)) if crate::api::types::is_trait(&path.unqualified()))
}

/// Arguments with their packs spelled out.
pub(super) fn flattened<'a, V: Value<'a>>(args: &[V]) -> Vec<V> {
    args.iter()
        .flat_map(|arg| if let View::Pack(elements) = arg.view() { elements } else { vec![arg.clone()] })
        .collect()
}

fn instance<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    (class, scope): (&'a Class, ScopeId),
    primary: ScopeId,
    args: &[E::Value],
    given: Option<Vec<E::Value>>,
) -> Instance<'a, E> {
    let context = Context { scope, class: None, ..evaluator.context().clone() };
    let bind = |this: &mut E| {
        let args = this.bind_template(&class.template, args, class.name.loc);
        let (given, env) = (given.unwrap_or_else(|| flattened(&args)), this.context().env.clone());
        Rc::new(ClassType { class, scope, args, given, primary, env })
    };
    let (made, _) = evaluator.substituting(|this| this.within(context, bind));
    evaluator.memo().classes.push(Rc::clone(&made));
    made
}

/// The most specialised of those that match ([temp.spec.partial.match]).
fn specialise<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    candidates: Vec<Specialisation<'a>>,
    given: &[E::Value],
) -> Selected<E::Value> {
    let mut best = None;
    for (position, candidate) in candidates.iter().enumerate() {
        let context = Context { scope: candidate.scope, class: None, ..evaluator.context().clone() };
        let ((fit, depth, args), _) =
            evaluator.substituting(|this| this.within(context, |this| matched(this, candidate, given)));
        match fit {
            Fit::Maybe => return Err(Undecided),
            Fit::Yes if best.as_ref().is_none_or(|(deepest, _)| depth > *deepest) => {
                best = Some((depth, (position, args)))
            }
            _ => {}
        }
    }
    Ok(best.map(|(_, selected)| selected))
}

/// Whether a specialisation matches, how specialised it is, and the values of its parameters.
fn matched<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    candidate: &Specialisation<'a>,
    given: &[E::Value],
) -> (Fit, i32, Vec<E::Value>) {
    let evaluate =
        |this: &mut E| -> Vec<E::Value> { candidate.pattern.iter().flat_map(|arg| this.template_arg(arg)).collect() };
    evaluator.bind_placeholders(candidate.params);
    let (pattern, formed) = evaluator.substituting(evaluate);
    let mut deduced = super::deduction::Deduced::new(candidate.params);
    // The declaration with the defaults is out of sight, and such a default is nearly always `void`.
    let mut given = given.to_vec();
    if !pattern.last().is_some_and(super::deduction::is_pack) && given.len() < pattern.len() {
        given.resize(pattern.len(), Value::of_type(Ty::Void));
    }
    let mut fit = evaluator.unify_all(&pattern, &given, true, &mut deduced);
    let depth = pattern.iter().map(super::deduction::specificity).sum::<i32>() * 4 - candidate.params.len() as i32;
    if fit == Fit::No {
        return (fit, depth, Vec::new());
    }
    let args = deduced.finish();
    if formed != Substitution::Valid {
        fit = Fit::Maybe;
    }
    if fit == Fit::Maybe || !candidate.constraints.is_empty() {
        let loc = bare_loc(candidate);
        loc.into_iter().for_each(|loc| drop(evaluator.bind_template(candidate.params, &args, loc)));
    }
    // What takes no part in deduction, such as an `enable_if`, is compared once the parameters are known.
    if fit == Fit::Maybe {
        let (concrete, outcome) = evaluator.substituting(evaluate);
        let is_bare = |position: usize| matches!(pattern.get(position).and_then(Value::as_type), Some(Ty::Param(_)));
        let pairs = concrete.iter().zip(&given).enumerate().filter(|(position, _)| !is_bare(*position));
        let compared: Vec<Fit> = pairs.map(|(_, (ours, theirs))| evaluator.same(ours, theirs)).collect();
        fit = compared.into_iter().min().unwrap_or(fit).min(outcome.into());
    }
    (fit.min(evaluator.satisfies(candidate.constraints)), depth + candidate.constraints.len() as i32, args)
}

fn bare_loc(candidate: &Specialisation) -> Option<Loc> {
    candidate.params.iter().find_map(|param| Some(param.name?.loc))
}
