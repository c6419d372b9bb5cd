//! Measures sycl-lint beside ast-grep and the compiler, and prints a table. See `docs/performance.md`.

mod generate;
#[path = "../../tests/suite/hostile/inputs.rs"]
mod hostile;
#[path = "../../corpus/accuracy/manifest.rs"]
#[expect(dead_code, reason = "the accuracy command uses the rest")]
mod manifest;
mod measure;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use generate::Axis;
use manifest::CodeBase;
use measure::{Cost, best_of};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Each code base as a whole, beside ast-grep
    Trees,
    /// One small source, beside the compiler
    Sample,
    /// Each source of ggml's back end on its own, beside the compiler on the sample
    Changed,
    /// The same for each of its headers
    Headers,
    /// Generated inputs at two sizes
    Scaling,
    /// Inputs made to break it, under a cap of 2 GiB
    Hostile,
}

#[derive(Parser)]
struct Args {
    /// The parts to run [default: all but `headers`, which is slow]
    parts: Vec<Part>,
    /// Holds copies of the code bases, each under its name in `corpus/real/manifest.toml`. Missing ones are left out
    #[arg(long, value_name = "DIR")]
    trees: Option<PathBuf>,
    /// A small SYCL source that compiles
    #[arg(long, value_name = "FILE")]
    sample: Option<PathBuf>,
    #[arg(long, default_value = "ast-grep")]
    ast_grep: PathBuf,
    #[arg(long, default_value = "icpx")]
    icpx: PathBuf,
    /// The sycl-lint to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_sycl-lint"))]
    binary: PathBuf,
    /// Each figure is the best of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let wants = |part| args.parts.contains(&part) || (args.parts.is_empty() && part != Part::Headers);
    let need = |path: &Option<PathBuf>, flag: &str, parts: &[Part]| {
        let given = || path.as_ref().with_context(|| format!("give {flag}, or name only the parts that do without it"));
        let found = || given()?.canonicalize().with_context(|| format!("cannot read {flag}"));
        parts.iter().copied().any(wants).then(found).transpose()
    };
    let trees = need(&args.trees, "--trees", &[Part::Trees, Part::Changed, Part::Headers])?;
    let sample = need(&args.sample, "--sample", &[Part::Sample, Part::Changed, Part::Headers])?;

    println!("| Measure | sycl-lint | Compared with | Ratio |\n|---|---|---|---|");
    if let Some(trees) = trees.as_ref().filter(|_| wants(Part::Trees)) {
        let code_bases = manifest::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/real/manifest.toml"))?;
        for code_base in code_bases.iter().filter(|it| trees.join(&it.name).is_dir()) {
            args.tree(code_base, &trees.join(&code_base.name))?;
        }
    }
    if let Some(sample) = sample {
        let compiler = best_of(args.runs, Command::new(&args.icpx).args(["-fsycl", "-fsyntax-only"]).arg(&sample), 0)?;
        if wants(Part::Sample) {
            let ours = best_of(20 * args.runs, args.lint().arg(&sample), 1)?;
            let figures = [time(ours.wall), format!("icpx: {}", time(compiler.wall))];
            row("One sample, start to exit", figures, compiler.wall / ours.wall);
        }
        for (part, noun, suffix) in [(Part::Changed, "source", "cpp"), (Part::Headers, "header", "hpp")] {
            if let Some(trees) = trees.as_ref().filter(|_| wants(part)) {
                args.changed(&trees.join("ggml"), noun, suffix, compiler)?;
            }
        }
    }
    if wants(Part::Scaling) {
        Axis::ALL.into_iter().try_for_each(|axis| args.scaling(axis))?;
    }
    if wants(Part::Hostile) {
        args.hostile()?;
    }
    Ok(())
}

impl Args {
    fn lint(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(["--format", "concise"]);
        command
    }

