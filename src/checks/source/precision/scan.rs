//! Finds the doubles in one function's expressions, and the types of the data that it works on.
//!
//! An expression gets the type that it would have without its slips, so each one is found on its own.

use super::Cause;
use super::summary::{Candidate, Summary};
use crate::api;
use crate::api::math::{self, Kind};
use crate::checks::source::names::library;
use crate::checks::source::names::scopes::{Meaning, Scopes};
use crate::checks::source::names::ty::{Ty, Value};
use crate::checks::source::names::types::is_deduced;
use crate::inventory::called_name;
use crate::limits::MOST_NESTED_FIELDS;
use crate::sema::Entity;
use crate::source::Loc;
use crate::syntax::ast::*;
use crate::syntax::visit::{self, Visit};

pub struct Scan<'s, 'a> {
    pub scopes: &'s Scopes<'a>,
    pub summary: &'s mut Summary<'a>,
}

fn is_double_constant(value: &Value) -> bool {
    value.is_constant && value.ty == Ty::Double
}

impl<'a> Scan<'_, 'a> {
    pub fn variable(&mut self, variable: &'a Variable, value: &Value) {
        let init = variable.initialisers().first();
        self.summary.rounded = init.filter(|_| value.ty == Ty::Float && !is_deduced(&variable.ty));
        if !value.is_constant && !is_deduced(&variable.ty) && value.ty == Ty::Double {
            self.summary.declares_double = true;
            self.summary.locals.insert(variable.name.loc);
            return init.into_iter().for_each(|init| self.kept_as_double(variable.name, init, init));
        }
        if !value.is_constant && !is_deduced(&variable.ty) {
            if value.ty == Ty::Unknown
                && matches!(&variable.ty.kind, TypeKind::Named(path) if path.last().args.is_none())
            {
                self.summary.note(Ty::Unknown);
            }
            return self.note_data(&value.ty, MOST_NESTED_FIELDS);
        }
        self.summary.locals.insert(variable.name.loc);
        // `auto sum = 0.0` declares a double without saying so.
        if let Some(init) =
            init.filter(|init| !value.is_constant && is_double_constant(&self.scopes.typing().value(init)))
        {
            self.constant(init, init, &Ty::Int, false);
        }
    }

    /// The first value that a variable of the function's own is given.
    fn kept_as_double(&mut self, variable: Ident, value: &'a Expr, whole: &'a Expr) {
        if !self.summary.candidates.iter().any(|known| known.declared == Some(variable.loc)) {
            let candidate = self.add(value, whole, Cause::Variable(variable.name), &Ty::Double);
            (candidate.declared, candidate.is_passed) = (Some(variable.loc), false);
        }
    }

    pub fn outermost(&mut self, whole: &'a Expr) {
        self.expr(whole, whole);
    }

    fn note_data(&mut self, ty: &Ty, depth: u32) {
        match ty {
            Ty::Unknown | Ty::Int | Ty::Helper { .. } => {}
            Ty::Holder(element) | Ty::Library(_, element) => self.note_data(element, depth),
            Ty::Class(..) if depth == 0 || self.summary.classes.contains(ty) => {}
            Ty::Class(..) => {
                self.summary.classes.push(ty.clone());
                self.scopes.typing().fields(ty).iter().for_each(|field| self.note_data(field, depth - 1));
            }
            _ => self.summary.note(ty.clone()),
        }
    }

    fn add(&mut self, expr: &'a Expr, whole: &'a Expr, cause: Cause, operand: &Ty) -> &mut Candidate<'a> {
        let (parameter, operand) = (self.scopes.parameter_name(operand), operand.clone());
        let (declared, is_passed) = self.declaration(expr).unzip();
        let is_passed = is_passed == Some(true);
        let candidate = Candidate {
            expr,
            whole,
            cause,
            operand,
            parameter,
            declared,
            integers: Vec::new(),
            is_passed,
            is_exact: false,
        };
        self.summary.candidates.push_mut(candidate)
    }

    /// Where the first double variable in an expression is declared, and whether it is a capture or a member.
    fn declaration(&self, expr: &Expr) -> Option<(Loc, bool)> {
        let index = self.scopes.index;
        let entity = match &expr.kind {
            ExprKind::Name(_) | ExprKind::Member { .. }
                if self.scopes.typing().value(expr).ty.element() != Ty::Double =>
            {
                return None;
            }
            ExprKind::Name(path) => match self.scopes.meaning(path) {
                Meaning::Local(local) => return Some((local.declared, !self.summary.locals.contains(&local.declared))),
                Meaning::Project(Entity::Class(_, members), _) => {
                    *index.members(members, path.unqualified()).first()?
                }
                Meaning::Project(entity, _) => entity,
                _ => return None,
            },
            ExprKind::Member { base, member, arrow } => match self.scopes.typing().receiver(base, *arrow) {
                Ty::Class(members, _) => *index.members(members, member.ident.name).first()?,
                _ => return None,
            },
            _ => return operands(expr).into_iter().find_map(|operand| self.declaration(operand)),
        };
        let Entity::Variable(variable, scope) = entity else { return None };
        Some((variable.name.loc, index.class(scope).is_some() && !variable.is_static))
    }

    fn constant(&mut self, expr: &'a Expr, whole: &'a Expr, operand: &Ty, rounds_once: bool) {
        let is_exact =
            rounds_once && *operand == Ty::Float && literal(expr).is_some_and(|value| f64::from(value as f32) == value);
        self.add(expr, whole, Cause::Constant, operand).is_exact = is_exact;
    }

    fn expr(&mut self, expr: &'a Expr, whole: &'a Expr) -> Value {
        use BinaryOp::*;
        match &expr.kind {
            ExprKind::Binary(op @ (Add | Sub | Mul | Div), left, right) => {
                let is_rounded = self.summary.rounded.is_some_and(|rounded| std::ptr::eq(rounded, expr));
                // In float, a product and a sum may be fused, and then the product is not rounded.
                let may_fuse = matches!(op, Add | Sub) && [left, right].into_iter().any(|side| is_product(side));
                let rounds_once = is_rounded && !may_fuse && is_correctly_rounded(*op, right);
                self.operation([left, right], (whole, op.spelling()), rounds_once)
            }
            ExprKind::Binary(Lt | Le | Gt | Ge | Eq | Ne, left, right) => {
                Value { ty: Ty::Int, ..self.operation([left, right], (whole, ""), true) }
            }
            ExprKind::Assign(op, place, value) => self.assignment(*op, place, value, whole),
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg, operand) => self.expr(operand, whole),
            // A choice between constants folds to a choice between floats.
            ExprKind::Conditional(condition, then, otherwise) => {
                self.expr(condition, whole);
                self.operation([then, otherwise], (whole, ""), false)
            }
            ExprKind::Cast(ty, operand) => self.cast(expr, ty, operand, whole),
            ExprKind::Call(callee, args) if let Some(value) = self.math(expr, callee, args, whole) => value,
            ExprKind::SizeOf(_) | ExprKind::AlignOf(_) => Value::constant(Ty::Int),
            ExprKind::Lambda(_) | ExprKind::Block(_) => Value::default(),
            _ => self.other(expr, whole),
        }
    }

    /// `rounds_once` says that in float the operation would give the same result, if its constant is a float's.
    fn operation(&mut self, sides: [&'a Expr; 2], (whole, operator): (&'a Expr, &str), rounds_once: bool) -> Value {
        let earlier = self.summary.candidates.len();
        let [left, right] = sides.map(|side| self.expr(side, whole));
        self.overloaded(operator, [&left.ty, &right.ty], sides[1].loc);
        let rounds_once = rounds_once && self.summary.candidates.len() == earlier;
        for (side, value, other) in [(sides[0], &left, &right), (sides[1], &right, &left)] {
            if matches!(value.ty, Ty::Param(..))
                && value.ty != other.ty
                && (other.ty.is_dependent() || other.ty == Ty::Float)
            {
                self.generic_scalar(side, whole, &value.ty);
            }
            if is_double_constant(value) && !other.is_constant {
                if !other.ty.is_object() {
                    self.constant(side, whole, &other.ty, rounds_once);
                }
                return other.ty.clone().common(Ty::Float).into();
            }
        }
        left.common(right)
    }

    /// Notes a call to the project's operator for a class, if only one takes such operands.
    fn overloaded(&mut self, operator: &str, operands: [&Ty; 2], loc: Loc) {
        let class = |ty: &Ty| if let Ty::Class(members, _) = ty { Some(*members) } else { None };
        let Some(members) = operands.into_iter().find_map(class) else { return };
        let (index, name) = (self.scopes.index, crate::sema::operator_name(operator));
        let outside = index.ancestors(members).nth(1).map(|scope| index.declared(scope, name)).unwrap_or_default();
        let own = index.declared(members, name).iter().filter(|_| class(operands[0]).is_some());
        let takes = |(entity, given): (&Entity<'a>, &[&Ty])| {
            let &Entity::Function(function, _) = entity else { return None };
            let fits = |(param, ty): (&Param, &&Ty)| {
                let wanted = self.scopes.typing().written(&param.ty);
                class(&wanted) == class(ty) && (wanted != Ty::Double || **ty == Ty::Double)
            };
            (function.body.is_some()
                && function.params.len() == given.len()
                && function.params.iter().zip(given).all(fits))
            .then_some(function)
        };
        let candidates = own.map(|it| (it, &operands[1..])).chain(outside.iter().map(|it| (it, &operands[..])));
        if let [only] = candidates.filter_map(takes).collect::<Vec<_>>()[..] {
            self.summary.calls.push((only, loc));
        }
    }

    /// A capture or a member whose type is a template's own parameter, which a caller may make double.
    fn generic_scalar(&mut self, expr: &'a Expr, whole: &'a Expr, ty: &Ty) {
        let ExprKind::Name(path) = &expr.kind else { return };
        let declared = match self.scopes.meaning(path) {
            Meaning::Local(local) => local.declared,
            Meaning::Project(Entity::Variable(member, _), _) => member.name.loc,
            _ => return,
        };
        if !self.summary.whole.contains(declared.site) {
            self.add(expr, whole, Cause::Variable(path.unqualified()), ty).declared = Some(declared);
        }
    }

    fn assignment(&mut self, op: Option<BinaryOp>, place: &'a Expr, value: &'a Expr, whole: &'a Expr) -> Value {
        let ty = self.scopes.typing().value(place).ty;
        let is_own = || self.declaration(place).is_some_and(|(declared, _)| self.summary.locals.contains(&declared));
        // A sum that is kept in a double variable is meant to be.
        if ty == Ty::Double && (!is_own() || op.is_some() && self.summary.declares_double) {
            self.summary.note(Ty::Double);
        } else if let (Ty::Double, ExprKind::Name(path), true) = (&ty, &place.kind, self.summary.declares_double)
            && let Some((loc, _)) = self.declaration(place)
        {
            self.kept_as_double(Ident { loc, ..path.last().ident }, value, whole);
        }
        match op {
            Some(op) => drop(self.operation(
                [place, value],
                (whole, &[op.spelling(), "="].concat()),
                is_correctly_rounded(op, value),
            )),
            None => {
                self.expr(place, whole);
                self.summary.rounded = (ty == Ty::Float).then_some(value);
                self.expr(value, whole);
            }
        }
        ty.into()
    }

    fn cast(&mut self, expr: &'a Expr, ty: &Type, operand: &'a Expr, whole: &'a Expr) -> Value {
        let (target, value) = (self.scopes.typing().written(ty), self.expr(operand, whole));
        if matches!(ty.kind, TypeKind::Double) && !value.is_constant && value.ty != Ty::Double && !value.ty.is_object()
        {
            // A function that casts to the double that it returns was written for it.
            if self.summary.result == Ty::Double {
                self.summary.note(Ty::Double);
            }
            self.add(expr, whole, Cause::Cast, &value.ty).declared = None;
            return value.ty.common(Ty::Float).into();
        }
        if !value.is_constant && !matches!(ty.kind, TypeKind::Double) {
            self.note_data(&target, MOST_NESTED_FIELDS);
        }
        Value { ty: target, ..value }
    }

    /// A call to a library's math function, unless it is something else.
    fn math(&mut self, expr: &'a Expr, callee: &Expr, args: &'a [Expr], whole: &'a Expr) -> Option<Value> {
        let ExprKind::Name(path) = &callee.kind else { return None };
        let name = path.unqualified();
        let kind = math::kind(&name).filter(|_| !args.is_empty())?;
        let callee =
            Some(self.scopes.meaning(path)).filter(|it| matches!(it, Meaning::Helper(_) | Meaning::External(_)))?;
        let values: Vec<Value> = args.iter().map(|arg| self.expr(arg, whole)).collect();
        let has_wrappers = self.scopes.has_std_wrappers;
        let explicit = self.scopes.typing().template_args(path.last()).into_iter().next().unwrap_or_default();
        let result = |types: &[Ty]| {
            library::result(&callee, explicit.clone(), has_wrappers, types.len(), &mut |at| types[at].clone())
        };
        let actual = result(&values.iter().map(|value| value.ty.clone()).collect::<Vec<_>>());
        // The compiler folds the functions of `<cmath>`, but leaves SYCL's to the device.
        let is_sycl =
            matches!(&callee, Meaning::External(spellings) if spellings[0].len() > 1 && spellings[0][0] == "sycl");
        if values.iter().all(|value| value.is_constant) && !(is_sycl && actual == Ty::Double) {
            return Some(Value::constant(actual));
        }
        let narrow: Vec<Ty> =
            values.iter().map(|it| if is_double_constant(it) { Ty::Float } else { it.ty.clone() }).collect();
        let operand =
            values.iter().filter(|value| !value.is_constant).fold(Ty::Int, |ty, value| ty.common(value.ty.clone()));
        if actual != Ty::Double || operand.is_object() && kind != Kind::Scaling {
            return Some(actual.into());
        }
        for (arg, _) in args.iter().zip(&values).filter(|(_, value)| is_double_constant(value)) {
            self.constant(arg, whole, &operand, false);
        }
        if explicit == Ty::Double && operand != Ty::Double {
            self.add(expr, whole, Cause::Cast, &operand).declared = None;
        } else if let Some(promotion) = library::promotion(&callee, has_wrappers, &narrow) {
            let counted = if kind == Kind::Scaling { 1 } else { args.len() };
            let candidate = self.add(expr, whole, Cause::Function(name, promotion), &operand);
            (candidate.declared, candidate.is_passed) = (None, false);
            candidate.integers = narrow.iter().take(counted).map(|ty| *ty == Ty::Int).collect();
        }
        Some(operand.common(Ty::Float).into())
    }

    /// Names, elements, members and calls.
    fn other(&mut self, expr: &'a Expr, whole: &'a Expr) -> Value {
        let value = self.scopes.typing().value(expr);
        if value.is_constant {
            self.summary.not_run.extend(matches!(expr.kind, ExprKind::Call(..)).then_some(expr.loc.site));
            return value;
        }
        let inner: Vec<Value> = operands(expr).into_iter().map(|operand| self.expr(operand, whole)).collect();
        self.summary.has_float |= matches!(value.ty, Ty::Float | Ty::Half);
        if let ExprKind::Call(callee, args) = &expr.kind {
            self.call(expr, callee, args, &inner[inner.len() - args.len()..], whole);
        }
        let is_double = value.ty == Ty::Double;
        match &expr.kind {
            ExprKind::This | ExprKind::Unary(UnaryOp::AddressOf, _) => {}
            ExprKind::Index(table, _) if is_double && inner[0].is_constant => self.read(expr, table, whole),
            ExprKind::Index(..) | ExprKind::Unary(UnaryOp::Deref, _) if !value.ty.is_object() => {
                self.summary.note(value.ty.clone())
            }
            ExprKind::Name(_) if is_double => self.read(expr, expr, whole),
            ExprKind::Member { .. } if is_double && is_in_variable(expr) => self.read(expr, expr, whole),
            // A project's function is summarised itself, and a by-value object is no data.
            ExprKind::Call(callee, _) if !value.ty.is_object() && self.is_projects(callee) => {}
            ExprKind::Name(_) if value.ty.is_dependent() => self.summary.note_parameter(value.ty.clone()),
            ExprKind::Name(_) | ExprKind::Member { .. } if matches!(value.ty, Ty::Class(..) | Ty::Float | Ty::Half) => {
            }
            _ => self.note_data(&value.ty, MOST_NESTED_FIELDS),
        }
        value
    }

    fn call(&mut self, expr: &'a Expr, callee: &Expr, args: &'a [Expr], values: &[Value], whole: &'a Expr) {
        // A collective works in the type of its initial value.
        if let (Some(name), [_, data, ..]) = (called_name(callee), values)
            && api::collective_function(&name.name).is_some()
            && !data.is_constant
        {
            for (start, _) in args.iter().zip(values).filter(|(_, value)| is_double_constant(value)) {
                self.constant(
                    start,
                    whole,
                    &if data.ty.is_object() { data.ty.element() } else { data.ty.clone() },
                    false,
                );
            }
        }
        let is_unseen = !self.summary.was_run || matches!(callee.kind, ExprKind::Member { .. });
        let is_of_interest = is_unseen || values.iter().any(is_double_constant);
        let Some(function) = is_of_interest.then(|| self.scopes.typing().definition(callee, args)).flatten() else {
            return;
        };
        self.summary.calls.extend(is_unseen.then_some((function, expr.loc)));
        // A constant is converted at compile time, unless the parameter takes its type from it.
        let is_deducing = matches!(&callee.kind, ExprKind::Name(path) if path.last().args.is_none());
        let numbers = values.iter().filter(|value| !value.is_constant && !value.ty.is_object());
        let operand = numbers.fold(Ty::Int, |ty, value| ty.common(value.ty.clone()));
        for ((arg, value), param) in args.iter().zip(values).zip(&function.params) {
            if is_deducing && is_double_constant(value) && is_generic(&param.ty, function) {
                self.constant(arg, whole, &operand, false);
            }
        }
    }

    fn is_projects(&self, callee: &Expr) -> bool {
        match &callee.kind {
            ExprKind::Name(path) => matches!(self.scopes.meaning(path), Meaning::Project(Entity::Function(..), _)),
            ExprKind::Member { base, arrow, .. } => {
                matches!(self.scopes.typing().receiver(base, *arrow), Ty::Class(..))
            }
            _ => false,
        }
    }

    /// A read of a double variable. One of the function's own `auto` variables only passes a slip on.
    fn read(&mut self, expr: &'a Expr, variable: &Expr, whole: &'a Expr) {
        let name = match &variable.kind {
            ExprKind::Name(path) => path.unqualified(),
            ExprKind::Member { member, .. } => member.ident.name,
            _ => return,
        };
        let is_own = self.declaration(variable).is_some_and(|(declared, _)| self.summary.locals.contains(&declared));
        if !is_own || !std::ptr::eq(expr, variable) {
            self.add(expr, whole, Cause::Variable(name), &Ty::Double);
        }
    }
}

