//! The plain statements that hold a barrier: an assignment that is split in two, and a call that waits.

use super::Guard;
use crate::advisory::Edit;
use crate::rewrite::repair::calls::{self, Opened};
use crate::rewrite::repair::expand::is_assignment;
use crate::rewrite::repair::marks::Mark;
use crate::rewrite::repair::tree::{Parts, array, name_of};
use crate::rewrite::repair::variables;
use crate::rewrite::repair::writer::edited;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Item, Stmt, StmtKind};

impl<'w> Guard<'_, 'w, '_> {
    /// All read what an assignment needs, and only then does any store.
    pub(super) fn split(&mut self, stmt: &'w Stmt, assignment: &'w Expr) -> Option<()> {
        let (ExprKind::Assign(op, target, value), body) = (&assignment.kind, self.walk.body) else { return None };
        let (tokens, start) = (body.tokens(stmt.loc.site), stmt.loc.site.start);
        let mut between = body.tokens(target.loc.site).end..body.tokens(value.loc.site).start;
        let at = between.find(|&at| is_assignment(body.file.text(at)))?;
        let has_lambda = Parts::of_one(stmt).exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Lambda(_)));
        (body.file.text(tokens.end - 1) == ";"
            && !has_lambda
            && (self.flags.is_empty() || !self.waits_in(&[assignment])))
        .then_some(())?;
        let (store, read) = (body.text(tokens.start..at + 1)?, body.text(at + 1..tokens.end - 1)?);
        let write = |guard: &mut Self, name: &str| {
            guard.out.line(&guard.walk.barrier());
            guard.guarded(&format!("{store} {name};"), start);
            Some(())
        };
        if self.flags.is_empty() {
            let all = |guard: &mut Self| {
                let name = guard.walk.fresh("value");
                guard.out.moved(&format!("const auto {name} = {read};"), start);
                write(guard, &name)
            };
            // The repair of another `#if` branch may choose the same name.
            let has_branches = body.tokens(body.place(body.extent)).any(|at| body.file.directive(at) == Some("endif"));
            return if has_branches { self.braced("", all) } else { all(self) };
        }
        let (typical, text) = if op.is_some() { (value, read) } else { (target, body.text(tokens.start..at)?) };
        let depth = |element: &Expr| {
            let bases = std::iter::successors(Some(element), |it| {
                if let ExprKind::Index(base, _) = &it.kind { Some(&**base) } else { None }
            });
            let all: Vec<&Expr> = bases.collect();
            name_of(all[all.len() - 1]).map(|_| all.len())
        };
        let key = array(typical).zip(depth(typical));
        let name = match self.carriers.iter().find(|(own, _)| Some(*own) == key) {
            Some((_, name)) => name.clone(),
            None => {
                let name = self.walk.fresh("value");
                self.out.moved(&format!("{} {name}{{}};", variables::type_of(text)), start);
                self.carriers.extend(key.map(|key| (key, name.clone())));
                name
            }
        };
        self.guarded(&format!("{name} = {read};"), start);
        write(self, &name)
    }

    /// A plain statement with a call that waits.
    pub(super) fn call(&mut self, stmt: &'w Stmt) -> Option<()> {
        let (body, site, flag) = (self.walk.body, stmt.loc.site, self.flag()?.to_owned());
        let call = calls::waiting(self.walk, stmt)?;
        let Opened { unsafe_arguments, edit } = calls::open_to_all(self.walk, call, &flag, &self.stale)?;
        let (whole, is_split, mut edits) = (call.0, self.walk.has(Mark::Split, stmt), Vec::new());
        for span in unsafe_arguments {
            let (name, argument) = (self.walk.fresh("argument"), body.file.slice(span));
            self.out.moved(&format!("{} {name}{{}};", variables::type_of(argument)), site.start);
            self.guarded(&format!("{name} = {argument};"), site.start);
            edits.push(Edit { span, text: name });
        }
        // The callee may overwrite what its arguments were read from, and the store what the callee reads.
        if is_split && !edits.is_empty() {
            self.out.line(&self.walk.barrier());
        }
        edits.extend(edit);
        let text = |span: Span| edited(&body.file.source.text, span, &edits);
        let is_whole = match &stmt.kind {
            StmtKind::Expr(expr) => std::ptr::eq(expr, whole),
            StmtKind::Return(value) => {
                let is_last = body.statements.last().is_some_and(|last| std::ptr::eq(last, stmt));
                value.as_ref().filter(|value| is_last && std::ptr::eq(*value, whole)).map(|_| true)?
            }
            StmtKind::Items(items) => {
                let [Item::Variable(variable)] = &items[..] else { return None };
                self.stale.insert(variable.name.name);
                matches!(variable.initialisers(), [value] if std::ptr::eq(value, whole)).then_some(true)?
            }
            _ => return None,
        };
        if is_whole {
            self.out.moved(&text(site), site.start);
        } else {
            let name = self.walk.fresh("value");
            self.out.moved(&format!("const auto {name} = {};", text(whole.loc.site)), site.start);
            if is_split {
                self.out.line(&self.walk.barrier());
            }
            self.guarded(
                &edited(&body.file.source.text, site, &[Edit { span: whole.loc.site, text: name }]),
                site.start,
            );
        }
        Some(())
    }
}
