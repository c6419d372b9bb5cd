//! The roots that have been run, so that one is not run again in another unit or configuration that would show it the
//! same code. Facts are merged over the whole run, so what it found the first time still stands.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::digests::Digests;
use crate::coverage::Undecided;
use crate::source::{Loc, Symbol};

/// One run of a root.
#[derive(Debug)]
pub struct Run {
    /// The functions that it read, each with its [`Digests::of`].
    pub read: Vec<(Loc, u64)>,
    /// Those of them that need no run of their own.
    pub covered: Vec<Loc>,
    /// The names that it looked up, each with its [`Digests::definition`].
    pub named: Vec<(Symbol, u64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// By the root's name, and a hash of the settings.
    roots: FxHashMap<(Loc, u64), Vec<Arc<Run>>>,
    /// What was left undecided in each trace that showed no fault, by its [likeness](crate::ir::canon::likeness).
    pub(super) faultless: FxHashMap<u64, Vec<Undecided>>,
    /// The hashes of the declarations that use no name of interest.
    pub(super) plain: FxHashSet<u64>,
    /// By kernel: the values spent on instances that stayed undecided.
    pub(super) wasted: FxHashMap<Loc, u64>,
    /// By family: the values that its instances have cost.
    pub(super) values: FxHashMap<u64, u64>,
    /// See [`Progress::costs`](crate::exec::Progress::costs).
    pub(super) costs: FxHashMap<u64, u64>,
}

impl Runs {
    pub fn add(&mut self, root: (Loc, u64), run: Arc<Run>) {
        let known = self.roots.entry(root).or_default();
        if !known.iter().any(|other| other.read == run.read && other.named == run.named) {
            known.push(run);
        }
    }

    pub fn merged<'r>(parts: impl IntoIterator<Item = &'r Runs>) -> Runs {
        let mut parts = parts.into_iter().cloned();
        let mut all = parts.next().unwrap_or_default();
        parts.for_each(|part| all.merge(part));
        all
    }

    pub fn merge(&mut self, other: Runs) {
        other.roots.into_iter().for_each(|(root, runs)| runs.into_iter().for_each(|run| self.add(root, run)));
        other.costs.into_iter().for_each(|(callee, spent)| *self.costs.entry(callee).or_default() += spent);
        other.values.into_iter().for_each(|(family, values)| *self.values.entry(family).or_default() += values);
        self.plain.extend(other.plain);
        self.faultless.extend(other.faultless);
        other.wasted.into_iter().for_each(|(kernel, values)| *self.wasted.entry(kernel).or_default() += values);
    }

    /// A run of this root that read nothing that differs here.
    pub(super) fn alike(&self, root: (Loc, u64), digests: &mut Digests) -> Option<&Run> {
        self.roots.get(&root)?.iter().rev().map(Arc::as_ref).find(|run| {
            run.read.iter().all(|&(name, digest)| digests.of(name) == digest)
                && run.named.iter().all(|&(name, digest)| digests.definition(name) == digest)
        })
    }
}
