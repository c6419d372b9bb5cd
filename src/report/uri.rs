//! Paths as URIs, and back.

use std::path::{Component, Path, PathBuf, Prefix};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// All but the unreserved characters of RFC 3986.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn relative(path: &Path) -> String {
    let segment = |component| match component {
        Component::RootDir => None,
        Component::Prefix(prefix) if let Prefix::Disk(drive) | Prefix::VerbatimDisk(drive) = prefix.kind() => {
            Some(format!("{}:", char::from(drive)))
        }
        _ => Some(percent_encode(component.as_os_str().as_encoded_bytes(), ENCODED).to_string()),
    };
    path.components().filter_map(segment).collect::<Vec<_>>().join("/")
}

pub fn absolute(path: &Path) -> String {
    format!("file:///{}", relative(path))
}

/// `None` unless the URI names a file on this machine.
pub fn path(uri: &str) -> Option<PathBuf> {
    let path = ["file:///", "file://localhost/"].iter().find_map(|start| uri.strip_prefix(start));
    let path = path.or_else(|| uri.strip_prefix("file:/").filter(|rest| !rest.starts_with('/')))?;
    // On Windows the drive takes the place of the root.
    Some(Path::new("/").join(&*percent_decode_str(path).decode_utf8().ok()?))
}
