//! The functions and types of a unit, as repairs look them up.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Body;
use super::tree::{Parts, last_name};
use crate::checks::Input;
use crate::checks::kernel::branching::Branching;
use crate::checks::kernel::convergence::Divergence;
use crate::checks::kernel::memory::Race;
use crate::rewrite::written::Files;
use crate::source::{Span, Symbol};
use crate::syntax::ast::{Expr, Function, Item, TypeKind, Variable};
use crate::syntax::visit::{Visit, walk_function, walk_item, walk_variable};

/// A position in [`Unit::functions`].
pub type FunctionId = usize;

pub struct Unit<'a> {
    pub input: &'a Input<'a>,
    pub files: Files<'a>,
    pub branching: &'a Branching,
    /// With declarations and lambdas. One that holds another comes first.
    pub functions: Vec<&'a Function>,
    /// Classes and aliases.
    pub types: FxHashMap<Symbol, Vec<&'a Item>>,
    /// The names of all parameters, fields and variables that are not plainly constants. A lambda may capture any.
    pub variables: FxHashSet<Symbol>,
    by_name: FxHashMap<Symbol, Vec<FunctionId>>,
    faults: FxHashSet<Span>,
    bodies: Vec<OnceCell<Option<Box<Body<'a>>>>>,
    /// Whether each function that was asked about makes its work-group wait.
    pub waits: RefCell<FxHashMap<FunctionId, bool>>,
}

impl<'a> Unit<'a> {
    pub fn new(input: &'a Input<'a>, branching: &'a Branching, races: &[Race], splits: &[Divergence]) -> Unit<'a> {
        let accesses = races.iter().flat_map(|race| [race.earlier.loc.site, race.later.loc.site]);
        let accesses = accesses.chain(branching.ladders.iter().flat_map(|ladder| ladder.accesses.clone()));
        let faults = accesses.chain(splits.iter().map(|found| found.split.condition.site)).collect();
        let (functions, types, variables, by_name, bodies, waits) = Default::default();
        let files = Files::new(input.sources);
        let mut unit = Unit { input, files, branching, functions, types, variables, by_name, faults, bodies, waits };
        input.unit.items.iter().for_each(|item| unit.item(item));
        unit
    }

    /// The innermost function with a statement around the place.
    pub fn around(&self, place: Span) -> Option<FunctionId> {
        let holds = |function: &&Function| function.body.iter().flatten().any(|stmt| stmt.loc.site.contains(place));
        self.functions.iter().rposition(holds)
    }

    pub fn body(&self, id: FunctionId) -> Option<&Body<'a>> {
        self.bodies[id].get_or_init(|| Body::new(self, id, &self.faults).map(Box::new)).as_deref()
    }

    pub fn named(&self, name: Symbol) -> &[FunctionId] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The definitions that a call may run, by its last name and the number of its arguments.
    pub fn callees(&self, callee: &Expr, arguments: usize) -> Vec<FunctionId> {
        let fits = |&id: &FunctionId| {
            let Function { params, body, variadic, .. } = self.functions[id];
            let needed = params.iter().filter(|param| param.default.is_none() && !param.is_pack).count();
            let is_open = *variadic || params.iter().any(|param| param.is_pack);
            body.is_some() && needed <= arguments && (is_open || arguments <= params.len())
        };
        last_name(callee).map_or(&[][..], |name| self.named(name)).iter().copied().filter(fits).collect()
    }
}

impl<'a> Visit<'a> for Unit<'a> {
    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Class(class) => self.types.entry(class.name.unqualified()).or_default().push(item),
            Item::Alias(alias) => self.types.entry(alias.name.name).or_default().push(item),
            _ => {}
        }
        walk_item(self, item);
    }

    fn variable(&mut self, variable: &'a Variable) {
        let is_fixed = |value: &Expr| {
            let parts = Parts::of_expr(value);
            parts.calls.is_empty() && parts.names.is_disjoint(&self.variables)
        };
        let is_number = !matches!(variable.ty.kind, TypeKind::Pointer(_) | TypeKind::Reference(_));
        if !(variable.ty.is_const && is_number && matches!(variable.initialisers(), [value] if is_fixed(value))) {
            self.variables.extend(variable.bindings.iter().chain([&variable.name]).map(|it| it.name));
        }
        walk_variable(self, variable);
    }

    fn function(&mut self, function: &'a Function) {
        self.by_name.entry(function.name.unqualified()).or_default().push(self.functions.len());
        self.functions.push(function);
        self.variables.extend(function.params.iter().filter_map(|param| Some(param.name?.name)));
        self.bodies.push(OnceCell::new());
        walk_function(self, function);
    }
}
