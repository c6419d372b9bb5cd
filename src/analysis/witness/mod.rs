//! Witnesses: concrete launches in which a fault shows.
//!
//! A term's [`Deps`] only say what it may depend on. To know whether `id / 32 < rows` really splits a
//! sub-group, unknowns are given sample values that satisfy the host's own checks, and the term is
//! evaluated for every member of a work-group. No witness, no advisory. Sampling is seeded, and bounded.

mod question;
mod sample;
mod search;
mod world;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use question::Question;
pub use world::{Lanes, Point, TRACKED_ITERATIONS, World};

use self::question::Leaf;
use super::term::{Deps, Term, Terms};
use super::trace::Kernel;
use crate::sycl::devices::Targets;

/// How many values may be computed for all the questions about one kernel.
const KERNEL_FUEL: u64 = 400_000_000;

/// How a device divides a work-group into sub-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub size: u32,
    /// The sizes that the device lists.
    pub offered: &'static [u32],
    /// A sub-group ends where a row of the work-group ends.
    pub splits_rows: bool,
}

/// A kernel, with what is needed to ask questions about it.
pub struct Subject<'k> {
    pub terms: &'k Terms,
    pub kernel: &'k Kernel,
    pub targets: &'k Targets,
    leaves: RefCell<FxHashMap<Term, Rc<[Leaf]>>>,
    spent: Cell<u64>,
}

impl<'k> Subject<'k> {
    pub fn new(terms: &'k Terms, kernel: &'k Kernel, targets: &'k Targets) -> Subject<'k> {
        Subject { terms, kernel, targets, leaves: RefCell::default(), spent: Cell::new(0) }
    }

    /// Whether questions about this kernel have gone unanswered for want of fuel.
    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > KERNEL_FUEL
    }

    /// The size that the kernel requires, if it is a known one.
    pub fn pinned(&self) -> Option<u32> {
        let size = self.terms.integer(self.kernel.pin?.size)?;
        u32::try_from(size).ok().filter(|size| (1..=1024).contains(size))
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

    /// Sub-groups of one size, on the first target that offers it.
    pub fn geometry(&self, size: u32) -> Geometry {
        let offered = self.targets.offering(size).first().map_or(&[32][..], |device| device.sub_group_sizes);
        Geometry { size, offered, splits_rows: false }
    }

    /// The geometries that the kernel can get. Devices are told apart only when `deps` says that it matters.
    pub fn geometries(&self, deps: Deps) -> Vec<Geometry> {
        let mut geometries = Vec::new();
        for size in self.pinned().map_or_else(|| self.targets.sizes(), |size| vec![size]) {
            let first = self.geometry(size);
            geometries.push(first);
            for device in self.targets.offering(size).into_iter().filter(|_| deps.contains(Deps::DEVICE)) {
                let other = Geometry { offered: device.sub_group_sizes, ..first };
                geometries.extend((!geometries.contains(&other)).then_some(other));
            }
        }
        geometries
    }
}

/// The distinct sizes of some geometries, which come in order of size.
pub fn sizes(geometries: impl IntoIterator<Item = Geometry>) -> Vec<u32> {
    let mut sizes: Vec<u32> = geometries.into_iter().map(|geometry| geometry.size).collect();
    sizes.dedup();
    sizes
}
