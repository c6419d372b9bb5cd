//! Plays a script's steps and loops.

use super::memory::{Content, Memory, spilled};
use super::script::{Grant, Recurrence, Repeat, Script, Step, Use, members};
use super::value::{Doubt, Value, join, same, taint, union};
use super::{Crew, Laps, Observer, Touch};
use crate::ir::kernel::Update;
use crate::ir::term::{LoopId, Num, PathId, fingerprint};
use crate::limits::{DOUBTFUL_ITERATIONS, LAST_ITERATION, PLAY_VALUES};
use crate::solve::{Lanes, World};
use crate::syntax::ast::BinaryOp;

/// What one lane's access costs, in values computed.
const TOUCH: u64 = 4;

/// How a script is played.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// How many values a loop may compute before its middle is skipped, if its addresses move. Any other gets less.
    pub allowance: u64,
    /// Input that is used as an index is small.
    pub has_small_indices: bool,
}

pub(super) struct Player<'s, 'p, 'w, O> {
    pub script: &'s Script<'s>,
    pub world: &'p mut World<'w>,
    pub crew: &'p Crew,
    observer: &'p mut O,
    pub effort: Effort,
    pub lanes: usize,
    /// One lane answers a few questions, and no loop is played.
    pub is_probe: bool,
    /// Each operation's latest value, with the stamp that its loop had then. Each iteration has a new stamp.
    pub values: Vec<Option<(u64, Value)>>,
    pub stamps: Vec<u64>,
    clock: u64,
    laps: Laps,
    memory: Memory,
    /// For each region, the doubts about what a real run stores there besides.
    spilled: [Doubt; 64],
    pub spent: u64,
    /// What the loop that is being played may spend.
    allowance: u64,
    /// Set for a whole program.
    pub whole: Option<super::whole::Numbers>,
}

pub(super) struct Nobody;

impl Observer<'_> for Nobody {
    fn touch(&mut self, _: Touch) {}
}

impl<'s> Script<'s> {
    /// Says whether the script was played to its end.
    pub fn play(&'s self, world: &mut World, crew: &Crew, effort: Effort, observer: &mut impl Observer<'s>) -> bool {
        let mut player = Player::new(self, world, crew, effort, observer);
        if let &Crew::Group(group) = crew {
            player.world.enter(group, None);
        }
        player.steps(&self.bodies[self.loops.len()]);
        player.spent <= PLAY_VALUES && player.world.is_exact()
    }

    /// Lets `ask` try the tests of steps, or of loops, for the first work-item in the first iteration.
    pub fn probe<T>(
        &'s self,
        world: &mut World,
        effort: Effort,
        ask: impl FnOnce(&mut dyn FnMut(Probe) -> bool) -> T,
    ) -> T {
        world.enter([0; 3], Some(0));
        let (crew, mut nobody) = (Crew::Group([0; 3]), Nobody);
        let mut player = Player::new(self, world, &crew, effort, &mut nobody);
        (player.is_probe, player.lanes) = (true, 1);
        for step in self.bodies[self.loops.len()].iter().filter(|_| self.uses.iter().any(|used| used.is_kept)) {
            if let Step::Use(number) = *step {
                player.access(&self.uses[number]);
            }
        }
        let answer = ask(&mut |probe| match probe {
            Probe::Passes(step) => self.tests.get(&step).is_none_or(|&test| player.value(test).holds(0)),
            Probe::GoesRound(id) => self.loops.iter().position(|it| it.id == id).is_none_or(|it| player.goes_round(it)),
        });
        drop(player);
        world.enter([0; 3], None);
        answer
    }

    /// The size in bytes of each region that has one.
    pub fn bytes(&'s self, world: &mut World) -> Vec<Option<i64>> {
        let (crew, mut nobody) = (Crew::Group([0; 3]), Nobody);
        let effort = Effort { allowance: 0, has_small_indices: false };
        let mut player = Player::new(self, world, &crew, effort, &mut nobody);
        let sizes = self.regions.iter().map(|region| Some(player.value(region.extent?.bytes)).filter(Value::is_exact));
        sizes.map(|bytes| Some(bytes?.int(0))).collect()
    }
}

/// A question about the first work-item.
#[derive(Clone, Copy)]
pub enum Probe {
    Passes(PathId),
    GoesRound(LoopId),
}

impl<O> Drop for Player<'_, '_, '_, O> {
    fn drop(&mut self) {
        self.world.question.subject.spend(self.spent);
    }
}

