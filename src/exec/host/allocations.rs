//! Allocating and freeing memory, and the sizes that the program states for it.

use crate::api::host::{self, Allocation, Class, Memory, Size};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Ty, Value};
use crate::ir::host::{Action, Context, Extent, Mode, Object, Region, RegionId, Touch};
use crate::ir::term::{PathId, Term};
use crate::sema::prelude::*;
use crate::source::Loc;
use crate::syntax::ast::BinaryOp;

use super::queues::class_of;

impl<'a> Interpreter<'_, 'a> {
    pub fn add_region(&mut self, memory: Memory, start: Term, origin: Loc) -> RegionId {
        let host = &mut self.host.trace;
        let is_given = host.is_given(&self.terms, start);
        host.regions.push(Region {
            memory,
            start,
            origin,
            born: if is_given { PathId::ROOT } else { self.path },
            name: None,
            length: None,
            element: None,
            dimensions: Vec::new(),
            starts_blank: false,
            context: Context::Unknown,
            has_escaped: is_given || memory == Memory::Unknown,
            backing: None,
            events: None,
        });
        RegionId(host.regions.len() - 1)
    }

    pub(super) fn region_mut(&mut self, id: RegionId) -> &mut Region {
        &mut self.host.trace.regions[id.0]
    }

    pub(super) fn allocate_memory(
        &mut self,
        allocation: Allocation,
        types: &[Value<'a>],
        args: &[Arg<'a>],
        pointer: Term,
    ) {
        let loc = self.terms[pointer].loc;
        let kinds = self.terms_of(args).into_iter().filter_map(|term| host::usm_kind(&self.terms.unseen_name(term)?));
        let memory = kinds.last().filter(|_| allocation.memory == Memory::Unknown).unwrap_or(allocation.memory);
        let length = match allocation.size {
            Size::At(position) => {
                let length = args.get(position).and_then(|length| self.number_in(length));
                length.map(if types.is_empty() { Extent::Bytes } else { Extent::Elements })
            }
            Size::Product => self
                .number_in(&args[0])
                .zip(self.number_in(&args[1]))
                .map(|(count, size)| Extent::Bytes(self.terms.binary(BinaryOp::Mul, count, size, loc))),
            Size::Unstated => None,
        };
        let context = match self.context_among(args) {
            None if allocation.has_default_queue && args.len() == 1 => {
                let queue = self.default_queue(true);
                self.queue(queue).context
            }
            named => named.unwrap_or(Context::Unknown),
        };
        let (id, element) = (self.add_region(memory, pointer, loc), self.element_size(types));
        let region = self.region_mut(id);
        (region.length, region.element, region.context) = (length, element, context);
        region.starts_blank = matches!(memory, Memory::Device | Memory::Shared);
        if let (Some(Extent::Elements(count)), true) = (length, region.starts_blank) {
            self.terms.allocated(pointer, count);
        }
        (memory != Memory::Heap).then(|| self.emit(Action::Allocate(id)));
        self.host.trace.define_only(pointer, Object::Pointer(id));
    }

    /// `args` are a pointer and, for USM, its queue or context.
    pub(super) fn free_memory(&mut self, args: &[Arg<'a>], is_usm: bool, loc: Loc) {
        self.read_args(&args[..1]);
        let Some(address) = self.address_in(&args[0]) else { return };
        if !is_usm {
            return self.note_use(address, Extent::Whole, Mode::Free, loc);
        }
        let context = self.context_among(&args[1..]).unwrap_or(Context::Unknown);
        if self.adopt_memory(address).is_some() && !self.host.is_muted() {
            let touch = Touch { address, extent: Extent::Whole, mode: Mode::Free, loc, path: self.path };
            self.emit(Action::Free(touch, context));
        }
    }

    pub(super) fn number_in(&mut self, arg: &Arg<'a>) -> Option<Term> {
        if let Value::Scalar(number) = self.inspect(arg) { Some(number) } else { None }
    }

    /// Gives a region the size of a variable's type.
    pub(super) fn size_as(&mut self, id: RegionId, ty: &Ty<'a>, loc: Loc) {
        let (length, element) = match ty {
            Ty::Array(element, length) => (*length, self.size_of(element)),
            Ty::Library(_, args)
                if let (Some(Class::Array), [_, Value::Scalar(length)]) = (class_of(ty), &args[..]) =>
            {
                (Some(*length), self.element_size(args))
            }
            _ => self.size_of(ty).map_or((None, None), |bytes| (Some(self.terms.int(1, loc)), Some(bytes))),
        };
        let region = self.region_mut(id);
        (region.length, region.element) = (length.map(Extent::Elements), element);
    }

    /// The size in bytes of a template's first argument, or of its elements if it is an array with no length.
    pub(super) fn element_size(&mut self, template_args: &[Value<'a>]) -> Option<u32> {
        match template_args.first()? {
            Value::Type(Ty::Array(element, None)) => self.size_of(element),
            Value::Type(element) => self.size_of(element),
            _ => None,
        }
    }

    pub(super) fn pointee_size(&mut self, pointer: &Arg<'a>) -> Option<u32> {
        let ty = self.type_of(pointer);
        self.size_of(&self.element(&ty))
    }

    pub(super) fn value_size(&mut self, value: &Arg<'a>) -> Option<u32> {
        let ty = self.type_of(value);
        self.size_of(&ty)
    }
}
