//! The syntax tree. Parentheses, `extern "C"`, access labels, `static_assert`, forward declarations, explicit
//! instantiations and deduction guides leave no node. A concept is a constant template of type `bool`.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::limits::{MAX_DEAR_NESTING, MAX_NAMESPACE_DEPTH, MAX_PIECES, MAX_TREE_DEPTH};
use crate::source::Derived;
use crate::source::{Loc, Symbol};

/// A translation unit.
#[derive(Debug, Default)]
pub struct Unit {
    pub items: Vec<Item>,
    /// For each function and class that stands in a namespace, by address: a hash of its tokens and their places.
    pub(super) hashes: FxHashMap<usize, u64>,
}

impl Unit {
    /// It is the same in every unit that holds the same declaration.
    pub fn hash_of(&self, item: &Item) -> Option<u64> {
        self.hashes.get(&item.address()?).copied()
    }
}

impl Item {
    pub(super) fn address(&self) -> Option<usize> {
        match self {
            Item::Function(function) => Some(Arc::as_ptr(function).addr()),
            Item::Class(class) => Some(Arc::as_ptr(class).addr()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub name: Symbol,
    pub loc: Loc,
}

/// A declaration in a namespace, a class or a block. `int a, b;` is two items.
#[derive(Clone, Debug)]
pub enum Item {
    /// `namespace a::b {}` is two nested namespaces.
    Namespace {
        name: Option<Ident>,
        inline: bool,
        items: Vec<Item>,
    },
    NamespaceAlias {
        name: Ident,
        target: Arc<Path>,
    },
    UsingNamespace(Arc<Path>),
    Using(Arc<Path>),
    Alias(Arc<Alias>),
    Class(Arc<Class>),
    /// A declaration of a class template that gives defaults, which its definition may not repeat.
    Forward(Arc<Forward>),
    Enum(Arc<Enum>),
    Function(Arc<Function>),
    Variable(Arc<Variable>),
    Damaged(Arc<Damage>),
}

/// Code that did not parse.
#[derive(Debug)]
pub struct Damage {
    pub loc: Loc,
    pub reason: Reason,
    /// Every identifier in it, so that what it hides can be counted.
    pub words: Vec<Ident>,
}

impl Damage {
    pub fn error(&self) -> ParseError {
        ParseError { loc: self.loc, reason: self.reason }
    }
}

/// Where code did not parse, and why.
#[derive(Clone, Copy, Debug)]
pub struct ParseError {
    pub loc: Loc,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The code has a meaning only once this macro has one.
    UndefinedMacro(Symbol),
    /// Parsing stopped at this token.
    Unexpected(Symbol),
    /// A bracket without a partner.
    Unpaired(Symbol),
    /// It is nested past the limit.
    TooDeep,
    /// An expression has more operands and operators than the limit.
    TooLong,
}

/// Completes "... was not analysed: ".
impl std::fmt::Display for Reason {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Reason::UndefinedMacro(name) => write!(
                formatter,
                "the code cannot be read without the macro `{name}`, which is not defined; \
                 define it with -D, or pass the folder of its header with -I"
            ),
            Reason::Unexpected(token) => write!(formatter, "the code does not parse at `{token}`"),
            Reason::Unpaired(bracket) => write!(formatter, "the code does not parse, as a `{bracket}` has no partner"),
            Reason::TooDeep => write!(
                formatter,
                "the code nests past the limit of {MAX_TREE_DEPTH} levels, {MAX_DEAR_NESTING} lambdas or \
                 {MAX_NAMESPACE_DEPTH} namespaces"
            ),
            Reason::TooLong => {
                write!(formatter, "the code has an expression of more than {MAX_PIECES} operands and operators")
            }
        }
    }
}

/// A possibly qualified name. Operators are named `operator()`, `operator+`; destructors `~Name`.
#[derive(Clone, Debug)]
pub struct Path {
    /// Starts with `::`.
    pub global: bool,
    /// Never empty, and mostly one.
    pub segments: SmallVec<[Segment; 1]>,
    pub loc: Loc,
}

impl Path {
    pub fn last(&self) -> &Segment {
        self.segments.last().expect("a path has a segment")
    }

    /// The last name, without what qualifies it.
    pub fn unqualified(&self) -> Symbol {
        self.last().ident.name
    }