    fn tree(&self, code_base: &CodeBase, root: &Path) -> Result<()> {
        // By itself, ast-grep takes these for C, or for nothing.
        const GLOBS: &str = "ruleDirs: []\nlanguageGlobs:\n  cpp: ['*.h', '*.H', '*.inc']\n";
        let (paths, folder) = (code_base.paths_under(root)?, tempfile::tempdir()?);
        let configuration = folder.path().join("sgconfig.yml");
        std::fs::write(&configuration, GLOBS)?;
        let mut ast_grep = Command::new(&self.ast_grep);
        ast_grep.args(["run", "-l", "cpp", "--kind", "goto_statement", "-j", "2", "-c"]).arg(configuration);
        let mut lint = self.lint();
        lint.args(["-j", "2"]).args(code_base.defines.iter().map(|define| format!("-D{define}")));
        let [theirs, ours] =
            [&mut ast_grep, &mut lint].map(|it| best_of(self.runs, it.current_dir(root).args(&paths), 1));
        let (theirs, ours) = (theirs?, ours?);
        let title =
            format!("{}: CPU time ({} on two threads, {})", code_base.name, time(ours.wall), memory(ours.mebibytes));
        row(&title, [time(ours.cpu), format!("ast-grep: {}", time(theirs.cpu))], ours.cpu / theirs.cpu);
        Ok(())
    }

    /// There are many files, so each is run once.
    fn changed(&self, ggml: &Path, noun: &str, suffix: &str, compiler: Cost) -> Result<()> {
        const AS_HOOK: [&str; 3] = ["--force-exclude", "--named-only", "-DGGML_SYCL_WARP_SIZE=16"];
        let mut times = Vec::new();
        for file in matching(ggml, &format!("src/ggml-sycl/**/*.{suffix}"))? {
            let cost = best_of(1, self.lint().current_dir(ggml).args(AS_HOOK).arg(&file), 1)?;
            times.push((cost.wall, file.file_name().unwrap_or_default().display().to_string()));
        }
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (median, slowest) = (&times[times.len() / 2], &times[times.len() - 1]);
        for (which, wall) in
            [(format!("median of {}", times.len()), median.0), (format!("slowest, `{}`", slowest.1), slowest.0)]
        {
            let figures = [time(wall), format!("icpx on the sample: {}", time(compiler.wall))];
            row(&format!("One ggml {noun}: {which}"), figures, wall / compiler.wall);
        }
        Ok(())
    }

    fn scaling(&self, axis: Axis) -> Result<()> {
        let count = axis.base_count();
        let [small, large] = [count, 10 * count].map(|count| {
            let folder = tempfile::tempdir()?;
            axis.write(folder.path(), count)?;
            // A gap would mean that the time is that of giving up.
            let mut lint = self.lint();
            let output = lint.current_dir(folder.path()).output()?;
            ensure!(!String::from_utf8(output.stdout)?.contains("[not-analysed]"), "a gap at {count} {}", axis.noun());
            best_of(self.runs, &mut lint, 1)
        });
        let (small, large) = (small?, large?);
        let title = format!("{} {}", 10 * count, axis.noun());
        let figures = [time(large.cpu), format!("{count}: {}", time(small.cpu))];
        row(&format!("{title}, CPU time"), figures, large.cpu / small.cpu);
        let figures = [memory(large.mebibytes), format!("{count}: {}", memory(small.mebibytes))];
        row(&format!("{title}, memory"), figures, large.mebibytes / small.mebibytes);
        Ok(())
    }

    fn hostile(&self) -> Result<()> {
        const SECONDS: u32 = 10;
        let (folder, mut times) = (tempfile::tempdir()?, Vec::new());
        for (name, _, source) in hostile::INPUTS {
            std::fs::write(folder.path().join("main.cpp"), source(200_000))?;
            let cost = best_of(1, hostile::capped(&self.binary, SECONDS).current_dir(folder.path()), 1);
            times.push((cost.with_context(|| format!("on the input `{name}`"))?.cpu, name));
        }
        times.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (cpu, name) in times.into_iter().take(3) {
            let title = format!("Slowest of {} hostile inputs: {name}", hostile::INPUTS.len());
            row(&title, [time(cpu), time(SECONDS.into())], cpu / f64::from(SECONDS));
        }
        Ok(())
    }
}

/// Relative to `root`, and never empty.
fn matching(root: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let found = glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(&root.to_string_lossy())))?;
    let paths = found.map(|path| Ok(path?.strip_prefix(root)?.to_owned())).collect::<Result<Vec<_>>>()?;
    ensure!(!paths.is_empty(), "{} holds no {pattern}", root.display());
    Ok(paths)
}

fn row(measure: &str, [ours, other]: [String; 2], ratio: f64) {
    let decimals = (2.0 - ratio.log10().floor()).clamp(0.0, 3.0) as usize;
    println!("| {measure} | {ours} | {other} | {ratio:.decimals$} |");
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}

fn memory(mebibytes: f64) -> String {
    format!("{mebibytes:.0} MiB")
}
