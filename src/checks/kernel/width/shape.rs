//! Work-groups whose shape does not suit the sub-groups that the kernel counts on.

use super::arithmetic::Arithmetic;
use super::contrast::decide;
use super::notes::shape_notes;
use super::{Assumption, Evidence, LaunchFault, Mismatch, reach, writers};
use crate::checks::kernel::context::volume;
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, Op, Term, X};
use crate::solve::{Geometry, Subject};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

/// When only a work-group sized from the device's list makes the kernel count on a width, the launch is at fault.
pub fn one_sub_group(subject: &Subject, launch: Loc, evidence: &mut Vec<Evidence>) -> Option<Mismatch> {
    let (terms, row) = (subject.terms, subject.kernel.local[X]);
    let is_listed_size = terms.depends(row, Deps::DEVICE) && !matches!(terms[row].op, Op::Binary(..));
    let stores = subject
        .kernel
        .stores()
        .flat_map(|(store, _)| subject.selectors(store.path).into_iter().map(|(test, _)| test).chain([store.address]));
    let only_shape = evidence.iter().all(|found| found.assumption == Assumption::LostResult)
        && !stores.into_iter().any(|term| terms.depends(term, Deps::DEVICE));
    let Evidence { breaks, mut notes, witness, .. } = evidence.pop_if(|_| is_listed_size && only_shape)?;
    notes.extend(evidence.drain(..).flat_map(|other| other.notes));
    Some(Mismatch { fault: LaunchFault::OneSubGroup { breaks }, launch, at: terms[row].loc, notes, witness })
}

/// A work-group whose shape leaves a sub-group smaller than the size that the kernel pins and uses.
pub fn shape_fault(subject: &Subject) -> Option<Mismatch> {
    let Entry::Launch { call, range, .. } = subject.kernel.entry else { return None };
    decide(subject, || cut_short(subject, call, range)).filter(|_| subject.runs_on_a_target())
}

fn cut_short(subject: &Subject, launch: Loc, range: Loc) -> Option<Mismatch> {
    let (pinned, shape) = (subject.pinned()?, subject.shape()?);
    if shape[X] % i64::from(pinned) == 0 {
        return None;
    }
    let rows_split = subject.targets.offering(pinned).iter().any(|device| device.splits_rows);
    [false, true].into_iter().filter(|&splits_rows| rows_split || !splits_rows).find_map(|splits_rows| {
        let geometry = Geometry { splits_rows, ..subject.geometry(pinned) };
        let (mut notes, witness) =
            reach::past_the_end(subject, geometry).or_else(|| writers::failing(subject, geometry))?;
        notes.extend(shape_notes(subject));
        let cut = if splits_rows { shape[X] } else { volume(&shape) };
        let lanes = (cut % i64::from(pinned)) as usize;
        let fault = LaunchFault::Shape { shape, pinned, lanes, only_split_rows: splits_rows };
        (lanes > 0).then_some(Mismatch { fault, launch, at: range, notes, witness })
    })
}

/// The same as [`shape_fault`], for a row that is chosen at run time: among fixed sizes, or as the problem's own size
/// up to a cap.
pub fn ragged(arithmetic: &Arithmetic, launch: Loc, range: Loc) -> Option<Mismatch> {
    let subject = arithmetic.subject;
    let (terms, pinned, [depth, rows, row]) = (subject.terms, subject.pinned()?, subject.kernel.local);
    let bounds_ids = |size: Term| {
        let is_bound = |&test: &Term| matches!(terms[test].op, Op::Binary(BinaryOp::Lt | BinaryOp::Ge, _, bound) if terms[terms.bare(bound)].op == terms[size].op);
        matches!(terms[size].op, Op::Symbol(_))
            && !terms.depends(size, Deps::UNSEEN)
            && arithmetic.live.iter().any(is_bound)
    };
    let is_capped = matches!(terms[terms.bare(row)].op, Op::Select(_, a, b) if bounds_ids(terms.bare(a)) || bounds_ids(terms.bare(b)));
    let is_flat = [depth, rows].iter().all(|&extent| terms.integer(extent) == Some(1));
    if !is_flat || terms[row].constant.is_some() || !(is_capped || subject.is_choice(row)) {
        return None;
    }
    let (row, mut notes, witness) = reach::past_ragged_end(arithmetic, subject.geometry(pinned))?;
    notes.extend(shape_notes(subject));
    let lanes = (row % i64::from(pinned)) as usize;
    Some(Mismatch {
        fault: LaunchFault::Shape { shape: [1, 1, row], pinned, lanes, only_split_rows: false },
        launch,
        at: range,
        notes,
        witness,
    })
}
