//! The functions in a unit's headers on which its main file may bear. The others read nothing of that file, so a run
//! that reports on it alone can leave them out.
//!
//! A free function is reached by its name. A method, an operator or a destructor is reached only through an object, so
//! it goes by the name of its class, which whoever makes such an object must spell out.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FunctionKey, Survey};
use crate::sema::{Index, ScopeId};
use crate::source::{FileId, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Ident, Item, Path, TemplateParam};
use crate::syntax::visit::{self, Visit};

/// Who needs whom, by unqualified names.
#[derive(Default)]
struct Graph {
    /// Each with the names by which it is reached, and the function that it is.
    declarations: Vec<(Vec<Symbol>, Option<FunctionKey>)>,
    /// The positions of the declarations that use each name.
    users: FxHashMap<Symbol, Vec<usize>>,
    /// Those in the main file.
    own: Vec<usize>,
}

impl Survey<'_> {
    /// `None` if any function may read something of `main`.
    pub fn borne_on_by(&self, index: &Index, items: &[Item], main: FileId) -> Option<FxHashSet<FunctionKey>> {
        let mut graph = Graph::default();
        for &(function, scope) in index.functions() {
            graph.open(self.names_for(index, function, scope), Some(function), function.loc.site.file == main);
            graph.function(function);
            function.constraints.iter().for_each(|constraint| graph.expr(constraint));
            graph.uses(
                index.ancestors(scope).filter_map(|outer| index.class(outer)).map(|it| it.name.last().ident.name),
            );
        }
        self.add_items(&mut graph, items, None, main);
        let (mut pending, mut reached) = (graph.own, FxHashSet::default());
        while let Some(position) = pending.pop() {
            if reached.insert(position) {
                let names = Some(&graph.declarations[position].0).filter(|names| !names.is_empty())?;
                pending.extend(names.iter().filter_map(|name| graph.users.remove(name)).flatten());
            }
        }
        Some(reached.into_iter().filter_map(|position| graph.declarations[position].1).collect())
    }

    /// None, for an operator that takes objects of any class.
    fn names_for(&self, index: &Index, function: &Function, scope: ScopeId) -> Vec<Symbol> {
        let name = function.name.last().ident.name;
        match index.class(scope) {
            // One that no other class has is also taken to be called on an object of unknown type.
            Some(class) if self.methods.get(&name).is_some_and(|it| it.len() == 1) => {
                vec![class.name.last().ident.name, name]
            }
            Some(class) => vec![class.name.last().ident.name],
            None if name.starts_with("operator") => {
                let mut operands = Graph::default();
                operands.open(Vec::new(), None, false);
                function.params.iter().for_each(|param| operands.ty(&param.ty));
                let is_generic =
                    |name: &Symbol| function.template.iter().any(|it| it.name.is_some_and(|it| it.name == *name));
                operands.users.into_keys().filter(|name| *name != "std" && !is_generic(name)).collect()
            }
            None => vec![name],
        }
    }

    /// Adds all but functions. `class` has these items as members.
    fn add_items(&self, graph: &mut Graph, items: &[Item], class: Option<Symbol>, main: FileId) {
        for item in items {
            let names: Vec<Ident> = match item {
                Item::Namespace { items, .. } => {
                    self.add_items(graph, items, None, main);
                    continue;
                }
                Item::Class(inner) => {
                    let name = inner.name.last().ident;
                    graph.open([name.name].into_iter().chain(class).collect(), None, name.loc.site.file == main);
                    inner.bases.iter().for_each(|base| graph.path(base));
                    graph.defaults(&inner.template);
                    inner.constraints.iter().for_each(|constraint| graph.expr(constraint));
                    self.add_items(graph, &inner.members, Some(name.name), main);
                    continue;
                }
                Item::Alias(alias) => vec![alias.name],
                Item::Variable(variable) => vec![variable.name],
                Item::Enum(listed) => listed.name.into_iter().chain(listed.variants.iter().map(|it| it.0)).collect(),
                _ => continue,
            };
            // What a global or a member holds is told from every function that sets it.
            let is_set = |name| self.assignments_to(name).iter().any(|it| it.function.loc.site.file == main);
            let is_variable = matches!(item, Item::Variable(variable) if !variable.ty.is_const);
            let is_own = names.iter().any(|name| name.loc.site.file == main || is_variable && is_set(name.name));
            if !names.is_empty() {
                let names = class.map_or_else(|| names.iter().map(|name| name.name).collect(), |class| vec![class]);
                graph.open(names, None, is_own);
                graph.item(item);
                match item {
                    Item::Alias(alias) => graph.defaults(&alias.template),
                    Item::Variable(variable) => graph.defaults(&variable.template),
                    _ => {}
                }
            }
        }
    }
}

impl Graph {
    /// Starts a declaration, which has the uses that follow.
    fn open(&mut self, names: Vec<Symbol>, function: Option<&Function>, is_own: bool) {
        self.own.extend(is_own.then_some(self.declarations.len()));
        self.declarations.push((names, function.map(std::ptr::from_ref)));
    }

    fn uses(&mut self, names: impl IntoIterator<Item = Symbol>) {
        let position = self.declarations.len() - 1;
        for name in names {
            let users = self.users.entry(name).or_default();
            users.extend(Some(position).filter(|position| users.last() != Some(position)));
        }
    }

    fn defaults(&mut self, template: &[TemplateParam]) {
        visit::walk_template_args(self, template.iter().flat_map(|param| &param.default));
    }
}

impl<'a> Visit<'a> for Graph {
    fn path(&mut self, path: &'a Path) {
        self.uses(path.segments.iter().map(|segment| segment.ident.name));
        visit::walk_path(self, path);
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Member { member, .. } => self.uses([member.ident.name]),
            ExprKind::Requires(requirements) => {
                self.function(requirements);
                requirements.constraints.iter().for_each(|constraint| self.expr(constraint));
            }
            _ => {}
        }
        visit::walk_expr(self, expr);
    }
}
