//! One function's statements, with the text that they are written in.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::expand::{self, Expanded};
use super::tree::{Parts, descendants, last_name, name_of, type_name};
use super::unit::{FunctionId, Unit};
use crate::advisory::Edit;
use crate::rewrite::written::Written;
use crate::source::{Span, Symbol, line_start};
use crate::syntax::ast::{Expr, ExprKind, Function, Item, Stmt, StmtKind, Type};

pub struct Body<'a> {
    pub function: &'a Function,
    pub statements: Vec<Stmt>,
    /// With the macros that hid a fault written out.
    pub file: Rc<Written>,
    pub macros: Vec<(Span, Span)>,
    /// Of the statements, in the real file.
    pub extent: Span,
    /// Parameters and variables, each with its type and what it starts from.
    pub locals: FxHashMap<Symbol, (Type, Vec<Expr>)>,
}

impl<'a> Body<'a> {
    pub fn new(unit: &Unit<'a>, id: FunctionId, faults: &FxHashSet<Span>) -> Option<Body<'a>> {
        let function = unit.functions[id];
        let own = function.body.as_ref().filter(|_| function.damage.is_none())?;
        let mut extent = own.first()?.loc.site.to(own.last()?.loc.site);
        own.iter().all(|stmt| extent.contains(stmt.loc.site)).then_some(())?;
        // A statement may start or end with a macro's argument.
        let around = unit.input.tokens.iter().filter(|token| token.loc.macro_body().is_some());
        for site in around.map(|token| token.loc.site) {
            if site.overlaps(extent) {
                (site.start >= function.loc.site.start && site.end < function.loc.site.end).then_some(())?;
                extent = Span { start: extent.start.min(site.start), end: extent.end.max(site.end), ..extent };
            }
        }
        let own_faults = faults.iter().copied().filter(|&it| extent.contains(it) && unit.around(it) == Some(id));
        let (file, statements, macros) = match expand::expand(unit, extent, &own_faults.collect()) {
            Some(Expanded { file, statements, macros }) => (Rc::new(file), statements, macros),
            None => (unit.files.get(extent.file), own.clone(), Vec::new()),
        };
        file.source.path.as_ref()?;
        let params = function.params.iter().filter_map(|it| Some((it.name?.name, (it.ty.clone(), Vec::new()))));
        let mut locals: FxHashMap<_, _> = params.collect();
        for variable in Parts::of(&statements).variables {
            locals.insert(variable.name.name, (variable.ty.clone(), variable.initialisers().to_vec()));
        }
        Some(Body { function, statements, file, macros, extent, locals })
    }

    /// Where a place of the real file lies in this text.
    pub fn place(&self, real: Span) -> Span {
        expand::moved_by(&self.macros, real)
    }

    /// Where a place of this text lies in the real file.
    pub fn real(&self, place: Span) -> Span {
        expand::moved_by(&self.macros.iter().map(|&(old, new)| (new, old)).collect::<Vec<_>>(), place)
    }

    pub fn tokens(&self, span: Span) -> Range<usize> {
        self.file.positions_in(span)
    }

    pub fn text(&self, tokens: Range<usize>) -> Option<&str> {
        (!tokens.is_empty()).then(|| self.file.slice(self.file.through(tokens.start, tokens.end - 1)))
    }

    /// The `(` and `)` of an `if` or a loop, unless a macro wrote them.
    pub fn header(&self, stmt: &Stmt) -> Option<(usize, usize)> {
        let (file, tokens) = (&self.file, self.tokens(stmt.loc.site));
        let open = match (&stmt.kind, file.text(tokens.start)) {
            (StmtKind::If { is_constexpr, .. }, "if") => tokens.start + 1 + usize::from(*is_constexpr),
            (StmtKind::Loop(_), "for" | "while") => tokens.start + 1,
            (StmtKind::Loop(repeat), "do") => self.tokens(repeat.body.loc.site).end + 1,
            _ => return None,
        };
        (file.text(open) == "(").then_some(())?;
        Some((open, file.close(open)?))
    }

    /// The statements of a branch or a loop, and the space that they and their comments take.
    pub fn inside<'s>(&self, stmt: &'s Stmt) -> Option<(&'s [Stmt], Span)> {
        let tokens = self.tokens(stmt.loc.site);
        match &stmt.kind {
            StmtKind::Block(block) if self.is_braced(stmt) => {
                Some((block, self.file.between(tokens.start, tokens.end - 1)))
            }
            _ => {
                let before = (0..tokens.start).rfind(|&at| self.file.directive(at).is_none())?;
                let start = self.file.span(before).end;
                matches!(self.file.text(before), ")" | "else" | "do")
                    .then_some((std::slice::from_ref(stmt), Span { start, ..stmt.loc.site }))
            }
        }
    }

