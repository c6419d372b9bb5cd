//! A compile command as its compiler receives it: split into arguments, with response files in place.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::directory::Directory;
use super::text::read;
use crate::limits::MAX_RESPONSE_FILES;

/// Drivers that take MSVC's options, in lower case.
const CL_DRIVERS: &[&str] = &["cl", "clang-cl", "icx-cl", "dpcpp-cl", "icl", "icx.exe"];

pub struct Command {
    pub arguments: Vec<String>,
    /// The driver takes MSVC's options, with `/` or `-`.
    pub is_cl: bool,
    /// Every response file was read. The build writes them, and may not have run.
    pub is_whole: bool,
}

#[derive(Clone, Copy)]
enum Quoting {
    Posix,
    Windows,
}

impl Command {
    pub fn from_line(line: &str, directory: &Directory) -> Result<Command> {
        // Only this reading keeps the backslashes in the compiler's own path.
        let arguments = match Quoting::of(&split_windows(line), directory) {
            Quoting::Posix => split_posix(line).context("its command has an unclosed quote")?,
            Quoting::Windows => split_windows(line),
        };
        Ok(Command::from_arguments(arguments, directory))
    }

    pub fn from_arguments(written: Vec<String>, directory: &Directory) -> Command {
        let quoting = Quoting::of(&written, directory);
        let mut expansion = Expansion { directory, quoting, arguments: Vec::new(), files: 0, is_whole: true };
        expansion.add(written, None);
        let Expansion { arguments, is_whole, .. } = expansion;
        Command { is_cl: is_cl(&arguments), arguments, is_whole }
    }
}

impl Quoting {
    fn of(arguments: &[String], directory: &Directory) -> Quoting {
        let is_exe = programs(arguments).any(|name| name.ends_with(".exe"));
        if is_exe || is_cl(arguments) || directory.is_on_windows() { Quoting::Windows } else { Quoting::Posix }
    }
}

/// The compiler and any launcher before it, such as `ccache`: in lower case, and without their folders.
fn programs(arguments: &[String]) -> impl Iterator<Item = String> {
    let leading = arguments.iter().take(3).take_while(|argument| !argument.starts_with('-'));
    leading.filter_map(|path| path.rsplit(['/', '\\']).next()).map(str::to_lowercase)
}

fn is_cl(arguments: &[String]) -> bool {
    let is_driver = |name: String| [&name, name.trim_end_matches(".exe")].iter().any(|it| CL_DRIVERS.contains(it));
    match arguments.iter().rev().find_map(|argument| argument.strip_prefix("--driver-mode=")) {
        Some(mode) => mode == "cl",
        // `icx` is such a driver on Windows only, which its options give away.
        None => programs(arguments).any(is_driver) || arguments.iter().any(|it| it == "/c" || it == "/nologo"),
    }
}

struct Expansion<'a> {
    directory: &'a Directory,
    quoting: Quoting,
    arguments: Vec<String>,
    files: usize,
    is_whole: bool,
}

impl Expansion<'_> {
    fn add(&mut self, written: Vec<String>, response_file: Option<&Path>) {
        let mut written = written.into_iter();
        while let Some(argument) = written.next() {
            // One of clang's configuration files is a response file by another name.
            let name = argument.strip_prefix('@').or(argument.strip_prefix("--config=")).map(str::to_owned);
            let Some(name) = name.or_else(|| (argument == "--config").then(|| written.next())?) else {
                self.arguments.push(argument);
                continue;
            };
            match self.read(&name, response_file) {
                Some((path, inner)) => self.add(inner, Some(&path)),
                None => self.is_whole = false,
            }
        }
    }

    /// A name starts from the working directory; in a configuration file, from that file.
    fn read(&mut self, name: &str, named_in: Option<&Path>) -> Option<(PathBuf, Vec<String>)> {
        self.files += 1;
        let beside = named_in.and_then(Path::parent).map(|folder| folder.join(name));
        let mut places = [self.directory.path(name)].into_iter().chain(beside);
        let path = places.find(|path| self.files <= MAX_RESPONSE_FILES && path.is_file())?;
        let text = read(&path).ok()?;
        let arguments = match self.quoting {
            Quoting::Posix => split_posix(&text)?,
            Quoting::Windows => split_windows(&text),
        };
        Some((path, arguments))
    }
}

