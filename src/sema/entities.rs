//! What one name is declared as.

use std::ops::Deref;
use std::rc::Rc;

use super::{Entity, ScopeId};
use crate::syntax::ast::Function;

/// Each with the scope that declares it.
pub type Functions<'a> = Rc<[(&'a Function, ScopeId)]>;

/// A copy is cheap, and so is one of the functions among them, which every call needs.
#[derive(Clone)]
pub struct Entities<'a>(Rc<(Box<[Entity<'a>]>, Functions<'a>)>);

impl<'a> Entities<'a> {
    pub fn new(entities: &[Entity<'a>]) -> Entities<'a> {
        Entities(Rc::new((entities.into(), functions(entities).collect())))
    }

    pub fn functions(&self) -> &Functions<'a> {
        &self.0.1
    }
}

impl<'a> Deref for Entities<'a> {
    type Target = [Entity<'a>];

    fn deref(&self) -> &[Entity<'a>] {
        &self.0.0
    }
}

pub fn functions<'e, 'a>(entities: &'e [Entity<'a>]) -> impl Iterator<Item = (&'a Function, ScopeId)> + Clone + 'e {
    entities.iter().filter_map(|entity| match *entity {
        Entity::Function(function, scope) => Some((function, scope)),
        _ => None,
    })
}
