//! Whether a kernel, or its launch, counts on a sub-group size that it may not get.
//!
//! A 32 in the source proves nothing: it is as often a tile or a word. Each check here looks at how
//! lanes are *used*, and asks whether that works at some size and fails at one that the kernel can get.

mod arithmetic;
mod contrast;
mod cuts;
mod grid;
mod lanes;
mod lockstep;
mod notes;
mod reach;
mod scratch;
mod shape;
mod whole;
mod writers;

use self::arithmetic::Arithmetic;
use self::contrast::decide;
use self::notes::definitions;
pub use self::reach::ladder_length;
pub use self::shape::shape_fault;
use self::shape::{one_sub_group, ragged};
use crate::coverage::{Cause, Rules};
use crate::ir::kernel::{Entry, Pin};
use crate::ir::term::{Deps, PathId};
use crate::solve::{Affected, Subject};
use crate::source::{Loc, Span};
use crate::syntax::ast::BinaryOp;
use crate::witness::Witness;

/// The sizes that code is written for.
const USUAL_WIDTHS: [u32; 4] = [32, 64, 16, 8];

/// A kernel that relies on a width which its launch does not guarantee.
#[derive(Clone, Debug)]
pub struct Reliance {
    pub launch: Loc,
    /// The name of the kernel's own function; for a lambda, its `[`.
    pub kernel: Option<Loc>,
    /// The size that it is pinned to, and the attribute.
    pub pin: Option<(u32, Option<Loc>)>,
    /// Never empty.
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub assumption: Assumption,
    /// The size at which it works.
    pub width: u32,
    pub breaks: Affected,
    pub at: Loc,
    pub notes: Vec<Note>,
    pub witness: Witness,
}

/// How a kernel relies on a width, most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    /// A loop's step is a share of the width, and rounds to zero.
    Stall,
    /// A shuffle reads a lane that does not exist.
    Reach,
    /// Work-items hand values over in local memory with no barrier that spans them.
    Lockstep,
    /// No member of some sub-group stores its result.
    LostResult,
    /// Results that should be apart are merged, overwritten or counted twice.
    MixedResults,
    /// One sub-group gathers the results of all, and has too few lanes for it.
    Relay,
    /// A scan by shuffles stops before it has crossed the sub-group.
    ShortScan,
    /// A constant is taken for the last lane.
    LastLane,
    /// Lanes step through data by a fixed width.
    Stride,
    /// Ids are split into a "warp" and a "lane" by a fixed width.
    Numbering,
}

impl Assumption {
    /// Whether a ladder of the wrong length is enough to cause it.
    pub fn is_of_fold(self) -> bool {
        matches!(self, Assumption::Reach | Assumption::LostResult | Assumption::MixedResults)
    }
}

/// A launch whose ranges count on a sub-group size.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub fault: LaunchFault,
    pub launch: Loc,
    pub at: Loc,
    pub notes: Vec<Note>,
    pub witness: Witness,
}

#[derive(Clone, Debug)]
pub enum LaunchFault {
    /// The grid is too small past the `assumed` size. `losses` are the percentages of work never done, by
    /// size. When the host asks the device, they are for one that offers `offered`.
    Grid { assumed: u32, losses: Vec<(u32, u32)>, offered: Option<&'static [u32]>, remedy: Option<Remedy> },
    /// Memory has `slots` elements, and at `size` the sub-groups write `needed`. The figures are for an
    /// `example` work-group when its size is not fixed.
    Scratch { slots: i64, size: u32, needed: i64, example: Option<usize> },
    /// The work-group is made as large as a size that the device lists, and is then taken for one sub-group.
    OneSubGroup { breaks: Affected },
    /// The work-group's shape cuts sub-groups of `pinned` lanes down to `lanes`, everywhere or only where rows split.
    Shape { shape: [i64; 3], pinned: u32, lanes: usize, only_split_rows: bool },
}

/// A new operand for the operation that sizes a grid, with which it covers the work at every size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remedy {
    pub operator: BinaryOp,
    pub is_left: bool,
    pub operand: i64,
    /// The size that the grid is then made for.
    pub widest: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// Where a constant in the width is defined.
    Definition(Span),
    Arithmetic(Loc),
    Loop(Loc),
    Collective(Loc),
    /// A call on the way from the kernel to a collective.
    Call(Loc),
    Store(Loc),
    Load(Loc),
    /// The index that each sub-group takes, and the test that bounds it.
    Index(Loc),
    DeviceSize(Loc),
    Scratch(Loc),
    Shape(Loc),
    Pin(Loc),
}

