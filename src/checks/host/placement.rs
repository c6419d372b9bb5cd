//! Memory that is touched from the side that cannot reach it.

use rustc_hash::FxHashMap;

use super::{action_of, trail};
use crate::api::host::Memory;
use crate::coverage::{Cause, Rules};
use crate::ir::host::{Action, Event, Host, Kind, Mode, Touch};
use crate::ir::term::{Deps, PathId, Reason, Step, Term, Terms};
use crate::limits::MOST_MISPLACED;
use crate::solve::{Example, unknowns};
use crate::source::{Loc, Symbol};
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct Misplaced {
    /// Device memory is touched by the host; any other, by a kernel.
    pub memory: Memory,
    pub name: Option<Symbol>,
    pub origin: Loc,
    pub writes: bool,
    /// The calls that lead to the access, then the access.
    pub trail: Vec<Loc>,
    pub launch: Option<Loc>,
    pub witness: Option<Witness>,
}

pub fn misplaced(terms: &Terms, host: &Host, run_of: &dyn Fn(usize) -> Witness) -> Vec<Misplaced> {
    let (mut found, mut counts) = (Vec::new(), FxHashMap::default());
    for event in &host.events {
        let (touches, launch): (&[Touch], _) = match &event.action {
            Action::Use(touch) => (std::slice::from_ref(touch), None),
            Action::Submit(id) => match &host.commands[id.0] {
                task if task.kind == Kind::HostTask => (&task.touches, None),
                kernel if kernel.kind == Kind::Kernel => (&kernel.touches, Some(kernel)),
                _ => continue,
            },
            _ => continue,
        };
        for touch in touches.iter().filter(|touch| !matches!(touch.mode, Mode::Free | Mode::Expire)) {
            let Some(id) = host.region(terms, touch.address, None) else { continue };
            let region = &host.regions[id.0];
            let is_wrong = match region.memory {
                Memory::Device => launch.is_none(),
                Memory::Heap | Memory::Stack => launch.is_some() && !host.uses_system_memory,
                _ => false,
            };
            if is_wrong
                && is_taken_with_gpu(terms, host, touch.path)
                && is_surely_taken(terms, host, touch.path, launch.is_some())
                && *counts.entry(id).and_modify(|count| *count += 1).or_insert(1) <= MOST_MISPLACED
            {
                found.push(Misplaced {
                    memory: region.memory,
                    name: host.name(terms, id),
                    origin: region.origin,
                    writes: touch.mode != Mode::Read,
                    trail: trail(terms, (touch.loc, event.call), None),
                    launch: launch.map(action_of),
                    witness: launch.and_then(|launch| launch.kernel).map(run_of),
                });
            }
        }
    }
    found
}

/// Whether no constant out of sight picks a branch of the path, and no other code's choice between a device and the
/// host. If one does, the use is undecided.
fn is_surely_taken(terms: &Terms, host: &Host, path: PathId, is_on_device: bool) -> bool {
    let mut branches = terms.steps(path, PathId::ROOT).filter(|&step| terms[step].reason == Reason::Branch);
    let open = branches.find_map(|step| match terms[step].condition {
        test if terms.depends(test, Deps::UNSEEN) => Some((Cause::UnknownCondition, step)),
        _ => picks_side(terms, host, step, is_on_device)
            .then_some((Cause::Unsupported("a choice between device and host"), step)),
    });
    open.inspect(|&(cause, step)| host.undecided(Rules::DEVICE_POINTER_ON_HOST, cause, terms[step].loc)).is_none()
}

/// Whether a called function launches kernels on just one side of a branch that no input decides, and a use is of the
/// kind that its side is for. The caller has then said which side its memory suits.
fn picks_side(terms: &Terms, host: &Host, branch: PathId, is_on_device: bool) -> bool {
    let Step { parent, condition, loc, call, .. } = terms[branch];
    let is_input = |key| host.is_free(key) || host.placement_queries.contains_key(&key);
    if terms.stack(call).nth(1).is_none()
        || terms.depends(condition, Deps::DEVICE)
        || unknowns(terms, [condition]).into_iter().any(is_input)
    {
        return false;
    }
    let is_other = |step: PathId| step != branch && terms[step].parent == parent && terms[step].loc == loc;
    let other_side = || host.events.iter().filter(|it| terms.steps(it.path, parent).any(is_other));
    let launches = |it: &Event| matches!(it.action, Action::Submit(id) if host.commands[id.0].kind == Kind::Kernel);
    if is_on_device {
        other_side().next().is_some() && !other_side().any(launches)
    } else {
        other_side().any(launches) && !host.events.iter().any(|it| launches(it) && terms.passes(it.path, branch))
    }
}

/// Whether a path is open to a GPU, and does not hang on asking what kind of memory a pointer is in.
fn is_taken_with_gpu(terms: &Terms, host: &Host, path: PathId) -> bool {
    let queries = &host.placement_queries;
    let example = Example { terms, given: &|term| *queries.get(&terms.key(term)?)?, lap: None, item: None };
    let rules_out = |(test, truth): (Term, bool)| {
        let asked = unknowns(terms, [test]).into_iter().find_map(|key| queries.get(&key));
        asked.is_some_and(|answer| answer.is_none() || example.holds(test) == Some(!truth))
    };
    queries.is_empty() || !terms.tests(path, PathId::ROOT).any(rules_out)
}
