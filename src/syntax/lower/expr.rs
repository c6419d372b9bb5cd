//! Expressions, from the tree of their outline.

use crate::limits::MAX_TREE_DEPTH;
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::grammar::{self, Form, Node, Outline};
use crate::syntax::kind::*;
use crate::syntax::scan::{Atom, Piece, Reader, Role, Stop};

impl Reader<'_> {
    pub(super) fn expr(&mut self, extent: Extent) -> Option<Expr> {
        let pieces = self.steer(extent, false).map_err(|stop| self.stop = Some(stop)).ok()?;
        self.outlined(&pieces)
    }

    fn outlined(&mut self, pieces: &[Piece]) -> Option<Expr> {
        if let [Piece { role: Role::Atom(atom), extent, .. }] = pieces {
            return self.nested(|reader| reader.atom(*atom, extent.clone()));
        }
        let Some(tree) = grammar::parse(Outline::Expression, pieces.iter().map(|piece| piece.text)) else {
            // Operands and operators alternate already, so only `?` and `:` can be out of place.
            let unmatched = pieces.iter().rfind(|piece| matches!(piece.text, "?" | ":"));
            let is_deep = pieces.len() > MAX_TREE_DEPTH;
            self.stop = if is_deep { Some(Stop::TooDeep) } else { unmatched.map(|piece| Stop::At(piece.extent.start)) };
            return None;
        };
        self.node(&tree, pieces)
    }

    /// `Some(None)` for an empty extent.
    pub(super) fn optional_expr(&mut self, extent: Extent) -> Option<Option<Expr>> {
        if extent.is_empty() { Some(None) } else { self.expr(extent).map(Some) }
    }

    fn node(&mut self, node: &Node, pieces: &[Piece]) -> Option<Expr> {
        let first = &pieces[node.first];
        if let (Form::Atom, Role::Atom(atom)) = (node.form, first.role) {
            return self.nested(|reader| reader.atom(atom, first.extent.clone()));
        }
        let kind = self.nested(|reader| reader.operation(node, pieces))?;
        Some(Expr { kind, loc: self.loc(first.extent.start..pieces[node.last].extent.end) })
    }

    fn boxed(&mut self, node: &Node, pieces: &[Piece]) -> Option<Box<Expr>> {
        self.node(node, pieces).map(Box::new)
    }

    /// The expressions in the brackets of a call or a subscript.
    fn operands(&mut self, open: usize) -> Option<Vec<Expr>> {
        let Extent { start: mut at, end } = self.inside(open);
        let commas = self.outermost(at..end).filter(|&at| self.kind(at) == Kind::Comma).count();
        let mut exprs = Vec::with_capacity(commas + usize::from(at < end));
        while at < end {
            let pieces = self.steer(at..end, true).map_err(|stop| self.stop = Some(stop)).ok()?;
            at = pieces.last().or_else(|| self.stop_at(at))?.extent.end + 1;
            exprs.push(self.outlined(&pieces)?);
        }
        if exprs.is_empty() || at > end { Some(exprs) } else { self.stop_at(end) }
    }

    fn operation(&mut self, node: &Node, pieces: &[Piece]) -> Option<ExprKind> {
        let (operand, rest) = node.children.split_first()?;
        let left = self.boxed(operand, pieces)?;
        if node.form == Form::Prefix {
            return self.prefix(pieces[node.first].extent.start, left);
        }
        let operator = pieces.get(operand.last + 1)?;
        match (node.form, rest) {
            (Form::Infix | Form::Conditional, [right]) => {
                let dots = [operand, right].map(|side| self.is_fold_dots(&pieces[side.last]));
                let both = infix(self.kind(operator.extent.start), left, self.boxed(right, pieces)?);
                Some(if dots == [false; 2] { both } else { fold(both, dots[1]) })
            }
            (Form::Conditional, [then, otherwise]) => {
                Some(ExprKind::Conditional(left, self.boxed(then, pieces)?, self.boxed(otherwise, pieces)?))
            }
            (Form::Postfix, []) => self.postfix(operator.extent.clone(), left),
            (Form::Call, []) => self.call(operator, left),
            (Form::Index, []) => self.subscript(operator.extent.start, left),
            _ => None,
        }
    }

    fn is_fold_dots(&self, piece: &Piece) -> bool {
        piece.role == Role::Atom(Atom::Opaque) && self.kind(piece.extent.start) == Kind::Ellipsis
    }

    fn prefix(&mut self, at: usize, operand: Box<Expr>) -> Option<ExprKind> {
        let operator = match self.kind(at) {
            PLUS => UnaryOp::Plus,
            MINUS => UnaryOp::Neg,
            STAR => UnaryOp::Deref,
            AMP => UnaryOp::AddressOf,
            Kind::Not => UnaryOp::Not,
            Kind::Tilde => UnaryOp::BitNot,
            Kind::Increment => UnaryOp::PreIncrement,
            Kind::Decrement => UnaryOp::PreDecrement,
            Kind::SizeOf => return Some(ExprKind::SizeOf(Box::new(TemplateArg::Expr(*operand)))),
            Kind::LParen => {
                let ty = Box::new(self.type_id(self.inside(at))?);
                return Some(match operand.kind {
                    ExprKind::List(elements) => ExprKind::Construct(ty, elements),
                    _ => ExprKind::Cast(ty, operand),
                });
            }
            _ => return Some(ExprKind::Other(vec![*operand])),
        };
        Some(ExprKind::Unary(operator, operand))
    }

    fn postfix(&mut self, extent: Extent, base: Box<Expr>) -> Option<ExprKind> {
        Some(match self.kind(extent.start) {
            Kind::Increment => ExprKind::Unary(UnaryOp::PostIncrement, base),
            Kind::Decrement => ExprKind::Unary(UnaryOp::PostDecrement, base),
            kind => {
                let member = Box::new(self.path(extent.start + 1..extent.end)?.segments.pop()?);
                ExprKind::Member { base, member, arrow: kind == Kind::Arrow }
            }
        })
    }

    fn subscript(&mut self, open: usize, base: Box<Expr>) -> Option<ExprKind> {
        let index = match <[Expr; 1]>::try_from(self.operands(open)?) {
            Ok([only]) => only,
            Err(indices) => Expr { kind: ExprKind::List(indices), loc: self.loc(self.inside(open)) },
        };
        Some(ExprKind::Index(base, Box::new(index)))
    }

    fn call(&mut self, call: &Piece, callee: Box<Expr>) -> Option<ExprKind> {
        let start = call.extent.start;
        Some(match call.role {
            Role::Launch(close) => {
                let config = self.elements(start + 2..close)?;
                ExprKind::CudaLaunch { callee, config, args: self.elements(self.inside(close + 3))? }
            }
            Role::LooseArguments => ExprKind::Call(callee, self.loose_arguments(self.inside(start))?),
            _ => ExprKind::Call(callee, self.operands(start)?),
        })
    }
}

