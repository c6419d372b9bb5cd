//! What is played: the accesses and barriers in focus as a tree of loops, with the stores that their loads depend on.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Views;
use super::slice::{Code, Loops, Node, Slice, Slot};
use crate::ir::address::{self, Link};
use crate::ir::host::RegionId;
use crate::ir::kernel::{Access, Sync};
use crate::ir::term::{Deps, LoopId, PathId, Reason, Term, Type};
use crate::solve::{Question, Subject};
use crate::syntax::ast::Ident;

/// What a check wants to see. Accesses are named by their positions in the kernel.
#[derive(Clone, Copy)]
pub struct Focus<'f> {
    pub accesses: &'f [usize],
    /// The stores whose values it needs.
    pub values: &'f [usize],
    pub syncs: bool,
    pub grant: Grant,
}

/// The tests that a script takes to pass.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Grant {
    #[default]
    Nothing,
    /// Those on data that the whole work-group reads alike.
    SharedData,
    /// Those on data and on sizes, which leaves only the [selectors](Subject::selectors).
    DataAndSizes,
}

impl Grant {
    pub fn covers(self, subject: &Subject, test: Term) -> bool {
        match self {
            Grant::Nothing => false,
            Grant::SharedData => subject.terms[test].deps & (Deps::DATA | Deps::VARYING) == Deps::DATA,
            Grant::DataAndSizes => !subject.is_selector(test),
        }
    }
}

impl<'f> Focus<'f> {
    pub fn on(accesses: &'f [usize]) -> Focus<'f> {
        Focus { accesses, values: &[], syncs: false, grant: Grant::Nothing }
    }
}

/// A set of regions by number, in which all from the 64th on are one.
pub type Regions = u64;

/// A block of local memory, or what one pointer from the host points into.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub root: Term,
    pub is_local: bool,
    pub allocation: Option<RegionId>,
    /// Offsets are real bytes. Otherwise the size of its elements is unknown, and they are given a nominal one.
    pub counts_bytes: bool,
    pub extent: Option<Extent>,
}

/// The size that the program states for a region.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub(super) bytes: Slot,
    /// The size of the elements that it is declared with.
    pub element: i64,
    pub loc: crate::source::Loc,
}

#[derive(Debug)]
pub struct Use<'k> {
    pub access: &'k Access,
    pub position: usize,
    /// The bytes that it covers, and the size of the cells in which its regions are kept.
    pub size: i64,
    pub grain: i64,
    /// The regions that it may lie in, or in a view of.
    pub regions: Regions,
    /// The variable that the kernel indexes.
    pub name: Option<Ident>,
    pub(super) is_watched: bool,
    /// It is a store that some load in the slice may read.
    pub(super) is_kept: bool,
    pub(super) active: Slot,
    pub(super) address: Slot,
    pub(super) indices: Vec<Slot>,
    pub(super) stored: Option<Slot>,
    pub(super) result: Option<Slot>,
}

pub(super) enum Step<'k> {
    Use(usize),
    Sync(&'k Sync, Slot),
    Loop(usize),
}

/// A variable that a loop changes. A `counter` changes by the same amount each time.
pub(super) struct Recurrence {
    pub slot: Slot,
    pub first: Slot,
    pub next: Slot,
    pub is_counter: bool,
}

pub struct Repeat {
    pub id: LoopId,
    /// It holds a barrier or a collective that some iterations may pass by.
    pub has_changing_sync: bool,
    /// The tests that decide so turn at most once, so its first and last iterations show both ways.
    pub(super) has_monotone_syncs: bool,
    /// The regions that it stores to.
    pub(super) stored: Regions,
    /// Those of them in which the places change from one iteration to the next, or may.
    pub swept: Regions,
    /// An address in it, or a test other than its own, changes from one iteration to the next.
    pub moves: bool,
    pub(super) has_changing_test: bool,
    pub(super) entry: Slot,
    pub(super) alive: Slot,
    pub(super) stays: Slot,
    /// `stays` follows from counters alone, and once it fails it fails for good.
    pub(super) is_counted: bool,
    pub(super) recurrences: Vec<Recurrence>,
    /// Each value after the loop, with the one in the loop that it is taken from.
    pub(super) exits: Vec<(Slot, Slot)>,
}

