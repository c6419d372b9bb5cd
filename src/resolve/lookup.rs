//! Name lookup through scopes, base classes, using-declarations and namespace aliases.

use super::{Entity, Index, ScopeId};
use crate::source::Symbol;
use crate::syntax::ast::Path;

/// Aliases and base classes can form cycles in code that does not compile.
const MOST_HOPS: u32 = 6;

#[derive(Clone, Debug)]
pub enum Resolution<'a> {
    /// Lookup stops at the first segment that is no namespace, as what follows can depend on template
    /// arguments. `segment` is its position in the path. Overloads and specialisations come together.
    Project {
        entities: Vec<Entity<'a>>,
        segment: usize,
    },
    External(External),
}

/// A name that the project does not declare.
#[derive(Clone, Debug)]
pub struct External {
    /// With aliases and using-declarations undone, and `cl::sycl` as `sycl`.
    pub path: Vec<Symbol>,
    /// The namespaces that using-directives open, or that enclose the use; any could hold the name.
    pub opened: Vec<Vec<Symbol>>,
}

impl External {
    pub fn last(&self) -> Symbol {
        *self.path.last().expect("a path has a segment")
    }

    /// Each full name that this could be: as written, then inside each opened namespace.
    pub fn spellings(&self) -> impl Iterator<Item = Vec<Symbol>> + '_ {
        let inside = self.opened.iter().map(|namespace| canonical([namespace.as_slice(), &self.path].concat()));
        std::iter::once(self.path.clone()).chain(inside)
    }
}

fn canonical(mut path: Vec<Symbol>) -> Vec<Symbol> {
    if path.len() > 1 && path[0] == "cl" && path[1] == "sycl" {
        path.remove(0);
    }
    path
}

/// What one segment names.
enum Step<'a> {
    Project(Vec<Entity<'a>>),
    External(External),
}

impl<'a> Index<'a> {
    pub fn lookup(&self, scope: ScopeId, path: &Path) -> Resolution<'a> {
        self.lookup_within(scope, path, MOST_HOPS)
    }

    /// What an unqualified name means here, if the project declares it.
    pub fn visible(&self, scope: ScopeId, name: Symbol) -> Vec<Entity<'a>> {
        project(self.ancestors(scope).find_map(|outer| self.find(outer, name, MOST_HOPS)))
    }

    /// What `scope::name` means, looking in base classes too.
    pub fn members(&self, scope: ScopeId, name: Symbol) -> Vec<Entity<'a>> {
        project(self.find(scope, name, MOST_HOPS))
    }

    fn lookup_within(&self, scope: ScopeId, path: &Path, hops: u32) -> Resolution<'a> {
        let names: Vec<Symbol> = path.segments.iter().map(|segment| segment.ident.name).collect();
        let start = if path.global { self.ancestors(scope).last().unwrap_or(scope) } else { scope };
        let found = self.ancestors(start).find_map(|outer| self.find(outer, names[0], hops));
        let mut step = found.unwrap_or_else(|| Step::External(self.unknown(start, names[0])));
        let mut segment = 0;
        loop {
            let entities = match step {
                Step::Project(entities) => entities,
                Step::External(External { mut path, opened }) => {
                    path.extend(&names[segment + 1..]);
                    return Resolution::External(External { path: canonical(path), opened });
                }
            };
            let (Entity::Namespace(namespace), Some(&name)) = (entities[0], names.get(segment + 1)) else {
                return Resolution::Project { entities, segment };
            };
            segment += 1;
            step = self.find(namespace, name, hops).unwrap_or_else(|| {
                let path = [self.namespace_path(namespace), vec![name]].concat();
                Step::External(External { path, opened: Vec::new() })
            });
        }
    }

    fn unknown(&self, scope: ScopeId, name: Symbol) -> External {
        let mut opened = Vec::new();
        for outer in self.ancestors(scope) {
            opened.extend(self.scope(outer).opened_external.iter().cloned());
            if self.scope(outer).name.is_some() {
                opened.push(self.namespace_path(outer));
            }
        }
        External { path: vec![name], opened }
    }

    fn find(&self, id: ScopeId, name: Symbol, hops: u32) -> Option<Step<'a>> {
        let scope = self.scope(id);
        // Inside a class, its own name is the type and not its constructors.
        if scope.class.is_some_and(|class| class.name.last().ident.name == name) {
            return None;
        }
        if let Some(entities) = scope.entities.get(&name) {
            return Some(Step::Project(entities.clone()));
        }
        let hops = hops.checked_sub(1)?;
        if let Some(redirect) = scope.redirects.get(&name).and_then(|target| self.redirect(id, name, target, hops)) {
            return Some(redirect);
        }
        let bases = scope.class.iter().flat_map(|class| &class.bases).filter_map(|base| {
            let Resolution::Project { entities, .. } = self.lookup_within(scope.parent?, base, hops) else {
                return None;
            };
            entities.iter().find_map(|entity| if let Entity::Class(_, inner) = *entity { Some(inner) } else { None })
        });
        scope
            .opened
            .iter()
            .copied()
            .chain(bases)
            .filter(|&other| other != id)
            .find_map(|other| self.find(other, name, hops))
    }

    fn redirect(&self, scope: ScopeId, name: Symbol, target: &Path, hops: u32) -> Option<Step<'a>> {
        // `namespace sycl = cl::sycl` is fine, but `namespace a = a::b` must not find itself.
        let finds_itself = !target.global && target.segments[0].ident.name == name;
        let from = if finds_itself { self.scope(scope).parent? } else { scope };
        match self.lookup_within(from, target, hops) {
            Resolution::Project { entities, segment } => {
                (segment + 1 == target.segments.len()).then_some(Step::Project(entities))
            }
            Resolution::External(name) => Some(Step::External(name)),
        }
    }
}

fn project(step: Option<Step<'_>>) -> Vec<Entity<'_>> {
    match step {
        Some(Step::Project(entities)) => entities,
        _ => Vec::new(),
    }
}
