//! Turns the terms that a script needs into numbered operations, each of them once.

use rustc_hash::FxHashMap;

use super::addresses::{Identity, Traffic, Unit};
use super::script::{Grant, Recurrence, Region, Regions, Repeat, Use, bit};
use super::whole::{Exact, Results};
use crate::api::Exchange;
use crate::ir::term::{Arithmetic, Deps, Function, LoopId, Num, Op, PathId, Query, Scope, Term, Terms, Type};
use crate::limits::DEEPEST_TERM;
use crate::solve::Subject;
use crate::syntax::ast::BinaryOp;

/// An operation, by its position.
pub type Slot = usize;
/// A set of loops by number, in which all from the 64th on are one.
pub type Loops = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Int(i64),
    /// By its bits.
    Float(u64),
    /// A value that the host works out, or an unknown.
    Host(Term),
    /// The result of unseen code, which may differ between work-items.
    Opaque(u64),
    Unknown,
    Doubted(Slot),
    Query(Query),
    Apply(Function, Slot),
    Binary(BinaryOp, Slot, Slot, Arithmetic),
    Select(Slot, Slot, Slot),
    /// With whether it surely depends on both.
    Mix(Slot, Slot, bool),
    Exchange(Exchange, Scope, Slot, Slot),
    /// A load of memory that the kernel never stores to.
    Input(Slot),
    /// The result of the access at this position, which is set when that is played.
    Loaded(usize, Slot),
    /// These are set by their loop. Until it is played, a recurrence has its first value.
    Recurrence(Term, Option<Unit>, Slot),
    Alive(usize),
    Exit(usize, Slot),
    /// An address, moved by an index times a number of bytes.
    Offset(Slot, Slot, i64),
    /// The start of other memory, which an address and a key determine.
    View(Slot, u64),
    /// A pointer that holds in the first iteration of one of the host's loops.
    FirstLap(LoopId, Slot),
    /// Only whole programs have these.
    Exact(Exact),
}

#[derive(Debug)]
pub struct Node {
    pub code: Code,
    /// The innermost loop with whose iterations it changes, and all such loops.
    pub level: Option<usize>,
    pub loops: Loops,
    /// For an address, the regions that it may lie in.
    pub regions: Regions,
    /// The regions whose contents it is computed from.
    pub sources: Regions,
    depth: u32,
}

pub struct Slice<'s, 'k> {
    pub subject: &'s Subject<'k>,
    pub terms: &'k Terms,
    grant: Grant,
    pub nodes: Vec<Node>,
    slots: FxHashMap<Code, Slot>,
    /// Each term as a number, or as an address in some unit.
    pub made: FxHashMap<(Term, Option<Unit>), Slot>,
    paths: FxHashMap<PathId, Slot>,
    /// The condition of each step.
    pub tests: FxHashMap<PathId, Slot>,
    pub loops: Vec<Repeat>,
    pub regions: Vec<Region>,
    pub identities: FxHashMap<(Identity, bool), usize>,
    pub sizes: Vec<Term>,
    pub needs_first_laps: bool,
    /// Work that is put off, as it may lead back to where it began: loops' tests, and recurrences' next values.
    open_loops: Vec<usize>,
    open_recurrences: Vec<(usize, Slot, Term, Option<Unit>)>,
    /// The accesses whose results are needed and that have yet to be added to the script.
    pub loads: Vec<(usize, Slot)>,
    pub traffic: &'s Traffic,
    pub depth: u32,
    /// The position of each loop in `loops`.
    pub numbers: FxHashMap<LoopId, usize>,
    /// Set for a whole program.
    pub results: Option<Results>,
}

