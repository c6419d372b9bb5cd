//! Faults in how a kernel uses memory: races, weak fences, atomics in the wrong address space, accesses out of bounds,
//! and loads of what nothing stored.

mod bounds;
mod global;
mod hand_off;
mod idioms;
mod placement;
mod private;
mod race;
mod rare;
mod reset;
mod samples;
mod scope;
mod shadow;
mod sizes;
mod space;
mod stage;
mod trial;
mod unguarded;
mod unset;
mod unwritten;

pub use bounds::Overrun;
pub use global::GlobalRace;
pub use hand_off::{HandOff, Weakness};
pub use placement::lies_in;
pub use private::PrivateOverrun;
pub use race::Race;
pub use reset::LateReset;
pub use scope::NarrowAtomic;
pub use sizes::corners;
pub use space::WrongSpace;
pub use unguarded::Unguarded;
pub use unset::UnsetVariable;
pub use unwritten::UnwrittenLoad;

use crate::coverage::{Cause, Rules};
use crate::ir::term::CallId;
use crate::limits::{Limit, MOST_CELLS, MOST_USES};
use crate::solve::player::{Crew, Effort, Focus, Observer, Script, Touch, Use};
use crate::solve::{Subject, World};
use crate::source::{Loc, Symbol};
use crate::witness::{Marked, Witness, WorkItem, global_id};

#[derive(Clone, Debug, Default)]
pub struct Hazards {
    pub races: Vec<Race>,
    pub global_races: Vec<GlobalRace>,
    pub hand_offs: Vec<HandOff>,
    pub narrow_atomics: Vec<NarrowAtomic>,
    pub wrong_spaces: Vec<WrongSpace>,
    pub overruns: Vec<Overrun>,
    pub unwritten_loads: Vec<UnwrittenLoad>,
    pub unset_variables: Vec<UnsetVariable>,
    pub unguarded: Vec<Unguarded>,
    pub private_overruns: Vec<PrivateOverrun>,
    pub late_resets: Vec<LateReset>,
}

impl Hazards {
    pub fn merge(&mut self, other: Hazards) {
        self.races.extend(other.races);
        self.global_races.extend(other.global_races);
        self.hand_offs.extend(other.hand_offs);
        self.narrow_atomics.extend(other.narrow_atomics);
        self.wrong_spaces.extend(other.wrong_spaces);
        self.overruns.extend(other.overruns);
        self.unset_variables.extend(other.unset_variables);
        self.unwritten_loads.extend(other.unwritten_loads);
        self.unguarded.extend(other.unguarded);
        self.private_overruns.extend(other.private_overruns);
        self.late_resets.extend(other.late_resets);
    }

    /// Of those that [`Hazards::examine`] finds.
    pub fn examined_count(&self) -> usize {
        let Hazards { races, global_races, hand_offs, narrow_atomics, wrong_spaces, overruns, unwritten_loads, .. } =
            self;
        races.len()
            + global_races.len()
            + hand_offs.len()
            + narrow_atomics.len()
            + wrong_spaces.len()
            + overruns.len()
            + unwritten_loads.len()
    }

    /// These need no play, and may depend on the values that are stored.
    pub fn examine_variables(&mut self, subject: &Subject) {
        self.unset_variables.extend(unset::find(subject));
        if !subject.kernel.is_repeat && !subject.kernel.layout.is_hierarchical {
            self.unguarded.extend(unguarded::find(subject));
            self.private_overruns.extend(private::find(subject));
            self.late_resets.extend(reset::find(subject));
        }
    }

    pub fn examine(&mut self, subject: &Subject) {
        let (races, hand_offs) = (race::find(subject), hand_off::find(subject));
        // A load that comes too early, or data that is handed over too weakly, is told of once.
        let is_racy = |loc: Loc| races.iter().any(|race| race.earlier.loc == loc || race.later.loc == loc);
        let is_own = |load: &UnwrittenLoad| load.is_deserted || !is_racy(load.actor.loc);
        self.unwritten_loads.extend(unwritten::find(subject).into_iter().filter(is_own));
        let is_handed =
            |loc: Loc| hand_offs.iter().any(|told| [told.store, told.signal, told.gate, told.load].contains(&loc));
        let is_new = |race: &GlobalRace| ![race.earlier.loc, race.later.loc].into_iter().any(is_handed);
        self.global_races.extend(global::find(subject).into_iter().filter(is_new));
        self.narrow_atomics.extend(scope::find(subject).into_iter().filter(|atomic| !is_handed(atomic.operation)));
        self.races.extend(races);
        self.hand_offs.extend(hand_offs);
        self.wrong_spaces.extend(space::find(subject));
        self.overruns.extend(bounds::find(subject));
    }
}

