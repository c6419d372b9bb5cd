//! What a name means at one point of a walk: block scopes here, the rest from the index.

use rustc_hash::FxHashMap;

use super::ty::{Ty, Value};
use crate::api::dpct;
use crate::limits::MOST_OUTER_DIRECTIVES;
use crate::sema::{Entity, Index, Resolution, ScopeId};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Ident, Path, Segment, TemplateParam};

/// A variable, parameter, type or function of a block or a template.
#[derive(Clone)]
pub struct Local {
    pub value: Value,
    pub is_type: bool,
    pub declared: Loc,
}

enum Binding {
    Declared(Local),
    /// A using-declaration or a namespace alias, and what it stands for outside every block.
    Redirect(Path),
}

pub enum Meaning<'a> {
    Local(Local),
    /// The first of the overloads, and the position of the segment that names it.
    Project(Entity<'a>, usize),
    /// A full name in dpct or syclcompat, whether or not the project holds a copy of the library.
    Helper(Vec<Symbol>),
    /// Each full name that it could be; the first owes nothing to a using-directive.
    External(Vec<Vec<Symbol>>),
}

impl Meaning<'_> {
    /// Whether the project declares it as a type.
    pub fn is_type(&self) -> bool {
        match self {
            Meaning::Local(local) => local.is_type,
            Meaning::Project(entity, _) => matches!(entity, Entity::Class(..) | Entity::Alias(..) | Entity::Enum(_)),
            Meaning::Helper(_) | Meaning::External(_) => false,
        }
    }
}

pub struct Scopes<'a> {
    pub index: &'a Index<'a>,
    /// The innermost namespace or class.
    pub current: ScopeId,
    /// The global namespace may hold the math overloads of `std`, as after `<math.h>`.
    pub has_std_wrappers: bool,
    /// Innermost last, each with the position of the one that it hides.
    bound: Vec<(Symbol, Binding, Option<usize>)>,
    /// The position of each name's innermost binding.
    visible: FxHashMap<Symbol, usize>,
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
        let (bound, visible, directives) = Default::default();
        Scopes { index, current, has_std_wrappers: true, bound, visible, directives }
    }

    pub fn mark(&self) -> Mark {
        Mark { current: self.current, bound: self.bound.len(), directives: self.directives.len() }
    }

    pub fn restore(&mut self, mark: Mark) {
        for (name, _, hidden) in self.bound.drain(mark.bound..).rev() {
            match hidden {
                Some(position) => self.visible.insert(name, position),
                None => self.visible.remove(&name),
            };
        }
        self.directives.truncate(mark.directives);
        self.current = mark.current;
    }

    pub fn declare(&mut self, name: Ident, value: Value) {
        self.bind(name.name, Binding::Declared(Local { value, is_type: false, declared: name.loc }));
    }

    pub fn declare_type(&mut self, name: Ident, ty: Ty) {
        self.bind(name.name, Binding::Declared(Local { value: ty.into(), is_type: true, declared: name.loc }));
    }

    pub fn declare_template(&mut self, template: &[TemplateParam]) {
        self.declare_template_as(template, template);
    }

    /// Declares each of `template` as another name for the like parameter of `original`.
    pub fn declare_template_as(&mut self, template: &[TemplateParam], original: &[TemplateParam]) {
        for (param, original) in template.iter().zip(original) {
            match param.name {
                Some(name) if param.is_type => {
                    self.declare_type(name, Ty::Param(name.name, original.name.unwrap_or(name).loc))
                }
                Some(name) => self.declare(name, Value::constant(Ty::Int)),
                None => {}
            }
        }
    }

    /// Declares the template parameters of the classes around the current scope.
    pub fn declare_class_templates(&mut self) {
        let index = self.index;
        let classes: Vec<_> = index.ancestors(self.current).filter_map(|scope| index.class(scope)).collect();
        classes.iter().rev().for_each(|class| self.declare_template(&class.template));
    }

    /// The name that means this template parameter here.
    pub fn parameter_name(&self, ty: &Ty) -> Option<Symbol> {
        let Ty::Param(name, param) = ty else { return None };
        let Binding::Declared(local) = &self.bound[*self.visible.get(name)?].1 else { return None };
        (local.is_type && matches!(local.value.ty, Ty::Param(_, bound) if bound == *param)).then_some(*name)
    }

    pub fn redirect(&mut self, name: Symbol, target: &Path) {
        self.bind(name, Binding::Redirect(self.undo_redirect(target).unwrap_or_else(|| target.clone())));
    }

    /// A using-directive in a block. It may be relative to the one before it.
    pub fn open(&mut self, namespace: &Path) {
        let namespace = self.undo_redirect(namespace).unwrap_or_else(|| namespace.clone());
        let outermost = self.directives.iter().filter(|outer| outer.segments.len() <= 2);
        let nested: Vec<Path> =
            outermost.take(MOST_OUTER_DIRECTIVES).map(|outer| join(outer, &namespace.segments)).collect();
        self.directives.push(namespace);
        self.directives.extend(nested);
    }

    fn bind(&mut self, name: Symbol, binding: Binding) {
        let hidden = self.visible.insert(name, self.bound.len());
        self.bound.push((name, binding, hidden));
    }

    fn binding(&self, path: &Path) -> Option<&Binding> {
        Some(&self.bound[*self.visible.get(&path.segments[0].ident.name).filter(|_| !path.global)?].1)
    }

    fn undo_redirect(&self, path: &Path) -> Option<Path> {
        let Binding::Redirect(target) = self.binding(path)? else { return None };
        Some(join(target, &path.segments[1..]))
    }

    pub fn meaning(&self, path: &Path) -> Meaning<'a> {
        // A variable does not hide a namespace before `::`, but a type does.
        let is_library = path.segments.len() > 1 && dpct::is_library_namespace(&path.segments[0].ident.name);
        if let (Some(Binding::Declared(local)), false) = (self.binding(path), is_library) {
            let is_whole = path.segments.len() == 1;
            return Meaning::Local(if is_whole { local.clone() } else { Local { value: Value::default(), ..*local } });
        }
        let (redirected, written) = (self.undo_redirect(path), path.segments.len());
        let path = redirected.as_ref().unwrap_or(path);
        let mut spellings = match self.look_up(path, written) {
            Meaning::External(spellings) => spellings,
            known => return known,
        };
        for namespace in self.directives.iter().rev().filter(|_| !path.global) {
            match self.index.lookup(self.current, &join(namespace, &path.segments)) {
                Resolution::External(name) => spellings.extend(name.spellings()),
                Resolution::Project { .. } => return self.look_up(&join(namespace, &path.segments), written),
            }
        }
        let is_opened_helper =
            |name: &&Vec<Symbol>| name.len() > 1 && is_helper(name) && dpct::is_distinctive(&spellings[0][0]);
        match spellings.iter().find(is_opened_helper) {
            Some(name) => Meaning::Helper(name.clone()),
            None => Meaning::External(spellings),
        }
    }

    /// The code itself has only the last `written` segments.
    fn look_up(&self, path: &Path, written: usize) -> Meaning<'a> {
        let (entity, segment) = match self.index.lookup(self.current, path) {
            Resolution::External(name) if is_helper(&name.path) => return Meaning::Helper(name.path),
            Resolution::External(name) => return Meaning::External(name.spellings().collect()),
            Resolution::Project { entities, segment } => (entities[0], segment),
        };
        let mut name = self.index.namespace_path(home(entity));
        if !is_helper(&name) {
            return Meaning::Project(entity, (segment + written).saturating_sub(path.segments.len()));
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
