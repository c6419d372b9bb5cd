//! A port that computes something else than its CUDA original.

use super::{Context, Rule};
use crate::advisory::{Advisory, Severity};
use crate::compare::{Basis, Difference, Kind, Shown};
use crate::ir::term::Num;
use crate::sema::Precision;
use crate::syntax::ast::Ident;
use crate::witness::{Input, Witness};

pub static RULE: Rule = Rule {
    name: "differs-from-cuda",
    severity: Severity::Error,
    summary: "For the same input, the port computes something else than its CUDA original",
    page: include_str!("differs_from_cuda.md"),
    check,
};

/// What shows only at another sub-group size is for the rules about that size to report.
fn check(context: &Context) -> Vec<Advisory> {
    let differences = context.comparisons.iter().flat_map(|comparison| &comparison.differences);
    let mut advisories: Vec<Advisory> = Vec::new();
    for advisory in differences.filter(|it| it.sub_group_size.is_none()).map(advise) {
        advisories.extend(Some(advisory).filter(|new| advisories.iter().all(|it| it.primary.span != new.primary.span)));
    }
    advisories
}

fn advise(difference: &Difference) -> Advisory {
    let (label, help) = match difference.kind {
        Kind::Value { port: Shown::Undefined, .. } => (
            "undefined here",
            "look for a lost copy, launch or initialisation, and for an index that goes out of bounds",
        ),
        Kind::Value { is_unwritten: true, .. } => (
            "no kernel wrote the value",
            "compare the launch's ranges, the kernel's guards and the copies with the original's",
        ),
        Kind::Value { .. } => {
            ("the first value that differs", "compare the two lines, and then what they are computed from")
        }
        Kind::Endless => ("never ends", "compare the loop's step and test with the original's"),
        Kind::Stray => ("outside the array", "compare the index and the array's size with the original's"),
        Kind::Ragged => {
            ("the launch throws", "round the range up to a multiple of the work-group, as the original does")
        }
        Kind::Undefined => ("undefined here", "look for a lost copy, launch or initialisation"),
    };
    let mut advisory = RULE.advise(difference.port, label, sentence(difference), help.to_owned());
    if let Some(cause) = difference.cause {
        advisory.relate(cause, "the first number that the original's kernel never has comes from here");
    }
    if let Some(array) = difference.array {
        advisory.relate(array, "the array is made here");
    }
    if let Some(launch) = difference.launch.filter(|&it| it != difference.port) {
        advisory.relate(launch, "in this launch");
    }
    if let (Some(loc), Kind::Value { original, port, .. }) = (difference.original, &difference.kind) {
        advisory.relate(loc, format!("the CUDA original gives {} here", shown(*original, Some(*port))));
    }
    let input = |&(name, value): &(Ident, Num)| match value {
        Num::Int(value) => Some(Input { name: name.name, value, span: name.loc.site }),
        Num::Float(_) => None,
    };
    advisory.shown_by(&Witness { inputs: difference.inputs.iter().filter_map(input).collect(), ..Witness::default() })
}

/// The label for another rule's error that explains a difference.
pub fn evidence(difference: &Difference) -> String {
    format!(
        "the port differs from this CUDA original: {}",
        sentence(difference).replace(" here and ", " in the port and ")
    )
}

fn sentence(difference: &Difference) -> String {
    let input = |(Ident { name, .. }, value): &(Ident, Num)| match value {
        Num::Int(value) => format!("{name} = {value}"),
        Num::Float(value) => format!("{name} = {}", shown(Shown::Real(*value, Precision::Single), None)),
    };
    let mut inputs: Vec<String> = difference.inputs.iter().map(input).collect();
    inputs.extend(difference.sub_group_size.map(|size| format!("sub-groups of {size}")));
    let given = match (inputs.is_empty(), difference.basis) {
        (_, Basis::LoneLaunch) => format!("on made-up data and {}, ", inputs.join(", ")),
        (true, Basis::WholeRun) => String::new(),
        (true, Basis::Sample) => "on the same data, ".to_owned(),
        (false, _) => format!("for {}, ", inputs.join(", ")),
    };
    let what = match difference.kind {
        Kind::Value { name, index, port, original, .. } => {
            let subject = match (name, index) {
                (Some(name), Some(index)) => format!("`{name}[{index}]`"),
                (Some(name), None) => format!("`{name}`"),
                (None, Some(index)) => format!("element {index} of the result"),
                (None, None) => "a result".to_owned(),
            };
            format!("{subject} is {} here and {} in the CUDA", shown(port, Some(original)), shown(original, Some(port)))
        }
        Kind::Endless => "this loop never ends, and the CUDA original does".to_owned(),
        Kind::Stray => "this writes or copies outside an array, and the CUDA original does not".to_owned(),
        Kind::Ragged => "the work-group does not divide this range, and the CUDA original rounds it up".to_owned(),
        Kind::Undefined => {
            "this follows from memory that nothing wrote, and in the CUDA original nothing does".to_owned()
        }
    };
    given + &what
}

/// With as many digits as set it apart from the other.
fn shown(number: Shown, other: Option<Shown>) -> String {
    let rounded = |value: f64, digits: usize| format!("{value:.digits$e}").parse::<f64>().unwrap_or(value);
    match number {
        Shown::Undefined => "undefined".to_owned(),
        Shown::Int(value) => value.to_string(),
        Shown::Real(value, _) => {
            let differs = |&digits: &usize| !matches!(other, Some(Shown::Real(other, _)) if rounded(other, digits - 1) == rounded(value, digits - 1));
            format!("{:?}", rounded(value, (4..17).find(differs).unwrap_or(17)))
        }
    }
}
