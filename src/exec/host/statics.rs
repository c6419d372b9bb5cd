//! Members, globals and statics, whose values are unknown but whose kind the whole unit may settle.

use std::rc::Rc;

use super::queues::{class_of, held_class};
use crate::api::host::{Class, Memory};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, ClassType, Context, Operand, Place, Ty, Value};
use crate::ir::host::{self, Copies, Object, QueueId, Source};
use crate::ir::term::{PathId, Term};
use crate::sema::Entity;
use crate::sema::prelude::*;
use crate::sema::{functions, takes_class};
use crate::source::Symbol;
use crate::syntax::ast::{Expr, ExprKind, Function, TypeKind, Variable};
use crate::syntax::visit::{self, Visit};

/// Where a member or a global is given a value.
struct Setting<'a> {
    exprs: &'a [Expr],
    /// The constructor or other function that they stand in.
    function: Option<&'a Function>,
    context: Context<'a>,
}

/// The variables that a function declares.
struct Locals<'a>(Vec<&'a Variable>);

impl<'a> Visit<'a> for Locals<'a> {
    fn variable(&mut self, variable: &'a Variable) {
        self.0.push(variable);
        visit::walk_variable(self, variable);
    }
}

fn is_queue(ty: &Ty) -> bool {
    class_of(ty) == Some(Class::Queue)
}

fn points_to_queue(ty: &Ty) -> bool {
    match ty {
        Ty::Pointer { target, .. } => is_queue(target),
        Ty::Library(_, args) if let Some(Class::SmartPointer { .. }) = class_of(ty) => {
            held_class(args) == Some(Class::Queue)
        }
        _ => class_of(ty) == Some(Class::QueuePointer),
    }
}

