//! Where a fault needs barriers.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::body::Body;
use super::tree::{Parts, array, children, descendants, enclosing, name_of};
use super::unit::{FunctionId, Unit};
use super::waits::{self, Wait};
use crate::checks::kernel::branching::Ladder;
use crate::checks::kernel::convergence::Divergence;
use crate::checks::kernel::memory::{Actor, Race};
use crate::ir::kernel::Entry;
use crate::ir::term::Scope;
use crate::source::{Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Stmt, StmtKind};

/// Each holds the place of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// A barrier before it.
    Before(Span),
    /// A barrier between the loads of this assignment and its store.
    Split(Span),
    /// A barrier at the end of this body of a loop.
    End(Span),
    /// The whole work-group must run it.
    Reach(Span),
    /// A sub-group barrier that is to span the work-group.
    Widen(Span),
}

impl Mark {
    pub fn span(self) -> Span {
        let (Mark::Before(span) | Mark::Split(span) | Mark::End(span) | Mark::Reach(span) | Mark::Widen(span)) = self;
        span
    }

    pub fn is_within(self, stmt: &Stmt) -> bool {
        stmt.loc.site.contains(self.span()) && self != Mark::Before(stmt.loc.site)
    }
}

/// What the faults in one statement of a function's own block ask for.
#[derive(Default)]
pub struct Request {
    pub places: Vec<Span>,
    pub marks: BTreeMap<FunctionId, BTreeSet<Mark>>,
    /// How many the work-group has, or 0 if that is not known.
    pub dimensions: usize,
    is_refused: bool,
}

pub fn requests(unit: &Unit, races: &[Race], divergences: &[Divergence]) -> Vec<Request> {
    let mut all: BTreeMap<(FunctionId, u32), Request> = BTreeMap::new();
    let mut ask = |entry: Entry, places: [Span; 2], mark: &dyn Fn(&mut Request) -> Option<()>| {
        let function = unit.around(places[0])?;
        let body = unit.body(function)?;
        let statement = enclosing(&body.statements, body.place(places[0]).head()).first()?.loc.site;
        let request = all.entry((function, statement.start)).or_default();
        request.places.extend(places);
        let dimensions = unit.branching.dimensions(entry);
        request.dimensions = dimensions.unwrap_or(0);
        request.is_refused |= dimensions.is_none() || mark(request).is_none();
        Some(())
    };
    let mut races: Vec<&Race> = races.iter().filter(|race| race.weak_barrier.is_none()).collect();
    let mut seen = FxHashSet::default();
    let way = |actor: &Actor| (actor.loc, actor.is_store, actor.calls.clone());
    races.retain(|race| seen.insert((race.entry.loc(), way(&race.earlier), way(&race.later), race.round_loop)));
    // A barrier that one race needs often serves those that reach further.
    races.sort_by_key(|race| {
        let (earlier, later) = (race.earlier.loc.site.start, race.later.loc.site.start);
        (is_overwrite(race), race.round_loop.is_some(), later.abs_diff(earlier))
    });
    for race in races {
        ask(race.entry, [race.later.loc.site, race.earlier.loc.site], &|request| {
            let known = is_overwrite(race).then(|| request.marks.clone());
            request.order(unit, race).filter(|()| known.is_none_or(|known| known == request.marks))
        });
    }
    for ladder in &unit.branching.ladders {
        ask(ladder.entry, [ladder.way[ladder.way.len() - 1]; 2], &|request| request.ladder(unit, ladder));
    }
    // What splits a sub-group at only some sizes is a reliance on a width.
    let is_everywhere = |found: &&Divergence| found.site.scope == Scope::WorkGroup || found.site.only_at.is_none();
    for Divergence { site, .. } in divergences.iter().filter(is_everywhere) {
        let way: Vec<Span> = site.calls.iter().map(|call| call.loc.site).chain([site.loc.site]).collect();
        ask(site.entry, [site.loc.site; 2], &|request| request.reach(unit, &way));
    }
    all.into_values().filter(|request| !request.is_refused).collect()
}

/// Two stores to one place more often mean a wrong index, so they get no barrier of their own: it would only hide that.
fn is_overwrite(race: &Race) -> bool {
    race.earlier.is_store && race.later.is_store
}

