//! Who stores a sub-group's result, and where.
//!
//! After a reduction, one member of each sub-group must store the result in a place of its own.
//! `if (id % 32 == 0) sums[id / 32] = sum` does that only when sub-groups have 32 lanes.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::contrast::contrast;
use super::cuts::{as_width, has_cut};
use super::notes::{definitions, shape_notes};
use super::{Assumption, Evidence, Note, reach};
use crate::api::Exchange;
use crate::coverage::{Cause, Rules};
use crate::ir::kernel::{Access, Collective};
use crate::ir::term::{Deps, Op, PathId, Term, X};
use crate::limits::{Limit, MOST_COLLECTIVES};
use crate::solve::{Geometry, Point, Question, Subject, World};
use crate::source::Loc;
use crate::witness::Witness;

/// A collective, and every store of something computed from its result.
struct Reduction<'s> {
    subject: &'s Subject<'s>,
    collective: &'s Collective,
    stores: Vec<&'s Access>,
    /// The shuffles that add lanes up. Empty when a collective over the whole sub-group does.
    ladder: Vec<&'s Collective>,
    question: Question<'s>,
}

fn exchanged(subject: &Subject, roots: impl IntoIterator<Item = Term>) -> FxHashSet<Term> {
    subject.terms.reachable(roots, |term| subject.terms.depends(term, Deps::EXCHANGED)).into_iter().collect()
}

/// Whether a collective works on the results of an earlier one, handed over in local memory.
pub fn is_second_stage(subject: &Subject, collective: &Collective) -> bool {
    let terms = subject.terms;
    let relays = subject.kernel.stores().filter(|(_, value)| terms.depends(*value, Deps::EXCHANGED));
    let blocks: Vec<Term> = relays.filter_map(|(store, _)| terms[store.address].block).collect();
    let reads_relay = |term: Term| match terms[term].op {
        Op::Load(address) => terms[address].block.is_some_and(|block| blocks.contains(&block)),
        _ => false,
    };
    !blocks.is_empty()
        && terms.reachable([collective.operand], |term| terms.depends(term, Deps::DATA)).into_iter().any(reads_relay)
}

fn is_own_element(subject: &Subject, store: &Access) -> bool {
    let terms = subject.terms;
    store.atomic.is_none()
        && terms[store.address].block.is_none()
        && terms.depends(store.address, Deps::MEMBER)
        && store.stored.is_some_and(|value| {
            terms.depends(value, Deps::MEMBER) && !matches!(terms[terms.bare(value)].op, Op::Exchanged { .. })
        })
        && !subject.selectors(store.path).iter().any(|&(test, _)| terms.depends(test, Deps::VARYING))
}

fn reductions<'s>(subject: &'s Subject) -> Vec<Reduction<'s>> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let collectives: Vec<&Collective> =
        kernel.sub_group_collectives().filter(|collective| collective.exchange != Exchange::Barrier).collect();
    if collectives.len() > MOST_COLLECTIVES {
        subject.undecided(Rules::WIDTH, Cause::Limit(Limit::MOST_COLLECTIVES), collectives[MOST_COLLECTIVES].loc);
        return Vec::new();
    }
    let stores = kernel.stores().filter(|(_, value)| terms.depends(*value, Deps::EXCHANGED));
    let stores: Vec<(&Access, FxHashSet<Term>)> =
        stores.map(|(store, value)| (store, exchanged(subject, [value]))).collect();
    let conditions = kernel.hand_overs(subject.terms).flat_map(|access| terms.conditions(access.path, kernel.root));
    let used_otherwise = exchanged(
        subject,
        conditions
            .chain(kernel.escaped.iter().copied())
            .chain(kernel.hand_overs(subject.terms).map(|access| access.address)),
    );
    let mut found: Vec<Reduction> = Vec::new();
    for &collective in collectives.iter().filter(|collective| !used_otherwise.contains(&collective.result)) {
        let own: Vec<_> = stores.iter().filter(|(_, sources)| sources.contains(&collective.result)).collect();
        let mut stores: Vec<&Access> = own.iter().map(|(store, _)| *store).collect();
        // That each member uses the result for its own element does not keep the result itself.
        if stores.iter().any(|store| !is_own_element(subject, store)) {
            stores.retain(|store| !is_own_element(subject, store));
        }
        let is_known =
            |other: &Reduction| other.stores.iter().map(|store| store.loc).eq(stores.iter().map(|store| store.loc));
        if stores.is_empty() || found.iter().any(is_known) || is_second_stage(subject, collective) {
            continue;
        }
        let feeds = |other: &&Collective| own.iter().any(|(_, sources)| sources.contains(&other.result));
        let mut ladder: Vec<&Collective> = collectives.iter().copied().filter(feeds).collect();
        let is_rung = |rung: &&Collective| {
            matches!(rung.exchange, Exchange::Xor | Exchange::ShiftLeft) && reach::is_fixed(subject, rung)
        };
        if collective.exchange.is_uniform() || collective.exchange == Exchange::Scan {
            ladder.clear();
        } else if !ladder.iter().all(is_rung) {
            continue;
        }
        let paths: Vec<PathId> = ladder.iter().map(|rung| rung.path).collect();
        let values: Vec<Term> =
            stores.iter().map(|store| store.address).chain(ladder.iter().map(|rung| rung.source)).collect();
        found.push(Reduction { subject, collective, question: subject.ask(&paths, &values), stores, ladder });
    }
    found
}

