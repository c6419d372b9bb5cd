//! What repairs ask of a syntax tree alone: names, the statements in a statement, and jumps.

use rustc_hash::FxHashSet;

use crate::source::{Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Path, Stmt, StmtKind, Type, TypeKind, UnaryOp, Variable};
use crate::syntax::visit::{Visit, walk_expr, walk_path, walk_stmt, walk_type, walk_variable};

pub fn name_of(expr: &Expr) -> Option<Symbol> {
    if let ExprKind::Name(path) = &expr.kind { path.single() } else { None }
}

/// The name of a function or a method that is called.
pub fn last_name(callee: &Expr) -> Option<Symbol> {
    match &callee.kind {
        ExprKind::Name(path) => Some(path.unqualified()),
        ExprKind::Member { member, .. } => Some(member.ident.name),
        _ => None,
    }
}

/// The name that an element is reached through.
pub fn array(element: &Expr) -> Option<Symbol> {
    match &element.kind {
        ExprKind::Index(base, _) | ExprKind::Unary(UnaryOp::Deref, base) | ExprKind::Member { base, .. } => array(base),
        _ => name_of(element),
    }
}

/// The name of a class, also through a reference to one.
pub fn type_name(ty: &Type) -> Option<Symbol> {
    match &ty.kind {
        TypeKind::Named(path) => Some(path.unqualified()),
        TypeKind::Reference(inner) => type_name(inner),
        _ => None,
    }
}

/// The statements that one holds or controls, in order.
pub fn children(stmt: &Stmt) -> Vec<&Stmt> {
    match &stmt.kind {
        StmtKind::Block(block) | StmtKind::Switch { body: block, .. } => block.iter().collect(),
        StmtKind::If { then, otherwise, .. } => [&**then].into_iter().chain(otherwise.as_deref()).collect(),
        StmtKind::Loop(repeat) => vec![&repeat.body],
        StmtKind::ForEach { body, .. } => vec![body],
        StmtKind::Try { body, handlers } => body.iter().chain(handlers.iter().flatten()).collect(),
        _ => Vec::new(),
    }
}

/// A statement, then all that it holds, in order.
pub fn descendants(stmt: &Stmt) -> Vec<&Stmt> {
    [stmt].into_iter().chain(children(stmt).into_iter().flat_map(descendants)).collect()
}

/// The statements around a place, outermost first.
pub fn enclosing(statements: &[Stmt], place: Span) -> Vec<&Stmt> {
    let holds = |stmt: &&Stmt| stmt.loc.site.contains(place);
    std::iter::successors(statements.iter().find(holds), |&outer| children(outer).into_iter().find(holds)).collect()
}

/// The jumps that leave a statement, each with the statements between the two, outermost first.
pub fn jumps(stmt: &Stmt) -> Vec<(&Stmt, Vec<&Stmt>)> {
    let is_caught = |jump: &Stmt| match stmt.kind {
        StmtKind::Loop(_) | StmtKind::ForEach { .. } => matches!(jump.kind, StmtKind::Break | StmtKind::Continue),
        StmtKind::Switch { .. } => matches!(jump.kind, StmtKind::Break),
        _ => false,
    };
    match stmt.kind {
        StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) => vec![(stmt, Vec::new())],
        _ => {
            let inner = children(stmt).into_iter().flat_map(jumps).filter(|(jump, _)| !is_caught(jump));
            inner.map(|(jump, between)| (jump, [vec![stmt], between].concat())).collect()
        }
    }
}

/// All that some code is made of.
#[derive(Default)]
pub struct Parts<'s> {
    pub exprs: Vec<&'s Expr>,
    /// Each call, with its callee and its arguments.
    pub calls: Vec<(&'s Expr, &'s Expr, &'s [Expr])>,
    pub variables: Vec<&'s Variable>,
    pub names: FxHashSet<Symbol>,
    /// Those of them that must be constants, as they stand in a type or a template's arguments.
    pub constants: FxHashSet<Symbol>,
    type_depth: usize,
}

impl<'s> Parts<'s> {
    pub fn of(statements: &'s [Stmt]) -> Parts<'s> {
        let mut parts = Parts::default();
        parts.block(statements);
        parts
    }

    pub fn of_one(stmt: &'s Stmt) -> Parts<'s> {
        Parts::of(std::slice::from_ref(stmt))
    }

    pub fn of_expr(expr: &'s Expr) -> Parts<'s> {
        let mut parts = Parts::default();
        parts.expr(expr);
        parts
    }

    fn in_type(&mut self, walk: impl FnOnce(&mut Self)) {
        self.type_depth += 1;
        walk(self);
        self.type_depth -= 1;
    }
}

impl<'s> Visit<'s> for Parts<'s> {
    fn stmt(&mut self, stmt: &'s Stmt) {
        if let StmtKind::If { condition: value, is_constexpr: true, .. } | StmtKind::Case(Some(value)) = &stmt.kind {
            self.in_type(|parts| parts.expr(value));
        }
        walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &'s Expr) {
        self.exprs.push(expr);
        if let ExprKind::Call(callee, args) = &expr.kind {
            self.calls.push((expr, callee, args));
        }
        walk_expr(self, expr);
    }

    fn variable(&mut self, variable: &'s Variable) {
        self.variables.push(variable);
        walk_variable(self, variable);
    }

    fn ty(&mut self, ty: &'s Type) {
        self.in_type(|parts| walk_type(parts, ty));
    }

    fn path(&mut self, path: &'s Path) {
        let name = path.segments[0].ident.name;
        self.names.insert(name);
        self.constants.extend((self.type_depth > 0).then_some(name));
        self.in_type(|parts| walk_path(parts, path));
    }
}
