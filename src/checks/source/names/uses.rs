//! Resolves each name that a unit uses, and keeps those that a rule asks about.

use rustc_hash::{FxHashMap, FxHashSet};

use super::library::approximation;
use super::precise::{self, Call};
use super::scopes::{Meaning, Scopes};
use super::ty::{Ty, Value};
use super::walk::Observer;
use super::{CudaUse, HelperKind, HelperUse, MathUse, Names, deprecated};
use crate::api::math::{Approximation, Family};
use crate::api::{cuda, dpct};
use crate::checks::Input;
use crate::source::{Loc, Symbol, suffix};
use crate::syntax::ast::*;

/// The CUDA names that lookup could not find in the project.
#[derive(Default)]
pub struct Unresolved {
    pub uses: Vec<(Loc, CudaUse)>,
    /// The words of code that did not parse, any of which it might declare.
    pub in_damage: FxHashSet<Symbol>,
}

pub struct Uses<'a, 'n> {
    input: &'n Input<'n>,
    /// No header of the project is missing.
    sees_all: bool,
    /// The latest using-declaration or alias of each name, and under `None` the latest directive for fast math.
    introductions: FxHashMap<Option<Symbol>, Loc>,
    /// The latest value that is stored whole, and where.
    stored: Option<(&'a Expr, Target<'a>)>,
    /// The function template that is being read.
    template: Option<&'a Function>,
    names: &'n mut Names,
    pub unresolved: Unresolved,
    /// Whether an earlier unit found nothing in the declaration with this hash, and those in which this one has.
    was_plain: &'n dyn Fn(u64) -> bool,
    pub plain: Vec<u64>,
    /// The number of facts before the latest such declaration.
    facts_before: usize,
    /// A directive has given plain names a meaning that other units may not share.
    is_opened: bool,
}

