//! What the user and the build say: `sycl-lint.toml`, the command line and the compilation database.

mod command;
mod database;
mod directory;
mod file;
pub mod names;
mod options;
mod search;
mod settings;
mod targets;
pub mod text;

pub use database::Databases;

pub use search::{Configs, FILE_NAME, in_canonical_folder};
pub use settings::{Overrides, Settings, lists};
