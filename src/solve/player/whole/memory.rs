//! Objects of bytes. Each byte has a shadow: its doubts, and the effect that stored it.
//!
//! Pages are made when they are touched and are shared by copies, so a huge array and a snapshot both cost little.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::seeded::Seeded;
use crate::api::model::Space;
use crate::ir::term::fingerprint;
use crate::solve::player::Doubt;
use crate::source::Symbol;

pub const PAGE: u64 = 512;
const OFFSET_BITS: u32 = 40;
/// Set in the second address that every object has.
const MAPPED: i64 = 1 << 60;
/// A shadow has the doubts in its low bits, and the writer above them.
const DOUBT_BITS: u32 = 8;
const DOUBTS: u32 = (1 << DOUBT_BITS) - 1;
/// Of a larger object, only the pages that were touched are hashed.
pub const HASHED_IN_FULL: u64 = 1 << 18;

/// Some bytes, lowest first, with the doubts of them all and the writer of the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    pub bytes: u64,
    shadow: u32,
}

impl Cell {
    pub fn new(bytes: u64, doubt: Doubt, effect: usize) -> Cell {
        Cell { bytes, shadow: (effect as u32 + 1) << DOUBT_BITS | doubt.bits() & DOUBTS }
    }

    pub fn doubtful(doubt: Doubt) -> Cell {
        Cell { bytes: 0, shadow: doubt.bits() }
    }

    #[inline]
    pub fn doubt(self) -> Doubt {
        Doubt::from_bits_retain(self.shadow & DOUBTS)
    }

    /// The effect that stored it.
    #[inline]
    pub fn writer(self) -> Option<usize> {
        ((self.shadow >> DOUBT_BITS) as usize).checked_sub(1)
    }

    pub fn with(self, doubt: Doubt) -> Cell {
        Cell { shadow: self.shadow | doubt.bits() & DOUBTS, ..self }
    }

    /// So many single bytes as one cell.
    fn joined(size: usize, byte: impl Fn(usize) -> Cell) -> Cell {
        (1..size).fold(byte(0), |whole, at| {
            let next = byte(at);
            Cell { bytes: whole.bytes | next.bytes << (8 * at), ..whole.with(next.doubt()) }
        })
    }
}

#[derive(Clone)]
struct Page {
    bytes: [u8; PAGE as usize],
    shadows: [u32; PAGE as usize],
}

/// What the pages that have not been made hold.
#[derive(Clone)]
pub enum Blank {
    /// These bytes, over and over.
    Pattern(Rc<[Cell]>),
    Seeded(Rc<Seeded>),
}

impl Blank {
    pub fn all(byte: Cell) -> Blank {
        Blank::Pattern(Rc::new([byte]))
    }

    fn byte(&self, offset: u64) -> Cell {
        match self {
            Blank::Pattern(bytes) => bytes[(offset % bytes.len() as u64) as usize],
            Blank::Seeded(seeded) => seeded
                .byte(offset)
                .map_or(Cell::doubtful(Doubt::UNMODELLED), |byte| Cell { bytes: byte.into(), shadow: 0 }),
        }
    }

    fn read(&self, offset: u64, size: usize) -> Cell {
        if let Blank::Pattern(bytes) = self {
            if let [only] = bytes[..] {
                return Cell { bytes: only.bytes * (0x0101_0101_0101_0101 >> (64 - 8 * size)), ..only };
            }
            let start = (offset % bytes.len() as u64) as usize;
            if let Some(cells) = bytes.get(start..start + size) {
                return Cell::joined(size, |at| cells[at]);
            }
        }
        Cell::joined(size, |at| self.byte(offset + at as u64))
    }

    fn page(&self, number: u64) -> Rc<Page> {
        if let Blank::Pattern(bytes) = self
            && let [only] = bytes[..]
        {
            return Rc::new(Page { bytes: [only.bytes as u8; _], shadows: [only.shadow; _] });
        }
        let mut page = Page { bytes: [0; _], shadows: [0; _] };
        for at in 0..PAGE as usize {
            let cell = self.byte(number * PAGE + at as u64);
            (page.bytes[at], page.shadows[at]) = (cell.bytes as u8, cell.shadow);
        }
        Rc::new(page)
    }
}

