//! What this layer needs from whoever evaluates expressions, and what it remembers for them.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::layout::ClassLayout;
use super::names::Member;
use super::{Choice, ClassType, Context, Entities, Index, Paths, ScopeId, Ty};
use crate::source::{Loc, Symbol};
use crate::syntax::ast::{Alias, Expr, Function};

/// An evaluator's values, which serve as template arguments.
pub trait Value<'a>: Clone + Debug {
    /// An integer, known or not.
    type Number: Copy + Debug;
    /// What a name in a block stands for.
    type Local: Clone + Debug + From<Self>;
    /// What `this` points to.
    type Object: Clone + Debug;

    /// An argument that is not given.
    const MISSING: Self;

    fn of_type(ty: Ty<'a, Self>) -> Self;
    fn of_number(number: Self::Number) -> Self;
    fn of_pack(elements: Vec<Self>, loc: Loc) -> Self;
    /// The value that a name is bound to, unless it is a variable's.
    fn of_local(local: &Self::Local) -> Option<&Self>;
    fn view(&self) -> View<'_, 'a, Self>;

    fn as_type(&self) -> Option<&Ty<'a, Self>>;
    fn is_missing(&self) -> bool;

    fn is_dependent(&self) -> bool {
        self.as_type().is_some_and(Ty::is_dependent)
    }
}

pub enum View<'v, 'a, V: Value<'a>> {
    Missing,
    Type(&'v Ty<'a, V>),
    Number(V::Number),
    Pack(Vec<V>),
    /// A function or an object, by an address that the value keeps alive.
    Other(usize),
}

/// How putting template arguments into a declaration has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Substitution {
    #[default]
    Valid,
    /// It named something out of sight.
    Doubtful,
    Failed,
}

impl From<bool> for Substitution {
    fn from(holds: bool) -> Substitution {
        if holds { Substitution::Valid } else { Substitution::Failed }
    }
}

/// What one template argument gives, which is one value unless it expands a pack.
pub type Values<V> = SmallVec<[V; 1]>;
pub type Type<'a, E> = Ty<'a, <E as Evaluator<'a>>::Value>;
pub type Instance<'a, E> = Rc<ClassType<'a, <E as Evaluator<'a>>::Value>>;
pub type Local<'a, E> = <<E as Evaluator<'a>>::Value as Value<'a>>::Local;
pub type Number<'a, E> = <<E as Evaluator<'a>>::Value as Value<'a>>::Number;

