//! Each launch by itself, for a program that cannot be run to its end or whose port takes other inputs.
//!
//! The host takes every branch that leads to a launch, and goes on past whatever has no model. What it then does not
//! know is made up from its name, so that a port and its original get the same. So is what a kernel reads of an earlier
//! launch's results, so that no launch depends on another.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::End;
use super::machine::{Machine, Outcome};
use super::memory::{Blank, Cell, Object};
use crate::api::model::Space;
use crate::ir::program::{Action, WholeProgram};
use crate::ir::term::{Op, Term, Type, exact, fingerprint};
use crate::limits::PARAMETER_BYTES;
use crate::solve::player::Doubt;
use crate::source::Symbol;

#[derive(Clone, Debug, Default)]
pub struct Alone {
    /// For each of the program's launches.
    pub shares: Vec<Share>,
    /// Kernels read what the host has put in their arrays. Otherwise that is made up too.
    pub keeps_data: bool,
    /// For each launch the origins of its arrays, if these go by the order of their allocation and not by name.
    pub ranks: Option<Vec<Vec<usize>>>,
    /// The host's integers with these keys are made up if they are zero, as sizes are when their input was not read.
    pub sizes: Option<Rc<FxHashSet<u64>>>,
}

/// How much of a launch is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Share {
    Nothing,
    /// Its first work-groups, the middle one and the last.
    Sample,
    /// One work-group, and only a few of its work-items if they do nothing together.
    Least,
    /// The same, with its long loops cut short.
    Brief,
}

/// The same for `x`, `d_x`, `h_x` and `x_dev`.
fn key_of_name(name: Symbol) -> u64 {
    const PLACES: [&str; 12] = ["d", "h", "c", "dev", "device", "gpu", "host", "cpu", "buf", "buffer", "ptr", "ct1"];
    let name = name.to_ascii_lowercase();
    let mut words: &[&str] = &name.split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>();
    if words.len() > 1 && PLACES.contains(&words[0]) {
        words = &words[1..];
    }
    while let [rest @ .., last] = words
        && !rest.is_empty()
        && PLACES.contains(last)
    {
        words = rest;
    }
    fingerprint(words.concat())
}

/// The key from which a value that the host does not know is made up.
pub(super) fn key_of_value(program: &WholeProgram, value: Term) -> Option<u64> {
    program.holder(value).map(|holder| key_of_name(holder.name))
}

pub(super) fn sizes(program: &WholeProgram) -> FxHashMap<usize, u64> {
    let terms = &program.terms;
    let launching: FxHashSet<_> = program.begins().flat_map(|begin| terms.nest(begin.in_loop)).collect();
    let key = |term: Term| {
        let (node, name) = (&terms[term], terms[term].name?);
        let is_size = node.constant.is_none()
            && name.loc.site.file != program.model_file
            && !matches!(node.op, Op::Carried { .. })
            && node.in_loop.is_none_or(|it| launching.contains(&it))
            && program.is_hosts(term);
        is_size.then(|| (term.position(), key_of_name(name.name)))
    };
    terms.from(0).filter_map(key).collect()
}

impl Object {
    /// Whether it outlasts a launch.
    pub(super) fn is_global(&self) -> bool {
        self.space != Space::Local && self.stride == 0
    }

    /// Leaves nothing known of what it holds.
    pub(super) fn forget(&mut self) {
        self.reset(Blank::all(Cell::doubtful(Doubt::UNMODELLED)));
    }
}

impl Machine<'_> {
    pub fn is_alone(&self) -> bool {
        self.trial.alone.is_some()
    }

    pub fn is_alone_on_host(&self) -> bool {
        self.is_alone() && self.running.is_none()
    }

    /// What stands for an array in both programs.
    pub fn key_of_array(&mut self, number: usize) -> u64 {
        let object = &self.memory.objects[number];
        let by_name = || object.name.map_or(object.size, key_of_name);
        let Some((running, alone)) = self.running.as_mut().zip(self.trial.alone.as_ref()) else {
            return object.key.unwrap_or_else(by_name);
        };
        let rank = || alone.ranks.as_ref()?[running.launch].iter().position(|&origin| origin == object.origin);
        let key = || object.key.or_else(|| rank().map(fingerprint)).unwrap_or_else(by_name);
        *running.keys.entry(number).or_insert_with(key)
    }

    /// The number that a load gives in place of what a cell holds, if any. Pointers are never made up.
    pub fn made_up(&mut self, address: i64, ty: Type, cell: Cell) -> Option<i64> {
        let keeps_data = self.trial.alone.as_ref()?.keeps_data;
        let number = self.memory.near(address).filter(|_| ty.is_number())?;
        let (object, launch) = (&self.memory.objects[number], self.running_launch());
        let is_own =
            launch.is_some() && cell.writer().is_some_and(|writer| self.program.effects[writer].launch == launch);
        // A global that the host has not set may stand for a port's array, which does not start as zeros.
        let is_devices = object.space == Space::Static
            && launch.is_some()
            && (object.copied_by.is_some() || cell.writer().is_none() || cell.doubt().contains(Doubt::DEVICE));
        let is_array = matches!(object.space, Space::Device | Space::Host) || is_devices;
        // Zeros would hide most slips, and are what a call with no model leaves in the array that it should fill.
        let is_replaced = launch.is_some() && is_array && object.key.is_none() && (!keeps_data || cell.bytes == 0);
        let is_known = cell.doubt().is_empty() && !is_replaced;
        if is_own || is_known || !object.is_global() {
            return None;
        }
        let key = fingerprint((self.key_of_array(number), self.memory.offset(address, number)));
        Some(if is_array { self.trial.data.number(ty, key) } else { self.trial.data.setting(ty, key) })
    }

    /// A call with no model sets the variables that it is given and that are still zero. It may allocate through a
    /// wrapper, so the latest pointer counts even if it was not among its own arguments.
    pub fn pass_over(&mut self, at: usize) -> Outcome<()> {
        let (lent, effects) = (std::mem::take(&mut self.lent), &self.program.effects);
        for (nth, &(slot, taken)) in lent.iter().enumerate() {
            let Action::Lend(name, ty) = effects[taken].action else { continue };
            let (size, is_pointer) = (exact::size(ty), matches!(ty, Type::Address(_)));
            let place = self.memory.find(slot, size as u64, 0);
            let is_zero =
                place.is_some_and(|(number, offset)| self.memory.objects[number].read(offset, size).bytes == 0);
            let is_own = effects[at].loc.site.contains(effects[taken].loc.site);
            let value = match is_zero {
                true if is_pointer && (is_own || nth + 1 == lent.len()) => {
                    self.add(Object { name: Some(name), ..Object::new(PARAMETER_BYTES, Space::Device, taken) })?
                }
                true if is_own => self.trial.data.setting(Type::INT, key_of_name(name)),
                _ => continue,
            };
            let cell = Cell::new(value.cast_unsigned(), Doubt::empty(), at);
            self.write(at, (slot, Doubt::empty()), (size, 0), cell)?;
        }
        Ok(())
    }

    /// Ends a launch that cannot go on, and lets the host go on.
    pub fn abandon(&mut self, end: End) {
        if let Some(running) = &mut self.running {
            running.waiting.clear();
            running.failure = Some(end);
        }
    }
}
