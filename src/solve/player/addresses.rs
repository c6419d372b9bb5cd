//! The part of a slice that is about memory: addresses as regions and byte offsets, and which stores a load may read.
//!
//! Where the size of an element is unknown, offsets count nominal bytes, in a region of their own. An address that
//! passes from one unit to the other, or through a pointer in memory, starts a *view*, which overlaps nothing else.

use rustc_hash::FxHashMap;

use super::Address;
use super::script::{Extent, Region, bit};
use super::slice::{Code, Slice, Slot};
use crate::api::host::Memory;
use crate::ir::address::{self, Link};
use crate::ir::host::{self, RegionId};
use crate::ir::term::{Deps, Op, Term};
use crate::solve::Subject;
use crate::syntax::ast::BinaryOp;

/// The nominal size of a field whose offset is unknown.
const FIELD: i64 = 8;

/// How the addresses that are derived from one count their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    is_bytes: bool,
    /// They go on to select a row, so an index here steps over a whole one.
    selects_row: bool,
}

/// Roots with one identity are one piece of memory. Any others are taken not to overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Allocation(RegionId),
    Key(u64),
    Term(Term),
}

/// What all scripts of one kernel need to know of its accesses.
pub struct Traffic {
    /// The access that gives each result, and the stores under each root.
    results: FxHashMap<Term, usize>,
    stores: FxHashMap<Identity, Vec<usize>>,
    /// The fields of unknown offset that are selected under each root, in the order of their nominal ones.
    fields: FxHashMap<Identity, Vec<u64>>,
}

fn identity(subject: &Subject, root: Term) -> Identity {
    let (terms, host) = (subject.terms, subject.host);
    // Two calls of an unseen allocator have one key, so a key is trusted only for what is read, not made.
    let is_read = host.is_given(terms, root) || subject.kernel.call.is_some_and(|start| !terms.predates(root, start));
    match (host.region_of(terms, root), terms.key(root)) {
        (Some(allocation), _) => Identity::Allocation(allocation),
        (None, Some(key)) if is_read => Identity::Key(key),
        _ => Identity::Term(root),
    }
}

fn roots(subject: &Subject, address: Term) -> Vec<Term> {
    let terms = subject.terms;
    let mut roots = vec![address::root(terms, address)];
    // Pointers that take turns may do so in a ring, so the other sides of a choice are searched in turn.
    let (mut pending, mut seen) = (vec![address], Vec::new());
    while let Some(outer) = pending.pop() {
        for link in address::chain(terms, outer) {
            if let Link::Choice(_, Some(other)) = address::link(terms, link) {
                if seen.contains(&link) || seen.len() > crate::limits::MOST_POINTER_CHOICES {
                    break;
                }
                seen.push(link);
                pending.push(other);
                roots.push(address::root(terms, other));
            }
        }
    }
    roots.sort_unstable();
    roots.dedup();
    roots
}

/// The pieces of memory that an address may lie in.
pub fn identities(subject: &Subject, address: Term) -> Vec<Identity> {
    roots(subject, address).into_iter().map(|root| identity(subject, root)).collect()
}

impl Traffic {
    pub fn of(subject: &Subject) -> Traffic {
        let (terms, (results, stores, fields)) = (subject.terms, Default::default());
        let mut traffic = Traffic { results, stores, fields };
        for (position, access) in subject.kernel.accesses.iter().enumerate() {
            traffic.results.extend(access.result.map(|result| (result, position)));
            for root in access.stored.map_or_else(Vec::new, |_| identities(subject, access.address)) {
                traffic.stores.entry(root).or_default().push(position);
            }
            for outer in address::chain(terms, access.address) {
                if let Link::Field(object, key) = address::link(terms, outer)
                    && !is_placed(subject, outer, object)
                {
                    let keys = traffic.fields.entry(identity(subject, address::root(terms, object))).or_default();
                    keys.extend((!keys.contains(&key)).then_some(key));
                }
            }
        }
        traffic
    }
}

fn is_placed(subject: &Subject, field: Term, object: Term) -> bool {
    let terms = subject.terms;
    terms.field_offset(field).is_some() && address::size(terms, object).is_some()
}

