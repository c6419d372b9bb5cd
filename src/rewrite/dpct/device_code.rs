//! Atomics, sub-group shuffles and math.

use super::call::{Arg, Call};
use super::rewrite::{Rewrite, Text, text};
use super::types::{Number, Ty};
use super::walk::Walker;
use crate::syntax::ast::ExprKind;

impl Walker<'_> {
    pub fn device_code_call(&self, call: &Call) -> Option<Rewrite> {
        let (text, title) = if let Some(operation) = call.name.strip_prefix("atomic_") {
            (self.shielded(call, self.atomic(call, operation)?), "Use `sycl::atomic_ref`")
        } else if let ("ffs", &[ty], [value]) = (call.name, &call.template[..], &call.args[..]) {
            let zeros = text!["sycl::ctz(static_cast<", ty, ">(", value.span, "))"];
            (first_set_bit(zeros, text!["(8 * sizeof(", ty, ") + 1)"]), "Call SYCL's own function")
        } else if !call.template.is_empty() {
            return None;
        } else if call.name.contains("_sub_group") {
            (shuffle(call)?, "Use SYCL's own shuffle, with the same result in the edge lanes")
        } else {
            (self.math(call)?, "Call SYCL's own function")
        };
        Some(Rewrite::new(call.span(), text, title))
    }

    fn atomic(&self, call: &Call, operation: &str) -> Option<Text> {
        let (&pointer, operands) = call.args.split_first()?;
        // The list starts with the type or with the address space.
        let (element, settings) = match call.template_args().first().map(|first| self.template_arg(first)) {
            None | Some(Ty::Constant) => (self.pointee(call, pointer)?, &call.template[..]),
            Some(Ty::External(name)) if name.ends_with("_space") => (self.pointee(call, pointer)?, &call.template[..]),
            Some(Ty::Number(_) | Ty::Parameter(_)) => {
                call.template.split_first().map(|(&ty, rest)| (ty.into(), rest))?
            }
            _ => return None,
        };
        let setting =
            |position: usize, default: &str| settings.get(position).map_or(default.into(), |&span| span.into());
        let space: Text = setting(0, "sycl::access::address_space::global_space");
        let scope = setting(2, "sycl::memory_scope::device");
        let reference =
            |order: Text| text!["sycl::atomic_ref<", &element, ", ", order, ", ", &scope, ", ", &space, ">"];
        let plain = reference(setting(1, "sycl::memory_order::relaxed"));
        let target = call.target(pointer);
        let is_method =
            matches!(operation.strip_prefix("fetch_"), Some("add" | "sub" | "and" | "or" | "xor" | "min" | "max"))
                || operation == "exchange";
        Some(match (operation, operands) {
            (_, [value]) if is_method => text![plain, "(", target, format!(").{operation}("), value.span, ")"],
            (_, [value, order]) if is_method && call.file.slice(order.span).starts_with("sycl::memory_order") => {
                text![reference(order.span.into()), "(", target, format!(").{operation}("), value.span, ")"]
            }
            // The result is the old value, as from `atomicCAS`. dpct's orders default to relaxed here.
            ("compare_exchange_strong", [expected, desired]) => text![
                "[](auto &target, ",
                &element,
                " old, ",
                &element,
                " desired) { ",
                reference("sycl::memory_order::relaxed".into()),
                "(target).compare_exchange_strong(old, desired); return old; }(",
                target,
                ", ",
                expected.span.to(desired.span),
                ")",
            ],
            ("fetch_compare_inc" | "fetch_compare_dec", [bound]) => {
                let is_up = operation.ends_with("inc");
                let next =
                    if is_up { "old >= bound ? 0 : old + 1" } else { "old == 0 || old > bound ? bound : old - 1" };
                text![
                    "[](unsigned int &target, unsigned int bound) { ",
                    plain,
                    " counter(target); unsigned int old = counter.load(); ",
                    format!("while (!counter.compare_exchange_strong(old, {next})) {{}} return old; }}("),
                    target,
                    ", ",
                    bound.span,
                    ")",
                ]
            }
            _ => return None,
        })
    }

    /// The type that an atomic works on. `atomic_ref` takes no `half2`, which dpct adds by a loop.
    fn pointee(&self, call: &Call, pointer: Arg) -> Option<Text> {
        if call.name.starts_with("atomic_fetch_compare_") {
            return Some("unsigned int".into());
        }
        let element = self.value(pointer.expr).element();
        // A macro may be given pointers of other types elsewhere.
        let known = match element.clone() {
            _ if call.file.directive(call.first).is_some() => None,
            Ty::Number(number) => number.exact(),
            Ty::Parameter(name) => Some(name.as_str()),
            _ => None,
        };
        let may_be_half = element.is("half2") || (element.number().is_none() && call.file.mentions("half2"));
        let deduced = || text!["std::remove_reference_t<decltype(*", pointer.operand(), ")>"];
        (!may_be_half).then(|| known.map_or_else(deduced, Text::from))
    }

    fn math(&self, call: &Call) -> Option<Text> {
        let types: Vec<Number> = call.args.iter().map(|arg| self.value(arg.expr).number()).collect::<Option<_>>()?;
        let common = types.iter().copied().max()?;
        let converted = |position: usize, to: Number| match call.args[position].span {
            span if types[position] == to && to.exact().is_some() => span.into(),
            span => text![format!("static_cast<{}>(", to.holder()), span, ")"],
        };
        let all_as = |function: &str, to: Number| {
            let args = (0..types.len()).map(|position| converted(position, to));
            text![format!("sycl::{function}("), Text::joined(args, ", "), ")"]
        };
        let is_mixed = types.iter().any(|ty| ty.is_floating() != common.is_floating());
        Some(match (call.name, &types[..]) {
            ("min" | "max", [_, _]) if is_mixed || common == Number::Short => return None,
            ("min" | "max", [_, _]) if common.is_floating() => all_as(&format!("f{}", call.name), common),
            ("min" | "max", [_, _]) | ("clamp", [_, _, _]) if common != Number::Short => all_as(call.name, common),
            ("pow", [base, Number::Int]) if base.is_floating() => {
                text!["sycl::pown(", call.args[0].span.to(call.args[1].span), ")"]
            }
            ("pow", [base, _]) => all_as("pow", if base.is_floating() { *base } else { Number::Double }),
            ("isnan", [only]) if only.is_floating() => all_as("isnan", *only),
            ("ffs", [Number::Int | Number::Unsigned]) => first_set_bit(all_as("ctz", common), "33".into()),
            ("ffs", [Number::Long | Number::UnsignedLong]) => first_set_bit(all_as("ctz", common), "65".into()),
            _ => return None,
        })
    }
}

