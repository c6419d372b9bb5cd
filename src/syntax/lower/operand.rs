//! The operands and argument lists that an outline leaves out.

use super::literal;
use crate::limits::{MAX_LITERALS, MAX_TABLE_DEPTH};
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::scan::{Atom, Context, Reader};

const OPAQUE: ExprKind = ExprKind::Other(Vec::new());

impl Reader<'_> {
    pub(super) fn atom(&mut self, atom: Atom, extent: Extent) -> Option<Expr> {
        let (start, loc) = (extent.start, self.loc(extent.clone()));
        let kind = match atom {
            Atom::Parenthesized => return self.expr(self.inside(start)),
            Atom::Literal => self.literal(start).unwrap_or(OPAQUE),
            Atom::Strings => ExprKind::String,
            Atom::Name => ExprKind::Name(Box::new(self.path(extent)?)),
            Atom::Construct(open) => self.construction(start, open)?,
            Atom::NamedCast(open) => {
                ExprKind::Cast(Box::new(self.type_id(start + 2..open - 1)?), Box::new(self.expr(self.inside(open))?))
            }
            Atom::List if self.is_table(start) => OPAQUE,
            Atom::List => ExprKind::List(self.elements(self.inside(start))?),
            Atom::Lambda => ExprKind::Lambda(self.nested_dearly(|reader| reader.lambda(start))?.into()),
            Atom::Statements => ExprKind::Block(self.inner_block(self.inside(start + 1))?),
            Atom::Query => match (self.kind(start), self.template_argument(self.inside(start + 1))?) {
                (Kind::SizeOf, operand) => ExprKind::SizeOf(Box::new(operand)),
                (Kind::AlignOf, operand) => ExprKind::AlignOf(Box::new(operand)),
                (_, operand) => ExprKind::Other(vec![self.as_expr(operand, self.inside(start + 1))]),
            },
            Atom::New => self.new_expression(extent)?,
            Atom::Throw => {
                ExprKind::Throw(self.nested_dearly(|reader| reader.optional_expr(start + 1..extent.end))?.map(Box::new))
            }
            Atom::Opaque => match self.kind(start) {
                Kind::SizeOf => {
                    let pack = Expr { kind: ExprKind::Expansion(Box::new(self.expr(self.inside(start + 2))?)), loc };
                    ExprKind::SizeOf(Box::new(TemplateArg::Expr(pack)))
                }
                Kind::Requires => self.nested_dearly(|reader| reader.requirements(extent)).unwrap_or(OPAQUE),
                _ => OPAQUE,
            },
        };
        Some(Expr { kind, loc })
    }

    fn inner_block(&mut self, extent: Extent) -> Option<Block> {
        self.nested_dearly(|reader| Some(reader.block(extent)))
    }

    fn literal(&self, at: usize) -> Option<ExprKind> {
        match (self.kind(at), self.text(at).as_str()) {
            (Kind::Number, text) => literal::number(text),
            (Kind::Char, text) => literal::character(text),
            (_, "true") => Some(ExprKind::Bool(true)),
            (_, "false") => Some(ExprKind::Bool(false)),
            (_, "this") => Some(ExprKind::This),
            _ => Some(ExprKind::Int(0, None)),
        }
    }

    fn construction(&mut self, start: usize, open: usize) -> Option<ExprKind> {
        let ty = Box::new(self.type_id(start..open)?);
        let mut arguments = self.arguments(open)?;
        let is_cast = self.kind(start) == Kind::Builtin && self.kind(open) == Kind::LParen && arguments.len() == 1;
        Some(if is_cast { ExprKind::Cast(ty, Box::new(arguments.pop()?)) } else { ExprKind::Construct(ty, arguments) })
    }

    fn new_expression(&mut self, extent: Extent) -> Option<ExprKind> {
        let (ty, _) = self.new_parts(extent.start);
        let first = self.skip(extent.start, Kind::Scope) + 1;
        let initializer = self.skip(ty.end.min(extent.end - 1), Kind::RParen).max(ty.end);
        let arguments = if initializer < extent.end { self.arguments(initializer)? } else { Vec::new() };
        let has_placement = ty.start > first + 1;
        let kind = ExprKind::New(Box::new(self.type_id(ty)?), arguments);
        if !has_placement {
            return Some(kind);
        }
        let mut operands = self.arguments(first)?;
        operands.push(Expr { kind, loc: self.loc(extent) });
        Some(ExprKind::Other(operands))
    }

    /// A type where the tree has room only for an expression.
    fn as_expr(&self, operand: TemplateArg, extent: Extent) -> Expr {
        match operand {
            TemplateArg::Expr(expr) => expr,
            TemplateArg::Type(ty) => {
                Expr { kind: ExprKind::Construct(Box::new(ty), Vec::new()), loc: self.loc(extent) }
            }
        }
    }

    pub(super) fn opaque(&self, extent: Extent) -> Expr {
        Expr { kind: OPAQUE, loc: self.loc(extent) }
    }

    pub(super) fn is_table(&self, open: usize) -> bool {
        let (mut literals, mut depth) = (0, 0);
        for at in self.inside(open) {
            match self.kind(at) {
                Kind::Number | Kind::Char | Kind::String => literals += 1,
                Kind::LBrace if depth < MAX_TABLE_DEPTH => depth += 1,
                Kind::RBrace => depth -= 1,
                Kind::Comma | Kind::Binary(_) | Kind::LParen | Kind::RParen | Kind::Builtin => {}
                _ => return false,
            }
        }
        literals > MAX_LITERALS && !self.keeps_tables
    }

    /// What the parentheses or braces of an initialiser hold.
    pub(super) fn arguments(&mut self, open: usize) -> Option<Vec<Expr>> {
        if self.kind(open) == Kind::LBrace && self.is_table(open) {
            return Some(vec![self.opaque(open..self.after(open))]);
        }
        self.elements(self.inside(open))
    }

    pub(super) fn elements(&mut self, list: Extent) -> Option<Vec<Expr>> {
        let elements = self.split(list.clone(), Context::Expression(list.end));
        elements.into_iter().map(|element| self.element(element)).collect()
    }

    /// An expression, which may be designated or expanded.
    pub(super) fn element(&mut self, extent: Extent) -> Option<Expr> {
        let Extent { start, end } = extent;
        let equals = || self.find(start..end, EQUALS).filter(|&at| self.kind(at - 1) != Kind::Ellipsis);
        let kind = match self.kind(start) {
            _ if end > start + 1 && self.kind(end - 1) == Kind::Ellipsis => {
                ExprKind::Expansion(Box::new(self.expr(start..end - 1)?))
            }
            Kind::Dot => {
                let value = equals().map_or(start + 2, |at| at + 1);
                ExprKind::Designated(self.ident(start + 1), Box::new(self.expr(value..end)?))
            }
            Kind::Name if self.kind(start + 1) == Kind::Colon => {
                ExprKind::Designated(self.ident(start), Box::new(self.expr(start + 2..end)?))
            }
            Kind::LBracket if self.kind(self.after(start)) == EQUALS => {
                ExprKind::Other(vec![self.expr(self.inside(start))?, self.expr(self.after(start) + 1..end)?])
            }
            _ => return self.expr(extent),
        };
        Some(Expr { kind, loc: self.loc(start..end) })
    }

    /// The arguments of a call, or of an unknown macro, which takes anything.
    pub(super) fn loose_arguments(&mut self, list: Extent) -> Option<Vec<Expr>> {
        let arguments = self.split(list.clone(), Context::Expression(list.end));
        arguments.into_iter().map(|argument| self.loose_argument(argument)).collect()
    }

    fn loose_argument(&mut self, extent: Extent) -> Option<Expr> {
        let is_braced = self.is_group(&extent, Kind::LBrace)
            || (self.is_group(&extent, Kind::LParen) && self.holds_statements(self.inside(extent.start)));
        let body = if is_braced { self.inside(extent.start) } else { extent.clone() };
        let first = self.kind(extent.start);
        let is_operator = matches!(first, Kind::Binary(_) | Kind::Assign(_) | Kind::Less | Kind::Greater);
        let kind = if extent.is_empty() || (is_operator && extent.len() == 1) {
            OPAQUE
        } else if self.find(body.clone(), Kind::Jump).is_some() {
            // Only the macro knows whether the jump is taken.
            let (condition, loc) = (self.opaque(extent.clone()), self.loc(extent.clone()));
            let then = Box::new(Stmt { kind: StmtKind::Block(self.inner_block(body)?), loc });
            let kind = StmtKind::If { condition, is_constexpr: false, then, otherwise: None };
            ExprKind::Block(vec![Stmt { kind, loc }])
        } else if self.holds_statements(body.clone()) {
            ExprKind::Block(self.inner_block(body)?)
        } else if self.is_type_argument(extent.clone()) {
            let ty = TemplateArg::Type(self.type_id(extent.clone())?);
            ExprKind::Other(vec![self.as_expr(ty, extent.clone())])
        } else if self.starts_type_only(extent.start) || (first == Kind::Name && self.kind(extent.start + 1) == first) {
            ExprKind::Block(self.inner_block(body)?)
        } else {
            return self.element(extent);
        };
        Some(Expr { kind, loc: self.loc(extent) })
    }

    /// Whether an argument is a type that cannot pass for a name.
    fn is_type_argument(&self, extent: Extent) -> bool {
        (self.kind(extent.start).is_specifier() || self.kind(extent.end - 1).is_pointer())
            && self.is_type(extent) == Some(true)
    }
}
