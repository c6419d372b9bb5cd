//! Which skipped branches other assumptions could activate, and what that would take.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assumptions::Assumptions;
use super::branches::Skipped;
use super::condition::Condition;
use super::prelude::{CUDA_COMPILER, DEVICE_PASS};
use super::shelf::File;
use super::survey::MarkKind;
use crate::limits::MAX_DEPENDANTS;
use crate::source::{Span, Symbol};

/// A branch to activate.
pub struct Goal {
    pub branch: Skipped,
    pub requirement: Rc<Condition>,
    /// The assumptions under which it was met.
    pub met_under: Rc<Assumptions>,
    /// Other branches that matter and depend on the macros which it sets.
    pub unlocks: Vec<(Arc<File>, Span)>,
}

/// The undecided branches that matter, or that set a macro on which one that matters depends.
pub fn among(skipped: Vec<Skipped>, met_under: &Rc<Assumptions>, matters: &dyn Fn(&Skipped) -> bool) -> Vec<Goal> {
    let judged = skipped.into_iter().map(|branch| (requirement(&branch, met_under), branch));
    let (open, decided): (Vec<_>, Vec<_>) = judged.partition(|(requirement, _)| requirement.as_constant().is_none());
    let mut readers: FxHashMap<Symbol, Vec<&Skipped>> = FxHashMap::default();
    for (_, branch) in decided.iter().filter(|_| !open.is_empty()) {
        branch.reads.iter().for_each(|name| readers.entry(*name).or_default().push(branch));
    }
    let goal = |(requirement, branch): (Rc<Condition>, Skipped)| {
        let unlocked = dependants(&branch, &readers).into_iter().filter(|dependant| matters(dependant));
        let unlocks: Vec<_> = unlocked.map(|dependant| (Arc::clone(&dependant.file), dependant.span)).collect();
        (!unlocks.is_empty() || matters(&branch)).then(|| Goal {
            branch,
            requirement,
            met_under: Rc::clone(met_under),
            unlocks,
        })
    };
    open.into_iter().filter_map(goal).collect()
}

/// The branches that read a macro which this branch's `#if` sets, directly or through further macros.
fn dependants<'a>(branch: &Skipped, readers: &FxHashMap<Symbol, Vec<&'a Skipped>>) -> Vec<&'a Skipped> {
    let (mut found, mut seen): (Vec<&Skipped>, _) = (Vec::new(), FxHashSet::default());
    let mut setter = Some(branch);
    for next in 0..MAX_DEPENDANTS {
        let Some(Skipped { lexed, group, .. }) = setter.filter(|_| found.len() < MAX_DEPENDANTS) else { break };
        let reading = lexed.macros_set_by(group.clone()).filter_map(|name| readers.get(&name)).flatten();
        found.extend(reading.filter(|reader| seen.insert(reader.span)).take(MAX_DEPENDANTS));
        setter = found.get(next).copied();
    }
    found
}

/// `condition`, with the macros in `fixed` left as they are in `under`.
pub fn keeping(fixed: &[&str], under: &Assumptions, condition: &Rc<Condition>) -> Rc<Condition> {
    if condition.as_constant().is_some() {
        return Rc::clone(condition);
    }
    let names: Vec<_> = fixed.iter().map(|name| Symbol::from(name)).collect();
    if condition.holds(&|name| names.contains(&name).then(|| under.value(name))) == Some(false) {
        return Condition::constant(false);
    }
    names.iter().fold(Rc::clone(condition), |all, name| {
        let defined = Rc::new(Condition::Defined(*name));
        Condition::both(&if under.value(*name).is_some() { defined } else { Condition::negated(&defined) }, &all)
    })
}

/// What must hold to activate a branch. Only a launch is reason to change the compiler's own macros: kernels never run
/// as the host pass sees them, and a SYCL launch behind `__CUDACC__` shows that the port's build defines it.
fn requirement(branch: &Skipped, under: &Assumptions) -> Rc<Condition> {
    let marks = branch.file.survey.marks(branch.span.start..branch.span.end);
    let holds = |kind| marks.iter().any(|mark| mark.kind == kind);
    let as_it_is = keeping(&[DEVICE_PASS, CUDA_COMPILER], under, &branch.guard);
    if as_it_is.as_constant().is_none() || !holds(MarkKind::Launch) {
        return as_it_is;
    }
    let in_other_pass = keeping(&[CUDA_COMPILER], under, &branch.guard);
    if in_other_pass.as_constant().is_none() || !holds(MarkKind::Sycl) {
        return in_other_pass;
    }
    keeping(&[DEVICE_PASS], under, &branch.guard)
}
