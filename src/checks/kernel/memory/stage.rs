//! Plays the accesses that may race, until their values are known and other data would show no more.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::strays;
use super::idioms::Idioms;
use super::plays;
use super::shadow::{Conflict, Findings, Log};
use crate::api::memory::Space;
use crate::coverage::{Cause, Rules};
use crate::ir::term::{Deps, Scope, Term, fingerprint};
use crate::limits::Limit;
use crate::solve::player::{Crew, Effort, Focus, Grant, Script, Use};
use crate::solve::{Question, Subject, World};

/// The accesses to one address space that may race, ready to be played.
pub struct Stage<'s> {
    subject: &'s Subject<'s>,
    pub space: Space,
    pub rules: Rules,
    effort: Effort,
    grant: Grant,
    positions: Vec<usize>,
    pub idioms: Idioms,
    pub script: Script<'s>,
    /// The stores that have met another, and a script that works out what they store.
    valued: RefCell<(Vec<usize>, Option<Script<'s>>)>,
}

/// What is said of a kernel whose plays were all [idle](Shown::is_idle).
pub const IDLE: Cause = Cause::Unsupported("a kernel that stores nothing for any input that was tried");

/// What some plays showed.
pub struct Shown<T> {
    pub conflicts: Vec<T>,
    /// The positions of the accesses that some work-item made.
    pub made: FxHashSet<usize>,
}

impl<T> Shown<T> {
    /// Whether they led past every store, and so could show nothing.
    pub fn is_idle(&self, subject: &Subject) -> bool {
        self.made.iter().all(|&position| subject.kernel.accesses[position].stored.is_none())
    }
}

impl<'s> Stage<'s> {
    pub fn new(
        subject: &'s Subject<'s>,
        (space, positions): (Space, Vec<usize>),
        (effort, grant): (Effort, Grant),
        rules: Rules,
    ) -> Option<Stage<'s>> {
        let script = plays::script(subject, Focus { syncs: true, grant, ..Focus::on(&positions) }, rules)?;
        // A load of a whole object is no race between work-groups, so nothing is lost with its end.
        let may_race = |used: &&Use| rules != Rules::GLOBAL_RACE || used.access.stored.is_some();
        if let Some(large) = script.watched().filter(may_race).find(|used| plays::has_lost_cells(used)) {
            subject.undecided(rules, Cause::Limit(Limit::MOST_CELLS), large.access.loc);
        }
        let idioms = Idioms::new(subject, space, &positions);
        Some(Stage { subject, space, rules, effort, grant, positions, idioms, script, valued: RefCell::default() })
    }

    /// The question for its plays, which also asks for `more`; and whether the sub-group size bears on the answer.
    pub fn question(&self, more: &[Term]) -> (Question<'s>, bool) {
        let (kernel, mut question) = (self.subject.kernel, self.script.question(self.subject, more));
        let size_matters = question.deps.intersects(Deps::GEOMETRY | Deps::DEVICE)
            || kernel.syncs.iter().any(|sync| sync.waits == Some(Scope::SubGroup));
        question.whole_sub_groups = size_matters;
        (question, size_matters)
    }

    /// Plays each crew, and describes the first conflict between each two accesses. While the data keeps everyone from
    /// some access, or places a store where it meets nobody, other data is tried, up to `draws` times in all.
    pub fn conflicts<T>(
        &self,
        world: &mut World,
        (crews, mut draws): (&[Crew], usize),
        describe: impl Fn(&Conflict) -> Option<T>,
    ) -> Shown<T> {
        let (values, valued) = &mut *self.valued.borrow_mut();
        let (mut found, mut pairs, mut made) = (Vec::new(), FxHashSet::default(), FxHashMap::default());
        while draws > 0 {
            let mut log = Log::new(self.subject, &self.idioms, (self.space, self.rules), world);
            for (position, crew) in crews.iter().enumerate() {
                (log.group, log.follows_unseen) = (position, false);
                plays::play(valued.as_ref().unwrap_or(&self.script), world, (crew, self.effort), self.rules, &mut log);
            }
            let Findings { conflicts, unvalued } = log.findings();
            if !unvalued.is_empty() {
                values.extend(unvalued);
                drop(log);
                let focus = Focus { accesses: &self.positions, values, syncs: true, grant: self.grant };
                *valued = Some(Script::new(self.subject, focus));
                continue;
            }
            for repeat in &log.unfinished {
                self.subject.undecided(
                    self.rules,
                    Cause::Limit(Limit::RACE_ALLOWANCE),
                    self.subject.terms[repeat.id].header,
                );
            }
            // An access that leaves its block has sizes or data that the program does not take, and meets others by chance.
            let strays = match conflicts.is_empty() {
                true => Vec::new(),
                false => strays(valued.as_ref().unwrap_or(&self.script), world, log.entries.iter().map(|it| &it.touch)),
            };
            let stays_inside = |(a, b): (usize, usize)| !strays.contains(&a) && !strays.contains(&b);
            let new =
                conflicts.iter().filter(|conflict| stays_inside(conflict.pair()) && pairs.insert(conflict.pair()));
            found.extend(new.filter_map(&describe));
            log.made.iter().for_each(|(&position, &is_made)| *made.entry(position).or_insert(false) |= is_made);
            let is_settled = made.values().all(|&is_made| is_made) && !(pairs.is_empty() && log.has_scattered_store());
            draws = if is_settled { 0 } else { draws - 1 };
            world.sample.seed = fingerprint((world.sample.seed, draws));
        }
        let made = made.into_iter().filter_map(|(position, is_made)| is_made.then_some(position)).collect();
        Shown { conflicts: found, made }
    }
}
