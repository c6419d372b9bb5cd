//! Whether every member of a group reaches a collective, and with the same arguments.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::coverage::{Cause, Rules};
use crate::ir::kernel::{Argument, Collective, Entry};
use crate::ir::term::{CallId, Departure, Deps, Op, PathId, Query, Reason, Scope, Term, X};
use crate::limits::TRACKED_ITERATIONS;
use crate::solve::{Affected, Geometry, Lanes, Point, Possible, Question, Subject, World};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Ident;
use crate::witness::{Marked, Part, Witness};

/// A collective that only part of its group reaches.
#[derive(Clone, Debug)]
pub struct Divergence {
    pub site: Site,
    pub split: Split,
}

/// An argument that the group must agree on, and does not.
#[derive(Clone, Debug)]
pub struct Disagreement {
    pub site: Site,
    pub role: &'static str,
    pub argument: Loc,
    pub origin: Origin,
}

/// A collective, in a kernel.
#[derive(Clone, Debug)]
pub struct Site {
    pub name: Symbol,
    pub loc: Loc,
    pub scope: Scope,
    pub entry: Entry,
    /// The calls that lead to it from the function at fault, outermost first.
    pub calls: Vec<Ident>,
    /// Where the fault shows, unless that is everywhere.
    pub only_at: Option<Affected>,
    pub witness: Witness,
}

#[derive(Clone, Debug)]
pub struct Split {
    pub condition: Loc,
    /// `Branch`, `Operand`, `Case` or `LoopTest`.
    pub reason: Reason,
    /// The jump that the condition guards, if that is how work-items miss the collective.
    pub jump: Option<(Departure, Loc)>,
    pub origin: Origin,
    /// In the witness, this many members of this many arrive.
    pub arriving: (usize, usize),
    /// Later conditions that cut off more of them.
    pub others: Vec<Loc>,
    step: PathId,
    call: Option<CallId>,
}

/// Why a value differs between two work-items.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub source: Option<(Source, Loc)>,
    /// The variables that it passes through, in order.
    pub variables: Vec<Ident>,
    /// A call that has no model, if the difference is only what was made up for its result.
    made_up: Option<Loc>,
}