impl Code {
    pub fn operands(self) -> [Option<Slot>; 3] {
        match self {
            Code::Int(_) | Code::Float(_) | Code::Host(_) | Code::Opaque(_) | Code::Unknown | Code::Query(_) => {
                [None; 3]
            }
            Code::Alive(_) => [None; 3],
            Code::Exact(exact) => exact.operands(),
            Code::Apply(_, a) | Code::Input(a) | Code::Loaded(_, a) | Code::Recurrence(_, _, a) => {
                [Some(a), None, None]
            }
            Code::Doubted(a) | Code::Exit(_, a) | Code::View(a, _) | Code::FirstLap(_, a) => [Some(a), None, None],
            Code::Binary(_, a, b, _) | Code::Mix(a, b, _) | Code::Exchange(_, _, a, b) | Code::Offset(a, b, _) => {
                [Some(a), Some(b), None]
            }
            Code::Select(test, a, b) => [Some(a), Some(b), Some(test)],
        }
    }
}

impl<'s, 'k> Slice<'s, 'k> {
    pub fn new(subject: &'s Subject<'k>, grant: Grant) -> Slice<'s, 'k> {
        let (nodes, slots, made, paths, tests, loops, regions, identities, sizes) = Default::default();
        let (open_loops, open_recurrences, loads) = Default::default();
        Slice {
            subject,
            terms: subject.terms,
            grant,
            nodes,
            slots,
            made,
            paths,
            tests,
            loops,
            regions,
            identities,
            sizes,
            needs_first_laps: false,
            open_loops,
            open_recurrences,
            loads,
            traffic: subject.traffic.get_or_init(|| Traffic::of(subject)),
            depth: 0,
            numbers: FxHashMap::default(),
            results: None,
        }
    }

