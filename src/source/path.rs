//! Paths: as the file system resolves them, and as reports and stored files write them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub fn working_directory() -> Result<PathBuf> {
    Path::new(".").canonicalize().context("cannot find the working directory")
}

/// The file behind any symbolic links, or the path as it is if nothing is there.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The folder that holds a file: `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path, written the same on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The path from `folder`, written the same on every system.
pub fn relative(path: &Path, folder: &Path) -> String {
    with_slashes(pathdiff::diff_paths(path, folder).as_deref().unwrap_or(path))
}

/// The path from the working directory, for a message.
pub fn shown(path: &Path) -> String {
    match working_directory().map(|here| relative(path, &here)) {
        Ok(same) if same.is_empty() => ".".to_owned(),
        Ok(other) => other,
        Err(_) => path.display().to_string(),
    }
}
