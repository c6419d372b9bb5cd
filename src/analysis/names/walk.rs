//! One pass over a unit, which resolves each name that is used.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::{Meaning, Scopes};
use super::types::{Ty, is_deduced};
use super::{CudaUse, HelperKind, HelperUse, MathUse, Names};
use crate::resolve::{Entity, ScopeId};
use crate::source::{Loc, Symbol};
use crate::sycl::math::{Approximation, Family};
use crate::sycl::{cuda, dpct};
use crate::syntax::ast::*;
use crate::syntax::visit::{self, Visit};

/// The CUDA names that lookup could not find in the project.
#[derive(Default)]
pub struct Unresolved {
    pub uses: Vec<(Loc, CudaUse)>,
    /// The words of code that did not parse, any of which it might declare.
    pub in_damage: FxHashSet<Symbol>,
}

/// `sees_all` says that no header of the project is missing.
pub fn walk<'a>(unit: &'a Unit, scopes: Scopes<'a>, sees_all: bool, names: &mut Names) -> Unresolved {
    let owners = scopes.index.functions().iter().map(|&(function, owner)| (std::ptr::from_ref(function), owner));
    let mut walker = Walker {
        owners: owners.collect(),
        scopes,
        body: None,
        sees_all,
        introductions: FxHashMap::default(),
        names,
        unresolved: Unresolved::default(),
    };
    unit.items.iter().for_each(|item| walker.item(item));
    walker.unresolved
}

pub fn approximation(name: &[Symbol]) -> Option<Approximation> {
    (name[0] == "sycl").then(|| Approximation::named(&name.iter().map(Symbol::as_str).collect::<Vec<_>>()))?
}

struct Walker<'a, 'n> {
    scopes: Scopes<'a>,
    owners: FxHashMap<*const Function, ScopeId>,
    /// Inside a function, the scope in which the index keeps its local classes.
    body: Option<ScopeId>,
    sees_all: bool,
    /// The latest using-declaration or alias of each name, and under `None` the latest directive for fast math.
    introductions: FxHashMap<Option<Symbol>, Loc>,
    names: &'n mut Names,
    unresolved: Unresolved,
}

