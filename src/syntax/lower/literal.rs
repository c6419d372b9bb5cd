//! The values of literals.

use crate::syntax::ast::{ExprKind, Integer};

/// `None` for a user-defined or malformed literal.
pub fn number(text: &str) -> Option<ExprKind> {
    if let (Ok(value), false) = (text.parse::<i32>(), text.len() > 1 && text.starts_with('0')) {
        return Some(ExprKind::Int(value.into(), Some(Integer { bits: 32, signed: true })));
    }
    let text = text.replace('\'', "").to_ascii_lowercase();
    match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
        (Some(digits), _) if digits.contains('p') => float(digits, hexadecimal_float),
        (Some(digits), _) => integer(digits, 16),
        (_, Some(digits)) => integer(digits, 2),
        _ if text.contains(['.', 'e']) => float(&text, |digits| digits.parse().ok()),
        _ => integer(&text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

/// A literal has the first type that its suffix allows and that holds it. A decimal one is unsigned only by suffix.
fn integer(text: &str, radix: u32) -> Option<ExprKind> {
    let digits = text.trim_end_matches(['u', 'l', 'z']);
    let (value, suffix) = (u64::from_str_radix(digits, radix).ok()?, &text[digits.len()..]);
    let suits = |&(bits, signed): &(u8, bool)| {
        let is_allowed = if suffix.contains('u') { !signed } else { signed || radix != 10 };
        is_allowed
            && (bits == 64 || !suffix.contains(['l', 'z']))
            && u128::from(value) >> (bits - u8::from(signed)) == 0
    };
    let (bits, signed) = [(32, true), (32, false), (64, true)].into_iter().find(suits).unwrap_or((64, false));
    Some(ExprKind::Int(value.cast_signed(), Some(Integer { bits, signed })))
}

fn float(text: &str, parse: impl Fn(&str) -> Option<f64>) -> Option<ExprKind> {
    const SUFFIXES: [(&str, bool); 7] =
        [("bf16", false), ("f16", false), ("f32", false), ("f64", true), ("f", false), ("h", false), ("l", true)];
    let suffixed = SUFFIXES.iter().find_map(|&(suffix, is_double)| Some((text.strip_suffix(suffix)?, is_double)));
    let (digits, is_double) = suffixed.unwrap_or((text, true));
    Some(ExprKind::Float { value: parse(digits)?, is_double })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    Some(digits as f64 * (f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64).exp2())
}

/// `None` for a literal of several characters.
pub fn character(text: &str) -> Option<ExprKind> {
    let body = text.split_once('\'')?.1.strip_suffix('\'')?;
    let value = match body.strip_prefix('\\') {
        Some("a") => 7,
        Some("b") => 8,
        Some("t") => 9,
        Some("n") => 10,
        Some("v") => 11,
        Some("f") => 12,
        Some("r") => 13,
        Some(escape) if escape.starts_with(['x', 'u', 'U']) => u32::from_str_radix(&escape[1..], 16).ok()?,
        Some(escape) => u32::from_str_radix(escape, 8).ok().or(escape.parse::<char>().ok().map(u32::from))?,
        None => body.parse::<char>().ok()?.into(),
    };
    Some(ExprKind::Int(value.into(), Some(Integer { bits: if value < 128 { 8 } else { 32 }, signed: true })))
}
