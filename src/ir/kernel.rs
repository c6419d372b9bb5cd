//! What the interpreter records of one kernel in one calling context.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::term::{CallId, LoopId, PathId, Query, Scope, Term, Terms};
use crate::api::Exchange;
use crate::api::memory::{Order, Reach, Space};
use crate::coverage::Ledger;
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{BinaryOp, Ident};

#[derive(Debug)]
pub struct Kernel {
    pub entry: Entry,
    /// The name of the user's function or lambda, past any wrapper that only forwards to it.
    pub function: Loc,
    /// Where the user's code launches it, which may be a call of a wrapper.
    pub launched_at: Loc,
    /// An earlier launch gave the kernel the same, so only its ranges and its footprint are new.
    pub is_repeat: bool,
    /// A launch reaches it, or it takes a work-item or a group.
    pub is_given_work_items: bool,
    pub local: [Term; 3],
    pub global: [Term; 3],
    pub pin: Option<Pin>,
    pub layout: Layout,
    /// The host's path to the launch. Every path in the kernel extends it.
    pub root: PathId,
    /// The call of the kernel's own function, and the host's loop around it.
    pub call: Option<CallId>,
    pub in_loop: Option<LoopId>,
    /// The dimensions in which the kernel asks for its local id.
    pub axes_read: [bool; 3],
    pub collectives: Vec<Collective>,
    /// Every load and store, in program order.
    pub accesses: Vec<Access>,
    /// Everything that orders them, in program order.
    pub syncs: Vec<Sync>,
    /// Where it indexes a private array, unless an input decides the index or it is a constant that fits.
    pub subscripts: Vec<Subscript>,
    /// What was passed to functions whose bodies were not followed.
    pub escaped: Vec<Term>,
    /// Such a function may keep a lock at an address that all work-items give it. For each such call, the accesses since
    /// the first call that was given that address.
    pub locks: Vec<Range<usize>>,
    /// How many accesses come before that first call, by the address's fingerprint.
    pub lock_starts: FxHashMap<u64, usize>,
    /// The first loop that goes on until such a function says otherwise, by how many accesses come before it.
    pub spin: Option<(usize, Loc)>,
    pub reached: Vec<Reached>,
    /// How many work-group barriers have been passed, and how many barriers and fences of any kind.
    pub barriers: u32,
    pub fences: u32,
    /// What execution and the checks could not decide about it.
    pub ledger: Ledger,
}

#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Launch {
        call: Loc,
        /// The same for all instances of one kernel at one launch.
        family: u64,
        /// The `nd_range` argument.
        range: Loc,
    },
    /// Device code that no launch in this unit reaches, by the name of its function.
    Alone(Span),
}

impl Entry {
    pub fn loc(self) -> Loc {
        match self {
            Entry::Launch { call, .. } => call,
            Entry::Alone(function) => Loc::plain(function),
        }
    }
}

/// One kernel in one calling context, with the code that it runs.
pub struct Instance {
    pub entry: Entry,
    /// The kernel's own function first.
    pub reached: Vec<Reached>,
}

/// How a launch writes its ranges, and what its kernel asks of them.
#[derive(Debug, Default)]
pub struct Layout {
    /// 0 if the ranges are out of sight.
    pub dimensions: usize,
    /// The `range` of a launch that leaves the work-group to the runtime.
    pub extent: Option<[Term; 3]>,
    /// The work-group's size as the kernel requires it.
    pub required: Option<(Vec<Term>, Loc)>,
    /// Where the `nd_range` is made, and the ranges behind its two halves.
    pub nd_range: Option<Loc>,
    pub global_ranges: Vec<Loc>,
    pub local_ranges: Vec<Loc>,
    /// The kernel hands its work-item to code that is not followed.
    pub is_hidden: bool,
    /// The host launches again if this launch throws.
    pub has_fallback: bool,
    /// The ranges are made inside a wrapper that the kernel is handed to.
    pub is_from_wrapper: bool,
    /// It is a `parallel_for_work_group`, whose outer scope runs once for each work-group.
    pub is_hierarchical: bool,
    pub asks_sub_group: bool,
    /// Where the kernel first reads its group's id, and its local id, in each dimension.
    pub group_reads: [Option<Loc>; 3],
    pub local_reads: [Option<Loc>; 3],
    /// It is a `single_task`, or a `parallel_for` over a plain range.
    pub lacks_work_groups: bool,
    /// The most dimensions that the kernel's own types give an item or a group.
    pub declared: Option<usize>,
    pub stray_queries: Vec<StrayQuery>,
}

/// A question about a dimension that the item or the group does not have.
#[derive(Clone, Copy, Debug)]
pub struct StrayQuery {
    pub asked: i64,
    pub dimensions: usize,
    pub path: PathId,
    pub loc: Loc,
}

impl Layout {
    pub fn note(&mut self, query: Query, loc: Loc) {
        match query {
            Query::GroupId(axis) => self.group_reads[axis] = self.group_reads[axis].or(Some(loc)),
            Query::LocalId(axis) => self.local_reads[axis] = self.local_reads[axis].or(Some(loc)),
            Query::Lane | Query::SubGroupId => self.asks_sub_group = true,
            _ => {}
        }
    }
}

