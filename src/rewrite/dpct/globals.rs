//! `global_memory` and `constant_memory` objects, which become functions that allocate on first use, as they do.

use super::call::{self, Arg, template_arguments};
use super::devices::shared_queue;
use super::rewrite::{Condition, Family, QUEUE, Rewrite, Support, Text, text};
use super::walk::Walker;
use crate::rewrite::written::Written;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Ident, Init, TypeKind, Variable};

impl<'a> Walker<'a> {
    pub fn global_memory(&mut self, variable: &'a Variable) {
        let TypeKind::Named(path) = &variable.ty.kind else { return };
        if matches!(self.dpct_name(path), Some("global_memory" | "constant_memory")) {
            self.offer(self.allocating_function(variable), variable.name.loc.site, QUEUE);
            self.watch(variable.name.name, QUEUE);
        }
    }

    fn allocating_function(&self, variable: &'a Variable) -> Option<Rewrite> {
        let TypeKind::Named(path) = &variable.ty.kind else { return None };
        let (file, first, last) = self.written_path(path).filter(|_| self.index.is_namespace(self.scope))?;
        let (template, name) = template_arguments(&file, last + 1)?;
        let (args, last) = match &variable.init {
            None => (Vec::new(), name),
            Some(Init::Args(args)) => call::arguments(&file, name + 1, args)?,
            Some(Init::Value(_)) => return None,
        };
        let (&[element, rank], "" | ";" | "{" | "}" | "static" | "inline") = (&template[..], before(&file, first))
        else {
            return None;
        };
        if file.text(last + 1) != ";" || file.directive(first).is_some() {
            return None;
        }
        if !args.iter().all(|arg| self.is_constant(arg.expr)) {
            return self.refuse("its size or value is no constant, and would be worked out later than it was");
        }
        let whole = file.through(first, last + 1);
        let [memory, initial_name, allocated, device, guard, copies, lock] =
            ["memory", "initial", "allocated", "device", "guard", "copies", "lock"].map(|it| self.fresh(it, whole));
        // The memory is written once, even if kernels may only read it.
        let element = match file.positions_in(element) {
            tokens if file.text(tokens.start) == "const" && file.text(tokens.end - 1) != "*" => {
                Span { start: file.span(tokens.start + 1).start, ..element }
            }
            _ => element,
        };
        let is_list = |arg: &Arg| matches!(arg.expr.kind, ExprKind::List(_) | ExprKind::Other(_));
        let (count, initial): (Text, Option<Text>) = match (file.slice(rank), &args[..]) {
            ("0", []) => ("1".into(), None),
            ("0", [value]) => ("1".into(), Some(text![format!(" {initial_name} = "), value.span])),
            ("1", [range, values]) if is_list(values) => {
                let length = length_in(&file, range)?;
                (length.into(), Some(text![format!(" {initial_name}["), length, "] = ", values.span]))
            }
            ("1", [count]) if self.value(count.expr).number().is_some() => (count.span.into(), None),
            (_, [first, ..]) if !args.iter().any(is_list) => {
                (text!["sycl::range<", rank, ">(", first.span.to(args[args.len() - 1].span), ").size()"], None)
            }
            _ => return None,
        };
        let linkage = if matches!(file.before(first), "static" | "inline") { "" } else { "inline " };
        let head = text![linkage, element, " *", file.span(name)];
        let allocation = |declarator: &str, queue: Text| {
            let allocate = text![format!("    {declarator}{memory} = sycl::malloc_device<"), element, ">(", &count];
            let copy = initial.as_ref().map_or_else(Text::default, |initial| {
                let copy = format!(".memcpy({memory}, &{initial_name}, sizeof {initial_name}).wait();\n");
                text!["    static const ", element, initial, ";\n    ", &queue, copy]
            });
            text![allocate, ", ", &queue, ");\n", copy]
        };
        let several = text![
            format!("(const sycl::device &{device} = "),
            Support::SelectedDevice,
            format!("()) {{\n  static std::mutex {guard};\n  static std::unordered_map<sycl::device, "),
            element,
            format!(" *> {copies};\n  const std::lock_guard<std::mutex> {lock}({guard});\n"),
            format!("  auto &{memory} = {copies}[{device}];\n  if (!{memory}) {{\n"),
            allocation("", text![Support::SharedQueue, format!("({device})")]),
            format!("  }}\n  return {memory};\n}}"),
        ];
        let one = text![
            format!("() {{\n  static auto *const {allocated} = [] {{\n"),
            allocation("auto *", shared_queue()),
            format!("    return {memory};\n  }}();\n  return {allocated};\n}}"),
        ];
        let text = text![head, Text::when(Condition::SeveralDevices, several, one)];
        Some(Rewrite::of(Family::Queue, whole, text))
    }

    pub fn global_memory_use(&mut self, expr: &'a Expr, name: Ident) {
        let place = name.loc.spelling;
        let rewrite = self.files.token(place).and_then(|(file, at)| {
            let call = self.method_call(expr, &file, at, at)?;
            (call.name == "get_ptr" || call.name == "init" && self.is_discarded(&call)).then_some(())?;
            let device = match call.args[..] {
                [] => "".into(),
                [queue] => {
                    Text::when(Condition::SeveralDevices, text![self.pure(&queue)?.operand(), ".get_device()"], "")
                }
                _ => return None,
            };
            Some(Rewrite::of(Family::Queue, call.span(), text![place, "(", device, ")"]))
        });
        self.offer(rewrite, place, QUEUE);
    }
}

/// The `n` of `sycl::range<1>(n)`. SYCLomatic takes it from an array, so it is a constant.
fn length_in(file: &Written, range: &Arg) -> Option<Span> {
    let ExprKind::Call(_, args) = &range.expr.kind else { return None };
    let open = file.positions_in(range.span).find(|&at| file.text(at) == "(")?;
    let is_constant = |arg: &&Arg| !matches!(arg.expr.kind, ExprKind::Call(..));
    Some(call::arguments(file, open, args)?.0.first().filter(is_constant)?.span)
}

/// The token before a declaration, or none after a directive.
fn before(file: &Written, at: usize) -> &str {
    if file.directive(at.wrapping_sub(1)).is_some() { "" } else { file.before(at) }
}
