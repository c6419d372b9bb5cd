//! A syn-style visitor: override a method, and call the matching `walk_` function to go deeper.

use super::ast::*;

pub trait Visit<'a>: Sized {
    fn item(&mut self, item: &'a Item) {
        walk_item(self, item);
    }
    fn function(&mut self, function: &'a Function) {
        walk_function(self, function);
    }
    fn variable(&mut self, variable: &'a Variable) {
        walk_variable(self, variable);
    }
    fn block(&mut self, block: &'a [Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }
    fn stmt(&mut self, stmt: &'a Stmt) {
        walk_stmt(self, stmt);
    }
    fn expr(&mut self, expr: &'a Expr) {
        walk_expr(self, expr);
    }
    fn ty(&mut self, ty: &'a Type) {
        walk_type(self, ty);
    }
    /// A name that is used, not one that is declared.
    fn path(&mut self, path: &'a Path) {
        walk_path(self, path);
    }
    fn damage(&mut self, _damage: &'a Damage) {}
}

pub fn walk_item<'a>(v: &mut impl Visit<'a>, item: &'a Item) {
    match item {
        Item::Namespace { items, .. } => items.iter().for_each(|item| v.item(item)),
        Item::NamespaceAlias { target: path, .. } | Item::UsingNamespace(path) | Item::Using(path) => v.path(path),
        Item::Alias(alias) => v.ty(&alias.ty),
        Item::Class(class) => {
            class.bases.iter().for_each(|base| v.path(base));
            class.members.iter().for_each(|member| v.item(member));
        }
        Item::Forward(_) => {}
        Item::Enum(definition) => walk_exprs(v, definition.variants.iter().flat_map(|(_, value)| value)),
        Item::Function(function) => v.function(function),
        Item::Variable(variable) => v.variable(variable),
        Item::Damaged(damage) => v.damage(damage),
    }
}

pub fn walk_defaults<'a>(v: &mut impl Visit<'a>, template: &'a [TemplateParam]) {
    walk_template_args(v, template.iter().flat_map(|param| &param.default));
}

pub fn walk_function<'a>(v: &mut impl Visit<'a>, function: &'a Function) {
    walk_defaults(v, &function.template);
    v.ty(&function.result);
    for param in &function.params {
        v.ty(&param.ty);
        walk_exprs(v, &param.default);
    }
    walk_exprs(v, function.attributes.iter().flat_map(|attribute| &attribute.args));
    walk_exprs(v, function.initializers.iter().flat_map(|(_, args)| args));
    if let Some(body) = &function.body {
        v.block(body);
    }
}

pub fn walk_variable<'a>(v: &mut impl Visit<'a>, variable: &'a Variable) {
    v.ty(&variable.ty);
    match &variable.init {
        Some(Init::Value(value)) => v.expr(value),
        Some(Init::Args(args)) => walk_exprs(v, args),
        None => {}
    }
}

pub fn walk_stmt<'a>(v: &mut impl Visit<'a>, stmt: &'a Stmt) {
    match &stmt.kind {
        StmtKind::Items(items) => items.iter().for_each(|item| v.item(item)),
        StmtKind::Expr(expr) => v.expr(expr),
        StmtKind::Block(block) => v.block(block),
        StmtKind::If { condition, then, otherwise, .. } => {
            v.expr(condition);
            v.stmt(then);
            otherwise.iter().for_each(|stmt| v.stmt(stmt));
        }
        StmtKind::Loop(repeat) => {
            repeat.init.iter().for_each(|stmt| v.stmt(stmt));
            walk_exprs(v, repeat.condition.iter().chain(&repeat.step));
            v.stmt(&repeat.body);
        }
        StmtKind::ForEach { variable, range, body } => {
            v.expr(range);
            v.variable(variable);
            v.stmt(body);
        }
        StmtKind::Switch { value, body } => {
            v.expr(value);
            v.block(body);
        }
        StmtKind::Case(value) | StmtKind::Return(value) => walk_exprs(v, value),
        StmtKind::Try { body, handlers } => std::iter::once(body).chain(handlers).for_each(|block| v.block(block)),
        StmtKind::Asm(outputs) => walk_exprs(v, outputs),
        StmtKind::Damaged(damage) => v.damage(damage),
        StmtKind::Label(_) | StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue => {}
    }
}

pub fn walk_expr<'a>(v: &mut impl Visit<'a>, expr: &'a Expr) {
    match &expr.kind {
        ExprKind::Int(..) | ExprKind::Float { .. } | ExprKind::Bool(_) | ExprKind::String | ExprKind::This => {}
        // Nothing in it is ever run.
        ExprKind::Requires(_) => {}
        ExprKind::Name(path) => v.path(path),
        ExprKind::Unary(_, operand)
        | ExprKind::Designated(_, operand)
        | ExprKind::Expansion(operand)
        | ExprKind::Fold(_, operand) => v.expr(operand),
        ExprKind::Binary(_, left, right) | ExprKind::Assign(_, left, right) | ExprKind::Index(left, right) => {
            v.expr(left);
            v.expr(right);
        }
        ExprKind::Conditional(condition, then, otherwise) => walk_exprs(v, [&**condition, then, otherwise]),
        ExprKind::Call(callee, args) => {
            v.expr(callee);
            walk_exprs(v, args);
        }
        ExprKind::Member { base, member, .. } => {
            v.expr(base);
            walk_template_args(v, member.args.iter().flatten());
        }
        ExprKind::Cast(ty, operand) => {
            v.ty(ty);
            v.expr(operand);
        }
        ExprKind::Construct(ty, args) | ExprKind::New(ty, args) => {
            v.ty(ty);
            walk_exprs(v, args);
        }
        ExprKind::List(operands) | ExprKind::Other(operands) => walk_exprs(v, operands),
        ExprKind::Lambda(lambda) => {
            walk_exprs(v, lambda.init_captures.iter().map(|(_, value)| value));
            v.function(&lambda.function);
        }
        ExprKind::SizeOf(operand) | ExprKind::AlignOf(operand) => walk_template_args(v, [&**operand]),
        ExprKind::Throw(operand) => walk_exprs(v, operand.as_deref()),
        ExprKind::Block(block) => v.block(block),
        ExprKind::CudaLaunch { callee, config, args } => {
            v.expr(callee);
            walk_exprs(v, config.iter().chain(args));
        }
    }
}

pub fn walk_type<'a>(v: &mut impl Visit<'a>, ty: &'a Type) {
    match &ty.kind {
        TypeKind::Named(path) => v.path(path),
        TypeKind::Decltype(expr) => v.expr(expr),
        TypeKind::Pointer(inner) | TypeKind::Reference(inner) => v.ty(inner),
        TypeKind::Array(element, length) => {
            v.ty(element);
            walk_exprs(v, length.as_deref());
        }
        _ => {}
    }
}

pub fn walk_path<'a>(v: &mut impl Visit<'a>, path: &'a Path) {
    walk_template_args(v, path.segments.iter().flat_map(|segment| segment.args.iter().flatten()));
}

fn walk_exprs<'a>(v: &mut impl Visit<'a>, exprs: impl IntoIterator<Item = &'a Expr>) {
    exprs.into_iter().for_each(|expr| v.expr(expr));
}

pub fn walk_template_args<'a>(v: &mut impl Visit<'a>, args: impl IntoIterator<Item = &'a TemplateArg>) {
    for arg in args {
        match arg {
            TemplateArg::Type(ty) => v.ty(ty),
            TemplateArg::Expr(expr) => v.expr(expr),
        }
    }
}
