//! Containers, smart pointers and buffers: the memory that they hold, and its length.

use super::memory::region_key;
use super::queues::{class_of, held_class};
use crate::api::host::{self, Class, ContainerMethod, Memory};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Operand, Place, Shape, Ty, Value};
use crate::ir::host::{Action, Copies, Extent, Mode, Object, Reach, RegionId, Source};
use crate::ir::term::{Op, Term, Type};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::BinaryOp;

/// The memory of a class that holds some, and how it is copied.
fn storage(class: Class, template_args: &[Value]) -> Option<(Memory, Copies)> {
    let is_plain = matches!(
        template_args.first(),
        Some(Value::Type(Ty::Array(..) | Ty::Int { .. } | Ty::Float { .. } | Ty::Unknown))
    );
    // A second argument is an allocator or a deleter.
    let memory = if template_args.len() == 1 { Memory::Heap } else { Memory::Unknown };
    Some(match class {
        Class::Vector => (memory, Copies::Contents),
        Class::String => (Memory::Heap, Copies::Contents),
        Class::Buffer => (Memory::Buffer, Copies::SameBuffer),
        Class::SmartPointer { is_shared: false, .. } if is_plain => (memory, Copies::Never),
        Class::SmartPointer { makes, .. } if is_plain => {
            (if makes { memory } else { Memory::Unknown }, Copies::SharedPointer)
        }
        _ => return None,
    })
}

