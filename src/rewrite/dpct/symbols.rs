//! What a file offers to a linker and asks of it, from its tokens alone and in every `#if` branch.

use rustc_hash::FxHashSet;

use crate::api::dpct;
use crate::api::pattern::matches_any;
use crate::preprocess::{Class, Lexer, TokenKind};

/// Words that a parenthesis follows in the head of a declaration, before its name.
const NO_NAMES: &str = "__attribute__ __declspec alignas decltype noexcept requires";

/// Names have no namespace. A class stands for its members.
#[derive(Debug, Default)]
pub struct Symbols {
    pub defines: FxHashSet<String>,
    pub declares: FxHashSet<String>,
    pub includes: Vec<String>,
    pub names_dpct: bool,
}

#[derive(Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    is_name: bool,
}

impl Symbols {
    pub fn of(text: &str) -> Symbols {
        let mut symbols = Symbols::default();
        let words = symbols.read(text);
        let (mut start, mut at) = (0, 0);
        while let Some(word) = words.get(at) {
            let head = &words[start..at];
            match word.text {
                "{" if opens_scope(head) => start = at + 1,
                "}" => start = at + 1,
                "{" => {
                    let close = closing(&words, at);
                    symbols.declaration(head, true);
                    if head.iter().any(|word| word.text == "(") {
                        symbols.local_declarations(&words[at..close]);
                    }
                    (start, at) = (close + 1, close);
                }
                ";" => {
                    symbols.declaration(head, false);
                    start = at + 1;
                }
                _ => {}
            }
            at += 1;
        }
        symbols
    }

    pub fn has_main(&self) -> bool {
        self.defines.contains("main")
    }

    pub fn includes_or_names_dpct(&self) -> bool {
        self.names_dpct || self.includes.iter().any(|name| dpct::is_header(name))
    }

    /// The tokens outside directives. Of branches that each open a brace, only the last is kept.
    fn read<'t>(&mut self, text: &'t str) -> Vec<Word<'t>> {
        let (mut words, mut directive) = (Vec::<Word>::new(), None);
        let mut branch_starts = Vec::new();
        for lexeme in Lexer::new(text) {
            let Class::Token(kind) = lexeme.class else { continue };
            let word = &text[lexeme.start as usize..lexeme.end as usize];
            if lexeme.starts_line {
                directive = (word == "#").then_some("");
            }
            match directive {
                Some("") if word == "include" => {
                    let operand = text[lexeme.end as usize..].trim_start().strip_prefix(['"', '<']);
                    self.includes.extend(operand.and_then(|it| it.split(['"', '>', '\n']).next()).map(str::to_owned));
                    directive = Some(word);
                }
                Some("include") => continue,
                Some("") if word != "#" => {
                    let ended = (word.starts_with("el") || word == "endif").then(|| branch_starts.pop()).flatten();
                    if let Some(start) = ended.filter(|_| word != "endif")
                        && words[start..].iter().map(brace_change).sum::<i32>() != 0
                    {
                        words.truncate(start);
                    }
                    branch_starts.extend((word.starts_with("el") || word.starts_with("if")).then_some(words.len()));
                    directive = Some(word);
                }
                Some(_) => {}
                None => words.push(Word { text: word, is_name: kind == TokenKind::Word }),
            }
            self.names_dpct |= word == "dpct" || word == "DPCT_CHECK_ERROR";
        }
        words
    }

    /// `head` is all before the `;`, or before the braces.
    fn declaration(&mut self, head: &[Word], has_braces: bool) {
        let head = without_template(head);
        let end = head.iter().position(|word| matches!(word.text, "=" | ":")).unwrap_or(head.len());
        let has = |word: &str| head[..end].iter().any(|other| other.text == word);
        if ["static", "typedef", "using", "enum", "static_assert"].into_iter().any(has) {
            return;
        }
        let is_call =
            |&at: &usize| head[at].text == "(" && head[at - 1].is_name && !matches_any(NO_NAMES, head[at - 1].text);
        let open = (2..end).find(is_call);
        let is_class = ["struct", "class"].into_iter().any(has) && has_braces && open.is_none();
        let last = open.or((1..end).find(|&at| head[at].text == "[" && head[at - 1].is_name)).unwrap_or(end);
        let Some(name) = last.checked_sub(1).filter(|&at| at > 0 && head[at].is_name) else { return };
        let is_defined = match open {
            _ if is_class => false,
            // `T name(8);` is a variable, which only a type could tell from a prototype for sure.
            Some(open) => {
                has_braces
                    || head
                        .get(open + 1)
                        .is_some_and(|it| it.text.starts_with(|c: char| c.is_ascii_digit() || c == '"'))
            }
            None => !has("extern") || end < head.len(),
        };
        if is_defined && (has("inline") || has("constexpr")) || !has_braces && head.len() == 2 && has("class") {
            return;
        }
        let colons = name - usize::from(head[name - 1].text == "~");
        let owner = colons.checked_sub(2).filter(|_| head[colons - 1].text == "::").map(|at| owner(&head[..=at]));
        let names = [Some(head[name].text), owner].into_iter().flatten().map(str::to_owned);
        if is_defined { &mut self.defines } else { &mut self.declares }.extend(names);
    }

    /// `extern` declarations and prototypes inside a body.
    fn local_declarations(&mut self, body: &[Word]) {
        for statement in body.split_inclusive(|word| matches!(word.text, ";" | "{" | "}")) {
            if let [Word { text: "extern" | "void", .. }, .., Word { text: ";", .. }] = statement {
                self.declaration(&statement[..statement.len() - 1], false);
            }
        }
    }
}