impl<'a> Visit<'a> for Walker<'a, '_> {
    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Namespace { name, items, .. } => self.scoped(|walker| {
                let declared = name.map(|name| walker.scopes.index.declared(walker.scopes.current, name.name));
                if let Some(&[Entity::Namespace(inner), ..]) = declared {
                    walker.scopes.current = inner;
                }
                items.iter().for_each(|item| walker.item(item));
            }),
            Item::NamespaceAlias { name, target } => self.introduce(Some(name.name), target, HelperKind::Namespace),
            Item::Using(path) => self.introduce(Some(path.last().ident.name), path, HelperKind::Name),
            Item::UsingNamespace(path) => self.introduce(None, path, HelperKind::Namespace),
            Item::Alias(alias) => {
                self.templated(&alias.template, |walker| walker.ty(&alias.ty));
                self.declare_local(alias.name, |scopes| scopes.typing().written(&alias.ty));
            }
            Item::Class(class) => self.class(class),
            Item::Enum(definition) => {
                let variants = definition.variants.iter().filter(|_| !definition.scoped).map(|(name, _)| *name);
                variants.chain(definition.name).for_each(|name| self.declare_local(name, |_| Ty::Unknown));
                self.scoped(|walker| {
                    definition.variants.iter().for_each(|(name, _)| walker.scopes.declare(name.name, Ty::Unknown));
                    visit::walk_item(walker, item);
                });
            }
            Item::Function(function) => {
                self.declare_local(function.name.last().ident, |_| Ty::Unknown);
                self.function(function);
            }
            Item::Variable(_) | Item::Damaged(_) => visit::walk_item(self, item),
        }
    }

    fn function(&mut self, function: &'a Function) {
        let outer_body = self.body;
        self.scoped(|walker| {
            if let Some(&owner) = walker.owners.get(&std::ptr::from_ref(function)) {
                walker.scopes.current = owner;
                walker.body = Some(walker.scopes.index.body_scope(function, owner));
            }
            walker.body.get_or_insert(walker.scopes.current);
            walker.declare_template(&function.template);
            for param in &function.params {
                let Some(name) = param.name else { continue };
                let ty = walker.scopes.typing().written(&param.ty);
                walker.scopes.declare(name.name, ty);
            }
            visit::walk_path(walker, &function.name);
            visit::walk_function(walker, function);
        });
        self.body = outer_body;
    }

    fn variable(&mut self, variable: &'a Variable) {
        self.templated(&variable.template, |walker| visit::walk_variable(walker, variable));
        self.declare_local(variable.name, |scopes| scopes.typing().variable(variable));
        variable.bindings.iter().for_each(|&name| self.declare_local(name, |_| Ty::Unknown));
    }

    fn block(&mut self, block: &'a [Stmt]) {
        self.scoped(|walker| block.iter().for_each(|stmt| walker.stmt(stmt)));
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::ForEach { variable, range, body } => self.scoped(|walker| {
                walker.expr(range);
                let element = walker.scopes.typing().value(range).element();
                walker.variable(variable);
                if is_deduced(&variable.ty) && variable.bindings.is_empty() {
                    walker.scopes.declare(variable.name.name, element);
                }
                walker.stmt(body);
            }),
            StmtKind::Loop(_) => self.scoped(|walker| visit::walk_stmt(walker, stmt)),
            _ => visit::walk_stmt(self, stmt),
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call(callee, args) => {
                match &callee.kind {
                    ExprKind::Name(path) => self.name(path, Some(args)),
                    ExprKind::Member { base, member, arrow } => {
                        self.method(base, member.ident, *arrow);
                        self.expr(callee);
                    }
                    _ => self.expr(callee),
                }
                args.iter().for_each(|arg| self.expr(arg));
            }
            ExprKind::Lambda(lambda) => self.scoped(|walker| {
                for (name, value) in &lambda.init_captures {
                    walker.expr(value);
                    let ty = walker.scopes.typing().value(value);
                    walker.scopes.declare(name.name, ty);
                }
                walker.function(&lambda.function);
            }),
            _ => visit::walk_expr(self, expr),
        }
    }

    fn path(&mut self, path: &'a Path) {
        self.name(path, None);
    }

    fn damage(&mut self, damage: &'a Damage) {
        self.unresolved.in_damage.extend(damage.words.iter().map(|word| word.name));
    }
}