enum Target<'a> {
    Variable(&'a Type),
    Place(&'a Expr),
}

impl<'a> Observer<'a> for Uses<'a, '_> {
    fn item(&mut self, item: &'a Item) -> bool {
        let Some(hash) = self.input.unit.hash_of(item) else { return true };
        self.facts_before = self.fact_count();
        self.is_opened || !(self.was_plain)(hash)
    }

    fn leave_item(&mut self, item: &'a Item) {
        let hash = self.input.unit.hash_of(item).filter(|_| self.fact_count() == self.facts_before);
        self.plain.extend(hash);
    }

    fn enter(&mut self, _: &Scopes<'a>, function: &'a Function, is_lambda: bool) {
        self.deprecated().attributes(function, is_lambda);
        if !is_lambda {
            self.template = Some(function).filter(|function| !function.template.is_empty());
        }
    }

    fn variable(&mut self, _: &Scopes<'a>, variable: &'a Variable, _: &Value) {
        self.stored = variable.initialisers().first().map(|value| (value, Target::Variable(&variable.ty)));
        if let TypeKind::Named(class) = &variable.ty.kind {
            self.deprecated().construction(class, variable.initialisers());
        }
    }

    fn expr(&mut self, scopes: &Scopes<'a>, expr: &'a Expr, _: bool) {
        match &expr.kind {
            ExprKind::Assign(_, place, value) => self.stored = Some((value, Target::Place(place))),
            ExprKind::Call(callee, args) if let ExprKind::Member { base, member, arrow } = &callee.kind => {
                let receiver = scopes.typing().receiver(base, *arrow);
                self.method(&receiver, member.ident);
                let call = deprecated::MethodCall { loc: expr.loc, base, method: member.ident, arrow: *arrow, args };
                self.deprecated().method(scopes, &receiver, &call);
                self.deprecated().launch(scopes, &call);
            }
            ExprKind::Call(callee, args) if let ExprKind::Name(class) = &callee.kind => {
                self.deprecated().construction(class, args)
            }
            ExprKind::Construct(ty, args) if let TypeKind::Named(class) = &ty.kind => {
                self.deprecated().construction(class, args)
            }
            _ => {}
        }
    }

    fn path(&mut self, scopes: &Scopes<'a>, path: &'a Path, call: Option<&'a Expr>) {
        let first = path.segments[0].ident;
        match scopes.meaning(path) {
            Meaning::Helper(full) => self.names.add_helper(place(path), HelperUse::named(&full, HelperKind::Name)),
            Meaning::External(spellings) if dpct::is_global_name(&spellings[0][0]) => {
                let replacement = dpct::helper("dpct", &[&first.name]);
                self.names.add_helper(first.loc, HelperUse { name: first.name, kind: HelperKind::Name, replacement });
            }
            Meaning::External(spellings) => {
                self.math(scopes, path, &spellings, call);
                self.deprecated().path(path, &spellings, false);
                if cuda::feature(&first.name).is_none() || !self.is_never_looked_up(scopes, call) {
                    self.cuda(place(path), &spellings[0], spellings[0].len() > 1);
                }
            }
            Meaning::Local(_) | Meaning::Project(..) if cuda::feature(&first.name).is_some() => {
                self.names.cuda_cleared.insert(place(path));
            }
            Meaning::Local(_) | Meaning::Project(..) => {}
        }
    }

    fn introduction(&mut self, scopes: &Scopes<'a>, item: &'a Item) {
        let (name, target, kind) = match item {
            Item::NamespaceAlias { name, target } => (Some(name.name), target, HelperKind::Namespace),
            Item::Using(path) => (Some(path.unqualified()), path, HelperKind::Name),
            Item::UsingNamespace(path) => (None, path, HelperKind::Namespace),
            _ => return,
        };
        let meaning = scopes.meaning(target);
        self.is_opened |= match &meaning {
            Meaning::External(spellings) => {
                spellings[0].iter().any(|part| *part == "native" || *part == "half_precision")
            }
            other => matches!(other, Meaning::Helper(_)),
        };
        match meaning {
            Meaning::Helper(full) => self.names.add_helper(place(target), HelperUse::named(&full, kind)),
            Meaning::External(spellings) => {
                self.deprecated().path(target, &spellings, true);
                self.cuda(place(target), &spellings[0], true);
            }
            Meaning::Local(_) | Meaning::Project(..) => {}
        }
        if name.is_some() || matches!(target.unqualified().as_str(), "native" | "half_precision") {
            self.introductions.insert(name, place(target));
        }
    }

    fn damage(&mut self, damage: &'a Damage) {
        self.unresolved.in_damage.extend(damage.words.iter().map(|word| word.name));
    }
}

impl<'a, 'n> Uses<'a, 'n> {
    pub fn new(input: &'n Input<'n>, sees_all: bool, names: &'n mut Names, was_plain: &'n dyn Fn(u64) -> bool) -> Self {
        let (introductions, unresolved, plain, facts_before, is_opened) = Default::default();
        let (stored, template) = (None, None);
        Uses {
            input,
            sees_all,
            introductions,
            stored,
            template,
            names,
            unresolved,
            was_plain,
            plain,
            facts_before,
            is_opened,
        }
    }

    fn fact_count(&self) -> usize {
        let (Names { math, helpers, cuda_cleared, deprecated, .. }, unresolved) = (&*self.names, &self.unresolved);
        math.len()
            + helpers.len()
            + cuda_cleared.len()
            + deprecated.count()
            + unresolved.uses.len()
            + unresolved.in_damage.len()
    }

    fn deprecated(&mut self) -> deprecated::Finder<'_> {
        deprecated::Finder { input: self.input, found: &mut self.names.deprecated }
    }

    fn method(&mut self, receiver: &Ty, method: Ident) {
        let Ty::Helper { library, class } = receiver else { return };
        if dpct::is_own_method(class, &method.name) {
            let name = format!("{library}::{class}::{}", method.name).as_str().into();
            let replacement = dpct::method(library, class, &method.name);
            self.names.add_helper(method.loc, HelperUse { name, kind: HelperKind::Method, replacement });
        }
    }

    fn math(&mut self, scopes: &Scopes<'a>, path: &Path, spellings: &[Vec<Symbol>], call: Option<&Expr>) {
        let is_bare = spellings[0].len() == 1;
        // A SYCL vector as argument finds `sycl::fast_length` with no qualifier and no `using`.
        let by_argument = || {
            let function = Approximation::named(&["sycl", &spellings[0][0]]).filter(|_| is_bare && self.sees_all)?;
            Some((function, &spellings[0]))
        };
        let spelled = spellings.iter().find_map(|name| Some((approximation(name)?, name)));
        let Some((function, full)) = spelled.or_else(by_argument) else { return };
        let args = call.and_then(|call| if let ExprKind::Call(_, args) = &call.kind { Some(&args[..]) } else { None });
        let types: Vec<Ty> = args.into_iter().flatten().map(|arg| scopes.typing().value(arg).ty).collect();
        // Beside a using-directive, the C library's function is the better match for a double.
        let is_in_c = function.family != Family::FastGeometry && !matches!(function.function, "recip" | "divide");
        if is_bare && (args.is_none() || is_in_c && types.contains(&Ty::Double)) {
            return;
        }
        let narrowed = args.into_iter().flatten().find_map(|arg| narrowed(scopes, arg));
        let first = path.segments[0].ident.name;
        let through = if is_bare && function.family != Family::FastGeometry { None } else { Some(first) };
        let introduced = self.introductions.get(&through).filter(|_| first != "sycl").copied();
        let stays_double =
            narrowed.is_some() && types.len() == 1 && call.is_some_and(|call| self.is_stored_as_double(scopes, call));
        let rewrite = args.and_then(|args| {
            precise::rewrite(self.input.sources, &Call { function, full, path, args, types, stays_double })
        });
        let name = path.last().ident.loc.spelling;
        let found = MathUse { function, name, narrowed, introduced, rewrite, fast_math: self.input.fast_math };
        self.names.add_math(place(path), found);
    }

    fn is_stored_as_double(&self, scopes: &Scopes<'a>, value: &Expr) -> bool {
        match &self.stored {
            Some((stored, _)) if !std::ptr::eq(*stored, value) => false,
            Some((_, Target::Variable(ty))) => scopes.typing().written(ty) == Ty::Double,
            Some((_, Target::Place(place))) => scopes.typing().value(place).ty == Ty::Double,
            None => false,
        }
    }

    /// A call with dependent arguments is looked up only in an instance, and a source's own template may have none.
    fn is_never_looked_up(&self, scopes: &Scopes<'a>, call: Option<&'a Expr>) -> bool {
        let (Some(template), Some(Expr { kind: ExprKind::Call(_, args), loc })) = (self.template, call) else {
            return false;
        };
        let (name, file) = (template.name.unqualified(), self.input.sources.file(loc.site.file));
        template.loc.site.contains(loc.site)
            && !name.starts_with("operator")
            && file.path.as_deref().is_some_and(suffix::is_source)
            && args.iter().any(|arg| scopes.typing().value(arg).ty.is_dependent())
            && self.input.tokens.iter().filter(|token| token.text == name).count() == 1
    }

    fn cuda(&mut self, loc: Loc, full: &[Symbol], may_be_namespace: bool) {
        let name = full[0];
        let library = may_be_namespace.then(|| cuda::namespace(&name)).flatten();
        if let Some(feature) = library.or_else(|| cuda::feature(&name)) {
            self.unresolved.uses.push((loc, CudaUse { name, feature, unseen: None }));
        }
    }
}

/// The double in an argument, looking under a cast to float.
fn narrowed(scopes: &Scopes, argument: &Expr) -> Option<Loc> {
    let inner = match &argument.kind {
        ExprKind::Cast(ty, operand) if matches!(ty.kind, TypeKind::Float) => operand,
        _ => argument,
    };
    // A literal loses nothing that its float spelling would keep.
    let is_literal = matches!(inner.kind, ExprKind::Float { .. });
    (!is_literal && scopes.typing().value(inner).ty == Ty::Double).then_some(inner.loc)
}

/// The name without its last template arguments, which can run over many lines.
fn place(path: &Path) -> Loc {
    path.segments[0].ident.loc.to(path.last().ident.loc)
}
