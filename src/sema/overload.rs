//! Choosing among overloads ([over.match]).

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use super::conversion::Rank;
use super::deduction::{Deduced, type_specificity};
use super::evaluator::Type;
use super::prelude::*;
use super::templates::flattened;
use super::{ClassType, Context, Evaluator, Fit, Functions, ScopeId, Ty, Value};
use crate::source::Symbol;
use crate::syntax::ast::{self, Function, Param, Segment, TemplateParam, TypeKind};

/// The functions that a name may mean.
#[derive(Clone, Debug)]
pub struct Overloads<'a, V: Value<'a>> {
    pub candidates: Functions<'a>,
    pub template_args: Vec<V>,
    pub class: Option<Rc<ClassType<'a, V>>>,
    pub this: Option<V::Object>,
}

impl<'a, V: Value<'a>> Overloads<'a, V> {
    /// Functions that belong to no class.
    pub fn free(candidates: impl Into<Functions<'a>>, template_args: Vec<V>) -> Self {
        Overloads { candidates: candidates.into(), template_args, class: None, this: None }
    }

    pub fn retain(&mut self, keeps: impl Fn(&Function) -> bool) {
        if !self.candidates.iter().all(|(function, _)| keeps(function)) {
            self.candidates = self.candidates.iter().copied().filter(|(function, _)| keeps(function)).collect();
        }
    }

    /// Whether the types of a call's arguments can bear on what it runs.
    pub fn goes_by_types(&self) -> bool {
        !matches!(self.candidates[..], [(only, _)] if only.template.is_empty() && only.body.is_some())
    }
}

#[derive(Clone)]
pub struct Choice<'a, V> {
    pub function: &'a Function,
    pub scope: ScopeId,
    /// One for each parameter of the function's own template; missing where that is left to its default.
    pub template_args: Vec<V>,
    /// It and its other declarations, which may hold default arguments and attributes.
    pub declarations: SmallVec<[&'a Function; 2]>,
}

impl<'a, V> Choice<'a, V> {
    /// A function that has no rival, such as a lambda's.
    pub fn only(function: &'a Function, scope: ScopeId) -> Self {
        Choice { function, scope, template_args: Vec::new(), declarations: smallvec![function] }
    }
}

struct Candidate<'a, V: Value<'a>> {
    choice: Choice<'a, V>,
    signature: Rc<[Ty<'a, V>]>,
    ranks: Vec<Rank>,
    /// Whether its constraints hold.
    fit: Fit,
    /// Among candidates with the same ranks, the greatest wins.
    order: (bool, i32, usize),
}

impl<'a, V: Value<'a>> Candidate<'a, V> {
    fn beats(&self, other: &Self) -> bool {
        let is_no_worse = self.ranks.iter().zip(&other.ranks).all(|(ours, theirs)| ours >= theirs);
        self.fit == Fit::Yes && is_no_worse && (self.ranks != other.ranks || self.order > other.order)
    }
}

fn referent(ty: &ast::Type) -> &ast::Type {
    if let TypeKind::Reference(target) = &ty.kind { target } else { ty }
}

pub fn takes_class(function: &Function, class: Symbol) -> bool {
    let is_it =
        |param: &Param| matches!(&referent(&param.ty).kind, TypeKind::Named(path) if path.unqualified() == class);
    function.params.iter().any(is_it)
}

/// Whether one may declare what the other defines.
fn may_declare(declaration: &Function, definition: &Function) -> bool {
    let kind = |param: &Param| match param.ty.kind {
        TypeKind::Array(..) => None,
        TypeKind::Pointer(_) => None,
        ref other => Some(std::mem::discriminant(other)),
    };
    declaration.body.is_none()
        && declaration.params.len() == definition.params.len()
        && declaration.params.iter().map(kind).eq(definition.params.iter().map(kind))
}

impl<'a, E: Evaluator<'a>> Overloading<'a> for E {}

