//! Copies and fills whose length does not fit the memory that they are given.
//!
//! Lengths and sizes are compared on a few samples of their unknowns.

use super::{Named, action_of, named, trail};
use crate::ir::host::{Action, Command, Extent, Host, Kind, Length, Mode, Region, Touch};
use crate::ir::term::{Op, PathId, Term, Terms, fingerprint};
use crate::limits::{LENGTH_SAMPLES, MOST_ADDRESS_STEPS};
use crate::solve::Example;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

#[derive(Clone, Debug)]
pub struct WrongLength {
    pub mistake: Mistake,
    pub kind: Kind,
    pub memory: Named,
    pub writes: bool,
    /// The calls that lead to the command, then the command.
    pub trail: Vec<Loc>,
    pub length: Loc,
    /// The values of the inputs for which the numbers in the mistake hold.
    pub inputs: Vec<(Symbol, i64)>,
}

/// All its numbers are bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    Overrun {
        end: i64,
        size: i64,
    },
    /// A count of elements is given where bytes are wanted.
    ElementsForBytes {
        length: i64,
        size: i64,
    },
    /// A count of bytes is given where elements of this size are wanted.
    BytesForElements {
        unit: i64,
    },
    /// The right count is multiplied by the size of another type.
    ElementSize {
        taken: i64,
        element: i64,
    },
    /// A fill's pattern has another size than the elements, and the command counts patterns.
    PatternSize {
        pattern: i64,
        element: i64,
    },
}

/// One choice of the unknowns, and what the command then does in a region, in bytes.
struct Sample {
    seed: u64,
    offset: i64,
    length: i64,
    size: i64,
}

struct Transfer<'t> {
    terms: &'t Terms,
    host: &'t Host,
    command: &'t Command,
    length: Length,
    path: PathId,
}

pub fn wrong_lengths(terms: &Terms, host: &Host) -> Vec<WrongLength> {
    let mut found = Vec::new();
    for event in &host.events {
        let Action::Submit(id) = event.action else { continue };
        let command = &host.commands[id.0];
        let Some(length) = command.length else { continue };
        let transfer = Transfer { terms, host, command, length, path: event.path };
        // The target comes last, and says more of a mistake that shows on both sides.
        found.extend(command.touches.iter().rev().find_map(|touch| {
            let region = host.sure_region(terms, touch.address)?;
            let (mistake, inputs) = transfer.mistake(touch, &host.regions[region.0])?;
            let (kind, memory, writes) = (command.kind, named(terms, host, region), touch.mode != Mode::Read);
            let trail = trail(terms, (action_of(command), event.call), None);
            Some(WrongLength { mistake, kind, memory, writes, trail, length: length.loc, inputs })
        }));
    }
    found
}

