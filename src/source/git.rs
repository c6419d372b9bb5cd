//! What Git knows of the files: where their repository starts, and which it tracks despite `.gitignore`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

pub fn is_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The root of the Git repository that holds a folder.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| is_root(above))
}

/// What a Git command prints.
pub fn output(folder: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").current_dir(folder).args(args).output().context("cannot run git")?;
    ensure!(output.status.success(), "git {}: {}", args[0], String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

/// The tracked files below `folder` that match an ignore pattern. None if Git is not installed.
pub fn tracked_but_ignored(folder: &Path) -> Vec<PathBuf> {
    type Answer = (Option<SystemTime>, Arc<[PathBuf]>);
    // One run asks about many folders, and the language server outlives the index.
    static ANSWERS: Mutex<BTreeMap<PathBuf, Answer>> = Mutex::new(BTreeMap::new());
    let Some(root) = repository(folder) else { return Vec::new() };
    let changed = [".git/index", ".gitignore"].iter().filter_map(|it| root.join(it).metadata().ok()?.modified().ok());
    let changed = changed.max();
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    if answers.get(root).is_none_or(|(known, _)| *known != changed) {
        answers.insert(root.to_owned(), (changed, ask(root).into()));
    }
    answers[root].1.iter().filter(|file| file.starts_with(folder)).cloned().collect()
}

fn ask(root: &Path) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    // Inside a hook these name the repository of the commit, which need not be this one.
    git.current_dir(root).env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    // A repository's file monitor is a command of its choosing.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z"]);
    let listing = git.args(["--cached", "--ignored", "--exclude-standard", "--recurse-submodules"]).output();
    let names = listing.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&names).split_terminator('\0').map(|name| root.join(name)).collect()
}
