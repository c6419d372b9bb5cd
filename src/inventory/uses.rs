//! The names that a function uses. For most functions of a header that is all there is to list, and the same in every unit.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mention::{Mention, Surroundings};
use crate::sema::{Index, ScopeId};
use crate::source::Symbol;
use crate::syntax::ast::Function;

#[derive(Clone, Debug, Default)]
pub struct Uses {
    pub mentions: FxHashMap<Symbol, Mention>,
    pub called: Vec<Symbol>,
    /// The names that are used and not called.
    pub taken: Vec<Symbol>,
    /// The number of expressions.
    pub size: usize,
    pub commands: bool,
    /// The calls of methods that are commands if their object is a queue, with the object's name.
    pub transfers: Vec<(Symbol, Option<Symbol>)>,
    /// The variables, parameters and functions that are declared with a queue's or a handler's type.
    pub queues: Vec<Symbol>,
    pub surroundings: Surroundings,
}

impl Uses {
    /// Those that some unit has [shared](Uses::share), if they hold in this one.
    pub fn shared(function: &Function, index: &Index, scope: ScopeId) -> Option<Arc<Uses>> {
        function.derived.get::<Arc<Uses>>().filter(|uses| uses.surroundings.are_alike_in(index, scope)).cloned()
    }

    pub fn share(mut self, function: &Function) -> Arc<Uses> {
        for names in [&mut self.called, &mut self.taken] {
            names.sort_unstable_by_key(|name| name.address());
            names.dedup();
        }
        let uses = Arc::new(self);
        function.derived.get_or_init(|| Arc::clone(&uses));
        uses
    }
}
