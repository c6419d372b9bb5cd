//! Witnesses: concrete launches in which a fault shows.
//!
//! A term's [`Deps`] only say what it may depend on. To know whether `id / 32 < rows` really splits a
//! sub-group, unknowns are given sample values that satisfy the host's own checks, and the term is
//! evaluated for every member of a work-group. No witness, no advisory. Sampling is seeded and bounded, and
//! the guards that chance does not meet are solved.

mod aim;
pub mod goals;
pub mod player;
mod question;
mod sample;
mod search;
mod verdict;
mod witness;
mod world;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use question::{Leaf, Question};
pub use witness::named;
pub use world::item::{Example, Grid, Overrides, inputs, spread, unknowns};
pub use world::{Lanes, Point, World};

use self::question::Check;
use self::verdict::Inquiry;
use crate::api::devices::{DEVICES, Device, Targets};
use crate::coverage::{Budget, Cause, Rules};
use crate::ir::host::Host;
use crate::ir::kernel::{Entry, Kernel};
use crate::ir::term::{Deps, Num, Op, PathId, Term, Terms};
use crate::limits::Limit;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp::{Ge, Gt, Le, Lt};

const WARP: u32 = 32;

/// How a device divides a work-group into sub-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub size: u32,
    /// The sizes that the device lists.
    pub offered: &'static [u32],
    /// A sub-group ends where a row of the work-group ends.
    pub splits_rows: bool,
}

impl Geometry {
    fn on(device: Option<&'static Device>, size: u32) -> Geometry {
        Geometry { size, offered: device.map_or(&[WARP], |device| device.sub_group_sizes), splits_rows: false }
    }
}

/// What the kernels under one root all ask of its host code.
#[derive(Default)]
pub struct HostMemo {
    /// The results of loops, by term and inputs.
    loops: RefCell<FxHashMap<(Term, u64), Num>>,
    checks: RefCell<FxHashMap<(Term, bool), Option<Check>>>,
    leaves: RefCell<FxHashMap<Term, Rc<[Leaf]>>>,
    cones: goals::Cones,
    /// By a hash of the conditions for which no sample was found, the tests that were in the way.
    refused: RefCell<FxHashMap<u64, Vec<Term>>>,
}

/// A kernel, with what is needed to ask questions about it.
pub struct Subject<'k> {
    pub terms: &'k Terms,
    pub kernel: &'k Kernel,
    pub host: &'k Host,
    pub targets: &'k Targets,
    host_memo: &'k HostMemo,
    host_checks: OnceCell<Vec<Check>>,
    /// The host's tests that samples need not pass, and those that they have failed to.
    waived: FxHashSet<Term>,
    unmet: RefCell<FxHashSet<Term>>,
    /// How many samples in a row were not found.
    failures: Cell<u32>,
    chosen_device: OnceCell<Option<&'static Device>>,
    inquiry: Cell<Inquiry>,
    traffic: OnceCell<player::Traffic>,
    budget: Budget,
}

