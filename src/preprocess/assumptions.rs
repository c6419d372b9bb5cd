//! Values assumed for unknown feature macros, and the search for values that satisfy a condition.

use std::cell::Cell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::condition::Condition;
use super::prelude::DEVICE_PASS;
use crate::api::cuda;
use crate::limits::{MAX_MACRO_VALUES, MAX_SEARCH_STEPS};
use crate::source::Symbol;

/// What preparing one macro's candidates costs, in look-ups.
const STEPS_PER_VARIABLE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumed {
    /// `#if` sees this value. In code the name stays a name, since the real value is not known.
    Opaque(i64),
    /// A condition compares the macro with just this value, so code sees it too.
    Exact(i64),
}

impl Assumed {
    fn value(self) -> i64 {
        let (Assumed::Opaque(value) | Assumed::Exact(value)) = self;
        value
    }
}

/// The unknown macros that are taken as defined; the others are undefined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assumptions(BTreeMap<Symbol, Assumed>);

impl Default for Assumptions {
    fn default() -> Assumptions {
        Assumptions(BTreeMap::from([(Symbol::from(DEVICE_PASS), Assumed::Opaque(1))]))
    }
}

/// An unsuccessful search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unsolved {
    Impossible,
    TooHard,
}

impl Assumptions {
    pub(super) fn satisfy(&self, condition: &Condition) -> bool {
        condition.holds(&|name| Some(self.value(name))) == Some(true)
    }

    pub(super) fn value(&self, name: Symbol) -> Option<i64> {
        self.0.get(&name).map(|assumed| assumed.value())
    }

    pub(super) fn defines(&self, name: Symbol) -> bool {
        self.0.contains_key(&name)
    }

    /// The flags that choose these, by name. The compiler's pass and the presence of a header are no flags.
    pub fn as_flags(&self) -> Vec<String> {
        let chosen = self.0.iter().filter(|(name, _)| **name != DEVICE_PASS && !name.starts_with('<'));
        let flag = |(name, assumed): (&Symbol, &Assumed)| match assumed {
            Assumed::Opaque(1) => format!("-D{name}"),
            _ => format!("-D{name}={}", assumed.value()),
        };
        let mut flags: Vec<_> = chosen.map(flag).collect();
        flags.sort();
        flags
    }

    pub(super) fn exact_values(&self) -> FxHashMap<Symbol, i64> {
        let exact = self.0.iter().filter(|(_, assumed)| matches!(assumed, Assumed::Exact(_)));
        exact.map(|(name, assumed)| (*name, assumed.value())).collect()
    }

    /// Assumptions close to these under which `goal` holds. The search draws on `budget`.
    pub(super) fn adjusted_for(&self, goal: &Condition, budget: &mut usize) -> Result<Assumptions, Unsolved> {
        if *budget == 0 {
            return Err(Unsolved::TooHard);
        }
        let (mut variables, is_complete) = self.candidates(goal);
        // The search changes its last variable first, and a reader expects the first one named.
        variables.reverse();
        // Given a choice of back ends, it is SYCL.
        variables.sort_by_key(|(name, _)| cuda::is_sycl_selector(name) && !self.defines(*name));
        let mut search = Search { goal, variables: &variables, chosen: FxHashMap::default(), steps: Cell::new(0) };
        let is_solved = search.extend(0);
        *budget = budget.saturating_sub(search.steps.get() + STEPS_PER_VARIABLE * (variables.len() + self.0.len()));
        if !is_solved {
            let has_tried_all = is_complete && search.steps.get() <= MAX_SEARCH_STEPS;
            return Err(if has_tried_all { Unsolved::Impossible } else { Unsolved::TooHard });
        }
        let mut adjusted = self.clone();
        for (name, choice) in search.chosen {
            match choice {
                Some(assumed) => adjusted.0.insert(name, assumed),
                None => adjusted.0.remove(&name),
            };
        }
        Ok(adjusted)
    }

    /// Each macro in `goal` with the values worth trying, its present one first; and whether those are all.
    fn candidates(&self, goal: &Condition) -> (Vec<Variable>, bool) {
        let (mut names, mut compared, mut constants) =
            (Vec::new(), FxHashMap::<Symbol, Vec<Assumed>>::default(), Vec::new());
        goal.visit(&mut |node| match node {
            Condition::Value(name) | Condition::Defined(name) => names.push(*name),
            Condition::Constant(number) => constants.push(number.value),
            Condition::Binary("==" | "!=", left, right) => {
                if let (Condition::Value(name), Condition::Constant(number))
                | (Condition::Constant(number), Condition::Value(name)) = (&**left, &**right)
                {
                    compared.entry(*name).or_default().push(Assumed::Exact(number.value));
                }
            }
            _ => {}
        });
        let near = |constant: &i64| [0, 1, -1].map(|step| constant.wrapping_add(step));
        let bounds: Vec<i64> = constants.iter().flat_map(near).take(MAX_MACRO_VALUES).collect();
        // A constant that a macro is tested to equal is tried however many come before it.
        let is_equated = |constant: &i64| compared.values().any(|exact| exact.contains(&Assumed::Exact(*constant)));
        let mut later = constants.iter().skip(MAX_MACRO_VALUES / 3);
        let is_complete = later.all(|it| is_equated(it) || near(it).iter().all(|value| bounds.contains(value)));
        let mut variables = Vec::new();
        for name in distinct(names) {
            let exact = compared.remove(&name).unwrap_or_default();
            let opaque = [1, 0].iter().chain(&bounds).map(|value| Assumed::Opaque(*value));
            let values =
                [self.0.get(&name).copied(), None].into_iter().chain(exact.into_iter().chain(opaque).map(Some));
            variables.push((name, distinct(values.collect())));
        }
        (variables, is_complete)
    }
}

fn distinct<T: Copy + Eq + std::hash::Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(*item));
    items
}

type Variable = (Symbol, Vec<Option<Assumed>>);

struct Search<'a> {
    goal: &'a Condition,
    variables: &'a [Variable],
    chosen: FxHashMap<Symbol, Option<Assumed>>,
    steps: Cell<usize>,
}

impl Search<'_> {
    /// Chooses the variables from `next` on, backing out as soon as the goal is false.
    fn extend(&mut self, next: usize) -> bool {
        let lookup = |name| {
            self.steps.set(self.steps.get() + 1);
            self.chosen.get(&name).map(|choice| choice.map(Assumed::value))
        };
        if let Some(verdict) = self.goal.holds(&lookup) {
            return verdict;
        }
        let Some((name, values)) = self.variables.get(next) else { return false };
        for value in values {
            self.chosen.insert(*name, *value);
            if self.steps.get() <= MAX_SEARCH_STEPS && self.extend(next + 1) {
                return true;
            }
        }
        self.chosen.remove(name);
        false
    }
}
