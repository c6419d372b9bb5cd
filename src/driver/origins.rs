//! What the comparison adds to kernels and to other rules' errors.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::threads::catch;
use crate::advisory::{Advisory, Origin, Severity};
use crate::analysis::Facts;
use crate::api::devices::Targets;
use crate::compare::{Answer, Comparison, Difference, Kind, Shown};
use crate::coverage::{Compared, Index, Listed, Verdict};
use crate::lints::{Context, RULES, differs_from_cuda};
use crate::solve::player::whole::Faults;
use crate::source::{FileId, Sources, Span};

/// The rules whose faults in a kernel change what the player computes, and those that do so anywhere in a program.
const EXPLAIN_KERNEL: [&str; 8] = [
    "assumed-sub-group-size",
    "dimension-order",
    "global-race",
    "invalid-nd-range",
    "out-of-bounds",
    "oversized-work-group",
    "sub-group-launch-mismatch",
    "wrong-identity",
];
const EXPLAIN_PROGRAM: [&str; 2] = ["uninitialised-memory", "wrong-copy"];

/// The files with errors, for which a comparison must find origins and evidence.
///
/// The run of the rules that is reported cannot tell: it needs the comparisons, and leaves out the rules that are off.
pub fn faulty_files(facts: &[(Targets, Facts)], sources: &Sources) -> FxHashSet<FileId> {
    let mut files = FxHashSet::default();
    for (targets, facts) in facts {
        let context = Context { facts, sources, targets, cuda_source: &|_| None, comparisons: &[] };
        let rules = RULES.iter().filter(|rule| rule.severity == Severity::Error);
        let errors = rules.flat_map(|rule| catch(|| (rule.check)(&context)).unwrap_or_default());
        errors.for_each(|error| files.extend(error.labels().map(|label| label.span.file)));
    }
    files
}

/// The kernel among the functions that a launch enters.
fn kernel_among(kernels: &[Listed], functions: &[Span]) -> Option<usize> {
    functions.iter().find_map(|function| kernels.iter().position(|kernel| kernel.span == *function))
}

/// Gives each kernel its answer.
pub fn answer(kernels: &mut [Listed], comparisons: &[Comparison]) {
    // A launch that may differ outweighs those of its kernel that agree.
    let weight =
        |answer: &Answer| (answer.compared.verdict == Verdict::Differs, answer.is_suspect, answer.compared.verdict);
    let mut answers: Vec<&Answer> = comparisons.iter().flat_map(|it| &it.answers).collect();
    answers.sort_by_key(|answer| (Reverse(weight(answer)), answer.compared.reason.is_some()));
    for answer in answers {
        if let Some(at) = kernel_among(kernels, &answer.functions) {
            kernels[at].comparison.get_or_insert_with(|| answer.compared.clone());
        }
    }
    for kernel in kernels.iter_mut().filter(|kernel| kernel.comparison.is_none()) {
        let mut near = comparisons
            .iter()
            .filter(|it| it.files.contains(&kernel.span.file) && (!it.answers.is_empty() || it.reason.is_some()))
            .peekable();
        let reason = match near.peek() {
            _ if kernel.launches.is_empty() => "no launch of it was found".to_owned(),
            None => "no entry point that launches it pairs with one of the CUDA original".to_owned(),
            Some(_) => near
                .find_map(|it| it.reason.clone())
                .unwrap_or_else(|| "no entry point that was compared launches it".to_owned()),
        };
        kernel.comparison = Some(Compared::undecided(reason));
    }
}

/// Whether an error is the likely cause of a difference. `is_in_kernel` if it is in the kernel that differs.
fn explains(advisory: &Advisory, is_in_kernel: bool, (comparison, difference): (&Comparison, &Difference)) -> bool {
    let is_undefined = matches!(difference.kind, Kind::Undefined | Kind::Value { port: Shown::Undefined, .. });
    let is_its_kind =
        EXPLAIN_KERNEL.contains(&advisory.rule) || advisory.rule == "divergent-collective" && is_undefined;
    let is_in_program =
        EXPLAIN_PROGRAM.contains(&advisory.rule) && comparison.files.contains(&advisory.primary.span.file);
    let is_about_width = matches!(advisory.rule, "assumed-sub-group-size" | "sub-group-launch-mismatch");
    advisory.severity == Severity::Error
        && (is_its_kind && is_in_kernel || is_in_program)
        && is_about_width == difference.sub_group_size.is_some()
}

