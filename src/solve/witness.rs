//! Writes down the world in which a fault shows.

use super::{Geometry, Question, Subject, World};
use crate::ir::term::{Deps, Op, PathId, Term, Terms};
use crate::witness::{Input, Witness, WorkItem, global_id};

impl Subject<'_> {
    /// The witness of a launch with these inputs, in which the ranges' terms have these values.
    pub fn witness(&self, inputs: Vec<Input>, mut value: impl FnMut(Term) -> Option<i64>) -> Witness {
        let (kernel, layout) = (self.kernel, &self.kernel.layout);
        let local = kernel.local.map(&mut value);
        let global = kernel.range().map(value);
        let first = match layout.dimensions {
            0 => local.iter().take(2).take_while(|&&extent| extent == Some(1)).count(),
            dimensions => 3 - dimensions,
        };
        Witness {
            kernel: Some(kernel.function.spelling),
            inputs,
            global: if layout.dimensions == 0 { Vec::new() } else { global[first..].to_vec() },
            local: if layout.extent.is_some() { Vec::new() } else { local[first..].to_vec() },
            sub_group_size: self.pinned(),
            work_items: Vec::new(),
            marked: None,
        }
    }

    /// For a fault that every run has, once it takes this path.
    pub fn any_run(&self, path: PathId) -> Witness {
        let range = self.kernel.range();
        let run = self.ask(&[path], &range).typical_run(self.usual_geometry());
        Witness { sub_group_size: self.pinned(), ..run }
    }
}

impl Question<'_> {
    /// The witness of the [typical](Question::typical) world, or failing that of what the source fixes.
    pub fn typical_run(&self, geometry: Geometry) -> Witness {
        let fixed = || self.subject.witness(Vec::new(), |term| self.subject.terms.integer(term));
        let run = self.typical(geometry).map_or_else(fixed, |world| world.witness());
        Witness { sub_group_size: Some(geometry.size), ..run }
    }
}

impl World<'_> {
    pub fn witness(&self) -> Witness {
        self.witness_of(&self.question.asked)
    }

    /// With one member of the work-group that has been entered. A plain range knows it by its global id.
    pub fn witness_with(&self, member: usize) -> Witness {
        let (mut witness, group, local) = (self.witness(), self.group(), self.sample.local);
        match witness.global.len() {
            rank @ 1.. if witness.local.is_empty() => {
                witness.work_items.push(WorkItem { group: Vec::new(), id: global_id(group, local, member, rank) })
            }
            _ => witness.add_member(&group, member),
        }
        witness
    }

    /// Of the inputs, it has those of `deciders` and of the ranges.
    pub fn witness_of(&self, deciders: &[Term]) -> Witness {
        let witness = self.widened().unwrap_or_else(|| self.written_down(deciders));
        let size = self.question.deps.contains(Deps::GEOMETRY).then_some(self.geometry.size);
        Witness { sub_group_size: size.or(witness.sub_group_size), ..witness }
    }

    /// A question that the range has no bearing on samples one work-group, and not the range.
    fn has_range(&self) -> bool {
        self.question.grid == self.question.subject.kernel.global
    }

    /// For such a world: a whole launch with the same inputs and work-group.
    fn widened(&self) -> Option<Witness> {
        let Subject { terms, kernel, host, targets, host_memo, .. } = *self.question.subject;
        (!self.has_range() && kernel.global.iter().any(|&extent| terms.depends(extent, Deps::SYMBOL))).then_some(())?;
        // The fault stands whatever this search meets, so it must leave no mark on the subject's own.
        let subject = Subject::new(terms, (kernel, host), targets, host_memo);
        let mut question = subject.ask(&[], &kernel.global);
        question.prefer(self.sample.symbols.clone());
        let whole = question.world(self.geometry, 0)?;
        let is_alike = self.sample.symbols.keys().all(|&key| whole.is_as_preferred(key));
        (is_alike && whole.sample.local == self.sample.local).then(|| whole.written_down(&[]))
    }

    fn written_down(&self, deciders: &[Term]) -> Witness {
        let (question, sample, has_range) = (self.question, &self.sample, self.has_range());
        let Subject { terms, kernel, .. } = *question.subject;
        let range = kernel.range();
        let roots = [deciders, if has_range { &range } else { &[] }, &kernel.local].concat();
        let inputs = named(terms, &roots, |term| sample.symbols.get(&terms.key(term)?).copied());
        // Another world does the sums, since this one's fuel decides whether its answers count.
        let mut host = World::host(question, self.geometry, sample);
        host.set_ranges(sample.local, sample.groups);
        let value = |term: Term| match kernel.local.iter().position(|&extent| extent == term) {
            Some(axis) => Some(sample.local[axis]),
            None if has_range && !terms.depends(term, Deps::UNSEEN) => Some(host.uniform(term)),
            None => terms.integer(term),
        };
        question.subject.witness(inputs, value)
    }
}

/// The inputs of some terms that have both a name and a value.
pub fn named(terms: &Terms, roots: &[Term], value: impl Fn(Term) -> Option<i64>) -> Vec<Input> {
    let is_input =
        |&term: &Term| terms.key(term).is_some() && !terms.depends(term, Deps::UNSEEN) && term.ty().is_number();
    // What memory holds is made up for the witness, so the inputs that only say where to read tell nothing.
    let enter = |term: Term| terms.depends(term, Deps::SYMBOL) && !matches!(terms[term].op, Op::Load(_) | Op::Mix(..));
    let mut inputs: Vec<Input> = Vec::new();
    for term in terms.reachable(roots.iter().copied(), enter).into_iter().filter(is_input) {
        let input = terms[term].name.zip(value(term));
        let input = input.map(|(variable, value)| Input { name: variable.name, value, span: variable.loc.site });
        inputs.extend(input.filter(|new| inputs.iter().all(|known| known.name != new.name)));
    }
    inputs
}
