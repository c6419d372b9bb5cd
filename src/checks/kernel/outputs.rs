//! What a kernel leaves in global memory when sub-groups of 32 run in lockstep, as CUDA's warps did. A repair must keep it.
//!
//! The two sides of a repair are analysed apart, so inputs and memory are known by the order in which the host made them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::memory::corners;
use crate::ir::term::{Deps, Num, Term, Terms, fingerprint};
use crate::limits::{MOST_USES, OUTPUTS_ALLOWANCE};
use crate::solve::Subject;
use crate::solve::player::{Address, Doubt, Effort, Focus, Observer, Repeat, Script, Touch, Value};
use crate::source::Span;

const EFFORT: Effort = Effort { allowance: OUTPUTS_ALLOWANCE, has_small_indices: true };
/// The first unknown fills some warps, and part of another. Each later one is a little larger.
const FIRST_SIZE: i64 = 101;
/// Enough values that a sum of the wrong elements differs.
const CONTENTS: std::ops::Range<i64> = 1..30;
/// Another fix of the same pass may change the last digits.
const TOLERANCE: f64 = 1e-3;

/// Of one work-group.
#[derive(Debug)]
pub struct Outputs {
    /// Tells the launch again after an edit.
    pub key: u64,
    pub launch: Span,
    /// The kernel's accesses and collectives.
    pub code: Vec<Span>,
    /// A hash of the inputs and the work-group.
    pub run: u64,
    /// By region and offset. `None` is a value that the player cannot vouch for.
    cells: BTreeMap<(u64, i64), Option<Num>>,
    /// No real run stores to other places.
    is_complete: bool,
    /// Some output comes from a place in local memory that only idle work-items would have filled.
    pub needs_idle: bool,
}

impl Outputs {
    pub fn of(subject: &Subject, key: u64) -> Vec<Outputs> {
        let Subject { terms, kernel, .. } = *subject;
        let stores: Vec<usize> =
            (0..kernel.accesses.len()).filter(|&at| kernel.accesses[at].stored.is_some()).collect();
        let is_output = |at: &usize| terms[kernel.accesses[*at].address].block.is_none();
        let values: Vec<usize> = stores.iter().copied().filter(is_output).collect();
        if values.is_empty() || stores.len() > MOST_USES {
            return Vec::new();
        }
        let script = Script::new(subject, Focus { values: &values, ..Focus::on(&stores) }).with_ranked_inputs();
        let accesses = kernel.accesses.iter().flat_map(|access| [access.address].into_iter().chain(access.stored));
        let asked: Vec<Term> = accesses.chain(kernel.global).collect();
        let all = [&asked, &script.conditions, &kernel.local[..]].concat();
        let mut unknowns = terms.reachable(all, |term| terms.depends(term, Deps::SYMBOL));
        unknowns.sort_unstable();
        let keys: Vec<u64> = unknowns.into_iter().filter_map(|term| terms.key(term)).collect();
        let (shaping, mut question) = (subject.unknowns(&kernel.local), script.question(subject, &asked));
        question.prefer(keys.iter().copied().filter(|key| !shaping.contains(key)).zip(FIRST_SIZE..).collect());
        question.first_laps = true;
        let Some(mut world) = question.world(subject.geometry(32), 0) else { return Vec::new() };
        (world.sample.seed, world.sample.contents) = (0, CONTENTS.map(Num::Int).collect());
        let inputs: Vec<_> = keys.iter().map(|key| world.sample.symbols.get(key).copied()).collect();
        let setting = (inputs, world.sample.limit, world.sample.local, world.sample.groups, script.regions.len());
        let places = kernel.accesses.iter().map(|it| it.loc).chain(kernel.collectives.iter().map(|it| it.loc));
        let code: Vec<Span> = places.map(|loc| loc.site).collect();
        let crews = corners(&mut world);
        let play = |(number, crew)| {
            let (launch, run, cells) = (kernel.entry.loc().site, fingerprint((&setting, number)), BTreeMap::new());
            let outputs = Outputs { key, launch, code: code.clone(), run, cells, is_complete: true, needs_idle: false };
            let is_filled = FxHashMap::default();
            let mut recorder = Recorder { terms, script: &script, outputs, is_filled, has_stray_store: false };
            if !script.play(&mut world, &crew, EFFORT, &mut recorder) || recorder.has_stray_store {
                recorder.outputs.forget();
            }
            recorder.outputs
        };
        crews.into_iter().enumerate().map(play).collect()
    }

