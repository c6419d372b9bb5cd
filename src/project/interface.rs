//! Recognises a header that only declares host functions and defines macros.

use crate::preprocess::{Class, Lexer, TokenKind};

/// The macros that such a header defines or undefines: only a unit that names one can be affected by it.
pub fn macros_if_interface(text: &str) -> Option<Vec<&str>> {
    let (mut macros, mut directive, mut statement) = (Vec::new(), None::<Vec<&str>>, Vec::new());
    for lexeme in Lexer::new(text) {
        let Class::Token(kind) = lexeme.class else { continue };
        let token = &text[lexeme.start as usize..lexeme.end as usize];
        if lexeme.starts_line {
            directive = (token == "#").then(Vec::new);
        }
        match &mut directive {
            Some(words) => {
                macros.extend(matches!(words[..], ["#", "define" | "undef"]).then_some(token));
                words.push(token);
            }
            None if token == ";" => is_prototype(&std::mem::take(&mut statement)).then_some(())?,
            None => statement.push((token, kind == TokenKind::Word)),
        }
    }
    statement.is_empty().then_some(macros)
}

/// `type name(parameters)`, with no attribute, default argument or body.
fn is_prototype(tokens: &[(&str, bool)]) -> bool {
    let says_more = ["SYCL_EXTERNAL", "template", "typedef", "using", "const", "constexpr", "static", "return"];
    let Some(open) = tokens.iter().position(|&(token, _)| token == "(") else { return false };
    let (head, parameters) = tokens.split_at(open);
    let is_named = matches!(head, [.., (_, true) | ("*" | "&" | ">", _), (_, true)]);
    let is_part_of_type =
        |&(token, is_word): &(&str, bool)| is_word || matches!(token, "::" | "*" | "&" | "," | "<" | ">" | ">>");
    is_named
        && matches!(parameters, [_, inside @ .., (")", _)] if inside.iter().chain(head).all(is_part_of_type))
        && !head.iter().any(|(token, _)| says_more.contains(token))
}

#[cfg(test)]
mod tests {
    use super::macros_if_interface;

    #[test]
    fn anything_that_a_kernel_could_depend_on_is_no_interface() {
        let header = "#ifndef H\n#define H\n#define SIZE(n) 64 // ;\n#include \"a.h\"\nvoid run(const a::b<T> &c, int *);\n#endif";
        assert_eq!(macros_if_interface(header).unwrap(), ["H", "SIZE"]);
        for other in [
            "constexpr int n = 3;",
            "range<1> local(64);",
            "const int n(SIZE);",
            "void f(int n = 64);",
            "void f() {}",
            "item.barrier();",
            "sycl::group_barrier(g);",
            "KERNEL(float);",
            "CASE(16)",
            "SYCL_EXTERNAL void f();",
            "[[sycl::reqd_sub_group_size(16)]] void f();",
            "template void f<int>(int);",
            "using T = float;",
        ] {
            assert_eq!(macros_if_interface(other), None, "{other}");
        }
    }
}
