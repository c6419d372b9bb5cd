//! Draws a witness: its work-group as rows of cells, by linear id.
//!
//! Each layer is one SVG path, so that a picture stays small however many work-items it has.

use std::ops::Range;

use crate::limits::MOST_DRAWN_MEMBERS;
use crate::witness::{Part, Witness, coordinates, known};

const ROW: usize = 64;
/// In pixels. The style sheet's pattern of cells has the same size.
const CELL: usize = 12;

pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// The first id in each row, and the row's baseline.
    pub rows: Vec<(usize, usize)>,
    pub all: String,
    pub marked: String,
    /// The lines between sub-groups.
    pub borders: String,
    /// What it shows, in words.
    pub caption: String,
}

impl Picture {
    /// `None` if the work-group is unknown, or there is nothing to tell its members apart.
    pub fn of(witness: &Witness) -> Option<Picture> {
        let members =
            known(&witness.local)?.into_iter().try_fold(1_usize, |all, it| all.checked_mul(it.try_into().ok()?))?;
        let size = witness.sub_group_size.map(|size| size as usize);
        if !(1..=MOST_DRAWN_MEMBERS).contains(&members) || size.is_none() && witness.marked.is_none() {
            return None;
        }
        let marked = witness.marked.as_ref().map_or(&[][..], |marked| &marked.members);
        let starts = size.into_iter().flat_map(|size| (0..members).step_by(size)).filter(|start| start % ROW != 0);
        let rows = members.div_ceil(ROW);
        Some(Picture {
            width: members.min(ROW) * CELL,
            height: rows * CELL,
            rows: (0..rows).map(|row| (row * ROW, (row + 1) * CELL - 3)).collect(),
            all: cells(std::slice::from_ref(&(0..members))),
            marked: cells(marked),
            borders: starts.map(|start| format!("M{} {}v{CELL}", start % ROW * CELL, start / ROW * CELL)).collect(),
            caption: caption(witness, members),
        })
    }
}

/// A rectangle for each row that each run reaches.
fn cells(runs: &[Range<usize>]) -> String {
    let in_rows = |run: &Range<usize>| {
        let Range { start, end } = *run;
        (start / ROW..end.div_ceil(ROW)).map(move |row| (row, start.max(row * ROW)..end.min((row + 1) * ROW)))
    };
    let rectangle = |(row, run): (usize, Range<usize>)| {
        format!("M{} {}h{2}v{CELL}h-{2}z", run.start % ROW * CELL, row * CELL, run.len() * CELL)
    };
    runs.iter().flat_map(in_rows).map(rectangle).collect()
}

fn caption(witness: &Witness, members: usize) -> String {
    let group = witness.work_items.first().map(|first| format!("Work-group {}", coordinates(&first.group)));
    let size = witness.sub_group_size.map(|size| format!(" in sub-groups of {size}")).unwrap_or_default();
    let whole = format!("{} has {members} work-items{size}.", group.as_deref().unwrap_or("A work-group"));
    let Some(marked) = &witness.marked else { return whole };
    let other = witness.work_items.iter().find(|item| item.group != witness.work_items[0].group);
    let part = match (marked.part, other) {
        (Part::Absent, _) => "never arriving, while others wait".to_owned(),
        (Part::Differing, _) => "passing another value".to_owned(),
        (Part::Colliding, None) => "meeting at one address".to_owned(),
        (Part::Colliding, Some(other)) => {
            format!("meeting work-item {} of work-group {}", coordinates(&other.id), coordinates(&other.group))
        }
        (Part::Outside, _) => "falling outside the array".to_owned(),
        (Part::Unwritten, _) => "reading what nothing wrote".to_owned(),
    };
    format!("{whole} Marked: {} {part}.", marked.members.iter().map(Range::len).sum::<usize>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_run_is_cut_at_the_end_of_its_row() {
        assert_eq!(super::cells(&[2..3, 62..65]), "M24 0h12v12h-12zM744 0h24v12h-24zM0 12h12v12h-12z");
    }
}
