//! The kernels of a run, as users count them, and how far each was checked.
//!
//! Units and configurations each add what they saw. A launch knows more than a run on its own, so the second counts
//! only if no unit has the first. Whatever any launched instance leaves undecided stays undecided.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cause, Compared, Gap, Rules, Undecided};
use crate::source::{Loc, Span, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Tied to a launch, followed to its end, and no check gave up.
    Checked,
    Partial,
    NotAnalysed,
}

impl Status {
    pub const ALL: [Status; 3] = [Status::Checked, Status::Partial, Status::NotAnalysed];

    pub fn name(self) -> &'static str {
        match self {
            Status::Checked => "checked",
            Status::Partial => "partial",
            Status::NotAnalysed => "not-analysed",
        }
    }
}

/// A kernel, with all its instances.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: Symbol,
    /// Its function's name, or a lambda's `[`.
    pub span: Span,
    pub launches: Vec<Span>,
    pub sites: Vec<Span>,
    pub instances: usize,
    pub status: Status,
    pub undecided: Vec<Undecided>,
    /// Why it was not analysed, if it was meant to be.
    pub gap: Option<Gap>,
    /// If there is a CUDA original.
    pub comparison: Option<Compared>,
}

impl Listed {
    /// The kernel of a launch that is a gap, of which nothing else is known.
    pub(super) fn unknown(launch: Span, gap: Gap) -> Listed {
        Listed {
            name: "(unknown)".into(),
            span: launch,
            launches: vec![launch],
            sites: vec![launch],
            instances: 0,
            status: Status::NotAnalysed,
            undecided: Vec::new(),
            gap: Some(gap),
            comparison: None,
        }
    }
}

/// What is known of a function that is a kernel, or may be one.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: Option<Symbol>,
    /// It is a kernel unless something calls it.
    pub is_candidate: bool,
    pub is_called: bool,
    /// Where the user's code launches it, and the names of the SYCL calls that do, which may be in a wrapper.
    pub launches: BTreeSet<Span>,
    pub sites: BTreeSet<Span>,
    /// The instances that were run from a launch, and what they left undecided.
    pub instances: FxHashSet<u64>,
    pub undecided: FxHashSet<Undecided>,
    /// It was run with no launch, or stands where constants rule its launch out; and what that left undecided.
    pub unlaunched: FxHashSet<Undecided>,
    /// Why no launch was found, where that can be told.
    pub lost_launch: Option<Cause>,
    /// Why some attempt to run it failed.
    pub gap: Option<Gap>,
}

impl Record {
    fn merge(&mut self, other: Record) {
        self.name = self.name.or(other.name);
        self.is_candidate |= other.is_candidate;
        self.is_called |= other.is_called;
        self.launches.extend(other.launches);
        self.sites.extend(other.sites);
        self.instances.extend(other.instances);
        self.undecided.extend(other.undecided);
        self.unlaunched.extend(other.unlaunched);
        self.lost_launch = self.lost_launch.or(other.lost_launch);
        self.gap = self.gap.take().or(other.gap);
    }

    fn listed(&self, span: Span, selected: Rules) -> Option<Listed> {
        let is_tied = !self.launches.is_empty();
        if !is_tied && (self.is_called || !self.is_candidate) {
            return None;
        }
        let was_run = if is_tied { !self.instances.is_empty() } else { !self.unlaunched.is_empty() };
        let open = if is_tied { &self.undecided } else { &self.unlaunched };
        let was_run_alone = open.iter().any(|entry| entry.cause == Cause::NoLaunch);
        let mut undecided: FxHashMap<(Cause, Loc), Rules> = FxHashMap::default();
        for entry in open.iter().filter(|entry| was_run && entry.rules.intersects(selected)) {
            let cause = match entry.cause {
                Cause::DeadLaunch if was_run_alone => continue,
                Cause::NoLaunch => self.lost_launch.unwrap_or(Cause::NoLaunch),
                cause => cause,
            };
            let rules = undecided.entry((cause, entry.loc)).or_default();
            *rules = *rules | entry.rules & selected;
        }
        Some(Listed {
            name: self.name?,
            span,
            launches: self.launches.iter().copied().collect(),
            sites: self.sites.iter().copied().collect(),
            instances: self.instances.len().max(usize::from(was_run_alone)),
            status: match was_run {
                false => Status::NotAnalysed,
                true if undecided.is_empty() => Status::Checked,
                true => Status::Partial,
            },
            undecided: undecided.into_iter().map(|((cause, loc), rules)| Undecided { rules, cause, loc }).collect(),
            gap: self.gap.clone().filter(|_| !was_run),
            comparison: None,
        })
    }
}

/// Kernels are keyed by where they are spelled, so one in a header, a macro or a template counts once.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    records: FxHashMap<Span, Record>,
    /// What is undecided in host code, and is about no one kernel.
    pub host: FxHashSet<Undecided>,
}

impl Roster {
    pub fn of(&mut self, function: Span) -> &mut Record {
        self.records.entry(function).or_default()
    }

    pub fn note_call(&mut self, function: Span) {
        self.records.entry(function).and_modify(|record| record.is_called = true);
    }

    pub fn merge(&mut self, other: Roster) {
        other.records.into_iter().for_each(|(function, record)| self.of(function).merge(record));
        self.host.extend(other.host);
    }

    /// In no fixed order. Only the `selected` rules count as undecided.
    pub fn kernels(&self, selected: Rules) -> impl Iterator<Item = Listed> {
        self.records.iter().filter_map(move |(&span, record)| record.listed(span, selected))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::FileId;

    const KERNEL: Span = Span { file: FileId(0), start: 0, end: 1 };

    fn open(rules: Rules, cause: Cause) -> FxHashSet<Undecided> {
        FxHashSet::from_iter([Undecided { rules, cause, loc: Loc::plain(KERNEL) }])
    }

    fn candidate() -> Record {
        Record { name: Some("k".into()), is_candidate: true, ..Record::default() }
    }

    fn launched() -> Record {
        Record { launches: [KERNEL].into(), instances: FxHashSet::from_iter([0]), ..candidate() }
    }

    /// The status after merging two units, which is the same in either order.
    fn merged(one: Record, other: Record, selected: Rules) -> Option<Status> {
        let [forwards, backwards] = [(one.clone(), other.clone()), (other, one)].map(|(mut first, second)| {
            first.merge(second);
            first.listed(KERNEL, selected).map(|kernel| kernel.status)
        });
        assert_eq!(forwards, backwards);
        forwards
    }

    #[test]
    fn a_launch_in_one_unit_outweighs_none_in_another() {
        let alone = Record { unlaunched: open(Rules::KERNEL, Cause::NoLaunch), ..candidate() };
        assert_eq!(merged(alone.clone(), launched(), Rules::ALL), Some(Status::Checked));
        assert_eq!(merged(alone.clone(), candidate(), Rules::ALL), Some(Status::Partial));
        assert_eq!(merged(alone, Record { is_called: true, ..candidate() }, Rules::ALL), None);
    }

    #[test]
    fn a_clean_launch_does_not_clear_another() {
        let doubtful = Record { undecided: open(Rules::RACES, Cause::IndirectCall), ..launched() };
        assert_eq!(merged(doubtful.clone(), launched(), Rules::ALL), Some(Status::Partial));
        assert_eq!(merged(doubtful, launched(), Rules::LAUNCH), Some(Status::Checked));
    }
}
