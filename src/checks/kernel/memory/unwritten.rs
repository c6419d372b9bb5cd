//! Loads of local memory that nothing has stored to, whose values reach global memory.
//!
//! One play finds the loads. Only if there are any does a second follow their values, through the whole kernel.

use std::cell::OnceCell;

use super::actor::{Actor, Element, cast};
use super::trial::{self, Suspect};
use super::{hand_off, plays};
use crate::checks::kernel::context::is_from_host;
use crate::coverage::{Cause, Rules};
use crate::ir::address::{self, Link};
use crate::ir::kernel::{Access, Entry, Update};
use crate::ir::term::{Departure, Deps, Op, PathId, Reason, Term};
use crate::limits::{Limit, RACE_ALLOWANCE};
use crate::solve::player::{Crew, Doubt, Effort, Focus, Observer, Regions, Repeat, Script, Table, Touch};
use crate::solve::{Subject, World};
use crate::source::Loc;
use crate::witness::{Marked, Part, Witness};

const RULES: Rules = Rules::UNINITIALISED_MEMORY;
const EFFORT: Effort = Effort { allowance: RACE_ALLOWANCE, has_small_indices: true };

#[derive(Clone, Debug)]
pub struct UnwrittenLoad {
    pub entry: Entry,
    pub actor: Actor,
    pub element: Element,
    pub memory: Loc,
    /// A store to global memory that depends on the value.
    pub effect: Loc,
    /// The work-item that would have written it has returned.
    pub is_deserted: bool,
    pub witness: Witness,
}

/// Watches local memory being filled. A store that a real run may make counts as made.
struct Filling<'s, 'w> {
    subject: &'s Subject<'s>,
    script: &'s Script<'s>,
    crew: (&'w Crew, [i64; 3]),
    cells: Table<()>,
    /// The regions that have been stored to, those in which any cell may have been, and those that skipped iterations
    /// store to.
    touched: Regions,
    blurred: Regions,
    skipped: Regions,
    bytes: Vec<Option<i64>>,
    /// The loads of unwritten cells, of which the first are marked, and the store that each of those reaches.
    loads: Vec<(usize, Term, Actor, Element)>,
    effects: [Option<Loc>; Doubt::MARK_COUNT],
}

impl Filling<'_, '_> {
    fn is_unwritten(&self, touch: &Touch, lane: usize) -> bool {
        let (at, presence) = (touch.at(lane), touch.active.doubt(lane) - Doubt::MARKS);
        let is_inside = |bytes: &Option<i64>| at.offset() >= 0 && bytes.is_none_or(|bytes| at.offset() < bytes);
        touch.cells(lane).all(|cell| self.cells.get(cell).is_none())
            && self.script.region(at).is_some_and(|region| region.is_local)
            && is_inside(&self.bytes[at.region()])
            && (presence.is_empty() || presence - Doubt::UNMODELLED == Doubt::INPUT && !self.is_partly_written(touch))
            && (touch.address.doubt(lane).is_empty() || !self.is_partly_written(touch))
    }

    /// Data may keep a load to the cells that were written, but not if there are none.
    fn is_partly_written(&self, touch: &Touch) -> bool {
        self.touched & touch.used.regions != 0
    }

    fn note_load(&mut self, touch: &Touch) -> Option<usize> {
        let used = touch.used;
        let reads = used.access.result.is_some() && used.access.atomic.is_none_or(|it| it.update != Update::Replace);
        if !reads || used.regions & self.blurred != 0 || self.subject.terms[used.access.address].block.is_none() {
            return None;
        }
        let lane = touch.active_lanes().find(|&lane| self.is_unwritten(touch, lane))?;
        if used.regions & self.skipped != 0 {
            self.subject.undecided(RULES, Cause::Limit(Limit::RACE_ALLOWANCE), used.access.loc);
            return None;
        }
        self.loads.iter().position(|(position, ..)| *position == used.position).or_else(|| {
            let (actor, element) = (Actor::of(self.subject, touch, lane, self.crew), Element::of(touch, lane));
            self.loads.push((used.position, self.script.regions[touch.at(lane).region()].root, actor, element));
            Some(self.loads.len() - 1)
        })
    }
}

impl<'s> Observer<'s> for Filling<'s, '_> {
    fn marks(&mut self, touch: &Touch<'s>) -> Option<Vec<Doubt>> {
        let mark = Doubt::mark(self.note_load(touch).filter(|&number| number < Doubt::MARK_COUNT)?);
        let is_marked = |lane: usize| touch.active.holds(lane) && self.is_unwritten(touch, lane);
        Some((0..touch.lanes).map(|lane| if is_marked(lane) { mark } else { Doubt::empty() }).collect())
    }

