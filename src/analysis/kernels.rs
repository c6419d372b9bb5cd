//! Runs the interpreter over a unit until every launch and collective is covered, and gathers the facts.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::Input;
use crate::checks::host::Queues;
use crate::checks::kernel::convergence::{self, Disagreement, Divergence};
use crate::checks::kernel::launch::Shapes;
use crate::checks::kernel::memory::Hazards;
use crate::checks::kernel::width::{self, Mismatch, Reliance, Requirement};
use crate::coverage::{Census, Gap, SiteKind};
use crate::exec::{self, Program, Progress};
use crate::inventory::{Body, Site, Survey};
use crate::ir::kernel::{Entry, Instance};
use crate::limits::{INSTANCES_VALUES, MOST_LINKED};
use crate::sema::{Index, ScopeId};
use crate::solve::{HostMemo, Subject};
use crate::source::{Span, Symbol};
use crate::syntax::ast::Unit;

#[derive(Debug, Default)]
pub struct Kernels {
    pub divergences: Vec<Divergence>,
    pub disagreements: Vec<Disagreement>,
    pub requirements: Vec<Requirement>,
    pub reliances: Vec<Reliance>,
    pub mismatches: Vec<Mismatch>,
    pub memory: Hazards,
    pub shapes: Shapes,
    pub queues: Queues,
    /// The functions that some launch reaches, by name.
    launched: FxHashSet<Span>,
}

impl Kernels {
    pub fn merge(&mut self, other: Kernels) {
        self.divergences.extend(other.divergences);
        self.disagreements.extend(other.disagreements);
        self.requirements.extend(other.requirements);
        self.reliances.extend(other.reliances);
        self.mismatches.extend(other.mismatches);
        self.memory.merge(other.memory);
        self.shapes.merge(other.shapes);
        self.queues.merge(other.queues);
        self.launched.extend(other.launched);
    }

    /// What was found in a function on its own counts only if no unit launches it, as a launch knows more.
    pub fn stands(&self, entry: Entry) -> bool {
        !matches!(entry, Entry::Alone(function) if self.launched.contains(&function))
    }

    fn examine(&mut self, subject: &Subject) {
        self.divergences.extend(convergence::divergences(subject));
        self.disagreements.extend(convergence::disagreements(subject));
        self.requirements.extend(width::requirement(subject));
        self.memory.examine(subject);
        let findings = width::examine(subject);
        self.reliances.extend(findings.reliance);
        self.mismatches.extend(findings.mismatches);
    }
}

/// Analyses a unit, and again with other units linked in for as long as that defines more of its device code.
pub fn collect<'a>(input: &Input<'a>, index: &Index<'a>, global: ScopeId) -> (Kernels, Census, Vec<Instance>) {
    let mut pass = Pass::run(input, index, &[global]);
    let mut linked: Vec<Arc<Unit>> = Vec::new();
    loop {
        let before = linked.len();
        for unit in pass.undefined.iter().filter_map(|&name| (input.link)(name)) {
            if linked.len() < MOST_LINKED && !linked.iter().any(|known| Arc::ptr_eq(known, &unit)) {
                linked.push(unit);
            }
        }
        if linked.len() == before {
            return (pass.kernels, pass.census, pass.instances);
        }
        let mut index = Index::default();
        let units = std::iter::once(input.unit).chain(linked.iter().map(|unit| &**unit));
        let globals: Vec<ScopeId> = units.map(|unit| index.add_unit(unit)).collect();
        pass = Pass::run(input, &index, &globals);
    }
}

struct Pass {
    kernels: Kernels,
    census: Census,
    instances: Vec<Instance>,
    undefined: Vec<Symbol>,
}

impl Pass {
    fn run<'a>(input: &Input<'a>, index: &Index<'a>, globals: &[ScopeId]) -> Pass {
        let survey = Survey::of(index, &input.unit.items, globals[0], input.declared);
        let program = Program {
            index,
            survey: &survey,
            is_linked: globals.len() > 1,
            declared: input.declared,
            default_sub_group_size: input.default_sub_group_size,
        };
        let is_own = |body: &Body| index.ancestors(body.scope).last() == Some(globals[0]);
        let (mut progress, mut kernels) = (Progress::default(), Kernels::default());
        let (mut costs, mut instances) = (FxHashMap::default(), Vec::new());
        let is_program = !index.declared(globals[0], Symbol::from("main")).is_empty();
        let hosts = survey.callers_first(|body| is_own(body) && body.launches);
        let others = survey.callers_first(|body| is_own(body) && body.is_device_code());
        let copiers = survey.callers_first(|body| is_own(body) && !body.launches && body.is_host());
        for root in hosts.into_iter().chain(others).chain(copiers) {
            if is_covered(root, &progress, is_program) {
                continue;
            }
            let (terms, traces, host) = exec::run(program, &mut progress, root);
            let host_memo = HostMemo::default();
            for kernel in &traces {
                let subject = Subject::new(&terms, kernel, input.targets, &host_memo);
                examine(&subject, &mut kernels, &mut progress, &mut costs);
                kernels.shapes.examine(&subject, &host);
            }
            kernels.queues.examine(&terms, &host);
            instances
                .extend(traces.into_iter().map(|kernel| Instance { entry: kernel.entry, reached: kernel.reached }));
        }
        let census = census(input, &survey, is_own, &progress);
        let mut undefined: Vec<Symbol> = progress.undefined.into_iter().collect();
        undefined.sort_unstable();
        kernels.launched = progress.launched;
        kernels.shapes.imported = survey.imported(index);
        Pass { kernels, census, instances, undefined }
    }
}

