//! How alike a port's path is to an original's.

use std::path::Path;

/// `softmax` for `softmax.cu`, `softmax.dp.cpp` and `softmax_sycl.cpp`.
pub fn stem(path: &Path) -> String {
    neutral(path.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default())
}

/// A name without the words that tell a port from its original.
pub fn neutral(name: &str) -> String {
    let words = name.split(['-', '_']).filter(|word| !matches!(&*word.to_ascii_lowercase(), "cuda" | "sycl" | "dpcpp"));
    words.collect::<Vec<_>>().join("_")
}

/// How many of their folders, from the innermost on, have like names.
pub fn likeness(port: &Path, original: &Path) -> usize {
    let folders =
        |path: &Path| path.iter().rev().skip(1).map(|name| neutral(&name.to_string_lossy())).collect::<Vec<_>>();
    folders(port).into_iter().zip(folders(original)).take_while(|(ours, theirs)| ours == theirs).count()
}