/// `namespace a {` and `extern "C" {`, but no unnamed namespace, whose names stay in their unit.
fn opens_scope(head: &[Word]) -> bool {
    let is_namespace = head.iter().rev().skip(1).any(|word| word.text == "namespace");
    is_namespace || matches!(head, [.., Word { text: "extern", .. }, Word { is_name: false, .. }])
}

/// The position of the brace that closes this one, or the end.
fn closing(words: &[Word], open: usize) -> usize {
    let mut depth = 0;
    let closes = |word: &Word| {
        depth += brace_change(word);
        depth == 0
    };
    words[open..].iter().position(closes).map_or(words.len(), |at| open + at)
}

fn brace_change(word: &Word) -> i32 {
    i32::from(word.text == "{") - i32::from(word.text == "}")
}

fn angle_change(word: &Word) -> i32 {
    match word.text {
        "<" => 1,
        ">" => -1,
        ">>" => -2,
        _ => 0,
    }
}

fn without_template<'w, 't>(head: &'w [Word<'t>]) -> &'w [Word<'t>] {
    let [Word { text: "template", .. }, rest @ ..] = head else { return head };
    let mut depth = 0;
    let ends = |word: &Word| {
        depth += angle_change(word);
        depth <= 0
    };
    &rest[rest.iter().position(ends).map_or(0, |at| at + 1)..]
}

/// The name at the end, before any template arguments.
fn owner<'t>(words: &[Word<'t>]) -> &'t str {
    let mut depth = 0;
    let is_outside = |word: &&Word| {
        depth += angle_change(word);
        depth >= 0 && word.is_name
    };
    words.iter().rev().find(is_outside).map_or("", |word| word.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_a_linker_sees_are_listed() {
        let symbols = Symbols::of(
            "#include \"a/b.h\"\nnamespace n { extern \"C\" { void f(int); } int g() { extern int late; return 0; } }\n\
             #if A\nstatic void two(int) {\n#else\nstatic void two() {\n#endif\n}\n\
             static void hidden() {} namespace { void unnamed() {} } inline void everywhere() {}\n\
             template <class T = int> void S<T>::run() {} struct C : B { void m(); }; extern float *v; int table[2] = {1};",
        );
        let sorted = |names: &FxHashSet<String>| Vec::from_iter(std::collections::BTreeSet::from_iter(names.clone()));
        assert_eq!(sorted(&symbols.defines), ["S", "g", "run", "table"]);
        assert_eq!(sorted(&symbols.declares), ["C", "f", "late", "v"]);
        assert_eq!(symbols.includes, ["a/b.h"]);
    }
}
