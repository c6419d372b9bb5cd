//! The interpreter as the evaluator that name lookup, templates and overloads ask for values.

use std::rc::Rc;

use super::Interpreter;
use super::value::{Arg, ClassType, Context, Handle, Operand, Place, Ty, Value};
use crate::ir::term::Term;
use crate::sema::{self, Entities, Evaluator, Index, Memo, Paths, Values, View};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Expr, ExprKind};

impl<'a> sema::Value<'a> for Value<'a> {
    type Number = Term;
    type Local = Operand<'a>;
    type Object = Place;

    const MISSING: Self = Value::Undefined;

    fn of_type(ty: Ty<'a>) -> Self {
        Value::Type(ty)
    }

    fn of_number(number: Term) -> Self {
        Value::Scalar(number)
    }

    fn of_pack(elements: Vec<Self>, loc: Loc) -> Self {
        Value::Pack(elements.into_iter().map(|element| Arg { operand: element.into(), loc }).collect())
    }

    fn of_local<'l>(local: &'l Operand<'a>) -> Option<&'l Self> {
        if let Operand::Value(value) = local { Some(value) } else { None }
    }

    fn as_type(&self) -> Option<&Ty<'a>> {
        if let Value::Type(ty) = self { Some(ty) } else { None }
    }

    fn is_missing(&self) -> bool {
        matches!(self, Value::Undefined)
    }

    #[inline]
    fn view(&self) -> View<'_, 'a, Self> {
        let element = |arg: &Arg<'a>| Self::of_local(&arg.operand).cloned().unwrap_or(Value::Undefined);
        match self {
            Value::Undefined => View::Missing,
            Value::Type(ty) => View::Type(ty),
            &Value::Scalar(number) => View::Number(number),
            Value::Pack(pack) => View::Pack(pack.iter().map(element).collect()),
            Value::Record(record) => View::Other(Rc::as_ptr(record).addr()),
            Value::Closure(closure) => View::Other(Rc::as_ptr(closure).addr()),
            Value::Functions(overloads) => View::Other(Rc::as_ptr(overloads).addr()),
            Value::Pointer(place) | Value::Reference(Place::Private(place)) => View::Other(place.cell.0),
            Value::Reference(Place::Memory(address)) => View::Other(address.position()),
            Value::Handle(Handle::Properties(pin)) => View::Other(pin.size.position()),
            Value::Handle(Handle::WorkGroupSize(required)) => View::Other(required.0[0].position()),
            Value::Handle(_) => View::Other(0),
        }
    }
}

impl<'a> Evaluator<'a> for Interpreter<'_, 'a> {
    type Value = Value<'a>;

    fn index(&self) -> &'a Index<'a> {
        self.program.index
    }

    fn paths(&mut self) -> &mut Paths<'a> {
        &mut self.progress.paths
    }

    fn context(&mut self) -> &mut Context<'a> {
        &mut self.context
    }

    fn memo(&mut self) -> &mut Memo<'a, Value<'a>> {
        &mut self.memo
    }

    fn within<T>(&mut self, context: Context<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.context = outer;
        result
    }

    fn may_spend(&mut self, steps: u32) -> bool {
        self.spent = self.spent.saturating_add(steps).min(u32::MAX / 2);
        !self.too_deep()
    }

    fn constants(&mut self, expr: &'a Expr) -> Values<Value<'a>> {
        self.as_constant(|this| match &expr.kind {
            ExprKind::Expansion(pattern) => this.expand(pattern).iter().map(|arg| this.arg_value(arg)).collect(),
            _ => Values::from([this.value(expr)]),
        })
    }

    fn decltype(&mut self, expr: &'a Expr) -> Ty<'a> {
        self.unevaluated(|this| {
            let operand = this.operand(expr);
            this.type_of(&Arg { operand, loc: expr.loc })
        })
    }

    fn entity(
        &mut self,
        entities: &Entities<'a>,
        args: Vec<Value<'a>>,
        class: Option<Rc<ClassType<'a>>>,
        loc: Loc,
    ) -> Operand<'a> {
        self.declared_value(entities, args, class, loc)
    }

    fn held(&mut self, local: Operand<'a>, loc: Loc) -> Value<'a> {
        self.load(local, loc)
    }

    fn converted(&mut self, value: Value<'a>, ty: &Ty<'a>, loc: Loc) -> Value<'a> {
        self.convert(value, ty, loc)
    }

    fn number(&mut self, value: i64, ty: &Ty<'a>, loc: Loc) -> Term {
        let number = self.terms.int(value, loc);
        self.typed(number, ty)
    }

    fn unseen(&mut self, name: Option<(u64, Symbol)>, loc: Loc) -> Term {
        match name {
            Some((owner, name)) => self.terms.unseen_member(owner, name, loc),
            None => self.terms.unseen(self.terms.count(), loc),
        }
    }

    fn model_scope(&self) -> Option<sema::ScopeId> {
        self.exact.as_ref().map(|exact| exact.models())
    }

    fn integer(&self, number: Term) -> Option<i64> {
        self.terms.integer(number)
    }

    fn unseen_name(&self, number: Term) -> Option<Symbol> {
        self.terms.unseen_name(number)
    }

    fn identity(&self, number: Term) -> u64 {
        self.terms[number].fingerprint
    }

    fn origin(&self, number: Term) -> Loc {
        self.terms[number].loc
    }
}
