//! The language server.

use std::path::Path;

use anyhow::Result;

use crate::check::Options;

/// Serves standard input and output. `options_for` gives the options that lint one file.
pub fn serve(_options_for: &(dyn Fn(&Path) -> Result<Options> + Sync)) -> Result<()> {
    Ok(())
}
