//! `#if` expressions, kept as trees in which unknown feature macros are variables.

use std::rc::Rc;

use super::TokenKind;
use super::lexed::PpToken;
use super::macros::closing_parenthesis;
use crate::limits::MAX_CONDITION_TOKENS;
use crate::source::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub value: i64,
    unsigned: bool,
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number { value, unsigned: false }
    }
}

impl From<bool> for Number {
    fn from(truth: bool) -> Number {
        i64::from(truth).into()
    }
}

#[derive(Debug)]
pub enum Condition {
    Constant(Number),
    /// The value of an unknown macro.
    Value(Symbol),
    /// Whether an unknown macro is defined.
    Defined(Symbol),
    Unary(&'static str, Rc<Condition>),
    Binary(&'static str, Rc<Condition>, Rc<Condition>),
    Choice(Rc<Condition>, Rc<Condition>, Rc<Condition>),
}

/// A macro's value, `Some(None)` if it is undefined, or `None` if that is still open.
pub type Lookup<'a> = &'a dyn Fn(Symbol) -> Option<Option<i64>>;

impl Condition {
    pub fn constant(truth: bool) -> Rc<Condition> {
        Rc::new(Condition::Constant(truth.into()))
    }

    pub fn negated(operand: &Rc<Condition>) -> Rc<Condition> {
        Condition::Unary("!", Rc::clone(operand)).folded()
    }

    pub fn both(left: &Rc<Condition>, right: &Rc<Condition>) -> Rc<Condition> {
        match (left.as_constant(), right.as_constant()) {
            (Some(true), _) => Rc::clone(right),
            (_, Some(true)) => Rc::clone(left),
            _ => Condition::Binary("&&", Rc::clone(left), Rc::clone(right)).folded(),
        }
    }

    pub fn as_constant(&self) -> Option<bool> {
        match self {
            Condition::Constant(number) => Some(number.value != 0),
            _ => None,
        }
    }

    /// A constant, if its operands' being constant makes it one.
    fn folded(self) -> Rc<Condition> {
        let shallow = |operand: &Condition| match operand {
            Condition::Constant(number) => Some(*number),
            _ => None,
        };
        Rc::new(self.apply(&shallow).map_or(self, Condition::Constant))
    }

    pub fn holds(&self, lookup: Lookup) -> Option<bool> {
        self.evaluate(lookup).map(|number| number.value != 0)
    }

    fn evaluate(&self, lookup: Lookup) -> Option<Number> {
        match self {
            Condition::Value(name) => Some(lookup(*name)?.unwrap_or(0).into()),
            Condition::Defined(name) => Some(lookup(*name)?.is_some().into()),
            _ => self.apply(&|operand| operand.evaluate(lookup)),
        }
    }

    fn apply(&self, value: &dyn Fn(&Condition) -> Option<Number>) -> Option<Number> {
        match self {
            Condition::Constant(number) => Some(*number),
            Condition::Value(_) | Condition::Defined(_) => None,
            Condition::Unary(operator, operand) => value(operand).map(|number| unary(operator, number)),
            Condition::Binary(operator @ ("&&" | "||"), left, right) => {
                let decisive = *operator == "||";
                let truths = [left, right].map(|operand| value(operand).map(|number| number.value != 0));
                if truths.contains(&Some(decisive)) {
                    Some(decisive.into())
                } else {
                    truths[0].and(truths[1]).map(Into::into)
                }
            }
            Condition::Binary(operator, left, right) => Some(binary(operator, value(left)?, value(right)?)),
            Condition::Choice(test, then, otherwise) => value(if value(test)?.value != 0 { then } else { otherwise }),
        }
    }

    /// Visits every node, parents first.
    pub fn visit(&self, visitor: &mut dyn FnMut(&Condition)) {
        visitor(self);
        match self {
            Condition::Unary(_, operand) => operand.visit(visitor),
            Condition::Binary(_, left, right) => [left, right].iter().for_each(|operand| operand.visit(visitor)),
            Condition::Choice(a, b, c) => [a, b, c].iter().for_each(|operand| operand.visit(visitor)),
            _ => {}
        }
    }

    /// Reads a macro-expanded line, in which `defined` is left only before unknown macros.
    pub fn parse(tokens: &[PpToken], is_unknown: &dyn Fn(Symbol) -> bool) -> Option<Rc<Condition>> {
        let mut parser =
            Parser { rest: Some(tokens).filter(|tokens| tokens.len() <= MAX_CONDITION_TOKENS)?, is_unknown };
        parser.choice().filter(|_| parser.rest.is_empty())
    }
}

fn unary(operator: &str, operand: Number) -> Number {
    match operator {
        "!" => (operand.value == 0).into(),
        "~" => Number { value: !operand.value, ..operand },
        "-" => Number { value: operand.value.wrapping_neg(), ..operand },
        _ => operand,
    }
}

fn binary(operator: &str, left: Number, right: Number) -> Number {
    let unsigned = left.unsigned || (right.unsigned && !matches!(operator, "<<" | ">>"));
    let widen = |number: Number| if unsigned { i128::from(number.value as u64) } else { i128::from(number.value) };
    let (a, b) = (widen(left), widen(right));
    let value = match operator {
        "==" => return (a == b).into(),
        "!=" => return (a != b).into(),
        "<" => return (a < b).into(),
        ">" => return (a > b).into(),
        "<=" => return (a <= b).into(),
        ">=" => return (a >= b).into(),
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b).unwrap_or(0),
        "%" => a.checked_rem(b).unwrap_or(0),
        "<<" => a << b.clamp(0, 64),
        ">>" => a >> b.clamp(0, 64),
        "&" => a & b,
        "|" => a | b,
        _ => a ^ b,
    };
    Number { value: value as i64, unsigned }
}

/// Binary operators, loosest first.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

struct Parser<'a> {
    rest: &'a [PpToken],
    is_unknown: &'a dyn Fn(Symbol) -> bool,
}

