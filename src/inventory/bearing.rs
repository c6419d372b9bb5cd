//! The functions of a unit on which some of its files may bear. The others read nothing of those files, so a run that
//! reports on them alone can leave them out.
//!
//! A free function is reached by its name. A method, an operator or a destructor is reached only through an object, so
//! it goes by the name of its class, which whoever makes such an object must spell out. Most methods must be called by
//! their own name too. Either way alone takes in too much, so a function counts only if both lead from it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::assignments::Assignment;
use super::{Body, FunctionKey, Survey};
use crate::sema::{Entity, Index, ScopeId};
use crate::source::{FileId, Loc, Symbol, symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Ident, Item, Path, Stmt, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

/// The part of a unit that a run reports on.
pub struct Reported<'r> {
    pub files: Vec<FileId>,
    /// The unit's main file, if it is among those.
    pub source: Option<FileId>,
    /// The names of variables that those files set before their edits.
    pub no_longer_set: &'r [Symbol],
    /// The functions that other units define, and that may lead to those files or to others that are reported.
    pub linked: Option<&'r FxHashSet<Symbol>>,
}

/// An unqualified name, as it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Plain(Symbol),
    /// After `.` or `->`.
    Member(Symbol),
}

struct Declaration {
    /// The names by which it is reached.
    names: Vec<Name>,
    function: Option<FunctionKey>,
    /// The name of a method that no call reaches without spelling it.
    method: Option<Symbol>,
}

/// Who needs whom.
#[derive(Default)]
struct Graph<'g> {
    files: &'g [FileId],
    declarations: Vec<Declaration>,
    /// The positions of the declarations that use each name.
    users: FxHashMap<Name, Vec<usize>>,
    /// Those with code from `files`, be it through a macro or an `#include` in their midst.
    own: Vec<usize>,
    /// The function that is being read, whose mentions tell its own variables from other names.
    body: Option<&'g Body<'g>>,
}

