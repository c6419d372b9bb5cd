//! What the effects of a whole program do to memory, and what the host sees of it.

use rustc_hash::FxHashMap;

use super::launches::Running;
use super::memory::{Blank, Cell, Memory, Object, PAGE};
use super::{Alone, End, Faults, Parsed, Printed, Rounder, Run, Share, Trial, alone};
use crate::api::model::{Math, Primitive, Space};
use crate::coverage::Cause;
use crate::ir::program::{Action, Effect, Given, Program};
use crate::ir::term::{Term, Type, exact, fingerprint};
use crate::limits::{
    FULL_BYTES, LARGEST_OBJECT, LAUNCH_VALUES, LONGEST_PATTERN, Limit, MOST_OBJECTS, MOST_PAGES, MOST_RESULTS,
    PARAMETER_BYTES,
};
use crate::solve::Lanes;
use crate::solve::player::Doubt;
use crate::solve::player::value::{Value, doubt_in, same, union};
use crate::source::{Loc, Symbol};

pub type Outcome<T> = Result<T, End>;

/// What one lane's access costs, and one page, in values computed.
const ACCESS: u64 = 6;
const NEW_PAGE: u64 = 400;
/// Smaller objects are counters and flags, which a port may well start in another way.
const LEAST_INPUT: u64 = 32;
/// The bytes of arguments that CUDA lets a kernel take.
const LARGEST_ARGUMENT: u64 = 4096;
const LONGEST_TEXT: i64 = 512;
const COMPLAINTS: [&str; 4] = ["fail", "mismatch", "incorrect", "wrong"];

pub struct Machine<'m> {
    pub program: &'m Program,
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
    label: u64,
    /// The objects that hold the command line.
    arguments: std::ops::Range<usize>,
    /// The names of the host's pointers, by their addresses.
    pointers: FxHashMap<i64, Symbol>,
    /// The addresses that were taken since the latest call with no model, with the effects that took them.
    pub lent: Vec<(i64, usize)>,
    /// The arrays whose contents the running command has given up.
    discarded: Vec<usize>,
}

pub fn doubts_of(value: &Value, lane: usize) -> Doubt {
    value.doubt(lane) - Doubt::DEVICE
}