impl Origin {
    /// Whether the difference surely exists. If not, the rules are left undecided.
    fn confirm(&self, subject: &Subject, rules: Rules) -> bool {
        // A host thread's function may call a library that holds atomics and collectives for another build.
        if self.source.is_none_or(|(source, _)| source == Source::Atomic) && subject.kernel.may_be_host_code() {
            subject.undecided(rules, Cause::MAY_BE_HOST_CODE, subject.kernel.function);
            return false;
        }
        let cause = Cause::Unsupported("what this function makes of a work-item's id");
        self.made_up.inspect(|&call| subject.undecided(rules, cause, call)).is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    WorkItemId,
    SubGroupId,
    Atomic,
    Collective,
}

/// A member for whom a condition holds and one for whom it does not, or two that disagree.
type Pair = (usize, usize);

/// A fault with its witness, and the sizes and devices on which it shows, unless that is all of them.
type Witnessed<T> = ((T, Witness), Option<Affected>);

fn varying_within(subject: &Subject, scope: Scope) -> Deps {
    let widest = subject.pinned().or(subject.targets.sizes().last().copied()).unwrap_or(1);
    let rows_are_whole = subject.terms.integer(subject.kernel.local[X]).is_none_or(|row| row % i64::from(widest) == 0);
    match scope {
        Scope::WorkGroup => Deps::VARYING,
        Scope::SubGroup if rows_are_whole => Deps::COLUMN,
        Scope::SubGroup => Deps::MEMBER,
        Scope::Partial => Deps::empty(),
    }
}

/// The fixed-size parts of a group, or else the whole.
fn chunks(group: Range<usize>, size: Option<i64>) -> impl Iterator<Item = Range<usize>> {
    let size = size.map_or(group.len(), |size| size.clamp(1, 1 << 16) as usize).max(1);
    group.clone().step_by(size).map(move |start| start..group.end.min(start + size))
}

pub fn divergences(subject: &Subject) -> Vec<Divergence> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut known: FxHashMap<_, Option<Witnessed<Split>>> = FxHashMap::default();
    let mut split_on = |path: PathId, &Collective { scope, chunk, loc, .. }: &Collective| {
        let scope = if chunk.is_some() { Scope::SubGroup } else { scope };
        let search = || {
            let mut question = subject.ask(&[path], &[]);
            subject.decide(Rules::DIVERGENT_COLLECTIVE, loc, || {
                across_geometries(&mut question, (path, scope), |world, point, active| {
                    let spans = if active.is_same() { Vec::new() } else { world.spans(scope) };
                    let mut parts = spans.into_iter().flat_map(|span| chunks(span, chunk));
                    let (found, span) =
                        parts.find_map(|it| Some((split(world, path, point, it.clone(), active)?, it)))?;
                    let (present, absent): (Vec<usize>, Vec<usize>) = span.partition(|&member| active.holds(member));
                    Some((found, (present[0], absent[0]), Marked::new(Part::Absent, absent)))
                })
            })
        };
        known.entry((path, scope, chunk)).or_insert_with(search).clone()
    };
    let divergence = |collective: &Collective| {
        let varying = if collective.chunk.is_some() { Deps::MEMBER } else { varying_within(subject, collective.scope) };
        let last =
            terms.choices(collective.path, kernel.root).find(|&step| terms.depends(terms[step].condition, varying))?;
        // Many collectives share their last varying step, and later steps can only rule witnesses out.
        split_on(last, collective)?;
        let ((split, witness), only_at) = split_on(collective.path, collective)?;
        let site = site(subject, collective, split.call, (witness, only_at));
        let rules = Rules::DIVERGENT_COLLECTIVE;
        (subject.is_surely_taken(collective.path, rules) && split.origin.confirm(subject, rules))
            .then_some(Divergence { site, split })
    };
    note_hidden_splits(subject);
    kernel.collectives.iter().take_while(|_| !subject.is_exhausted()).filter_map(divergence).collect()
}

/// A witness may not choose what code out of sight gives each work-item, so a collective behind a test of that is undecided.
fn note_hidden_splits(subject: &Subject) {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let (hidden, hides) = (&terms.notes.hidden_variations, |term| terms.depends(term, Deps::HIDES_VARYING));
    for collective in kernel.collectives.iter().filter(|it| !hidden.is_empty() && it.scope != Scope::Partial) {
        let mut tests = terms.choices(collective.path, kernel.root).map(|step| terms[step].condition);
        let Some(test) = tests.find(|&test| hides(test)) else { continue };
        // Such a result has no operands, so it is the latest of them that is no younger than the test's own input.
        let input = terms.reachable([test], hides).into_iter().find(|&input| terms.key(input).is_some());
        let earlier = hidden.partition_point(|&(result, _)| Some(result) <= input);
        subject.undecided(Rules::DIVERGENT_COLLECTIVE, hidden[earlier.saturating_sub(1)].1, collective.loc);
    }
}

pub fn disagreements(subject: &Subject) -> Vec<Disagreement> {
    let mut found = Vec::new();
    for collective in &subject.kernel.collectives {
        let scope = collective.scope;
        for &Argument { role, value, loc } in collective
            .agreed
            .iter()
            .filter(|argument| subject.terms.depends(argument.value, varying_within(subject, scope)))
        {
            let mut question = subject.ask(&[collective.path], &[value]);
            let origin = subject.decide(Rules::NON_UNIFORM_ARGUMENT, loc, || {
                across_geometries(&mut question, (collective.path, scope), |world, point, active| {
                    let values = world.value(value, point);
                    let (pair, others) = world.spans(scope).into_iter().find_map(|span| {
                        let mut members = span.filter(|&member| active.holds(member));
                        let first = members.next()?;
                        let others: Vec<usize> = members.filter(|&it| values.at(it) != values.at(first)).collect();
                        Some(((first, *others.first()?), others))
                    })?;
                    Some((trace_origin(world, value, point, pair), pair, Marked::new(Part::Differing, others)))
                })
            });
            if let Some(((origin, witness), only_at)) = origin
                && subject.is_surely_taken(collective.path, Rules::NON_UNIFORM_ARGUMENT)
                && origin.confirm(subject, Rules::NON_UNIFORM_ARGUMENT)
            {
                found.push(Disagreement {
                    site: site(subject, collective, subject.kernel.call, (witness, only_at)),
                    role,
                    argument: loc,
                    origin,
                });
            }
        }
    }
    found
}

