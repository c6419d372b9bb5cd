//! Memory with a slot for each sub-group: whether it has room, and whether every slot is read.

use rustc_hash::FxHashSet;

use super::contrast::contrast;
use super::notes::{definitions, shape_notes};
use super::{Assumption, Evidence, LaunchFault, Mismatch, Note, grid};
use crate::api::Exchange;
use crate::coverage::{Cause, Rules};
use crate::ir::address;
use crate::ir::kernel::Access;
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::limits::{Limit, MOST_RELAY_LOADS};
use crate::solve::player::{Address, Focus, Footprint, Grant, Script};
use crate::solve::{Affected, Geometry, Subject};
use crate::source::Loc;

/// The script for some of the kernel's accesses, in which tests on data and sizes pass.
fn script<'k>(subject: &Subject<'k>, accesses: &[&Access]) -> Script<'k> {
    let is_listed = |&at: &usize| accesses.iter().any(|&access| std::ptr::eq(access, &subject.kernel.accesses[at]));
    let positions: Vec<usize> = (0..subject.kernel.accesses.len()).filter(is_listed).collect();
    Script::new(subject, Focus { grant: Grant::DataAndSizes, ..Focus::on(&positions) })
}

/// Whether an access's place and its selection of members follow from the ids and ranges alone.
fn is_fixed(subject: &Subject, access: &Access) -> bool {
    let terms = subject.terms;
    let conditions = terms.conditions(access.path, subject.kernel.root);
    let shaping = conditions.filter(|&condition| {
        terms.depends(condition, Deps::VARYING)
            || terms[condition].in_loop.is_some() && terms[condition].in_loop == terms[access.address].in_loop
    });
    let is_open = |term: Term| terms.depends(term, Deps::UNKNOWN) && !subject.follows_work_group(term);
    !is_open(access.address) && !shaping.filter(|&condition| !terms.depends(condition, Deps::GROUP)).any(is_open)
}

/// Two-stage reductions in which the second stage misses some of the first stage's results.
pub fn relays(subject: &Subject) -> Vec<Evidence> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut seen = FxHashSet::default();
    let operands = kernel
        .sub_group_collectives()
        .filter(|stage| !stage.exchange.is_shuffle() || !terms.depends(stage.source, Deps::VARYING));
    let inputs = terms.reachable(operands.map(|stage| stage.operand), |term| terms.depends(term, Deps::DATA));
    let lane_load = |&term: &Term| {
        if let Op::Load(address) = terms[term].op {
            terms.depends(address, Deps::MEMBER).then_some(address)
        } else {
            None
        }
    };
    let gathered: FxHashSet<Term> = inputs.iter().filter_map(lane_load).collect();
    let relay = |(store, value): (&Access, Term)| {
        let block = terms[store.address]
            .block
            .filter(|_| terms.depends(value, Deps::EXCHANGED) && terms.depends(store.address, Deps::VARYING))?;
        let in_block = |address: Term| terms[address].block == Some(block);
        let later = kernel
            .hand_overs(subject.terms)
            .filter(|load| load.stored.is_none() && in_block(load.address) && load.barriers > store.barriers);
        let mut loads: Vec<&Access> = later.collect();
        // What else reads the slots does not make up for a second stage that leaves some out.
        let is_gathered = |load: &&Access| gathered.contains(&load.address);
        let is_folded_first = |load: &&Access| {
            kernel
                .stores()
                .any(|(fold, _)| in_block(fold.address) && (store.barriers + 1..load.barriers).contains(&fold.barriers))
        };
        let has_second_stage = loads.iter().find(|load| is_gathered(load)).is_some_and(|load| !is_folded_first(load))
            && loads.iter().all(|load| is_gathered(load) || terms[load.address].in_loop <= kernel.in_loop);
        loads.retain(|load| !has_second_stage || is_gathered(load));
        let is_fixed = loads.iter().chain([&store]).all(|access| is_fixed(subject, access));
        // In a loop of rounds, the next round's loads come first in the text.
        let feeds_next_round = |load: &Access| {
            load.stored.is_none()
                && in_block(load.address)
                && load.barriers <= store.barriers
                && load.in_loop == store.in_loop
        };
        if store.in_loop > kernel.in_loop && kernel.hand_overs(subject.terms).any(feeds_next_round) {
            return None;
        }
        if loads.is_empty()
            || !is_fixed
            || kernel.escaped.iter().any(|&term| in_block(term))
            || seen.contains(&store.loc)
        {
            return None;
        }
        if let Some(beyond) = loads.get(MOST_RELAY_LOADS) {
            subject.undecided(Rules::ASSUMED_SUB_GROUP_SIZE, Cause::Limit(Limit::MOST_RELAY_LOADS), beyond.loc);
            return None;
        }
        seen.insert(store.loc);
        let (paths, addresses): (Vec<PathId>, Vec<Term>) =
            loads.iter().chain([&store]).map(|access| (access.path, access.address)).unzip();
        let question = subject.ask(&paths, &addresses);
        let is_only_store = kernel.stores().all(|(other, _)| other.loc == store.loc || !in_block(other.address));
        let reads_all = is_only_store && loads.iter().all(|load| !terms.depends(load.address, Deps::VARYING));
        let script = script(subject, &[&loads[..], &[store]].concat());
        let check = |geometry: Geometry| {
            let mut world = question.typical(geometry)?;
            let Footprint { stored, loaded: read, .. } = Footprint::of(&script, &mut world, [0; 3])?;
            let written: FxHashSet<Address> = stored.into_keys().collect();
            let is_relay = written.len() <= world.sub_groups.len() && written.intersection(&read).next().is_some();
            // A scan never reads its last slot, so one unread slot means nothing.
            let is_sound =
                written.difference(&read).count() < 2 && !(reads_all && read.difference(&written).count() >= 2);
            is_relay.then_some(if is_sound { Ok(()) } else { Err(()) })
        };
        // A pinned kernel may have its size written into its arithmetic, and so work at no other.
        let pinned = || {
            let possible = subject.geometries(question.deps, false).into_iter().next().filter(|_| has_second_stage)?;
            let (width, fault) = (subject.pinned()?, check(possible.geometry)?.err()?);
            Some((width, Affected::of([&possible])?, fault, question.typical_run(possible.geometry)))
        };
        let (width, breaks, (), witness) = contrast(&question, check).or_else(pinned)?;
        let load = loads
            .iter()
            .find(|load| terms.depends(load.address, Deps::VARYING) || terms[load.address].in_loop.is_some())
            .unwrap_or(&loads[0]);
        let bounds = terms
            .steps(load.path, kernel.root)
            .filter(|&step| !terms.passes(store.path, step))
            .map(|step| terms[step].condition);
        let mut notes = vec![Note::Store(store.loc)];
        for division in bounds.flat_map(|bound| grid::width_divisions(subject, bound)) {
            notes.push(Note::Arithmetic(terms[division].loc));
            notes.extend(definitions(subject, division));
        }
        notes.extend(shape_notes(subject));
        notes.extend(terms[load.address].in_loop.map(|id| Note::Loop(terms[id].header)));
        let stages = kernel.sub_group_collectives().filter(|collective| collective.exchange != Exchange::Barrier);
        notes.extend(stages.take(4).map(|collective| Note::Collective(collective.loc)));
        Some(Evidence { assumption: Assumption::Relay, width, breaks, at: load.loc, notes, witness })
    };
    kernel.stores().filter_map(relay).collect()
}