    pub fn is_braced(&self, stmt: &Stmt) -> bool {
        matches!(stmt.kind, StmtKind::Block(_)) && self.file.text(self.tokens(stmt.loc.site).start) == "{"
    }

    /// Where a statement starts, with the pragmas and the lines of comment above it.
    pub fn lead(&self, stmt: &Stmt) -> Option<u32> {
        let (file, first) = (&self.file, self.tokens(stmt.loc.site).start);
        let before = (0..first).rfind(|&at| file.directive(at) != Some("pragma"));
        let follows =
            |at: usize| file.directive(at).is_some() || matches!(file.text(at), ";" | "{" | "}" | ")" | "else" | "do");
        before.is_none_or(follows).then_some(())?;
        let start = file.span(before.map_or(0, |at| at + 1)).start;
        let gap = Span { start: before.map_or(0, |at| file.next_line(at).start), end: start, ..stmt.loc.site };
        Some(file.comments_in(gap).next().map_or(start, |comment| comment.start))
    }

    /// The space at the start of the line that holds an offset, and whether nothing else comes before the offset.
    pub fn indentation(&self, offset: u32) -> (&str, bool) {
        let text = &self.file.source.text[..offset as usize];
        let line = &text[line_start(text, text.len())..];
        let rest = line.trim_start_matches([' ', '\t']);
        (&line[..line.len() - rest.len()], rest.is_empty())
    }

    /// One level of indentation, as this function has it.
    pub fn step(&self) -> &str {
        let depth = |stmt: &Stmt| self.indentation(stmt.loc.site.start).0;
        let nested = self.statements.iter().flat_map(|outer| descendants(outer).into_iter().map(move |it| (outer, it)));
        let mut steps = nested.filter_map(|(outer, inner)| depth(inner).strip_prefix(depth(outer)));
        steps.find(|step| matches!(*step, "  " | "   " | "    " | "\t")).unwrap_or("  ")
    }

    /// An edit that puts whole statements before one.
    pub fn insert_before(&self, stmt: &Stmt, code: &str) -> Option<Edit> {
        let (lead, (indent, _)) = (self.lead(stmt)?, self.indentation(stmt.loc.site.start));
        let (start, text) = match self.indentation(lead) {
            (own, true) => (lead - own.len() as u32, format!("{indent}{code}\n")),
            _ => (lead, format!("{code} ")),
        };
        Some(Edit { span: Span { start, end: start, ..stmt.loc.site }, text })
    }

    /// Puts code after a statement, and after any comment that ends its line.
    pub fn insert_after(&self, stmt: &Stmt, code: &str) -> Edit {
        let (site, last) = (stmt.loc.site, self.tokens(stmt.loc.site).end - 1);
        let next_line = self.file.next_line(last);
        if self.tokens(Span { start: site.end, ..next_line }).is_empty() {
            return Edit { span: next_line, text: format!("{}{code}\n", self.indentation(site.start).0) };
        }
        Edit::after(site, format!(" {code}"))
    }

    /// The code for the work-group, if the function has it from its first statement, or its start, to its end.
    pub fn group(&self) -> Option<String> {
        let calls = Parts::of(&self.statements).calls;
        let is_asked = |name: Symbol| {
            calls.iter().any(|(_, callee, _)| {
                matches!(&callee.kind, ExprKind::Member { base, member, .. } if name_of(base) == Some(name)
                    && matches!(member.ident.name.as_str(), "get_group" | "get_sub_group" | "get_global_id"))
            })
        };
        let of_param = self.function.params.iter().find_map(|param| {
            let name = param.name?.name;
            match type_name(&param.ty).as_deref() {
                Some("nd_item") => Some(format!("{name}.get_group()")),
                Some("group") => Some(name.to_string()),
                Some("item" | "h_item") => None,
                _ => is_asked(name).then(|| format!("{name}.get_group()")),
            }
        });
        of_param.or_else(|| {
            let StmtKind::Items(items) = &self.statements[0].kind else { return None };
            let [Item::Variable(variable)] = &items[..] else { return None };
            let [Expr { kind: ExprKind::Call(callee, _), .. }] = variable.initialisers() else { return None };
            matches!(last_name(callee)?.as_str(), "get_nd_item" | "this_nd_item")
                .then(|| format!("{}.get_group()", variable.name.name))
        })
    }
}
