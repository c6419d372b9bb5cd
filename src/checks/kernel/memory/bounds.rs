//! Accesses outside an array whose size the program states.

use super::actor::{Actor, Element, cast};
use super::plays;
use super::trial::{self, Suspect};
use crate::checks::kernel::context::own_function;
use crate::coverage::Rules;
use crate::ir::address;
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::{Deps, Num, Op, Term};
use crate::limits::{BOUNDS_ALLOWANCE, MOST_ADDRESS_STEPS};
use crate::solve::player::{Address, Crew, Doubt, Effort, Focus, Observer, Region, Script, Touch, stated_size};
use crate::solve::{Subject, World};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;
use crate::witness::{Marked, Part, Witness};

/// Data that leaves the largest remainder for a round modulus.
const WIDE_CONTENTS: [i64; 4] = [65_535, 999_999, 65_534, 7_919];
const EFFORT: Effort = Effort { allowance: BOUNDS_ALLOWANCE, has_small_indices: false };

#[derive(Clone, Debug)]
pub struct Overrun {
    pub entry: Entry,
    /// The name of the kernel's own function.
    pub kernel: Loc,
    pub actor: Actor,
    pub element: Element,
    /// The bytes that it touches, and those that there are. They are nominal unless `counts_bytes`.
    pub offset: i64,
    pub size: i64,
    pub bytes: i64,
    pub counts_bytes: bool,
    pub is_local: bool,
    /// Where the memory is sized.
    pub memory: Loc,
    pub witness: Witness,
}

struct Bounds<'s, 'b> {
    subject: &'s Subject<'s>,
    script: &'s Script<'s>,
    bytes: &'b [Option<i64>],
    crew: &'b Crew,
    local: [i64; 3],
    found: &'b mut Vec<Suspect<'s, Overrun>>,
}

impl<'s> Observer<'s> for Bounds<'s, '_> {
    fn touch(&mut self, touch: Touch<'s>) {
        let (used, [low, high]) = (touch.used, touch.hull());
        let fits =
            |bytes: &Option<i64>| bytes.is_none_or(|bytes| low.offset() >= 0 && high.offset() + used.size <= bytes);
        if low.region() == high.region() && self.bytes.get(low.region()).is_none_or(fits) {
            return;
        }
        let outside = |lane: usize| {
            let at = touch.at(lane);
            let bytes = (*self.bytes.get(at.region())?)?;
            let doubt = || touch.active.doubt(lane) | (touch.address.doubt(lane) - Doubt::RESIDUE - Doubt::FAR);
            ((at.offset() < 0 || at.offset() + used.size > bytes) && doubt().is_empty()).then_some((lane, at, bytes))
        };
        let Some((lane, at, bytes)) = touch.active_lanes().find_map(outside) else { return };
        let region = &self.script.regions[at.region()];
        let is_known = |it: &Suspect<Overrun>| (it.used.position, it.is_before) == (used.position, at.offset() < 0);
        if let Some(extent) = region.extent.filter(|_| !self.found.iter().any(is_known)) {
            let all = touch.active_lanes().filter(|&lane| outside(lane).is_some());
            let detail = Overrun {
                entry: self.subject.kernel.entry,
                kernel: own_function(self.subject),
                actor: Actor::of(self.subject, &touch, lane, (self.crew, self.local)),
                element: Element::of(&touch, lane),
                offset: at.offset(),
                size: used.size,
                bytes,
                counts_bytes: region.counts_bytes,
                is_local: region.is_local,
                memory: extent.loc,
                witness: Witness { marked: Some(Marked::new(Part::Outside, all)), ..Witness::default() },
            };
            self.found.push(Suspect {
                used,
                region: at.region(),
                is_before: at.offset() < 0,
                is_residue: !touch.address.doubt(lane).is_empty(),
                is_foreseen: at.offset() >= 0 && is_clamped_to_side(self.subject, used.access.address, region.root),
                detail,
            });
        }
    }
}

