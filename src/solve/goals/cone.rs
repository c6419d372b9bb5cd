//! What a guard is computed from. The same guards are solved again and again, for each sample and each kernel.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::term::{Term, Terms};
use crate::solve::{Leaf, inputs};

/// A bit for each of a cone's first leaves.
pub(super) type LeafSet = u128;

/// A term's [nearest inputs](inputs).
pub struct Cone {
    /// Oldest first.
    inputs: Vec<Term>,
    pub leaves: Vec<Leaf>,
    dependants: OnceCell<FxHashMap<Term, LeafSet>>,
}

#[derive(Default)]
pub struct Cones(RefCell<FxHashMap<Term, Rc<Cone>>>);

impl Cones {
    pub fn of(&self, terms: &Terms, term: Term) -> Rc<Cone> {
        let compute = || {
            let mut inputs = inputs(terms, [term]);
            let leaves = Leaf::among(terms, &inputs);
            inputs.sort_unstable();
            Rc::new(Cone { inputs, leaves, dependants: OnceCell::new() })
        };
        Rc::clone(self.0.borrow_mut().entry(term).or_insert_with(compute))
    }
}

impl Cone {
    pub(super) fn size(&self) -> usize {
        self.inputs.len()
    }

    /// The leaves that have a bit.
    pub(super) fn told_apart(&self) -> impl Iterator<Item = Leaf> {
        self.leaves.iter().copied().take(LeafSet::BITS as usize)
    }

    pub(super) fn bit(&self, leaf: Leaf) -> LeafSet {
        self.told_apart().position(|own| own == leaf).map_or(0, |position| 1 << position)
    }

    /// For each term that is computed from some of the leaves, those.
    pub(super) fn dependants(&self, terms: &Terms) -> &FxHashMap<Term, LeafSet> {
        self.dependants.get_or_init(|| {
            let mut dependants = FxHashMap::with_capacity_and_hasher(self.size(), Default::default());
            // Only recurrences look ahead, so a second pass reaches them.
            let passes = 1 + usize::from(self.inputs.iter().any(|&term| terms[term].in_loop.is_some()));
            for &term in std::iter::repeat_n(&self.inputs, passes).flatten() {
                let op = terms[term].op;
                let own = Leaf::of(op).map_or(0, |leaf| self.bit(leaf));
                let bits = terms.operands(op).fold(own, |bits, operand| bits | dependants.get(&operand).unwrap_or(&0));
                dependants.extend((bits != 0).then_some((term, bits)));
            }
            dependants
        })
    }
}
