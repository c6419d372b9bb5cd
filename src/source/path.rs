//! Paths as reports and stored files write them.

use std::path::Path;

/// The path from `folder`, written the same on every system.
pub fn relative(path: &Path, folder: &Path) -> String {
    let relative = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
