//! The scanner against tree-sitter-cpp, which here is given whole fixtures.
//!
//! Both read the same preprocessed tokens. Where the grammar finds no error, they must find the same functions and
//! statements at the same places, but for the misreadings that `docs/parsing.md` lists.

use std::collections::BTreeMap;
use std::path::Path;

use tree_sitter::Node;

use super::lex;
use crate::preprocess::{Assumptions, Configurations, Flags, Shelf, Store, Token};
use crate::source::nearby::Tree;
use crate::source::{FileId, Loc, Span};
use crate::syntax::Parser;
use crate::syntax::ast::{Function, Item, Stmt, StmtKind, Unit};
use crate::syntax::visit::{self, Visit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Construct {
    /// A definition or a lambda, known by its end: the grammar starts it after its template head.
    Function,
    /// In a block.
    Prototype,
    Declaration,
    Expression,
    If,
    Loop,
    Switch,
    Jump,
    Try,
    Damage,
}

use Construct::*;

/// By the byte at which they end, each with its start.
type Outline = BTreeMap<usize, Vec<(Construct, usize)>>;

/// An example as the docs give it, what the scanner reads, and what the grammar reads.
const MISREADINGS: &[(&str, Construct, Construct)] =
    &[("sycl::range<1> size(n);", Declaration, Prototype), ("n * x;", Expression, Declaration)];

#[derive(Default)]
struct Scanned(Outline);

impl<'a> Visit<'a> for Scanned {
    fn function(&mut self, function: &'a Function) {
        visit::walk_function(self, function);
        if function.body.is_some() {
            self.0.entry(function.loc.site.end as usize).or_default().push((Function, 0));
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        visit::walk_stmt(self, stmt);
        let construct = match &stmt.kind {
            StmtKind::Items(items) if matches!(items[..], [Item::Function(_), ..]) => Prototype,
            StmtKind::Items(_) => Declaration,
            StmtKind::Expr(_) | StmtKind::Asm(_) => Expression,
            StmtKind::If { .. } => If,
            StmtKind::Loop(_) | StmtKind::ForEach { .. } => Loop,
            StmtKind::Switch { .. } => Switch,
            StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => Jump,
            StmtKind::Try { .. } => Try,
            StmtKind::Damaged(_) => Damage,
            StmtKind::Block(_) | StmtKind::Case(_) | StmtKind::Label(_) => return,
        };
        self.0.entry(stmt.loc.site.end as usize).or_default().push((construct, stmt.loc.site.start as usize));
    }
}

fn scanned(unit: &Unit, text: &str) -> Outline {
    let mut scanned = Scanned::default();
    unit.items.iter().for_each(|item| scanned.item(item));
    // What stands in the head of a statement is part of that statement to the grammar.
    let is_whole = |end: usize, construct| {
        !matches!(construct, Declaration | Expression | Prototype) || text[..end].ends_with(';')
    };
    scanned.0.iter_mut().for_each(|(&end, all)| all.retain(|&(construct, _)| is_whole(end, construct)));
    scanned.0
}

fn parsed(node: Node, outline: &mut Outline) {
    node.named_children(&mut node.walk()).for_each(|child| parsed(child, outline));
    let parent = node.parent().map_or("", |parent| parent.kind());
    let is_body = node.parent().and_then(|parent| parent.child_by_field_name("initializer")) != Some(node);
    let in_block = is_body && (parent.ends_with("_statement") || matches!(parent, "for_range_loop" | "else_clause"));
    let is_prototype = || node.child_by_field_name("declarator").is_some_and(|it| is_function_declarator(it));
    let construct = match node.kind() {
        "function_definition" | "lambda_expression" if has_body(node) => Function,
        "declaration" if in_block && is_prototype() => Prototype,
        "declaration"
        | "type_definition"
        | "alias_declaration"
        | "using_declaration"
        | "namespace_alias_definition"
            if in_block && parent != "init_statement" =>
        {
            Declaration
        }
        "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" if in_block && has_body(node) => {
            let end = node.next_sibling().map_or(node.end_byte(), |semicolon| semicolon.end_byte());
            return outline.entry(end).or_default().push((Declaration, node.start_byte()));
        }
        "expression_statement" if in_block && parent != "init_statement" && node.named_child_count() > 0 => Expression,
        "throw_statement" => Expression,
        "if_statement" => If,
        "for_statement" | "for_range_loop" | "while_statement" | "do_statement" => Loop,
        "switch_statement" => Switch,
        "goto_statement" | "break_statement" | "continue_statement" | "return_statement" => Jump,
        "try_statement" => Try,
        _ => return,
    };
    outline
        .entry(node.end_byte())
        .or_default()
        .push((construct, if construct == Function { 0 } else { node.start_byte() }));
}

fn has_body(node: Node) -> bool {
    node.child_by_field_name("body").is_some() || node.children(&mut node.walk()).any(|it| it.kind() == "try_statement")
}

/// A pointer to a function has its name in parentheses.
fn is_function_declarator(node: Node) -> bool {
    let inner = node.child_by_field_name("declarator");
    match node.kind() {
        "function_declarator" => inner.is_some_and(|name| name.kind() != "parenthesized_declarator"),
        "pointer_declarator" => inner.is_some_and(is_function_declarator),
        "reference_declarator" => node.named_child(0).is_some_and(is_function_declarator),
        _ => false,
    }
}

struct Comparison {
    agreed: usize,
    /// The text, with what the scanner and the grammar find that ends with it.
    differences: Vec<(String, Vec<Construct>, Vec<Construct>)>,
}

/// `None` if the grammar finds an error.
fn compare(tokens: &[Token]) -> Option<Comparison> {
    let mut text = String::new();
    let place = |token: &Token| {
        text.push(' ');
        let start = text.len() as u32;
        text.push_str(&token.text);
        Token { loc: Loc::plain(Span { file: FileId(0), start, end: text.len() as u32 }), ..*token }
    };
    let tokens: Vec<_> = tokens.iter().map(place).collect();
    let mut grammar = tree_sitter::Parser::new();
    grammar.set_language(&tree_sitter_cpp::LANGUAGE.into()).unwrap();
    let tree = grammar.parse(&text, None).filter(|tree| !tree.root_node().has_error())?;
    let (ours, mut theirs) = (scanned(&Parser::default().parse(&tokens), &text), Outline::new());
    parsed(tree.root_node(), &mut theirs);
    let mut comparison = Comparison { agreed: 0, differences: Vec::new() };
    for end in ours.keys().chain(theirs.keys().filter(|end| !ours.contains_key(end))) {
        let [ours, theirs] = [&ours, &theirs].map(|outline| outline.get(end).cloned().unwrap_or_default());
        let only = |one: &[(Construct, usize)], other: &[(Construct, usize)]| {
            one.iter().filter(|it| !other.contains(it)).map(|it| it.0).collect::<Vec<_>>()
        };
        let (only_ours, only_theirs) = (only(&ours, &theirs), only(&theirs, &ours));
        comparison.agreed += ours.len() - only_ours.len();
        if !only_ours.is_empty() || !only_theirs.is_empty() {
            let shown = &text[text.floor_char_boundary(end.saturating_sub(100))..*end];
            comparison.differences.push((shown.to_owned(), only_ours, only_theirs));
        }
    }
    Some(comparison)
}

#[test]
fn each_listed_misreading_is_one() {
    for &(example, ours, theirs) in MISREADINGS {
        let differences = compare(&lex(&format!("void f(int n, int x) {{ {example} }}"))).unwrap().differences;
        assert!(
            matches!(&differences[..], [(_, a, b)] if *a == [ours] && *b == [theirs]),
            "{example}: {differences:?}"
        );
        assert!(include_str!("../../../docs/parsing.md").contains(example), "{example}");
    }
}

#[test]
fn both_find_the_same_functions_and_statements_in_the_fixtures() {
    let (shelf, flags) = (Shelf::default(), Flags::default());
    let store = Store::new(&shelf, Tree::around(Vec::new()));
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/**/*.cpp");
    let (mut all, mut whole, mut agreed, mut misread, mut unlisted) = (0, 0, 0, 0, Vec::new());
    for path in glob::glob(&fixtures.to_string_lossy()).unwrap().map(|path| path.unwrap().canonicalize().unwrap()) {
        let file = store.open(&path).unwrap();
        let first = Configurations::new(&store, &file, &flags, Assumptions::default(), &|_| false).into_first();
        all += 1;
        let Some(comparison) = first.and_then(|first| compare(&first.preprocessed.tokens)) else { continue };
        (whole, agreed) = (whole + 1, agreed + comparison.agreed);
        for (text, ours, theirs) in comparison.differences {
            match MISREADINGS.iter().any(|&(_, a, b)| ours == [a] && theirs == [b]) {
                true => misread += 1,
                false => unlisted.push(format!("{}: {ours:?}, not {theirs:?}, ends: {text}", store.name(&path))),
            }
        }
    }
    println!("{whole} of {all} fixtures parse whole: {agreed} functions and statements agree, {misread} are misread");
    assert!(unlisted.is_empty(), "{}", unlisted.join("\n"));
    assert!(whole > all / 2, "only {whole} of {all} fixtures were compared");
}
