//! Expressions that the compiler works out: constants, `sizeof`, `decltype`, `requires` and packs.

use super::Interpreter;
use super::closures::Names;
use super::value::{Arg, Operand, Ty, Value};
use crate::ir::kernel::Kernel;
use crate::ir::term::{PathId, Term, Type};
use crate::sema::prelude::*;
use crate::sema::{Fit, Meaning, Substitution, bare_path};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Function, StmtKind, TemplateArg};
use crate::syntax::visit::Visit;

impl<'a> Interpreter<'_, 'a> {
    /// Evaluates a constant, which has its value even in code that is not run.
    pub(super) fn as_constant<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.path != PathId::DEAD {
            return work(self);
        }
        let escapes = self.escapes.len();
        self.path = PathId::ROOT;
        let result = work(self);
        self.path = PathId::DEAD;
        self.escapes.truncate(escapes);
        result
    }

    /// Evaluates an operand for its type alone. No work-item is on the path, so nothing is written or called.
    pub(super) fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (path, counts) =
            (std::mem::replace(&mut self.path, PathId::DEAD), self.kernel.as_ref().map(Kernel::counts));
        let handed_over = self.handed_over;
        self.depth += 1;
        let result = self.muted(work);
        self.depth -= 1;
        (self.path, self.handed_over) = (path, handed_over);
        if let Some((kernel, counts)) = self.kernel.as_mut().zip(counts) {
            kernel.roll_back(counts);
        }
        result
    }

    /// Notes, for a constraint that is being checked, that an expression may not compile.
    pub(super) fn doubt(&mut self) {
        self.note_substitution(Substitution::Doubtful);
    }

    /// Notes that a constraint names a member, which an object of this type may lack.
    pub(super) fn require_member(&mut self, (object, loc): (&Operand<'a>, Loc), name: Symbol) {
        if self.path != PathId::DEAD {
            return;
        }
        let outcome = match self.operand_type(object, loc) {
            Ty::Class(class) if self.find_member(&class, name).is_some() => Substitution::Valid,
            Ty::Class(class) if self.library_bases(&class).is_empty() => Substitution::Failed,
            ty if ty.is_number() => Substitution::Failed,
            _ => Substitution::Doubtful,
        };
        self.note_substitution(outcome);
    }

    pub(super) fn requires(&mut self, requirements: &'a Function, loc: Loc) -> Term {
        let (nested, outcome) = self.substituting(|this| {
            this.within(this.context.clone(), |this| {
                this.unevaluated(|this| {
                    for (param, name) in requirements.params.iter().filter_map(|param| Some((param, param.name?))) {
                        let ty = this.ty(&param.ty);
                        let unknown = Value::Scalar(this.terms.fresh(&[], loc));
                        let value = this.convert(unknown, &ty, loc);
                        let bound = this.variable(std::ptr::null(), None, ty, value);
                        this.context.env.bind(name.name, bound);
                    }
                    for stmt in requirements.body.iter().flatten() {
                        if let StmtKind::Expr(expr) = &stmt.kind { drop(this.operand(expr)) } else { this.doubt() }
                    }
                });
                this.satisfies(&requirements.constraints)
            })
        });
        match nested.min(Fit::from(outcome)).known() {
            Some(holds) => self.number(holds.into(), &Ty::Bool, loc),
            None => self.unseen(None, loc).with_type(Type::Bool),
        }
    }

    pub(super) fn size_of_operand(&mut self, operand: &'a TemplateArg, loc: Loc) -> Term {
        let size = if let TemplateArg::Expr(Expr { kind: ExprKind::Expansion(pack), .. }) = operand {
            match self.operand(pack) {
                Operand::Value(Value::Pack(elements)) => self.terms.int(elements.len() as i64, loc),
                _ => self.unseen(None, loc),
            }
        } else {
            let ty = self.type_of_operand(operand, loc);
            self.bytes_in(&ty, bare_path(operand).map(|path| path.unqualified()), loc)
        };
        size.with_type(Type::SIZE)
    }

    pub(super) fn alignment_of_operand(&mut self, operand: &'a TemplateArg, loc: Loc) -> Term {
        let ty = self.type_of_operand(operand, loc);
        match self.alignment_of(&ty) {
            Some(bytes) => self.terms.int(bytes.into(), loc),
            None => self.terms.unseen(("alignof", bare_path(operand).map(|path| path.unqualified())), loc),
        }
        .with_type(Type::SIZE)
    }

    fn type_of_operand(&mut self, operand: &'a TemplateArg, loc: Loc) -> Ty<'a> {
        match (bare_path(operand), operand) {
            (Some(path), _) => match self.meaning(path) {
                Meaning::Known(Operand::Value(Value::Type(ty))) => ty,
                Meaning::Known(operand) => self.type_of(&Arg { operand, loc }),
                Meaning::External(name, args) => self.library_type(name.last(), args, loc),
            },
            (None, TemplateArg::Type(ty)) => self.ty(ty),
            (None, TemplateArg::Expr(expr)) => self.decltype(expr),
        }
    }

    /// The size of a type, which is spelled `name`.
    fn bytes_in(&mut self, ty: &Ty<'a>, name: Option<Symbol>, loc: Loc) -> Term {
        match (self.size_of(ty), ty) {
            (Some(bytes), _) => self.terms.int(bytes.into(), loc),
            (None, Ty::Array(element, Some(length))) => {
                let element = self.bytes_in(element, None, loc);
                self.terms.binary(BinaryOp::Mul, *length, element, loc)
            }
            (None, Ty::Class(class)) => self.terms.unseen(("sizeof", Some(class.name())), loc),
            (None, &Ty::Library(name, _)) => self.terms.unseen(("sizeof", Some(name)), loc),
            (None, _) => self.terms.unseen(("sizeof", name), loc),
        }
    }

    /// Evaluates a pattern once for each element of the packs that it names, or once if it names none.
    pub(super) fn expand(&mut self, pattern: &'a Expr) -> Vec<Arg<'a>> {
        let env = self.context.env.clone();
        let pack = |name: Symbol| {
            if let Operand::Value(Value::Pack(pack)) = env.get(name)? { Some((name, pack)) } else { None }
        };
        let packs: Vec<_> = Names::of(|names| names.expr(pattern)).into_iter().filter_map(pack).collect();
        let element = |position: usize| {
            for (name, pack) in packs.iter().filter(|(_, pack)| position < pack.len()) {
                self.context.env.bind(*name, pack[position].operand.clone());
            }
            let arg = Arg { operand: self.operand(pattern), loc: pattern.loc };
            self.context.env = env.clone();
            arg
        };
        (0..packs.iter().map(|(_, pack)| pack.len()).max().unwrap_or(1)).map(element).collect()
    }

    pub(super) fn fold(&mut self, op: BinaryOp, pattern: &'a Expr, loc: Loc) -> Operand<'a> {
        let mut elements = self.expand(pattern);
        if op == BinaryOp::Comma {
            return elements.pop().map_or(Value::Undefined.into(), |last| last.operand);
        }
        let values: Vec<Value> = elements.iter().map(|element| self.arg_value(element)).collect();
        let identity = match op {
            BinaryOp::And | BinaryOp::Mul | BinaryOp::Div => 1,
            BinaryOp::BitAnd => -1,
            _ => 0,
        };
        let whole = values.into_iter().reduce(|whole, next| self.arithmetic(op, whole, next, loc));
        whole.unwrap_or_else(|| Value::Scalar(self.terms.int(identity, loc))).into()
    }
}
