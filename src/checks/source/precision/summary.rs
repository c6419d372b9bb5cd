//! What one function does with doubles, whichever kernel runs it.

use rustc_hash::FxHashSet;

use super::Cause;
use crate::checks::source::names::ty::Ty;
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Expr, Function};

/// A double that is a slip unless its kernel means to use doubles.
pub struct Candidate<'a> {
    pub expr: &'a Expr,
    /// The outermost expression around it.
    pub whole: &'a Expr,
    pub cause: Cause,
    /// The type of what it widens.
    pub operand: Ty,
    /// That type's name, if it is a template parameter that can be named here.
    pub parameter: Option<Symbol>,
    pub declared: Option<Loc>,
    /// For a function, which arguments are integers.
    pub integers: Vec<bool>,
    /// It reads a constant that the host hands over as a double, even if the kernel converts it at once.
    pub is_passed: bool,
    pub is_exact: bool,
}

pub struct Summary<'a> {
    pub whole: Span,
    /// The outermost function around it.
    pub outer: Span,
    pub result: Ty,
    pub candidates: Vec<Candidate<'a>>,
    /// The types of the memory that it uses and the variables that it declares, each once.
    pub data: Vec<Ty>,
    /// The types of its variables that are template parameters. A slip in a caller may have made one double.
    pub parameters: Vec<Ty>,
    /// It uses a float that is not a constant.
    pub has_float: bool,
    pub declares_double: bool,
    /// The calls that the interpreter may not have followed: of methods, or all if it never ran the function.
    pub calls: Vec<(&'a Function, Loc)>,
    pub was_run: bool,
    /// Calls that the compiler folds, and branches that are only for double.
    pub not_run: Vec<Span>,
    /// It is the overload for doubles, which the interpreter may have chosen for want of types.
    pub is_double_overload: bool,
    /// The next expression whose value goes straight into a float.
    pub rounded: Option<&'a Expr>,
    /// Its `auto` variables, and its constants.
    pub locals: FxHashSet<Loc>,
    /// The classes whose fields are in `data`.
    pub classes: Vec<Ty>,
}

impl Summary<'_> {
    pub fn new(whole: Span, outer: Span, result: Ty, was_run: bool) -> Self {
        let (candidates, data, parameters, calls, not_run, locals, classes) = Default::default();
        Summary {
            whole,
            outer,
            result,
            candidates,
            data,
            parameters,
            has_float: false,
            declares_double: false,
            calls,
            was_run,
            not_run,
            is_double_overload: false,
            rounded: None,
            locals,
            classes,
        }
    }

    pub fn note_parameter(&mut self, ty: Ty) {
        if !self.parameters.contains(&ty) {
            self.parameters.push(ty);
        }
    }

    pub fn note(&mut self, ty: Ty) {
        if !self.data.contains(&ty) {
            self.data.push(ty);
        }
    }
}
