//! A port and its CUDA original, with a form feed between them, are traced and played.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use sycl_lint::driver::Options;
use sycl_lint_fuzz::{check_run, options, with_source};

static ORIGINAL: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().unwrap().keep());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_source(bytes, |text| {
    let Some((port, original)) = text.split_once('\x0c') else { return };
    std::fs::write(ORIGINAL.join("main.cu"), original).unwrap();
    check_run(&Options { cuda_source: Some(ORIGINAL.clone()), ..options(port) });
}));
