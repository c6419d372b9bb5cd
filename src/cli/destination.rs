//! The files that `--output`, `--record` and `--write-baseline` name: checked before the run, replaced whole after it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use super::args::Args;
use crate::config::FILE_NAME;
use crate::driver::{Outcome, is_baseline};
use crate::report::{Format, Record, Report, printable_json};
use crate::source::encoding::{encode, encoding_and_mark};
use crate::source::path::{folder_of, resolved};
use crate::source::suffix;

const IS_SOURCE: &str = "it is a source file";

pub struct Destinations<'a> {
    output: Option<&'a Path>,
    record: Option<&'a Path>,
    baseline: Option<&'a Path>,
}

impl<'a> Destinations<'a> {
    /// Refuses what is bound to fail or to lose data, before any time is spent.
    pub fn checked(args: &'a Args) -> Result<Destinations<'a>> {
        let [output, record, baseline] = [&args.output, &args.record, &args.write_baseline].map(Option::as_deref);
        if let Some(record) = record {
            read_record(record)?;
        }
        for path in output.into_iter().chain(record) {
            ensure!(!is_baseline(path), "{}: it is a baseline", cannot_write(path));
        }
        for path in output.into_iter().chain(baseline) {
            check_output(path, record).with_context(|| cannot_write(path))?;
        }
        Ok(Destinations { output, record, baseline })
    }

    /// The record goes last, so that any error leaves it untouched.
    pub fn save(&self, report: &Report, format: Format, outcome: &Outcome) -> Result<()> {
        for path in self.output.into_iter().chain(self.record) {
            let is_input = outcome.inputs.iter().any(|input| resolved(input) == resolved(path));
            ensure!(!is_input, "{}: it is the configuration or the baseline", cannot_write(path));
        }
        if let Some((path, text)) = self.baseline.zip(outcome.new_baseline.as_ref()) {
            ensure!(outcome.failures.is_empty(), "{} was not written, because the run failed", path.display());
            write(path, printable_json(text).as_bytes(), outcome)?;
        }
        if let Some(path) = self.output {
            write(path, report.render(format, false)?.as_bytes(), outcome)?;
        }
        if let Some(path) = self.record {
            ensure!(outcome.failures.is_empty(), "{} is unchanged, because the run failed", path.display());
            ensure!(!outcome.files.is_empty(), "{} is unchanged, because no SYCL file was linted", path.display());
            // Read again: its owner may have written to it during the run.
            let (record, encoding) = read_record(path)?;
            write(path, &encode(&record.with_advisories(report)?, encoding), outcome)?;
        }
        Ok(())
    }
}

fn read_record(path: &Path) -> Result<(Record, &'static Encoding)> {
    let read = || {
        ensure!(fs::metadata(path)?.is_file(), "it is not a regular file");
        let bytes = fs::read(path)?;
        let (encoding, _) = encoding_and_mark(&bytes);
        // The mark stays in the text, and so is written back.
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        let text = text.with_context(|| format!("it is not {}", encoding.name()))?;
        Ok((Record::parse(text.into_owned())?, encoding))
    };
    read().with_context(|| format!("cannot use the record {}", path.display()))
}

fn check_output(path: &Path, record: Option<&Path>) -> Result<()> {
    let real = resolved(path);
    ensure!(path != Path::new("-"), "name a file; without the flag, the report goes to standard output");
    ensure!(!real.is_dir(), "it is a folder");
    // `--output *.cpp` names a source that the run never reads.
    ensure!(!(real.exists() && (suffix::is_source(&real) || suffix::is_header(&real))), IS_SOURCE);
    ensure!(!real.ends_with(FILE_NAME), "it is the configuration");
    ensure!(folder_of(&real).is_dir(), "its folder does not exist");
    ensure!(record.map(resolved).as_ref() != Some(&real), "--record names the same file");
    Ok(())
}

fn write(path: &Path, bytes: &[u8], outcome: &Outcome) -> Result<()> {
    let real = resolved(path);
    let attempt = || {
        ensure!(outcome.sources.paths().iter().all(|source| resolved(source) != real), IS_SOURCE);
        match fs::symlink_metadata(&real) {
            // A device, a pipe or a dangling link is written through; a rename would destroy it.
            Ok(existing) if !existing.is_file() => fs::write(path, bytes)?,
            _ => crate::fix::replace(&real, bytes)?,
        }
        Ok(())
    };
    attempt().with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write to {}", path.display())
}