/// Looks for a witness at each sub-group size.
fn across_geometries<T>(
    question: &mut Question,
    (path, scope): (PathId, Scope),
    mut test: impl FnMut(&mut World, Point, &Lanes) -> Option<(T, Pair, Marked)>,
) -> Option<Witnessed<T>> {
    let subject = question.subject;
    let size_matters =
        scope == Scope::SubGroup || question.deps.intersects(Deps::GEOMETRY | Deps::EXCHANGED | Deps::DEVICE);
    question.whole_sub_groups = size_matters;
    question.round_divisors = scope == Scope::SubGroup;
    let mut search = |geometry: Geometry| {
        question.search(geometry, path, |world, point, active| {
            let (found, (first, second), marked) = test(world, point, active)?;
            let mut witness = Witness { marked: Some(marked), ..world.witness() };
            witness.sub_group_size = witness.sub_group_size.or(size_matters.then_some(geometry.size));
            [first, second].into_iter().for_each(|member| witness.add_member(&world.group(), member));
            Some((found, witness))
        })
    };
    if !size_matters {
        return Some((search(subject.usual_geometry())?, None));
    }
    if subject.is_size_hidden() {
        // The size is chosen out of sight, so the fault must not hang on it.
        search(subject.geometry(16))?;
        let offered = subject.targets.sizes();
        if !offered.contains(&16) && !offered.contains(&32) {
            search(subject.geometry(*offered.first()?))?;
        }
        return Some((search(subject.geometry(32))?, None));
    }
    let geometries = subject.geometries(question.deps, true);
    let (failing, mut witnesses): (Vec<&Possible>, Vec<_>) =
        geometries.iter().filter_map(|possible| Some((possible, search(possible.geometry)?))).unzip();
    let familiar = failing.iter().position(|possible| possible.geometry.size == 32).unwrap_or(0);
    let only_at = Some(Affected::of(failing.iter().copied())?).filter(|_| failing.len() < geometries.len());
    Some((witnesses.swap_remove(familiar), only_at))
}

fn site(
    subject: &Subject,
    collective: &Collective,
    at_fault: Option<CallId>,
    (witness, only_at): (Witness, Option<Affected>),
) -> Site {
    let terms = subject.terms;
    let inner = terms.stack(collective.call).take_while(|&call| Some(call) != at_fault);
    let mut calls: Vec<Ident> = inner.map(|call| Ident { name: terms[call].callee, loc: terms[call].loc }).collect();
    if !terms.stack(collective.call).any(|call| Some(call) == at_fault) {
        calls.clear();
    }
    calls.reverse();
    Site {
        name: collective.name,
        loc: collective.loc,
        scope: collective.scope,
        entry: subject.kernel.entry,
        calls,
        only_at,
        witness,
    }
}

/// How a span of members splits on the way to a collective, if it does.
fn split(world: &mut World, path: PathId, point: Point, span: Range<usize>, active: &Lanes) -> Option<Split> {
    let (present, absent): (Vec<usize>, Vec<usize>) = span.clone().partition(|&member| active.holds(member));
    let (&stayer, root) = (present.first()?, world.question.subject.kernel.root);
    // Guards cut members off from either end, so the ends and the middle meet each of them.
    let probes = [absent.last()?, &absent[absent.len() / 2], &absent[0]];
    let mut splits: Vec<Split> =
        probes.into_iter().filter_map(|&leaver| blame(world, (path, root), point, (stayer, leaver))).collect();
    splits.sort_by_key(|split| split.step);
    let others = splits.iter().skip(1).map(|split| split.condition).collect();
    Some(Split { arriving: (present.len(), span.len()), others, ..splits.into_iter().next()? })
}

