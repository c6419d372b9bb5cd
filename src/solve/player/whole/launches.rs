//! Launches: their work-groups in turn, and what the members of one do together.

use rustc_hash::FxHashMap;

use super::machine::{Machine, Outcome, doubts_of};
use super::memory::{Blank, Cell, Object};
use super::watch::Watch;
use super::{Alone, End, Faults, Launched, Rounder, Share};
use crate::api::model::{Primitive, Space, Update, query};
use crate::coverage::Cause;
use crate::ir::program::Action;
use crate::ir::term::{Term, Type, exact};
use crate::limits::{
    BRIEF_ITERATIONS, BRIEF_LOOP, FEWEST_ITEMS, FULL_ITEMS, KEPT_LAUNCHES, LARGEST_OBJECT, LOGGED_VALUES,
    LONGEST_PATTERN, SAMPLED_ITEMS,
};
use crate::solve::Lanes;
use crate::solve::player::Doubt;
use crate::solve::player::value::{Value, same, union};
use crate::syntax::ast::BinaryOp;

/// No CUDA device takes a larger work-group, and few others do.
const LARGEST_GROUP: i64 = 1024;

pub struct Running {
    pub launch: usize,
    pub lanes: usize,
    /// As x, y and z.
    groups: [i64; 3],
    local: [i64; 3],
    /// The linear ids of the work-groups to play, last first, and of those played, if that is not all of them.
    pub waiting: Vec<i64>,
    pub played: Vec<i64>,
    /// The local ids in x, y and z, and the linear one.
    ids: [Lanes; 4],
    dynamic_memory: i64,
    /// What had been spent at its start, and after its first work-group, which also pays for what the others only use.
    pub started_at: u64,
    first_done_at: Option<u64>,
    /// The doubts about which stores it makes.
    pub doubt: Doubt,
    pub latest_writer: Option<usize>,
    watch: Watch,
    /// As in [`Launched`], with the keys by object.
    pub failure: Option<End>,
    pub strays: u64,
    pub keys: FxHashMap<usize, u64>,
    pub reads_astray: bool,
    was_cut: bool,
    /// If its long loops are cut short, the iterations that all its loops have made.
    pub laps: Option<u64>,
}

fn coordinate(linear: i64, sizes: [i64; 3], axis: usize) -> i64 {
    sizes[..axis].iter().fold(linear, |rest, size| rest / size.max(&1)) % sizes[axis].max(1)
}