    fn touch(&mut self, touch: Touch<'s>) {
        let (used, terms) = (touch.used, self.subject.terms);
        self.note_load(&touch);
        if used.access.stored.is_none() {
            return;
        }
        if terms[used.access.address].block.is_none() {
            let taken =
                |lane| touch.address.doubt(lane) | touch.stored.as_ref().map_or(Doubt::empty(), |it| it.doubt(lane));
            let marks =
                touch.active_lanes().fold(Doubt::empty(), |all, lane| all | taken(lane) | touch.active.doubt(lane));
            for (number, effect) in self.effects.iter_mut().enumerate() {
                *effect = effect.or(marks.contains(Doubt::mark(number)).then_some(used.access.loc));
            }
            return;
        }
        self.touched |= used.regions;
        if plays::has_lost_cells(used) {
            self.blurred |= used.regions;
            self.subject.undecided(RULES, Cause::Limit(Limit::MOST_CELLS), used.access.loc);
        }
        let is_sure = touch.active.is_exact();
        if !touch.address.is_exact() || !is_sure && terms[used.access.address].in_loop > self.subject.kernel.in_loop {
            self.blurred |= used.regions;
        }
        for lane in (0..touch.lanes).filter(|&lane| touch.active.holds(lane) || !touch.active.doubt(lane).is_empty()) {
            self.blurred |= if self.script.region(touch.at(lane)).is_none() { used.regions } else { 0 };
            touch.cells(lane).for_each(|cell| self.cells.insert(cell, ()));
        }
    }

    fn skip(&mut self, repeat: &'s Repeat) {
        self.skipped |= repeat.swept;
    }
}

/// The blocks that code out of sight may have written, or `None` if that may be any.
fn escaped(subject: &Subject) -> Option<Vec<Term>> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    // An element that is passed on may be taken by reference.
    let shown =
        kernel.escaped.iter().map(|&term| if let Op::Load(from) = terms[terms.bare(term)].op { from } else { term });
    let hidden = terms.reachable(shown.chain(kernel.stores().map(|(_, stored)| stored)), |term| {
        terms[term].block.is_some() || matches!(terms[term].op, Op::Mix(..))
    });
    let is_traced = |store: &Access| {
        let root = address::root(terms, store.address);
        matches!(terms[root].op, Op::Local { .. } | Op::Symbol(_)) && !terms.depends(root, Deps::OPAQUE)
            || is_from_host(subject, root)
    };
    kernel
        .stores()
        .all(|(store, _)| is_traced(store))
        .then(|| hidden.iter().filter_map(|&it| terms[it].block).collect())
}

/// The accesses to the blocks of numbers that only the kernel's own stores can write.
fn followed(subject: &Subject) -> Vec<usize> {
    let (terms, accesses) = (subject.terms, &subject.kernel.accesses);
    let local = || (0..accesses.len()).filter_map(|at| Some((at, terms[accesses[at].address].block?)));
    let Some(mut lost) = local().next().and_then(|_| escaped(subject)) else { return Vec::new() };
    // A method that is called on an element is not followed, and may set its fields.
    for (at, block) in local() {
        let address = accesses[at].address;
        let has_field =
            address::chain(terms, address).any(|outer| matches!(address::link(terms, outer), Link::Field(..)));
        let is_same_unit = local().find(|(_, other)| *other == block).is_some_and(|(first, _)| {
            address::size(terms, accesses[first].address).is_some() == address::size(terms, address).is_some()
        });
        lost.extend((has_field || !is_same_unit).then_some(block));
    }
    if local()
        .any(|(at, block)| lost.contains(&block) && address::other_roots(terms, accesses[at].address).next().is_some())
    {
        return Vec::new();
    }
    let gated = hand_off::gated(subject);
    let is_followed = |&(at, block): &(usize, Term)| {
        !lost.contains(&block) && (accesses[at].stored.is_some() || !gated.contains(&at))
    };
    local().filter(is_followed).map(|(at, _)| at).collect()
}