/// The first step after `base` that stops one member and not the other.
fn blame(world: &mut World, (path, base): (PathId, PathId), point: Point, pair: Pair) -> Option<Split> {
    let terms = world.question.subject.terms;
    let mut steps: Vec<PathId> = terms.choices(path, base).collect();
    steps.reverse();
    let culprit = steps.into_iter().find(|&step| differs(world, terms[step].condition, point, pair))?;
    let (decisive, jump) = match terms[culprit].reason {
        Reason::Alive(id) => {
            let now = world.iteration(point, id);
            return (0..now.min(TRACKED_ITERATIONS + 1)).chain([now - 1]).find_map(|iteration| {
                let earlier = world.point(point, id, iteration);
                blame(world, (terms[id].back, terms[id].top), earlier, pair)
            });
        }
        Reason::Stayed { departure, at, taken } => {
            let is_test = |step: &PathId| !matches!(terms[*step].reason, Reason::Alive(_) | Reason::Stayed { .. });
            let own = terms.steps(taken, base).filter(|&step| !terms.passes(culprit, step)).filter(is_test);
            let varying: Vec<PathId> =
                own.filter(|&step| terms.depends(terms[step].condition, Deps::VARYING)).collect();
            let decisive = varying.iter().rev().find(|&&step| differs(world, terms[step].condition, point, pair));
            (*decisive.or(varying.first()).unwrap_or(&culprit), Some((departure, at)))
        }
        _ => (culprit, None),
    };
    let step = &terms[decisive];
    let origin = trace_origin(world, step.condition, point, pair);
    Some(Split {
        condition: step.loc,
        reason: step.reason,
        jump,
        origin,
        arriving: (0, 0),
        others: Vec::new(),
        step: culprit,
        call: terms[culprit].call,
    })
}

fn differs(world: &mut World, term: Term, point: Point, (a, b): Pair) -> bool {
    world.question.subject.terms.depends(term, Deps::VARYING) && {
        let values = world.value(term, point);
        values.at(a) != values.at(b)
    }
}

/// Follows a difference back to where it starts.
fn trace_origin(world: &mut World, start: Term, point: Point, pair: Pair) -> Origin {
    let (mut term, mut is_data) = (start, false);
    let terms = world.question.subject.terms;
    let (mut origin, mut seen) = (Origin::default(), FxHashSet::default());
    while origin.source.is_none() {
        let node = &terms[term];
        seen.insert(term);
        origin.variables.extend(node.name);
        match node.op {
            Op::Mix(..) if node.is_call => origin.made_up = Some(node.loc),
            Op::Mix(..) | Op::Load(_) | Op::Ticket | Op::Exchanged { .. } => is_data = true,
            _ => {}
        }
        let candidates: Vec<Term> = terms
            .operands(node.op)
            .filter(|operand| terms.depends(*operand, Deps::VARYING) && !seen.contains(operand))
            .collect();
        let next = candidates.iter().find(|&&operand| differs(world, operand, point, pair)).or(candidates.first());
        origin.source = match (node.op, next) {
            (_, Some(&next)) => {
                term = next;
                continue;
            }
            (Op::Query(Query::LocalId(_) | Query::Lane), _) => Some((Source::WorkItemId, node.loc)),
            (Op::Query(_), _) => Some((Source::SubGroupId, node.loc)),
            (Op::Ticket, _) => Some((Source::Atomic, node.loc)),
            (Op::Exchanged { .. }, _) => Some((Source::Collective, node.loc)),
            _ if let Some(id) = terms
                .reachable([start], |inner| terms.depends(inner, Deps::VARYING))
                .into_iter()
                .find(|&inner| matches!(terms[inner].op, Op::Query(_)) && !seen.contains(&inner)) =>
            {
                term = id;
                continue;
            }
            _ => break,
        };
    }
    origin.variables.reverse();
    origin.made_up.take_if(|_| is_data);
    origin
}
