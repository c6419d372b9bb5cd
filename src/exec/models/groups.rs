//! What device code can ask of its work-item and its groups: ids, ranges and collectives.

use crate::api::devices::MOST_SIZES;
use crate::api::{self, Exchange};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Handle, Value};
use crate::ir::kernel::{Argument, Collective, StrayQuery};
use crate::ir::term::{Op, PathId, Query, Scope, Term, Type, X};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

type AxisQuery<'p, 'a> = fn(&mut Interpreter<'p, 'a>, usize, Loc) -> Term;

impl<'p, 'a> Interpreter<'p, 'a> {
    fn query(&mut self, query: Query, loc: Loc) -> Term {
        if let Some(kernel) = &mut self.kernel {
            kernel.layout.note(query, loc);
        }
        if let (Query::LocalId(axis), Some(kernel)) = (query, &mut self.kernel) {
            kernel.axes_read[axis] = true;
            if axis != X && self.terms.integer(kernel.local[axis]) == Some(1) {
                return self.terms.int(0, loc).with_type(Type::SIZE);
            }
        }
        if let (Query::GroupId(axis), Some(kernel)) = (query, &self.kernel)
            && self.terms.are_alike(kernel.global[axis], kernel.local[axis])
        {
            return self.terms.int(0, loc).with_type(Type::SIZE);
        }
        if self.on_device() { self.terms.add(Op::Query(query), loc) } else { self.terms.fresh(&[], loc) }
    }

    pub fn local_id(&mut self, axis: usize, loc: Loc) -> Term {
        self.query(Query::LocalId(axis), loc)
    }

    pub fn group_id(&mut self, axis: usize, loc: Loc) -> Term {
        self.query(Query::GroupId(axis), loc)
    }

    pub fn local_range(&mut self, axis: usize, loc: Loc) -> Term {
        self.query(Query::LocalRange(axis), loc)
    }

    pub fn group_range(&mut self, axis: usize, loc: Loc) -> Term {
        self.query(Query::GroupRange(axis), loc)
    }

    pub fn global_range(&mut self, axis: usize, loc: Loc) -> Term {
        let (groups, size) = (self.group_range(axis, loc), self.local_range(axis, loc));
        self.terms.binary(BinaryOp::Mul, groups, size, loc)
    }

    pub fn global_id(&mut self, axis: usize, loc: Loc) -> Term {
        let (group, size, local) = (self.group_id(axis, loc), self.local_range(axis, loc), self.local_id(axis, loc));
        let start = self.terms.binary(BinaryOp::Mul, group, size, loc);
        self.terms.binary(BinaryOp::Add, start, local, loc)
    }

    /// A query in the dimension that the argument names, or with no argument in all of them.
    pub fn per_axis(&mut self, dimensions: usize, args: &[Arg<'a>], loc: Loc, query: AxisQuery<'p, 'a>) -> Value<'a> {
        match args.first() {
            None => Value::range((3 - dimensions..3).map(|axis| query(self, axis, loc)).collect::<Vec<_>>()),
            Some(dimension) => {
                let dimension = self.arg_term(dimension);
                Value::Scalar(self.on_axis(dimensions, dimension, loc, query))
            }
        }
    }

    fn on_axis(&mut self, dimensions: usize, dimension: Term, loc: Loc, query: AxisQuery<'p, 'a>) -> Term {
        match (self.terms.integer(dimension), &mut self.kernel) {
            (Some(known), _) if (0..dimensions as i64).contains(&known) => {
                return query(self, known as usize + 3 - dimensions, loc);
            }
            (Some(asked), Some(kernel)) if self.path != PathId::DEAD && self.dry_runs == 0 => {
                kernel.layout.stray_queries.push(StrayQuery { asked, dimensions, path: self.path, loc });
            }
            _ => {}
        }
        self.terms.fresh(&[], loc)
    }

    fn linear(&mut self, dimensions: usize, loc: Loc, id: AxisQuery<'p, 'a>, range: AxisQuery<'p, 'a>) -> Value<'a> {
        // A linear id says nothing of how many dimensions are in use.
        let axes_read = self.kernel.as_ref().map(|kernel| kernel.axes_read);
        let first = id(self, 3 - dimensions, loc);
        let linear = (4 - dimensions..3).fold(first, |outer, axis| {
            let (extent, inner) = (range(self, axis, loc), id(self, axis, loc));
            let start = self.terms.binary(BinaryOp::Mul, outer, extent, loc);
            self.terms.binary(BinaryOp::Add, start, inner, loc)
        });
        if let (Some(kernel), Some(axes_read)) = (&mut self.kernel, axes_read) {
            kernel.axes_read = axes_read;
        }
        Value::Scalar(linear)
    }

    fn is_first(&mut self, dimensions: usize, loc: Loc, id: AxisQuery<'p, 'a>, range: AxisQuery<'p, 'a>) -> Value<'a> {
        let (id, zero) = (self.linear(dimensions, loc, id, range), self.terms.int(0, loc));
        self.arithmetic(BinaryOp::Eq, id, Value::Scalar(zero), loc)
    }