pub struct Script<'k> {
    pub regions: Vec<Region>,
    pub(super) uses: Vec<Use<'k>>,
    pub(super) nodes: Vec<Node>,
    pub(super) loops: Vec<Repeat>,
    /// The steps of each loop, and last those of the kernel.
    pub(super) bodies: Vec<Vec<Step<'k>>>,
    pub(super) tests: FxHashMap<PathId, Slot>,
    pub(super) views: RefCell<Views>,
    pub(super) grant: Grant,
    /// The regions whose contents are used as indices.
    pub(super) tables: Regions,
    /// The terms that decide where accesses go, who makes them, and how large their regions are.
    pub addresses: Vec<Term>,
    pub conditions: Vec<Term>,
    pub sizes: Vec<Term>,
    /// A pointer in it holds only in the first iteration of one of the host's loops.
    needs_first_laps: bool,
    pub(super) has_ranked_inputs: bool,
}

pub(super) fn bit(number: usize) -> u64 {
    1 << number.min(63)
}

pub(super) fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..64 - set.leading_zeros() as usize).filter(move |number| set >> number & 1 == 1)
}

impl<'k> Script<'k> {
    pub fn new(subject: &Subject<'k>, focus: Focus) -> Script<'k> {
        let (kernel, mut slice) = (subject.kernel, Slice::new(subject, focus.grant));
        let rows = rows_named(subject, focus.accesses);
        let mut uses: FxHashMap<usize, Use> = FxHashMap::default();
        for &position in focus.accesses {
            let access = &kernel.accesses[position];
            let is_array = || {
                access.result.is_some_and(|result| matches!(result.ty(), Type::Address(_)))
                    && address::size(subject.terms, access.address) != Some(8)
            };
            if access.stored.is_some() || !rows.contains(&access.address) && !is_array() {
                let (name, indices) = address::spelling(subject.terms, access.address).unzip();
                let indices = indices.iter().flatten().map(|&index| slice.number(index)).collect();
                uses.insert(position, Use { name, indices, is_watched: true, ..slice.usage(position) });
            }
        }
        for position in focus.values {
            if let Some(used) = uses.get_mut(position) {
                used.stored = used.access.stored.map(|stored| slice.number(stored));
            }
        }
        let syncs = kernel.syncs.iter().filter(|_| focus.syncs);
        let syncs: Vec<(&Sync, Slot)> = syncs.map(|sync| (sync, slice.path(sync.path))).collect();
        add_memory(&mut slice, &mut uses, &syncs);
        let mut uses: Vec<Use> = uses.into_values().collect();
        uses.sort_unstable_by_key(|used| used.position);
        set_grains(&mut uses);
        let bodies = arrange(&mut slice, &uses, &syncs);
        let watched = || uses.iter().filter(|used| used.is_watched);
        let mut paths: Vec<PathId> = slice.tests.keys().copied().collect();
        paths.sort_unstable();
        Script {
            addresses: watched().map(|used| used.access.address).collect(),
            conditions: paths.into_iter().map(|step| subject.terms[step].condition).collect(),
            tables: uses.iter().fold(0, |tables, used| tables | slice.nodes[used.address].sources),
            grant: focus.grant,
            bodies,
            uses,
            ..Script::of(slice)
        }
    }

    /// The operations and loops of a slice, with no steps.
    pub(super) fn of(slice: Slice) -> Script<'k> {
        let (addresses, conditions, tables, views, grant, bodies, uses) = Default::default();
        Script {
            addresses,
            conditions,
            tables,
            views,
            grant,
            sizes: slice.sizes,
            regions: slice.regions,
            nodes: slice.nodes,
            loops: slice.loops,
            tests: slice.tests,
            needs_first_laps: slice.needs_first_laps,
            has_ranked_inputs: false,
            bodies,
            uses,
        }
    }

