//! A quick look at one file, before preprocessing: its includes, its functions, and where it holds SYCL.
//! It sees every branch but `#if 0`, and decides only what is worth preprocessing.

use std::borrow::Cow;
use std::ops::Range;

use super::TokenKind;
use super::lexer::{Class, Lexeme, Lexer};
use crate::api;
use crate::source::Symbol;
use crate::source::library::{self, Library};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// A SYCL or dpct namespace or header.
    Sycl,
    /// Something that a rule reports or follows wherever it stands: native math, dpct, a work-item query.
    Notable,
    /// A sub-group attribute, or a constant that could be a sub-group size.
    Width,
    Collective,
    Launch,
}

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub kind: MarkKind,
    pub start: u32,
    pub end: u32,
}

/// The operand of an `#include`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeaderName {
    pub name: Symbol,
    pub angled: bool,
}

impl HeaderName {
    /// Reads `"name"` or `<name>` from the start of `text`.
    pub fn parse(text: &str) -> Option<HeaderName> {
        let angled = text.starts_with('<');
        let (name, _) = text.strip_prefix(['<', '"'])?.split_once(if angled { '>' } else { '"' })?;
        Some(HeaderName { name: Symbol::from(&name.trim().replace('\\', "/")), angled })
    }
}

#[derive(Debug, Default)]
pub struct Survey {
    /// With their offsets, ascending.
    pub includes: Vec<(u32, HeaderName)>,
    /// Ascending.
    marks: Vec<Mark>,
    /// Bodies of functions and lambdas that query a work-item or call a collective.
    device_bodies: Vec<Range<u32>>,
    /// Unqualified names of the functions that it defines and other units could call.
    pub functions: Vec<Symbol>,
    pub is_sycl: bool,
    /// It is SYCL under every configuration.
    pub is_always_sycl: bool,
    /// It declares classes in `namespace sycl` without defining them.
    pub declares_sycl: bool,
    /// How many of its marks name a SYCL class only as a pointer, a reference or a template argument.
    handles: usize,
    /// It has CUDA or HIP kernels, runtime calls or headers.
    pub has_cuda: bool,
    /// It marks a function as callable from other units' kernels.
    pub exports_device_code: bool,
}

impl Survey {
    pub fn of(text: &str) -> Survey {
        let mut surveyor = Surveyor { text, ..Surveyor::default() };
        let mut line: Vec<Lexeme> = Vec::new();
        for lexeme in Lexer::new(text) {
            if lexeme.starts_line && !line.is_empty() {
                surveyor.directive(&line);
                line.clear();
            }
            match lexeme.class {
                Class::Token(_) if !line.is_empty() || (lexeme.starts_line && lexeme.text(text) == "#") => {
                    line.push(lexeme)
                }
                _ if surveyor.is_dead() => {}
                Class::Token(_) => surveyor.code(lexeme),
                _ if text[lexeme.start as usize..lexeme.end as usize].contains("DPCT1") => {
                    surveyor.mark(MarkKind::Notable, lexeme);
                }
                _ => {}
            }
        }
        surveyor.directive(&line);
        surveyor.survey.marks.sort_by_key(|mark| mark.start);
        surveyor.survey.device_bodies = outermost(surveyor.survey.device_bodies);
        surveyor.survey
    }

    pub fn marks(&self, range: Range<u32>) -> &[Mark] {
        let first = self.marks.partition_point(|mark| mark.start < range.start);
        &self.marks[first..self.marks.partition_point(|mark| mark.start < range.end).max(first)]
    }

    /// Whether it needs SYCL to compile. Once SYCL's classes are `declared`, handles to them do not.
    pub fn needs_sycl(&self, declared: bool) -> bool {
        let mut uses = self.marks.iter().filter(|mark| mark.kind != MarkKind::Width);
        self.is_sycl && (!declared || uses.nth(self.handles).is_some())
    }

    /// A rough measure of how much there is to analyse.
    pub fn weight(&self) -> usize {
        self.marks.len()
    }

    pub fn defines(&self, function: &str) -> bool {
        self.functions.iter().any(|name| name == function)
    }

    pub fn is_in_device_code(&self, offset: u32) -> bool {
        self.device_body(offset).is_some()
    }

    pub fn device_body(&self, offset: u32) -> Option<Range<u32>> {
        let next = self.device_bodies.partition_point(|body| body.end <= offset);
        self.device_bodies.get(next).filter(|body| body.contains(&offset)).cloned()
    }

    pub fn has_device_code(&self) -> bool {
        !self.device_bodies.is_empty()
    }
}

fn outermost(mut bodies: Vec<Range<u32>>) -> Vec<Range<u32>> {
    bodies.sort_by_key(|body| body.start);
    bodies.dedup_by(|inner, outer| inner.end <= outer.end);
    bodies
}

struct Conditional {
    /// In `#if 0`.
    dead: bool,
    /// Not an include guard, nor inside one only.
    optional: bool,
    braces: usize,
}

