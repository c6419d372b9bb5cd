//! Loops that hold a barrier. All work-items count along if they can, and otherwise vote on each iteration.

use rustc_hash::FxHashSet;

use super::{Extent, Guard};
use crate::rewrite::repair::effects;
use crate::rewrite::repair::marks::Mark;
use crate::rewrite::repair::tree::{Parts, name_of};
use crate::rewrite::repair::waits::{self};
use crate::source::{Span, Symbol};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Loop, Stmt, StmtKind, UnaryOp};

impl<'w> Guard<'_, 'w, '_> {
    /// Whether every work-item can run a loop's header as it stands.
    fn counts_alike(&self, repeat: &Loop) -> bool {
        let (unit, body) = (self.walk.unit, self.walk.body);
        let harmless = |value: &Expr| effects::is_harmless(unit, body, value, &self.stale);
        fn steps(expr: &Expr, harmless: &dyn Fn(&Expr) -> bool) -> bool {
            match &expr.kind {
                ExprKind::Binary(BinaryOp::Comma, a, b) => steps(a, harmless) && steps(b, harmless),
                ExprKind::Assign(_, target, value) => harmless(target) && harmless(value),
                ExprKind::Unary(op, target) if *op != UnaryOp::Deref => harmless(target),
                _ => harmless(expr),
            }
        }
        let starts = repeat.init.as_ref().is_none_or(|init| match &init.kind {
            StmtKind::Expr(expr) => steps(expr, &harmless),
            _ => Parts::of_one(init).variables.iter().flat_map(|it| it.initialisers()).all(harmless),
        });
        let counted = effects::changed(unit, effects::header(repeat));
        let in_body = effects::changed(unit, Parts::of_one(&repeat.body).exprs);
        starts
            && repeat.condition.as_ref().is_some_and(|test| self.is_common(test))
            && repeat.step.as_ref().is_none_or(|step| steps(step, &harmless))
            && counted.iter().all(|name| self.counters.contains(name) && !in_body.contains(name))
    }

    pub(super) fn repeat(&mut self, stmt: &'w Stmt, repeat: &'w Loop, gap: Span) -> Option<()> {
        let (body, start) = (self.walk.body, stmt.loc.site.start);
        let is_plain = !self.waits_in(&effects::header(repeat)) && !self.walk.has(Mark::Reach, stmt);
        let (open, close) = body.header(stmt).filter(|_| is_plain)?;
        let jumps = self.jumps(&repeat.body);
        let has = |is_kind: fn(&StmtKind) -> bool| jumps.iter().any(|(jump, _)| is_kind(&jump.kind));
        let (breaks, skips) = (has(|it| matches!(it, StmtKind::Break)), has(|it| matches!(it, StmtKind::Continue)));
        let iteration = |guard: &mut Self| {
            if skips || guard.flags.is_empty() {
                let outer = guard.flag().unwrap_or("true").to_owned();
                guard.raise(&outer, Extent::Iteration, true, start);
            }
            guard.branch(&repeat.body)?;
            if guard.walk.has(Mark::End, &repeat.body) {
                guard.out.line(&guard.walk.barrier());
            }
            Some(())
        };
        if waits::runs_once(repeat) && !breaks {
            self.out.gap(gap, false)?;
            return self.braced("", iteration);
        } else if !breaks && !repeat.tests_last && self.counts_alike(repeat) {
            self.out.gap(gap, true)?;
            return self.braced(body.text(open - 1..close + 1)?, iteration);
        }
        // Where each sub-group had a loop of its own, a pin costs less than a vote in every iteration.
        (!self.widens).then_some(())?;
        let marks: Vec<usize> = (open + 1..close).filter(|&at| body.file.text(at) == ";").collect();
        let (test, step) = match marks[..] {
            [] => (body.text(open + 1..close), None),
            [first, second] => (body.text(first + 1..second), body.text(second + 1..close)),
            _ => return None,
        };
        let declared: FxHashSet<Symbol> = Parts::of_one(&repeat.body).variables.iter().map(|it| it.name.name).collect();
        effects::header(repeat).into_iter().filter_map(name_of).all(|it| !declared.contains(&it)).then_some(())?;
        self.stale.extend(effects::changed(self.walk.unit, effects::header(repeat)));
        self.out.gap(gap, false)?;
        self.braced("", |guard| {
            match &repeat.init {
                Some(init @ Stmt { kind: StmtKind::Items(_), .. }) if guard.flag().is_some() => guard.declare(init)?,
                Some(_) => guard.guarded(body.text(open + 1..marks.first()? + 1)?, start),
                None => {}
            }
            let test = repeat.condition.as_ref().zip(test);
            let first = test.filter(|_| !repeat.tests_last).map(|(condition, text)| guard.and(condition, text));
            let first = first.unwrap_or_else(|| guard.flag().unwrap_or("true").to_owned());
            let flag = guard.raise(&first, Extent::Loop, true, start);
            guard.braced(&format!("while (sycl::any_of_group({}, {flag}))", guard.walk.group), |guard| {
                guard.scoped(iteration)?;
                step.inspect(|step| guard.guarded(&format!("{step};"), start));
                test.inspect(|(condition, text)| {
                    guard.out.moved(&format!("{flag} = {};", guard.and(condition, text)), start)
                });
                Some(())
            })
        })
    }
}
