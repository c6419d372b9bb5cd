//! `--fix`, `--unsafe-fixes` and `--diff`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};

use anyhow::Result;

use crate::driver::{Options, Outcome};
use crate::fix::{self, Drafts, Lint, Settled};
use crate::report::printable;

#[derive(clap::Args)]
#[command(next_help_heading = "Fixes")]
pub struct FixArgs {
    /// Make the edits that keep behaviour or restore CUDA's, then report what is left
    #[arg(long, conflicts_with = "write_baseline")]
    fix: bool,

    /// With --fix or --diff, also the edits that need a review
    #[arg(long)]
    unsafe_fixes: bool,

    /// Print the edits as a patch in place of the report, and change no source
    #[arg(long, conflicts_with = "write_baseline")]
    diff: bool,
}

/// What is left to do once the fixes are made.
pub struct Fixed {
    /// Of the files as they now are on disk.
    pub outcome: Outcome,
    /// Printed in place of the report.
    pub diff: Option<Vec<u8>>,
    /// For standard error, after the report.
    pub messages: Vec<String>,
}

impl FixArgs {
    pub fn is_on(&self) -> bool {
        self.fix || self.diff
    }

    /// Lints with `lint`, which also applies the baseline and other filters, and makes the fixes asked for.
    /// With `shows_edits`, the repairs that are left on offer have been tried.
    pub fn run(&self, options: &Options, lint: &Lint, shows_edits: bool) -> Result<Fixed> {
        let options = &Options { memo: (self.is_on() || shows_edits).then(Default::default), ..options.clone() };
        let mut fixed = self.make(options, lint)?;
        if shows_edits {
            fix::vet(&mut fixed.outcome, options, lint)?;
        }
        Ok(fixed)
    }

    fn make(&self, options: &Options, lint: &Lint) -> Result<Fixed> {
        let first = lint(options)?;
        if !self.is_on() {
            let note =
                self.unsafe_fixes.then(|| "note: --unsafe-fixes does nothing without --fix or --diff".to_owned());
            return Ok(Fixed { outcome: first, diff: None, messages: Vec::from_iter(note) });
        }
        let Settled { mut drafts, outcome, refusals } = fix::settle(&first, options, lint, self.unsafe_fixes)?;
        let mut messages: Vec<String> = refusals.iter().map(|refusal| format!("warning: {refusal}")).collect();
        let failures = if self.diff { Vec::new() } else { drafts.save() };
        self.summarise(&drafts, outcome.as_ref().unwrap_or(&first), &mut messages);
        if self.diff {
            return Ok(Fixed { outcome: first, diff: Some(fit_for_stdout(drafts.diff())), messages });
        }
        let mut outcome = if failures.is_empty() { outcome.unwrap_or(first) } else { lint(options)? };
        outcome.failures.extend(failures);
        Ok(Fixed { outcome, diff: None, messages })
    }

    fn summarise(&self, drafts: &Drafts, after: &Outcome, messages: &mut Vec<String>) {
        let notes: BTreeSet<&String> = drafts.made.iter().filter_map(|made| made.fix.note.as_ref()).collect();
        messages.extend(notes.into_iter().map(|note| format!("note: a fix {note}")));
        for ((title, review), places) in reviews(drafts, after) {
            messages.push(format!("review: {title}: {review}"));
            for (file, lines) in places {
                messages
                    .push(format!("  {file}:{}", lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")));
            }
        }
        let verb = if self.diff { "Would fix" } else { "Fixed" };
        let fixed = counted(drafts.made.iter().map(|made| made.advisories).sum(), "advisory", "advisories");
        let fixes = after.advisories.iter().filter_map(|advisory| advisory.fix.as_ref());
        let more = match fixes.filter(|fix| !fix.is_safe() && !self.unsafe_fixes).count() {
            0 => String::new(),
            count => format!("; --unsafe-fixes has edits for {count} more"),
        };
        messages.push(format!("{verb} {fixed} in {}{more}.", counted(drafts.file_count(), "file", "files")));
    }
}

type Places = BTreeMap<String, BTreeSet<usize>>;

/// The lines of the fixed text at which each thing is to be checked.
fn reviews<'a>(drafts: &'a Drafts, after: &Outcome) -> BTreeMap<(&'a str, &'a str), Places> {
    let files = after.files.iter().map(|&file| after.sources.file(file));
    let files: BTreeMap<_, _> = files.filter_map(|file| Some((file.path.clone()?, file))).collect();
    let mut reviews: BTreeMap<_, Places> = BTreeMap::new();
    for made in &drafts.made {
        let (Some(review), Some(file)) = (&made.fix.review, files.get(&made.files[0])) else { continue };
        let places = reviews.entry((made.fix.title.as_str(), review.as_str())).or_default();
        places.entry(file.name.clone()).or_default().insert(file.line(made.offset));
    }
    reviews
}

/// A terminal must not obey control characters in the source; a pipe gets the exact bytes.
fn fit_for_stdout(diff: Vec<u8>) -> Vec<u8> {
    if !io::stdout().is_terminal() {
        return diff;
    }
    String::from_utf8_lossy(&diff).lines().flat_map(|line| format!("{}\n", printable(line)).into_bytes()).collect()
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
