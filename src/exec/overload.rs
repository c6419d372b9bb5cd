//! Choosing among overloads and specialisations, by what is known of the arguments.

use super::Interpreter;
use super::types::bare_path;
use super::value::{Arg, Context, Handle, Operand, Overloads, Place, Shape, Ty, Value};
use crate::ir::term::Scope;
use crate::sema::ScopeId;
use crate::source::Symbol;
use crate::syntax::ast::{ExprKind, Function, Param, Path, TemplateArg, Type, TypeKind};

pub struct Choice<'a> {
    pub function: &'a Function,
    pub scope: ScopeId,
    pub template_args: Vec<Value<'a>>,
    /// Its other declarations, which may hold default arguments and attributes.
    pub declarations: Vec<&'a Function>,
}

fn referent(ty: &Type) -> &Type {
    if let TypeKind::Reference(target) = &ty.kind { target } else { ty }
}

fn type_name(ty: &Type) -> Option<&Path> {
    if let TypeKind::Named(path) = &referent(ty).kind { Some(path) } else { None }
}

pub fn takes_class(function: &Function, class: Symbol) -> bool {
    function.params.iter().any(|param| type_name(&param.ty).is_some_and(|path| path.last().ident.name == class))
}

fn same_signature(a: &Function, b: &Function) -> bool {
    let kind = |param: &Param| std::mem::discriminant(&param.ty.kind);
    a.params.len() == b.params.len() && a.params.iter().map(kind).eq(b.params.iter().map(kind))
}

/// Whether two templates have parameters of the same named types, which only constraints allow.
fn same_spelling(a: &Function, b: &Function) -> bool {
    let name = |param: &Param| type_name(&param.ty).map(|path| (path.last().ident.name, path.last().args.is_some()));
    let is_plain = |param: &Param| {
        !matches!(referent(&param.ty).kind, TypeKind::Pointer(_))
            && name(param).is_none_or(|(name, has_args)| !has_args || name == "nd_item")
    };
    let names = |function: &Function| function.params.iter().map(name).collect::<Vec<_>>();
    same_signature(a, b)
        && a.template.len() == b.template.len()
        && names(a) == names(b)
        && a.params.iter().any(is_plain)
        && a.params.iter().all(|param| is_plain(param) || name(param).is_none())
        && a.name.last().args.is_none()
}

