//! Macros, aliases and constants: the uses whose rewrite depends only on the tokens around them.

use super::rewrite::{ERROR_CODES, Family, Rewrite, Text, text};
use super::types::{Number, Ty};
use super::walk::Walker;
use crate::api::dpct::is_code_type;
use crate::api::pattern::matches_any;
use crate::preprocess::Trivia;
use crate::rewrite::written::Written;
use crate::sema::{Entity, ScopeId};
use crate::source::Span;
use crate::syntax::ast::{Expr, Function};

const PROPAGATES: &str = "a failure is now an exception, which ends the program unless it is caught; dpct printed it \
    and gave the code 999. Catch `sycl::exception` wherever the program should carry on";
const FIXED_ARCHITECTURE: &str = "this stood for `__CUDA_ARCH__`, but holds on every device and in host code too. Test \
    `__SYCL_DEVICE_ONLY__` or a device aspect if the branches were meant to differ";
const UNQUALIFIED: &str = "a name that other libraries have too, such as `min` or `pow`, may have come from dpct, and so \
    may one in a branch that was not analysed";
const OVERLOADED: &str = "that code tells dpct's error type from `int`";
const NO_MESSAGE: &str = "dpct's text was a placeholder too. Print `what()` of the caught `sycl::exception`";

impl Walker<'_> {
    pub fn respell_all(&mut self) {
        // `error_code` takes no `int`, so the macro must not give one while that type is left.
        let has_enum = self.uses.values().any(|name| name == "dpct::error_code");
        // A function whose result is deduced may return both the macro's code and one of these.
        let has_constant = self.uses.values().any(|name| name == "dpct::success" || name == "dpct::default_error");
        let mut words = self.input.tokens.iter().map(|token| token.text.as_str());
        let finds_kernels = self.uses.values().any(|name| name == "dpct_kernel_name")
            && words
                .any(|word| matches!(word, "get_kernel_id" | "get_kernel_bundle" | "get_kernel_info" | "has_kernel"));
        for (loc, name) in self.uses.clone() {
            let Some((file, at)) = self.files.token(loc.spelling) else { continue };
            let Some(name) = name.strip_prefix("dpct::") else {
                let rewrite = library_macro(&file, at, &name, self.input.trivia)
                    .or_else(|| kernel_name(&file, at).filter(|_| !finds_kernels));
                let tie = |rewrite: Rewrite| {
                    let is_tied = name == "DPCT_CHECK_ERROR" && (has_enum || has_constant && rewrite.review.is_none());
                    if is_tied { rewrite.with(ERROR_CODES) } else { rewrite }
                };
                rewrite.into_iter().for_each(|rewrite| self.found.add(tie(rewrite)));
                continue;
            };
            let last = at + if file.text(at + 1) == "::" { 2 } else { 0 };
            let first = at - usize::from(file.before(at) == "::");
            if file.text(last) == name && file.before(first) != "using" && file.text(last + 1) != "::" {
                self.pointer_alias(&file, first, last, loc.spelling.head());
                if is_code_type(name) && is_told_from_int(&file, first, last) {
                    self.found.obstruct(loc.spelling, ERROR_CODES, OVERLOADED);
                }
                error_code(&file, first, last).into_iter().for_each(|rewrite| self.found.add(rewrite));
            }
        }
        self.find_overloads_on_error_codes();
    }

    /// `queue_ptr a, b;` declares two pointers, and `const queue_ptr` is a constant pointer.
    fn pointer_alias(&mut self, file: &Written, first: usize, last: usize, place: Span) {
        let pointee = match file.text(last) {
            "queue_ptr" => "sycl::queue",
            "event_ptr" => "sycl::event",
            "device_ptr" => "char",
            _ => return,
        };
        let mut qualifiers = (0..first).rev().take_while(|&at| file.is_word(at) && file.directive(at).is_none());
        let is_const = file.before(first) == "const";
        let is_qualified = qualifiers.any(|at| matches!(file.text(at), "const" | "volatile") && at + 1 != first);
        let later = self.declarators.get(&place).map_or(&[][..], |names| &names[1..]);
        let is_plain =
            |name: &Span| self.files.token(*name).is_some_and(|(file, at)| matches!(file.before(at), "," | "*"));
        let is_shared_const = !later.is_empty() && (is_const || file.text(last + 1) == "const");
        let is_cast = matches!(file.text(last + 1), "(" | "{") && file.text(last + 2) != "*";
        // A macro may put qualifiers and more declarators around the type.
        let ends_macro = file.directive(last).is_some() && file.directive_end(last) == last;
        let is_macro_argument = matches!(file.text(last + 1), "," | ")")
            && file.enclosing_callee(first).is_some_and(|name| self.is_macro(name));
        if is_qualified || is_shared_const || is_cast || ends_macro || is_macro_argument || !later.iter().all(is_plain)
        {
            self.found.refused.insert((place, Some("a `*` there would not mean what the alias does")));
            return;
        }
        let mut span = file.through(first - usize::from(is_const), last);
        let stays_apart = is_const || !(file.is_word(last + 1) || matches!(file.text(last + 1), "*" | "&"));
        if !stays_apart && file.slice(file.between(last, last + 1)) == " " {
            span.end += 1;
        }
        let would_join = file.text(last + 1) == "=" && file.slice(file.between(last, last + 1)).is_empty();
        let star = if is_const {
            "*const"
        } else if would_join {
            "* "
        } else {
            "*"
        };
        let rewrite = Rewrite::new(span, format!("{pointee} {star}"), "Write the pointer type out");
        for &name in later {
            self.found.add(Rewrite { span: name, text: text!["*", name], ..rewrite.clone() });
        }
        self.found.add(rewrite);
    }

    /// An `int` would go to the overload for `int`, where the code went to a template.
    pub fn error_code_arguments(&mut self, overloads: &[(&Function, ScopeId)], args: &[Expr]) {
        let is_generic = |(function, _): &(&Function, ScopeId)| !function.template.is_empty();
        if !overloads.iter().any(is_generic) {
            return;
        }
        for (position, arg) in args.iter().enumerate() {
            let takes_int =
                || self.parameters(overloads, position).iter().any(|(ty, _)| ty.number() == Some(Number::Int));
            let is_code = |name| is_code_type(name) || matches!(name, "success" | "default_error");
            if matches!(self.value(arg), Ty::Dpct(name) if is_code(name)) && takes_int() {
                self.found.obstruct(arg.loc.site, ERROR_CODES, OVERLOADED);
            }
        }
    }

    /// `f(err0)` and `f(int)` would become one function.
    fn find_overloads_on_error_codes(&mut self) {
        let is_code = |ty: &Ty| matches!(ty, Ty::Dpct(name) if is_code_type(name));
        for &(function, scope) in self.index.functions() {
            for position in 0..function.params.len() {
                let ty = |function| self.parameters(&[(function, scope)], position).pop().map(|(ty, _)| ty);
                let Some(own) = ty(function).filter(is_code) else { continue };
                let clashes = self.index.declared(scope, function.name.unqualified()).iter().any(|entity| {
                    matches!(entity, Entity::Function(other, _)
                        if other.params.len() == function.params.len() && ty(other).as_ref() != Some(&own))
                });
                if clashes || function.name.unqualified().starts_with("operator") && self.index.is_namespace(scope) {
                    self.found.obstruct(function.name.loc.site, ERROR_CODES, OVERLOADED);
                }
            }
        }
    }
}

