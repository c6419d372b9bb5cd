//! The code bases, and how to lint each.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glob::Pattern;
use serde::Deserialize;
use sycl_lint::config::Overrides;
use sycl_lint::driver::{MacroFlag, Options};

#[derive(Deserialize)]
struct Manifest {
    code_base: Vec<CodeBase>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CodeBase {
    pub name: String,
    pub source: String,
    pub version: String,
    paths: Vec<String>,
    #[serde(default)]
    pub defines: Vec<String>,
    vendored: Vec<String>,
}

pub fn read(path: &Path) -> Result<Vec<CodeBase>> {
    let read = || anyhow::Ok(toml::from_str::<Manifest>(&fs::read_to_string(path)?)?.code_base);
    read().with_context(|| format!("cannot read {}", path.display()))
}

impl CodeBase {
    /// The default settings, but for the manifest's defines.
    pub fn options(&self, root: &Path) -> Result<Options> {
        let macros = self.defines.iter().cloned().map(MacroFlag::Define).collect();
        let overrides = Overrides { macros, ..Overrides::default() };
        Ok(Options { paths: self.paths_under(root)?, overrides, ..Options::default() })
    }

    pub fn vendored(&self) -> Result<Vec<Pattern>> {
        self.vendored.iter().map(|pattern| Ok(Pattern::new(pattern)?)).collect()
    }

    pub fn paths_under(&self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for pattern in &self.paths {
            let found = glob::glob(&format!("{}/{pattern}", Pattern::escape(&root.to_string_lossy())))?;
            let found = found.collect::<Result<Vec<_>, _>>()?;
            ensure!(!found.is_empty(), "{} has no {pattern}; is it the root of {}?", root.display(), self.name);
            paths.extend(found);
        }
        Ok(paths)
    }
}