/// The fold that an operation with `...` at the end of one side stands for.
fn fold(operation: ExprKind, ends_in_dots: bool) -> ExprKind {
    match operation {
        ExprKind::Binary(op, pattern, _) if ends_in_dots => ExprKind::Fold(op, pattern),
        ExprKind::Binary(op, first, pattern) if matches!(first.kind, ExprKind::Fold(..)) => {
            ExprKind::Binary(op, first, Box::new(Expr { loc: pattern.loc, kind: ExprKind::Fold(op, pattern) }))
        }
        ExprKind::Binary(op, _, pattern) => ExprKind::Fold(op, pattern),
        ExprKind::Assign(_, left, right) => ExprKind::Other(vec![*left, *right]),
        other => other,
    }
}

fn infix(operator: Kind, left: Box<Expr>, right: Box<Expr>) -> ExprKind {
    let operator = match operator {
        Kind::Assign(operator) => return ExprKind::Assign(operator, left, right),
        Kind::Binary(operator) => operator,
        Kind::Less => BinaryOp::Lt,
        Kind::Greater => BinaryOp::Gt,
        Kind::GreaterHalf => BinaryOp::Shr,
        Kind::Comma => BinaryOp::Comma,
        _ => return ExprKind::Other(vec![*left, *right]),
    };
    ExprKind::Binary(operator, left, right)
}
