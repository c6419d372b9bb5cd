//! What a run learns of the files around those that it is given. That takes longer than to lint a small file, so runs
//! on the same paths may share it while no other file changes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::area::Areas;
use super::link::Programs;
use crate::source::nearby::Tree;

#[derive(Default)]
pub struct Vicinity {
    tree: OnceLock<Arc<Tree>>,
    pub(super) areas: Mutex<Areas>,
    /// Those among the closest sources.
    pub(super) programs: OnceLock<Programs>,
}

impl Vicinity {
    pub fn tree(&self, folders: Vec<PathBuf>) -> Arc<Tree> {
        Arc::clone(self.tree.get_or_init(|| Arc::new(Tree::around(folders))))
    }
}
