//! Lists what one function, or the code outside all functions, holds and mentions.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernels::{self, Candidate};
use super::mention::Mention;
use super::uses::Uses;
use super::{FunctionKey, Site, assignments, called_name, collective, is_launch, takes_commands, takes_work_item};
use crate::api;
use crate::api::host::{self, Memory};
use crate::coverage::SiteKind;
use crate::sema::{Entity, Index, Resolution, ScopeId};
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{
    Damage, Expr, ExprKind, Function, Item, ParseError, Path, Stmt, StmtKind, Type, TypeKind, UnaryOp, Variable,
};
use crate::syntax::visit::{self, Visit};

pub struct Walker<'i, 'a> {
    index: &'i Index<'a>,
    scope: ScopeId,
    declared: &'i FxHashMap<Symbol, SiteKind>,
    damage: Option<ParseError>,
    lambda: Option<FunctionKey>,
    pub in_device_code: bool,
    /// The lambdas that are arguments of a launch and are still to be walked, each with its launch and tag.
    launched: Vec<(FunctionKey, Span, Option<Symbol>)>,
    pub candidates: Vec<Candidate<'a>>,
    pub uses: Uses,
    /// The callee of the latest call, and its arguments.
    callee: (*const Expr, &'a [Expr]),
    /// The latest path that makes no object, and so is listed already.
    named: *const Path,
    /// The parameters and variables that are in scope, and in order those that hide no other.
    locals: FxHashSet<Symbol>,
    declarations: Vec<Symbol>,
    pub sites: Vec<Site>,
    pub lambdas: Vec<(FunctionKey, bool)>,
    /// Something in it may be a site, a kernel or an allocation, in this unit or in another.
    is_notable: bool,
    /// The members and globals that it allocates memory for, each with the scope that declares it.
    pub allocated: Vec<(&'a Variable, ScopeId, Memory, Loc)>,
}

impl<'i, 'a> Walker<'i, 'a> {
    pub fn new(index: &'i Index<'a>, scope: ScopeId, declared: &'i FxHashMap<Symbol, SiteKind>) -> Self {
        let (sites, lambdas, uses, allocated) = Default::default();
        Walker {
            index,
            scope,
            declared,
            damage: None,
            lambda: None,
            in_device_code: false,
            launched: Vec::new(),
            candidates: Vec::new(),
            uses,
            callee: (std::ptr::null(), &[]),
            named: std::ptr::null(),
            locals: FxHashSet::default(),
            declarations: Vec::new(),
            sites,
            lambdas,
            is_notable: false,
            allocated,
        }
    }

    /// Walks a function that is no lambda, unless another unit has found that it holds nothing but uses.
    pub fn body(&mut self, function: &'a Function) -> Arc<Uses> {
        let has_no_site = |uses: &Arc<Uses>| !uses.called.iter().any(|name| self.declared.contains_key(name));
        Uses::shared(function, self.index, self.scope).filter(has_no_site).unwrap_or_else(|| {
            self.enter(function);
            let uses = std::mem::take(&mut self.uses);
            if self.is_notable { Arc::new(uses) } else { uses.share(function) }
        })
    }

    fn enter(&mut self, function: &'a Function) {
        let outer = std::mem::replace(&mut self.damage, function.damage);
        let (earlier, locals) = (self.sites.len(), self.declarations.len());
        function.params.iter().filter_map(|param| param.name).for_each(|name| self.declare(name.name));
        visit::walk_function(self, function);
        self.end_scope(locals);
        let params = function.params.iter().filter_map(|param| Some((param.name?, &param.ty)));
        let named = params.chain([(function.name.last().ident, &function.result)]);
        self.uses.queues.extend(named.filter(|(_, ty)| takes_commands(ty)).map(|(name, _)| name.name));
        for (member, args) in &function.initializers {
            args.iter().for_each(|value| self.note_assignment(member.unqualified(), value));
        }
        // A kernel's lambda is counted at its launch.
        if function.damage.is_some()
            && takes_work_item(function)
            && self.sites.len() == earlier
            && self.lambda.is_none()
        {
            self.add(SiteKind::Code, function.name.last().ident.loc);
        }
        self.damage = outer;
    }

    fn declare(&mut self, name: Symbol) {
        self.declarations.extend(self.locals.insert(name).then_some(name));
    }

    fn end_scope(&mut self, outer: usize) {
        for name in self.declarations.drain(outer..) {
            self.locals.remove(&name);
        }
    }

    /// What an expression is called with, if it is.
    fn arguments_of(&self, expr: &Expr) -> Option<&'a [Expr]> {
        std::ptr::eq(self.callee.0, expr).then_some(self.callee.1)
    }

    fn note_assignment(&mut self, name: Symbol, value: &Expr) {
        let Some(memory) = assignments::allocation(value) else { return };
        self.is_notable = true;
        if let [Entity::Variable(variable, home), ..] = self.index.visible(self.scope, name)[..] {
            self.allocated.push((variable, home, memory, value.loc));
        }
    }

    fn add(&mut self, kind: SiteKind, name: Loc) {
        self.is_notable = true;
        self.sites.push(Site { kind, span: name.spelling, damage: self.damage, lambda: self.lambda });
    }

    fn site_kind(&mut self, callee: &Expr, args: &[Expr]) -> Option<(SiteKind, Loc)> {
        if let Some(name) = called_name(callee)
            && let Some(&kind) = self.declared.get(&name.name)
        {
            return Some((kind, name.loc));
        }
        match &callee.kind {
            ExprKind::Member { member, .. } if api::is_launch_name(&member.ident.name) => {
                Some((SiteKind::Kernel, member.ident.loc))
            }
            ExprKind::Member { member, .. } => {
                api::collective_method(&member.ident.name).map(|_| (SiteKind::Collective, member.ident.loc))
            }
            ExprKind::Name(path) => {
                let last = path.last().ident;
                if args
                    .first()
                    .and_then(called_name)
                    .is_some_and(|scope| api::is_split_barrier(&last.name, &scope.name))
                {
                    return Some((SiteKind::Collective, last.loc));
                }
                let named = |name: &str| api::is_collective_name(name) || api::dpct_group_function(name).is_some();
                if !named(&last.name) && !api::is_launch_name(&last.name) && !api::is_free_launch(&last.name) {
                    return None;
                }
                self.is_notable = true;
                match self.index.lookup(self.scope, path) {
                    Resolution::External(name) if is_launch(&name, path.last().args.is_some()) => {
                        Some((SiteKind::Kernel, last.loc))
                    }
                    Resolution::External(name) => collective(&name).map(|_| (SiteKind::Collective, last.loc)),
                    // A project's own copy of a helper library stands for the collective that it wraps.
                    Resolution::Project { .. } => {
                        api::collective_function(&last.name).map(|_| (SiteKind::Collective, last.loc))
                    }
                }
            }
            _ => None,
        }
    }
}

impl<'a> Visit<'a> for Walker<'_, 'a> {
    fn item(&mut self, item: &'a Item) {
        // Functions and methods are bodies of their own.
        if !matches!(item, Item::Function(function) if function.body.is_some()) {
            visit::walk_item(self, item);
        }
    }