impl<'k> Subject<'k> {
    pub fn new(
        terms: &'k Terms,
        (kernel, host): (&'k Kernel, &'k Host),
        targets: &'k Targets,
        host_memo: &'k HostMemo,
    ) -> Subject<'k> {
        Subject {
            terms,
            kernel,
            host,
            traffic: OnceCell::new(),
            targets,
            host_memo,
            host_checks: OnceCell::new(),
            waived: FxHashSet::default(),
            unmet: RefCell::default(),
            failures: Cell::new(0),
            chosen_device: OnceCell::new(),
            inquiry: Cell::default(),
            budget: kernel.ledger.budget(Limit::KERNEL_VALUES, Rules::KERNEL, kernel.entry.loc()),
        }
    }

    /// The same kernel without the host's tests that no sample has passed, if there are any. It has more inputs than the
    /// real one, so what is clean here is clean there. A fault here has no witness.
    pub fn relaxed(&self) -> Option<Subject<'k>> {
        let unmet = self.unmet.borrow();
        self.host_checks().iter().find(|check| unmet.contains(&check.test))?;
        let waived = self.waived.union(&unmet).copied().collect();
        Some(Subject { waived, ..Subject::new(self.terms, (self.kernel, self.host), self.targets, self.host_memo) })
    }

    /// Records that `rules` could not be decided for this kernel.
    pub fn undecided(&self, rules: Rules, cause: Cause, loc: Loc) {
        self.kernel.ledger.record(rules, cause, loc);
    }

    fn spend(&self, values: u64) {
        self.budget.spend(values);
    }

    pub fn spent(&self) -> u64 {
        self.budget.spent()
    }

    /// Whether questions about this kernel have gone unanswered for want of fuel.
    pub fn is_exhausted(&self) -> bool {
        self.budget.is_exhausted()
    }

    /// The size that the kernel requires, if it is a known one.
    pub fn pinned(&self) -> Option<u32> {
        let size = self.terms.integer(self.kernel.pin?.size)?;
        u32::try_from(size).ok().filter(|size| (1..=1024).contains(size))
    }

    /// Whether the sub-group size is chosen out of sight: by a pin with no known value, an unseen launch, or a vendor.
    pub fn is_size_hidden(&self) -> bool {
        let is_alone = matches!(self.kernel.entry, Entry::Alone(_));
        self.pinned().is_none() && (self.kernel.pin.is_some() || is_alone || self.is_for_one_vendor())
    }

    /// Whether the unknown with this key is itself a side of the work-group.
    pub fn is_side(&self, key: u64) -> bool {
        self.kernel.local.iter().any(|&extent| self.terms.key(self.terms.bare(extent)) == Some(key))
    }

    /// Whether a side of the work-group is computed from the unknown with this key.
    fn shapes_work_group(&self, key: u64) -> bool {
        self.kernel.local.iter().any(|&extent| self.leaves(extent).contains(&Leaf::Symbol(key)))
    }

    /// Whether the host picks this launch by the device's make, which settles the size out of sight.
    pub fn is_for_one_vendor(&self) -> bool {
        let terms = self.terms;
        let is_about_make = |step: PathId| {
            // To check an index against the length of a list that is sorted by make rules no make out.
            let is_check = terms[step].reason.is_check();
            let is_bound = |term: Term| is_check && matches!(terms[term].op, Op::Binary(Lt | Le | Gt | Ge, ..));
            let counts = |term: Term| terms.depends(term, Deps::VENDOR) && !is_bound(term);
            let test = terms[step].condition;
            counts(test) && terms.reachable([test], counts).into_iter().any(|term| terms.key(term).is_some())
        };
        terms.steps(self.kernel.root, PathId::ROOT).any(is_about_make)
    }

    /// The work-group's shape, if it is constant.
    pub fn shape(&self) -> Option<[i64; 3]> {
        let [z, y, x] = self.kernel.local.map(|extent| self.terms.integer(extent));
        Some([z?, y?, x?])
    }

    /// Whether a term's value is fixed by the source, the ids and the device.
    pub fn is_decided(&self, term: Term) -> bool {
        let open = if self.shape().is_some() { Deps::UNKNOWN } else { Deps::UNKNOWN | Deps::LOCAL_RANGE };
        !self.terms.depends(term, open)
    }

    /// Whether a term is decided, or is a choice at run time among values that are.
    pub fn is_choice(&self, term: Term) -> bool {
        let terms = self.terms;
        let (mut pending, mut seen) = (vec![term], FxHashSet::default());
        while let Some(term) = pending.pop() {
            match terms[term].op {
                _ if self.is_decided(term) || !seen.insert(term) => {}
                _ if terms.depends(term, Deps::UNSEEN | Deps::DATA) => return false,
                Op::Select(test, a, b) | Op::Written { guard: test, new: a, old: b, .. }
                    if !terms.depends(test, Deps::LOCAL_RANGE) =>
                {
                    pending.extend([a, b])
                }
                op @ (Op::Binary(..) | Op::Apply(..) | Op::Carried { .. }) => pending.extend(terms.operands(op)),
                _ => return false,
            }
        }
        true
    }

    /// Sub-groups of one size that run on from row to row, on a target that offers the size.
    pub fn geometry(&self, size: u32) -> Geometry {
        let chosen = self.chosen_device().filter(|device| device.sub_group_sizes.contains(&size));
        Geometry::on(chosen.or_else(|| self.targets.offering(size).first().copied()), size)
    }

    /// The geometry for a check that needs only one.
    pub fn usual_geometry(&self) -> Geometry {
        let largest = self.chosen_device().and_then(|device| device.sub_group_sizes.last().copied());
        self.geometry(self.pinned().or(largest).unwrap_or(WARP))
    }

    /// The target that the host's tests of the device ask for, unless the first that offers a warp passes them.
    pub fn chosen_device(&self) -> Option<&'static Device> {
        *self.chosen_device.get_or_init(|| {
            let (question, usual) = (self.ask_of_device()?, self.pinned().unwrap_or(WARP));
            let passes = |device, size| question.accepts(Geometry::on(device, size));
            if passes(self.targets.offering(usual).first().copied(), usual) {
                return None;
            }
            let offering = self.pinned().map_or_else(|| self.targets.0.clone(), |size| self.targets.offering(size));
            let passing = offering.into_iter().filter(|&device| passes(Some(device), device.sub_group_sizes[0]));
            passing.min_by_key(|device| device.sub_group_sizes.len())
        })
    }

    /// Whether some target offers the size that the kernel requires.
    pub fn runs_on_a_target(&self) -> bool {
        self.pinned().is_none_or(|size| !self.targets.offering(size).is_empty())
    }

    /// The geometries that the kernel can get, by size. Devices are told apart only where `deps` or,
    /// with `by_rows`, the work-group's shape can tell them apart.
    pub fn geometries(&self, deps: Deps, by_rows: bool) -> Vec<Possible> {
        let mut possible: Vec<Possible> = Vec::new();
        for size in self.pinned().map_or_else(|| self.targets.sizes(), |size| vec![size]) {
            let plain = self.geometry(size);
            let rows_matter =
                by_rows && self.shape().is_some_and(|[z, y, x]| x % i64::from(size) != 0 && (z, y) != (1, 1));
            for device in self.targets.offering(size) {
                let offered = if deps.contains(Deps::DEVICE) { device.sub_group_sizes } else { plain.offered };
                let geometry = Geometry { size, offered, splits_rows: rows_matter && device.splits_rows };
                match possible.iter_mut().find(|known| known.geometry == geometry) {
                    Some(known) => known.devices.push(device),
                    None => possible.push(Possible { geometry, devices: vec![device] }),
                }
            }
        }
        possible
    }
}

/// A geometry, with the targets that have it.
#[derive(Clone, Debug)]
pub struct Possible {
    pub geometry: Geometry,
    pub devices: Vec<&'static Device>,
}

/// Where a fault shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Affected {
    /// Ascending.
    pub sizes: Vec<u32>,
    pub devices: Vec<&'static Device>,
}

impl Affected {
    /// `None` if there is nowhere.
    pub fn of<'p>(failing: impl IntoIterator<Item = &'p Possible>) -> Option<Affected> {
        let failing: Vec<&Possible> = failing.into_iter().collect();
        let mut sizes: Vec<u32> = failing.iter().map(|possible| possible.geometry.size).collect();
        sizes.dedup();
        let devices = DEVICES.iter().filter(|device| failing.iter().any(|possible| possible.devices.contains(device)));
        (!sizes.is_empty()).then(|| Affected { sizes, devices: devices.collect() })
    }
}
