//! 32-bit offsets and counts that wrap, in code which shows that it means to take such sizes.
//!
//! Nearly every `int` index wraps for some input, so a wrap alone is no finding: it needs an [`Intent`].

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashSet;

use super::intent::{Checked, Intent, allowance, is_wide_on_purpose, large_branch};
use super::magnitude::{Magnitude, Magnitudes, has_bits};
use super::{closure, is_same};
use crate::api::numbers::integer_range;
use crate::coverage::{Cause, Rules};
use crate::ir::address;
use crate::ir::host::{Extent, Host, Object};
use crate::ir::kernel::Entry;
use crate::ir::term::{Deps, Function, Op, Term, Terms, Type};
use crate::limits::Limit;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{BinaryOp, Ident};

/// DPC++ refuses more work-items than this, unless it is given `-fno-sycl-id-queries-fit-in-int`.
const LARGEST_RANGE: f64 = i32::MAX as f64;

/// An offset that counts blocks of more elements than this wraps only past the memory of any device.
const LARGEST_BLOCK: f64 = 8.0;

/// The wraps among one kernel's offsets, or among its counts.
#[derive(Clone, Debug)]
pub struct Overflow {
    pub entry: Entry,
    /// The largest first.
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub wrap: Wrap,
    pub loc: Loc,
    /// Where the value is made. Wraps of one value have one cause.
    pub origin: Loc,
    pub intent: Intent,
    pub is_signed: bool,
    /// The sizes whose product it reaches, if all have names.
    pub sizes: Option<Vec<Symbol>>,
    /// The 32-bit variables that hold it on its way.
    pub holders: Vec<Ident>,
    /// The parameter that cuts it, or one of its factors, to 32 bits.
    pub parameter: Option<Loc>,
    /// It is an offset into scales or statistics beside data of fewer bits, which are far fewer than the data.
    pub is_aside: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Product,
    /// A 64-bit value is converted to 32 bits.
    Narrowing,
    /// A size is added to, as when it is rounded up.
    Sum,
    /// The launch has too many work-items.
    Range,
}

/// The place where a value is first too large for 32 bits.
struct Cut {
    term: Term,
    wrap: Wrap,
    loc: Loc,
    ty: Type,
    holders: Vec<Ident>,
    widened: Option<Loc>,
}

struct Search<'s> {
    magnitudes: &'s Magnitudes<'s>,
    terms: &'s Terms,
    host: &'s Host,
    checked: OnceCell<Checked>,
    large_branch: OnceCell<Option<Loc>>,
    /// The first 32-bit offset or count that has too many sizes to be judged.
    unjudged: Cell<Option<Loc>>,
}

pub fn find(magnitudes: &Magnitudes, host: &Host) -> Vec<Overflow> {
    let (terms, kernel) = (magnitudes.terms, magnitudes.subject.kernel);
    let (checked, large_branch, unjudged) = Default::default();
    let search = Search { magnitudes, terms, host, checked, large_branch, unjudged };
    let mut seen = FxHashSet::default();
    let addresses = kernel.accesses.iter().map(|access| access.address);
    let passed = kernel.escaped.iter().copied().filter(|term| matches!(term.ty(), Type::Address(_)));
    let addresses: Vec<Term> = (addresses.chain(passed))
        .filter(|&address| terms[address].block.is_none() && seen.insert(terms[address].fingerprint))
        .collect();
    let range = search.range().or_else(|| search.large_range());
    let all = [search.counts(&addresses), range.into_iter().collect(), search.offsets(&addresses), search.strides()];
    if let Some(loc) = search.unjudged.get().filter(|_| all.iter().all(Vec::is_empty)) {
        magnitudes.subject.undecided(Rules::INDEX_OVERFLOW, Cause::Limit(Limit::MOST_FACTORS), loc);
    }
    let all = all.into_iter().filter(|sites| !sites.is_empty());
    all.map(|sites| Overflow { entry: kernel.entry, sites }).collect()
}

