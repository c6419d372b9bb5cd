//! The observer behind the rules about races: it logs who touches what between which barriers, and finds the accesses
//! that nothing orders. Regions that nobody stores to between two barriers, which is most of them, cost only the log.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::idioms::Idioms;
use crate::api::memory::Space;
use crate::coverage::{Cause, Rules};
use crate::ir::kernel::Sync;
use crate::ir::term::{Departure, Deps, Num, Reason, Scope};
use crate::solve::player::{Doubt, Observer, Repeat, Table, Touch, Use, Value};
use crate::solve::{Subject, World};

/// An access, with what had been passed before it.
pub struct Entry<'s> {
    pub touch: Touch<'s>,
    /// The work-group, by its place among those that were played.
    pub group: usize,
    /// How many barriers had ordered the work-group, how many were too weak to, and how many each sub-group had passed.
    interval: u32,
    weak_epoch: usize,
    sub_group_epochs: Rc<[u32]>,
    /// Code out of sight came first, which may wait for the whole launch.
    follows_unseen: bool,
}

pub struct Log<'s> {
    subject: &'s Subject<'s>,
    idioms: &'s Idioms,
    space: Space,
    /// The memory is local, or a barrier that misses it says that the work-group shares it.
    is_within_groups: bool,
    sub_groups: Vec<Range<usize>>,
    pub entries: Vec<Entry<'s>>,
    weak_barriers: Vec<&'s Sync>,
    pub group: usize,
    interval: u32,
    sub_group_epochs: Rc<[u32]>,
    pub follows_unseen: bool,
    /// Loops whose later iterations may pass by a barrier, and were not played.
    pub unfinished: Vec<&'s Repeat>,
    /// Whether each access that data may lead to was made.
    pub made: FxHashMap<usize, bool>,
}

/// One work-item's access.
#[derive(Clone, Copy)]
pub struct Mark<'l> {
    pub entry: &'l Entry<'l>,
    pub member: usize,
}

/// Two accesses to one address by different work-items, one a store, that nothing orders.
pub struct Conflict<'l> {
    pub earlier: Mark<'l>,
    pub later: Mark<'l>,
    /// A work-group barrier between them that does not order their address space.
    pub weak_barrier: Option<&'l Sync>,
    /// Both passed a barrier of their own sub-group in between.
    pub crosses_sub_groups: bool,
}

impl Conflict<'_> {
    /// The positions of the two accesses.
    pub fn pair(&self) -> (usize, usize) {
        (self.earlier.position(), self.later.position())
    }
}

#[derive(Default)]
pub struct Findings<'l> {
    /// The first between each two accesses.
    pub conflicts: Vec<Conflict<'l>>,
    /// The stores that met another, and whose values were not worked out.
    pub unvalued: Vec<usize>,
}

impl<'s> Observer<'s> for Log<'s> {
    fn touch(&mut self, touch: Touch<'s>) {
        let is_made = !touch.active.lanes.never();
        *self.made.entry(touch.used.position).or_default() |= is_made;
        if is_made {
            let Log { group, interval, follows_unseen, .. } = *self;
            let (weak_epoch, sub_group_epochs) = (self.weak_barriers.len(), Rc::clone(&self.sub_group_epochs));
            self.entries.push(Entry { touch, group, interval, weak_epoch, sub_group_epochs, follows_unseen });
        }
    }

    fn sync(&mut self, sync: &'s Sync, active: &Value) {
        self.follows_unseen |= sync.waits == Some(Scope::Partial);
        match sync.waits {
            None => return,
            _ if self.idioms.orders(sync) => return self.interval += 1,
            Some(Scope::SubGroup) => {}
            Some(_) => self.weak_barriers.push(sync),
        }
        if sync.covers(self.space) {
            let passes = |members: &Range<usize>| active.lanes.is_same() || members.clone().any(|it| active.holds(it));
            let epochs = self.sub_group_epochs.iter().zip(&self.sub_groups);
            self.sub_group_epochs = epochs.map(|(epoch, members)| epoch + u32::from(passes(members))).collect();
        }
    }

    fn skip(&mut self, repeat: &'s Repeat) {
        // The iterations that are left out may hold a barrier that the others pass by.
        self.interval += u32::from(self.has_barrier(repeat));
    }

    fn miss_syncs(&mut self, repeat: &'s Repeat) {
        self.unfinished.extend(self.has_barrier(repeat).then_some(repeat));
    }
}

