//! `compile_commands.json` and `compile_flags.txt`. Flags are read from them; no command is run.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::command::Command;
use super::directory::Directory;
use super::options;
use super::text::read;
use crate::api::devices::{DEVICES, Device};
use crate::preprocess::Flags;

const COMMANDS: &str = "compile_commands.json";
const FLAGS: &str = "compile_flags.txt";

#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

enum Database {
    Commands(Commands),
    Fixed(Flags),
}

struct Commands {
    by_file: FxHashMap<PathBuf, Vec<(Entry, Directory)>>,
    targets: OnceLock<Vec<&'static Device>>,
}

impl Commands {
    /// Those that any entry names. They stand for a header, or another file whose entry names none.
    fn targets(&self) -> &[&'static Device] {
        self.targets.get_or_init(|| {
            let entries = self.by_file.values().flatten().filter_map(|(entry, directory)| entry.flags(directory).ok());
            let named: Vec<_> = entries.flat_map(|flags| flags.targets).collect();
            DEVICES.iter().filter(|device| named.contains(device)).collect()
        })
    }
}

/// The database that `-p` names, or else the nearest one above each file.
pub struct Databases {
    named: Option<Arc<Database>>,
    by_folder: FxHashMap<PathBuf, Option<Arc<Database>>>,
    /// Only a named one counts.
    pub is_isolated: bool,
    /// Databases and entries that were found but could not be read.
    pub failures: Vec<String>,
}

impl Databases {
    /// `named` is a database or its folder.
    pub fn new(named: Option<&Path>) -> Result<Databases> {
        let named = named.map(|path| Database::named(path).with_context(|| format!("-p {}", path.display())));
        let named = named.transpose()?.map(Arc::new);
        Ok(Databases { named, by_folder: FxHashMap::default(), is_isolated: false, failures: Vec::new() })
    }

    /// Each distinct way in which the file at this canonical path is compiled; at least one.
    pub fn flags(&mut self, file: &Path, user: &Flags) -> Vec<Flags> {
        let database = self.named.clone().or_else(|| self.nearest(file.parent().filter(|_| !self.is_isolated)?));
        let mut ways = Vec::new();
        match database.as_deref() {
            Some(Database::Fixed(flags)) => ways.push(flags.clone()),
            Some(Database::Commands(commands)) => {
                for (entry, directory) in commands.by_file.get(file).into_iter().flatten() {
                    match entry.flags(directory) {
                        Ok(flags) if ways.contains(&flags) => {}
                        Ok(flags) => ways.push(flags),
                        Err(error) => self.failures.push(format!("{COMMANDS}: {}: {error:#}", entry.file)),
                    }
                }
                if ways.is_empty() {
                    ways.push(Flags::default());
                }
                for flags in ways.iter_mut().filter(|flags| flags.targets.is_empty()) {
                    flags.targets = commands.targets().to_vec();
                }
            }
            None => {}
        }
        if ways.is_empty() {
            return vec![user.clone()];
        }
        ways.into_iter().map(|flags| flags.overridden_by(user)).collect()
    }

    fn nearest(&mut self, folder: &Path) -> Option<Arc<Database>> {
        if let Some(known) = self.by_folder.get(folder) {
            return known.clone();
        }
        let places = [folder.join(COMMANDS), folder.join("build").join(COMMANDS), folder.join(FLAGS)];
        let database = match places.iter().find(|path| path.is_file()) {
            Some(path) => {
                Database::load(path).map_err(|error| self.failures.push(format!("{error:#}"))).ok().map(Arc::new)
            }
            None => folder.parent().and_then(|parent| self.nearest(parent)),
        };
        self.by_folder.insert(folder.to_owned(), database.clone());
        database
    }
}

impl Database {
    fn named(path: &Path) -> Result<Database> {
        let path = path.canonicalize()?;
        match [path.join(COMMANDS), path.join(FLAGS), path].iter().find(|path| path.is_file()) {
            Some(file) => Database::load(file),
            None => bail!("it holds no {COMMANDS} or {FLAGS}"),
        }
    }

    fn load(path: &Path) -> Result<Database> {
        let text = read(path)?;
        let folder = path.parent().unwrap_or(path);
        if path.ends_with(FLAGS) {
            let arguments: Vec<_> =
                text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect();
            let directory = &Directory::at(folder);
            return Ok(Database::Fixed(options::read(&Command::from_arguments(arguments, directory), directory)));
        }
        let malformed = || format!("{} is not a compilation database", path.display());
        let mut by_file: FxHashMap<PathBuf, Vec<_>> = FxHashMap::default();
        for entry in serde_json::from_str::<Vec<Entry>>(&text).with_context(malformed)? {
            if entry.arguments.is_none() && entry.command.is_none() {
                bail!("{}: the entry for {} has no `arguments` or `command`", malformed(), entry.file);
            }
            let directory = Directory::of_entry(&entry.directory, &entry.file, folder);
            if let Ok(file) = directory.path(&entry.file).canonicalize() {
                by_file.entry(file).or_default().push((entry, directory));
            }
        }
        Ok(Database::Commands(Commands { by_file, targets: OnceLock::new() }))
    }
}

impl Entry {
    fn flags(&self, directory: &Directory) -> Result<Flags> {
        let command = match &self.arguments {
            Some(arguments) => Command::from_arguments(arguments.clone(), directory),
            None => Command::from_line(self.command.as_deref().unwrap_or_default(), directory)?,
        };
        Ok(Flags { complete: command.is_whole, ..options::read(&command, directory) })
    }
}
