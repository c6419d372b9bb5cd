//! Finds where constructs end, and settles what is ambiguous. Scanning builds nothing and declares
//! nothing, so it may look at the same tokens several times; lowering reads each once.

mod declarator;
mod expression;
mod path;
mod specifiers;
mod split;

pub use declarator::{Declarator, LambdaParts, Tail};
pub use expression::{Atom, Piece, Role};
pub use path::Context;
pub use specifiers::{Base, Head, Specifiers};

use super::ast::{Ident, ParseError};
use super::code::{Code, Extent};
use super::kind::Kind;
use super::names::{Meaning, Names, looks_like_macro};
use crate::preprocess::Token;
use crate::source::{Loc, Symbol};

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Namespace,
    Class,
    Block,
    Parameter,
    /// A type that declares no name, as in a cast.
    TypeId,
}

#[derive(Clone, Copy)]
pub enum Stop {
    At(usize),
    TooDeep,
    TooLong,
}

/// Code, with all that is known at the point being read.
pub struct Reader<'a> {
    pub code: Code<'a>,
    pub names: Names<'a>,
    /// The class whose members are being read.
    pub class: Option<Symbol>,
    /// How deep the node being built lies.
    pub depth: usize,
    /// The first damage in the function being read.
    pub first_damage: Option<ParseError>,
    /// Why lowering is giving up, until that becomes damage.
    pub stop: Option<Stop>,
    /// Long lists of literals are read like any other.
    pub keeps_tables: bool,
}

impl<'a> Reader<'a> {
    pub fn new(tokens: &'a [Token], names: Names<'a>) -> Self {
        Reader {
            code: Code::new(tokens),
            names,
            class: None,
            depth: 0,
            first_damage: None,
            stop: None,
            keeps_tables: false,
        }
    }

    pub fn kind(&self, at: usize) -> Kind {
        self.code.kind(at)
    }

    pub fn kind_before(&self, at: usize) -> Kind {
        self.code.kind(at.wrapping_sub(1))
    }

    pub fn text(&self, at: usize) -> Symbol {
        self.code.text(at)
    }

    pub fn after(&self, at: usize) -> usize {
        self.code.after(at)
    }

    pub fn inside(&self, open: usize) -> Extent {
        self.code.inside(open)
    }

    pub fn loc(&self, extent: Extent) -> Loc {
        self.code.loc(extent)
    }

    pub fn ident(&self, at: usize) -> Ident {
        Ident { name: self.text(at), loc: self.loc(at..at + 1) }
    }

    /// The position after an optional token or group.
    pub fn skip(&self, at: usize, kind: Kind) -> usize {
        if self.kind(at) == kind { self.after(at) } else { at }
    }

    /// The position after a token or group that must be there.
    pub fn expect(&self, at: usize, kind: Kind) -> Option<usize> {
        (self.kind(at) == kind).then(|| self.after(at))
    }

    /// Whether the extent is one group of this kind.
    pub fn is_group(&self, extent: &Extent, open: Kind) -> bool {
        self.expect(extent.start, open) == Some(extent.end)
    }

    /// The positions in an extent that lie in none of its groups.
    pub fn outermost(&self, extent: Extent) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(extent.start), |&at| Some(self.after(at))).take_while(move |&at| at < extent.end)
    }

    pub fn find(&self, extent: Extent, kind: Kind) -> Option<usize> {
        self.outermost(extent).find(|&at| self.kind(at) == kind)
    }

    /// What the name here is known to be.
    pub fn meaning(&self, at: usize) -> Option<Meaning> {
        match self.kind_before(at) {
            _ if self.kind(at) != Kind::Name => None,
            Kind::Dot | Kind::Arrow => None,
            before => {
                // Variables named `range` and `std` say nothing of `sycl::range` and `std::max`.
                let is_in_path = before == Kind::Scope || self.kind(at + 1) == Kind::Scope;
                self.names.get(self.text(at)).filter(|meaning| !(is_in_path && meaning.is_value()))
            }
        }
    }

    /// Whether the name here is likely a macro from a header that was not found.
    pub fn is_macro(&self, at: usize) -> bool {
        self.kind(at) == Kind::Name
            && looks_like_macro(&self.text(at))
            && !matches!(self.kind(at + 1), Kind::Scope | Kind::Less)
            && self.meaning(at).is_none()
    }

    /// The end of such a macro and its arguments.
    pub fn macro_end(&self, at: usize) -> Option<usize> {
        self.is_macro(at).then(|| self.skip(at + 1, Kind::LParen))
    }
}