impl<'s> Log<'s> {
    pub fn new(subject: &'s Subject<'s>, idioms: &'s Idioms, (space, rules): (Space, Rules), world: &World) -> Log<'s> {
        Log {
            subject,
            idioms,
            space,
            is_within_groups: rules != Rules::GLOBAL_RACE,
            sub_groups: world.sub_groups.to_vec(),
            entries: Vec::new(),
            weak_barriers: Vec::new(),
            group: 0,
            interval: 0,
            sub_group_epochs: vec![0; world.sub_groups.len()].into(),
            follows_unseen: false,
            unfinished: Vec::new(),
            made: FxHashMap::default(),
        }
    }

    /// If a loop can end by its test, the play goes on as a run that never came to a `return` in it, nor to a barrier
    /// on the way to one.
    fn has_barrier(&self, repeat: &Repeat) -> bool {
        let Subject { terms, kernel, .. } = *self.subject;
        let steps = || terms.steps(terms[repeat.id].back, terms[repeat.id].top).map(|step| terms[step].reason);
        let precedes_return = |sync: &Sync| {
            let leads_out = |reason| match reason {
                Reason::Stayed { departure: Departure::Return, taken, .. } => terms.passes(sync.path, taken),
                _ => false,
            };
            steps().any(|reason| reason == Reason::LoopTest) && steps().any(leads_out)
        };
        let mut inside = kernel.syncs.iter().filter(|sync| terms.nest(sync.in_loop).any(|id| id == repeat.id));
        inside.any(|sync| self.idioms.orders(sync) && !precedes_return(sync))
    }

    pub fn has_scattered_store(&self) -> bool {
        let is_plain_store = |used: &Use| used.access.stored.is_some() && !self.idioms.of(used.position).is_atomic;
        let is_scattered = |touch: &Touch| is_plain_store(touch.used) && touch.address.doubts().contains(Doubt::INPUT);
        self.space == Space::Local && self.entries.iter().any(|entry| is_scattered(&entry.touch))
    }

    /// The conflicts among the members of the first work-group, and those between work-groups.
    pub fn findings(&self) -> Findings<'_> {
        let (cells, claims, met, findings) = Default::default();
        let mut shadow = Shadow { log: self, is_across: false, claims, cells, met, findings };
        let first = self.entries.partition_point(|entry| entry.group == 0);
        for interval in self.entries[..first].chunk_by(|a, b| a.interval == b.interval) {
            shadow.compare(interval.iter());
        }
        if self.group > 0 {
            shadow.is_across = true;
            shadow.compare(self.entries.iter().filter(|entry| !entry.follows_unseen));
        }
        shadow.findings
    }
}

/// The stores of one value to a cell, its atomic updates, or its loads: the first, and the latest by someone else.
type Marks<'l> = [Option<Mark<'l>>; 2];

#[derive(Default)]
struct Cell<'l> {
    stores: Marks<'l>,
    /// Everyone who has stored the value that it holds, if several have.
    writers: Vec<usize>,
    updates: Marks<'l>,
    loads: Marks<'l>,
}

/// Who touches an address that is stored to.
#[derive(Clone, Copy)]
enum Claim {
    Party(u32),
    /// Several do, so it has a [`Cell`], at this position.
    Contested(u32),
}

struct Shadow<'l> {
    log: &'l Log<'l>,
    /// The parties are work-groups, and not the members of one.
    is_across: bool,
    claims: Table<Claim>,
    cells: Vec<Cell<'l>>,
    met: FxHashSet<(usize, usize)>,
    findings: Findings<'l>,
}