    /// Makes what memory holds follow from its [rank](Script::rank), so that an edited kernel gets the same.
    pub fn with_ranked_inputs(self) -> Script<'k> {
        Script { has_ranked_inputs: true, ..self }
    }

    /// How many of the regions were made before the one that holds an address.
    pub fn rank(&self, address: super::Address) -> Option<u64> {
        let root = self.region(address)?.root;
        Some(self.regions.iter().filter(|other| other.root < root).count() as u64)
    }

    /// The regions that a loop may store to.
    pub fn stores_in(&self, repeat: &Repeat) -> impl Iterator<Item = &Region> {
        self.regions.iter().enumerate().filter(|(number, _)| repeat.stored & bit(*number) != 0).map(|(_, it)| it)
    }

    /// The accesses in focus.
    pub fn watched(&self) -> impl Iterator<Item = &Use<'k>> {
        self.uses.iter().filter(|used| used.is_watched)
    }

    pub fn region(&self, address: super::Address) -> Option<&Region> {
        self.regions.get(address.region())
    }

    /// The question whose samples give a value to every unknown in the script, and in `more`.
    pub fn question<'s>(&self, subject: &'s Subject, more: &[Term]) -> Question<'s> {
        let mut question = subject.ask(&[], &[&self.addresses, &self.conditions, more].concat());
        question.first_laps = self.needs_first_laps;
        question
    }
}

/// The addresses of rows. To name a row looks like a load of it, and touches no memory.
fn rows_named(subject: &Subject, accesses: &[usize]) -> FxHashSet<Term> {
    let terms = subject.terms;
    let links = accesses.iter().flat_map(|&at| address::chain(terms, subject.kernel.accesses[at].address));
    links.filter_map(|outer| if let Link::Row(row) = address::link(terms, outer) { Some(row) } else { None }).collect()
}

/// Adds the loads in the slice that may read what the kernel stores, and those stores, until none is missing.
fn add_memory<'k>(slice: &mut Slice<'_, 'k>, uses: &mut FxHashMap<usize, Use<'k>>, syncs: &[(&Sync, Slot)]) {
    let kernel = slice.subject.kernel;
    let mut around: Vec<Option<LoopId>> = syncs.iter().map(|(sync, _)| sync.in_loop).collect();
    around.extend(uses.values().map(|used| used.access.in_loop));
    around.sort_unstable();
    let mut kept = FxHashSet::default();
    loop {
        around.dedup();
        around.drain(..).for_each(|innermost| drop(slice.nest(innermost)));
        slice.finish_loops();
        let Some((position, result)) = slice.loads.pop() else { return };
        uses.entry(position).or_insert_with(|| slice.usage(position)).result = Some(result);
        around.push(kernel.accesses[position].in_loop);
        for store in slice.stores_under(position).into_iter().filter(|&store| kept.insert(store)) {
            let used = uses.entry(store).or_insert_with(|| slice.usage(store));
            (used.is_kept, used.stored) = (true, used.access.stored.map(|stored| slice.number(stored)));
            around.push(used.access.in_loop);
        }
    }
}

/// Gives accesses that may share a region the largest cell that divides all their sizes.
fn set_grains(uses: &mut [Use]) {
    fn gcd(a: i64, b: i64) -> i64 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let (mut grains, mut changed) = ([0; 64], true);
    while std::mem::take(&mut changed) {
        for used in uses.iter_mut() {
            used.grain = members(used.regions).fold(used.size, |grain, region| gcd(grain, grains[region]));
            for region in members(used.regions) {
                changed |= std::mem::replace(&mut grains[region], used.grain) != used.grain;
            }
        }
    }
}

