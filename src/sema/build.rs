//! Fills the index from a unit's declarations.

use super::index::Scope;
use super::{Entity, Index, Resolution, ScopeId};
use crate::limits::{MOST_OPENED, MOST_RELATIVE};
use crate::source::Symbol;
use crate::syntax::ast::{Class, Enum, Function, Item, Path, TypeKind, Unit, Variable};
use crate::syntax::visit::{self, Visit};

impl<'a> Index<'a> {
    /// Adds a unit, and returns its global scope.
    pub fn add_unit(&mut self, unit: &'a Unit) -> ScopeId {
        let global = self.push(Scope::default());
        unit.items.iter().for_each(|item| self.add_item(global, item));
        global
    }

    fn push(&mut self, scope: Scope<'a>) -> ScopeId {
        self.scopes.push(scope);
        ScopeId(self.scopes.len() as u32 - 1)
    }

    fn scope_mut(&mut self, id: ScopeId) -> &mut Scope<'a> {
        &mut self.scopes[id.0 as usize]
    }

    fn declare(&mut self, scope: ScopeId, name: Symbol, entity: Entity<'a>) {
        self.scope_mut(scope).entities.entry(name).or_default().push(entity);
    }

    fn add_item(&mut self, scope: ScopeId, item: &'a Item) {
        match item {
            Item::Namespace { name, inline, items } => {
                let inner = name.map_or(scope, |name| self.namespace(scope, name.name));
                if *inline {
                    self.open_scope(scope, inner);
                }
                items.iter().for_each(|item| self.add_item(inner, item));
            }
            Item::NamespaceAlias { name, target } => {
                self.scope_mut(scope).redirects.insert(name.name, target);
            }
            Item::Using(path) => {
                self.scope_mut(scope).redirects.insert(path.unqualified(), path);
            }
            Item::UsingNamespace(path) => self.open(scope, path),
            Item::Alias(alias) => self.declare(scope, alias.name.name, Entity::Alias(alias, scope)),
            Item::Class(class) => self.add_class(scope, class),
            Item::Forward(forward) => drop(self.forwards.insert((scope, forward.name.name), forward)),
            Item::Enum(definition) => self.add_enum(scope, definition),
            Item::Function(function) => self.add_function(scope, function),
            Item::Variable(variable) => self.add_variable(scope, variable),
            Item::Damaged(_) => {}
        }
    }

    fn add_variable(&mut self, scope: ScopeId, variable: &'a Variable) {
        let name = variable.name.name;
        let is_constant = matches!(&variable.ty.kind, TypeKind::Pointer(to) | TypeKind::Reference(to) if to.is_const);
        self.mutable.extend(variable.is_mutable.then_some(name));
        self.writable.extend((self.class(scope).is_some() && !is_constant).then_some(name));
        self.declare(scope, name, Entity::Variable(variable, scope));
    }

    fn namespace(&mut self, parent: ScopeId, name: Symbol) -> ScopeId {
        if let Some(&Entity::Namespace(existing)) = self.declared(parent, name).first() {
            return existing;
        }
        let id = self.push(Scope { parent: Some(parent), name: Some(name), ..Scope::default() });
        self.declare(parent, name, Entity::Namespace(id));
        id
    }

    fn open_scope(&mut self, scope: ScopeId, namespace: ScopeId) {
        let opened = &mut self.scope_mut(scope).opened;
        if namespace != scope && !opened.contains(&namespace) {
            opened.push(namespace);
        }
    }

    fn open(&mut self, scope: ScopeId, path: &Path) {
        let external = match self.lookup(scope, path) {
            Resolution::Project { entities, .. } => {
                let Some(&Entity::Namespace(namespace)) = entities.first() else { return };
                self.open_scope(scope, namespace);
                // The project may only be adding to a library's namespace.
                vec![self.namespace_path(namespace)]
            }
            Resolution::External(name) => name.spellings().collect(),
        };
        let opened = &mut self.scope_mut(scope).opened_external;
        // Each directive can be relative to every earlier one, which would double the list each time.
        for namespace in external {
            let most = if namespace.len() == path.segments.len() { MOST_OPENED } else { MOST_RELATIVE };
            if opened.len() < most && !opened.contains(&namespace) {
                opened.push(namespace);
            }
        }
    }

    fn add_class(&mut self, scope: ScopeId, class: &'a Class) {
        let parent = self.owner(scope, &class.name);
        let members = self.push(Scope { parent: Some(parent), class: Some(class), ..Scope::default() });
        self.declare(parent, class.name.unqualified(), Entity::Class(class, members));
        class.members.iter().for_each(|member| self.add_item(members, member));
    }

    fn add_enum(&mut self, scope: ScopeId, definition: &'a Enum) {
        let inner = self.push(Scope { parent: Some(scope), ..Scope::default() });
        if let Some(name) = definition.name {
            self.declare(scope, name.name, Entity::Enum(inner));
        }
        for (position, (name, _)) in definition.variants.iter().enumerate() {
            let enumerator = Entity::Enumerator(definition, position, inner);
            self.declare(inner, name.name, enumerator);
            if !definition.scoped {
                self.declare(scope, name.name, enumerator);
            }
        }
    }

    fn add_function(&mut self, scope: ScopeId, function: &'a Function) {
        let (owner, name) = (self.owner(scope, &function.name), function.name.unqualified());
        self.declare(owner, name, Entity::Function(function, owner));
        if name.starts_with('~') {
            self.scope_mut(owner).destructor = Some(name);
        } else if name.starts_with("operator ") && scope == owner {
            self.scope_mut(owner).conversions.push(name);
        }
        self.functions.push((function, owner));
        self.by_name.entry(name).or_default().push((function, owner));
        let Some(block) = &function.body else { return };
        let LocalItems(locals) = function.derived.get_or_init(|| {
            let mut locals = LocalItems(Vec::new());
            locals.block(block);
            locals
        });
        if !locals.is_empty() {
            let body = self.push(Scope { parent: Some(owner), ..Scope::default() });
            self.body_scopes.insert((std::ptr::from_ref(function), owner), body);
            locals.iter().for_each(|item| self.add_item(body, item));
        }
    }

    /// The class or namespace that a declaration's qualified name puts it in.
    fn owner(&mut self, scope: ScopeId, name: &Path) -> ScopeId {
        let qualifier = &name.segments[..name.segments.len() - 1];
        let mut owner = scope;
        for (position, segment) in qualifier.iter().enumerate() {
            let name = segment.ident.name;
            let found = if position == 0 { self.visible(owner, name) } else { self.members(owner, name) };
            let known = found.iter().find_map(|entity| match *entity {
                Entity::Namespace(inner) | Entity::Class(_, inner) => Some(inner),
                _ => None,
            });
            // A class from a missing header still keeps its methods together.
            owner = known.unwrap_or_else(|| self.namespace(owner, name));
        }
        owner
    }
}

/// The declarations in a body, but for variables and function prototypes.
struct LocalItems(Vec<Item>);

impl<'a> Visit<'a> for LocalItems {
    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Variable(_) => visit::walk_item(self, item),
            Item::Function(_) | Item::Damaged(_) => {}
            _ => self.0.push(item.clone()),
        }
    }
}
