//! A call in the tree, matched with the tokens that write it.

use std::rc::Rc;

use super::effects::Effect;
use super::rewrite::{Text, text};
use super::walk::{Parent, Walker};
use crate::rewrite::written::Written;
use crate::source::Span;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Path, StmtKind, TemplateArg, TypeKind, UnaryOp};

#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub expr: &'a Expr,
    pub span: Span,
    /// An operator next to it could bind to a part of it.
    is_loose: bool,
}

impl Arg<'_> {
    /// As the operand of any operator.
    pub fn operand(self) -> Text {
        if self.is_loose { text!["(", self.span, ")"] } else { self.span.into() }
    }
}

pub struct Call<'a> {
    pub expr: &'a Expr,
    /// Without `dpct::`.
    pub name: &'static str,
    pub file: Rc<Written>,
    pub first: usize,
    pub last: usize,
    pub template: Vec<Span>,
    pub args: Vec<Arg<'a>>,
    /// How far above the expression being visited its parent is.
    pub up: usize,
}

impl Call<'_> {
    pub fn span(&self) -> Span {
        self.file.through(self.first, self.last)
    }

    pub fn is_block_statement(&self) -> bool {
        self.file.is_block_statement(self.first, self.last)
    }

    /// Several steps in its place: statements where there is room for them, and otherwise one expression.
    pub fn steps(&self, steps: impl FnOnce(&str) -> Text) -> Text {
        match (self.is_block_statement(), self.file.indentation(self.first)) {
            (true, Some(indent)) => steps(&format!(";\n{indent}")),
            (true, None) => steps("; "),
            (false, _) => text!["(", steps(", "), ")"],
        }
    }

    pub fn template_args(&self) -> &[TemplateArg] {
        callee_path(self.expr).and_then(|(path, _)| path.last().args.as_deref()).unwrap_or_default()
    }

    /// What a pointer argument points to.
    pub fn target(&self, pointer: Arg) -> Text {
        let tokens = self.file.positions_in(pointer.span);
        match pointer.expr.kind {
            ExprKind::Unary(UnaryOp::AddressOf, _) if self.file.text(tokens.start) == "&" => {
                self.file.through(tokens.start + 1, tokens.end - 1).into()
            }
            _ => text!["*", pointer.operand()],
        }
    }
}

impl<'a> Walker<'a> {
    /// The name of the dpct function or type that is called, and where it starts. The device manager's methods
    /// count as the free functions that they stand behind.
    pub fn dpct_callee(&self, expr: &Expr) -> Option<(&'static str, Span)> {
        let (path, method) = callee_path(expr)?;
        let name = match (self.dpct_name(path)?, method) {
            ("dev_mgr::instance", Some("current_device")) => "get_current_device",
            ("dev_mgr::instance", Some("current_device_id")) => "get_current_device_id",
            ("dev_mgr::instance", Some(method)) => method,
            ("dev_mgr::instance", None) | (_, Some(_)) => return None,
            (name, None) => name,
        };
        Some((name, path.segments[0].ident.loc.spelling))
    }

    /// The file and the first and last token of a name, unless macros piece it together.
    pub fn written_path(&self, path: &Path) -> Option<(Rc<Written>, usize, usize)> {
        let (file, first) = self.files.token(path.segments[0].ident.loc.spelling)?;
        let last = first + 2 * (path.segments.len() - 1);
        let is_whole = file.is_word(last) && file.span(last) == path.last().ident.loc.spelling;
        let first = first - usize::from(path.global && file.before(first) == "::");
        is_whole.then_some((file, first, last))
    }

