//! What names mean in one translation unit.
//!
//! The index holds namespaces, classes and what they declare. It knows nothing of local variables,
//! parameters or template parameters: whoever walks a body looks those up first. A name that the
//! project does not declare is *external*, and comes back spelled in full, with aliases undone.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::Symbol;
use crate::syntax::ast::{Alias, Class, Enum, Forward, Function, Path, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(super) u32);

/// Something that a name can mean, with the scope in which its own names are looked up.
#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    Namespace(ScopeId),
    /// The scope holds the class's members.
    Class(&'a Class, ScopeId),
    /// The scope holds the enumerators.
    Enum(ScopeId),
    Enumerator(&'a Enum, usize, ScopeId),
    Function(&'a Function, ScopeId),
    Variable(&'a Variable, ScopeId),
    Alias(&'a Alias, ScopeId),
}

#[derive(Debug, Default)]
pub(super) struct Scope<'a> {
    pub(super) parent: Option<ScopeId>,
    /// Set for a named namespace.
    pub(super) name: Option<Symbol>,
    pub(super) class: Option<&'a Class>,
    pub(super) entities: FxHashMap<Symbol, Vec<Entity<'a>>>,
    /// The names of a class's destructor and of its conversion functions.
    pub(super) destructor: Option<Symbol>,
    pub(super) conversions: Vec<Symbol>,
    /// Using-declarations and namespace aliases.
    pub(super) redirects: FxHashMap<Symbol, &'a Path>,
    /// Namespaces that using-directives open here.
    pub(super) opened: Vec<ScopeId>,
    pub(super) opened_external: Vec<Vec<Symbol>>,
}

/// Several units can share an index; each has its own global scope.
#[derive(Debug, Default)]
pub struct Index<'a> {
    pub(super) scopes: Vec<Scope<'a>>,
    pub(super) functions: Vec<(&'a Function, ScopeId)>,
    pub(super) by_name: FxHashMap<Symbol, Vec<(&'a Function, ScopeId)>>,
    /// Keyed by address, as trees outlive the index.
    pub(super) body_scopes: FxHashMap<(*const Function, ScopeId), ScopeId>,
    pub(super) forwards: FxHashMap<(ScopeId, Symbol), &'a Forward>,
    /// The names of the members that are `mutable`, and of those that are no pointer or reference to a constant.
    pub(super) mutable: FxHashSet<Symbol>,
    pub(super) writable: FxHashSet<Symbol>,
}

impl<'a> Index<'a> {
    pub fn may_be_mutable(&self, member: Symbol) -> bool {
        self.mutable.contains(&member)
    }

    pub fn may_write_through(&self, member: Symbol) -> bool {
        self.writable.contains(&member)
    }

    /// Every function and method but lambdas, in source order, with the scope that declares it.
    pub fn functions(&self) -> &[(&'a Function, ScopeId)] {
        &self.functions
    }

    /// Those of one unqualified name.
    pub fn named(&self, name: Symbol) -> &[(&'a Function, ScopeId)] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The scope for names in the body of a function, and of its lambdas. It holds the using-directives,
    /// aliases and classes of all the function's blocks.
    pub fn body_scope(&self, function: &Function, declared_in: ScopeId) -> ScopeId {
        self.body_scopes.get(&(std::ptr::from_ref(function), declared_in)).copied().unwrap_or(declared_in)
    }

    /// The class whose members this scope holds.
    pub fn class(&self, scope: ScopeId) -> Option<&'a Class> {
        self.scope(scope).class
    }

    /// The declaration that gives defaults to the class template whose members this scope holds.
    pub fn forward(&self, class: ScopeId) -> Option<&'a Forward> {
        let Scope { parent, class, .. } = *self.scope(class);
        self.forwards.get(&(parent?, class?.name.unqualified())).copied()
    }

    /// The name of the destructor that a class declares.
    pub fn destructor(&self, class: ScopeId) -> Option<Symbol> {
        self.scope(class).destructor
    }

    /// The names of the conversion functions that it declares, such as `operator bool`.
    pub fn conversions(&self, class: ScopeId) -> &[Symbol] {
        &self.scope(class).conversions
    }

    pub fn is_namespace(&self, scope: ScopeId) -> bool {
        self.scope(scope).name.is_some() || self.scope(scope).parent.is_none()
    }

    /// The scope itself, then each that encloses it, ending with its unit's global scope.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + '_ {
        std::iter::successors(Some(scope), |&inner| self.scope(inner).parent)
    }

    /// The named namespaces around a scope, outermost first.
    pub fn namespace_path(&self, scope: ScopeId) -> Vec<Symbol> {
        let mut path: Vec<Symbol> = self.ancestors(scope).filter_map(|id| self.scope(id).name).collect();
        path.reverse();
        path
    }

    /// What the scope itself declares under this name.
    pub fn declared(&self, scope: ScopeId, name: Symbol) -> &[Entity<'a>] {
        self.scope(scope).entities.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The values of an enumeration, in no fixed order.
    pub fn enumerators(&self, scope: ScopeId) -> Vec<Entity<'a>> {
        self.scope(scope).entities.values().flatten().copied().collect()
    }

    pub(super) fn scope(&self, id: ScopeId) -> &Scope<'a> {
        &self.scopes[id.0 as usize]
    }
}
