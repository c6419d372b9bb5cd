//! Any source, with markup at the end of each line, goes through `sema`, the solver and the player to the HTML page.

#![no_main]

use sycl_lint_fuzz::{check_run, options, with_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_source(bytes, |text| {
    check_run(&options(&text.replace(";\n", "; // <fuzz>\n")));
}));
