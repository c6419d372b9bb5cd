//! A whole run meets no internal error, and every label lies in a file.

#![no_main]

use sycl_lint::driver;
use sycl_lint_fuzz::{assert_in_bounds, options, with_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_source(bytes, |text| {
    let outcome = driver::run(&options(&text)).unwrap();
    assert!(outcome.failures.is_empty(), "{:?}", outcome.failures);
    let labels = outcome.advisories.iter().flat_map(|advisory| advisory.related.iter().chain([&advisory.primary]));
    labels.for_each(|label| assert_in_bounds(&outcome.sources, label.span));
}));
