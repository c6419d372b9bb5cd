//! Which functions and lambdas are kernels by their look, what to call them, and where their launch was lost.

use super::{Body, Survey, called_name};
use crate::api;
use crate::sema::{Entity, Index, Resolution, ScopeId};
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Item, Path, Stmt, StmtKind, TemplateArg, Type, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

/// A function or lambda that is a kernel unless something calls it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub function: &'a Function,
    /// The position of the body that it is or stands in. A global lambda has none.
    pub body: Option<usize>,
    /// The name that its launch gives it, as in `parallel_for<class scale>`.
    pub tag: Option<Symbol>,
    /// The name of the launch that it is written as an argument of.
    pub launch: Option<Span>,
}

/// Whether a function takes what a launch hands to its kernel. Only a call operator is judged by an alias or an `id`.
pub fn takes_index(index: &Index, scope: ScopeId, function: &Function) -> bool {
    let is_operator = function.name.unqualified() == "operator()";
    let is_index = |ty: &Type| {
        let mut path = named(ty);
        let mut home = scope;
        // An alias of an alias is as far as people go.
        for _ in 0..3 {
            let Some(written) = path else { break };
            let name = written.unqualified();
            let has_dimensions = written.last().args.is_some() || written.segments.len() > 1;
            let may_be_index = name == "item" || name == "id" && is_operator && function.params.len() == 1;
            if matches!(name.as_str(), "nd_item" | "h_item") {
                return true;
            } else if !is_operator && !may_be_index {
                break;
            }
            match index.lookup(home, written) {
                Resolution::External(name) => return may_be_index && has_dimensions && super::is_sycl(&name),
                Resolution::Project { entities, .. } => match entities[..] {
                    [Entity::Alias(alias, declared_in), ..] => (path, home) = (named(&alias.ty), declared_in),
                    _ => break,
                },
            }
        }
        false
    };
    function.params.iter().take(if is_operator { 1 } else { usize::MAX }).any(|param| is_index(&param.ty))
}

/// Whether a function is marked as a kernel by `sycl_ext_oneapi_free_function_kernels`.
pub fn is_free_function_kernel(function: &Function) -> bool {
    let properties = function.attributes.iter().flat_map(|attribute| &attribute.args);
    properties
        .filter_map(called_name)
        .any(|name| matches!(name.name.as_str(), "nd_range_kernel" | "single_task_kernel"))
}

pub fn named(ty: &Type) -> Option<&Path> {
    match &ty.kind {
        TypeKind::Reference(inner) | TypeKind::Pointer(inner) => named(inner),
        TypeKind::Named(path) => Some(path),
        _ => None,
    }
}

/// The name in `parallel_for<class name>`.
pub fn tag_of(launch: &Expr) -> Option<Symbol> {
    let segment = match &launch.kind {
        ExprKind::Member { member, .. } => member,
        ExprKind::Name(path) => path.last(),
        _ => return None,
    };
    match segment.args.as_deref()?.first()? {
        TemplateArg::Type(ty) => Some(named(ty)?.unqualified()),
        TemplateArg::Expr(name) => Some(called_name(name)?.name),
    }
}

/// The call that is all of a function but for declarations, with its callee and its arguments.
fn only_call(function: &Function) -> Option<(Loc, &Expr, &[Expr])> {
    let (last, earlier) = function.body.as_deref()?.split_last()?;
    let declares = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Items(_));
    match &last.kind {
        StmtKind::Expr(call) | StmtKind::Return(Some(call)) if earlier.iter().all(declares) => match &call.kind {
            ExprKind::Call(callee, args) => Some((call.loc, callee, args)),
            _ => None,
        },
        _ => None,
    }
}

/// If a function does nothing but hand its work-item on, the place of that call and its callee.
pub fn forwarded_call(function: &Function) -> Option<(Loc, &Expr)> {
    let (loc, callee, args) = only_call(function)?;
    let Some(work_item) = function.params.first() else { return Some((loc, callee)) };
    let work_item = work_item.name?.name;
    fn is(expr: &Expr, wanted: Symbol) -> bool {
        match &expr.kind {
            ExprKind::Name(path) => path.single() == Some(wanted),
            ExprKind::Expansion(inner) | ExprKind::Cast(_, inner) => is(inner, wanted),
            ExprKind::Call(cast, args) => {
                called_name(cast).is_some_and(|name| matches!(name.name.as_str(), "forward" | "move"))
                    && args.iter().any(|arg| is(arg, wanted))
            }
            _ => false,
        }
    }
    args.iter().any(|arg| is(arg, work_item)).then_some((loc, callee))
}