/// A required size.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub size: u32,
    pub attribute: Loc,
    pub entry: Entry,
    /// The host asks the device before it launches.
    pub is_queried: bool,
    /// The preprocessor gives other back ends something else.
    pub is_for_spirv: bool,
    pub notes: Vec<Note>,
}

#[derive(Default)]
pub struct Findings {
    pub reliance: Option<Reliance>,
    pub mismatches: Vec<Mismatch>,
}

/// The test by which the host chooses this launch for the device.
fn device_test(subject: &Subject) -> Option<Loc> {
    let terms = subject.terms;
    let mut tests = terms.conditions(subject.kernel.root, PathId::ROOT);
    tests.find(|&test| terms.depends(test, Deps::DEVICE)).map(|test| terms[test].loc)
}

pub fn requirement(subject: &Subject, per_back_end: &[Span]) -> Option<Requirement> {
    let (kernel, is_queried) = (subject.kernel, device_test(subject).is_some());
    let pin = kernel.pin?;
    let attribute = pin.loc?;
    let bears_on_it = |span: &Span| span.contains(attribute.site) || attribute.site.contains(*span);
    Some(Requirement {
        size: subject.pinned()?,
        attribute,
        is_for_spirv: per_back_end.iter().any(bears_on_it),
        entry: kernel.entry,
        is_queried,
        notes: definitions(subject, pin.size),
    })
}

pub fn examine(subject: &Subject) -> Findings {
    let kernel = subject.kernel;
    let Entry::Launch { call: launch, range, .. } = kernel.entry else { return Findings::default() };
    if !subject.runs_on_a_target() {
        return Findings::default();
    }
    let asks_sub_group = |term| subject.terms.depends(term, Deps::GEOMETRY);
    let has_lanes = kernel.sub_group_collectives().next().is_some()
        || kernel
            .hand_overs(subject.terms)
            .any(|access| subject.terms[access.address].block.is_some() || asks_sub_group(access.address));
    if !has_lanes || subject.is_size_hidden() {
        if let Some(Pin { size, loc: Some(loc) }) =
            kernel.pin.filter(|_| kernel.sub_group_collectives().next().is_some())
        {
            let name =
                subject.terms.reachable([size], |_| true).into_iter().find_map(|it| subject.terms.unseen_name(it));
            let unknown = Cause::Unsupported("a required sub-group size whose value is out of sight");
            subject.undecided(Rules::WIDTH, name.map_or(unknown, Cause::UndefinedMacro), loc);
        }
        return Findings::default();
    }
    let arithmetic = Arithmetic::of(subject);
    // It costs little, so it comes before the checks that may use up the kernel's budget.
    let cut = shape_fault(subject);
    let mut evidence = [
        reach::evidence(subject, &arithmetic),
        lockstep::evidence(subject),
        writers::evidence(subject),
        scratch::relays(subject),
        arithmetic.evidence(),
    ]
    .concat();
    evidence.sort_by_key(|evidence| (evidence.assumption, std::cmp::Reverse(evidence.width)));
    let pin = kernel.pin.and_then(|pin| pin.loc).map(Note::Pin);
    let by_shape = one_sub_group(subject, launch, &mut evidence);
    let mut mismatches = [grid::mismatches(subject, launch), scratch::overflows(subject, launch)].concat();
    mismatches.extend(
        evidence.is_empty().then(|| cut.or_else(|| decide(subject, || ragged(&arithmetic, launch, range)))).flatten(),
    );
    mismatches.extend(by_shape);
    mismatches.iter_mut().for_each(|mismatch| mismatch.notes.extend(pin));
    let widths: Vec<u32> = evidence.iter().map(|evidence| evidence.width).chain(subject.pinned()).collect();
    if let Some(first) = evidence.first_mut() {
        first.notes.extend(device_test(subject).filter(|_| kernel.pin.is_none()).map(Note::DeviceSize));
        first.notes.extend(arithmetic.uses(&widths));
        first.notes.extend(arithmetic.queried_widths());
        first.notes.extend(kernel.pin.into_iter().flat_map(|pin| definitions(subject, pin.size)));
    }
    let pin = subject.pinned().zip(kernel.pin.map(|pin| pin.loc));
    let kernel = kernel.reached.first().map(|first| first.function.loc);
    Findings { reliance: (!evidence.is_empty()).then_some(Reliance { launch, kernel, pin, evidence }), mismatches }
}