impl<'a> Walker<'a, '_> {
    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let mark = self.scopes.mark();
        inside(self);
        self.scopes.restore(mark);
    }

    fn templated(&mut self, template: &'a [TemplateParam], inside: impl FnOnce(&mut Self)) {
        self.scoped(|walker| {
            walker.declare_template(template);
            for default in template.iter().flat_map(|param| &param.default) {
                match default {
                    TemplateArg::Type(ty) => walker.ty(ty),
                    TemplateArg::Expr(expr) => walker.expr(expr),
                }
            }
            inside(walker);
        });
    }

    fn declare_template(&mut self, template: &[TemplateParam]) {
        template.iter().flat_map(|param| param.name).for_each(|name| self.scopes.declare(name.name, Ty::Unknown));
    }

    /// Outside functions the index already has the name.
    fn declare_local(&mut self, name: Ident, ty: impl FnOnce(&Scopes) -> Ty) {
        if self.body.is_some() {
            let ty = ty(&self.scopes);
            self.scopes.declare(name.name, ty);
        }
    }

    fn class(&mut self, class: &'a Class) {
        let name = class.name.last().ident;
        let declared = self.scopes.index.declared(self.body.unwrap_or(self.scopes.current), name.name);
        let members = declared.iter().find_map(|entity| match *entity {
            Entity::Class(other, members) if std::ptr::eq(other, class) => Some(members),
            _ => None,
        });
        self.declare_local(name, |_| members.map_or(Ty::Unknown, Ty::Class));
        let outer_body = self.body;
        self.templated(&class.template, |walker| {
            visit::walk_path(walker, &class.name);
            class.bases.iter().for_each(|base| walker.path(base));
            // The members of a class that the index cannot place are declared as locals are.
            walker.body = members.is_none().then_some(walker.scopes.current);
            walker.scopes.current = members.unwrap_or(walker.scopes.current);
            class.members.iter().for_each(|member| walker.item(member));
        });
        self.body = outer_body;
    }

    /// A namespace alias or a using-declaration of `name`, or with no name a using-directive.
    fn introduce(&mut self, name: Option<Symbol>, target: &'a Path, kind: HelperKind) {
        match self.scopes.meaning(target) {
            Meaning::Helper(full) => self.names.add_helper(place(target), HelperUse::named(&full, kind)),
            Meaning::External(spellings) => self.cuda(place(target), &spellings[0], true),
            Meaning::Local(_) | Meaning::Project(..) => {}
        }
        if name.is_some() || matches!(target.last().ident.name.as_str(), "native" | "half_precision") {
            self.introductions.insert(name, place(target));
        }
        match name {
            _ if self.body.is_none() => {}
            Some(name) => self.scopes.redirect(name, target),
            None => self.scopes.open(target),
        }
    }

    /// `args` are those of the call, when the name is called.
    fn name(&mut self, path: &'a Path, args: Option<&'a [Expr]>) {
        visit::walk_path(self, path);
        let first = path.segments[0].ident;
        match self.scopes.meaning(path) {
            Meaning::Helper(full) => self.names.add_helper(place(path), HelperUse::named(&full, HelperKind::Name)),
            Meaning::External(spellings) if dpct::is_global_name(&spellings[0][0]) => {
                let replacement = dpct::helper("dpct", &[&first.name]);
                self.names.add_helper(first.loc, HelperUse { name: first.name, kind: HelperKind::Name, replacement });
            }
            Meaning::External(spellings) => {
                self.math(path, &spellings, args);
                self.cuda(place(path), &spellings[0], spellings[0].len() > 1);
            }
            Meaning::Local(_) | Meaning::Project(..) if cuda::feature(&first.name).is_some() => {
                self.names.cuda_cleared.insert(place(path));
            }
            Meaning::Local(_) | Meaning::Project(..) => {}
        }
    }

    fn method(&mut self, base: &Expr, method: Ident, arrow: bool) {
        let Ty::Helper { library, class } = self.scopes.typing().receiver(base, arrow) else { return };
        if dpct::is_own_method(&class, &method.name) {
            let name = format!("{library}::{class}::{}", method.name).as_str().into();
            let replacement = dpct::method(&library, &class, &method.name);
            self.names.add_helper(method.loc, HelperUse { name, kind: HelperKind::Method, replacement });
        }
    }

    fn math(&mut self, path: &Path, spellings: &[Vec<Symbol>], args: Option<&[Expr]>) {
        let is_bare = spellings[0].len() == 1;
        // A SYCL vector as argument finds `sycl::fast_length` with no qualifier and no `using`.
        let by_argument = || Approximation::named(&["sycl", &spellings[0][0]]).filter(|_| is_bare && self.sees_all);
        let Some(function) = spellings.iter().find_map(|name| approximation(name)).or_else(by_argument) else { return };
        if is_bare {
            // Beside a using-directive, the C library's function is the better match for a double.
            let is_double = |arg: &Expr| self.scopes.typing().value(arg) == Ty::Double;
            let is_in_c = function.family != Family::FastGeometry && !matches!(function.function, "recip" | "divide");
            if args.is_none_or(|args| is_in_c && args.iter().any(is_double)) {
                return;
            }
        }
        let narrowed = args.into_iter().flatten().find_map(|arg| self.scopes.typing().narrowed(arg)).map(|it| it.loc);
        let first = path.segments[0].ident.name;
        let through = if is_bare && function.family != Family::FastGeometry { None } else { Some(first) };
        let introduced = self.introductions.get(&through).filter(|_| first != "sycl").copied();
        self.names.add_math(place(path), MathUse { function, narrowed, introduced });
    }

    fn cuda(&mut self, loc: Loc, full: &[Symbol], may_be_namespace: bool) {
        let name = full[0];
        let library = may_be_namespace.then(|| cuda::namespace(&name)).flatten();
        if let Some(feature) = library.or_else(|| cuda::feature(&name)) {
            self.unresolved.uses.push((loc, CudaUse { name, feature, unseen: None }));
        }
    }
}

/// The name without its last template arguments, which can run over many lines.
fn place(path: &Path) -> Loc {
    path.segments[0].ident.loc.to(path.last().ident.loc)
}