impl Survey<'_> {
    /// `None` if any function may read something that is reported.
    pub fn borne_on_by(&self, index: &Index, items: &[Item], reported: &Reported) -> Option<FxHashSet<FunctionKey>> {
        let mut graph = Graph { files: &reported.files, ..Graph::default() };
        for &(function, scope) in index.functions() {
            let name = function.name.last().ident;
            let method = index.class(scope).filter(|_| !is_called_unnamed(function)).map(|_| name.name);
            let names = self.names_for(index, function, scope);
            graph.declarations.push(Declaration { names, function: Some(function), method });
            if function.body.is_none() && reported.linked.is_some_and(|linked| linked.contains(&name.name)) {
                graph.make_own();
            }
            graph.note(name.loc);
            graph.in_body(self.body(function), |graph| graph.function(function));
            function.constraints.iter().for_each(|constraint| graph.expr(constraint));
            let classes = index.ancestors(scope).filter_map(|outer| index.class(outer));
            graph.uses(classes.map(|class| Name::Plain(class.name.unqualified())));
        }
        self.add_items(&mut graph, (index, reported), items, None);
        let by_class = graph.reached(|declaration| declaration.names.clone())?;
        let by_name = graph.reached(|declaration| match declaration.method {
            Some(name) => vec![Name::Plain(name), Name::Member(name)],
            None => declaration.names.clone(),
        });
        let both = by_class.into_iter().filter(|position| by_name.as_ref().is_none_or(|it| it.contains(position)));
        Some(both.filter_map(|position| graph.declarations[position].function).collect())
    }

    /// None, for an operator that takes objects of any class.
    fn names_for(&self, index: &Index, function: &Function, scope: ScopeId) -> Vec<Name> {
        let name = function.name.unqualified();
        match index.class(scope) {
            Some(class) => {
                // Such a method is also taken to be called on an object of unknown type.
                let is_only = [false, true].into_iter().any(|on_device| self.only_method(name, on_device).is_some());
                let class = Name::Plain(class.name.unqualified());
                [class].into_iter().chain(is_only.then_some(Name::Member(name))).collect()
            }
            // One with a collective is also followed where its parameters do not spell the classes. No kernel can use
            // a standard stream.
            None if name.starts_with("operator") => match self.body(function) {
                Some(body) if body.synchronises && !body.mentions(symbol!("ostream")) => Vec::new(),
                _ => operands(function),
            },
            None => vec![Name::Plain(name)],
        }
    }

    /// Adds all but functions. `class` has these items as members.
    fn add_items<'g>(
        &'g self,
        graph: &mut Graph<'g>,
        unit: (&Index, &Reported),
        items: &[Item],
        class: Option<Symbol>,
    ) {
        let (index, reported) = unit;
        for item in items {
            let names: Vec<Ident> = match item {
                Item::Namespace { items, .. } => {
                    self.add_items(graph, unit, items, None);
                    continue;
                }
                Item::Class(inner) => {
                    let name = inner.name.last().ident;
                    graph.open([name.name].into_iter().chain(class).map(Name::Plain));
                    graph.note(name.loc);
                    visit::walk_path(graph, &inner.name);
                    inner.bases.iter().for_each(|base| graph.path(base));
                    visit::walk_defaults(graph, &inner.template);
                    inner.constraints.iter().for_each(|constraint| graph.expr(constraint));
                    self.add_items(graph, unit, &inner.members, Some(name.name));
                    continue;
                }
                // These may change what any later name means. In a reported main file, that code is reported too.
                Item::Using(path) | Item::UsingNamespace(path) if Some(path.loc.site.file) == reported.source => {
                    continue;
                }
                Item::UsingNamespace(path) => {
                    graph.open([]);
                    // A reported alias may also change which namespace it opens.
                    graph.path(path);
                    continue;
                }
                Item::Using(path) => vec![path.last().ident],
                Item::NamespaceAlias { name, .. } => vec![*name],
                Item::Alias(alias) => vec![alias.name],
                Item::Forward(forward) => vec![forward.name],
                Item::Variable(variable) => vec![variable.name],
                Item::Enum(listed) => listed.name.into_iter().chain(listed.variants.iter().map(|it| it.0)).collect(),
                _ => continue,
            };
            if names.is_empty() {
                continue;
            }
            let reached_by = class.map_or_else(|| names.iter().map(|name| name.name).collect(), |class| vec![class]);
            graph.open(reached_by.into_iter().map(Name::Plain));
            names.iter().for_each(|name| graph.note(name.loc));
            graph.item(item);
            match item {
                Item::Alias(alias) => visit::walk_defaults(graph, &alias.template),
                Item::Forward(forward) => visit::walk_defaults(graph, &forward.template),
                Item::Variable(variable) => {
                    visit::walk_defaults(graph, &variable.template);
                    self.add_assignments(graph, index, variable, class.is_some());
                    if !variable.ty.is_const && reported.no_longer_set.contains(&variable.name.name) {
                        graph.make_own();
                    }
                }
                _ => {}
            }
        }
    }

    /// What a global or a member holds is told from every function that sets it. A member's class already stands for
    /// all that its methods use.
    fn add_assignments<'g>(&'g self, graph: &mut Graph<'g>, index: &Index, variable: &Variable, is_member: bool) {
        let files = graph.files;
        let is_wanted = |assignment: &&Assignment| !is_member || files.contains(&assignment.function.loc.site.file);
        let all = if variable.ty.is_const { &[] } else { self.assignments_to(variable.name.name) };
        for assignment in all.iter().filter(is_wanted) {
            let body = self.body(assignment.function);
            if may_set(index, (assignment, body), variable, is_member) {
                graph.note(assignment.target.loc);
                graph.in_body(body, |graph| graph.expr(assignment.value));
            }
        }
    }
}

/// A constructor, a destructor, an operator, the ends of a range `for`, or the getter of a functor's properties.
fn is_called_unnamed(method: &Function) -> bool {
    let name = method.name.unqualified();
    matches!(method.result.kind, TypeKind::Other)
        || name.starts_with("operator")
        || name.starts_with('~')
        || matches!(name.as_str(), "begin" | "end" | "get")
}

