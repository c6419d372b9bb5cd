//! What a launch gives its kernel, as a hash. Launches that give the same are checked once, however they are reached.
//!
//! Unknowns are numbered in the order in which they are met, so their names and their places do not count. What does
//! is the ranges, the captures and arguments with their types, and the host's tests of any unknown among them.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::Interpreter;
use super::value::{Arg, ClassType, Closure, Handle, Key, Operand, Place, Shape, Ty, Value};
use crate::ir::term::{Deps, Op, PathId, Term};
use crate::limits::MOST_GIVEN;
use crate::source::Symbol;
use crate::syntax::ast::Path;
use crate::syntax::visit::{self, Visit};

pub struct Given {
    /// Of the types, the code and the template arguments, which make an instance. It is the same in every unit.
    pub instance: u64,
    /// Of everything, unless there is too much.
    pub context: Option<u64>,
}

struct Digest<'i, 'p, 'a> {
    interpreter: &'i Interpreter<'p, 'a>,
    instance: FxHasher,
    context: FxHasher,
    terms: FxHashMap<Term, usize>,
    unknowns: FxHashMap<u64, usize>,
    cells: FxHashMap<usize, usize>,
    steps: usize,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn given(&self, args: &[Arg<'a>]) -> Given {
        let (instance, context, terms, unknowns, cells) = Default::default();
        let mut digest = Digest { interpreter: self, instance, context, terms, unknowns, cells, steps: 0 };
        args.iter().for_each(|arg| digest.operand(&arg.operand));
        digest.tests();
        let context = (digest.steps <= MOST_GIVEN).then(|| digest.context.finish() ^ digest.instance.finish());
        Given { instance: digest.instance.finish(), context }
    }
}

impl<'a> Digest<'_, '_, 'a> {
    fn may_go_on(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MOST_GIVEN
    }

    fn operand(&mut self, operand: &Operand<'a>) {
        match operand {
            Operand::Place(place) => self.place(place),
            Operand::Value(value) => self.value(value),
        }
    }

    fn place(&mut self, place: &Place) {
        let variable = match place {
            Place::Memory(address) => return self.term(*address),
            Place::Private(variable) => variable,
        };
        variable.keys.iter().for_each(|&key| self.key(key));
        let next = self.cells.len();
        let number = *self.cells.entry(variable.cell.0).or_insert(next);
        number.hash(&mut self.context);
        if number == next {
            let cell = &self.interpreter.cells[variable.cell.0];
            self.ty(&cell.ty);
            self.value(&cell.value);
        }
    }

    fn key(&mut self, key: Key) {
        match key {
            Key::Dynamic(index) => self.term(index),
            fixed => fixed.hash(&mut self.context),
        }
    }

    fn value(&mut self, value: &Value<'a>) {
        discriminant(value).hash(&mut self.context);
        match value {
            _ if !self.may_go_on() => {}
            Value::Scalar(term) => self.term(*term),
            Value::Record(record) => {
                discriminant(&record.shape).hash(&mut self.context);
                if let Shape::Object(class) = &record.shape {
                    self.class(class);
                }
                for (key, field) in &record.fields {
                    self.key(*key);
                    self.value(field);
                }
                record.rest.into_iter().for_each(|rest| self.term(rest));
            }
            Value::Pointer(variable) => self.place(&Place::Private(variable.clone())),
            Value::Reference(place) => self.place(place),
            Value::Handle(Handle::Properties(pin)) => self.term(pin.size),
            Value::Handle(Handle::WorkGroupSize(sizes, _)) => sizes.iter().flatten().for_each(|&size| self.term(size)),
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
        struct Names(Vec<Symbol>, FxHashSet<Symbol>);
        impl<'a> Visit<'a> for Names {
            fn path(&mut self, path: &'a Path) {
                let first = path.segments[0].ident.name;
                self.0.extend(self.1.insert(first).then_some(first));
                visit::walk_path(self, path);
            }
        }
        closure.lambda.function.loc.spelling.hash(&mut self.instance);
        let mut names = Names(Vec::new(), FxHashSet::default());
        names.function(&closure.lambda.function);
        for bound in names.0.into_iter().filter_map(|name| closure.context.env.get(name)) {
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
            _ if !self.may_go_on() => {}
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

    fn term(&mut self, root: Term) {
        let (terms, mut pending) = (&self.interpreter.terms, vec![root]);
        while let Some(term) = pending.pop().filter(|_| self.may_go_on()) {
            let (node, next) = (&terms[term], self.terms.len());
            if node.constant.is_some() {
                // Evidence points to where a constant is written, but one launch of each value is enough.
                node.fingerprint.hash(&mut self.context);
                continue;
            }
            let number = match node.op {
                Op::Symbol(key) => {
                    let next = self.unknowns.len();
                    (*self.unknowns.entry(key).or_insert(next), node.deps.bits()).hash(&mut self.context);
                    pending.extend(terms.length(term).filter(|_| self.unknowns.len() > next));
                    continue;
                }
                _ => *self.terms.entry(term).or_insert(next),
            };
            (discriminant(&node.op), number).hash(&mut self.context);
            match node.op {
                _ if number != next => continue,
                Op::Apply(function, _) => function.hash(&mut self.context),
                Op::Binary(op, ..) => op.hash(&mut self.context),
                Op::Part(_, key) => key.hash(&mut self.context),
                Op::DeviceSize(position) => position.hash(&mut self.context),
                _ => {}
            }
            pending.extend(terms.operands(node.op).chain(terms.length(term)));
        }
    }

    /// Adds the host's tests of the device, and of the unknowns so far. Each may bring in more unknowns.
    fn tests(&mut self) {
        let (terms, visited) = (&self.interpreter.terms, Cell::new(self.steps));
        let enter = |term: Term| terms[term].constant.is_none() && visited.replace(visited.get() + 1) <= MOST_GIVEN;
        let keys = |test: Term| terms.reachable([test], enter).into_iter().filter_map(|term| terms.key(term)).collect();
        let tests = terms.steps(self.interpreter.path, PathId::ROOT).map(|step| terms[step].condition);
        let mut left: Vec<(Term, Vec<u64>)> = tests.take(MOST_GIVEN).map(|test| (test, keys(test))).collect();
        self.steps = visited.get();
        while self.steps <= MOST_GIVEN {
            let bears = |(test, keys): &mut (Term, Vec<u64>)| {
                terms.depends(*test, Deps::DEVICE | Deps::VENDOR)
                    || keys.iter().any(|key| self.unknowns.contains_key(key))
            };
            let found: Vec<_> = left.extract_if(.., bears).collect();
            if found.is_empty() {
                return;
            }
            self.steps += left.len();
            found.into_iter().for_each(|(test, _)| self.term(test));
        }
    }
}