impl Mark<'_> {
    pub fn position(self) -> usize {
        self.entry.touch.used.position
    }

    fn stored(self) -> Option<Num> {
        Some(self.entry.touch.stored.as_ref()?.lanes.at(self.member))
    }

    pub fn doubt(self) -> Doubt {
        self.entry.touch.active.doubt(self.member)
    }

    fn is_scattered(self) -> bool {
        !self.entry.touch.address.doubt(self.member).is_empty()
    }
}

impl<'l> Shadow<'l> {
    #[inline]
    fn party(&self, mark: Mark) -> usize {
        if self.is_across { mark.entry.group } else { mark.member }
    }

    fn compare(&mut self, entries: impl Iterator<Item = &'l Entry<'l>> + Clone) {
        let stores = entries.clone().map(|entry| entry.touch.used).filter(|used| used.access.stored.is_some());
        let stored = stores.fold(0, |regions, used| regions | used.regions);
        let entries = entries.filter(|entry| entry.touch.used.regions & stored != 0);
        for is_store in [true, false] {
            let kind = entries.clone().filter(|entry| entry.touch.used.access.stored.is_some() == is_store);
            kind.for_each(|entry| self.claim(entry));
        }
        if !self.cells.is_empty() {
            entries.for_each(|entry| self.replay(entry));
        }
        self.claims.clear();
        self.cells.clear();
    }

    /// Finds the few addresses that several parties touch. Stores must come before loads.
    fn claim(&mut self, entry: &'l Entry<'l>) {
        let touch = &entry.touch;
        if self.log.space == Space::Local && touch.address.doubts() - Doubt::FAR == Doubt::UNMODELLED {
            self.log.subject.undecided(Rules::MISSING_BARRIER, Cause::UnknownAddress, touch.used.access.loc);
        }
        let is_store = touch.used.access.stored.is_some();
        touch.each_cell(|member, cell| {
            let party = self.party(Mark { entry, member }) as u32;
            let claim = match is_store {
                true => Some(self.claims.get_or_insert_with(cell, || Claim::Party(party))),
                false => self.claims.get_mut(cell),
            };
            if let Some(claim) = claim.filter(|claim| matches!(claim, Claim::Party(first) if *first != party)) {
                *claim = Claim::Contested(self.cells.len() as u32);
                self.cells.push(Cell::default());
            }
        });
    }

    /// Follows an access in the contested cells.
    fn replay(&mut self, entry: &'l Entry<'l>) {
        let (touch, idiom) = (&entry.touch, self.log.idioms.of(entry.touch.used.position));
        let is_plain = touch.address.is_exact() && touch.active.is_exact();
        touch.each_cell(|member, cell| {
            let Some(&Claim::Contested(position)) = self.claims.get(cell) else { return };
            let mark = Mark { entry, member };
            match (touch.used.access.stored, idiom.is_atomic) {
                _ if touch.at(member).is_wild() => {}
                (stored, is_atomic) if !is_plain && !self.is_believed(mark) => {
                    if stored.is_some() && !is_atomic {
                        self.scatter(position as usize, mark);
                    }
                }
                (None, _) => self.load(position as usize, mark),
                (Some(_), true) => self.update(position as usize, mark),
                (Some(_), false) => self.store(position as usize, mark),
            }
        });
    }

    /// Indices from the user's data are taken not to collide, unless the kernel counts with them, or wraps them.
    fn is_meant_to_collide(&self, mark: Mark) -> bool {
        let (idiom, place) = (self.log.idioms.of(mark.position()), mark.entry.touch.address.doubt(mark.member));
        !place.contains(Doubt::ORDER) && (idiom.counts || idiom.accumulates && !place.contains(Doubt::INPUT))
    }

    fn is_offset_by_data(&self, mark: Mark) -> bool {
        let place = mark.entry.touch.address.doubt(mark.member) - Doubt::FAR;
        !self.is_across && place == Doubt::INPUT && self.log.idioms.of(mark.position()).is_offset_by_data
    }