/// Whether the type that these tokens write is caught, or given to a template that may have a case for `int`.
fn is_told_from_int(file: &Written, first: usize, last: usize) -> bool {
    const ALIKE: &str = "static_cast vector array optional atomic future promise pair tuple";
    let is_argument = file.before(first) == "<" || matches!(file.text(last + 1), ">" | ">>");
    is_argument && !matches_any(ALIKE, file.before(first.wrapping_sub(1)))
        || file.before(first) == "enum"
        || file.enclosing_callee(first) == Some("catch")
}

/// Whether a call of this name is rewritten from its tokens.
pub fn is_respelled(name: &str) -> bool {
    is_code_type(name) || name == "get_error_string_dummy"
}

/// For the name that these tokens write.
pub fn error_code(file: &Written, first: usize, last: usize) -> Option<Rewrite> {
    let text = match file.text(last) {
        name if is_code_type(name) => "int",
        "success" => "0",
        "default_error" => "999",
        "get_error_string_dummy" => {
            let is_plain = file.text(last + 1) == "(" && file.text(last + 3) == ")";
            let rewrite = |span| Rewrite::new(span, "\"SYCL error\"", "Write a fixed text").reviewed(NO_MESSAGE);
            return is_plain.then(|| rewrite(file.through(first, last + 3)));
        }
        _ => return None,
    };
    Some(Rewrite::of(Family::ErrorCodes, file.through(first, last), text))
}

/// A using-directive or an alias for the namespace, once nothing is known to come through it.
pub fn idle_namespace(file: &Written, at: usize) -> Option<Rewrite> {
    let first = match [3, 2, 1].map(|back| file.text(at.wrapping_sub(back))) {
        [_, "using", "namespace"] => at - 2,
        ["namespace", _, "="] => at - 3,
        _ => return None,
    };
    let rewrite = || Rewrite::new(file.with_own_lines(first, at + 1), "", "Stop opening dpct's namespace");
    (file.text(at) == "dpct" && file.text(at + 1) == ";").then(|| rewrite().reviewed(UNQUALIFIED))
}

