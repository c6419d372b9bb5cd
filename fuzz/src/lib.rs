//! What the targets share. See `docs/performance.md` for how to run them.

use std::path::PathBuf;
use std::sync::LazyLock;

use rayon::ThreadPool;
use sycl_lint::driver::{self, Options};
use sycl_lint::preprocess::Shelf;
use sycl_lint::preprocess::{Assumptions, Configurations, Flags, Store, Token};
use sycl_lint::report::{Format, Report};
use sycl_lint::source::nearby::Tree;
use sycl_lint::source::{Sources, Span, Unsaved};

pub const PRELUDE: &str = "#include <sycl/sycl.hpp>\n";

/// The one file of an otherwise empty folder.
pub static MAIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = tempfile::tempdir().unwrap().keep().canonicalize().unwrap().join("main.cpp");
    std::fs::write(&path, "").unwrap();
    path
});

/// Runs `test` on the input as a SYCL source, with the stack that a real run has.
pub fn with_source(bytes: &[u8], test: impl FnOnce(String) + Send) {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| driver::pool(1).unwrap());
    let text = format!("{PRELUDE}{}", String::from_utf8_lossy(bytes));
    if !may_name_outside_file(&text) {
        POOL.install(|| test(text));
    }
}

/// A finding must not depend on the other files of the machine.
fn may_name_outside_file(text: &str) -> bool {
    let packed: String = text.replace('\\', "/").split_whitespace().collect();
    ["\"/", "</", "../"].iter().any(|start| packed.contains(start))
}

fn unsaved(text: &str) -> Unsaved {
    Unsaved::from_iter([(MAIN.clone(), text.into())])
}

pub fn options(text: &str) -> Options {
    Options { paths: vec![MAIN.clone()], unsaved: unsaved(text), wants_fixes: true, ..Options::default() }
}

/// A whole run meets no internal error, every label lies in a file, and the page holds the source as text.
pub fn check_run(options: &Options) {
    let outcome = driver::run(options).unwrap();
    assert!(outcome.failures.is_empty(), "{:?}", outcome.failures);
    let labels = outcome.advisories.iter().flat_map(|advisory| advisory.related.iter().chain([&advisory.primary]));
    labels.for_each(|label| assert_in_bounds(&outcome.sources, label.span));
    let page = Report::new(&outcome, &outcome.rules).render(Format::Html, false).unwrap();
    assert!(!page.contains("<fuzz"));
}

/// Shows `visit` the tokens of each configuration.
pub fn preprocess(text: &str, visit: impl Fn(&Sources, &[Token])) {
    let (shelf, flags) = (Shelf::default(), Flags::default());
    let store = Store::new(&shelf, Tree::around(Vec::new())).with_unsaved(unsaved(text));
    let main = store.open(&MAIN).unwrap();
    let mut configurations = Configurations::new(&store, &main, &flags, Assumptions::default(), &|_| true);
    configurations.by_ref().for_each(|configuration| visit(store.sources, &configuration.preprocessed.tokens));
    let unreached = configurations.unreached().into_iter().flat_map(|it| [it.site, it.directive]);
    let refused = configurations.refusals.iter().flat_map(|refusal| [refusal.site, refusal.cause]);
    unreached.chain(refused).for_each(|span| assert_in_bounds(store.sources, span));
}

pub fn assert_in_bounds(sources: &Sources, span: Span) {
    assert!(sources.file(span.file).text.get(span.start as usize..span.end as usize).is_some(), "{span:?}");
}
