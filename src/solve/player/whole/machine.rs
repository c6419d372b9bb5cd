//! What the effects of a whole program do, and what they cost.

use rustc_hash::FxHashMap;

use super::access::{LEAST_INPUT, NEW_PAGE};
use super::launches::Running;
use super::memory::{Cell, Memory, Object};
use super::{Alone, End, Faults, Rounder, Run, Share, Trial};
use crate::api::model::{Math, Primitive, Space};
use crate::coverage::Cause;
use crate::ir::program::{Action, Effect, Given, WholeProgram};
use crate::ir::term::{Term, Type, exact, fingerprint};
use crate::limits::{
    FULL_BYTES, LARGEST_OBJECT, LAUNCH_VALUES, LONGEST_PATTERN, Limit, MOST_OBJECTS, MOST_RESULTS, PARAMETER_BYTES,
};
use crate::solve::Lanes;
use crate::solve::player::Doubt;
use crate::solve::player::value::{Value, same, union};
use crate::source::{Loc, Symbol};

/// A kernel's variable has room for this many lanes, which is more than any work-group has.
const LANES_OF_ROOM: u64 = 1 << 13;

pub type Outcome<T> = Result<T, End>;

pub struct Machine<'m> {
    pub program: &'m WholeProgram,
    pub trial: &'m Trial,
    pub memory: Memory,
    pub run: Run,
    pub spent: u64,
    pub running: Option<Running>,
    /// The local memory that the next work-group gets afresh.
    pub locals: Vec<usize>,
    /// The address of each variable and text, by its effect.
    reserved: FxHashMap<usize, i64>,
    /// Counts launches and stretches of host code. A stretch is a loop with the loops in it, and no launch.
    pub epoch: u64,
    pub stored: Vec<usize>,
    laps: Option<u64>,
    pub was_cut: bool,
    draws: u64,
    pub label: u64,
    /// The objects that hold the command line.
    pub arguments: std::ops::Range<usize>,
    /// The names of the host's pointers, by their addresses.
    pub pointers: FxHashMap<i64, Symbol>,
    /// The addresses that were taken since the latest call with no model, with the effects that took them.
    pub lent: Vec<(i64, usize)>,
    /// The arrays whose contents the running command has given up.
    pub discarded: Vec<usize>,
}

pub fn doubts_of(value: &Value, lane: usize) -> Doubt {
    value.doubt(lane) - Doubt::DEVICE
}

