//! The part of a unit that a run on single files reports on. The functions that read nothing of it need not be run.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::Options;
use super::edits::spares_others;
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
    is_blameless: OnceLock<bool>,
}

impl<'a> Narrower<'a> {
    pub fn new(plan: &'a Plan, store: &'a Store<'a>, options: &'a Options) -> Narrower<'a> {
        Narrower { plan, store, options, defined: OnceLock::new(), is_blameless: OnceLock::new() }
    }

    /// For a unit that reads these files. `None` if all its functions are to be run.
    pub fn reported(&self, root: &Root, read: &[Arc<File>]) -> Option<Reported<'_>> {
        let Narrower { plan, store, options, .. } = *self;
        let reported = || read.iter().filter(|file| plan.reports_on(file));
        let is_narrow = reported().count() < read.len() && reported().all(|file| plan.named_files.contains(&file.path));
        if !is_narrow || options.runs_all_functions || options.blames_edits && !self.is_blameless() {
            return None;
        }
        // Such a unit is there as a user of the reported files, and may reach them through another.
        let linked = (!plan.reports_on(&root.file)).then(|| self.defined());
        Some(Reported { files: reported().map(|file| store.id(file)).collect(), linked })
    }

    fn defined(&self) -> &FxHashSet<Symbol> {
        let sources = || self.plan.roots.iter().flat_map(Root::files).filter(|file| suffix::is_source(&file.path));
        self.defined.get_or_init(|| sources().flat_map(|file| file.survey.functions.iter().copied()).collect())
    }

    /// Whether no edit of a named file can have caused a fault in code that has no tie to it.
    fn is_blameless(&self) -> bool {
        let files = || self.plan.named_files.iter().filter_map(|path| self.store.open(path));
        let spares = |file: Arc<File>| spares_others(&file.path, &self.store.sources.file(self.store.id(&file)).text);
        *self.is_blameless.get_or_init(|| files().all(spares))
    }
}
