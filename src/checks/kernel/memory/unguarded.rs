//! Accesses past the end of an array whose size only the kernel's own guards state.
//!
//! `if (i < n)` before `a[i]` says that `a` ends at `n`, and that `i` may pass it. So another access at `i` needs the
//! same test.

use rustc_hash::FxHashSet;

use crate::checks::kernel::context::{calls, own_function};
use crate::coverage::{Cause, Rules};
use crate::ir::address;
use crate::ir::kernel::{Access, Entry};
use crate::ir::term::{Departure, Deps, Op, PathId, Reason, Term};
use crate::limits::{Limit, MOST_TRIED, MOST_USES};
use crate::solve::Subject;
use crate::solve::player::stated_size;
use crate::source::Loc;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct Unguarded {
    pub entry: Entry,
    /// The name of the kernel's own function.
    pub kernel: Loc,
    pub loc: Loc,
    pub is_store: bool,
    pub calls: Vec<Loc>,
    /// The test, and the access that has it.
    pub guard: Loc,
    pub guarded: Loc,
    pub is_same_array: bool,
    /// The index and its limit, unless data decides the index.
    pub values: Option<(i64, i64)>,
    pub witness: Witness,
}

/// A test that an index which spans the problem is below a size.
struct Guard {
    step: PathId,
    test: Term,
    index: Term,
    summands: Vec<Term>,
    limit: Term,
}

/// An access to global memory of no stated size.
struct Place<'k> {
    access: &'k Access,
    root: u64,
    addends: Vec<Term>,
}

pub fn find(subject: &Subject) -> Vec<Unguarded> {
    let (terms, kernel) = (subject.terms, subject.kernel);
    let mut seen = FxHashSet::default();
    let mut guards = Vec::new();
    for access in &kernel.accesses {
        let steps = terms.steps(access.path, kernel.root).take_while(|&step| seen.insert(step));
        guards.extend(steps.flat_map(|step| guards_in(subject, step)));
    }
    if guards.is_empty() {
        return Vec::new();
    }
    let places: Vec<Place> = kernel.accesses.iter().filter_map(|access| Place::of(subject, access)).collect();
    if let Some(beyond) = places.get(MOST_USES) {
        subject.undecided(Rules::OUT_OF_BOUNDS, Cause::Limit(Limit::MOST_USES), beyond.access.loc);
        return Vec::new();
    }
    let mut suspects: Vec<(&Guard, &Place, &Place)> = Vec::new();
    for guard in &guards {
        let (inside, outside): (Vec<&Place>, Vec<&Place>) = (places.iter())
            .filter(|place| place.ends_at(subject, guard))
            .partition(|place| terms.passes(place.access.path, guard.step));
        for bare in outside {
            if suspects.len() < MOST_TRIED
                && let Some(model) = inside.iter().find(|model| lacks(subject, guard, model, bare))
                && suspects.iter().all(|(.., known)| known.access.loc != bare.access.loc)
            {
                suspects.push((guard, model, bare));
            }
        }
    }
    suspects.into_iter().filter_map(|(guard, model, bare)| confirm(subject, guard, model, bare)).collect()
}

fn guards_in(subject: &Subject, step: PathId) -> Vec<Guard> {
    let terms = subject.terms;
    let is_choice = matches!(
        terms[step].reason,
        Reason::Branch | Reason::Operand | Reason::Stayed { departure: Departure::Return | Departure::Continue, .. }
    );
    if !is_choice || !terms.depends(terms[step].condition, Deps::GROUP | Deps::DATA) {
        return Vec::new();
    }
    let guard = |test: (Term, bool)| {
        let (index, limit) = terms.ordered(test).filter(|_| terms.is_strict(test))?;
        let is_size = !terms.depends(limit, Deps::VARYING | Deps::GROUP | Deps::DATA | Deps::OPAQUE)
            && terms[limit].constant.is_none()
            && terms[limit].in_loop <= subject.kernel.in_loop;
        let spans = terms.depends(index, Deps::VARYING) && terms.depends(index, Deps::GROUP | Deps::DATA);
        (is_size && spans).then(|| Guard {
            step,
            test: test.0,
            index: terms.bare(index),
            summands: address::summands(terms, vec![index]),
            limit: terms.bare(limit),
        })
    };
    terms.conjuncts(terms[step].condition).into_iter().filter_map(guard).collect()
}

