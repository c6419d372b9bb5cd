//! The types and traits of `<type_traits>`, `<concepts>` and the other libraries whose headers are never read.

use super::conversion::Rank;
use super::deduction::Deduced;
use super::evaluator::Type;
use super::prelude::*;
use super::{Evaluator, Fit, Precision, Substitution, Ty, Value, View};
use crate::api::torch;
use crate::api::types::{self, Builtin};
use crate::limits::LONGEST_SEQUENCE;
use crate::source::{Loc, Symbol};

const CONSTANT: &str = "integral_constant";

impl<'a, E: Evaluator<'a>> Standard<'a> for E {}

pub trait Standard<'a>: Evaluator<'a> {
    /// The type of this name, with aliases undone. A predicate that can be decided is an `integral_constant`.
    fn library_type(&mut self, name: Symbol, mut args: Vec<Self::Value>, loc: Loc) -> Type<'a, Self> {
        let boolean = |this: &mut Self, truth: bool| {
            Ty::library(
                CONSTANT,
                [Value::of_type(Ty::Bool), Value::of_number(this.number(truth.into(), &Ty::Bool, loc))],
            )
        };
        if let Some((element, count)) = types::vector(&name) {
            return Ty::library(
                "vec",
                [Value::of_type(builtin(element)), Value::of_number(self.number(count, &Ty::INT, loc))],
            );
        }
        match (name.as_str(), &args[..]) {
            (_, []) if let Some(number) = types::builtin(&name) => builtin(number),
            ("true_type" | "false_type", []) => boolean(self, name == "true_type"),
            ("bool_constant", [truth]) => Ty::library(CONSTANT, [Value::of_type(Ty::Bool), truth.clone()]),
            ("index_sequence", _) => {
                Ty::library("integer_sequence", std::iter::once(Value::of_type(Ty::SIZE)).chain(args))
            }
            ("make_index_sequence" | "make_integer_sequence", [.., count])
                if let Some(count @ 0..=LONGEST_SEQUENCE) = known(self, count) =>
            {
                let ty = if let [ty, _] = &args[..] { ty.clone() } else { Value::of_type(Ty::SIZE) };
                let indices = (0..count).map(|index| Value::of_number(self.number(index, &Ty::SIZE, loc)));
                Ty::library("integer_sequence", std::iter::once(ty).chain(indices))
            }
            ("void_t", _) => Ty::Void,
            ("ScalarTypeToCPPTypeT", [element]) => {
                known(self, element).and_then(torch::element_type).map_or(Ty::Unknown, builtin)
            }
            (_, [element, rest @ ..]) if torch::is_accumulator_type(&name) && !element.is_dependent() => {
                let is_for_cpu = name == "acc_type" && rest.first().and_then(|flag| known(self, flag)) == Some(0);
                match element.as_type().cloned().unwrap_or(Ty::Unknown) {
                    Ty::Float(Precision::Single) if is_for_cpu => Ty::Float(Precision::Double),
                    Ty::Float(precision) => Ty::Float(precision.max(Precision::Single)),
                    Ty::Int { .. } if name != "opmath_type" => Ty::Int { bits: 64, signed: true },
                    other => other,
                }
            }
            (_, [_, ..]) if let Some(space) = types::pointer_space(&name) => {
                args.insert(1, Value::of_type(Ty::library(space, [])));
                Ty::library("multi_ptr", args)
            }
            (_, [_, ..]) if let Some(stem) = name.strip_suffix("_t").filter(|stem| types::is_trait(stem)) => {
                transformed(self, stem, &args)
            }
            _ if let Some(truth) = predicate(self, &name, &args).known() => boolean(self, truth),
            _ => Ty::Library(name, args.into()),
        }
    }

    /// The value of a variable template such as `is_same_v`, or of a concept.
    fn library_constant(&mut self, name: &str, args: &[Self::Value], loc: Loc) -> Option<Self::Value> {
        let stem = name.strip_suffix("_v").or(types::is_concept(name).then_some(name)).filter(|_| !args.is_empty())?;
        let number = match (stem, args[0].as_type()) {
            ("tuple_size", Some(Ty::Library(tuple, parts))) if *tuple == "tuple" => {
                self.number(parts.len() as i64, &Ty::SIZE, loc)
            }
            _ => match predicate(self, stem, args).known() {
                Some(truth) => self.number(truth.into(), &Ty::Bool, loc),
                None if types::is_trait(stem) => undecided(self, stem, args, loc),
                None => return None,
            },
        };
        Some(Value::of_number(number))
    }

    /// `Class<args>::member`.
    fn library_member(&mut self, class: &str, args: &[Self::Value], member: &str, loc: Loc) -> Option<Self::Value> {
        match (class, member, args) {
            (CONSTANT, "value", [_, value]) => Some(value.clone()),
            (CONSTANT, "type", _) => Some(Value::of_type(Ty::library(class, args.iter().cloned()))),
            (_, "value", _) if types::is_trait(class) => self.library_constant(&format!("{class}_v"), args, loc),
            (_, "type", _) if types::is_trait(class) => Some(Value::of_type(transformed(self, class, args))),
            (_, "value_type" | "element_type", [element, ..]) if types::is_known(class) => Some(element.clone()),
            _ => None,
        }
    }

    /// The truth of a number, or of an `integral_constant`.
    fn truth(&mut self, value: &Self::Value) -> Option<bool> {
        match value.as_type() {
            Some(Ty::Library(name, args)) if *name == CONSTANT => self.truth(args.get(1)?),
            Some(Ty::Class(class)) if self.find_member(class, "value".into()).is_none() => {
                let base = self.library_bases(class).into_iter().next()?;
                self.truth(&Value::of_type(base))
            }
            _ => known(self, value).map(|value| value != 0),
        }
    }
}

