//! Local memory with a slot for each sub-group: whether it has room, and whether every slot is read.

use rustc_hash::FxHashSet;

use super::{Evidence, Habit, LaunchFault, Mismatch, Note, contrast, definitions, grid};
use crate::analysis::term::{Deps, Op, PathId, Term};
use crate::analysis::trace::Access;
use crate::analysis::witness::{Point, Subject, World};
use crate::source::Loc;
use crate::sycl::api::Exchange;

/// Every address that these accesses touch, if all their iterations can be played out.
fn touched(world: &mut World, accesses: &[&Access]) -> Option<FxHashSet<i64>> {
    let mut addresses = FxHashSet::default();
    let complete = accesses.iter().all(|access| {
        world.sweep(access.path, access.address, &mut |world, active, values| {
            addresses.extend(
                (0..world.members()).filter(|&member| active.holds(member)).map(|member| values.at(member).int()),
            );
        })
    });
    complete.then_some(addresses)
}

/// Whether an access's place and its selection of members follow from the ids and ranges alone.
fn is_fixed(subject: &Subject, access: &Access) -> bool {
    let terms = subject.terms;
    let conditions = terms.steps(access.path, subject.kernel.root).map(|step| terms[step].condition);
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
    let relay = |(store, value): (&Access, Term)| {
        let block = terms[store.address]
            .block
            .filter(|_| terms.depends(value, Deps::EXCHANGED) && terms.depends(store.address, Deps::VARYING))?;
        let in_block = |address: Term| terms[address].block == Some(block);
        let later = kernel
            .accesses
            .iter()
            .filter(|load| load.stored.is_none() && in_block(load.address) && load.barriers > store.barriers);
        let loads: Vec<&Access> = later.collect();
        let is_fixed = loads.iter().chain([&store]).all(|access| is_fixed(subject, access));
        if loads.is_empty()
            || loads.len() > 64
            || !is_fixed
            || kernel.escaped.iter().any(|&term| in_block(term))
            || !seen.insert(store.loc)
        {
            return None;
        }
        let (paths, addresses): (Vec<PathId>, Vec<Term>) =
            loads.iter().chain([&store]).map(|access| (access.path, access.address)).unzip();
        let question = subject.ask(&paths, &addresses);
        let (width, breaks, ()) = contrast(subject, question.deps, |geometry| {
            let mut world = question.typical(geometry)?;
            let (written, read) = (touched(&mut world, &[store])?, touched(&mut world, &loads)?);
            // A scan never reads its last slot, so one unread slot means nothing.
            let is_relay = written.len() <= world.sub_groups.len() && written.intersection(&read).next().is_some();
            is_relay.then(|| if written.difference(&read).count() < 2 { Ok(()) } else { Err(()) })
        })?;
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
        notes.extend(terms[load.address].in_loop.map(|id| Note::Loop(terms[id].header)));
        let stages = kernel.sub_group_collectives().filter(|collective| collective.exchange != Exchange::Barrier);
        notes.extend(stages.take(4).map(|collective| Note::Collective(collective.loc)));
        Some(Evidence { habit: Habit::Relay, width, breaks, at: load.loc, notes })
    };
    kernel.stores().filter_map(relay).collect()
}

/// The first element of the block that an address lies in, unless it goes through rows or fields.
fn flat_start(subject: &Subject, mut address: Term) -> Option<Term> {
    let terms = subject.terms;
    loop {
        match terms[address].op {
            Op::Local(_) => return Some(address),
            Op::Part(whole, key) => return (key == 0 && terms[address].block == Some(whole)).then_some(address),
            op => address = terms.operands(op).find(|&operand| terms[operand].block.is_some())?,
        }
    }
}

/// Blocks with fewer slots than there can be sub-groups.
pub fn overflows(subject: &Subject, launch: Loc) -> Vec<Mismatch> {
    let terms = subject.terms;
    let mut seen = FxHashSet::default();
    let overflow = |(store, _): (&Access, Term)| {
        let block = terms[store.address].block?;
        let Op::Local(Some(length)) = terms[block].op else { return None };
        let start = flat_start(subject, store.address)?;
        let by_sub_group = terms.depends(store.address, Deps::GEOMETRY)
            && terms.depends(store.address, Deps::SUB_GROUP | Deps::LOCAL_X);
        let is_known = !terms.depends(length, Deps::UNKNOWN) || subject.follows_work_group(length);
        if !by_sub_group || !is_known || !is_fixed(subject, store) || seen.contains(&block) {
            return None;
        }
        let question = subject.ask(&[store.path], &[store.address, length]);
        let (_, _, fault) = contrast(subject, question.deps, |geometry| {
            let mut world = question.typical(geometry)?;
            let (first, slots) = (world.value(start, Point::default()).at(0).int(), world.uniform(length));
            let needed = touched(&mut world, &[store])?.into_iter().max()?.wrapping_sub(first).saturating_add(1);
            Some(if needed <= slots {
                Ok(())
            } else {
                Err(LaunchFault::Scratch { slots, size: geometry.size, needed })
            })
        })?;
        seen.insert(block);
        let entry = grid::width_divisions(subject, length).first().copied();
        let mut notes = definitions(subject, length);
        notes.extend(grid::device_sizes(subject, length));
        notes.extend([Note::Scratch(terms[block].loc), Note::Store(store.loc)]);
        Some(Mismatch { fault, launch, at: terms[entry.unwrap_or(block)].loc, notes })
    };
    subject.kernel.stores().filter_map(overflow).collect()
}