impl<'k> Place<'k> {
    fn of(subject: &Subject, access: &'k Access) -> Option<Place<'k>> {
        let terms = subject.terms;
        (terms[access.address].block.is_none() && access.stored.or(access.result).is_some()).then_some(())?;
        let root = Some(address::root(terms, access.address)).filter(|&root| stated_size(subject, root).is_none())?;
        Some(Place { access, root: terms[root].fingerprint, addends: address::addends(terms, access.address) })
    }

    /// The addends besides the guard's index, if it has that.
    fn rest(&self, subject: &Subject, guard: &Guard) -> Option<Vec<Term>> {
        let terms = subject.terms;
        let place_of = |among: &[Term], part: Term| among.iter().position(|&own| terms.are_alike(own, part));
        let mut rest = place_of(&self.addends, *guard.summands.first()?).map(|_| self.addends.clone())?;
        for &part in &guard.summands {
            rest.swap_remove(place_of(&rest, part)?);
        }
        Some(rest)
    }

    /// Whether it is at the guard's index, in an array or in a row that is as long as the limit.
    fn ends_at(&self, subject: &Subject, guard: &Guard) -> bool {
        let terms = subject.terms;
        let is_row = |&offset: &Term| terms.factors(offset).any(|it| terms.are_alike(it, guard.limit));
        self.rest(subject, guard).is_some_and(|rest| rest.iter().all(is_row))
    }
}

/// Whether `bare` should have the guard that `model` has, and has nothing in its stead.
fn lacks(subject: &Subject, guard: &Guard, model: &Place, bare: &Place) -> bool {
    let terms = subject.terms;
    let is_scattered = terms.depends(guard.index, Deps::DATA);
    // Another array may be padded, but not for an index that data decides.
    let is_twin =
        |place: &Place| place.access.stored.is_some() && place.rest(subject, guard).is_some_and(|rest| rest.is_empty());
    let may_guard = |step: PathId| {
        let condition = terms[step].condition;
        match terms.passes(model.access.path, step) {
            true => is_scattered && terms.depends(condition, Deps::DATA) && terms.depends(condition, Deps::VARYING),
            false => terms.depends(condition, Deps::GROUP | Deps::DATA | Deps::OPAQUE),
        }
    };
    // A store that has a value of its own for the indices past the limit means to fill padding.
    let fills_padding = || {
        let inputs = terms.reachable(bare.access.stored, |input| terms.depends(input, Deps::VARYING));
        let is_choice = |test: Term| terms.conjuncts(test).into_iter().any(|(it, _)| it == guard.test);
        inputs.into_iter().any(|input| matches!(terms[input].op, Op::Select(test, ..) | Op::Written { guard: test, .. } if is_choice(test)))
    };
    (model.root == bare.root || is_scattered && is_twin(model) && is_twin(bare))
        && !terms.steps(bare.access.path, subject.kernel.root).any(may_guard)
        && !fills_padding()
}

/// Finds a launch in which the index passes the limit. Data can make it do so in any.
fn confirm(subject: &Subject, guard: &Guard, model: &Place, bare: &Place) -> Option<Unguarded> {
    let (terms, kernel, access) = (subject.terms, subject.kernel, bare.access);
    let (values, witness) = if terms.depends(guard.index, Deps::DATA) {
        (None, subject.any_run(access.path))
    } else {
        // The range may be tied to the size out of sight.
        subject
            .kernel
            .range()
            .into_iter()
            .find(|&extent| terms[extent].constant.is_none() && subject.related(extent, guard.limit))?;
        let question = subject.ask(&[access.path], &[guard.index, guard.limit]);
        let search = || {
            question.search(subject.usual_geometry(), access.path, |world, point, active| {
                let (index, limit) = (world.value(guard.index, point), world.uniform(guard.limit));
                let is_past = |&member: &usize| active.holds(member) && limit > 0 && index.at(member).int() >= limit;
                let member = (0..world.members()).find(is_past)?;
                Some((Some((index.at(member).int(), limit)), world.witness_with(member)))
            })
        };
        subject.decide(Rules::OUT_OF_BOUNDS, access.loc, search)?
    };
    Some(Unguarded {
        entry: kernel.entry,
        kernel: own_function(subject),
        loc: access.loc,
        is_store: access.stored.is_some(),
        calls: calls(subject, access.call),
        guard: terms[guard.step].loc,
        guarded: model.access.loc,
        is_same_array: model.root == bare.root,
        values,
        witness,
    })
}
