//! Launches: linking each to its kernel, its ranges and its sub-group size.

use super::host::commands::Launcher;
use super::layout::required_by;
use super::value::{Arg, Choice, Context, Handle, Operand, Shape, Ty, Value};
use super::{Frame, Interpreter, Program};
use crate::api;
use crate::coverage::{Cause, Gap, Record, Rules, Undecided};
use crate::inventory::{Body, called_name, forwarded_call, takes_work_item};
use crate::ir::kernel::{Entry, Kernel, Pin, Reached};
use crate::ir::term::{PathId, Scope, Term, fingerprint};
use crate::limits::{INSTANCES_FUEL, KERNEL_FUEL, Limit, MOST_TERMS, REPEATS_FUEL, SHARED_INSTANCES_FUEL};
use crate::sema::takes_class;
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Attribute, BinaryOp, Function, Ident, TypeKind};

/// The instances of one kernel at one launch.
pub struct Family<'a> {
    /// The user's kernel, which a wrapper hides until it is run.
    function: &'a Function,
    /// How many expressions its new contexts have cost, and its repeats.
    cost: u32,
    repeats_cost: u32,
}

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn launch(&mut self, on: Launcher<'a>, name: Ident, mut args: Vec<Arg<'a>>, loc: Loc) -> Operand<'a> {
        if let Some(range) = args
            .first()
            .filter(|_| name.name == "parallel_for" && args.len() > 1)
            .and_then(|first| self.shorthand_range(first))
            && !args.iter().any(|arg| {
                self.entry_of(&arg.operand, None, loc).is_some_and(|(choice, _)| takes_work_item(choice.function))
            })
        {
            args[0].operand = range.into();
        }
        self.launches_met += 1;
        let (event, earlier) = (self.terms.fresh(&[], loc), self.kernels.len());
        self.follow_launch(name.loc, name.name == "parallel_for_work_group", &args, loc);
        if let Some(Kernel { layout, .. }) = self.kernels.get_mut(earlier) {
            layout.lacks_work_groups =
                name.name == "single_task" || name.name == "parallel_for" && layout.extent.is_some();
        }
        if !self.on_device() {
            self.note_kernel(&on, name, &args, event, self.kernels.len() > earlier);
        }
        event.into()
    }

    fn follow_launch(&mut self, name: Loc, is_hierarchical: bool, args: &[Arg<'a>], loc: Loc) {
        if self.dry_runs > 0 || self.path == PathId::DEAD || self.on_device() {
            return;
        }
        let mut settings: Vec<(Value, Loc)> = Vec::new();
        for arg in args {
            let value = self.peek(&arg.operand, arg.loc);
            // A `launch_config` holds the range and the properties.
            let is_config = matches!(value.elements().first().and_then(Value::shape), Some(Shape::NdRange));
            settings.extend(
                if is_config { value.elements() } else { vec![value] }.into_iter().map(|value| (value, arg.loc)),
            );
        }
        let range = settings.iter().find(|(value, _)| matches!(value.shape(), Some(Shape::NdRange | Shape::Range)));
        let ranges = range.map(|(range, _)| range.elements()).unwrap_or_default();
        let is_nd = range.is_some_and(|(range, _)| matches!(range.shape(), Some(Shape::NdRange)));
        let dimensions = if is_nd { ranges[1].parts().len() } else { ranges.len() };
        let (handle, class) = match (is_hierarchical, is_nd) {
            (true, _) => (Handle::Group(Scope::WorkGroup, dimensions), "group"),
            (false, true) => (Handle::Item(dimensions), "nd_item"),
            (false, false) => (Handle::Item(dimensions), "item"),
        };
        let item = (1..=3).contains(&dimensions).then_some(Value::Handle(handle));
        let item_type = item.as_ref().map(|_| self.in_dimensions(class, dimensions, loc));

        let Some((position, (choice, context))) = self.find_kernel(args, item_type.as_ref()) else {
            // A wrapper that nothing calls holds no kernel: a caller's is analysed where it stands.
            let is_supplied =
                matches!(settings.last(), Some((Value::Scalar(kernel), _)) if self.supplied.contains(kernel));
            let reason = "its kernel is not defined in the files that were read".to_owned();
            self.note_launch(name.spelling, (!is_supplied).then_some(Gap { reason, cause: None }));
            return;
        };
        if let Some(damage) = choice.function.damage {
            self.progress.entered.insert(choice.function);
            self.note_launch(name.spelling, Some(Gap::unparsed(damage)));
            self.tie(choice.function, name).gap.get_or_insert(Gap::unparsed(damage));
            return;
        }
        let family = fingerprint((name, choice.function.loc, self.frames.last().map(|frame| frame.code)));
        let given = self.given(args);
        let context_key = given.context.map(|context| fingerprint((family, context, self.has_fallback)));
        let is_repeat = context_key.is_some_and(|key| self.progress.contexts.contains(&key));
        if self.was_led_here(name, choice.function) || self.is_over_budget(family, name, is_repeat) {
            return;
        }
        self.progress.contexts.extend(context_key);
        self.contexts.extend(context_key.filter(|_| !is_repeat));
        let mut kernel =
            self.blank_kernel(Entry::Launch { call: name, family, range: range.map_or(name, |(_, loc)| *loc) }, loc);
        if let (true, Some(global), Some(local)) =
            (is_nd, self.padded(ranges.first(), loc), self.padded(ranges.get(1), loc))
        {
            (kernel.global, kernel.local) = (global, local);
        }
        let properties = settings.iter().find_map(|(value, _)| pin_of(value));
        let own = self.functor_properties(&args[position]).unwrap_or(Value::Undefined);
        // Properties of a type that is out of sight may hold any size.
        let is_hidden = matches!(own, Value::Scalar(_))
            && !matches!(self.value_type(&own, loc), Ty::Library(class, _) if class == "properties");
        let hidden = is_hidden.then(|| Pin { size: self.terms.fresh(&[], loc), loc: Some(name) });
        kernel.pin = properties.or_else(|| pin_of(&own)).or(hidden);
        kernel.layout.has_fallback = self.has_fallback;
        kernel.layout.required = settings.iter().map(|(value, _)| value).chain([&own]).find_map(required_by);
        (kernel.is_repeat, kernel.layout.is_hierarchical) = (is_repeat, is_hierarchical);
        if is_hierarchical {
            let cause = Cause::Unsupported("what the work-items of `parallel_for_work_group` share");
            kernel.ledger.record(Rules::OF_KERNELS, cause, name);
        } else if let Some((range, _)) = range {
            self.describe_range(&mut kernel.layout, range, loc);
        }
        if kernel.layout.dimensions == 0 && !is_hierarchical && takes_work_item(choice.function) {
            kernel.ledger.record(Rules::LAUNCH, Cause::UnknownRange, name);
        }
        let mut kernel_args = args[position + 1..].to_vec();
        let takes_item = choice.function.params.len() > kernel_args.len();
        kernel_args.splice(..0, item.filter(|_| takes_item).map(|item| Arg { operand: item.into(), loc }));
        let cost = self.run_kernel(kernel, &choice, context, kernel_args);
        self.spent_in_kernels += u64::from(cost.unwrap_or(KERNEL_FUEL));
        *self.progress.costs.entry(family).or_default() += u64::from(cost.unwrap_or(KERNEL_FUEL));
        let function = self.entry;
        let family = self.progress.families.entry(family).or_insert(Family { function, cost: 0, repeats_cost: 0 });
        *(if is_repeat { &mut family.repeats_cost } else { &mut family.cost }) += cost.unwrap_or(KERNEL_FUEL);
        let (gap, cause, at) = match self.kernels.last().filter(|_| cost.is_some()) {
            None => (Gap::too_large(), Cause::Limit(self.fuel_limit(Limit::KERNEL_FUEL)), name),
            Some(kernel) => {
                let is_hollow = kernel.collectives.is_empty() && kernel.hand_overs(&self.terms).next().is_none();
                let Some(call) = self.handed_over.filter(|_| is_hollow) else {
                    self.note_launch(name.spelling, None);
                    if !self.program.survey.wrappers.contains(&std::ptr::from_ref(self.entry)) {
                        self.tie(self.entry, name).instances.insert(given.instance);
                    }
                    return;
                };
                // A wrapper's launch may be analysed for other kernels, so the call is listed too.
                self.progress.gaps.push((call.site, Gap::undefined(call)));
                (Gap::undefined(call), Cause::IndirectCall, call)
            }
        };
        self.note_launch(name.spelling, Some(gap.clone()));
        let record = self.tie(self.entry, name);
        record.gap.get_or_insert(gap);
        record.undecided.insert(Undecided { rules: Rules::OF_KERNELS, cause, loc: at });
    }

    /// Whether a kernel has been run too often to be run again, which leaves this launch undecided.
    fn is_over_budget(&mut self, family: u64, launch: Loc, is_repeat: bool) -> bool {
        let Some(&Family { function, cost, repeats_cost }) = self.progress.families.get(&family) else { return false };
        let (rules, limit) = match is_repeat {
            true if repeats_cost >= REPEATS_FUEL => (Rules::HOST, Limit::REPEATS_FUEL),
            false if cost >= INSTANCES_FUEL => (Rules::OF_KERNELS | Rules::HOST, Limit::INSTANCES_FUEL),
            _ if (self.program.spent_earlier)(family) >= SHARED_INSTANCES_FUEL => {
                (if is_repeat { Rules::HOST } else { Rules::OF_KERNELS | Rules::HOST }, Limit::SHARED_INSTANCES_FUEL)
            }
            _ => return false,
        };
        let loc = self.launch_place(function, launch);
        self.tie(function, launch).undecided.insert(Undecided { rules, cause: Cause::Limit(limit), loc });
        true
    }

    /// `group.parallel_for_work_item(body)`. With a logical range, the ids that the body gets are not the work-group's.
    pub(super) fn for_each_work_item(&mut self, dimensions: usize, args: &[Arg<'a>], loc: Loc) -> Option<Value<'a>> {
        let body = args.last()?.operand.clone();
        let item = if args.len() == 1 { Handle::Item(dimensions).into() } else { self.terms.fresh(&[], loc).into() };
        self.call_value(body, vec![Arg { operand: item, loc }], loc);
        Some(Value::Undefined)
    }

    /// Notes that the launch of this name runs a kernel, and gives the kernel's record.
    fn tie(&mut self, kernel: &Function, launch: Loc) -> &mut Record {
        let (place, program) = (self.launch_place(kernel, launch), self.program);
        let record = self.progress.roster.of(kernel.name.last().ident.loc.spelling);
        record.name = record.name.or_else(|| Some(program.survey.kernel_name(program.index, kernel)));
        record.launches.insert(place.site);
        record.sites.insert(launch.spelling);
        record
    }

    /// The launch itself, or the call that hands the kernel to the wrappers around it.
    fn launch_place(&self, kernel: &Function, launch: Loc) -> Loc {
        let (Program { survey, index, .. }, mut place) = (self.program, launch);
        for frame in self.frames.iter().rev() {
            // A lambda is part of the function that it stands in.
            let is_around = |body: &&Body| body.function.loc.site.contains(frame.function.loc.site);
            let mut bodies = self.frames.iter().rev().filter_map(|outer| survey.body(outer.function));
            if bodies.find(is_around).is_some_and(|body| survey.names_kernel(index, body, kernel)) {
                return place;
            }
            place = frame.call.map_or(place, |call| self.terms[call].loc);
        }
        launch
    }

    /// The arguments of `syclcompat::launch<kernel>(grid, block, ...)` or of dpct's
    /// `kernel_launcher::launch(kernel, grid, block, ...)`, as `nd_launch` takes them.
    pub(super) fn cuda_style_launch(
        &mut self,
        template_args: &[Value<'a>],
        mut args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Vec<Arg<'a>> {
        let mut kernel = template_args.first().cloned();
        // CUTLASS's `device_kernel<K>` calls a `K` with its parameters and the launch's scratch memory.
        if let Some(Value::Type(Ty::Library(wrapper, wrapped))) = kernel.clone()
            && let ("device_kernel", [Value::Type(functor @ Ty::Class(_))]) = (wrapper.as_str(), &wrapped[..])
        {
            kernel = Some(self.construct(functor, Vec::new(), loc));
            args.push(Arg { operand: self.local_memory(Vec::new(), &Ty::Void, loc).into(), loc });
        }
        args.splice(..0, kernel.map(|kernel| Arg { operand: kernel.into(), loc }));
        let [kernel, grid, rest @ ..] = &args[..] else { return args };
        let mut range = self.arg_value(grid);
        let is_whole = |range: &Value| matches!(range.shape(), Some(Shape::NdRange));
        if let (false, Some(block)) = (is_whole(&range) || range.elements().first().is_some_and(is_whole), rest.first())
        {
            let block = self.arg_value(block);
            range = self.grid_of_blocks(range, block, loc);
        }
        // A queue and a size of local memory may stand before the kernel's own arguments.
        let count = self.entry_of(&kernel.operand, None, loc).map_or(0, |(choice, _)| choice.function.params.len());
        let head = [Arg { operand: range.into(), loc: grid.loc }, kernel.clone()];
        head.into_iter().chain(rest[rest.len().saturating_sub(count)..].iter().cloned()).collect()
    }

    /// Device code that no launch reaches.
    pub(super) fn run_alone(&mut self, callable: &Value<'a>, function: &'a Function) {
        let loc = function.name.last().ident.loc;
        if let Some((choice, context)) = self.entry_of(&callable.clone().into(), None, loc) {
            let is_given_work_items = takes_work_item(function) || takes_class(function, "group".into());
            let kernel = Kernel { is_given_work_items, ..self.blank_kernel(Entry::Alone(loc.spelling), loc) };
            self.run_kernel(kernel, &choice, context, Vec::new());
        }
    }

    fn find_kernel(&mut self, args: &[Arg<'a>], item: Option<&Ty<'a>>) -> Option<(usize, (Choice<'a>, Context<'a>))> {
        let item = item.map(std::slice::from_ref);
        let (position, entry) = args
            .iter()
            .enumerate()
            .find_map(|(position, arg)| Some((position, self.entry_of(&arg.operand, item, arg.loc)?)))?;
        if entry.0.function.body.is_none() {
            self.progress.undefined.insert(entry.0.function.name.unqualified());
            return None;
        }
        Some((position, entry))
    }

    /// A kernel whose ranges are unknown.
    pub(super) fn blank_kernel(&mut self, entry: Entry, loc: Loc) -> Kernel {
        let local = [(); 3].map(|()| self.terms.fresh(&[], loc));
        let global = local.map(|extent| {
            let groups = self.terms.fresh(&[], loc);
            self.terms.binary(BinaryOp::Mul, groups, extent, loc)
        });
        let (collectives, accesses, escaped) = Default::default();
        Kernel {
            entry,
            function: loc,
            launched_at: loc,
            is_repeat: false,
            is_given_work_items: true,
            local,
            global,
            pin: None,
            layout: Default::default(),
            root: self.path,
            call: None,
            in_loop: self.in_loop,
            axes_read: [false; 3],
            collectives,
            accesses,
            escaped,
            locks: Vec::new(),
            lock_starts: Default::default(),
            spin: None,
            subscripts: Vec::new(),
            reached: Vec::new(),
            syncs: Vec::new(),
            barriers: 0,
            fences: 0,
            ledger: Default::default(),
        }
    }

    pub(super) fn padded(&mut self, range: Option<&Value<'a>>, loc: Loc) -> Option<[Term; 3]> {
        let extents = range.filter(|range| matches!(range.shape(), Some(Shape::Range | Shape::Dim3)))?.elements();
        let mut padded = [self.terms.int(1, loc); 3];
        for (slot, extent) in padded.iter_mut().rev().zip(extents.iter().rev()) {
            *slot = self.scalar(extent, loc);
        }
        Some(padded)
    }

    /// Gives the number of expressions evaluated, if the kernel was followed to its end.
    fn run_kernel(
        &mut self,
        kernel: Kernel,
        choice: &Choice<'a>,
        context: Context<'a>,
        args: Vec<Arg<'a>>,
    ) -> Option<u32> {
        let (mark, loc) = (self.mark(), choice.function.name.loc);
        let (spent, depth) = (std::mem::take(&mut self.spent), std::mem::take(&mut self.depth));
        let is_launched = matches!(kernel.entry, Entry::Launch { .. });
        (self.kernel, self.handed_over, self.entry) = (Some(kernel), None, choice.function);
        let gaps = self.progress.gaps.len();
        self.captured = if is_launched { self.cells.len() } else { 0 };
        self.invoke(choice, context, is_launched.then_some(args), loc);
        let cost = (!self.exhausted()).then_some(self.spent);
        self.progress.overruns += u32::from(cost.is_none());
        (self.captured, self.terms.is_in_kernel) = (0, false);
        let mut kernel = self.kernel.take().expect("kernels do not nest");
        kernel.function = self.entry.name.last().ident.loc;
        kernel.launched_at = self.launch_place(self.entry, kernel.entry.loc());
        let calls_wrapper = |frame: &&Frame| frame.call.is_some_and(|call| self.terms[call].loc == kernel.launched_at);
        let mut wrappers = self.frames.iter().skip_while(|frame| !calls_wrapper(frame));
        let made_at = kernel.layout.nd_range;
        kernel.layout.is_from_wrapper =
            made_at.is_some_and(|at| wrappers.any(|it| it.function.loc.site.contains(at.site)));
        for cause in self.progress.gaps[gaps..].iter().filter_map(|(_, gap)| gap.cause) {
            kernel.ledger.record(Rules::KERNEL, Cause::Unparsed, Loc::plain(cause));
        }
        if let (None, Some(size)) = (kernel.pin, self.program.default_sub_group_size) {
            kernel.pin = Some(Pin { size: self.terms.int(size.into(), loc), loc: None });
        }
        self.kernels.extend(cost.map(|_| kernel));
        (self.path, self.depth) = (mark.path, depth);
        self.escapes.truncate(mark.escapes);
        self.spent = if self.terms.count() > MOST_TERMS { u32::MAX / 2 } else { spent };
        cost
    }

    /// Takes a kernel's sub-group size from the attributes of a function that it runs. Compilers differ on
    /// whether one on a helper counts, so it is taken to.
    pub(super) fn note_attributes(&mut self, declarations: &[&'a Function]) {
        if self.kernel.as_ref().is_none_or(|kernel| kernel.pin.is_some()) {
            return;
        }
        let pin =
            declarations.iter().flat_map(|declared| &declared.attributes).find_map(|attribute| self.pin_in(attribute));
        if let Some(kernel) = &mut self.kernel {
            kernel.pin = pin;
        }
    }

    fn pin_in(&mut self, attribute: &'a Attribute) -> Option<Pin> {
        let size = match (attribute.name.as_str(), &attribute.args[..]) {
            (name, [size])
                if api::pins_sub_group_size(attribute.namespace.map(|namespace| namespace.as_str()), name) =>
            {
                self.term(size)
            }
            ("SYCL_EXT_ONEAPI_FUNCTION_PROPERTY", [property]) => return pin_of(&self.value(property)),
            (name, _) if name == "named_sub_group_size" || is_unknown_macro(attribute) => {
                self.terms.fresh(&[], attribute.loc)
            }
            _ => return None,
        };
        Some(Pin { size, loc: Some(attribute.loc) })
    }

    /// What a functor's `get(properties_tag)` gives.
    fn functor_properties(&mut self, functor: &Arg<'a>) -> Option<Value<'a>> {
        let held = self.peek(&functor.operand, functor.loc);
        let mut getters = self.methods(&functor.operand, &held, Symbol::from("get"))?;
        getters.retain(|getter| getter.params.len() == 1 && takes_class(getter, Symbol::from("properties_tag")));
        getters.candidates.first()?;
        let tag = Arg { operand: Value::Undefined.into(), loc: functor.loc };
        let properties = self.call_overloads(&getters, vec![tag], functor.loc);
        Some(self.load(properties, functor.loc))
    }

    /// Lists a function that the kernel runs.
    pub(super) fn note_reached(&mut self, callee: &'a Function, call: Loc) {
        if self.is_exact() {
            return self.note_entered(callee);
        }
        self.progress.read.insert(callee, callee);
        let (Some(kernel), function) = (&mut self.kernel, callee.name.last().ident) else { return };
        // What is called by its own name is a helper. What is called through a variable was handed to a wrapper.
        if let Some((_, written)) = forwarded_call(self.entry).filter(|(forwards, _)| *forwards == call)
            && (function.name == "operator()" || called_name(written).is_some_and(|name| name.name != function.name))
            && !matches!(callee.result.kind, TypeKind::Other)
        {
            self.entry = callee;
        }
        if !kernel
            .reached
            .iter()
            .any(|known| known.function.name == function.name && known.function.loc == function.loc)
        {
            kernel.reached.push(Reached { function, call });
            self.progress
                .launched
                .extend(matches!(kernel.entry, Entry::Launch { .. }).then_some(function.loc.spelling));
        }
    }

    fn note_launch(&mut self, site: Span, gap: Option<Gap>) {
        let known = self.progress.launches.entry(site).or_insert_with(|| gap.clone());
        if gap.is_none() {
            *known = None;
        }
    }

    /// Whether a caller of the root has already led through it to this launch, and so with more knowledge.
    fn was_led_here(&mut self, site: Loc, kernel: &Function) -> bool {
        let mut chain = fingerprint((site, std::ptr::from_ref(kernel)));
        let mut chains = Vec::new();
        for frame in self.frames.iter().rev() {
            chains.push(fingerprint((chain, std::ptr::from_ref(frame.function))));
            chain = fingerprint((chain, frame.call.map(|call| self.terms[call].loc)));
        }
        let was_led = chains.pop().is_some_and(|from_root| self.progress.chains.contains(&from_root));
        self.progress.chains.extend(chains);
        was_led
    }

    /// Forgets the launches of a pass over a loop that is being undone.
    pub(super) fn undo_launches(&mut self, kernels: usize, contexts: usize) {
        self.kernels.truncate(kernels);
        for context in self.contexts.drain(contexts..) {
            self.progress.contexts.remove(&context);
        }
    }
}

/// A macro from a missing header that takes one argument, and so may be hiding a required size.
fn is_unknown_macro(attribute: &Attribute) -> bool {
    attribute.namespace.is_none() && attribute.args.len() == 1 && !attribute.name.chars().any(char::is_lowercase)
}

fn pin_of(value: &Value) -> Option<Pin> {
    let pin = |value: &Value| if let Value::Handle(Handle::Properties(pin)) = value { Some(**pin) } else { None };
    pin(value).or_else(|| value.parts().find_map(pin))
}