fn library_macro(file: &Written, at: usize, name: &str, trivia: &Trivia) -> Option<Rewrite> {
    let span = file.span(at);
    let is_tested = matches!(file.directive(at), Some("ifdef" | "ifndef"))
        || file.before(at) == "defined"
        || (file.before(at) == "(" && file.before(at - 1) == "defined");
    let plain = |text: &str| Some(Rewrite::new(span, text, "Write out what the macro stands for"));
    match name {
        _ if file.text(at) != name => None,
        "DPCT_COMPATIBILITY_TEMP" => {
            let value = trivia.dpct_architecture.as_deref().unwrap_or("900");
            Some(plain(if is_tested { "SYCL_LANGUAGE_VERSION" } else { value })?.reviewed(FIXED_ARCHITECTURE))
        }
        _ if is_tested => None,
        "DPCT_CHECK_ERROR" => error_check(file, at),
        "DPCT_PI" => plain("3.141592653589793"),
        "DPCT_PI_F" => plain("3.14159274f"),
        "__dpct_inline__" if [file.before(at), file.text(at + 1)].contains(&"inline") => {
            plain("__attribute__((always_inline))")
        }
        "__dpct_inline__" => plain("inline __attribute__((always_inline))"),
        "__dpct_noinline__" => plain("__attribute__((noinline))"),
        // `alignas` refuses a value below the natural alignment.
        "__dpct_align__" if file.text(at + 1) == "(" => {
            let close = file.close(at + 1)?;
            let text = text!["__attribute__((aligned", file.through(at + 1, close), "))"];
            Some(Rewrite { span: file.through(at, close), text, ..plain("")? })
        }
        _ => None,
    }
}

/// Where the code is dropped or goes straight to a checking call, the exception takes its place. Where the program
/// looks at the code, it may recover, so the `try` is kept.
fn error_check(file: &Written, at: usize) -> Option<Rewrite> {
    let close = file.close(at + 1).filter(|&close| file.text(at + 1) == "(" && close > at + 2)?;
    let (span, inner, code) = (file.through(at, close), file.between(at + 1, close), file.through(at + 2, close - 1));
    let is_statement = |first: usize, last: usize| {
        let follows_directive = file.directive(first.wrapping_sub(1)).is_some() && file.directive(first).is_none();
        let starts = follows_directive || matches!(file.before(first), ";" | "{" | "}" | "else" | "do");
        let is_body = file.before(first) == ")" && file.directive(first).is_none();
        (starts || is_body) && file.text(last + 1) == ";"
    };
    let is_checked = file.before(at) == "("
        && file.is_word(at.wrapping_sub(2))
        && file.close(at - 1).is_some_and(|end| is_statement(at - 2, end));
    let is_expression = file.separator(at + 2).is_none_or(|end| file.text(end) != ";");
    let is_assignment = close == at + 5 && file.text(at + 3) == "=";
    let cannot_throw = is_assignment && file.text(at + 4).starts_with(|c: char| c.is_ascii_digit());
    let bare = |text: Text| {
        let rewrite = Rewrite::new(span, text, "Drop `DPCT_CHECK_ERROR`");
        Some(if cannot_throw { rewrite } else { rewrite.reviewed(PROPAGATES) })
    };
    if is_expression && is_statement(at, close) {
        return bare(code.into());
    }
    if is_expression && (is_checked || cannot_throw) {
        return bare(text!["(", inner, ", 0)"]);
    }
    let handler = "catch (const std::exception &error) { std::cerr << error.what() << '\\n'; return 999; }";
    let text = text!["[&] { try { ", code, format!("; return 0; }} {handler} }}()")];
    // `[[` would start an attribute.
    let text = if file.before(at) == "[" { text!["(", text, ")"] } else { text };
    Some(Rewrite::new(span, text, "Write out the `try` that gives the error code"))
}

/// `parallel_for<dpct_kernel_name<...>>`
fn kernel_name(file: &Written, at: usize) -> Option<Rewrite> {
    let is_launch = file.before(at) == "<" && matches!(file.before(at - 1), "parallel_for" | "single_task");
    let close = (is_launch && file.text(at) == "dpct_kernel_name").then(|| file.close(at - 1))??;
    // `x.template parallel_for(...)` needs a list to follow.
    let text = if file.before(at - 2) == "template" { "<>" } else { "" };
    Some(Rewrite::new(file.through(at - 1, close), text, "Leave the kernel unnamed"))
}
