//! The part of a unit that a run on single files reports on. The functions that read nothing of it need not be run.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::Options;
use super::edits::no_longer_set;
use crate::inventory::Reported;
use crate::preprocess::{File, Store};
use crate::project::discover::{Plan, Root};
use crate::source::{Symbol, suffix};

pub struct Narrower<'a> {
    plan: &'a Plan,
    store: &'a Store<'a>,
    options: &'a Options,
    /// The functions that the sources of the plan define.
    defined: OnceLock<FxHashSet<Symbol>>,
    no_longer_set: OnceLock<Option<Vec<Symbol>>>,
}

impl<'a> Narrower<'a> {
    pub fn new(plan: &'a Plan, store: &'a Store<'a>, options: &'a Options) -> Narrower<'a> {
        Narrower { plan, store, options, defined: OnceLock::new(), no_longer_set: OnceLock::new() }
    }

    /// For a unit that reads these files. `None` if all its functions are to be run.
    pub fn reported(&self, root: &Root, read: &[Arc<File>]) -> Option<Reported<'_>> {
        let Narrower { plan, store, options, .. } = *self;
        let reported = || read.iter().filter(|file| plan.reports_on(file));
        let is_narrow = reported().count() < read.len() && reported().all(|file| plan.named_files.contains(&file.path));
        if !is_narrow || options.runs_all_functions {
            return None;
        }
        let no_longer_set = if options.blames_edits { self.no_longer_set()? } else { &[] };
        let source = plan.reports_on(&root.file).then(|| store.id(&root.file));
        // A function of a header may reach a reported file through another source.
        let linked = (plan.roots.len() > 1 || source.is_none()).then(|| self.defined());
        let files = reported().map(|file| store.id(file)).collect();
        Some(Reported { files, source, linked, no_longer_set })
    }

    fn defined(&self) -> &FxHashSet<Symbol> {
        let sources = || self.plan.roots.iter().flat_map(Root::files).filter(|file| suffix::is_source(&file.path));
        self.defined.get_or_init(|| sources().flat_map(|file| file.survey.functions.iter().copied()).collect())
    }

    /// `None` if an edit of a named file may have caused a fault in code that has no tie to it.
    fn no_longer_set(&self) -> Option<&[Symbol]> {
        let files = || self.plan.named_files.iter().filter_map(|path| self.store.open(path));
        let names = |file: Arc<File>| no_longer_set(&file.path, &self.store.sources.file(self.store.id(&file)).text);
        self.no_longer_set.get_or_init(|| Some(files().map(names).collect::<Option<Vec<_>>>()?.concat())).as_deref()
    }
}
