//! The fixes settle, can be saved, and leave a second run nothing to do.

#![no_main]

use sycl_lint::driver::{self, Options};
use sycl_lint::fix;
use sycl_lint_fuzz::{MAIN, PRELUDE, with_source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_source(bytes, |_| {
    std::fs::write(&*MAIN, [PRELUDE.as_bytes(), bytes].concat()).unwrap();
    let options = Options { paths: vec![MAIN.clone()], wants_fixes: true, ..Options::default() };
    let settle = || fix::settle(&driver::run(&options).unwrap(), &options, &driver::run, true).unwrap().drafts;
    let mut drafts = settle();
    if drafts.file_count() > 0 {
        drafts.diff();
        assert_eq!(drafts.save(), Vec::<String>::new());
        assert_eq!(settle().file_count(), 0);
    }
}));
