//! Pointers to functions that are chosen as the program runs. Each function that one may hold gets a number.

use std::rc::Rc;

use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Operand, Overloads, Ty, Value};
use crate::ir::term::{Op, Reason, Term};
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn function_address(&mut self, functions: &Rc<Overloads<'a>>, loc: Loc) -> Term {
        let is_same = |known: &Rc<Overloads<'a>>| {
            let are_plain = known.template_args.is_empty() && functions.template_args.is_empty();
            let first = |it: &Overloads<'a>| it.candidates.first().map(|(function, _)| std::ptr::from_ref(*function));
            Rc::ptr_eq(known, functions) || are_plain && known.class.is_none() && first(known) == first(functions)
        };
        let all = &mut self.state().pointed;
        let position = all.iter().position(is_same).unwrap_or_else(|| {
            all.push(Rc::clone(functions));
            all.len() - 1
        });
        self.numbered_function(position, loc)
    }

    fn numbered_function(&mut self, position: usize, loc: Loc) -> Term {
        let pointer = self.tag(&Ty::Void.pointer());
        self.constant(position as i64 + 1, pointer, loc)
    }

    /// Calls whichever function a pointer holds, among those from a position on.
    pub(in crate::exec) fn call_pointed(
        &mut self,
        pointer: Term,
        first: usize,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Operand<'a> {
        let suits = |it: &Overloads| it.candidates.iter().any(|(function, _)| function.params.len() == args.len());
        let mut all = self.state().pointed.iter().cloned().enumerate().skip(first);
        let Some((position, functions)) = all.find(|(_, it)| suits(it)) else {
            return self.stop(Cause::IndirectCall, loc).into();
        };
        let address = self.numbered_function(position, loc);
        let holds = self.calculate(BinaryOp::Eq, pointer, address, loc);
        let call = |this: &mut Self| {
            let result = this.call_overloads(&functions, args.to_vec(), loc);
            this.load(result, loc)
        };
        let call_another = |this: &mut Self| {
            let result = this.call_pointed(pointer, position + 1, args, loc);
            this.load(result, loc)
        };
        match self.branch((holds, Reason::Branch, loc), call, call_another) {
            (Some(Value::Undefined), _) | (None, None) => Value::Undefined,
            (Some(result), Some(other)) => self.merge(result, other, loc, &mut |this, result, other| {
                this.terms.add(Op::Select(holds, result, other), loc).with_type(result.ty())
            }),
            (Some(result), None) | (None, Some(result)) => result,
        }
        .into()
    }
}