/// Puts each use and barrier in the body of its loop, in program order, and notes what each loop holds.
fn arrange<'k>(slice: &mut Slice<'_, 'k>, uses: &[Use<'k>], syncs: &[(&'k Sync, Slot)]) -> Vec<Vec<Step<'k>>> {
    let barriers = syncs.iter().map(|&(sync, active)| ((sync.position, false), Step::Sync(sync, active)));
    let accesses = uses.iter().enumerate().map(|(number, used)| ((used.position, true), Step::Use(number)));
    let mut steps: Vec<_> = barriers.chain(accesses).collect();
    steps.sort_by_key(|(order, _)| *order);
    let mut bodies: Vec<Vec<Step>> = (0..=slice.loops.len()).map(|_| Vec::new()).collect();
    for (_, step) in steps {
        let (innermost, path) = match step {
            Step::Use(number) => (uses[number].access.in_loop, uses[number].access.path),
            Step::Sync(sync, _) => (sync.in_loop, sync.path),
            Step::Loop(_) => unreachable!("loops are made here"),
        };
        let (mut body, changing) = (slice.loops.len(), changing_tests(slice, path));
        for number in slice.nest(innermost) {
            if !matches!(bodies[body].last(), Some(&Step::Loop(last)) if last == number) {
                bodies[body].push(Step::Loop(number));
            }
            let changes = changing & bit(number) != 0;
            let is_monotone = !changes || matches!(step, Step::Use(_)) || turns_once(slice, path, number);
            let repeat = &mut slice.loops[number];
            repeat.has_monotone_syncs &= is_monotone;
            repeat.has_changing_test |= changes;
            if let Step::Use(used) = step {
                let used = &uses[used];
                let moves = slice.nodes[used.address].loops & bit(number) != 0;
                let stored = if used.access.stored.is_some() { used.regions } else { 0 };
                (repeat.moves, repeat.stored) = (repeat.moves || moves, repeat.stored | stored);
                repeat.swept |= if moves || changes { stored } else { 0 };
            } else {
                repeat.has_changing_sync |= changes;
            }
            body = number;
        }
        bodies[body].push(step);
    }
    for number in 0..slice.loops.len() {
        slice.loops[number].is_counted = is_counted(slice, number);
    }
    bodies
}

/// The loops with whose iterations a test on a path changes, other than by deciding who stays in them.
fn changing_tests(slice: &Slice, path: PathId) -> Loops {
    let terms = slice.subject.terms;
    let changes = |step: PathId| {
        let node = &slice.nodes[*slice.tests.get(&step)?];
        let is_own = |number: usize| terms.passes(terms[slice.loops[number].id].back, step);
        let own = node.level.filter(|&number| is_own(number) || matches!(terms[step].reason, Reason::Alive(_)));
        Some(node.loops & !own.map_or(0, bit))
    };
    terms.steps(path, slice.subject.kernel.root).filter_map(changes).fold(0, |all, loops| all | loops)
}

/// Whether the tests on a path compare only what goes steadily up or down with a loop's counters.
fn turns_once(slice: &Slice, path: PathId, number: usize) -> bool {
    use crate::syntax::ast::BinaryOp::{Add, And, Div, Ge, Gt, Le, Lt, Mul, Or, Sub};
    let steps = slice.subject.terms.steps(path, slice.subject.kernel.root);
    let mut pending: Vec<Slot> = steps.filter_map(|step| slice.tests.get(&step).copied()).collect();
    let mut seen = FxHashSet::default();
    while let Some(slot) = pending.pop() {
        let node = &slice.nodes[slot];
        match node.code {
            _ if node.loops & bit(number) == 0 || !seen.insert(slot) => {}
            Code::Recurrence(..) if node.level == Some(number) => {
                if !slice.loops[number].recurrences.iter().any(|it| it.slot == slot && it.is_counter) {
                    return false;
                }
            }
            Code::Binary(Add | Sub | Mul | Div | Lt | Le | Gt | Ge | And | Or, ..)
            | Code::Apply(..)
            | Code::Select(..)
            | Code::Recurrence(..)
            | Code::Alive(_) => pending.extend(node.code.operands().into_iter().flatten()),
            _ => return false,
        }
    }
    true
}

fn is_counted(slice: &Slice, number: usize) -> bool {
    use crate::syntax::ast::BinaryOp::{Add, And, Div, Ge, Gt, Le, Lt, Mul, Shl, Shr, Sub};
    let repeat = &slice.loops[number];
    let (mut pending, mut seen) = (vec![repeat.stays], FxHashSet::default());
    while let Some(slot) = pending.pop() {
        match slice.nodes[slot].code {
            _ if slice.nodes[slot].level != Some(number) || !seen.insert(slot) => {}
            Code::Binary(Add | Sub | Mul | Div | Shl | Shr | Lt | Le | Gt | Ge | And, a, b, ..) => {
                pending.extend([a, b])
            }
            Code::Apply(_, a) => pending.push(a),
            _ if repeat.recurrences.iter().any(|it| it.slot == slot && it.is_counter) => {}
            _ => return false,
        }
    }
    true
}
