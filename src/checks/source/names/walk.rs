//! A pass over code that keeps track of what each name means, for an observer.

use rustc_hash::FxHashMap;

use super::scopes::Scopes;
use super::ty::{Ty, Value};
use super::types::{is_deduced, own_template};
use crate::sema::{Entity, ScopeId};
use crate::source::Symbol;
use crate::syntax::ast::*;
use crate::syntax::visit::{self, Visit};

/// Each method is called before the walk goes into its node.
pub trait Observer<'a> {
    /// Returns whether to go into it.
    fn item(&mut self, _: &'a Item) -> bool {
        true
    }
    fn leave_item(&mut self, _: &'a Item) {}
    /// A function or lambda, once its parameters are declared.
    fn enter(&mut self, _: &Scopes<'a>, _: &'a Function, _is_lambda: bool) {}
    fn leave(&mut self, _: &'a Function) {}
    /// `value` is unknown outside functions.
    fn variable(&mut self, _: &Scopes<'a>, _: &'a Variable, _value: &Value) {}
    /// Returns whether to go into it.
    fn stmt(&mut self, _: &Scopes<'a>, _: &'a Stmt) -> bool {
        true
    }
    /// An outermost expression is part of no other, and of no type.
    fn expr(&mut self, _: &Scopes<'a>, _: &'a Expr, _is_outermost: bool) {}
    /// A name that is used, with the call if it is called.
    fn path(&mut self, _: &Scopes<'a>, _: &'a Path, _call: Option<&'a Expr>) {}
    /// A namespace alias, a using-declaration or a using-directive.
    fn introduction(&mut self, _: &Scopes<'a>, _: &'a Item) {}
    fn damage(&mut self, _: &'a Damage) {}
}

pub struct Walker<'a, O> {
    scopes: Scopes<'a>,
    owners: FxHashMap<*const Function, ScopeId>,
    /// Inside a function, the scope in which the index keeps its local classes.
    body: Option<ScopeId>,
    is_outermost: bool,
    pub observer: O,
}

impl<'a, O: Observer<'a>> Visit<'a> for Walker<'a, O> {
    fn item(&mut self, item: &'a Item) {
        match item {
            _ if !self.observer.item(item) => return,
            Item::Namespace { name, items, .. } => self.scoped(|walker| {
                let declared = name.map(|name| walker.scopes.index.declared(walker.scopes.current, name.name));
                if let Some(&[Entity::Namespace(inner), ..]) = declared {
                    walker.scopes.current = inner;
                }
                items.iter().for_each(|item| walker.item(item));
            }),
            Item::NamespaceAlias { name, target } => self.introduce(item, Some(name.name), target),
            Item::Using(path) => self.introduce(item, Some(path.unqualified()), path),
            Item::UsingNamespace(path) => self.introduce(item, None, path),
            Item::Alias(alias) => {
                self.templated(&alias.template, |walker| walker.ty(&alias.ty));
                if self.body.is_some() {
                    let ty = self.scopes.typing().written(&alias.ty);
                    self.scopes.declare_type(alias.name, ty);
                }
            }
            Item::Class(class) => self.class(class),
            Item::Enum(definition) => {
                let variants = definition.variants.iter().filter(|_| !definition.scoped).map(|(name, _)| *name);
                variants.chain(definition.name).for_each(|name| self.declare_local(name, Value::constant(Ty::Int)));
                self.scoped(|walker| {
                    definition
                        .variants
                        .iter()
                        .for_each(|(name, _)| walker.scopes.declare(*name, Value::constant(Ty::Int)));
                    visit::walk_item(walker, item);
                });
            }
            Item::Function(function) => {
                self.declare_local(function.name.last().ident, Value::default());
                self.function(function);
            }
            Item::Forward(_) | Item::Variable(_) | Item::Damaged(_) => visit::walk_item(self, item),
        }
        self.observer.leave_item(item);
    }

    fn function(&mut self, function: &'a Function) {
        self.callable(function, false);
    }

    fn variable(&mut self, variable: &'a Variable) {
        let value = if self.body.is_some() { self.scopes.typing().variable(variable) } else { Value::default() };
        self.declare_variable(variable, value);
    }

    fn block(&mut self, block: &'a [Stmt]) {
        self.nested(true, |walker| walker.scoped(|walker| block.iter().for_each(|stmt| walker.stmt(stmt))));
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            _ if !self.observer.stmt(&self.scopes, stmt) => {}
            StmtKind::ForEach { variable, range, body } => self.scoped(|walker| {
                walker.expr(range);
                if is_deduced(&variable.ty) && variable.bindings.is_empty() {
                    let element = walker.scopes.typing().value(range).ty.element();
                    walker.declare_variable(variable, element.into());
                } else {
                    walker.variable(variable);
                }
                walker.stmt(body);
            }),
            StmtKind::Loop(_) => self.scoped(|walker| visit::walk_stmt(walker, stmt)),
            _ => visit::walk_stmt(self, stmt),
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.observer.expr(&self.scopes, expr, self.is_outermost);
        self.nested(false, |walker| match &expr.kind {
            ExprKind::Call(callee, args) if let ExprKind::Name(path) = &callee.kind => {
                walker.observer.path(&walker.scopes, path, Some(expr));
                visit::walk_path(walker, path);
                args.iter().for_each(|arg| walker.expr(arg));
            }
            ExprKind::Lambda(lambda) => walker.scoped(|walker| {
                for (name, value) in &lambda.init_captures {
                    walker.expr(value);
                    let ty = walker.scopes.typing().value(value).ty;
                    walker.scopes.declare(*name, ty.into());
                }
                walker.callable(&lambda.function, true);
            }),
            _ => visit::walk_expr(walker, expr),
        });
    }

    fn ty(&mut self, ty: &'a Type) {
        self.nested(false, |walker| visit::walk_type(walker, ty));
    }

    fn path(&mut self, path: &'a Path) {
        self.observer.path(&self.scopes, path, None);
        visit::walk_path(self, path);
    }

    fn damage(&mut self, damage: &'a Damage) {
        self.observer.damage(damage);
    }
}

impl<'a, O: Observer<'a>> Walker<'a, O> {
    pub fn new(scopes: Scopes<'a>, observer: O) -> Self {
        let owners = scopes.index.functions().iter().map(|&(function, owner)| (std::ptr::from_ref(function), owner));
        Walker { owners: owners.collect(), scopes, body: None, is_outermost: true, observer }
    }

    pub fn unit(mut self, unit: &'a Unit) -> O {
        unit.items.iter().for_each(|item| self.item(item));
        self.observer
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let mark = self.scopes.mark();
        inside(self);
        self.scopes.restore(mark);
    }

    fn nested(&mut self, is_outermost: bool, inside: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_outermost, is_outermost);
        inside(self);
        self.is_outermost = outer;
    }

    fn templated(&mut self, template: &'a [TemplateParam], inside: impl FnOnce(&mut Self)) {
        self.scoped(|walker| {
            walker.scopes.declare_template(template);
            for default in template.iter().flat_map(|param| &param.default) {
                match default {
                    TemplateArg::Type(ty) => walker.ty(ty),
                    TemplateArg::Expr(expr) => walker.expr(expr),
                }
            }
            inside(walker);
        });
    }

    fn callable(&mut self, function: &'a Function, is_lambda: bool) {
        let outer_body = self.body;
        self.scoped(|walker| {
            let (index, mut template) = (walker.scopes.index, &function.template[..]);
            if let Some(&owner) = walker.owners.get(&std::ptr::from_ref(function)) {
                walker.scopes.current = owner;
                walker.body = Some(index.body_scope(function, owner));
                walker.scopes.declare_class_templates();
                template = own_template(&walker.scopes, function, owner);
                let repeated = &function.template[..function.template.len() - template.len()];
                walker.scopes.declare_template_as(repeated, index.class(owner).map_or(&[], |class| &class.template));
            }
            walker.body.get_or_insert(walker.scopes.current);
            walker.scopes.declare_template(template);
            for param in &function.params {
                let Some(name) = param.name else { continue };
                let ty = walker.scopes.typing().written(&param.ty);
                walker.scopes.declare(name, ty.into());
            }
            walker.observer.enter(&walker.scopes, function, is_lambda);
            visit::walk_path(walker, &function.name);
            walker.nested(true, |walker| visit::walk_function(walker, function));
            walker.observer.leave(function);
        });
        self.body = outer_body;
    }

    fn declare_variable(&mut self, variable: &'a Variable, value: Value) {
        self.observer.variable(&self.scopes, variable, &value);
        self.templated(&variable.template, |walker| visit::walk_variable(walker, variable));
        self.declare_local(variable.name, value);
        variable.bindings.iter().for_each(|&name| self.declare_local(name, Value::default()));
    }

    /// Outside functions the index already has the name.
    fn declare_local(&mut self, name: Ident, value: Value) {
        if self.body.is_some() {
            self.scopes.declare(name, value);
        }
    }

    fn class(&mut self, class: &'a Class) {
        let name = class.name.last().ident;
        let declared = self.scopes.index.declared(self.body.unwrap_or(self.scopes.current), name.name);
        let members = declared.iter().find_map(|entity| match *entity {
            Entity::Class(other, members) if std::ptr::eq(other, class) => Some(members),
            _ => None,
        });
        if self.body.is_some() {
            self.scopes.declare_type(name, members.map_or(Ty::Unknown, |members| Ty::Class(members, [].into())));
        }
        let outer_body = self.body;
        self.templated(&class.template, |walker| {
            visit::walk_path(walker, &class.name);
            class.bases.iter().for_each(|base| walker.path(base));
            // The members of a class that the index cannot place are declared as locals are.
            walker.body = members.is_none().then_some(walker.scopes.current);
            walker.scopes.current = members.unwrap_or(walker.scopes.current);
            class.members.iter().for_each(|member| walker.item(member));
        });
        self.body = outer_body;
    }

    /// A namespace alias or a using-declaration of `name`, or with no name a using-directive.
    fn introduce(&mut self, item: &'a Item, name: Option<Symbol>, target: &'a Path) {
        self.observer.introduction(&self.scopes, item);
        match name {
            _ if self.body.is_none() => {}
            Some(name) => self.scopes.redirect(name, target),
            None => self.scopes.open(target),
        }
    }
}