impl Slice<'_, '_> {
    /// Where an access goes, and its size.
    pub fn place(&mut self, address: Term) -> (Slot, i64) {
        let (is_bytes, size) = self.element(address);
        (self.lower(address, Some(Unit { is_bytes, selects_row: false })), size)
    }

    /// Whether the size of what an address points to is known, and that size or a nominal one.
    fn element(&self, address: Term) -> (bool, i64) {
        let terms = self.terms;
        match (address::link(terms, address), address::size(terms, address)) {
            (Link::Field(object, _), _) if !is_placed(self.subject, address, object) => (false, FIELD),
            (_, Some(size @ 1..)) => (true, size.into()),
            _ => (false, self.nominal_size(address)),
        }
    }

    fn nominal_size(&self, address: Term) -> i64 {
        let root = || identity(self.subject, address::root(self.terms, address));
        let fields = if self.traffic.fields.is_empty() { None } else { self.traffic.fields.get(&root()) };
        FIELD * fields.map_or(1, Vec::len) as i64
    }

    /// An address that no branch or loop of the kernel chooses.
    pub fn address(&mut self, address: Term, unit: Unit) -> Slot {
        let terms = self.terms;
        let (slot, is_bytes) = match address::link(terms, address) {
            Link::Index { base, index, is_backward } => {
                let (mut index, mut element) = (self.number(index), self.element(base));
                if let Some((rows, root)) = address::dimension(terms, base).filter(|_| unit.selects_row)
                    && let Some(storage) = terms.storage(root)
                {
                    element = storage.element.map_or((false, self.nominal_size(root)), |size| (true, size.into()));
                    for &extent in &storage.extents[rows + 1..] {
                        let extent = self.number(extent);
                        index = self.plain(BinaryOp::Mul, index, extent);
                    }
                }
                let (is_bytes, size) = element;
                let base = self.lower(base, Some(Unit { is_bytes, ..unit }));
                (self.add(Code::Offset(base, index, if is_backward { -size } else { size })), is_bytes)
            }
            Link::Row(array) if address::dimension(terms, array).is_some() => {
                return self.lower(array, Some(Unit { selects_row: true, ..unit }));
            }
            Link::Row(array) if is_placed(self.subject, address, array) && self.element(array).0 => {
                (self.place(array).0, true)
            }
            Link::Row(array) => return self.view_of(array, 0),
            Link::Field(object, key) => {
                let (placed, (is_bytes, _)) = (is_placed(self.subject, address, object), self.element(object));
                let root = identity(self.subject, address::root(terms, object));
                let nominal = || Some(self.traffic.fields.get(&root)?.iter().position(|it| *it == key)? as i64 * FIELD);
                let is_nested = matches!(address::link(terms, object), Link::Field(..));
                let offset = if placed { terms.field_offset(address).map(i64::from) } else { nominal() };
                let Some(offset) = offset.filter(|_| placed == is_bytes && (placed || !is_nested)) else {
                    return self.view_of(object, key);
                };
                let (object, offset) = (self.place(object).0, self.add(Code::Int(offset)));
                (self.add(Code::Offset(object, offset, 1)), placed)
            }
            Link::Cast(base) => return self.lower(base, Some(Unit { selects_row: false, ..unit })),
            Link::Choice(base, _) => match terms[address].op {
                Op::Carried { of, .. } => {
                    self.needs_first_laps = true;
                    let first = self.lower(base, Some(unit));
                    return self.add(Code::FirstLap(of, first));
                }
                // Where a pointer stands after one of the host's loops is not worked out.
                Op::Exit(..) => return self.start(address, unit),
                _ => return self.lower(base, Some(unit)),
            },
            Link::Root => return self.start(address, unit),
        };
        if is_bytes == unit.is_bytes { slot } else { self.add(Code::View(slot, 1)) }
    }

    fn view_of(&mut self, address: Term, key: u64) -> Slot {
        let (place, _) = self.place(address);
        self.add(Code::View(place, key << 1))
    }