pub trait Overloading<'a>: Evaluator<'a> {
    /// The function that a call selects; several, if something out of sight decides. `args` is `None` when not even
    /// their number is known.
    fn choose(
        &mut self,
        overloads: &Overloads<'a, Self::Value>,
        args: Option<&[Type<'a, Self>]>,
    ) -> Rc<[Choice<'a, Self::Value>]> {
        let set = overloads.candidates.first().zip(overloads.candidates.last());
        let set = set
            .map(|(first, last)| (std::ptr::from_ref(first.0), std::ptr::from_ref(last.0), overloads.candidates.len()));
        let types =
            args.map(|args| args.iter().fold(0, |key, arg| FxBuildHasher.hash_one((key, self.type_key(arg), 1))));
        let key = (set, overloads.class.as_ref().map(Rc::as_ptr), self.key(&overloads.template_args), types);
        let key = FxBuildHasher.hash_one(key);
        if let Some(known) = self.memo().choices.get(&key) {
            return Rc::clone(known);
        }
        let (chosen, _) = self.substituting(|this| resolve(this, overloads, args));
        self.memo().choices.entry(key).or_insert(chosen.into()).clone()
    }

    /// How well a chosen function suits the argument that it suits least.
    fn suitability(
        &mut self,
        choice: &Choice<'a, Self::Value>,
        overloads: &Overloads<'a, Self::Value>,
        args: &[Type<'a, Self>],
    ) -> Rank {
        let (candidate, _) =
            self.substituting(|this| consider(this, (choice.function, choice.scope), overloads, Some(args)));
        candidate.map_or(Rank::Impossible, |candidate| candidate.ranks.into_iter().min().unwrap_or(Rank::Exact))
    }

    /// Whether some functions differ only in the types of numbers, as those for `float` and `double` do.
    fn differ_only_in_numbers(
        &mut self,
        choices: &[Choice<'a, Self::Value>],
        overloads: &Overloads<'a, Self::Value>,
    ) -> bool {
        let signatures: Vec<_> = choices.iter().map(|it| signature(self, it.function, it.scope, overloads)).collect();
        let is_plain = |choice: &Choice<'a, Self::Value>| choice.function.template.is_empty();
        choices.iter().all(is_plain)
            && signatures.windows(2).all(|pair| pair[0].iter().zip(pair[1].iter()).all(|(a, b)| are_alike(self, a, b)))
    }

    /// Binds the template parameters of a chosen function in the current context, and gives their values.
    fn bind_function_template(&mut self, function: &'a Function, args: &[Self::Value]) -> Vec<Self::Value> {
        let own = bind_class_params(self, function);
        self.bind_template(own, args, function.name.loc)
    }
}

fn are_alike<'a, E: Evaluator<'a>>(evaluator: &mut E, a: &Type<'a, E>, b: &Type<'a, E>) -> bool {
    match (a, b) {
        (Ty::Pointer { target: a, .. }, Ty::Pointer { target: b, .. }) => are_alike(evaluator, a, b),
        _ => a.is_number() && b.is_number() || evaluator.same_type(a, b) == Fit::Yes,
    }
}

/// A member that is defined outside its class names the class's parameters first, and perhaps differently.
fn own_params<'a, V: Value<'a>>(function: &'a Function, class: Option<&Rc<ClassType<'a, V>>>) -> &'a [TemplateParam] {
    let outer = class.filter(|_| function.name.segments.len() > 1).map_or(0, |class| class.args.len());
    function.template.get(outer..).unwrap_or(&function.template)
}

/// Gives the function's own parameters.
fn bind_class_params<'a, E: Evaluator<'a>>(evaluator: &mut E, function: &'a Function) -> &'a [TemplateParam] {
    let class = evaluator.context().class.clone();
    let own = own_params(function, class.as_ref());
    if let Some(class) = class.filter(|_| own.len() < function.template.len()) {
        evaluator.bind_template(&function.template[..class.args.len()], &class.args, function.name.loc);
    }
    own
}

fn context_of<'a, V: Value<'a>>(scope: ScopeId, overloads: &Overloads<'a, V>) -> Context<'a, V> {
    overloads.class.as_ref().map_or_else(|| Context::at(scope), |class| Context { scope, ..Context::inside(class) })
}

fn signature<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    function: &'a Function,
    scope: ScopeId,
    overloads: &Overloads<'a, E::Value>,
) -> Rc<[Type<'a, E>]> {
    let key = (std::ptr::from_ref(function), overloads.class.as_ref().map(Rc::as_ptr));
    if let Some(known) = evaluator.memo().signatures.get(&key) {
        return Rc::clone(known);
    }
    let types: Rc<[_]> = evaluator.within(context_of(scope, overloads), |this| {
        let own = bind_class_params(this, function);
        this.bind_placeholders(own);
        function.params.iter().map(|param| this.ty(&param.ty)).collect()
    });
    evaluator.memo().signatures.insert(key, Rc::clone(&types));
    types
}

fn resolve<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    overloads: &Overloads<'a, E::Value>,
    args: Option<&[Type<'a, E>]>,
) -> Vec<Choice<'a, E::Value>> {
    let (special, mut general): (Vec<_>, Vec<_>) =
        overloads.candidates.iter().copied().partition(|(function, _)| function.name.last().args.is_some());
    if general.is_empty() {
        general.clone_from(&special);
    }
    // Each candidate is compared with each other one, which costs when they are many.
    if !evaluator.may_spend((general.len().min(1 << 15) / 16).pow(2) as u32) {
        return Vec::new();
    }
    let mut candidates: Vec<_> = general.iter().filter_map(|&it| consider(evaluator, it, overloads, args)).collect();
    // The code compiles, so if no candidate suits the types as they were read, those were misread.
    let is_possible = |candidate: &Candidate<'a, E::Value>| !candidate.ranks.contains(&Rank::Impossible);
    if candidates.iter().any(is_possible) {
        candidates.retain(is_possible);
    }
    if candidates.len() > 1 {
        candidates
            .iter_mut()
            .for_each(|candidate| candidate.fit = candidate.fit.min(constrained(evaluator, candidate, overloads)));
        if candidates.iter().any(|candidate| candidate.fit != Fit::No) {
            candidates.retain(|candidate| candidate.fit != Fit::No);
        }
    }
    let is_nearest = |it: &&Candidate<'a, _>| !candidates.iter().any(|other| takes_nearer_base(evaluator, other, it));
    let nearest: Vec<_> = candidates.iter().filter(is_nearest).collect();
    let mut best: Vec<_> = nearest.iter().copied().filter(|it| !nearest.iter().any(|other| other.beats(it))).collect();
    if best.iter().any(|candidate| candidate.choice.function.body.is_some()) {
        best.retain(|candidate| candidate.choice.function.body.is_some());
    }
    // With everything known, what is left differs in `const`, in a reference, or in `long` against `long long`.
    let is_decided =
        |it: &&Candidate<'a, E::Value>| it.fit == Fit::Yes && (!it.ranks.contains(&Rank::Unknown) || args.is_none());
    let is_twin = |evaluator: &mut E, pair: &[&Candidate<'a, E::Value>]| {
        pair[1].fit == Fit::Yes
            && pair[0]
                .signature
                .iter()
                .zip(pair[1].signature.iter())
                .all(|(a, b)| evaluator.type_key(a) == evaluator.type_key(b))
    };
    if best.iter().all(is_decided)
        || best[0].choice.function.body.is_none()
        || best[0].fit == Fit::Yes && best.windows(2).all(|pair| is_twin(evaluator, pair))
    {
        best.truncate(1);
    }
    best.into_iter().flat_map(|candidate| specialised(evaluator, &candidate.choice, &special, overloads)).collect()
}

/// Whether of two candidates that convert alike, one takes a class that derives from the other's, and none the other
/// way round ([over.ics.rank]).
fn takes_nearer_base<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    ours: &Candidate<'a, E::Value>,
    theirs: &Candidate<'a, E::Value>,
) -> bool {
    let pointee = |ty: &Type<'a, E>| if let Ty::Pointer { target, .. } = ty { (**target).clone() } else { ty.clone() };
    let mut derives = |a: &Candidate<'a, E::Value>, b: &Candidate<'a, E::Value>| {
        let converted =
            a.signature.iter().zip(b.signature.iter()).zip(&a.ranks).filter(|(_, it)| **it == Rank::Conversion);
        converted.map(|((a, b), _)| (pointee(a), pointee(b))).any(|(a, b)| {
            let Ty::Class(class) = &a else { return false };
            matches!(b, Ty::Void) || evaluator.same_type(&a, &b) == Fit::No && evaluator.derives(class, &b) == Fit::Yes
        })
    };
    let is_tied = !std::ptr::eq(ours, theirs) && ours.ranks == theirs.ranks;
    ours.fit == Fit::Yes && is_tied && derives(ours, theirs) && !derives(theirs, ours)
}

/// `None` if a function cannot take so many arguments, or such template arguments.
fn consider<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    (function, scope): (&'a Function, ScopeId),
    overloads: &Overloads<'a, E::Value>,
    args: Option<&[Type<'a, E>]>,
) -> Option<Candidate<'a, E::Value>> {
    let (params, pack) = (&function.params, function.params.iter().position(|param| param.is_pack));
    let count = args.map_or(params.len(), <[_]>::len);
    if count > params.len() && !function.variadic && pack.is_none() {
        return None;
    }
    let others = overloads.candidates.iter().map(|(other, _)| *other).filter(|other| may_declare(other, function));
    let declarations: SmallVec<[&Function; 2]> = std::iter::once(function).chain(others).collect();
    let is_optional = |at: usize| params[at].is_pack || declarations.iter().any(|it| it.params[at].default.is_some());
    if !(count..params.len()).all(is_optional) {
        return None;
    }
    let own = own_params(function, overloads.class.as_ref());
    let mut deduced = Deduced::new(own);
    let mut fit = explicit_args(own, &overloads.template_args, &mut deduced);
    let signature = signature(evaluator, function, scope, overloads);
    let args = args.unwrap_or_default();
    let fixed = pack.unwrap_or(params.len()).min(args.len());
    let mut ranks: Vec<Rank> = signature
        .iter()
        .zip(&args[..fixed])
        .map(|(wanted, given)| evaluator.rank(wanted, given, &mut deduced))
        .collect();
    ranks.resize(args.len(), if pack.is_some() { Rank::Exact } else { Rank::UserDefined });
    if let Some(Ty::Param(param)) = pack.map(|pack| &signature[pack]) {
        deduced.set_pack(param, args[fixed..].iter().cloned().map(Value::of_type).collect());
    }
    let owner =
        function.name.segments.iter().rev().nth(1).filter(|owner| owner.args.is_some() && function.template.is_empty());
    if let Some((owner, class)) = owner.zip(overloads.class.as_ref()) {
        fit = fit.min(matches(evaluator, (owner, scope), &class.given));
    }
    let depth = signature.iter().map(type_specificity).sum::<i32>();
    let order =
        (own.is_empty(), if own.is_empty() { owner.is_some().into() } else { depth }, function.constraints.len());
    let choice = Choice { function, scope, template_args: deduced.finish(), declarations };
    Some(Candidate { choice, signature, ranks, fit, order })
}

/// Gives parameters the arguments that a call spells out, and says whether they are of the right kinds.
fn explicit_args<'a, V: Value<'a>>(params: &'a [TemplateParam], args: &[V], deduced: &mut Deduced<'a, V>) -> Fit {
    for (position, arg) in args.iter().enumerate() {
        let Some(param) = params.get(position) else { return Fit::No };
        if param.is_pack {
            deduced.set_pack(param, args[position..].to_vec());
            break;
        }
        deduced.values[position] = arg.clone();
    }
    let is_wrong = |(param, arg): (&TemplateParam, &V)| match (arg.as_type(), arg.view()) {
        (Some(ty), _) => {
            !ty.is_open() && param.ty.as_ref().is_some_and(|declared| !matches!(declared.kind, TypeKind::Named(_)))
        }
        (None, view) => param.is_type && matches!(view, super::View::Number(_)),
    };
    // A name out of sight is read as a number although it may be a type, so only the code's own verdict is sure.
    (!params.iter().zip(args).any(is_wrong)).into()
}

/// Whether a template's `requires` clauses hold, and its signature can be formed ([temp.deduct]).
fn constrained<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    Candidate { choice, .. }: &Candidate<'a, E::Value>,
    overloads: &Overloads<'a, E::Value>,
) -> Fit {
    let function = choice.function;
    if function.template.is_empty() && function.constraints.is_empty() {
        return Fit::Yes;
    }
    evaluator.within(context_of(choice.scope, overloads), |this| {
        let ((), outcome) = this.substituting(|this| {
            this.bind_function_template(function, &choice.template_args);
            let types = function.params.iter().map(|param| &param.ty).chain([&function.result]);
            types.filter(|ty| !matches!(ty.kind, TypeKind::Decltype(_))).for_each(|ty| drop(this.ty(ty)));
        });
        Fit::from(outcome).min(this.satisfies(&function.constraints))
    })
}

