//! The numbers that both programs print, and that follow from what kernels computed.

use rustc_hash::FxHashMap;

use super::values::Number;
use crate::ir::term::Type;
use crate::solve::player::Doubt;
use crate::solve::player::whole::{Printed, Run};

fn is_result(printed: &Printed) -> bool {
    printed.doubt.contains(Doubt::DEVICE) && !printed.doubt.contains(Doubt::UNMODELLED)
}

/// The positions of the numbers under each label, with the labels in the order of their first use.
fn by_label(run: &Run) -> Vec<(u64, Vec<usize>)> {
    let (mut labels, mut places) = (Vec::<(u64, Vec<usize>)>::new(), FxHashMap::default());
    for (at, printed) in run.printed.iter().enumerate().filter(|(_, it)| it.ty != Type::Unknown) {
        let place = *places.entry(printed.label).or_insert(labels.len());
        labels.resize_with(labels.len().max(place + 1), || (printed.label, Vec::new()));
        labels[place].1.push(at);
    }
    labels
}

/// Series of positions in the two runs. Numbers are paired by their format, or else in order if there are as many.
pub fn pairs(original: &Run, port: &Run) -> Vec<Vec<[usize; 2]>> {
    let (theirs, mut ours) = (by_label(original), by_label(port));
    let (mut series, mut left) = (Vec::new(), Vec::new());
    for (label, positions) in theirs {
        match ours.iter().position(|(other, _)| *other == label).map(|at| ours.remove(at).1) {
            Some(twins) if twins.len() == positions.len() => {
                let paired = positions.into_iter().zip(twins).filter(|(at, _)| is_result(&original.printed[*at]));
                series.push(paired.map(Into::into).collect::<Vec<_>>());
            }
            Some(_) => {}
            None => left.extend(positions.into_iter().filter(|&at| is_result(&original.printed[at]))),
        }
    }
    let mut others: Vec<usize> =
        ours.into_iter().flat_map(|(_, at)| at).filter(|&at| is_result(&port.printed[at])).collect();
    [&mut left, &mut others].into_iter().for_each(|positions| positions.sort_unstable());
    // A few numbers under other words may well be other things.
    if left.len() == others.len() && left.len() > 4 {
        series.push(left.into_iter().zip(others).map(Into::into).collect());
    }
    series.retain(|series| !series.is_empty());
    series
}

pub fn number(run: &Run, at: usize) -> Option<Number> {
    let &Printed { value, ty, doubt, effect, .. } = run.printed.get(at)?;
    Some(Number { value, ty, doubt, writer: Some(effect) })
}

/// Whether a program says, on seeing its kernels' results, that they are wrong.
pub fn complains(run: &Run) -> bool {
    run.printed.iter().any(|printed| printed.is_complaint && printed.doubt.contains(Doubt::DEVICE))
}