/// Whether the work-items past the end of the problem return before they do their part in filling a block.
fn is_deserted(subject: &Subject, block: Term) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let is_tail = |step: PathId| {
        let deps = terms[terms[step].condition].deps;
        matches!(terms[step].reason, Reason::Stayed { departure: Departure::Return, .. })
            && deps.contains(Deps::GROUP | Deps::MEMBER)
            && !deps.contains(Deps::DATA)
    };
    let mut stores = kernel.stores().filter(|(store, _)| terms[store.address].block == Some(block));
    stores.all(|(store, _)| terms.steps(store.path, kernel.root).any(is_tail))
}

fn watch<'s, 'w>(
    subject: &'s Subject<'s>,
    script: &'s Script<'s>,
    world: &mut World,
    crew: &'w Crew,
) -> Filling<'s, 'w> {
    let (cells, loads, effects) = Default::default();
    let (bytes, local) = (script.bytes(world), world.sample.local);
    let mut filling = Filling {
        subject,
        script,
        crew: (crew, local),
        cells,
        touched: 0,
        blurred: 0,
        skipped: 0,
        bytes,
        loads,
        effects,
    };
    plays::play(script, world, (crew, EFFORT), RULES, &mut filling);
    filling
}

pub fn find(subject: &Subject) -> Vec<UnwrittenLoad> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    if !matches!(kernel.entry, Entry::Launch { .. }) || kernel.layout.dimensions == 0 {
        return Vec::new();
    }
    let positions = followed(subject);
    let Some(script) = plays::script(subject, Focus::on(&positions), RULES) else { return Vec::new() };
    let whole = OnceCell::new();
    let with_values = || {
        let is_result =
            |&at: &usize| kernel.accesses[at].stored.is_some() && terms[kernel.accesses[at].address].block.is_none();
        let results: Vec<usize> = (0..kernel.accesses.len()).filter(is_result).collect();
        Script::new(subject, Focus { values: &results, ..Focus::on(&[&positions[..], &results].concat()) })
    };
    let loads = |world: &mut World| {
        let mut found: Vec<Suspect<UnwrittenLoad>> = Vec::new();
        let varies = script.conditions.iter().chain(&script.addresses).any(|&term| terms.depends(term, Deps::GROUP));
        for (corner, crew) in plays::corners(world).iter().take(if varies { 2 } else { 1 }).enumerate() {
            if watch(subject, &script, world, crew).loads.is_empty() {
                continue;
            }
            let Filling { loads, effects, .. } = watch(subject, whole.get_or_init(with_values), world, crew);
            for ((position, root, actor, element), effect) in loads.into_iter().zip(effects) {
                if let Some(effect) = effect.filter(|_| found.iter().all(|known| known.used.position != position))
                    && let Some(used) = script.watched().find(|used| used.position == position)
                    && let Some(region) = script.regions.iter().position(|region| region.root == root)
                {
                    let (entry, memory, witness) = (kernel.entry, terms[root].loc, Witness::default());
                    let is_deserted = corner > 0 && is_deserted(subject, root);
                    found.push(Suspect {
                        used,
                        region,
                        is_before: false,
                        is_residue: false,
                        is_foreseen: is_deserted,
                        detail: UnwrittenLoad { entry, actor, element, memory, effect, is_deserted, witness },
                    });
                }
            }
        }
        found
    };
    let guards: Vec<Term> = kernel.stores().flat_map(|(store, _)| terms.conditions(store.path, kernel.root)).collect();
    let found = trial::persistent(subject, (&script, &guards), (EFFORT, RULES), loads);
    let with_run = |(Suspect { detail, .. }, run): (Suspect<UnwrittenLoad>, Witness)| {
        let marked = Marked::new(Part::Unwritten, [detail.actor.member]);
        UnwrittenLoad { witness: cast(run, &[&detail.actor], Some(marked)), ..detail }
    };
    found.into_iter().map(with_run).collect()
}
