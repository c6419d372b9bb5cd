//! What the interpreter records of the host code under one root.
//!
//! Queues, events and pointers stay plain unknowns in the interpreter, so branches and loops treat them
//! as they do numbers. The tables here say what each such unknown stands for.

mod queues;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::queues::{Context, Holders, Queue, Source};
use crate::api::host::{AccessMode, Memory};
use crate::coverage::{Cause, Ledger, Rules};
use crate::ir::term::{CallId, LoopId, Op, PathId, Term, Terms};
use crate::limits::{MOST_ADDRESS_STEPS, MOST_HANDLE_TERMS};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegionId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueueId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommandId(pub usize);

#[derive(Debug, Default)]
pub struct Host {
    /// In program order, with each loop's body once.
    pub events: Vec<Event>,
    pub commands: Vec<Command>,
    pub regions: Vec<Region>,
    pub queues: Vec<Queue>,
    pub unseen: Vec<UnseenCall>,
    /// The values of `sizeof`, which turn a count of bytes back into one of elements.
    pub sizes: FxHashSet<Term>,
    /// The inputs that are declared `bool`.
    pub flags: FxHashSet<u64>,
    /// The constant that an input has unless it is given another: a default argument, or a variable's only setting.
    pub presets: FxHashMap<u64, Term>,
    /// The questions about the kind of device or of pointer, with a GPU's answer where there is one.
    pub placement_queries: FxHashMap<u64, Option<i64>>,
    /// The program asks whether kernels can reach plain host memory.
    pub uses_system_memory: bool,
    pub ledger: Ledger,
    objects: FxHashMap<Term, Object>,
    /// What the root is given: parameters, members, globals, and their parts. Each is read as a new term
    /// with the same key.
    inputs: FxHashMap<u64, Input>,
    /// For an unknown that is a member, an element or a getter's result, the object that it came from. Both by key.
    wholes: FxHashMap<u64, u64>,
}

#[derive(Clone, Copy, Debug)]
struct Input {
    object: Option<Object>,
    /// The caller or the user chooses it. A global has a value that other code worked out.
    is_free: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Pointer(RegionId),
    /// A container, smart pointer or buffer. Its memory ends with it if it `owns` that.
    Container {
        region: RegionId,
        copies: Copies,
        owns: bool,
    },
    /// The number of elements in a container.
    Size(RegionId),
    /// A queue, or a pointer to one.
    Queue(QueueId),
    Event(CommandId),
    /// An event of none of this root's commands.
    OtherEvent,
    /// A `sycl::reduction` into an address, and whether it surely starts from the value there.
    Reduction(Term, bool),
    /// A device, a selector or some properties, from which a queue is made.
    Properties {
        in_order: bool,
    },
    Context(Context),
    NoInit,
    HostAccessor(Accessor),
    /// An object of a class that is out of sight, which was given a queue.
    Foreign,
    Unknown,
}

/// What a copy of a container is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    Contents,
    Never,
    SharedPointer,
    SameBuffer,
}

/// One allocation, container, variable or buffer.
#[derive(Debug)]
pub struct Region {
    pub memory: Memory,
    pub start: Term,
    /// Where it is allocated or declared, and on which path.
    pub origin: Loc,
    pub born: PathId,
    pub name: Option<Symbol>,
    /// Its size, if the program states one that never changes. An array of arrays counts its rows, and a buffer all
    /// its elements.
    pub length: Option<Extent>,
    /// The size in bytes of what `length` counts as an element.
    pub element: Option<u32>,
    /// A buffer's range.
    pub dimensions: Vec<Term>,
    /// It holds no values when it is made: new USM, or a buffer with no host data.
    pub starts_blank: bool,
    pub context: Context,
    /// A pointer to it was put in a member, an array, a global or memory, where other code may find it.
    pub has_escaped: bool,
    /// For a buffer, the host memory that it writes back to.
    pub backing: Option<RegionId>,
    /// For a container of events, all that it was ever given.
    pub events: Option<Vec<Term>>,
}

