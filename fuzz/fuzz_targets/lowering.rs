//! Every statement and expression lies in a file, and the cache changes no tree.

#![no_main]

use sycl_lint::source::Loc;
use sycl_lint::syntax::Parser;
use sycl_lint::syntax::ast::{Expr, Stmt, Unit};
use sycl_lint::syntax::visit::{self, Visit};
use sycl_lint_fuzz::{assert_in_bounds, preprocess, with_source};

struct Places(Vec<Loc>);

impl Visit<'_> for Places {
    fn stmt(&mut self, stmt: &Stmt) {
        self.0.push(stmt.loc);
        visit::walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &Expr) {
        self.0.push(expr.loc);
        visit::walk_expr(self, expr);
    }
}

fn places(unit: &Unit) -> Vec<Loc> {
    let mut places = Places(Vec::new());
    unit.items.iter().for_each(|item| places.item(item));
    places.0
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_source(bytes, |text| {
    let shared = Parser::default();
    preprocess(&text, |sources, tokens| {
        let found = places(&shared.parse(tokens));
        assert_eq!(found, places(&Parser::default().parse(tokens)));
        found.iter().flat_map(|loc| [loc.site, loc.spelling]).for_each(|span| assert_in_bounds(sources, span));
    });
}));