impl Search<'_> {
    fn large_branch(&self) -> Option<Loc> {
        *self.large_branch.get_or_init(|| large_branch(self.terms, self.magnitudes.subject.kernel.root))
    }

    fn is_checked(&self, magnitude: &Magnitude) -> bool {
        self.large_branch().is_none() && self.checked.get_or_init(|| Checked::of(self.magnitudes)).covers(magnitude)
    }

    fn note_lost_factor(&self, term: Term) {
        if self.unjudged.get().is_none() && self.magnitudes.of(term).has_lost_factor {
            self.unjudged.set(self.cut(term).map(|cut| cut.loc));
        }
    }

    fn range(&self) -> Option<Site> {
        let kernel = self.magnitudes.subject.kernel;
        let Entry::Launch { range, .. } = kernel.entry else { return None };
        let extents = kernel.range().map(|extent| self.terms.integer(extent));
        let volume: f64 = extents.into_iter().map(|extent| extent.map(|it| it.max(0) as f64)).product::<Option<_>>()?;
        let (wrap, intent) = (Wrap::Range, Intent::Reaches(volume));
        let loc = kernel.layout.nd_range.unwrap_or(range);
        (volume > LARGEST_RANGE).then(|| Site {
            wrap,
            loc,
            origin: loc,
            intent,
            is_signed: true,
            sizes: None,
            holders: Vec::new(),
            parameter: None,
            is_aside: false,
        })
    }

    /// A count of work-groups times their size, in a launch that is only for sizes which 32 bits cannot index.
    fn large_range(&self) -> Option<Site> {
        let (terms, kernel) = (self.terms, self.magnitudes.subject.kernel);
        (0..3).find_map(|axis| {
            let (term, ty) = (kernel.global[axis], terms.arithmetic(kernel.global[axis]).ty);
            let Op::Binary(BinaryOp::Mul, a, b) = terms[term].op else { return None };
            let (_, groups) = [(a, b), (b, a)].into_iter().find(|&(it, _)| is_same(terms, it, kernel.local[axis]))?;
            let count = self.magnitudes.of(groups);
            let is_cut = has_bits(ty, 32) && count.degree() == 1 && count.scale >= 1.0 && count.wide.is_some();
            (is_cut && terms.integer(kernel.local[axis]) != Some(1)).then_some(())?;
            let holders = terms[term].name.filter(|_| has_bits(term.ty(), 32)).into_iter().collect();
            let cut = Cut { term, wrap: Wrap::Product, loc: terms[term].loc, ty, holders, widened: None };
            Some(Site { sizes: None, ..self.site(cut, Intent::LargeBranch(self.large_branch()?)) })
        })
    }

    /// A tensor's outermost stride that is cut, and handed to code out of sight. It is there to be multiplied by an index.
    fn strides(&self) -> Vec<Site> {
        let (terms, kernel) = (self.terms, self.magnitudes.subject.kernel);
        let is_stride =
            |term: &&Term| has_bits(term.ty(), 32) && terms.notes.outer_strides.contains(&terms[**term].fingerprint);
        let mut seen = FxHashSet::default();
        let site = |&term: &Term| {
            let (cut, magnitude) = (self.cut(term)?, self.magnitudes.of(term));
            let intent = Intent::WideSize(magnitude.wide?);
            (!self.is_checked(&magnitude)).then(|| Site { sizes: None, ..self.site(cut, intent) })
        };
        kernel.escaped.iter().filter(is_stride).filter(|&&term| seen.insert(term)).filter_map(site).collect()
    }

    /// A size that the host lets reach the largest `int`, and then adds to in an `int`.
    fn padded(&self, term: Term) -> Option<Site> {
        let (terms, ty) = (self.terms, self.terms.arithmetic(term).ty);
        let (Op::Binary(BinaryOp::Add, a, b), Type::INT) = (terms[term].op, ty) else { return None };
        let check = [(a, b), (b, a)].into_iter().find_map(|(size, step)| {
            let is_step = self.magnitudes.of(step).degree() < self.magnitudes.of(size).degree().max(1)
                || terms.depends(step, Deps::DEVICE);
            (is_step && terms.integer(step).is_none_or(|step| step > 0)).then(|| allowance(self.magnitudes, size))?
        })?;
        let cut = Cut { term, wrap: Wrap::Sum, loc: terms[term].loc, ty, holders: Vec::new(), widened: None };
        Some(Site { sizes: None, ..self.site(cut, Intent::Allowed(check)) })
    }

    /// The length of the array that an address lies in.
    fn length(&self, address: Term) -> Option<Term> {
        let region = self.host.region(self.terms, address, None)?;
        match self.host.regions[region.0].length? {
            Extent::Elements(length) | Extent::Bytes(length) => Some(length),
            _ => None,
        }
    }

    /// The products and conversions behind the launch's range, the bounds of its ids, and its arrays' lengths.
    fn counts(&self, addresses: &[Term]) -> Vec<Site> {
        let (terms, kernel) = (self.terms, self.magnitudes.subject.kernel);
        let lengths = addresses.iter().filter_map(|&address| self.length(address));
        let roots = kernel.range().into_iter().chain(self.magnitudes.grid_limits());
        let roots: Vec<Term> = roots.chain(lengths).collect();
        // A lesser count is of a row or a plane, and the whole would wrap long before it.
        let degree = |term: Term| self.magnitudes.of(term).degree();
        let greatest = roots.iter().map(|&root| degree(root)).fold(self.magnitudes.volume().degree(), usize::max);
        let (mut seen, mut sites) = (FxHashSet::default(), Vec::new());
        for root in roots {
            self.note_lost_factor(root);
            let mut pending = vec![root];
            while let Some(term) = pending.pop() {
                if !seen.insert(term) {
                    continue;
                }
                match self.count(term, greatest).or_else(|| self.padded(term)) {
                    Some(site) => sites.push(site),
                    None => pending.extend(growing_operands(terms, term)),
                }
            }
        }
        sites
    }

    fn count(&self, term: Term, greatest: usize) -> Option<Site> {
        let (terms, magnitude) = (self.terms, self.magnitudes.of(term));
        if terms[term].constant.is_some() {
            return self.constant_wrap(term);
        }
        let is_large = |it: Magnitude| {
            it.scale >= 1.0 && self.magnitudes.is_product(&it) && (it.has_total() || it.degree() >= greatest)
        };
        let cut = is_large(magnitude).then(|| self.cut(term))?.filter(|cut| is_large(self.magnitudes.of(cut.term)))?;
        let intent = match cut.wrap {
            Wrap::Narrowing if is_wide_on_purpose(self.magnitudes, cut.term) => {
                Intent::WideProduct(terms[cut.term].loc)
            }
            Wrap::Narrowing => Intent::WideSize(self.wide_size(&self.magnitudes.of(cut.term))?),
            _ => Intent::Widened(cut.widened?),
        };
        (has_bits(cut.ty, 32) && !self.is_checked(&magnitude)).then(|| self.site(cut, intent))
    }

    /// A product or a conversion of constants whose true value is lost.
    fn constant_wrap(&self, term: Term) -> Option<Site> {
        let terms = self.terms;
        let (wrap, ty, value) = match terms[term].op {
            Op::Binary(BinaryOp::Mul, a, b) => {
                let (a, b) = (terms.integer(a).filter(|&a| a > 0)?, terms.integer(b)?);
                (Wrap::Product, terms.arithmetic(term).ty, i128::from(a) * i128::from(b))
            }
            Op::Apply(Function::ToInt { bits, signed }, wide) if has_bits(wide.ty(), 64) => {
                (Wrap::Narrowing, Type::Int { bits, signed }, terms.integer(wide)?.into())
            }
            _ => return None,
        };
        let is_whole = !terms.depends(term, Deps::FLOAT);
        let holders = terms[term].name.into_iter().collect();
        let cut = Cut { term, wrap, loc: terms[term].loc, ty, holders, widened: None };
        (is_whole && has_bits(ty, 32) && value as f64 > largest(ty))
            .then(|| self.site(cut, Intent::Reaches(value as f64)))
    }

    fn offsets(&self, addresses: &[Term]) -> Vec<Site> {
        let (terms, magnitudes) = (self.terms, self.magnitudes);
        let volume = magnitudes.volume();
        // The ids themselves fit an `int`, or the launch is refused.
        let is_large = |term: Term| {
            let magnitude = magnitudes.of(term);
            magnitude.degree() >= 2
                && volume.over(magnitude).is_none_or(|rest| rest.degree() == 0 && rest.scale <= 0.25)
        };
        let spans_problem = |term: Term| terms.depends(term, Deps::GROUP | Deps::DATA);
        let element = |address: Term| terms.stride(address::root(terms, address));
        let (mut cuts, mut wide, mut has_small_elements) = (Vec::new(), Vec::new(), false);
        for &address in addresses {
            let (mut own, before) = (Vec::new(), wide.len());
            for part in summands(terms, address) {
                self.note_lost_factor(part);
                let magnitude = magnitudes.of(part);
                let is_past = magnitude.degree() == 0 && magnitude.scale > LARGEST_RANGE;
                match (is_past || is_large(part) && spans_problem(part)).then(|| self.cut(part)) {
                    Some(Some(cut)) => own.push((address, cut)),
                    Some(None) if !is_past => wide.push(part),
                    _ => {}
                }
            }
            has_small_elements |= (!own.is_empty() || wide.len() > before) && matches!(element(address), Some(1 | 2));
            // Beside a 64-bit term, the others are offsets within one row or plane.
            cuts.extend(own.into_iter().filter(|_| wide.len() == before));
        }
        cuts.sort_by(|(_, a), (_, b)| {
            let (a, b) = (magnitudes.of(a.term), magnitudes.of(b.term));
            a.exceeds(&b).cmp(&b.exceeds(&a)).reverse()
        });
        let mut sites: Vec<Site> = Vec::new();
        for (address, cut) in cuts {
            if sites.iter().any(|site| site.loc == cut.loc) {
                continue;
            }
            match self.offset_intent(address, &cut, &wide) {
                Some(intent) if has_bits(cut.ty, 32) => {
                    let is_aside =
                        matches!(intent, Intent::WideSize(_)) && has_small_elements && element(address) == Some(4);
                    sites.push(Site { is_aside, ..self.site(cut, intent) });
                }
                Some(_) => {
                    let cause = Cause::Unsupported("an offset whose type is out of sight");
                    magnitudes.subject.undecided(Rules::INDEX_OVERFLOW, cause, cut.loc);
                }
                None => {}
            }
        }
        sites
    }

    /// `wide` are the kernel's large offsets that have 64 bits.
    fn offset_intent(&self, address: Term, cut: &Cut, wide: &[Term]) -> Option<Intent> {
        let (terms, magnitudes) = (self.terms, self.magnitudes);
        let (magnitude, length) = (magnitudes.of(cut.term), self.length(address));
        if magnitude.degree() == 0 {
            let is_long = length.and_then(|length| terms.integer(length)).map(|it| it as f64 > largest(cut.ty));
            let is_reached = is_long.unwrap_or(magnitude.is_reached) && magnitude.scale > largest(cut.ty) + 1.0;
            return is_reached.then_some(Intent::Reaches(magnitude.scale));
        }
        if !magnitudes.is_product(&magnitude) || magnitude.scale * LARGEST_BLOCK < 1.0 {
            return None;
        }
        let counted = length.map_or_else(Vec::new, |length| closure(length, |term| growing_operands(terms, term)));
        let is_product =
            |term: Term| matches!(terms[term].op, Op::Binary(BinaryOp::Mul, ..)) && magnitudes.of(term).degree() >= 2;
        // An array whose length is an `int` holds no more than an `int` can index.
        let is_counted_in_int = counted.iter().any(|&term| {
            let is_whole = magnitudes.of(term).degree() == magnitudes.of(counted[0]).degree();
            is_whole && (has_bits(term.ty(), 32) || has_bits(terms.arithmetic(term).ty, 32))
        });
        if is_counted_in_int {
            return None;
        }
        let is_same_product = |&&term: &&Term| {
            is_product(term) && magnitude.over(magnitudes.of(term)).is_some() && is_wide_on_purpose(magnitudes, term)
        };
        // Every size of a tensor has 64 bits, so that shows something only of the kernel's bulk data.
        let is_largest = wide.iter().all(|&other| magnitudes.of(other).degree() <= magnitude.degree())
            && !terms.notes.table_types.contains(&address.ty());
        let intent = (cut.widened.map(Intent::Widened))
            .or_else(|| {
                wide.iter().chain(&counted).rfind(is_same_product).map(|&it| Intent::WideProduct(terms[it].loc))
            })
            .or_else(|| self.large_branch().filter(|_| is_largest).map(Intent::LargeBranch))
            .or_else(|| self.wide_size(&magnitude).filter(|_| is_largest).map(Intent::WideSize))?;
        (!self.is_checked(&magnitude)).then_some(intent)
    }

    /// A container's size has 64 bits however small the container is.
    fn wide_size(&self, magnitude: &Magnitude) -> Option<Loc> {
        let is_length = |term: Term| matches!(self.host.object(self.terms, term), Some(Object::Size(_)));
        magnitude.wide.filter(|_| !magnitude.factors().any(|factor| is_length(factor.term)))
    }

    /// Follows a value's leading term back to a 32-bit product or to a conversion. `None` if it keeps 64 bits.
    fn cut(&self, mut term: Term) -> Option<Cut> {
        let (terms, magnitudes) = (self.terms, self.magnitudes);
        let (mut holders, mut widened) = (Vec::new(), None);
        loop {
            let (node, own, conversions) = (&terms[term], terms.arithmetic(term).ty, terms.conversions(term));
            // Only a conversion of the expression itself, and none of a variable that holds it, asks for its high bits.
            let widening =
                conversions.first().filter(|to| !to.narrows && !to.is_implied && to.loc.site.contains(node.loc.site));
            widened = widened.or(widening.map(|to| to.loc));
            holders.extend(node.name.filter(|_| widening.is_none() && !matches!(node.op, Op::Carried { .. })));
            let is_narrow = has_bits(term.ty(), 32) || conversions.last().is_some_and(|last| !last.narrows);
            if let Some(narrowing) = self.narrowing(term).filter(|_| is_narrow) {
                let ty = if has_bits(term.ty(), 32) { term.ty() } else { Type::INT };
                return Some(Cut { term, wrap: Wrap::Narrowing, loc: narrowing, ty, holders, widened: None });
            }
            if has_bits(own, 64) && matches!(node.op, Op::Binary(..)) {
                return None;
            }
            let grows = |a: Term, b: Term| {
                let whole = magnitudes.of(term);
                [a, b].into_iter().all(|side| whole.degree() == 0 || magnitudes.of(side).degree() < whole.degree())
            };
            if matches!(node.op, Op::Binary(BinaryOp::Mul | BinaryOp::Shl, a, b) if grows(a, b)) {
                return Some(Cut { term, wrap: Wrap::Product, loc: node.loc, ty: own, holders, widened });
            }
            let larger = |a: Term, b: Term| if magnitudes.of(b).exceeds(&magnitudes.of(a)) { b } else { a };
            term = growing_operands(terms, term).into_iter().reduce(larger)?;
        }
    }

    /// Where a term last lost its high bits before the launch or, for one of the kernel's, where it first did.
    fn narrowing(&self, term: Term) -> Option<Loc> {
        let conversions = self.terms.conversions(term);
        let start = self.magnitudes.subject.kernel.call.map_or(0, |call| self.terms.first_in(call).position());
        let narrowings = || conversions.iter().filter(|to| to.narrows);
        let chosen = narrowings().rfind(|to| to.position <= start).or_else(|| narrowings().next())?;
        conversions[0].narrows.then_some(chosen.loc)
    }

    fn site(&self, cut: Cut, intent: Intent) -> Site {
        let magnitude = self.magnitudes.of(cut.term);
        let names = magnitude.factors().map(|factor| Some(self.terms[factor.term].name?.name));
        let is_plain = |names: &Vec<Symbol>| {
            let is_shared = |(at, name): (usize, &Symbol)| names[..at].contains(name);
            magnitude.is_reached
                && !magnitude.has_total()
                && !names.is_empty()
                && !names.iter().enumerate().any(is_shared)
        };
        let sizes = names.collect::<Option<Vec<_>>>().filter(is_plain);
        let (origin, is_signed) = (self.terms[cut.term].loc, !cut.ty.is_unsigned());
        let parameter = self.parameter(&cut);
        let Cut { wrap, loc, holders, .. } = cut;
        Site { wrap, loc, origin, intent, is_signed, sizes, holders, parameter, is_aside: false }
    }

    fn parameter(&self, cut: &Cut) -> Option<Loc> {
        let terms = self.terms;
        if cut.wrap == Wrap::Narrowing {
            return terms.conversions(cut.term).iter().find(|to| to.loc == cut.loc)?.parameter;
        }
        terms.operands(terms[cut.term].op).find_map(|factor| {
            terms.conversions(factor).iter().rfind(|to| to.position <= cut.term.position())?.parameter
        })
    }
}

