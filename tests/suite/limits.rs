//! `docs/limits.md` says what `src/limits.rs` holds. `BLESS=1` rewrites its tables.

use std::fs;

use sycl_lint::limits::SECTIONS;

#[test]
fn the_page_lists_every_limit() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/limits.md");
    let page = fs::read_to_string(path).unwrap();
    let mut expected = page.split("\n## ").next().unwrap().to_owned();
    for (section, limits) in SECTIONS {
        expected += &format!("\n## {section}\n\n| At most | Of | Past it | Name |\n|---|---|---|---|\n");
        for limit in *limits {
            expected += &format!("| {} | {} | {} | `{}` |\n", limit.amount(), limit.bounds, limit.past, limit.name);
        }
    }
    if std::env::var_os("BLESS").is_some() {
        return fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "docs/limits.md is out of date: run this test with BLESS=1");
}
