//! What expressions evaluate to.

use std::rc::Rc;

use crate::ir::kernel::{Atomicity, Pin};
use crate::ir::term::{Scope, Term, Type};
use crate::sema;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::Lambda;

pub type Ty<'a> = sema::Ty<'a, Value<'a>>;
pub type ClassType<'a> = sema::ClassType<'a, Value<'a>>;
pub type Context<'a> = sema::Context<'a, Value<'a>>;
pub type Overloads<'a> = sema::Overloads<'a, Value<'a>>;
pub type Choice<'a> = sema::Choice<'a, Value<'a>>;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// Not yet assigned.
    Undefined,
    /// A number, an address in shared memory, or an object of unknown type.
    Scalar(Term),
    Record(Rc<Record<'a>>),
    /// The address of a private variable.
    Pointer(Private),
    /// A reference that is stored in a member or returned.
    Reference(Place),
    Handle(Handle),
    Closure(Rc<Closure<'a>>),
    Functions(Rc<Overloads<'a>>),
    Type(Ty<'a>),
    Pack(Rc<[Arg<'a>]>),
}

/// A library object whose meaning the analysis knows. Values are copied all the time, so the large ones are shared.
#[derive(Clone, Debug)]
pub enum Handle {
    /// An `nd_item` or `item`, with its number of dimensions.
    Item(usize),
    Group(Scope, usize),
    /// The group of all the work-items of a launch.
    Root(usize),
    /// A `khr::member_item` of such a group.
    Member(Scope, usize),
    /// A fixed-size part of a sub-group, with its size.
    Chunk(Term),
    /// An `atomic_ref` to an address.
    Atomic(Term, Rc<Atomicity>),
    /// The device's list of sub-group sizes, and an iterator into it.
    Sizes,
    SizeAt(usize),
    /// Launch properties that pin the sub-group size.
    Properties(Rc<Pin>),
    /// The property that requires a work-group size, which has at least one extent.
    WorkGroupSize(Rc<(Vec<Term>, Loc)>),
    /// `sycl::plus` and its kin.
    Operator(Type),
    Stream,
}

#[derive(Clone, Debug)]
pub struct Record<'a> {
    pub shape: Shape<'a>,
    pub fields: Vec<(Key, Value<'a>)>,
    /// Stands for every field that is not listed.
    pub rest: Option<Term>,
}

#[derive(Clone, Debug)]
pub enum Shape<'a> {
    Object(Rc<ClassType<'a>>),
    /// A built-in array, which decays to a pointer.
    Array,
    /// A braced list, or an object of which only the parts are known.
    Plain,
    /// A `vec`, a `marray` or a `std::array`.
    Vector(Type),
    /// A `range` or an `id`.
    Range,
    /// Its elements are in SYCL's order: z, y, x.
    Dim3,
    /// The global range, then the local one.
    NdRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Field(Symbol),
    Index(i64),
    /// An index that is not a constant.
    Dynamic(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellId(pub usize);

/// A variable, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Private {
    pub cell: CellId,
    keys: Option<Rc<[Key]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Private(Private),
    /// Memory that other work-items can reach, by its address.
    Memory(Term),
}

/// An lvalue or an rvalue.
#[derive(Clone, Debug)]
pub enum Operand<'a> {
    Place(Place),
    Value(Value<'a>),
}

#[derive(Clone, Debug)]
pub struct Arg<'a> {
    pub operand: Operand<'a>,
    pub loc: Loc,
}

/// Variables are never freed, so a capture by reference stays good.
#[derive(Debug)]
pub struct Closure<'a> {
    pub lambda: &'a Lambda,
    pub context: Context<'a>,
}

impl<'a> Value<'a> {
    pub fn record(shape: Shape<'a>, elements: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        let fields = (0..).map(Key::Index).zip(elements).collect();
        Value::Record(Rc::new(Record { shape, fields, rest: None }))
    }

    pub fn range(elements: impl IntoIterator<Item = Term>) -> Value<'a> {
        Value::record(Shape::Range, elements.into_iter().map(Value::Scalar))
    }

    pub fn shape(&self) -> Option<&Shape<'a>> {
        if let Value::Record(record) = self { Some(&record.shape) } else { None }
    }

    pub fn is_property(&self) -> bool {
        matches!(self, Value::Handle(Handle::Properties(_) | Handle::WorkGroupSize(..)))
    }

    pub fn class(&self) -> Option<&Rc<ClassType<'a>>> {
        if let Some(Shape::Object(class)) = self.shape() { Some(class) } else { None }
    }

    /// The listed fields of a record, in order.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Value<'a>> + ExactSizeIterator {
        let fields = if let Value::Record(record) = self { &record.fields[..] } else { &[] };
        fields.iter().map(|(_, value)| value)
    }

    pub fn elements(&self) -> Vec<Value<'a>> {
        self.parts().cloned().collect()
    }
}

impl<'a> Record<'a> {
    pub fn get(&self, key: Key) -> Option<&Value<'a>> {
        self.fields.iter().find(|(listed, _)| *listed == key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: Key, value: Value<'a>) {
        match self.fields.iter_mut().find(|(listed, _)| *listed == key) {
            Some(field) => field.1 = value,
            None => self.fields.push((key, value)),
        }
    }
}

impl Handle {
    /// Whether code that is given it can wait for other work-items.
    pub fn is_work_item(&self) -> bool {
        matches!(self, Handle::Item(_) | Handle::Group(..) | Handle::Root(_) | Handle::Member(..) | Handle::Chunk(_))
    }
}

impl Private {
    pub fn whole(cell: CellId) -> Private {
        Private { cell, keys: None }
    }

    /// The way from the variable to the part.
    pub fn keys(&self) -> &[Key] {
        self.keys.as_deref().unwrap_or_default()
    }

    pub fn part(&self, key: Key) -> Private {
        Private { cell: self.cell, keys: Some(self.keys().iter().copied().chain([key]).collect()) }
    }

    /// What it is a part of, and which part.
    pub fn split(&self) -> Option<(Private, Key)> {
        let (&key, outer) = self.keys().split_last()?;
        Some((Private { cell: self.cell, keys: (!outer.is_empty()).then(|| outer.into()) }, key))
    }
}

impl<'a> From<Value<'a>> for Operand<'a> {
    fn from(value: Value<'a>) -> Operand<'a> {
        if let Value::Reference(place) = value { Operand::Place(place) } else { Operand::Value(value) }
    }
}

impl<'a> From<Term> for Operand<'a> {
    fn from(term: Term) -> Operand<'a> {
        Operand::Value(Value::Scalar(term))
    }
}

impl<'a> From<Handle> for Operand<'a> {
    fn from(handle: Handle) -> Operand<'a> {
        Operand::Value(Value::Handle(handle))
    }
}
