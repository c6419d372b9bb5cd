//! Measures sycl-lint beside ast-grep and the compiler, and prints a table. See `docs/performance.md`.

mod code_bases;
mod editor;
mod generate;
#[path = "../../tests/suite/hostile/inputs.rs"]
mod hostile;
#[path = "../../corpus/accuracy/manifest.rs"]
#[expect(dead_code, reason = "the accuracy command uses the rest")]
mod manifest;
mod measure;
mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use code_bases::Tree;
use generate::Axis;
use measure::best_of;
use table::{memory, row, time};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Each code base as a whole, beside ast-grep
    Trees,
    /// One small source, beside the compiler
    Sample,
    /// Each code base with fixes, and with only rules that run no kernel
    Modes,
    /// Some sources of each, in the hook and the editor, beside the compiler on the sample
    Changed,
    /// Central headers in the hook
    Headers,
    /// Generated inputs at two sizes
    Scaling,
    /// Inputs made to break it, under a cap of 2 GiB
    Hostile,
}

#[derive(Parser)]
struct Args {
    /// The parts to run [default: all]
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
    let wants = |part| args.parts.contains(&part) || args.parts.is_empty();
    let need = |path: &Option<PathBuf>, flag: &str, parts: &[Part]| {
        let given = || path.as_ref().with_context(|| format!("give {flag}, or name only the parts that do without it"));
        let found = || given()?.canonicalize().with_context(|| format!("cannot read {flag}"));
        parts.iter().copied().any(wants).then(found).transpose()
    };
    let trees = need(&args.trees, "--trees", &[Part::Trees, Part::Modes, Part::Changed, Part::Headers])?;
    let sample = need(&args.sample, "--sample", &[Part::Sample, Part::Changed, Part::Headers])?;

    println!("| Measure | sycl-lint | Compared with | Ratio |\n|---|---|---|---|");
    let syntax_only =
        |sample| best_of(args.runs, Command::new(&args.icpx).args(["-fsycl", "-fsyntax-only"]).arg(sample), 0);
    let compiler = sample.as_ref().map(syntax_only).transpose()?;
    if let Some((sample, compiler)) = sample.as_ref().zip(compiler).filter(|_| wants(Part::Sample)) {
        let ours = best_of(20 * args.runs, Command::new(&args.binary).arg(sample), 1)?;
        let figures = [time(ours.wall), format!("icpx: {}", time(compiler.wall))];
        row("One sample, start to exit", figures, compiler.wall / ours.wall);
    }
    for code_base in &manifest::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/real/manifest.toml"))? {
        let Some(root) = trees.as_ref().map(|it| it.join(&code_base.name)).filter(|it| it.is_dir()) else { continue };
        let tree = Tree { args: &args, code_base, root };
        wants(Part::Trees).then(|| tree.whole()).transpose()?;
        wants(Part::Modes).then(|| tree.modes()).transpose()?;
        compiler.filter(|_| wants(Part::Changed)).map(|it| tree.changed(it)).transpose()?;
        compiler.filter(|_| wants(Part::Headers)).map(|it| tree.central_header(it)).transpose()?;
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
        for (name, program) in hostile::PAIRS {
            let folder = tempfile::tempdir()?;
            program.write(folder.path())?;
            let mut lint = hostile::capped(&self.binary, SECONDS);
            let cost = best_of(1, lint.args(hostile::Pair::ARGS).current_dir(folder.path()), 1);
            times.push((cost.with_context(|| format!("on the pair `{name}`"))?.cpu, name));
        }
        times.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(cpu, name) in times.iter().take(3) {
            let title = format!("Slowest of {} hostile inputs: {name}", times.len());
            row(&title, [time(cpu), time(SECONDS.into())], cpu / f64::from(SECONDS));
        }
        Ok(())
    }
}
