//! The working directory of a compile command, from which its paths start. The command may come from Windows.

use std::path::{Path, PathBuf};

use crate::source::case::Listings;

pub struct Directory {
    here: PathBuf,
    is_on_windows: bool,
    /// A folder on another machine's drive, as written, and the same folder here.
    moved: Option<(String, PathBuf)>,
}

impl Directory {
    pub fn at(folder: &Path) -> Directory {
        Directory { here: folder.to_owned(), is_on_windows: cfg!(windows), moved: None }
    }

    /// For an entry of the database in `folder`.
    pub fn of_entry(written: &str, file: &str, folder: &Path) -> Directory {
        let mut directory = Directory::at(folder);
        directory.is_on_windows |= has_drive(written) || has_drive(file) || written.contains('\\');
        let (written, file) = (written.replace('\\', "/"), file.replace('\\', "/"));
        let file = if has_drive(&file) { file } else { format!("{written}/{file}") };
        if has_drive(&file) && !Path::new(&file).is_absolute() {
            directory.moved = common_root(&file, folder);
        }
        directory.here = directory.path(&written);
        directory
    }

    pub fn is_on_windows(&self) -> bool {
        self.is_on_windows
    }

    pub fn path(&self, written: &str) -> PathBuf {
        let written = written.replace('\\', "/");
        let moved = self.moved.as_ref().and_then(|(there, here)| {
            let (start, rest) = written.split_at_checked(there.len())?;
            let is_below = start.eq_ignore_ascii_case(there) && (rest.is_empty() || rest.starts_with('/'));
            is_below.then(|| here.join(rest.trim_start_matches('/')))
        });
        let path = moved.unwrap_or_else(|| self.here.join(written));
        (self.is_on_windows && !path.exists()).then(|| Listings::default().find(&path)).flatten().unwrap_or(path)
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

/// Cuts `file` where the longest rest of it is a file in `folder` or above.
fn common_root(file: &str, folder: &Path) -> Option<(String, PathBuf)> {
    let mut parts = Vec::new();
    for part in file.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    (1..parts.len()).find_map(|cut| {
        let here = folder.ancestors().find(|above| above.join(parts[cut..].join("/")).is_file())?;
        Some((parts[..cut].join("/"), here.to_owned()))
    })
}
