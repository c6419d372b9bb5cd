//! Launches: their work-groups in turn, and what they leave.

use rustc_hash::FxHashMap;

use super::machine::{Machine, Outcome, doubts_of};
use super::memory::{Blank, Cell, Object};
use super::watch::Watch;
use super::{Alone, End, Launched, Share};
use crate::api::model::{Primitive, Space};
use crate::coverage::Cause;
use crate::ir::program::Action;
use crate::ir::term::exact;
use crate::limits::{
    BRIEF_ITERATIONS, BRIEF_LOOP, FEWEST_ITEMS, FULL_ITEMS, KEPT_LAUNCHES, LARGEST_OBJECT, LONGEST_PATTERN,
    SAMPLED_ITEMS,
};
use crate::solve::Lanes;
use crate::solve::player::Doubt;
use crate::solve::player::value::Value;

/// No CUDA device takes a larger work-group, and few others do.
pub const LARGEST_GROUP: i64 = 1024;

pub struct Running {
    pub launch: usize,
    pub lanes: usize,
    /// As x, y and z.
    pub groups: [i64; 3],
    pub local: [i64; 3],
    /// The linear ids of the work-groups to play, last first, and of those played, if that is not all of them.
    pub waiting: Vec<i64>,
    pub played: Vec<i64>,
    /// The local ids in x, y and z, and the linear one.
    pub ids: [Lanes; 4],
    pub dynamic_memory: i64,
    /// What had been spent at its start, and after its first work-group, which also pays for what the others only use.
    pub started_at: u64,
    first_done_at: Option<u64>,
    /// The doubts about which stores it makes.
    pub doubt: Doubt,
    pub latest_writer: Option<usize>,
    pub watch: Watch,
    /// As in [`Launched`], with the keys by object.
    pub failure: Option<End>,
    pub strays: u64,
    pub keys: FxHashMap<usize, u64>,
    pub reads_astray: bool,
    was_cut: bool,
    /// If its long loops are cut short, the iterations that all its loops have made.
    pub laps: Option<u64>,
}

/// The id along one axis that a linear id stands for, with x first.
pub fn coordinate(linear: i64, sizes: [i64; 3], axis: usize) -> i64 {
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
}

/// New memory that only some work-groups have filled repeats what the first of them stored, so that the next kernel
/// has data.
fn make_up_rest(object: &mut Object) {
    let is_unwritten = |object: &Object, offset| object.read(offset, 1).doubt().contains(Doubt::UNWRITTEN);
    let end = (0..object.size.min(LONGEST_PATTERN)).find(|&offset| is_unwritten(object, offset));
    if let Some(end @ 1..) = end.filter(|_| object.spilled.is_empty()) {
        object.repeat_start(end);
    }
}
