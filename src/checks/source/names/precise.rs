//! The edits that turn an approximate call into the precise one.
//!
//! The approximate functions convert any number to float. The precise ones are overloaded, and `/` is not
//! even floating, so each argument that is no float is converted in the open.

use super::ty::Ty;
use super::written::{self, List, Spelling, Word, replace};
use crate::advisory::Edit;
use crate::api::math::{Approximation, Family};
use crate::source::{Sources, Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Path};

pub struct Call<'c> {
    pub function: Approximation,
    pub full: &'c [Symbol],
    pub path: &'c Path,
    pub args: &'c [Expr],
    pub types: Vec<Ty>,
    /// A double goes in, and the result is stored in a double.
    pub stays_double: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub edits: Vec<Edit>,
    /// The edits if the arguments are known to be no vectors, as in a call that CUDA made on floats.
    pub on_floats: Option<Vec<Edit>>,
    pub stays_double: bool,
}

pub fn rewrite(sources: &Sources, call: &Call) -> Option<Rewrite> {
    let [edits, on_floats] =
        [false, true].map(|is_scalar| Some(written::fitted(sources, edits(sources, call, is_scalar)?)));
    Some(Rewrite { edits: edits?, on_floats, stays_double: call.stays_double })
}

fn edits(sources: &Sources, call: &Call, is_scalar: bool) -> Option<Vec<Edit>> {
    let written = Spelling::at(sources, call.path.last().ident.loc)?;
    let keeps_types = call.function.family == Family::FastGeometry || call.full.len() > 3 || call.stays_double;
    // No overload mixes a number with a vector.
    let has_number = call.types.iter().any(|ty| matches!(ty, Ty::Int | Ty::Half | Ty::Float | Ty::Double));
    let is_converted = |ty: &Ty| match ty {
        _ if keeps_types => false,
        Ty::Int | Ty::Half | Ty::Double => true,
        Ty::Param(..) | Ty::Element(_) => is_scalar || has_number,
        Ty::Unknown => is_scalar,
        _ => false,
    };
    let converted: Vec<bool> = call.types.iter().map(is_converted).collect();
    let is_operator = matches!(call.function.function, "recip" | "divide");
    // A product with a float widens an integer or a half, and leaves a vector whole.
    let is_widened = |ty: &Ty| ty.is_dependent() && !keeps_types && !is_operator;
    let mut edits = Vec::new();
    if !is_operator {
        let precise = call.function.function.trim_start_matches("fast_");
        edits.push(written::rename(sources, &call.path.segments, call.full, precise)?);
        if !converted.contains(&true) && !call.stays_double && !call.types.iter().any(is_widened) {
            return Some(edits);
        }
    }
    let list = written.arguments().filter(|list| list.items.len() == call.args.len())?;
    for (((words, arg), ty), &is_converted) in list.items.iter().zip(call.args).zip(&call.types).zip(&converted) {
        let (first, last) = (words.first()?, words.last()?);
        if is_converted {
            edits.extend(written::converted(words, "float"));
        } else {
            edits.extend(is_widened(ty).then(|| Edit::before(first.span, "1.0f * ")));
            if (is_operator || is_widened(ty)) && !is_operand(arg, &written) && !is_parenthesised(words, &written) {
                edits.extend([Edit::before(first.span, "("), Edit::after(last.span, ")")]);
            }
        }
        if call.stays_double && matches!(&arg.kind, ExprKind::Cast(..)) {
            edits.extend(float_cast(words).map(|cast| replace(cast, "")));
        }
    }
    if is_operator {
        let is_floating = |(ty, is_converted): (&Ty, &bool)| *is_converted || *ty == Ty::Float || ty.is_object();
        let lead = match call.args {
            [_] if call.stays_double => "1.0 / ",
            [_] => "1.0f / ",
            _ if call.types.iter().zip(&converted).any(is_floating) => "",
            _ => "1.0f * ",
        };
        edits.extend(division(sources, call, &written, &list, lead)?);
    }
    Some(edits)
}

/// Whether an argument binds more tightly than `/`. A macro, or a macro's parameter, may not.
fn is_operand(arg: &Expr, written: &Spelling) -> bool {
    use ExprKind::*;
    !written.in_macro
        && matches!(arg.kind, Int(..) | Float { .. } | Name(_) | Call(..) | Member { .. } | Index(..) | Cast(..))
}

fn is_parenthesised(words: &[Word], written: &Spelling) -> bool {
    let start = Span { end: words[0].span.start, ..words[0].span };
    written.list_after(start, "(").is_some_and(|list| list.close == words[words.len() - 1].span)
}

/// The `(float)`, `static_cast<float>` or `float` that these tokens start with.
fn float_cast(words: &[Word]) -> Option<Span> {
    let forms: [&[&str]; 3] = [&["(", "float", ")"], &["static_cast", "<", "float", ">"], &["float"]];
    let form = forms.iter().find(|form| words.iter().map(|word| &word.text).take(form.len()).eq(**form))?;
    Some(words[0].span.to(words[form.len() - 1].span))
}

/// Turns the call's own tokens into a division.
fn division(sources: &Sources, call: &Call, written: &Spelling, list: &List, lead: &str) -> Option<Vec<Edit>> {
    let mut name = written::name_span(sources, &call.path.segments)?;
    if call.path.global {
        name.start = written.before(name.start).strip_suffix("::")?.len() as u32;
    }
    let before = written.before(name.start);
    let stands_alone = (before.ends_with('=') || before.ends_with("return")) && written.word_after(list.close) == ";";
    let (open, close) = if stands_alone { ("", "") } else { ("(", ")") };
    let mut edits = vec![replace(name.to(list.open), format!("{open}{lead}")), replace(list.close, close)];
    if let ([comma], [_, divisor]) = (&list.commas[..], &list.items[..]) {
        edits.push(replace(*comma, if comma.end == divisor[0].span.start { " / " } else { " /" }));
    }
    Some(edits)
}