    fn volume(&mut self, loc: Loc, range: AxisQuery<'p, 'a>) -> Value<'a> {
        let last = range(self, X, loc);
        Value::Scalar((0..X).fold(last, |volume, axis| {
            let extent = range(self, axis, loc);
            self.terms.binary(BinaryOp::Mul, volume, extent, loc)
        }))
    }

    /// The queries of `nd_item`, `item` and `group` (SYCL 2020 4.9.1).
    pub fn work_group_query(
        &mut self,
        handle: Handle,
        dimensions: usize,
        name: &str,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Value<'a>> {
        let is_group = matches!(handle, Handle::Group(..));
        Some(match name {
            "get_sub_group" => Value::Handle(Handle::Group(Scope::SubGroup, 1)),
            "get_group" if args.is_empty() => Value::Handle(Handle::Group(Scope::WorkGroup, dimensions)),
            "ext_oneapi_get_root_group" => Value::Handle(Handle::Root(dimensions)),
            // It completes the copies that were begun, for the whole group.
            "wait_for" => {
                self.group_sync(Exchange::Joint, Scope::WorkGroup, &[], loc);
                self.kernel.iter_mut().for_each(|kernel| kernel.barriers += 1);
                Value::Undefined
            }
            "get_group" | "get_group_id" => self.per_axis(dimensions, args, loc, Self::group_id),
            "get_id" if is_group => self.per_axis(dimensions, args, loc, Self::group_id),
            "get_global_id" | "get_id" => self.per_axis(dimensions, args, loc, Self::global_id),
            "get_local_id" => self.per_axis(dimensions, args, loc, Self::local_id),
            "get_local_range" | "get_max_local_range" => self.per_axis(dimensions, args, loc, Self::local_range),
            "get_group_range" => self.per_axis(dimensions, args, loc, Self::group_range),
            "get_global_range" | "get_range" => self.per_axis(dimensions, args, loc, Self::global_range),
            "get_group_linear_id" => self.linear(dimensions, loc, Self::group_id, Self::group_range),
            "get_linear_id" if is_group => self.linear(dimensions, loc, Self::group_id, Self::group_range),
            "get_global_linear_id" | "get_linear_id" => {
                self.linear(dimensions, loc, Self::global_id, Self::global_range)
            }
            "get_local_linear_id" => self.linear(dimensions, loc, Self::local_id, Self::local_range),
            "get_local_linear_range" => self.volume(loc, Self::local_range),
            "get_group_linear_range" => self.volume(loc, Self::group_range),
            "leader" => self.is_first(dimensions, loc, Self::local_id, Self::local_range),
            _ => return None,
        })
    }

    /// The queries of `sub_group` (SYCL 2020 4.9.1.8).
    pub fn sub_group_query(&mut self, name: &str, loc: Loc) -> Option<Value<'a>> {
        let query = match name {
            "get_local_id" | "get_local_linear_id" | "leader" => Query::Lane,
            "get_group_id" | "get_group_linear_id" => Query::SubGroupId,
            "get_group_range" | "get_group_linear_range" => Query::SubGroupCount,
            "get_local_range" | "get_local_linear_range" => Query::SubGroupSize,
            "get_max_local_range" => Query::Width,
            _ => return None,
        };
        let answer = self.query(query, loc);
        Some(self.answer(answer, name, loc))
    }

    /// A number as the query of this name, of a group with one dimension, gives it.
    fn answer(&mut self, answer: Term, name: &str, loc: Loc) -> Value<'a> {
        match name {
            "leader" => {
                let zero = self.terms.int(0, loc);
                Value::Scalar(self.terms.binary(BinaryOp::Eq, answer, zero, loc))
            }
            _ if name.contains("linear") => Value::Scalar(answer.with_type(Type::UNSIGNED)),
            _ => Value::range([answer]),
        }
    }

    /// The queries of a `root_group`, whose members are the whole launch (sycl_ext_oneapi_root_group).
    pub fn root_query(&mut self, dimensions: usize, name: &str, args: &[Arg<'a>], loc: Loc) -> Option<Value<'a>> {
        Some(match name {
            "get_local_id" => self.per_axis(dimensions, args, loc, Self::global_id),
            "get_local_range" | "get_max_local_range" => self.per_axis(dimensions, args, loc, Self::global_range),
            "get_local_linear_range" => self.volume(loc, Self::global_range),
            "get_local_linear_id" => self.linear(dimensions, loc, Self::global_id, Self::global_range),
            "leader" => self.is_first(dimensions, loc, Self::global_id, Self::global_range),
            _ => return None,
        })
    }

    /// The queries of a fixed-size part of a sub-group (sycl_ext_oneapi_non_uniform_groups).
    pub fn chunk_query(&mut self, size: Term, name: &str, loc: Loc) -> Option<Value<'a>> {
        let (whole, op) = match name {
            "get_local_id" | "get_local_linear_id" | "leader" => (Query::Lane, BinaryOp::Rem),
            "get_group_id" | "get_group_linear_id" => (Query::Lane, BinaryOp::Div),
            "get_group_range" | "get_group_linear_range" => (Query::Width, BinaryOp::Div),
            "get_local_range" | "get_local_linear_range" => return Some(self.answer(size, name, loc)),
            _ => return None,
        };
        let whole = self.query(whole, loc);
        let part = self.terms.binary(op, whole, size, loc);
        Some(self.answer(part, name, loc))
    }

    pub fn index_handle(&mut self, handle: Handle, position: Term, loc: Loc) -> Term {
        match handle {
            Handle::Item(dimensions) => self.on_axis(dimensions, position, loc, Self::global_id),
            Handle::Group(Scope::WorkGroup, dimensions) => self.on_axis(dimensions, position, loc, Self::group_id),
            Handle::Sizes if self.sizes_reordered => self.device_query(loc),
            Handle::Sizes => {
                if let Some(known) = self.terms.integer(position) {
                    return self.terms.add(Op::DeviceSize(known as usize), loc);
                }
                let last = self.terms.add(Op::DeviceSize(MOST_SIZES - 1), loc);
                (0..MOST_SIZES - 1).rev().fold(last, |later, at| {
                    let (size, at) = (self.terms.add(Op::DeviceSize(at), loc), self.terms.int(at as i64, loc));
                    let is_here = self.terms.binary(BinaryOp::Eq, position, at, loc);
                    self.terms.add(Op::Select(is_here, size, later), loc)
                })
            }
            _ => self.terms.fresh(&[], loc),
        }
    }

    /// A free function that takes its group first.
    pub fn collective_function(&mut self, name: Symbol, kind: api::Collective, args: &[Arg<'a>], loc: Loc) -> Term {
        let group = |arg: &Arg<'a>| {
            let held = self.peek(&arg.operand, arg.loc);
            self.as_library_base(held, arg.loc)
        };
        let values: Vec<Value> = args.iter().take(2).map(group).collect();
        let scope = match values[..] {
            [] | [Value::Handle(Handle::Item(_)), ..] => Scope::WorkGroup,
            [Value::Handle(Handle::Group(scope, _)), ..] => scope,
            // It waits for every work-group, which no scope of ours says.
            [Value::Handle(Handle::Root(_)), ..] => {
                self.unseen_sync(loc);
                Scope::WorkGroup
            }
            [Value::Handle(Handle::Chunk(size)), ..] => {
                let result = self.collective(name, kind, Scope::Partial, &args[1..], loc);
                let made = self.kernel.as_mut().and_then(|kernel| kernel.collectives.last_mut());
                made.filter(|made| made.result == result)
                    .into_iter()
                    .for_each(|made| made.chunk = self.terms.integer(size));
                return result;
            }
            // dpct's shuffles that take a mask first are for just the lanes in it.
            [_, Value::Handle(Handle::Group(..))] => {
                return self.collective(name, kind, Scope::Partial, &args[2..], loc);
            }
            _ => Scope::Partial,
        };
        self.collective(name, kind, scope, args.get(1..).unwrap_or_default(), loc)
    }

    /// `args` are those after the group.
    pub fn collective(
        &mut self,
        name: Symbol,
        kind: api::Collective,
        scope: Scope,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Term {
        let exchange = kind.exchange;
        let mut inputs: Vec<Term> = args.iter().map(|arg| self.arg_term(arg)).collect();
        let argument = |&(position, role): &(usize, _)| {
            Some(Argument { role, value: *inputs.get(position)?, loc: args[position].loc })
        };
        let agreed = kind.agreed.iter().filter_map(argument).collect();
        if let (Exchange::Any | Exchange::All | Exchange::None, [value, predicate]) = (exchange, args) {
            let truth = self.call_value(predicate.operand.clone(), vec![value.clone()], loc);
            inputs = vec![self.arg_term(&Arg { operand: truth, loc })];
        }
        let default_source = i64::from(exchange.is_shuffle() && exchange != Exchange::Select);
        let operand = inputs.first().copied().unwrap_or_else(|| self.terms.int(0, loc));
        let mut source = inputs
            .get(1)
            .copied()
            .filter(|_| exchange.is_shuffle())
            .unwrap_or_else(|| self.terms.int(default_source, loc));
        if kind.segmented && exchange == Exchange::Select {
            let width = inputs.get(2).copied().unwrap_or_else(|| self.terms.int(32, loc));
            source = self.in_segment(source, width, loc);
        }
        let result = match scope {
            Scope::Partial => self.terms.fresh(&[], loc),
            _ => self.terms.add_on(self.path, Op::Exchanged { exchange, scope, operand, source }, loc),
        };
        self.note_fold(exchange, result, args, &inputs);
        if let ([first, ..], true) = (&inputs[..], kind.exchange == Exchange::Joint && !kind.agreed.is_empty())
            && self.terms[*first].block.is_none()
        {
            self.record_access(*first, (None, None), None, args[0].loc);
        }
        if matches!(exchange, Exchange::Joint | Exchange::Distributed) {
            self.inert(None, args, loc);
        }
        if let ("async_work_group_copy", &[_, source, count, ..]) = (name.as_str(), &inputs[..]) {
            // The last element stands for the range, which any member may be the one to read.
            let (source, one) = (self.address(source), self.terms.int(1, loc));
            let last = self.terms.binary(BinaryOp::Sub, count, one, loc);
            let last = self.terms.binary(BinaryOp::Add, source, last, loc);
            self.record_access(last, (None, None), None, loc);
        }
        if kind.orders {
            self.group_sync(exchange, scope, args, loc);
        }
        let (path, call, in_loop) = (self.path, self.current_call(), self.in_loop);
        let Some(kernel) = self.kernel.as_mut().filter(|_| path != PathId::DEAD) else { return result };
        // A group of unknown type may be the whole work-group.
        kernel.barriers += u32::from(scope != Scope::SubGroup && kind.orders);
        kernel.fences += u32::from(exchange == Exchange::Barrier);
        if scope == Scope::Partial {
            kernel.escaped.push(operand);
        }
        let reads = Vec::new();
        kernel.collectives.push(Collective {
            name,
            loc,
            exchange,
            scope,
            path,
            call,
            in_loop,
            agreed,
            chunk: None,
            operand,
            source,
            result,
            reads,
        });
        result
    }

    /// The lane at `position` in this work-item's segment of `width` lanes.
    fn in_segment(&mut self, position: Term, width: Term, loc: Loc) -> Term {
        let lane = self.query(Query::Lane, loc);
        let segment = self.terms.binary(BinaryOp::Div, lane, width, loc);
        let start = self.terms.binary(BinaryOp::Mul, segment, width, loc);
        let offset = self.terms.binary(BinaryOp::Rem, position, width, loc);
        self.terms.binary(BinaryOp::Add, start, offset, loc)
    }
}
