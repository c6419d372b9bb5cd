//! Decides for each kernel whether it means to use double, and if not, which of its doubles to report.

use std::cell::{LazyCell, OnceCell};
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::arguments::TemplateArguments;
use super::functions::{self, Functions};
use super::summary::{Candidate, Summary};
use super::switches::Switches;
use super::{Cause, Precision, Promotion, Slip, Stray, edits};
use crate::checks::Input;
use crate::checks::source::names::ty::Ty;
use crate::ir::kernel::Instance;
use crate::ir::kernel::{Entry, Reached};
use crate::sema::{Index, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Ident, Unit};

pub fn judge<'a>(
    input: &Input,
    index: &'a Index<'a>,
    units: &[(&'a Unit, ScopeId)],
    instances: &[Instance],
) -> Precision {
    let functions = functions::summarise(input, index, units[0].1, instances);
    // It takes a walk over the whole unit, which few units need.
    let arguments = LazyCell::new(|| TemplateArguments::of(index, units, input.tokens));
    let judge = Judge {
        input,
        switches: OnceCell::new(),
        functions: &functions,
        resolve: &|ty| if ty.is_dependent() { arguments.resolve(ty) } else { vec![ty.clone()] },
    };
    let mut precision = Precision::default();
    let unreached = functions.unreached.iter().map(|&function| Instance {
        entry: Entry::Alone(function.loc.spelling),
        reached: vec![Reached { function, call: function.loc }],
    });
    for instance in instances.iter().chain(&unreached.collect::<Vec<_>>()) {
        judge.kernel(instance, &mut precision);
    }
    let wide = functions
        .summaries
        .iter()
        .filter(|(_, summary)| summary.data.contains(&Ty::Double) && !summary.candidates.is_empty());
    precision.wide.extend(wide.map(|(function, _)| *function));
    precision
}

struct Judge<'j, 'a> {
    input: &'j Input<'j>,
    switches: OnceCell<Switches>,
    functions: &'j Functions<'a>,
    resolve: &'j dyn Fn(&Ty) -> Vec<Ty>,
}

/// What a kernel's data says of its precision.
#[derive(Clone, Copy)]
struct Data {
    has_float: bool,
    /// Some of it could be double, for all that is known.
    is_opaque: bool,
    /// Another instance of the template is for double.
    is_shared: bool,
}

impl<'a> Judge<'_, 'a> {
    fn kernel(&self, instance: &Instance, precision: &mut Precision) {
        let mut run = self.run_by(instance);
        let has_doubles = |(_, summary): &(_, &Summary)| !summary.candidates.is_empty() || summary.result == Ty::Double;
        if !run.iter().any(has_doubles) || self.is_guarded(instance) {
            return;
        }
        let Some(data) = self.data(&run.iter().map(|&(_, summary)| summary).collect::<Vec<_>>()) else { return };
        run.retain(|(_, summary)| !summary.is_double_overload);
        let is_all_float = data.has_float && !data.is_opaque;
        let is_declared = |summary: &Summary| is_all_float || summary.declares_double && self.is_for_float(summary);
        // Beside data that may be double, a double variable shows what was meant.
        if run.iter().any(|(_, summary)| summary.declares_double && !is_declared(summary)) {
            return;
        }
        let is_variable = |it: &Candidate| matches!(it.cause, Cause::Variable(_)) && self.is_double(it);
        let has_declared = (run.iter().filter(|(_, summary)| is_declared(summary)))
            .any(|(_, summary)| summary.result == Ty::Double || summary.candidates.iter().any(is_variable));
        let mut all = run.iter().flat_map(|(_, summary)| &summary.candidates);
        if !has_declared && !all.any(|candidate| self.is_double(candidate) && self.stands(candidate, data)) {
            return;
        }
        for (position, (reached, summary)) in run.iter().enumerate() {
            let is_declared = is_declared(summary);
            let switches = || self.switches.get_or_init(|| Switches::of(self.input));
            let alias = LazyCell::new(|| switches().first_in(self.input, summary.outer));
            // Where a declared double stays, the constants that meet it must stay too, or calls become ambiguous.
            let stands = |it: &&Candidate| match it.cause {
                Cause::Variable(_) => is_declared && self.is_double(it),
                _ => it.operand == Ty::Double && !has_declared || self.stands(it, data),
            };
            let mut slips: Vec<Slip> =
                summary.candidates.iter().filter(stands).map(|it| self.slip(it, data, *alias)).collect();
            if slips.is_empty() && is_declared && summary.result == Ty::Double {
                let loc = reached.function.loc;
                slips.push(Slip {
                    loc,
                    cause: Cause::Result,
                    declared: None,
                    parameter: None,
                    edits: None,
                    is_exact: false,
                });
            }
            if !slips.is_empty() {
                let call = (position > 0).then_some(reached.call);
                precision.add(Stray { function: reached.function, slips, entry: instance.entry, call });
            }
        }
    }

    /// Whether a function is a template that is given float, and has no data of its own that may be double. The data of
    /// the generic loop that calls it is then float too.
    fn is_for_float(&self, summary: &Summary) -> bool {
        summary.parameters.iter().flat_map(self.resolve).any(|ty| is_single(&ty))
            && self.data(&[summary]).is_some_and(|data| !data.is_opaque)
    }

    /// A variable of a template's type is a double only if it is given nothing else.
    fn is_double(&self, candidate: &Candidate) -> bool {
        let is_always = |types: Vec<Ty>| !types.is_empty() && types.iter().all(|ty| *ty == Ty::Double);
        !matches!(candidate.cause, Cause::Variable(_)) || is_always((self.resolve)(&candidate.operand))
    }

    /// The functions that a kernel calls at run time, its own first.
    fn run_by(&self, instance: &Instance) -> Vec<(Reached, &Summary<'a>)> {
        let mut run: Vec<(Reached, &Summary)> = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending: VecDeque<(Ident, Loc)> = instance.reached.iter().map(|it| (it.function, it.call)).collect();
        while let Some((function, call)) = pending.pop_front() {
            let Some(summary) = self.functions.summaries.get(&function.loc) else { continue };
            let makes_call = |(_, caller): &(_, &Summary)| {
                caller.whole.contains(call.site) && !caller.not_run.iter().any(|it| it.contains(call.site))
            };
            if (run.is_empty() || run.iter().rev().any(makes_call)) && seen.insert(function.loc) {
                pending.extend(summary.calls.iter().map(|(callee, call)| (callee.name.last().ident, *call)));
                run.push((Reached { function, call }, summary));
            }
        }
        run
    }

    fn is_guarded(&self, instance: &Instance) -> bool {
        let launch = if let Entry::Launch { call, .. } = instance.entry { Some(call) } else { None };
        let mut places = launch.into_iter().chain(instance.reached.first().map(|kernel| kernel.function.loc));
        places.any(|place| self.functions.guards.covers(place.site))
    }

    /// `None` if the kernel means to use double. A template that is ever given float is judged as for float.
    fn data(&self, run: &[&Summary]) -> Option<Data> {
        let types = || run.iter().flat_map(|summary| &summary.data);
        if types().any(|ty| *ty == Ty::Double) {
            return None;
        }
        let mut data =
            Data { has_float: run.iter().any(|summary| summary.has_float), is_opaque: false, is_shared: false };
        for ty in types() {
            let possible: Vec<Ty> = (self.resolve)(ty).iter().flat_map(|ty| self.innermost(ty)).collect();
            let (has_float, has_double) = (possible.iter().any(is_single), possible.contains(&Ty::Double));
            if has_double && !has_float {
                return None;
            }
            data.has_float |= has_float;
            data.is_shared |= has_double;
            data.is_opaque |= possible.iter().all(|ty| *ty == Ty::Unknown);
        }
        for possible in run.iter().flat_map(|summary| &summary.parameters).map(self.resolve) {
            let has_float = possible.iter().any(is_single);
            data.has_float |= has_float;
            data.is_shared |= has_float && possible.contains(&Ty::Double);
            let held: Vec<Ty> = possible.iter().filter(|ty| ty.is_object()).flat_map(|ty| self.innermost(ty)).collect();
            if held.contains(&Ty::Double) && !held.iter().any(is_single) {
                return None;
            }
        }
        Some(data)
    }

    /// What a pointer, accessor or vector that is given to a template holds.
    fn innermost(&self, ty: &Ty) -> Vec<Ty> {
        match ty {
            Ty::Holder(element) | Ty::Library(_, element) if element.is_dependent() => (self.resolve)(element),
            Ty::Holder(element) | Ty::Library(_, element) => self.innermost(element),
            _ => vec![ty.clone()],
        }
    }

    /// Whether a double widens something that is no double, as far as the types show.
    fn stands(&self, candidate: &Candidate, data: Data) -> bool {
        let possible = (self.resolve)(&candidate.operand);
        match &possible[..] {
            _ if possible.iter().any(is_single) => true,
            // A template's own number is given to a function that only has a double form.
            [] if candidate.operand.is_dependent()
                && matches!(candidate.cause, Cause::Function(_, Promotion::OnlyDouble)) =>
            {
                data.has_float
            }
            [] | [Ty::Unknown] => data.has_float && !data.is_opaque,
            _ => possible.contains(&Ty::Int) && !data.is_opaque,
        }
    }

    /// `alias` is the name for float that a build can switch to double.
    fn slip(&self, candidate: &Candidate, data: Data, alias: Option<Symbol>) -> Slip {
        let possible = (self.resolve)(&candidate.operand);
        let is_floating = |ty: &Ty| matches!(ty, Ty::Float | Ty::Double);
        let parameter = candidate.parameter.filter(|_| !possible.is_empty() && possible.iter().all(is_floating));
        let spoils_double = parameter.is_none() && data.is_shared && !is_single(&candidate.operand);
        let parameter = parameter.or(alias.filter(|_| !candidate.is_exact));
        let is_wanted = self.input.wants_fixes && !spoils_double;
        let edits = is_wanted.then(|| edits::narrow(self.input.sources, candidate, parameter)).flatten();
        let loc = edits::place(candidate);
        Slip {
            loc,
            cause: candidate.cause,
            declared: candidate.declared,
            parameter,
            edits,
            is_exact: candidate.is_exact,
        }
    }
}

fn is_single(ty: &Ty) -> bool {
    matches!(ty, Ty::Float | Ty::Half)
}
