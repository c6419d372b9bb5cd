//! The grammatical kind of each token.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::ast::BinaryOp;
use crate::preprocess::{Token, TokenKind};
use crate::source::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Char,
    String,
    /// `true`, `nullptr`, `this` and the like.
    Constant,

    /// A word of a built-in type.
    Builtin,
    /// `const` or `volatile`.
    Qualifier,
    /// `static`, `typedef`, `inline` and the like.
    Specifier,
    ClassKey,
    Enum,
    Typename,
    Decltype,
    Operator,
    Template,
    Namespace,
    Using,
    StaticAssert,
    Access,
    Requires,
    Concept,
    NamedCast,
    SizeOf,
    AlignOf,
    /// `typeid` or `noexcept`.
    Query,
    New,
    Delete,
    Throw,
    Asm,

    If,
    Else,
    For,
    While,
    Do,
    Switch,
    Case,
    Default,
    /// `break`, `continue`, `return` or `goto`.
    Jump,
    Try,
    Catch,

    /// Opens an attribute whose list is in double parentheses.
    GnuAttribute,
    /// A CUDA word that is an attribute by itself.
    CudaAttribute,
    /// A word that means nothing to the analysis.
    Noise,
    /// The same, with arguments.
    NoiseCall,

    LParen,
    RParen,
    LBracket,
    RBracket,
    LBrace,
    RBrace,
    /// A `{` that nothing closes.
    Unclosed,
    /// Any other bracket without a partner, or a token that C++ does not have.
    Stray,
    Semi,
    Comma,
    Colon,
    Scope,
    Question,
    Dot,
    Arrow,
    Ellipsis,
    Less,
    Greater,
    /// The first half of `>>`; a `Greater` follows.
    GreaterHalf,
    Binary(BinaryOp),
    /// `.*`, `->*` or `<=>`.
    RareBinary,
    Assign(Option<BinaryOp>),
    Not,
    Tilde,
    Increment,
    Decrement,
    End,
}

pub const STAR: Kind = Kind::Binary(BinaryOp::Mul);
pub const AMP: Kind = Kind::Binary(BinaryOp::BitAnd);
pub const AND: Kind = Kind::Binary(BinaryOp::And);
pub const OR: Kind = Kind::Binary(BinaryOp::Or);
pub const PLUS: Kind = Kind::Binary(BinaryOp::Add);
pub const MINUS: Kind = Kind::Binary(BinaryOp::Sub);
pub const SHIFT_LEFT: Kind = Kind::Binary(BinaryOp::Shl);
pub const EQUALS: Kind = Kind::Assign(None);

