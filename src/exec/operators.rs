//! The operators and conversion functions that a project defines for its classes.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Interpreter;
use super::value::{Arg, ClassType, Operand, Overloads, Ty, Value};
use crate::sema::prelude::*;
use crate::sema::{Rank, functions, operator_name, takes_class};
use crate::source::{Loc, Symbol};

impl<'a> Interpreter<'_, 'a> {
    /// An operator as a member of its first operand, or in a namespace. `None` if the project defines none.
    pub(super) fn call_operator(&mut self, spelling: &str, operands: &[Operand<'a>], loc: Loc) -> Option<Operand<'a>> {
        if self.is_exact() {
            return self.exact_operator(spelling, operands, loc);
        }
        let held: SmallVec<[Value; 2]> = operands.iter().map(|operand| self.peek(operand, loc)).collect();
        let class = held.iter().find_map(Value::class)?;
        let name = operator_name(spelling);
        let args = |operands: &[Operand<'a>]| operands.iter().map(|it| Arg { operand: it.clone(), loc }).collect();
        if let Some(mut members) = self.methods(&operands[0], &held[0], name) {
            members.retain(|member| member.params.len() == operands.len() - 1);
            if !members.candidates.is_empty() {
                return Some(self.call_overloads(&members, args(&operands[1..]), loc));
            }
        }
        let (index, survey) = (self.program.index, self.program.survey);
        let scopes = held.iter().filter_map(Value::class).map(|class| class.scope).chain([self.context.scope]);
        let visible = scopes.flat_map(|scope| functions(index.visible(scope, name)));
        let mut candidates: Vec<_> = visible.filter(|(function, _)| function.params.len() == operands.len()).collect();
        // Those that only compute, such as a complex's, are as well modelled by built-in arithmetic, at far less cost.
        if !candidates.iter().any(|(function, _)| survey.body(function).is_some_and(|body| body.synchronises)) {
            candidates.retain(|(function, _)| takes_class(function, class.name()));
        }
        candidates.first()?;
        candidates.sort_by_key(|(function, _)| function.loc.spelling.start);
        candidates.dedup_by_key(|(function, _)| std::ptr::from_ref(*function));
        let (free, args): (_, Vec<Arg>) = (Overloads::free(candidates, Vec::new()), args(operands));
        // An operand may convert to a number instead.
        let is_built_in = self.best(&free, &args).is_some_and(|(_, rank)| rank == Rank::Impossible);
        (!is_built_in).then(|| self.call_overloads(&free, args, loc))
    }

    /// What an object's `operator T *` gives on the host.
    pub(super) fn as_pointer(&mut self, object: &Value<'a>, loc: Loc) -> Option<Value<'a>> {
        if self.on_device() { None } else { self.call_conversion(object, |target| target.ends_with('*'), loc) }
    }

    /// An object as the number that it converts to; any other value as it is. A condition prefers `operator bool`.
    #[inline]
    pub(super) fn as_number(&mut self, value: Value<'a>, is_condition: bool, loc: Loc) -> Value<'a> {
        if value.class().is_some() { self.object_as_number(value, is_condition, loc) } else { value }
    }

    fn object_as_number(&mut self, value: Value<'a>, is_condition: bool, loc: Loc) -> Value<'a> {
        let converted = [is_condition, !is_condition].into_iter().find_map(|is_bool| {
            self.call_conversion(&value, |target| !target.ends_with('*') && (target == "bool") == is_bool, loc)
        });
        converted.filter(|number| matches!(number, Value::Scalar(_))).unwrap_or(value)
    }

    fn call_conversion(&mut self, object: &Value<'a>, suits: impl Fn(&str) -> bool, loc: Loc) -> Option<Value<'a>> {
        let names = self.conversion_functions(object.class()?);
        let name = names.into_iter().find(|name| name.strip_prefix("operator ").is_some_and(&suits))?;
        let converted = self.call_member(&object.clone().into(), object, (name, &[]), Vec::new(), loc)?;
        Some(self.load(converted, loc))
    }

    /// The names of those that a class and its bases declare.
    pub(super) fn conversion_functions(&mut self, class: &Rc<ClassType<'a>>) -> Vec<Symbol> {
        let index = self.program.index;
        if class.class.bases.is_empty() {
            return index.conversions(class.scope).to_vec();
        }
        let own = |ty: Ty<'a>| if let Ty::Class(class) = ty { index.conversions(class.scope) } else { &[] };
        self.ancestry(class).into_iter().flat_map(own).copied().collect()
    }
}
