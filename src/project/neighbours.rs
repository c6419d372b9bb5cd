//! The sources that give a named file its context: those that include it or launch its device code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::area::{self, Area, Areas};
use super::discover::{Loader, Root};
use super::interface::macros_if_interface;
use crate::limits::{MAX_AREA_ENTRIES, MAX_USERS};
use crate::preprocess::{File, MarkKind, Store};
use crate::source::nearby::Distance;
use crate::source::path::shown;
use crate::source::suffix;

#[derive(Default)]
pub struct Context {
    /// To be analysed, as evidence in a named file may come from them.
    pub users: Vec<Root>,
    /// To be linked, if they define device code that a named file calls.
    pub exporters: BTreeSet<PathBuf>,
    /// The named files whose users a limit kept out, each with the reason.
    pub cut_short: Vec<(Root, String)>,
}

pub fn context(named: &[&Root], linted: &[Root], areas: &mut Areas, loader: &mut Loader) -> Context {
    let (mut context, tree) = (Context::default(), &loader.store.tree);
    let mut parts: Vec<Root> = named.iter().filter(|root| needs_users(root)).map(|&root| root.clone()).collect();
    let mut seen: BTreeSet<usize> = named.iter().map(|root| root.file.key()).collect();
    while !parts.is_empty() {
        let mut by_folder: BTreeMap<&Path, Vec<&Root>> = BTreeMap::new();
        parts.iter().for_each(|part| by_folder.entry(part.file.folder()).or_default().push(part));
        let mut next = Vec::new();
        for (folder, parts) in by_folder {
            let mut neighbours = candidates(folder, &parts, &areas.around(folder, tree), loader);
            neighbours.sort_by_cached_key(|neighbour| Distance::between(folder, &neighbour.file.path));
            for part in parts {
                let mut users = users(part, &neighbours, loader.store);
                let farther = users.split_off(users.len().min(MAX_USERS));
                let named_users = linted.iter().filter(|other| other.may_include(&part.file));
                let known = users.iter().copied().chain(named_users);
                let reason = past_the_nearest(part, &farther, loader).or_else(|| unsought(part, known, areas, loader));
                context.cut_short.extend(reason.map(|reason| (part.clone(), reason)));
                for user in users.into_iter().filter(|user| seen.insert(user.file.key())) {
                    // The launch may lie one unit further on.
                    next.extend((!launches(user) && exports(user)).then(|| user.clone()));
                    context.users.push(user.clone());
                }
            }
        }
        parts = next;
    }
    for root in named.iter().copied().chain(&context.users) {
        if root.files().any(|file| file.survey.exports_device_code) {
            context
                .exporters
                .extend(areas.around(root.file.folder(), tree).exporters().into_iter().map(Path::to_owned));
        }
    }
    context
}

/// The reason for a gap, if some of these users are not linted for their own sake.
fn past_the_nearest(part: &Root, farther: &[&Root], loader: &Loader) -> Option<String> {
    // Callers are sought by a loose match, which takes in every source with a `run` of its own.
    let is_user = |user: &&&Root| {
        let source = loader.store.sources.file(loader.store.id(&user.file));
        let mut words = source.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        user.may_include(&part.file)
            || words.any(|word| part.file.survey.defines(word) && !user.file.survey.defines(word))
    };
    let paths = farther.iter().filter(is_user).map(|user| user.file.path.as_path());
    let left_out: Vec<_> = paths.filter(|path| !loader.named.covers(path)).collect();
    let common =
        left_out.first()?.ancestors().skip(1).find(|folder| left_out.iter().all(|it| it.starts_with(folder)))?;
    Some(format!(
        "it was checked in the nearest {MAX_USERS} sources that use it, and not in the other {}; add `{}` to the paths",
        left_out.len(),
        shown(common)
    ))
}