impl Reduction<'_> {
    /// The tests that pick who is on a path.
    fn selectors(&self, path: PathId) -> Vec<(Term, bool)> {
        let mut selectors = self.subject.selectors(path);
        selectors.retain(|&(test, _)| self.subject.terms.depends(test, Deps::VARYING));
        selectors
    }

    fn selected(&self, world: &mut World, path: PathId) -> Vec<bool> {
        let selected = world.selected(path, Point::default());
        (0..world.members()).map(|member| selected.holds(member)).collect()
    }

    /// The sets of lanes that each yield one result.
    fn segments(&self, world: &mut World) -> Option<Vec<Range<usize>>> {
        let length = if self.ladder.is_empty() { world.members() } else { reach::span(world, &self.ladder)? };
        let split = |span: &Range<usize>| {
            let end = span.end;
            span.clone().step_by(length).map(move |start| start..end.min(start + length))
        };
        Some(world.sub_groups.iter().flat_map(split).collect())
    }

    fn check(&self, geometry: Geometry) -> Option<Result<(), Assumption>> {
        let mut world = self.question.typical(geometry)?;
        let taking_part = self.selected(&mut world, self.collective.path);
        let mut segments = self.segments(&mut world)?;
        segments.retain(|segment| segment.clone().all(|member| taking_part[member]));
        let writers: Vec<Vec<bool>> = self.stores.iter().map(|store| self.selected(&mut world, store.path)).collect();
        let writes =
            |segment: &Range<usize>| writers.iter().any(|writers| segment.clone().any(|member| writers[member]));
        let (writing, silent): (Vec<_>, Vec<_>) = segments.into_iter().partition(writes);
        writing.first()?;
        let flaw =
            if silent.is_empty() { self.mixing(&mut world, &writing, &writers) } else { Some(Assumption::LostResult) };
        let Some(assumption) = flaw else { return world.is_exact().then_some(Ok(())) };
        // It does no harm where sub-groups hold the same inputs, or only padding.
        let operand = world.value(self.collective.operand, Point::default());
        let inputs =
            |segment: &Range<usize>| segment.clone().map(|member| operand.at(member).bits()).collect::<Vec<_>>();
        let is_news = |segment: &Range<usize>| {
            let own = inputs(segment);
            own != inputs(&writing[0]) && own.iter().any(|input| *input != own[0])
        };
        let matters = if silent.is_empty() {
            writing.len() == 1 || writing.iter().any(is_news) || self.leaves_lanes_out(&world, &inputs(&writing[0]))
        } else {
            silent.iter().any(is_news)
        };
        (matters && world.is_exact()).then_some(Err(assumption))
    }

    /// Whether sub-groups that all do the same work do only a part of what the work-group would do as one sub-group:
    /// each lane's input stays as it is, and the further lanes have inputs of their own.
    fn leaves_lanes_out(&self, world: &World, inputs: &[u64]) -> bool {
        let as_one = as_width(world.members() as i64)
            .and_then(|size| self.question.typical(Geometry { size, ..world.geometry }));
        as_one.is_some_and(|mut whole| {
            let operand = whole.value(self.collective.operand, Point::default());
            let all: Vec<u64> = (0..whole.members()).map(|member| operand.at(member).bits()).collect();
            let rest = all.strip_prefix(inputs).unwrap_or_default();
            whole.is_exact() && rest.iter().any(|input| *input != rest[0]) && !rest.starts_with(inputs)
        })
    }

    /// Whether a lone store gives a sub-group's result several places, gives two results one, or adds one twice.
    fn mixing(&self, world: &mut World, writing: &[Range<usize>], writers: &[Vec<bool>]) -> Option<Assumption> {
        let ([store], [writers], []) = (&self.stores[..], writers, &self.ladder[..]) else { return None };
        let addresses = world.value(store.address, Point::default());
        let is_split =
            |segment: &Range<usize>| segment.clone().any(|member| addresses.at(member) != addresses.at(segment.start));
        let count = |segment: &Range<usize>| segment.clone().filter(|&member| writers[member]).count();
        let is_doubled = |segment: &Range<usize>| (2..=segment.len() / 4).contains(&count(segment));
        let collides = |segment: &Range<usize>| addresses.at(segment.start) == addresses.at(writing[0].start);
        // An address that is loaded can repeat by chance, and says nothing.
        let is_fixed = !self.subject.terms.depends(store.address, Deps::DATA);
        let clashes = if store.atomic.is_some() {
            writing.iter().any(is_doubled)
        } else {
            is_fixed && writing[1..].iter().any(collides)
        };
        (clashes || is_fixed && writing.iter().any(is_split)).then_some(Assumption::MixedResults)
    }

    /// Whether the writers are known for any work-group, and not just for the size that was guessed for it.
    fn is_decided(&self) -> bool {
        let (subject, terms) = (self.subject, self.subject.terms);
        let picks = |store: &&Access| {
            self.selectors(store.path).into_iter().map(|(test, _)| test).chain([store.address]).collect::<Vec<_>>()
        };
        let is_periodic = |term: Term| terms.depends(term, Deps::LANE | Deps::DEVICE) || has_cut(subject, term);
        !terms.depends(subject.kernel.local[X], Deps::UNKNOWN) || self.stores.iter().flat_map(picks).any(is_periodic)
    }

    /// The test that picks the writer, or else the store.
    fn at(&self) -> Loc {
        let (store, shared) = (self.stores[0], self.selectors(self.collective.path));
        let own = self
            .selectors(store.path)
            .into_iter()
            .find(|test| !shared.contains(test) && !self.subject.terms.depends(test.0, Deps::LANE));
        own.map_or(store.loc, |(test, _)| self.subject.terms[test].loc)
    }

    fn notes(&self) -> Vec<Note> {
        let terms = self.subject.terms;
        let ladder = terms[self.collective.source].in_loop.map(|id| Note::Loop(terms[id].header));
        let mut selectors = self.selectors(self.stores[0].path).into_iter();
        let by_arithmetic = selectors.any(|(test, _)| has_cut(self.subject, test));
        let mut notes = if by_arithmetic { Vec::new() } else { shape_notes(self.subject) };
        notes.extend(self.ladder.iter().flat_map(|rung| definitions(self.subject, rung.source)));
        notes.extend(ladder.into_iter().chain([Note::Collective(self.collective.loc)]));
        notes.extend(self.stores.iter().map(|store| Note::Store(store.loc)));
        notes
    }
}

pub fn evidence(subject: &Subject) -> Vec<Evidence> {
    let evidence = |reduction: Reduction| {
        let (width, breaks, assumption, witness) = contrast(&reduction.question, |geometry| reduction.check(geometry))?;
        Some(Evidence { assumption, width, breaks, at: reduction.at(), notes: reduction.notes(), witness })
    };
    reductions(subject).into_iter().filter(Reduction::is_decided).filter_map(evidence).collect()
}

/// A reduction that works when sub-groups run on from row to row, and fails at this geometry.
pub fn failing(subject: &Subject, geometry: Geometry) -> Option<(Vec<Note>, Witness)> {
    let fails = |reduction: &Reduction| {
        matches!(
            (reduction.check(geometry), reduction.check(Geometry { splits_rows: false, ..geometry })),
            (Some(Err(_)), Some(Ok(())))
        )
    };
    reductions(subject)
        .into_iter()
        .find(fails)
        .map(|reduction| (reduction.notes(), reduction.question.typical_run(geometry)))
}
