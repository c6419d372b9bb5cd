//! Runs the interpreter over a unit until every launch and collective is covered, and gathers the facts.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::account::{self, Account};
use crate::checks::Input;
use crate::checks::host::Queues;
use crate::checks::kernel::convergence::{self, Disagreement, Divergence};
use crate::checks::kernel::launch::Shapes;
use crate::checks::kernel::memory::Hazards;
use crate::checks::kernel::width::{self, Mismatch, Reliance, Requirement};
use crate::coverage::{Cause, Census, Rules, SiteKind};
use crate::exec::{self, Program, Progress};
use crate::inventory::{Body, Site, Survey};
use crate::ir::dump::Dump;
use crate::ir::kernel::{Entry, Instance};
use crate::limits::{INSTANCES_VALUES, Limit, MOST_LINKED};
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
    /// The text of `--dump ir`.
    pub dump: String,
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
        self.dump += &other.dump;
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
        account::list_candidates(program, &mut progress.roster);
        let holes = account::holes(input, &survey);
        let hosts = survey.callers_first(|body| is_own(body) && body.launches);
        let holders = survey.callers_first(|body| is_own(body) && body.holds_candidate && body.is_host());
        let others = survey.callers_first(|body| is_own(body) && body.is_device_code());
        let copiers = survey.callers_first(|body| is_own(body) && !body.launches && body.is_host());
        let unlaunched =
            survey.candidates.iter().filter(|it| !survey.is_called(it)).filter_map(|it| survey.body(it.function));
        let roots =
            hosts.into_iter().chain(holders).chain(others).chain(copiers).chain(unlaunched.filter(|it| is_own(it)));
        let mut tried = FxHashSet::default();
        for root in roots.filter(|root| input.executes && tried.insert(std::ptr::from_ref(root.function))) {
            if is_covered(root, &survey, &progress, is_program) {
                continue;
            }
            let (terms, traces, host) = exec::run(program, &mut progress, root);
            let host_memo = HostMemo::default();
            for kernel in &traces {
                let subject = Subject::new(&terms, kernel, input.targets, &host_memo);
                examine(&subject, &mut kernels, &mut costs);
                kernels.shapes.examine(&subject, &host);
            }
            kernels.queues.examine(&terms, &host);
            if input.dumps {
                kernels.dump += &Dump::of(root.function.name.loc, &terms, &traces, &host, input.sources);
            }
            account::enter(&mut progress.roster, &traces, &host, &holes);
            instances
                .extend(traces.into_iter().map(|kernel| Instance { entry: kernel.entry, reached: kernel.reached }));
        }
        kernels.shapes.imported = survey.imported(index);
        let mut undefined: Vec<Symbol> = progress.undefined.iter().copied().collect();
        if !is_program && globals.len() == 1 && input.executes {
            undefined.extend(launcher_in_program(input, &kernels.shapes.imported));
        }
        undefined.sort_unstable();
        kernels.launched = progress.launched.clone();
        let census = Account { input, program, progress, answers_for: &is_own }.close();
        Pass { kernels, census, instances, undefined }
    }
}

/// A function that this unit calls, that leads to a launch, and that the unit with `main` defines. That unit takes
/// what its own calls do not reach for dead, so these calls must be followed into it.
fn launcher_in_program(input: &Input, imported: &FxHashSet<Symbol>) -> Option<Symbol> {
    let mut names: Vec<Symbol> = imported.iter().copied().filter(|&name| (input.is_beside_main)(name)).collect();
    names.sort_unstable();
    let program = (input.link)(*names.first()?)?;
    let mut index = Index::default();
    let global = index.add_unit(&program);
    let survey = Survey::of(&index, &program.items, global, input.declared);
    names.into_iter().find(|&name| survey.leads_to_launch(name))
}

/// `costs` holds what the instances of each launched kernel have cost so far.
fn examine(subject: &Subject, kernels: &mut Kernels, costs: &mut FxHashMap<u64, u64>) {
    if subject.kernel.is_repeat || subject.kernel.layout.is_hierarchical {
        return;
    }
    let Entry::Launch { family, .. } = subject.kernel.entry else { return kernels.examine(subject) };
    let cost = costs.entry(family).or_default();
    if *cost >= INSTANCES_VALUES {
        return subject.undecided(Rules::KERNEL, Cause::Limit(Limit::INSTANCES_VALUES), subject.kernel.launched_at);
    }
    kernels.examine(subject);
    *cost += subject.spent();
}

/// Whether callers have already led through all of a function that matters. In a whole program, what
/// they left out is dead, if every call was followed; a library has other callers.
fn is_covered(body: &Body, survey: &Survey, progress: &Progress, is_program: bool) -> bool {
    let is_met = |site: &Site| site.kind != SiteKind::Kernel || progress.launches.contains_key(&site.span);
    let is_whole =
        || body.sites.iter().all(is_met) && body.lambdas.iter().all(|lambda| progress.entered.contains(lambda));
    let may_be_called_unseen =
        || progress.passed_over.contains(&std::ptr::from_ref(body.function)) || survey.is_taken(body);
    progress.finished.contains(&std::ptr::from_ref(body.function))
        && (is_program && !may_be_called_unseen() || is_whole())
}
