//! Launches: linking each to its kernel, its ranges and its sub-group size.

use std::rc::Rc;

use super::Interpreter;
use super::host::commands::Launcher;
use super::layout::required_by;
use super::value::{Arg, Choice, Context, Handle, Operand, Shape, Ty, Value};
use crate::api::api;
use crate::coverage::Gap;
use crate::inventory::takes_work_item;
use crate::ir::kernel::{Entry, Kernel, Pin, Reached};
use crate::ir::term::{PathId, Term, fingerprint};
use crate::limits::{INSTANCES_FUEL, LIKE_CONTEXTS, MOST_TERMS};
use crate::sema::takes_class;
use crate::source::{Loc, Span, Symbol};
use crate::syntax::ast::{Attribute, BinaryOp, Function, Ident};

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
        let (event, earlier) = (self.terms.fresh(&[], loc), self.kernels.len());
        self.follow_launch(name.loc, &args, loc);
        if !self.on_device() {
            self.note_kernel(&on, name, &args, event, self.kernels.len() > earlier);
        }
        event.into()
    }

    fn follow_launch(&mut self, name: Loc, args: &[Arg<'a>], loc: Loc) {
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
        let dimensions = if is_nd { ranges[1].elements().len() } else { ranges.len() };
        let item = (1..=3).contains(&dimensions).then_some(Value::Handle(Handle::Item(dimensions)));
        let item_type =
            item.as_ref().map(|_| self.in_dimensions(if is_nd { "nd_item" } else { "item" }, dimensions, loc));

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
            return;
        }
        let family =
            fingerprint((name, std::ptr::from_ref(choice.function), self.frames.last().map(|frame| frame.code)));
        let extents = ranges.get(1).filter(|_| is_nd).map(Value::elements).unwrap_or_default();
        let known = |extent: &Value| if let Value::Scalar(term) = extent { self.terms.integer(*term) } else { None };
        let totals = ranges.first().map(Value::elements).unwrap_or_default();
        let is_uneven = |(total, extent)| known(total)?.checked_rem(known(extent)?).filter(|&rest| rest != 0);
        let is_uneven = totals.iter().zip(&extents).find_map(is_uneven).is_some();
        let shape = fingerprint((extents.iter().map(known).collect::<Vec<_>>(), is_uneven));
        if !self.is_new_context(name, choice.function, shape) {
            return;
        }
        if self.progress.cost.get(&family).is_some_and(|&cost| cost >= INSTANCES_FUEL) {
            let matters = self.progress.cooperative.contains(&family);
            self.progress.gaps.extend(matters.then(|| (name.site, Gap::too_many_instances())));
            return;
        }
        let mut kernel =
            self.blank_kernel(Entry::Launch { call: name, family, range: range.map_or(name, |(_, loc)| *loc) }, loc);
        if let (true, Some(global), Some(local)) =
            (is_nd, self.padded(ranges.first(), loc), self.padded(ranges.get(1), loc))
        {
            (kernel.global, kernel.local) = (global, local);
        }
        let properties = settings.iter().find_map(|(value, _)| pin_of(value));
        let own = self.functor_properties(&args[position]).unwrap_or(Value::Undefined);
        kernel.pin = properties.or_else(|| pin_of(&own));
        kernel.layout.has_fallback = self.has_fallback;
        kernel.layout.required = settings.iter().map(|(value, _)| value).chain([&own]).find_map(required_by);
        if let Some((range, _)) = range {
            self.describe_range(&mut kernel.layout, range, loc);
        }
        let mut kernel_args = args[position + 1..].to_vec();
        let takes_item = choice.function.params.len() > kernel_args.len();
        kernel_args.splice(..0, item.filter(|_| takes_item).map(|item| Arg { operand: item.into(), loc }));
        let cost = self.run_kernel(kernel, &choice, context, kernel_args);
        *self.progress.cost.entry(family).or_default() += cost.unwrap_or(INSTANCES_FUEL);
        let Some(kernel) = self.kernels.last().filter(|_| cost.is_some()) else {
            self.note_launch(name.spelling, Some(Gap::too_large()));
            return;
        };
        let is_cooperative = !kernel.collectives.is_empty()
            || kernel.accesses.iter().any(|access| self.terms[access.address].block.is_some());
        self.progress.cooperative.extend(is_cooperative.then_some(family));
        let hollow = self
            .handed_over
            .filter(|_| kernel.collectives.is_empty() && kernel.hand_overs(&self.terms).next().is_none());
        // A wrapper's launch may be analysed for other kernels, so the call is listed too.
        self.progress.gaps.extend(hollow.map(|call| (call.site, Gap::undefined(call))));
        self.note_launch(name.spelling, hollow.map(Gap::undefined));
    }

    /// The arguments of `syclcompat::launch<kernel>(grid, block, ...)` or of dpct's
    /// `kernel_launcher::launch(kernel, grid, block, ...)`, as `nd_launch` takes them.
    pub(super) fn cuda_style_launch(
        &mut self,
        template_args: &[Value<'a>],
        mut args: Vec<Arg<'a>>,
        loc: Loc,
    ) -> Vec<Arg<'a>> {
        args.splice(..0, template_args.first().map(|kernel| Arg { operand: kernel.clone().into(), loc }));
        let [kernel, grid, rest @ ..] = &args[..] else { return args };
        let mut range = self.arg_value(grid);
        if let (false, Some(block)) = (matches!(range.shape(), Some(Shape::NdRange)), rest.first()) {
            let dim3 = Ty::Library(Symbol::from("dim3"), Rc::new([]));
            let block = self.arg_value(block);
            let (grid, block) = (self.convert(range, &dim3, loc), self.convert(block, &dim3, loc));
            range = Value::record(Shape::NdRange, [self.arithmetic(BinaryOp::Mul, grid, block.clone(), loc), block]);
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
            let kernel = self.blank_kernel(Entry::Alone(loc.spelling), loc);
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
            self.progress.undefined.insert(entry.0.function.name.last().ident.name);
            return None;
        }
        Some((position, entry))
    }

    /// A kernel whose ranges are unknown.
    fn blank_kernel(&mut self, entry: Entry, loc: Loc) -> Kernel {
        let local = [(); 3].map(|()| self.terms.fresh(&[], loc));
        let global = local.map(|extent| {
            let groups = self.terms.fresh(&[], loc);
            self.terms.binary(BinaryOp::Mul, groups, extent, loc)
        });
        let (collectives, accesses, escaped) = Default::default();
        Kernel {
            entry,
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
        (self.kernel, self.handed_over) = (Some(kernel), None);
        self.captured = if is_launched { self.cells.len() } else { 0 };
        self.invoke(choice, context, is_launched.then_some(args), loc);
        let cost = (!self.exhausted()).then_some(self.spent);
        self.progress.overruns += u32::from(cost.is_none());
        self.captured = 0;
        let mut kernel = self.kernel.take().expect("kernels do not nest");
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
        getters
            .candidates
            .retain(|(getter, _)| getter.params.len() == 1 && takes_class(getter, Symbol::from("properties_tag")));
        getters.candidates.first()?;
        let tag = Arg { operand: Value::Undefined.into(), loc: functor.loc };
        let properties = self.call_overloads(&getters, vec![tag], functor.loc);
        Some(self.load(properties, functor.loc))
    }

    /// Lists a function that the kernel runs.
    pub(super) fn note_reached(&mut self, function: &Function, call: Loc) {
        let (Some(kernel), function) = (&mut self.kernel, function.name.last().ident) else { return };
        if matches!(kernel.entry, Entry::Launch { .. }) {
            self.progress.launched.insert(function.loc.spelling);
        }
        if !kernel.reached.iter().any(|known| known.function.loc == function.loc) {
            kernel.reached.push(Reached { function, call });
        }
    }

    fn note_launch(&mut self, site: Span, gap: Option<Gap>) {
        let known = self.progress.launches.entry(site).or_insert_with(|| gap.clone());
        if gap.is_none() {
            *known = None;
        }
    }

    /// Whether this launch tells anything new. A root does not repeat a launch that one of its callers led
    /// to, since that caller knew more. `shape` is a hash of the work-group's constant extents, and of whether they
    /// divide the range.
    fn is_new_context(&mut self, site: Loc, kernel: &Function, shape: u64) -> bool {
        let mut chain = fingerprint((site, std::ptr::from_ref(kernel)));
        let mut nearby = chain;
        let mut chains = Vec::new();
        for (distance, frame) in self.frames.iter().rev().enumerate() {
            chains.push(fingerprint((chain, std::ptr::from_ref(frame.function))));
            chain = fingerprint((chain, frame.call.map(|call| self.terms[call].loc)));
            nearby = if distance < 4 { chain } else { nearby };
        }
        if chains.pop().is_some_and(|from_root| self.progress.chains.contains(&from_root)) {
            return false;
        }
        self.progress.chains.extend(chains);
        let context = fingerprint((nearby, shape, self.frames.last().map(|frame| (frame.instance, frame.code))));
        let count = self.progress.contexts.entry(context).or_default();
        *count += 1;
        self.contexts.push(context);
        *count <= LIKE_CONTEXTS
    }

    /// Forgets the launches of a pass over a loop that is being undone.
    pub(super) fn undo_launches(&mut self, kernels: usize, contexts: usize) {
        self.kernels.truncate(kernels);
        for context in self.contexts.drain(contexts..) {
            self.progress.contexts.entry(context).and_modify(|count| *count -= 1);
        }
    }
}

/// A macro from a missing header that takes one argument, and so may be hiding a required size.
fn is_unknown_macro(attribute: &Attribute) -> bool {
    attribute.namespace.is_none() && attribute.args.len() == 1 && !attribute.name.chars().any(char::is_lowercase)
}

fn pin_of(value: &Value) -> Option<Pin> {
    let pin = |value: &Value| if let Value::Handle(Handle::Properties(pin)) = value { Some(*pin) } else { None };
    pin(value).or_else(|| value.elements().iter().find_map(pin))
}
