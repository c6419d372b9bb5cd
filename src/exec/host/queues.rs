//! Queues: how they are made, and which one a value is.

use crate::api::host::{self, Class, LibraryQueue};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Key, Operand, Private, Shape, Ty, Value};
use crate::ir::host::{Context, Object, Queue, QueueId, Source};
use crate::ir::term::{Op, Term, fingerprint};
use crate::source::Loc;

/// What visible code has put in an array or a container that holds queues.
#[derive(Default)]
pub(super) struct QueueArray {
    queues: Vec<QueueId>,
    /// It may also hold a queue that is not listed.
    has_others: bool,
}

pub(super) fn class_of(ty: &Ty) -> Option<Class> {
    if let Ty::Library(name, _) = ty { host::class(name) } else { None }
}

/// The class that is a template's first argument.
pub(super) fn held_class(template_args: &[Value]) -> Option<Class> {
    if let [Value::Type(held), ..] = template_args { class_of(held) } else { None }
}

/// Tells apart the arrays in variables and in their members.
fn array_key(place: &Private) -> Option<u64> {
    place.keys().iter().any(|key| !matches!(key, Key::Field(_))).then(|| elements_key(place))
}

/// The key that the elements of a variable or a member have.
fn elements_key(place: &Private) -> u64 {
    let fields = place.keys().iter().filter(|key| matches!(key, Key::Field(_)));
    fields.fold(fingerprint((place.cell, "array")), |whole, field| fingerprint((whole, field)))
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn add_queue(&mut self, in_order: Option<bool>, source: Source, origin: Option<Loc>) -> QueueId {
        let queues = &mut self.host.trace.queues;
        queues.push(Queue {
            in_order,
            source,
            context: Context::Unknown,
            origin,
            is_repeated: source == Source::Made && self.in_loop.is_some(),
            has_escaped: source != Source::Made,
            candidates: Vec::new(),
            slot: None,
            key: None,
            holders: Vec::new(),
        });
        QueueId(queues.len() - 1)
    }

    pub(super) fn queue(&mut self, id: QueueId) -> &mut Queue {
        &mut self.host.trace.queues[id.0]
    }

    /// Takes an unknown for a queue.
    pub(super) fn adopt_queue(&mut self, term: Term) -> QueueId {
        let source = if self.host.trace.is_given(&self.terms, term) { Source::Given } else { Source::Unknown };
        let id = self.add_queue(None, source, None);
        self.queue(id).key = self.host.trace.start(&self.terms, term, None).and_then(|start| self.terms.key(start));
        self.define(term, Object::Queue(id));
        id
    }

    pub(super) fn default_queue(&mut self, in_order: bool) -> QueueId {
        self.library_queue(LibraryQueue::Default { in_order }, &[], None)
    }

    /// The queue that a library's function or method gives.
    pub(super) fn library_queue(&mut self, which: LibraryQueue, args: &[Arg<'a>], loc: Option<Loc>) -> QueueId {
        if let Some(&known) = self.host.default_queues.get(&which) {
            return known;
        }
        let id = match which {
            LibraryQueue::Default { in_order } => self.add_queue(Some(in_order), Source::Static, None),
            LibraryQueue::New { in_order } => self.add_queue(Some(in_order), Source::Made, loc),
            LibraryQueue::NewAsAsked => {
                let in_order = args.get(1).map_or(Some(true), |asked| match self.inspect(asked) {
                    Value::Scalar(asked) => self.terms.integer(asked).map(|asked| asked != 0),
                    _ => None,
                });
                self.add_queue(in_order, Source::Made, loc)
            }
            // The caller may have made it current, and may pass it too.
            LibraryQueue::Current => self.add_queue(Some(true), Source::Given, None),
        };
        let queue = self.queue(id);
        queue.has_escaped = true;
        if which != LibraryQueue::Current {
            queue.context = Context::Library;
        }
        if queue.source != Source::Made {
            self.host.default_queues.insert(which, id);
        }
        id
    }

    /// syclcompat's `set_default_queue`. Which calls come after it is not followed, so the default may be any queue.
    pub(super) fn replace_default_queue(&mut self, args: &[Arg<'a>]) {
        let unknown = self.add_queue(None, Source::Unknown, None);
        self.host.default_queues.insert(LibraryQueue::Default { in_order: true }, unknown);
        self.queue_among(args).into_iter().for_each(|given| self.queue(given).source = Source::Given);
    }

    /// The queue that a constructor makes of these arguments.
    pub(super) fn make_queue(&mut self, args: &[Arg<'a>], source: Source, loc: Loc) -> QueueId {
        if let Some(queue) = self.queue_among(args).filter(|_| args.len() == 1) {
            return queue;
        }
        let values: Vec<Value> = args.iter().map(|arg| self.inspect(arg)).collect();
        // A context comes first, and properties last.
        let in_order = values.last().map_or(Some(false), |last| self.asks_for_order(last));
        let context = match values.first() {
            Some(&Value::Scalar(first)) if let Some(Object::Context(context)) = self.object(first) => context,
            Some(&Value::Scalar(choice)) if self.terms.key(choice).is_none() => Context::Unknown,
            Some(first) if self.asks_for_order(first).is_none() => Context::Unknown,
            _ => Context::Default,
        };
        let may_be_copy = in_order.is_none() && args.len() == 1;
        let id = self.add_queue(in_order, if may_be_copy { Source::Unknown } else { source }, Some(loc));
        self.queue(id).context = context;
        id
    }

    /// Whether an argument of a queue's constructor holds the `in_order` property. `None` if it may.
    pub fn asks_for_order(&self, value: &Value<'a>) -> Option<bool> {
        match value {
            &Value::Scalar(term)
                if let Op::Select(_, a, b) | Op::Written { new: a, old: b, .. } = self.terms[term].op =>
            {
                let plain = |arm: Term| self.terms.key(arm).and_then(|_| self.asks_for_order(&Value::Scalar(arm)));
                plain(a).filter(|&order| plain(b) == Some(order))
            }
            &Value::Scalar(term) => match self.object(term) {
                Some(Object::Properties { in_order }) => Some(in_order),
                Some(Object::Context(_)) => Some(false),
                _ => self.terms.unseen_name(term).filter(|name| host::is_queue_setting(name)).map(|_| false),
            },
            Value::Record(list) if matches!(list.shape, Shape::Plain) && list.rest.is_none() => {
                let answers: Vec<_> = list.fields.iter().map(|(_, property)| self.asks_for_order(property)).collect();
                if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
            }
            Value::Closure(_) | Value::Functions(_) => Some(false),
            // A selector of the project's own.
            _ if value
                .class()
                .is_some_and(|class| !self.program.index.declared(class.scope, "operator()".into()).is_empty()) =>
            {
                Some(false)
            }
            _ => None,
        }
    }

    pub fn queue_among(&mut self, args: &[Arg<'a>]) -> Option<QueueId> {
        args.iter().find_map(|arg| if let Value::Scalar(term) = self.inspect(arg) { self.queue_in(term) } else { None })
    }

    /// The context of a queue among some arguments, or the one that they name.
    pub(super) fn context_among(&mut self, args: &[Arg<'a>]) -> Option<Context> {
        args.iter().find_map(|arg| {
            let Value::Scalar(term) = self.inspect(arg) else { return None };
            match self.object(term) {
                Some(Object::Context(context)) => Some(context),
                _ => self.queue_in(term).map(|id| self.queue(id).context),
            }
        })
    }

    /// The queue that a value is, or that stands for the queues among which a condition chooses.
    fn queue_in(&mut self, term: Term) -> Option<QueueId> {
        let as_queue = |object| if let Object::Queue(id) = object { Some(id) } else { None };
        let is_choice = matches!(self.terms[term].op, Op::Select(..) | Op::Written { .. } | Op::Exit(..));
        if let Some(object) = self.object(term) {
            return as_queue(object);
        }
        // Inside a loop, what later iterations put in a variable is not known yet.
        let handles =
            (is_choice && self.terms[term].in_loop.is_none()).then(|| self.host.trace.handles(&self.terms, term))?;
        let queues: Vec<QueueId> = handles.into_iter().map(as_queue).collect::<Option<_>>()?;
        let id = self.one_of(&queues)?;
        self.host.trace.define_only(term, Object::Queue(id));
        Some(id)
    }

    fn one_of(&mut self, queues: &[QueueId]) -> Option<QueueId> {
        let host = &self.host.trace;
        let all = queues.iter().flat_map(|&id| host.candidates(id));
        let (_, first) = all.clone().next()?;
        let in_order = first.in_order.filter(|_| all.clone().all(|(_, queue)| queue.in_order == first.in_order));
        let is_shared = all.clone().all(|(_, queue)| queue.context == first.context);
        let (context, origin) = (if is_shared { first.context } else { Context::Unknown }, first.origin);
        let candidates = all.map(|(id, _)| id).collect();
        let id = self.add_queue(in_order, Source::Unknown, origin);
        (self.queue(id).context, self.queue(id).candidates) = (context, candidates);
        Some(id)
    }

    /// The queue that a method is called on. With `is_likely`, an object of no known type is taken for one.
    pub(super) fn receiving_queue(&mut self, receiver: &Operand<'a>, is_likely: bool, loc: Loc) -> Option<QueueId> {
        let arg = Arg { operand: receiver.clone(), loc };
        let Value::Scalar(term) = self.inspect(&arg) else { return None };
        let is_queue = match self.type_of(&arg) {
            ty @ Ty::Library(..) => class_of(&ty) == Some(Class::Queue),
            _ => is_likely,
        };
        let is_unknown = matches!(self.object(term), None | Some(Object::Unknown));
        self.queue_in(term).or_else(|| (is_queue && is_unknown).then(|| self.adopt_queue(term)))
    }

    /// Notes a value that is stored in an array. `array` is any hash that tells that array from others.
    pub(super) fn store_element(&mut self, array: u64, value: &Value<'a>) {
        let term = if let &Value::Scalar(term) = value { Some(term) } else { None };
        match (term.and_then(|term| self.queue_in(term)), self.host.queue_arrays.get_mut(&array)) {
            (Some(id), Some(known)) => known.queues.extend((!known.queues.contains(&id)).then_some(id)),
            (Some(id), None) => {
                drop(self.host.queue_arrays.insert(array, QueueArray { queues: vec![id], has_others: false }))
            }
            (None, Some(known)) => known.has_others |= term.is_none_or(|term| self.terms.integer(term) != Some(0)),
            (None, None) => {}
        }
    }

    /// Says whether what is read from an array is one of the queues that were stored in it.
    pub(super) fn load_element(&mut self, array: u64, index: Option<i64>, element: Term) -> bool {
        let Some(known) = self.host.queue_arrays.get(&array).filter(|known| !known.has_others) else { return false };
        let Some(id) = self.one_of(&known.queues.clone()) else { return false };
        self.queue(id).slot = index.map(|index| (array, index));
        self.host.trace.define_only(element, Object::Queue(id));
        true
    }

    pub(super) fn note_element_write(&mut self, place: &Private, value: &Value<'a>) {
        if !self.host.trace.queues.is_empty() {
            // Code out of sight replaces a whole array.
            let array = array_key(place).or_else(|| value.shape().map(|_| elements_key(place)));
            array.into_iter().for_each(|array| self.store_element(array, value));
        }
    }

    /// Notes a number that is read from a variable, which may be an array of queues.
    pub fn note_element_read(&mut self, place: &Private, element: Term) {
        if !self.host.queue_arrays.is_empty()
            && !self.on_device()
            && let Some(array) = array_key(place)
            && self.terms.key(element).is_some()
            && self.object(element).is_none()
        {
            let index = if let [Key::Index(index)] = place.keys()[..] { Some(index) } else { None };
            self.load_element(array, index, element);
        }
    }
}
