//! The compiler flags that change what a source file means.

use std::path::PathBuf;
use std::sync::Arc;

use crate::api::devices::Device;

/// `-D` or `-U`. They apply in command-line order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroFlag {
    /// `NAME`, `NAME=value` or `NAME(args)=value`.
    Define(String),
    Undefine(String),
}

/// Where includes are looked for, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SearchPath {
    /// `-iquote`: for `"name"` only.
    pub quoted: Vec<PathBuf>,
    pub all: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub macros: Vec<MacroFlag>,
    pub search: Arc<SearchPath>,
    /// `-include`.
    pub forced_includes: Vec<PathBuf>,
    /// `-fsycl-default-sub-group-size`.
    pub default_sub_group_size: Option<u32>,
    /// `-ffast-math` and its kin, under which DPC++ makes precise float functions native.
    pub fast_math: bool,
    /// The devices that the build names; none if it does not say.
    pub targets: Vec<&'static Device>,
    /// These are all of the file's flags, so a macro that they do not define is undefined.
    pub complete: bool,
}

impl Flags {
    /// Adds the user's own flags, which win over the build's.
    pub fn overridden_by(mut self, user: &Flags) -> Flags {
        self.macros.extend(user.macros.iter().cloned());
        Arc::make_mut(&mut self.search).all.splice(..0, user.search.all.iter().cloned());
        self
    }
}
