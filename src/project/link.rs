//! Finds the other unit that defines a function.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::area;
use super::discover::{Plan, Root};
use crate::preprocess::{File, HeaderName, Store};
use crate::source::nearby::{self, Distance};
use crate::source::{Symbol, suffix};

pub struct Linker<'a> {
    plan: &'a Plan,
    store: &'a Store<'a>,
    index: OnceLock<Index>,
    /// Those among the roots and the exporters.
    programs: OnceLock<Programs>,
}

/// The functions of some sources that have a `main`. `None` if one of those includes another source.
pub struct Programs(Option<FxHashSet<Symbol>>);

impl Programs {
    fn among<'f>(files: impl Iterator<Item = &'f Arc<File>> + Clone) -> Programs {
        let programs = files.map(|file| &file.survey).filter(|survey| survey.defines("main"));
        let is_source = |(_, header): &(u32, HeaderName)| suffix::is_source(Path::new(&*header.name));
        let is_whole = !programs.clone().flat_map(|it| &it.includes).any(is_source);
        Programs(is_whole.then(|| programs.flat_map(|it| it.functions.clone()).collect()))
    }

    fn may_define(&self, name: Symbol) -> bool {
        self.0.as_ref().is_none_or(|names| names.contains(&name))
    }
}

#[derive(Default)]
struct Index {
    /// The plan's roots come first, then these: the SYCL sources around named files.
    unlisted: Vec<Root>,
    /// The folders that hold a `main`.
    programs: FxHashSet<PathBuf>,
    definers: FxHashMap<Symbol, Vec<usize>>,
}

