//! The values that names stand for: variables, constants, enumerators and functions.

use std::rc::Rc;

use super::Interpreter;
use super::value::{ClassType, Context, Handle, Operand, Overloads, Place, Ty, Value};
use crate::inventory::is_sycl;
use crate::ir::kernel::Pin;
use crate::ir::term::{Deps, PathId, Term, Type};
use crate::sema::prelude::*;
use crate::sema::{Entities, Entity, Meaning, ScopeId};
use crate::source::Loc;
use crate::syntax::ast::{BinaryOp, Enum, ExprKind, Init, Path, TypeKind, Variable};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn name(&mut self, path: &'a Path) -> Operand<'a> {
        let (name, args) = match self.meaning(path) {
            Meaning::Known(operand) => return operand,
            Meaning::External(name, args) => (name, args),
        };
        match (name.last().as_str(), &args[..]) {
            ("sub_group_size", [size]) if is_sycl(&name) => {
                Handle::Properties(Rc::new(Pin { size: self.scalar(size, path.loc), loc: Some(path.loc) })).into()
            }
            ("work_group_size", [_, ..]) if is_sycl(&name) => {
                let sizes = args.iter().take(3).map(|size| self.scalar(size, path.loc)).collect();
                Handle::WorkGroupSize(Rc::new((sizes, path.loc))).into()
            }
            _ if self.is_exact()
                && let Some(value) = self.built_in_variable(name.last(), path.loc) =>
            {
                value
            }
            ("kernel_function", [kernel]) => kernel.clone().into(),
            ("cin" | "cout" | "cerr", []) => Handle::Stream.into(),
            _ if path.segments.iter().any(|segment| segment.args.is_some()) => {
                self.terms.unseen(self.terms.count(), path.loc).into()
            }
            _ => self.terms.unseen_named(name.last(), path.loc).into(),
        }
    }

    /// `class` declares the entities, and `args` are the name's template arguments.
    pub(super) fn declared_value(
        &mut self,
        entities: &Entities<'a>,
        args: Vec<Value<'a>>,
        class: Option<Rc<ClassType<'a>>>,
        loc: Loc,
    ) -> Operand<'a> {
        // A constant that is given up on is only unknown, but a function may hold a collective.
        let candidates = entities.functions();
        if if candidates.is_empty() { self.too_deep() } else { self.gives_up(loc) } {
            return self.unseen(None, loc).into();
        }
        self.spent += 1;
        if !candidates.is_empty() {
            let this = class.as_ref().and(self.context.this.clone());
            let candidates = Rc::clone(candidates);
            return Value::Functions(Rc::new(Overloads { candidates, template_args: args, class, this })).into();
        }
        match entities.iter().find(|entity| matches!(entity, Entity::Variable(..) | Entity::Enumerator(..))) {
            Some(Entity::Variable(member, _)) if class.is_some() && !member.is_static => {
                match self.context.this.clone() {
                    Some(this) => self.field(Operand::Place(this), member.name.name, loc),
                    None => {
                        let ty = class.map_or(Ty::Unknown, |class| self.member_type(&class, member.name.name));
                        let unknown = self.terms.fresh(&[], loc);
                        self.typed(unknown, &ty).into()
                    }
                }
            }
            Some(&Entity::Variable(only, scope)) if entities.len() == 1 && only.pattern.is_none() => {
                self.global(only, (scope, class.as_ref()), &args, loc)
            }
            Some(&Entity::Variable(_, scope)) => {
                let variable =
                    |entity: &Entity<'a>| if let Entity::Variable(it, _) = *entity { Some(it) } else { None };
                let definitions: Vec<&Variable> = entities.iter().filter_map(variable).collect();
                let home = self.home(scope, class.as_ref());
                match self.within(home, |this| this.choose_variable(&definitions, args)) {
                    Some((variable, args)) => self.global(variable, (scope, class.as_ref()), &args, loc),
                    None => self.unseen(None, loc).into(),
                }
            }
            Some(&Entity::Enumerator(definition, position, scope)) => {
                let (context, first) = (Context { scope, ..self.home(scope, class.as_ref()) }, self.terms.count());
                let value = self.as_constant(|this| this.within(context, |this| this.enumerator(definition, position)));
                if value.position() >= first {
                    self.types.enumerators.insert(value, scope);
                }
                value.into()
            }
            _ => self.terms.fresh(&[], loc).into(),
        }
    }

    fn enumerator(&mut self, definition: &'a Enum, position: usize) -> Term {
        let name = definition.variants[position].0;
        let explicit = definition.variants[..=position].iter().rposition(|(_, value)| value.is_some());
        let steps = self.terms.int((position - explicit.unwrap_or(0)) as i64, name.loc);
        let value = match explicit.and_then(|at| Some((at, definition.variants[at].1.as_ref()?))) {
            Some((at, value)) if at == position => self.term(value),
            Some((_, start)) => {
                let start = self.term(start);
                self.terms.binary(BinaryOp::Add, start, steps, name.loc)
            }
            None => steps,
        };
        self.terms.name(value, name);
        if self.terms.integer(value).is_none_or(|known| i32::try_from(known).is_ok()) {
            value.with_type(Type::INT)
        } else {
            value
        }
    }

    /// A variable of a namespace, or a static member. Only a constant is trusted to keep its first value.
    fn global(
        &mut self,
        variable: &'a Variable,
        (scope, class): (ScopeId, Option<&Rc<ClassType<'a>>>),
        args: &[Value<'a>],
        loc: Loc,
    ) -> Operand<'a> {
        let origin = std::ptr::from_ref(variable).cast();
        let is_shared = variable.template.is_empty() && class.is_none() && self.program.index.is_namespace(scope);
        if let Some(known) = self.globals.get(&origin).filter(|_| is_shared && !self.is_exact()) {
            return known.clone();
        }
        let home = self.home(scope, class);
        if self.is_exact() {
            return self.exact_global(variable, home, args, loc);
        }
        let is_lambda = matches!(&variable.init, Some(Init::Value(init)) if matches!(init.kind, ExprKind::Lambda(_)));
        let is_const =
            variable.ty.is_const || matches!(&variable.ty.kind, TypeKind::Array(element, _) if element.is_const);
        let is_constant = is_const && variable.init.is_some();
        let (path, kernel) = (std::mem::replace(&mut self.path, PathId::ROOT), self.kernel.take());
        let (spent, escapes) = (self.spent, self.escapes.len());
        // The host's limit is lower, and must not cut short a constant that a long kernel reads.
        let head_start = if kernel.is_some() { spent } else { 0 };
        self.spent -= head_start;
        let operand = self.within(home, |this| {
            this.bind_template(&variable.template, args, loc);
            let ty = this.ty(&variable.ty);
            let value = if is_constant || is_lambda {
                this.initial_value(variable, &ty)
            } else {
                let name = variable.name;
                let deps = if this.program.survey.asks_device(|body| body.mentions(name.name)) {
                    Deps::DEVICE
                } else {
                    Deps::empty()
                };
                let unknown = this.terms.marked(name.name, deps, name.loc);
                this.note_global(variable, &ty, unknown);
                if matches!(ty, Ty::Array(..)) {
                    Value::Scalar(this.typed(unknown, &ty))
                } else {
                    this.convert(Value::Scalar(unknown), &ty, loc)
                }
            };
            this.variable(origin, Some(variable.name), ty, value)
        });
        self.escapes.truncate(escapes);
        (self.path, self.kernel, self.spent) = (path, kernel, self.spent + head_start);
        if let Operand::Place(Place::Private(place)) = &operand {
            self.cells[place.cell.0].is_global = true;
        }
        self.globals.insert(origin, operand.clone());
        operand
    }
}
