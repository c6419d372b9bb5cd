//! The roots that have been run, so that one is not run again in another unit or configuration that would show it the
//! same code. Facts are merged over the whole run, so what it found the first time still stands.
//!
//! A run reads the functions that it calls, and the constants, aliases and classes that those name. Each is known by
//! its place and a hash of its tree.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use smallvec::SmallVec;

use crate::coverage::Undecided;
use crate::exec::Program;
use crate::inventory::{Body, FunctionKey};
use crate::ir::term::fingerprint;
use crate::limits::MOST_DEFINITIONS;
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Item, Path, Stmt, Type, TypeKind};
use crate::syntax::visit::{self, Visit};

/// One run of a root.
#[derive(Clone, Debug)]
pub struct Run {
    /// The functions that it read, each with its [`Digests::of`].
    pub read: Vec<(Loc, u64)>,
    /// Those of them that need no run of their own.
    pub covered: Vec<Loc>,
}

#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// By the root's name, and a hash of the settings.
    roots: FxHashMap<(Loc, u64), Vec<Run>>,
    /// What was left undecided in each trace that showed no fault, by its [likeness](crate::ir::canon::likeness).
    pub(super) faultless: FxHashMap<u64, Vec<Undecided>>,
    /// The hashes of the declarations that use no name of interest.
    pub(super) plain: FxHashSet<u64>,
    /// By kernel: the values spent on instances that stayed undecided.
    pub(super) wasted: FxHashMap<Loc, u64>,
    /// By family: the values that its instances have cost.
    pub(super) values: FxHashMap<u64, u64>,
    /// See [`Progress::costs`](crate::exec::Progress::costs).
    pub(super) costs: FxHashMap<u64, u64>,
}

impl Runs {
    pub fn add(&mut self, root: (Loc, u64), run: Run) {
        let known = self.roots.entry(root).or_default();
        if !known.iter().any(|other| other.read == run.read) {
            known.push(run);
        }
    }

    pub fn merge(&mut self, other: Runs) {
        other.roots.into_iter().for_each(|(root, runs)| runs.into_iter().for_each(|run| self.add(root, run)));
        other.costs.into_iter().for_each(|(callee, spent)| *self.costs.entry(callee).or_default() += spent);
        other.values.into_iter().for_each(|(family, values)| *self.values.entry(family).or_default() += values);
        self.plain.extend(other.plain);
        self.faultless.extend(other.faultless);
        other.wasted.into_iter().for_each(|(kernel, values)| *self.wasted.entry(kernel).or_default() += values);
    }

    /// A run of this root that read nothing that differs here.
    pub fn alike(&self, root: (Loc, u64), digests: &mut Digests) -> Option<&Run> {
        self.roots.get(&root)?.iter().find(|run| run.read.iter().all(|&(name, digest)| digests.of(name) == digest))
    }
}

pub fn name_of(function: &Function) -> Loc {
    function.name.last().ident.loc
}

/// Hashes of one unit's code, worked out as they are asked for.
pub struct Digests<'p, 'a> {
    program: Program<'p, 'a>,
    /// A header that is included twice has two functions at one place.
    functions: FxHashMap<Loc, SmallVec<[&'a Function; 1]>>,
    /// What is declared outside functions and classes, but for functions.
    definitions: FxHashMap<Symbol, Vec<&'a Item>>,
    of_functions: FxHashMap<Loc, u64>,
    of_trees: FxHashMap<FunctionKey, (u64, Vec<Symbol>)>,
    of_names: FxHashMap<(Symbol, u32), u64>,
}

impl<'p, 'a> Digests<'p, 'a> {
    pub fn new(program: Program<'p, 'a>, items: &'a [Item]) -> Digests<'p, 'a> {
        let (functions, definitions, of_functions, of_trees, of_names) = Default::default();
        let mut digests = Digests { program, functions, definitions, of_functions, of_trees, of_names };
        for &(function, _) in program.index.functions() {
            digests.functions.entry(name_of(function)).or_default().push(function);
        }
        digests.list(items);
        digests
    }

    fn list(&mut self, items: &'a [Item]) {
        for item in items {
            let mut define = |name: Symbol| self.definitions.entry(name).or_default().push(item);
            match item {
                Item::Namespace { items, .. } => self.list(items),
                Item::NamespaceAlias { name, .. } => define(name.name),
                Item::Using(path) => define(path.last().ident.name),
                Item::Alias(alias) => define(alias.name.name),
                Item::Class(class) => define(class.name.last().ident.name),
                Item::Variable(variable) => define(variable.name.name),
                Item::Enum(listed) => listed
                    .name
                    .iter()
                    .chain(listed.variants.iter().map(|(name, _)| name))
                    .for_each(|it| define(it.name)),
                Item::UsingNamespace(_) | Item::Function(_) | Item::Damaged(_) => {}
            }
        }
    }

    /// What a run of `root` read, given the functions that it called or passed over.
    pub fn read_by(&mut self, root: &Body<'a>, called: impl Iterator<Item = &'a Function>) -> Vec<(Loc, u64)> {
        // The other methods of its class say what the members hold.
        let Program { index, survey, .. } = self.program;
        let siblings =
            survey.bodies.iter().filter(|body| body.scope == root.scope && index.class(root.scope).is_some());
        let setters = siblings.filter(|body| body.commands && !body.launches || body.is_constructor());
        let all = called.chain(setters.map(|body| body.function)).chain([root.function]);
        let mut names: Vec<Loc> = all.map(name_of).filter(|name| self.functions.contains_key(name)).collect();
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(|name| (name, self.of(name))).collect()
    }

