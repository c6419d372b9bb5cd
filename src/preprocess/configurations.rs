//! The configurations of one unit: the default one, then a few that reach the SYCL code which it skips.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Flags;
use super::Preprocessed;
use super::assumptions::{Assumptions, Unsolved};
use super::branches::Skipped;
use super::condition::Condition;
use super::goals::{self, Goal, keeping};
use super::pairs::{self, Pair};
use super::pass::{self, Depth, Refusal, Report};
use super::prelude::{CUDA_COMPILER, DEVICE_PASS};
use super::redundancy::{self, Reach};
use super::shelf::File;
use super::store::Store;
use super::survey::{Mark, MarkKind};
use crate::api::cuda;
use crate::limits::{MAX_COMBINED, MAX_CONFIGURATIONS, MAX_PASSES, MAX_UNIT_STEPS, SEARCH_BUDGET, STEPS_PER_PASS};
use crate::source::Span;

pub struct Configuration {
    pub preprocessed: Preprocessed,
    pub assumptions: Assumptions,
    /// The project files that it reads.
    pub files: Vec<Arc<File>>,
}

/// A configuration that the search has found, with the pass that found it.
type Found = (Assumptions, Report);

/// Code in a branch that may be compiled, but that no configuration reached.
pub struct Unreached {
    /// A launch or a collective; `None` for a branch that holds neither.
    pub kind: Option<MarkKind>,
    pub site: Span,
    pub directive: Span,
    /// Completes "... was not analysed: ".
    pub reason: String,
}

/// Finds the configurations by their directives, and then reads the code of each in turn, so that few tokens are held
/// at a time.
pub struct Configurations<'a> {
    store: &'a Store<'a>,
    main: &'a Arc<File>,
    flags: &'a Flags,
    /// Whether this unit answers for the branches of a file that matter the same to every unit.
    owns: &'a dyn Fn(&Arc<File>) -> bool,
    start: Option<Assumptions>,
    goals: VecDeque<Goal>,
    /// The goals that have had their turn, reached or not.
    pursued: Vec<Goal>,
    /// Those that a limit stopped.
    abandoned: Vec<Goal>,
    /// Listed once the goals are done.
    pairs: Option<VecDeque<Pair>>,
    /// Those that are left to yield, once the search has ended.
    needed: Option<VecDeque<Found>>,
    /// The steps that it took to read the code of the others.
    steps: usize,
    /// Of each configuration found.
    analysed: Vec<Assumptions>,
    /// Branches that have been goals, or active.
    considered: FxHashSet<Span>,
    reached: FxHashSet<Span>,
    /// What must hold to avoid the `#error`s met so far.
    no_error: Rc<Condition>,
    /// For each `#error` met, whether it is put up with, because the default configuration cannot avoid it.
    errors: FxHashMap<Span, bool>,
    passes: usize,
    search_budget: usize,
    pub refusals: Vec<Refusal>,
}

impl Iterator for Configurations<'_> {
    type Item = Configuration;

    fn next(&mut self) -> Option<Configuration> {
        if self.needed.is_none() {
            let (store, owns) = (self.store, self.owns);
            let all = std::iter::from_fn(|| self.search()).map(|found| (Reach::of(&found.1, store, owns), found));
            self.needed = Some(redundancy::needed(all));
        }
        let found = self.needed.as_mut()?.pop_front()?;
        if self.steps > MAX_UNIT_STEPS {
            let top = Span { file: self.store.id(self.main), start: 0, end: 0 };
            let reason = format!("preprocessing its other macro configurations takes more than {MAX_UNIT_STEPS} steps");
            self.refusals.push(Refusal { site: top, cause: top, reason });
            return None;
        }
        Some(self.with_code(found))
    }
}

