//! dpct's queue, and the memory and event functions that work on a queue.

use super::call::{Arg, Call};
use super::devices::{device_wait, queue_of, shared_queue};
use super::effects::Effect;
use super::rewrite::{Condition, Family, QUEUE, Rewrite, Support, Text, text};
use super::types::Ty;
use super::walk::Walker;
use crate::api::dpct::is_queue_accessor;
use crate::syntax::ast::{ExprKind, UnaryOp};

impl<'a> Walker<'a> {
    pub fn memory_call(&mut self, call: &Call<'a>) -> Option<Rewrite> {
        let span = call.span();
        if let ("destroy_event", [event]) = (call.name, &call.args[..]) {
            let delete = Rewrite::new(span, text!["delete ", event.operand()], "Write `delete`");
            return (self.is_discarded(call) && !matches!(event.expr.kind, ExprKind::Int(..))).then_some(delete);
        }
        if self.uses_buffers() {
            return self.refuse("`DPCT_USM_LEVEL_NONE` makes dpct use buffers and an out-of-order queue");
        }
        let text = match (call.name, &call.args[..]) {
            (name, []) if is_queue_accessor(name) => shared_queue(),
            ("get_default_context", []) => text![shared_queue(), ".get_context()"],
            ("dpct_free", [pointer, queue @ ..]) if queue.len() < 2 => self.free(call, pointer, queue.first()),
            ("sync_barrier", [event, queue @ ..]) if self.is_discarded(call) => {
                let (wait, queue) = match queue {
                    [] => (device_wait(&shared_queue()), shared_queue()),
                    [pointer] if self.points_to_shared_queue(pointer) => {
                        let queue = call.target(self.pure(pointer)?);
                        (device_wait(&queue), queue)
                    }
                    // It waits for the whole device only if that is the default queue.
                    [pointer] => {
                        let queue = text!["(", call.target(self.pure(pointer)?), ")"];
                        let wait = device_wait(&shared_queue());
                        (text!["(", &queue, " == ", shared_queue(), " ? ", wait, " : void())"], queue)
                    }
                    _ => return None,
                };
                // The event is now found after the wait.
                if self.effect(event.expr) == Effect::Unknown {
                    return self.refuse("an argument has side effects");
                }
                self.found.device_waits.insert((span, None));
                let marker = text!["*", event.operand(), " = ", &queue, ".single_task([] {})"];
                call.steps(|then| text![wait, then, marker])
            }
            _ => return self.pitched(call).or_else(|| self.transfer(call)),
        };
        Some(Rewrite::of(Family::Queue, span, text))
    }

    /// dpct's pointers then stand for buffers, and its queues are out-of-order.
    pub fn uses_buffers(&self) -> bool {
        self.input.trivia.macro_names.contains(&"DPCT_USM_LEVEL_NONE".into())
    }

    fn points_to_shared_queue(&self, pointer: &Arg) -> bool {
        matches!(&pointer.expr.kind, ExprKind::Unary(UnaryOp::AddressOf, queue) if self.value(queue) == Ty::SharedQueue)
    }

    /// `dpct_free` waits for dpct's queues, and `cudaFree` for all, so a queue of the program's own is waited for too.
    fn free(&mut self, call: &Call<'a>, pointer: &Arg<'a>, queue: Option<&Arg<'a>>) -> Text {
        let variable =
            queue.and_then(|queue| if let ExprKind::Name(path) = &queue.expr.kind { path.single() } else { None });
        self.found.device_waits.insert((call.span(), variable));
        let is_shared = queue.is_none_or(|queue| self.value(queue.expr) == Ty::SharedQueue);
        let steps = |pointer: Text, queue: Text, then: &str| {
            let shared_wait = text![device_wait(&queue_of(text![&queue, ".get_device()"])), then];
            let shared_wait = Text::when(Condition::UsesSharedQueue, shared_wait, "");
            let own_wait = if is_shared { device_wait(&queue) } else { text![&queue, ".wait_and_throw()"] };
            let rest = text![own_wait, then, "sycl::free(", pointer, ", ", &queue, ")"];
            if is_shared { rest } else { text![shared_wait, rest] }
        };
        if call.args.iter().all(|arg| self.effect(arg.expr) == Effect::Pure) {
            let queue = queue.map_or_else(shared_queue, |queue| queue.operand());
            return call.steps(|then| steps(pointer.span.into(), queue, then));
        }
        // A lambda evaluates each argument once, and before the wait.
        let [memory, own] = ["memory", "queue"].map(|name| self.fresh(name, call.span()));
        let body = steps(memory.as_str().into(), own.as_str().into(), "; ");
        let queue = queue.map_or_else(shared_queue, |queue| queue.span.into());
        text![format!("[](void *{memory}, sycl::queue &{own}) {{ "), body, "; }(", pointer.span, ", ", queue, ")"]
    }