    pub fn add(&mut self, code: Code) -> Slot {
        if let Some(&known) = self.slots.get(&code) {
            return known;
        }
        let mut node = Node { code, level: None, loops: 0, regions: 0, sources: 0, depth: 0 };
        for operand in code.operands().into_iter().flatten().map(|operand| &self.nodes[operand]) {
            node.level = self.inner(node.level, operand.level);
            (node.loops, node.depth) = (node.loops | operand.loops, node.depth.max(operand.depth + 1));
            (node.regions, node.sources) = (node.regions | operand.regions, node.sources | operand.sources);
        }
        if matches!(code, Code::Input(_) | Code::Loaded(..)) {
            node.sources = std::mem::take(&mut node.regions);
        }
        if node.depth > DEEPEST_TERM {
            return self.add(Code::Unknown);
        }
        self.nodes.push(node);
        self.slots.insert(code, self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    fn inner(&self, a: Option<usize>, b: Option<usize>) -> Option<usize> {
        std::cmp::max_by_key(a, b, |level| level.map(|number| self.loops[number].id))
    }

    /// An operation whose value the player sets in each iteration of a loop.
    pub fn add_in(&mut self, code: Code, level: Option<usize>) -> Slot {
        let slot = self.add(code);
        let node = &mut self.nodes[slot];
        if node.code == code {
            (node.level, node.loops) = (level, node.loops | level.map_or(0, bit));
        }
        slot
    }

    pub fn plain(&mut self, op: BinaryOp, left: Slot, right: Slot) -> Slot {
        self.add(Code::Binary(op, left, right, Arithmetic { ty: Type::Unknown, wraps: false }))
    }

    /// The same number or address, as one that is not known.
    pub fn doubted(&mut self, slot: Slot) -> Slot {
        self.add(Code::Doubted(slot))
    }

    pub fn is_hosts(&self, term: Term) -> bool {
        self.results.is_none() && self.subject.kernel.call.is_none_or(|start| self.terms.predates(term, start))
    }

    pub fn number(&mut self, term: Term) -> Slot {
        self.lower(term, None)
    }

    /// A term as a number, or with a `unit` as an address.
    pub fn lower(&mut self, term: Term, unit: Option<Unit>) -> Slot {
        match self.terms[term].constant.filter(|_| unit.is_none()) {
            Some(Num::Int(value)) => return self.add(Code::Int(value)),
            Some(real) if self.results.is_some() => return self.add(Code::Int(real.held())),
            Some(Num::Float(value)) => return self.add(Code::Float(value.to_bits())),
            None if let Some(&known) = self.made.get(&(term, unit)) => return known,
            None if self.depth > DEEPEST_TERM => return self.add(Code::Unknown),
            None => {}
        }
        self.depth += 1;
        let slot = match (self.terms[term].op, unit) {
            _ if self.results.is_some()
                && let Some(slot) = self.exact(term) =>
            {
                slot
            }
            (Op::Symbol(key), None) if self.terms.depends(term, Deps::OPAQUE) => self.add(Code::Opaque(key)),
            (_, None) if self.is_hosts(term) => self.add(Code::Host(term)),
            (Op::Select(test, a, b) | Op::Written { guard: test, new: a, old: b, .. }, _) => {
                let code = Code::Select(self.number(test), self.lower(a, unit), self.lower(b, unit));
                self.add(code)
            }
            (Op::Carried { of, first, .. }, _) if !self.is_hosts(term) => {
                let (number, first) = (self.repeat(of), self.lower(first, unit));
                let slot = self.add_in(Code::Recurrence(term, unit, first), Some(number));
                self.open_recurrences.push((number, slot, term, unit));
                self.add_other_regions(slot, term, unit);
                slot
            }
            (Op::Exit(id, value), _) if !self.is_hosts(term) => {
                let (number, value) = (self.repeat(id), self.lower(value, unit));
                let outer = self.nest(self.terms[id].parent).pop();
                let slot = self.add_in(Code::Exit(number, value), outer);
                self.loops[number].exits.push((slot, value));
                let is_opaque = unit.is_none() && self.results.is_none() && self.terms.depends(term, Deps::OPAQUE);
                if is_opaque { self.doubted(slot) } else { slot }
            }
            (_, Some(unit)) => self.address(term, unit),
            (op, None) => self.operation(term, op),
        };
        self.depth -= 1;
        self.made.insert((term, unit), slot);
        slot
    }

    fn operation(&mut self, term: Term, op: Op) -> Slot {
        let code = match op {
            Op::Query(query) => Code::Query(query),
            Op::Apply(Function::Volatile | Function::Cast { .. }, operand) => return self.number(operand),
            Op::Apply(function, operand) => Code::Apply(function, self.number(operand)),
            Op::Binary(op, a, b) => Code::Binary(op, self.number(a), self.number(b), self.terms.arithmetic(term)),
            Op::Mix(a, b) => Code::Mix(self.number(a), self.number(b), self.terms[term].is_call),
            Op::Part(whole, key) => Code::Mix(self.number(whole), self.add(Code::Int(key.cast_signed())), false),
            Op::Exchanged { exchange, scope, operand, source } => {
                Code::Exchange(exchange, scope, self.number(operand), self.number(source))
            }
            Op::Load(_) | Op::Ticket => return self.load(term),
            Op::Alive(id) => {
                let number = self.repeat(id);
                return self.loops[number].alive;
            }
            _ => Code::Host(term),
        };
        self.add(code)
    }

    /// Who is on a path.
    pub fn path(&mut self, path: PathId) -> Slot {
        let (terms, root) = (self.terms, self.subject.kernel.root);
        let new: Vec<PathId> = terms.steps(path, root).take_while(|step| !self.paths.contains_key(step)).collect();
        let known = self.paths.get(&new.last().map_or(path, |&step| terms[step].parent)).copied();
        let mut active = known;
        for step in new.into_iter().rev() {
            let test = self.test(step);
            self.tests.insert(step, test);
            let both = active.map_or(test, |earlier| self.plain(BinaryOp::And, earlier, test));
            self.paths.insert(step, both);
            active = Some(both);
        }
        active.unwrap_or_else(|| self.add(Code::Int((path != PathId::DEAD).into())))
    }

    fn test(&mut self, step: PathId) -> Slot {
        let condition = self.terms[step].condition;
        // A kernel that is still running has passed its assertions, whatever code out of sight gave them.
        let is_passed =
            self.results.is_none() && self.terms[step].reason.is_check() && self.terms.depends(condition, Deps::OPAQUE);
        if is_passed || self.results.as_ref().is_some_and(|results| results.forced_steps.contains(&step)) {
            return self.add(Code::Int(1));
        }
        if self.grant == Grant::Nothing || matches!(self.terms[condition].op, Op::Alive(_)) {
            return self.number(condition);
        }
        let mut all = self.add(Code::Int(1));
        for (test, truth) in self.terms.conjuncts(condition) {
            if !self.grant.covers(self.subject, test) {
                let test = self.number(test);
                let holds = if truth { test } else { self.add(Code::Apply(Function::Not, test)) };
                all = self.plain(BinaryOp::And, all, holds);
            }
        }
        all
    }

    /// The numbers of a loop and of the kernel's loops around it, outermost first.
    pub fn nest(&mut self, innermost: Option<LoopId>) -> Vec<usize> {
        let (terms, outside) = (self.terms, self.subject.kernel.in_loop);
        let mut numbers: Vec<usize> =
            terms.nest(innermost).take_while(|&id| Some(id) > outside).map(|id| self.repeat(id)).collect();
        numbers.reverse();
        numbers
    }

    fn repeat(&mut self, id: LoopId) -> usize {
        if let Some(&known) = self.numbers.get(&id) {
            return known;
        }
        let number = self.loops.len();
        self.numbers.insert(id, number);
        let alive = self.add_in(Code::Alive(number), Some(number));
        self.loops.push(Repeat {
            id,
            has_changing_sync: false,
            has_monotone_syncs: true,
            stored: 0,
            swept: 0,
            moves: false,
            has_changing_test: false,
            entry: alive,
            alive,
            stays: alive,
            is_counted: false,
            recurrences: Vec::new(),
            exits: Vec::new(),
        });
        self.open_loops.push(number);
        number
    }

    /// Gives each loop that has been met its tests, and each recurrence its next value.
    pub fn finish_loops(&mut self) {
        let terms = self.terms;
        loop {
            if let Some(number) = self.open_loops.pop() {
                let known = &terms[self.loops[number].id];
                let is_entered = known.top != PathId::DEAD && known.top != PathId::ROOT;
                let entry = self.path(if is_entered { terms[known.top].parent } else { PathId::DEAD });
                let stays = known.stays.map(|stays| self.number(stays)).unwrap_or_else(|| self.add(Code::Int(0)));
                (self.loops[number].entry, self.loops[number].stays) = (entry, stays);
            } else if let Some((number, slot, term, unit)) = self.open_recurrences.pop() {
                let (Op::Carried { next, .. }, Code::Recurrence(.., first)) = (terms[term].op, self.nodes[slot].code)
                else {
                    continue;
                };
                let next = next.map_or(slot, |next| self.lower(next, unit));
                let is_counter = next == slot || self.counts(slot, next, number);
                self.loops[number].recurrences.push(Recurrence { slot, first, next, is_counter });
            } else {
                return;
            }
        }
    }

    /// Whether `next` is `slot` plus amounts that the loop does not change.
    fn counts(&self, slot: Slot, next: Slot, number: usize) -> bool {
        let is_fixed = |step: Slot| self.nodes[step].level != Some(number) && self.nodes[step].loops & bit(number) == 0;
        match self.nodes[next].code {
            _ if next == slot => true,
            Code::Binary(BinaryOp::Add, step, base, _) if is_fixed(step) => self.counts(slot, base, number),
            Code::Binary(BinaryOp::Add | BinaryOp::Sub, base, step, _) | Code::Offset(base, step, _) => {
                is_fixed(step) && self.counts(slot, base, number)
            }
            Code::Apply(Function::ToInt { bits: 32.., .. }, base) => self.counts(slot, base, number),
            _ => false,
        }
    }

    /// An access that is played, and so far only that.
    pub fn usage(&mut self, position: usize) -> Use<'k> {
        let access = &self.subject.kernel.accesses[position];
        let (address, size) = self.place(access.address);
        Use {
            access,
            position,
            size,
            grain: size,
            regions: self.nodes[address].regions,
            name: None,
            is_watched: false,
            is_kept: false,
            active: self.path(access.path),
            address,
            indices: Vec::new(),
            stored: None,
            result: None,
        }
    }
}
