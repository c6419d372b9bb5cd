//! Which functions can lead to which, as far as the names that they mention tell.

use rustc_hash::FxHashSet;

use super::mention::Mention;
use super::{Body, FunctionKey, Survey};
use crate::sema::Index;
use crate::source::{FileId, Symbol};
use crate::syntax::ast::Item;

impl<'a> Survey<'a> {
    /// Given a flag for each body, sets it for all that may call one that has it.
    pub(super) fn with_callers(&self, index: &Index, mut flags: Vec<bool>) -> Vec<bool> {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<usize> = (0..flags.len()).filter(|&at| flags[at]).collect();
        while let Some(callee) = pending.pop() {
            let Body { function, scope, .. } = self.bodies[callee];
            let (name, accepted) = (self.bodies[callee].name(), Mention::accepted_by(index, function, scope));
            let callers = self.callers.get(&name).filter(|_| seen.insert((name, accepted)));
            for &(caller, mention) in callers.into_iter().flatten() {
                if mention.meets(accepted) && !std::mem::replace(&mut flags[caller], true) {
                    pending.push(caller);
                }
            }
        }
        flags
    }

    /// The functions whose run may read something in a file that comes after all others: its own, the other methods of
    /// their classes, those that use what it defines or a global that it sets, and the callers of all those.
    pub fn touched_by(&self, index: &Index, items: &'a [Item], file: FileId) -> FxHashSet<FunctionKey> {
        let is_own = |body: &Body| body.function.loc.site.file == file;
        let methods = self.bodies.iter().filter(|body| is_own(body) && index.class(body.scope).is_some());
        let (classes, mut names) = (methods.map(|body| body.scope).collect::<FxHashSet<_>>(), FxHashSet::default());
        self.list_names(items, file, &mut names);
        let is_touched = |body: &Body| {
            is_own(body) || classes.contains(&body.scope) || body.mentions.keys().any(|name| names.contains(name))
        };
        let flags = self.with_callers(index, self.bodies.iter().map(is_touched).collect());
        self.bodies.iter().zip(flags).filter(|(_, is_set)| *is_set).map(|(it, _)| it.function as FunctionKey).collect()
    }

    fn list_names(&self, items: &[Item], file: FileId, names: &mut FxHashSet<Symbol>) {
        let is_set = |name| self.assignments_to(name).iter().any(|it| it.function.loc.site.file == file);
        for item in items {
            let (name, is_variable) = match item {
                Item::Namespace { items, .. } => {
                    self.list_names(items, file, names);
                    continue;
                }
                Item::Variable(variable) => (variable.name, !variable.ty.is_const),
                Item::Class(class) => (class.name.last().ident, false),
                _ => continue,
            };
            names.extend((name.loc.site.file == file || is_variable && is_set(name.name)).then_some(name.name));
        }
    }
}