    fn function(&mut self, lambda: &'a Function) {
        let earlier = self.sites.len();
        let outer = self.lambda.replace(lambda);
        self.is_notable |= lambda.params.iter().any(|param| kernels::named(&param.ty).is_some());
        let launch = self.launched.extract_if(.., |(key, ..)| std::ptr::eq(*key, lambda)).next();
        let is_kernel = lambda.body.is_some()
            && !self.in_device_code
            && (launch.is_some() || kernels::takes_index(self.index, self.scope, lambda));
        if is_kernel {
            let (launch, tag) = launch.map(|(_, launch, tag)| (launch, tag)).unzip();
            self.candidates.push(Candidate { function: lambda, body: None, tag: tag.flatten(), launch });
        }
        let was_device_code = self.in_device_code;
        self.in_device_code |= is_kernel || takes_work_item(lambda);
        self.enter(lambda);
        (self.lambda, self.in_device_code) = (outer, was_device_code);
        if lambda.body.is_some() && (self.sites.len() > earlier || is_kernel || takes_work_item(lambda)) {
            self.lambdas.push((lambda, self.sites[earlier..].iter().any(|site| site.kind == SiteKind::Kernel)));
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.uses.size += 1;
        match &expr.kind {
            ExprKind::Call(callee, args) => {
                if let Some((kind, loc)) = self.site_kind(callee, args) {
                    self.add(kind, loc);
                    for arg in args.iter().filter(|_| kind == SiteKind::Kernel) {
                        if let ExprKind::Lambda(lambda) = &arg.kind {
                            self.launched.push((&raw const lambda.function, loc.spelling, kernels::tag_of(callee)));
                        }
                    }
                }
                self.callee = (&raw const **callee, args);
                self.uses.called.extend(called_name(callee).map(|name| name.name));
                match (&callee.kind, called_name(callee)) {
                    (ExprKind::Member { base, .. }, Some(method))
                        if host::is_command(&method.name, true, args.len()) =>
                    {
                        self.uses.transfers.push((method.name, object_name(base)));
                    }
                    (ExprKind::Name(_), Some(function)) => {
                        self.uses.commands |= host::is_command(&function.name, false, args.len())
                    }
                    _ => {}
                }
            }
            ExprKind::Assign(None, target, value) => match &target.kind {
                ExprKind::Name(path) => self.note_assignment(path.unqualified(), value),
                ExprKind::Member { base, member, .. } if matches!(base.kind, ExprKind::This) => {
                    self.note_assignment(member.ident.name, value);
                }
                _ => {}
            },
            ExprKind::Name(path) => {
                let (name, args) = (path.unqualified(), self.arguments_of(expr));
                if path.global || path.segments.len() > 1 || !self.locals.contains(&name) {
                    self.uses.taken.extend(args.is_none().then_some(name));
                    let mention = Mention::of_name((self.index, self.scope), path, args, &mut self.uses.surroundings);
                    self.uses.mentions.entry(name).or_default().add(mention);
                }
                self.named = &raw const **path;
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand)
                if let ExprKind::Name(path) = &operand.kind
                    && path.segments.len() > 1 =>
            {
                self.uses.mentions.insert(path.unqualified(), Mention::ANY);
            }
            ExprKind::Member { member, .. } => {
                let mention = Mention::of_member(self.arguments_of(expr));
                self.uses.mentions.entry(member.ident.name).or_default().add(mention);
            }
            _ => {}
        }
        visit::walk_expr(self, expr);
    }

    fn variable(&mut self, variable: &'a Variable) {
        self.uses.queues.extend(takes_commands(&variable.ty).then_some(variable.name.name));
        visit::walk_variable(self, variable);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let outer = self.declarations.len();
        visit::walk_stmt(self, stmt);
        let StmtKind::Items(items) = &stmt.kind else { return self.end_scope(outer) };
        for item in items {
            match item {
                Item::Variable(variable) if !variable.is_extern && !variable.is_static => {
                    self.declare(variable.name.name)
                }
                _ => {}
            }
        }
    }

    fn ty(&mut self, ty: &'a Type) {
        if let TypeKind::Reference(target) = &ty.kind
            && let TypeKind::Named(path) = &target.kind
        {
            self.uses.mentions.entry(path.unqualified()).or_default();
            self.named = &raw const **path;
        }
        visit::walk_type(self, ty);
    }

    fn path(&mut self, path: &'a Path) {
        if !std::ptr::eq(self.named, path) {
            self.uses.mentions.entry(path.unqualified()).or_default().add(Mention::UNCALLED);
        }
        visit::walk_path(self, path);
    }

    fn damage(&mut self, damage: &'a Damage) {
        let outer = self.damage;
        self.damage = outer.or(Some(damage.error()));
        let earlier = self.sites.len();
        self.uses.called.extend(damage.words.iter().map(|word| word.name));
        for word in &damage.words {
            if api::is_launch_name(&word.name) {
                self.add(SiteKind::Kernel, word.loc);
            } else if api::is_collective_name(&word.name) {
                self.add(SiteKind::Collective, word.loc);
            }
        }
        let is_device_word = |name: &str| api::is_work_item_type(name) || name == "this_work_item";
        if let Some(word) = damage.words.iter().find(|word| is_device_word(&word.name) && self.sites.len() == earlier) {
            self.add(SiteKind::Code, word.loc);
        }
        self.damage = outer;
    }
}

/// The variable, member or function that gives the object of a call.
fn object_name(object: &Expr) -> Option<Symbol> {
    match &object.kind {
        ExprKind::Call(inner, _) | ExprKind::Index(inner, _) | ExprKind::Unary(_, inner) => object_name(inner),
        _ => called_name(object).map(|name| name.name),
    }
}