/// Whether an index is `min(i, n)` for a side `n` of its array, which is one too far, and says that `i` gets there.
fn is_clamped_to_side(subject: &Subject, address: Term, root: Term) -> bool {
    let terms = subject.terms;
    let Some((size, _)) = stated_size(subject, root) else { return false };
    let sides: Vec<u64> = size.iter().flat_map(|&it| terms.factors(it)).map(|it| terms[it].fingerprint).collect();
    let is_side = |term: Term| sides.contains(&terms[terms.bare(term)].fingerprint);
    let mut pending = address::addends(terms, address);
    while let Some(term) = pending.pop() {
        match terms[terms.bare(term)].op {
            _ if !terms.depends(term, Deps::VARYING | Deps::GROUP) => {}
            Op::Binary(BinaryOp::Add | BinaryOp::Mul, a, b) if pending.len() < MOST_ADDRESS_STEPS => {
                pending.extend([a, b])
            }
            Op::Select(test, a, b) if terms.ordered((test, true)) == Some((a, b)) && (is_side(a) || is_side(b)) => {
                return true;
            }
            _ => {}
        }
    }
    false
}

/// Whether an access is in memory of a stated size, and the launch is well enough known to say who makes it.
fn is_bounded(subject: &Subject, access: &Access) -> bool {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut tests = terms.conditions(access.path, kernel.root).chain([access.address]);
    let ids = Deps::VARYING | Deps::GROUP | Deps::LOCAL_RANGE;
    let mut roots =
        std::iter::once(address::root(terms, access.address)).chain(address::other_roots(terms, access.address));
    access.stored.or(access.result).is_some()
        && roots.any(|root| stated_size(subject, root).is_some())
        && (kernel.layout.dimensions > 0 || !tests.any(|term| terms.depends(term, ids)))
}

/// The positions of the accesses that leave a block of bytes which the host sizes and the kernel carves up.
pub fn strays<'t, 's: 't>(
    script: &'s Script<'s>,
    world: &mut World,
    touches: impl Iterator<Item = &'t Touch<'s>>,
) -> Vec<usize> {
    let subject = world.question.subject;
    let is_carved = |region: &Region| {
        let Some((size, Some(1))) = stated_size(subject, region.root) else { return false };
        let keys = subject.unknowns(&size);
        region.is_local && !keys.is_empty() && keys.iter().all(|key| world.sample.symbols.contains_key(key))
    };
    let carved: Vec<bool> = script.regions.iter().map(is_carved).collect();
    if !carved.contains(&true) {
        return Vec::new();
    }
    let bytes = script.bytes(world);
    let is_outside = |at: Address| {
        carved.get(at.region()) == Some(&true)
            && bytes[at.region()].is_some_and(|bytes| !(0..bytes).contains(&at.offset()))
    };
    let outside = touches.filter(|touch| touch.active_lanes().any(|lane| is_outside(touch.at(lane))));
    outside.map(|touch| touch.used.position).collect()
}

pub fn find(subject: &Subject) -> Vec<Overrun> {
    let accesses = &subject.kernel.accesses;
    let positions: Vec<usize> = (0..accesses.len()).filter(|&at| is_bounded(subject, &accesses[at])).collect();
    let Some(script) = plays::script(subject, Focus::on(&positions), Rules::OUT_OF_BOUNDS) else { return Vec::new() };
    let overruns = |world: &mut World| {
        let (mut bytes, mut found) = (script.bytes(world), Vec::new());
        // A size that is not positive comes of a sample that the program would not accept.
        bytes.iter_mut().for_each(|bytes| *bytes = bytes.filter(|bytes| (1..1 << 40).contains(bytes)));
        world.sample.contents.extend(WIDE_CONTENTS.map(Num::Int));
        for crew in plays::corners(world) {
            let (bytes, local) = (&bytes[..], world.sample.local);
            let mut bounds = Bounds { subject, script: &script, bytes, crew: &crew, local, found: &mut found };
            plays::play(&script, world, (&crew, EFFORT), Rules::OUT_OF_BOUNDS, &mut bounds);
        }
        found
    };
    let found = trial::persistent(subject, (&script, &[]), (EFFORT, Rules::OUT_OF_BOUNDS), overruns);
    let with_run = |(Suspect { detail, .. }, run): (Suspect<Overrun>, Witness)| Overrun {
        witness: cast(run, &[&detail.actor], detail.witness.marked),
        ..detail
    };
    found.into_iter().map(with_run).collect()
}
