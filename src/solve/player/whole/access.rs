//! Loads and stores, and what they show of inputs and results.

use super::End;
use super::machine::{Machine, Outcome, doubts_of};
use super::memory::{Cell, HASHED_IN_FULL, Object};
use crate::api::model::Space;
use crate::coverage::Cause;
use crate::ir::program::Effect;
use crate::ir::term::{Term, Type, exact};
use crate::limits::{Limit, MOST_PAGES, MOST_RESULTS};
use crate::solve::Lanes;
use crate::solve::player::Doubt;
use crate::solve::player::value::{Value, same, union};

/// What one lane's access costs, and one page, in values computed.
const ACCESS: u64 = 6;

pub const NEW_PAGE: u64 = 400;

/// Smaller objects are counters and flags, which a port may well start in another way.
pub const LEAST_INPUT: u64 = 32;

/// The bytes of arguments that CUDA lets a kernel take.
const LARGEST_ARGUMENT: u64 = 4096;

impl Machine<'_> {
    /// One lane's load.
    #[inline]
    pub fn read_as(&mut self, address: i64, ty: Type, lane: usize) -> (i64, Doubt) {
        let cell = self.read(address, exact::size(ty), lane);
        match self.is_alone().then(|| self.made_up(address, ty, cell)).flatten() {
            Some(number) => (number, Doubt::empty()),
            None => (exact::decode(cell.bytes, ty), cell.doubt()),
        }
    }

    #[inline]
    fn read(&mut self, address: i64, size: usize, lane: usize) -> Cell {
        let Some((number, offset)) = self.memory.find(address, size as u64, lane) else {
            self.running.iter_mut().for_each(|running| running.reads_astray = true);
            return Cell::doubtful(Doubt::UNWRITTEN);
        };
        let object = &mut self.memory.objects[number];
        let cell = object.load(offset, size, &mut self.memory.made);
        match &mut self.running {
            _ if self.trial.alone.is_some() => {}
            Some(running)
                if self.discarded.contains(&number)
                    && cell.writer().and_then(|it| self.program.effects[it].launch) != Some(running.launch) =>
            {
                self.note_input(number);
                return cell.with(Doubt::UNWRITTEN);
            }
            Some(_) if object.is_new_input => self.note_input(number),
            Some(running) if cell.doubt().contains(Doubt::DEVICE) && cell.writer() != running.latest_writer => {
                running.latest_writer = cell.writer();
                let writer = cell.writer().and_then(|effect| self.program.effects[effect].launch);
                self.run.consumed.extend(writer.filter(|&launch| launch != running.launch));
            }
            None if object.is_fresh && cell.doubt().contains(Doubt::DEVICE) => self.note_result(number),
            // What a kernel leaves as it was filled is part of its result.
            None if object.has_had_results && cell.writer().is_some_and(|it| self.program.effects[it].fills()) => {
                return cell.with(Doubt::DEVICE);
            }
            _ => {}
        }
        cell
    }

    pub fn note_input(&mut self, number: usize) {
        let object = &mut self.memory.objects[number];
        if std::mem::take(&mut object.is_new_input)
            && object.size >= LEAST_INPUT
            && object.key.is_none()
            && self.trial.alone.is_none()
        {
            self.spent += object.size.min(HASHED_IN_FULL);
            self.run.inputs.extend(Some(object.digest()).filter(|&digest| digest != 0));
        }
    }

    /// A small array may reach a kernel among its arguments, and change before the program ends.
    pub fn note_small_inputs(&mut self) {
        let is_small = |it: &&Object| {
            it.space == Space::Private && it.is_new_input && (LEAST_INPUT..=LARGEST_ARGUMENT).contains(&it.size)
        };
        self.run.held.extend(self.memory.objects.iter().filter(is_small).map(Object::digest));
    }

    pub fn note_result(&mut self, number: usize) {
        let object = &mut self.memory.objects[number];
        if std::mem::take(&mut object.is_fresh) && self.run.results.len() < MOST_RESULTS {
            self.spent += 4 * object.page_count() as u64;
            self.run.results.push(object.clone());
        }
    }

    pub fn load(&mut self, effect: &Effect, active: &Value, address: &Value) -> Value {
        let ty = effect.result.map_or(Type::LONG, Term::ty);
        let kept = if self.running.is_some() { !Doubt::DEVICE } else { Doubt::all() };
        if address.lanes.is_same() {
            let (number, doubt) = self.read_as(address.int(0), ty, 0);
            self.spent += 3 * ACCESS;
            let taints = union(&address.taints, &same((doubt & kept).bits().into()));
            return Value { lanes: same(number), taints };
        }
        let (count, mut doubts) = (self.lanes(), Vec::new());
        self.spent += ACCESS * count as u64;
        let lanes = Lanes::whole((0..count).map(|lane| {
            if !active.holds(lane) {
                return 0;
            }
            let (number, doubt) = self.read_as(address.int(lane), ty, lane);
            if doubt.intersects(kept) {
                doubts.resize(count, 0);
                doubts[lane] = (doubt & kept).bits().into();
            }
            number
        }));
        let own = if doubts.is_empty() { same(0) } else { Lanes::whole(doubts.into_iter()) };
        Value { lanes, taints: union(&own, &address.taints) }
    }

    /// Notes a change to the bytes of an object up to `end`.
    #[inline]
    pub fn touch(&mut self, number: usize, end: u64) -> &mut Object {
        let object = &mut self.memory.objects[number];
        if object.touched.0 != self.epoch {
            (object.touched, object.is_written) = ((self.epoch, 0), true);
            self.stored.push(number);
        }
        object.touched.1 = object.touched.1.max(end);
        object
    }

    /// One lane's store. `doubt` is that of its address.
    #[inline]
    pub fn write(
        &mut self,
        at: usize,
        (address, doubt): (i64, Doubt),
        (size, lane): (usize, usize),
        cell: Cell,
    ) -> Outcome<()> {
        if !doubt.is_empty() {
            return self.write_anywhere(at, address, doubt);
        }
        let Some((number, offset)) = self.memory.find(address, size as u64, lane) else {
            if self.run.stray.is_none() {
                (self.run.stray, self.run.overrun) =
                    (Some(at), self.memory.near(address).map(|it| self.memory.objects[it].origin));
            }
            self.running.iter_mut().for_each(|running| running.strays += 1);
            return Ok(());
        };
        let is_hosts = self.running.is_none();
        self.touch(number, offset + size as u64).is_new_input |= is_hosts;
        let cell = if is_hosts { cell } else { cell.with(Doubt::DEVICE) };
        self.memory.objects[number].write(offset, size, cell, &mut self.memory.made);
        Ok(())
    }

    pub fn write_anywhere(&mut self, at: usize, address: i64, doubt: Doubt) -> Outcome<()> {
        match self.memory.near(address) {
            Some(number) if self.is_alone_on_host() => self.memory.objects[number].forget(),
            Some(number) => self.touch(number, 0).spilled |= doubt,
            None if self.is_alone_on_host() => {}
            None if doubt == Doubt::UNWRITTEN => return Err(End::Undefined(self.program.effects[at].loc)),
            None => return Err(End::Stopped(Cause::UnknownAddress, self.program.effects[at].loc)),
        }
        Ok(())
    }

    /// The lanes in the order in which they reach memory.
    pub fn order(&self) -> impl Iterator<Item = usize> + use<> {
        let (count, is_reversed) = (self.lanes(), self.trial.is_reversed);
        (0..count).map(move |lane| if is_reversed { count - 1 - lane } else { lane })
    }

    pub fn store(&mut self, at: usize, active: &Value, args: &[Value]) -> Outcome<()> {
        let ([address, value], ty) = ([&args[0], &args[1]], self.program.effects[at].args[1].ty());
        let (size, is_sure) = (exact::size(ty), active.is_exact() && address.is_exact() && value.is_exact());
        self.spent += ACCESS * (self.lanes() as u64 + 2);
        if let (Type::Address(_), None) = (ty, &self.running)
            && let Some(&name) = self.pointers.get(&address.int(0))
        {
            self.name(value.int(0), name);
        }
        for lane in self.order() {
            let (mut doubt, mut astray) = (Doubt::empty(), Doubt::empty());
            if !is_sure {
                (doubt, astray) =
                    (active.doubt(lane) | value.doubt(lane) | address.doubt(lane), doubts_of(address, lane));
            }
            if active.holds(lane) {
                let cell = Cell::new(exact::encode(value.int(lane), ty), doubt, at);
                self.write(at, (address.int(lane), astray), (size, lane), cell)?;
            } else if !is_sure {
                self.perhaps_write(at, (address, size), doubts_of(active, lane), lane);
            }
        }
        self.check_pages(at)
    }

    /// A store that this run does not make, and another might.
    pub fn perhaps_write(&mut self, at: usize, (address, size): (&Value, usize), doubt: Doubt, lane: usize) {
        let Some(number) =
            self.memory.near(address.int(lane)).filter(|_| !doubt.is_empty() && !self.is_alone_on_host())
        else {
            return;
        };
        match self.memory.find(address.int(lane), size as u64, lane).filter(|_| doubts_of(address, lane).is_empty()) {
            Some((_, offset)) => {
                let old = self.touch(number, 0).read(offset, size);
                let cell = Cell::new(old.bytes, old.doubt() | doubt, at);
                self.memory.objects[number].write(offset, size, cell, &mut self.memory.made);
            }
            None => self.touch(number, 0).spilled |= doubt,
        }
    }

    pub fn check_pages(&self, at: usize) -> Outcome<()> {
        if self.memory.made <= MOST_PAGES {
            return Ok(());
        }
        Err(End::Stopped(Cause::Limit(Limit::MOST_PAGES), self.program.effects[at].loc))
    }
}
