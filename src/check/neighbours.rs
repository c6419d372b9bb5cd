//! The sources near a named file that give it its context: those that include it or launch its device code.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::{Root, roots_of};
use crate::config::Databases;
use crate::preprocess::{File, MarkKind, Store};
use crate::source::{nearby, suffix, walk};

/// A larger folder is no neighbourhood.
const MAX_ENTRIES: usize = 5000;
/// Units analysed for the sake of one named file.
const MAX_USERS: usize = 128;

/// The sources in ever wider folders around `folder`.
pub fn rings(folder: &Path) -> impl Iterator<Item = (&Path, Vec<PathBuf>)> {
    nearby::surroundings(folder).into_iter().map_while(move |ring| Some((ring, sources_in(ring, ring == folder)?)))
}

fn sources_in(folder: &Path, is_innermost: bool) -> Option<Vec<PathBuf>> {
    let beside = || is_innermost.then(|| walk::sample(folder, Some(1), MAX_ENTRIES).collect());
    let mut files = walk::if_small(folder, MAX_ENTRIES).or_else(beside)?;
    files.retain(|path| suffix::is_source(path));
    Some(files)
}

/// For each `asked` file that is only part of a program, its users in the nearest folder that has any.
pub fn context(roots: &[Root], asked: &FxHashSet<&Path>, store: &Store, databases: &mut Databases) -> Vec<Root> {
    let mut by_folder: FxHashMap<&Path, Vec<&Root>> = FxHashMap::default();
    for root in roots.iter().filter(|root| asked.contains(&*root.file.path) && needs_context(root)) {
        by_folder.entry(root.file.folder()).or_default().push(root);
    }
    let mut by_folder: Vec<_> = by_folder.into_iter().collect();
    by_folder.sort_by_key(|(folder, _)| *folder);
    let mut context = Vec::new();
    for (folder, mut parts) in by_folder {
        for (ring, sources) in rings(folder) {
            let files = sources.par_iter().filter_map(|path| store.open(path)).collect();
            let mut neighbours = roots_of(files, store, databases);
            neighbours.retain(Root::is_sycl);
            let mut users = FxHashSet::default();
            parts.retain(|part| {
                let found: Vec<_> = neighbours.iter().filter(|user| uses(user, part, store)).take(MAX_USERS).collect();
                users.extend(found.iter().map(|user| user.file.key()));
                // Sources are included from close by, if at all.
                found.is_empty() && (!suffix::is_source(&part.file.path) || (ring == folder && exports(part)))
            });
            context.extend(neighbours.into_iter().filter(|neighbour| users.contains(&neighbour.file.key())));
            if parts.is_empty() {
                break;
            }
        }
    }
    context
}

fn needs_context(root: &Root) -> bool {
    let is_original = suffix::is_cuda(&root.file.path) && suffix::is_source(&root.file.path) && !root.is_sycl();
    !is_original && !root.file.survey.defines("main")
}

fn exports(root: &Root) -> bool {
    let is_own_header = |file: &&Arc<File>| file.path.file_stem() == root.file.path.file_stem();
    root.includes.iter().filter(is_own_header).chain([&root.file]).any(|file| file.survey.exports_device_code)
}

fn uses(user: &Root, part: &Root, store: &Store) -> bool {
    let launches = || user.file.survey.marks(0..u32::MAX).iter().any(|mark| mark.kind == MarkKind::Launch);
    let calls = || {
        let source = store.sources.file(store.id(&user.file));
        part.file.survey.functions.iter().any(|name| source.text.contains(name.as_str()))
    };
    user.may_include(&part.file) || (suffix::is_source(&part.file.path) && exports(part) && launches() && calls())
}
