//! What one pass over a unit covered: its launches, its collectives and its kernels.

use rustc_hash::FxHashSet;

use crate::checks::Input;
use crate::coverage::{Cause, Census, Gap, Roster, Rules, SiteKind, Undecided};
use crate::exec::{Program, Progress};
use crate::inventory::{Body, Candidate, Site, Survey};
use crate::ir::host::Host;
use crate::ir::kernel::{Entry, Kernel};
use crate::preprocess::Include;
use crate::source::{Loc, Span, Symbol, library};
use crate::syntax::ast::Function;

/// Enters what the checks of one root left undecided. What is undecided at a launch is so for its kernel.
pub fn enter(roster: &mut Roster, kernels: &[Kernel], host: &Host, holes: &[(Span, &Include)]) {
    let mut on_host = host.ledger.entries();
    let is_at = |kernel: &Kernel, entry: &Undecided| matches!(kernel.entry, Entry::Launch { call, .. } if call == entry.loc || kernel.launched_at == entry.loc);
    for kernel in kernels {
        for (_, include) in
            holes.iter().filter(|(at, _)| kernel.reached.iter().any(|it| it.function.loc.spelling == *at))
        {
            kernel.ledger.record(
                Rules::KERNEL,
                Cause::MissingHeader(Symbol::from(&include.name)),
                Loc::plain(include.span),
            );
        }
        let record = roster.of(kernel.function.spelling);
        if let Entry::Launch { .. } = kernel.entry {
            record.undecided.extend(kernel.ledger.entries());
            record.undecided.extend(on_host.iter().filter(|entry| is_at(kernel, entry)));
        } else if record.is_candidate {
            let alone = Undecided {
                rules: Rules::OF_KERNELS,
                cause: Cause::NoLaunch,
                loc: Loc::plain(kernel.function.spelling),
            };
            record.unlaunched.extend(kernel.ledger.entries().into_iter().chain([alone]));
        } else {
            roster.host.extend(kernel.ledger.entries().into_iter().filter(|it| it.cause == Cause::MAY_BE_HOST_CODE));
        }
        let callees = kernel.reached.iter().map(|reached| reached.function.loc.spelling);
        callees.filter(|&callee| callee != kernel.function.spelling).for_each(|callee| roster.note_call(callee));
    }
    on_host.retain(|entry| !kernels.iter().any(|kernel| is_at(kernel, entry)));
    roster.host.extend(on_host);
}

/// Lists the functions that look like kernels, before any is run.
pub fn list_candidates(program: Program, roster: &mut Roster) {
    for candidate in &program.survey.candidates {
        let record = roster.of(span_of(candidate.function));
        record.name = record.name.or_else(|| Some(program.survey.kernel_name(program.index, candidate.function)));
        record.is_candidate = true;
        record.sites.extend(candidate.launch);
        record.is_called |= program.survey.is_called(candidate.function);
    }
}

/// The functions that lack an included file, each by its name, with that `#include`.
pub fn holes<'i>(input: &Input<'i>, survey: &Survey) -> Vec<(Span, &'i Include)> {
    let missing: Vec<&Include> = input.trivia.includes.iter().filter(|include| include.file.is_none()).collect();
    let functions =
        survey.bodies.iter().map(|body| body.function).chain(survey.candidates.iter().map(|it| it.function));
    let mut holes = Vec::new();
    for function in functions {
        let inside = missing.iter().filter(|include| function.loc.site.contains(include.span));
        holes.extend(inside.map(|&include| (span_of(function), include)));
    }
    holes
}

pub fn span_of(function: &Function) -> Span {
    function.name.last().ident.loc.spelling
}

pub struct Account<'p, 'a> {
    pub input: &'p Input<'p>,
    pub program: Program<'p, 'a>,
    pub progress: Progress<'a>,
    /// Whether this pass answers for a body. Another unit does for those that are linked in or left to it.
    pub answers_for: &'p dyn Fn(&Body) -> bool,
}

