//! Lexemes come in order, and each is a whole number of characters.

#![no_main]

use sycl_lint::preprocess::Lexer;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, mut previous_end) = (String::from_utf8_lossy(bytes), 0);
    for lexeme in Lexer::new(&text) {
        assert!(previous_end <= lexeme.start && !lexeme.text(&text).is_empty());
        previous_end = lexeme.end;
    }
});