    pub fn written_call(&self, expr: &'a Expr, name: &'static str) -> Option<Call<'a>> {
        let (ExprKind::Call(_, args) | ExprKind::Construct(_, args)) = &expr.kind else { return None };
        let (path, method) = callee_path(expr)?;
        let (file, first, last) = self.written_path(path)?;
        let mut open = last + 1;
        if let Some(method) = method {
            open = Some(open + 4).filter(|_| (open..open + 4).map(|at| file.text(at)).eq(["(", ")", ".", method]))?;
        }
        let mut template = Vec::new();
        if file.text(open) == "<" {
            (template, open) = template_arguments(&file, open)?;
        }
        let (args, last) = arguments(&file, open, args)?;
        Some(Call { expr, name, file, first, last, template, args, up: 0 })
    }

    /// The call of a method on the expression being visited, which these tokens write.
    pub fn method_call(&self, object: &Expr, file: &Rc<Written>, first: usize, last: usize) -> Option<Call<'a>> {
        let (Parent::Expr(access), Parent::Expr(expr)) = (self.parent(0), self.parent(1)) else { return None };
        let (ExprKind::Member { base, member, .. }, ExprKind::Call(callee, args)) = (&access.kind, &expr.kind) else {
            return None;
        };
        let name = member.ident.name.as_str();
        let is_written = file.text(last + 1) == "." && file.text(last + 2) == name;
        if !(is_written && std::ptr::eq(&**base, object) && std::ptr::eq(&**callee, access)) {
            return None;
        }
        let open = if file.text(last + 3) == "<" { file.close(last + 3)? + 1 } else { last + 3 };
        let (args, last) = arguments(file, open, args)?;
        Some(Call { expr, name, file: Rc::clone(file), first, last, template: Vec::new(), args, up: 2 })
    }

    /// Whether nothing uses the call's value.
    pub fn is_discarded(&self, call: &Call) -> bool {
        self.is_unused(call.expr, call.up)
    }

    /// Whether nothing uses the value of an expression whose parent is `up` levels above.
    pub fn is_unused(&self, expr: &Expr, up: usize) -> bool {
        match self.parent(up) {
            Parent::Stmt(stmt) => match &stmt.kind {
                StmtKind::Loop(repeat) => repeat.step.as_ref().is_some_and(|step| std::ptr::eq(step, expr)),
                kind => matches!(kind, StmtKind::Expr(_)),
            },
            Parent::Expr(parent @ Expr { kind: ExprKind::Binary(BinaryOp::Comma, left, _), .. }) => {
                std::ptr::eq(&**left, expr) || self.is_unused(parent, up + 1)
            }
            _ => false,
        }
    }

    /// Whether the object of a method call, if it is one, may be evaluated any number of times.
    pub fn has_pure_receiver(&self, call: &Call<'a>) -> bool {
        matches!(&call.expr.kind, ExprKind::Call(callee, _) if self.effect(callee) == Effect::Pure)
    }

    /// A name for a new variable that hides nothing which the code in `span` names, through macros or not.
    pub fn fresh(&self, name: &str, span: Span) -> String {
        let file = self.files.get(span.file);
        let is_taken = |name: &String| {
            let is_written = |file: &Written, at: usize| file.text(at) == name;
            let in_macros = || {
                self.unit_files().any(|file| {
                    file.positions().any(|at| is_written(&file, at) && file.directive(at) == Some("define"))
                })
            };
            file.positions_in(span).any(|at| is_written(&file, at)) || in_macros()
        };
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number: u32| format!("{name}{number}")));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }

    pub fn is_macro(&self, name: &str) -> bool {
        let is_shouted = !name.contains(char::is_lowercase);
        is_shouted || name == "assert" || self.input.trivia.macro_names.contains(&name.into())
    }

    /// Text with bare commas, in parentheses where a macro could take them for its own.
    pub fn shielded(&self, call: &Call, text: Text) -> Text {
        // `[[` would start an attribute.
        let is_exposed = call.file.before(call.first) == "["
            || call.file.directive(call.first).is_some()
            || call.file.enclosing_callee(call.first).is_some_and(|name| self.is_macro(name));
        if is_exposed { text!["(", text, ")"] } else { text }
    }
}

/// The path in `path(...)`, `path{...}` or `path().method(...)`.
fn callee_path(expr: &Expr) -> Option<(&Path, Option<&'static str>)> {
    match &expr.kind {
        ExprKind::Construct(ty, _) => {
            if let TypeKind::Named(path) = &ty.kind {
                Some((path, None))
            } else {
                None
            }
        }
        ExprKind::Call(callee, _) => match &callee.kind {
            ExprKind::Name(path) => Some((path, None)),
            ExprKind::Member { base, member, .. } => {
                let ExprKind::Call(inner, _) = &base.kind else { return None };
                let ExprKind::Name(path) = &inner.kind else { return None };
                Some((path, Some(member.ident.name.as_str())))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The arguments in the angle brackets that open here, and the position after them.
pub fn template_arguments(file: &Written, open: usize) -> Option<(Vec<Span>, usize)> {
    let (items, close) = file.list(open, true)?;
    let span = |item: &std::ops::Range<usize>| {
        let span = file.through(item.start, item.end - 1);
        Span { end: span.end.min(file.span(close).end - 1), ..span }
    };
    Some((items.iter().map(span).collect(), close + 1))
}

/// Pairs the expressions with the items of the list that opens here, and gives its closing token.
pub fn arguments<'a>(file: &Written, open: usize, exprs: &'a [Expr]) -> Option<(Vec<Arg<'a>>, usize)> {
    if !matches!(file.text(open), "(" | "{") {
        return None;
    }
    let mut readings = [false, true].into_iter().filter_map(|angles| file.list(open, angles));
    let (items, close) = readings.find(|(items, _)| items.len() == exprs.len())?;
    Some((
        items.into_iter().zip(exprs).map(|(item, expr)| argument(file, item.start, item.end - 1, expr)).collect(),
        close,
    ))
}

pub fn argument<'a>(file: &Written, first: usize, last: usize, expr: &'a Expr) -> Arg<'a> {
    use ExprKind::{Call, Float, Index, Int, Member, Name};
    let is_enclosed = file.text(first) == "(" && file.close(first) == Some(last);
    // In a macro's body, a name may be a parameter that stands for anything.
    let is_tight = file.directive(first).is_none()
        && matches!(expr.kind, Name(_) | Int(..) | Float { .. } | Call(..) | Member { .. } | Index(..));
    Arg { expr, span: file.through(first, last), is_loose: !is_enclosed && !is_tight }
}

pub fn is_step(op: UnaryOp) -> bool {
    matches!(op, UnaryOp::PreIncrement | UnaryOp::PreDecrement | UnaryOp::PostIncrement | UnaryOp::PostDecrement)
}
