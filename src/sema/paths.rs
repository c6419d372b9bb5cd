//! What each written name was found to be. That depends on the index alone, so all the roots of a unit share it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Entities, Entity, External, Index, Resolution, ScopeId};
use crate::source::Symbol;
use crate::syntax::ast::Path;

/// A [`Resolution`] that is cheap to copy.
#[derive(Clone)]
pub enum Found<'a> {
    Project(Entities<'a>, usize),
    External(Rc<External>),
}

#[derive(Default)]
pub struct Paths<'a> {
    /// Each with the round in which it was last asked for.
    found: FxHashMap<(ScopeId, *const Path), (Found<'a>, u32)>,
    /// By the address of their list in the index.
    entities: FxHashMap<usize, Entities<'a>>,
    round: u32,
    names: Vec<Symbol>,
}

impl<'a> Paths<'a> {
    /// `models` is the scope of the headers that stand for the libraries.
    pub(super) fn find(
        &mut self,
        index: &Index<'a>,
        scope: ScopeId,
        path: &Path,
        models: Option<ScopeId>,
    ) -> Found<'a> {
        let Paths { found, entities, round, names } = self;
        let mut project = |listed: &[Entity<'a>], segment| {
            let shared = entities.entry(listed.as_ptr().addr()).or_insert_with(|| Entities::new(listed));
            Found::Project(shared.clone(), segment)
        };
        let mut look_up = || match index.lookup(scope, path) {
            Resolution::Project { entities, segment } => project(entities, segment),
            Resolution::External(name)
                if let Some((entities, after)) = models.and_then(|models| index.modelled(models, &name))
                    && let Some(segment) = path.segments.len().checked_sub(after + 1) =>
            {
                project(entities, segment)
            }
            Resolution::External(name) => Found::External(Rc::new(name)),
        };
        let (found, asked) = found.entry((scope, path)).or_insert_with(|| (look_up(), u32::MAX));
        if std::mem::replace(asked, *round) != *round {
            names.extend(path.segments.iter().map(|segment| segment.ident.name));
        }
        found.clone()
    }

    /// The names in the paths that were asked for since this was last called.
    pub fn take_names(&mut self) -> Vec<Symbol> {
        self.round += 1;
        std::mem::take(&mut self.names)
    }
}
