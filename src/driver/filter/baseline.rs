//! The file of advisories that a project has accepted for now.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::identity::{self, Entry, Identity};
use crate::config::in_canonical_folder;
use crate::config::text::{self, Mistake};
use crate::source::path::shown;

/// It tells a baseline from a JSON report or a record, which have `advisories` too.
const FORMAT: &str = "sycl-lint baseline";
/// Every later release must read this version, and match it the same way.
const VERSION: u64 = 1;

pub struct Baseline {
    /// Where the paths of its entries start.
    pub folder: PathBuf,
    pub entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Deserialize)]
struct Body {
    advisories: Vec<Entry>,
}

/// Whether a file says that it is a baseline, of whatever version.
pub fn is_baseline(path: &Path) -> bool {
    let json = text::read(path).ok().and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    json.is_some_and(|json| json["format"] == FORMAT)
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        ensure!(path.exists(), "the baseline {} does not exist; --write-baseline makes one", shown(path));
        let text = text::read(path)?;
        let mistake = |error: serde_json::Error| {
            let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let problem = error.to_string();
            let message = format!("not a valid baseline: {}", problem.split(" at line ").next().unwrap_or_default());
            Mistake::new(path, &text, line_start + error.column().saturating_sub(1), &message)
        };
        let (header, name) = (serde_json::from_str::<Header>(&text).map_err(mistake)?, shown(path));
        match header.version {
            Some(VERSION) if header.format.as_deref() == Some(FORMAT) => {}
            Some(newer) if newer > VERSION => {
                bail!("the baseline {name} has version {newer}, newer than this release's {VERSION}; upgrade sycl-lint")
            }
            _ => bail!("{name} is not a baseline of sycl-lint"),
        }
        let entries = serde_json::from_str::<Body>(&text).map_err(mistake)?.advisories;
        Ok(Baseline { entries, ..Baseline::empty(path)? })
    }

    /// The file that is about to be replaced. Anything but a baseline that can be read is refused, so none is lost.
    pub fn to_replace(path: &Path) -> Result<Baseline> {
        let is_blank = !path.exists() || text::read(path)?.trim().is_empty();
        let baseline = if is_blank { Baseline::empty(path) } else { Baseline::read(path) };
        baseline.with_context(|| format!("{} was not written", path.display()))
    }

    fn empty(path: &Path) -> Result<Baseline> {
        let path = in_canonical_folder(path).context("cannot find its folder")?;
        Ok(Baseline { folder: path.parent().unwrap_or(&path).to_owned(), entries: Vec::new() })
    }

    /// The file's new text: `found`, and the old entries of the files and rules that this run has not `checked`.
    pub fn updated(mut self, found: Vec<Identity>, checked: impl Fn(&Path, &str) -> bool) -> Result<String> {
        let is_kept = |old: &Entry| self.folder.join(&old.path).canonicalize().is_ok_and(|it| !checked(&it, &old.rule));
        self.entries.retain(is_kept);
        let added = identity::unrecognised(&self.entries, found, &self.folder);
        self.entries.extend(added.into_iter().map(|place| place.entry));
        self.entries.sort();
        // One line each, with no line numbers, so that a diff shows what was fixed or added and nothing else.
        let line = |entry| Ok(format!("\n    {}", serde_json::to_string(entry)?));
        let lines = self.entries.iter().map(line).collect::<Result<Vec<_>>>()?.join(",");
        Ok(format!("{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION},\n  \"advisories\": [{lines}\n  ]\n}}\n"))
    }
}
