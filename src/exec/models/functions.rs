//! Calls to functions that the project does not declare: SYCL's, dpct's, the standard library's, or
//! those of a header that is missing.

use crate::api;
use crate::api::host;
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::host::commands::Launcher;
use crate::exec::value::{Arg, Handle, Operand, Place, Ty, Value};
use crate::inventory;
use crate::ir::term::{Departure, Op, Scope, Term};
use crate::sema::External;
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Ident, UnaryOp};

impl<'a> Interpreter<'_, 'a> {
    /// `written` is where the function's name stands.
    pub fn library_function(
        &mut self,
        name: &External,
        written: Loc,
        template_args: &[Value<'a>],
        args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Operand<'a> {
        if self.is_exact() {
            return self.exact_library(name, template_args, args, loc);
        }
        let last = name.last();
        if inventory::is_launch(name, !template_args.is_empty()) {
            let queue = self.queue_among(&args);
            let is_khr = name.path.iter().any(|part| *part == "khr");
            let args = match (last.as_str(), &args[..]) {
                ("launch", _) if !is_khr => self.cuda_style_launch(template_args, args, loc),
                ("launch_grouped" | "launch_grouped_reduce", [on, global, local, rest @ ..]) => {
                    let range = self.construct(
                        &Ty::library("nd_range", []),
                        vec![global.clone(), local.clone()],
                        global.loc.to(local.loc),
                    );
                    [&[on.clone(), Arg { operand: range.into(), loc: global.loc.to(local.loc) }], rest].concat()
                }
                _ => args,
            };
            return self.launch(Launcher::Function(queue), Ident { name: last, loc: written }, args, loc);
        }
        if let Some(kind) = inventory::collective(name) {
            return self.collective_function(last, kind, &args, loc).into();
        }
        if let Some(result) = self.collective_by_argument(name, &args, loc) {
            return result.into();
        }
        if let Some(limit) = self.numeric_limit(name, template_args, loc) {
            return limit.into();
        }
        if api::torch::marks_double(&name.path[0], &last) {
            self.terms.notes.double_paths.push(self.path);
            return Value::Undefined.into();
        }
        self.note_identity(name, &args, loc);
        if let ("move" | "forward" | "ref" | "cref" | "as_const", [only]) = (last.as_str(), &args[..]) {
            return if last == "move" { self.move_from(only.operand.clone(), loc) } else { only.operand.clone() };
        }
        if let ("invoke", [callable, rest @ ..]) = (last.as_str(), &args[..]) {
            return self.call_value(callable.operand.clone(), rest.to_vec(), loc);
        }
        if let ("apply", [callable, tuple], true) = (last.as_str(), &args[..], self.on_device())
            && self.entry_of(&callable.operand, None, loc).is_some()
        {
            let elements = self.peek(&tuple.operand, loc).elements();
            if !elements.is_empty() {
                let unpacked = elements.into_iter().map(|it| Arg { operand: it.into(), loc: tuple.loc });
                return self.call_value(callable.operand.clone(), unpacked.collect(), loc);
            }
            // The tuple's type is out of sight, as PyTorch's is without its headers.
            let callable = self.peek(&callable.operand, loc);
            self.call_with_unknowns(&callable, loc);
            return self.pure(&args[1..], loc).into();
        }
        if let ("submit" | "submit_with_event" | "submit_tracked", [queue, .., group]) = (last.as_str(), &args[..]) {
            let event = self.submit(&queue.operand, group, written, loc);
            return if last == "submit" { Value::Undefined.into() } else { event.into() };
        }
        if let ("make_unique" | "make_shared", [Value::Type(ty @ Ty::Class(class))]) = (last.as_str(), template_args) {
            return self.new_object(std::ptr::from_ref(class.class).cast(), ty.clone(), args, loc).into();
        }
        if let ("get", [Value::Scalar(position)], [tuple]) = (last.as_str(), template_args, &args[..]) {
            return self.select(tuple.operand.clone(), self.index_key(*position), loc);
        }
        if let ("declval", [Value::Type(ty)]) = (last.as_str(), template_args) {
            let unknown = Value::Scalar(self.terms.fresh(&[], loc));
            return self.convert(unknown, ty, loc).into();
        }
        if let ("c10", "load", [pointer]) = (name.path[0].as_str(), last.as_str(), &args[..])
            && matches!((template_args, self.type_of(pointer)), ([], Ty::Pointer { .. } | Ty::Unknown))
        {
            return self.unary(UnaryOp::Deref, pointer.clone(), loc);
        }
        if let ("memcpy", [to, from, bytes], true) = (last.as_str(), &args[..], self.on_device())
            && let Some(result) = self.copy_bytes([to, from], bytes, loc)
        {
            return result.into();
        }
        let args = match (last.as_str(), template_args) {
            ("ceil_div" | "round_up", [Value::Type(ty @ Ty::Int { .. })]) => self.converted_args(args, ty),
            _ => args,
        };
        self.doubt();
        let ty = self.library_type(last, template_args.to_vec(), loc);
        let Ty::Library(class, class_args) = &ty else {
            return if ty.is_number() {
                self.construct(&ty, args, loc).into()
            } else {
                self.inert(None, &args, loc).into()
            };
        };
        let known = self
            .device_function(name, template_args, &args, loc)
            .or_else(|| self.sizes_function(&last, &args, loc))
            .or_else(|| self.construct_library(*class, class_args, &args, loc).map(|made| self.as_library(made, &ty)))
            .or_else(|| self.control_function(&last, &args, loc))
            .or_else(|| self.math(&last, &args, loc).map(Value::Scalar));
        if let Some(value) = known {
            return value.into();
        }
        if let (true, [first, _, ..]) =
            (self.on_device() && name.path[0] == "std" && api::reads_range(&last), &args[..])
            && let Value::Scalar(start) = self.peek(&first.operand, loc)
        {
            // The second element stands for the range, as the first is often the reader's own.
            let one = self.terms.int(1, loc);
            let second = self.terms.binary(BinaryOp::Add, start, one, loc);
            self.record_access(second, (None, None), None, loc);
        }
        let has_pointers = args.iter().any(|arg| {
            matches!(self.peek(&arg.operand, loc), Value::Pointer(_) | Value::Closure(_) | Value::Handle(_))
        });
        let is_standard = name.path.len() > 1 && (name.path[0] == "std" || name.path[0] == "sycl");
        if self.on_device()
            && !has_pointers
            && (is_standard && !api::suggests_barrier(&last) || api::math::is_pure(&last))
        {
            return self.pure(&args, loc).into();
        }
        if !is_standard && !inventory::is_sycl(name) || name.path.len() == 1 {
            self.note_handing_over(&args, loc);
        }
        let allocates = host::allocation(host::Owner::Standard, &last, args.len(), true).is_some();
        if !is_standard && !allocates && !self.on_device() {
            self.expose(&args);
        }
        if !self.on_device() {
            let result = self.host_function(name, written, template_args, &args, loc);
            if !is_standard && !inventory::is_sycl(name) {
                self.note_check(last, &args, loc);
            }
            if let (&Operand::Value(Value::Scalar(number)), false) =
                (&result, api::math::is_pure(&last) || inventory::is_sycl(name))
            {
                self.note_computed(number, last, &args);
            }
            return result;
        }
        let key = Some(last).filter(|_| template_args.is_empty());
        let is_sycl = name.path.len() > 1 && inventory::is_sycl(name);
        if api::math::is_pure(&last) || name.path[0] == "std" && !has_pointers {
            return self.inert(key, &args, loc).into();
        }
        let result =
            self.opaque_for(if is_sycl { Cause::UnknownSyclName(last) } else { Cause::NoBody(last) }, key, &args, loc);
        if !is_sycl && !is_standard {
            self.note_check(last, &args, loc);
            self.note_computed(result, last, &args);
        }
        result.into()
    }

    fn converted_args(&mut self, args: Vec<Arg<'a>>, ty: &Ty<'a>) -> Vec<Arg<'a>> {
        let convert = |arg: Arg<'a>| {
            let value = self.arg_value(&arg);
            Arg { operand: self.convert(value, ty, arg.loc).into(), ..arg }
        };
        args.into_iter().map(convert).collect()
    }

    /// A kernel's `memcpy` of a fixed length. Its first and last bytes stand for it in global memory; in local memory
    /// each byte would count.
    fn copy_bytes(&mut self, ends: [&Arg<'a>; 2], bytes: &Arg<'a>, loc: Loc) -> Option<Term> {
        let bytes = self.arg_term(bytes);
        let last = self.terms.integer(bytes).filter(|&bytes| bytes > 0)? - 1;
        let [to, from] = ends.map(|end| match self.peek(&end.operand, loc) {
            Value::Scalar(address) => Some(Some(address)),
            private => matches!(private, Value::Pointer(_) | Value::Undefined | Value::Record(_)).then_some(None),
        });
        let addresses = [to?, from?];
        addresses.iter().flatten().all(|&it| self.terms[it].block.is_none() && !it.ty().is_number()).then_some(())?;
        let copied = self.unseen_result(None, &ends.map(Arg::clone), loc);
        for (address, stored) in [(addresses[1], None), (addresses[0], Some(copied))] {
            let Some(address) = address else { continue };
            let start = self.cast_address(address, &Ty::Int { bits: 8, signed: false }.pointer(), loc);
            for offset in [0, last] {
                let offset = self.terms.int(offset, loc);
                let byte = self.terms.binary(BinaryOp::Add, start, offset, loc);
                let result = stored.is_none().then(|| self.terms.add(Op::Load(byte), loc));
                self.record_access(byte, (stored, result), None, loc);
            }
        }
        Some(copied)
    }

    /// The collectives whose names are too common to tell them by.
    fn collective_by_argument(&mut self, name: &External, args: &[Arg<'a>], loc: Loc) -> Option<Term> {
        let (last, first) = (name.last(), args.first().filter(|_| self.on_device())?);
        match self.peek(&first.operand, loc) {
            Value::Handle(Handle::Group(..)) if inventory::is_sycl(name) => Some(self.collective_function(
                last,
                api::collective_function(api::renamed_collective(&last)?)?,
                args,
                loc,
            )),
            Value::Scalar(scope) if api::is_split_barrier(&last, &self.terms.unseen_name(scope)?) => {
                Some(self.collective(last, api::collective_function("group_barrier")?, Scope::WorkGroup, &[], loc))
            }
            _ => None,
        }
    }

    fn device_function(
        &mut self,
        name: &External,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Value<'a>> {
        let dimensions = self.dimensions(template_args).unwrap_or(3);
        let last = name.last().as_str();
        if let ([.., query, _], Some(axis), true) = (&name.path[..], "zyx".find(last), inventory::is_sycl(name)) {
            return self.compat_query(query, axis, loc).map(Value::Scalar);
        }
        Some(match (last, args) {
            ("get_nd_item" | "this_nd_item" | "this_item", []) => Value::Handle(Handle::Item(dimensions)),
            ("this_id", []) => self.per_axis(dimensions, &[], loc, Self::global_id),
            ("get_work_group" | "this_group", []) => Value::Handle(Handle::Group(Scope::WorkGroup, dimensions)),
            ("get_root_group", []) => Value::Handle(Handle::Root(dimensions)),
            ("get_fixed_size_group" | "chunked_partition", [_]) if let [size] = template_args => {
                Value::Handle(Handle::Chunk(self.scalar(size, loc)))
            }
            ("get_member_item", [group])
                if let Value::Handle(Handle::Group(scope, dimensions)) = self.arg_value(group) =>
            {
                Value::Handle(Handle::Member(scope, dimensions))
            }
            ("leader_of", [group]) if let Value::Handle(group) = self.arg_value(group) => {
                self.handle_method(group, "leader".into(), &[], loc)?
            }
            ("get_sub_group" | "this_sub_group", []) => Value::Handle(Handle::Group(Scope::SubGroup, 1)),
            _ if api::makes_partial_group(last) => Value::Handle(Handle::Group(Scope::Partial, 1)),
            (
                "group_local_memory"
                | "group_local_memory_for_overwrite"
                | "local_mem"
                | "get_work_group_scratch_memory",
                _,
            ) => {
                let ty = if let [Value::Type(ty), ..] = template_args { ty.clone() } else { Ty::Void };
                let is_sized = last.starts_with("group_local_memory") || matches!(ty, Ty::Array(..));
                Value::Scalar(if is_sized {
                    self.local_object(&ty, loc)
                } else {
                    self.local_memory(Vec::new(), &ty, loc)
                })
            }
            ("atomic_fence", _) => {
                self.fence(args, loc);
                Value::Undefined
            }
            (_, [address, rest @ ..])
                if last.starts_with("atomic_")
                    && (api::is_atomic_update(last) || last.ends_with("load") || last.ends_with("store")) =>
            {
                Value::Scalar(self.atomic_function(name, template_args, (address, rest), loc))
            }
            ("atomicAdd", [address, rest @ ..]) if name.path[0] == "cutlass" && self.on_device() => {
                Value::Scalar(self.atomic_function(name, &[], (address, rest), loc))
            }
            ("bit_cast", [only]) if let [Value::Type(ty), ..] = template_args => match self.arg_value(only) {
                Value::Scalar(bits) => Value::Scalar(self.typed(bits, ty)),
                other => other,
            },
            ("address_space_cast" | "make_ptr" | "bit_cast", [only]) => self.arg_value(only),
            _ => return None,
        })
    }

    /// `syclcompat::local_id::x()` and the like.
    fn compat_query(&mut self, query: &str, axis: usize, loc: Loc) -> Option<Term> {
        Some(match query {
            "local_id" => self.local_id(axis, loc),
            "global_id" => self.global_id(axis, loc),
            "work_group_id" => self.group_id(axis, loc),
            "local_range" => self.local_range(axis, loc),
            "global_range" => self.global_range(axis, loc),
            "work_group_range" => self.group_range(axis, loc),
            _ => return None,
        })
    }

    fn control_function(&mut self, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Value<'a>> {
        match (name, args) {
            ("exit" | "abort" | "terminate" | "quick_exit" | "_Exit" | "__builtin_unreachable", _)
                if !self.on_device() =>
            {
                self.depart(Departure::Abort, loc);
            }
            ("assert" | "__builtin_assume", [condition]) => {
                let holds = self.arg_term(condition);
                self.assert(holds, loc);
            }
            ("swap", [a, b]) => self.exchange(a, b, loc),
            ("tie", _) => {
                for arg in args {
                    if let Operand::Place(Place::Private(target)) = &arg.operand {
                        self.forget(target.clone(), &[], loc);
                    }
                }
            }
            ("is_compatible" | "has_kernel_bundle", _) => return Some(Value::Scalar(self.device_query(loc))),
            ("printf", _) => self.read_args(args),
            ("__builtin_expect", [value, _]) => return Some(self.arg_value(value)),
            _ => return None,
        }
        Some(Value::Undefined)
    }
}