impl Request {
    fn reach(&mut self, unit: &Unit, way: &[Span]) -> Option<()> {
        for &real in way {
            let function = unit.around(real)?;
            let body = unit.body(function)?;
            let place = body.place(real);
            let own = enclosing(&body.statements, place).last().map(|stmt| vec![stmt.loc.site]);
            let statements = match written_out(body, real) {
                Some(leaves) => {
                    let waits = leaves.into_iter().filter(|stmt| waits::wait(unit, body, stmt) != Wait::None);
                    waits.map(|stmt| stmt.loc.site).collect()
                }
                // The statement that a macro makes is edited as a whole.
                None => {
                    let mut around = enclosing(&body.statements, place).into_iter();
                    around
                        .find(|stmt| waits::wait(unit, body, stmt) == Wait::Barrier)
                        .map(|it| vec![it.loc.site])
                        .or(own)?
                }
            };
            self.marks.entry(function).or_default().extend(statements.into_iter().map(Mark::Reach));
        }
        Some(())
    }

    fn ladder(&mut self, unit: &Unit, ladder: &Ladder) -> Option<()> {
        let (&load, calls) = ladder.way.split_last()?;
        self.reach(unit, calls)?;
        let function = unit.around(load)?;
        let body = unit.body(function)?;
        let whole = enclosing(&body.statements, body.place(load).head()).first()?.loc.site;
        let places: Vec<Span> = ladder.accesses.iter().map(|&access| body.place(access)).collect();
        let is_step = |stmt: &&Stmt| {
            let site = stmt.loc.site;
            children(stmt).is_empty() && places.iter().any(|&place| site.contains(place) || place.contains(site.head()))
        };
        let steps: Vec<&Stmt> = body.statements.iter().flat_map(descendants).filter(is_step).collect();
        let whole = whole.to(steps.last()?.loc.site);
        self.marks.entry(function).or_default().extend(in_lockstep(body, whole, &steps));
        Some(())
    }

    /// Parts two accesses, in the function that holds them both.
    fn order(&mut self, unit: &Unit, race: &Race) -> Option<()> {
        let way = |actor: &Actor| -> Vec<Span> { actor.calls.iter().chain([&actor.loc]).map(|loc| loc.site).collect() };
        let (first, second) = (way(&race.earlier), way(&race.later));
        let mut depth = race.earlier.calls.iter().zip(&race.later.calls).take_while(|(a, b)| a == b).count();
        if let Some(header) = race.round_loop {
            depth = (0..=depth).find(|&depth| unit.around(second[depth]) == unit.around(header.site))?;
        }
        self.reach(unit, &second[..depth])?;
        let function = unit.around(second[depth])?;
        let (body, marks) = (unit.body(function)?, self.marks.entry(function).or_default());
        let (earlier, later) = (body.place(first[depth]), body.place(second[depth]));
        if let Some(leaves) = written_out(body, second[depth]).filter(|_| earlier == later) {
            marks.extend(in_lockstep(body, later, &leaves));
            if race.round_loop.is_none_or(|header| body.place(header.site) == later) {
                return Some(());
            }
        }
        let from = enclosing(&body.statements, Span { start: earlier.end - 1, ..earlier });
        let to = enclosing(&body.statements, later.head());
        let shared = from.iter().zip(&to).take_while(|(a, b)| a.loc == b.loc).count();
        if let Some((barrier, _)) = race.sub_group_barrier.filter(|(it, _)| unit.around(it.site) == Some(function)) {
            let own = enclosing(&body.statements, body.place(barrier.site));
            if let Some(stmt) = own.into_iter().find(|stmt| waits::wait(unit, body, stmt) == Wait::SubGroupBarrier) {
                marks.insert(Mark::Widen(stmt.loc.site));
                return Some(());
            }
        }
        if let Some(header) = race.round_loop {
            let around = enclosing(&body.statements, body.place(header.site).head());
            let repeated = children(around.into_iter().rfind(|stmt| matches!(stmt.kind, StmtKind::Loop(_)))?).pop()?;
            let (block, _) = body.inside(repeated)?;
            let parts = |stmt: &Stmt| {
                let Span { start, end, .. } = stmt.loc.site;
                marks.contains(&Mark::Before(stmt.loc.site)) && (earlier.end <= start || start <= later.start)
                    || marks.contains(&Mark::Split(stmt.loc.site)) && (earlier.end <= start || end <= later.start)
            };
            if !block.iter().any(parts) {
                marks.insert(Mark::End(repeated.loc.site));
            }
            return Some(());
        }
        let siblings = from[..shared].last().map_or_else(|| body.statements.iter().collect(), |outer| children(outer));
        let mark = match (from.get(shared), to.get(shared)) {
            (None, None) => {
                let stmt = to.last().filter(|_| race.later.is_store)?;
                matches!(stmt.kind, StmtKind::Expr(Expr { kind: ExprKind::Assign(..), .. })).then_some(())?;
                Mark::Split(stmt.loc.site)
            }
            // A condition reads what its branch overwrites.
            (None, Some(branch)) => Mark::Before(body.inside(branch)?.0.first()?.loc.site),
            (Some(a), Some(b)) => {
                let is_block = from[..shared].last().is_none_or(|outer| matches!(outer.kind, StmtKind::Block(_)));
                let (a, b) = (a.loc.site, b.loc.site);
                (is_block && a.end <= b.start).then_some(())?;
                // The accesses before a statement can hide the loads of its own steps from the search for races.
                let steps = descendants(to[shared]).into_iter().skip(1).filter(|stmt| reads_own(stmt));
                let hidden: Vec<Span> =
                    steps.map(|stmt| stmt.loc.site).filter(|&step| marks.contains(&Mark::Before(step))).collect();
                marks.extend(hidden.into_iter().map(Mark::Split));
                let parts = |stmt: &&Stmt| {
                    let site = stmt.loc.site;
                    let is_between = a.end <= site.start && site.end <= b.start;
                    let is_parted =
                        is_between || site == a && !race.earlier.is_store || site == b && race.later.is_store;
                    marks.contains(&Mark::Before(site)) && (is_between || site == b)
                        || marks.contains(&Mark::Split(site)) && is_parted
                };
                if siblings.iter().any(parts) {
                    return Some(());
                }
                Mark::Before(b)
            }
            (Some(_), None) => return None,
        };
        marks.insert(mark);
        Some(())
    }
}

