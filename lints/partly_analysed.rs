//! `partly-analysed`: keeps a check that gave up from reading as one that found nothing.

use rustc_hash::FxHashSet;

use super::{Context, Rule, group_by};
use crate::advisory::{Advisory, Severity};
use crate::coverage::{Listed, Rules, Undecided};
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "partly-analysed",
    severity: Severity::Note,
    summary: "A kernel on which some check could not decide, with the reason and its cure",
    page: include_str!("partly_analysed.md"),
    check,
};

/// The JSON's `kernels` has them all.
const MOST_SHOWN: usize = 20;
const MOST_NAMED: usize = 3;

/// An undecided answer, with its kernel unless it is about host code.
type Open<'a> = (Option<&'a Listed>, &'a Undecided);

fn check(context: &Context) -> Vec<Advisory> {
    let census = &context.facts.census;
    // `not-analysed` already speaks of these places.
    let gaps = census.sites().filter_map(|(_, span, gap)| Some(gap?.cause.unwrap_or(span)));
    let told: FxHashSet<_> = gaps.collect();
    let in_kernels = census.kernels.iter().flat_map(|kernel| kernel.undecided.iter().map(move |it| (Some(kernel), it)));
    let all = in_kernels.chain(census.on_host.iter().map(|entry| (None, entry)));
    let open: Vec<Open> = all.filter(|(_, entry)| !told.contains(&entry.loc.site)).collect();
    group_by(&open, |(_, entry)| entry.cause).iter().map(|alike| advise(alike)).collect()
}

fn advise(alike: &[&Open]) -> Advisory {
    let first = alike[0].1;
    let mut kernels: Vec<&Listed> = alike.iter().filter_map(|(kernel, _)| *kernel).collect();
    kernels.dedup_by_key(|kernel| kernel.span);
    let subject = match kernels[..] {
        [] => "this host code was".to_owned(),
        [only] => format!("the kernel `{}` was", only.name),
        _ => format!("{} kernels were", kernels.len()),
    };
    let message = format!("{subject} only partly checked: {}", first.cause.reason());
    let rules = alike.iter().fold(Rules::NONE, |rules, (_, entry)| rules | entry.rules);
    let mut advisory = RULE.advise(first.loc, undecided(rules), message, first.cause.cure());
    for kernel in kernels.iter().take(MOST_SHOWN) {
        advisory.relate(Loc::plain(kernel.span), format!("`{}` is only partly checked", kernel.name));
    }
    alike.iter().take(MOST_SHOWN).for_each(|(_, entry)| advisory.relate(entry.loc, "and here"));
    advisory
}

fn undecided(rules: Rules) -> String {
    let names: Vec<&str> = rules.names().collect();
    match names.split_at(names.len().min(MOST_NAMED)) {
        (named, []) => format!("undecided: {}", named.join(", ")),
        (named, rest) => format!("undecided: {} and {} more", named.join(", "), rest.len()),
    }
}
