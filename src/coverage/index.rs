//! Which kernel an advisory is about.

use rustc_hash::FxHashMap;

use super::Listed;
use crate::advisory::Advisory;
use crate::source::Span;

/// The kernels by their names and their launches. A place that several share has none.
pub struct Index<'a>(FxHashMap<Span, Option<&'a Listed>>);

impl<'a> Index<'a> {
    pub fn of(kernels: &'a [Listed]) -> Index<'a> {
        let mut index: FxHashMap<Span, Option<&Listed>> = FxHashMap::default();
        for kernel in kernels {
            for &place in kernel.launches.iter().chain(&kernel.sites) {
                index.entry(place).or_insert(Some(kernel)).take_if(|other| other.span != kernel.span);
            }
        }
        index.extend(kernels.iter().map(|kernel| (kernel.span, Some(kernel))));
        Index(index)
    }

    /// The kernel of an advisory's witness, or else the only one that its labels point at.
    pub fn find(&self, advisory: &Advisory) -> Option<&'a Listed> {
        let at = |span: Span| *self.0.get(&span)?;
        let only_cited = || {
            let mut cited = advisory.labels().filter_map(|it| at(it.span));
            cited.next().filter(|first| cited.all(|other| other.span == first.span))
        };
        advisory.witness.as_ref().and_then(|witness| at(witness.kernel?)).or_else(only_cited)
    }
}
