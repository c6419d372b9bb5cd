//! The compiler flags that change what a source file means.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// `-D` or `-U`. They apply in command-line order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroFlag {
    /// `NAME`, `NAME=value` or `NAME(args)=value`.
    Define(String),
    Undefine(String),
}

/// Where includes are looked for, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SearchPath {
    /// `-iquote`: for `"name"` only.
    pub quoted: Vec<PathBuf>,
    pub all: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub macros: Vec<MacroFlag>,
    pub search: Arc<SearchPath>,
    /// `-include`.
    pub forced_includes: Vec<PathBuf>,
    /// `-fsycl-default-sub-group-size`.
    pub default_sub_group_size: Option<u32>,
    /// `-ffast-math` and its kin, under which DPC++ makes precise float functions native.
    pub fast_math: bool,
    /// These are all of the file's flags, so a macro that they do not define is undefined.
    pub complete: bool,
}

/// Options whose value may be joined or separate. One that starts with another comes before it.
const WITH_VALUE: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include-pch",
    "-include",
    "--include=",
    "-imacros",
    "-o",
    "-MF",
    "-MT",
];

impl Flags {
    /// Reads a compiler's arguments, given in `directory`. Others than those above are passed over.
    pub fn parse(arguments: &[String], directory: &Path) -> Flags {
        let mut flags = Flags::default();
        let (mut search, mut system) = (SearchPath::default(), Vec::new());
        let mut arguments = arguments.iter().filter(|argument| *argument != "-Xclang");
        while let Some(argument) = arguments.next() {
            if let Some(size) = argument.strip_prefix("-fsycl-default-sub-group-size=") {
                flags.default_sub_group_size = size.parse().ok();
            }
            flags.fast_math = fast_math(argument).unwrap_or(flags.fast_math);
            flags.macros.extend(language_version(argument));
            let Some((option, joined)) = split_option(argument) else { continue };
            let Some(value) = Some(joined).filter(|value| !value.is_empty()).or_else(|| Some(arguments.next()?)) else {
                break;
            };
            match option {
                "-D" => flags.macros.push(MacroFlag::Define(value.to_owned())),
                "-U" => flags.macros.push(MacroFlag::Undefine(value.to_owned())),
                "-I" => search.all.push(directory.join(value)),
                "-isystem" | "-idirafter" => system.push(directory.join(value)),
                "-iquote" => search.quoted.push(directory.join(value)),
                "-include" | "--include=" | "-imacros" => {
                    let beside = directory.join(value);
                    flags.forced_includes.push(if beside.is_file() { beside } else { value.into() });
                }
                _ => {}
            }
        }
        search.all.append(&mut system);
        Flags { search: Arc::new(search), ..flags }
    }

    /// Adds the user's own flags, which win over the build's.
    pub fn overridden_by(mut self, user: &Flags) -> Flags {
        self.macros.extend(user.macros.iter().cloned());
        Arc::make_mut(&mut self.search).all.splice(..0, user.search.all.iter().cloned());
        self
    }
}

/// The `__cplusplus` of a `-std=` later than C++17, which is the default.
fn language_version(argument: &str) -> Option<MacroFlag> {
    let value = match argument.strip_prefix("-std=")?.split_once("++")?.1 {
        "20" | "2a" => 202002,
        "23" | "2b" => 202302,
        "26" | "2c" => 202400,
        _ => return None,
    };
    Some(MacroFlag::Define(format!("__cplusplus={value}L")))
}

fn fast_math(argument: &str) -> Option<bool> {
    match argument.split_once('=').unwrap_or((argument, "")) {
        ("-ffast-math" | "-Ofast", _) => Some(true),
        ("-fno-fast-math", _) => Some(false),
        ("-fp-model" | "-ffp-model", model) => Some(model == "fast=2"),
        _ => None,
    }
}

fn split_option(argument: &str) -> Option<(&'static str, &str)> {
    WITH_VALUE.iter().find_map(|option| Some((*option, argument.strip_prefix(option)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_that_matter_are_read() {
        let line =
            "icpx -isystem s -Ii -o -Dout -std=gnu++20 -Xclang -include-pch -Xclang p -fsycl-default-sub-group-size=16";
        let flags = Flags::parse(&shlex::split(line).unwrap(), Path::new("build"));
        assert_eq!(flags.search.all, [Path::new("build/i"), Path::new("build/s")]);
        assert_eq!(flags.macros, [MacroFlag::Define("__cplusplus=202002L".to_owned())]);
        assert_eq!((flags.default_sub_group_size, flags.forced_includes.len()), (Some(16), 0));
    }
}
