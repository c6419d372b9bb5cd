//! What a name means at one point of a walk: block scopes here, the rest from the index.

use rustc_hash::FxHashMap;

use super::types::Ty;
use crate::resolve::{Entity, Index, Resolution, ScopeId};
use crate::source::Symbol;
use crate::sycl::dpct;
use crate::syntax::ast::{Path, Segment};

pub enum Binding {
    /// A variable, parameter, type or function, with its type.
    Declared(Ty),
    /// A using-declaration or a namespace alias, and what it stands for outside every block.
    Redirect(Path),
}

pub enum Meaning<'a> {
    Local(Ty),
    /// The first of the overloads, and the position of the segment that names it.
    Project(Entity<'a>, usize),
    /// A full name in dpct or syclcompat, whether or not the project holds a copy of the library.
    Helper(Vec<Symbol>),
    /// Each full name that it could be; the first owes nothing to a using-directive.
    External(Vec<Vec<Symbol>>),
}

pub struct Scopes<'a> {
    pub index: &'a Index<'a>,
    /// The innermost namespace or class.
    pub current: ScopeId,
    /// For each name, innermost last.
    bindings: FxHashMap<Symbol, Vec<Binding>>,
    bound: Vec<Symbol>,
    directives: Vec<Path>,
}

/// The state to return to at the end of a block.
pub struct Mark {
    current: ScopeId,
    bound: usize,
    directives: usize,
}

impl<'a> Scopes<'a> {
    pub fn new(index: &'a Index<'a>, current: ScopeId) -> Scopes<'a> {
        Scopes { index, current, bindings: FxHashMap::default(), bound: Vec::new(), directives: Vec::new() }
    }

    pub fn mark(&self) -> Mark {
        Mark { current: self.current, bound: self.bound.len(), directives: self.directives.len() }
    }

    pub fn restore(&mut self, mark: Mark) {
        for name in self.bound.drain(mark.bound..) {
            self.bindings.get_mut(&name).and_then(Vec::pop);
        }
        self.directives.truncate(mark.directives);
        self.current = mark.current;
    }

    pub fn declare(&mut self, name: Symbol, ty: Ty) {
        self.bind(name, Binding::Declared(ty));
    }

    pub fn redirect(&mut self, name: Symbol, target: &Path) {
        self.bind(name, Binding::Redirect(self.undo_redirect(target).unwrap_or_else(|| target.clone())));
    }

    /// A using-directive in a block. It may be relative to the one before it.
    pub fn open(&mut self, namespace: &Path) {
        let namespace = self.undo_redirect(namespace).unwrap_or_else(|| namespace.clone());
        let outermost = self.directives.iter().filter(|outer| outer.segments.len() <= 2);
        let nested: Vec<Path> = outermost.take(4).map(|outer| join(outer, &namespace.segments)).collect();
        self.directives.push(namespace);
        self.directives.extend(nested);
    }

    fn bind(&mut self, name: Symbol, binding: Binding) {
        self.bindings.entry(name).or_default().push(binding);
        self.bound.push(name);
    }

    fn binding(&self, path: &Path) -> Option<&Binding> {
        self.bindings.get(&path.segments[0].ident.name).filter(|_| !path.global)?.last()
    }

    fn undo_redirect(&self, path: &Path) -> Option<Path> {
        let Binding::Redirect(target) = self.binding(path)? else { return None };
        Some(join(target, &path.segments[1..]))
    }

    pub fn meaning(&self, path: &Path) -> Meaning<'a> {
        // A variable does not hide a namespace before `::`, but a type does.
        let is_library = path.segments.len() > 1 && dpct::is_library_namespace(&path.segments[0].ident.name);
        if let (Some(Binding::Declared(ty)), false) = (self.binding(path), is_library) {
            return Meaning::Local(if path.segments.len() == 1 { ty.clone() } else { Ty::Unknown });
        }
        let redirected = self.undo_redirect(path);
        let path = redirected.as_ref().unwrap_or(path);
        let mut spellings = match self.look_up(path) {
            Meaning::External(spellings) => spellings,
            known => return known,
        };
        for namespace in self.directives.iter().rev().filter(|_| !path.global) {
            match self.index.lookup(self.current, &join(namespace, &path.segments)) {
                Resolution::External(name) => spellings.extend(name.spellings()),
                Resolution::Project { .. } => return self.look_up(&join(namespace, &path.segments)),
            }
        }
        let is_opened_helper =
            |name: &&Vec<Symbol>| name.len() > 1 && is_helper(name) && dpct::is_distinctive(&spellings[0][0]);
        match spellings.iter().find(is_opened_helper) {
            Some(name) => Meaning::Helper(name.clone()),
            None => Meaning::External(spellings),
        }
    }

    fn look_up(&self, path: &Path) -> Meaning<'a> {
        let (entity, segment) = match self.index.lookup(self.current, path) {
            Resolution::External(name) if is_helper(&name.path) => return Meaning::Helper(name.path),
            Resolution::External(name) => return Meaning::External(name.spellings().collect()),
            Resolution::Project { entities, segment } => (entities[0], segment),
        };
        let mut name = self.index.namespace_path(home(entity));
        if !is_helper(&name) {
            return Meaning::Project(entity, segment);
        }
        if !matches!(entity, Entity::Namespace(_)) {
            name.extend(path.segments[segment..].iter().map(|segment| segment.ident.name));
        }
        Meaning::Helper(name)
    }
}

fn is_helper(name: &[Symbol]) -> bool {
    name.first().is_some_and(|first| dpct::is_library_namespace(first))
}

fn home(entity: Entity) -> ScopeId {
    match entity {
        Entity::Namespace(scope)
        | Entity::Class(_, scope)
        | Entity::Enum(scope)
        | Entity::Enumerator(_, _, scope)
        | Entity::Function(_, scope)
        | Entity::Variable(_, scope)
        | Entity::Alias(_, scope) => scope,
    }
}

fn join(start: &Path, rest: &[Segment]) -> Path {
    let segments = start.segments.iter().chain(rest).map(|segment| Segment { ident: segment.ident, args: None });
    Path { global: start.global, segments: segments.collect(), loc: start.loc }
}
