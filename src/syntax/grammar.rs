//! Has tree-sitter parse outlines: expressions and declarators in which every name, literal and
//! operator is replaced by a stand-in that can be read in only one way. Few outlines are distinct,
//! so each thread remembers those that it has parsed.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tree_sitter::{ParseOptions, ParseState, TreeCursor};

use crate::limits::MAX_TREE_DEPTH;

/// A thread forgets its outlines when their text is longer than this.
const MAX_REMEMBERED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Outline {
    Expression,
    Declarator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Atom,
    Parenthesized,
    Prefix,
    Infix,
    Conditional,
    /// `++` or a member access.
    Postfix,
    /// A call, or a function declarator.
    Call,
    /// A subscript, or an array declarator.
    Index,
}

/// Covers the pieces from `first` to `last`. What a call or a subscript holds is no part of the outline.
pub struct Node {
    pub form: Form,
    pub first: usize,
    pub last: usize,
    pub children: Vec<Node>,
}

struct Grammar {
    parser: tree_sitter::Parser,
    /// The latest outline.
    asked: String,
    parsed: FxHashMap<String, Option<Rc<Node>>>,
    remembered_bytes: usize,
}

thread_local! {
    static GRAMMAR: RefCell<Grammar> = RefCell::new(Grammar::new());
}

/// Parses the pieces' stand-ins, none of which holds a space. `None` if they have any error.
pub fn parse(outline: Outline, pieces: impl Iterator<Item = &'static str>) -> Option<Rc<Node>> {
    GRAMMAR.with_borrow_mut(|grammar| {
        let text = &mut grammar.asked;
        text.clear();
        text.push_str(match outline {
            Outline::Expression => "return",
            Outline::Declarator => "extern\tint",
        });
        for piece in pieces {
            text.push(' ');
            piece.bytes().for_each(|byte| text.push(byte.into()));
        }
        text.push(';');
        grammar.parsed.get(&grammar.asked).cloned().unwrap_or_else(|| grammar.learn(grammar.asked.clone()))
    })
}

impl Grammar {
    fn new() -> Self {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the grammar suits the tree-sitter runtime");
        Grammar { parser, asked: String::new(), parsed: FxHashMap::default(), remembered_bytes: 0 }
    }

    fn learn(&mut self, text: String) -> Option<Rc<Node>> {
        if self.remembered_bytes > MAX_REMEMBERED_BYTES {
            self.parsed.clear();
            self.remembered_bytes = 0;
        }
        let node = self.parse(&text).map(Rc::new);
        self.remembered_bytes += text.len();
        self.parsed.insert(text, node.clone());
        node
    }

    fn parse(&mut self, text: &str) -> Option<Node> {
        // Progress is reported by the count of steps, not by the clock, and a sound outline needs
        // far fewer reports than it has bytes. Error recovery is slow, and its result is not wanted.
        let mut budget = text.len();
        let mut progress = |state: &ParseState| {
            budget = budget.saturating_sub(1);
            if budget == 0 || state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        self.parser.reset();
        let tree = self.parser.parse_with_options(&mut read, None, Some(options))?;
        let root = tree.root_node();
        if root.has_error() || root.child_count() != 1 {
            return None;
        }
        let statement = root.child(0)?;
        let content = statement.named_children(&mut statement.walk()).last()?;
        let spaces: Vec<usize> = text.match_indices(' ').map(|(offset, _)| offset).collect();
        convert(&mut content.walk(), &spaces, 0).filter(|node| node.first == 0 && node.last + 1 == spaces.len())
    }
}

fn convert(cursor: &mut TreeCursor, spaces: &[usize], depth: usize) -> Option<Node> {
    let node = cursor.node();
    let form = match node.kind() {
        _ if depth > MAX_TREE_DEPTH => return None,
        "number_literal" | "identifier" => Form::Atom,
        "parenthesized_declarator" => Form::Parenthesized,
        "pointer_expression" | "pointer_declarator" => Form::Prefix,
        "binary_expression" | "comma_expression" => Form::Infix,
        "conditional_expression" => Form::Conditional,
        "update_expression" | "field_expression" => Form::Postfix,
        "call_expression" | "function_declarator" => Form::Call,
        "subscript_expression" | "array_declarator" => Form::Index,
        _ => return None,
    };
    let piece = |offset| spaces.partition_point(|&space| space < offset).checked_sub(1);
    let mut children = Vec::new();
    if cursor.goto_first_child() {
        loop {
            let child = cursor.node();
            if child.is_named() && !child.kind().ends_with("_list") && child.kind() != "field_identifier" {
                children.push(convert(cursor, spaces, depth + 1)?);
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }
    Some(Node { form, first: piece(node.start_byte())?, last: piece(node.end_byte())?, children })
}