impl<'s, 'p, 'w, O: Observer<'s>> Player<'s, 'p, 'w, O> {
    pub fn new(
        script: &'s Script<'s>,
        world: &'p mut World<'w>,
        crew: &'p Crew,
        effort: Effort,
        observer: &'p mut O,
    ) -> Self {
        Player {
            script,
            lanes: if let Crew::Items { ids, .. } = crew { ids.len() } else { world.members() },
            world,
            crew,
            observer,
            effort,
            is_probe: false,
            values: vec![None; script.nodes.len()],
            stamps: vec![0; script.loops.len()],
            clock: 0,
            laps: Laps::default(),
            memory: Memory::default(),
            spilled: [Doubt::empty(); 64],
            spent: script.nodes.len() as u64,
            allowance: effort.allowance,
            whole: None,
        }
    }

    fn steps(&mut self, steps: &'s [Step<'s>]) {
        for step in steps {
            match *step {
                _ if self.spent > PLAY_VALUES || !self.world.is_exact() => return,
                Step::Use(number) => self.access(&self.script.uses[number]),
                Step::Loop(number) => self.repeat(number, Some(&self.script.bodies[number])),
                Step::Sync(sync, active) => {
                    let active = self.value(active);
                    if !active.lanes.never() || !active.is_exact() && !active.doubts().contains(Doubt::INPUT) {
                        self.observer.sync(sync, &active);
                    }
                }
            }
        }
    }

    fn access(&mut self, used: &'s Use<'s>) {
        let active = self.value(used.active);
        if active.lanes.never() && active.is_exact() {
            return;
        }
        let (address, stored) = (self.value(used.address), used.stored.map(|stored| self.value(stored)));
        let indices = std::array::from_fn(|at| used.indices.get(at).map(|&index| self.value(index).lanes));
        let touch = Touch { used, active, address, stored, indices, laps: self.laps.clone(), lanes: self.lanes };
        if !self.world.is_exact() {
            return;
        }
        self.spent += TOUCH * self.lanes as u64;
        match (&touch.stored, used.access.atomic) {
            (Some(operand), Some(atomic)) if used.is_kept => self.update(&touch, operand, atomic.update),
            (Some(stored), None) if used.is_kept => self.store(&touch, stored),
            _ if let Some(result) = used.result.filter(|_| !touch.active.lanes.never()) => {
                let loaded = self.load(&touch);
                self.set(result, loaded);
            }
            _ => {}
        }
        if used.is_watched {
            self.observer.touch(touch);
        }
    }

    #[inline(always)]
    fn read(&self, touch: &Touch, lane: usize, spilled: Doubt) -> (Num, i64) {
        let (at, used) = (touch.at(lane), touch.used);
        let (value, known) = match self.memory.load(at, (used.size, used.grain)) {
            Content::Whole(value, known) => (value, known),
            Content::Pieces(hash, known) => (self.world.content(hash), join(known, taint(Doubt::UNMODELLED, hash))),
            Content::Nothing => return (self.input(at), taint(Doubt::INPUT | spilled, at.0 as u64)),
        };
        (value, if spilled.is_empty() { known } else { join(known, taint(spilled, at.0 as u64)) })
    }

    fn spilled_in(&self, used: &Use) -> Doubt {
        members(used.regions).fold(Doubt::empty(), |all, region| all | self.spilled[region])
    }

    fn spill(&mut self, regions: u64, doubt: Doubt) {
        members(regions).for_each(|region| self.spilled[region] |= spilled(doubt));
    }

    fn load(&mut self, touch: &Touch<'s>) -> Value {
        let (spilled, count) = (self.spilled_in(touch.used), touch.address.lanes.count().max(1));
        let mut known = vec![0; count];
        let lanes = Lanes::mixed(known.iter_mut().enumerate().map(|(lane, known)| {
            let value;
            (value, *known) = self.read(touch, lane, spilled);
            value
        }));
        self.spent += 2 * TOUCH * count as u64;
        let mut taints = union(&Lanes::whole(known.into_iter()), &self.through(&touch.address));
        if let Some(marks) = self.observer.marks(touch) {
            taints = union(&taints, &Lanes::whole(marks.into_iter().map(|mark| mark.bits().into())));
        }
        Value { lanes, taints }
    }

    fn store(&mut self, touch: &Touch, stored: &Value) {
        let used = touch.used;
        self.spill(used.regions, touch.active.doubts() | touch.address.doubts());
        self.spent += 2 * TOUCH * self.lanes as u64;
        for lane in touch.active_lanes() {
            let (value, taint) = (stored.lanes.at(lane), stored.taints.at(lane).int());
            self.memory.store(touch.at(lane), (used.size, used.grain), value, taint);
        }
    }

    /// The lanes reach an atomic in their own order, which is one that a device may choose.
    fn update(&mut self, touch: &Touch<'s>, operand: &Value, update: Update) {
        let used = touch.used;
        self.spill(used.regions, touch.active.doubts() | touch.address.doubts());
        self.spent += 4 * TOUCH * self.lanes as u64;
        let (spilled, marks) = (self.spilled_in(used), self.observer.marks(touch));
        let mut results = vec![(Num::Int(0), 0); self.lanes];
        for lane in touch.active_lanes() {
            let (old, known) = self.read(touch, lane, spilled);
            let known = known | marks.as_ref().map_or(0, |marks| marks[lane].bits().into());
            let (given, doubt) = (operand.lanes.at(lane), operand.taints.at(lane).int());
            let (new, doubt) = match update {
                Update::Combine(op) => (old.combine(op, given), join(known, doubt)),
                Update::Extreme(op) => (if given.combine(op, old).is_true() { given } else { old }, join(known, doubt)),
                Update::Replace => (given, join(doubt, taint(Doubt::ORDER, 0))),
                Update::Other => {
                    let hash = fingerprint((old.bits(), given.bits()));
                    (self.world.content(hash), join(join(known, doubt), taint(Doubt::UNMODELLED, 0)))
                }
            };
            self.memory.store(touch.at(lane), (used.size, used.grain), new, doubt);
            results[lane] = (old, known);
        }
        if let Some(result) = used.result {
            let tickets = results.iter().zip(0..).map(|((_, known), lane)| join(*known, taint(Doubt::ORDER, lane)));
            let (taints, lanes) = (Lanes::whole(tickets), Lanes::mixed(results.iter().map(|(old, _)| *old)));
            self.set(result, Value { lanes, taints });
        }
    }

    pub fn begin_iteration(&mut self, number: usize, alive: &Value, variables: &[Value]) {
        let repeat = &self.script.loops[number];
        self.clock += 1;
        self.stamps[number] = self.clock;
        self.set(repeat.alive, alive.clone());
        repeat.recurrences.iter().zip(variables).for_each(|(it, value)| self.set(it.slot, value.clone()));
    }

    /// Whether the first lane passes a loop's test twice.
    fn goes_round(&mut self, number: usize) -> bool {
        let (repeat, alive) = (&self.script.loops[number], Value::exact(same(1)));
        let mut values = |pick: fn(&Recurrence) -> usize| -> Vec<Value> {
            repeat.recurrences.iter().map(|it| self.value(pick(it))).collect()
        };
        let (first, second) = (values(|it| it.first), values(|it| it.next));
        [second, first].iter().fold(true, |all, variables| {
            self.begin_iteration(number, &alive, variables);
            self.value(repeat.stays).holds(0) && all
        })
    }

    /// Plays a loop. One with no `body` is played for the values that it leaves.
    pub fn repeat(&mut self, number: usize, body: Option<&'s [Step<'s>]>) {
        let repeat = &self.script.loops[number];
        let entry = self.value(repeat.entry);
        let mut variables: Vec<Value> = repeat.recurrences.iter().map(|it| self.value(it.first)).collect();
        let (mut alive, mut running) = (Value::exact(same(1)), entry.lanes.combine(BinaryOp::Ne, &same(0)));
        let mut exits: Vec<Option<Value>> = vec![None; repeat.exits.len()];
        let (outer_laps, outer_allowance, start) = (self.laps.clone(), self.allowance, self.spent);
        let (allowance, mut is_last_stretch) = (allowance_of(repeat, outer_allowance), false);
        self.allowance = outer_allowance / 4;
        let mut iteration = 0;
        loop {
            self.begin_iteration(number, &alive, &variables);
            if let Some(body) = body.filter(|_| !(running.never() && entry.is_exact())) {
                self.laps = outer_laps.iter().copied().chain([(repeat.id, iteration)]).collect();
                self.steps(body);
            }
            let mut stays = self.value(repeat.stays);
            if self.script.grant != Grant::Nothing && !stays.is_exact() && iteration < 2 {
                stays.lanes = same(1);
            }
            alive = Value::of(alive.lanes.combine(BinaryOp::And, &stays.lanes), &alive, &stays);
            let staying = running.combine(BinaryOp::And, &stays.lanes);
            self.leave(repeat, &mut exits, &running.combine(BinaryOp::Ne, &staying), &alive.taints);
            self.spent += 3 * staying.count() as u64 + 64;
            (running, iteration) = (staying, iteration + 1);
            if running.never() {
                break;
            }
            let next: Vec<Value> = repeat.recurrences.iter().map(|it| self.value(it.next)).collect();
            let is_long = self.spent - start > allowance || !alive.is_exact() && iteration >= DOUBTFUL_ITERATIONS;
            if self.spent <= PLAY_VALUES && (iteration < 2 || !is_long || is_last_stretch) {
                variables = next;
                continue;
            }
            let may_jump = repeat.is_counted && self.spent <= PLAY_VALUES && alive.is_exact();
            let jump = may_jump.then(|| self.distance_to_end(number, &running, (&variables, &next))).flatten();
            let Some(distance) = jump else {
                self.begin_iteration(number, &alive, &variables);
                self.skip(repeat, body.is_some(), false);
                self.leave(repeat, &mut exits, &running, &union(&alive.taints, &same(Doubt::SKIPPED.bits().into())));
                break;
            };
            is_last_stretch = true;
            if distance > 0 {
                self.skip(repeat, body.is_some(), true);
                self.begin_iteration(number, &alive, &advanced(repeat, (&variables, &next), distance - 1));
                let stays = self.value(repeat.stays).lanes;
                let staying = running.combine(BinaryOp::And, &stays);
                let left = running.combine(BinaryOp::Ne, &staying);
                self.leave(repeat, &mut exits, &left, &same(Doubt::SKIPPED.bits().into()));
                (alive.lanes, running) = (alive.lanes.combine(BinaryOp::And, &stays), staying);
            }
            (variables, iteration) = (advanced(repeat, (&variables, &next), distance), iteration + distance);
        }
        (self.laps, self.allowance) = (outer_laps, outer_allowance);
        for (&(slot, inner), value) in repeat.exits.iter().zip(exits) {
            let value = value.unwrap_or_else(|| self.value(inner));
            self.set(slot, value);
        }
    }

    fn skip(&mut self, repeat: &'s Repeat, is_seen: bool, is_resumed: bool) {
        if is_seen {
            self.spill(repeat.stored, Doubt::SKIPPED);
            self.observer.skip(repeat);
            if repeat.has_changing_sync && !(is_resumed && repeat.has_monotone_syncs) {
                self.observer.miss_syncs(repeat);
            }
        }
    }

    /// Gives the lanes that are `leaving` a loop the values that they take out of it.
    pub fn leave(&mut self, repeat: &Repeat, exits: &mut [Option<Value>], leaving: &Lanes, taints: &Lanes) {
        for (&(_, inner), exit) in repeat.exits.iter().zip(exits).filter(|_| !leaving.never()) {
            let inner = self.value(inner);
            let value = Value { taints: union(&inner.taints, taints), ..inner };
            self.spent += 2 * leaving.count() as u64;
            *exit =
                Some(exit.as_ref().map_or_else(|| value.clone(), |earlier| Value::choose(leaving, &value, earlier)));
        }
    }

    /// How many iterations of a counted loop can be left out, so that its last two are still played.
    fn distance_to_end(&mut self, number: usize, running: &Lanes, steps: (&[Value], &[Value])) -> Option<i64> {
        let (repeat, alive) = (&self.script.loops[number], Value::exact(running.clone()));
        let mut some_stay = |distance: i64| {
            self.begin_iteration(number, &alive, &advanced(repeat, steps, distance));
            self.spent += (2 * self.lanes * steps.0.len()) as u64 * u64::from(!running.is_same());
            !running.combine(BinaryOp::And, &self.value(repeat.stays).lanes).never()
        };
        let (mut low, mut high) = (0, 0);
        while some_stay(high) {
            (low, high) = (high + 1, Some(2 * high + 2).filter(|&next| next <= 2 * LAST_ITERATION)?);
        }
        while low < high {
            let middle = (low + high) / 2;
            (low, high) = if some_stay(middle) { (middle + 1, high) } else { (low, middle) };
        }
        // In iteration `low` the test fails, which in most loops comes before the body.
        Some((low - 2).max(0))
    }
}

