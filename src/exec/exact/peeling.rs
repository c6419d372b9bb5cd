//! Loops whose first iterations are worked out as constants.

use crate::exec::Interpreter;
use crate::exec::value::Value;
use crate::ir::term::Type;
use crate::limits::MOST_PEELED;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::ast::{Ident, Loop};

impl<'a> Interpreter<'_, 'a> {
    /// Runs the first iterations of a loop one by one while its test is constant, in a model or in a function that may
    /// be working out a constant. Says whether that ended the loop. Those with a `break` are left alone.
    pub(in crate::exec) fn peel(&mut self, repeat: &'a Loop) -> bool {
        let Some((frame, condition)) = self.frames.last().zip(repeat.condition.as_ref()) else { return false };
        let function = frame.function;
        let is_fixed = |this: &mut Self, name: Option<Ident>| {
            let bound = name.and_then(|name| this.context.env.get(name.name).cloned());
            bound.is_some_and(|it| matches!(this.peek(&it, condition.loc), Value::Scalar(it) if this.terms[it].constant.is_some() && !matches!(it.ty(), Type::Address(_))))
        };
        let folds = !function.params.is_empty() && function.params.iter().all(|param| is_fixed(self, param.name));
        let returns_number = self.frames.last().is_some_and(|frame| frame.result_type.is_number());
        if repeat.tests_last
            || !(self.is_model(condition.loc) || folds && returns_number)
            || crate::exec::loops::breaks(&repeat.body)
        {
            return false;
        }
        for _ in 0..MOST_PEELED {
            // A test that is not constant is made again by the loop, so this one must leave no trace.
            let test = self.unevaluated_constant(condition);
            match test {
                Some(0) => return true,
                Some(_) => {
                    self.loop_body(&repeat.body);
                    repeat.step.iter().for_each(|step| drop(self.operand(step)));
                }
                None => break,
            }
        }
        false
    }

    /// The value of an expression that only compares variables and constants.
    fn unevaluated_constant(&mut self, condition: &'a Expr) -> Option<i64> {
        fn is_plain(expr: &Expr) -> bool {
            match &expr.kind {
                ExprKind::Binary(_, a, b) => is_plain(a) && is_plain(b),
                other => matches!(other, ExprKind::Name(_) | ExprKind::Int(..)),
            }
        }
        let test = is_plain(condition).then(|| self.term(condition))?;
        self.terms.integer(test)
    }
}
