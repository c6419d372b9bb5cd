//! Light types: enough to tell the precision of a number, and the receiver of a library's method.

use std::rc::Rc;

use crate::sema::ScopeId;
use crate::source::{Loc, Symbol};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty {
    #[default]
    Unknown,
    /// Also `bool`, enumerations, and SYCL's ids and ranges.
    Int,
    Half,
    Float,
    Double,
    /// A template parameter, and where it is declared.
    Param(Symbol, Loc),
    /// What indexing a template parameter gives.
    Element(Rc<Ty>),
    Helper {
        library: Symbol,
        class: Symbol,
    },
    /// A class of the project, by the scope of its members, with its template arguments.
    Class(ScopeId, Rc<[Ty]>),
    /// A pointer or an array.
    Holder(Rc<Ty>),
    /// A class of SYCL or the standard library, by its unqualified name, with the type of what it holds.
    Library(Symbol, Rc<Ty>),
}

/// Template parameters, by where they are declared, and their arguments.
pub type Arguments = Vec<(Loc, Ty)>;

impl Ty {
    /// A number is its own element, as `tile[y][x]` indexes an accessor twice.
    pub fn element(&self) -> Ty {
        match self {
            Ty::Holder(element) | Ty::Library(_, element) => (**element).clone(),
            Ty::Param(..) => Ty::Element(Rc::new(self.clone())),
            Ty::Helper { .. } | Ty::Class(..) => Ty::Unknown,
            _ => self.clone(),
        }
    }

    pub fn holder(self) -> Ty {
        Ty::Holder(Rc::new(self))
    }

    pub fn library(class: &str, element: Ty) -> Ty {
        Ty::Library(class.into(), Rc::new(element))
    }

    pub fn library_class(&self) -> Option<&'static str> {
        if let Ty::Library(class, _) = self { Some(class.as_str()) } else { None }
    }

    /// Whether it is known to be no plain number, so that its operators are its own.
    pub fn is_object(&self) -> bool {
        matches!(self, Ty::Helper { .. } | Ty::Class(..) | Ty::Holder(_) | Ty::Library(..))
    }

    pub fn is_dependent(&self) -> bool {
        matches!(self, Ty::Param(..) | Ty::Element(_))
    }

    /// The type of arithmetic on the two.
    pub fn common(self, other: Ty) -> Ty {
        let rank = |ty: &Ty| match ty {
            Ty::Int => 0,
            Ty::Half => 1,
            Ty::Float => 2,
            Ty::Param(..) | Ty::Element(_) => 3,
            Ty::Unknown => 4,
            Ty::Double => 5,
            _ => 6,
        };
        if rank(&other) > rank(&self) { other } else { self }
    }

    pub fn substituted(&self, arguments: &Arguments) -> Ty {
        match self {
            _ if arguments.is_empty() => self.clone(),
            Ty::Param(_, loc) => arguments.iter().find(|(param, _)| param == loc).map_or(self, |(_, ty)| ty).clone(),
            Ty::Element(whole) => whole.substituted(arguments).element(),
            Ty::Class(scope, args) => Ty::Class(*scope, args.iter().map(|arg| arg.substituted(arguments)).collect()),
            Ty::Holder(element) => element.substituted(arguments).holder(),
            Ty::Library(class, element) => Ty::Library(*class, Rc::new(element.substituted(arguments))),
            _ => self.clone(),
        }
    }

    /// Adds what passing `given` to a parameter of this type reveals, unless it is known already.
    pub fn deduce(&self, given: &Ty, arguments: &mut Arguments) {
        match (self, given) {
            (_, Ty::Unknown) => {}
            (Ty::Param(_, loc), _) if arguments.iter().all(|(known, _)| known != loc) => {
                arguments.push((*loc, given.clone()));
            }
            (Ty::Holder(element) | Ty::Library(_, element), _) => element.deduce(&given.element(), arguments),
            (Ty::Class(_, wanted), Ty::Class(_, args)) => {
                wanted.iter().zip(&**args).for_each(|(wanted, arg)| wanted.deduce(arg, arguments));
            }
            _ => {}
        }
    }
}

/// What is known of an expression or a variable.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub ty: Ty,
    /// The compiler can work it out.
    pub is_constant: bool,
}

impl Value {
    pub fn constant(ty: Ty) -> Value {
        Value { ty, is_constant: true }
    }

    pub fn common(self, other: Value) -> Value {
        Value { is_constant: self.is_constant && other.is_constant, ty: self.ty.common(other.ty) }
    }
}

impl From<Ty> for Value {
    fn from(ty: Ty) -> Value {
        Value { ty, is_constant: false }
    }
}