/// A function or lambda that a kernel runs.
#[derive(Debug)]
pub struct Reached {
    /// The last part of its name; for a lambda, its `[`.
    pub function: Ident,
    /// The first call that leads into it.
    pub call: Loc,
}

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub size: Term,
    /// The attribute or property. `None` for a compiler flag.
    pub loc: Option<Loc>,
}

#[derive(Debug)]
pub struct Collective {
    pub name: Symbol,
    pub loc: Loc,
    pub exchange: Exchange,
    pub scope: Scope,
    pub path: PathId,
    pub call: Option<CallId>,
    pub in_loop: Option<LoopId>,
    pub agreed: Vec<Argument>,
    /// For a fixed-size part of a sub-group, its size.
    pub chunk: Option<i64>,
    pub operand: Term,
    pub source: Term,
    pub result: Term,
    /// The paths on which a variable that holds the result is read.
    pub reads: Vec<PathId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub role: &'static str,
    pub value: Term,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub address: Term,
    /// `None` for a load.
    pub stored: Option<Term>,
    /// What a load or an atomic gives back. A load without one stands for a library's reading of a whole range.
    pub result: Option<Term>,
    pub atomic: Option<Atomic>,
    pub call: Option<CallId>,
    pub loc: Loc,
    pub path: PathId,
    pub in_loop: Option<LoopId>,
    /// The kernel's counts when the access is made.
    pub barriers: u32,
    pub fences: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Subscript {
    /// Its declaration.
    pub array: Ident,
    pub length: i64,
    pub index: Term,
    pub path: PathId,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub model: Atomicity,
    pub update: Update,
}

/// What an atomic leaves in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Combine(BinaryOp),
    /// The operand, if it compares so with what is there.
    Extreme(BinaryOp),
    Replace,
    Other,
}

/// What an atomic or a fence is declared to do. `None` is something that could not be told.
#[derive(Clone, Copy, Debug)]
pub struct Atomicity {
    pub order: Option<Order>,
    pub reach: Option<Reach>,
    pub space: Option<Space>,
    pub declared: Loc,
}

/// A barrier, a fence, or code out of sight that may hold one.
#[derive(Clone, Copy, Debug)]
pub struct Sync {
    /// The work-items that wait for each other here.
    pub waits: Option<Scope>,
    pub model: Atomicity,
    /// How many accesses come before it.
    pub position: usize,
    pub call: Option<CallId>,
    pub path: PathId,
    pub in_loop: Option<LoopId>,
}

impl Sync {
    pub fn covers(&self, space: Space) -> bool {
        self.model.space.is_none_or(|own| own == space || own == Space::Generic)
    }

    /// Whether the whole work-group waits, and its accesses to `space` are ordered.
    pub fn orders(&self, space: Space) -> bool {
        matches!(self.waits, Some(Scope::WorkGroup | Scope::Partial))
            && self.covers(space)
            && self.model.reach != Some(Reach::SubGroup)
    }
}

/// How much of a kernel has been recorded.
#[derive(Clone, Copy)]
pub struct Counts {
    collectives: usize,
    accesses: usize,
    syncs: usize,
    subscripts: usize,
    escaped: usize,
    pub barriers: u32,
    fences: u32,
}

impl Kernel {
    /// Whether nothing shows that it runs on a device: only the functions that it calls use atomics or collectives.
    pub fn may_be_host_code(&self) -> bool {
        let atomics = self.accesses.iter().filter(|access| access.atomic.is_some()).map(|access| access.call);
        let mut callers = atomics.chain(self.collectives.iter().map(|collective| collective.call));
        !self.is_given_work_items && callers.all(|call| call != self.call)
    }

    pub fn counts(&self) -> Counts {
        Counts {
            collectives: self.collectives.len(),
            accesses: self.accesses.len(),
            syncs: self.syncs.len(),
            subscripts: self.subscripts.len(),
            escaped: self.escaped.len(),
            barriers: self.barriers,
            fences: self.fences,
        }
    }

    pub fn roll_back(&mut self, counts: Counts) {
        self.collectives.truncate(counts.collectives);
        self.accesses.truncate(counts.accesses);
        self.syncs.truncate(counts.syncs);
        self.subscripts.truncate(counts.subscripts);
        self.escaped.truncate(counts.escaped);
        (self.barriers, self.fences) = (counts.barriers, counts.fences);
    }

    /// The stores, and the loads from local memory: the ways in which work-items pass results on.
    pub fn hand_overs<'k>(&'k self, terms: &'k Terms) -> impl Iterator<Item = &'k Access> {
        self.accesses.iter().filter(|access| {
            access.stored.is_some() || terms[access.address].block.is_some() && access.atomic.is_none()
        })
    }

    pub fn stores(&self) -> impl Iterator<Item = (&Access, Term)> {
        self.accesses.iter().filter_map(|access| Some((access, access.stored?)))
    }

    pub fn sub_group_collectives(&self) -> impl Iterator<Item = &Collective> {
        self.collectives.iter().filter(|collective| collective.scope == Scope::SubGroup)
    }

    /// The range that is launched, whether or not it names the work-group.
    pub fn range(&self) -> [Term; 3] {
        self.layout.extent.unwrap_or(self.global)
    }
}
