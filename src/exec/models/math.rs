//! The math functions that ids, bounds and grid sizes pass through.

use crate::api::model::Math;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Operand, Ty, Value};
use crate::ir::term::{Deps, Function, Op, Term, Type};
use crate::sema::Precision;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

impl<'a> Interpreter<'_, 'a> {
    /// `None` for any other function.
    pub fn math(&mut self, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Term> {
        let function = match name {
            "abs" | "fabs" | "fabsf" | "labs" => Some(Function::Abs),
            "ceil" | "ceilf" => Some(Function::Ceil),
            "floor" | "floorf" => Some(Function::Floor),
            "sqrt" | "sqrtf" => Some(Function::Sqrt),
            "log2" | "log2f" if !self.on_device() => Some(Function::Log2),
            "exp2" | "exp2f" if !self.on_device() => Some(Function::Exp2),
            "popcount" | "__builtin_popcount" | "__builtin_popcountl" | "__builtin_popcountll" => {
                Some(Function::CountOnes)
            }
            "countr_zero" | "ctz" | "__builtin_ctz" | "__builtin_ctzl" | "__builtin_ctzll" => {
                Some(Function::TrailingZeros)
            }
            "pow" | "fmod" | "gcd" | "bit_floor" | "bit_ceil" if !self.on_device() => None,
            "min" | "fmin" | "fminf" | "max" | "fmax" | "fmaxf" | "clamp" | "mul24" | "mad24" | "select" => None,
            "ceil_div" | "round_up"
                if args.iter().all(|arg| matches!(self.type_of(arg), Ty::Int { .. } | Ty::Unknown)) =>
            {
                None
            }
            _ if self.on_device() && Math::named(name).is_some_and(|math| math.operands == 1) => {
                return self.function_of_id(name, args, loc);
            }
            _ => return None,
        };
        if let ("min" | "max", [Arg { operand: Operand::Value(list), .. }]) = (name, args) {
            let numbers: Vec<Term> = list.parts().map(|element| self.scalar(element, loc)).collect();
            let beats = if name == "min" { BinaryOp::Lt } else { BinaryOp::Gt };
            return numbers.into_iter().reduce(|best, next| self.extreme(beats, best, next, loc));
        }
        let inputs: Vec<Term> = args.iter().map(|arg| self.arg_term(arg)).collect();
        Some(match (name, function, &inputs[..]) {
            (_, Some(function), &[x]) => self.terms.add(Op::Apply(function, x), loc),
            ("min" | "fmin" | "fminf", _, &[a, b]) => self.extreme(BinaryOp::Lt, a, b, loc),
            ("max" | "fmax" | "fmaxf", _, &[a, b]) => self.extreme(BinaryOp::Gt, a, b, loc),
            ("clamp", _, &[x, low, high]) => {
                let raised = self.extreme(BinaryOp::Gt, x, low, loc);
                self.extreme(BinaryOp::Lt, raised, high, loc)
            }
            ("pow", _, &[base, exponent]) if self.terms.integer(base) == Some(2) => {
                self.terms.add(Op::Apply(Function::Exp2, exponent), loc)
            }
            ("bit_floor" | "bit_ceil", _, &[x]) => {
                let rounding = if name == "bit_floor" { Function::Floor } else { Function::Ceil };
                let steps = [Function::ToFloat, Function::Log2, rounding, Function::ToInt { bits: 32, signed: true }];
                let power = steps.into_iter().fold(x, |x, step| self.terms.add(Op::Apply(step, x), loc));
                let one = self.terms.int(1, loc).with_type(x.ty());
                self.terms.binary(BinaryOp::Shl, one, power, loc)
            }
            ("fmod", _, &[a, b]) => self.terms.binary(BinaryOp::Rem, a, b, loc),
            // With a power of two, it is the lowest bit that either has.
            ("gcd", _, &[a, b])
                if [a, b].iter().any(|&side| self.terms.integer(side).is_some_and(|side| side.count_ones() == 1)) =>
            {
                let (either, one) = (self.terms.binary(BinaryOp::BitOr, a, b, loc), self.terms.int(1, loc));
                let lowest = self.terms.add(Op::Apply(Function::TrailingZeros, either), loc);
                self.terms.binary(BinaryOp::Shl, one, lowest, loc)
            }
            // PyTorch and CUTLASS define these alike.
            ("ceil_div" | "round_up", _, &[count, step]) => {
                let (sum, one) = (self.terms.binary(BinaryOp::Add, count, step, loc), self.terms.int(1, loc));
                let padded = self.terms.binary(BinaryOp::Sub, sum, one, loc);
                let steps = self.terms.binary(BinaryOp::Div, padded, step, loc);
                if name == "ceil_div" { steps } else { self.terms.binary(BinaryOp::Mul, steps, step, loc) }
            }
            ("mul24", _, &[a, b]) => self.terms.binary(BinaryOp::Mul, a, b, loc),
            ("mad24", _, &[a, b, c]) => {
                let product = self.terms.binary(BinaryOp::Mul, a, b, loc);
                self.terms.binary(BinaryOp::Add, product, c, loc)
            }
            ("select", _, &[a, b, test]) => self.terms.add(Op::Select(test, b, a), loc),
            _ => return None,
        })
    }

    /// What a function makes of data is as good as other data, but what it makes of an id is not open to choice.
    fn function_of_id(&mut self, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Term> {
        let [only] = args else { return None };
        let Value::Scalar(held) = self.peek(&only.operand, loc) else { return None };
        let is_id = self.terms.depends(held, Deps::VARYING) && !self.terms.depends(held, Deps::DATA);
        let operand = is_id.then(|| self.arg_term(only))?;
        let result = self.terms.add(Op::Apply(Function::Math(name.into()), operand), loc);
        let is_single = operand.ty() == Type::Float(Precision::Single);
        Some(if is_single {
            self.terms.add(Op::Apply(Function::Round(Precision::Single), result), loc)
        } else {
            result
        })
    }

    pub fn extreme(&mut self, beats: BinaryOp, a: Term, b: Term, loc: Loc) -> Term {
        let test = self.terms.binary(beats, a, b, loc);
        self.terms.add(Op::Select(test, a, b), loc)
    }
}