impl Parser<'_> {
    fn peek(&self) -> &'static str {
        match self.rest.first().map_or("", PpToken::text) {
            "and" => "&&",
            "or" => "||",
            "not" => "!",
            "not_eq" => "!=",
            "bitand" => "&",
            "bitor" => "|",
            "xor" => "^",
            "compl" => "~",
            text => text,
        }
    }

    fn take(&mut self) -> Option<PpToken> {
        self.rest.split_off_first().copied()
    }

    fn expect(&mut self, text: &str) -> Option<PpToken> {
        self.take().filter(|token| token.text() == text)
    }

    fn choice(&mut self) -> Option<Rc<Condition>> {
        let test = self.binary(0)?;
        if self.peek() != "?" {
            return Some(test);
        }
        self.take();
        let then = self.choice()?;
        self.expect(":")?;
        Some(Condition::Choice(test, then, self.choice()?).folded())
    }

    fn binary(&mut self, loosest: usize) -> Option<Rc<Condition>> {
        let mut left = self.operand()?;
        loop {
            let operator = self.peek();
            let level = PRECEDENCE.iter().position(|level| level.contains(&operator));
            let Some(level) = level.filter(|level| *level >= loosest) else { return Some(left) };
            self.take();
            left = Condition::Binary(operator, left, self.binary(level + 1)?).folded();
        }
    }

    fn operand(&mut self) -> Option<Rc<Condition>> {
        let (text, token) = (self.peek(), self.take()?.token);
        let condition = match (text, token.kind) {
            ("!" | "~" | "-" | "+", _) => Condition::Unary(text, self.operand()?),
            ("(", _) => return self.choice().filter(|_| self.expect(")").is_some()),
            ("defined", _) => Condition::Defined(self.take()?.token.text),
            ("true" | "false", _) => Condition::Constant((text == "true").into()),
            (_, TokenKind::Number) => Condition::Constant(integer(text)?),
            (_, TokenKind::Char) => Condition::Constant(character(text)?.into()),
            (_, TokenKind::Word) => {
                // A function-like macro from a missing header: its arguments cannot be judged.
                if let Some(close) = closing_parenthesis(self.rest) {
                    self.rest = &self.rest[close + 1..];
                }
                if (self.is_unknown)(token.text) { Condition::Value(token.text) } else { Condition::Constant(0.into()) }
            }
            _ => return None,
        };
        Some(condition.folded())
    }
}

fn integer(text: &str) -> Option<Number> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l', 'z']);
    let value = match digits.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2),
        _ => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value = value.ok()? as i64;
    Some(Number { value, unsigned: value < 0 || text.contains('u') })
}

fn character(literal: &str) -> Option<i64> {
    let inner = literal.split_once('\'')?.1.strip_suffix('\'')?;
    let Some(escape) = inner.strip_prefix('\\') else { return inner.chars().next().map(|c| c as i64) };
    match escape.split_at_checked(1)? {
        ("n", _) => Some(10),
        ("t", _) => Some(9),
        ("r", _) => Some(13),
        ("x", digits) => i64::from_str_radix(digits, 16).ok(),
        _ => i64::from_str_radix(escape, 8).ok().or(escape.chars().next().map(|c| c as i64)),
    }
}