#[derive(Clone)]
pub struct Object {
    pub size: u64,
    pub space: Space,
    pub name: Option<Symbol>,
    /// The effect that made it, and the latest that copied into it.
    pub origin: usize,
    pub copied_by: Option<usize>,
    /// For what a parameter points to, the same in every program.
    pub key: Option<u64>,
    /// For a kernel's variable, the bytes of each lane.
    pub(super) stride: u64,
    /// A store with these doubts may have hit any of it.
    pub spilled: Doubt,
    /// It has results of a kernel that the host has not yet read; and it has ever had any.
    pub(super) is_fresh: bool,
    pub(super) has_had_results: bool,
    /// The host has stored to it since it was last counted as an input.
    pub(super) is_new_input: bool,
    pub is_written: bool,
    /// The latest launch or stretch of host code that stored to it, and the end of what that stored.
    pub(super) touched: (u64, u64),
    pub(super) blank: Blank,
    pub(super) pages: Pages,
}

#[derive(Clone, Default)]
pub(super) struct Pages(FxHashMap<u64, Rc<Page>>);

impl Object {
    pub(super) fn new(size: u64, space: Space, origin: usize) -> Object {
        let blank = if space == Space::Static { Cell::default() } else { Cell::doubtful(Doubt::UNWRITTEN) };
        Object {
            size,
            space,
            name: None,
            origin,
            copied_by: None,
            key: None,
            stride: 0,
            spilled: Doubt::empty(),
            is_fresh: false,
            has_had_results: false,
            is_new_input: false,
            is_written: false,
            touched: (0, 0),
            blank: Blank::all(blank),
            pages: Pages::default(),
        }
    }

    /// Up to eight bytes that lie inside it.
    #[inline]
    pub fn read(&self, offset: u64, size: usize) -> Cell {
        let start = (offset % PAGE) as usize;
        let cell = match self.pages.0.get(&(offset / PAGE)) {
            Some(page) if start + size <= PAGE as usize => page.read(start, size),
            None if start + size <= PAGE as usize => self.blank.read(offset, size),
            _ => Cell::joined(size, |at| self.read(offset + at as u64, 1)),
        };
        cell.with(self.spilled)
    }

    /// The same for memory that is likely to be read again. `made` counts new pages.
    #[inline]
    pub(super) fn load(&mut self, offset: u64, size: usize, made: &mut u64) -> Cell {
        let (number, start) = (offset / PAGE, (offset % PAGE) as usize);
        match self.pages.0.get(&number) {
            Some(page) if start + size <= PAGE as usize => page.read(start, size).with(self.spilled),
            _ => {
                matches!(self.blank, Blank::Seeded(_)).then(|| self.page(number, made));
                self.read(offset, size)
            }
        }
    }

    #[inline]
    fn page(&mut self, number: u64, made: &mut u64) -> &mut Page {
        let page = self.pages.0.entry(number).or_insert_with(|| {
            *made += 1;
            self.blank.page(number)
        });
        *made += u64::from(Rc::strong_count(page) > 1);
        Rc::make_mut(page)
    }

    #[inline]
    pub(super) fn write(&mut self, offset: u64, size: usize, cell: Cell, made: &mut u64) {
        let start = (offset % PAGE) as usize;
        if start + size > PAGE as usize {
            return (0..size).for_each(|at| {
                self.write(offset + at as u64, 1, Cell { bytes: cell.bytes >> (8 * at), ..cell }, made)
            });
        }
        let page = self.page(offset / PAGE, made);
        let mut put = |size: usize| {
            page.bytes[start..start + size].copy_from_slice(&cell.bytes.to_le_bytes()[..size]);
            page.shadows[start..start + size].fill(cell.shadow);
        };
        match size {
            4 => put(4),
            8 => put(8),
            _ => put(size),
        }
    }

    pub(super) fn reset(&mut self, blank: Blank) {
        (self.blank, self.spilled) = (blank, Doubt::empty());
        self.pages.0.clear();
    }

    /// Fills it with its first bytes, over and over.
    pub(super) fn repeat_start(&mut self, length: u64) {
        self.reset(Blank::Pattern((0..length).map(|offset| self.read(offset, 1)).collect()));
    }

    /// Takes all the contents of an object of the same size.
    pub(super) fn assign(&mut self, other: &Object) {
        (self.blank, self.pages, self.spilled) = (other.blank.clone(), other.pages.clone(), other.spilled);
    }

    /// Copies a page's worth or less, which lies in one page of each.
    pub(super) fn copy_run(&mut self, to: u64, (source, from): (&Object, u64), count: usize, made: &mut u64) {
        let theirs = source.pages.0.get(&(from / PAGE)).cloned().unwrap_or_else(|| source.blank.page(from / PAGE));
        if count == PAGE as usize && source.spilled.is_empty() {
            *made += u64::from(Rc::strong_count(&theirs) == 1);
            return drop(self.pages.0.insert(to / PAGE, theirs));
        }
        let (ours, to, from) = (self.page(to / PAGE, made), (to % PAGE) as usize, (from % PAGE) as usize);
        ours.bytes[to..to + count].copy_from_slice(&theirs.bytes[from..from + count]);
        let shadows = ours.shadows[to..to + count].iter_mut().zip(&theirs.shadows[from..]);
        shadows.for_each(|(ours, theirs)| *ours = theirs | source.spilled.bits());
    }

