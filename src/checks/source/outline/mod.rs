//! Where functions lie, and which comments speak to a linter: what suppressions and baselines hold on to.

use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::Input;
use crate::preprocess::Trivia;
use crate::source::{FileId, Sources, Span, Symbol};
use crate::syntax::ast::{self, Item, Unit};
use crate::syntax::visit::{Visit, walk_function};

pub const OUR_MARK: &str = "sycl-lint:";
pub const CLANG_TIDY_MARK: &str = "NOLINT";

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Definitions outside any other function, by their extent.
    names: FxHashMap<Span, Name>,
    /// Functions and lambdas from their name or `[` on, in the files that have `comments`.
    pub bodies: FxHashSet<Span>,
    /// The comments in active code that hold a mark.
    pub comments: FxHashSet<Span>,
    /// Known once the other rules have run.
    pub idle: Vec<Idle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    class: Option<Symbol>,
    function: Symbol,
}

/// A suppression that silences nothing.
#[derive(Clone, Debug)]
pub struct Idle {
    pub span: Span,
    pub cause: Idleness,
}

#[derive(Clone, Debug)]
pub enum Idleness {
    /// With the place of an advisory of that rule, if the suppression covers only its evidence.
    NothingToSilence {
        rules: String,
        elsewhere: Option<Span>,
    },
    UnknownRule {
        name: String,
        nearest: Option<&'static str>,
    },
    Malformed,
    NeverEnded,
    NeverBegun,
}

impl Outline {
    pub fn of(input: &Input) -> Outline {
        collect(input.unit, input.trivia, input.sources)
    }

    pub fn merge(&mut self, other: Outline) {
        other.names.into_iter().for_each(|(extent, name)| self.add(extent, name));
        self.bodies.extend(other.bodies);
        self.comments.extend(other.comments);
    }

    pub fn functions(&self) -> Functions {
        let mut functions: Vec<_> = self.names.iter().map(|(&extent, &name)| (extent, name)).collect();
        functions.sort_unstable_by_key(|&(extent, _)| extent);
        Functions(functions)
    }

    /// One macro call may define several functions; the choice must not depend on the order of units.
    fn add(&mut self, extent: Span, name: Name) {
        self.names.entry(extent).and_modify(|known| *known = name.min(*known)).or_insert(name);
    }

    fn add_items(&mut self, items: &[Item], class: Option<Symbol>, marked: &FxHashSet<FileId>) {
        for item in items {
            match item {
                Item::Namespace { items, .. } => self.add_items(items, None, marked),
                Item::Class(class) => {
                    // An unnamed class has a made-up name, which may change when it moves.
                    let is_written = |name: &Symbol| name.chars().all(|c| c.is_alphanumeric() || c == '_');
                    self.add_items(&class.members, Some(class.name.unqualified()).filter(is_written), marked);
                }
                Item::Function(function) if function.body.is_some() => {
                    let qualifier = function.name.segments.iter().rev().nth(1).map(|segment| segment.ident.name);
                    let name = Name { class: qualifier.or(class), function: function.name.unqualified() };
                    self.add(function.loc.site, name);
                    if marked.contains(&function.loc.site.file) {
                        self.bodies.extend(&function.derived.get_or_init(|| Bodies::of(|it| it.function(function))).0);
                    }
                }
                Item::Variable(variable) if marked.contains(&variable.name.loc.site.file) => {
                    self.bodies.extend(Bodies::of(|it| it.variable(variable)).0)
                }
                _ => {}
            }
        }
    }
}

/// The functions and lambdas in some code, from their name or `[` on.
#[derive(Default)]
struct Bodies(Vec<Span>);

impl Bodies {
    fn of(walk: impl FnOnce(&mut Bodies)) -> Bodies {
        let mut bodies = Bodies::default();
        walk(&mut bodies);
        bodies
    }
}

impl Visit<'_> for Bodies {
    fn function(&mut self, function: &ast::Function) {
        let (name, whole) = (function.name.last().ident.loc.site, function.loc.site);
        self.0.extend(whole.contains(name).then_some(Span { start: name.start, ..whole }));
        walk_function(self, function);
    }
}

/// By position.
pub struct Functions(Vec<(Span, Name)>);

impl Functions {
    /// `function` or `Class::method`; empty outside any.
    pub fn around(&self, span: Span) -> String {
        let after = self.0.partition_point(|(extent, _)| (extent.file, extent.start) <= (span.file, span.start));
        match self.0[..after].last().filter(|(extent, _)| extent.contains(span)) {
            Some((_, Name { class: Some(class), function })) => format!("{class}::{function}"),
            Some((_, Name { class: None, function })) => function.to_string(),
            None => String::new(),
        }
    }
}

pub fn collect(unit: &Unit, trivia: &Trivia, sources: &Sources) -> Outline {
    let mut outline = Outline::default();
    let finders = [OUR_MARK, CLANG_TIDY_MARK].map(Finder::new);
    for comments in trivia.comments.chunk_by(|a, b| a.file == b.file) {
        let file = sources.file(comments[0].file);
        let is_marked = |comment: &&Span| {
            let text = &file.text.as_bytes()[comment.start as usize..comment.end as usize];
            finders.iter().any(|finder| finder.find(text).is_some())
        };
        outline.comments.extend(comments.iter().filter(is_marked));
    }
    let marked = outline.comments.iter().map(|comment| comment.file).collect();
    outline.add_items(&unit.items, None, &marked);
    outline
}
