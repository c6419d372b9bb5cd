//! Measures sycl-lint beside ast-grep and the compiler, and prints a table. See `docs/performance.md`.

mod generate;
#[path = "../../tests/suite/hostile/inputs.rs"]
mod hostile;
mod measure;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use generate::Axis;
use measure::{Cost, best_of};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// All of HeCBench's `src/*-sycl`, beside ast-grep
    Tree,
    /// One small source, beside the compiler
    Sample,
    /// Each source of llama.cpp's back end on its own, beside the compiler on the sample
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
    /// A checkout of HeCBench
    #[arg(long, value_name = "DIR")]
    hecbench: Option<PathBuf>,
    /// A checkout of llama.cpp
    #[arg(long, value_name = "DIR")]
    llama: Option<PathBuf>,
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

enum Goal {
    AtMost(f64),
    AtLeast(f64),
}

fn main() -> Result<()> {
    let args = Args::parse();
    let wants = |part| args.parts.contains(&part) || (args.parts.is_empty() && part != Part::Headers);
    let need = |path: &Option<PathBuf>, flag: &str, parts: &[Part]| {
        let given = || path.as_ref().with_context(|| format!("give {flag}, or name only the parts that do without it"));
        let found = || given()?.canonicalize().with_context(|| format!("cannot read {flag}"));
        parts.iter().copied().any(wants).then(found).transpose()
    };
    let hecbench = need(&args.hecbench, "--hecbench", &[Part::Tree])?;
    let llama = need(&args.llama, "--llama", &[Part::Changed, Part::Headers])?;
    let sample = need(&args.sample, "--sample", &[Part::Sample, Part::Changed, Part::Headers])?;

    println!("| Measure | sycl-lint | Compared with | Ratio | Goal | Met |\n|---|---|---|---|---|---|");
    if let Some(hecbench) = hecbench {
        args.tree(&hecbench)?;
    }
    if let Some(sample) = sample {
        let compiler = best_of(args.runs, Command::new(&args.icpx).args(["-fsycl", "-fsyntax-only"]).arg(&sample), 0)?;
        if wants(Part::Sample) {
            let ours = best_of(20 * args.runs, args.lint().arg(&sample), 1)?;
            let figures = [time(ours.wall), format!("icpx: {}", time(compiler.wall))];
            row("One sample, start to exit", figures, compiler.wall / ours.wall, Goal::AtLeast(500.0));
        }
        for (part, noun, suffix) in [(Part::Changed, "source", "cpp"), (Part::Headers, "header", "hpp")] {
            if let Some(llama) = llama.as_ref().filter(|_| wants(part)) {
                args.changed(llama, noun, suffix, compiler)?;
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

    fn tree(&self, hecbench: &Path) -> Result<()> {
        let folders = matching(hecbench, "src/*-sycl")?;
        let mut ast_grep = Command::new(&self.ast_grep);
        ast_grep.args(["run", "-l", "cpp", "--kind", "goto_statement", "-j", "2"]);
        let (mut one, mut two) = (self.lint(), self.lint());
        let commands = [&mut ast_grep, one.args(["-j", "1"]), two.args(["-j", "2"])];
        let [theirs, one, two] = commands.map(|it| best_of(self.runs, it.current_dir(hecbench).args(&folders), 1));
        let (theirs, one, two) = (theirs?, one?, two?);
        let figures = [time(two.cpu), format!("ast-grep: {}", time(theirs.cpu))];
        row("HeCBench, CPU time", figures, two.cpu / theirs.cpu, Goal::AtMost(1.5));
        row("HeCBench, memory", [memory(two.mebibytes), memory(500.0)], two.mebibytes / 500.0, Goal::AtMost(1.0));
        let figures = [time(two.wall), format!("one thread: {}", time(one.wall))];
        row("HeCBench, two threads", figures, one.wall / two.wall, Goal::AtLeast(1.7));
        Ok(())
    }

    /// There are many files, so each is run once.
    fn changed(&self, llama: &Path, noun: &str, suffix: &str, compiler: Cost) -> Result<()> {
        const SHARE: f64 = 0.05;
        const AS_HOOK: [&str; 3] = ["--force-exclude", "--named-only", "-DGGML_SYCL_WARP_SIZE=16"];
        let mut times = Vec::new();
        for file in matching(llama, &format!("ggml/src/ggml-sycl/**/*.{suffix}"))? {
            let cost = best_of(1, self.lint().current_dir(llama).args(AS_HOOK).arg(&file), 1)?;
            times.push((cost.wall, file.file_name().unwrap_or_default().display().to_string()));
        }
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        let within = times.partition_point(|(wall, _)| wall / compiler.wall <= SHARE);
        let (median, slowest) = (&times[times.len() / 2], &times[times.len() - 1]);
        let of_all = format!("median; {within} of {} meet the goal", times.len());
        for (which, wall) in [(of_all, median.0), (format!("slowest, `{}`", slowest.1), slowest.0)] {
            let figures = [time(wall), format!("icpx on the sample: {}", time(compiler.wall))];
            row(&format!("One llama.cpp {noun}: {which}"), figures, wall / compiler.wall, Goal::AtMost(SHARE));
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
        row(&format!("{title}, CPU time"), figures, large.cpu / small.cpu, Goal::AtMost(12.0));
        let figures = [memory(large.mebibytes), format!("{count}: {}", memory(small.mebibytes))];
        row(&format!("{title}, memory"), figures, large.mebibytes / small.mebibytes, Goal::AtMost(12.0));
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
            row(&title, [time(cpu), time(SECONDS.into())], cpu / f64::from(SECONDS), Goal::AtMost(1.0));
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

fn row(measure: &str, [ours, other]: [String; 2], ratio: f64, goal: Goal) {
    let (goal, is_met) = match goal {
        Goal::AtMost(most) => (format!("≤ {most}"), ratio <= most),
        Goal::AtLeast(least) => (format!("≥ {least}"), ratio >= least),
    };
    let decimals = (2.0 - ratio.log10().floor()).clamp(0.0, 3.0) as usize;
    println!("| {measure} | {ours} | {other} | {ratio:.decimals$} | {goal} | {} |", if is_met { "yes" } else { "no" });
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}

fn memory(mebibytes: f64) -> String {
    format!("{mebibytes:.0} MiB")
}