fn is_generic(ty: &Type, function: &Function) -> bool {
    match &ty.kind {
        TypeKind::Reference(inner) => is_generic(inner, function),
        TypeKind::Named(path) => {
            function.template.iter().flat_map(|it| it.name).any(|it| Some(it.name) == path.single())
        }
        kind => matches!(kind, TypeKind::Auto),
    }
}

/// Whether a member belongs to a variable or to `this`, and not to an object in memory.
fn is_in_variable(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Member { base, arrow: true, .. } => matches!(base.kind, ExprKind::This),
        ExprKind::Member { base, .. } => is_in_variable(base),
        kind => matches!(kind, ExprKind::Name(_)),
    }
}

fn literal(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Float { value, .. } => Some(*value),
        ExprKind::Unary(UnaryOp::Neg, operand) => literal(operand),
        _ => None,
    }
}

/// Float division may be off by 2.5 ulp, unless it is by a power of two.
fn is_correctly_rounded(op: BinaryOp, right: &Expr) -> bool {
    op != BinaryOp::Div || literal(right).is_some_and(|divisor| divisor.log2().fract() == 0.0)
}

/// The expressions directly inside one, less the name of a function that it calls.
pub fn operands(expr: &Expr) -> Vec<&Expr> {
    struct Operands<'a>(Vec<&'a Expr>);
    impl<'a> Visit<'a> for Operands<'a> {
        fn expr(&mut self, expr: &'a Expr) {
            self.0.push(expr);
        }
        fn function(&mut self, _: &'a Function) {}
        fn block(&mut self, _: &'a [Stmt]) {}
        fn ty(&mut self, _: &'a Type) {}
        fn path(&mut self, _: &'a Path) {}
    }
    let mut operands = Operands(Vec::new());
    match &expr.kind {
        ExprKind::Call(callee, args) => {
            operands.0.extend(if let ExprKind::Member { base, .. } = &callee.kind { Some(&**base) } else { None });
            operands.0.extend(args);
        }
        ExprKind::Member { base, .. } => operands.0.push(base),
        _ => visit::walk_expr(&mut operands, expr),
    }
    operands.0
}

fn is_product(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg, operand) => is_product(operand),
        kind => matches!(kind, ExprKind::Binary(BinaryOp::Mul, ..)),
    }
}