fn known<'a, E: Evaluator<'a>>(evaluator: &E, value: &E::Value) -> Option<i64> {
    if let View::Number(number) = value.view() { evaluator.integer(number) } else { None }
}

/// One question about the same named types has one answer, wherever it is asked.
fn undecided<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    name: &str,
    args: &[E::Value],
    loc: Loc,
) -> super::evaluator::Number<'a, E> {
    let spelled = |arg: &E::Value| match arg.as_type()? {
        Ty::Library(name, args) if args.is_empty() => {
            Some(name.as_str().bytes().fold(0u64, |hash, byte| hash.wrapping_mul(131) ^ u64::from(byte)))
        }
        number @ (Ty::Int { .. } | Ty::Float(_)) => Some(evaluator.type_key(number)),
        _ => None,
    };
    let key = args.iter().try_fold(1u64, |key, arg| Some(key.wrapping_mul(1_000_003) ^ spelled(arg)?));
    evaluator.unseen(key.map(|key| (key, name.into())), loc)
}

fn builtin<'a, V: Value<'a>>(number: Builtin) -> Ty<'a, V> {
    match number {
        Builtin::Int { bits, signed } => Ty::Int { bits, signed },
        Builtin::Bool => Ty::Bool,
        Builtin::Bfloat16 => Ty::Float(Precision::Bfloat16),
        Builtin::Half => Ty::Float(Precision::Half),
        Builtin::Float => Ty::Float(Precision::Single),
        Builtin::Double => Ty::Float(Precision::Double),
    }
}

/// The `type` of a trait.
fn transformed<'a, E: Evaluator<'a>>(evaluator: &mut E, name: &str, args: &[E::Value]) -> Type<'a, E> {
    let ty = |position: usize| args.get(position).and_then(Value::as_type).cloned().unwrap_or(Ty::Unknown);
    // Deduction never looks inside a trait ([temp.deduct.type]).
    let Some(first) = args.first().filter(|_| !args.iter().any(Value::is_dependent)) else { return Ty::Unknown };
    match (name, ty(0)) {
        ("enable_if", _) => {
            let holds = evaluator.truth(first);
            evaluator.note_substitution(holds.map_or(Substitution::Doubtful, Substitution::from));
            if args.len() > 1 { ty(1) } else { Ty::Void }
        }
        ("conditional", _) => evaluator.truth(first).map_or(Ty::Unknown, |holds| ty(if holds { 1 } else { 2 })),
        ("decay", ty) => ty.decayed(),
        ("add_pointer", ty) => ty.pointer(),
        ("remove_pointer", Ty::Pointer { target: inner, .. }) | ("remove_extent", Ty::Array(inner, _)) => {
            Ty::clone(&inner)
        }
        ("remove_pointer" | "remove_extent", ty) if !ty.is_open() => ty,
        ("make_signed" | "make_unsigned", Ty::Int { bits, .. }) => Ty::Int { bits, signed: name == "make_signed" },
        ("common_type", common) if (1..args.len()).all(|at| evaluator.same_type(&common, &ty(at)) == Fit::Yes) => {
            common
        }
        ("tuple_element", _)
            if let Ty::Library(tuple, parts) = ty(1)
                && (tuple == "tuple" || tuple == "pair") =>
        {
            let part = known(evaluator, first).and_then(|at| parts.get(usize::try_from(at).ok()?)?.as_type());
            part.cloned().unwrap_or(Ty::Unknown)
        }
        (_, ty) if types::keeps_type(name) => ty,
        _ => Ty::Unknown,
    }
}

