//! Types, paths, and template arguments and parameters.

use smallvec::SmallVec;

use crate::source::Symbol;
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::grammar::{self, Form, Outline};
use crate::syntax::kind::*;
use crate::syntax::names::Meaning;
use crate::syntax::scan::{Base, Context, Declarator, Place, Reader, Specifiers};

pub fn plain(kind: TypeKind) -> Type {
    Type { kind, is_const: false, is_volatile: false }
}

pub fn simple_path(ident: Ident) -> Path {
    Path { global: false, segments: [Segment { ident, args: None }].into(), loc: ident.loc }
}

/// What a declarator declares.
pub struct Declared {
    /// For a function, its result.
    pub ty: Type,
    /// For a function, where its parameters open.
    pub parameters: Option<usize>,
}

impl Reader<'_> {
    pub(super) fn path(&mut self, extent: Extent) -> Option<Path> {
        if extent.len() == 1 && self.kind(extent.start) == Kind::Name {
            return Some(simple_path(self.ident(extent.start)));
        }
        let shapes: SmallVec<[_; 4]> = self.segments(extent.clone()).collect();
        let mut segments = SmallVec::with_capacity(shapes.len());
        for (name, arguments) in shapes {
            let is_decltype = self.kind(name.start) == Kind::Decltype;
            let args = match if is_decltype { Some(self.inside(name.start + 1)) } else { arguments } {
                Some(list) => Some(self.template_arguments(list)?),
                None => None,
            };
            let ident = if is_decltype { self.ident(name.start) } else { self.spelled(name) };
            segments.push(Segment { ident, args });
        }
        let global = self.kind(extent.start) == Kind::Scope;
        (!segments.is_empty()).then(|| Path { global, segments, loc: self.loc(extent) })
    }

    /// A name of several tokens, such as `operator()`, as one identifier.
    fn spelled(&self, name: Extent) -> Ident {
        if name.len() == 1 {
            return self.ident(name.start);
        }
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut text = String::new();
        for at in name.clone().filter(|&at| self.kind_before(at) != Kind::GreaterHalf) {
            if text.ends_with(is_word) && self.text(at).starts_with(is_word) {
                text.push(' ');
            }
            text.push_str(&self.text(at));
        }
        Ident { name: text.as_str().into(), loc: self.loc(name) }
    }

    fn template_arguments(&mut self, list: Extent) -> Option<Vec<TemplateArg>> {
        self.split(list, Context::Type).into_iter().map(|argument| self.template_argument(argument)).collect()
    }

    pub(super) fn template_argument(&mut self, extent: Extent) -> Option<TemplateArg> {
        let is_expansion = self.kind_before(extent.end) == Kind::Ellipsis && !self.starts_type_only(extent.start);
        let pattern = extent.start..extent.end - usize::from(is_expansion);
        match self.is_type(pattern.clone()) {
            Some(false) => self.element(extent).map(TemplateArg::Expr),
            _ if is_expansion && self.path_end(extent.start, Context::Type) == Some(pattern.end) => {
                self.element(extent).map(TemplateArg::Expr)
            }
            _ => self.type_id(pattern).map(TemplateArg::Type),
        }
    }

    /// Declares the parameters as it reads them.
    pub(super) fn template_parameters(&mut self, list: Extent) -> Option<Vec<TemplateParam>> {
        let (mut parameters, mut at) = (Vec::new(), list.start);
        while at < list.end {
            let end = self.item_end(at..list.end, Context::Type);
            parameters.push(self.template_parameter(at..end)?);
            at = end + 1;
        }
        Some(parameters)
    }

    fn template_parameter(&mut self, extent: Extent) -> Option<TemplateParam> {
        let is_template = self.kind(extent.start) == Kind::Template;
        let start = if is_template { self.parameters_close(extent.start + 1)? + 1 } else { extent.start };
        let end = self.find(start..extent.end, EQUALS).unwrap_or(extent.end);
        let is_keyword = matches!(self.kind(start), Kind::Typename | Kind::ClassKey);
        let is_type = is_keyword && self.skip(self.skip(start + 1, Kind::Ellipsis), Kind::Name) == end;
        let is_named = end > start + 1 && self.kind(end - 1) == Kind::Name && self.kind(end - 2) != Kind::Scope;
        let name = if is_type || self.kind(end - 1) != Kind::RParen {
            is_named.then(|| self.ident(end - 1))
        } else {
            self.parameter(start..end)?.name
        };
        let default = if end < extent.end { Some(self.template_argument(end + 1..extent.end)?) } else { None };
        // `std::integral T` and `std::size_t N` have the same shape.
        let is_constrained = !is_keyword
            && self.path_end(start, Context::Type).is_some_and(|end| {
                self.path_meaning(start..end)
                    .map_or(end > start + 1 && !self.names_type(start..end), |it| !it.is_type())
            });
        if let (Some(name), false) = (name, is_constrained) {
            let meaning = if is_template { Meaning::TypeTemplate } else { Meaning::Type };
            self.names.declare(name.name, if is_type { meaning } else { Meaning::Constant });
        }
        let dots = self.find(start..end, Kind::Ellipsis);
        let ty = (!is_type).then(|| self.type_id(start..dots.unwrap_or(end - usize::from(is_named)))).flatten();
        Some(TemplateParam { name, is_type, is_pack: dots.is_some(), ty, default })
    }

    pub(super) fn type_id(&mut self, extent: Extent) -> Option<Type> {
        self.nested(|reader| {
            let specifiers = reader.specifiers(extent.start, Place::TypeId);
            let base = reader.base_type(&specifiers).filter(|_| specifiers.has_type())?;
            if specifiers.extent.end == extent.end {
                return Some(base);
            }
            let declarator = reader.declarator(specifiers.extent.end..extent.end, &specifiers, Place::TypeId)?;
            (declarator.end == extent.end).then(|| reader.object_type(base, &declarator))?
        })
    }

    /// The type that the specifiers name. It is `None` for one that they define.
    pub(super) fn base_type(&mut self, specifiers: &Specifiers) -> Option<Type> {
        let kind = match &specifiers.base {
            Base::Missing => TypeKind::Other,
            Base::Builtin => self.builtin_type(specifiers.extent.clone()),
            Base::Named(path) => self.named_type(path.clone())?,
            Base::Class(head) | Base::Enum(head) => {
                self.named_type(head.name.clone().filter(|_| head.body.is_none())?)?
            }
        };
        Some(Type { kind, is_const: specifiers.is_const, is_volatile: specifiers.is_volatile })
    }

    fn builtin_type(&self, words: Extent) -> TypeKind {
        let (mut bits, mut signed) = (32, true);
        for at in self.outermost(words).filter(|&at| self.kind(at) == Kind::Builtin) {
            match self.text(at).as_str() {
                "void" => return TypeKind::Void,
                "bool" | "_Bool" => return TypeKind::Bool,
                "float" => return TypeKind::Float,
                "double" => return TypeKind::Double,
                "auto" => return TypeKind::Auto,
                "unsigned" => signed = false,
                "char" => bits = 8,
                "short" => bits = 16,
                "long" | "__int64" => bits = 64,
                "__int128" => bits = 128,
                "char8_t" => (bits, signed) = (8, false),
                "char16_t" => (bits, signed) = (16, false),
                "char32_t" => signed = false,
                _ => {}
            }
        }
        TypeKind::Int { bits, signed }
    }

    fn named_type(&mut self, path: Extent) -> Option<TypeKind> {
        if self.kind(path.start) == Kind::Decltype && self.after(path.start + 1) == path.end {
            let operand = self.inside(path.start + 1);
            if self.is_type(operand.clone()) == Some(true) && self.starts_type_only(operand.start) {
                return self.type_id(operand).map(|ty| ty.kind);
            }
            return Some(TypeKind::Decltype(Box::new(self.expr(operand)?)));
        }
        let standard = (path.len() == 1).then(|| standard_integer(self.text(path.start))).flatten();
        standard.or_else(|| Some(TypeKind::Named(Box::new(self.path(path)?))))
    }

    /// The type of what a declarator declares, where that is not a function that can be called by name.
    pub(super) fn object_type(&mut self, base: Type, declarator: &Declarator) -> Option<Type> {
        let declared = self.declared(base, declarator)?;
        Some(if declared.parameters.is_some() { plain(TypeKind::Other) } else { declared.ty })
    }

    /// Applies a declarator to the type before it, from the outside in.
    pub(super) fn declared(&mut self, base: Type, declarator: &Declarator) -> Option<Declared> {
        let mut declared = Declared { ty: base, parameters: None };
        let pieces = &declarator.pieces;
        if pieces.len() == 1 {
            return Some(declared);
        }
        let tree = grammar::parse(Outline::Declarator, pieces.iter().map(|piece| piece.text))?;
        let mut node = &*tree;
        while let Some(inner) = node.children.first() {
            if node.form != Form::Parenthesized && declared.parameters.take().is_some() {
                declared.ty = plain(TypeKind::Other);
            }
            let suffix = pieces[node.last].extent.start;
            match node.form {
                Form::Prefix => declared.ty = self.pointer_to(declared.ty, pieces[node.first].extent.clone()),
                Form::Index => {
                    let length = self.optional_expr(self.inside(suffix))?.map(Box::new);
                    declared.ty = plain(TypeKind::Array(Box::new(declared.ty), length));
                }
                Form::Call => declared.parameters = Some(suffix),
                _ => {}
            }
            node = inner;
        }
        Some(declared)
    }

    fn pointer_to(&self, target: Type, operator: Extent) -> Type {
        let kind = match self.kind(operator.start) {
            STAR => TypeKind::Pointer(Box::new(target)),
            AMP | AND => TypeKind::Reference(Box::new(target)),
            _ => TypeKind::Other,
        };
        let has = |word| operator.clone().any(|at| self.kind(at) == Kind::Qualifier && self.text(at).contains(word));
        Type { kind, is_const: has("const"), is_volatile: has("volatile") }
    }

    /// A name that is used as a type is one, though its header is absent.
    pub(super) fn learn_type(&mut self, specifiers: &Specifiers) {
        if let Base::Named(path) = &specifiers.base
            && path.len() == 1
            && self.meaning(path.start).is_none()
            && self.kind(path.end) != Kind::LParen
        {
            self.names.declare(self.text(path.start), Meaning::Type);
        }
    }
}

fn standard_integer(name: Symbol) -> Option<TypeKind> {
    let stem = name.strip_suffix("_t")?;
    let (signed, width) = match stem {
        "size" => (false, "64"),
        "ssize" | "ptrdiff" => (true, "64"),
        _ => (!stem.starts_with('u'), stem.strip_prefix('u').unwrap_or(stem).strip_prefix("int")?),
    };
    let bits = match width.trim_start_matches("_least").trim_start_matches("_fast") {
        "8" => 8,
        "16" => 16,
        "32" => 32,
        "64" | "ptr" | "max" => 64,
        _ => return None,
    };
    Some(TypeKind::Int { bits, signed })
}
