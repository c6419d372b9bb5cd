//! The command line, and the options of a run that it spells out.

use std::path::PathBuf;

use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches, Parser, ValueEnum};

use crate::advisory::Severity;
use crate::check::{MacroFlag, Options};
use crate::lints::{RULES, Rule};
use crate::report::Format;
use crate::sycl::devices::{DEVICES, Device, Targets};

const EXIT_STATUS: &str = "Exit status: 0 nothing at or above --fail-on, 1 advisories, 2 the run itself failed.";

/// Finds the faults that a CUDA to SYCL migration leaves behind, from source alone
#[derive(Parser)]
#[command(name = "sycl-lint", version, after_help = EXIT_STATUS, args_override_self = true)]
pub struct Args {
    /// Files and folders to lint
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = macro_flag, help_heading = "Compiler flags")]
    define: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME", value_parser = macro_flag, help_heading = "Compiler flags")]
    undefine: Vec<String>,
    /// Search a folder for includes
    #[arg(short = 'I', value_name = "DIR", help_heading = "Compiler flags")]
    include_dirs: Vec<PathBuf>,
    /// Read flags from the compile_commands.json in a folder
    #[arg(short = 'p', value_name = "BUILD_DIR", help_heading = "Compiler flags")]
    build_dir: Option<PathBuf>,
    #[arg(skip)]
    macros: Vec<MacroFlag>,

    /// Run only these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = rule, help_heading = "Rules")]
    select: Vec<&'static Rule>,
    /// Skip these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = rule, help_heading = "Rules")]
    ignore: Vec<&'static Rule>,
    /// The devices that the code must run on [default: all known]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = device, help_heading = "Rules")]
    target: Vec<&'static Device>,
    /// Print a rule's page
    #[arg(long, value_name = "RULE", value_parser = rule, conflicts_with_all = ["output", "record"])]
    #[arg(help_heading = "Rules")]
    pub explain: Option<&'static Rule>,
    /// List the rules
    #[arg(long, conflicts_with_all = ["explain", "output", "record"], help_heading = "Rules")]
    pub list_rules: bool,

    /// The report's format
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub format: Format,
    /// Write the report to a file, and print the human one
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Set "advisories" in an existing evaluation record, and print the human report
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub record: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    pub color: ColorChoice,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning", help_heading = "Output")]
    pub fail_on: Severity,
    /// Exit with 0 despite advisories; a failed run still exits with 2
    #[arg(long, help_heading = "Output")]
    pub exit_zero: bool,

    #[command(flatten)]
    pub fix: super::fix::FixArgs,
    /// The CUDA original, which tells precise math from fast
    #[arg(long, value_name = "DIR", help_heading = "Fixes")]
    cuda_source: Option<PathBuf>,

    /// Serve an editor over the Language Server Protocol
    #[arg(long)]
    pub lsp: bool,
    /// The number of threads [default: one for each core]
    #[arg(short = 'j', value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

impl Args {
    pub fn from_env() -> Result<Args, clap::Error> {
        let matches = Args::command().try_get_matches()?;
        let mut args = Args::from_arg_matches(&matches)?;
        args.macros = args.macros_in_order(&matches);
        Ok(args)
    }

    fn macros_in_order(&self, matches: &ArgMatches) -> Vec<MacroFlag> {
        let indices = |id| matches.indices_of(id).into_iter().flatten();
        let defines = indices("define").zip(self.define.iter().cloned().map(MacroFlag::Define));
        let undefines = indices("undefine").zip(self.undefine.iter().cloned().map(MacroFlag::Undefine));
        let mut flags: Vec<_> = defines.chain(undefines).collect();
        flags.sort_by_key(|&(index, _)| index);
        flags.into_iter().map(|(_, flag)| flag).collect()
    }

    pub fn options(&self) -> Options {
        let selected = |rule: &&Rule| self.select.is_empty() || self.select.iter().any(|it| it.name == rule.name);
        let kept = |rule: &&Rule| self.ignore.iter().all(|it| it.name != rule.name);
        let targeted = |device: &&Device| self.target.is_empty() || self.target.contains(device);
        Options {
            paths: self.paths.clone(),
            macros: self.macros.clone(),
            include_dirs: self.include_dirs.clone(),
            build_dir: self.build_dir.clone(),
            rules: RULES.iter().copied().filter(selected).filter(kept).collect(),
            targets: Targets(DEVICES.iter().filter(targeted).collect()),
            cuda_source: self.cuda_source.clone(),
            wants_fixes: true,
            ..Options::default()
        }
    }
}

impl ValueEnum for Severity {
    fn value_variants<'a>() -> &'a [Severity] {
        &[Severity::Error, Severity::Warning, Severity::Note]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}

fn macro_flag(text: &str) -> Result<String, &'static str> {
    let named = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    named.then(|| text.to_owned()).ok_or("a macro's name must be an identifier")
}

fn rule(name: &str) -> Result<&'static Rule, String> {
    find(name.trim(), "rule", RULES.iter().map(|&rule| (rule.name, rule)).collect())
}

fn device(name: &str) -> Result<&'static Device, String> {
    find(name.trim(), "target", DEVICES.iter().map(|device| (device.name, device)).collect())
}

fn find<T: Copy>(name: &str, kind: &str, known: Vec<(&str, T)>) -> Result<T, String> {
    if let Some(&(_, found)) = known.iter().find(|&&(known, _)| known == name) {
        return Ok(found);
    }
    let names: Vec<&str> = known.iter().map(|&(name, _)| name).collect();
    let advice = nearest(name, &names).map(|near| format!("; did you mean '{near}'?")).unwrap_or_default();
    Err(format!("unknown {kind}{advice}\n\nThe {kind}s are: {}", names.join(", ")))
}

/// A name that holds the typed text beats one that is merely spelled alike: `pvc` means `intel-pvc`.
fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let score = |name: &str| strsim::jaro_winkler(&typed, name) + f64::from(typed.len() > 2 && name.contains(&typed));
    names.iter().copied().filter(|name| score(name) > 0.6).max_by(|a, b| score(a).total_cmp(&score(b)))
}
