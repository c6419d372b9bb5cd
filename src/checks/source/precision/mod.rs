//! Doubles in single-precision kernels.
//!
//! Each function that a kernel runs is summarised once. A kernel that holds doubles in memory means to use
//! them; in any other, every double is a slip.

mod arguments;
mod conditions;
mod edits;
mod functions;
mod references;
mod scan;
mod summary;
mod switches;
mod verdict;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::references::References;
pub use super::names::library::Promotion;
use crate::advisory::Edit;
use crate::checks::Input;
use crate::ir::kernel::Entry;
use crate::ir::kernel::Instance;
use crate::preprocess::TokenKind;
use crate::sema::{Index, ScopeId};
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Ident, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A literal or other constant meets a value that is known only at run time.
    Constant,
    Cast,
    Function(Symbol, Promotion),
    /// A capture, member, parameter or table.
    Variable(Symbol),
    /// The function is declared to return a double.
    Result,
}

#[derive(Clone, Debug)]
pub struct Slip {
    pub loc: Loc,
    pub cause: Cause,
    /// The declaration of the variable or named constant.
    pub declared: Option<Loc>,
    /// The template parameter or alias that is float here, and may be double elsewhere.
    pub parameter: Option<Symbol>,
    pub edits: Option<Vec<Edit>>,
    /// The edits change no result.
    pub is_exact: bool,
}

/// A function or lambda with slips, and a kernel that runs it.
#[derive(Clone, Debug)]
pub struct Stray {
    pub function: Ident,
    pub slips: Vec<Slip>,
    pub entry: Entry,
    /// The call that leads to it, unless it is the kernel itself.
    pub call: Option<Loc>,
}

#[derive(Clone, Debug, Default)]
pub struct Precision {
    strays: FxHashMap<Loc, Stray>,
    /// The functions that mean to use double in some unit or configuration.
    wide: FxHashSet<Loc>,
    /// Each expansion of a floating literal in a macro.
    expansions: FxHashSet<Loc>,
}

impl Precision {
    pub fn of<'a>(input: &Input<'a>, index: &'a Index<'a>, global: ScopeId, instances: &[Instance]) -> Precision {
        if input.targets.0.iter().all(|device| device.has_fp64) {
            return Precision::default();
        }
        let linked = linked_units(input, index, instances);
        let mut precision = if linked.is_empty() {
            verdict::judge(input, index, &[(input.unit, global)], instances)
        } else {
            let mut index = Index::default();
            let units = std::iter::once(input.unit).chain(linked.iter().map(|unit| &**unit));
            let units: Vec<_> = units.map(|unit| (unit, index.add_unit(unit))).collect();
            verdict::judge(input, &index, &units, instances)
        };
        let numbers = input.tokens.iter().filter(|token| token.kind == TokenKind::Number && input.wants_fixes);
        let expanded = numbers.filter(|token| token.loc.macro_body().is_some() && token.text.contains(['.', 'e', 'E']));
        precision.expansions.extend(expanded.map(|token| token.loc));
        precision
    }

    pub fn merge(&mut self, other: Precision) {
        other.strays.into_values().for_each(|stray| self.add(stray));
        self.wide.extend(other.wide);
        self.expansions.extend(other.expansions);
    }

    /// In no fixed order.
    pub fn strays(&self) -> impl Iterator<Item = &Stray> {
        self.strays.values()
    }

    /// Whether other code needs the doubles of this function as they are.
    pub fn is_wide_elsewhere(&self, stray: &Stray) -> bool {
        self.wide.contains(&stray.function.loc)
    }

    /// The literals in macros that are also expanded outside every slip.
    pub fn shared_literals(&self) -> FxHashSet<Span> {
        let narrowed = self.strays().filter(|stray| !self.is_wide_elsewhere(stray)).flat_map(|stray| &stray.slips);
        let edited = |slip: &Slip| {
            let site = slip.loc.site;
            slip.edits.iter().flatten().map(move |edit| (site, edit.span)).collect::<Vec<_>>()
        };
        let mut sites: FxHashMap<Span, Vec<Span>> = FxHashMap::default();
        narrowed.flat_map(edited).for_each(|(site, literal)| sites.entry(literal).or_default().push(site));
        let is_shared =
            |loc: &&Loc| sites.get(&loc.spelling).is_some_and(|sites| !sites.iter().any(|it| it.contains(loc.site)));
        self.expansions.iter().filter(is_shared).map(|loc| loc.spelling).collect()
    }

    fn add(&mut self, stray: Stray) {
        let Some(known) = self.strays.get_mut(&stray.function.loc) else {
            self.strays.insert(stray.function.loc, stray);
            return;
        };
        if matches!(known.entry, Entry::Alone(_)) {
            (known.entry, known.call) = (stray.entry, stray.call);
        }
        let places: FxHashSet<Loc> = known.slips.iter().map(|slip| slip.loc).collect();
        known.slips.extend(stray.slips.into_iter().filter(|slip| !places.contains(&slip.loc)));
    }
}

/// The other units that define functions which this one's kernels run.
fn linked_units(input: &Input, index: &Index, instances: &[Instance]) -> Vec<Arc<Unit>> {
    let mut foreign: Vec<Ident> =
        instances.iter().flat_map(|instance| &instance.reached).map(|it| it.function).collect();
    foreign.retain(|function| function.name != "operator()");
    if !foreign.is_empty() {
        let own: FxHashSet<Loc> =
            index.functions().iter().map(|(function, _)| function.name.last().ident.loc).collect();
        foreign.retain(|function| !own.contains(&function.loc));
    }
    let mut linked: Vec<Arc<Unit>> = Vec::new();
    for unit in foreign.iter().filter_map(|function| (input.link)(function.name)) {
        if !linked.iter().any(|known| Arc::ptr_eq(known, &unit)) {
            linked.push(unit);
        }
    }
    linked
}
