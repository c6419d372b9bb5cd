//! What a run reads: the functions that it calls, and the constants, aliases and classes that it looks up. Each is known
//! by a hash of its tree, which is the same in every unit that holds the same code.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use smallvec::SmallVec;

use crate::exec::Program;
use crate::inventory::Body;
use crate::ir::term::fingerprint;
use crate::sema::{ScopeId, functions};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Expr, ExprKind, Function, Item, Path, Stmt, Type, TypeKind};
use crate::syntax::visit::{self, Visit};

pub fn name_of(function: &Function) -> Loc {
    function.name.last().ident.loc
}

/// Hashes of one unit's code, worked out as they are asked for.
pub struct Digests<'p, 'a> {
    program: Program<'p, 'a>,
    /// A header that is included twice has two functions at one place.
    functions: FxHashMap<Loc, SmallVec<[(&'a Function, ScopeId); 1]>>,
    /// What is declared outside functions and classes, but for functions. Aliases and using-declarations can lead a
    /// lookup into any namespace, so a name stands for all its declarations.
    definitions: FxHashMap<Symbol, Vec<&'a Item>>,
    of_functions: FxHashMap<Loc, u64>,
    of_names: FxHashMap<Symbol, u64>,
}

impl<'p, 'a> Digests<'p, 'a> {
    pub fn new(program: Program<'p, 'a>, items: &'a [Item]) -> Digests<'p, 'a> {
        let (functions, definitions, of_functions, of_names) = Default::default();
        let mut digests = Digests { program, functions, definitions, of_functions, of_names };
        for &(function, scope) in program.index.functions() {
            digests.functions.entry(name_of(function)).or_default().push((function, scope));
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
                Item::Using(path) => define(path.unqualified()),
                Item::Alias(alias) => define(alias.name.name),
                Item::Class(class) => define(class.name.unqualified()),
                Item::Forward(forward) => define(forward.name.name),
                Item::Variable(variable) => define(variable.name.name),
                // The values of a scoped enumeration are found only through its name.
                Item::Enum(listed) => {
                    let variants = listed.variants.iter().filter(|_| !listed.scoped).map(|(name, _)| name);
                    listed.name.iter().chain(variants).for_each(|it| define(it.name));
                }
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

    /// What the names that a run looked up stand for.
    pub fn named_by(&mut self, names: FxHashSet<Symbol>) -> Vec<(Symbol, u64)> {
        let mut names: Vec<Symbol> = names.into_iter().collect();
        names.sort_unstable_by_key(|name| name.address());
        names.into_iter().map(|name| (name, self.definition(name))).collect()
    }

    /// A hash of the function of this name, and of its class. It is 0 if there is none here.
    pub fn of(&mut self, name: Loc) -> u64 {
        if let Some(&known) = self.of_functions.get(&name) {
            return known;
        }
        let (Program { index, survey, .. }, mut digest, mut copies) = (self.program, 0, FxHashSet::default());
        for (function, scope) in self.functions.get(&name).cloned().unwrap_or_default() {
            let tree = Tree::of_function(function);
            let class = index.class(scope).map(|class| self.definition(class.name.unqualified()));
            // A declaration matters more once its definition is in sight.
            let mut namesakes = functions(index.declared(scope, function.name.unqualified()));
            let is_defined =
                function.body.is_none() && namesakes.any(|(other, _)| survey.body(other).is_some_and(Body::is_active));
            // Each linked unit has its own copy of a header's function.
            if copies.insert(tree) {
                digest = fingerprint((digest, tree, is_defined, class));
            }
        }
        self.of_functions.insert(name, digest);
        digest
    }

    /// A hash of the constants, aliases and classes of this name. It is 0 if there is none here.
    pub fn definition(&mut self, name: Symbol) -> u64 {
        let Some(items) = self.definitions.get(&name) else { return 0 };
        if let Some(&known) = self.of_names.get(&name) {
            return known;
        }
        // An alias may be declared again and again. A using-declaration by itself is of a function or a library's name.
        let mut trees = FxHashSet::default();
        for &item in items.iter().filter(|_| !items.iter().all(|item| matches!(item, Item::Using(_)))) {
            trees.insert(Tree::of(|tree| tree.item(item)));
            // What a variable holds is told from every function that sets it.
            if matches!(item, Item::Variable(variable) if !variable.ty.is_const && !variable.is_extern) {
                let survey = self.program.survey;
                trees.extend(survey.assignments_to(name).iter().map(|it| Tree::of_function(it.function)));
                trees.insert(fingerprint((survey.is_changed(name), survey.is_addressed(name))));
            }
        }
        let digest = trees.into_iter().fold(0, u64::wrapping_add);
        self.of_names.insert(name, digest);
        digest
    }
}

/// Hashes a piece of the tree. A class's methods are left out.
#[derive(Default)]
struct Tree {
    hasher: FxHasher,
    in_function: bool,
}

impl Tree {
    fn of(walk: impl FnOnce(&mut Tree)) -> u64 {
        let mut tree = Tree::default();
        walk(&mut tree);
        tree.hasher.finish()
    }

    fn of_function(function: &Function) -> u64 {
        struct Digest(u64);
        function.derived.get_or_init(|| Digest(Tree::of(|tree| tree.function(function)))).0
    }
}

impl<'a> Visit<'a> for Tree {
    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Function(method) if !self.in_function => return name_of(method).hash(&mut self.hasher),
            Item::Variable(variable) => (variable.name.name, variable.is_static).hash(&mut self.hasher),
            Item::Enum(listed) => listed.variants.iter().for_each(|(name, _)| name.name.hash(&mut self.hasher)),
            Item::Class(class) => visit::walk_defaults(self, &class.template),
            Item::Forward(forward) => visit::walk_defaults(self, &forward.template),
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
        discriminant(&expr.kind).hash(hasher);
        // Two declarations of one alias differ only in their places.
        self.in_function.then(|| expr.loc.spelling.hash(hasher));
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
        path.segments.iter().for_each(|segment| segment.ident.name.hash(&mut self.hasher));
        visit::walk_path(self, path);
    }
}