impl Transfer<'_> {
    fn mistake(&self, touch: &Touch, region: &Region) -> Option<(Mistake, Vec<(Symbol, i64)>)> {
        let unit = i64::from(self.length.unit?);
        let sizeofs = self.sizeofs();
        let counts_bytes_twice = unit > 1 && sizeofs.contains(&unit);
        let in_bytes = counts_bytes_twice.then_some(Mistake::BytesForElements { unit });
        let Some((size, steps)) = size_of(region).zip(self.steps(touch.address)) else {
            return in_bytes.zip(Some(Vec::new()));
        };
        let ours = self.unknowns(steps.iter().map(|&(index, _)| index).chain([self.length.count]));
        let theirs = self.unknowns([size.0]);
        let all = [ours.as_slice(), &theirs].concat();
        let count = if all.is_empty() { 1 } else { LENGTH_SAMPLES };
        let samples: Vec<Sample> = (0..count).filter_map(|seed| self.sample(seed, &all, &steps, size)).collect();
        let are_alike =
            ours.iter().all(|&it| self.is_among(it, &theirs)) && theirs.iter().all(|&it| self.is_among(it, &ours));
        let overruns = |sample: &&Sample| sample.offset.saturating_add(sample.length) > sample.size;
        let (mistake, sample) = match samples.iter().find(overruns) {
            Some(sample) if are_alike && samples.iter().all(|it| overruns(&it)) || self.are_chosen(&ours, &theirs) => {
                let overrun = Mistake::Overrun { end: sample.offset.saturating_add(sample.length), size: sample.size };
                (in_bytes.unwrap_or(overrun), sample)
            }
            Some(_) => return in_bytes.zip(Some(Vec::new())),
            None => (self.shortfall(touch, region, &samples, &sizeofs).filter(|_| are_alike)?, samples.first()?),
        };
        let mut inputs: Vec<(Symbol, i64)> = Vec::new();
        for (name, value) in
            all.iter().filter_map(|&it| Some((self.terms[it].name?.name, self.choice(it, sample.seed))))
        {
            inputs.extend(inputs.iter().all(|(known, _)| *known != name).then_some((name, value)));
        }
        Some((mistake, inputs))
    }

    /// Whether a length and a size are worked out differently from inputs that the user chooses. If they share none,
    /// the program's contract may be that one is the smaller. So it may if each has a member of its own, since
    /// an object often keeps a size beside what that was worked out from.
    fn are_chosen(&self, ours: &[Term], theirs: &[Term]) -> bool {
        let is_member = |unknown: Term| self.host.origins(self.terms.key(unknown)).nth(1).is_some();
        let has_own_member = |own: &[Term], others| own.iter().any(|&it| is_member(it) && !self.is_among(it, others));
        ours.iter().any(|&it| self.is_among(it, theirs))
            && !(has_own_member(ours, theirs) && has_own_member(theirs, ours))
            && ours.iter().chain(theirs).all(|&it| self.terms.key(it).is_some_and(|key| self.host.is_free(key)))
            && self
                .terms
                .steps(self.path, PathId::ROOT)
                .all(|step| self.can_decide(self.terms[step].condition, ours, theirs))
    }

    /// Whether a test of the host's has nothing to do with these unknowns, or is about them alone.
    fn can_decide(&self, test: Term, ours: &[Term], theirs: &[Term]) -> bool {
        let is_sampled = |&unknown: &Term| self.is_among(unknown, ours) || self.is_among(unknown, theirs);
        let tested = self.unknowns([test]);
        tested.iter().all(is_sampled) || !tested.iter().any(is_sampled)
    }

    /// A length that takes the region's count of elements, and the wrong size for each.
    fn shortfall(&self, touch: &Touch, region: &Region, samples: &[Sample], sizeofs: &[i64]) -> Option<Mistake> {
        // A larger element is likely a row, of which a program may allocate far more than it needs.
        let element = self.element(touch, region).filter(|&element| element <= 64)?;
        let per_element = |sample: &Sample| {
            let count = Some(sample.size / element).filter(|&count| count > 1 && sample.size % element == 0)?;
            // A few elements may be meant, where the length is a small constant.
            let is_telling =
                self.terms.integer(self.length.count).is_none() || count >= 16 || sample.length % element != 0;
            (sample.offset == 0 && sample.length % count == 0 && is_telling).then_some(sample.length / count)
        };
        let first = samples.first()?;
        let taken = per_element(first).filter(|&taken| (1..element).contains(&taken))?;
        // Bytes may be packed into wider elements.
        let has_bytes = |other: &Touch| {
            let region = self.host.region(self.terms, other.address, None);
            region.and_then(|region| self.host.regions[region.0].element).or(self.terms.stride(other.address))
                == Some(1)
        };
        if samples.iter().any(|sample| per_element(sample) != Some(taken)) || self.command.touches.iter().any(has_bytes)
        {
            return None;
        }
        // The program may write an element's size as a number.
        let has_size = self.factors().into_iter().any(|factor| self.terms.integer(factor) == Some(element));
        match self.length.unit.map(i64::from) {
            Some(pattern) if !self.length.counts_bytes => (self.command.kind == Kind::Fill && pattern == taken)
                .then_some(Mistake::PatternSize { pattern, element }),
            _ if has_size && self.factors().len() > 1 => None,
            _ if !sizeofs.is_empty() => {
                (!sizeofs.contains(&element)).then_some(Mistake::ElementSize { taken, element })
            }
            _ => (taken == 1 && !self.mentions_sizeof())
                .then_some(Mistake::ElementsForBytes { length: first.length, size: first.size }),
        }
    }

    /// The size of the elements that a pointer is used for. A pointer to bytes says nothing of that.
    fn element(&self, touch: &Touch, region: &Region) -> Option<i64> {
        self.terms
            .stride(touch.address)
            .filter(|&stride| stride > 1)
            .or(region.element)
            .map(i64::from)
            .filter(|&it| it > 0)
    }

    fn factors(&self) -> Vec<Term> {
        self.terms.factors(self.length.count).collect()
    }

    /// The values of the `sizeof`s that the length is multiplied by.
    fn sizeofs(&self) -> Vec<i64> {
        let sizes = self.factors().into_iter().filter(|factor| self.host.sizes.contains(factor));
        sizes.filter_map(|size| self.terms.integer(size)).collect()
    }

    fn mentions_sizeof(&self) -> bool {
        self.terms.reachable([self.length.count], |_| true).iter().any(|term| self.host.sizes.contains(term))
    }

    /// The indices that lead from the start of a region to an address, each with its stride in bytes.
    fn steps(&self, mut address: Term) -> Option<Vec<(Term, i64)>> {
        let (terms, mut steps) = (self.terms, Vec::new());
        for _ in 0..MOST_ADDRESS_STEPS {
            let pointer = self.host.pointer_in(terms, address);
            match terms[address].op {
                Op::Symbol(_) => return Some(steps),
                Op::Binary(op, a, b) => {
                    let (index, stride) = (if pointer? == a { b } else { a }, i64::from(terms.stride(pointer?)?));
                    steps.push((index, if op == BinaryOp::Sub { -stride } else { stride }));
                }
                Op::Apply(..) | Op::Carried { .. } => {}
                _ => return None,
            }
            address = pointer?;
        }
        None
    }

    /// Whether a term is sampled as a whole: an unknown, or what a loop leaves.
    fn is_unknown(&self, term: Term) -> bool {
        matches!(self.terms[term].op, Op::Symbol(_) | Op::Exit(..) | Op::DeviceLimit)
            && self.terms[term].constant.is_none()
    }

    fn unknowns(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (terms, found) = (self.terms, std::cell::RefCell::new(Vec::new()));
        terms.reachable(roots, |term| {
            found.borrow_mut().extend(self.is_unknown(term).then_some(term));
            terms[term].constant.is_none() && !self.is_unknown(term)
        });
        found.into_inner()
    }

    fn is_among(&self, unknown: Term, others: &[Term]) -> bool {
        others.iter().any(|&other| self.terms.are_alike(unknown, other))
    }

    /// An unknown's value in one sample. Round sizes come first, as programs often ask for them. The last samples are
    /// ragged.
    fn choice(&self, unknown: Term, seed: u64) -> i64 {
        // Names, unlike keys, do not change with the code before them.
        let name =
            self.terms[unknown].name.map_or(self.terms[unknown].fingerprint, |name| fingerprint(name.name.as_str()));
        let hash = (fingerprint((name, seed)) >> 8) as i64;
        if seed < LENGTH_SAMPLES / 2 { 256 * (1 + hash % 16) } else { 100 + hash % 900 }
    }

    /// `None` if a value is not known, or the host's checks refuse the sample.
    fn sample(
        &self,
        seed: u64,
        unknowns: &[Term],
        steps: &[(Term, i64)],
        (count, element): (Term, i64),
    ) -> Option<Sample> {
        let terms = self.terms;
        let given = |term: Term| {
            let first = unknowns.iter().find(|&&unknown| self.is_unknown(term) && terms.are_alike(unknown, term))?;
            Some(self.choice(*first, seed))
        };
        let example = Example { terms, given: &given, lap: None, item: None };
        if terms.conditions(self.path, PathId::ROOT).any(|test| example.holds(test) == Some(false)) {
            return None;
        }
        let bytes = |count: Term, each: i64| example.value(count)?.checked_mul(each);
        let offset = steps.iter().try_fold(0i64, |sum, &(index, stride)| sum.checked_add(bytes(index, stride)?))?;
        let (length, size) = (bytes(self.length.count, self.length.unit?.into())?, bytes(count, element)?);
        (offset >= 0 && length > 0 && size > 0).then_some(Sample { seed, offset, length, size })
    }
}

/// A region's size, as a count and the bytes in each.
fn size_of(region: &Region) -> Option<(Term, i64)> {
    match region.length? {
        Extent::Bytes(bytes) => Some((bytes, 1)),
        Extent::Elements(count) => Some((count, region.element?.into())),
        Extent::One | Extent::Whole => None,
    }
}