    pub fn page_count(&self) -> usize {
        self.pages.0.len()
    }

    /// The runs of bytes in which this or another object has been touched, in order.
    pub fn touched_with(&self, other: &Object) -> Vec<std::ops::Range<u64>> {
        let mut numbers: Vec<u64> = self.pages.0.keys().chain(other.pages.0.keys()).copied().chain([0]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().map(|number| number * PAGE..self.size.min((number + 1) * PAGE)).collect()
    }

    /// The effects that stored what it holds.
    pub fn writers(&self) -> Vec<usize> {
        let mut shadows: Vec<u32> =
            self.pages.0.values().flat_map(|page| page.shadows.chunk_by(|a, b| a == b).map(|run| run[0])).collect();
        shadows.sort_unstable();
        shadows.dedup();
        shadows.into_iter().filter_map(|shadow| Cell { bytes: 0, shadow }.writer()).collect()
    }

    pub fn has_results(&self) -> bool {
        self.pages.0.values().any(|page| page.shadows.iter().any(|shadow| shadow & Doubt::DEVICE.bits() != 0))
    }

    /// A hash of the words that the host made, but for zeros, so that padding does not count. 0 if there are none.
    pub(super) fn digest(&self) -> u64 {
        let runs =
            if self.size <= HASHED_IN_FULL { std::iter::once(0..self.size).collect() } else { self.touched_with(self) };
        let words = runs.into_iter().flat_map(|run| run.step_by(4));
        let cells = words.map(|offset| self.read(offset, (self.size - offset).min(4) as usize));
        cells
            .filter(|cell| cell.bytes != 0 && cell.doubt().is_empty())
            .fold(0, |hash, cell| fingerprint((hash, cell.bytes)))
    }
}

impl Page {
    #[inline(always)]
    fn read(&self, start: usize, size: usize) -> Cell {
        let get = |size: usize| {
            let mut bytes = [0; 8];
            bytes[..size].copy_from_slice(&self.bytes[start..start + size]);
            let doubts = self.shadows[start..start + size].iter().fold(0, |all, shadow| all | shadow) & DOUBTS;
            Cell { bytes: u64::from_le_bytes(bytes), shadow: self.shadows[start] | doubts }
        };
        match size {
            4 => get(4),
            8 => get(8),
            _ => get(size),
        }
    }
}

#[derive(Default)]
pub struct Memory {
    pub objects: Vec<Object>,
    /// How many pages have been made or copied.
    pub made: u64,
}

impl Memory {
    /// Gives its address. Null is in no object.
    pub fn add(&mut self, object: Object) -> i64 {
        self.objects.push(object);
        (self.objects.len() as i64) << OFFSET_BITS
    }

    /// The address of the object that was added so many after this one.
    pub fn moved(address: i64, objects: u64) -> i64 {
        address + ((objects as i64) << OFFSET_BITS)
    }

    /// Another address of the same bytes, so that a pointer into a buffer is never one into the host's array.
    pub fn mapped(address: i64) -> i64 {
        address | MAPPED
    }

    /// The object that an address lies in or near.
    #[inline]
    pub fn near(&self, address: i64) -> Option<usize> {
        let number = ((address & !MAPPED).wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS).wrapping_sub(1) as usize;
        (number < self.objects.len()).then_some(number)
    }

    /// How far an address lies from the start of an object.
    pub fn offset(&self, address: i64, number: usize) -> i64 {
        (address & !MAPPED).wrapping_sub(Memory::moved(0, number as u64 + 1))
    }

    /// The object and the offset of some bytes, if they lie inside one.
    #[inline]
    pub fn find(&self, address: i64, size: u64, lane: usize) -> Option<(usize, u64)> {
        let (number, offset) = (
            ((address & !MAPPED) >> OFFSET_BITS).wrapping_sub(1) as usize,
            address.cast_unsigned() % (1 << OFFSET_BITS),
        );
        let object = self.objects.get(number)?;
        let (start, room) =
            if object.stride == 0 { (0, object.size) } else { (object.stride * lane as u64, object.stride) };
        (offset >= start && size <= room && offset - start <= room - size).then_some((number, offset))
    }
}
