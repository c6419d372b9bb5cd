//! `narrow-accumulator`: a result that is computed with fewer digits than it needs.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::checks::kernel::arithmetic::{Loss, Narrow};
use crate::sema::Precision;

pub static RULE: Rule = Rule {
    name: "narrow-accumulator",
    severity: Severity::Warning,
    summary: "A long sum kept in `half` or `bfloat16`, or a double computation that passes through float",
    page: include_str!("narrow_accumulator.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let standing = kernels.numbers.narrow.iter().filter(|narrow| kernels.stands(narrow.entry));
    // The sums of one loop have one cause.
    let cause = |narrow: &Narrow| if let Loss::Sum { header, .. } = narrow.loss { header } else { narrow.loc }.spelling;
    group_by(standing, cause).iter().map(|all| advise(all)).collect()
}

fn advise(all: &[&Narrow]) -> Advisory {
    let first = all[0];
    let mut advisory = match first.loss {
        Loss::Sum { precision, terms, variable, header } => {
            let (ty, stalls) = if precision == Precision::Half { ("half", 2048) } else { ("bfloat16", 256) };
            let sum = variable.map_or_else(|| "this sum".to_owned(), |variable| format!("`{}`", variable.name));
            let count = terms.map_or_else(|| "any number of".to_owned(), |terms| terms.to_string());
            let message = format!(
                "{sum} adds up {count} terms in `{ty}`, which rounds at each step, and ignores a term once the sum is \
                 {stalls} times as large"
            );
            let help = "keep the sum in `float`, and convert it once at the end".to_owned();
            let mut advisory = RULE.advise(first.loc, format!("rounded to `{ty}` each time"), message, help);
            advisory.relate(header, "in this loop");
            advisory
        }
        Loss::ThroughFloat { store } => {
            let message = "the kernel reads and writes doubles, but this value is rounded to a float on the way, which \
                           keeps 7 of their 16 digits";
            let help = "compute it in the type of the data";
            let mut advisory = RULE.advise(first.loc, "rounded to `float`", message.to_owned(), help.to_owned());
            advisory.relate(store, "the result is stored as a double");
            advisory
        }
        Loss::FloatQuotient { ty } => {
            let message = format!(
                "this quotient is computed in `float` even when `{}` is `double`, so it keeps 7 of 16 digits",
                ty.name
            );
            let help = format!("convert the dividend to `{}`", ty.name);
            RULE.advise(first.loc, "rounded to `float`", message, help)
        }
    };
    all.iter().take(8).for_each(|narrow| advisory.relate(narrow.loc, "and so is this"));
    wording::relate_launch(&mut advisory, first.entry);
    advisory
}