/// As a shell would, but for the apostrophe in a name. The database's format makes only `"` and `\` special, so some
/// tools leave one bare, while others quote with it. `None` if a `"` is not closed.
fn split_posix(line: &str) -> Option<Vec<String>> {
    let (mut arguments, mut word) = (Vec::new(), None::<String>);
    let (mut rest, mut previous) = (line.chars(), ' ');
    while let Some(next) = rest.next() {
        match next {
            _ if next.is_ascii_whitespace() => arguments.extend(word.take()),
            '\\' if rest.as_str().starts_with(['\n', '\r']) => {}
            '\\' => word.get_or_insert_default().extend(rest.next()),
            '"' => double_quoted(&mut rest, word.get_or_insert_default())?,
            '\'' if may_open_quote(word.as_deref().unwrap_or_default(), previous)
                && let Some((quoted, after)) = rest.as_str().split_once('\'') =>
            {
                word.get_or_insert_default().push_str(quoted);
                rest = after.chars();
            }
            _ => word.get_or_insert_default().push(next),
        }
        previous = next;
    }
    arguments.extend(word);
    Some(arguments)
}

/// After a letter, only where an option's joined value starts.
fn may_open_quote(word: &str, previous: char) -> bool {
    !previous.is_alphanumeric() || matches!(word, "-D" | "-U" | "-I" | "-isystem" | "-iquote" | "-include")
}

fn double_quoted(rest: &mut std::str::Chars, word: &mut String) -> Option<()> {
    loop {
        match rest.next()? {
            '"' => return Some(()),
            '\\' if rest.as_str().starts_with(['"', '\\', '$', '`']) => word.extend(rest.next()),
            other => word.push(other),
        }
    }
}

/// As Microsoft's C runtime does: backslashes are special only before a quote.
fn split_windows(line: &str) -> Vec<String> {
    let (mut arguments, mut word) = (Vec::new(), None::<String>);
    let (mut rest, mut is_quoted) = (line.chars().peekable(), false);
    while let Some(next) = rest.next() {
        match next {
            _ if next.is_ascii_whitespace() && !is_quoted => arguments.extend(word.take()),
            '\\' => {
                let count = 1 + std::iter::from_fn(|| rest.next_if_eq(&'\\')).count();
                let word = word.get_or_insert_default();
                word.push_str(&"\\".repeat(if rest.peek() == Some(&'"') { count / 2 } else { count }));
                word.extend(rest.next_if(|quote| *quote == '"' && count % 2 == 1));
            }
            '"' => {
                let doubled = rest.next_if(|quote| *quote == '"' && is_quoted);
                word.get_or_insert_default().extend(doubled);
                is_quoted ^= doubled.is_none();
            }
            _ => word.get_or_insert_default().push(next),
        }
    }
    arguments.extend(word);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn posix_quoting_agrees_with_a_shell() {
        for line in [
            r#"c++ "-DA=\"a b\"" -DB=\"b\" '-DC="c d"' -I'a b' -DD='e f' a\ b "" x"#,
            r#"'it'"'"'s' 'it'\''s' "o'brien" "a\b" -DX=#"#,
        ] {
            assert_eq!(split_posix(line), shlex::split(line), "{line}");
        }
        assert_eq!(split_posix("a \"b"), None);
    }

    #[test]
    fn an_apostrophe_in_a_name_quotes_nothing() {
        for line in ["-I/o'brien/inc -DA /o'brien/k.cpp", "-Ibob's -DA -Istudents'/inc", "-I/'90s -DA k.cpp"] {
            assert_eq!(split_posix(line).unwrap(), Vec::from_iter(line.split(' ')));
        }
    }

    #[test]
    fn windows_quoting_keeps_backslashes() {
        let line = r#""C:\a b\cl.exe" /I"c d\\" /DA=\"a\" a\\b \\\" "x""y" o'b """#;
        assert_eq!(
            split_windows(line),
            [r"C:\a b\cl.exe", r"/Ic d\", r#"/DA="a""#, r"a\\b", r#"\""#, r#"x"y"#, "o'b", ""]
        );
    }
}
