//! What evaluating an expression can change, which decides whether a rewrite may repeat, drop or reorder it.

use super::call::{Arg, is_step};
use super::types::{Ty, without_reference};
use super::walk::Walker;
use crate::api::pattern::matches_any;
use crate::limits::MOST_EFFECT_CALLS;
use crate::sema::{Entity, Resolution};
use crate::source::{Span, Symbol};
use crate::syntax::ast::{Damage, Expr, ExprKind, Function, Path, Stmt, StmtKind, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

/// Library functions and types whose calls change nothing.
const PURE: &str = "get_sub_group this_sub_group get_nd_item get_work_group get_group get_group_* get_local_* \
    get_global_* get_max_* get_device get_device_id get_current_device get_current_device_id instance get_info \
    get_in_order_queue get_default_queue in_order_queue default_queue size length data at min max fmin fmax abs fabs \
    ceil ceilf floor floorf round sqrt sqrtf pow log2 atoi atol strlen range id dim3 size_t uint uint32_t int32_t \
    int2 int4 uint2 uint4 float2 float3 float4 double2 half";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Pure,
    /// It runs code that is out of sight.
    Unknown,
    Writes,
}

struct Finder<'w, 'a> {
    walker: &'w Walker<'a>,
    /// The variables of the function being followed, which end with its call.
    own: Vec<Symbol>,
    calls_left: u32,
    worst: Effect,
}

impl<'a> Walker<'a> {
    pub fn effect(&self, expr: &'a Expr) -> Effect {
        let mut finder = Finder { walker: self, own: Vec::new(), calls_left: MOST_EFFECT_CALLS, worst: Effect::Pure };
        finder.expr(expr);
        finder.worst
    }

