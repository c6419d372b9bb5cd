//! Drives the built binary as a user would, in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder of sources.
pub struct Project(TempDir);

/// A finished run.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The JSON report of a run that did not fail.
#[derive(Debug, PartialEq)]
pub struct Report(pub Value);

/// The bytes of a text as editors save it: with CRLF, with a byte-order mark, and as UTF-16 in both orders.
pub fn ways_to_save(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    [text.replace('\n', "\r\n").into(), windows.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

/// Lints `source` as `main.cpp`.
pub fn lint(source: &str) -> Report {
    lint_with(source, &[])
}

pub fn lint_with(source: &str, flags: &[&str]) -> Report {
    Project::with(&[("main.cpp", source)]).lint(&[flags, &["main.cpp"]].concat())
}

/// The binary, set to run in `folder`.
pub fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sycl-lint"));
    command.current_dir(folder).args(args).env_remove("CLICOLOR_FORCE");
    command
}

pub fn run_in(folder: &Path, args: &[&str]) -> Run {
    let output = command(folder, args).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    let status = output.status.code().unwrap_or_else(|| panic!("{}: {stderr}", output.status));
    Run { status, stdout: String::from_utf8(output.stdout).unwrap(), stderr }
}

impl Project {
    /// From relative paths and their contents.
    pub fn with(files: &[(&str, &str)]) -> Project {
        let project = Project(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        run_in(self.0.path(), args)
    }

    /// Replaces the first `old` in a file.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old:?}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// Runs with `--format json`.
    #[track_caller]
    pub fn lint(&self, args: &[&str]) -> Report {
        let run = self.run(&[&["--format", "json"], args].concat());
        assert!(run.status < 2, "the run failed: {}", run.stderr);
        Report(run.json())
    }
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn assert_failed(&self, message: &str) {
        assert!(self.status == 2 && self.stderr.contains(message), "expected exit 2 and {message:?}: {self:?}");
    }
}

impl Report {
    pub fn advisories(&self) -> &[Value] {
        self.0["advisories"].as_array().unwrap()
    }

    pub fn coverage(&self) -> &Value {
        &self.0["coverage"]
    }

    /// The rule of each advisory, in order.
    pub fn rules(&self) -> Vec<&str> {
        self.advisories().iter().map(|advisory| advisory["rule"].as_str().unwrap()).collect()
    }

    /// The `path:line` of each advisory, in order.
    pub fn places(&self) -> Vec<String> {
        self.advisories().iter().map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])).collect()
    }

    pub fn of(&self, rule: &str) -> Vec<&Value> {
        self.advisories().iter().filter(|advisory| advisory["rule"] == rule).collect()
    }

    /// The first line of each advisory of a rule.
    pub fn lines(&self, rule: &str) -> Vec<u64> {
        self.of(rule).iter().map(|advisory| advisory["line"].as_u64().unwrap()).collect()
    }

    /// The one advisory of a rule.
    #[track_caller]
    pub fn only(&self, rule: &str) -> &Value {
        let found = self.of(rule);
        assert_eq!(found.len(), 1, "expected one {rule}: {:#}", self.0);
        found[0]
    }
}
