//! Builds the tree from scanned extents. A function that returns `None` could not read its extent,
//! and the nearest statement or declaration around it becomes damage.

mod attribute;
mod class;
mod damage;
mod expr;
mod function;
mod item;
mod literal;
mod operand;
mod stmt;
mod types;

use super::code::Extent;
use super::kind::Kind;
use super::scan::{Reader, Stop};
use crate::limits::{MAX_DEAR_NESTING, MAX_TREE_DEPTH};

impl Reader<'_> {
    /// Reads something that lies one level deeper in the tree, unless that is too deep.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.deeper(1, read)
    }

    /// The same for a construct whose tokens may be gone over again at each level around it.
    /// Few of these may nest, which keeps the time linear.
    fn nested_dearly<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.deeper(MAX_TREE_DEPTH / MAX_DEAR_NESTING, read)
    }

    fn deeper<T>(&mut self, levels: usize, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth + levels > MAX_TREE_DEPTH {
            self.stop = Some(Stop::TooDeep);
            return None;
        }
        self.depth += levels;
        let result = read(self);
        self.depth -= levels;
        result
    }

    /// Reads something whose declarations are not visible after it.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.names.mark();
        let result = read(self);
        self.names.leave(mark);
        result
    }

    /// The extent without its closing `;`.
    fn unterminated(&self, extent: Extent) -> Extent {
        let is_terminated = !extent.is_empty() && self.kind(extent.end - 1) == Kind::Semi;
        extent.start..extent.end - usize::from(is_terminated)
    }
}