    /// The name, when nothing qualifies it.
    pub fn single(&self) -> Option<Symbol> {
        (!self.global && self.segments.len() == 1).then(|| self.segments[0].ident.name)
    }
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub ident: Ident,
    pub args: Option<Vec<TemplateArg>>,
}

/// A bare name may come as either kind: only resolution can tell a type from a constant.
#[derive(Clone, Debug)]
pub enum TemplateArg {
    Type(Type),
    Expr(Expr),
}

#[derive(Clone, Debug)]
pub struct TemplateParam {
    pub name: Option<Ident>,
    pub is_type: bool,
    pub is_pack: bool,
    /// The type of a parameter that is a value, or the concept that constrains one that is a type.
    pub ty: Option<Type>,
    pub default: Option<TemplateArg>,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    /// `const` or `constexpr`, at this level of the type.
    pub is_const: bool,
    pub is_volatile: bool,
}

impl Type {
    /// Whether it is a reference through which its object can be changed.
    pub fn is_writable_reference(&self) -> bool {
        matches!(&self.kind, TypeKind::Reference(target) if !target.is_const)
    }
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Void,
    Bool,
    /// Any built-in integer type, with `size_t` and the `<cstdint>` names when unqualified.
    Int {
        bits: u8,
        signed: bool,
    },
    Float,
    Double,
    Auto,
    Named(Box<Path>),
    Decltype(Box<Expr>),
    Pointer(Box<Type>),
    /// `&` or `&&`.
    Reference(Box<Type>),
    /// `T a[2][3]` is an array of 2 arrays of 3.
    Array(Box<Type>, Option<Box<Expr>>),
    /// Function types, member pointers, and the result of a constructor.
    Other,
}

/// `typedef` or `using name = ...`.
#[derive(Debug)]
pub struct Alias {
    pub name: Ident,
    pub template: Vec<TemplateParam>,
    pub ty: Type,
}

/// A struct, class or union with a body. An unnamed one gets a name that no source can spell,
/// which the variable or typedef declared with it refers to.
#[derive(Debug)]
pub struct Class {
    /// A specialisation has template arguments on the last segment.
    pub name: Path,
    pub template: Vec<TemplateParam>,
    pub constraints: Vec<Expr>,
    pub bases: Vec<Path>,
    pub members: Vec<Item>,
    pub packing: Packing,
}

#[derive(Debug)]
pub struct Forward {
    pub name: Ident,
    pub template: Vec<TemplateParam>,
}

/// How a class lays out its data members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Natural,
    /// As `Natural`, and the whole is aligned to at least so many bytes.
    Aligned(u32),
    Union,
    /// By bit-fields, attributes or a table of virtual functions, which the tree does not keep.
    Custom,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Option<Ident>,
    pub scoped: bool,
    pub variants: Vec<(Ident, Option<Expr>)>,
}

/// `[[ns::name(args)]]` or `__attribute__((name(args)))`; also CUDA's `__global__` and the like, and
/// any macro in a signature whose definition was not found.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub namespace: Option<Symbol>,
    pub name: Symbol,
    pub args: Vec<Expr>,
    pub loc: Loc,
}

/// A function, method or constructor, declared or defined; also the call operator of a lambda.
#[derive(Debug)]
pub struct Function {
    /// Qualified when defined outside its class; with template arguments when a specialisation.
    /// A lambda's is `operator()`, placed at its `[`.
    pub name: Path,
    /// For a member defined outside its class, the class's parameters and then its own.
    pub template: Vec<TemplateParam>,
    /// Its `requires` clauses.
    pub constraints: Vec<Expr>,
    pub params: Vec<Param>,
    /// Ends with C's `...`.
    pub variadic: bool,
    pub result: Type,
    /// From every position in the declaration.
    pub attributes: Vec<Attribute>,
    pub is_static: bool,
    /// A method that does not change its object.
    pub is_const: bool,
    /// A constructor's `: member(args), Base{args}`.
    pub initializers: Vec<(Path, Vec<Expr>)>,
    /// `None` for a declaration, `= default` and `= delete`.
    pub body: Option<Block>,
    /// The first code in it that did not parse, not counting the bodies of its lambdas.
    pub damage: Option<ParseError>,
    pub loc: Loc,
    pub derived: Derived,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Option<Ident>,
    pub ty: Type,
    pub is_pack: bool,
    pub default: Option<Expr>,
}

/// A variable or a data member.
#[derive(Debug)]
pub struct Variable {
    /// For a structured binding, its first name. For `int S::n = 1;`, `n`.
    pub name: Ident,
    /// All the names of a structured binding; empty otherwise.
    pub bindings: Vec<Ident>,
    pub template: Vec<TemplateParam>,
    /// The arguments for which it specialises a variable template.
    pub pattern: Option<Vec<TemplateArg>>,
    pub ty: Type,
    pub is_extern: bool,
    pub is_static: bool,
    pub is_mutable: bool,
    pub is_constexpr: bool,
    /// CUDA's `__shared__`.
    pub is_shared: bool,
    pub init: Option<Init>,
    /// Its initialiser is a list in braces.
    pub is_braced: bool,
}

impl Variable {
    pub fn initialisers(&self) -> &[Expr] {
        match &self.init {
            Some(Init::Value(value)) => std::slice::from_ref(value),
            Some(Init::Args(args)) => args,
            None => &[],
        }
    }
}

