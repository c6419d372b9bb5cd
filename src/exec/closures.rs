//! Lambdas, and what they capture.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Interpreter;
use super::value::{Closure, Operand, Place, Ty, Value};
use crate::source::Symbol;
use crate::syntax::ast::{Lambda, Path};
use crate::syntax::visit::{self, Visit};

/// The first parts of the names that some code uses, each once.
#[derive(Default)]
pub struct Names(Vec<Symbol>, FxHashSet<Symbol>);

impl Names {
    pub fn of(walk: impl FnOnce(&mut Names)) -> Vec<Symbol> {
        let mut names = Names::default();
        walk(&mut names);
        names.0
    }

    fn add(&mut self, name: Symbol) {
        self.0.extend(self.1.insert(name).then_some(name));
    }
}

impl<'a> Visit<'a> for Names {
    fn path(&mut self, path: &'a Path) {
        self.add(path.segments[0].ident.name);
        visit::walk_path(self, path);
    }
}

/// The names that each lambda may capture.
#[derive(Default)]
pub struct LambdaNames(RefCell<FxHashMap<*const Lambda, Rc<[Symbol]>>>);

impl LambdaNames {
    pub fn of(&self, lambda: &Lambda) -> Rc<[Symbol]> {
        let walk = |names: &mut Names| {
            lambda.captures.iter().for_each(|&(name, _)| names.add(name));
            names.function(&lambda.function);
        };
        Rc::clone(self.0.borrow_mut().entry(lambda).or_insert_with(|| Names::of(walk).into()))
    }
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn closure(&mut self, lambda: &'a Lambda) -> Value<'a> {
        let mut context = self.context.clone();
        let is_copied = |name: Symbol| {
            !lambda
                .captures
                .iter()
                .find(|(listed, _)| *listed == name)
                .map_or(lambda.by_reference, |(_, shared)| *shared)
        };
        let may_copy = !lambda.by_reference || !lambda.captures.is_empty();
        let names = may_copy.then(|| self.progress.lambdas.of(lambda));
        for &name in names.as_deref().unwrap_or_default() {
            if self.is_exact() {
                if let Some(Operand::Place(place)) = context.env.get(name).filter(|_| is_copied(name)).cloned() {
                    context.env.bind(name, self.captured(place, lambda.function.name.loc));
                }
                continue;
            }
            // A reference is captured as a copy of what it refers to.
            if let Some(&Operand::Place(Place::Memory(address))) = context.env.get(name).filter(|_| is_copied(name))
                && !self.on_device()
                && self.terms[address].block.is_none()
            {
                let copy = self.copy_of_memory(address, lambda.function.name.loc);
                context.env.bind(name, Operand::Place(Place::Memory(copy)));
            }
            if let Some(Operand::Place(Place::Private(variable))) = context.env.get(name).filter(|_| is_copied(name)) {
                let value = self.captured_copy(variable, lambda.function.name.loc);
                let ty = self.declared_type(variable, lambda.function.name.loc);
                context
                    .env
                    .bind(name, Operand::Place(Place::Private(self.allocate(std::ptr::null(), None, ty, value))));
            }
        }
        for (name, init) in &lambda.init_captures {
            let value = self.value(init);
            self.note_carried(&value);
            let place = self.allocate(std::ptr::from_ref(init).cast(), Some(*name), Ty::Auto, value);
            context.env.bind(name.name, Operand::Place(Place::Private(place)));
        }
        let closure = Rc::new(Closure { lambda, context });
        if self.dry_runs == 0 && self.program.survey.lambdas.contains_key(&std::ptr::from_ref(&lambda.function)) {
            self.closures.push(Rc::clone(&closure));
        }
        Value::Closure(closure)
    }
}