    fn forget(&mut self) {
        self.cells.clear();
        self.is_complete = false;
    }

    /// Whether two plays of one [run](Outputs::run) surely leave memory different.
    pub fn contradict(&self, other: &Outputs) -> bool {
        let is_lost = |from: &Outputs, to: &Outputs| {
            to.is_complete && from.cells.iter().any(|(at, value)| value.is_some() && !to.cells.contains_key(at))
        };
        let differs = |(at, value): (_, &Option<Num>)| match (*value, other.cells.get(at).copied().flatten()) {
            (Some(Num::Int(a)), Some(Num::Int(b))) => a != b,
            (Some(a), Some(b)) => (a.float() - b.float()).abs() > TOLERANCE * a.float().abs().max(1.0),
            _ => false,
        };
        is_lost(self, other) || is_lost(other, self) || self.cells.iter().any(differs)
    }
}

struct Recorder<'s> {
    terms: &'s Terms,
    script: &'s Script<'s>,
    outputs: Outputs,
    /// For each cell of local memory at which some work-item's store aims, whether one may have been made.
    is_filled: FxHashMap<Address, bool>,
    /// A store went to a place that is not known, and so any value may be stale.
    has_stray_store: bool,
}

/// Both sides of a repair get the same made-up input. What is not modelled, they may make up differently.
fn is_sure(doubt: Doubt) -> bool {
    (Doubt::INPUT | Doubt::RESIDUE | Doubt::FAR).contains(doubt)
}

impl Recorder<'_> {
    fn is_local(&self, touch: &Touch) -> bool {
        self.terms[touch.used.access.address].block.is_some()
    }

    fn fill(&mut self, touch: &Touch) {
        for lane in 0..touch.lanes {
            let is_idle = !touch.active.holds(lane) && touch.active.doubt(lane).is_empty();
            touch.cells(lane).for_each(|cell| *self.is_filled.entry(cell).or_default() |= !is_idle);
        }
    }

    fn record(&mut self, touch: &Touch, stored: &Value) {
        let Outputs { cells, is_complete, needs_idle, .. } = &mut self.outputs;
        *is_complete &= is_sure(touch.active.doubts());
        *needs_idle |= touch.active_lanes().any(|lane| stored.doubt(lane).intersects(Doubt::MARKS));
        self.has_stray_store |= !is_sure(touch.address.doubts());
        for lane in 0..touch.lanes {
            let (at, is_made) = (touch.at(lane), is_sure(touch.active.doubt(lane)));
            let Some(region) = self.script.rank(at).filter(|_| touch.active.holds(lane) || !is_made) else { continue };
            let is_known = is_made && is_sure(stored.doubt(lane)) && touch.used.access.atomic.is_none();
            cells.insert((region, at.offset()), is_known.then(|| stored.lanes.at(lane)));
        }
    }
}

impl<'s> Observer<'s> for Recorder<'s> {
    fn touch(&mut self, touch: Touch<'s>) {
        match &touch.stored {
            _ if self.is_local(&touch) => self.fill(&touch),
            Some(stored) => self.record(&touch, stored),
            None => {}
        }
    }

    fn marks(&mut self, touch: &Touch<'s>) -> Option<Vec<Doubt>> {
        let is_hole =
            |lane| touch.address.doubt(lane).is_empty() && self.is_filled.get(&touch.at(lane)) == Some(&false);
        let mark = |lane| if is_hole(lane) { Doubt::mark(0) } else { Doubt::empty() };
        self.is_local(touch).then(|| (0..touch.lanes).map(mark).collect())
    }

    fn skip(&mut self, repeat: &'s Repeat) {
        if self.script.stores_in(repeat).any(|region| region.is_local) {
            self.is_filled.values_mut().for_each(|is_filled| *is_filled = true);
        }
        if self.script.stores_in(repeat).any(|region| !region.is_local) {
            self.outputs.forget();
        }
    }
}