#[derive(Debug)]
pub struct Command {
    pub kind: Kind,
    pub queue: QueueId,
    /// The queue's order, as it was known then.
    pub in_order: Option<bool>,
    /// The whole call on the queue, the name in it, and the name of the handler's function.
    pub whole: Loc,
    pub name: Loc,
    pub action: Option<Loc>,
    pub after: Vec<Term>,
    pub touches: Vec<Touch>,
    /// A kernel's global and local ranges.
    pub ranges: Option<([Term; 3], Option<[Term; 3]>)>,
    /// A launch's position among the root's kernels, if its kernel was run.
    pub kernel: Option<usize>,
    /// How a copy or a fill states its length.
    pub length: Option<Length>,
    /// It may write more than its `touches` or its kernel show.
    pub is_opaque: bool,
    /// The memory whose address its kernel gives to code that is not followed.
    pub exposed: Vec<RegionId>,
    /// The results of its reductions that start from what the memory holds.
    pub accumulates: Vec<Touch>,
    /// It uses buffers. Those that are in sight are listed.
    pub has_accessors: bool,
    pub accessors: Vec<Accessor>,
    pub wait_site: Option<WaitSite>,
}

#[derive(Clone, Copy, Debug)]
pub struct Length {
    pub count: Term,
    pub counts_bytes: bool,
    /// The size in bytes of what is counted, if that is known.
    pub unit: Option<u32>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accessor {
    pub buffer: RegionId,
    /// `None` if it could not be told.
    pub mode: Option<AccessMode>,
    /// It is given no range of its own.
    pub is_whole: bool,
    pub loc: Loc,
}

/// Code that is out of sight or not followed.
#[derive(Debug)]
pub struct UnseenCall {
    pub cause: Cause,
    pub loc: Loc,
    /// The numbers, addresses and objects that it gets.
    pub given: Vec<Term>,
    pub reach: Reach,
}

/// The queues that unseen code may wait on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Those that it is given, alone or in an object, and those of the events that it is given.
    Given,
    /// Also those that have escaped.
    Escaped,
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Copy,
    Fill,
    Kernel,
    HostTask,
    /// It follows all earlier commands of its queue, unless it lists some, and all later ones follow it.
    Barrier,
    Other,
}

/// Where a wait for a command can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitSite {
    /// After a call whose event is thrown away.
    Call(Loc),
    /// After the statement that declares a variable for the event.
    Declaration(Loc, Symbol),
}

#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub address: Term,
    pub extent: Extent,
    pub mode: Mode,
    pub loc: Loc,
    pub path: PathId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    One,
    Elements(Term),
    Bytes(Term),
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Read,
    Write,
    Atomic,
    Free,
    /// Its scope ends.
    Expire,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub action: Action,
    pub path: PathId,
    pub call: Option<CallId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// USM is allocated, or a buffer is made.
    Allocate(RegionId),
    Submit(CommandId),
    /// With its place, if the program writes the wait out.
    Wait(Target, Option<Loc>),
    /// By its position in [`Host::unseen`].
    Unseen(usize),
    /// A host accessor is made; a variable takes it; that variable ends.
    Acquire(Accessor),
    Hold(Accessor),
    Release(Accessor),
    Use(Touch),
    /// USM is freed, with a queue of this context.
    Free(Touch, Context),
    /// A use by code out of sight, which may be able to reach device memory.
    Pass(Touch),
    /// The program throws or exits.
    Abort,
    /// The top of a loop's body, with a term older than all those in it.
    Enter(LoopId, Term),
    Leave(LoopId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A queue, an event or a list of events. If it is unknown, it may be any.
    Handle(Term),
    Queue(QueueId),
    Command(CommandId),
    /// A host accessor, or the end of a buffer.
    Buffers,
    /// The queues that dpct or syclcompat made.
    Library,
    /// The queues that have escaped.
    Outside,
    Everything,
}

