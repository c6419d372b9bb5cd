//! One pass over a unit, which hands each use of dpct, and of a variable of its types, to the module that knows it.

use std::cell::{Cell, LazyCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::devices::DeviceVariable;
use super::dim3::Dims;
use super::rewrite::{Group, NO_REWRITE, Reason, Rewrite, SKIPPED};
use super::types::{Ty, innermost};
use super::{Migration, Unit, spellings};
use crate::api::pattern::matches_any;
use crate::checks::Input;
use crate::checks::source::names::Names;
use crate::rewrite::written::{Files, Written};
use crate::sema::{Entity, Index, Resolution, ScopeId};
use crate::source::{FileId, Loc, Span, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Ident, Item, Path, Stmt, StmtKind, Type, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

/// The fields of `cudaDeviceProp`. dpct's `device_info` has methods in their place.
const CUDA_DEVICE_FIELDS: &str = "name major minor clockRate multiProcessorCount totalGlobalMem sharedMemPer* \
    maxThreads* maxGridSize warpSize regsPer* memoryClockRate memoryBusWidth l2CacheSize integrated concurrentKernels";

/// What holds an expression.
#[derive(Clone, Copy)]
pub enum Parent<'a> {
    Expr(&'a Expr),
    Stmt(&'a Stmt),
    Variable(&'a Variable),
    Other,
}

type TypeKey = (usize, u32, Option<Span>);

pub struct Walker<'a> {
    pub input: &'a Input<'a>,
    pub index: &'a Index<'a>,
    pub files: &'a Files<'a>,
    pub found: Migration,
    /// The full name of each use of dpct.
    pub uses: FxHashMap<Loc, Symbol>,
    /// The innermost namespace, class or function body.
    pub scope: ScopeId,
    /// Innermost last.
    pub locals: Vec<(Symbol, Ty)>,
    /// The outermost function around the walk.
    pub function: Option<&'a Function>,
    /// Around the node being visited, innermost last.
    parents: Vec<Parent<'a>>,
    pub dims: Dims,
    pub device_variables: Vec<DeviceVariable>,
    /// The arguments that `get_device_info` fills in.
    pub filled_infos: FxHashSet<Span>,
    /// The names that each written type declares, by the start of the type.
    pub declarators: FxHashMap<Span, Vec<Span>>,
    /// Why the rewrite that was last tried gave nothing.
    pub refusal: Cell<Option<Reason>>,
    /// The macros that every build defines alike.
    pub fixed_macros: FxHashSet<Symbol>,
    /// Whether another build may declare a name in another way, for each function that uses it.
    pub switched: RefCell<FxHashMap<(Loc, Option<Span>), bool>>,
    /// The type of each list of declarations, by its address, the depth of the search and the function that uses it.
    pub types: RefCell<FxHashMap<TypeKey, Option<Ty>>>,
    unit_files: Vec<FileId>,
    namesakes: FxHashMap<Symbol, Vec<&'a Function>>,
    /// The project has a namespace of its own that hides `sycl` or `std`.
    hiding_namespace: Option<Span>,
    owners: FxHashMap<*const Function, ScopeId>,
    /// Every name that the walk met.
    seen: Vec<Span>,
    /// Variables that a group changes, with the code that can name them; `None` is the whole unit.
    watched: Vec<(Symbol, Option<Span>, Group)>,
    imports: Vec<Symbol>,
}

pub fn walk<'a>(
    input: &'a Input<'a>,
    index: &'a Index<'a>,
    global: ScopeId,
    names: &Names,
    files: &'a Files<'a>,
    unit: &mut Unit,
) -> Migration {
    let mut walker = Walker {
        input,
        index,
        files,
        found: Migration::default(),
        uses: names.helpers().map(|(loc, found)| (loc, found.name)).collect(),
        scope: global,
        locals: Vec::new(),
        function: None,
        parents: Vec::new(),
        dims: Dims::default(),
        device_variables: Vec::new(),
        filled_infos: FxHashSet::default(),
        declarators: FxHashMap::default(),
        refusal: Cell::new(None),
        fixed_macros: fixed_macros(&unit.files, files),
        switched: RefCell::default(),
        types: RefCell::default(),
        unit_files: unit.files.clone(),
        namesakes: FxHashMap::default(),
        hiding_namespace: None,
        owners: index.functions().iter().map(|&(function, owner)| (std::ptr::from_ref(function), owner)).collect(),
        seen: Vec::new(),
        watched: Vec::new(),
        imports: Vec::new(),
    };
    for &(function, _) in index.functions() {
        walker.namesakes.entry(function.name.unqualified()).or_default().push(function);
    }
    input.unit.items.iter().for_each(|item| walker.item(item));
    walker.respell_all();
    walker.find_unseen_mentions();
    if let Some(place) = walker.hiding_namespace {
        let groups: Vec<Group> = walker.found.rewrites.values().map(|rewrite| rewrite.group).collect();
        groups.into_iter().for_each(|group| walker.found.obstruct(place, group, "that namespace hides the library's"));
    }
    unit.imports = walker.imports;
    walker.found
}

fn fixed_macros(unit_files: &[FileId], files: &Files) -> FxHashSet<Symbol> {
    let mut is_fixed: FxHashMap<Symbol, bool> = FxHashMap::default();
    for file in unit_files.iter().map(|&file| files.get(file)) {
        for at in file.macro_definitions() {
            *is_fixed.entry(file.text(at).into()).or_insert(true) &= file.condition(at).is_none();
        }
    }
    is_fixed.into_iter().filter_map(|(name, is_fixed)| is_fixed.then_some(name)).collect()
}

impl<'a> Visit<'a> for Walker<'a> {
    fn item(&mut self, item: &'a Item) {
        let (scope, locals) = (self.scope, self.locals.len());
        match item {
            Item::Namespace { name: Some(name), .. } => {
                if let [Entity::Namespace(inner), ..] = self.index.declared(scope, name.name) {
                    self.scope = *inner;
                }
                if matches!(name.name.as_str(), "sycl" | "std")
                    && self.index.namespace_path(scope).iter().any(|it| *it != "cl")
                {
                    self.hiding_namespace = Some(name.loc.site);
                }
            }
            Item::Class(class) => {
                let mut namesakes = self.index.declared(scope, class.name.unqualified()).iter();
                let members = namesakes.find_map(|entity| match *entity {
                    Entity::Class(other, members) if std::ptr::eq(other, &**class) => Some(members),
                    _ => None,
                });
                self.scope = members.unwrap_or(scope);
                self.declare_template(&class.template);
            }
            Item::Alias(alias) => self.note_declarator(&alias.ty, alias.name),
            Item::Function(function) => self.note_declarator(&function.result, function.name.segments[0].ident),
            _ => {}
        }
        visit::walk_item(self, item);
        self.scope = scope;
        match item {
            Item::Class(_) => self.locals.truncate(locals),
            Item::Alias(alias) if self.function.is_some() => {
                self.declare(alias.name, self.in_every_build(self.written(&alias.ty), alias.name))
            }
            _ => {}
        }
    }

    fn function(&mut self, function: &'a Function) {
        let (scope, locals, is_outermost) = (self.scope, self.locals.len(), self.function.is_none());
        let owner = self.owners.get(&std::ptr::from_ref(function)).copied();
        self.scope = owner.map_or(scope, |owner| self.index.body_scope(function, owner));
        self.function.get_or_insert(function);
        self.seen.push(function.name.last().ident.loc.spelling);
        self.declare_template(&function.template);
        for param in &function.params {
            let is_free = owner.is_some_and(|owner| self.index.is_namespace(owner));
            let dim3 = self.dim3_parameter(param, is_free);
            let Some(name) = param.name else { continue };
            // Nothing uses a prototype's parameters, and headers hold thousands.
            let ty = function.body.as_ref().map(|_| dim3.unwrap_or_else(|| self.written(&param.ty)));
            self.declare(name, ty.map_or(Ty::Unknown, |ty| self.in_every_build(ty, name)));
        }
        self.under(Parent::Other, |walker| visit::walk_function(walker, function));
        if is_outermost {
            self.finish_dims(function);
            self.finish_device_variables();
            self.function = None;
        }
        self.scope = scope;
        self.locals.truncate(locals);
    }

    fn variable(&mut self, variable: &'a Variable) {
        self.note_declarator(&variable.ty, variable.name);
        self.under(Parent::Variable(variable), |walker| visit::walk_variable(walker, variable));
        self.seen.push(variable.name.loc.spelling);
        if self.function.is_none() {
            return self.global_memory(variable);
        }
        let is_local = self.index.class(self.scope).is_none() && variable.bindings.is_empty();
        let tracked = is_local.then(|| self.dim3_variable(variable).or_else(|| self.device_variable(variable)));
        let ty = tracked.flatten().unwrap_or_else(|| self.in_every_build(self.declared(variable), variable.name));
        self.declare(variable.name, ty);
        variable.bindings.iter().for_each(|&name| self.declare(name, Ty::Unknown));
    }

    fn block(&mut self, block: &'a [Stmt]) {
        let locals = self.locals.len();
        block.iter().for_each(|stmt| self.stmt(stmt));
        self.locals.truncate(locals);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let locals = self.locals.len();
        self.under(Parent::Stmt(stmt), |walker| visit::walk_stmt(walker, stmt));
        if !matches!(stmt.kind, StmtKind::Items(_)) {
            self.locals.truncate(locals);
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        let locals = self.locals.len();
        match &expr.kind {
            ExprKind::Name(path) => self.name(expr, path),
            ExprKind::Member { member, .. } => self.seen.push(member.ident.loc.spelling),
            ExprKind::Call(callee, args) => {
                self.call(expr);
                let overloads = self.overloads(callee);
                self.dim3_arguments(&overloads, args);
                self.error_code_arguments(&overloads, args);
                if overloads.iter().all(|(function, _)| function.body.is_none()) {
                    self.imports.extend(overloads.first().map(|(function, _)| function.name.unqualified()));
                }
            }
            ExprKind::Construct(..) => self.call(expr),
            ExprKind::Lambda(lambda) => {
                lambda.init_captures.iter().for_each(|(name, _)| self.declare(*name, Ty::Unknown));
            }
            _ => {}
        }
        self.under(Parent::Expr(expr), |walker| visit::walk_expr(walker, expr));
        self.locals.truncate(locals);
    }
}

impl<'a> Walker<'a> {
    fn under(&mut self, parent: Parent<'a>, inside: impl FnOnce(&mut Self)) {
        self.parents.push(parent);
        inside(self);
        self.parents.pop();
    }

    /// What holds the expression being visited; with `up`, what holds that, and so on.
    pub fn parent(&self, up: usize) -> Parent<'a> {
        self.parents.iter().rev().nth(up).copied().unwrap_or(Parent::Other)
    }

    /// Whether the expression being visited is in the lambda of a launch.
    pub fn is_in_kernel(&self) -> bool {
        let is_launch = |callee: &Expr| {
            matches!(&callee.kind, ExprKind::Member { member, .. }
                if member.ident.name.starts_with("parallel_for") || member.ident.name == "single_task")
        };
        self.parents.windows(2).any(|pair| {
            matches!(pair, [Parent::Expr(Expr { kind: ExprKind::Call(callee, _), .. }),
                Parent::Expr(Expr { kind: ExprKind::Lambda(_), .. })] if is_launch(callee))
        })
    }

    /// Gives no rewrite, and keeps the reason for whoever asked for one.
    pub fn refuse<T>(&self, reason: Reason) -> Option<T> {
        self.refusal.set(Some(reason));
        None
    }

    pub fn unit_files(&self) -> impl Iterator<Item = Rc<Written>> {
        self.unit_files.iter().map(|&file| self.files.get(file))
    }

    /// The project's functions, methods and constructors of this name.
    pub fn namesakes(&self, name: Symbol) -> &[&'a Function] {
        self.namesakes.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn declare(&mut self, name: Ident, ty: Ty) {
        self.seen.push(name.loc.spelling);
        self.locals.push((name.name, ty));
    }

    fn note_declarator(&mut self, ty: &Type, name: Ident) {
        if let TypeKind::Named(path) = &innermost(ty).kind
            && self.dpct_name(path).is_some()
        {
            let names = self.declarators.entry(path.segments[0].ident.loc.spelling.head()).or_default();
            names.extend((!names.contains(&name.loc.spelling)).then_some(name.loc.spelling));
        }
    }

    /// The name within namespace dpct, if the path means one.
    pub fn dpct_name(&self, path: &Path) -> Option<&'static str> {
        self.uses.get(&path.segments[0].ident.loc.to(path.last().ident.loc))?.as_str().strip_prefix("dpct::")
    }

    /// The project's functions that a callee can mean.
    pub fn overloads(&self, callee: &Expr) -> Vec<(&'a Function, ScopeId)> {
        let ExprKind::Name(path) = &callee.kind else { return Vec::new() };
        let (None, Resolution::Project { entities, .. }) = (self.local(path), self.index.lookup(self.scope, path))
        else {
            return Vec::new();
        };
        crate::sema::functions(entities).collect()
    }

    fn name(&mut self, expr: &'a Expr, path: &Path) {
        let name = path.last().ident;
        self.seen.push(name.loc.spelling);
        self.refusal.set(None);
        if !self.namesakes(name.name).is_empty() {
            self.dim3_function_use(expr);
        }
        match self.value(expr) {
            Ty::Dim3 => self.dim3_use(expr),
            Ty::DeviceVariable(variable) => self.device_variable_use(expr, name, variable),
            Ty::DeviceInfo(group) => self.device_info_use(expr, name, group),
            Ty::GlobalMemory => self.global_memory_use(expr, name),
            _ => {}
        }
    }

    fn call(&mut self, expr: &'a Expr) {
        let Some((name, place)) = self.dpct_callee(expr) else { return };
        self.refusal.set(None);
        let call = self.written_call(expr, name);
        if name == "dim3" {
            return self.dim3_construction(expr, call);
        }
        let rewrite = call.and_then(|call| {
            self.device_call(&call).or_else(|| self.memory_call(&call)).or_else(|| self.device_code_call(&call))
        });
        match rewrite {
            Some(rewrite) => self.found.add(rewrite),
            None if spellings::is_respelled(name) => {}
            None => drop(self.found.refused.insert((place.head(), self.refusal.take()))),
        }
    }

    pub fn offer(&mut self, rewrite: Option<Rewrite>, place: Span, group: Group) {
        match rewrite {
            Some(rewrite) => self.found.add(rewrite.with(group)),
            None => self.found.obstruct(place, group, self.refusal.take().unwrap_or(NO_REWRITE)),
        }
    }

    /// Holds the group back if the variable is named where the walk does not go, as in a skipped `#if` branch.
    pub fn watch(&mut self, name: Symbol, group: Group) {
        self.watched.push((name, self.function.map(|function| function.loc.site), group));
    }

    pub fn watch_in_unit(&mut self, name: Symbol, group: Group) {
        self.watched.push((name, None, group));
    }

    fn find_unseen_mentions(&mut self) {
        let whole_files: Vec<Span> =
            self.unit_files.iter().map(|&file| Span { file, start: 0, end: u32::MAX }).collect();
        let seen = LazyCell::new(|| FxHashSet::from_iter(&self.seen));
        for &(name, extent, group) in &self.watched {
            for extent in if extent.is_some() { extent.as_slice() } else { &whole_files } {
                let file = self.files.get(extent.file);
                // SYCLomatic leaves a skipped branch as it is, and no build of the port can have compiled it.
                let is_cuda_field = |at: usize| {
                    matches_any(CUDA_DEVICE_FIELDS, file.text(at + 2))
                        && file.text(at + 1) == "."
                        && file.text(at + 3) != "("
                };
                let is_unseen = |&at: &usize| {
                    file.text(at) == name.as_str()
                        && file.directive(at) != Some("include")
                        && !seen.contains(&file.span(at))
                        && !is_cuda_field(at)
                };
                for at in file.positions_in(*extent).filter(is_unseen) {
                    let is_skipped = file.condition(at).is_some() && !self.is_active(&file, at);
                    self.found.obstruct(file.span(at), group, if is_skipped { SKIPPED } else { NO_REWRITE });
                }
            }
        }
    }

    fn is_active(&self, file: &Written, at: usize) -> bool {
        self.input.tokens.iter().any(|token| token.loc.spelling == file.span(at))
    }
}