impl Machine<'_> {
    pub fn running_launch(&self) -> Option<usize> {
        self.running.as_ref().map(|running| running.launch)
    }

    pub fn begin(&mut self, at: usize, args: &[Value]) -> Outcome<()> {
        let effect = &self.program.effects[at];
        let [groups, local] = [0, 3].map(|first| [0, 1, 2].map(|axis| args[first + axis].int(0)));
        let product =
            |sizes: [i64; 3]| sizes.into_iter().try_fold(1i64, |all, size| all.checked_mul(size).filter(|_| size >= 0));
        let (launch, alone) = (effect.launch.unwrap_or(0), self.trial.alone.as_ref());
        let (count, lanes, failure) = match (product(groups), product(local)) {
            _ if args.iter().any(|arg| !doubts_of(arg, 0).is_empty()) => {
                (0, 1, Some(End::Stopped(Cause::UnknownRange, effect.loc)))
            }
            _ if let Some(items @ 1..) = args.get(7).map(|it| it.int(0)) => {
                self.run.ragged = Some((launch, items));
                (0, 1, Some(End::InvalidLaunch(effect.loc)))
            }
            (Some(count @ ..=0xffff_ffff), Some(lanes @ 1..=LARGEST_GROUP)) => (count, lanes, None),
            _ => (0, 1, Some(End::InvalidLaunch(effect.loc))),
        };
        if let (Some(end), None) = (failure, alone) {
            return Err(end);
        }
        let (first, share) = ((SAMPLED_ITEMS / lanes).max(2), alone.map(|alone| alone.shares[launch]));
        let mut waiting: Vec<i64> = match self.trial.is_sampled {
            _ if share == Some(Share::Nothing) || count == 0 => Vec::new(),
            _ if share >= Some(Share::Least) => vec![if self.trial.data.seed % 2 == 1 { count / 2 } else { 0 }],
            true if count > first + 2 => {
                [0, count - 1, count / 2].into_iter().chain((1..first).filter(|&it| it != count / 2)).collect()
            }
            false if count * lanes > FULL_ITEMS => return Err(End::TooLarge(effect.loc)),
            _ => (0..count).collect(),
        };
        // A sample is always the same work-groups, however few of them there is time for.
        if !self.trial.is_reversed || self.trial.is_sampled {
            waiting.reverse();
        }
        let members: Vec<i64> = match share >= Some(Share::Least) && lanes > FEWEST_ITEMS && !self.cooperates(at) {
            true => (0..FEWEST_ITEMS).map(|nth| nth * (lanes - 1) / (FEWEST_ITEMS - 1)).collect(),
            false => (0..lanes).collect(),
        };
        let along = |axis| Lanes::whole(members.iter().map(|&lane| coordinate(lane, local, axis)));
        let ids = [along(0), along(1), along(2), Lanes::whole(members.iter().copied())];
        let dynamic_memory =
            self.add(Object::new(args[6].int(0).cast_unsigned().min(LARGEST_OBJECT), Space::Local, at))?;
        (self.epoch, self.spent) = (self.epoch + 1, self.spent + 8 * lanes as u64);
        self.stored.clear();
        if self.run.counts[launch] == 0 && !self.is_alone() {
            self.note_small_inputs();
        }
        self.run.counts[launch] += 1;
        if self.trial.ends_at_launch && count > 0 {
            return Err(End::Launched);
        }
        let (lanes, played, started_at, doubt) = (members.len(), Vec::new(), self.spent, Doubt::empty());
        self.running = Some(Running {
            launch,
            lanes,
            groups,
            local,
            waiting,
            played,
            ids,
            dynamic_memory,
            started_at,
            first_done_at: None,
            doubt,
            latest_writer: None,
            watch: Watch::default(),
            failure,
            strays: 0,
            keys: FxHashMap::default(),
            reads_astray: false,
            was_cut: false,
            laps: (share == Some(Share::Brief)).then_some(0),
        });
        Ok(())
    }

    /// Whether the work-items of the launch that begins at an effect wait for each other, or exchange values.
    fn cooperates(&self, begin: usize) -> bool {
        use Primitive::{Ballot, Barrier, Count, Shuffle};
        let effects = &self.program.effects[begin..];
        let mut own = effects.iter().take_while(|effect| effect.launch == effects[0].launch);
        own.any(|effect| matches!(effect.action, Action::Call(Barrier | Shuffle | Ballot | Count)))
    }

    /// Counts an iteration of a kernel's own loop that would go on, and says whether the loop ends there.
    pub fn cuts_kernel_loop(&mut self, lap: u64) -> bool {
        let Some(Running { laps: Some(laps), was_cut, .. }) = &mut self.running else { return false };
        *laps += 1;
        let is_cut = lap > if *laps > BRIEF_ITERATIONS { 1 } else { BRIEF_LOOP };
        *was_cut |= is_cut;
        is_cut
    }

    /// Whether the work-groups that have been played show that the rest will use up the run's fuel.
    pub fn is_hopeless(&self) -> bool {
        let Some(running) = self.running.as_ref().filter(|_| !self.trial.is_sampled) else { return false };
        let (spent, fuel) = (running.first_done_at.map_or(0, |since| self.spent - since), self.trial.fuel);
        let each = spent / (running.played.len().max(2) - 1) as u64;
        spent > fuel / 16 && each.saturating_mul(running.waiting.len() as u64) > 2 * fuel
    }

    pub fn next_group(&mut self) -> bool {
        let Some(running) = &mut self.running else { return false };
        let is_dear = self.trial.is_sampled
            && self.trial.alone.is_none()
            && self.spent - running.started_at > self.trial.fuel / 16;
        let Some(group) = running.waiting.pop().filter(|_| !is_dear) else { return false };
        running.first_done_at = running.first_done_at.or((running.played.len() == 1).then_some(self.spent));
        running.played.push(group);
        running.watch.next_group();
        for &number in &self.locals {
            let object = &mut self.memory.objects[number];
            // They are made again by the next group, so they add nothing to the memory in use.
            self.memory.made = self.memory.made.saturating_sub(object.page_count() as u64);
            object.reset(Blank::all(Cell::doubtful(Doubt::UNWRITTEN)));
        }
        true
    }

    pub fn end_launch(&mut self, at: usize) -> Outcome<()> {
        let mut stored = std::mem::take(&mut self.stored);
        stored.retain(|&number| self.memory.objects[number].is_global());
        stored.sort_unstable();
        let alone = self.trial.alone.as_ref();
        let own_keys: Vec<_> = stored.iter().map(|&number| alone.map(|_| self.key_of_array(number))).collect();
        let Some(running) = self.running.take() else { return Ok(()) };
        let Running { launch, lanes, groups, local, played, doubt, watch, failure, strays, keys, .. } = running;
        self.run.faults[launch] |= watch.faults;
        let items = groups.into_iter().chain(local).fold(1, i64::saturating_mul);
        let played = Some((played, lanes)).filter(|(played, _)| ((played.len() * lanes) as i64) < items);
        let is_kept =
            self.run.launches.len() < KEPT_LAUNCHES && alone.is_none_or(|it| it.shares[launch] != Share::Nothing);
        let mut written = Vec::new();
        for (number, key) in stored.into_iter().zip(own_keys) {
            let object = &mut self.memory.objects[number];
            (object.is_fresh, object.spilled) = (alone.is_none(), object.spilled | doubt);
            object.has_had_results = true;
            let place = (self.run.launches.len(), written.len(), object.size);
            for mend in self.trial.mends.iter().filter(|it| (it.step, it.array, it.size) == place) {
                for &((offset, ty), number) in &mend.numbers {
                    let cell = Cell::new(exact::encode(number, ty), Doubt::DEVICE, at);
                    object.write(offset, exact::size(ty), cell, &mut self.memory.made);
                }
            }
            if is_kept {
                self.spent += 4 * object.page_count() as u64;
                written.push(Object { key: key.or(object.key), ..object.clone() });
            }
            match alone {
                Some(_) if !object.spilled.is_empty() => object.forget(),
                None if played.is_some() => make_up_rest(object),
                _ => {}
            }
        }
        if is_kept {
            let mut arrays: Vec<_> =
                keys.into_iter().map(|(number, key)| (key, self.memory.objects[number].origin)).collect();
            arrays.sort_unstable();
            let inputs = self.run.inputs.len();
            self.run.launches.push(Launched {
                launch,
                groups,
                local,
                played,
                written,
                inputs,
                failure,
                strays,
                arrays,
                reads_astray: running.reads_astray,
                was_cut: running.was_cut,
            });
        }
        let mut locals = std::mem::take(&mut self.locals);
        locals.retain(|&number| self.is_reserved(&self.memory.objects[number]));
        (self.locals, self.epoch) = (locals, self.epoch + 1);
        let is_last = |alone: &Alone| {
            self.spent > self.trial.fuel || alone.shares[launch + 1..].iter().all(|&it| it == Share::Nothing)
        };
        if alone.is_some_and(is_last) { Err(End::Launched) } else { Ok(()) }
    }

    /// Shows an effect that a kernel has had to the watch and to the log.
    pub fn observe(&mut self, at: usize, active: &Value, args: &[Value], result: Option<&Value>) {
        let (effect, Some(running)) = (&self.program.effects[at], &mut self.running) else { return };
        let (value, ty) = match effect.action {
            Action::Call(Primitive::Barrier) => return running.watch.barrier(active, running.lanes),
            Action::Store => (&args[1], effect.args[1].ty()),
            Action::Load | Action::Math(_) if let Some(it) = result.zip(effect.result.map(Term::ty)) => it,
            _ => return,
        };
        let is_logged =
            self.trial.logs == Some(self.run.launches.len()) && self.run.log.len() < LOGGED_VALUES && ty.is_number();
        for lane in (0..running.lanes).filter(|&lane| active.holds(lane)) {
            let rough = exact::magnitude(value.int(lane), ty).to_bits() >> 36;
            self.run.log.extend(is_logged.then_some((rough, at)));
            if self.trial.watches && !matches!(effect.action, Action::Math(_)) {
                let (address, is_store) = (args[0].int(lane), matches!(effect.action, Action::Store));
                self.spent += 20;
                match self
                    .memory
                    .find(address, exact::size(ty) as u64, lane)
                    .map(|(number, _)| &self.memory.objects[number])
                {
                    None => running.watch.faults |= Faults::STRAY,
                    Some(Object { space: Space::Private, .. }) => {}
                    Some(object) => {
                        running.watch.faults.set(
                            Faults::UNWRITTEN,
                            running.watch.faults.contains(Faults::UNWRITTEN)
                                || !is_store && value.doubt(lane).contains(Doubt::UNWRITTEN),
                        );
                        running.watch.access(address, lane, is_store.then(|| value.int(lane).cast_unsigned()), object);
                    }
                }
            }
        }
        running.watch.note_active(active);
    }

    pub fn in_kernel(&mut self, primitive: Primitive, at: usize, active: &Value, args: &[Value]) -> Outcome<Value> {
        let lanes = self.lanes();
        self.spent += if primitive == Primitive::Query { 8 } else { 3 * lanes as u64 };
        Ok(match primitive {
            Primitive::Query => self.query(args[0].int(0) as usize),
            Primitive::Atomic => self.atomic(at, active, args)?,
            Primitive::Shuffle => {
                let source =
                    |lane: usize| usize::try_from(args[1].int(lane)).ok().filter(|&it| it < lanes && active.holds(it));
                let taint = |lane| match source(lane) {
                    Some(source) => (args[0].doubt(source) | active.doubt(source)).bits().into(),
                    None if active.holds(lane) => Doubt::UNWRITTEN.bits().into(),
                    None => 0,
                };
                let taints = union(&Lanes::whole((0..lanes).map(taint)), &args[1].taints);
                Value {
                    lanes: Lanes::whole((0..lanes).map(|lane| source(lane).map_or(0, |it| args[0].int(it)))),
                    taints,
                }
            }
            _ => {
                let width = args[1].int(0).clamp(1, LARGEST_GROUP) as usize;
                let vote = |start: usize| {
                    (start..lanes.min(start + width)).fold((0i64, Doubt::empty()), |(all, doubt), lane| {
                        let one = if primitive == Primitive::Ballot { 1 << ((lane - start) % 64) } else { 1 };
                        let (is_active, doubt) = (active.holds(lane), doubt | active.doubt(lane));
                        if is_active {
                            (all.wrapping_add(one * i64::from(args[0].holds(lane))), doubt | args[0].doubt(lane))
                        } else {
                            (all, doubt)
                        }
                    })
                };
                let votes: Vec<(i64, Doubt)> = (0..lanes).step_by(width).map(vote).collect();
                let spread =
                    |pick: fn((i64, Doubt)) -> i64| Lanes::whole((0..lanes).map(|lane| pick(votes[lane / width])));
                Value { lanes: spread(|(all, _)| all), taints: spread(|(_, doubt)| doubt.bits().into()) }
            }
        })
    }

    fn query(&mut self, what: usize) -> Value {
        if what == query::DEFAULT_SUB_GROUP_SIZE {
            self.run.uses_sub_groups = true;
            return Value::exact(same(self.trial.sub_group_size));
        }
        let Some(running) = &self.running else {
            return Value::exact(same((what != query::LINEAR_LOCAL_ID).into())).doubted(Doubt::UNMODELLED);
        };
        Value::exact(match what {
            query::LOCAL_ID..query::GROUP_ID => running.ids[what - query::LOCAL_ID].clone(),
            query::GROUP_ID..query::LOCAL_RANGE => {
                same(coordinate(running.played.last().copied().unwrap_or(0), running.groups, what - query::GROUP_ID))
            }
            query::LOCAL_RANGE..query::GROUP_RANGE => same(running.local[what - query::LOCAL_RANGE]),
            query::GROUP_RANGE..query::LINEAR_LOCAL_ID => same(running.groups[what - query::GROUP_RANGE]),
            query::LINEAR_LOCAL_ID => running.ids[3].clone(),
            query::SUB_GROUP_SIZE => {
                let pin = self.program.launches[running.launch].pin.filter(|&size| size > 0);
                self.run.uses_sub_groups |= pin.is_none();
                same(pin.unwrap_or(self.trial.sub_group_size))
            }
            query::DYNAMIC_MEMORY => same(running.dynamic_memory),
            _ => return Value::exact(same(0)).doubted(Doubt::UNWRITTEN),
        })
    }

    fn atomic(&mut self, at: usize, active: &Value, args: &[Value]) -> Outcome<Value> {
        let [operation, address, operand, expected] = args else { return Ok(Value::exact(same(0))) };
        let ty = self.program.effects[at].result.map_or(Type::INT, Term::ty);
        let (update, size) = (Update::NUMBERED[operation.int(0) as usize % Update::NUMBERED.len()], exact::size(ty));
        let (mut olds, rounder) = (vec![(0, 0); self.lanes()], Rounder(self.trial.rounding));
        self.spent += 12 * self.lanes() as u64;
        for lane in self.order() {
            if !active.holds(lane) {
                self.perhaps_write(at, (address, size), doubts_of(active, lane), lane);
                continue;
            }
            let (old, doubt) = self.read_as(address.int(lane), ty, lane);
            let known = (doubt - Doubt::DEVICE) | address.doubt(lane);
            let new = updated(update, (ty, rounder), old, (operand.int(lane), expected.int(lane)));
            let kept = if update == Update::Exchange { Doubt::empty() } else { known };
            let doubt = kept | active.doubt(lane) | operand.doubt(lane) | expected.doubt(lane);
            self.write(
                at,
                (address.int(lane), doubts_of(address, lane)),
                (size, lane),
                Cell::new(exact::encode(new, ty), doubt, at),
            )?;
            olds[lane] = (old, known.bits().into());
        }
        self.check_pages(at)?;
        Ok(Value { lanes: Lanes::whole(olds.iter().map(|it| it.0)), taints: Lanes::whole(olds.iter().map(|it| it.1)) })
    }
}