pub trait Evaluator<'a>: Sized {
    type Value: Value<'a>;

    fn index(&self) -> &'a Index<'a>;
    fn paths(&mut self) -> &mut Paths<'a>;
    fn context(&mut self) -> &mut Context<'a, Self::Value>;
    fn memo(&mut self) -> &mut Memo<'a, Self::Value>;
    /// Runs `work` with names looked up in another context.
    fn within<T>(&mut self, context: Context<'a, Self::Value>, work: impl FnOnce(&mut Self) -> T) -> T;
    /// Counts work, and says whether more may be done: declarations can refer to themselves.
    fn may_spend(&mut self, steps: u32) -> bool;

    /// The value of a constant expression; several, if it expands a pack.
    fn constants(&mut self, expr: &'a Expr) -> Values<Self::Value>;
    /// The type of an expression, which is not run.
    fn decltype(&mut self, expr: &'a Expr) -> Type<'a, Self>;
    /// What a variable, an enumerator or a set of functions stands for. `class` has it as a member.
    fn entity(
        &mut self,
        entities: &Entities<'a>,
        args: Vec<Self::Value>,
        class: Option<Instance<'a, Self>>,
        loc: Loc,
    ) -> Local<'a, Self>;
    /// What a name holds.
    fn held(&mut self, local: Local<'a, Self>, loc: Loc) -> Self::Value;
    /// A template argument as the declared type of its parameter.
    fn converted(&mut self, value: Self::Value, ty: &Type<'a, Self>, loc: Loc) -> Self::Value;

    fn number(&mut self, value: i64, ty: &Type<'a, Self>, loc: Loc) -> Number<'a, Self>;
    /// A constant that is out of sight. Those of one name, in one class by its hash, are the same.
    fn unseen(&mut self, name: Option<(u64, Symbol)>, loc: Loc) -> Number<'a, Self>;
    fn integer(&self, number: Number<'a, Self>) -> Option<i64>;
    fn unseen_name(&self, number: Number<'a, Self>) -> Option<Symbol>;
    /// Equal for numbers that are surely equal.
    fn identity(&self, number: Number<'a, Self>) -> u64;
    /// Where a number is written.
    fn origin(&self, number: Number<'a, Self>) -> Loc;

    /// The scope of the headers that stand for the libraries, in exact execution.
    fn model_scope(&self) -> Option<ScopeId>;

    /// Runs `work`, and says how substitution went in it alone.
    fn substituting<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Substitution) {
        let outer = std::mem::take(&mut self.memo().substitution);
        let result = work(self);
        (result, std::mem::replace(&mut self.memo().substitution, outer))
    }

    fn note_substitution(&mut self, outcome: Substitution) {
        let memo = self.memo();
        memo.substitution = memo.substitution.max(outcome);
    }

    /// A key for remembering what was made of some arguments. A constant counts by where it is written too, since
    /// advisories point there.
    fn key(&self, values: &[Self::Value]) -> u64 {
        let mut hasher = FxHasher::default();
        values.iter().for_each(|value| hash_value(self, value, &mut hasher));
        (values.len(), hasher.finish()).hash(&mut hasher);
        hasher.finish()
    }

    fn type_key(&self, ty: &Type<'a, Self>) -> u64 {
        let mut hasher = FxHasher::default();
        hash_type(self, ty, &mut hasher);
        hasher.finish()
    }
}

fn hash_value<'a, E: Evaluator<'a>>(evaluator: &E, value: &E::Value, hasher: &mut FxHasher) {
    let view = value.view();
    std::mem::discriminant(&view).hash(hasher);
    match view {
        View::Missing => {}
        View::Type(ty) => hash_type(evaluator, ty, hasher),
        View::Number(number) => (evaluator.identity(number), evaluator.origin(number)).hash(hasher),
        View::Pack(elements) => evaluator.key(&elements).hash(hasher),
        View::Other(address) => address.hash(hasher),
    }
}

fn hash_type<'a, E: Evaluator<'a>>(evaluator: &E, ty: &Type<'a, E>, hasher: &mut FxHasher) {
    std::mem::discriminant(ty).hash(hasher);
    match ty {
        Ty::Unknown | Ty::Auto | Ty::Void | Ty::Bool | Ty::Callable => {}
        Ty::Int { bits, signed } => (bits, signed).hash(hasher),
        Ty::Float(precision) => precision.hash(hasher),
        Ty::Enum(scope) => scope.hash(hasher),
        Ty::Pointer { target, is_volatile } => (evaluator.type_key(target), is_volatile).hash(hasher),
        Ty::Array(element, length) => {
            (evaluator.type_key(element), length.map(|length| evaluator.identity(length))).hash(hasher)
        }
        Ty::Class(class) => Rc::as_ptr(class).hash(hasher),
        Ty::Library(name, args) => (name, evaluator.key(args)).hash(hasher),
        Ty::Param(param) => std::ptr::from_ref(*param).hash(hasher),
        Ty::DependentArray(element, length) => (evaluator.type_key(element), std::ptr::from_ref(*length)).hash(hasher),
        Ty::Dependent { primary, args } => (primary, evaluator.key(args)).hash(hasher),
    }
}

type ClassKey<'a, V> = *const ClassType<'a, V>;
/// A declaration, and the instance of its class.
type Within<'a, V, T> = (T, Option<ClassKey<'a, V>>);
type Aliased<'a, V> = (Ty<'a, V>, Substitution, Vec<V>);
type Types<'a, V> = Rc<[Ty<'a, V>]>;

/// Answers that are asked for again and again. Trees outlive it, and it keeps every class alive, so addresses are keys.
pub struct Memo<'a, V: Value<'a>> {
    pub(super) substitution: Substitution,
    pub(super) classes: Vec<Rc<ClassType<'a, V>>>,
    /// By their arguments too, which the entry keeps alive.
    pub(super) aliases: FxHashMap<Within<'a, V, (*const Alias, u64)>, Aliased<'a, V>>,
    /// By template, enclosing class and arguments.
    pub(super) instances: FxHashMap<Within<'a, V, (ScopeId, u64)>, Ty<'a, V>>,
    pub(super) bases: FxHashMap<ClassKey<'a, V>, Types<'a, V>>,
    pub(super) members: FxHashMap<(ClassKey<'a, V>, Symbol), Option<Member<'a, V>>>,
    /// The constants and types that classes declare.
    pub(super) statics: FxHashMap<(ClassKey<'a, V>, Symbol), (V::Local, Substitution)>,
    pub(super) member_types: FxHashMap<(ClassKey<'a, V>, Symbol), Ty<'a, V>>,
    pub(super) layouts: FxHashMap<ClassKey<'a, V>, Option<Rc<ClassLayout>>>,
    /// The types of a function's parameters, before deduction.
    pub(super) signatures: FxHashMap<Within<'a, V, *const Function>, Types<'a, V>>,
    /// By overload set, class and arguments.
    pub(super) choices: FxHashMap<u64, Rc<[Choice<'a, V>]>>,
}

impl<'a, V: Value<'a>> Default for Memo<'a, V> {
    fn default() -> Self {
        Memo {
            substitution: Default::default(),
            classes: Default::default(),
            aliases: Default::default(),
            instances: Default::default(),
            bases: Default::default(),
            members: Default::default(),
            statics: Default::default(),
            member_types: Default::default(),
            layouts: Default::default(),
            signatures: Default::default(),
            choices: Default::default(),
        }
    }
}
