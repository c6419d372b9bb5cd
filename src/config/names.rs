//! The names that users type, and what they may have meant.

use crate::advisory::Severity;
use crate::api::devices::{DEVICES, Device};
use crate::lints::{RULES, Rule};

/// One of a fixed set of values, each with a name.
pub trait Choice: Copy {
    const KIND: &str;

    fn all() -> impl Iterator<Item = Self>;

    fn name(self) -> &'static str;

    fn named(name: &str) -> Result<Self, String> {
        let unknown = || unknown(Self::KIND, name, &Self::all().map(Self::name).collect::<Vec<_>>());
        Self::all().find(|known| known.name() == name.trim()).ok_or_else(unknown)
    }
}

impl Choice for &'static Rule {
    const KIND: &str = "rule";

    fn all() -> impl Iterator<Item = Self> {
        RULES.iter().copied()
    }

    fn name(self) -> &'static str {
        self.name
    }
}

impl Choice for &'static Device {
    const KIND: &str = "target";

    fn all() -> impl Iterator<Item = Self> {
        DEVICES.iter()
    }

    fn name(self) -> &'static str {
        self.name
    }
}

impl Choice for Severity {
    const KIND: &str = "severity level";

    fn all() -> impl Iterator<Item = Self> {
        [Severity::Error, Severity::Warning, Severity::Note].into_iter()
    }

    fn name(self) -> &'static str {
        Severity::name(self)
    }
}

pub fn unknown(kind: &str, typed: &str, names: &[&str]) -> String {
    let advice = nearest(typed, names).map_or(".".to_owned(), |near| format!("; did you mean '{near}'?"));
    format!("unknown {kind} '{typed}'{advice} The {kind}s are: {}", names.join(", "))
}

/// A name that holds the typed text beats one that is merely spelled alike: `pvc` means `intel-pvc`.
pub fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = typed.trim().to_lowercase();
    let score = |name: &str| strsim::jaro_winkler(&typed, name) + f64::from(typed.len() > 2 && name.contains(&typed));
    names.iter().copied().filter(|name| score(name) > 0.7).max_by(|a, b| score(a).total_cmp(&score(b)))
}

/// The operand of `-D` or `-U`.
pub fn macro_flag(text: &str) -> Result<String, &'static str> {
    let named = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    named.then(|| text.to_owned()).ok_or("a macro's name must be an identifier")
}