impl<'m> Machine<'m> {
    pub fn new(program: &'m Program, trial: &'m Trial) -> Machine<'m> {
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
                object.reset(Blank::Pattern((0..end).map(|offset| object.read(offset, 1)).collect()));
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
    fn name(&mut self, address: i64, name: Symbol) {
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
        let (size, stride) = if is_per_lane { (bytes << 13, bytes) } else { (bytes, 0) };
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

    fn text(&mut self, text: &[u8], at: usize) -> i64 {
        let bytes = text.iter().chain(&[0]).map(|&byte| Cell::new(byte.into(), Doubt::empty(), at)).collect();
        self.memory
            .add(Object { blank: Blank::Pattern(bytes), ..Object::new(text.len() as u64 + 1, Space::Static, at) })
    }

    fn text_at(&self, address: i64) -> String {
        let byte = |at| {
            self.memory.find(address + at, 1, 0).map(|(number, offset)| self.memory.objects[number].read(offset, 1))
        };
        (0..LONGEST_TEXT).map_while(byte).map(|cell| cell.bytes as u8 as char).take_while(|&it| it != '\0').collect()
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

    fn note_input(&mut self, number: usize) {
        let object = &mut self.memory.objects[number];
        if std::mem::take(&mut object.is_new_input)
            && object.size >= LEAST_INPUT
            && object.key.is_none()
            && self.trial.alone.is_none()
        {
            self.spent += object.size.min(1 << 18);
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

    fn note_result(&mut self, number: usize) {
        let object = &mut self.memory.objects[number];
        if std::mem::take(&mut object.is_fresh) && self.run.results.len() < MOST_RESULTS {
            self.spent += 4 * object.page_count() as u64;
            self.run.results.push(object.clone());
        }
    }

    fn load(&mut self, effect: &Effect, active: &Value, address: &Value) -> Value {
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
    fn touch(&mut self, number: usize, end: u64) -> &mut Object {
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

    fn write_anywhere(&mut self, at: usize, address: i64, doubt: Doubt) -> Outcome<()> {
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

    fn store(&mut self, at: usize, active: &Value, args: &[Value]) -> Outcome<()> {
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
        let limit = if self.memory.made > MOST_PAGES { Limit::MOST_PAGES } else { return Ok(()) };
        Err(End::Stopped(Cause::Limit(limit), self.program.effects[at].loc))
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
            // A program that finds its own results wrong has still given them.
            Exit if !active.holds(0) && self.running.is_none() => {}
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

    fn parse(&mut self, address: i64, at: usize) -> f64 {
        let argument = self.memory.near(address).filter(|number| self.arguments.contains(number));
        let (position, text) = (argument.map(|number| number - self.arguments.start), self.text_at(address));
        let value = match position.filter(|_| self.is_alone()) {
            // A port may take its arguments in another order.
            Some(position) => {
                let name = self.program.effects[at].result.and_then(|it| alone::key_of_value(self.program, it));
                self.trial.data.setting(Type::INT, name.unwrap_or(position as u64)) as f64
            }
            None => (0..=text.len()).rev().find_map(|end| text.get(..end)?.trim().parse().ok()).unwrap_or(0.0),
        };
        self.run.parsed.extend(position.map(|position| Parsed { position, value: value as i64, effect: at }));
        value
    }

    /// The first argument is the stream. Only 1, the standard output, and files that the program made count.
    fn print(&mut self, effect: usize, active: &Value, args: &[Value]) {
        if args[0].int(0) == 2 || !active.holds(0) && doubts_of(active, 0).is_empty() {
            return;
        }
        self.spent += 32 * args.len() as u64;
        for (position, (arg, term)) in args.iter().zip(&self.program.effects[effect].args).enumerate().skip(1) {
            let (mut value, mut ty, mut is_complaint) = (arg.int(0), term.ty(), false);
            if let Type::Address(_) = ty {
                let text = self.text_at(value).to_ascii_lowercase();
                is_complaint = COMPLAINTS.iter().any(|word| text.contains(word));
                (value, ty) = (fingerprint(text).cast_signed(), Type::Unknown);
                self.label = if position == 1 { value.cast_unsigned() } else { self.label };
            }
            let doubt = doubt_in(arg.taints.at(0).int() | active.taints.at(0).int());
            self.run.printed.push(Printed { label: self.label, value, ty, doubt, effect, is_complaint });
        }
    }

    /// A copy, a `memset` or a fill. What does not fit is left out.
    fn transfer(
        &mut self,
        primitive: Primitive,
        at: usize,
        [to, source, size, count]: [i64; 4],
        lane: usize,
    ) -> Outcome<()> {
        let wanted = if primitive == Primitive::Repeat { size.saturating_mul(count) } else { size }.cast_unsigned();
        let room = |address: i64| {
            let (number, offset) = self.memory.find(address, 0, lane)?;
            let object = &self.memory.objects[number];
            Some((
                number,
                offset,
                if object.stride == 0 { object.size } else { object.stride * (lane as u64 + 1) } - offset,
            ))
        };
        let (target, from) = (room(to), room(source).filter(|_| primitive != Primitive::Set));
        let fits = |place: Option<(usize, u64, u64)>| place.map_or(0, |(.., room)| room);
        let bytes = wanted.min(fits(target)).min(if primitive == Primitive::Copy { fits(from) } else { u64::MAX });
        if bytes < wanted {
            self.run.stray.get_or_insert(at);
        }
        let Some((number, offset, _)) = target.filter(|_| bytes > 0) else { return Ok(()) };
        let (is_hosts, space) = (self.running.is_none(), self.memory.objects[number].space);
        let device = if is_hosts { Doubt::empty() } else { Doubt::DEVICE };
        let source = match (primitive, from) {
            (Primitive::Copy, Some((from, start, _))) if bytes <= 64 => {
                let cells = (start..start + bytes).map(|offset| self.memory.objects[from].read(offset, 1).with(device));
                (Object { blank: Blank::Pattern(cells.collect()), ..Object::new(bytes, space, at) }, 0)
            }
            (Primitive::Copy, Some((from, start, _))) => (self.memory.objects[from].clone(), start),
            (_, Some((from, start, room))) => {
                let cells = (start..start + size.cast_unsigned().min(room).max(1))
                    .map(|offset| self.memory.objects[from].read(offset, 1).with(device));
                (Object { blank: Blank::Pattern(cells.collect()), ..Object::new(bytes, space, at) }, 0)
            }
            _ => (
                Object {
                    blank: Blank::all(Cell::new(source as u8 as u64, device, at)),
                    ..Object::new(bytes, space, at)
                },
                0,
            ),
        };
        if let (Primitive::Copy, Some((from, start, _)), true) = (primitive, from, is_hosts) {
            let original = &self.memory.objects[from];
            let has_results = self.trial.alone.is_none()
                && (original.read(start, 1).doubt().contains(Doubt::DEVICE) || original.has_results());
            let is_upload = matches!(space, Space::Device | Space::Static) && original.space != Space::Device;
            let is_input = original.is_new_input && !is_upload;
            is_upload.then(|| self.note_input(from));
            let object = &mut self.memory.objects[number];
            (object.is_fresh, object.copied_by) = (object.is_fresh || has_results, Some(at));
            object.is_new_input |= is_input;
            object.has_had_results |= has_results;
        }
        self.touch(number, offset + bytes);
        self.fill(number, offset, (&source.0, source.1), bytes, at)
    }

    fn fill(&mut self, number: usize, to: u64, (source, from): (&Object, u64), bytes: u64, at: usize) -> Outcome<()> {
        self.spent += 64 + 4 * source.page_count() as u64;
        let object = &mut self.memory.objects[number];
        if (to, from, bytes, bytes) == (0, 0, object.size, source.size) && bytes > PAGE {
            object.assign(source);
            return Ok(());
        }
        if self.trial.alone.is_some() && bytes > LONGEST_PATTERN {
            // Only the start of so much is of use to a few work-groups.
            return self.fill(number, to, (source, from), LONGEST_PATTERN, at);
        } else if bytes > FULL_BYTES {
            return Err(End::TooLarge(self.program.effects[at].loc));
        }
        let mut done = 0;
        while done < bytes {
            let count = (bytes - done).min(PAGE - (to + done) % PAGE).min(PAGE - (from + done) % PAGE);
            if bytes <= 64 {
                (done..done + count)
                    .for_each(|it| object.write(to + it, 1, source.read(from + it, 1), &mut self.memory.made));
            } else {
                object.copy_run(to + done, (source, from + done), count as usize, &mut self.memory.made);
            }
            (done, self.spent) = (done + count, self.spent + count);
        }
        self.check_pages(at)
    }
}