/// Folds each difference into an error that explains it, and gives every error its origin.
pub fn explain(advisories: &mut Vec<Advisory>, kernels: &mut [Listed], comparisons: &[Comparison]) {
    let (index, mut differing) = (Index::of(kernels), Vec::new());
    let is_in = |advisory: &Advisory, functions: &[Span]| {
        let launched = || kernel_among(kernels, functions).map(|at| kernels[at].span);
        index.find(advisory).is_some_and(|kernel| functions.contains(&kernel.span) && launched() == Some(kernel.span))
    };
    for found @ (_, difference) in comparisons.iter().flat_map(|it| it.differences.iter().map(move |found| (it, found)))
    {
        let Some(advisory) = advisories.iter_mut().find(|it| explains(it, is_in(it, &difference.functions), found))
        else {
            continue;
        };
        add_evidence(advisory, difference);
        advisories.retain(|it| it.rule != differs_from_cuda::RULE.name || it.primary.span != difference.port.site);
        differing.extend(kernel_among(kernels, &difference.functions));
    }
    for advisory in advisories.iter_mut().filter(|it| it.severity == Severity::Error && it.origin.is_none()) {
        let answers: Vec<&Answer> =
            comparisons.iter().flat_map(|it| &it.answers).filter(|it| is_in(advisory, &it.functions)).collect();
        let program =
            comparisons.iter().find(|it| it.files.contains(&advisory.primary.span.file) && !it.answers.is_empty());
        advisory.origin = Some(origin(advisory.rule, &answers, program));
    }
    for at in differing {
        if let Some(compared) = &mut kernels[at].comparison {
            (compared.verdict, compared.reason) = (Verdict::Differs, None);
        }
    }
}

fn add_evidence(advisory: &mut Advisory, difference: &Difference) {
    advisory.origin = Some(Origin::Introduced);
    advisory.relate(difference.original.unwrap_or(difference.port), differs_from_cuda::evidence(difference));
}

/// A fault is inherited if the player saw its like in the original's kernel, and introduced if it saw that only in
/// the port's, or if CUDA has no such fault.
fn origin(rule: &str, answers: &[&Answer], program: Option<&Comparison>) -> Origin {
    let watched = answers.iter().filter_map(|answer| answer.faults).reduce(|[a, b], [c, d]| [a | c, b | d]);
    let (inherited, shown) = match rule {
        "missing-barrier" | "weak-fence" => (Faults::RACE, Faults::RACE | Faults::WARP_RACE),
        "global-race" => (
            Faults::RACE | Faults::GROUP_RACE | Faults::WARP_RACE,
            Faults::RACE | Faults::GROUP_RACE | Faults::WARP_RACE,
        ),
        "out-of-bounds" => (Faults::STRAY, Faults::STRAY),
        "uninitialised-memory" => (Faults::UNWRITTEN, Faults::UNWRITTEN),
        "divergent-collective" => (Faults::DIVERGENCE, Faults::empty()),
        "missing-wait" if program.is_some_and(|it| !it.has_streams) => return Origin::Introduced,
        "differs-from-cuda" => return Origin::Introduced,
        "assumed-sub-group-size"
        | "sub-group-launch-mismatch"
        | "non-uniform-argument"
        | "invalid-nd-range"
        | "dimension-order"
        | "atomic-address-space"
        | "wrong-context"
        | "blocking-accessor"
        | "leftover-cuda"
            if program.is_some() =>
        {
            return Origin::Introduced;
        }
        _ => return Origin::Unknown,
    };
    match watched {
        Some([theirs, _]) if theirs.intersects(inherited) => Origin::Inherited,
        Some([_, ours]) if shown.is_empty() || ours.intersects(shown) => Origin::Introduced,
        _ => Origin::Unknown,
    }
}