/// The plain statements of the macro around a real place, if it was written out.
fn written_out<'b>(body: &'b Body, real: Span) -> Option<Vec<&'b Stmt>> {
    let (_, whole) = body.macros.iter().find(|(old, _)| old.contains(real))?;
    let all = body.statements.iter().flat_map(descendants);
    Some(all.filter(|stmt| children(stmt).is_empty() && whole.contains(stmt.loc.site.head())).collect())
}

/// For when it is not known which accesses meet: each of these statements that uses a stored array is a step.
fn in_lockstep(body: &Body, whole: Span, leaves: &[&Stmt]) -> Vec<Mark> {
    let arrays: FxHashSet<Symbol> = leaves.iter().filter_map(|stmt| Some(stored(stmt)?.0)).collect();
    let steps = leaves.iter().filter(|stmt| !Parts::of_one(stmt).names.is_disjoint(&arrays));
    let mut marks: Vec<Mark> = steps.skip(1).map(|stmt| Mark::Before(stmt.loc.site)).collect();
    marks.extend(leaves.iter().filter(|stmt| reads_own(stmt)).map(|stmt| Mark::Split(stmt.loc.site)));
    for stmt in body.statements.iter().flat_map(descendants).filter(|stmt| whole.contains(stmt.loc.site.head())) {
        if let StmtKind::Loop(repeat) = &stmt.kind
            && !waits::runs_once(repeat)
            && marks.iter().any(|mark| mark.is_within(stmt))
        {
            marks.push(Mark::End(repeat.body.loc.site));
        }
    }
    marks
}

/// The array that a statement assigns an element of, and the value.
fn stored(stmt: &Stmt) -> Option<(Symbol, &Expr)> {
    let StmtKind::Expr(Expr { kind: ExprKind::Assign(_, target, value), .. }) = &stmt.kind else { return None };
    name_of(target).is_none().then_some((array(target)?, value))
}

fn reads_own(stmt: &Stmt) -> bool {
    stored(stmt).is_some_and(|(name, value)| Parts::of_expr(value).names.contains(&name))
}
