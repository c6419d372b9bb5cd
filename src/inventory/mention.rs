//! How a name is used, as far as that tells which functions of the name it can mean.
//!
//! A large project has a `max` or a `resize` that launches, and by name alone nearly every function would lead to it.

use rustc_hash::FxHashMap;

use crate::sema::{Entity, Index, ScopeId};
use crate::source::Symbol;
use crate::syntax::ast::{Expr, ExprKind, Function, Path, TypeKind};

/// A bit for each number of arguments, of which the last stands for all that are larger.
type Counts = u16;

/// The calls that a use may be, or that a function accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mention {
    of_function: Counts,
    of_method: Counts,
}

/// All that a function's mentions owe to the unit around it: whether each qualifier, or the lack of one, may mean a class.
#[derive(Clone, Debug, Default)]
pub struct Surroundings(FxHashMap<Option<Symbol>, bool>);

impl Surroundings {
    fn may_be_class(&mut self, index: &Index, scope: ScopeId, qualifier: Option<Symbol>) -> bool {
        *self.0.entry(qualifier).or_insert_with(|| may_be_class(index, scope, qualifier))
    }

    pub fn are_alike_in(&self, index: &Index, scope: ScopeId) -> bool {
        self.0.iter().all(|(&qualifier, &answer)| may_be_class(index, scope, qualifier) == answer)
    }
}

fn may_be_class(index: &Index, scope: ScopeId, qualifier: Option<Symbol>) -> bool {
    match qualifier {
        Some(name) => !matches!(index.visible(scope, name)[..], [Entity::Namespace(_), ..]),
        None => index.ancestors(scope).any(|outer| index.class(outer).is_some()),
    }
}

fn from(count: usize) -> Counts {
    Counts::MAX << count.min(Counts::BITS as usize - 1)
}

fn exactly(count: usize) -> Counts {
    from(count) & !(from(count) << 1)
}

fn given(args: &[Expr]) -> Counts {
    if args.iter().any(|arg| matches!(arg.kind, ExprKind::Expansion(_))) { from(0) } else { exactly(args.len()) }
}

impl Mention {
    pub const ANY: Mention = Mention { of_function: Counts::MAX, of_method: Counts::MAX };
    /// A type, a template's argument or a value. Without `&`, it is no method that needs an object.
    pub const UNCALLED: Mention = Mention { of_function: Counts::MAX, of_method: 0 };

    /// `object.name`, with its arguments if it is called.
    pub fn of_member(args: Option<&[Expr]>) -> Mention {
        Mention { of_function: 0, of_method: args.map_or(0, given) }
    }

    /// A name in an expression, likewise.
    pub fn of_name(
        (index, scope): (&Index, ScopeId),
        path: &Path,
        args: Option<&[Expr]>,
        asked: &mut Surroundings,
    ) -> Mention {
        let counts = args.map_or(from(0), given);
        let may_be_method = match &path.segments[..] {
            [first, _] if first.ident.name == "std" => return Mention::default(),
            _ if args.is_none() => return Mention::UNCALLED,
            [first, _] => asked.may_be_class(index, scope, Some(first.ident.name)),
            [_] => asked.may_be_class(index, scope, None),
            _ => true,
        };
        Mention { of_function: counts, of_method: if may_be_method { counts } else { 0 } }
    }

    pub fn accepted_by(index: &Index, function: &Function, scope: ScopeId) -> Mention {
        let params = &function.params;
        // Any of its declarations may hold the default arguments.
        let declarations = index.declared(scope, function.name.unqualified()).iter();
        let required = |it: &Function| it.params.iter().filter(|it| it.default.is_none() && !it.is_pack).count();
        let is_static = declarations.clone().any(|it| matches!(it, Entity::Function(other, _) if other.is_static));
        let least = declarations.fold(required(function), |least, entity| match entity {
            Entity::Function(other, _) if other.params.len() == params.len() => least.min(required(other)),
            _ => least,
        });
        let is_open = function.variadic || params.iter().any(|param| param.is_pack);
        let counts = from(least) & if is_open { from(0) } else { !from(params.len()) | exactly(params.len()) };
        // A class that is out of sight is taken for a namespace, and a constructor is named as a function is.
        let is_method = index.class(scope).is_some();
        let is_function = !is_method || is_static || matches!(function.result.kind, TypeKind::Other);
        Mention {
            of_function: if is_function { counts } else { 0 },
            of_method: if is_method || function.name.segments.len() > 1 { counts } else { 0 },
        }
    }

    pub fn add(&mut self, other: Mention) {
        self.of_function |= other.of_function;
        self.of_method |= other.of_method;
    }

    pub fn meets(self, other: Mention) -> bool {
        self.of_function & other.of_function != 0 || self.of_method & other.of_method != 0
    }
}
