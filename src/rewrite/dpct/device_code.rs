//! Atomics, sub-group shuffles and math.

use super::call::{Arg, Call};
use super::rewrite::{Rewrite, Text, text};
use super::types::{Number, Ty};
use super::walk::{Parent, Walker};
use crate::syntax::ast::{ExprKind, StmtKind};

const SHUFFLE: &str = "Use SYCL's own shuffle, with the same result in the edge lanes";
const ALL_LANES: &str =
    "check that the whole sub-group makes this call: SYCLomatic writes a full mask for `__activemask()` too";

impl<'a> Walker<'a> {
    pub fn device_code_call(&self, call: &Call<'a>) -> Option<Rewrite> {
        let (text, title) = if let Some(operation) = call.name.strip_prefix("atomic_") {
            (self.shielded(call, self.atomic(call, operation)?), "Use `sycl::atomic_ref`")
        } else if let ("ffs", &[ty], [value]) = (call.name, &call.template[..], &call.args[..]) {
            let zeros = text!["sycl::ctz(static_cast<", ty, ">(", value.span, "))"];
            (first_set_bit(zeros, text!["(8 * sizeof(", ty, ") + 1)"]), "Call SYCL's own function")
        } else if !call.template.is_empty() {
            return None;
        } else if let Some(name) = call.name.strip_prefix("experimental::").filter(|it| it.contains("_sub_group")) {
            let (mask, rest) = call.args.split_first()?;
            if !matches!(mask.expr.kind, ExprKind::Int(0xffff_ffff, _)) {
                return self.refuse("its mask may leave lanes out, and a SYCL shuffle needs the whole sub-group");
            }
            return Some(Rewrite::new(call.span(), self.shuffle(call, name, rest)?, SHUFFLE).reviewed(ALL_LANES));
        } else if call.name.contains("_sub_group") {
            (self.shuffle(call, call.name, &call.args)?, SHUFFLE)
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
            (_, [value, order]) if is_method && is_default_order(order) => {
                text![reference(order.span.into()), "(", target, format!(").{operation}("), value.span, ")"]
            }
            // The result is the old value, as from `atomicCAS`. dpct's orders default to relaxed here.
            ("compare_exchange_strong", [expected, desired]) => {
                let [place, old, new] = ["target", "old", "desired"].map(|name| self.fresh(name, call.span()));
                text![
                    format!("[](auto &{place}, "),
                    &element,
                    format!(" {old}, "),
                    &element,
                    format!(" {new}) {{ "),
                    reference("sycl::memory_order::relaxed".into()),
                    format!("({place}).compare_exchange_strong({old}, {new}); return {old}; }}("),
                    target,
                    ", ",
                    expected.span.to(desired.span),
                    ")",
                ]
            }
            ("fetch_compare_inc" | "fetch_compare_dec", [limit]) => {
                let [place, bound, counter, old] =
                    ["target", "bound", "counter", "old"].map(|name| self.fresh(name, call.span()));
                let next = if operation.ends_with("inc") {
                    format!("{old} >= {bound} ? 0 : {old} + 1")
                } else {
                    format!("{old} == 0 || {old} > {bound} ? {bound} : {old} - 1")
                };
                text![
                    format!("[](unsigned int &{place}, unsigned int {bound}) {{ "),
                    plain,
                    format!(" {counter}({place}); unsigned int {old} = {counter}.load(); "),
                    format!("while (!{counter}.compare_exchange_strong({old}, {next})) {{}} return {old}; }}("),
                    target,
                    ", ",
                    limit.span,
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
        if may_be_half {
            return self.refuse("`sycl::atomic_ref` takes no `half2`");
        }
        // C++17 has no lambda in `decltype`, and an atomic in the address may become one.
        known.map(Text::from).or_else(|| (!holds_atomic(call, pointer)).then(deduced))
    }

    fn math(&self, call: &Call<'a>) -> Option<Text> {
        if !matches!(call.name, "min" | "max" | "clamp" | "pow" | "isnan" | "ffs") {
            return None;
        }
        let Some(types) = call.args.iter().map(|arg| self.value(arg.expr).number()).collect::<Option<Vec<_>>>() else {
            return self.refuse("the types of its arguments are not known, or not the same in every build");
        };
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
            // `long` and `long long` are two types, which overloads and templates tell apart.
            ("min" | "max", [_, _]) | ("clamp", [_, _, _]) if common.exact().is_none() && self.is_type_observed(0) => {
                let [first, second] = [0, 1].map(|position| self.pure(&call.args[position]).map(Arg::operand));
                let sum = text![first?, " + ", second?];
                let cast = |arg: &Arg| text!["static_cast<decltype(", &sum, ")>(", arg.span, ")"];
                (common != Number::Short).then_some(())?;
                text![format!("sycl::{}(", call.name), Text::joined(call.args.iter().map(cast), ", "), ")"]
            }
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

    /// Whether the code that far up may depend on the very type of a value, and not only on its width.
    fn is_type_observed(&self, up: usize) -> bool {
        match self.parent(up) {
            Parent::Variable(variable) => self.written(&variable.ty).number().is_none(),
            Parent::Stmt(stmt) => {
                matches!(stmt.kind, StmtKind::Return(_))
                    && self.function.is_none_or(|function| self.written(&function.result).number().is_none())
            }
            Parent::Expr(parent) => match &parent.kind {
                ExprKind::Assign(..) | ExprKind::Index(..) | ExprKind::Cast(..) => false,
                ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Conditional(..) => self.is_type_observed(up + 1),
                _ => true,
            },
            Parent::Other => true,
        }
    }

    /// dpct shuffles within segments, and a lane whose source lies outside its segment keeps its own value.
    fn shuffle(&self, call: &Call<'a>, name: &str, args: &[Arg<'a>]) -> Option<Text> {
        let [group, value, offset, rest @ ..] = args else { return None };
        let (width, fixed_width): (Text, _) = match rest {
            [] => ("32".into(), Some(32)),
            [width] => (self.pure(width)?.operand(), literal(width).filter(|width| width.count_ones() == 1)),
            _ => return None,
        };
        let lane = text![self.pure(group)?.operand(), ".get_local_linear_id()"];
        // dpct takes a lane as an `int`, and a distance or a mask as an `unsigned int`.
        let by = match (name, self.value(offset.expr).number()) {
            _ if literal(offset).is_some_and(|value| i32::try_from(value).is_ok()) => offset.operand(),
            ("select_from_sub_group", Some(Number::Short | Number::Int)) => offset.operand(),
            ("select_from_sub_group", _) => text!["static_cast<int>(", offset.span, ")"],
            ("shift_sub_group_left" | "shift_sub_group_right", Some(Number::Int)) | (_, Some(Number::Unsigned)) => {
                offset.operand()
            }
            _ => text!["static_cast<unsigned int>(", offset.span, ")"],
        };
        let start = text![&lane, " / ", &width, " * ", &width];
        let within = text![&lane, " % ", &width];
        let operands = group.span.to(value.span);
        let source = match name {
            "select_from_sub_group" => text![start, " + ", by, " % ", &width],
            _ if self.pure(offset).is_none() => return None,
            "shift_sub_group_left" => text![&lane, " + (", within, " + ", &by, " < ", &width, " ? ", &by, " : 0)"],
            "shift_sub_group_right" => text![&lane, " - (", within, " >= ", &by, " ? ", &by, " : 0)"],
            "permute_sub_group_by_xor" => match (literal(offset), fixed_width) {
                (Some(mask), Some(width)) if mask < width && call.file.directive(call.first).is_none() => {
                    return Some(text!["sycl::permute_group_by_xor(", group.span.to(offset.span), ")"]);
                }
                (_, Some(_)) => text![&lane, " ^ (", &by, " < ", &width, " ? ", &by, " : 0)"],
                _ => {
                    text![
                        "(", &within, " ^ ", &by, ") < ", &width, " ? ", start, " + (", &within, " ^ ", &by, ") : ",
                        lane
                    ]
                }
            },
            _ => return None,
        };
        Some(text!["sycl::select_from_group(", operands, ", ", source, ")"])
    }
}

/// The orders that dpct takes as an argument.
fn is_default_order(order: &Arg) -> bool {
    let is_listed = |name: &str| ["relaxed", "acq_rel", "seq_cst"].iter().any(|order| name.ends_with(order));
    matches!(&order.expr.kind, ExprKind::Name(path) if path.segments.len() > 1 && is_listed(&path.unqualified()))
}

fn holds_atomic(call: &Call, pointer: Arg) -> bool {
    call.file.positions_in(pointer.span).any(|at| call.file.text(at).starts_with("atomic_"))
}

/// With no bit set, `ctz` gives the width, which `modulus` turns into 0.
fn first_set_bit(zeros: Text, modulus: Text) -> Text {
    text!["static_cast<int>((", zeros, " + 1) % ", modulus, ")"]
}

/// A number that is written out, and so is the same in every build.
fn literal(arg: &Arg) -> Option<i64> {
    let ExprKind::Int(value, _) = arg.expr.kind else { return None };
    (arg.expr.loc.spelling == arg.span).then_some(value)
}
