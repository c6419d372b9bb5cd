//! `wrong-identity`: a reduction or scan whose first value or padding changes its result.

use super::{Context, Rule, group_by, wording};
use crate::advisory::{Advisory, Severity};
use crate::api::numbers::Operator;
use crate::checks::kernel::arithmetic::{Flaw, Role, WrongIdentity};
use crate::ir::term::Num;
use crate::source::Loc;

pub static RULE: Rule = Rule {
    name: "wrong-identity",
    severity: Severity::Error,
    summary: "A reduction or scan that starts from, or pads with, a value that can change its result",
    page: include_str!("wrong_identity.md"),
    check,
};

fn check(cx: &Context) -> Vec<Advisory> {
    let kernels = &cx.facts.kernels;
    let standing = kernels.numbers.identities.iter().filter(|wrong| wrong.entry.is_none_or(|it| kernels.stands(it)));
    group_by(standing, |wrong| wrong.constant.site).iter().map(|all| advise(all[0])).collect()
}

fn advise(wrong: &WrongIdentity) -> Advisory {
    let (operation, identity) = match wrong.operator {
        Operator::Plus => ("sum", "0"),
        Operator::Multiplies => ("product", "1"),
        Operator::Minimum => ("minimum", "`std::numeric_limits<T>::max()`, or infinity"),
        Operator::Maximum => ("maximum", "`std::numeric_limits<T>::lowest()`, or minus infinity"),
        Operator::BitAnd => ("bitwise and", "`~T(0)`"),
        Operator::BitOr => ("bitwise or", "0"),
        Operator::BitXor => ("exclusive or", "0"),
    };
    let uses = match wrong.role {
        Role::Start => "starts from",
        Role::Padding => "is padded with",
        Role::Declared => "is given the identity",
    };
    let value = match wrong.value {
        Num::Float(value) if value.abs() >= 1e9 => {
            format!("the {} value", if value < 0.0 { "lowest" } else { "largest" })
        }
        Num::Float(value) => value.to_string(),
        Num::Int(value) => value.to_string(),
    };
    let effect = match (wrong.flaw, wrong.operator) {
        (Flaw::Absorbs, _) => format!("{value}, which is then its result whatever the data"),
        (Flaw::LeastPositive, Operator::Maximum) => {
            "the least positive value, not the lowest, so it is wrong when all the data is negative".to_owned()
        }
        (Flaw::LeastPositive, _) => "the least positive value, so it is wrong when all the data is positive".to_owned(),
        (Flaw::Counts, Operator::Maximum) => format!("{value}, so it is wrong when all the data is negative"),
        (Flaw::Counts, Operator::Minimum) => format!("{value}, so it is wrong when all the data is positive"),
        (Flaw::Counts, _) => format!("{value}, which goes into its result"),
    };
    // The constant may be a system header's macro, whose definition tells nothing.
    let place = Loc::plain(wrong.constant.site);
    let message = format!("this {operation} {uses} {effect}");
    let mut advisory = RULE.advise(place, "not the identity", message, format!("use {identity}"));
    advisory.witness = wrong.witness.clone();
    advisory.relate(wrong.combined, format!("the {operation} is taken here"));
    wrong.entry.into_iter().for_each(|entry| wording::relate_launch(&mut advisory, entry));
    advisory
}