impl<'a> Configurations<'a> {
    pub fn new(
        store: &'a Store<'a>,
        main: &'a Arc<File>,
        flags: &'a Flags,
        start: Assumptions,
        owns: &'a dyn Fn(&Arc<File>) -> bool,
    ) -> Configurations<'a> {
        Configurations {
            store,
            main,
            flags,
            owns,
            start: Some(start),
            goals: VecDeque::new(),
            pursued: Vec::new(),
            abandoned: Vec::new(),
            pairs: None,
            needed: None,
            steps: 0,
            analysed: Vec::new(),
            considered: FxHashSet::default(),
            reached: FxHashSet::default(),
            no_error: Condition::constant(true),
            errors: FxHashMap::default(),
            passes: 0,
            search_budget: SEARCH_BUDGET,
            refusals: Vec::new(),
        }
    }

    /// What is left once the iterator has ended.
    pub fn unreached(&mut self) -> Vec<Unreached> {
        let (mut unreached, mut budget) = (Vec::new(), SEARCH_BUDGET);
        let cut_short = self.goals.iter().chain(&self.abandoned).map(|goal| (goal, true));
        let goals = cut_short.chain(self.pursued.iter().map(|goal| (goal, false)));
        for (goal, is_cut_short) in goals.filter(|(goal, _)| !self.reached.contains(&goal.branch.span)) {
            let directive = goal.branch.lexed.directives[goal.branch.group.start].span;
            let cure = cure(goal.met_under.adjusted_for(&goal.requirement, &mut budget).ok());
            let reason = format!(
                "none of the {MAX_CONFIGURATIONS} or fewer macro configurations tried reaches its `#if` branch; {cure}"
            );
            let gap = |kind, site| Unreached { kind, site, directive, reason: reason.clone() };
            let (own, earlier) = ([(Arc::clone(&goal.branch.file), goal.branch.span)], unreached.len());
            for (file, span) in own.iter().chain(&goal.unlocks).filter(|(_, span)| !self.reached.contains(span)) {
                let marks = file.survey.marks(span.start..span.end).iter();
                let sites = marks.filter(|mark| matches!(mark.kind, MarkKind::Launch | MarkKind::Collective));
                unreached.extend(sites.map(|&Mark { kind, start, end }| gap(Some(kind), Span { start, end, ..*span })));
            }
            if is_cut_short && unreached.len() == earlier {
                unreached.push(gap(None, goal.branch.directive()));
            }
        }
        // Branches that were never reached alone say enough.
        while unreached.is_empty()
            && let Some(pair) = self.next_pair()
        {
            let Ok(assumptions) = pair.start.adjusted_for(&pair.requirement, &mut budget) else { continue };
            let reason = format!(
                "none of the {MAX_CONFIGURATIONS} or fewer macro configurations tried has its `#if` branch together with \
                 each other one of its function; {}",
                cure(Some(assumptions))
            );
            unreached.push(Unreached { kind: None, site: pair.site, directive: pair.site, reason });
        }
        unreached
    }

    /// The first that has SYCL, with no search for the others.
    pub fn into_first(mut self) -> Option<Configuration> {
        self.search().map(|found| self.with_code(found))
    }

    fn search(&mut self) -> Option<Found> {
        if let Some(start) = self.start.take() {
            let (report, assumptions) = self.avoid_errors(start);
            if let found @ Some(_) = self.accept(report, assumptions) {
                return found;
            }
        }
        while self.analysed.len() < MAX_CONFIGURATIONS && self.passes < MAX_PASSES {
            let found = match self.goals.pop_front() {
                Some(goal) => self.pursue(goal),
                None => self.next_pair().map(|pair| self.pursue_pair(pair))?,
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    fn pass(&mut self, assumptions: &Assumptions) -> Report {
        // Where the main file has SYCL of its own, the first configuration is nearly always kept.
        let is_likely_kept = self.passes == 0 && !self.main.survey.marks(0..u32::MAX).is_empty();
        let depth = if is_likely_kept { Depth::Code } else { Depth::Directives };
        let report = pass::run(self.store, self.main, self.flags, assumptions, depth);
        self.passes += 1 + report.steps / STEPS_PER_PASS;
        report
    }

    fn with_code(&mut self, (assumptions, mut report): Found) -> Configuration {
        if report.depth != Depth::Code {
            report = pass::run(self.store, self.main, self.flags, &assumptions, Depth::Code);
            report.refusals.retain(|refusal| !self.refusals.contains(refusal));
            self.refusals.append(&mut report.refusals);
        }
        self.steps += report.steps;
        Configuration { preprocessed: report.output, assumptions, files: report.files }
    }

    /// The tokens and files of the default configuration, whether or not it has any SYCL. It avoids an `#error` only
    /// by assumptions that `suit`.
    pub fn into_default(mut self, suit: impl FnOnce(&Assumptions) -> bool) -> (Preprocessed, Vec<Arc<File>>) {
        let (report, assumed) = self.avoid_errors(Assumptions::default());
        if assumed != Assumptions::default() && !suit(&assumed) {
            return super::once(self.store, self.main, self.flags);
        }
        let Configuration { preprocessed, files, .. } = self.with_code((assumed, report));
        (preprocessed, files)
    }

    /// What the default configuration assumes to avoid an `#error`.
    pub fn into_assumptions(mut self) -> Assumptions {
        self.avoid_errors(Assumptions::default()).1
    }

    /// These assumptions, or the nearest that meet no avoidable `#error`.
    fn avoid_errors(&mut self, mut assumptions: Assumptions) -> (Report, Assumptions) {
        loop {
            let report = self.pass(&assumptions);
            let before = assumptions.clone();
            for (span, guard) in &report.errors {
                let no_error = Condition::both(&self.no_error, &Condition::negated(guard));
                let is_new =
                    !self.errors.contains_key(span) && self.passes < MAX_CONFIGURATIONS && self.search_budget > 0;
                let avoiding = is_new
                    .then(|| {
                        assumptions
                            .adjusted_for(
                                &keeping(&[DEVICE_PASS, CUDA_COMPILER], &assumptions, &no_error),
                                &mut self.search_budget,
                            )
                            .ok()
                    })
                    .flatten();
                self.errors.insert(*span, avoiding.is_none());
                if let Some(avoiding) = avoiding {
                    (assumptions, self.no_error) = (avoiding, no_error);
                }
            }
            if assumptions == before {
                return (report, assumptions);
            }
        }
    }

    fn pursue(&mut self, goal: Goal) -> Option<Found> {
        let mut may_combine = true;
        while !self.reached.contains(&goal.branch.span) && self.passes < MAX_PASSES {
            let wanted = Condition::both(&goal.requirement, &self.no_error);
            let alone = match goal.met_under.adjusted_for(&wanted, &mut self.search_budget) {
                Ok(assumptions) => assumptions,
                Err(Unsolved::Impossible) => return None,
                Err(Unsolved::TooHard) => break,
            };
            let others = if may_combine { self.open_requirements() } else { Vec::new() };
            let assumptions = self.combine(alone.clone(), wanted, others);
            let report = self.pass(&assumptions);
            let errors: Vec<_> =
                report.errors.iter().filter(|(span, _)| self.errors.get(span) != Some(&true)).collect();
            if errors.is_empty() && (assumptions == alone || report.active.contains(&goal.branch.span)) {
                let found = self.accept(report, assumptions);
                self.pursued.push(goal);
                return found;
            }
            let avoidable: Vec<_> = errors.iter().filter(|(_, guard)| guard.as_constant().is_none()).collect();
            if avoidable.is_empty() && assumptions == alone {
                // The branch leads to an `#error` through the project's own macros: it is never compiled.
                return None;
            }
            may_combine &= !avoidable.is_empty();
            for (_, guard) in avoidable {
                self.no_error = Condition::both(&self.no_error, &Condition::negated(guard));
            }
        }
        if self.reached.contains(&goal.branch.span) {
            self.pursued.push(goal)
        } else {
            self.abandoned.push(goal)
        }
        None
    }

    /// The next pair of branches that no configuration has had together.
    fn next_pair(&mut self) -> Option<Pair> {
        let pairs = self.pairs.get_or_insert_with(|| pairs::among(&self.pursued, &self.analysed));
        pairs.retain(|pair| !self.analysed.iter().any(|assumptions| assumptions.satisfy(&pair.requirement)));
        pairs.pop_front()
    }

    /// A pair that meets an `#error` is not meant to be built.
    fn pursue_pair(&mut self, pair: Pair) -> Option<Found> {
        let wanted = Condition::both(&pair.requirement, &self.no_error);
        let alone = pair.start.adjusted_for(&wanted, &mut self.search_budget).ok()?;
        let others = self.pairs.iter().flatten().map(|pair| Rc::clone(&pair.requirement)).collect();
        let combined = self.combine(alone.clone(), wanted, others);
        for assumptions in [(combined != alone).then_some(combined), Some(alone)].into_iter().flatten() {
            let report = self.pass(&assumptions);
            if report.errors.iter().all(|(span, _)| self.errors.get(span) == Some(&true)) {
                return self.accept(report, assumptions);
            }
        }
        None
    }

    /// What the goals that are still open require.
    fn open_requirements(&mut self) -> Vec<Rc<Condition>> {
        self.goals.retain(|goal| !self.reached.contains(&goal.branch.span));
        self.goals.iter().map(|goal| Rc::clone(&goal.requirement)).collect()
    }

    /// Features that look independent may exclude each other, so they share a configuration only when too few remain.
    fn combine(
        &mut self,
        mut assumptions: Assumptions,
        mut wanted: Rc<Condition>,
        others: Vec<Rc<Condition>>,
    ) -> Assumptions {
        if self.search_budget == 0 {
            return assumptions;
        }
        let share = (others.len() / (MAX_CONFIGURATIONS - self.analysed.len())).min(MAX_COMBINED);
        let mut added = 0;
        for other in others.into_iter().take(share * 4) {
            let together = Condition::both(&wanted, &other);
            if added < share
                && let Ok(adjusted) = assumptions.adjusted_for(&together, &mut self.search_budget)
            {
                (assumptions, wanted, added) = (adjusted, together, added + 1);
            }
        }
        assumptions
    }

    /// Takes new goals from a pass, and yields it unless it is a build without SYCL.
    fn accept(&mut self, mut report: Report, assumptions: Assumptions) -> Option<Found> {
        self.refusals.append(&mut report.refusals);
        if report.has_sycl && self.analysed.is_empty() {
            // Goals are better pursued from a SYCL build, which meets them again.
            self.goals.clear();
            self.considered.clear();
        }
        self.analysed.extend(report.has_sycl.then(|| assumptions.clone()));
        self.considered.extend(&report.active);
        self.reached.extend(&report.active);
        self.add_goals(std::mem::take(&mut report.skipped), &Rc::new(assumptions.clone()));
        report.has_sycl.then_some((assumptions, report))
    }

    fn add_goals(&mut self, mut skipped: Vec<Skipped>, met_under: &Rc<Assumptions>) {
        skipped.retain(|branch| !self.considered.contains(&branch.span));
        for goal in goals::among(skipped, met_under, &|branch| self.matters(branch)) {
            if self.considered.insert(goal.branch.span) {
                self.goals.push_back(goal);
            }
        }
    }

    /// Whether a branch, or a file that it includes, holds what a rule looks at.
    fn matters(&self, branch: &Skipped) -> bool {
        let (file, range) = (&branch.file, branch.span.start..branch.span.end);
        let holds = |file: &Arc<File>, marks: &[Mark]| {
            marks.iter().any(|mark| match mark.kind {
                MarkKind::Sycl => self.analysed.is_empty(),
                MarkKind::Notable => (self.owns)(file),
                MarkKind::Width | MarkKind::Collective | MarkKind::Launch => true,
            })
        };
        if selects_sycl(&branch.guard)
            || holds(file, file.survey.marks(range.clone()))
            || ((self.owns)(file) && file.survey.is_in_device_code(range.start))
        {
            return true;
        }
        let search = &self.flags.search;
        let includes = self.store.includes(file, search);
        let first = includes.partition_point(|(offset, _)| *offset < range.start);
        let included = includes[first..].iter().take_while(|(offset, _)| range.contains(offset));
        let mut unread =
            included.flat_map(|(_, file)| self.store.closure(file, search)).filter(|file| !self.has_read(file));
        unread.any(|file| holds(&file, file.survey.marks(0..u32::MAX)))
    }

    fn has_read(&self, file: &File) -> bool {
        let id = self.store.id(file);
        self.reached.contains(&Span { file: id, start: 0, end: self.store.sources.file(id).text.len() as u32 })
    }
}

/// How a user can ask for the configuration with these assumptions.
fn cure(assumptions: Option<Assumptions>) -> String {
    match assumptions.map(|it| it.as_flags()).filter(|flags| !flags.is_empty()) {
        Some(flags) => format!("lint again with `{}`, or with -p for the build's own flags", flags.join(" ")),
        None => "choose one with -D, or with -p for the build's own flags".to_owned(),
    }
}

/// The SYCL side of a portability switch may define CUDA's names, or still use them.
fn selects_sycl(guard: &Condition) -> bool {
    matches!(guard, Condition::Value(name) | Condition::Defined(name) if cuda::is_sycl_selector(name))
        || matches!(guard, Condition::Binary("&&", _, innermost) if selects_sycl(innermost))
}