fn largest(ty: Type) -> f64 {
    integer_range(32, !ty.is_unsigned()).1 as f64
}

/// The operands that a value grows with. A remainder or a mask is meant to drop the high bits of its own.
fn growing_operands(terms: &Terms, term: Term) -> Vec<Term> {
    match terms[term].op {
        Op::Binary(BinaryOp::Add | BinaryOp::Mul, a, b) | Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } => {
            vec![a, b]
        }
        Op::Binary(BinaryOp::Sub | BinaryOp::Div | BinaryOp::Shl, a, _)
        | Op::Apply(Function::ToInt { .. }, a)
        | Op::Carried { first: a, .. }
        | Op::Exit(_, a) => vec![a],
        _ => Vec::new(),
    }
}

/// The numbers that are added up, in 64 bits, to make an address.
fn summands(terms: &Terms, address: Term) -> Vec<Term> {
    let parts = |term: Term| match terms[term].op {
        _ if has_bits(term.ty(), 32) || has_bits(terms.arithmetic(term).ty, 32) => Vec::new(),
        Op::Binary(BinaryOp::Mul | BinaryOp::Div | BinaryOp::Shl, ..) => Vec::new(),
        Op::Part(whole, _) | Op::Apply(Function::Cast { .. } | Function::Volatile, whole) => vec![whole],
        _ => growing_operands(terms, term),
    };
    closure(address, parts).into_iter().filter(|&term| parts(term).is_empty()).collect()
}
