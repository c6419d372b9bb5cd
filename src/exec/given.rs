//! What a launch gives its kernel, as a hash. Launches that give the same are checked once, however they are reached.
//!
//! What counts is the ranges, the captures and arguments with their types, and the host's tests of any unknown among them.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHasher};

use super::Interpreter;
use super::value::{Arg, ClassType, Closure, Handle, Key, Operand, Place, Shape, Ty, Value};
use crate::ir::canon::Canon;

pub struct Given {
    /// Of the types, the code and the template arguments, which make an instance. It is the same in every unit.
    pub instance: u64,
    /// Of everything, unless there is too much.
    pub context: Option<u64>,
}

struct Digest<'i, 'p, 'a> {
    interpreter: &'i Interpreter<'p, 'a>,
    instance: FxHasher,
    context: Canon<'i>,
    cells: FxHashMap<usize, usize>,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn given(&self, args: &[Arg<'a>]) -> Given {
        let (instance, cells) = Default::default();
        let mut digest = Digest { interpreter: self, instance, context: Canon::new(&self.terms), cells };
        args.iter().for_each(|arg| digest.operand(&arg.operand));
        digest.context.tests(self.path);
        let context = digest.context.finish().map(|context| context ^ digest.instance.finish());
        Given { instance: digest.instance.finish(), context }
    }
}

impl<'a> Digest<'_, '_, 'a> {
    fn operand(&mut self, operand: &Operand<'a>) {
        match operand {
            Operand::Place(place) => self.place(place),
            Operand::Value(value) => self.value(value),
        }
    }

    fn place(&mut self, place: &Place) {
        let variable = match place {
            Place::Memory(address) => return self.context.term(*address),
            Place::Private(variable) => variable,
        };
        variable.keys().iter().for_each(|&key| self.key(key));
        let next = self.cells.len();
        let number = *self.cells.entry(variable.cell.0).or_insert(next);
        self.context.add(number);
        if number == next {
            let cell = &self.interpreter.cells[variable.cell.0];
            self.ty(&cell.ty);
            self.value(&cell.value);
        }
    }

    fn key(&mut self, key: Key) {
        match key {
            Key::Dynamic(index) => self.context.term(index),
            fixed => self.context.add(fixed),
        }
    }

    fn value(&mut self, value: &Value<'a>) {
        self.context.add(discriminant(value));
        match value {
            _ if !self.context.may_go_on() => {}
            Value::Scalar(term) => self.context.term(*term),
            Value::Record(record) => {
                self.context.add(discriminant(&record.shape));
                if let Shape::Object(class) = &record.shape {
                    self.class(class);
                }
                for (key, field) in &record.fields {
                    self.key(*key);
                    self.value(field);
                }
                record.rest.into_iter().for_each(|rest| self.context.term(rest));
            }
            Value::Pointer(variable) => self.place(&Place::Private(variable.clone())),
            Value::Reference(place) => self.place(place),
            Value::Handle(Handle::Properties(pin)) => self.context.term(pin.size),
            Value::Handle(Handle::WorkGroupSize(required)) => {
                required.0.iter().for_each(|&size| self.context.term(size))
            }
            Value::Closure(closure) => self.closure(closure),
            Value::Functions(overloads) => {
                overloads.candidates.first().map(|(function, _)| function.loc).hash(&mut self.instance);
                overloads.template_args.iter().for_each(|arg| self.template_arg(arg));
            }
            Value::Type(ty) => self.ty(ty),
            Value::Pack(args) => args.iter().for_each(|arg| self.operand(&arg.operand)),
            Value::Handle(_) | Value::Undefined => {}
        }
    }

    fn closure(&mut self, closure: &Closure<'a>) {
        closure.lambda.function.loc.spelling.hash(&mut self.instance);
        let names = self.interpreter.progress.lambdas.of(closure.lambda);
        for bound in names.iter().filter_map(|&name| closure.context.env.get(name)) {
            match bound {
                Operand::Value(parameter) => self.template_arg(parameter),
                Operand::Place(variable) => self.place(variable),
            }
        }
        closure.context.class.iter().for_each(|class| self.class(class));
        closure.context.this.iter().for_each(|object| self.place(object));
    }

    fn template_arg(&mut self, arg: &Value<'a>) {
        if let Value::Scalar(term) = arg {
            self.interpreter.terms.integer(*term).hash(&mut self.instance);
        }
        self.value(arg);
    }

    fn class(&mut self, class: &ClassType<'a>) {
        class.class.name.loc.spelling.hash(&mut self.instance);
        class.given.iter().for_each(|arg| self.template_arg(arg));
    }

    fn ty(&mut self, ty: &Ty<'a>) {
        discriminant(ty).hash(&mut self.instance);
        match ty {
            _ if !self.context.may_go_on() => {}
            Ty::Int { bits, signed } => (bits, signed).hash(&mut self.instance),
            Ty::Float(precision) => precision.hash(&mut self.instance),
            Ty::Pointer { target: inner, .. } | Ty::Array(inner, _) => self.ty(inner),
            Ty::Class(class) => self.class(class),
            Ty::Library(name, args) => {
                name.hash(&mut self.instance);
                args.iter().for_each(|arg| self.template_arg(arg));
            }
            _ => {}
        }
    }
}
