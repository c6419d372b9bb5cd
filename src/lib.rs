//! The library behind the `sycl-lint` command; not a stable interface. See `docs/architecture.md`.

pub mod advisory;
pub mod analysis;
pub mod api;
pub mod checks;
pub mod cli;
pub mod compare;
pub mod config;
pub mod coverage;
pub mod driver;
mod exec;
pub mod fix;
mod inventory;
pub mod ir;
pub mod limits;
#[path = "../lints/mod.rs"]
pub mod lints;
pub mod lsp;
pub mod preprocess;
mod project;
pub mod report;
pub mod rewrite;
pub mod sema;
pub mod solve;
pub mod source;
pub mod syntax;
pub mod witness;
