//! What a kernel does with whole allocations: which it reads before it writes them, and which it may write.

use super::conditions::Conditions;
use crate::api::Exchange;
use crate::api::host::Memory;
use crate::ir::host::RegionId;
use crate::ir::kernel::{Access, Kernel};
use crate::ir::term::{Deps, Op, PathId, Reason, Term};

/// How one kernel uses one region.
pub struct Usage<'k> {
    pub region: RegionId,
    /// Its first access, if that reads.
    pub first_read: Option<&'k Access>,
    pub reads: bool,
    pub writes: bool,
    /// Some store does not start from what the memory held.
    overwrites: bool,
}

#[derive(Default)]
pub struct Footprint<'k> {
    pub usages: Vec<Usage<'k>>,
    /// It reads, or writes, through an address that may be in any region.
    pub reads_anywhere: bool,
    pub writes_anywhere: bool,
}

impl Conditions<'_> {
    pub fn footprint<'k>(&self, kernel: &'k Kernel) -> Footprint<'k> {
        let (terms, host) = (self.terms, self.host);
        let moves_memory =
            kernel.collectives.iter().any(|it| matches!(it.exchange, Exchange::Joint | Exchange::Distributed));
        let mut footprint =
            Footprint { usages: Vec::new(), reads_anywhere: moves_memory, writes_anywhere: moves_memory };
        for access in kernel.accesses.iter().filter(|access| terms[access.address].block.is_none()) {
            let (writes, reads) = (access.stored.is_some(), access.stored.is_none() || access.result.is_some());
            // A row may be a pointer to other memory.
            let leaves = |region: &RegionId| {
                let is_pointer = |(part, key): (Term, u64)| key == 0 && terms.field_offset(part).is_none();
                host.regions[region.0].memory != Memory::Buffer && host.parts(terms, access.address).any(is_pointer)
            };
            let region = host.region(terms, access.address, None).filter(|region| !leaves(region));
            if region.is_none() || host.sure_region(terms, access.address).is_none() {
                footprint.reads_anywhere |= reads;
                footprint.writes_anywhere |= writes;
            }
            let Some(region) = region else { continue };
            let usages = &mut footprint.usages;
            let position = usages.iter().position(|usage| usage.region == region).unwrap_or_else(|| {
                usages.push(Usage { region, first_read: reads.then_some(access), reads, writes, overwrites: false });
                usages.len() - 1
            });
            let usage = &mut usages[position];
            (usage.reads, usage.writes) = (usage.reads || reads, usage.writes || writes);
            usage.overwrites = usage.overwrites || writes && !reads && !self.is_update(access);
        }
        footprint
    }

    /// Whether a store is like `x += y`.
    fn is_update(&self, store: &Access) -> bool {
        let terms = self.terms;
        let is_old = |operand: Term| matches!(terms[terms.bare(operand)].op, Op::Load(from) if terms.are_alike(from, store.address));
        store.stored.is_some_and(|value| terms.operands(terms[terms.bare(value)].op).any(is_old))
    }

    /// The first read of a region, if some run makes it before any store of the kernel's, and its value matters.
    pub fn reads_first<'k>(&self, kernel: &Kernel, usage: &Usage<'k>) -> Option<&'k Access> {
        let (terms, read) = (self.terms, usage.first_read?);
        let example = self.first_iteration();
        let is_open = |step: PathId| {
            let test = terms[step].condition;
            // Such a test may hold only once a store further down has been made.
            let may_wait = usage.overwrites
                && step > kernel.root
                && (terms[test].in_loop.is_some() || terms.depends(test, Deps::DATA));
            match terms[step].reason {
                _ if terms.depends(test, Deps::UNSEEN)
                    && step > kernel.root
                    && terms[test].in_loop.is_none()
                    && !terms.depends(test, Deps::VARYING) =>
                {
                    false
                }
                Reason::LoopTest | Reason::Alive(_) => example.holds(test) != Some(false),
                _ => !may_wait || example.holds(test) == Some(true),
            }
        };
        (terms.steps(read.path, PathId::ROOT).all(is_open) && self.matters(kernel, read)).then_some(read)
    }

    /// Whether what is read decides a store to memory: its value, its place, or whether it is made.
    fn matters(&self, kernel: &Kernel, read: &Access) -> bool {
        let terms = self.terms;
        let tests = |path| terms.conditions(path, kernel.root);
        let roots =
            kernel.stores().flat_map(|(store, value)| [store.address, value].into_iter().chain(tests(store.path)));
        let is_read = |term: &Term| terms[*term].op == Op::Load(read.address);
        read.stored.is_some() || terms.reachable(roots, |term| terms[term].constant.is_none()).iter().any(is_read)
    }

    /// Whether nothing on a path into a kernel depends on the iteration of a host loop, or else holds in the first.
    pub fn is_in_first_iteration(&self, kernel: &Kernel, path: PathId) -> bool {
        let terms = self.terms;
        let example = self.first_iteration();
        let Some(outermost) = terms.nest(kernel.in_loop).last() else { return true };
        terms.steps(path, terms[outermost].top).all(|step| {
            let test = terms[step].condition;
            let is_steady = step > kernel.root && terms[test].in_loop.is_none() && !terms.depends(test, Deps::DATA);
            match terms[step].reason {
                Reason::LoopTest | Reason::Alive(_) => {
                    example.holds(test) != Some(false) && (step <= kernel.root || terms[test].in_loop > kernel.in_loop)
                }
                _ => is_steady || example.holds(test) == Some(true),
            }
        })
    }
}
