//! What a file's suffix says about it.

use std::path::Path;

/// Files that a compiler is usually given.
pub const SOURCE_SUFFIXES: &[&str] = &["cpp", "cc", "cxx", "c++", "cp", "c", "sycl", "cu", "hip"];
/// Headers and fragments.
pub const HEADER_SUFFIXES: &[&str] =
    &["h", "hpp", "hh", "hxx", "h++", "cuh", "inl", "inc", "ipp", "tpp", "tcc", "txx", "def"];

pub fn is_source(path: &Path) -> bool {
    has_suffix(path, SOURCE_SUFFIXES)
}

pub fn is_header(path: &Path) -> bool {
    has_suffix(path, HEADER_SUFFIXES)
}

pub fn is_code(path: &Path) -> bool {
    is_source(path) || is_header(path)
}

/// Whether the suffix belongs to CUDA or HIP.
pub fn is_cuda(path: &Path) -> bool {
    has_suffix(path, &["cu", "cuh", "hip"])
}

fn has_suffix(path: &Path, suffixes: &[&str]) -> bool {
    path.extension().is_some_and(|suffix| suffixes.iter().any(|known| suffix.eq_ignore_ascii_case(known)))
}
