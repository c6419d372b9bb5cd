//! Comparing types and template arguments, and deducing the parameters in a pattern from what it is matched with.

use std::rc::Rc;

use super::evaluator::{Number, Type};
use super::{Evaluator, Substitution, Ty, Value, View};
use crate::api::{memory, types};
use crate::source::Symbol;
use crate::syntax::ast::TemplateParam;

/// An answer that may need something out of sight. The least of several holds for them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Maybe,
    Yes,
}

impl Fit {
    pub fn known(self) -> Option<bool> {
        (self != Fit::Maybe).then_some(self == Fit::Yes)
    }
}

impl From<bool> for Fit {
    fn from(holds: bool) -> Fit {
        if holds { Fit::Yes } else { Fit::No }
    }
}

impl From<Option<bool>> for Fit {
    fn from(holds: Option<bool>) -> Fit {
        holds.map_or(Fit::Maybe, Fit::from)
    }
}

impl From<Substitution> for Fit {
    fn from(outcome: Substitution) -> Fit {
        match outcome {
            Substitution::Valid => Fit::Yes,
            Substitution::Doubtful => Fit::Maybe,
            Substitution::Failed => Fit::No,
        }
    }
}

/// The values that a template's parameters have got so far.
pub struct Deduced<'a, V> {
    params: &'a [TemplateParam],
    pub values: Vec<V>,
}

impl<'a, V: Value<'a>> Deduced<'a, V> {
    pub fn new(params: &'a [TemplateParam]) -> Self {
        Deduced { params, values: vec![V::MISSING; params.len()] }
    }

    pub fn position(&self, param: &TemplateParam) -> Option<usize> {
        self.params.iter().position(|own| std::ptr::eq(own, param))
    }

    /// Gives a pack its elements, unless it has some.
    pub fn set_pack(&mut self, param: &TemplateParam, elements: Vec<V>) {
        if let Some((position, name)) =
            self.position(param).zip(param.name).filter(|(at, _)| self.values[*at].is_missing())
        {
            self.values[position] = V::of_pack(elements, name.loc);
        }
    }

    /// A pack that nothing deduced is empty.
    pub fn finish(mut self) -> Vec<V> {
        self.params.iter().filter(|param| param.is_pack).for_each(|pack| self.set_pack(pack, Vec::new()));
        self.values
    }
}

pub fn is_pack<'a>(pattern: &impl Value<'a>) -> bool {
    matches!(pattern.as_type(), Some(Ty::Param(param)) if param.is_pack)
}

/// How much a pattern says of its argument. A more specialised one says more ([temp.func.order]).
pub fn specificity<'a, V: Value<'a>>(pattern: &V) -> i32 {
    pattern.as_type().map_or(2, type_specificity)
}

pub fn type_specificity<'a, V: Value<'a>>(pattern: &Ty<'a, V>) -> i32 {
    match pattern {
        Ty::Param(param) => -i32::from(param.is_pack),
        Ty::Auto => 0,
        Ty::Pointer { target: inner, .. } | Ty::Array(inner, _) => 2 + type_specificity(inner),
        Ty::Library(_, args) | Ty::Dependent { args, .. } => 2 + args.iter().map(specificity).sum::<i32>(),
        Ty::Class(class) => 2 + 2 * class.given.len() as i32 + 8,
        _ => 2,
    }
}

impl<'a, E: Evaluator<'a>> Deduction<'a> for E {}

pub trait Deduction<'a>: Evaluator<'a> {
    fn same(&mut self, a: &Self::Value, b: &Self::Value) -> Fit {
        self.unify(a, b, &mut Deduced::new(&[]))
    }

    fn same_type(&mut self, a: &Type<'a, Self>, b: &Type<'a, Self>) -> Fit {
        self.unify_types(a, b, &mut Deduced::new(&[]))
    }

    fn same_number(&self, a: Number<'a, Self>, b: Number<'a, Self>) -> Fit {
        match (self.integer(a).zip(self.integer(b)), self.unseen_name(a).zip(self.unseen_name(b))) {
            (Some((a, b)), _) => (a == b).into(),
            _ if self.identity(a) == self.identity(b) => Fit::Yes,
            (_, Some((a, b))) if a != b => same_name(a, b),
            _ => Fit::Maybe,
        }
    }

    fn unify(&mut self, pattern: &Self::Value, given: &Self::Value, deduced: &mut Deduced<'a, Self::Value>) -> Fit {
        match (pattern.view(), given.view()) {
            (View::Type(Ty::Param(param)), _) if let Some(position) = deduced.position(param) => {
                let earlier = deduced.values[position].clone();
                if earlier.is_missing() || matches!(earlier.as_type(), Some(Ty::Unknown)) {
                    deduced.values[position] = given.clone();
                }
                if earlier.is_missing() { Fit::Yes } else { self.same(&earlier, given) }
            }
            (View::Type(pattern), View::Type(given)) => self.unify_types(pattern, given, deduced),
            (View::Number(a), View::Number(b)) => self.same_number(a, b),
            (View::Type(Ty::Library(name, _)), View::Number(number))
            | (View::Number(number), View::Type(Ty::Library(name, _))) => {
                self.unseen_name(number).map_or(Fit::Maybe, |other| same_name(*name, other))
            }
            (View::Other(a), View::Other(b)) if a == b => Fit::Yes,
            _ => Fit::Maybe,
        }
    }

