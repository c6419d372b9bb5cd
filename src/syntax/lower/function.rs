//! Functions and lambdas.

use super::item::Declaration;
use super::types::{plain, simple_path};
use crate::source::Loc;
use crate::syntax::ast::*;
use crate::syntax::code::Extent;
use crate::syntax::kind::*;
use crate::syntax::names::Meaning;
use crate::syntax::scan::{Context, Declarator, LambdaParts, Place, Reader, Tail};

impl Reader<'_> {
    /// The function whose parameters open at `open`, and its end.
    pub(super) fn function(
        &mut self,
        whole: &Declaration,
        declarator: &Declarator,
        result: Type,
        open: usize,
    ) -> Option<(Function, usize)> {
        let Declaration { specifiers, extent, .. } = whole;
        let name = self.path(declarator.name.clone()?)?;
        let is_special = self.names_special_member(declarator.name.clone()?, whole.place);
        if let Some(name) = name.single().filter(|_| specifiers.has_type()) {
            self.names.declare(name, whole.meaning(Meaning::Function));
        }
        let mut tail = self.tail(self.after(open));
        tail.macros.extend(specifiers.macros.iter().chain(&declarator.macros).cloned());
        // `TEST(suite, name) { ... }` is a macro that starts a function; without a body it could be anything.
        let is_macro = !specifiers.has_type() && !is_special && tail.result.is_none();
        let mut function = bare_function(name, result, self.loc(extent.clone()));
        (function.template, function.is_static) = (whole.template.clone(), specifiers.is_static);
        function.constraints = whole.constraints.clone();
        function.is_const = self.text(self.after(open)) == "const";
        let end = self.in_function(&mut function, |reader, function| {
            if !is_macro {
                reader.signature(function, Some(open), &tail)?;
            }
            function.attributes = reader.attributes(extent.start..declarator.end, Some(open), &tail.macros);
            reader.definition(function, declarator.end..extent.end)
        })?;
        (!is_macro || function.body.is_some()).then_some((function, end))
    }

    /// `REGISTER(name, [](queue &q) { ... })` outside any function, as a function that makes that call.
    pub(super) fn code_in_macro(&mut self, call: Extent) -> Option<Function> {
        call.clone().find(|&at| self.kind(at) == Kind::LBracket && self.lambda_parts(at).is_some())?;
        let (Ident { name, loc }, whole) = (self.ident(call.start), self.loc(call.clone()));
        // No source can spell this name, so the call is not taken for recursion.
        let name = simple_path(Ident { name: format!("{name}(...)").as_str().into(), loc });
        let mut function = bare_function(name, plain(TypeKind::Void), whole);
        let expr = self.in_function(&mut function, |reader, _| reader.expr(call))?;
        Some(Function { body: Some(vec![Stmt { kind: StmtKind::Expr(expr), loc: whole }]), ..function })
    }

    /// Reads parts of a function: its declarations and its damage are its own.
    fn in_function<T>(&mut self, function: &mut Function, read: impl FnOnce(&mut Self, &mut Function) -> T) -> T {
        let outer = self.first_damage.take();
        let result = self.scoped(|reader| read(reader, function));
        function.damage = std::mem::replace(&mut self.first_damage, outer);
        result
    }

    fn signature(&mut self, function: &mut Function, parameters: Option<usize>, tail: &Tail) -> Option<()> {
        let list = parameters.map_or(0..0, |open| self.inside(open));
        if list.len() != 1 || self.text(list.start) != "void" {
            for parameter in self.split(list, Context::Type) {
                if self.is_group(&parameter, Kind::Ellipsis) {
                    function.variadic = true;
                } else {
                    function.params.push(self.parameter(parameter)?);
                }
            }
        }
        function.constraints.extend(tail.constraint.and_then(|start| self.constraint(start)));
        if let Some(result) = tail.result.clone() {
            function.result = self.type_id(result)?;
        }
        Some(())
    }

    /// The `requires` clause that starts here, if one does.
    pub(super) fn constraint(&mut self, start: usize) -> Option<Expr> {
        let clause = Some(start + 1..self.constraint_end(start)).filter(|clause| !clause.is_empty())?;
        Some(self.expr(clause.clone()).unwrap_or_else(|| self.opaque(clause)))
    }

    /// `requires (params) { body }`. Of `{ e } -> C;` it keeps the `e`, and `typename T;` becomes `sizeof(T)`.
    pub(super) fn requirements(&mut self, extent: Extent) -> Option<ExprKind> {
        let (open, name) = (self.skip(extent.start + 1, Kind::LParen), simple_path(self.ident(extent.start)));
        let mut function = bare_function(name, plain(TypeKind::Bool), self.loc(extent.clone()));
        self.in_function(&mut function, |reader, function| {
            let tail = Tail { result: None, constraint: None, macros: Vec::new(), end: open };
            reader.signature(function, (open > extent.start + 1).then_some(extent.start + 1), &tail)?;
            let (mut rest, body) = (reader.inside(open), function.body.insert(Vec::new()));
            while let Some(end) = reader.find(rest.clone(), Kind::Semi) {
                let (start, loc) =
                    (std::mem::replace(&mut rest.start, end + 1), reader.loc(rest.start - 1..rest.start));
                let kind = match reader.kind(start) {
                    Kind::LBrace => reader.expr(reader.inside(start))?.kind,
                    Kind::Typename => ExprKind::SizeOf(Box::new(TemplateArg::Type(reader.type_id(start..end)?))),
                    Kind::Requires => {
                        function.constraints.push(reader.expr(start + 1..end)?);
                        continue;
                    }
                    _ => reader.expr(start..end)?.kind,
                };
                body.push(Stmt { kind: StmtKind::Expr(Expr { kind, loc }), loc });
            }
            Some(())
        })?;
        Some(ExprKind::Requires(function.into()))
    }

    /// Declares the parameter too.
    pub(super) fn parameter(&mut self, extent: Extent) -> Option<Param> {
        let specifiers = self.specifiers(extent.start, Place::Parameter);
        let declarator = self.declarator(specifiers.extent.end..extent.end, &specifiers, Place::Parameter)?;
        let base = self.base_type(&specifiers).filter(|_| !specifiers.extent.is_empty())?;
        let ty = self.object_type(base, &declarator)?;
        let default = match declarator.end {
            end if end == extent.end => None,
            end => Some(self.demand(end, EQUALS).and_then(|start| self.expr(start..extent.end))?),
        };
        let name = declarator.name.map(|name| self.ident(name.start));
        if let Some(name) = name {
            self.learn_type(&specifiers);
            // A parameter of a generic lambda may be converted to a constant.
            let is_generic = matches!(ty.kind, TypeKind::Auto);
            self.names.declare(name.name, if is_generic { Meaning::Constant } else { Meaning::Variable });
        }
        Some(Param { name, ty, is_pack: declarator.is_pack, default })
    }

    /// Reads whatever follows the signature, and returns its end.
    fn definition(&mut self, function: &mut Function, extent: Extent) -> Option<usize> {
        if self.kind(extent.start) == EQUALS {
            return Some(self.skip(extent.start + 2, Kind::LParen));
        }
        let mut at = self.skip(extent.start, Kind::Try);
        let is_try = at > extent.start;
        while self.kind(at) == if function.initializers.is_empty() { Kind::Colon } else { Kind::Comma } {
            let open = self.path_end(at + 1, Context::Type)?;
            let end = self.expect(open, Kind::LParen).or(self.expect(open, Kind::LBrace))?;
            function.initializers.push((self.path(at + 1..open)?, self.arguments(open)?));
            at = self.skip(end, Kind::Ellipsis);
        }
        let (body, end) = match self.kind(at) {
            Kind::LBrace if is_try => {
                let (kind, end) = self.try_block(at)?;
                (vec![Stmt { kind, loc: self.loc(extent.start..end) }], end)
            }
            Kind::LBrace => (self.block(self.inside(at)), self.after(at)),
            // Which brace is missing is unknown, so no block in the body can be trusted.
            Kind::Unclosed => (vec![self.damaged(at..self.after(at))], self.after(at)),
            _ => return (at == extent.start).then_some(at),
        };
        function.body = Some(body);
        Some(end)
    }

    pub(super) fn lambda(&mut self, start: usize) -> Option<Lambda> {
        let LambdaParts { template, parameters, tail } = self.lambda_parts(start)?;
        let name = simple_path(Ident { name: "operator()".into(), loc: self.loc(start..start + 1) });
        let function = bare_function(name, plain(TypeKind::Auto), self.loc(start..self.after(tail.end)));
        let mut lambda = Lambda { init_captures: Vec::new(), by_reference: false, captures: Vec::new(), function };
        if self.kind(start) == Kind::LBracket {
            let list = self.inside(start);
            for capture in self.split(list.clone(), Context::Expression(list.end)) {
                self.capture(capture, &mut lambda)?;
            }
        }
        self.in_function(&mut lambda.function, |reader, function| {
            lambda.init_captures.iter().for_each(|(name, _)| reader.names.declare(name.name, Meaning::Constant));
            function.template = reader.template_parameters(template.unwrap_or_default())?;
            reader.signature(function, parameters, &tail)?;
            let head = reader.after(start)..tail.end;
            function.attributes = reader.attributes(start..start, None, &[]);
            function.attributes.extend(reader.attributes(head, parameters, &tail.macros));
            function.body = Some(reader.block(reader.inside(tail.end)));
            Some(())
        })?;
        Some(lambda)
    }

    fn capture(&mut self, extent: Extent, lambda: &mut Lambda) -> Option<()> {
        let by_reference = self.kind(extent.start) == AMP;
        let name = self.skip(self.skip(extent.start, AMP), Kind::Ellipsis);
        match self.kind(name) {
            _ if name == extent.end => lambda.by_reference = by_reference,
            _ if self.text(extent.end - 1) == "this" && extent.len() <= 2 => {
                lambda.captures.push((self.text(extent.end - 1), extent.len() == 1))
            }
            Kind::Name => {
                lambda.captures.push((self.text(name), by_reference));
                let value = match self.initializer(name + 1..extent.end)?.0 {
                    None => return Some(()),
                    Some(Init::Value(value)) => value,
                    Some(Init::Args(mut values)) if values.len() == 1 => values.pop()?,
                    Some(Init::Args(values)) => Expr { kind: ExprKind::List(values), loc: self.loc(extent) },
                };
                lambda.init_captures.push((self.ident(name), value));
            }
            EQUALS => {}
            _ => return None,
        }
        Some(())
    }
}

fn bare_function(name: Path, result: Type, loc: Loc) -> Function {
    Function {
        name,
        template: Vec::new(),
        constraints: Vec::new(),
        params: Vec::new(),
        variadic: false,
        result,
        attributes: Vec::new(),
        is_static: false,
        is_const: false,
        initializers: Vec::new(),
        body: None,
        damage: None,
        loc,
        derived: Default::default(),
    }
}
