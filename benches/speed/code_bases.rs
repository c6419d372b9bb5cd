//! Real code: whole, as the hook sees one file of it, in the editor, and with fixes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::manifest::CodeBase;
use crate::measure::{Cost, best_of};
use crate::table::{memory, row, time};
use crate::{Args, editor};

const AS_HOOK: [&str; 2] = ["--force-exclude", "--named-only"];
/// The sources of each code base that are timed one by one.
const SAMPLED_SOURCES: usize = 20;
/// Headers that most of a code base's kernels go through.
const CENTRAL_HEADERS: [&str; 5] = [
    "src/ATen/native/xpu/sycl/Loops.h",
    "src/ggml-sycl/common.hpp",
    "csrc/utils.h",
    "dpcpp/base/helper.hpp",
    "Src/Base/AMReX_GpuLaunchFunctsG.H",
];

pub struct Tree<'a> {
    pub args: &'a Args,
    pub code_base: &'a CodeBase,
    pub root: PathBuf,
}

impl Tree<'_> {
    fn lint(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(&self.args.binary);
        command.current_dir(&self.root).args(flags).args(self.code_base.defines.iter().map(|it| format!("-D{it}")));
        command
    }

    fn cost(&self, flags: &[&str]) -> Result<Cost> {
        best_of(self.args.runs, self.lint(flags).args(self.code_base.paths_under(&self.root)?), 1)
    }

    fn row(&self, measure: &str, figures: [String; 2], ratio: f64) {
        row(&format!("{}: {measure}", self.code_base.name), figures, ratio);
    }

    fn parsing(&self) -> Result<Cost> {
        // By itself, ast-grep takes these for C, or for nothing.
        const GLOBS: &str = "ruleDirs: []\nlanguageGlobs:\n  cpp: ['*.h', '*.H', '*.inc']\n";
        let configuration = tempfile::Builder::new().suffix(".yml").tempfile()?;
        std::fs::write(&configuration, GLOBS)?;
        let mut ast_grep = Command::new(&self.args.ast_grep);
        ast_grep.args(["run", "-l", "cpp", "--kind", "goto_statement", "-j", "1", "-c"]).arg(configuration.path());
        best_of(self.args.runs, ast_grep.current_dir(&self.root).args(self.code_base.paths_under(&self.root)?), 1)
    }

    pub fn whole(&self) -> Result<()> {
        let parsing = self.parsing()?;
        let (one, two) =
            (self.cost(&["--format", "concise", "-j", "1"])?, self.cost(&["--format", "concise", "-j", "2"])?);
        let beside_parsing = |cost: Cost| [time(cost.cpu), format!("ast-grep: {}", time(parsing.cpu))];
        self.row("CPU time", beside_parsing(one), one.cpu / parsing.cpu);
        let figures = [time(two.wall), format!("one thread: {}", time(one.wall))];
        self.row(&format!("two threads, in {}", memory(two.mebibytes)), figures, one.wall / two.wall);
        let vetted = self.cost(&["-j", "2"])?;
        let title = format!("CPU time with fixes worked out, in {}", memory(vetted.mebibytes));
        self.row(&title, beside_parsing(vetted), vetted.cpu / parsing.cpu);
        Ok(())
    }

    /// `--diff` does all that `--fix` does but the writing.
    pub fn modes(&self) -> Result<()> {
        let plain = self.cost(&[])?;
        for flags in [&["--diff"][..], &["--select", "native-math,leftover-dpct"]] {
            let cost = self.cost(flags)?;
            let figures = [time(cost.cpu), format!("no flag: {}", time(plain.cpu))];
            self.row(&format!("`{}`, CPU time", flags.join(" ")), figures, cost.cpu / plain.cpu);
        }
        Ok(())
    }

    /// A seeded sample of the SYCL sources. There are many, so each is run once.
    pub fn changed(&self, compiler: Cost) -> Result<()> {
        let (mut hook, mut edits) = (Vec::new(), Vec::new());
        for file in self.shuffled_sources()? {
            if hook.len() == SAMPLED_SOURCES {
                break;
            }
            let start = std::time::Instant::now();
            let report = self.lint(&AS_HOOK).arg(&file).output()?.stdout;
            if !String::from_utf8_lossy(&report).contains(" in 0 files") {
                hook.push(start.elapsed().as_secs_f64());
                edits.push(editor::edit(&mut self.lint(&[]), &file)?);
            }
        }
        [&mut hook, &mut edits].into_iter().for_each(|times| times.sort_by(f64::total_cmp));
        let Some(&slowest) = hook.last() else { return Ok(()) };
        let quick = hook.partition_point(|&wall| wall < compiler.wall / 20.0);
        let median = format!("hook, median source ({quick} of {} under a twentieth)", hook.len());
        self.beside_compiler(&median, hook[hook.len() / 2], compiler);
        self.beside_compiler("hook, slowest source", slowest, compiler);
        self.beside_compiler("editor, median edit", edits[edits.len() / 2], compiler);
        Ok(())
    }

    pub fn central_header(&self, compiler: Cost) -> Result<()> {
        for header in CENTRAL_HEADERS.map(Path::new).into_iter().filter(|it| self.root.join(it).is_file()) {
            let cost = best_of(self.args.runs, self.lint(&AS_HOOK).arg(header), 1)?;
            let name = header.file_name().unwrap_or_default().display();
            self.beside_compiler(&format!("hook, `{name}`"), cost.wall, compiler);
        }
        Ok(())
    }

    fn beside_compiler(&self, measure: &str, wall: f64, compiler: Cost) {
        self.row(measure, [time(wall), format!("icpx: {}", time(compiler.wall))], wall / compiler.wall);
    }

    fn shuffled_sources(&self) -> Result<Vec<PathBuf>> {
        let mut sources = Vec::new();
        for folder in self.code_base.paths_under(&self.root)? {
            for source in glob::glob(&format!("{}/**/*.cpp", glob::Pattern::escape(&folder.to_string_lossy())))? {
                sources.push(source?);
            }
        }
        fastrand::Rng::with_seed(1).shuffle(&mut sources);
        Ok(sources)
    }
}
