//! The command line, and the options of a run that it spells out.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::path::PathBuf;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, ArgMatches, ColorChoice, Command, CommandFactory, FromArgMatches, Parser, ValueHint};
use clap_complete::Shell;

use crate::advisory::Severity;
use crate::api::devices::Device;
use crate::api::diagnostics;
use crate::config::Overrides;
use crate::config::names::{Choice, macro_flag};
use crate::driver::{MacroFlag, Options};
use crate::lints::Rule;
use crate::report::Format;

const EXIT_STATUS: &str = "Exit status: 0 nothing at or above --fail-on, 1 advisories, 2 the run itself failed.";

/// For developers. The form of a dump is no contract.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Dump {
    /// The IR of each root
    Ir,
    /// The whole witness of each advisory that has one
    Witness,
}

/// What `--explain` takes.
#[derive(Clone, Copy)]
pub enum Topic {
    Rule(&'static Rule),
    Comment(u16),
}

impl Choice for Topic {
    const KIND: &str = <&Rule>::KIND;

    fn all() -> impl Iterator<Item = Topic> {
        <&Rule>::all().map(Topic::Rule)
    }

    fn name(self) -> &'static str {
        if let Topic::Rule(rule) = self { rule.name } else { "DPCT1nnn" }
    }

    fn named(name: &str) -> Result<Topic, String> {
        diagnostics::id_in(name).map_or_else(|| <&Rule>::named(name).map(Topic::Rule), |id| Ok(Topic::Comment(id)))
    }
}

/// Finds the faults that a CUDA to SYCL migration leaves behind, from source alone
#[derive(Parser)]
#[command(name = "sycl-lint", version, after_help = EXIT_STATUS, args_override_self = true)]
pub struct Args {
    /// Files and folders to lint
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Use this configuration for every file [default: the nearest sycl-lint.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Obey only the command line: no sycl-lint.toml, suppression, ignore file or database in the tree
    #[arg(long)]
    isolated: bool,
    /// Skip named paths that the configuration excludes
    #[arg(long)]
    force_exclude: bool,
    /// Report only what touches the named paths, and not the headers of a named source
    #[arg(long)]
    named_only: bool,
    /// Serve an editor over the Language Server Protocol
    #[arg(long)]
    pub lsp: bool,
    /// VS Code's client library adds this to a server's command.
    #[arg(long = "stdio", hide = true, requires = "lsp")]
    _stdio: bool,
    /// Print a script that completes this command in a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<Shell>,
    /// The number of threads [default: one for each core]
    #[arg(short = 'j', value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = macro_flag, help_heading = "Compiler flags")]
    define: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME", value_parser = macro_flag, help_heading = "Compiler flags")]
    undefine: Vec<String>,
    /// Search a folder for includes
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Compiler flags")]
    include_dirs: Vec<PathBuf>,
    /// Read flags from the compile_commands.json in a folder
    #[arg(short = 'p', value_name = "BUILD_DIR", value_hint = ValueHint::DirPath, help_heading = "Compiler flags")]
    build_dir: Option<PathBuf>,
    #[arg(skip)]
    macros: Vec<MacroFlag>,

    /// Run only these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = one_of::<&Rule>())]
    #[arg(hide_possible_values = true, help_heading = "Rules")]
    select: Vec<&'static Rule>,
    /// Skip these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = one_of::<&Rule>())]
    #[arg(hide_possible_values = true, help_heading = "Rules")]
    ignore: Vec<&'static Rule>,
    /// The devices that the code must run on [default: the build's, or all known]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = one_of::<&Device>(), help_heading = "Rules")]
    target: Vec<&'static Device>,
    /// Print a rule's page, or what a comment such as DPCT1065 means
    #[arg(long, value_name = "RULE", value_parser = one_of::<Topic>(), conflicts_with_all = ["output", "record"])]
    #[arg(hide_possible_values = true, help_heading = "Rules")]
    pub explain: Option<Topic>,
    /// List the rules
    #[arg(long, conflicts_with_all = ["explain", "output", "record"], help_heading = "Rules")]
    pub list_rules: bool,

    /// Leave out the advisories that a baseline holds
    #[arg(long, value_name = "FILE", help_heading = "Existing code")]
    baseline: Option<PathBuf>,
    /// Accept today's advisories into a baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["changed_since", "output", "record"])]
    #[arg(help_heading = "Existing code")]
    pub write_baseline: Option<PathBuf>,
    /// Report only what is new, or touches a line that has changed, since a Git revision
    #[arg(long, value_name = "REV", value_hint = ValueHint::Other, help_heading = "Existing code")]
    changed_since: Option<String>,

    /// The report's format
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub format: Format,
    /// Write the report to a file, and print the human one
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Set "advisories" in an existing evaluation record, and print the human report
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub record: Option<PathBuf>,
    /// Print a table of the kernels, and how far each was checked, in place of the report
    #[arg(long, conflicts_with_all = ["explain", "list_rules", "diff", "lsp"], help_heading = "Output")]
    pub list_kernels: bool,
    /// Print this in place of the report.
    #[arg(long, hide = true, value_name = "WHAT")]
    pub dump: Option<Dump>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    pub color: ColorChoice,
    /// The least severity that gives exit status 1 [default: warning]
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity>(), help_heading = "Output")]
    fail_on: Option<Severity>,
    /// Exit with 0 despite advisories; a failed run still exits with 2
    #[arg(long, help_heading = "Output")]
    pub exit_zero: bool,

    #[command(flatten)]
    pub fix: super::fix::FixArgs,
    /// The CUDA original, to compare the port's results with and to tell precise math from fast
    #[arg(long, value_name = "DIR", help_heading = "CUDA original")]
    cuda_source: Option<PathBuf>,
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

    /// The human report counts them, and it is printed whenever the results go to a file.
    fn wants_fixes(&self) -> bool {
        let is_bare = matches!(self.format, Format::Concise | Format::Github | Format::Gitlab);
        self.fix.is_on() || !is_bare || self.output.is_some() || self.record.is_some()
    }

    pub fn options(&self) -> Options {
        Options {
            paths: self.paths.clone(),
            force_exclude: self.force_exclude,
            named_only: self.named_only,
            blames_edits: self.named_only,
            config: self.config.clone(),
            overrides: Overrides {
                select: self.select.clone(),
                ignore: self.ignore.clone(),
                targets: self.target.clone(),
                macros: self.macros.clone(),
                include_dirs: self.include_dirs.clone(),
                fail_on: self.fail_on,
                baseline: self.baseline.clone(),
                isolated: self.isolated,
            },
            build_dir: self.build_dir.clone(),
            cuda_source: self.cuda_source.clone(),
            changed_since: self.changed_since.clone(),
            write_baseline: self.write_baseline.clone(),
            dumps: self.dump == Some(Dump::Ir),
            wants_mended: self.format == Format::Html,
            wants_original: self.format == Format::Human,
            wants_fixes: self.wants_fixes(),
            ..Options::default()
        }
    }
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), env!("CARGO_PKG_NAME"), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Words its errors as the configuration does, and offers its names to the shell.
#[derive(Clone)]
struct OneOf<T>(PhantomData<T>);

fn one_of<T>() -> OneOf<T> {
    OneOf(PhantomData)
}

impl<T: Choice + Send + Sync + 'static> TypedValueParser for OneOf<T> {
    type Value = T;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<T, clap::Error> {
        T::named.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::all().map(|choice| choice.name().into())))
    }
}