fn updated(update: Update, (ty, rounder): (Type, Rounder), old: i64, (operand, expected): (i64, i64)) -> i64 {
    let apply = |op| rounder.binary(op, ty, old, operand);
    match update {
        Update::Add => apply(BinaryOp::Add),
        Update::Subtract => apply(BinaryOp::Sub),
        Update::Multiply => apply(BinaryOp::Mul),
        Update::And => apply(BinaryOp::BitAnd),
        Update::Or => apply(BinaryOp::BitOr),
        Update::Xor => apply(BinaryOp::BitXor),
        Update::Min if apply(BinaryOp::Gt) != 0 => operand,
        Update::Max if apply(BinaryOp::Lt) != 0 => operand,
        Update::CompareExchange if old == expected => operand,
        Update::Min | Update::Max | Update::CompareExchange => old,
        Update::Exchange => operand,
        Update::Increment if old >= operand => 0,
        Update::Increment => old + 1,
        Update::Decrement if old == 0 || old > operand => operand,
        Update::Decrement => old - 1,
    }
}

/// New memory that only some work-groups have filled repeats what the first of them stored, so that the next kernel
/// has data.
fn make_up_rest(object: &mut Object) {
    let is_unwritten = |object: &Object, offset| object.read(offset, 1).doubt().contains(Doubt::UNWRITTEN);
    let end = (0..object.size.min(LONGEST_PATTERN)).find(|&offset| is_unwritten(object, offset));
    if let Some(end @ 1..) = end.filter(|_| object.spilled.is_empty()) {
        object.reset(Blank::Pattern((0..end).map(|offset| object.read(offset, 1)).collect()));
    }
}
