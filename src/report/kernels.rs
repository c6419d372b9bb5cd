//! The list of kernels: the table of `--list-kernels`, and the JSON's `kernels`.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Report;
use super::text::printable;
use crate::advisory::Advisory;
use crate::coverage::{Listed, Undecided};
use crate::source::Span;

/// The kernels by their names and their launches. A place that several share has none.
pub struct Index<'a>(FxHashMap<Span, Option<&'a Listed>>);

impl<'a> Index<'a> {
    pub fn of(kernels: &'a [Listed]) -> Index<'a> {
        let mut index: FxHashMap<Span, Option<&Listed>> = FxHashMap::default();
        for kernel in kernels {
            for &place in kernel.launches.iter().chain(&kernel.sites) {
                index.entry(place).or_insert(Some(kernel)).take_if(|other| other.span != kernel.span);
            }
        }
        index.extend(kernels.iter().map(|kernel| (kernel.span, Some(kernel))));
        Index(index)
    }

    /// The kernel of an advisory's witness, or else the only one that its labels point at.
    pub fn find(&self, advisory: &Advisory) -> Option<&'a Listed> {
        let at = |span: Span| *self.0.get(&span)?;
        let only_cited = || {
            let mut cited = std::iter::once(&advisory.primary).chain(&advisory.related).filter_map(|it| at(it.span));
            cited.next().filter(|first| cited.all(|other| other.span == first.span))
        };
        advisory.witness.as_ref().and_then(|witness| at(witness.kernel?)).or_else(only_cited)
    }
}

pub fn json(report: &Report) -> Value {
    let launch = |span: &Span| {
        let place = report.place(*span);
        json!({ "path": place.path, "line": place.start.line })
    };
    let undecided = |entry: &Undecided| {
        let (place, rules) = (report.place(entry.loc.site), entry.rules.names().collect::<Value>());
        json!({ "rules": rules, "reason": entry.cause.reason(), "path": place.path, "line": place.start.line })
    };
    let kernel = |kernel: &Listed| {
        let place = report.place(kernel.span);
        json!({
            "name": kernel.name.as_str(),
            "path": place.path,
            "line": place.start.line,
            "launches": kernel.launches.iter().map(launch).collect::<Value>(),
            "instances": kernel.instances,
            "status": kernel.status.name(),
            "undecided": kernel.undecided.iter().map(undecided).collect::<Value>(),
        })
    };
    report.outcome.census.kernels.iter().map(kernel).collect()
}

/// The first reason why it is not fully checked, and the number of others.
pub fn reason(kernel: &Listed) -> String {
    let mut reasons: Vec<String> = kernel.gap.iter().map(|gap| gap.reason.clone()).collect();
    for reason in kernel.undecided.iter().map(|entry| entry.cause.reason()) {
        reasons.extend(Some(reason).filter(|reason| !reasons.contains(reason)));
    }
    match &reasons[..] {
        [first, rest @ ..] if !rest.is_empty() => format!("{first} (and {} more)", rest.len()),
        all => all.concat(),
    }
}

/// One row for each kernel.
pub fn table(report: &Report) -> String {
    let row = |kernel: &Listed| {
        let place = report.place(kernel.span);
        let (launches, instances) = (kernel.launches.len().to_string(), kernel.instances.to_string());
        let place = format!("{}:{}", place.path, place.start.line);
        [kernel.status.name(), &kernel.name, &place, &launches, &instances, &reason(kernel)].map(printable)
    };
    let header = ["Status", "Kernel", "Place", "Launches", "Instances", "Reason"].map(String::from);
    let rows: Vec<_> = std::iter::once(header).chain(report.outcome.census.kernels.iter().map(row)).collect();
    let widths: [usize; 6] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 6]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