const SPELLINGS: &[(Kind, &str)] = &[
    (Kind::Constant, "true false nullptr NULL __null this"),
    (Kind::Builtin, "void bool _Bool char short int long signed __signed__ unsigned float double auto"),
    (Kind::Builtin, "wchar_t char8_t char16_t char32_t __int64 __int128"),
    (Kind::Qualifier, "const __const volatile __volatile__"),
    (Kind::Specifier, "static extern typedef friend inline __inline __inline__ __forceinline virtual explicit"),
    (Kind::Specifier, "mutable constexpr consteval constinit thread_local __thread register"),
    (Kind::ClassKey, "class struct union"),
    (Kind::Enum, "enum"),
    (Kind::Typename, "typename"),
    (Kind::Decltype, "decltype typeof __typeof __typeof__"),
    (Kind::Operator, "operator"),
    (Kind::Template, "template"),
    (Kind::Namespace, "namespace"),
    (Kind::Using, "using"),
    (Kind::StaticAssert, "static_assert _Static_assert"),
    (Kind::Access, "public protected private"),
    (Kind::Requires, "requires"),
    (Kind::Concept, "concept"),
    (Kind::NamedCast, "static_cast const_cast reinterpret_cast dynamic_cast"),
    (Kind::SizeOf, "sizeof"),
    (Kind::AlignOf, "alignof _Alignof __alignof __alignof__"),
    (Kind::Query, "typeid noexcept"),
    (Kind::New, "new"),
    (Kind::Delete, "delete"),
    (Kind::Throw, "throw"),
    (Kind::Asm, "asm __asm __asm__"),
    (Kind::If, "if"),
    (Kind::Else, "else"),
    (Kind::For, "for"),
    (Kind::While, "while"),
    (Kind::Do, "do"),
    (Kind::Switch, "switch"),
    (Kind::Case, "case"),
    (Kind::Default, "default"),
    (Kind::Jump, "break continue return goto"),
    (Kind::Try, "try"),
    (Kind::Catch, "catch"),
    (Kind::GnuAttribute, "__attribute__ __attribute"),
    (Kind::CudaAttribute, "__global__ __device__ __host__ __shared__ __constant__ __managed__"),
    (Kind::CudaAttribute, "__forceinline__ __noinline__ __launch_bounds__ __grid_constant__"),
    (Kind::Noise, "__restrict __restrict__ __extension__ __cdecl __stdcall __fastcall _Complex __complex__"),
    (Kind::NoiseCall, "alignas _Alignas __align__ __declspec _Pragma __pragma"),
    (Kind::LParen, "("),
    (Kind::RParen, ")"),
    (Kind::LBracket, "["),
    (Kind::RBracket, "]"),
    (Kind::LBrace, "{"),
    (Kind::RBrace, "}"),
    (Kind::Semi, ";"),
    (Kind::Comma, ","),
    (Kind::Colon, ":"),
    (Kind::Scope, "::"),
    (Kind::Question, "?"),
    (Kind::Dot, "."),
    (Kind::Arrow, "->"),
    (Kind::Ellipsis, "..."),
    (Kind::Less, "<"),
    (Kind::Greater, ">"),
    (Kind::GreaterHalf, ">>"),
    (PLUS, "+"),
    (MINUS, "-"),
    (STAR, "*"),
    (Kind::Binary(BinaryOp::Div), "/"),
    (Kind::Binary(BinaryOp::Rem), "%"),
    (SHIFT_LEFT, "<<"),
    (AMP, "& bitand"),
    (Kind::Binary(BinaryOp::BitOr), "| bitor"),
    (Kind::Binary(BinaryOp::BitXor), "^ xor"),
    (Kind::Binary(BinaryOp::Le), "<="),
    (Kind::Binary(BinaryOp::Ge), ">="),
    (Kind::Binary(BinaryOp::Eq), "=="),
    (Kind::Binary(BinaryOp::Ne), "!= not_eq"),
    (AND, "&& and"),
    (OR, "|| or"),
    (Kind::RareBinary, ".* ->* <=>"),
    (EQUALS, "="),
    (Kind::Assign(Some(BinaryOp::Add)), "+="),
    (Kind::Assign(Some(BinaryOp::Sub)), "-="),
    (Kind::Assign(Some(BinaryOp::Mul)), "*="),
    (Kind::Assign(Some(BinaryOp::Div)), "/="),
    (Kind::Assign(Some(BinaryOp::Rem)), "%="),
    (Kind::Assign(Some(BinaryOp::Shl)), "<<="),
    (Kind::Assign(Some(BinaryOp::Shr)), ">>="),
    (Kind::Assign(Some(BinaryOp::BitAnd)), "&= and_eq"),
    (Kind::Assign(Some(BinaryOp::BitOr)), "|= or_eq"),
    (Kind::Assign(Some(BinaryOp::BitXor)), "^= xor_eq"),
    (Kind::Not, "! not"),
    (Kind::Tilde, "~ compl"),
    (Kind::Increment, "++"),
    (Kind::Decrement, "--"),
];

/// By the address of the spelling, which spares a look at the text.
static KINDS: LazyLock<FxHashMap<usize, Kind>> = LazyLock::new(|| {
    SPELLINGS
        .iter()
        .flat_map(|&(kind, words)| words.split(' ').map(move |word| (Symbol::from(word).address(), kind)))
        .collect()
});

impl Kind {
    pub fn of(token: &Token) -> Kind {
        match token.kind {
            TokenKind::Number => Kind::Number,
            TokenKind::Char => Kind::Char,
            TokenKind::String => Kind::String,
            TokenKind::Word => KINDS.get(&token.text.address()).copied().unwrap_or(Kind::Name),
            TokenKind::Punct => KINDS.get(&token.text.address()).copied().unwrap_or(Kind::Stray),
        }
    }

    /// `*`, `&` or `&&`.
    pub fn is_pointer(self) -> bool {
        matches!(self, STAR | AMP | AND)
    }

    /// A keyword among a declaration's specifiers.
    pub fn is_specifier(self) -> bool {
        use Kind::*;
        matches!(self, Builtin | Qualifier | Specifier | ClassKey | Enum | Typename)
    }

    /// A keyword that only a statement holds.
    pub fn is_control(self) -> bool {
        use Kind::*;
        matches!(self, If | Else | For | While | Do | Switch | Case | Jump | Try | Catch)
    }

    /// Ends whatever is being scanned.
    pub fn is_terminator(self) -> bool {
        use Kind::*;
        matches!(self, Semi | RParen | RBracket | RBrace | End)
    }

    /// Starts an operand, and cannot follow one.
    pub fn only_starts_operand(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Name | Number
                | Char
                | String
                | Constant
                | Builtin
                | NamedCast
                | SizeOf
                | AlignOf
                | Query
                | New
                | Not
                | Tilde
        )
    }

    /// A prefix operator that can also follow an operand.
    pub fn is_ambiguous_prefix(self) -> bool {
        matches!(self, PLUS | MINUS | STAR | AMP | Kind::Increment | Kind::Decrement)
    }
}