/// The reason for a gap, if the launch of a file's device code may lie where the search for users did not go.
fn unsought<'a>(
    part: &Root,
    mut users: impl Iterator<Item = &'a Root>,
    areas: &Areas,
    loader: &Loader,
) -> Option<String> {
    let is_shared = suffix::is_header(&part.file.path) || exports(part);
    let awaits_launch = is_shared && part.file.survey.has_device_code() && !users.any(launches);
    let too_large = areas.too_large(part.file.folder()).filter(|top| awaits_launch && !loader.named.covers(top))?;
    Some(format!(
        "no source nearby launches its kernels, and `{}` was not searched, as it holds over {} files and folders; \
         add it, or the sources that use this file, to the paths",
        shown(too_large),
        MAX_AREA_ENTRIES
    ))
}

/// The SYCL sources that may use one of `parts`, in path order.
fn candidates(folder: &Path, parts: &[&Root], area: &Area, loader: &mut Loader) -> Vec<Root> {
    let exporting = || parts.iter().filter(|part| exports(part));
    let declarations = exporting().flat_map(|part| &part.includes).filter(|file| file.survey.exports_device_code);
    let included = parts.iter().map(|part| &part.file).chain(declarations).map(|file| file.path.as_path());
    let mut paths: BTreeSet<PathBuf> = area.including(included).into_iter().map(Path::to_owned).collect();
    // A caller close by may declare the function itself.
    paths.extend(exporting().next().into_iter().flat_map(|_| area::closest_sources(folder, &loader.store.tree)));
    if paths.is_empty() && parts.iter().any(|part| suffix::is_header(&part.file.path)) {
        let forces_includes = |path: &&Path| loader.flags(path).iter().any(|flags| !flags.forced_includes.is_empty());
        paths.extend(area.sources().filter(forces_includes).map(Path::to_owned));
    }
    // In a library of headers alone, one may count on what its includer has declared.
    if paths.is_empty() {
        let kernels = parts.iter().filter(|part| part.file.survey.has_device_code());
        paths.extend(kernels.flat_map(|part| area.headers_including(&part.file.path)).map(Path::to_owned));
    }
    let mut roots = loader.roots(paths.into_iter().collect());
    roots.retain(Root::is_sycl);
    roots
}

fn users<'a>(part: &Root, neighbours: &'a [Root], store: &Store) -> Vec<&'a Root> {
    let mut users: Vec<_> =
        neighbours.iter().filter(|user| user.may_include(&part.file) || calls(user, part, store)).collect();
    let source = store.sources.file(store.id(&part.file));
    if let Some(macros) = macros_if_interface(&source.text) {
        // One unit is enough to read the declarations in.
        let smallest = users.iter().map(|user| (user.includes.len(), user.file.key())).min_by_key(|&(size, _)| size);
        let others = |user: &'a Root| user.files().filter(|file| !Arc::ptr_eq(file, &part.file));
        let is_affected = |user: &'a Root| others(user).any(|file| mentions(file, &macros, store));
        users.retain(|user| smallest.is_some_and(|(_, key)| key == user.file.key()) || is_affected(user));
    }
    users
}

fn mentions(file: &File, names: &[impl Deref<Target = str>], store: &Store) -> bool {
    let source = store.sources.file(store.id(file));
    names.iter().any(|name| source.text.contains(&**name))
}

fn needs_users(root: &Root) -> bool {
    let is_original = suffix::is_cuda(&root.file.path) && suffix::is_source(&root.file.path) && !root.is_sycl();
    !is_original && !root.file.survey.defines("main")
}

fn exports(root: &Root) -> bool {
    let is_own_header = |file: &&Arc<File>| file.path.file_stem() == root.file.path.file_stem();
    let mut own = root.includes.iter().filter(is_own_header).chain([&root.file]);
    suffix::is_source(&root.file.path) && own.any(|file| file.survey.exports_device_code)
}

fn has_launch(file: &File) -> bool {
    file.survey.marks(0..u32::MAX).iter().any(|mark| mark.kind == MarkKind::Launch)
}

fn launches(root: &Root) -> bool {
    root.files().any(|file| has_launch(file))
}

fn calls(user: &Root, part: &Root, store: &Store) -> bool {
    let mut callers = user.includes.iter().filter(|file| has_launch(file)).chain([&user.file]);
    exports(part)
        && (launches(user) || exports(user))
        && callers.any(|file| mentions(file, &part.file.survey.functions, store))
}
