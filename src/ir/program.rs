//! What exact execution records: all that an entry point does, on the host and in its kernels, as one list.
//!
//! Its terms lose nothing. Addresses are numbers of bytes, both operands of an operator have one type, and every
//! conversion that can change a value is a node. Any unknown in them stands for something that has no model.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::kernel::Kernel;
use super::term::{LoopId, Op, PathId, Term, Terms, Type};
use crate::api::model::{Math, Primitive, Space};
use crate::coverage::Cause;
use crate::limits::{DEEPEST_COPY, FURTHEST_HOLDER};
use crate::source::{FileId, Loc, Symbol};
use crate::syntax::ast::Ident;

/// The key of the unknown that a variable holds until it is assigned.
pub const UNWRITTEN: u64 = 0;

pub struct WholeProgram {
    pub terms: Terms,
    /// The whole of it runs as one kernel, whose own lists are empty.
    pub kernel: Kernel,
    /// In program order, with each loop's body once. Globals are initialised first.
    pub effects: Vec<Effect>,
    pub launches: Vec<Launch>,
    pub parameters: Vec<Parameter>,
    /// The headers that stand for its libraries.
    pub model_file: FileId,
}

impl WholeProgram {
    /// The effects that begin its launches.
    pub fn begins(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(|effect| matches!(effect.action, Action::Call(Primitive::Begin)))
    }

    /// Whether a launch's kernel has no effect, whatever it is given.
    pub fn does_nothing(&self, launch: usize) -> bool {
        use Primitive::{Begin, End, NextGroup};
        let is_idle = |action| matches!(action, Action::Loop(_) | Action::Call(Begin | NextGroup | End));
        self.effects.iter().all(|it| it.launch != Some(launch) || it.action.is_pure() || is_idle(it.action))
    }

    pub fn is_hosts(&self, term: Term) -> bool {
        !self.launches.iter().any(|launch| launch.terms.contains(&term.position()))
    }

    /// Whether one of some terms follows from what a kernel loads or exchanges.
    pub fn depends_on_data(&self, mut pending: Vec<Term>) -> bool {
        let mut seen = FxHashSet::default();
        let results: FxHashMap<usize, &Effect> =
            self.effects.iter().filter_map(|effect| Some((effect.result?.position(), effect))).collect();
        while let Some(term) = pending.pop() {
            match results.get(&term.position()) {
                _ if self.is_hosts(term) || !seen.insert(term.position()) => {}
                Some(Effect { action: Action::Call(Primitive::Query | Primitive::NextGroup), .. }) => {}
                Some(_) => return true,
                None => pending.extend(self.terms.operands(self.terms[term].op)),
            }
        }
        false
    }

    /// Whether a term is only a value passed on: converted, or chosen in place of a default.
    pub fn carries(&self, term: Term, value: Term) -> bool {
        let mut pending = vec![(term, 0)];
        while let Some((term, depth)) = pending.pop() {
            match self.terms[term].op {
                _ if term == value => return true,
                _ if depth == DEEPEST_COPY || term < value => {}
                Op::Apply(_, inner) => pending.push((inner, depth + 1)),
                Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => {
                    pending.extend([(a, depth + 1), (b, depth + 1)])
                }
                _ => {}
            }
        }
        false
    }

    /// The first of the project's variables that holds a value.
    pub fn holder(&self, value: Term) -> Option<Ident> {
        let name = |term: Term| self.terms[term].name.filter(|name| name.loc.site.file != self.model_file);
        let terms = self.terms.from(value.position()).take(FURTHEST_HOLDER);
        terms.filter(|&term| self.carries(term, value)).find_map(name)
    }
}

#[derive(Debug)]
pub struct Effect {
    pub action: Action,
    pub args: SmallVec<[Term; 3]>,
    pub result: Option<Term>,
    pub path: PathId,
    pub in_loop: Option<LoopId>,
    /// In the project's own code: for a library's work, the call that leads to it.
    pub loc: Loc,
    /// The launch whose kernel does it.
    pub launch: Option<usize>,
}

impl Effect {
    pub fn fills(&self) -> bool {
        matches!(self.action, Action::Call(Primitive::Set | Primitive::Repeat))
    }

    /// The type of the number that it leaves in memory.
    pub fn stored_type(&self) -> Option<Type> {
        match self.action {
            Action::Store => Some(self.args[1].ty()),
            Action::Call(Primitive::Atomic) => self.result.map(Term::ty),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// A loop stands here.
    Loop(LoopId),
    /// From an address, at the type of the result.
    Load,
    /// To an address, at the type of the value.
    Store,
    /// The address of a variable of so many bytes, which is the same each time.
    Reserve(u32, Space),
    /// The address of a string literal.
    Text(Symbol),
    /// The value of one of the entry point's [`Parameter`]s.
    Parameter(usize),
    /// A variable of this name gets an address.
    Name(Symbol),
    /// The address of a pointer or an integer of this name and type is taken, as for a call that sets it.
    Lend(Symbol, Type),
    Math(Math),
    Call(Primitive),
    /// Code that has no model. A run that gets here ends.
    Stop(Cause),
}

impl Action {
    /// Whether it does nothing but give its result.
    pub fn is_pure(self) -> bool {
        use Primitive::{Ballot, Bits, Count, Mapped, Query, Shuffle, Unknown};
        matches!(
            self,
            Action::Load
                | Action::Reserve(..)
                | Action::Text(_)
                | Action::Math(_)
                | Action::Call(Query | Shuffle | Ballot | Count | Unknown | Bits | Mapped)
        )
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub loc: Loc,
    /// The sub-group size that its kernel requires.
    pub pin: Option<i64>,
    /// The names of the project's functions that it enters first, its kernel's among them.
    pub functions: Vec<Ident>,
    /// The positions of the terms that its kernel makes.
    pub terms: Range<usize>,
}

/// Something that a caller chooses.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Symbol,
    pub term: Term,
    pub kind: Given,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    Number(Type),
    /// An enumeration, with its values.
    Choice(Vec<i64>),
    /// The address of an array of any length.
    Array(Element),
    ArgumentCount,
    Arguments,
}

/// How an array's element is laid out. With no `parts`, that is not known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub size: u32,
    /// Each by its offset.
    pub parts: Vec<(u32, Given)>,
}

impl Element {
    pub fn has_pointers(&self) -> bool {
        self.parts.iter().any(|(_, part)| matches!(part, Given::Array(_)))
    }
}
