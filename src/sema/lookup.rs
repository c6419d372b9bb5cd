//! Name lookup through scopes, base classes, using-declarations and namespace aliases.

use std::cell::Cell;

use super::{Entity, Index, ScopeId};
use crate::limits::{MOST_DETOURS, MOST_HOPS};
use crate::source::Symbol;
use crate::syntax::ast::{Path, Segment};

/// How much further one lookup may go.
#[derive(Clone, Copy)]
struct Reach<'r> {
    hops: u32,
    detours: &'r Cell<u32>,
}

impl<'r> Reach<'r> {
    fn new(detours: &'r Cell<u32>) -> Reach<'r> {
        Reach { hops: MOST_HOPS, detours }
    }

    /// Counts a detour, and says whether it may be taken.
    fn detour(self) -> bool {
        self.detours.replace(self.detours.get() + 1) < MOST_DETOURS
    }
}

#[derive(Clone, Debug)]
pub enum Resolution<'i, 'a> {
    /// Lookup stops at the first segment that is no namespace, as what follows can depend on template
    /// arguments. `segment` is its position in the path. Overloads and specialisations come together.
    Project {
        entities: &'i [Entity<'a>],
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
enum Step<'i, 'a> {
    Project(&'i [Entity<'a>]),
    External(External),
}

impl<'a> Index<'a> {
    pub fn lookup(&self, scope: ScopeId, path: &Path) -> Resolution<'_, 'a> {
        self.lookup_within(scope, path, Reach::new(&Cell::new(0)))
    }

    /// What an unqualified name means here, if the project declares it.
    pub fn visible(&self, scope: ScopeId, name: Symbol) -> &[Entity<'a>] {
        let detours = Cell::new(0);
        project(self.ancestors(scope).find_map(|outer| self.find(outer, name, Reach::new(&detours))))
    }

    /// What `scope::name` means, looking in base classes too.
    pub fn members(&self, scope: ScopeId, name: Symbol) -> &[Entity<'a>] {
        project(self.find(scope, name, Reach::new(&Cell::new(0))))
    }

    /// The library's name for a path from a template of `std` on, if the project only specialises that template.
    pub fn specialised(&self, entities: &[Entity<'a>], rest: &[Segment]) -> Option<External> {
        let is_special =
            |entity: &Entity| matches!(entity, Entity::Class(class, _) if class.name.last().args.is_some());
        let &Entity::Class(_, scope) = entities.first()? else { return None };
        let mut path = self.namespace_path(scope);
        (path == ["std"] && entities.iter().all(is_special)).then_some(())?;
        path.extend(rest.iter().map(|segment| segment.ident.name));
        Some(External { path, opened: Vec::new() })
    }

    /// What the models declare for a library's name, and how many of its segments come after that. They leave out
    /// most namespaces, so one that they lack is passed over.
    pub fn modelled(&self, models: ScopeId, name: &External) -> Option<(&[Entity<'a>], usize)> {
        let is_type = matches!(
            self.declared(models, name.path[0]),
            [Entity::Class(..) | Entity::Alias(..) | Entity::Enum(_), ..]
        );
        let mut namespace =
            Some(models).filter(|_| is_type || name.path.len() == 1 || crate::api::model::covers(&name.path[0]))?;
        for (position, &segment) in name.path.iter().enumerate() {
            let found =
                [namespace, models].into_iter().map(|scope| self.members(scope, segment)).find(|it| !it.is_empty());
            match found {
                Some(&[Entity::Namespace(inner), ..]) => namespace = inner,
                Some(entities) => return Some((entities, name.path.len() - position - 1)),
                None => {}
            }
        }
        None
    }

    fn lookup_within(&self, scope: ScopeId, path: &Path, reach: Reach) -> Resolution<'_, 'a> {
        let names = |from: usize| path.segments[from..].iter().map(|segment| segment.ident.name);
        let first = path.segments[0].ident.name;
        let start = if path.global { self.ancestors(scope).last().unwrap_or(scope) } else { scope };
        let found = self.ancestors(start).find_map(|outer| self.find(outer, first, reach));
        let mut step = found.unwrap_or_else(|| Step::External(self.unknown(start, first)));
        let mut segment = 0;
        loop {
            let entities = match step {
                Step::Project(entities) => entities,
                Step::External(External { mut path, opened }) => {
                    path.extend(names(segment + 1));
                    return Resolution::External(External { path: canonical(path), opened });
                }
            };
            let (Entity::Namespace(namespace), Some(name)) = (entities[0], names(segment + 1).next()) else {
                return Resolution::Project { entities, segment };
            };
            segment += 1;
            step = self.find(namespace, name, reach).unwrap_or_else(|| {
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
        let mut path = Vec::with_capacity(4);
        path.push(name);
        External { path, opened }
    }

    fn find(&self, id: ScopeId, name: Symbol, reach: Reach) -> Option<Step<'_, 'a>> {
        let scope = self.scope(id);
        // Inside a class, its own name is the type and not its constructors.
        if scope.class.is_some_and(|class| class.name.unqualified() == name) {
            return None;
        }
        if let Some(entities) = scope.entities.get(&name) {
            return Some(Step::Project(entities));
        }
        let reach = Reach { hops: reach.hops.checked_sub(1)?, ..reach };
        if let Some(redirect) = scope.redirects.get(&name).and_then(|target| self.redirect(id, name, target, reach)) {
            return Some(redirect);
        }
        let bases =
            scope.class.iter().flat_map(|class| &class.bases).take_while(|_| reach.detour()).filter_map(|base| {
                let Resolution::Project { entities, .. } = self.lookup_within(scope.parent?, base, reach) else {
                    return None;
                };
                entities
                    .iter()
                    .find_map(|entity| if let Entity::Class(_, inner) = *entity { Some(inner) } else { None })
            });
        scope
            .opened
            .iter()
            .copied()
            .take_while(|_| reach.detour())
            .chain(bases)
            .filter(|&other| other != id)
            .find_map(|other| self.find(other, name, reach))
    }

    fn redirect(&self, scope: ScopeId, name: Symbol, target: &Path, reach: Reach) -> Option<Step<'_, 'a>> {
        // `namespace sycl = cl::sycl` is fine, but `namespace a = a::b` must not find itself.
        let finds_itself = !target.global && target.segments[0].ident.name == name;
        let from = if finds_itself { self.scope(scope).parent? } else { scope };
        match self.lookup_within(from, target, reach) {
            Resolution::Project { entities, segment } => {
                (segment + 1 == target.segments.len()).then_some(Step::Project(entities))
            }
            Resolution::External(name) => Some(Step::External(name)),
        }
    }
}

fn project<'i, 'a>(step: Option<Step<'i, 'a>>) -> &'i [Entity<'a>] {
    match step {
        Some(Step::Project(entities)) => entities,
        _ => &[],
    }
}
