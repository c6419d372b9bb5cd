//! Uses of names that a migration leaves behind: approximate math, dpct, its comments, CUDA and old SYCL.
//!
//! Every fact is keyed by its place, so a header counts once however many units include it.

mod calls;
mod comments;
mod cuda;
mod deprecated;
mod helpers;
pub(super) mod library;
mod modernise;
mod ported;
mod precise;
pub(super) mod scopes;
pub(super) mod ty;
pub(super) mod types;
mod uses;
pub(super) mod walk;
pub(super) mod written;

use rustc_hash::{FxHashMap, FxHashSet};

pub use deprecated::DeprecatedUse;
pub use precise::Rewrite;

use crate::api::cuda::Feature;
use crate::api::dpct::{self, Replacement};
use crate::api::math::Approximation;
use crate::checks::Input;
use crate::sema::{Index, ScopeId};
use crate::source::{Loc, Span, Symbol};

#[derive(Clone, Debug)]
pub struct MathUse {
    pub function: Approximation,
    /// Where the last part of the name is written.
    pub name: Span,
    /// An argument that is a double before the call, or a cast, makes it a float.
    pub narrowed: Option<Loc>,
    /// The `using` or namespace alias through which the name is reached.
    pub introduced: Option<Loc>,
    pub rewrite: Option<Rewrite>,
    /// The compile flags would make the precise function native again.
    pub fast_math: bool,
}

#[derive(Clone, Debug)]
pub struct HelperUse {
    /// As messages write it: `dpct::dim3`, `dpct::device_ext::reset`, `dpct/dpct.hpp`.
    pub name: Symbol,
    pub kind: HelperKind,
    pub replacement: &'static Replacement,
}

impl HelperUse {
    /// A use of the function, type or namespace with this full name.
    fn named(full: &[Symbol], kind: HelperKind) -> HelperUse {
        let segments: Vec<&str> = full.iter().map(Symbol::as_str).collect();
        let replacement =
            if kind == HelperKind::Namespace { &dpct::NAMESPACE } else { dpct::helper(segments[0], &segments[1..]) };
        HelperUse { name: segments.join("::").as_str().into(), kind, replacement }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelperKind {
    Include,
    Namespace,
    /// A function, type or constant.
    Name,
    Method,
    Macro,
}

#[derive(Clone, Copy, Debug)]
pub struct CudaUse {
    pub name: Symbol,
    pub feature: &'static Feature,
    /// The `#include` of a header that was not found, and might define the name.
    pub unseen: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    math: FxHashMap<Loc, MathUse>,
    helpers: FxHashMap<Loc, HelperUse>,
    /// The number in each `DPCT1nnn`.
    comments: FxHashMap<Span, u16>,
    cuda: FxHashMap<Loc, CudaUse>,
    /// Places where a CUDA name is in order in some unit or configuration, which clears it in all.
    cuda_cleared: FxHashSet<Loc>,
    pub deprecated: deprecated::Deprecated,
}

/// The iterators have no fixed order.
impl Names {
    pub fn merge(&mut self, other: Names) {
        other.math.into_iter().for_each(|(loc, found)| self.add_math(loc, found));
        other.helpers.into_iter().for_each(|(loc, found)| self.add_helper(loc, found));
        other.cuda.into_iter().for_each(|(loc, found)| self.add_cuda(loc, found));
        self.comments.extend(other.comments);
        self.cuda_cleared.extend(other.cuda_cleared);
        self.deprecated.merge(other.deprecated);
    }

    pub fn math(&self) -> impl Iterator<Item = (Loc, &MathUse)> {
        self.math.iter().map(|(&loc, found)| (loc, found))
    }

    pub fn helpers(&self) -> impl Iterator<Item = (Loc, &HelperUse)> {
        self.helpers.iter().map(|(&loc, found)| (loc, found))
    }

    /// The place of each distinct use of dpct or syclcompat.
    pub fn dpct_uses(&self) -> impl Iterator<Item = Loc> {
        self.helpers.keys().copied()
    }

    pub fn comments(&self) -> impl Iterator<Item = (Span, u16)> {
        self.comments.iter().map(|(&span, &id)| (span, id))
    }

    pub fn cuda(&self) -> impl Iterator<Item = (Loc, &CudaUse)> {
        self.cuda.iter().filter(|(loc, _)| !self.cuda_cleared.contains(loc)).map(|(&loc, found)| (loc, found))
    }

    fn add_math(&mut self, loc: Loc, mut found: MathUse) {
        if let Some(known) = self.math.get_mut(&loc) {
            known.fast_math |= found.fast_math;
            known.rewrite.take_if(|rewrite| Some(&*rewrite) != found.rewrite.as_ref());
            (found.fast_math, found.rewrite) = (known.fast_math, known.rewrite.clone());
        }
        keep_least(&mut self.math, loc, found, |it| {
            (it.narrowed.is_none(), it.function.title(), offset(it.narrowed), offset(it.introduced))
        });
    }

    fn add_helper(&mut self, loc: Loc, found: HelperUse) {
        keep_least(&mut self.helpers, loc, found, |it| it.name.as_str());
    }

    fn add_cuda(&mut self, loc: Loc, found: CudaUse) {
        keep_least(&mut self.cuda, loc, found, |it| (it.unseen.map(|span| (span.start, span.end)), it.name.as_str()));
    }
}

fn offset(loc: Option<Loc>) -> Option<u32> {
    loc.map(|loc| loc.site.start)
}

/// Units can disagree about a place; the choice must not depend on the order in which they finish.
fn keep_least<T, K: Ord>(facts: &mut FxHashMap<Loc, T>, loc: Loc, found: T, rank: impl Fn(&T) -> K) {
    if facts.get(&loc).is_none_or(|known| rank(&found) < rank(known)) {
        facts.insert(loc, found);
    }
}

/// Passes over each declaration whose [hash](crate::syntax::ast::Unit::hash_of) `was_plain`, and gives the hashes of the
/// others that hold nothing.
pub fn collect<'a>(
    input: &Input<'a>,
    index: &'a Index<'a>,
    global: ScopeId,
    was_plain: &dyn Fn(u64) -> bool,
) -> (Names, Vec<u64>) {
    let mut names = Names { comments: comments::find(input), ..Names::default() };
    let sight = cuda::Sight::of(input);
    let uses = uses::Uses::new(input, sight.is_complete(), &mut names, was_plain);
    let uses::Uses { unresolved, plain, .. } =
        walk::Walker::new(scopes::Scopes::new(index, global), uses).unit(input.unit);
    deprecated::Finder { input, found: &mut names.deprecated }.old_namespace();
    helpers::add_from_tokens(input, &mut names);
    sight.judge(unresolved, &mut names);
    (names, plain)
}
