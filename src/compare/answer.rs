//! What a comparison finds.

use crate::coverage::Compared;
use crate::ir::term::Num;
use crate::sema::Precision;
use crate::solve::player::whole::Faults;
use crate::source::{FileId, Loc, Span, Symbol};
use crate::syntax::ast::Ident;

/// What was found for one entry point.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub answers: Vec<Answer>,
    pub differences: Vec<Difference>,
    /// Why the kernels that have no answer have none.
    pub reason: Option<String>,
    /// The port's files.
    pub files: Vec<FileId>,
    /// The original has commands that do not wait.
    pub has_streams: bool,
}

/// What was found for the kernel of one launch in the port.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The kernel is the first of these that is one.
    pub functions: Vec<Span>,
    pub launch: Span,
    pub compared: Compared,
    /// It agreed on some made-up data and not on other, so no other launch of its kernel speaks for it.
    pub is_suspect: bool,
    /// What the player saw go wrong in the original's kernel and in this one, if it watched both.
    pub faults: Option<[Faults; 2]>,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub kind: Kind,
    /// Empty for a program that takes none.
    pub inputs: Vec<(Ident, Num)>,
    pub basis: Basis,
    /// It shows only at this sub-group size, which is not CUDA's.
    pub sub_group_size: Option<i64>,
    pub port: Loc,
    pub original: Option<Loc>,
    /// The port's launch, and the functions that it enters.
    pub launch: Option<Loc>,
    pub functions: Vec<Span>,
    /// Where the array that a store misses is made.
    pub array: Option<Loc>,
    /// Where in the kernel the two first part.
    pub cause: Option<Loc>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// An element of an array, or with no index a printed number.
    Value {
        name: Option<Symbol>,
        index: Option<u64>,
        port: Shown,
        original: Shown,
        is_unwritten: bool,
    },
    Endless,
    /// A store or a copy outside its array.
    Stray,
    /// A work-group that does not divide its range.
    Ragged,
    /// The host's next step follows from memory that nothing wrote.
    Undefined,
}

#[derive(Clone, Copy, Debug)]
pub enum Shown {
    Int(i128),
    Real(f64, Precision),
    /// It follows from memory that nothing wrote, or that lies outside an array.
    Undefined,
}

impl Comparison {
    pub fn undecided(reason: String) -> Comparison {
        Comparison { reason: Some(reason), ..Comparison::default() }
    }
}

/// What a [`Difference`] was seen in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    WholeRun,
    /// The data is made up in part, as the arrays are too large to fill.
    Sample,
    /// The launch was played by itself, so no real run need give it that data.
    LoneLaunch,
}