impl<'a> Linker<'a> {
    pub fn new(plan: &'a Plan, store: &'a Store<'a>) -> Linker<'a> {
        Linker { plan, store, index: OnceLock::new(), programs: OnceLock::new() }
    }

    /// The one source, clearly nearest to `caller`, that defines a function of this name.
    pub fn definer(&self, caller: &Root, name: Symbol) -> Option<&Root> {
        let candidates = self.definers(name).filter(|other| !Arc::ptr_eq(&other.file, &caller.file));
        let candidates =
            candidates.filter(|other| !caller.may_include(&other.file) && self.may_share_program(caller, other));
        match nearby::nearest(caller.file.folder(), candidates, |root| &root.file.path)[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether that source has a `main`. Most units ask, and most answers need no index.
    pub fn is_beside_main(&self, caller: &Root, name: Symbol) -> bool {
        let (plan, has_main) = (self.plan, |path: &Path| self.store.has_word(path, "main"));
        let closest = once(&plan.vicinity.programs, || Programs::among(self.open(self.closest(), has_main).iter()));
        let others = once(&self.programs, || {
            let exporters = self.open(plan.exporters.iter().cloned().collect(), has_main);
            Programs::among(plan.roots.iter().map(|root| &root.file).chain(&exporters))
        });
        (closest.may_define(name) || others.may_define(name))
            && self.definer(caller, name).is_some_and(|other| other.file.survey.defines("main"))
    }

    fn open(&self, paths: Vec<PathBuf>, is_wanted: impl Fn(&Path) -> bool + Sync) -> Vec<Arc<File>> {
        paths.par_iter().filter(|path| is_wanted(path)).filter_map(|path| self.store.open(path)).collect()
    }

    fn index(&self) -> &Index {
        once(&self.index, || self.build())
    }

    fn closest(&self) -> Vec<PathBuf> {
        self.surroundings().flat_map(|(_, sources)| sources).collect()
    }

    /// Each folder with a named file, and the sources closest to it.
    fn surroundings(&self) -> impl Iterator<Item = (&Path, Vec<PathBuf>)> {
        let folders: BTreeSet<&Path> = self.plan.named_files.iter().filter_map(|file| file.parent()).collect();
        folders.into_iter().map(|folder| (folder, area::closest_sources(folder, &self.store.tree)))
    }

    fn definers(&self, name: Symbol) -> impl Iterator<Item = &Root> {
        let index = self.index();
        let root = |at: &usize| self.plan.roots.get(*at).unwrap_or_else(|| &index.unlisted[at - self.plan.roots.len()]);
        index.definers.get(&name).into_iter().flatten().map(root)
    }

    /// One tree often holds many programs with the same names. Each has its own `main`.
    fn may_share_program(&self, caller: &Root, other: &Root) -> bool {
        if caller.file.survey.defines("main") && other.file.survey.defines("main") {
            return false;
        }
        let (ours, theirs) = (self.program(&caller.file), self.program(&other.file));
        let shares_header = || caller.includes.iter().any(|header| other.may_include(header));
        let distance = Distance::between(caller.file.folder(), &other.file.path);
        match (ours, theirs) {
            (Some(ours), Some(theirs)) if ours == theirs => true,
            (Some(_), Some(_)) => other.file.path.file_stem().is_some_and(|stem| {
                let is_its_header =
                    |header: &Arc<File>| header.path.file_stem() == Some(stem) && other.may_include(header);
                caller.includes.iter().any(is_its_header)
            }),
            _ => !distance.is_stranger() || self.plan.reports_on(&other.file) || shares_header(),
        }
    }

    /// The nearest folder, from the file's own upward, that holds a `main`.
    fn program(&self, file: &File) -> Option<&Path> {
        let folders = &self.index().programs;
        file.path.ancestors().find_map(|folder| folders.get(folder)).map(PathBuf::as_path)
    }

    fn build(&self) -> Index {
        let mut index = Index { unlisted: self.unlisted(), ..Index::default() };
        let all = || self.plan.roots.iter().chain(&index.unlisted);
        let sources = || all().enumerate().filter(|(_, root)| suffix::is_source(&root.file.path));
        let included: FxHashSet<usize> = sources().flat_map(|(_, root)| &root.includes).map(File::key).collect();
        for (at, root) in sources().filter(|(_, root)| !included.contains(&root.file.key())) {
            let parts = root.includes.iter().filter(|file| suffix::is_source(&file.path)).chain([&root.file]);
            for name in parts.flat_map(|file| &file.survey.functions) {
                let definers = index.definers.entry(*name).or_default();
                definers.extend(Some(at).filter(|at| definers.last() != Some(at)));
            }
        }
        let mains = index.definers.get(&Symbol::from("main")).into_iter().flatten();
        let listed = self.plan.roots.len();
        let root = |&at: &usize| self.plan.roots.get(at).unwrap_or_else(|| &index.unlisted[at - listed]);
        index.programs = mains.map(|at| root(at).file.folder().to_owned()).collect();
        index
    }

    /// They are read with the flags of the nearest listed source.
    fn unlisted(&self) -> Vec<Root> {
        let mut known: FxHashSet<usize> = self.plan.roots.iter().map(|root| root.file.key()).collect();
        let mut unlisted = Vec::new();
        for (folder, mut paths) in self.surroundings() {
            let Some(listed) = nearby::nearest(folder, self.plan.roots.iter(), |root| &root.file.path).pop() else {
                continue;
            };
            paths.extend(self.plan.exporters.iter().cloned());
            let files = self.open(paths, |_| true).into_iter().filter(|file| known.insert(file.key()));
            let root = |file| Root::new(file, Arc::clone(&listed.settings), listed.flags.clone(), self.store);
            unlisted.extend(files.map(root).filter(Root::is_sycl));
        }
        unlisted
    }
}

/// Parallel work runs other work while it waits, which may ask for the same, so no lock must be held.
fn once<T>(cell: &OnceLock<T>, work_out: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = work_out();
        cell.get_or_init(|| value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Configs, Databases};
    use crate::preprocess::Shelf;
    use crate::project::discover::Loader;
    use crate::project::named::Named;
    use crate::source::nearby::Tree;

    const MAIN: &str = "void k(); int main() { k(); }";
    const DEFINES: &str = "template <int N> void n::k(int a = f(1)) noexcept(true) { if (a) {} }";

    /// The file that the first one takes `k` from, when `path` is linted.
    fn definer(files: &[(&str, &str)], path: &str) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            std::fs::write(top.join(name), format!("#include <sycl/sycl.hpp>\n{text}")).unwrap();
        }
        let configs = Arc::new(Configs::new(None, &Default::default()).unwrap());
        let (shelf, named) = (Shelf::default(), Named::find(&[top.join(path)], &Default::default(), false, &configs));
        let store = Store::new(&shelf, Tree::around(named.folders()));
        let mut loader = Loader {
            store: &store,
            configs: &configs,
            named: &named,
            databases: Databases::new(None).unwrap(),
            vicinity: Arc::default(),
        };
        let plan = Plan::new(&named, false, &mut loader, &mut Vec::new());
        let caller = plan.roots.iter().find(|root| root.file.path.ends_with(files[0].0)).unwrap();
        let linker = Linker::new(&plan, &store);
        Some(linker.definer(caller, "k".into())?.file.path.strip_prefix(&top).unwrap().display().to_string())
    }

    #[test]
    fn the_clearly_nearest_definition_is_linked() {
        let files =
            [("a/main.cpp", MAIN), ("a/k.cpp", DEFINES), ("a/old/k.cpp", DEFINES), ("a/s.cpp", "static void k() {}")];
        assert_eq!(definer(&files, "").unwrap(), "a/k.cpp");
        assert_eq!(definer(&files, "a/main.cpp").unwrap(), "a/k.cpp");
        assert_eq!(definer(&[("host/main.cpp", MAIN), ("device/k.cpp", DEFINES)], "").unwrap(), "device/k.cpp");
        assert_eq!(definer(&[("main.cpp", MAIN), ("one.cpp", DEFINES), ("two.cpp", DEFINES)], ""), None);
    }

    #[test]
    fn another_program_is_linked_only_through_its_header() {
        let other =
            [("b/main.cpp", MAIN), ("b/k.cpp", &format!("#include \"k.h\"\n{DEFINES}")), ("b/k.h", "void k();")];
        assert_eq!(definer(&[&[("a/main.cpp", MAIN)], &other[..]].concat(), ""), None);
        let borrower = format!("#include \"../b/k.h\"\n{MAIN}");
        assert_eq!(definer(&[&[("a/main.cpp", &*borrower)], &other[..]].concat(), "").unwrap(), "b/k.cpp");
    }
}
