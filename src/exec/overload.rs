//! Which function a call runs, and what is done when that cannot be told.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Interpreter;
use super::value::{Arg, Choice, Handle, Operand, Overloads, Ty, Value};
use crate::coverage::Cause;
use crate::inventory::takes_work_item;
use crate::ir::term::Reason;
use crate::sema::prelude::*;
use crate::sema::{Rank, ScopeId, functions};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Function;

impl<'a> Interpreter<'_, 'a> {
    /// `types` is `None` when the arguments are unknown.
    pub(super) fn candidates_for(&mut self, overloads: &Overloads<'a>, types: Option<&[Ty<'a>]>) -> Rc<[Choice<'a>]> {
        match self.linked_definitions(&overloads.candidates) {
            linked if linked.is_empty() => self.choose(overloads, types),
            linked => self.choose(
                &Overloads { candidates: [&overloads.candidates[..], &linked].concat().into(), ..overloads.clone() },
                types,
            ),
        }
    }

    /// The best candidate, and how well it suits its worst argument.
    pub(super) fn best(&mut self, overloads: &Overloads<'a>, args: &[Arg<'a>]) -> Option<(Choice<'a>, Rank)> {
        let types: Vec<Ty> = args.iter().map(|arg| self.type_of(arg)).collect();
        let choice = self.candidates_for(overloads, Some(&types)).first()?.clone();
        let rank = self.suitability(&choice, overloads, &types);
        Some((choice, rank))
    }

    pub(super) fn call_overloads(&mut self, overloads: &Overloads<'a>, args: Vec<Arg<'a>>, loc: Loc) -> Operand<'a> {
        if self.is_exact() {
            return self.exact_call(overloads, args, loc);
        }
        let goes_by_types = overloads.goes_by_types();
        let types: SmallVec<[Ty; 4]> =
            args.iter().map(|arg| if goes_by_types { self.type_of(arg) } else { Ty::Unknown }).collect();
        let choices = match self.kernels_among(overloads, &args) {
            Some(kernels) => self.candidates_for(&kernels, Some(&types)),
            None => self.candidates_for(overloads, Some(&types)),
        };
        let Some(first) = choices.first() else {
            self.doubt();
            let name = overloads.candidates.first().map(|(function, _)| function.name.unqualified());
            return self.opaque_for(name.map_or(Cause::IndirectCall, Cause::Overload), None, &args, loc).into();
        };
        if choices.len() == 1 {
            return self.call_chosen(first, overloads, args, loc);
        }
        let survey = self.program.survey;
        let bodies = || choices.iter().filter_map(|choice| survey.body(choice.function));
        let (launches, synchronises) = (bodies().any(|body| body.launches), bodies().any(|body| body.synchronises));
        if launches && !self.on_device() {
            return self.call_each(&choices, overloads, &args, loc).into();
        }
        // Overloads for `float` and for `double` do the same, for all that the rules ask.
        if !synchronises && self.differ_only_in_numbers(&choices, overloads) {
            return self.call_chosen(first, overloads, args, loc);
        }
        if synchronises {
            self.unseen_code(Cause::Overload(first.function.name.unqualified()), loc);
        }
        self.pass_over(first, overloads, &args, loc).into()
    }

    /// A kernel often shares its name with the host's wrappers, whose packs would take any arguments and its work-item.
    fn kernels_among(&mut self, overloads: &Overloads<'a>, args: &[Arg<'a>]) -> Option<Overloads<'a>> {
        let has_pack = |function: &Function| function.params.iter().any(|param| param.is_pack);
        let is_kernel = |function: &Function| takes_work_item(function) && function.params.len() == args.len();
        let functions = || overloads.candidates.iter().map(|(function, _)| *function);
        (self.on_device() && functions().len() > 1 && functions().any(has_pack) && functions().any(is_kernel))
            .then_some(())?;
        args.iter().find(|arg| matches!(self.peek(&arg.operand, arg.loc), Value::Handle(Handle::Item(_))))?;
        let candidates = overloads.candidates.iter().copied().filter(|(it, _)| takes_work_item(it) || !has_pack(it));
        Some(Overloads { candidates: candidates.collect(), ..overloads.clone() })
    }

    /// Any of these may be the one that is called, and each launch among them is to be checked.
    fn call_each(
        &mut self,
        choices: &[Choice<'a>],
        overloads: &Overloads<'a>,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Value<'a> {
        match choices {
            [] => {}
            [last] => drop(self.call_chosen(last, overloads, args.to_vec(), loc)),
            [first, rest @ ..] => {
                let is_first = (self.unseen(None, loc), Reason::Branch, loc);
                let call = |this: &mut Self, choices| this.call_each(choices, overloads, args, loc);
                self.branch(is_first, |this| call(this, std::slice::from_ref(first)), |this| call(this, rest));
            }
        }
        Value::Scalar(self.terms.fresh(&[], loc))
    }

    /// The functions of a name in the namespaces of the arguments' classes ([basic.lookup.argdep]).
    pub(super) fn associated(&mut self, name: Symbol, args: &[Arg<'a>]) -> Vec<(&'a Function, ScopeId)> {
        let (index, mut found) = (self.program.index, Vec::<(&Function, ScopeId)>::new());
        for arg in args {
            let scope = match self.type_of(arg) {
                Ty::Class(class) => class.scope,
                Ty::Pointer { ref target, .. } if let Ty::Class(class) = &**target => class.scope,
                Ty::Enum(scope) => scope,
                _ => continue,
            };
            let namespace = index.ancestors(scope).find(|&outer| index.is_namespace(outer));
            for candidate in namespace.into_iter().flat_map(|namespace| functions(index.members(namespace, name))) {
                if !found.iter().any(|(known, _)| std::ptr::eq(*known, candidate.0)) {
                    found.push(candidate);
                }
            }
        }
        found
    }

    /// The definitions, in linked units, of functions that this unit only declares.
    fn linked_definitions(&self, declared: &[(&'a Function, ScopeId)]) -> Vec<(&'a Function, ScopeId)> {
        let index = self.program.index;
        if !self.program.is_linked || declared.iter().any(|(function, _)| function.body.is_some()) {
            return Vec::new();
        }
        let owner = |scope| (index.namespace_path(scope), index.class(scope).map(|class| class.name.unqualified()));
        let (name, home) = (declared[0].0.name.unqualified(), owner(declared[0].1));
        let is_it = |&&(function, scope): &&(&Function, ScopeId)| function.body.is_some() && owner(scope) == home;
        index.named(name).iter().filter(is_it).copied().collect()
    }
}
