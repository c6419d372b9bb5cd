//! Members, globals and statics, whose values are unknown but whose kind the whole unit may settle.

use std::rc::Rc;

use super::Interpreter;
use super::names::functions;
use super::overload::takes_class;
use super::store::Origin;
use super::value::{Arg, ClassType, Context, Ty, Value};
use crate::analysis::queues::host::{Object, QueueId, Source};
use crate::analysis::term::Term;
use crate::resolve::Entity;
use crate::source::Symbol;
use crate::syntax::ast::{Expr, Function, Init, TypeKind, Variable};

fn is_queue(ty: &Ty) -> bool {
    matches!(ty, Ty::Library(name, _) if *name == "queue")
}

fn initialisers(variable: &Variable) -> &[Expr] {
    match &variable.init {
        Some(Init::Value(value)) => std::slice::from_ref(value),
        Some(Init::Args(args)) => args,
        None => &[],
    }
}

impl<'a> Interpreter<'_, 'a> {
    /// A member of an object that the root is given.
    pub(super) fn note_member(&mut self, class: &Rc<ClassType<'a>>, name: Symbol, ty: &Ty<'a>, term: Term) {
        let is_new = self.watch.host.is_given(&self.terms, term) && self.object(term).is_none();
        if !is_new || !is_queue(ty) && !matches!(ty, Ty::Pointer { .. }) {
            return;
        }
        let Some((entities, owner)) = self.find_member(class, name) else { return };
        let Entity::Variable(member, _) = entities[0] else { return };
        if !is_queue(ty) {
            return self.note_pointer(member, term);
        }
        let declared = functions(self.program.index.declared(owner.scope, owner.class.name.last().ident.name));
        let defined: Vec<&Function> =
            declared.iter().map(|(function, _)| *function).filter(|it| it.body.is_some()).collect();
        // Copy constructors aside, one with no body here may do anything.
        let is_seen = |(function, _): &(&Function, _)| {
            takes_class(function, owner.class.name.last().ident.name)
                || defined.iter().any(|other| other.params.len() == function.params.len())
        };
        // With no constructor and no initialiser, an aggregate is given its queue.
        if !declared.iter().all(is_seen) || defined.is_empty() && member.init.is_none() || !self.keeps_its_queue(member)
        {
            return;
        }
        let made = |constructor: Option<&'a Function>| {
            let listed =
                constructor.and_then(|it| it.initializers.iter().find(|(listed, _)| listed.single() == Some(name)));
            let args = listed.map_or(initialisers(member), |(_, args)| args);
            self.within(Context::inside(&owner), |this| this.lasting_queue(constructor, args, member))
        };
        let constructors: Vec<_> =
            if defined.is_empty() { vec![None] } else { defined.iter().copied().map(Some).collect() };
        let queues: Vec<Option<QueueId>> = constructors.into_iter().map(made).collect();
        let order = |queue: &Option<QueueId>| self.watch.host.queues[(*queue)?.0].in_order;
        if let Some(queue) = queues[0].filter(|_| queues.iter().all(|queue| order(queue) == order(&queues[0]))) {
            self.define(term, Object::Queue(queue));
        }
    }

    /// A variable of a namespace, or a static member.
    pub(super) fn note_global(&mut self, variable: &'a Variable, ty: &Ty<'a>, term: Term) {
        self.watch.host.add_input(&self.terms, term, false);
        // With no initialiser it may be `extern`, and any unit may assign one that is not static.
        let is_defined = variable.is_static && self.context.class.is_none() || variable.init.is_some();
        match ty {
            Ty::Pointer { .. } => self.note_pointer(variable, term),
            _ if is_queue(ty) && is_defined && self.keeps_its_queue(variable) => {
                if let Some(queue) = self.lasting_queue(None, initialisers(variable), variable) {
                    self.define(term, Object::Queue(queue));
                }
            }
            _ => {}
        }
    }

    /// A function's static is made on the first call, and is the same object on each.
    pub(super) fn note_static(&mut self, origin: Origin, first: &Value<'a>, term: Term) {
        let object = match if let &Value::Scalar(first) = first { self.object(first) } else { None } {
            Some(Object::Holder { region, copies, .. }) => Object::Holder { region, copies, owns: false },
            Some(object @ (Object::Queue(_) | Object::Pointer(_))) => object,
            _ => return,
        };
        let object = *self.watch.statics.entry(origin).or_insert(object);
        match object {
            Object::Queue(queue) => self.watch.host.queues[queue.0].has_escaped = true,
            Object::Holder { region, .. } => self.watch.host.regions[region.0].events = None,
            _ => {}
        }
        self.watch.host.define_only(term, object);
    }

    fn note_pointer(&mut self, variable: &'a Variable, term: Term) {
        if let Some((memory, origin)) = self.program.survey.memory_of(variable) {
            let region = self.add_region(memory, term, origin);
            self.watch.host.regions[region.0].name = Some(variable.name.name);
            self.define(term, Object::Pointer(region));
        }
    }

    fn keeps_its_queue(&self, variable: &Variable) -> bool {
        matches!(variable.ty.kind, TypeKind::Named(_)) && !self.program.survey.is_assigned(variable.name.name)
    }

    /// The queue that an initialiser constructs, whatever the constructor around it is given.
    fn lasting_queue(
        &mut self,
        constructor: Option<&'a Function>,
        exprs: &'a [Expr],
        variable: &Variable,
    ) -> Option<QueueId> {
        let (mark, earlier) = (self.mark(), self.watch.host.queues.len());
        self.rehearsals += 1;
        for param in constructor.iter().flat_map(|constructor| &constructor.params) {
            let Some(name) = param.name else { continue };
            let (ty, unknown) = (self.ty(&param.ty), Value::Scalar(self.terms.fresh(&[], name.loc)));
            let value = self.convert(unknown, &ty, name.loc);
            self.context.env.bind(name.name, value.into());
        }
        let args: Vec<Arg> = self.args(exprs);
        let id = self.make_queue(&args, Source::Lasting, exprs.first().map_or(variable.name.loc, |first| first.loc));
        self.rehearsals -= 1;
        self.escapes.truncate(mark.escapes);
        self.path = mark.path;
        let queue = &mut self.watch.host.queues[id.0];
        if id.0 >= earlier && queue.source == Source::Made {
            (queue.source, queue.has_escaped) = (Source::Lasting, true);
        }
        (queue.source == Source::Lasting).then_some(id)
    }
}