/// The names in an operator's parameters. A stream or a string goes with any class, so it counts only by itself.
fn operands(operator: &Function) -> Vec<Name> {
    let is_generic = |name: Symbol| operator.template.iter().any(|it| it.name.is_some_and(|it| it.name == name));
    let mut named = Vec::new();
    for param in &operator.params {
        let mut graph = Graph::default();
        graph.open([]);
        graph.ty(&param.ty);
        let is_standard = graph.users.remove(&Name::Plain("std".into())).is_some() && graph.users.len() == 1;
        graph.users.retain(|name, _| !matches!(*name, Name::Plain(name) if is_generic(name)));
        named.extend(graph.users.into_keys().map(|name| (name, is_standard)));
    }
    let has_own = named.iter().any(|(_, is_standard)| !is_standard);
    named.into_iter().filter(|(_, is_standard)| !(has_own && *is_standard)).map(|(name, _)| name).collect()
}

/// Whether an assignment to something of a variable's name may be to that variable.
fn may_set(index: &Index, (to, body): (&Assignment, Option<&Body>), variable: &Variable, is_member: bool) -> bool {
    let ExprKind::Name(path) = &to.target.kind else { return is_member };
    let is_it = |entity: &Entity| matches!(entity, Entity::Variable(found, _) if std::ptr::eq(*found, variable));
    path.single().is_none_or(|name| {
        let found = index.visible(index.body_scope(to.function, to.scope), name);
        body.is_none_or(|body| body.mentions(name)) && (found.is_empty() || found.iter().any(is_it))
    })
}

impl<'g> Graph<'g> {
    /// Starts a declaration that is no function. It has the uses that follow.
    fn open(&mut self, names: impl IntoIterator<Item = Name>) {
        self.declarations.push(Declaration { names: Vec::from_iter(names), function: None, method: None });
    }

    /// The positions of the own declarations and of all that use them. `None` if one of those has no name.
    fn reached(&self, names_of: impl Fn(&Declaration) -> Vec<Name>) -> Option<FxHashSet<usize>> {
        let (mut pending, mut reached, mut seen) = (self.own.clone(), FxHashSet::default(), FxHashSet::default());
        while let Some(position) = pending.pop() {
            if reached.insert(position) {
                let names = Some(names_of(&self.declarations[position])).filter(|names| !names.is_empty())?;
                let new = names.into_iter().filter(|&name| seen.insert(name));
                pending.extend(new.filter_map(|name| self.users.get(&name)).flatten());
            }
        }
        Some(reached)
    }

    fn make_own(&mut self) {
        add_once(&mut self.own, self.declarations.len() - 1);
    }

    fn note(&mut self, loc: Loc) {
        if self.files.contains(&loc.site.file) || self.files.contains(&loc.spelling.file) {
            self.make_own();
        }
    }

    fn uses(&mut self, names: impl IntoIterator<Item = Name>) {
        let position = self.declarations.len() - 1;
        names.into_iter().for_each(|name| add_once(self.users.entry(name).or_default(), position));
    }

    fn in_body(&mut self, body: Option<&'g Body<'g>>, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.body, body);
        walk(self);
        self.body = outer;
    }
}

/// Positions come in order.
fn add_once(positions: &mut Vec<usize>, position: usize) {
    positions.extend(Some(position).filter(|position| positions.last() != Some(position)));
}

impl<'a> Visit<'a> for Graph<'_> {
    fn item(&mut self, item: &'a Item) {
        // The methods of a local class have mentions of their own.
        let body = self.body.filter(|_| !matches!(item, Item::Function(_)));
        self.in_body(body, |graph| visit::walk_item(graph, item));
    }

    fn function(&mut self, function: &'a Function) {
        function.attributes.iter().for_each(|attribute| self.note(attribute.loc));
        visit::walk_function(self, function);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        self.note(stmt.loc);
        visit::walk_stmt(self, stmt);
    }

    fn path(&mut self, path: &'a Path) {
        path.segments.iter().for_each(|segment| self.note(segment.ident.loc));
        if path.single().zip(self.body).is_none_or(|(name, body)| body.mentions(name)) {
            self.uses(path.segments.iter().map(|segment| Name::Plain(segment.ident.name)));
        }
        visit::walk_path(self, path);
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.note(expr.loc);
        match &expr.kind {
            ExprKind::Member { member, .. } => {
                self.note(member.ident.loc);
                self.uses([Name::Member(member.ident.name)]);
            }
            ExprKind::Requires(requirements) => self.in_body(None, |graph| {
                graph.function(requirements);
                requirements.constraints.iter().for_each(|constraint| graph.expr(constraint));
            }),
            _ => {}
        }
        visit::walk_expr(self, expr);
    }
}
