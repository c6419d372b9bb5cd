//! The list of kernels: the table of `--list-kernels`, and the JSON's `kernels`.

use serde_json::{Value, json};

use super::Report;
use super::text::printable;
use crate::coverage::{Compared, Listed, Undecided};
use crate::source::Span;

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
        let mut value = json!({
            "name": kernel.name.as_str(),
            "path": place.path,
            "line": place.start.line,
            "launches": kernel.launches.iter().map(launch).collect::<Value>(),
            "instances": kernel.instances,
            "status": kernel.status.name(),
            "undecided": kernel.undecided.iter().map(undecided).collect::<Value>(),
        });
        if let Some(Compared { verdict, original, reason }) = &kernel.comparison {
            let (path, line) = original.map(|span| report.place(span)).map(|it| (it.path, it.start.line)).unzip();
            value["comparison"] = json!({ "status": verdict.name(), "path": path, "line": line, "reason": reason });
        }
        value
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
    let kernels = &report.outcome.census.kernels;
    let is_compared = kernels.iter().any(|kernel| kernel.comparison.is_some());
    let row = |kernel: &Listed| {
        let place = report.place(kernel.span);
        let (launches, instances) = (kernel.launches.len().to_string(), kernel.instances.to_string());
        let place = format!("{}:{}", place.path, place.start.line);
        let compared = kernel.comparison.as_ref().map(|Compared { verdict, reason, .. }| match reason {
            Some(reason) => format!("{}: {reason}", verdict.name()),
            None => verdict.name().to_owned(),
        });
        let (reason, compared) = (reason(kernel), compared.unwrap_or_default());
        [kernel.status.name(), &kernel.name, &place, &launches, &instances, &reason, &compared].map(printable)
    };
    let last = if is_compared { "Against the CUDA" } else { "" };
    let header = ["Status", "Kernel", "Place", "Launches", "Instances", "Reason", last].map(String::from);
    let rows: Vec<_> = std::iter::once(header).chain(kernels.iter().map(row)).collect();
    let widths: [usize; 7] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 7]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
