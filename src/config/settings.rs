//! What a configuration file and the command line say together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use ignore::gitignore::Gitignore;

use super::file::{File, Patterns, values};
use crate::advisory::Severity;
use crate::api::declared::Declared;
use crate::api::devices::{DEVICES, Device, Targets};
use crate::lints::{RULES, Rule};
use crate::preprocess::{Flags, MacroFlag, SearchPath};

/// What the command line says. An empty list says nothing.
#[derive(Clone, Default)]
pub struct Overrides {
    pub select: Vec<&'static Rule>,
    pub ignore: Vec<&'static Rule>,
    pub targets: Vec<&'static Device>,
    pub macros: Vec<MacroFlag>,
    pub include_dirs: Vec<PathBuf>,
    pub fail_on: Option<Severity>,
    pub baseline: Option<PathBuf>,
    /// The tree has no say: its configurations, databases, ignore files and suppressions are passed over.
    pub isolated: bool,
}

impl Overrides {
    /// Whether the command line lets the rule run.
    pub fn leaves_on(&self, rule: &str) -> bool {
        lists(if self.select.is_empty() { RULES } else { &self.select }, rule) && !lists(&self.ignore, rule)
    }
}

pub struct Settings {
    /// In the order of [`RULES`].
    pub rules: Vec<&'static Rule>,
    pub fail_on: Severity,
    /// None if neither the file nor the command line names any.
    targets: Vec<&'static Device>,
    pub flags: Flags,
    pub declared: Declared,
    pub baseline: Option<PathBuf>,
    pub cuda_source: Option<PathBuf>,
    severities: Vec<(&'static str, Severity)>,
    excluded: Gitignore,
    ignored: Vec<(Gitignore, Vec<&'static Rule>)>,
    /// Patterns start at the first of these that holds the file.
    bases: Vec<PathBuf>,
}

impl Settings {
    pub fn load(path: &Path, working_directory: &Path, overrides: &Overrides) -> Result<Settings> {
        let folder = path.parent().unwrap_or(path);
        let mut file = File::read(path)?;
        file.cuda_source.iter().try_for_each(|original| crate::compare::check_folder(&folder.join(original)))?;
        let ignores = file.per_file_ignores.drain();
        let ignored = ignores.map(|(paths, rules)| Ok((Patterns::of(&[&paths.0.0])?.0, values(rules))));
        Ok(Settings {
            ignored: ignored.collect::<Result<_>>()?,
            bases: vec![folder.to_owned(), working_directory.to_owned()],
            ..Settings::new(file, folder, overrides)
        })
    }

    pub fn without_file(overrides: &Overrides) -> Settings {
        Settings::new(File::default(), Path::new(""), overrides)
    }

    fn new(file: File, folder: &Path, overrides: &Overrides) -> Settings {
        let declared = file.declared();
        let (select, ignore) = match &overrides.select[..] {
            [] => (file.select.map_or(RULES.to_vec(), |rules| rules.0), values(file.ignore)),
            chosen => (chosen.to_vec(), Vec::new()),
        };
        let is_on = |rule: &&Rule| !lists(&ignore, rule.name) && overrides.leaves_on(rule.name);
        let targets = match &overrides.targets[..] {
            [] => file.targets.map(|devices| devices.0).unwrap_or_default(),
            chosen => chosen.to_vec(),
        };
        let defines = file.defines.into_iter().map(|name| MacroFlag::Define(name.0.0));
        let undefines = file.undefines.into_iter().map(|name| MacroFlag::Undefine(name.0.0));
        let include_dirs = file.include_paths.iter().map(|path| folder.join(path));
        let all = overrides.include_dirs.iter().cloned().chain(include_dirs).collect();
        Settings {
            rules: RULES.iter().copied().filter(|rule| lists(&select, rule.name)).filter(is_on).collect(),
            fail_on: overrides.fail_on.or(file.fail_on.map(|level| level.0)).unwrap_or(Severity::Warning),
            targets,
            flags: Flags {
                macros: defines.chain(undefines).chain(overrides.macros.iter().cloned()).collect(),
                search: Arc::new(SearchPath { all, ..SearchPath::default() }),
                ..Flags::default()
            },
            declared,
            baseline: overrides.baseline.clone().or(file.baseline.map(|path| folder.join(path))),
            cuda_source: file.cuda_source.map(|path| folder.join(path)),
            severities: file.severity.into_iter().map(|(rule, level)| (rule.0.0, level.0)).collect(),
            excluded: file.exclude.0,
            ignored: Vec::new(),
            bases: Vec::new(),
        }
    }

    /// The user's targets, or else those of all the ways in which a file is built, or else all.
    pub fn targets(&self, builds: &[Flags]) -> Targets {
        let is_built_for = |device: &&'static Device| {
            builds.iter().any(|flags| flags.targets.is_empty() || flags.targets.contains(device))
        };
        let is_target = |device: &&'static Device| match &self.targets[..] {
            [] => is_built_for(device),
            chosen => chosen.contains(device),
        };
        Targets(DEVICES.iter().filter(is_target).collect())
    }

    /// Whether the rule is on for the file at this canonical path.
    pub fn reports(&self, rule: &str, path: &Path) -> bool {
        let matches = |patterns: &Gitignore, path| patterns.matched_path_or_any_parents(path, false).is_ignore();
        let is_ignored = |(patterns, rules): &(Gitignore, Vec<&Rule>)| {
            lists(rules, rule) && self.below_base(path).is_some_and(|path| matches(patterns, path))
        };
        lists(&self.rules, rule) && !self.ignored.iter().any(is_ignored)
    }

    pub fn severity(&self, rule: &str) -> Option<Severity> {
        self.severities.iter().find(|(listed, _)| *listed == rule).map(|&(_, severity)| severity)
    }

    /// Whether a pattern names this very file or folder.
    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.below_base(path).is_some_and(|path| self.excluded.matched(path, is_folder).is_ignore())
    }

    fn below_base<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.bases.iter().find_map(|base| path.strip_prefix(base).ok()).filter(|below| *below != Path::new(""))
    }
}

pub fn lists(rules: &[&Rule], name: &str) -> bool {
    rules.iter().any(|rule| rule.name == name)
}