impl<'a> Interpreter<'_, 'a> {
    fn add_container(&mut self, term: Term, memory: Memory, template_args: &[Value<'a>]) -> RegionId {
        let id = self.add_region(memory, term, self.terms[term].loc);
        let (held, element) = (held_class(template_args), self.element_size(template_args));
        let region = self.region_mut(id);
        (region.events, region.element) = ((held == Some(Class::Event)).then(Vec::new), element);
        self.host.queue_containers.extend((held == Some(Class::Queue)).then_some(id));
        id
    }

    /// Takes an unknown for an object of a class that holds memory.
    pub fn adopt_container(&mut self, term: Term, class: Class, template_args: &[Value<'a>]) {
        let Some((memory, copies)) = storage(class, template_args) else { return };
        let region = self.add_container(term, memory, template_args);
        if !self.host.trace.is_given(&self.terms, term) {
            self.host.trace.regions[region.0].events = None;
        }
        self.define(term, Object::Container { region, copies, owns: false });
    }

    /// Says whether a constructor is that of a class that holds memory.
    pub fn note_container(&mut self, class: Class, template_args: &[Value<'a>], args: &[Arg<'a>], made: Term) -> bool {
        let Some((memory, copies)) = storage(class, template_args) else { return false };
        let loc = self.terms[made].loc;
        if let [only] = args
            && self.container_in(&only.operand, loc).is_some_and(|(.., other)| other == copies)
        {
            let copy = self.arg_term(only);
            self.host.trace.define_only(made, self.object(copy).unwrap_or(Object::Unknown));
            return true;
        }
        let values: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
        let first = args.first().and_then(|first| self.address_in(first));
        let (mut owns, adopts) = (true, matches!(class, Class::SmartPointer { makes: false, .. }));
        let region = match (copies, first) {
            (Copies::Never | Copies::SharedPointer, Some(pointer)) if adopts => {
                let Some(region) = self.lend(pointer) else { return true };
                let deleter = match (values.get(1), template_args.get(1)) {
                    (None, Some(Value::Type(class @ Ty::Class(_)))) => Some(self.construct(class, Vec::new(), loc)),
                    (given, declared) => given.or(declared).cloned(),
                };
                owns = deleter.clone().is_none_or(|deleter| self.entry_of(&deleter.into(), None, loc).is_some());
                self.host.deleters.extend(deleter.map(|deleter| (region, deleter)));
                region
            }
            _ => self.add_container(made, memory, template_args),
        };
        let count = args.first().and_then(|first| self.count_in(first));
        match (class, first) {
            (Class::Buffer, _) => self.describe_buffer(region, args, &values, loc),
            (Class::Vector | Class::String, Some(start)) if self.region(start).is_some() => {
                self.note_use(start, Extent::One, Mode::Read, loc)
            }
            (Class::Vector, _) if args.is_empty() => drop(self.host.change().empty.insert(region)),
            (Class::Vector, _) => self.region_mut(region).length = count.map(Extent::Elements),
            (Class::SmartPointer { makes: true, .. }, _) => {
                let is_array = matches!(template_args, [Value::Type(Ty::Array(..)), ..]);
                self.region_mut(region).length = count.filter(|_| is_array).map(Extent::Elements);
            }
            _ => {}
        }
        self.keep(region, &values[usize::from(count.is_some())..]);
        self.host.trace.define_only(made, Object::Container { region, copies, owns });
        true
    }

    /// Whether a constructor's only argument says how to make an object, and is no object to copy.
    pub fn is_made_from(&mut self, ty: &Ty<'a>, arg: &Arg<'a>) -> bool {
        let (Some(class), false) = (class_of(ty), self.on_device()) else { return false };
        let value = self.inspect(arg);
        match class {
            Class::Queue | Class::Context => self.asks_for_order(&value).is_some(),
            Class::Vector => self.count_in(arg).is_some(),
            Class::Buffer => {
                value.shape().is_some()
                    || self.count_in(arg).is_some()
                    || self.start_of(&arg.operand, arg.loc).is_some()
            }
            _ => false,
        }
    }

    /// The number that an argument is, if it is surely no pointer, iterator or other object.
    fn count_in(&mut self, arg: &Arg<'a>) -> Option<Term> {
        let term = self.number_in(arg)?;
        let is_count = matches!(self.type_of(arg), Ty::Int { .. } | Ty::Enum(_))
            || matches!(self.object(term), Some(Object::Size(_)))
            || self.region(term).is_none()
                && matches!(self.terms[term].op, Op::Binary(BinaryOp::Mul | BinaryOp::Div, ..));
        is_count.then_some(term)
    }

    /// A vector that is declared with braces holds what they list.
    pub fn note_braces(&mut self, vector: &Value<'a>, listed: usize, loc: Loc) {
        if let (&Value::Scalar(term), false) = (vector, self.on_device())
            && let Some((_, region, Copies::Contents)) = self.container(term)
            && (listed > 2 || self.region_mut(region).length.is_some())
        {
            // One or two arguments may also be a vector to copy, or a length and a value of another type.
            self.region_mut(region).length = (listed > 2).then(|| Extent::Elements(self.terms.int(listed as i64, loc)));
        }
    }

    /// Gives a buffer its range, and the host memory that it writes back to.
    fn describe_buffer(&mut self, id: RegionId, args: &[Arg<'a>], values: &[Value<'a>], loc: Loc) {
        let Some(first) = args.first() else { return };
        let container = self.container_in(&first.operand, loc).map(|(_, region, _)| region);
        let data = self.address_in(first).filter(|_| !matches!(values[0].shape(), Some(Shape::Range | Shape::Plain)));
        // Iterators are only read from, and a property may keep the data where it is.
        let is_range = |value: &Value<'a>| !matches!(value, &Value::Scalar(end) if self.region(end).is_some());
        if values.len() == 2 - usize::from(container.is_some()) && values[1..].iter().all(is_range) {
            self.region_mut(id).backing = data.and_then(|data| self.lend(data));
        }
        // What the buffer writes back, no use of the memory shows.
        data.and_then(|data| self.region(data)).into_iter().for_each(|data| self.region_mut(data).starts_blank = false);
        // A sub-buffer has an offset before its range.
        let range = match (values.iter().rfind(|value| matches!(value.shape(), Some(Shape::Range))), container, args) {
            (Some(range), ..) => Some(range.clone()),
            (_, Some(_), [_, _, _]) if matches!(values[2].shape(), Some(Shape::Plain)) => Some(values[2].clone()),
            (_, Some(data), [_]) if let Some(Extent::Elements(length)) = self.region_mut(data).length => {
                Some(Value::range([length]))
            }
            (_, None, [count] | [_, count]) => self.count_in(count).map(|count| Value::range([count])),
            _ => None,
        };
        let Some(range) = range else { return };
        self.emit(Action::Allocate(id));
        let dimensions: Vec<Term> = range.parts().map(|extent| self.scalar(extent, loc)).collect();
        let length =
            dimensions.iter().copied().reduce(|size, extent| self.terms.binary(BinaryOp::Mul, size, extent, loc));
        let region = self.region_mut(id);
        (region.length, region.dimensions) = (length.map(Extent::Elements), dimensions);
        region.starts_blank = container.is_none() && (args.len() == 1 || data.is_none() && values[0].shape().is_some());
    }

    /// Puts values in a container.
    fn keep(&mut self, container: RegionId, values: &[Value<'a>]) {
        let (start, memory) = (self.region_mut(container).start, self.region_mut(container).memory);
        if self.region_mut(container).events.is_some() {
            self.hold_events(container, values);
        } else if memory != Memory::Buffer {
            let is_own = !self.host.trace.is_given(&self.terms, start);
            for value in values {
                self.let_escape(value, Some(start));
                is_own.then(|| self.store_element(region_key(container), value));
            }
        }
    }

    pub(super) fn forget_length(&mut self, container: RegionId) {
        self.host.resized.extend(self.host.trace.regions[container.0].length.take().map(|_| container));
        if self.host.now.empty.contains(&container) {
            self.host.change().empty.remove(&container);
        }
    }

    /// The container that a number is, with its own term.
    pub(super) fn container(&self, mut term: Term) -> Option<(Term, RegionId, Copies)> {
        if term.ty().is_number() {
            return None;
        }
        while let Op::Carried { first: inner, .. } | Op::Exit(_, inner) | Op::Written { new: inner, .. } =
            self.terms[term].op
        {
            term = inner;
        }
        let object = matches!(self.terms[term].op, Op::Symbol(_)).then(|| self.object(term))??;
        if let Object::Container { region, copies, .. } = object { Some((term, region, copies)) } else { None }
    }

    /// The container that an operand is, with the term that stands for it here.
    pub fn container_in(&mut self, operand: &Operand<'a>, loc: Loc) -> Option<(Term, RegionId, Copies)> {
        let Value::Scalar(term) = self.inspect(&Arg { operand: operand.clone(), loc }) else { return None };
        self.container(term).map(|(_, region, copies)| (term, region, copies))
    }

    /// A term that equals `term` as a number, and can stand for another object.
    pub(super) fn twin(&mut self, term: Term, object: Object, loc: Loc) -> Term {
        let twin = self.terms.twin(term, loc);
        self.host.trace.define_only(twin, object);
        twin
    }

    /// The pointer to the first element of a container.
    pub fn start_of(&mut self, container: &Operand<'a>, loc: Loc) -> Option<Term> {
        let (term, region, _) =
            self.container_in(container, loc).filter(|(.., copies)| *copies != Copies::SameBuffer)?;
        if matches!(self.terms[term].op, Op::Symbol(_)) {
            let start = self.twin(term, Object::Pointer(region), loc);
            return Some(self.as_address(start));
        }
        let (start, zero) = (self.as_address(term), self.terms.int(0, loc));
        Some(self.terms.binary(BinaryOp::Add, start, zero, loc))
    }

    pub fn container_method(
        &mut self,
        receiver: &Operand<'a>,
        name: Symbol,
        args: &[Arg<'a>],
        loc: Loc,
    ) -> Option<Operand<'a>> {
        let (term, region, copies) = self.container_in(receiver, loc)?;
        let (method, length) = (host::container_method(&name, args.len()), self.region_mut(region).length);
        let index = match method {
            ContainerMethod::Start | ContainerMethod::Release => {
                (method == ContainerMethod::Release).then(|| self.disown(&Value::Scalar(term)));
                return self.start_of(receiver, loc).map(Operand::from);
            }
            ContainerMethod::Swap => {
                self.exchange(&Arg { operand: receiver.clone(), loc }, &args[0], loc);
                return Some(Value::Undefined.into());
            }
            ContainerMethod::Access => return None,
            ContainerMethod::Range if !self.region_mut(region).dimensions.is_empty() => {
                return Some(Value::range(self.region_mut(region).dimensions.clone()).into());
            }
            // After a branch or a loop that assigns the variable, it may hold another container.
            ContainerMethod::Size if let (Some(Extent::Elements(length)), Some(_)) = (length, self.terms.key(term)) => {
                return Some(self.convert(Value::Scalar(length), &Ty::SIZE, loc).into());
            }
            ContainerMethod::At => self.arg_term(&args[0]),
            ContainerMethod::Front => self.terms.int(0, loc),
            ContainerMethod::Back if let Some(Extent::Elements(length)) = length => {
                let one = self.terms.int(1, loc);
                self.terms.binary(BinaryOp::Sub, length, one, loc)
            }
            ContainerMethod::Back => self.terms.symbol(name, &[term], loc),
            _ => {
                let all: Vec<Arg> =
                    std::iter::once(Arg { operand: receiver.clone(), loc }).chain(args.iter().cloned()).collect();
                let result = self.muted(|this| this.unseen_result(Some(name), &all, loc));
                self.change_container((receiver, term, region, copies), (name, method), args, result);
                return Some(
                    if method == ContainerMethod::Size { result.with_type(Type::SIZE) } else { result }.into(),
                );
            }
        };
        let start = self.as_address(term);
        Some(Operand::Place(Place::Memory(self.terms.binary(BinaryOp::Add, start, index, loc))))
    }

    fn change_container(
        &mut self,
        (receiver, term, region, copies): (&Operand<'a>, Term, RegionId, Copies),
        (name, method): (Symbol, ContainerMethod),
        args: &[Arg<'a>],
        result: Term,
    ) {
        let loc = self.terms[result].loc;
        match method {
            ContainerMethod::Size => {
                self.host.trace.define_only(result, Object::Size(region));
                self.host.trace.add_part(&self.terms, term, result);
            }
            ContainerMethod::End => self.host.trace.define_only(result, Object::Pointer(region)),
            ContainerMethod::Reset => {
                self.expire(&Value::Scalar(term), Mode::Free, loc);
                if let Operand::Place(Place::Private(place)) = receiver {
                    self.forget(place.clone(), &[], loc);
                }
            }
            ContainerMethod::Reserve => self.forget_length(region),
            ContainerMethod::Query | ContainerMethod::Range => {}
            _ if copies == Copies::SameBuffer => {
                self.region_mut(region).backing = None;
                self.unseen(Cause::UnknownSyclName(name), vec![term], Reach::Given, loc);
            }
            _ => self.change_elements((term, region), method, args, loc),
        }
    }

    fn change_elements(
        &mut self,
        (term, region): (Term, RegionId),
        method: ContainerMethod,
        args: &[Arg<'a>],
        loc: Loc,
    ) {
        use ContainerMethod::{Append, Assign, Clear, Insert, Resize};
        // A vector that is made with its length has no room to spare.
        let is_full = self.region_mut(region).length.is_some();
        if matches!(method, Clear | Resize | Assign) || is_full && matches!(method, Append { .. }) {
            self.note_use(term, Extent::Whole, Mode::Write, loc);
        }
        if let (Assign, [from, _]) | (Insert, [_, from, _]) = (method, args) {
            self.use_behind(from, Extent::One, Mode::Read, loc);
        }
        let count = args.first().filter(|_| matches!(method, Resize | Assign)).and_then(|count| self.count_in(count));
        let is_first_length = self.host.now.empty.contains(&region) && self.is_unconditional(region);
        self.forget_length(region);
        self.region_mut(region).length = count.filter(|_| is_first_length).map(Extent::Elements);
        let values: Vec<Value> =
            if method == (Append { constructs: true }) && self.host.queue_containers.contains(&region) {
                let (queue, made) = (self.make_queue(args, Source::Made, loc), self.terms.fresh(&[], loc));
                self.define(made, Object::Queue(queue));
                vec![Value::Scalar(made)]
            } else {
                args.iter().map(|arg| self.arg_value(arg)).collect()
            };
        self.keep(region, &values[usize::from(count.is_some())..]);
    }

    /// Whether every run that makes a region comes here once, unless it ends the program.
    fn is_unconditional(&self, region: RegionId) -> bool {
        let mut steps = self.terms.steps(self.path, self.host.trace.regions[region.0].born);
        steps.all(|step| self.terms[step].reason.is_check())
    }
}