impl<'a> Interpreter<'_, 'a> {
    /// `args` is `None` when they are unknown.
    pub(super) fn choose(
        &mut self,
        overloads: &Overloads<'a>,
        args: Option<&[Value<'a>]>,
        types: &[Ty<'a>],
    ) -> Option<Choice<'a>> {
        let mut candidates = overloads.candidates.clone();
        candidates.extend(self.linked_definitions(&candidates));
        // Each candidate is compared with each other one, which costs fuel when they are many.
        let cost = (candidates.len().min(1 << 15) / 16).pow(2) as u32;
        self.spent = self.spent.saturating_add(cost).min(u32::MAX / 2);
        if cost > 0 && self.exhausted() {
            return None;
        }
        let mut best: Option<(i32, Choice)> = None;
        let mut tied = None;
        for &(function, scope) in &candidates {
            let declarations: Vec<&Function> =
                candidates.iter().map(|(other, _)| *other).filter(|other| same_signature(other, function)).collect();
            let Some(mut score) = args.map_or(Some(0), |args| self.fit(function, &declarations, args)) else {
                continue;
            };
            score += function.params.iter().zip(types).map(|(param, given)| type_fit(&param.ty, given)).sum::<i32>();
            let mut template_args = overloads.template_args.clone();
            if function.name.last().args.is_some() && candidates.len() > 1 {
                let pattern = function.name.last();
                match self.within(Context::at(scope), |this| this.deduce(pattern, &[], &template_args)) {
                    Ok(Some(_)) => score += 16,
                    Ok(None) => continue,
                    Err(_) => score -= 1,
                }
                template_args.clear();
            } else if template_args.len() > function.template.len()
                && !function.template.iter().any(|param| param.is_pack)
            {
                score -= 64;
            }
            let kinds = function.template.iter().zip(&template_args);
            score -= 8 * kinds.filter(|(param, arg)| param.is_type && matches!(arg, Value::Scalar(_))).count() as i32;
            score += if function.body.is_some() { 32 } else { 0 };
            if candidates.len() > 1 && self.is_disabled(function, scope, &template_args) {
                continue;
            }
            // Two definitions that look alike are told apart by a constraint, which could not be decided.
            let is_twin = |(rival, choice): &(i32, Choice)| {
                *rival == score
                    && function.body.is_some()
                    && !function.template.is_empty()
                    && !std::ptr::eq(choice.function, function)
                    && same_spelling(choice.function, function)
            };
            tied = if best.as_ref().is_some_and(is_twin) { Some(score) } else { tied };
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, Choice { function, scope, template_args, declarations }));
            }
        }
        let mut choice = best.filter(|(score, _)| tied != Some(*score))?.1;
        self.deduce_from_args(&mut choice, args.unwrap_or_default());
        deduce_types(&mut choice, types);
        Some(choice)
    }

    /// Whether an `enable_if` in a template's result or defaults is known to be false.
    fn is_disabled(&mut self, function: &'a Function, scope: ScopeId, template_args: &[Value<'a>]) -> bool {
        let defaults = function.template.iter().filter_map(|param| bare_path(param.default.as_ref()?));
        let segments = defaults.chain(type_name(&function.result)).flat_map(|path| &path.segments);
        segments.filter(|segment| matches!(segment.ident.name.as_str(), "enable_if" | "enable_if_t")).any(|test| {
            self.within(Context::at(scope), |this| {
                this.bind_template(&function.template, template_args, test.ident.loc);
                let args = this.template_args(test);
                matches!(args[..], [Value::Scalar(holds), ..] if this.terms.integer(holds) == Some(0))
            })
        })
    }

    /// The definitions, in linked units, of functions that this unit only declares.
    fn linked_definitions(&self, declared: &[(&'a Function, ScopeId)]) -> Vec<(&'a Function, ScopeId)> {
        let index = self.program.index;
        if !self.program.is_linked || declared.iter().any(|(function, _)| function.body.is_some()) {
            return Vec::new();
        }
        let owner = |scope| (index.namespace_path(scope), index.class(scope).map(|class| class.name.last().ident.name));
        let (name, home) = (declared[0].0.name.last().ident.name, owner(declared[0].1));
        let is_it = |&&(function, scope): &&(&Function, ScopeId)| {
            function.name.last().ident.name == name && function.body.is_some() && owner(scope) == home
        };
        index.functions().iter().filter(is_it).copied().collect()
    }

    /// How well the arguments suit a function, or `None` if their number does not.
    fn fit(&self, function: &Function, declarations: &[&Function], args: &[Value<'a>]) -> Option<i32> {
        let is_open = function.variadic || function.params.iter().any(|param| param.is_pack);
        let is_optional = |position: usize| {
            function.params[position].is_pack
                || declarations.iter().any(|declared| declared.params[position].default.is_some())
        };
        if args.len() > function.params.len() && !is_open || !(args.len()..function.params.len()).all(is_optional) {
            return None;
        }
        Some(
            function
                .params
                .iter()
                .zip(args)
                .map(|(param, arg)| suitability(&param.ty, arg) + self.tag_fit(&param.ty, arg))
                .sum(),
        )
    }

    /// Overloads on `Tag<true>` and `Tag<false>` differ in nothing else.
    fn tag_fit(&self, declared: &Type, arg: &Value<'a>) -> i32 {
        if let (Some(path), &Value::Scalar(given)) = (type_name(declared), arg)
            && let wanted @ ("true_type" | "false_type") = path.last().ident.name.as_str()
        {
            return self
                .terms
                .integer(given)
                .map_or(0, |given| if (given != 0) == (wanted == "true_type") { 4 } else { -32 });
        }
        let (Some(path), Some(class)) = (type_name(declared), arg.class()) else { return 0 };
        let fit = |(wanted, given): (&TemplateArg, &Value)| {
            let (TemplateArg::Expr(wanted), Value::Scalar(given)) = (wanted, given) else { return 0 };
            match (&wanted.kind, self.terms.integer(*given)) {
                (&ExprKind::Int(wanted), Some(given)) => {
                    if wanted == given {
                        4
                    } else {
                        -32
                    }
                }
                (&ExprKind::Bool(wanted), Some(given)) => {
                    if wanted == (given != 0) {
                        4
                    } else {
                        -32
                    }
                }
                _ => 0,
            }
        };
        path.last().args.iter().flatten().zip(&class.args).map(fit).sum()
    }

    /// Fills in the template parameters that an argument's dimensions or class reveal.
    fn deduce_from_args(&mut self, choice: &mut Choice<'a>, args: &[Value<'a>]) {
        let template = &choice.function.template;
        if choice.template_args.len() < template.len() {
            choice.template_args.resize(template.len(), Value::Undefined);
        }
        let mut deduced: Vec<(Option<Symbol>, Value)> = Vec::new();
        for (path, arg) in
            choice.function.params.iter().zip(args).filter_map(|(param, arg)| Some((type_name(&param.ty)?, arg)))
        {
            let names = path.last().args.iter().flatten().map(|arg| bare_path(arg).and_then(Path::single));
            let dimensions = match arg {
                Value::Handle(Handle::Item(count) | Handle::Group(Scope::WorkGroup, count)) => Some(*count),
                Value::Record(range) if matches!(range.shape, Shape::Range) => Some(range.fields.len()),
                _ => None,
            };
            if let Some(class) = arg.class() {
                deduced.push((path.single(), Value::Type(Ty::Class(class.clone()))));
                deduced.extend(names.zip(class.args.iter().cloned()));
            } else if let Some(count) = dimensions {
                deduced.extend(names.zip([Value::Scalar(self.terms.int(count as i64, path.loc))]));
            }
        }
        for (param, slot) in template.iter().zip(&mut choice.template_args) {
            let found = deduced.iter().find(|(name, _)| name.is_some() && *name == param.name.map(|own| own.name));
            if let (Value::Undefined, Some((_, value))) = (&slot, found) {
                *slot = value.clone();
            }
        }
    }

    /// The type of an argument that is a whole variable or a literal.
    pub(super) fn type_of(&self, arg: &Arg<'a>) -> Ty<'a> {
        match &arg.operand {
            Operand::Place(Place::Private(variable)) if variable.keys.is_empty() => {
                self.cells[variable.cell.0].ty.clone()
            }
            Operand::Value(Value::Scalar(term)) => self.literal_types.get(term).cloned().unwrap_or(Ty::Unknown),
            _ => Ty::Unknown,
        }
    }
}

/// Fills in the type parameters that the arguments' types reveal.
fn deduce_types<'a>(choice: &mut Choice<'a>, types: &[Ty<'a>]) {
    for (param, given) in choice.function.params.iter().zip(types) {
        let (declared, given) = match (&referent(&param.ty).kind, given) {
            (TypeKind::Pointer(target), Ty::Pointer { target: given, .. }) => (&**target, &**given),
            _ => (&param.ty, given),
        };
        let name = type_name(declared).and_then(Path::single);
        let mut slots = choice.function.template.iter().zip(&mut choice.template_args);
        if let Some((_, slot @ Value::Undefined)) =
            slots.find(|(own, _)| own.is_type && name.is_some() && own.name.map(|own| own.name) == name)
            && matches!(given, Ty::Bool | Ty::Int { .. } | Ty::Float { .. })
        {
            *slot = Value::Type(given.clone());
        }
    }
}

fn type_fit(declared: &Type, given: &Ty) -> i32 {
    match (&referent(declared).kind, given) {
        (TypeKind::Float, Ty::Float { is_double: false }) | (TypeKind::Double, Ty::Float { is_double: true }) => 3,
        (TypeKind::Int { bits, signed }, Ty::Int { bits: given, signed: sign }) => {
            2 + i32::from((bits, signed) == (given, sign))
        }
        (TypeKind::Named(path), Ty::Library(name, _)) if path.last().ident.name == *name => 3,
        (TypeKind::Int { .. }, Ty::Float { .. }) | (TypeKind::Float | TypeKind::Double, Ty::Int { .. }) => -2,
        _ => 0,
    }
}

fn suitability(declared: &Type, arg: &Value) -> i32 {
    let expected = match arg {
        Value::Handle(Handle::Item(_)) => "nd_item",
        Value::Handle(Handle::Group(Scope::WorkGroup, _)) => "group",
        Value::Handle(Handle::Group(Scope::SubGroup, _)) => "sub_group",
        Value::Record(record) if let Shape::Object(class) = &record.shape => {
            class.class.name.last().ident.name.as_str()
        }
        _ => "",
    };
    let is_number =
        matches!(referent(declared).kind, TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float | TypeKind::Double);
    match type_name(declared).map(|path| path.last().ident.name.as_str()) {
        Some(name) if name == expected => 4,
        Some("nd_item" | "group" | "sub_group") => -16,
        _ if is_number && (!expected.is_empty() || matches!(arg, Value::Pointer(_) | Value::Closure(_))) => -16,
        _ if is_number && matches!(arg, Value::Record(_)) => -2,
        _ => i32::from(is_number),
    }
}