/// An open `{`.
struct Brace {
    start: u32,
    /// Index of the innermost brace, this one included, that opens a function or lambda.
    function: Option<usize>,
    holds_device_code: bool,
}

#[derive(Default)]
struct Surveyor<'a> {
    text: &'a str,
    survey: Survey,
    conditionals: Vec<Conditional>,
    braces: Vec<Brace>,
    /// The latest token, and the texts of the latest two.
    last: Option<Lexeme>,
    recent: [Cow<'a, str>; 2],
    /// The token before each open `(`.
    callees: Vec<Option<Lexeme>>,
    /// The token before the latest closed `(...)` of the statement so far.
    head: Option<Lexeme>,
    statement_is_static: bool,
    /// The latest tokens are `sycl::name`.
    after_sycl_name: bool,
    /// How many braces enclose the open `namespace sycl`.
    sycl_namespace: Option<usize>,
}

impl<'a> Surveyor<'a> {
    fn is_dead(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| conditional.dead)
    }

    fn is_optional(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| conditional.optional)
    }

    fn mark(&mut self, kind: MarkKind, at: Lexeme) {
        self.survey.marks.push(Mark { kind, start: at.start, end: at.end });
        if kind == MarkKind::Sycl {
            self.survey.is_sycl = true;
            self.survey.is_always_sycl |= !self.is_optional();
        }
    }

    fn mark_device_code(&mut self, kind: MarkKind, at: Lexeme) {
        self.mark(kind, at);
        if let Some(function) = self.braces.last().and_then(|brace| brace.function) {
            self.braces[function].holds_device_code = true;
        }
    }

    fn directive(&mut self, line: &[Lexeme]) {
        let [_, name, operands @ ..] = line else { return };
        let is_zero = matches!(operands, [only] if matches!(&*only.text(self.text), "0" | "false"));
        match &*name.text(self.text) {
            name @ ("if" | "ifdef" | "ifndef") => {
                let is_guard = name == "ifndef" && self.last.is_none() && self.conditionals.is_empty();
                let dead = self.is_dead() || is_zero;
                self.conditionals.push(Conditional { dead, optional: !is_guard, braces: self.braces.len() });
            }
            "elif" | "elifdef" | "elifndef" | "else" => {
                let Some(open) = self.conditionals.pop() else { return };
                // Each branch may open the same block in its own way.
                self.braces.truncate(open.braces);
                self.conditionals.push(Conditional { dead: self.is_dead() || is_zero, optional: true, ..open });
            }
            "endif" => drop(self.conditionals.pop()),
            _ if self.is_dead() => {}
            "include" | "include_next" | "import" => self.include(operands),
            "define" => self.define(operands),
            _ => {}
        }
    }

    fn include(&mut self, operands: &[Lexeme]) {
        let (Some(first), Some(last)) = (operands.first(), operands.last()) else { return };
        let Some(header) = HeaderName::parse(&self.text[first.start as usize..last.end as usize]) else { return };
        self.survey.includes.push((first.start, header));
        self.survey.has_cuda |= ["cuda.h", "cuda_runtime.h", "hip/hip_runtime.h"].contains(&header.name.as_str());
        let library = library::named(&header.name).or_else(|| library::implied(&header.name));
        // CodePin also instruments the CUDA original, to compare it with the port.
        if library.is_some() && !header.name.starts_with("dpct/codepin/") {
            self.mark(MarkKind::Sycl, *first);
        }
        if library == Some(Library::Dpct) {
            self.mark(MarkKind::Notable, *first);
        }
    }

    fn define(&mut self, operands: &[Lexeme]) {
        if let [_, value] | [_, _, value, _] = operands
            && could_be_width(&value.text(self.text))
        {
            self.mark(MarkKind::Width, *value);
        }
        let outside = (self.last.take(), std::mem::take(&mut self.recent));
        for &lexeme in operands.iter().skip(1) {
            let text = lexeme.text(self.text);
            self.look_for_marks(lexeme, &text);
            self.remember(lexeme, text);
        }
        (self.last, self.recent) = outside;
    }

    fn code(&mut self, lexeme: Lexeme) {
        let text = lexeme.text(self.text);
        self.look_for_marks(lexeme, &text);
        self.follow_structure(lexeme, &text);
        self.remember(lexeme, text);
    }

    fn remember(&mut self, lexeme: Lexeme, text: Cow<'a, str>) {
        self.last = Some(lexeme);
        self.recent[0] = std::mem::replace(&mut self.recent[1], text);
    }

    fn look_for_marks(&mut self, lexeme: Lexeme, text: &str) {
        if lexeme.class == Class::Token(TokenKind::Word) {
            self.survey.has_cuda |= matches!(text, "__global__" | "cudaMalloc" | "cudaMemcpy" | "hipMalloc");
            self.survey.exports_device_code |= text == "SYCL_EXTERNAL";
            if text == "SYCL_EXTERNAL" {
                self.mark(MarkKind::Sycl, lexeme);
            } else if text.starts_with("DPCT_") || text.starts_with("__dpct_") {
                self.mark(MarkKind::Notable, lexeme);
            }
        }
        self.look_for_handles(text);
        let Some(last) = self.last.filter(|_| matches!(text, "::" | "(" | "<" | ";")) else { return };
        let [before, name] = self.recent.clone();
        match (&*name, text) {
            ("sycl", "::") => self.mark(MarkKind::Sycl, last),
            ("sycl", ";") if matches!(&*before, "namespace" | "::" | "=") => self.mark(MarkKind::Sycl, last),
            ("dpct" | "syclcompat", "::" | ";") | ("nd_item" | "nd_range", "<") => {
                self.mark(MarkKind::Sycl, last);
                self.mark(MarkKind::Notable, last);
            }
            ("native" | "half_precision", "::" | ";") | ("fast_length" | "fast_distance" | "fast_normalize", "(") => {
                self.mark(MarkKind::Notable, last);
            }
            (value, ";") if before == "=" && could_be_width(value) && self.in_no_function() => {
                self.mark(MarkKind::Width, last);
            }
            (name, "(" | "<") if last.class == Class::Token(TokenKind::Word) => self.call(last, &before, name),
            _ => {}
        }
    }

    fn look_for_handles(&mut self, text: &str) {
        let follows_name = std::mem::take(&mut self.after_sycl_name);
        self.survey.handles += usize::from(follows_name && matches!(text, "*" | "&" | ">" | ">>"));
        self.sycl_namespace.take_if(|outside| text == "}" && self.braces.len() <= *outside + 1);
        match (&*self.recent[0], &*self.recent[1], text) {
            ("sycl", "::", _) => self.after_sycl_name = true,
            ("namespace", "sycl", "{") => self.sycl_namespace = Some(self.braces.len()),
            ("class" | "struct", _, ";") => self.survey.declares_sycl |= self.sycl_namespace.is_some(),
            _ => {}
        }
    }

    fn call(&mut self, at: Lexeme, before: &str, name: &str) {
        if ["get_local_", "get_global_", "get_group", "get_sub_group"].iter().any(|query| name.starts_with(query)) {
            self.mark_device_code(MarkKind::Notable, at);
        } else if api::is_launch_name(name) {
            // Portability layers give their own functions these names.
            let is_sycls = matches!(before, "." | "->" | "template" | "::") || name == "nd_launch";
            self.mark(if is_sycls { MarkKind::Launch } else { MarkKind::Notable }, at);
        } else if api::is_collective_name(name) {
            self.mark_device_code(MarkKind::Collective, at);
        } else if name.ends_with("sub_group_size") {
            self.mark(MarkKind::Width, at);
        }
    }

    fn in_no_function(&self) -> bool {
        self.braces.last().is_none_or(|brace| brace.function.is_none())
    }

    fn follow_structure(&mut self, lexeme: Lexeme, text: &str) {
        match text {
            "(" => self.callees.push(self.last),
            ")" => {
                let callee = self.callees.pop().flatten();
                let decorates = |callee: &Lexeme| {
                    let name = callee.text(self.text);
                    matches!(&*name, "noexcept" | "__attribute__" | "decltype") || name.ends_with("group_size")
                };
                self.head = callee.filter(|callee| !decorates(callee)).or(self.head);
            }
            "static" => self.statement_is_static = true,
            "{" => self.open_brace(lexeme),
            "}" => {
                let closed = self.braces.pop().filter(|brace| brace.holds_device_code);
                self.survey.device_bodies.extend(closed.map(|brace| brace.start..lexeme.end));
            }
            _ => {}
        }
        if matches!(text, "{" | "}" | ";") {
            (self.head, self.statement_is_static) = (None, false);
        }
    }

    fn open_brace(&mut self, lexeme: Lexeme) {
        let name = self.head.map(|head| head.text(self.text));
        let follows_signature =
            matches!(&*self.recent[1], ")" | "]" | "const" | "noexcept" | "mutable" | "override" | "try");
        let is_control = |name: &Cow<str>| matches!(&**name, "if" | "constexpr" | "for" | "while" | "switch" | "catch");
        let name = name.filter(|name| !is_control(name) && (follows_signature || self.in_no_function()));
        if let Some(name) = name.as_ref().filter(|_| self.in_no_function() && !self.statement_is_static) {
            self.survey.functions.push(Symbol::from(name));
        }
        let enclosing = self.braces.last().and_then(|brace| brace.function);
        let function = if name.is_some() { Some(self.braces.len()) } else { enclosing };
        self.braces.push(Brace { start: lexeme.start, function, holds_device_code: false });
    }
}

fn could_be_width(number: &str) -> bool {
    matches!(number.trim_end_matches(['u', 'U', 'l', 'L']), "4" | "8" | "16" | "32" | "64")
}