    /// The forms for rows of a pitch, given as a pointer and numbers.
    fn pitched(&self, call: &Call<'a>) -> Option<Rewrite> {
        let blocking = call.name.strip_prefix("async_");
        let is_dpct = |arg: &Arg| matches!(self.value(arg.expr), Ty::Dpct(_));
        let on = |queue: &[Arg]| queue.first().map_or_else(shared_queue, |queue| queue.span.into());
        let (support, count, queue) = match (blocking.unwrap_or(call.name), &call.args[..]) {
            ("dpct_malloc", [pitch, width, height, queue @ ..]) if queue.len() < 2 => {
                let name = call.file.slice(pitch.span);
                call.file.positions_in(self.pure(height)?.span).all(|at| call.file.text(at) != name).then_some(())?;
                let size = |arg: &Arg| text!["static_cast<std::size_t>(", arg.span, ")"];
                let bytes = text!["(", pitch.operand(), " = (", size(width), " + 31) / 32 * 32) * ", size(height)];
                return Some(on_queue(call, queue, text!["sycl::malloc_device(", bytes, ", ", on(queue), ")"]));
            }
            ("dpct_memcpy", [_, _, _, _, _, _]) => (Support::CopyRows, 6, &[][..]),
            ("dpct_memcpy", [_, _, _, _, _, _, direction, queue @ ..]) if is_dpct(direction) => {
                self.pure(direction)?;
                (Support::CopyRows, 6, queue)
            }
            ("dpct_memset", [_, _, _, _, _, queue @ ..]) => (Support::SetRows, 5, queue),
            _ => return None,
        };
        let operands = &call.args[..count];
        let is_plain = self.is_linear(call, &operands[0]) && !operands.iter().any(is_dpct);
        (is_plain && queue.len() < 2 && !call.file.mentions("image_mem_wrapper")).then_some(())?;
        let rows = text![support, "(", on(queue), ", ", operands[0].span.to(operands[count - 1].span), ")"];
        let text = if blocking.is_none() { text!["sycl::event::wait(", rows, ")"] } else { rows };
        self.is_discarded(call).then(|| on_queue(call, queue, text))
    }

    /// The forms for linear memory. With a queue of their own, they do not depend on dpct's.
    fn transfer(&self, call: &Call<'a>) -> Option<Rewrite> {
        let blocking = call.name.strip_prefix("async_");
        let wait = if blocking.is_none() { ".wait()" } else { "" };
        let (method, operands, queue) = match (blocking.unwrap_or(call.name), &call.args[..]) {
            ("dpct_malloc", [bytes, queue @ ..]) if queue.len() < 2 && self.is_linear(call, bytes) => {
                let on = queue.first().map_or_else(shared_queue, |queue| queue.span.into());
                return Some(on_queue(call, queue, text!["sycl::malloc_device(", bytes.span, ", ", on, ")"]));
            }
            ("dpct_memcpy", [_, _, _]) => ("memcpy", &call.args[..], &[][..]),
            ("dpct_memcpy", [_, _, _, direction, queue @ ..]) if matches!(self.value(direction.expr), Ty::Dpct(_)) => {
                self.pure(direction)?;
                ("memcpy", &call.args[..3], queue)
            }
            ("dpct_memset", [_, _, _, queue @ ..]) => ("memset", &call.args[..3], queue),
            ("dpct_memset_d16", [_, _, _, queue @ ..]) => ("fill<unsigned short>", &call.args[..3], queue),
            ("dpct_memset_d32", [_, _, _, queue @ ..]) => ("fill<unsigned int>", &call.args[..3], queue),
            _ => return None,
        };
        if queue.len() > 1 || !self.is_linear(call, &operands[0]) || !self.is_discarded(call) {
            return None;
        }
        // The queue is now evaluated first.
        let mut operand_effects = operands.iter().map(|arg| self.effect(arg.expr));
        let is_dependent = |queue: &Arg<'a>| {
            let is_fixed = matches!(queue.expr.kind, ExprKind::Name(_)) || self.value(queue.expr) == Ty::SharedQueue;
            self.effect(queue.expr) != Effect::Pure && !operands.iter().all(|arg| self.is_constant(arg.expr))
                || !is_fixed && operand_effects.any(|effect| effect == Effect::Writes)
        };
        if queue.iter().any(is_dependent) {
            return self.refuse("its arguments have side effects, and the queue would be evaluated first");
        }
        let keyword = if method.contains('<') { self.template_keyword() } else { "" };
        let on = queue.first().map_or_else(shared_queue, |queue| queue.operand());
        let operands = operands[0].span.to(operands[2].span);
        Some(on_queue(call, queue, text![on, format!(".{keyword}{method}("), operands, ")", wait]))
    }

    /// Whether the first argument rules out the overloads for pitched memory.
    fn is_linear(&self, call: &Call, first: &Arg) -> bool {
        match self.value(first.expr) {
            Ty::Pointer(_) | Ty::Number(_) => true,
            Ty::Dpct(_) => false,
            ty => !ty.is("range") && !call.file.mentions("pitched_data"),
        }
    }
}

fn on_queue(call: &Call, queue: &[Arg], text: Text) -> Rewrite {
    let rewrite = Rewrite::new(call.span(), text, "Use SYCL's own memory function");
    if queue.is_empty() { rewrite.with(QUEUE) } else { rewrite }
}