impl Host {
    /// Records that `rules` could not be decided for this host code.
    pub fn undecided(&self, rules: Rules, cause: Cause, loc: Loc) {
        self.ledger.record(rules, cause, loc);
    }

    pub fn add_input(&mut self, terms: &Terms, term: Term, is_free: bool) {
        if let Some(key) = terms.key(term) {
            self.inputs.entry(key).or_insert(Input { object: None, is_free });
        }
    }

    pub fn add_origin(&mut self, terms: &Terms, whole: Term, part: Term) {
        self.wholes.extend(terms.key(part).zip(terms.key(whole)).filter(|(part, whole)| part != whole));
    }

    /// A key, and then those of the objects that its unknown came from.
    pub fn origins(&self, key: Option<u64>) -> impl Iterator<Item = u64> {
        std::iter::successors(key, |part| self.wholes.get(part).copied()).take(MOST_ADDRESS_STEPS)
    }

    /// A part of an input is one too.
    pub fn add_part(&mut self, terms: &Terms, whole: Term, part: Term) {
        self.add_origin(terms, whole, part);
        if let Some(input) = terms.key(whole).and_then(|key| self.inputs.get(&key)) {
            self.add_input(terms, part, input.is_free);
        }
    }

    pub fn is_free(&self, key: u64) -> bool {
        self.inputs.get(&key).is_some_and(|input| input.is_free)
    }

    pub fn is_input(&self, key: u64) -> bool {
        self.inputs.contains_key(&key)
    }

    pub fn is_given(&self, terms: &Terms, term: Term) -> bool {
        terms.key(term).is_some_and(|key| self.is_input(key))
    }

    pub fn object(&self, terms: &Terms, term: Term) -> Option<Object> {
        self.objects.get(&term).copied().or_else(|| self.inputs.get(&terms.key(term)?)?.object)
    }

    /// Says what a term stands for; for an input, what every read of it does.
    pub fn define(&mut self, terms: &Terms, term: Term, object: Object) {
        match terms.key(term).and_then(|key| self.inputs.get_mut(&key)) {
            Some(input) if !self.objects.contains_key(&term) => input.object = Some(object),
            _ => self.define_only(term, object),
        }
    }

    pub fn define_only(&mut self, term: Term, object: Object) {
        self.objects.insert(term, object);
    }

    /// The unknown that an address is an offset from: in the second iteration of `lap`, and the first of other loops.
    pub fn start(&self, terms: &Terms, address: Term, lap: Option<LoopId>) -> Option<Term> {
        terms
            .key(address)
            .map(|_| address)
            .or_else(|| self.start_within(terms, address, lap, &mut { MOST_ADDRESS_STEPS }))
    }

    fn start_within(&self, terms: &Terms, address: Term, lap: Option<LoopId>, fuel: &mut usize) -> Option<Term> {
        *fuel = fuel.checked_sub(1)?;
        let mut start = |inner: Term, lap| self.start_within(terms, inner, lap, fuel);
        let agree = |a: Term, b: Term| {
            let is_one_input = self.is_given(terms, a) && terms.key(a) == terms.key(b);
            (a == b
                || is_one_input
                || self.region_of(terms, a).is_some_and(|region| Some(region) == self.region_of(terms, b)))
            .then_some(a)
        };
        match terms[address].op {
            Op::Symbol(_) => Some(address),
            Op::Carried { of, next: Some(next), .. } if lap == Some(of) => start(next, None),
            Op::Exit(id, value) => agree(start(value, lap)?, start(value, Some(id))?),
            Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => match (terms.integer(a), terms.integer(b)) {
                (Some(0), _) => start(b, lap),
                (_, Some(0)) => start(a, lap),
                _ => agree(start(a, lap)?, start(b, lap)?),
            },
            _ => start(self.pointer_in(terms, address)?, lap),
        }
    }

