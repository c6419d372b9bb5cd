//! What the CUDA original says of approximate math.
//!
//! A call is paired with its original by file, then function, then order. What is unsure proves nothing.

mod calls;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use self::calls::Call;
use super::names::{likeness, stem};
use crate::api::math::Approximation;
use crate::limits::MAX_FILE_BYTES;
use crate::source::{self, FileId, SourceFile, Sources, Span, Symbol, suffix};

/// What a call was in CUDA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Original {
    /// A precise function, at this place.
    Precise(Symbol, Span),
    /// A fast intrinsic.
    Fast,
    /// A precise function, in a build that may ask for fast math.
    Relaxed(Symbol, Span),
    Unpaired,
}

/// The files of `--cuda-source`.
pub struct Originals<'s> {
    top: PathBuf,
    by_stem: FxHashMap<String, Vec<PathBuf>>,
    sources: &'s Sources,
    read: FxHashMap<PathBuf, Option<FileId>>,
}

/// Refuses what cannot be the folder of `--cuda-source`.
pub fn check_folder(folder: &Path) -> Result<()> {
    let unreadable = || format!("cannot read the --cuda-source folder {}", folder.display());
    ensure!(
        folder.metadata().with_context(unreadable)?.is_dir(),
        "--cuda-source needs a folder, and {} is a file",
        folder.display()
    );
    folder.read_dir().map(drop).with_context(unreadable)
}