impl<'a> Interpreter<'_, 'a> {
    /// A member of an object that the root is given.
    pub fn note_member(&mut self, class: &Rc<ClassType<'a>>, name: Symbol, ty: &Ty<'a>, term: Term) {
        let matters = matches!(ty, Ty::Pointer { .. } | Ty::Int { .. }) || is_queue(ty) || points_to_queue(ty);
        if !matters || !self.is_unsettled(term) {
            return;
        }
        let Some((entities, owner)) = self.find_member(class, name) else { return };
        let Entity::Variable(member, _) = entities[0] else { return };
        if matches!(ty, Ty::Pointer { .. }) && !points_to_queue(ty) {
            return self.note_pointer(member, term);
        }
        let class_name = owner.class.name.unqualified();
        let declared = Vec::from_iter(functions(self.program.index.declared(owner.scope, class_name)));
        let defined: Vec<&Function> =
            declared.iter().map(|(function, _)| *function).filter(|it| it.body.is_some()).collect();
        // Copy constructors aside, one with no body here may do anything.
        let is_seen = |(function, _): &(&Function, _)| {
            takes_class(function, class_name) || defined.iter().any(|other| other.params.len() == function.params.len())
        };
        // With no constructor and no initialiser, an aggregate is given its value, unless it is assigned one.
        let is_given = defined.is_empty()
            && member.init.is_none()
            && (matches!(ty, Ty::Int { .. }) || !self.is_assigned_directly(member, Some(class_name)));
        if !declared.iter().all(is_seen) || is_given {
            return;
        }
        let setting = |function: Option<&'a Function>| {
            let listed = function.and_then(|it| it.initializers.iter().find(|(it, _)| it.single() == Some(name)));
            let exprs = listed.map_or(member.initialisers(), |(_, args)| args);
            Setting { exprs, function, context: Context::inside(&owner) }
        };
        let first =
            if defined.is_empty() { vec![setting(None)] } else { defined.into_iter().map(Some).map(setting).collect() };
        self.settle((member, Some(class_name)), ty, first, term);
    }

    /// The queue in an object to which the root is given a pointer.
    pub fn note_pointed_member(&mut self, (object, address): (Term, Term), name: Symbol) {
        let Some(class) = self.terms.key(object).and_then(|key| self.host.pointed_classes.get(&key)).cloned() else {
            return;
        };
        let ty = self.member_type(&class, name);
        if is_queue(&ty) || points_to_queue(&ty) {
            let member = self.loaded(address, self.terms[address].loc);
            self.host.trace.add_part(&self.terms, object, member);
            self.note_member(&class, name, &ty, member);
            self.note_type(member, &ty);
        }
    }

    /// A variable of a namespace, or a static member.
    pub fn note_global(&mut self, variable: &'a Variable, ty: &Ty<'a>, term: Term) {
        self.host.trace.add_input(&self.terms, term, false);
        // A static member with no initialiser may have one in another unit.
        let is_defined = !variable.is_extern && self.context.class.is_none() || variable.init.is_some();
        // An alias may hide a `const`, but a constant has a value somewhere.
        let has_value = variable.init.is_some() || !is_defined;
        let is_mutable = matches!(&variable.ty.kind, TypeKind::Array(element, _)
            if !(element.is_const || has_value && matches!(element.kind, TypeKind::Named(_))));
        match ty {
            Ty::Pointer { .. } if !points_to_queue(ty) => self.note_pointer(variable, term),
            Ty::Array(element, _) if is_mutable && matches!(**element, Ty::Int { .. } | Ty::Float { .. }) => {
                let region = self.add_region(Memory::Heap, term, variable.name.loc);
                self.size_as(region, ty, variable.name.loc);
                self.define(term, Object::Pointer(region));
            }
            _ if points_to_queue(ty) || is_defined && (is_queue(ty) || matches!(ty, Ty::Int { .. })) => {
                let first = Setting { exprs: variable.initialisers(), function: None, context: self.context.clone() };
                if self.is_unsettled(term) {
                    self.settle((variable, None), ty, vec![first], term);
                }
            }
            _ => {}
        }
    }

    /// A parameter of the root, which callers may leave at its default.
    pub fn note_parameter(&mut self, term: Term, ty: &Ty<'a>) {
        if let (Some(default), Ty::Int { .. }) = (self.program.survey.defaults.get(&self.terms[term].loc), ty) {
            let setting =
                Setting { exprs: std::slice::from_ref(default), function: None, context: self.context.clone() };
            let preset = self.common_constant(&[setting]);
            self.host.trace.presets.extend(self.terms.key(term).zip(preset));
        }
    }

    /// A function's static. It keeps whatever an earlier call left in it, and is the same object on each.
    pub fn static_variable(&mut self, variable: &'a Variable) -> Operand<'a> {
        let (origin, name, ty) = (std::ptr::from_ref(variable).cast(), variable.name, self.ty(&variable.ty));
        let first = self.first_value(variable, &ty);
        let value = match first {
            Value::Handle(_) | Value::Reference(Place::Memory(_)) => first,
            _ if first.class().is_some() && !self.on_device() => return self.static_object(variable, ty, &first),
            _ => {
                let inputs = [self.scalar(&first, name.loc)];
                let kept = self.terms.fresh(&inputs, name.loc);
                self.keep_object(&first, kept);
                Value::Scalar(kept)
            }
        };
        self.variable(origin, Some(name), ty, value)
    }

    /// The initialiser runs once, as it does in the program. A dry run of it does not count.
    fn first_value(&mut self, variable: &'a Variable, ty: &Ty<'a>) -> Value<'a> {
        let key = (std::ptr::from_ref(variable).cast(), self.frames.last().map_or(0, |frame| frame.instance));
        let is_real = self.dry_runs == 0 && self.path != PathId::DEAD;
        if let Some((first, _)) = self.statics.get(&key).filter(|(_, was_real)| *was_real || !is_real) {
            return first.clone();
        }
        let made = self.initial_value(variable, ty);
        // A member may already have been taken for a copy of the queue that a dry run made.
        let is_queue = |first: &&Value| matches!(first, &&Value::Scalar(term) if matches!(self.object(term), Some(Object::Queue(_))));
        let first = self.statics.get(&key).map(|(first, _)| first).filter(is_queue).cloned().unwrap_or(made);
        self.statics.insert(key, (first.clone(), is_real));
        first
    }

    /// A static object is treated as a global: its members hold whatever the unit ever puts in them.
    fn static_object(&mut self, variable: &'a Variable, ty: Ty<'a>, first: &Value<'a>) -> Operand<'a> {
        let origin = std::ptr::from_ref(variable).cast();
        if !self.globals.contains_key(&origin) {
            let (path, loc) = (std::mem::replace(&mut self.path, PathId::ROOT), variable.name.loc);
            let inputs = [self.scalar(first, loc)];
            let object = self.terms.fresh(&inputs, loc);
            self.host.trace.add_input(&self.terms, object, false);
            let value = self.convert(Value::Scalar(object), &ty, loc);
            let place = self.allocate(origin, Some(variable.name), ty, value);
            self.globals.insert(origin, Operand::Place(Place::Private(place)));
            self.path = path;
        }
        self.globals[&origin].clone()
    }

    /// Makes a static's unknown stand for the queue or the memory that initialised it.
    fn keep_object(&mut self, first: &Value<'a>, term: Term) {
        // Each type that a template is given has a static of its own, and those are not told apart.
        let in_template = self.frames.last().is_some_and(|frame| !frame.function.template.is_empty())
            || self.context.class.as_ref().is_some_and(|class| !class.class.template.is_empty());
        let object = match if let &Value::Scalar(first) = first { self.object(first) } else { None } {
            Some(Object::Container { .. } | Object::Pointer(_)) if in_template => return,
            Some(Object::Container { region, copies, .. }) => Object::Container { region, copies, owns: false },
            Some(object @ (Object::Queue(_) | Object::Pointer(_))) => object,
            _ => return,
        };
        match object {
            Object::Queue(queue) => self.host.trace.queues[queue.0].has_escaped = true,
            // An earlier call may have filled it, resized it or put events in it.
            Object::Container { region, .. } | Object::Pointer(region) => {
                matches!(object, Object::Container { copies: Copies::Contents, .. })
                    .then(|| self.forget_length(region));
                let region = self.region_mut(region);
                (region.events, region.starts_blank, region.has_escaped) = (None, false, true);
            }
            _ => {}
        }
        self.host.trace.define_only(term, object);
    }

    fn note_pointer(&mut self, variable: &'a Variable, term: Term) {
        if let Some((memory, origin)) = self.program.survey.memory_of(variable) {
            let region = self.add_region(memory, term, origin);
            self.host.trace.regions[region.0].name = Some(variable.name.name);
            self.define(term, Object::Pointer(region));
        }
    }

    /// Whether an input is met for the first time. A setting that names another variable leaves that one unknown.
    fn is_unsettled(&mut self, term: Term) -> bool {
        let is_new = self.host.trace.is_given(&self.terms, term) && self.object(term).is_none();
        is_new && !self.host.is_settling && self.host.settled.insert(self.terms[term].fingerprint)
    }

    /// Whether some function assigns this very variable: it sees the variable, or names the `class` that has it.
    fn is_assigned_directly(&self, variable: &Variable, class: Option<Symbol>) -> bool {
        let (index, name) = (self.program.index, variable.name.name);
        self.program.survey.assignments_to(name).iter().any(|assignment| {
            let visible = index.visible(index.body_scope(assignment.function, assignment.scope), name);
            visible.iter().any(|entity| matches!(entity, Entity::Variable(it, _) if std::ptr::eq(*it, variable)))
                || class
                    .zip(self.program.survey.body(assignment.function))
                    .is_some_and(|(class, body)| body.mentions(class))
        })
    }

    /// Gives a variable the constant, or the order of queue, on which all its settings agree.
    fn settle(
        &mut self,
        (variable, class): (&'a Variable, Option<Symbol>),
        ty: &Ty<'a>,
        mut settings: Vec<Setting<'a>>,
        term: Term,
    ) {
        let (survey, name) = (self.program.survey, variable.name.name);
        if let Ty::Int { .. } = ty {
            let preset = self.common_constant(&settings).filter(|_| !survey.is_changed(name));
            return self.host.trace.presets.extend(self.terms.key(term).zip(preset));
        }
        if matches!(variable.ty.kind, TypeKind::Reference(_)) || survey.replaces_some_queue() {
            return;
        }
        if points_to_queue(ty) {
            settings.retain(|setting| !matches!(setting.exprs, [] | [Expr { kind: ExprKind::Int(0, _), .. }]));
            if survey.is_addressed(name) || settings.is_empty() && !self.is_assigned_directly(variable, class) {
                return;
            }
        }
        let assigned = survey.assignments_to(name).iter().filter(|it| !matches!(it.value.kind, ExprKind::Int(0, _)));
        settings.extend(assigned.map(|assignment| Setting {
            exprs: std::slice::from_ref(assignment.value),
            function: Some(assignment.function),
            context: Context::at(self.program.index.body_scope(assignment.function, assignment.scope)),
        }));
        let queues: Option<Vec<QueueId>> = settings.iter().map(|it| self.static_queue(it, variable)).collect();
        let order = |queue: &QueueId| self.host.trace.queues[queue.0].in_order;
        if let Some([earlier @ .., last]) = queues.as_deref()
            && earlier.iter().all(|queue| order(queue) == order(last))
        {
            let context = self.queue(*last).context;
            if earlier.iter().any(|queue| self.queue(*queue).context != context) {
                let queue = self.queue(*last);
                (queue.context, queue.source) = (host::Context::Unknown, Source::Given);
            }
            // Unseen code that is given the object can reach its member.
            let member = self.terms.key(term);
            self.queue(*last).holders.extend(member);
            self.define(term, Object::Queue(*last));
        }
    }

    fn common_constant(&mut self, settings: &[Setting<'a>]) -> Option<Term> {
        let constant = |setting: &Setting<'a>| {
            let [only] = setting.exprs else { return None };
            let value = self.evaluate_setting(setting, |this| this.term(only));
            Some((value, self.terms.integer(value).filter(|&value| value > 1)?))
        };
        let constants: Vec<(Term, i64)> = settings.iter().map(constant).collect::<Option<_>>()?;
        constants.iter().all(|(_, value)| *value == constants[0].1).then_some(constants.first()?.0)
    }

    /// The queue that a setting constructs, whatever the function around it is given.
    fn static_queue(&mut self, setting: &Setting<'a>, variable: &Variable) -> Option<QueueId> {
        let earlier = self.host.trace.queues.len();
        let id = self.evaluate_setting(setting, |this| {
            let args: Vec<Arg> = this.args(setting.exprs);
            this.make_queue(&args, Source::Static, setting.exprs.first().map_or(variable.name.loc, |first| first.loc))
        });
        let queue = &mut self.host.trace.queues[id.0];
        if id.0 >= earlier && queue.source == Source::Made {
            (queue.source, queue.has_escaped) = (Source::Static, true);
        }
        (queue.source == Source::Static).then_some(id)
    }

    /// Runs `work` as a dry run, with the parameters and variables of the setting's function known only by their types.
    fn evaluate_setting<T>(&mut self, setting: &Setting<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, mut locals) = (self.mark(), Locals(Vec::new()));
        let holds_it = |function: &&Function| {
            setting
                .exprs
                .iter()
                .any(|expr| function.body.iter().flatten().any(|stmt| stmt.loc.site.contains(expr.loc.site)))
        };
        setting
            .function
            .filter(holds_it)
            .iter()
            .flat_map(|function| &function.body)
            .for_each(|body| locals.block(body));
        let params = setting.function.iter().flat_map(|function| &function.params);
        let names = params.filter_map(|param| Some((param.name?, &param.ty)));
        let names = names.chain(locals.0.into_iter().map(|local| (local.name, &local.ty)));
        let was_settling = std::mem::replace(&mut self.host.is_settling, true);
        self.dry_runs += 1;
        let result = self.within(setting.context.clone(), |this| {
            for (name, ty) in names {
                let (ty, unknown) = (this.ty(ty), Value::Scalar(this.terms.fresh(&[], name.loc)));
                let value = this.convert(unknown, &ty, name.loc);
                this.context.env.bind(name.name, value.into());
            }
            work(this)
        });
        self.dry_runs -= 1;
        self.escapes.truncate(mark.escapes);
        (self.path, self.host.is_settling) = (mark.path, was_settling);
        result
    }
}