/// With no bit set, `ctz` gives the width, which `modulus` turns into 0.
fn first_set_bit(zeros: Text, modulus: Text) -> Text {
    text!["static_cast<int>((", zeros, " + 1) % ", modulus, ")"]
}

/// dpct shuffles within segments, and a lane whose source lies outside its segment keeps its own value.
fn shuffle(call: &Call) -> Option<Text> {
    let [group, value, offset, rest @ ..] = &call.args[..] else { return None };
    let (width, fixed_width): (Text, _) = match rest {
        [] => ("32".into(), Some(32)),
        [width] => (width.pure()?.operand(), literal(width).filter(|width| width.count_ones() == 1)),
        _ => return None,
    };
    let lane = text![group.pure()?.operand(), ".get_local_linear_id()"];
    let (by, start) = (offset.operand(), text![&lane, " / ", &width, " * ", &width]);
    let within = text![&lane, " % ", &width];
    let operands = group.span.to(value.span);
    let source = match call.name {
        "select_from_sub_group" => text![start, " + ", by, " % ", &width],
        _ if offset.pure().is_none() => return None,
        "shift_sub_group_left" => text![&lane, " + (", within, " + ", &by, " < ", &width, " ? ", &by, " : 0)"],
        "shift_sub_group_right" => text![&lane, " - (", within, " >= ", &by, " ? ", &by, " : 0)"],
        "permute_sub_group_by_xor" => match (literal(offset), fixed_width) {
            (Some(mask), Some(width)) if mask < width && call.file.directive(call.first).is_none() => {
                return Some(text!["sycl::permute_group_by_xor(", group.span.to(offset.span), ")"]);
            }
            (_, Some(_)) => text![&lane, " ^ (", &by, " < ", &width, " ? ", &by, " : 0)"],
            _ => {
                text!["(", &within, " ^ ", &by, ") < ", &width, " ? ", start, " + (", &within, " ^ ", &by, ") : ", lane]
            }
        },
        _ => return None,
    };
    Some(text!["sycl::select_from_group(", operands, ", ", source, ")"])
}

/// A number that is written out, and so is the same in every build.
fn literal(arg: &Arg) -> Option<i64> {
    let ExprKind::Int(value) = arg.expr.kind else { return None };
    (arg.expr.loc.spelling == arg.span).then_some(value)
}
