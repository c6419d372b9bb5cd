//! The files that people keep beside their code: how they are read, and how a mistake in one is shown.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::source::encoding::decode;
use crate::source::line_start;
use crate::source::path::shown;

/// UTF-8, or UTF-16 with a byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let attempt = || {
        ensure!(path.metadata()?.is_file(), "it is not a regular file");
        let text = decode(&std::fs::read(path)?).into_owned();
        ensure!(!text.contains('\0'), "it holds NUL bytes: it is binary, or UTF-16 with no byte-order mark");
        Ok(text)
    };
    attempt().with_context(|| format!("cannot read {}", shown(path)))
}

/// An error that can show its line.
#[derive(Debug)]
pub struct Mistake {
    message: String,
    pub excerpt: String,
}

impl Mistake {
    pub fn new(path: &Path, text: &str, offset: usize, message: &str) -> Mistake {
        const LONGEST_EXCERPT: usize = 160;
        let before = &text[..text.floor_char_boundary(offset)];
        let start = line_start(text, before.len());
        let (line, column) = (before.matches('\n').count() + 1, before[start..].chars().count() + 1);
        let written: String = text[start..].lines().next().unwrap_or("").chars().take(LONGEST_EXCERPT).collect();
        Mistake {
            message: format!("{}:{line}:{column}: {message}", shown(path)),
            excerpt: format!("{line:>4} | {written}"),
        }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Mistake {}