/// Local memory and allocations with fewer slots than the sub-groups write.
pub fn overflows(subject: &Subject, launch: Loc) -> Vec<Mismatch> {
    let terms = subject.terms;
    let mut seen = FxHashSet::default();
    let overflow = |(store, _): (&Access, Term)| {
        let storage = Some(address::root(terms, store.address)).filter(|root| !seen.contains(root))?;
        // Data picks a place within the sub-group's slot.
        let slot = address::chain(terms, store.address).find(|&outer| !terms.depends(outer, Deps::DATA))?;
        let length = terms
            .length(storage)
            .filter(|_| terms.depends(slot, Deps::GEOMETRY) && terms.depends(slot, Deps::VARYING))?;
        let is_local = terms[storage].block.is_some();
        let is_known = if is_local {
            is_fixed(subject, &Access { address: slot, ..*store })
                && (!terms.depends(length, Deps::UNKNOWN) || subject.follows_work_group(length))
        } else {
            let is_unguarded =
                terms.conditions(store.path, subject.kernel.root).all(|test| !terms.depends(test, Deps::UNKNOWN));
            let has_width = !grid::width_divisions(subject, length).is_empty();
            let is_sized_alike = subject.kernel.global.iter().any(|&grid| subject.related(grid, length));
            has_width && is_unguarded && is_sized_alike && !terms.depends(store.address, Deps::DATA)
        };
        let script = is_known.then(|| script(subject, &[store]))?;
        let question = subject.ask(&[store.path], &[&[store.address], &script.sizes[..]].concat());
        let (_, _, fault, witness) = contrast(&question, |geometry| {
            let mut world = question.typical(geometry)?;
            let group = world.sample.groups.map(|groups| if is_local { 0 } else { groups - 1 });
            let last = Footprint::of(&script, &mut world, group)?.stored.into_keys().max()?;
            let (slots, bytes) = (world.uniform(length), (*script.bytes(&mut world).get(last.region())?)?);
            let needed = last.offset().checked_div(bytes.checked_div(slots)?)? + 1;
            let example = (terms.integer(length).is_none() && subject.shape().is_none()).then(|| world.members());
            Some(if needed <= slots {
                Ok(())
            } else {
                Err(LaunchFault::Scratch { slots, size: geometry.size, needed, example })
            })
        })?;
        seen.insert(storage);
        let entry = grid::width_divisions(subject, length).first().copied();
        let mut notes = definitions(subject, length);
        notes.extend([Note::Scratch(terms[storage].loc), Note::Store(store.loc)]);
        Some(Mismatch { fault, launch, at: terms[entry.unwrap_or(storage)].loc, notes, witness })
    };
    subject.kernel.stores().filter_map(overflow).collect()
}
