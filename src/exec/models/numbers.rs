//! `numeric_limits`, SYCL's operators, and the calls that tell how large a problem may be.

use crate::api::Exchange;
use crate::api::numbers::{self, Operator, SizeQuery};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Handle, Operand, Private, Ty, Value};
use crate::inventory::{self, called_name};
use crate::ir::term::{Fold, Num, Op, PathId, Term, Type};
use crate::sema::{External, Precision};
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Init, TypeKind, Variable};

/// Known numbers are finite, so the largest one stands in.
const INFINITY: f64 = f64::MAX;

impl<'a> Interpreter<'_, 'a> {
    /// A function of `std::numeric_limits<T>`, given `T`.
    pub fn numeric_limit(&mut self, name: &External, template_args: &[Value<'a>], loc: Loc) -> Option<Term> {
        let ([.., owner, function], [Value::Type(ty)]) = (&name.path[..], template_args) else { return None };
        let limit = match (owner.as_str(), function.as_str(), ty) {
            ("numeric_limits", "min", &Ty::Float(precision)) => Num::Float(precision.least_positive()),
            ("numeric_limits", "max", &Ty::Float(precision)) => Num::Float(precision.largest_finite()),
            ("numeric_limits", "lowest", &Ty::Float(precision)) => Num::Float(-precision.largest_finite()),
            ("numeric_limits", "infinity", Ty::Float(_)) => Num::Float(INFINITY),
            ("numeric_limits", "min" | "lowest", &Ty::Int { bits, signed }) => {
                Num::Int(numbers::integer_range(bits, signed).0 as i64)
            }
            ("numeric_limits", "max", &Ty::Int { bits, signed }) => {
                Num::Int(numbers::integer_range(bits, signed).1 as i64)
            }
            ("numeric_limits", "infinity", Ty::Int { .. }) => Num::Int(0),
            _ => return None,
        };
        let limit = self.terms.add(Op::Const(limit), loc);
        Some(self.typed(limit, ty))
    }

    fn operator_in(&mut self, arg: &Arg<'a>) -> Option<Operator> {
        let Value::Handle(Handle::Operator(tag)) = self.peek(&arg.operand, arg.loc) else { return None };
        self.operator_of(tag)
    }

    fn operator_of(&self, tag: Type) -> Option<Operator> {
        if let Ty::Library(name, _) = self.tagged_type(tag) { Operator::named(&name) } else { None }
    }

    /// A call of `sycl::plus` or one of its kin.
    pub fn apply_operator(&mut self, tag: Type, args: &[Arg<'a>], loc: Loc) -> Term {
        let (Some(operator), [a, b]) = (self.operator_of(tag), args) else { return self.pure(args, loc) };
        if !self.type_of(a).is_number() || !self.type_of(b).is_number() {
            return self.pure(args, loc);
        }
        let (a, b) = (self.arg_term(a), self.arg_term(b));
        let op = match operator {
            Operator::Minimum => return self.extreme(BinaryOp::Lt, a, b, loc),
            Operator::Maximum => return self.extreme(BinaryOp::Gt, a, b, loc),
            Operator::Plus => BinaryOp::Add,
            Operator::Multiplies => BinaryOp::Mul,
            Operator::BitAnd => BinaryOp::BitAnd,
            Operator::BitOr => BinaryOp::BitOr,
            Operator::BitXor => BinaryOp::BitXor,
        };
        self.terms.binary_on(self.path, op, a, b, loc)
    }

    /// Notes the operator of a group's reduction or scan. `inputs` are the values of `args`.
    pub fn note_fold(&mut self, exchange: Exchange, result: Term, args: &[Arg<'a>], inputs: &[Term]) {
        if !matches!(exchange, Exchange::Reduce | Exchange::Scan) {
            return;
        }
        let Some((at, operator)) = args.iter().enumerate().find_map(|(at, arg)| Some((at, self.operator_in(arg)?)))
        else {
            return;
        };
        // An inclusive scan takes its first value after the operator, and the others take it before.
        let start = (args.len() == 3).then(|| inputs[if at == 1 { 2 } else { 1 }]);
        self.terms.notes.folds.insert(result, Fold { operator, start, loc: self.terms[result].loc });
    }

    /// Notes the identity of a `sycl::reduction`, which stands before its operator.
    pub fn note_identity(&mut self, name: &External, args: &[Arg<'a>], loc: Loc) {
        if name.last() != "reduction" || !inventory::is_sycl(name) || self.path == PathId::DEAD {
            return;
        }
        for pair in args.windows(2).skip(1) {
            if let (Value::Scalar(start), Some(operator)) =
                (self.peek(&pair[0].operand, loc), self.operator_in(&pair[1]))
            {
                self.terms.notes.reductions.push(Fold { operator, start: Some(start), loc });
            }
        }
    }

    /// Notes `T x = 1.0f / n` in a kernel, where `T` is a name for `float` and `n` is whole or a float in any instance.
    pub fn note_float_quotient(&mut self, variable: &Variable, value: &Value<'a>) {
        let (Some(Init::Value(init)), TypeKind::Named(ty), &Value::Scalar(quotient)) =
            (&variable.init, &variable.ty.kind, value)
        else {
            return;
        };
        let ExprKind::Binary(BinaryOp::Div, dividend, divisor) = &init.kind else { return };
        let Op::Binary(BinaryOp::Div, _, by) = self.terms[quotient].op else { return };
        let is_fixed = match &divisor.kind {
            _ if matches!(by.ty(), Type::Int { .. }) => true,
            ExprKind::Call(callee, _) => called_name(callee).is_some_and(|name| numbers::gives_float(&name.name)),
            _ => false,
        };
        if is_fixed
            && matches!(dividend.kind, ExprKind::Float { is_double: false, .. })
            && quotient.ty() == Type::Float(Precision::Single)
            && self.terms[by].constant.is_none()
            && self.on_device()
            && !self.terms.notes.double_paths.is_empty()
        {
            self.terms.notes.float_quotients.insert(quotient, ty.last().ident);
        }
    }

    pub fn note_packed_sum(&mut self, element: &Private, sum: Term, loc: Loc) {
        if matches!(sum.ty(), Type::Float(Precision::Half | Precision::Bfloat16))
            && let Some((vector, _)) = element.split()
            && let Ty::Library(class, _) = self.declared_type(&vector, loc)
            && class == "vec"
        {
            self.terms.notes.packed_sums.insert(sum);
        }
    }

    pub fn note_size_query(&mut self, callee: &'a Expr, args: &[Expr], result: &Operand<'a>) {
        let (Operand::Value(Value::Scalar(answer)), false) = (result, self.on_device()) else { return };
        match called_name(callee).and_then(|name| numbers::size_query(&name.name)) {
            Some(SizeQuery::Total) => drop(self.terms.notes.totals.insert(self.terms[*answer].fingerprint)),
            Some(SizeQuery::FitsInt) => self.terms.notes.width_checks.push((*answer, self.path)),
            Some(SizeQuery::Stride) if matches!(args, [Expr { kind: ExprKind::Int(0, _), .. }]) => {
                self.terms.notes.outer_strides.insert(self.terms[*answer].fingerprint);
            }
            Some(SizeQuery::Stride) | None => {}
        }
    }
}
