//! Looks for a CUDA original in plain sight of a port.

use std::path::{Path, PathBuf};

use crate::compare::names::{neutral, stem};
use crate::limits::MOST_SIGHTED;
use crate::source::{read_text, suffix};

/// What SYCLomatic leaves in its output folder.
const RECORD: &str = "MainSourceFiles.yaml";

/// The folder of the original of a source: where SYCLomatic read it, beside the source, or beside its folder.
pub fn in_plain_sight(port: &Path) -> Option<PathBuf> {
    let (folder, own_stem) = (port.parent()?, stem(port));
    let holds_twin = |folder: &&Path| cuda_sources(folder).any(|path| stem(&path) == own_stem);
    let beside = || folder.ancestors().take(2).find(holds_twin).map(Path::to_owned);
    folder.ancestors().take(3).find_map(recorded).or_else(beside).or_else(|| sibling(folder))
}

/// In path order.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().take(MOST_SIGHTED).flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn cuda_sources(folder: &Path) -> impl Iterator<Item = PathBuf> {
    entries(folder).into_iter().filter(|path| path.extension() == Some("cu".as_ref()) && path.is_file())
}

/// The folder that holds all the CUDA sources which a record names, and which are still there.
fn recorded(folder: &Path) -> Option<PathBuf> {
    let record = Some(folder.join(RECORD)).filter(|path| path.is_file()).and_then(|path| read_text(&path).ok())?;
    let values = record.lines().filter_map(|line| Some(line.split_once("MainSourceFile:")?.1.trim()));
    let paths = values.map(|value| folder.join(value.trim_matches(['\'', '"']))).filter(|path| suffix::is_cuda(path));
    let folders = paths.filter_map(|path| Some(path.canonicalize().ok()?.parent()?.to_owned()));
    folders.reduce(|a, b| a.ancestors().find(|above| b.starts_with(above)).unwrap_or(&a).to_owned())
}

/// `scan-cuda` beside `scan-sycl`, or `cuda` beside any folder.
fn sibling(folder: &Path) -> Option<PathBuf> {
    let name = |path: &Path| neutral(&path.file_name().unwrap_or_default().to_string_lossy());
    let (others, own) = (entries(folder.parent()?), name(folder));
    let named = |wanted: &str| {
        others.iter().find(|other| *other != folder && name(other) == wanted && cuda_sources(other).next().is_some())
    };
    [&own, "", "original"].into_iter().find_map(named).cloned()
}