impl<'m> Machine<'m> {
    pub fn new(program: &'m WholeProgram, trial: &'m Trial) -> Machine<'m> {
        let launches = program.launches.len();
        let run = Run { counts: vec![0; launches], faults: vec![Faults::empty(); launches], ..Run::default() };
        let (memory, running, locals, reserved, stored, laps, was_cut, draws, label, arguments, pointers) =
            Default::default();
        Machine {
            program,
            trial,
            memory,
            run,
            spent: 0,
            running,
            locals,
            reserved,
            epoch: 1,
            stored,
            laps,
            was_cut,
            draws,
            label,
            arguments,
            pointers,
            lent: Vec::new(),
            discarded: Vec::new(),
        }
    }

    pub fn finish(mut self, end: End, spent: u64, unmodelled: Option<Term>) -> Run {
        for object in std::mem::take(&mut self.memory.objects).into_iter().filter(|_| self.trial.alone.is_none()) {
            let is_hosts = matches!(object.space, Space::Host | Space::Private | Space::Static) && object.stride == 0;
            if object.key.is_some() {
                self.run.arrays.push(object);
            } else if is_hosts && object.is_fresh && object.space != Space::Static && matches!(end, End::Exited(_)) {
                self.run.results.extend((self.run.results.len() < MOST_RESULTS).then_some(object));
            } else if is_hosts && object.is_new_input && (LEAST_INPUT..FULL_BYTES).contains(&object.size) {
                self.run.held.push(object.digest());
            }
        }
        Run { end, spent, unmodelled, ..self.run }
    }

    pub fn lanes(&self) -> usize {
        self.running.as_ref().map_or(1, |running| running.lanes)
    }

    /// What may be spent, since when, and the limit that says so. A launch that is played alone has its own.
    pub fn allowance(&self) -> (u64, u64, &'static Limit) {
        match self.running.as_ref().zip(self.trial.alone.as_ref()) {
            Some((running, alone)) => {
                let is_least = alone.shares[running.launch] >= Share::Least;
                (if is_least { LAUNCH_VALUES } else { LAUNCH_VALUES / 2 }, running.started_at, Limit::LAUNCH_VALUES)
            }
            None => (self.trial.fuel, 0, Limit::RUN_VALUES),
        }
    }

    /// Fails if more has been spent than is allowed.
    pub fn check_fuel(&self, spent: u64, loc: Loc) -> Outcome<()> {
        let (allowed, since, limit) = self.allowance();
        if spent - since > allowed { Err(End::Stopped(Cause::Limit(limit), loc)) } else { Ok(()) }
    }

    pub fn is_sampling_host(&self) -> bool {
        self.trial.is_sampled && self.running.is_none()
    }

    /// Says whether the loop begins a stretch.
    pub fn begin_loop(&mut self, launches: bool) -> bool {
        let begins = self.is_sampling_host() && !launches && self.laps.is_none();
        if begins {
            (self.laps, self.was_cut, self.epoch) = (Some(0), false, self.epoch + 1);
            self.stored.clear();
        }
        begins
    }

    pub fn count_lap(&mut self) -> u64 {
        *self.laps.insert(self.laps.unwrap_or(0) + 1)
    }

    /// The arrays that a loop was filling when it was cut short repeat what it had stored.
    pub fn end_stretch(&mut self) {
        self.laps = None;
        for number in std::mem::take(&mut self.stored).into_iter().filter(|_| self.was_cut) {
            let object = &mut self.memory.objects[number];
            let end = object.touched.1;
            if (1..object.size).contains(&end) && end <= LONGEST_PATTERN && object.key.is_none() {
                self.spent += end;
                object.repeat_start(end);
            }
        }
    }

    /// It is in doubt whether a loop that stores goes round, so it is in doubt what is stored anywhere.
    pub fn lose_control(&mut self, doubt: Doubt, loc: Loc) -> Outcome<()> {
        let doubt = doubt - Doubt::DEVICE;
        match &mut self.running {
            _ if doubt.is_empty() => Ok(()),
            Some(running) => {
                running.doubt |= doubt;
                Ok(())
            }
            None if self.trial.alone.is_some() => Ok(()),
            None if doubt == Doubt::UNWRITTEN => Err(End::Undefined(loc)),
            None => Err(End::Stopped(Cause::Unsupported("a branch on a value that has no model"), loc)),
        }
    }

    pub fn perform(&mut self, at: usize, active: &Value, args: &[Value]) -> Outcome<Option<Value>> {
        let (effect, made) = (&self.program.effects[at], self.memory.made);
        let result = match effect.action {
            Action::Load => Some(self.load(effect, active, &args[0])),
            Action::Store => self.store(at, active, args).map(|()| None)?,
            Action::Math(math) => Some(self.math(math, effect, args)),
            Action::Reserve(bytes, space) => Some(self.reserve(at, bytes.into(), space)?),
            Action::Text(text) => Some(Value::exact(same(self.text(text.as_bytes(), at)))),
            Action::Parameter(position) => Some(Value::exact(same(self.parameter(position, at)))),
            Action::Name(name) => {
                active.holds(0).then(|| self.name(args[0].int(0), name));
                None
            }
            Action::Lend(name, _) => {
                self.pointers.insert(args[0].int(0), name);
                self.lent.extend(self.is_alone().then_some((args[0].int(0), at)));
                None
            }
            Action::Call(primitive) => self.call(primitive, at, active, args)?,
            Action::Stop(_) if self.is_alone_on_host() => self.pass_over(at).map(|()| None)?,
            Action::Stop(cause) => return Err(End::Stopped(cause, effect.loc)),
            Action::Loop(_) => None,
        };
        self.spent += self.memory.made.saturating_sub(made) * NEW_PAGE;
        if self.trial.watches || self.trial.logs.is_some() {
            self.observe(at, active, args, result.as_ref());
        }
        Ok(result)
    }

    /// An object keeps the first name that it gets.
    pub fn name(&mut self, address: i64, name: Symbol) {
        if let Some(number) = self.memory.near(address) {
            self.memory.objects[number].name.get_or_insert(name);
        }
    }

    fn math(&mut self, math: Math, effect: &Effect, args: &[Value]) -> Value {
        let (Some(Type::Float(precision)), rounder) = (effect.result.map(Term::ty), Rounder(self.trial.rounding))
        else {
            return Value::exact(same(0));
        };
        let count = args.iter().map(|arg| arg.lanes.count()).max().unwrap_or(0).max(1);
        let operands = |lane| [0, 1, 2].map(|at| args.get(at).map_or(0.0, |arg| exact::real(arg.int(lane))));
        self.spent += 12 * count as u64;
        let taints = args.iter().fold(same(0), |all, arg| union(&all, &arg.taints));
        Value { lanes: Lanes::whole((0..count).map(|lane| rounder.math(math, precision, operands(lane)))), taints }
    }

    pub fn add(&mut self, object: Object) -> Outcome<i64> {
        let loc = self.program.effects[object.origin].loc;
        if object.size > LARGEST_OBJECT || self.memory.objects.len() > MOST_OBJECTS {
            let limit = if object.size > LARGEST_OBJECT { Limit::LARGEST_OBJECT } else { Limit::MOST_OBJECTS };
            return Err(End::Stopped(Cause::Limit(limit), loc));
        }
        self.locals.extend((object.space == Space::Local).then_some(self.memory.objects.len()));
        self.spent += 64;
        Ok(self.memory.add(object))
    }

    fn reserve(&mut self, at: usize, bytes: u64, space: Space) -> Outcome<Value> {
        let is_per_lane = space == Space::Private && self.running.is_some();
        let (size, stride) = if is_per_lane { (bytes * LANES_OF_ROOM, bytes) } else { (bytes, 0) };
        let start = match self.reserved.get(&at) {
            Some(&known) => known,
            None => self.add(Object { stride, ..Object::new(size, space, at) })?,
        };
        self.reserved.insert(at, start);
        let count = if is_per_lane { self.lanes() } else { 1 };
        self.spent += count as u64;
        Ok(Value::exact(Lanes::whole((0..count as i64).map(|lane| start + lane * stride as i64))))
    }

    pub fn is_reserved(&self, object: &Object) -> bool {
        self.reserved.contains_key(&object.origin)
    }

    fn parameter(&mut self, position: usize, at: usize) -> i64 {
        let (parameter, trial) = (&self.program.parameters[position], self.trial);
        match &parameter.kind {
            Given::Number(_) | Given::Choice(_) => trial.arguments.get(position).copied().unwrap_or(0),
            Given::Array(element) => {
                let is_ascending = trial.data.offsets.unbounded_shr(position as u32) & 1 == 1;
                self.memory.add_seeded(element, (trial.data, is_ascending), fingerprint((position, 1)), parameter.name)
            }
            Given::ArgumentCount => (trial.arguments.len() + trial.option.iter().len()) as i64 + 1,
            Given::Arguments => {
                let words = std::iter::once("main").chain(trial.option.map(|it| it.as_str())).map(str::to_owned);
                let texts = words.chain(trial.arguments.iter().map(i64::to_string));
                let first = self.memory.objects.len();
                let addresses: Vec<i64> = texts.map(|text| self.text(text.as_bytes(), at)).chain([0]).collect();
                self.arguments = first + 1..self.memory.objects.len();
                let mut table = Object::new(8 * addresses.len() as u64, Space::Static, at);
                for (slot, address) in (0..).step_by(8).zip(addresses) {
                    table.write(slot, 8, Cell::new(address.cast_unsigned(), Doubt::empty(), at), &mut self.memory.made);
                }
                self.memory.add(table)
            }
        }
    }

    fn call(&mut self, primitive: Primitive, at: usize, active: &Value, args: &[Value]) -> Outcome<Option<Value>> {
        use Primitive::*;
        let effect = &self.program.effects[at];
        let number = |value: i64| Ok(Some(Value::exact(same(value))));
        match primitive {
            Query | Shuffle | Ballot | Count | Atomic => return self.in_kernel(primitive, at, active, args).map(Some),
            Print | Exit | Read if self.is_alone() => {}
            Unknown if self.is_alone_on_host() => return number(exact::held(1.0)),
            Print if self.running.is_none() => self.print(at, active, args),
            Print | Barrier | Options => {}
            Discard => match self.memory.near(args[0].int(0)) {
                Some(number) => self.discarded.extend((active.holds(0) && !self.is_alone()).then_some(number)),
                None => self.discarded.clear(),
            },
            Unknown => return Ok(Some(Value { lanes: same(0), taints: same(Doubt::UNMODELLED.bits().into()) })),
            Bits => {
                let (from, to) = (effect.args[0].ty(), effect.args[1].ty());
                let lanes = args[0].lanes.map_to_whole(|value| exact::decode(exact::encode(value.int(), from), to));
                return Ok(Some(Value { lanes, taints: args[0].taints.clone() }));
            }
            Mapped => {
                let lanes = args[0].lanes.map_to_whole(|address| Memory::mapped(address.int()));
                return Ok(Some(Value { lanes, taints: args[0].taints.clone() }));
            }
            Copy | Set | Repeat => {
                for lane in self.order() {
                    let doubt = args.iter().fold(doubts_of(active, lane), |all, arg| all | doubts_of(arg, lane));
                    if !doubt.is_empty() && (active.holds(lane) || !doubts_of(active, lane).is_empty()) {
                        self.write_anywhere(at, args[0].int(lane), doubt)?;
                    } else if active.holds(lane) {
                        self.transfer(
                            primitive,
                            at,
                            std::array::from_fn(|it| args.get(it).map_or(0, |arg| arg.int(lane))),
                            lane,
                        )?;
                    }
                }
            }
            Exit if !active.holds(0) && self.running.is_none() => {}
            // A sampled run leaves results out, so the program may well find them wrong.
            Exit if self.trial.is_sampled && self.running.is_none() && active.doubt(0).contains(Doubt::DEVICE) => {}
            Exit if self.running.is_some() && !active.lanes.never() => return Err(super::End::Exited(1)),
            Exit if self.running.is_some() => {}
            Exit if active.is_exact() || active.doubt(0) == Doubt::DEVICE => {
                return Err(super::End::Exited(args[0].int(0)));
            }
            _ if self.running.is_some() && !matches!(primitive, NextGroup | End) => {
                return Err(super::End::Stopped(Cause::Unsupported("this call in a kernel"), effect.loc));
            }
            _ => {
                let doubt = args.iter().fold(active.doubts(), |all, arg| all | arg.doubts());
                self.lose_control(doubt, effect.loc)?;
                match primitive {
                    Allocate => {
                        let (size, space) =
                            (args[0].int(0).cast_unsigned(), Space::NUMBERED[args[1].int(0) as usize % 3]);
                        if size > FULL_BYTES && !self.trial.is_sampled {
                            return Err(super::End::TooLarge(effect.loc));
                        }
                        let size = match &self.trial.alone {
                            Some(Alone { sizes: Some(_), .. }) if size == 0 || !doubt.is_empty() => PARAMETER_BYTES,
                            Some(_) => size.min(LARGEST_OBJECT),
                            None => size,
                        };
                        return number(self.add(Object::new(size, space, at))?);
                    }
                    Begin => self.begin(at, args)?,
                    NextGroup if self.is_hopeless() => {
                        return Err(super::End::Stopped(Cause::Limit(Limit::RUN_VALUES), effect.loc));
                    }
                    NextGroup => return number(self.next_group().into()),
                    End => self.end_launch(at)?,
                    Read => self.memory.near(args[0].int(0)).into_iter().for_each(|number| self.note_result(number)),
                    Random => {
                        self.draws += 1;
                        return number(fingerprint(fingerprint((self.draws, self.trial.data.seed))).cast_signed());
                    }
                    Parse => return number(exact::held(self.parse(args[0].int(0), at))),
                    _ => {}
                }
            }
        }
        Ok(None)
    }
}