#[derive(Debug)]
pub enum Init {
    /// `= value`, where the value is not a braced list.
    Value(Expr),
    /// `(args)`, `{args}` or `= {args}`.
    Args(Vec<Expr>),
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub loc: Loc,
}

/// `if (init; c)` and `if (T x = e)` become a block of the declaration and a plain `if`; so for
/// `switch`. `while (c)` is a `Loop` with no `init` or `step`.
#[derive(Clone, Debug)]
pub enum StmtKind {
    Items(Vec<Item>),
    Expr(Expr),
    Block(Block),
    If {
        condition: Expr,
        is_constexpr: bool,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop(Box<Loop>),
    ForEach {
        variable: Arc<Variable>,
        range: Expr,
        body: Box<Stmt>,
    },
    /// The body is flat: each `Case` is a marker among the statements.
    Switch {
        value: Expr,
        body: Block,
    },
    /// `None` is `default`.
    Case(Option<Expr>),
    /// A marker: the labelled statement follows it in the same block.
    Label(Ident),
    Goto(Ident),
    Break,
    Continue,
    Return(Option<Expr>),
    Try {
        body: Block,
        handlers: Vec<Block>,
    },
    /// Inline assembly, with the operands that it writes.
    Asm(Vec<Expr>),
    Damaged(Arc<Damage>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub init: Option<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
    /// `do ... while`.
    pub tests_last: bool,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// An integer or character literal, with its type; `nullptr` and `NULL` are 0, and have none.
    Int(i64, Option<Integer>),
    Float {
        value: f64,
        is_double: bool,
    },
    Bool(bool),
    String,
    Name(Box<Path>),
    This,
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and the like.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Also `T(args)` when `T` is a name: only resolution can tell.
    Call(Box<Expr>, Vec<Expr>),
    /// `base.member`, or `base->member` with `arrow`.
    Member {
        base: Box<Expr>,
        member: Box<Segment>,
        arrow: bool,
    },
    Index(Box<Expr>, Box<Expr>),
    /// C-style and named casts, and `int(x)`.
    Cast(Box<Type>, Box<Expr>),
    /// `T{args}`, and `int()`.
    Construct(Box<Type>, Vec<Expr>),
    /// `{a, b}`. A table of more than 64 literals is `Other`.
    List(Vec<Expr>),
    /// `.field = value` in a list.
    Designated(Ident, Box<Expr>),
    Lambda(Arc<Lambda>),
    SizeOf(Box<TemplateArg>),
    AlignOf(Box<TemplateArg>),
    New(Box<Type>, Vec<Expr>),
    Throw(Option<Box<Expr>>),
    /// `pattern...`.
    Expansion(Box<Expr>),
    /// `pattern op ...`. A fold with an initial value is a `Binary` of two of these.
    Fold(BinaryOp, Box<Expr>),
    /// `requires (params) { body }`.
    Requires(Arc<Function>),
    /// GNU's `({ ... })`; also the statements passed to an unknown macro, and a damaged condition.
    Block(Block),
    /// CUDA's `callee<<<config>>>(args)`.
    CudaLaunch {
        callee: Box<Expr>,
        config: Vec<Expr>,
        args: Vec<Expr>,
    },
    /// A form whose value the analysis does not need (`delete`, `typeid`), with its operands.
    Other(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u8,
    pub signed: bool,
}

#[derive(Debug)]
pub struct Lambda {
    /// `[name = value]` and `[&name = value]`.
    pub init_captures: Vec<(Ident, Expr)>,
    /// The default capture is `&`.
    pub by_reference: bool,
    /// The names in the capture list that are taken by reference (`true`) or by copy; `*this` is a copy of `this`.
    pub captures: Vec<(Symbol, bool)>,
    pub function: Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Plus,
    Neg,
    Not,
    BitNot,
    Deref,
    AddressOf,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
    Comma,
}

impl BinaryOp {
    pub fn spelling(self) -> &'static str {
        const SPELLINGS: [&str; 19] =
            ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||", ","];
        SPELLINGS[self as usize]
    }
}

impl Class {
    pub fn is_named(&self) -> bool {
        !self.name.unqualified().starts_with('(')
    }

    /// Whether one of its classes has no name and is no member's type, so that its members are this class's own.
    pub fn lends_members_of(&self, inner: &Class) -> bool {
        let name = inner.name.unqualified();
        let has_it = |mut ty: &Type| loop {
            match &ty.kind {
                TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => ty = inner,
                other => return matches!(other, TypeKind::Named(path) if path.unqualified() == name),
            }
        };
        let uses_it = |member: &Item| match member {
            Item::Variable(variable) => has_it(&variable.ty),
            other => matches!(other, Item::Alias(alias) if has_it(&alias.ty)),
        };
        !self.is_named() && !self.members.iter().any(uses_it)
    }
}
