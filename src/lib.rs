//! The library behind the `sycl-lint` command; not a stable interface. See `docs/architecture.md`.

pub mod advisory;
pub mod analysis;
pub mod check;
pub mod cli;
pub mod config;
pub mod fix;
#[path = "../lints/mod.rs"]
pub mod lints;
pub mod lsp;
pub mod preprocess;
pub mod report;
pub mod resolve;
pub mod source;
pub mod sycl;
pub mod syntax;