/// `costs` holds what the instances of each launched kernel have cost so far.
fn examine(subject: &Subject, kernels: &mut Kernels, progress: &mut Progress, costs: &mut FxHashMap<u64, u64>) {
    match subject.kernel.entry {
        Entry::Launch { call, family, .. } if costs.get(&family).is_some_and(|&cost| cost >= INSTANCES_VALUES) => {
            progress.gaps.push((call.site, Gap::too_many_instances()));
        }
        Entry::Launch { call, family, .. } => {
            kernels.examine(subject);
            *costs.entry(family).or_default() += subject.spent();
            progress.launches.extend(subject.is_exhausted().then(|| (call.spelling, Some(Gap::too_large()))));
        }
        Entry::Alone(function) => {
            kernels.examine(subject);
            progress.gaps.extend(subject.is_exhausted().then(|| (function, Gap::too_large())));
        }
    }
}

fn census(input: &Input, survey: &Survey, is_own: impl Fn(&Body) -> bool, progress: &Progress) -> Census {
    let mut census = Census::default();
    let missing: Vec<Span> =
        input.trivia.includes.iter().filter(|include| include.file.is_none()).map(|include| include.span).collect();
    for body in survey.bodies.iter().filter(|body| is_own(body)) {
        let function = body.function;
        let finished = progress.finished.contains(&std::ptr::from_ref(function));
        body.sites
            .iter()
            .for_each(|site| count(&mut census, site, progress, finished.then_some(()).ok_or_else(Gap::too_large)));
        if !body.sites.is_empty() || progress.launched.contains(&function.name.last().ident.loc.spelling) {
            for &include in missing.iter().filter(|&&include| function.loc.site.contains(include)) {
                census.gap(
                    SiteKind::Code,
                    include,
                    Gap { reason: "the file that it includes was not found".to_owned(), cause: None },
                );
            }
        }
    }
    for site in &survey.outside {
        let finished = site.lambda.is_some_and(|lambda| progress.finished.contains(&lambda));
        let unreached = || Gap { reason: "it stands in an initialiser that nothing runs".to_owned(), cause: None };
        count(&mut census, site, progress, finished.then_some(()).ok_or_else(unreached));
    }
    // A launch that is itself a gap for the same cause already tells of it.
    let is_told = |gap: &Gap| gap.cause.is_some() && progress.launches.values().any(|told| told.as_ref() == Some(gap));
    progress
        .gaps
        .iter()
        .filter(|(_, gap)| !is_told(gap))
        .for_each(|(span, gap)| census.gap(SiteKind::Code, *span, gap.clone()));
    census
}

/// Whether callers have already led through all of a function that matters. In a whole program, what
/// they left out is dead; a library has other callers.
fn is_covered(body: &Body, progress: &Progress, is_program: bool) -> bool {
    let is_met = |site: &Site| site.kind != SiteKind::Kernel || progress.launches.contains_key(&site.span);
    let is_whole =
        || body.sites.iter().all(is_met) && body.lambdas.iter().all(|lambda| progress.entered.contains(lambda));
    progress.finished.contains(&std::ptr::from_ref(body.function)) && (is_program || is_whole())
}

/// A site that was never met in a function that was followed to its end is dead code, and so is analysed.
fn count(census: &mut Census, site: &Site, progress: &Progress, function: Result<(), Gap>) {
    let met = progress.launches.get(&site.span).filter(|_| site.kind == SiteKind::Kernel);
    let gap = match (met, site.damage) {
        (Some(gap), _) => gap.clone(),
        (None, Some(damage)) => Some(Gap::unparsed(damage)),
        (None, None)
            if site
                .lambda
                .is_some_and(|lambda| progress.entered.contains(&lambda) && !progress.finished.contains(&lambda)) =>
        {
            Some(Gap::too_large())
        }
        (None, None) => function.err(),
    };
    match gap {
        Some(gap) => census.gap(site.kind, site.span, gap),
        None => census.analysed(site.kind, site.span),
    }
}