    fn start(&mut self, root: Term, unit: Unit) -> Slot {
        let number = self.region(root, unit.is_bytes);
        // The offset sets it apart from a number that happens to be equal.
        let start = self.add(Code::Int(Address::start_of(number).0));
        let zero = self.add(Code::Int(0));
        let slot = self.add(Code::Offset(start, zero, 0));
        self.nodes[slot].regions = bit(number);
        let is_named = matches!(self.terms[root].op, Op::Local { .. } | Op::Symbol(_)) || self.is_hosts(root);
        if is_named && self.terms[root].constant.is_none() && !self.terms.depends(root, Deps::OPAQUE) {
            return slot;
        }
        self.doubted(slot)
    }

    fn region(&mut self, root: Term, counts_bytes: bool) -> usize {
        let identity = identity(self.subject, root);
        if let Some(&known) = self.identities.get(&(identity, counts_bytes)) {
            return known;
        }
        let allocation = if let Identity::Allocation(allocation) = identity { Some(allocation) } else { None };
        let is_local = self.terms[root].block.is_some();
        self.identities.insert((identity, counts_bytes), self.regions.len());
        self.regions.push(Region { root, is_local, allocation, counts_bytes, extent: None });
        let number = self.regions.len() - 1;
        self.regions[number].extent = self.extent(self.regions[number]);
        number
    }

    fn extent(&mut self, region: Region) -> Option<Extent> {
        let (factors, element) = stated_size(self.subject, region.root)?;
        let element = match (element, region.counts_bytes) {
            (Some(size), true) => size.into(),
            (None, false) => self.nominal_size(region.root),
            _ => return None,
        };
        let mut bytes = self.add(Code::Int(element));
        for &factor in &factors {
            let factor = self.number(factor);
            bytes = self.plain(BinaryOp::Mul, bytes, factor);
        }
        self.sizes.extend(factors);
        let origin = region.allocation.map(|allocation| self.subject.host.regions[allocation.0].origin);
        Some(Extent { bytes, element, loc: origin.unwrap_or(self.terms[region.root].loc) })
    }

    /// A pointer that a loop changes may come to lie in other regions than its first.
    pub fn add_other_regions(&mut self, slot: Slot, pointer: Term, unit: Option<Unit>) {
        let Some(unit) = unit else { return };
        for root in roots(self.subject, pointer) {
            self.nodes[slot].regions |= bit(self.region(root, unit.is_bytes));
        }
    }

    /// The stores that may go where the access at a position does.
    pub fn stores_under(&self, position: usize) -> Vec<usize> {
        let roots = identities(self.subject, self.subject.kernel.accesses[position].address);
        roots.iter().filter_map(|root| self.traffic.stores.get(root)).flatten().copied().collect()
    }

    /// The result of a load or of an atomic.
    pub fn load(&mut self, result: Term) -> Slot {
        let Some(&position) = self.traffic.results.get(&result) else { return self.add(Code::Unknown) };
        let access = &self.subject.kernel.accesses[position];
        let (address, _) = self.place(access.address);
        if self.terms[access.address].block.is_none() && self.stores_under(position).is_empty() {
            return self.add(Code::Input(address));
        }
        let level = self.nest(access.in_loop).pop();
        let slot = self.add_in(Code::Loaded(position, address), level);
        self.loads.push((position, slot));
        slot
    }
}

/// The numbers whose product is the count of the elements under a root, and the size of one, as the program states them.
pub fn stated_size(subject: &Subject, root: Term) -> Option<(Vec<Term>, Option<u32>)> {
    let (terms, host) = (subject.terms, subject.host);
    if let Some(storage) = terms.storage(root).filter(|storage| !storage.extents.is_empty()) {
        return Some((storage.extents.clone(), storage.element));
    }
    let region = &host.regions[host.region_of(terms, root)?.0];
    match region.length? {
        // An accessor whose type is deduced counts in elements of an unknown size.
        host::Extent::Elements(count) if region.memory == Memory::Buffer => Some((vec![count], terms.stride(root))),
        host::Extent::Elements(count) => Some((vec![count], region.element)),
        host::Extent::Bytes(bytes) => Some((vec![bytes], Some(1))),
        host::Extent::One | host::Extent::Whole => None,
    }
}
