//! Chooses the roots of a unit, and runs them until every launch, collective and kernel is covered.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::account::{self, Account};
use super::checker::{Checked, Checker};
use super::digests::{Digests, name_of};
use super::examiner::Brief;
use super::kernels::Kernels;
use super::pipeline::overlap;
use super::reuse::{Run, Runs};
use crate::checks::Input;
use crate::coverage::{Census, SiteKind};
use crate::exec::{self, Program, Progress};
use crate::inventory::{Body, Site, Survey};
use crate::ir::kernel::Instance;
use crate::limits::MOST_LINKED;
use crate::sema::{Index, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Unit;

/// How many roots may be interpreted while the checks of earlier ones go on. Each holds its terms until then.
const ROOTS_AHEAD: usize = 8;

pub struct Pass {
    pub kernels: Kernels,
    pub census: Census,
    pub instances: Vec<Instance>,
    pub runs: Runs,
    /// The functions that another unit should be linked in for.
    undefined: Vec<Symbol>,
}

/// Analyses a unit, and again with other units linked in for as long as that defines more of what it needs.
pub fn collect<'a>(input: &Input<'a>, index: &'a Index<'a>, global: ScopeId, earlier: &[&Runs]) -> Pass {
    let mut pass = Pass::run(input, index, &[global], earlier);
    let mut linked: Vec<Arc<Unit>> = Vec::new();
    loop {
        let before = linked.len();
        for unit in pass.undefined.iter().filter_map(|&name| (input.link)(name)) {
            if linked.len() < MOST_LINKED && !linked.iter().any(|known| Arc::ptr_eq(known, &unit)) {
                linked.push(unit);
            }
        }
        if linked.len() == before || (input.is_abandoned)() {
            return pass;
        }
        let mut index = Index::default();
        let units = std::iter::once(input.unit).chain(linked.iter().map(|unit| &**unit));
        let globals: Vec<ScopeId> = units.map(|unit| index.add_unit(unit)).collect();
        pass = Pass::run(input, &index, &globals, earlier);
    }
}

impl Pass {
    fn run<'a>(input: &Input<'a>, index: &'a Index<'a>, globals: &[ScopeId], earlier: &[&Runs]) -> Pass {
        let survey = Survey::of(index, &input.unit.items, globals[0], input.declared);
        let program = Program {
            index,
            survey: &survey,
            is_linked: globals.len() > 1,
            declared: input.declared,
            default_sub_group_size: input.default_sub_group_size,
            spent_earlier: &|callee| earlier.iter().filter_map(|runs| runs.costs.get(&callee)).sum(),
        };
        let wanted =
            input.reported.as_ref().and_then(|reported| survey.borne_on_by(index, &input.unit.items, reported));
        let is_own = |body: &Body| {
            (globals.len() == 1 || index.ancestors(body.scope).last() == Some(globals[0]))
                && wanted.as_ref().is_none_or(|wanted| wanted.contains(&std::ptr::from_ref(body.function)))
        };
        let is_program = !index.declared(globals[0], Symbol::from("main")).is_empty();
        let (mut progress, mut checked) = (Progress::default(), Checked::default());
        account::list_candidates(program, &mut checked.roster);
        let roots = if input.executes { roots(&survey, is_own) } else { Vec::new() };
        let holes = &account::holes(input, &survey);
        let (mut digests, brief) = (Digests::new(program, &input.unit.items), Brief::of(input, is_program));
        let (mut done_elsewhere, mut done_here) = (FxHashSet::<Loc>::default(), Vec::new());
        let traced = roots.into_iter().take_while(|_| !(input.is_abandoned)()).filter_map(|root| {
            let key = (name_of(root.function), brief.settings);
            let is_too_large = progress.too_large.contains(&std::ptr::from_ref(root.function));
            if is_too_large || done_elsewhere.contains(&key.0) || is_covered(root, &survey, &progress, is_program) {
                return None;
            } else if let Some(run) = earlier.iter().find_map(|runs| runs.alike(key, &mut digests)) {
                done_elsewhere.extend(run.covered.iter().chain([&key.0]));
                return None;
            }
            let run = exec::run(program, &mut progress, root);
            let (read, named) = (std::mem::take(&mut progress.read), std::mem::take(&mut progress.named));
            // What ran short of steps only because other roots had used them is tried again.
            done_here.extend((!progress.is_starved()).then_some((root, read, named)));
            Some((root.function.name.loc, run))
        });
        let mut checker = Checker { brief, earlier, holes, sources: input.dumps.then_some(input.sources), checked };
        overlap(traced, ROOTS_AHEAD, |traced| checker.check(traced));
        let Checked { mut kernels, mut runs, mut roster, instances, lacked } = checker.checked;
        roster.merge(std::mem::take(&mut progress.roster));
        // Another source may define a function whose result a check lacked.
        progress.undefined.extend(lacked.into_iter().filter(|&name| is_only_declared(index, name)));
        runs.costs = std::mem::take(&mut progress.costs);
        for (root, read, named) in done_here {
            let bodies = read.values().filter_map(|function| survey.body(function));
            let covered = bodies.filter(|body| is_covered(body, &survey, &progress, is_program));
            let covered = covered.map(|body| name_of(body.function)).collect();
            let read = digests.read_by(root, read.into_values());
            runs.add(
                (name_of(root.function), brief.settings),
                Arc::new(Run { read, covered, named: digests.named_by(named) }),
            );
        }
        kernels.shapes.imported = survey.imported(index);
        let mut undefined: Vec<Symbol> = progress.undefined.iter().copied().collect();
        if !is_program && globals.len() == 1 && input.executes {
            undefined.extend(launcher_in_program(input, &kernels.shapes.imported));
        }
        undefined.sort_unstable();
        kernels.launched = progress.launched.clone();
        let answers_for = |body: &Body| is_own(body) && !done_elsewhere.contains(&name_of(body.function));
        let census = Account { input, program, progress, answers_for: &answers_for }.close(roster);
        Pass { kernels, census, instances, runs, undefined }
    }
}

fn is_only_declared(index: &Index, name: Symbol) -> bool {
    let named = index.named(name);
    !named.is_empty() && named.iter().all(|(function, scope)| function.body.is_none() && index.is_namespace(*scope))
}

/// Where execution may start. Callers come first, since what they reach they know more about.
fn roots<'s, 'a>(survey: &'s Survey<'a>, is_own: impl Fn(&Body) -> bool) -> Vec<&'s Body<'a>> {
    let kinds: [fn(&Body) -> bool; 4] = [
        |body| body.launches,
        |body| body.holds_candidate && body.is_host(),
        |body| body.is_device_code(),
        |body| !body.launches && body.is_host(),
    ];
    let in_order = kinds.into_iter().flat_map(|is_it| survey.callers_first(|body| is_it(body) && is_own(body)));
    let uncalled = survey.candidates.iter().filter(|candidate| !survey.is_called(candidate.function));
    let unlaunched = uncalled.filter_map(|candidate| survey.body(candidate.function)).filter(|body| is_own(body));
    let mut seen = FxHashSet::default();
    in_order.chain(unlaunched).filter(|root| seen.insert(std::ptr::from_ref(root.function))).collect()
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
