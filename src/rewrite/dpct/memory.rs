//! dpct's queue, and the memory and event functions that work on a queue.

use super::call::{Arg, Call};
use super::devices::{queue_of, shared_queue};
use super::rewrite::{Condition, Family, QUEUE, Rewrite, Text, text};
use super::types::{Ty, is_queue_accessor};
use super::walk::Walker;
use crate::syntax::ast::{ExprKind, UnaryOp};

impl<'a> Walker<'a> {
    pub fn memory_call(&mut self, call: &Call<'a>) -> Option<Rewrite> {
        let span = call.span();
        if let ("destroy_event", [event]) = (call.name, &call.args[..]) {
            let delete = Rewrite::new(span, text!["delete ", event.operand()], "Write `delete`");
            return self.is_discarded(call).then_some(delete);
        }
        // The pointers then stand for buffers, and the default queue is out-of-order.
        if self.input.trivia.macro_names.contains(&"DPCT_USM_LEVEL_NONE".into()) {
            return None;
        }
        let text = match (call.name, &call.args[..]) {
            (name, []) if is_queue_accessor(name) => shared_queue(),
            ("get_default_context", []) => text![shared_queue(), ".get_context()"],
            ("dpct_free", [pointer, queue @ ..]) => {
                let (waits, queue) = self.wait_for_device(queue)?;
                call.steps(|then| text![waits(then), "sycl::free(", pointer.span, ", ", queue, ")"])
            }
            ("sync_barrier", [event, queue @ ..]) => {
                let queue = match queue {
                    [] => shared_queue(),
                    [pointer] if self.points_to_shared_queue(pointer) => call.target(pointer.pure()?),
                    _ => return None,
                };
                let marker = text!["*", event.operand(), " = ", &queue, ".single_task([] {})"];
                call.steps(|then| text![&queue, ".wait_and_throw()", then, marker])
            }
            _ => return self.transfer(call),
        };
        Some(Rewrite::of(Family::Queue, span, text))
    }

    fn points_to_shared_queue(&self, pointer: &Arg) -> bool {
        matches!(&pointer.expr.kind, ExprKind::Unary(UnaryOp::AddressOf, queue) if self.value(queue) == Ty::SharedQueue)
    }

    /// `dpct_free` waits for dpct's queues, and `cudaFree` for all, so a queue of the program's own is waited for too.
    /// Gives the waits, each followed by a separator, and the queue.
    fn wait_for_device(&self, queue: &[Arg]) -> Option<(impl Fn(&str) -> Text + use<>, Text)> {
        let (own, is_shared) = match queue {
            [] => (shared_queue(), true),
            [queue] => (queue.pure()?.operand(), self.value(queue.expr) == Ty::SharedQueue),
            _ => return None,
        };
        let queue = own.clone();
        let waits = move |then: &str| {
            let own_wait = text![&own, ".wait_and_throw()", then];
            let shared_wait = text![queue_of(text![&own, ".get_device()"]), ".wait_and_throw()", then];
            if is_shared { own_wait } else { text![Text::when(Condition::UsesSharedQueue, shared_wait, ""), own_wait] }
        };
        Some((waits, queue))
    }

    /// The forms for linear memory. With a queue of their own, they do not depend on dpct's.
    fn transfer(&self, call: &Call) -> Option<Rewrite> {
        let blocking = call.name.strip_prefix("async_");
        let wait = if blocking.is_none() { ".wait()" } else { "" };
        let (method, operands, queue) = match (blocking.unwrap_or(call.name), &call.args[..]) {
            ("dpct_malloc", [bytes, queue @ ..]) if queue.len() < 2 && self.is_linear(call, bytes) => {
                let on = queue.first().map_or_else(shared_queue, |queue| queue.span.into());
                return Some(on_queue(call, queue, text!["sycl::malloc_device(", bytes.span, ", ", on, ")"]));
            }
            ("dpct_memcpy", [_, _, _]) => ("memcpy", &call.args[..], &[][..]),
            ("dpct_memcpy", [_, _, _, direction, queue @ ..]) if matches!(self.value(direction.expr), Ty::Dpct(_)) => {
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
        let on = queue.first().map_or_else(shared_queue, |queue| queue.operand());
        let operands = operands[0].span.to(operands[2].span);
        Some(on_queue(call, queue, text![on, format!(".{method}("), operands, ")", wait]))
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