impl<'s> Originals<'s> {
    pub fn new(folder: &Path, sources: &'s Sources) -> Originals<'s> {
        let top = source::path::resolved(folder);
        let mut by_stem: FxHashMap<String, Vec<PathBuf>> = FxHashMap::default();
        for path in
            source::walk::sample(&top, None, usize::MAX).filter(|it| suffix::is_source(it) || suffix::is_header(it))
        {
            by_stem.entry(stem(&path)).or_default().push(path);
        }
        Originals { top, by_stem, sources, read: FxHashMap::default() }
    }

    /// The original of each call of `function` in one file, by where the call's name is written.
    pub fn of(&mut self, file: FileId, function: Approximation) -> FxHashMap<u32, Original> {
        let (precise, fast) = function.cuda_functions();
        let is_in = |names: &[String], name: &str| names.iter().any(|known| known == name);
        let port = self.sources.file(file);
        let ported = calls::find(&port.text, |name| name == function.function || is_in(&precise, name));
        let sources = self.sources;
        let candidates = port.path.as_deref().map(|path| self.counterparts(path)).unwrap_or_default();
        let mut candidates = candidates.into_iter().filter_map(|id| {
            let calls = calls::find(&sources.file(id).text, |name| is_in(&precise, name) || is_in(&fast, name));
            (!calls.is_empty()).then_some((id, calls))
        });
        let (Some((cuda, originals)), None) = (candidates.next(), candidates.next()) else {
            return FxHashMap::default();
        };
        let is_relaxed = self.builds_with_fast_math(cuda);
        let is_redefined = originals.iter().any(|call| call.owner == Some(call.name));
        let judge = |call: &Call| match pair(call, &ported, &originals, |call| is_in(&fast, &call.name)) {
            Some(original) if is_in(&fast, &original.name) => Original::Fast,
            Some(original) if !is_redefined => {
                let span =
                    Span { file: cuda, start: original.offset, end: original.offset + original.name.len() as u32 };
                if is_relaxed { Original::Relaxed(original.name, span) } else { Original::Precise(original.name, span) }
            }
            _ => Original::Unpaired,
        };
        ported.iter().map(|call| (call.offset, judge(call))).collect()
    }

    /// The files of the same stem, other than ports, whose folders are most like this one's.
    fn counterparts(&mut self, port: &Path) -> Vec<FileId> {
        let mut paths = self.by_stem.get(&stem(port)).cloned().unwrap_or_default();
        paths.retain(|path| path != port);
        paths.sort_by_cached_key(|path| std::cmp::Reverse(likeness(port, path)));
        let ranks = paths.chunk_by(|a, b| likeness(port, a) == likeness(port, b));
        let mut ranks = ranks.map(|rank| rank.iter().filter_map(|path| self.open(path)).collect::<Vec<_>>());
        ranks.find(|files| !files.is_empty()).unwrap_or_default()
    }

    fn open(&mut self, path: &Path) -> Option<FileId> {
        let is_port = |text: &str| ["sycl::", "sycl.hpp", "hip_runtime"].iter().any(|mark| text.contains(mark));
        *self.read.entry(path.to_owned()).or_insert_with(|| {
            let text = source::read_text(path).ok().filter(|text| text.len() <= MAX_FILE_BYTES && !is_port(text))?;
            let name = std::env::current_dir().ok().and_then(|here| pathdiff::diff_paths(path, here))?;
            Some(self.sources.add(SourceFile::new(Some(path.to_owned()), name.to_string_lossy().into_owned(), text)))
        })
    }

    /// Whether a build file between the original and the top folder names nvcc's `-use_fast_math`.
    fn builds_with_fast_math(&self, file: FileId) -> bool {
        let file = self.sources.file(file);
        let folders =
            file.path.iter().flat_map(|path| path.ancestors().skip(1)).take_while(|it| it.starts_with(&self.top));
        let names = ["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "compile_commands.json"];
        let mut texts = folders.flat_map(|folder| names.map(|name| source::read_text(&folder.join(name)))).flatten();
        texts.any(|text| {
            text.lines().any(|line| line.split('#').next().is_some_and(|code| code.contains("use_fast_math")))
        })
    }
}

/// The original of one of the `ported` calls, if it is sure.
fn pair<'c>(
    call: &Call,
    ported: &'c [Call],
    originals: &'c [Call],
    is_fast: impl Fn(&Call) -> bool,
) -> Option<&'c Call> {
    // A port by hand moves a kernel's code into a lambda, so the whole file stands in for a function that is gone.
    let is_kept = originals.iter().any(|original| original.owner == call.owner);
    let is_near = |other: &&Call| !is_kept || other.owner == call.owner;
    let ported: Vec<&Call> = ported.iter().filter(is_near).collect();
    let originals: Vec<&Call> = originals.iter().filter(|original| is_near(original)).collect();
    // Such a macro may stand for the call, and have left no trace in its function.
    if !is_kept && originals.iter().any(|original| original.gist.is_empty()) {
        return None;
    }
    let by_order = |ported: &[&Call], originals: &[&'c Call]| {
        let position = ported.iter().position(|other| other.offset == call.offset)?;
        originals.get(position).copied().filter(|_| ported.len() == originals.len())
    };
    let agree = |calls: &[&Call]| calls.iter().all(|other| is_fast(other) == is_fast(calls[0]));
    // Where the originals differ, their order counts only if every argument bears it out.
    let is_in_step = ported.iter().zip(&originals).all(|(port, original)| port.gist == original.gist);
    if let Some(original) = by_order(&ported, &originals).filter(|_| is_in_step || is_kept && agree(&originals)) {
        return Some(original);
    }
    let alike =
        |calls: &[&'c Call], call: &Call| calls.iter().copied().filter(|it| it.gist == call.gist).collect::<Vec<_>>();
    // Arguments with ids are respelled. Such calls are paired with the originals that are left.
    let changed = |ours: &[&'c Call], theirs: &[&'c Call]| {
        ours.iter().copied().filter(|it| alike(theirs, it).is_empty()).collect::<Vec<_>>()
    };
    let (copies, twins) = match alike(&originals, call) {
        twins if twins.is_empty() && is_kept => (changed(&ported, &originals), changed(&originals, &ported)),
        twins => (alike(&ported, call), twins),
    };
    by_order(&copies, &twins).filter(|_| agree(&twins))
}