    /// Whether a real run can make this access at this address.
    fn is_believed(&self, mark: Mark) -> bool {
        let (place, presence) = (mark.entry.touch.address.doubt(mark.member), mark.doubt());
        let is_data = |doubt: Doubt| doubt.intersects(Doubt::INPUT | Doubt::ORDER | Doubt::RESIDUE);
        // An index that the program has wrapped stays where it is meant to, however large it is.
        let is_wrapped = place - Doubt::FAR == Doubt::RESIDUE;
        let is_near = !place.contains(Doubt::SKIPPED) && (is_wrapped || !place.contains(Doubt::FAR));
        (place.is_empty()
            || self.is_offset_by_data(mark)
            || is_data(place) && is_near && (self.log.is_within_groups || self.is_meant_to_collide(mark)))
            && (is_data(presence) || !presence.contains(Doubt::SKIPPED))
    }

    #[inline]
    fn add(&self, mut marks: Marks<'l>, mark: Mark<'l>) -> Marks<'l> {
        marks[usize::from(marks[0].is_some_and(|first| self.party(first) != self.party(mark)))] = Some(mark);
        marks
    }

    #[inline]
    fn meet_all(&mut self, earlier: Marks<'l>, later: Mark<'l>) {
        for earlier in earlier.into_iter().flatten() {
            if self.party(earlier) != self.party(later) {
                self.meet(earlier, later);
            }
        }
    }

    fn load(&mut self, position: usize, mark: Mark<'l>) {
        let Cell { stores, updates, loads, .. } = self.cells[position];
        self.cells[position].loads = self.add(loads, mark);
        if !self.cells[position].writers.contains(&self.party(mark)) {
            self.meet_all(stores, mark);
        }
        self.meet_all(updates, mark);
    }

    fn update(&mut self, position: usize, mark: Mark<'l>) {
        let Cell { stores, updates, loads, .. } = self.cells[position];
        self.cells[position].updates = self.add(updates, mark);
        self.meet_all(stores, mark);
        self.meet_all(loads, mark);
    }

    fn store(&mut self, position: usize, mark: Mark<'l>) {
        let Cell { stores, updates, loads, .. } = self.cells[position];
        let rival = stores.into_iter().flatten().find(|&store| self.party(store) != self.party(mark));
        for store in rival.into_iter().flat_map(|rival| [rival, mark]).filter(|store| store.stored().is_none()) {
            let unvalued = &mut self.findings.unvalued;
            unvalued.extend((!unvalued.contains(&store.position())).then_some(store.position()));
        }
        if let Some(rival) = rival.filter(|rival| rival.stored() == mark.stored()) {
            let (parties, stores) = ([rival, mark].map(|it| self.party(it)), self.add(stores, mark));
            let cell = &mut self.cells[position];
            cell.writers.extend(&parties[usize::from(!cell.writers.is_empty())..]);
            cell.stores = stores;
        } else {
            let cell = &mut self.cells[position];
            cell.writers.clear();
            cell.stores = [Some(mark), None];
            rival.filter(|&rival| self.may_overwrite(rival, mark)).into_iter().for_each(|rival| self.meet(rival, mark));
            self.meet_all(loads, mark);
        }
        self.meet_all(updates, mark);
    }

    /// A store at an index from the data lands somewhere in its array, and so on what another has just filled it with.
    /// An index that each work-item reads for itself may be of a part that it filled itself.
    fn scatter(&mut self, position: usize, mark: Mark<'l>) {
        let terms = self.log.subject.terms;
        let value = |mark: Mark| mark.entry.touch.used.access.stored.map(|stored| terms[stored].fingerprint);
        let fills = |fill: &Mark| {
            let Touch { used, address, active, .. } = &fill.entry.touch;
            address.is_exact()
                && active.is_exact()
                && !address.lanes.is_same()
                && used.access.stored.is_some_and(|stored| !terms.depends(stored, Deps::DATA))
                && value(*fill) != value(mark)
        };
        let (place, presence) = (mark.entry.touch.address.doubt(mark.member), mark.doubt());
        let is_shared = !terms.depends(mark.entry.touch.used.access.address, Deps::VARYING);
        if !self.is_across && is_shared && place == Doubt::INPUT && Doubt::INPUT.contains(presence) {
            self.meet_all(self.cells[position].stores.map(|store| store.filter(fills)), mark);
        }
    }

    /// Where data picks who stores, it usually picks one. A sub-group's result in a slot that is not its own is a fault
    /// of the assumed width.
    fn may_overwrite(&self, earlier: Mark, later: Mark) -> bool {
        let depends =
            |deps| later.entry.touch.used.access.stored.is_some_and(|it| self.log.subject.terms.depends(it, deps));
        let is_per_sub_group = depends(Deps::EXCHANGED) && earlier.position() == later.position() && !self.is_across;
        // Work-items that all make the same stores in turn leave the same value.
        let touch = &later.entry.touch;
        let is_repeated = self.log.space == Space::Global
            && earlier.position() != later.position()
            && touch.address.lanes.is_same()
            && touch.active.holds(earlier.member)
            && touch.stored.as_ref().is_some_and(|stored| stored.lanes.is_same())
            && !self.is_across;
        let is_picked = earlier.entry.touch.active.is_steered() && depends(Deps::VARYING);
        !(is_per_sub_group || is_repeated || is_picked)
    }

    fn meet(&mut self, earlier: Mark<'l>, later: Mark<'l>) {
        let (log, pair) = (self.log, (earlier.position(), later.position()));
        if self.met.contains(&pair) || log.idioms.excuses(pair) {
            return;
        }
        let sub_group = |mark: Mark| log.sub_groups.partition_point(|members| members.end <= mark.member);
        let epoch = |mark: Mark| mark.entry.sub_group_epochs.get(sub_group(earlier)).copied();
        let synced = !self.is_across && epoch(earlier) != epoch(later);
        if synced && sub_group(earlier) == sub_group(later) || !self.survives_any_data(earlier, later) {
            return;
        }
        let crossed =
            log.weak_barriers.get(earlier.entry.weak_epoch..later.entry.weak_epoch).filter(|_| !self.is_across);
        self.met.insert(pair);
        let weak_barrier = crossed.and_then(|barriers| barriers.first().copied());
        self.findings.conflicts.push(Conflict { earlier, later, weak_barrier, crosses_sub_groups: synced });
    }

    /// Where data steers both accesses, it may keep them apart in ways that a sample cannot know, unless both
    /// work-items go by the same data. But a count has a point only if several add to it.
    fn survives_any_data(&self, earlier: Mark, later: Mark) -> bool {
        let origin = |mark: Mark| mark.entry.touch.address.origin(mark.member);
        if self.log.space == Space::Global && [earlier, later].into_iter().any(|mark| self.is_offset_by_data(mark)) {
            let is_chosen = |mark: Mark| mark.entry.touch.active.tells_apart(earlier.member, later.member);
            return origin(earlier) == origin(later) && !(is_chosen(earlier) && is_chosen(later));
        }
        if self.log.idioms.is_one_sum((earlier.position(), later.position())) {
            let is_chosen = later.entry.touch.active.is_steered() || self.is_across && !later.doubt().is_empty();
            let counts = self.log.idioms.of(later.position()).counts && later.doubt().contains(Doubt::INPUT);
            let is_counted = counts && !later.doubt().contains(Doubt::ORDER);
            return if later.is_scattered() {
                !is_chosen && self.is_meant_to_collide(later)
            } else {
                !is_chosen || is_counted
            };
        }
        let is_steered = |mark: Mark| {
            let active = &mark.entry.touch.active;
            let differs =
                if self.is_across { !active.is_exact() } else { active.tells_apart(earlier.member, later.member) };
            mark.is_scattered() || differs
        };
        !(is_steered(earlier) && is_steered(later))
    }
}
