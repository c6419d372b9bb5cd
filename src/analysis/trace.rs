//! What the interpreter records of one kernel in one calling context.

use super::term::{CallId, LoopId, PathId, Scope, Term};
use crate::source::{Loc, Span, Symbol};
use crate::sycl::api::Exchange;

#[derive(Debug)]
pub struct Kernel {
    pub entry: Entry,
    pub local: [Term; 3],
    pub global: [Term; 3],
    pub pin: Option<Pin>,
    /// The host's path to the launch. Every path in the kernel extends it.
    pub root: PathId,
    /// The call of the kernel's own function, and the host's loop around it.
    pub call: Option<CallId>,
    pub in_loop: Option<LoopId>,
    /// The dimensions in which the kernel asks for its local id.
    pub axes_read: [bool; 3],
    pub collectives: Vec<Collective>,
    /// Every store, and every load from local memory, in program order.
    pub accesses: Vec<Access>,
    /// What was passed to functions whose bodies were not followed.
    pub escaped: Vec<Term>,
    pub reached: Vec<Reached>,
    /// How many work-group barriers have been passed, and how many barriers and fences of any kind.
    pub barriers: u32,
    pub fences: u32,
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

/// A function or lambda that a kernel runs.
#[derive(Debug)]
pub struct Reached {
    /// The last part of its name; for a lambda, its `[`.
    pub function: Loc,
    /// The first call that leads into it.
    pub call: Loc,
    /// The template parameters and parameters known to be floating, or to point to such, and whether each is double.
    pub floats: Vec<(Symbol, bool)>,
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
    pub atomic: bool,
    pub loc: Loc,
    pub path: PathId,
    pub in_loop: Option<LoopId>,
    /// The kernel's counts when the access is made.
    pub barriers: u32,
    pub fences: u32,
}

impl Kernel {
    pub fn stores(&self) -> impl Iterator<Item = (&Access, Term)> {
        self.accesses.iter().filter_map(|access| Some((access, access.stored?)))
    }

    pub fn sub_group_collectives(&self) -> impl Iterator<Item = &Collective> {
        self.collectives.iter().filter(|collective| collective.scope == Scope::SubGroup)
    }
}
