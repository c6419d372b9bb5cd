//! Types. They keep neither `const` nor references, which change no value.

use std::rc::Rc;

use super::{Env, ScopeId, Value};
use crate::source::Symbol;
use crate::syntax::ast::{Class, TemplateParam};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Precision {
    Bfloat16,
    Half,
    Single,
    Double,
}

impl Precision {
    /// `numeric_limits::min()`: the least positive normal value.
    pub fn least_positive(self) -> f64 {
        match self {
            Precision::Half => 6.103_515_625e-5,
            Precision::Bfloat16 | Precision::Single => f32::MIN_POSITIVE.into(),
            Precision::Double => f64::MIN_POSITIVE,
        }
    }

    /// `numeric_limits::max()`.
    pub fn largest_finite(self) -> f64 {
        match self {
            Precision::Half => 65504.0,
            Precision::Bfloat16 => f32::from_bits(0x7f7f_0000).into(),
            Precision::Single => f32::MAX.into(),
            Precision::Double => f64::MAX,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Ty<'a, V: Value<'a>> {
    Unknown,
    /// Whatever its initialiser has.
    Auto,
    Void,
    Bool,
    Int {
        bits: u8,
        signed: bool,
    },
    Float(Precision),
    /// The scope holds its enumerators.
    Enum(ScopeId),
    Pointer {
        target: Rc<Self>,
        is_volatile: bool,
    },
    /// Its element and its length.
    Array(Rc<Self>, Option<V::Number>),
    Class(Rc<ClassType<'a, V>>),
    /// A type that the project does not declare, by its unqualified name, with its template arguments.
    Library(Symbol, Rc<[V]>),
    /// A lambda or a function.
    Callable,
    /// A template parameter that is still to be deduced. It stands for one that is a value too.
    Param(&'a TemplateParam),
    /// An array whose length is such a parameter.
    DependentArray(Rc<Self>, &'a TemplateParam),
    /// A class template, as in [`ClassType::primary`], whose arguments hold such a parameter.
    Dependent {
        primary: ScopeId,
        args: Rc<[V]>,
    },
}

/// A class with its template arguments.
#[derive(Debug)]
pub struct ClassType<'a, V: Value<'a>> {
    pub class: &'a Class,
    pub scope: ScopeId,
    /// The values of its own parameters, which a partial specialisation deduces from those that it is `given`.
    pub args: Vec<V>,
    pub given: Vec<V>,
    /// The scope of the template's first definition, which all its specialisations share.
    pub primary: ScopeId,
    pub env: Env<V::Local>,
}

impl<'a, V: Value<'a>> ClassType<'a, V> {
    pub fn name(&self) -> Symbol {
        self.class.name.unqualified()
    }
}

impl<'a, V: Value<'a>> Ty<'a, V> {
    pub const INT: Self = Ty::Int { bits: 32, signed: true };
    pub const SIZE: Self = Ty::Int { bits: 64, signed: false };

    pub fn library(name: &str, args: impl IntoIterator<Item = V>) -> Self {
        Ty::Library(name.into(), args.into_iter().collect())
    }

    pub fn pointer(self) -> Self {
        Ty::Pointer { target: Rc::new(self), is_volatile: false }
    }

    /// An array as a pointer to its first element.
    pub fn decayed(self) -> Self {
        if let Ty::Array(target, _) = self { Ty::Pointer { target, is_volatile: false } } else { self }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Ty::Bool | Ty::Int { .. } | Ty::Float(_) | Ty::Enum(_))
    }

    /// Whether it could be any type: an unknown one, or a name from a missing header, which may be an alias.
    pub fn is_open(&self) -> bool {
        match self {
            Ty::Library(name, _) => !crate::api::types::is_known(name),
            _ => matches!(self, Ty::Unknown | Ty::Auto | Ty::Param(_)),
        }
    }

    pub fn is_dependent(&self) -> bool {
        match self {
            Ty::Param(_) | Ty::Dependent { .. } | Ty::DependentArray(..) => true,
            Ty::Pointer { target: inner, .. } | Ty::Array(inner, _) => inner.is_dependent(),
            Ty::Library(_, args) => args.iter().any(Value::is_dependent),
            _ => false,
        }
    }
}
