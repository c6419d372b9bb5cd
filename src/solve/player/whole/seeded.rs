//! The data that a caller passes in: a function of a seed, the array and the offset.

use std::rc::Rc;

use super::memory::{Blank, Memory, Object};
use crate::api::model::Space;
use crate::ir::program::{Element, Given};
use crate::ir::term::{Type, exact, fingerprint};
use crate::limits::{PARAMETER_BYTES, POINTED_ARRAYS};
use crate::source::Symbol;

#[derive(Clone, Copy, Debug, Default)]
pub struct Data {
    pub seed: u64,
    /// Integers that could be indices take so many values, from 0 or from 1.
    pub indices: u64,
    pub first_index: u64,
    /// A bit for each parameter whose array holds offsets, which start at zero and never fall.
    pub offsets: u64,
    pub is_positive: bool,
    /// Floating-point numbers are sixteenths, so that sums are exact and rounding meets ties.
    pub is_coarse: bool,
    /// What the host's integers are chosen from, if they are made up.
    pub sizes: &'static [i64],
}

pub struct Seeded {
    data: Data,
    key: u64,
    is_ascending: bool,
    element: Element,
    /// For each part that is a pointer, the address of the first of the arrays that it points to, and their number.
    targets: Vec<Option<(i64, u64)>>,
}

impl Data {
    /// A number of the host's, which may well be a size.
    pub fn setting(self, ty: Type, key: u64) -> i64 {
        match (ty, self.sizes.len() as u64) {
            (Type::Float(_) | Type::Bool | Type::Int { bits: 8, .. }, _) | (_, 0) => {
                Data { is_positive: true, ..self }.number(ty, key)
            }
            (_, count) => self.sizes[(fingerprint((key, self.seed)) % count) as usize],
        }
    }

    /// Rows are a few elements long or many, and some are empty.
    fn offset(self, position: u64, key: u64) -> i64 {
        let step = if self.seed % 3 == 1 { 1 + self.indices / 3 } else { 1 };
        let spare = if position == 0 { 0 } else { fingerprint(fingerprint((key, self.seed))) % (step + 1) };
        (position * step + spare).min(self.indices.saturating_sub(1)).cast_signed()
    }

    pub fn number(self, ty: Type, key: u64) -> i64 {
        let hash = fingerprint(fingerprint((key, self.seed)));
        match ty {
            Type::Float(precision) => {
                let unit = (hash >> 11) as f64 / (1u64 << 53) as f64;
                let value = if self.is_positive { 0.25 + 3.5 * unit } else { 8.0 * unit - 4.0 };
                exact::held(exact::rounded(
                    if self.is_coarse { (value * 16.0).round() / 16.0 } else { value },
                    precision,
                ))
            }
            Type::Int { bits: ..32, .. } => exact::decode(hash, ty),
            // These are as often packed bits as they are indices.
            Type::Int { signed: false, .. } if !self.is_positive => exact::decode(hash >> 32, ty),
            Type::Bool => (hash & 1).cast_signed(),
            _ => (self.first_index + hash % self.indices.max(1)).cast_signed(),
        }
    }
}

impl Seeded {
    /// `None` for a byte that has no model.
    pub fn byte(&self, offset: u64) -> Option<u8> {
        let (position, within) = (offset.checked_div(self.element.size.into())?, offset % u64::from(self.element.size));
        let at = self.element.parts.iter().rposition(|(start, _)| u64::from(*start) <= within)?;
        let (start, kind) = &self.element.parts[at];
        let key = self.key ^ (offset - within + u64::from(*start));
        let bytes = match kind {
            &Given::Number(ty) if self.is_ascending => exact::encode(self.data.offset(position, key), ty),
            &Given::Number(ty) => exact::encode(self.data.number(ty, key), ty),
            Given::Choice(values) => values.get(fingerprint(key) as usize % values.len().max(1))?.cast_unsigned(),
            _ => Memory::moved(self.targets[at].filter(|(_, count)| position < *count)?.0, position).cast_unsigned(),
        };
        Some(bytes.checked_shr(8 * (within as u32 - start)).unwrap_or(0) as u8)
    }
}

impl Memory {
    /// An array of made-up data. Those of one key hold the same in every program.
    pub fn add_seeded(&mut self, element: &Element, (data, is_ascending): (Data, bool), key: u64, name: Symbol) -> i64 {
        // A struct with many pointers is seldom one of an array.
        let pointers = element.parts.iter().filter(|(_, part)| matches!(part, Given::Array(_))).count();
        let pointing = if pointers <= 2 { POINTED_ARRAYS } else { 1 };
        let target = |(start, part): &(u32, Given)| {
            let Given::Array(inner) = part else { return None };
            let arrays =
                (0..pointing).map(|at| self.add_seeded(inner, (data, false), fingerprint((key, start, at)), name));
            // Only arrays with no pointers of their own lie next to each other.
            let addresses: Vec<i64> = arrays.take(if inner.has_pointers() { 1 } else { usize::MAX }).collect();
            Some((*addresses.first()?, addresses.len() as u64))
        };
        let targets = element.parts.iter().map(target).collect();
        let blank = Blank::Seeded(Rc::new(Seeded { data, key, is_ascending, element: element.clone(), targets }));
        self.add(Object { blank, key: Some(key), name: Some(name), ..Object::new(PARAMETER_BYTES, Space::Device, 0) })
    }
}