    /// The pointer that an address is one step away from.
    pub fn pointer_in(&self, terms: &Terms, address: Term) -> Option<Term> {
        match terms[address].op {
            // An unknown on the left may be a map, and the pointer its key.
            Op::Binary(BinaryOp::Add, offset, pointer)
                if terms.key(offset).is_none() && self.region_of(terms, pointer).is_some() =>
            {
                Some(pointer)
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, pointer, _) | Op::Carried { first: pointer, .. } => Some(pointer),
            Op::Part(pointer, _) | Op::Apply(_, pointer) | Op::Exit(_, pointer) => Some(pointer),
            _ => None,
        }
    }

    /// The fields and rows on the way to an address, innermost first. A row has the key 0.
    pub fn parts(&self, terms: &Terms, address: Term) -> impl Iterator<Item = (Term, u64)> {
        let chain = std::iter::successors(Some(address), |&outer| self.pointer_in(terms, outer));
        chain
            .take(MOST_ADDRESS_STEPS)
            .filter_map(|part| if let Op::Part(_, key) = terms[part].op { Some((part, key)) } else { None })
    }

    pub fn region_of(&self, terms: &Terms, start: Term) -> Option<RegionId> {
        if let Object::Pointer(region) | Object::Container { region, .. } = self.object(terms, start)? {
            Some(region)
        } else {
            None
        }
    }

    pub fn region(&self, terms: &Terms, address: Term, lap: Option<LoopId>) -> Option<RegionId> {
        self.region_of(terms, self.start(terms, address, lap)?)
    }

    /// The region of an address that lies in it whichever way the branches and loops before it went.
    pub fn sure_region(&self, terms: &Terms, address: Term) -> Option<RegionId> {
        let region = self.region(terms, address, None)?;
        let mut pending = vec![address];
        for _ in 0..MOST_ADDRESS_STEPS {
            let Some(term) = pending.pop() else { return Some(region) };
            match terms[term].op {
                _ if self.region(terms, term, None) != Some(region) => return None,
                Op::Symbol(_) => {}
                Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => pending.extend([a, b]),
                Op::Carried { next: Some(next), .. } if self.region(terms, next, None) != Some(region) => return None,
                _ => pending.push(self.pointer_in(terms, term)?),
            }
        }
        None
    }

    /// Every queue and event that a value may be or hold. Anything else is [`Object::Unknown`].
    pub fn handles(&self, terms: &Terms, value: Term) -> SmallVec<[Object; 2]> {
        let (mut pending, mut found) = (SmallVec::<[Term; 8]>::from_elem(value, 1), SmallVec::new());
        let mut seen = SmallVec::<[Term; 16]>::new();
        while let Some(term) = pending.pop() {
            if seen.len() > MOST_HANDLE_TERMS {
                found.push(Object::Unknown);
                break;
            } else if seen.contains(&term) {
                continue;
            }
            seen.push(term);
            match (self.object(terms, term), terms[term].op) {
                (Some(handle @ (Object::Queue(_) | Object::Event(_))), _) => found.push(handle),
                (
                    Some(Object::OtherEvent | Object::Reduction(..) | Object::Properties { .. } | Object::Context(_)),
                    _,
                )
                | (_, Op::Const(_)) => {}
                (_, Op::Select(_, a, b) | Op::Written { new: a, old: b, .. }) => pending.extend([a, b]),
                (_, Op::Carried { first, next, .. }) => pending.extend(next.into_iter().chain([first])),
                (_, Op::Exit(_, inner)) => pending.push(inner),
                _ => match self.region(terms, term, None).and_then(|region| self.regions[region.0].events.as_ref()) {
                    Some(events) => pending.extend_from_slice(events),
                    None => found.push(Object::Unknown),
                },
            }
        }
        found
    }

    pub fn name(&self, terms: &Terms, region: RegionId) -> Option<Symbol> {
        let region = &self.regions[region.0];
        region.name.or(terms[region.start].name.map(|name| name.name))
    }
}
