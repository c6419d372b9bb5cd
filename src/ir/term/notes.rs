//! What execution knows of some terms, and their nodes do not hold.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{PathId, Term, Terms, Type};
use crate::api::numbers::Operator;
use crate::coverage::Cause;
use crate::sema::Precision;
use crate::source::Loc;
use crate::syntax::ast::Ident;

#[derive(Debug, Default)]
pub struct Notes {
    conversions: FxHashMap<Term, Vec<Conversion>>,
    /// The fingerprints of the numbers that count all of a tensor.
    pub totals: FxHashSet<u64>,
    /// Those of the strides of a tensor's first dimension.
    pub outer_strides: FxHashSet<u64>,
    /// Those of the counts of a device's parts, which are no sizes of the problem.
    pub hardware_counts: FxHashSet<u64>,
    /// The answers to a framework's question whether 32 bits can index a tensor, with the path that asks.
    pub width_checks: Vec<(Term, PathId)>,
    /// The comparisons with something that a large constant went into, oldest first.
    pub large_comparisons: Vec<Term>,
    /// In kernels: what is read from a variable that holds nothing, and what one holds that only a branch has set.
    pub unset: FxHashMap<Term, Unset>,
    /// By their results: the reductions and scans of a group whose operator is one of SYCL's.
    pub folds: FxHashMap<Term, Fold>,
    /// The `sycl::reduction` objects that are given an identity, which is their `start`.
    pub reductions: Vec<Fold>,
    /// The types of pointers to integers of 32 bits or more. Such arrays mostly hold indices and counts.
    pub table_types: FxHashSet<Type>,
    /// The paths on which a dispatch over types is run for `float`, and not for the `double` that it has too.
    pub double_paths: Vec<PathId>,
    /// On those: the quotients that are floats whatever the type of the variables that they initialise.
    pub float_quotients: FxHashMap<Term, Ident>,
    /// The results that [hide](super::Deps::HIDES_VARYING) variation, in order, each with why its call was not followed.
    pub hidden_variations: Vec<(Term, Cause)>,
    /// The sums that are added to an element of a `vec`.
    pub packed_sums: FxHashSet<Term>,
    /// The blocks of local memory that a command group asks for.
    pub local_accessors: FxHashSet<Term>,
}

/// A change between a type of 32 bits and one of 64. It mostly keeps the value, and so makes no node.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub narrows: bool,
    /// The library asks for the type, as a `range` does, so it says nothing of the program's intent.
    pub is_implied: bool,
    /// The program spells it out.
    pub is_cast: bool,
    pub loc: Loc,
    /// The parameter whose type asks for it.
    pub parameter: Option<Loc>,
    /// How many terms there were by then.
    pub position: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Fold {
    pub operator: Operator,
    pub start: Option<Term>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug)]
pub struct Unset {
    pub variable: Ident,
    /// The paths of its declaration, and of the read or the assignment.
    pub born: PathId,
    pub path: PathId,
    /// The condition of the branch that assigns.
    pub test: Option<Term>,
}

impl Terms {
    pub fn note_conversion(&mut self, number: Term, to: Type, loc: Loc) {
        let narrows = match (number.ty, to) {
            (Type::Int { bits: 64, .. }, Type::Int { bits: 32, .. })
            | (Type::Float(Precision::Double), Type::Float(Precision::Single)) => true,
            (Type::Int { bits: 32, .. }, Type::Int { bits: 64, .. }) => false,
            _ => return,
        };
        if self[number].constant.is_none() {
            let conversion =
                Conversion { narrows, is_implied: false, is_cast: false, loc, parameter: None, position: self.count() };
            self.notes.conversions.entry(number).or_default().push(conversion);
        }
    }

    /// The conversion of `number` at `loc`, if that was its latest.
    pub fn conversion_at(&mut self, number: Term, loc: Loc) -> Option<&mut Conversion> {
        self.notes.conversions.get_mut(&number)?.last_mut().filter(|latest| latest.loc == loc)
    }

    /// Says that a parameter asked for the conversion of `number` at `loc`, if there was one just now.
    pub fn note_parameter(&mut self, number: Term, loc: Loc, parameter: Loc) {
        let now = self.count();
        if let Some(latest) = self.conversion_at(number, loc).filter(|latest| latest.position == now) {
            latest.parameter.get_or_insert(parameter);
        }
    }

    /// In program order.
    pub fn conversions(&self, number: Term) -> &[Conversion] {
        self.notes.conversions.get(&number).map_or(&[], Vec::as_slice)
    }
}