fn predicate<'a, E: Evaluator<'a>>(evaluator: &mut E, name: &str, args: &[E::Value]) -> Fit {
    if args.is_empty() || !types::is_trait(name) || args.iter().any(Value::is_dependent) {
        return Fit::Maybe;
    }
    let truths = |evaluator: &mut E| args.iter().map(|arg| Fit::from(evaluator.truth(arg))).collect::<Vec<_>>();
    let ty = |position: usize| args.get(position).and_then(Value::as_type).unwrap_or(&Ty::Unknown).clone();
    let is_standard_float = |ty: &Type<'a, E>| matches!(ty, Ty::Float(Precision::Single | Precision::Double));
    match (name, &ty(0), &ty(1)) {
        ("conjunction", ..) => truths(evaluator).into_iter().min().unwrap_or(Fit::Yes),
        ("disjunction", ..) => truths(evaluator).into_iter().max().unwrap_or(Fit::No),
        ("negation", ..) => evaluator.truth(&args[0]).map(|truth| !truth).into(),
        ("is_same" | "same_as", a, b) => evaluator.same_type(a, b),
        ("is_base_of", base, derived) | ("derived_from", derived, base) => match derived {
            Ty::Class(class) => evaluator.derives(class, base),
            Ty::Library(..) => evaluator.same_type(base, derived).max(Fit::Maybe),
            _ if derived.is_open() => Fit::Maybe,
            _ => Fit::No,
        },
        ("is_convertible" | "convertible_to", from, to) => match evaluator.rank(to, from, &mut Deduced::new(&[])) {
            Rank::Impossible => Fit::No,
            Rank::Unknown | Rank::UserDefined => Fit::Maybe,
            _ => Fit::Yes,
        },
        // SYCL knows the identities of its own operators, on numbers (SYCL 2020 4.9.2).
        ("has_known_identity", Ty::Class(_) | Ty::Callable, _) => Fit::No,
        ("has_known_identity", Ty::Library(operator, _), value)
            if types::is_operator(operator) && value.is_number() =>
        {
            Fit::Yes
        }
        (_, ty, _) if ty.is_open() => Fit::Maybe,
        ("is_floating_point" | "floating_point", ty, _) => is_standard_float(ty).into(),
        ("is_integral" | "integral", ty, _) => matches!(ty, Ty::Bool | Ty::Int { .. }).into(),
        ("is_arithmetic" | "is_fundamental", ty, _) => {
            (is_standard_float(ty) || matches!(ty, Ty::Bool | Ty::Int { .. })).into()
        }
        ("is_signed", ty, _) => (is_standard_float(ty) || matches!(ty, Ty::Int { signed: true, .. })).into(),
        ("signed_integral", ty, _) => matches!(ty, Ty::Int { signed: true, .. }).into(),
        ("is_unsigned" | "unsigned_integral", ty, _) => matches!(ty, Ty::Bool | Ty::Int { signed: false, .. }).into(),
        ("is_pointer", ty, _) => matches!(ty, Ty::Pointer { .. }).into(),
        ("is_array", ty, _) => matches!(ty, Ty::Array(..)).into(),
        ("is_void", ty, _) => matches!(ty, Ty::Void).into(),
        ("is_enum", ty, _) => matches!(ty, Ty::Enum(_)).into(),
        ("is_class", ty, _) => (!ty.is_number() && !matches!(ty, Ty::Pointer { .. } | Ty::Array(..) | Ty::Void)).into(),
        ("is_trivially_copyable" | "is_trivial" | "is_device_copyable", ty, _) if ty.is_number() => Fit::Yes,
        _ => Fit::Maybe,
    }
}
