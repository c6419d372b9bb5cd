//! What C++ makes of names and types: scopes, templates, traits and overloads.
//!
//! Template arguments are expressions, and this layer runs none. Whoever walks the code implements [`Evaluator`], with
//! values of its own, and gets the rest from the traits in [`prelude`]. An answer that needs something out of sight is
//! `Unknown` or [`Fit::Maybe`], never a guess.

mod build;
mod conversion;
mod deduction;
mod entities;
mod env;
mod evaluator;
mod index;
mod layout;
mod lookup;
mod names;
mod overload;
mod paths;
mod standard;
mod templates;
mod ty;

pub use conversion::Rank;
pub use deduction::Fit;
pub use entities::{Entities, Functions, functions};
pub use env::{Context, Env};
pub use evaluator::{Evaluator, Memo, Substitution, Value, Values, View};
pub use index::{Entity, Index, ScopeId};
pub use lookup::{External, Resolution};
pub use names::{Meaning, bare_path};
pub use overload::{Choice, Overloads, operator_name, takes_class};
pub use paths::Paths;
pub use ty::{ClassType, Precision, Ty};

/// The methods that every [`Evaluator`] gets.
pub mod prelude {
    pub use super::Evaluator as _;
    pub use super::conversion::Conversions as _;
    pub use super::deduction::Deduction as _;
    pub use super::layout::Layouts as _;
    pub use super::names::Names as _;
    pub use super::overload::Overloading as _;
    pub use super::standard::Standard as _;
    pub use super::templates::Templates as _;
}