    /// The argument, if it may be evaluated any number of times.
    pub fn pure(&self, arg: &Arg<'a>) -> Option<Arg<'a>> {
        if self.effect(arg.expr) == Effect::Pure { Some(*arg) } else { self.refuse("an argument has side effects") }
    }

    /// What could go differently if these were evaluated in another order.
    pub fn effect_of_reordering(&self, args: &[Arg<'a>]) -> Effect {
        let varying: Vec<&Arg> = args.iter().filter(|arg| !self.is_constant(arg.expr)).collect();
        let worst = varying.iter().map(|arg| self.effect(arg.expr)).max();
        worst.filter(|_| varying.len() > 1).unwrap_or(Effect::Pure)
    }

    /// Whether it has the same value whenever it is evaluated.
    pub fn is_constant(&self, expr: &'a Expr) -> bool {
        let all = |operands: &'a [Expr]| operands.iter().all(|operand| self.is_constant(operand));
        match &expr.kind {
            ExprKind::Int(..) | ExprKind::Float { .. } | ExprKind::Bool(_) | ExprKind::SizeOf(_) => true,
            ExprKind::Name(path) => self.names_constant(path),
            ExprKind::Unary(op, operand) => !is_step(*op) && self.is_constant(operand),
            ExprKind::Cast(_, operand) => self.is_constant(operand),
            ExprKind::Binary(_, left, right) => self.is_constant(left) && self.is_constant(right),
            ExprKind::Conditional(test, then, otherwise) => {
                [test, then, otherwise].iter().all(|it| self.is_constant(it))
            }
            ExprKind::List(items) | ExprKind::Other(items) => all(items),
            ExprKind::Construct(_, args) => all(args),
            ExprKind::Call(callee, args) => {
                matches!(callee.kind, ExprKind::Name(_))
                    && matches!(self.value(callee), Ty::External(_) | Ty::Number(_))
                    && self.overloads(callee).iter().all(|(function, _)| self.is_constexpr(function.name.loc.spelling))
                    && self.effect(expr) == Effect::Pure
                    && all(args)
            }
            _ => false,
        }
    }

    /// Whether `constexpr` stands before this token in the head of a declaration, or may.
    pub fn is_constexpr(&self, token: Span) -> bool {
        let Some((file, first)) = self.files.token(token) else { return true };
        let head = (0..first).rev().take_while(|&at| file.is_word(at) || file.text(at) == "::");
        head.into_iter().any(|at| file.text(at) == "constexpr")
    }

    fn names_constant(&self, path: &Path) -> bool {
        match (self.local(path), self.index.lookup(self.scope, path)) {
            (Some(ty), _) => *ty == Ty::Constant,
            // A system header's macro, such as `FLT_MAX`.
            (None, Resolution::External(_)) => true,
            (None, Resolution::Project { entities, .. }) => entities.iter().all(|entity| match entity {
                Entity::Variable(variable, _) => variable.ty.is_const,
                _ => matches!(entity, Entity::Enumerator(..)),
            }),
        }
    }
}

impl<'a> Finder<'_, 'a> {
    fn note(&mut self, effect: Effect) {
        self.worst = self.worst.max(effect);
    }

    fn write(&mut self, target: &Expr) {
        let is_own =
            matches!(&target.kind, ExprKind::Name(path) if path.single().is_some_and(|it| self.own.contains(&it)));
        self.note(if is_own { Effect::Pure } else { Effect::Writes });
    }

    /// With no overload resolution at hand, every function of that name counts.
    fn call(&mut self, callee: &Expr, args: &[Expr]) {
        let name = match &callee.kind {
            ExprKind::Name(path) if self.walker.local(path).is_none() => path.unqualified(),
            ExprKind::Member { member, .. } => member.ident.name,
            _ => return self.note(Effect::Unknown),
        };
        let namesakes = self.walker.namesakes(name);
        if namesakes.iter().all(|function| function.body.is_none()) {
            let is_element = name == "get" && args.iter().all(|arg| matches!(arg.kind, ExprKind::Int(..)));
            let is_known = namesakes.is_empty() && (matches_any(PURE, &name) || is_element && args.len() == 1);
            return self.note(if is_known { Effect::Pure } else { Effect::Unknown });
        }
        namesakes.iter().for_each(|function| self.follow(function));
    }

    fn follow(&mut self, function: &'a Function) {
        let Some(left) = self.calls_left.checked_sub(1) else { return self.note(Effect::Unknown) };
        self.calls_left = left;
        let copies = function.params.iter().filter(|param| !without_reference(&param.ty).1);
        let outer = std::mem::replace(&mut self.own, copies.filter_map(|param| Some(param.name?.name)).collect());
        // An operator may write to it, as `>>` does to a stream.
        if function.params.iter().any(|param| param.ty.is_writable_reference()) {
            self.note(Effect::Unknown);
        }
        function.body.iter().for_each(|body| self.block(body));
        self.own = outer;
    }
}

impl<'a> Visit<'a> for Finder<'_, 'a> {
    fn variable(&mut self, variable: &'a Variable) {
        visit::walk_variable(self, variable);
        if !variable.is_static && !variable.is_extern && !matches!(variable.ty.kind, TypeKind::Reference(_)) {
            self.own.push(variable.name.name);
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        self.note(if matches!(stmt.kind, StmtKind::Asm(_)) { Effect::Unknown } else { Effect::Pure });
        visit::walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Assign(_, target, _) => self.write(target),
            ExprKind::Unary(op, target) if is_step(*op) => self.write(target),
            ExprKind::Call(callee, args) => self.call(callee, args),
            ExprKind::Name(path) if matches_any("cin cout cerr clog", &path.unqualified()) => {
                self.note(Effect::Writes);
            }
            ExprKind::Other(operands) if operands.is_empty() => {}
            ExprKind::New(..) | ExprKind::Throw(_) | ExprKind::Other(_) | ExprKind::Lambda(_) => {
                self.note(Effect::Unknown);
            }
            _ => {}
        }
        visit::walk_expr(self, expr);
    }

    fn damage(&mut self, _: &'a Damage) {
        self.note(Effect::Unknown);
    }
}
