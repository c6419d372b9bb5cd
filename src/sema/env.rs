//! The scopes of blocks and templates, inside those that the index holds.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::{ClassType, ScopeId, Value};
use crate::source::Symbol;

const BUCKETS: usize = 8;

/// Local names and template parameters, innermost first. A copy is cheap, and is how a scope is left or captured.
#[derive(Clone, Debug)]
pub struct Env<T> {
    buckets: [Bindings<T>; BUCKETS],
    count: u32,
}

#[derive(Clone, Debug)]
struct Bindings<T>(Option<Rc<(Symbol, T, Bindings<T>)>>);

/// Where names are looked up.
#[derive(Clone, Debug)]
pub struct Context<'a, V: Value<'a>> {
    pub env: Env<V::Local>,
    pub scope: ScopeId,
    pub class: Option<Rc<ClassType<'a, V>>>,
    pub this: Option<V::Object>,
}

impl<T> Default for Env<T> {
    fn default() -> Env<T> {
        Env { buckets: [const { Bindings(None) }; BUCKETS], count: 0 }
    }
}

impl<T> Env<T> {
    pub fn bind(&mut self, name: Symbol, bound: T) {
        self.count += 1;
        let bucket = &mut self.buckets[bucket_of(name)];
        bucket.0 = Some(Rc::new((name, bound, Bindings(bucket.0.take()))));
    }

    pub fn get(&self, name: Symbol) -> Option<&T> {
        let innermost = self.buckets[bucket_of(name)].0.as_deref();
        let mut bindings = std::iter::successors(innermost, |(_, _, outer)| outer.0.as_deref());
        bindings.find(|(bound, ..)| *bound == name).map(|(_, bound, _)| bound)
    }

    /// What a look-up may cost, in expressions; nothing in code that people write.
    pub fn search_cost(&self) -> u32 {
        self.count / 4096 * 32
    }
}

fn bucket_of(name: Symbol) -> usize {
    FxBuildHasher.hash_one(name) as usize % BUCKETS
}

impl<'a, V: Value<'a>> Context<'a, V> {
    pub fn at(scope: ScopeId) -> Self {
        Context { env: Env::default(), scope, class: None, this: None }
    }

    pub fn inside(class: &Rc<ClassType<'a, V>>) -> Self {
        Context { env: class.env.clone(), scope: class.scope, class: Some(Rc::clone(class)), this: None }
    }
}
