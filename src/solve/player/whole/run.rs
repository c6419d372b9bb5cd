//! What a play of a whole program is given, and what it leaves.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Alone, Data, Faults, Object, Rounding};
use crate::coverage::Cause;
use crate::ir::term::{Term, Type};
use crate::solve::player::Doubt;
use crate::source::{Loc, Symbol};

#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The numbers on the command line, or one for each of the entry point's parameters.
    pub arguments: Vec<i64>,
    /// A word such as `-n`, which comes first on the command line.
    pub option: Option<Symbol>,
    pub data: Data,
    pub rounding: Rounding,
    /// Work-groups run from last to first, and so do the lanes of a store or an atomic.
    pub is_reversed: bool,
    /// For the kernels that require none.
    pub sub_group_size: i64,
    /// The host's long loops are cut short, and a large launch plays only some of its work-groups.
    pub is_sampled: bool,
    pub ends_at_launch: bool,
    /// Set if each launch is played by itself, which is a sampled run too.
    pub alone: Option<Alone>,
    /// Whether to fill in [`Run::faults`].
    pub watches: bool,
    /// The launch for [`Run::log`], by its position among those that run.
    pub logs: Option<usize>,
    pub mends: Rc<[Mend]>,
    pub fuel: u64,
}

/// Numbers that replace what a launch has left in an array.
#[derive(Debug)]
pub struct Mend {
    /// The positions of the launch in [`Run::launches`] and of the array in [`Launched::written`].
    pub step: usize,
    pub array: usize,
    pub size: u64,
    /// Each after its offset and type.
    pub numbers: Vec<((u64, Type), i64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum End {
    Exited(i64),
    /// It has got to the launches that it was asked for.
    #[default]
    Launched,
    Stopped(Cause, Loc),
    /// Its arrays or its launches are too large to be played in full.
    TooLarge(Loc),
    /// A loop that never ends, and the launch that it is in.
    Endless(Loc, Option<usize>),
    /// What the host does next follows from memory that nothing wrote.
    Undefined(Loc),
    /// No device accepts these ranges.
    InvalidLaunch(Loc),
}

/// One launch as it ran.
#[derive(Clone)]
pub struct Launched {
    /// Its position among the program's launches.
    pub launch: usize,
    pub groups: [i64; 3],
    pub local: [i64; 3],
    /// The work-groups that were played, by linear id, and how many work-items of each; unless all were.
    pub played: Option<(Vec<i64>, usize)>,
    /// The memory that it wrote, as it was left, in the order of allocation.
    pub written: Vec<Object>,
    /// How many of [`Run::inputs`] the host had given by its end.
    pub inputs: usize,
    /// If it was played alone: why it did not end, how many of its stores lay outside their arrays, and the key and the
    /// origin of each array that it wrote or that was made up for it.
    pub failure: Option<End>,
    pub strays: u64,
    pub arrays: Vec<(u64, usize)>,
    /// Whether it read outside an array, and whether one of its loops was cut short.
    pub reads_astray: bool,
    pub was_cut: bool,
}

impl Launched {
    pub fn items(&self) -> i64 {
        self.groups.into_iter().chain(self.local).fold(1, i64::saturating_mul)
    }
}

#[derive(Clone, Copy)]
pub struct Printed {
    /// A hash of its format, or of the text before it.
    pub label: u64,
    /// For text, a hash of it, and no type.
    pub value: i64,
    pub ty: Type,
    pub doubt: Doubt,
    pub effect: usize,
    /// It is text that tells of a failed check.
    pub is_complaint: bool,
}

/// An argument of the command line that was read.
#[derive(Clone, Copy)]
pub struct Parsed {
    pub position: usize,
    pub value: i64,
    pub effect: usize,
}

#[derive(Default)]
pub struct Run {
    pub end: End,
    pub spent: u64,
    /// The first few.
    pub launches: Vec<Launched>,
    /// How often each of the program's launches ran.
    pub counts: Vec<u64>,
    /// The launches whose stores a later launch read.
    pub consumed: FxHashSet<usize>,
    /// The memory with kernels' results in it, each time that the host began to read it.
    pub results: Vec<Object>,
    /// What the parameters point to, at the end.
    pub arrays: Vec<Object>,
    pub printed: Vec<Printed>,
    /// A hash of each array that the host gave to the device, and of each that it held at a launch or at the end.
    pub inputs: Vec<u64>,
    pub held: Vec<u64>,
    /// The first store or copy outside its array, by its effect.
    pub stray: Option<usize>,
    /// For a store, the effect that made that array.
    pub overrun: Option<usize>,
    /// A launch whose work-group does not divide its range, and its number of work-items.
    pub ragged: Option<(usize, i64)>,
    pub parsed: Vec<Parsed>,
    /// For each of the program's launches.
    pub faults: Vec<Faults>,
    /// The numbers that one launch loads, stores and gets from math functions, roughly, each with its effect.
    pub log: Vec<(u64, usize)>,
    pub uses_sub_groups: bool,
    pub unmodelled: Option<Term>,
}

impl Run {
    pub fn has_launched(&self) -> bool {
        self.counts.iter().any(|&count| count > 0)
    }
}
