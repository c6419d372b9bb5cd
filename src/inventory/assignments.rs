//! What a whole unit puts in a member or a global.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Survey, called_name};
use crate::api::host::{self, Memory, Owner};
use crate::sema::ScopeId;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Param, TypeKind, UnaryOp, Variable};
use crate::syntax::visit::{self, Visit};

/// The memory that an expression allocates.
pub fn allocation(expr: &Expr) -> Option<Memory> {
    match &expr.kind {
        ExprKind::Cast(_, inner) => allocation(inner),
        ExprKind::New(ty, _) => matches!(ty.kind, TypeKind::Array(..)).then_some(Memory::Heap),
        ExprKind::Call(callee, args) if let ExprKind::Name(path) = &callee.kind => {
            // An alias may hide the namespace.
            let owner = Some(host::owner(Some(&path.segments[0].ident.name))).filter(|&owner| owner != Owner::Other);
            let (name, is_typed) = (path.unqualified(), path.last().args.is_some());
            let memory = host::allocation(owner.unwrap_or(Owner::Standard), &name, args.len(), is_typed)?.memory;
            let names_device = |arg: &Expr| matches!(&arg.kind, ExprKind::Name(kind) if kind.single().is_none() && kind.unqualified() == "device");
            Some(if memory == Memory::Unknown && args.iter().any(names_device) { Memory::Device } else { memory })
        }
        _ => None,
    }
}

/// A value that some function puts in a variable.
#[derive(Clone, Copy, Debug)]
pub struct Assignment<'a> {
    pub target: &'a Expr,
    pub value: &'a Expr,
    pub function: &'a Function,
    pub scope: ScopeId,
}

/// What is assigned to anything of each name, and the names that change in other ways.
#[derive(Debug, Default)]
pub struct Assignments<'a> {
    values: FxHashMap<Symbol, Vec<Assignment<'a>>>,
    addressed: FxHashSet<Symbol>,
    updated: FxHashSet<Symbol>,
    /// A new queue is put in a variable that is reached through a reference, a pointer or a call.
    replaces_some_queue: bool,
    /// The names of functions, each with the position of a parameter through which it can change a variable.
    outputs: FxHashSet<(Symbol, usize)>,
    current: Option<(&'a Function, ScopeId)>,
}

impl<'a> Assignments<'a> {
    fn add(&mut self, target: &'a Expr, value: &'a Expr) {
        let Some((function, scope)) = self.current else { return };
        let name = called_name(target).map(|name| name.name);
        let is_reference =
            |param: &Param| matches!(param.ty.kind, TypeKind::Reference(_)) && param.name.map(|name| name.name) == name;
        self.replaces_some_queue |= makes_queue(value) && (name.is_none() || function.params.iter().any(is_reference));
        if let Some(name) = name {
            self.values.entry(name).or_default().push(Assignment { target, value, function, scope });
        }
    }
}

fn makes_queue(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(callee, _) => called_name(callee).is_some_and(|name| name.name == "queue"),
        ExprKind::Construct(ty, _) => matches!(&ty.kind, TypeKind::Named(path) if path.unqualified() == "queue"),
        _ => false,
    }
}

impl<'a> Visit<'a> for Assignments<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        let name = |target: &Expr| called_name(target).map(|name| name.name);
        match &expr.kind {
            ExprKind::Assign(None, target, value) => self.add(target, value),
            ExprKind::Assign(Some(_), target, _) => self.updated.extend(name(target)),
            ExprKind::Unary(UnaryOp::AddressOf, target) => self.addressed.extend(name(target)),
            ExprKind::Call(callee, args)
                if let (ExprKind::Member { base, member, .. }, [value, ..]) = (&callee.kind, &args[..])
                    && member.ident.name == "reset" =>
            {
                self.add(base, value)
            }
            ExprKind::Call(callee, args) if let Some(callee) = name(callee) => {
                let changed =
                    args.iter().enumerate().filter(|(position, _)| self.outputs.contains(&(callee, *position)));
                self.updated.extend(changed.filter_map(|(_, arg)| name(arg)));
            }
            _ => {}
        }
        visit::walk_expr(self, expr);
    }
}

impl<'a> Survey<'a> {
    fn assignments(&self) -> &Assignments<'a> {
        self.assignments.get_or_init(|| {
            let mut found = Assignments::default();
            for body in &self.bodies {
                let is_output = |param: &Param| param.ty.is_writable_reference();
                let outputs = body.function.params.iter().enumerate().filter(|(_, param)| is_output(param));
                found.outputs.extend(outputs.map(|(position, _)| (body.name(), position)));
            }
            for body in &self.bodies {
                found.current = Some((body.function, body.scope));
                found.function(body.function);
            }
            found
        })
    }

    pub fn assignments_to(&self, name: Symbol) -> &[Assignment<'a>] {
        self.assignments().values.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn is_addressed(&self, name: Symbol) -> bool {
        self.assignments().addressed.contains(&name)
    }

    pub fn is_changed(&self, name: Symbol) -> bool {
        !self.assignments_to(name).is_empty() || self.is_addressed(name) || self.assignments().updated.contains(&name)
    }

    pub fn replaces_some_queue(&self) -> bool {
        self.assignments().replaces_some_queue
    }

    /// The one kind of memory that a pointer is ever given, and a place where it is allocated.
    pub fn memory_of(&self, variable: &'a Variable) -> Option<(Memory, Loc)> {
        let first = variable.initialisers().first();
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
        let mut values = self
            .assignments_to(name)
            .iter()
            .map(|assignment| assignment.value)
            .chain(first)
            .chain(self.bodies.iter().flat_map(|body| initialisers(body.function)));
        // A move constructor passes on what another object of the class was given.
        let is_passed_on =
            |value: &Expr| matches!(&value.kind, ExprKind::Member { member, .. } if member.ident.name == name);
        let agrees = |value: &Expr| {
            matches!(value.kind, ExprKind::Int(0, _)) || is_passed_on(value) || allocation(value) == Some(memory)
        };
        (!self.is_addressed(name) && values.all(agrees)).then_some((memory, origin))
    }
}