impl<'a> Account<'_, 'a> {
    pub fn close(self, roster: Roster) -> Census {
        let mut census = Census::default();
        census.roster = roster;
        census.was_skipped = !self.input.executes;
        self.count_sites(&mut census);
        for candidate in self.program.survey.candidates.iter().filter(|_| self.input.executes) {
            self.explain(candidate, &mut census.roster);
        }
        census
    }

    fn is_finished(&self, function: &Function) -> bool {
        !self.input.executes || self.progress.finished.contains(&std::ptr::from_ref(function))
    }

    /// Says why a kernel that no launch ran was not.
    fn explain(&self, candidate: &Candidate<'a>, roster: &mut Roster) {
        let Program { survey, index, .. } = self.program;
        let (function, body) = (candidate.function, candidate.body.map(|at| &survey.bodies[at]));
        let (span, was_entered) = (span_of(function), self.progress.entered.contains(&std::ptr::from_ref(function)));
        let record = roster.of(span);
        if record.is_called || !record.launches.is_empty() || body.is_some_and(|body| !(self.answers_for)(body)) {
            return;
        }
        if candidate.launch.is_none() {
            let through = survey.unseen_launcher(index, candidate);
            let header = through.and_then(|launcher| self.likely_header(launcher, span));
            record.lost_launch = through.map(|through| Cause::UnseenLauncher { through, header });
        }
        match (function.damage, body) {
            (Some(damage), _) => {
                record.unlaunched.clear();
                record.gap = Some(Gap::unparsed(damage));
            }
            _ if !record.unlaunched.is_empty() => {}
            (None, None) if !was_entered => record.gap = Some(unreached()),
            (None, Some(body)) if !was_entered && self.is_finished(body.function) => {
                let cause = Cause::DeadLaunch;
                record.unlaunched.insert(Undecided { rules: Rules::OF_KERNELS, cause, loc: Loc::plain(span) });
            }
            _ => record.gap = Some(Gap::too_large()),
        }
    }

    /// The missing header whose name has most in common with a function's, or else the last before its use.
    fn likely_header(&self, function: Symbol, near: Span) -> Option<Symbol> {
        let function = function.to_lowercase();
        let words: Vec<&str> = function.split('_').filter(|word| word.len() > 2).collect();
        let shared =
            |include: &Include| words.iter().filter(|word| include.name.to_lowercase().contains(*word)).count();
        let is_library =
            |name: &str| library::named(name).or(library::implied(name)).is_some() || library::is_system(name);
        let missing = self.missing_includes().filter(|include| !is_library(&include.name));
        missing.max_by_key(|include| (shared(include), include.span.file == near.file)).map(|it| Symbol::from(&it.name))
    }

    fn missing_includes(&self) -> impl Iterator<Item = &Include> {
        self.input.trivia.includes.iter().filter(|include| include.file.is_none())
    }

    fn count_sites(&self, census: &mut Census) {
        let (survey, progress) = (self.program.survey, &self.progress);
        for body in survey.bodies.iter().filter(|body| (self.answers_for)(body)) {
            let outcome = || self.is_finished(body.function).then_some(()).ok_or_else(Gap::too_large);
            body.sites.iter().for_each(|site| self.count(census, site, outcome()));
        }
        for site in &survey.outside {
            let finished =
                !self.input.executes || site.lambda.is_some_and(|lambda| progress.finished.contains(&lambda));
            self.count(census, site, finished.then_some(()).ok_or_else(unreached));
        }
        let missing: Vec<&Include> = self.missing_includes().collect();
        let is_device_code =
            |body: &&Body| !body.sites.is_empty() || progress.launched.contains(&span_of(body.function));
        for body in survey.bodies.iter().filter(is_device_code) {
            for include in missing.iter().filter(|include| body.function.loc.site.contains(include.span)) {
                let reason = "the file that it includes was not found".to_owned();
                census.gap(SiteKind::Code, include.span, Gap { reason, cause: None });
            }
        }
        // A launch that is itself a gap for the same cause already tells of it.
        let told: FxHashSet<Span> = progress.launches.values().flatten().filter_map(|gap| gap.cause).collect();
        for (span, gap) in progress.gaps.iter().filter(|(_, gap)| gap.cause.is_none_or(|cause| !told.contains(&cause)))
        {
            census.gap(SiteKind::Code, *span, gap.clone());
        }
    }

    /// A site that was never met in a function that was followed to its end is dead code, and so is analysed.
    fn count(&self, census: &mut Census, site: &Site, function: Result<(), Gap>) {
        let progress = &self.progress;
        let met = progress.launches.get(&site.span).filter(|_| site.kind == SiteKind::Kernel);
        let is_cut_short = |lambda| progress.entered.contains(&lambda) && !progress.finished.contains(&lambda);
        let gap = match (met, site.damage) {
            (Some(gap), _) => gap.clone(),
            (None, Some(damage)) => Some(Gap::unparsed(damage)),
            (None, None) if site.lambda.is_some_and(is_cut_short) => Some(Gap::too_large()),
            (None, None) => function.err(),
        };
        match gap {
            Some(gap) => census.gap(site.kind, site.span, gap),
            None => census.analysed(site.kind, site.span),
        }
    }
}

fn unreached() -> Gap {
    Gap { reason: "it stands in an initialiser that nothing runs".to_owned(), cause: None }
}
