//! What a whole unit puts in a member or a global.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Survey, called_name};
use crate::source::{Loc, Symbol};
use crate::sycl::host::{self, Memory, Owner};
use crate::syntax::ast::{Expr, ExprKind, Function, Init, TypeKind, UnaryOp, Variable};
use crate::syntax::visit::{self, Visit};

/// The memory that an expression allocates.
pub fn allocation(expr: &Expr) -> Option<Memory> {
    match &expr.kind {
        ExprKind::Cast(_, inner) => allocation(inner),
        ExprKind::New(ty, _) => matches!(ty.kind, TypeKind::Array(..)).then_some(Memory::Heap),
        ExprKind::Call(callee, args) if let ExprKind::Name(path) = &callee.kind => {
            let owner = if path.segments[0].ident.name == "syclcompat" { Owner::Syclcompat } else { Owner::Standard };
            host::allocation(owner, &path.last().ident.name, args.len()).map(|(memory, _)| memory)
        }
        _ => None,
    }
}

/// What is assigned to anything of each name, and the names whose address is taken.
#[derive(Debug, Default)]
pub struct Assignments<'a> {
    values: FxHashMap<Symbol, Vec<&'a Expr>>,
    addressed: FxHashSet<Symbol>,
}

impl<'a> Visit<'a> for Assignments<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Assign(None, target, value) if let Some(target) = called_name(target) => {
                self.values.entry(target.name).or_default().push(value);
            }
            ExprKind::Unary(UnaryOp::AddressOf, target) => self.addressed.extend(called_name(target).map(|it| it.name)),
            _ => {}
        }
        visit::walk_expr(self, expr);
    }
}

impl<'a> Survey<'a> {
    fn assignments(&self) -> &Assignments<'a> {
        self.assignments.get_or_init(|| {
            let mut found = Assignments::default();
            self.bodies.iter().for_each(|body| found.function(body.function));
            found
        })
    }

    pub fn is_assigned(&self, name: Symbol) -> bool {
        self.assignments().values.contains_key(&name)
    }

    /// The one kind of memory that a pointer is ever given, and a place where it is allocated.
    pub fn memory_of(&self, variable: &'a Variable) -> Option<(Memory, Loc)> {
        let first = match &variable.init {
            Some(Init::Value(value)) => Some(value),
            Some(Init::Args(args)) => args.first(),
            None => None,
        };
        let allocated = self.allocated.get(&std::ptr::from_ref(variable)).copied();
        let (memory, origin) = allocated.or_else(|| Some((allocation(first?)?, first?.loc)))?;
        let name = variable.name.name;
        let initialisers = |function: &'a Function| {
            function
                .initializers
                .iter()
                .filter(move |(member, _)| member.single() == Some(name))
                .flat_map(|(_, args)| args)
        };
        let Assignments { values, addressed } = self.assignments();
        let mut values = values
            .get(&name)
            .into_iter()
            .flatten()
            .copied()
            .chain(first)
            .chain(self.bodies.iter().flat_map(|body| initialisers(body.function)));
        // A move constructor passes on what another object of the class was given.
        let is_passed_on =
            |value: &Expr| matches!(&value.kind, ExprKind::Member { member, .. } if member.ident.name == name);
        let agrees = |value: &Expr| {
            matches!(value.kind, ExprKind::Int(0)) || is_passed_on(value) || allocation(value) == Some(memory)
        };
        (!addressed.contains(&name) && values.all(agrees)).then_some((memory, origin))
    }
}
