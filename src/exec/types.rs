//! The static type of each value and place. A term carries its own, as a tag that indexes a table kept here.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Interpreter;
use super::value::{Arg, Handle, Key, Operand, Place, Private, Shape, Ty, Value};
use crate::api::types;
use crate::ir::term::{Scope, Term, Type, fingerprint};
use crate::sema::ScopeId;
use crate::sema::prelude::*;
use crate::source::Loc;

#[derive(Default)]
pub struct TypeTable<'a> {
    /// By [`TypeId`](crate::ir::term::TypeId).
    types: Vec<Ty<'a>>,
    tags: FxHashMap<u64, Type>,
    dimension_counts: [Option<Term>; 3],
    /// Arithmetic takes these for `int`s, and overloads do not.
    pub enumerators: FxHashMap<Term, ScopeId>,
}

impl<'a> Interpreter<'_, 'a> {
    #[inline]
    pub(super) fn tag(&mut self, ty: &Ty<'a>) -> Type {
        match *ty {
            Ty::Bool => Type::Bool,
            Ty::Int { bits, signed } => Type::Int { bits, signed },
            Ty::Float(precision) => Type::Float(precision),
            Ty::Enum(_) => Type::INT,
            Ty::Array(..) => self.listed_tag(&ty.clone().decayed()),
            Ty::Pointer { .. } | Ty::Class(_) | Ty::Library(..) => self.listed_tag(ty),
            _ => Type::Unknown,
        }
    }

    fn listed_tag(&mut self, ty: &Ty<'a>) -> Type {
        let key = self.type_key(ty);
        if let Some(&known) = self.types.tags.get(&key) {
            return known;
        }
        let stride = self.size_of(&self.element(ty));
        let Some(id) = self.terms.add_type(stride) else { return Type::Unknown };
        let tag = if matches!(ty, Ty::Pointer { .. }) { Type::Address(id) } else { Type::Object(id) };
        if matches!(self.element(ty), Ty::Int { bits: 32.., .. }) {
            self.terms.notes.table_types.insert(tag);
        }
        self.types.types.push(ty.clone());
        self.types.tags.insert(key, tag);
        tag
    }

    pub(super) fn typed(&mut self, term: Term, ty: &Ty<'a>) -> Term {
        term.with_type(self.tag(ty))
    }

    pub(super) fn tagged_type(&self, tag: Type) -> Ty<'a> {
        match tag {
            Type::Unknown => Ty::Unknown,
            Type::Bool => Ty::Bool,
            Type::Int { bits, signed } => Ty::Int { bits, signed },
            Type::Float(precision) => Ty::Float(precision),
            Type::Address(id) | Type::Object(id) => self.types.types[usize::from(id.0)].clone(),
        }
    }

    /// The type of the object at an address.
    pub(super) fn type_at(&self, address: Term) -> Ty<'a> {
        let (Type::Address(id) | Type::Object(id)) = address.ty() else { return Ty::Unknown };
        self.element(&self.types.types[usize::from(id.0)])
    }

    /// An accessor or a smart pointer as the plain pointer that it stands for.
    pub(super) fn as_address(&mut self, pointer: Term) -> Term {
        match matches!(pointer.ty(), Type::Object(_)).then(|| self.type_at(pointer)) {
            None | Some(Ty::Unknown) => pointer,
            Some(element) => self.typed(pointer, &element.pointer()),
        }
    }

    pub(super) fn type_of(&mut self, arg: &Arg<'a>) -> Ty<'a> {
        self.operand_type(&arg.operand, arg.loc)
    }

    pub(super) fn operand_type(&mut self, operand: &Operand<'a>, loc: Loc) -> Ty<'a> {
        match operand {
            Operand::Value(value) => self.value_type(value, loc),
            Operand::Place(place) => self.place_type(place, loc),
        }
    }

    pub(super) fn place_type(&mut self, place: &Place, loc: Loc) -> Ty<'a> {
        match place {
            &Place::Memory(address) => self.type_at(address),
            Place::Private(place) => match self.declared_type(place, loc) {
                Ty::Unknown | Ty::Auto => {
                    let held = self.read(place, loc);
                    self.value_type(&held, loc)
                }
                // Its template arguments were deduced.
                Ty::Library(name, args) if args.is_empty() => {
                    let held = self.read(place, loc);
                    match self.value_type(&held, loc) {
                        deduced @ Ty::Library(class, _) if class == name => deduced,
                        _ => Ty::Library(name, args),
                    }
                }
                declared => declared,
            },
        }
    }

    /// The type that a variable, or a part of one, is declared with.
    pub(super) fn declared_type(&mut self, place: &Private, loc: Loc) -> Ty<'a> {
        let Some((outer, key)) = place.split() else { return self.cells[place.cell.0].ty.clone() };
        let whole = self.place_type(&Place::Private(outer), loc);
        self.part_type(&whole, key)
    }

    pub(super) fn part_type(&mut self, whole: &Ty<'a>, key: Key) -> Ty<'a> {
        match (whole, key) {
            (Ty::Class(class), Key::Field(name)) => self.member_type(class, name),
            (Ty::Library(name, _), _) if *name == "range" || *name == "id" => Ty::SIZE,
            (Ty::Library(name, _), _) if *name == "dim3" => Ty::Int { bits: 32, signed: false },
            (Ty::Array(..) | Ty::Library(..), Key::Index(_) | Key::Dynamic(_)) => self.element(whole),
            _ => Ty::Unknown,
        }
    }

    pub(super) fn value_type(&mut self, value: &Value<'a>, loc: Loc) -> Ty<'a> {
        match value {
            Value::Scalar(term) if term.ty() == Type::INT => {
                self.types.enumerators.get(term).map_or(Ty::INT, |&it| Ty::Enum(it))
            }
            Value::Scalar(term) => self.tagged_type(term.ty()),
            Value::Record(record) => match &record.shape {
                Shape::Object(class) => Ty::Class(Rc::clone(class)),
                &Shape::Vector(tag) => self.tagged_type(tag),
                Shape::Array => Ty::Array(Rc::new(Ty::Unknown), None),
                // Launch properties are told by their type, from which they can be made again.
                Shape::Plain if record.fields.iter().any(|(_, field)| field.is_property()) => {
                    Ty::library("properties", value.elements())
                }
                Shape::Plain => Ty::Unknown,
                // The two have one shape. Host code mostly passes ranges, and kernels pass ids.
                Shape::Range => {
                    self.in_dimensions(if self.on_device() { "id" } else { "range" }, record.fields.len(), loc)
                }
                Shape::Dim3 => Ty::library("dim3", []),
                Shape::NdRange => self.in_dimensions("nd_range", value.elements()[0].parts().len(), loc),
            },
            Value::Pointer(target) => self.place_type(&Place::Private(target.clone()), loc).pointer(),
            Value::Reference(place) => self.place_type(place, loc),
            &Value::Handle(Handle::Item(dimensions)) => {
                let is_basic = self.kernel.as_ref().is_some_and(|kernel| kernel.layout.extent.is_some());
                self.in_dimensions(if is_basic { "item" } else { "nd_item" }, dimensions, loc)
            }
            &Value::Handle(Handle::Group(Scope::WorkGroup, dimensions)) => self.in_dimensions("group", dimensions, loc),
            Value::Handle(Handle::Group(Scope::SubGroup, _)) => Ty::library("sub_group", []),
            &Value::Handle(Handle::Operator(tag)) => self.tagged_type(tag),
            Value::Closure(_) | Value::Functions(_) => Ty::Callable,
            Value::Handle(_) | Value::Undefined | Value::Type(_) | Value::Pack(_) => Ty::Unknown,
        }
    }

    /// A SYCL class whose first template argument is its number of dimensions.
    pub(super) fn in_dimensions(&mut self, class: &str, dimensions: usize, loc: Loc) -> Ty<'a> {
        // Memoised answers are keyed by where a constant is written, so one term serves every use.
        let Some(slot) = dimensions.checked_sub(1).and_then(|at| self.types.dimension_counts.get_mut(at)) else {
            return Ty::library(class, []);
        };
        Ty::library(class, [Value::Scalar(*slot.get_or_insert_with(|| self.terms.int(dimensions as i64, loc)))])
    }

    /// Equal for types that pointer arithmetic steps over alike; 0 if that is unknown.
    pub(super) fn unit_of(&mut self, ty: &Ty<'a>) -> u16 {
        /// Marks the unit of pointer arithmetic as a vector's. The bits below it are the vector's size in bytes.
        const VECTOR_UNIT: u16 = 0x2000;
        /// Marks it as a hash of a type's name.
        const NAMED_UNIT: u16 = 0x8000;
        let named = |name: &str| fingerprint(name) as u16 | NAMED_UNIT;
        match (ty, self.size_of(ty)) {
            (Ty::Array(element, _), _) => self.unit_of(element) ^ 0x4000,
            (Ty::Class(class), _) => named(&class.name()),
            (Ty::Library(name, _), Some(bytes @ ..256)) if *name == "vec" => VECTOR_UNIT | bytes as u16,
            (Ty::Library(name, _), _) => named(name),
            (_, bytes) => bytes.unwrap_or(0) as u16,
        }
    }
}

/// Whether a type is a small value with elements.
pub fn is_vector(ty: &Ty) -> bool {
    matches!(ty, Ty::Library(name, _) if types::holds_inline(name))
}

pub fn is_multi_ptr(ty: &Ty) -> bool {
    matches!(ty, Ty::Library(name, _) if *name == "multi_ptr")
}
