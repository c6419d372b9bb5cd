//! A kernel with more local memory than some target has.

use super::Launch;
use crate::api::devices::Device;
use crate::ir::term::{Op, PathId, Term};
use crate::solve::{Example, inputs};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Debug)]
pub struct Overfull {
    /// The largest first.
    pub blocks: Vec<Block>,
    pub devices: Vec<&'static Device>,
    /// The constants that the largest block rests on.
    pub constants: Vec<Loc>,
    pub launch: Loc,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub bytes: i64,
    pub name: Option<Symbol>,
    pub loc: Loc,
}

impl Overfull {
    pub fn bytes(&self) -> i64 {
        total(&self.blocks)
    }
}

fn total(blocks: &[Block]) -> i64 {
    blocks.iter().fold(0, |total, block| total.saturating_add(block.bytes))
}

impl Launch<'_> {
    /// The blocks of local memory that the kernel uses, oldest first.
    pub(super) fn blocks(&self) -> Vec<Term> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let addresses = kernel.accesses.iter().map(|access| access.address).chain(kernel.escaped.iter().copied());
        let mut blocks: Vec<Term> = addresses.filter_map(|address| terms[address].block).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// A block whose size the source does not fix counts as empty.
    pub(super) fn overfull(&self) -> Option<Overfull> {
        let (terms, kernel) = (self.subject.terms, self.subject.kernel);
        let example = Example { terms, given: &|term| terms.integer(self.preset(term)?), lap: None, item: None };
        let mut sized: Vec<(Term, Block)> = Vec::new();
        for block in self.blocks() {
            let (node, Some(storage)) = (&terms[block], terms.storage(block)) else { continue };
            let times = |bytes: i64, &extent: &Term| Some(bytes.saturating_mul(example.value(extent)?.max(0)));
            let bytes = storage.element.and_then(|element| storage.extents.iter().try_fold(element.into(), times));
            // A function that declares local memory and is called twice may have it only once.
            let is_repeated =
                !terms.notes.local_accessors.contains(&block) && sized.iter().any(|(_, it)| it.loc == node.loc);
            if let (Some(bytes), false) = (bytes, is_repeated) {
                sized.push((block, Block { bytes, name: node.name.map(|name| name.name), loc: node.loc }));
            }
        }
        sized.sort_by_key(|(_, block)| -block.bytes);
        let largest = sized.first()?.0;
        let blocks: Vec<Block> = sized.into_iter().map(|(_, block)| block).collect();
        let devices = self.subject.targets.0.iter().copied().filter(|device| device.local_memory < total(&blocks));
        let devices: Vec<_> = devices.collect();
        if devices.is_empty()
            || kernel.layout.has_fallback
            || self.subject.is_for_one_vendor()
            || self.compares(&blocks)
        {
            return None;
        }
        let constants = self.places(&[], &terms.storage(largest)?.extents).constants;
        Some(Overfull { blocks, devices, constants, launch: self.call })
    }

    /// Whether the host compares about this much with something that may be the device's limit.
    fn compares(&self, blocks: &[Block]) -> bool {
        let terms = self.subject.terms;
        let checks = terms.conditions(self.subject.kernel.root, PathId::ROOT);
        let is_amount = |term: Term| terms.integer(term).is_some_and(|bytes| bytes >= blocks[0].bytes / 8);
        let is_limit = |term: Term| {
            inputs(terms, [term]).iter().any(|&it| terms.key(it).is_some_and(|key| !self.host.is_free(key)))
        };
        inputs(terms, checks).into_iter().any(|test| {
            matches!(terms[test].op, Op::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, a, b)
                if is_amount(a) && is_limit(b) || is_amount(b) && is_limit(a))
        })
    }
}
