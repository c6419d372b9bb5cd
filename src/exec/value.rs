//! What expressions evaluate to.

use std::rc::Rc;

use crate::api::memory::{NAMED_UNIT, VECTOR_UNIT, vector_bytes};
use crate::ir::kernel::{Atomicity, Pin};
use crate::ir::term::{Scope, Term, fingerprint};
use crate::sema::ScopeId;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Class, Function, Lambda};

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

/// A library object whose meaning the analysis knows.
#[derive(Clone, Copy, Debug)]
pub enum Handle {
    /// An `nd_item` or `item`, with its number of dimensions.
    Item(usize),
    Group(Scope, usize),
    /// An `atomic_ref` to an address.
    Atomic(Term, Atomicity),
    /// The device's list of sub-group sizes, and an iterator into it.
    Sizes,
    SizeAt(usize),
    /// Launch properties that pin the sub-group size.
    Properties(Pin),
    /// The property that requires a work-group size.
    WorkGroupSize([Option<Term>; 3], Loc),
    /// `sycl::plus` and its kin.
    Operator,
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
    /// A `range` or an `id`.
    Range,
    /// Its elements are in SYCL's order: z, y, x.
    Dim3,
    /// The global range, then the local one.
    NdRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Field(Symbol),
    Index(i64),
    /// An index that is not a constant.
    Dynamic(Term),
}

/// A symbol's own hash may differ from run to run, and this one picks sample values.
impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Key::Field(name) => name.as_str().hash(state),
            Key::Index(position) => position.hash(state),
            Key::Dynamic(index) => index.hash(state),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CellId(pub usize);

/// A variable, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Private {
    pub cell: CellId,
    pub keys: Vec<Key>,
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

#[derive(Clone, Debug)]
pub enum Ty<'a> {
    Unknown,
    Bool,
    Int {
        bits: u8,
        signed: bool,
    },
    Float {
        is_double: bool,
    },
    Pointer {
        target: Rc<Ty<'a>>,
        is_volatile: bool,
    },
    /// Its element and its length.
    Array(Rc<Ty<'a>>, Option<Term>),
    Class(Rc<ClassType<'a>>),
    /// A type that the project does not declare, by its unqualified name, with its template arguments.
    Library(Symbol, Rc<[Value<'a>]>),
}

/// A class with its template arguments.
#[derive(Debug)]
pub struct ClassType<'a> {
    pub class: &'a Class,
    pub scope: ScopeId,
    pub args: Vec<Value<'a>>,
    pub env: Env<'a>,
}

/// Where names are looked up.
#[derive(Clone, Debug)]
pub struct Context<'a> {
    pub env: Env<'a>,
    pub scope: ScopeId,
    pub class: Option<Rc<ClassType<'a>>>,
    pub this: Option<Place>,
}

/// Variables are never freed, so a capture by reference stays good.
#[derive(Debug)]
pub struct Closure<'a> {
    pub lambda: &'a Lambda,
    pub context: Context<'a>,
}

/// The functions that a name may mean.
#[derive(Debug)]
pub struct Overloads<'a> {
    pub candidates: Vec<(&'a Function, ScopeId)>,
    pub template_args: Vec<Value<'a>>,
    pub class: Option<Rc<ClassType<'a>>>,
    pub this: Option<Place>,
}

/// Local names and template parameters, innermost first, and how many there are.
#[derive(Clone, Debug, Default)]
pub struct Env<'a>([Bindings<'a>; 8], u32);

/// The names that share the end of their hash.
#[derive(Clone, Debug, Default)]
struct Bindings<'a>(Option<Rc<(Symbol, Operand<'a>, Bindings<'a>)>>);

impl<'a> Env<'a> {
    pub fn bind(&mut self, name: Symbol, operand: Operand<'a>) {
        let at = self.list_for(name);
        self.1 += 1;
        let list = &mut self.0[at];
        *list = Bindings(Some(Rc::new((name, operand, std::mem::take(list)))));
    }

    pub fn get(&self, name: Symbol) -> Option<&Operand<'a>> {
        let innermost = self.0[self.list_for(name)].0.as_deref();
        let mut bindings = std::iter::successors(innermost, |(_, _, outer)| outer.0.as_deref());
        bindings.find(|(bound, ..)| *bound == name).map(|(_, operand, _)| operand)
    }

    /// What a look-up may cost, in expressions; nothing in code that people write.
    pub fn search_cost(&self) -> u32 {
        self.1 / 4096 * 32
    }

    fn list_for(&self, name: Symbol) -> usize {
        fingerprint(name) as usize % self.0.len()
    }
}

impl<'a> Context<'a> {
    pub fn at(scope: ScopeId) -> Context<'a> {
        Context { env: Env::default(), scope, class: None, this: None }
    }

    pub fn inside(class: &Rc<ClassType<'a>>) -> Context<'a> {
        Context { env: class.env.clone(), scope: class.scope, class: Some(Rc::clone(class)), this: None }
    }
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

    pub fn class(&self) -> Option<&Rc<ClassType<'a>>> {
        if let Some(Shape::Object(class)) = self.shape() { Some(class) } else { None }
    }

    /// The listed fields of a record, in order.
    pub fn elements(&self) -> Vec<Value<'a>> {
        let Value::Record(record) = self else { return Vec::new() };
        record.fields.iter().map(|(_, value)| value.clone()).collect()
    }
}

impl Ty<'_> {
    /// Equal for types that pointer arithmetic steps over alike; 0 if that is unknown.
    pub fn unit(&self) -> u16 {
        let named = |name: &str| fingerprint(name) as u16 | NAMED_UNIT;
        match self {
            Ty::Unknown => 0,
            Ty::Bool => 1,
            Ty::Int { bits, .. } => u16::from(bits / 8),
            Ty::Float { is_double: false } => 4,
            Ty::Float { is_double: true } | Ty::Pointer { .. } => 8,
            Ty::Array(element, _) => element.unit() ^ 0x4000,
            Ty::Class(class) => named(&class.class.name.last().ident.name),
            Ty::Library(name, _) if *name == "half" => 2,
            Ty::Library(name, _) => vector_bytes(name).map_or_else(|| named(name), |bytes| VECTOR_UNIT | bytes),
        }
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

impl Private {
    pub fn whole(cell: CellId) -> Private {
        Private { cell, keys: Vec::new() }
    }

    pub fn part(mut self, key: Key) -> Private {
        self.keys.push(key);
        self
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
