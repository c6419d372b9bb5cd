//! Every token of every configuration lies in a file.

#![no_main]

use sycl_lint_fuzz::{assert_in_bounds, preprocess, with_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_source(bytes, |text| {
    preprocess(&text, |sources, tokens| {
        let spans = tokens.iter().flat_map(|token| [token.loc.site, token.loc.spelling]);
        spans.for_each(|span| assert_in_bounds(sources, span));
    });
}));