/// A loop that does the same each time needs two iterations. One that cannot be skipped, as one that halves a stride,
/// is usually short.
fn allowance_of(repeat: &Repeat, outer: u64) -> u64 {
    match (repeat.is_counted, repeat.moves || repeat.has_changing_sync, repeat.has_changing_test) {
        (false, ..) => outer * 4,
        (true, true, _) => outer,
        (true, false, true) => outer / 4,
        (true, false, false) if repeat.recurrences.iter().all(|it| it.is_counter) => 0,
        (true, false, false) => outer / 4,
    }
}

/// A loop's variables, `distance` iterations after `next`. Those that are no counters are then unknown.
fn advanced(repeat: &Repeat, (now, next): (&[Value], &[Value]), distance: i64) -> Vec<Value> {
    let advance = |(position, next): (usize, &Value)| match repeat.recurrences[position].is_counter {
        _ if distance == 0 => next.clone(),
        true => {
            let step = next.lanes.combine(BinaryOp::Sub, &now[position].lanes);
            let lanes = next.lanes.combine(BinaryOp::Add, &step.combine(BinaryOp::Mul, &same(distance)));
            Value { lanes, taints: next.taints.clone() }
        }
        false => next.clone().doubted(Doubt::SKIPPED),
    };
    next.iter().enumerate().map(advance).collect()
}
