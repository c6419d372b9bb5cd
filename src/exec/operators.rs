//! The operators and conversion functions that a project defines for its classes.

use super::Interpreter;
use super::value::{Arg, Operand, Overloads, Ty, Value};
use crate::sema::prelude::*;
use crate::sema::{functions, takes_class};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Item;

impl<'a> Interpreter<'_, 'a> {
    /// An operator as a member of its first operand, or in a namespace. `None` if the project defines none.
    pub(super) fn call_operator(&mut self, spelling: &str, operands: &[Operand<'a>], loc: Loc) -> Option<Operand<'a>> {
        if self.is_exact() {
            return self.exact_operator(spelling, operands, loc);
        }
        let held: Vec<Value> = operands.iter().map(|operand| self.peek(operand, loc)).collect();
        let class = held.iter().find_map(Value::class)?;
        let name = Symbol::from(&format!("operator{spelling}"));
        let args: Vec<Arg> = operands.iter().map(|operand| Arg { operand: operand.clone(), loc }).collect();
        if let Some(mut members) = self.methods(&operands[0], &held[0], name) {
            members.candidates.retain(|(member, _)| member.params.len() == args.len() - 1);
            if !members.candidates.is_empty() {
                return Some(self.call_overloads(&members, args[1..].to_vec(), loc));
            }
        }
        let index = self.program.index;
        let visible =
            [class.scope, self.context.scope].into_iter().flat_map(|scope| functions(&index.visible(scope, name)));
        let mut candidates: Vec<_> = visible
            .filter(|(function, _)| function.params.len() == args.len() && takes_class(function, class.name()))
            .collect();
        candidates.sort_by_key(|(function, _)| function.loc.spelling.start);
        candidates.dedup_by_key(|(function, _)| std::ptr::from_ref(*function));
        (!candidates.is_empty()).then(|| self.call_overloads(&Overloads::free(candidates, Vec::new()), args, loc))
    }

    /// What an object's `operator T *` gives on the host.
    pub(super) fn as_pointer(&mut self, object: &Value<'a>, loc: Loc) -> Option<Value<'a>> {
        if self.on_device() { None } else { self.call_conversion(object, |target| target.ends_with('*'), loc) }
    }

    /// An object as the number that it converts to; any other value as it is. A condition prefers `operator bool`.
    pub(super) fn as_number(&mut self, value: Value<'a>, is_condition: bool, loc: Loc) -> Value<'a> {
        let converted = [is_condition, !is_condition].into_iter().find_map(|is_bool| {
            self.call_conversion(&value, |target| !target.ends_with('*') && (target == "bool") == is_bool, loc)
        });
        converted.filter(|number| matches!(number, Value::Scalar(_))).unwrap_or(value)
    }

    fn call_conversion(&mut self, object: &Value<'a>, suits: impl Fn(&str) -> bool, loc: Loc) -> Option<Value<'a>> {
        let ancestry = self.ancestry(object.class()?);
        let classes = ancestry.iter().filter_map(|ty| if let Ty::Class(class) = ty { Some(class.class) } else { None });
        let name = classes.flat_map(|class| &class.members).find_map(|member| {
            let Item::Function(method) = member else { return None };
            Some(method.name.last().ident.name).filter(|name| name.strip_prefix("operator ").is_some_and(&suits))
        })?;
        let converted = self.call_member(&object.clone().into(), object, (name, &[]), Vec::new(), loc)?;
        Some(self.load(converted, loc))
    }
}
