//! Math that gives up accuracy for speed.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Edit, Fix, Severity};
use crate::api::math::Family;
use crate::checks::source::names::MathUse;
use crate::compare::{Original, Originals};
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "native-math",
    severity: Severity::Warning,
    summary: "Approximate `native::`, `half_precision::` or `fast_*` math",
    page: include_str!("native_math.md"),
    check,
};

fn check(context: &Context) -> Vec<Advisory> {
    let uses: Vec<(Loc, &MathUse)> = context.facts.names.math().collect();
    let mut folders = FxHashMap::default();
    let (mut paired, mut advisories) = (FxHashMap::default(), Vec::new());
    // The expansions of a macro are one piece of text, with one original and one fix.
    for expansions in group_by(&uses, |(_, found)| (found.name, found.function)) {
        let MathUse { name, function, .. } = *expansions[0].1;
        let original = (context.cuda_source)(name.file).map(|folder| {
            let originals = folders.entry(folder).or_insert_with_key(|it| Originals::new(it, context.sources));
            let in_file = paired.entry((name.file, function)).or_insert_with(|| originals.of(name.file, function));
            in_file.get(&name.start).copied().unwrap_or(Original::Unpaired)
        });
        if original != Some(Original::Fast) {
            let fix = fix(&expansions, original).map(Arc::new);
            advisories.extend(
                expansions.iter().map(|(loc, found)| Advisory { fix: fix.clone(), ..advise(*loc, found, original) }),
            );
        }
    }
    advisories
}

fn advise(loc: Loc, found: &MathUse, original: Option<Original>) -> Advisory {
    let name = found.function.title();
    let accuracy = match found.function.family {
        Family::Native => "has no promised accuracy or input range, so its results differ from device to device",
        Family::HalfPrecision => "may keep only about three decimal digits (8192 ulp) on any device",
        Family::FastGeometry => "uses a half-precision square root, and may keep only about three decimal digits",
    };
    let mut message = match found.narrowed {
        Some(_) => {
            format!("`{name}` narrows a double to float, losing half its digits and its range; it also {accuracy}")
        }
        None => format!("`{name}` {accuracy}"),
    };
    if let Some(Original::Precise(cuda, _)) = original {
        message += &format!("; the CUDA original called the precise `{cuda}`");
    }
    let mut advisory = RULE.advise(loc, "approximate", message, help(found, original));
    if let Some(introduced) = found.introduced {
        advisory.relate(introduced, "the name is brought in here");
    }
    if let Some(argument) = found.narrowed {
        advisory.relate(argument, "this is a double");
    }
    if let Some(Original::Precise(cuda, span) | Original::Relaxed(cuda, span)) = original {
        advisory.relate(Loc::plain(span), format!("the CUDA original calls `{cuda}`"));
    }
    advisory
}

fn help(found: &MathUse, original: Option<Original>) -> String {
    let (name, precise) = (found.function.title(), found.function.precise(found.narrowed.is_some()));
    let mut help = match (found.narrowed, original) {
        (Some(_), _) => format!("write `{precise}` on the double itself, with no cast to float"),
        (None, Some(Original::Precise(..))) => format!("write `{precise}`, which restores what CUDA had"),
        (None, _) => format!("write `{precise}`, unless the error is known to be acceptable on every device"),
    };
    match (original, found.function.precise_cuda_origin()) {
        (None, Some(origin)) => {
            help += &format!(
                ". SYCLomatic turns {origin} into `{name}` without a warning; `--cuda-source DIR` checks the CUDA source"
            );
        }
        (Some(Original::Relaxed(..)), _) => {
            help += ". The CUDA build names `-use_fast_math`, so the original may have been as fast and rough"
        }
        (Some(Original::Unpaired), _) => help += ". No call in the CUDA source is surely its original",
        _ => {}
    }
    if found.fast_math && found.function.returns_under_fast_math() {
        help += &format!(
            ". This file's compile flags (`-ffast-math` or `-fp-model=fast=2`) would make `{precise}` native again: drop them too"
        );
    }
    help
}

/// A macro is edited only if all its expansions want the same edit.
fn fix(expansions: &[&(Loc, &MathUse)], original: Option<Original>) -> Option<Fix> {
    let is_proven = matches!(original, Some(Original::Precise(..)));
    let edits = |found: &MathUse| -> Option<Vec<Edit>> {
        let rewrite = found.rewrite.as_ref()?;
        Some(rewrite.on_floats.clone().filter(|_| is_proven).unwrap_or_else(|| rewrite.edits.clone()))
    };
    let found = expansions[0].1;
    let rewrite = found.rewrite.as_ref()?;
    let review = match is_proven && rewrite.on_floats.is_some() {
        _ if rewrite.stays_double => Some("check that the value is meant to be computed in double, which is slower"),
        true => None,
        false if is_proven => Some("check that the arguments are floats"),
        false => Some("check that the speed of the approximate function was not intended"),
    };
    let title = format!("Write `{}`", found.function.precise(rewrite.stays_double));
    let edits =
        edits(found).filter(|first| expansions.iter().all(|(_, other)| edits(other).as_ref() == Some(first)))?;
    Some(Fix::new(title, review.map(str::to_owned), edits))
}
