//! One of the two programs: its units with the libraries' models, and its entry points.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::coverage::Cause;
use crate::exec::exact::{self, Entry, InMemory, Linked};
use crate::ir::program::WholeProgram;
use crate::sema::{Index, Precision, ScopeId};
use crate::source::{FileId, Sources, Symbol};
use crate::syntax::ast::{Function, Path, Unit};
use crate::syntax::visit::{self, Visit};

/// The headers of one dialect, parsed.
pub struct Models {
    pub unit: Unit,
    pub file: FileId,
}

/// A function that other units may call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Export {
    pub name: Symbol,
    /// Its own source uses it too.
    pub is_inner: bool,
}

pub struct Side<'a> {
    index: Index<'a>,
    /// The first is that of the unit with the entry points.
    globals: Vec<ScopeId>,
    models: ScopeId,
    model_file: FileId,
    pub sources: &'a Sources,
    in_memory: RefCell<InMemory>,
}

/// The names that functions use, other than their own.
#[derive(Default)]
struct Mentions(FxHashSet<Symbol>, Option<Symbol>);

impl<'a> Visit<'a> for Mentions {
    fn path(&mut self, path: &'a Path) {
        self.0.extend(Some(path.unqualified()).filter(|&name| Some(name) != self.1));
        visit::walk_path(self, path);
    }
}

fn name_of(function: &Function) -> Symbol {
    function.name.unqualified()
}

impl<'a> Side<'a> {
    pub fn new(models: &'a Models, units: &'a [Arc<Unit>], sources: &'a Sources) -> Side<'a> {
        let mut index = Index::default();
        let scope = index.add_unit(&models.unit);
        let globals = units.iter().map(|unit| index.add_unit(unit)).collect();
        Side { index, globals, models: scope, model_file: models.file, sources, in_memory: RefCell::default() }
    }

    /// The first unit's functions that host code in another unit could call.
    fn exported(&self) -> impl Iterator<Item = (&'a Function, ScopeId)> {
        let is_for_device =
            |it: &Function| it.attributes.iter().any(|it| it.name == "__global__" || it.name == "__device__");
        self.index.functions().iter().copied().filter(move |&(function, scope)| {
            function.body.is_some()
                && !function.is_static
                && !is_for_device(function)
                && function.template.iter().all(|param| param.is_type && !param.is_pack)
                && self.index.is_namespace(scope)
                && self.index.ancestors(scope).last() == self.globals.first().copied()
        })
    }

    /// Those that are written in a file. One that the file itself uses is a helper, which may count on its callers,
    /// unless a header declares it.
    pub fn exports(&self, file: FileId) -> Vec<Export> {
        let mut mentions = Mentions::default();
        for (function, _) in self.index.functions().iter().filter(|(function, _)| function.loc.site.file == file) {
            mentions.1 = Some(name_of(function));
            function.body.iter().for_each(|body| mentions.block(body));
        }
        let own = self.exported().filter(|(function, _)| function.loc.site.file == file);
        let mut names: Vec<Symbol> = own.map(|(function, _)| name_of(function)).collect();
        names.sort_unstable();
        names.dedup();
        let is_declared =
            |name| self.index.named(name).iter().any(|(it, _)| it.body.is_none() && it.loc.site.file != file);
        let exports = names.into_iter().map(|name| Export { name, is_inner: mentions.0.contains(&name) });
        exports.filter(|it| !it.is_inner || is_declared(it.name)).collect()
    }

    /// The overloads of a name, in the order of their definitions. A template comes with floats and with doubles.
    pub(super) fn entries(&self, name: Symbol) -> Vec<Entry<'a>> {
        let instances =
            |(function, scope): (&'a Function, ScopeId)| {
                let elements = [Precision::Single, Precision::Double]
                    .into_iter()
                    .take(if function.template.is_empty() { 1 } else { 2 });
                elements.map(move |element| Entry { function, scope, element })
            };
        self.exported().filter(|(function, _)| name_of(function) == name).flat_map(instances).collect()
    }

    pub(super) fn trace(&self, entry: &Entry<'a>) -> Result<WholeProgram, Cause> {
        let Side { index, globals, models, model_file, sources, in_memory } = self;
        exact::trace(
            Linked { index, globals, models: *models, model_file: *model_file, sources },
            entry,
            &mut in_memory.borrow_mut(),
        )
    }
}
