//! How well an argument suits a parameter ([over.ics.rank]).

use super::deduction::Deduced;
use super::evaluator::{Instance, Type};
use super::prelude::*;
use super::{Evaluator, Fit, Precision, Ty, Value, functions};
use crate::api::types;
use crate::syntax::ast::Item;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Impossible,
    /// By a constructor or a conversion function.
    UserDefined,
    Conversion,
    Promotion,
    /// One of the two types is out of sight.
    Unknown,
    Exact,
}

impl<'a, E: Evaluator<'a>> Conversions<'a> for E {}

pub trait Conversions<'a>: Evaluator<'a> {
    /// Deduces the template parameters in `wanted` as well.
    fn rank(
        &mut self,
        wanted: &Type<'a, Self>,
        given: &Type<'a, Self>,
        deduced: &mut Deduced<'a, Self::Value>,
    ) -> Rank {
        let is_array = matches!(wanted, Ty::Array(..))
            || matches!(given, Ty::Array(..)) && !matches!(wanted, Ty::DependentArray(..));
        let (wanted, given) = &if is_array {
            (wanted.clone().decayed(), given.clone().decayed())
        } else {
            (wanted.clone(), given.clone())
        };
        match (wanted, self.unify_types(wanted, given, deduced)) {
            // Types that disagree on a parameter are more likely misread than wrong, in code that compiles.
            (Ty::Param(_) | Ty::Auto, _) | (_, Fit::Yes) => return Rank::Exact,
            (_, Fit::Maybe) => return Rank::Unknown,
            (_, Fit::No) => {}
        }
        let by_user = |is_possible: bool| if is_possible { Rank::UserDefined } else { Rank::Impossible };
        match (wanted, given) {
            (Ty::Int { bits: 32, signed: true }, Ty::Bool | Ty::Enum(_) | Ty::Int { bits: ..32, .. })
            | (Ty::Float(Precision::Double), Ty::Float(Precision::Single)) => Rank::Promotion,
            (Ty::Enum(_), _) => Rank::Impossible,
            (Ty::Float(Precision::Half | Precision::Bfloat16), _)
            | (_, Ty::Float(Precision::Half | Precision::Bfloat16))
                if wanted.is_number() && given.is_number() =>
            {
                Rank::UserDefined
            }
            _ if wanted.is_number() && given.is_number() => Rank::Conversion,
            (Ty::Bool, Ty::Pointer { .. }) | (Ty::Pointer { .. }, Ty::Callable) => Rank::Conversion,
            (Ty::Pointer { target, .. }, Ty::Pointer { target: pointee, .. }) => match (&**target, &**pointee) {
                (Ty::Void, _) => Rank::Conversion,
                (base, Ty::Class(class)) => as_base(self, base, class, deduced),
                _ => Rank::Impossible,
            },
            (_, Ty::Class(class))
                if let rank @ (Rank::Conversion | Rank::Unknown) = as_base(self, wanted, class, deduced) =>
            {
                rank
            }
            (Ty::Dependent { .. }, _) => Rank::Impossible,
            (_, Ty::Class(class)) if converts_itself(class) => Rank::UserDefined,
            (Ty::Class(class), _) => {
                let constructors = Vec::from_iter(functions(self.index().declared(class.scope, class.name())));
                let takes_one = |params: &[crate::syntax::ast::Param]| {
                    params.get(1..).is_some_and(|rest| rest.iter().all(|it| it.default.is_some()))
                };
                by_user(constructors.iter().any(|(constructor, _)| takes_one(&constructor.params)))
            }
            (Ty::Library(a, args), Ty::Library(b, _)) => {
                by_user(a != b && !types::is_closed(a) && !types::is_closed(b) && !args.iter().any(Value::is_dependent))
            }
            (Ty::Library(name, _), _) => by_user(!wanted.is_dependent() && !types::is_closed(name)),
            (_, Ty::Library(name, _)) => by_user(types::converts_to_number(name)),
            _ => Rank::Impossible,
        }
    }

    /// Whether a class is `base`, or derives from it.
    fn derives(&mut self, class: &Instance<'a, Self>, base: &Type<'a, Self>) -> Fit {
        let ancestry = self.ancestry(class);
        // A name that no project file declares cannot be one of the project's classes.
        let same = |ancestor: &Type<'a, Self>| match (ancestor, base) {
            (Ty::Class(_), Ty::Library(..)) | (Ty::Library(..), Ty::Class(_)) => Fit::No,
            _ => self.same_type(base, ancestor),
        };
        ancestry.iter().map(same).max().unwrap_or(Fit::No)
    }
}

fn as_base<'a, E: Evaluator<'a>>(
    evaluator: &mut E,
    wanted: &Type<'a, E>,
    class: &Instance<'a, E>,
    deduced: &mut Deduced<'a, E::Value>,
) -> Rank {
    let mut rank = Rank::Impossible;
    for base in evaluator.ancestry(class).iter().skip(1).filter(|_| !wanted.is_number()) {
        match evaluator.unify_types(wanted, base, deduced) {
            Fit::Yes => return Rank::Conversion,
            Fit::Maybe => rank = Rank::Unknown,
            Fit::No => {}
        }
    }
    rank
}

fn converts_itself<'a, V: Value<'a>>(class: &super::ClassType<'a, V>) -> bool {
    let converts =
        |member: &Item| matches!(member, Item::Function(method) if method.name.unqualified().starts_with("operator "));
    class.class.members.iter().any(converts)
}