/// Whether the arguments in an explicit specialisation's name are the `given` ones.
fn matches<'a, E: Evaluator<'a>>(evaluator: &mut E, (name, scope): (&'a Segment, ScopeId), given: &[E::Value]) -> Fit {
    let pattern = evaluator.within(Context::at(scope), |this| this.template_args(name));
    evaluator.unify_all(&pattern, given, false, &mut Deduced::new(&[]))
}

/// The explicit specialisation of a chosen template, or else the template. If that is undecided, the template stands
/// for them all, unless only they have bodies.
fn specialised<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    choice: &Choice<'a, E::Value>,
    special: &[(&'a Function, ScopeId)],
    overloads: &Overloads<'a, E::Value>,
) -> Vec<Choice<'a, E::Value>> {
    if special.is_empty() {
        return vec![choice.clone()];
    }
    let given =
        flattened(if choice.function.template.is_empty() { &overloads.template_args } else { &choice.template_args });
    let mut undecided = Vec::new();
    for &(function, scope) in special {
        if function.body.is_some() && function.params.len() == choice.function.params.len() {
            let found = Choice {
                function,
                scope,
                template_args: Vec::new(),
                declarations: [&[function], &choice.declarations[..]].concat().into(),
            };
            match matches(evaluator, (function.name.last(), scope), &given) {
                Fit::Yes => return vec![found],
                Fit::Maybe => undecided.push(found),
                Fit::No => {}
            }
        }
    }
    if choice.function.body.is_some() || undecided.is_empty() { vec![choice.clone()] } else { undecided }
}

pub fn operator_name(spelling: &str) -> Symbol {
    Symbol::from(&["operator", spelling].concat())
}