/// One work-item's part in a fault.
#[derive(Clone, Debug)]
pub struct Actor {
    pub loc: Loc,
    pub is_store: bool,
    /// Its linear local id.
    pub member: usize,
    /// Its work-group, which a plain range has none of, and its global id, in the launch's own dimensions.
    pub group: Vec<i64>,
    pub id: Vec<i64>,
    /// The calls from the kernel's own function, outermost first.
    pub calls: Vec<Loc>,
}

/// A place in memory, as the kernel names it.
#[derive(Clone, Debug)]
pub struct Element {
    pub name: Option<Symbol>,
    pub indices: Vec<i64>,
}

impl Actor {
    fn of(subject: &Subject, touch: &Touch, member: usize, (crew, local): (&Crew, [i64; 3])) -> Actor {
        let (access, first) = (touch.used.access, 3 - subject.kernel.layout.dimensions.max(1));
        let (group, id) = match crew {
            Crew::Group(group) => (group[first..].to_vec(), global_id(*group, local, member, 3 - first)),
            Crew::Items { ids, .. } => (Vec::new(), ids[member][first..].to_vec()),
        };
        Actor {
            loc: access.loc,
            is_store: access.stored.is_some(),
            member,
            group,
            id,
            calls: calls(subject, access.call),
        }
    }
}

/// The witness of a launch, with the work-items that show a fault in it.
fn cast(mut witness: Witness, actors: &[&Actor], marked: Option<Marked>) -> Witness {
    for actor in actors {
        match actor.group.is_empty() {
            true => witness.work_items.push(WorkItem { group: Vec::new(), id: actor.id.clone() }),
            false => witness.add_member(&actor.group, actor.member),
        }
    }
    Witness { marked: marked.filter(|_| !witness.local.is_empty()), ..witness }
}

impl Element {
    fn of(touch: &Touch, lane: usize) -> Element {
        let indices = touch.indices.iter().flatten().map(|index| index.at(lane).int()).collect();
        Element { name: touch.used.name.map(|name| name.name), indices }
    }
}

fn own_function(subject: &Subject) -> Loc {
    subject.kernel.reached.first().map_or(subject.kernel.entry.loc(), |first| first.function.loc)
}

/// The script for a focus, unless that is empty or too large.
fn script<'k>(subject: &Subject<'k>, focus: Focus, rules: Rules) -> Option<Script<'k>> {
    if focus.accesses.len() > MOST_USES {
        subject.undecided(rules, Cause::Limit(Limit::MOST_USES), subject.kernel.entry.loc());
    }
    (1..=MOST_USES).contains(&focus.accesses.len()).then(|| Script::new(subject, focus))
}

/// Whether the player follows only the start of an access, as of a large object whose fields are used too.
fn has_lost_cells(used: &Use) -> bool {
    used.size > used.grain.saturating_mul(MOST_CELLS)
}

/// Plays a script, and leaves `rules` undecided if it is not played to its end.
fn play<'s>(
    script: &'s Script<'s>,
    world: &mut World,
    (crew, effort): (&Crew, Effort),
    rules: Rules,
    observer: &mut impl Observer<'s>,
) {
    if !script.play(world, crew, effort, observer) {
        let subject = world.question.subject;
        subject.undecided(rules, Cause::Limit(Limit::PLAY_VALUES), subject.kernel.entry.loc());
    }
}

/// The calls from the kernel's own function down to this one, outermost first.
pub(super) fn calls(subject: &Subject, call: Option<CallId>) -> Vec<Loc> {
    let stack = subject.terms.stack(call).take_while(|&call| Some(call) != subject.kernel.call);
    let mut calls: Vec<Loc> = stack.map(|call| subject.terms[call].loc).collect();
    calls.reverse();
    calls
}
