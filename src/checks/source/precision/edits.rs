//! The edits that take a double out of an expression.

use super::scan::operands;
use super::summary::Candidate;
use super::{Cause, Promotion};
use crate::advisory::Edit;
use crate::checks::source::names::written::{self, Spelling, replace};
use crate::source::{Loc, Sources, Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, UnaryOp};

/// What an advisory underlines: of a call, only the name.
pub fn place(candidate: &Candidate) -> Loc {
    match (&candidate.expr.kind, candidate.cause) {
        (ExprKind::Call(callee, _), Cause::Function(..)) => callee.loc,
        _ => candidate.expr.loc,
    }
}

/// `parameter` is the type to write in place of `float`.
pub fn narrow(sources: &Sources, candidate: &Candidate, parameter: Option<Symbol>) -> Option<Vec<Edit>> {
    let narrowing = Narrowing { sources, candidate, ty: parameter.map_or("float", |name| name.as_str()) };
    match candidate.cause {
        Cause::Constant => narrowing.constant(candidate.expr),
        Cause::Cast => narrowing.cast(),
        Cause::Function(_, promotion) => narrowing.function(promotion),
        Cause::Variable(_) | Cause::Result => None,
    }
}

struct Narrowing<'n> {
    sources: &'n Sources,
    candidate: &'n Candidate<'n>,
    ty: &'n str,
}

impl Narrowing<'_> {
    fn constant(&self, expr: &Expr) -> Option<Vec<Edit>> {
        match &expr.kind {
            ExprKind::Int(..) | ExprKind::Float { is_double: false, .. } => Some(Vec::new()),
            _ if leaves(expr)
                .iter()
                .any(|it| matches!(it.kind, ExprKind::Float { value, .. } if !written::fits_float(value))) =>
            {
                None
            }
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Neg, operand) if expr.loc.macro_body().is_none() => {
                self.constant(operand)
            }
            ExprKind::Conditional(_, then, otherwise) => {
                Some([self.constant(then)?, self.constant(otherwise)?].concat())
            }
            ExprKind::Float { .. } if expr.loc.macro_body().is_none() => {
                self.suffixed(expr).or_else(|| self.converted(expr))
            }
            // Converting where a macro is used leaves it as it is for other code.
            _ => self.converted(expr).or_else(|| self.suffixed(expr)),
        }
    }

    /// Gives each double literal the suffix, if nothing else in the expression is double.
    fn suffixed(&self, expr: &Expr) -> Option<Vec<Edit>> {
        let suffix = |leaf: &&Expr| {
            let written = Spelling::at(self.sources, leaf.loc)?;
            let word = written.words().next().filter(|word| word.span == leaf.loc.spelling)?;
            Some(replace(word.span, written::as_float_literal(word.text)?))
        };
        let mut doubles = leaves(expr);
        doubles.retain(|leaf| !matches!(leaf.kind, ExprKind::Int(..) | ExprKind::Float { is_double: false, .. }));
        doubles.iter().map(suffix).collect::<Option<Vec<_>>>().filter(|edits| self.ty == "float" && !edits.is_empty())
    }

    /// Casts the whole constant, which the compiler then folds.
    fn converted(&self, expr: &Expr) -> Option<Vec<Edit>> {
        let site = expr.loc.site;
        let inside = |whole: &Expr| leaves(whole).iter().filter(|leaf| site.contains(leaf.loc.site)).count();
        let is_alone = inside(self.candidate.whole) == inside(expr)
            && (site != self.candidate.whole.loc.site || expr.loc.macro_body().is_none());
        let written = Spelling::at(self.sources, Loc::plain(site)).filter(|_| is_alone && !self.candidate.is_passed)?;
        let before = written.before(site.start);
        let outside =
            before.strip_suffix('(').filter(|rest| rest.trim_end().ends_with(['+', '-', '*', '/', '=', '?', ':']));
        Some(match outside.filter(|_| written.word_after(site) == ")") {
            Some(rest) => {
                vec![Edit::before(Span { start: rest.len() as u32, ..site }, format!("static_cast<{}>", self.ty))]
            }
            None => vec![Edit::before(site, format!("static_cast<{}>(", self.ty)), Edit::after(site, ")")],
        })
    }

    fn cast(&self) -> Option<Vec<Edit>> {
        let written = self.outside_macros(self.candidate.expr.loc)?;
        let word = written.words().take(5).find(|word| word.text == "double")?;
        Some(vec![replace(word.span, self.ty)])
    }

    fn function(&self, promotion: Promotion) -> Option<Vec<Edit>> {
        let ExprKind::Call(callee, args) = &self.candidate.expr.kind else { return None };
        let ExprKind::Name(path) = &callee.kind else { return None };
        let name = path.last().ident;
        let written = self.outside_macros(name.loc)?;
        let list = written.arguments().filter(|list| list.items.len() == args.len())?;
        let integers = list.items.iter().zip(&self.candidate.integers).filter(|(_, is_integer)| **is_integer);
        let mut edits: Vec<Edit> = integers.flat_map(|(words, _)| written::converted(words, self.ty)).collect();
        if promotion == Promotion::OnlyDouble {
            // SYCL lacks these two.
            let namespace = if matches!(&*name.name, "nearbyint" | "scalbn") { "std" } else { "sycl" };
            let start = if path.global { path.loc.site } else { name.loc.site };
            edits.push(Edit::before(start, format!("{namespace}{}", if path.global { "" } else { "::" })));
        }
        Some(edits)
    }

    /// Only the expansions of a macro's literals are counted, so nothing else in one is edited.
    fn outside_macros(&self, loc: Loc) -> Option<Spelling> {
        Spelling::at(self.sources, loc).filter(|written| !written.in_macro)
    }
}

fn leaves(expr: &Expr) -> Vec<&Expr> {
    let inner = operands(expr);
    if inner.is_empty() { vec![expr] } else { inner.into_iter().flat_map(leaves).collect() }
}
