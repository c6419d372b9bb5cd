//! What a repair must know of a faulty kernel: where its work-items part, and whether a new barrier could hang it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{calls, own_loops};
use super::convergence::Divergence;
use super::folds::Folds;
use super::memory::Race;
use super::width::{Assumption, Note, Reliance};
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::{Deps, LoopId, PathId, Reason, Scope};
use crate::solve::Subject;
use crate::source::{Loc, Span};

#[derive(Clone, Debug, Default)]
pub struct Branching {
    /// Conditions that may differ within a work-group.
    varying: FxHashSet<Span>,
    /// Those on the way to a collective that the whole work-group reaches, and to one that it does not.
    agreed: FxHashSet<Span>,
    splitting: FxHashSet<Span>,
    /// By launch. `None` if a work-item may spin until another signals, or the instances disagree.
    dimensions: FxHashMap<Loc, Option<usize>>,
    pub ladders: Vec<Ladder>,
    pub folds: Folds,
}

/// Steps that rely on lockstep. The search for races, which asks more of its inputs, may not have found them.
#[derive(Clone, Debug)]
pub struct Ladder {
    pub entry: Entry,
    /// The calls that lead to the first load, and then that load.
    pub way: Vec<Span>,
    pub accesses: Vec<Span>,
}

impl Branching {
    pub fn has_faults(&self) -> bool {
        !self.dimensions.is_empty() || self.folds.whole().next().is_some()
    }

    /// With what the kernel's checks found.
    pub fn examine(&mut self, subject: &Subject, divergences: &[Divergence], races: &[Race], reliances: &[Reliance]) {
        let Subject { terms, kernel, .. } = *subject;
        if !kernel.is_repeat {
            self.folds.examine(subject, reliances);
        }
        let evidence = reliances.iter().flat_map(|reliance| &reliance.evidence);
        let lockstep: Vec<_> = evidence.filter(|found| matches!(found.assumption, Assumption::Lockstep)).collect();
        if divergences.is_empty() && races.is_empty() && lockstep.is_empty() {
            return;
        }
        // Steps that sub-group barriers part are right once the size is pinned.
        let is_parted = kernel.syncs.iter().any(|sync| sync.waits == Some(Scope::SubGroup));
        for found in lockstep.into_iter().filter(|found| !is_parted && races.iter().all(|it| it.later.loc != found.at))
        {
            let accesses = found.notes.iter().filter_map(|note| match note {
                Note::Store(loc) | Note::Load(loc) => Some(loc.site),
                _ => None,
            });
            for load in kernel.accesses.iter().filter(|access| access.loc == found.at) {
                let way = calls(subject, load.call).into_iter().chain([load.loc]).map(|loc| loc.site).collect();
                self.ladders.push(Ladder { entry: kernel.entry, way, accesses: accesses.clone().collect() });
            }
        }
        let paths = kernel.accesses.iter().map(|access| access.path);
        let paths = paths.chain(kernel.collectives.iter().map(|collective| collective.path));
        self.varying.extend(varying_on(subject, paths.collect()));
        let of_group = kernel.collectives.iter().filter(|collective| collective.scope == Scope::WorkGroup);
        let (split, whole): (Vec<_>, Vec<_>) =
            of_group.partition(|collective| divergences.iter().any(|found| found.site.loc == collective.loc));
        self.splitting.extend(varying_on(subject, split.iter().map(|collective| collective.path).collect()));
        self.agreed.extend(varying_on(subject, whole.iter().map(|collective| collective.path).collect()));

        // Whether a loop around a place goes on until memory changes.
        let is_led_by_data = |id: Option<LoopId>| {
            own_loops(subject, id).any(|id| {
                let inputs = terms.reachable(terms[id].stays, |term| terms.depends(term, Deps::DATA));
                let mut inside = kernel.accesses.iter().filter(|it| terms.nest(it.in_loop).any(|around| around == id));
                inside.any(|access| access.result.is_some_and(|result| inputs.contains(&result)))
            })
        };
        let polls = |access: &Access| {
            let is_volatile = terms.depends(access.address, Deps::VOLATILE) && terms[access.address].block.is_none();
            let updates = access.stored.is_some_and(|value| terms.depends(value, Deps::DATA));
            (is_volatile || access.atomic.is_some()) && !updates && is_led_by_data(access.in_loop)
        };
        let may_spin = kernel.accesses.iter().any(polls)
            || kernel.syncs.iter().any(|sync| sync.waits.is_none() && is_led_by_data(sync.in_loop));
        let known = Some(kernel.layout.dimensions).filter(|&count| count > 0).or(kernel.layout.declared);
        let own = (!may_spin).then_some(known.unwrap_or(0));
        let all = self.dimensions.entry(kernel.entry.loc()).or_insert(own);
        *all = all.filter(|_| *all == own);
    }

    /// Of the kernel's work-group, or 0 if that is not known; unless no barrier may be added to it.
    pub fn dimensions(&self, entry: Entry) -> Option<usize> {
        *self.dimensions.get(&entry.loc())?
    }

    /// Whether a condition may differ within a work-group. `None` if execution does not show it either way.
    pub fn varies(&self, condition: Span) -> Option<bool> {
        let is_in = |set: &FxHashSet<Span>| set.iter().any(|&span| condition.contains(span));
        let is_agreed = is_in(&self.agreed) && !is_in(&self.splitting);
        (is_agreed || is_in(&self.varying)).then_some(!is_agreed)
    }
}

/// The conditions that may vary on these paths, with those of the jumps that cut work-items off from them.
fn varying_on(subject: &Subject, mut pending: Vec<PathId>) -> Vec<Span> {
    let (terms, mut seen, mut found) = (subject.terms, FxHashSet::default(), Vec::new());
    while let Some(path) = pending.pop() {
        for step in terms.steps(path, subject.kernel.root).take_while(|&step| seen.insert(step)) {
            match terms[step].reason {
                Reason::Stayed { taken, .. } => pending.push(taken),
                Reason::Alive(id) => pending.push(terms[id].back),
                _ if terms.depends(terms[step].condition, Deps::VARYING | Deps::OPAQUE) => {
                    found.push(terms[step].loc.site)
                }
                _ => {}
            }
        }
    }
    found
}