    /// A pack at the end takes the rest. Unless the lists are `whole`, defaults may be left out of either.
    fn unify_all(
        &mut self,
        patterns: &[Self::Value],
        given: &[Self::Value],
        whole: bool,
        deduced: &mut Deduced<'a, Self::Value>,
    ) -> Fit {
        let fixed = match patterns.split_last() {
            Some((last, fixed)) if let (Some(Ty::Param(pack)), true) = (last.as_type(), is_pack(last)) => {
                let Some(rest) = given.get(fixed.len()..) else { return Fit::No };
                deduced.set_pack(pack, rest.to_vec());
                fixed
            }
            _ if whole && patterns.len() != given.len() => return Fit::No,
            _ => patterns,
        };
        let mut fit = if fixed.len() > given.len() { Fit::Maybe } else { Fit::Yes };
        for (pattern, given) in fixed.iter().zip(given) {
            fit = fit.min(self.unify(pattern, given, deduced));
        }
        fit
    }

    fn unify_types(
        &mut self,
        pattern: &Type<'a, Self>,
        given: &Type<'a, Self>,
        deduced: &mut Deduced<'a, Self::Value>,
    ) -> Fit {
        match (pattern, given) {
            (Ty::Param(param), _) if deduced.position(param).is_some() => {
                self.unify(&Value::of_type(pattern.clone()), &Value::of_type(given.clone()), deduced)
            }
            (Ty::Param(a), Ty::Param(b)) if std::ptr::eq(*a, *b) => Fit::Yes,
            (Ty::Library(a, patterns), Ty::Library(b, args)) if a == b => {
                self.unify_all(patterns, args, types::is_variadic(a), deduced)
            }
            (Ty::Library(a, _), Ty::Library(b, _)) if pattern.is_open() || given.is_open() => same_name(*a, *b),
            _ if pattern.is_open() || given.is_open() => Fit::Maybe,
            (Ty::Void, Ty::Void) | (Ty::Bool, Ty::Bool) => Fit::Yes,
            (Ty::Callable, Ty::Callable) => Fit::Maybe,
            (Ty::Int { bits, signed }, Ty::Int { bits: other, signed: sign }) => {
                ((bits, signed) == (other, sign)).into()
            }
            (Ty::Float(a), Ty::Float(b)) => (a == b).into(),
            (Ty::Enum(a), Ty::Enum(b)) => (a == b).into(),
            (Ty::Pointer { target: a, .. }, Ty::Pointer { target: b, .. }) => self.unify_types(a, b, deduced),
            (Ty::Array(a, ours), Ty::Array(b, theirs)) => {
                let lengths = ours.zip(*theirs).map_or(Fit::Maybe, |(ours, theirs)| self.same_number(ours, theirs));
                lengths.min(self.unify_types(a, b, deduced))
            }
            (Ty::DependentArray(a, param), Ty::Array(b, length)) => {
                let bind = |length| self.unify(&Value::of_type(Ty::Param(param)), &Value::of_number(length), deduced);
                length.map_or(Fit::Maybe, bind).min(self.unify_types(a, b, deduced))
            }
            // A parameter that is written as an array, and is no reference, is a pointer.
            (Ty::DependentArray(a, _), Ty::Pointer { target: b, .. }) => self.unify_types(a, b, deduced),
            (Ty::Class(a), Ty::Class(b)) if Rc::ptr_eq(a, b) => Fit::Yes,
            _ if !self.may_spend(1) => Fit::Maybe,
            (Ty::Class(a), Ty::Class(b)) if a.primary == b.primary => self.unify_all(&a.given, &b.given, true, deduced),
            (Ty::Dependent { primary, args }, Ty::Class(class)) if *primary == class.primary => {
                let is_variadic =
                    self.index().class(*primary).is_some_and(|it| it.template.iter().any(|param| param.is_pack));
                self.unify_all(args, &class.given, is_variadic, deduced)
            }
            // Linked units each have their own copy of a header's class.
            (Ty::Class(a), Ty::Class(b)) if a.class.name.loc == b.class.name.loc => {
                self.unify_all(&a.given, &b.given, true, deduced)
            }
            _ => Fit::No,
        }
    }
}

/// Two names out of sight may stand for one thing, unless they are SYCL's enumerators.
fn same_name(a: Symbol, b: Symbol) -> Fit {
    match (memory::enumerator(&a), memory::enumerator(&b)) {
        _ if a == b => Fit::Yes,
        (Some(a), Some(b)) if a != b => Fit::No,
        _ => Fit::Maybe,
    }
}