    /// A hash of the function of this name, and of the definitions that it names. It is 0 if there is none here.
    fn of(&mut self, name: Loc) -> u64 {
        if let Some(&known) = self.of_functions.get(&name) {
            return known;
        }
        let (survey, mut digest, mut copies) = (self.program.survey, 0, FxHashSet::default());
        for function in self.functions.get(&name).cloned().unwrap_or_default() {
            let (tree, mut names) = self.tree(function).clone();
            let class = survey.body(function).and_then(|body| self.program.index.class(body.scope));
            names.extend(class.map(|class| class.name.last().ident.name));
            // A declaration matters more once its definition is in sight.
            let defined = function.body.is_none().then(|| survey.matters(function.name.last().ident.name));
            // Each linked unit has its own copy of a header's function.
            if copies.insert(tree) {
                digest = fingerprint((digest, tree, defined, self.named(&names, MOST_DEFINITIONS)));
            }
        }
        self.of_functions.insert(name, digest);
        digest
    }

    fn tree(&mut self, function: &'a Function) -> &(u64, Vec<Symbol>) {
        self.of_trees.entry(function).or_insert_with(|| Tree::of(|tree| tree.function(function)))
    }

    fn named(&mut self, names: &[Symbol], depth: u32) -> u64 {
        let mut digest = 0;
        for &name in names.iter().filter(|_| depth > 0) {
            if self.definitions.contains_key(&name) {
                digest = fingerprint((digest, name, self.definition(name, depth)));
            }
        }
        digest
    }

    fn definition(&mut self, name: Symbol, depth: u32) -> u64 {
        if let Some(&known) = self.of_names.get(&(name, depth)) {
            return known;
        }
        let mut digest = 0_u64;
        for item in self.definitions[&name].clone() {
            let (tree, names) = Tree::of(|tree| tree.item(item));
            digest = digest.wrapping_add(fingerprint((tree, self.named(&names, depth - 1))));
            // What a variable holds is told from every function that could set it.
            if matches!(item, Item::Variable(variable) if !variable.ty.is_const && !variable.is_extern) {
                let users = self.program.survey.bodies.iter().filter(|body| body.mentions(name));
                let trees: FxHashSet<u64> = users.map(|user| self.tree(user.function).0).collect();
                digest = trees.into_iter().fold(digest, u64::wrapping_add);
            }
        }
        self.of_names.insert((name, depth), digest);
        digest
    }
}

/// Hashes a piece of the tree, and lists the names in it. A class's methods are left out.
#[derive(Default)]
struct Tree {
    hasher: FxHasher,
    names: Vec<Symbol>,
    seen: FxHashSet<Symbol>,
    in_function: bool,
}

impl Tree {
    fn of(walk: impl FnOnce(&mut Tree)) -> (u64, Vec<Symbol>) {
        let mut tree = Tree::default();
        walk(&mut tree);
        (tree.hasher.finish(), tree.names)
    }
}

impl<'a> Visit<'a> for Tree {
    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Function(method) if !self.in_function => return name_of(method).hash(&mut self.hasher),
            Item::Variable(variable) => (variable.name.name, variable.is_static).hash(&mut self.hasher),
            Item::Enum(listed) => listed.variants.iter().for_each(|(name, _)| name.name.hash(&mut self.hasher)),
            _ => {}
        }
        visit::walk_item(self, item);
    }

    fn function(&mut self, function: &'a Function) {
        function.attributes.iter().for_each(|attribute| attribute.name.hash(&mut self.hasher));
        function.damage.is_some().hash(&mut self.hasher);
        let outer = std::mem::replace(&mut self.in_function, true);
        visit::walk_function(self, function);
        self.in_function = outer;
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        (discriminant(&stmt.kind), stmt.loc.spelling).hash(&mut self.hasher);
        visit::walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &'a Expr) {
        let hasher = &mut self.hasher;
        (discriminant(&expr.kind), expr.loc.spelling).hash(hasher);
        match &expr.kind {
            ExprKind::Int(value, _) => value.hash(hasher),
            ExprKind::Float { value, is_double } => (value.to_bits(), is_double).hash(hasher),
            ExprKind::Bool(value) => value.hash(hasher),
            ExprKind::Unary(op, _) => op.hash(hasher),
            ExprKind::Binary(op, ..) | ExprKind::Assign(Some(op), ..) => op.hash(hasher),
            ExprKind::Member { member, .. } => member.ident.name.hash(hasher),
            _ => {}
        }
        visit::walk_expr(self, expr);
    }

    fn ty(&mut self, ty: &'a Type) {
        (discriminant(&ty.kind), ty.is_const, ty.is_volatile).hash(&mut self.hasher);
        if let TypeKind::Int { bits, signed } = ty.kind {
            (bits, signed).hash(&mut self.hasher);
        }
        visit::walk_type(self, ty);
    }

    fn path(&mut self, path: &'a Path) {
        for name in path.segments.iter().map(|segment| segment.ident.name) {
            name.hash(&mut self.hasher);
            self.names.extend(self.seen.insert(name).then_some(name));
        }
        visit::walk_path(self, path);
    }
}
