//! Atomics, fences and barriers: what orders a kernel's accesses to memory.

use crate::api::Exchange;
use crate::api::memory::{self, Enumerator, Order, Reach, Space};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Handle, Operand, Place, Ty, Value};
use crate::ir::kernel::{Atomic, Atomicity, Sync, Update};
use crate::ir::term::{Op, PathId, Scope, Term};
use crate::sema::External;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

fn model(order: Order, reach: Reach, space: Space, declared: Loc) -> Atomicity {
    Atomicity { order: Some(order), reach: Some(reach), space: Some(space), declared }
}

impl<'a> Interpreter<'_, 'a> {
    fn setting(&self, value: &Value<'a>) -> Option<Enumerator> {
        match value {
            Value::Type(Ty::Library(name, _)) => memory::enumerator(name),
            Value::Scalar(term) => memory::enumerator(&self.terms.unseen_name(*term)?),
            _ => None,
        }
    }

    /// Overrides defaults with the enumerators among `values`. Any other number may be one, so it voids the rest.
    fn settled(&self, defaults: Atomicity, values: &[Value<'a>]) -> Atomicity {
        let is_unknown = |value: &Value<'a>| matches!(value, Value::Scalar(_)) && self.setting(value).is_none();
        let unknown = Atomicity { order: None, reach: None, space: None, ..defaults };
        let mut model = if values.iter().any(is_unknown) { unknown } else { defaults };
        // Of a compare-exchange's two orders, the first is the one for success.
        for found in values.iter().rev().filter_map(|value| self.setting(value)) {
            match found {
                Enumerator::Order(order) => model.order = Some(order),
                Enumerator::Reach(reach) => model.reach = Some(reach),
                Enumerator::Space(space) => model.space = Some(space),
            }
        }
        model
    }

    fn settled_by(&mut self, defaults: Atomicity, args: &[Arg<'a>]) -> Atomicity {
        let values: Vec<Value> = args.iter().map(|arg| self.peek(&arg.operand, arg.loc)).collect();
        self.settled(defaults, &values)
    }

    /// An `atomic_ref`, or SYCL 1.2.1's `atomic`, whose address space is global unless it says otherwise.
    pub fn atomic_handle(&self, class: &str, address: Term, template_args: &[Value<'a>], loc: Loc) -> Handle {
        let space = if class == "atomic" { Space::Global } else { Space::Generic };
        let mut model = self.settled(model(Order::Relaxed, Reach::Device, space, loc), template_args);
        model.order = model.order.filter(|_| class == "atomic" || template_args.len() > 1);
        Handle::Atomic(address, model.into())
    }

    /// A function that takes the address or the atomic first. dpct's are global by default, and syclcompat's generic.
    pub fn atomic_function(
        &mut self,
        name: &External,
        template_args: &[Value<'a>],
        (target, rest): (&Arg<'a>, &[Arg<'a>]),
        loc: Loc,
    ) -> Term {
        let (address, model) = match self.arg_value(target) {
            Value::Handle(Handle::Atomic(address, model)) => (address, *model),
            pointer => {
                let space = if name.path[0] == "dpct" { Space::Global } else { Space::Generic };
                (
                    self.scalar(&pointer, loc),
                    self.settled(model(Order::Relaxed, Reach::Device, space, loc), template_args),
                )
            }
        };
        self.atomic(address, model, &name.last(), rest, loc)
    }

    /// An operation on an atomic. `args` are those after the atomic itself.
    pub fn atomic(&mut self, address: Term, model: Atomicity, name: &str, args: &[Arg<'a>], loc: Loc) -> Term {
        let operands = if name.ends_with("load") { 0 } else { 1 + usize::from(name.contains("compare_exchange")) };
        let (operands, settings) = args.split_at(operands.min(args.len()));
        let model = Atomicity { space: model.space, ..self.settled_by(model, settings) };
        let Some(operand) = operands.first() else { return self.atomic_load(address, model, loc) };
        let stored = self.arg_term(operand);
        let update = match name.trim_start_matches("atomic_") {
            "fetch_add" | "atomicAdd" => Update::Combine(BinaryOp::Add),
            "fetch_sub" => Update::Combine(BinaryOp::Sub),
            "fetch_and" => Update::Combine(BinaryOp::BitAnd),
            "fetch_or" => Update::Combine(BinaryOp::BitOr),
            "fetch_xor" => Update::Combine(BinaryOp::BitXor),
            "fetch_min" => Update::Extreme(BinaryOp::Lt),
            "fetch_max" => Update::Extreme(BinaryOp::Gt),
            "store" | "exchange" => Update::Replace,
            _ => Update::Other,
        };
        let ticket = self.atomic_update(address, model, (stored, !name.ends_with("store"), update), loc);
        if let (true, Operand::Place(expected @ Place::Private(_))) =
            (name.starts_with("compare_exchange"), &operand.operand)
        {
            self.write(expected, Value::Scalar(ticket), loc);
        }
        ticket
    }

    pub fn atomic_load(&mut self, address: Term, model: Atomicity, loc: Loc) -> Term {
        let result = self.terms.add(Op::Load(address), loc);
        let result = self.typed(result, &self.type_at(address));
        self.record_access(address, (None, Some(result)), Some(Atomic { model, update: Update::Other }), loc);
        result
    }

    pub fn atomic_update(
        &mut self,
        address: Term,
        model: Atomicity,
        (stored, reads, update): (Term, bool, Update),
        loc: Loc,
    ) -> Term {
        let result = if self.on_device() { self.terms.add(Op::Ticket, loc) } else { self.terms.fresh(&[], loc) };
        let result = self.typed(result, &self.type_at(address));
        self.record_access(address, (Some(stored), reads.then_some(result)), Some(Atomic { model, update }), loc);
        result
    }

    /// `atomic_fence` or `mem_fence`.
    pub fn fence(&mut self, args: &[Arg<'a>], loc: Loc) {
        let model = self.settled_by(model(Order::Both, Reach::WorkGroup, Space::Generic, loc), args);
        self.record_sync(None, model);
        if let Some(kernel) = &mut self.kernel {
            kernel.fences += 1;
        }
    }

    /// Every collective is taken to order its group's memory, as a barrier does. `args` are those after the group.
    pub fn group_sync(&mut self, exchange: Exchange, scope: Scope, args: &[Arg<'a>], loc: Loc) {
        let settings = if exchange == Exchange::Barrier { args } else { &[] };
        let model = self.settled_by(model(Order::Both, Reach::WorkGroup, Space::Generic, loc), settings);
        self.record_sync(Some(scope), model);
    }

    /// Code out of sight, which may hold any barrier or fence.
    pub fn unseen_sync(&mut self, declared: Loc) {
        self.record_sync(Some(Scope::Partial), Atomicity { order: None, reach: None, space: None, declared });
        if let Some(kernel) = &mut self.kernel {
            kernel.barriers += 1;
        }
    }

    fn record_sync(&mut self, waits: Option<Scope>, model: Atomicity) {
        let (path, in_loop, call) = (self.path, self.in_loop, self.current_call());
        if let Some(kernel) = self.kernel.as_mut().filter(|_| path != PathId::DEAD) {
            kernel.syncs.push(Sync { waits, model, position: kernel.accesses.len(), call, path, in_loop });
        }
    }
}
