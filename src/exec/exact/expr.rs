//! The expressions that the checks only approximate.

use crate::api::model::Primitive;
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Key, Operand, Place, Shape, Ty, Value};
use crate::ir::program::Action;
use crate::ir::term::{Type, exact};
use crate::sema::Precision;
use crate::sema::prelude::*;
use crate::source::{Loc, Symbol, symbol};
use crate::syntax::ast::{self, BinaryOp, Expr, ExprKind, Ident, TypeKind, UnaryOp};

impl<'a> Interpreter<'_, 'a> {
    /// `None` for an expression that needs nothing special.
    pub(in crate::exec) fn exact_expr(&mut self, expr: &'a Expr) -> Option<Operand<'a>> {
        let loc = expr.loc;
        Some(match &expr.kind {
            &ExprKind::Float { value, is_double: false } => {
                let single = exact::held(exact::rounded(value, Precision::Single));
                self.constant(single, Type::Float(Precision::Single), loc).into()
            }
            ExprKind::String => self.string(loc),
            // Most uses of `this` only reach a member, for which the object need not be in memory.
            ExprKind::This if let Some(Place::Private(object)) = self.context.this.clone() => {
                Value::Pointer(object).into()
            }
            ExprKind::Cast(ty, inner) => self.explicit_cast(ty, inner, loc),
            ExprKind::Construct(ty, args) => {
                let (ty, args) = (self.ty(ty), self.args(args));
                self.make(&ty, args, true, loc).into()
            }
            ExprKind::Assign(op, target, value) => {
                let (value, place) = (self.value(value), self.operand(target));
                name_of(target).into_iter().for_each(|name| self.note_name(name, &value));
                self.exact_assign(*op, place, value, loc)
            }
            ExprKind::New(ty, args) => self.allocation(ty, args, loc),
            ExprKind::Throw(_) => {
                let failure = self.terms.int(1, loc);
                self.act(Action::Call(Primitive::Exit), &[failure], loc);
                Value::Undefined.into()
            }
            ExprKind::CudaLaunch { callee, config, args } => {
                let (kernel, mut all) = (self.operand(callee), self.args(config));
                all.truncate(3);
                all.resize_with(3, || Arg { operand: self.terms.int(0, loc).into(), loc });
                all.push(Arg { operand: kernel, loc });
                all.extend(self.args(args));
                let values = all.iter().map(|arg| self.arg_value(arg).into()).collect();
                self.call_model("__launch", values, loc)
            }
            ExprKind::Other(operands)
                if let [place @ .., new @ Expr { kind: ExprKind::New(..), .. }] = &operands[..] =>
            {
                match place.iter().all(|it| name_of(it).is_some_and(|it| it.name == "nothrow")) {
                    true => self.operand(new),
                    false => self.unsupported("placement `new`", loc),
                }
            }
            ExprKind::Unary(UnaryOp::AddressOf, inner) if let Some(name) = name_of(inner) => {
                let variable = self.operand(inner);
                let address = self.exact_address(variable, loc);
                if let &Value::Scalar(address) = &address
                    && let ty @ (Ty::Pointer { .. } | Ty::Int { bits: 32.., .. }) = self.type_at(address)
                    && self.state().launch.is_none()
                    && !self.is_model(loc)
                {
                    let ty = self.tag(&ty);
                    self.act(Action::Lend(name.name, ty), &[address], loc);
                }
                address.into()
            }
            _ => return None,
        })
    }

    fn explicit_cast(&mut self, written: &'a ast::Type, inner: &'a Expr, loc: Loc) -> Operand<'a> {
        let (ty, operand) = (self.ty(written), self.operand(inner));
        match (&written.kind, self.located(operand)) {
            (TypeKind::Reference(_), Operand::Place(place)) => {
                let given = self.place_type(&place, loc);
                if self.same_type(&ty, &given) != crate::sema::Fit::No {
                    return Operand::Place(place);
                }
                let address = self.place_address(place, loc);
                Operand::Place(Place::Memory(self.typed(address, &ty.pointer())))
            }
            (TypeKind::Void, _) => Value::Undefined.into(),
            (_, operand) => {
                let value = self.load(operand, loc);
                self.convert(value, &ty, loc).into()
            }
        }
    }

    fn allocation(&mut self, written: &'a ast::Type, exprs: &'a [Expr], loc: Loc) -> Operand<'a> {
        let (ty, args) = (self.ty(written), self.args(exprs));
        let (bytes, pointer) = (self.byte_count(&ty, loc), self.tag(&ty.clone().pointer()));
        let address = self.heap_memory(bytes, pointer, loc);
        // The tree does not tell `new T[n]` from `new T[n]()`, so both give zeros.
        if let (&Ty::Array(_, Some(count)), []) = (&ty, &args[..]) {
            let first = self.first_element_of(address);
            self.fill_with_defaults(first, count, loc);
        } else {
            let value = self.make(&ty, args, false, loc);
            self.put(address, value, loc);
        }
        if matches!(ty, Ty::Array(..)) { self.first_element_of(address) } else { address }.into()
    }

    /// The text of a string literal, which may be in several pieces.
    fn text_at(&self, loc: Loc) -> String {
        let file = self.linked().sources.file(loc.spelling.file);
        let written = file.text.get(loc.spelling.start as usize..loc.spelling.end as usize).unwrap_or_default();
        let (mut text, mut is_inside, mut characters) = (String::new(), false, written.chars());
        while let Some(character) = characters.next() {
            match (character, is_inside) {
                ('"', _) => is_inside = !is_inside,
                ('\\', true) => text.extend(characters.next().map(|escaped| match escaped {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    '0' => '\0',
                    other => other,
                })),
                (_, true) => text.push(character),
                (_, false) => {}
            }
        }
        text
    }

    fn string(&mut self, loc: Loc) -> Operand<'a> {
        let text = Symbol::from(&self.text_at(loc));
        if let Some(&known) = self.state().texts.get(&text) {
            return known.into();
        }
        let pointer = self.tag(&Ty::Int { bits: 8, signed: true }.pointer());
        let address = self.in_prologue(|this| this.obtain(Action::Text(text), &[], pointer, loc));
        self.state().texts.insert(text, address);
        address.into()
    }

    /// A string literal as the list that initialises an array.
    pub(super) fn characters(&mut self, loc: Loc) -> Value<'a> {
        let bytes: Vec<u8> = self.text_at(loc).bytes().chain([0]).collect();
        let characters = bytes.into_iter().map(|byte| Value::Scalar(self.terms.int(byte.cast_signed().into(), loc)));
        Value::record(Shape::Plain, characters.collect::<Vec<_>>())
    }

    pub(in crate::exec) fn exact_assign(
        &mut self,
        op: Option<BinaryOp>,
        target: Operand<'a>,
        mut value: Value<'a>,
        loc: Loc,
    ) -> Operand<'a> {
        let target = self.referent(&target, loc).unwrap_or(target);
        let (target, spelling) = (self.located(target), format!("{}=", op.map_or("", BinaryOp::spelling)));
        if let Some(result) = self.call_operator(&spelling, &[target.clone(), value.clone().into()], loc) {
            return result;
        }
        let Operand::Place(place) = &target else { return self.unsupported("an assignment to this", loc) };
        if let Some(op) = op {
            let before = self.load(target.clone(), loc);
            value = self.arithmetic(op, before, value, loc);
        }
        let ty = self.place_type(place, loc);
        let value = self.convert(value, &ty, loc);
        self.write(place, value, loc);
        target
    }

    pub(in crate::exec) fn exact_index(&mut self, base: Operand<'a>, index: Value<'a>, loc: Loc) -> Operand<'a> {
        let held = self.peek(&base, loc);
        let args = vec![Arg { operand: index.clone().into(), loc }];
        if let Some(result) = self.call_member(&base, &held, (symbol!("operator[]"), &[]), args, loc) {
            return result;
        }
        let position = self.numeric(index, loc);
        let is_listed = self.terms.integer(position).filter(|&at| (0..held.parts().len() as i64).contains(&at));
        let base = match (is_listed, base) {
            (Some(at), base @ Operand::Value(_)) if held.class().is_none() => {
                return self.select(base, Key::Index(at), loc);
            }
            (Some(at), Operand::Place(Place::Private(array))) if self.is_array(&array, loc) => {
                return Operand::Place(Place::Private(array.part(Key::Index(at))));
            }
            (_, base) => self.located(base),
        };
        let start = self.operand_number(base, loc);
        if !matches!(start.ty(), Type::Address(_)) {
            return self.stop(Cause::UnknownAddress, loc).into();
        }
        Operand::Place(Place::Memory(self.stepped(BinaryOp::Add, start, position, loc)))
    }

    pub(in crate::exec) fn exact_address(&mut self, operand: Operand<'a>, loc: Loc) -> Value<'a> {
        match operand {
            Operand::Value(function @ Value::Functions(_)) => function,
            other => {
                let place = self.place_of(other);
                Value::Scalar(self.place_address(place, loc))
            }
        }
    }
}

/// The variable or member that an expression stands for, or is an element of.
fn name_of(target: &Expr) -> Option<Ident> {
    match &target.kind {
        ExprKind::Name(path) => Some(path.last().ident),
        ExprKind::Member { member, .. } => Some(member.ident),
        ExprKind::Index(array, _) => name_of(array),
        _ => None,
    }
}
