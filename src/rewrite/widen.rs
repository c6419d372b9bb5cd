//! The edits that make an index 64 bits wide.

use super::tokens::{outer_tokens, tokens};
use crate::advisory::{Edit, Fix};
use crate::checks::kernel::arithmetic::{Site, Wrap};
use crate::source::{Sources, Span, line_start};
use crate::syntax::ast::Ident;
use std::sync::Arc;

/// Casts the first factor of each product, and widens the variables that hold the results.
pub fn widen(sources: &Sources, sites: &[&Site]) -> Option<Arc<Fix>> {
    let mut edits: Vec<Edit> = Vec::new();
    for (position, site) in sites.iter().enumerate() {
        let Some(own) = edits_for(sources, site) else {
            if position == 0 {
                return None;
            }
            continue;
        };
        for edit in own {
            if !edits.iter().any(|known| known.span.overlaps(edit.span)) {
                edits.push(edit);
            }
        }
    }
    let review = "check that what takes the result accepts 64 bits; such arithmetic is slower on GPUs".to_owned();
    Some(Arc::new(Fix::new("Compute it in 64 bits", Some(review), edits)))
}

fn edits_for(sources: &Sources, site: &Site) -> Option<Vec<Edit>> {
    if site.loc.macro_body().is_some() {
        return None;
    }
    let mut edits = Vec::new();
    for holder in &site.holders {
        edits.extend(redeclare(sources, holder)?);
    }
    let (whole, file) = (site.loc.site, sources.file(site.loc.site.file));
    match site.wrap {
        Wrap::Product => {
            let outer: Vec<_> = outer_tokens(&file.text, whole).take_while(|(_, span)| whole.contains(*span)).collect();
            // The product of a compound assignment has no factor to cast.
            let operator = outer.iter().skip(1).position(|(text, _)| matches!(*text, "*" | "/" | "%" | "<<"))?;
            let factor = Span { end: outer[operator].1.end, ..whole };
            let text = &file.text[factor.start as usize..factor.end as usize];
            let text = match outer[..=operator] {
                [("(", _), (")", _)] => format!("static_cast<int64_t>{text}"),
                _ if outer.iter().any(|(text, _)| matches!(*text, "*=" | "<<=" | "<")) => return None,
                _ => format!("static_cast<int64_t>({text})"),
            };
            edits.push(Edit { span: factor, text });
            Some(edits)
        }
        // Only a variable that the value initialises can be widened in one place.
        Wrap::Narrowing => {
            let name = site.holders.last()?.loc.site;
            let between = file.text.get(name.end as usize..whole.start as usize).filter(|_| name.file == whole.file)?;
            let is_cast = tokens(&file.text[whole.start as usize..whole.end as usize], whole.file)
                .iter()
                .any(|(text, _)| is_narrow_type(text));
            (between.trim() == "=" && !is_cast && !edits.is_empty()).then_some(edits)
        }
        Wrap::Sum | Wrap::Range => None,
    }
}

fn is_narrow_type(name: &str) -> bool {
    matches!(name, "int" | "unsigned" | "uint" | "int32_t" | "uint32_t")
}

/// The edit that gives a local variable 64 bits, if it needs one. `None` if it is not declared at this place.
fn redeclare(sources: &Sources, variable: &Ident) -> Option<Option<Edit>> {
    let name = Some(variable.loc.site).filter(|_| variable.loc.macro_body().is_none())?;
    let text = &sources.file(name.file).text;
    let line = line_start(text, name.start as usize);
    let before = tokens(&text[line..name.start as usize], name.file);
    let is_initialised = text[name.end as usize..].trim_start().starts_with('=');
    let (from, to) = match before[..] {
        _ if !is_initialised => return None,
        [.., ("auto" | "size_t" | "int64_t" | "uint64_t" | "long", _)] => return Some(None),
        [.., ("unsigned" | "signed", from), ("int", to)] => (from, to),
        [.., (ty, only)] if is_narrow_type(ty) => (only, only),
        _ => return None,
    };
    let span = Span { start: from.start + line as u32, end: to.end + line as u32, ..name };
    Some(Some(Edit { span, text: "int64_t".to_owned() }))
}
