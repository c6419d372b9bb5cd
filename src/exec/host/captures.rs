//! What a lambda on the host takes with it: copies of variables, or a pointer to the object around it.

use super::lifetimes::is_plain;
use crate::api::host::Memory;
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Place, Private, Value};
use crate::inventory;
use crate::ir::host::{Extent, Mode, Object, Touch};
use crate::ir::term::Term;
use crate::sema::Entity;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Type, Variable};
use crate::syntax::visit::{self, Visit};

/// Finds where a lambda first names a member of the object around it.
struct MemberUse<'f> {
    is_member: &'f dyn Fn(Symbol) -> bool,
    /// The names that the lambda declares.
    hidden: Vec<Symbol>,
    found: Option<Loc>,
}

impl<'a> Visit<'a> for MemberUse<'_> {
    fn function(&mut self, lambda: &'a Function) {
        self.hidden.extend(lambda.params.iter().filter_map(|param| Some(param.name?.name)));
        visit::walk_function(self, lambda);
    }

    fn variable(&mut self, variable: &'a Variable) {
        self.hidden.extend(variable.bindings.iter().chain([&variable.name]).map(|name| name.name));
        visit::walk_variable(self, variable);
    }

    fn expr(&mut self, expr: &'a Expr) {
        let is_use = match &expr.kind {
            ExprKind::SizeOf(_) | ExprKind::AlignOf(_) => return,
            ExprKind::Lambda(inner) => {
                self.hidden.extend(inner.captures.iter().map(|(name, _)| *name));
                false
            }
            ExprKind::Name(path) => {
                path.single().is_some_and(|name| !self.hidden.contains(&name) && (self.is_member)(name))
            }
            ExprKind::Member { base, member, .. } => {
                matches!(base.kind, ExprKind::This) && (self.is_member)(member.ident.name)
            }
            _ => false,
        };
        self.found = self.found.or(is_use.then_some(expr.loc));
        visit::walk_expr(self, expr);
    }

    fn ty(&mut self, _: &'a Type) {}
}

impl<'a> Interpreter<'_, 'a> {
    /// What a lambda keeps of a variable that it captures by copy.
    pub fn captured_copy(&mut self, variable: &Private, loc: Loc) -> Value<'a> {
        let value = self.read(variable, loc);
        if self.on_device() {
            return value;
        }
        self.note_variable(variable, Mode::Read, loc);
        self.note_carried(&value);
        self.copy_of(&value, loc)
    }

    /// A kernel's read of a member of a host object, which it captures by pointer.
    pub fn use_of_this(&mut self, kernel: &Arg<'a>) -> Option<Touch> {
        let Value::Closure(closure) = self.peek(&kernel.operand, kernel.loc) else { return None };
        let (Some(class), Some(Place::Private(object))) = (&closure.context.class, &closure.context.this) else {
            return None;
        };
        if closure.lambda.captures.contains(&(Symbol::from("this"), false)) {
            return None;
        }
        let is_member = |name: Symbol| {
            let declared = self.program.index.declared(class.scope, name);
            matches!(declared, [Entity::Variable(member, _), ..] if !member.is_static)
                && closure.context.env.get(name).is_none()
        };
        let mut finder = MemberUse { is_member: &is_member, hidden: Vec::new(), found: None };
        finder.function(&closure.lambda.function);
        let loc = finder.found?;
        // An object that the root is given could be in shared USM, but hardly one that holds a queue.
        let is_given = matches!(self.read(object, loc), Value::Record(it) if it.rest.is_some_and(|rest| self.host.trace.is_given(&self.terms, rest)));
        let address = self.variable_address(object, loc);
        let region = self.region(address)?;
        let region = &mut self.host.trace.regions[region.0];
        if is_given
            && region.memory == Memory::Unknown
            && is_plain(class.class)
            && inventory::stays_on_host(self.program.index, class.scope)
        {
            (region.memory, region.name) = (Memory::Heap, Some(Symbol::from("this")));
        }
        matches!(region.memory, Memory::Heap | Memory::Stack).then_some(Touch {
            address,
            extent: Extent::One,
            mode: Mode::Read,
            loc,
            path: self.path,
        })
    }

    /// The address of a copy of the object at an address.
    pub fn copy_of_memory(&mut self, address: Term, loc: Loc) -> Term {
        let (copy, original) = (self.terms.twin(address, loc), self.host_load(address, loc));
        let object = self.object(original).filter(|object| matches!(object, Object::Queue(_)));
        self.host.trace.define_only(copy, object.unwrap_or(Object::Unknown));
        copy
    }
}