/// Whether it forwards to something that a caller supplies, and so holds no kernel of its own.
pub fn is_wrapper(index: &Index, function: &Function, outer: &Body) -> bool {
    let Some(callee) = forwarded_call(function).and_then(|(_, callee)| called_name(callee)) else { return false };
    let params = outer.function.params.iter().map(|param| param.name);
    let mut supplied = params.chain(outer.function.template.iter().map(|param| param.name));
    let is_template = index.class(outer.scope).is_some_and(|class| !class.template.is_empty());
    supplied.any(|name| name.is_some_and(|name| name.name == callee.name))
        || is_template && matches!(index.declared(outer.scope, callee.name), [Entity::Variable(..), ..])
}

impl<'a> Survey<'a> {
    /// Whether some call names a function. Only execution can tell that of a lambda or a functor.
    pub fn is_called(&self, function: &Function) -> bool {
        let name = function.name.unqualified();
        name != "operator()" && self.called.contains(&name)
    }

    /// A functor goes by its class. A lambda goes by the one function that it calls, by its launch's tag, or by the
    /// function around it.
    pub fn kernel_name(&self, index: &Index, function: &Function) -> Symbol {
        if let Some(body) = self.body(function) {
            return index
                .class(body.scope)
                .filter(|_| body.name() == "operator()")
                .map_or_else(|| body.name(), |class| class.name.unqualified());
        }
        let is_defined = |name: &Symbol| self.defined.contains(name);
        let callee = only_call(function).filter(|(_, callee, _)| matches!(callee.kind, ExprKind::Name(_)));
        let callee = callee.and_then(|(_, callee, _)| called_name(callee)).map(|name| name.name);
        let tag = || self.candidates.iter().find(|known| std::ptr::eq(known.function, function))?.tag;
        let outer = || self.bodies.iter().find(|body| body.function.loc.site.contains(function.loc.site));
        let described = || outer().map_or("lambda".into(), |body| Symbol::from(&format!("lambda in {}", body.name())));
        callee.filter(is_defined).or_else(tag).unwrap_or_else(described)
    }

    /// Whether a body is where a kernel is written or named, and not just a wrapper that is handed it.
    pub fn names_kernel(&self, index: &Index, body: &Body, kernel: &Function) -> bool {
        match self.body(kernel) {
            Some(_) => body.mentions(self.kernel_name(index, kernel)),
            None => body.function.loc.site.contains(kernel.loc.site),
        }
    }

    /// A function with no body here that is handed the kernel, and so may be what launches it.
    pub fn unseen_launcher(&self, index: &Index, candidate: &Candidate<'a>) -> Option<Symbol> {
        let name = self.body(candidate.function).map(|_| self.kernel_name(index, candidate.function));
        let users = self.bodies.iter().filter(|body| self.names_kernel(index, body, candidate.function));
        users.into_iter().find_map(|body| {
            let mut finder = Handed {
                kernel: candidate.function,
                holders: Vec::from_iter(name),
                is_held: false,
                callees: Vec::new(),
            };
            finder.function(body.function);
            let is_unseen = |callee: &Symbol| !self.defined.contains(callee);
            let is_launcher = |callee: &Symbol| !api::is_launch_name(callee) && !finder.holders.contains(callee);
            finder.callees.iter().copied().filter(is_launcher).find(is_unseen)
        })
    }
}

/// Finds the calls that are given a kernel, or a variable or alias that stands for it.
struct Handed<'a> {
    kernel: &'a Function,
    holders: Vec<Symbol>,
    /// The expression being walked holds the kernel.
    is_held: bool,
    callees: Vec<Symbol>,
}

impl<'a> Handed<'a> {
    fn holds(&mut self, walk: impl FnOnce(&mut Self)) -> bool {
        let outer = std::mem::take(&mut self.is_held);
        walk(self);
        let is_held = self.is_held;
        self.is_held |= outer;
        is_held
    }
}

impl<'a> Visit<'a> for Handed<'a> {
    fn function(&mut self, function: &'a Function) {
        let outer = self.is_held;
        visit::walk_function(self, function);
        self.is_held = outer || std::ptr::eq(function, self.kernel);
    }

    fn item(&mut self, item: &'a Item) {
        if let (true, Item::Alias(alias)) = (self.holds(|this| visit::walk_item(this, item)), item) {
            self.holders.push(alias.name.name);
        }
    }

    fn variable(&mut self, variable: &'a Variable) {
        if self.holds(|this| visit::walk_variable(this, variable)) {
            self.holders.push(variable.name.name);
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        if let (true, ExprKind::Call(callee, _)) = (self.holds(|this| visit::walk_expr(this, expr)), &expr.kind) {
            let name = called_name(callee).map(|name| name.name);
            self.callees.extend(name.filter(|name| !matches!(name.as_str(), "forward" | "move")));
        }
    }

    fn path(&mut self, path: &'a Path) {
        self.is_held |= self.holders.contains(&path.unqualified());
        visit::walk_path(self, path);
    }
}
