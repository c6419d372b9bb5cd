//! dpct's devices, which become `sycl::device`s, and what is asked of them.

use std::rc::Rc;

use super::call::{Arg, Call, arguments};
use super::rewrite::{Condition, Family, Group, NO_REWRITE, QUEUE, Rewrite, Support, Text, text};
use super::types::{Ty, initial_value, innermost, without_reference};
use super::walk::{Parent, Walker};
use crate::api::dpct;
use crate::api::pattern::matches_any;
use crate::rewrite::written::Written;
use crate::source::Span;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, Ident, TypeKind, Variable};

const QUERY: &str = "Ask the `sycl::device`";

/// A local reference to a `device_ext`.
pub struct DeviceVariable {
    /// The type, up to the name.
    ty: Span,
    /// What goes if nothing needs the variable any more.
    statement: Option<Span>,
    is_current: bool,
    /// It is used for more than its queue.
    is_needed: bool,
}

/// An expression whose value is a `device_ext`.
struct Device<'a> {
    expr: &'a Expr,
    file: Rc<Written>,
    first: usize,
    last: usize,
    /// Its queue.
    queue: Text,
}

/// What the code around a device does with it.
enum Role {
    /// Takes it for a `sycl::device`.
    Plain,
    /// Calls a method that this group rewrites.
    Asked(Group),
    /// Reaches its queue, or keeps it for later.
    Queue,
}

pub fn shared_queue() -> Text {
    text![Support::SharedQueue, "()"]
}

pub fn queue_of(device: Text) -> Text {
    Text::when(Condition::SeveralDevices, text![Support::SharedQueue, "(", device, ")"], shared_queue())
}

/// A wait for a device's shared queue, and for any streams beside it.
pub fn device_wait(queue: &Text) -> Text {
    Text::when(Condition::HasStreams, text![Support::WaitForDevice, "(", queue, ")"], text![queue, ".wait_and_throw()"])
}

impl<'a> Walker<'a> {
    pub fn device_call(&mut self, call: &Call<'a>) -> Option<Rewrite> {
        let (span, selected) = (call.span(), text![Support::SelectedDevice, "()"]);
        let on_queue = |text: Text| Some(Rewrite::of(Family::Queue, span, text));
        match (call.name, &call.args[..]) {
            ("get_current_device", []) => {
                if let Role::Asked(group) = self.device_role(&device(call, shared_queue()))? {
                    self.found.with_queue.insert((span, group));
                }
                // A reference to the selection would follow later ones.
                let is_bound = match self.parent(0) {
                    Parent::Variable(variable) => {
                        without_reference(&variable.ty).1 && self.device_declaration(variable).is_none()
                    }
                    Parent::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => !self.overloads(callee).is_empty(),
                    _ => false,
                };
                let selected = if is_bound { text!["sycl::device{", selected, "}"] } else { selected };
                on_queue(Text::when(Condition::SeveralDevices, selected, text![shared_queue(), ".get_device()"]))
            }
            ("get_device", [number]) => {
                let role = self.device_role(&device(call, queue_of(span.into())))?;
                let numbered = self.dpct_callee(number.expr).filter(|(name, _)| *name == "get_device_id");
                let text = match numbered.and_then(|(name, _)| self.written_call(number.expr, name)) {
                    Some(inner) if inner.args.len() == 1 => inner.args[0].operand(),
                    _ => text![Support::AllDevices, "().at(", number.span, ")"],
                };
                let rewrite = Rewrite::new(span, text, "Take the device from a list of `sycl::device`s");
                Some(match role {
                    Role::Plain => rewrite,
                    Role::Asked(group) => rewrite.with(group),
                    Role::Queue => {
                        self.found.selections.insert(span);
                        rewrite.with(QUEUE)
                    }
                })
            }
            ("select_device", [choice]) if self.is_discarded(call) && call.template.is_empty() => {
                self.found.selections.insert(span);
                let chosen = match self.is_selector(choice.expr) {
                    Some(true) => text!["sycl::device(", choice.span, ")"],
                    Some(false) => text![Support::AllDevices, "().at(", choice.span, ")"],
                    None => return self.refuse("its argument may be a number or a selector"),
                };
                on_queue(text![selected, " = ", chosen])
            }
            ("get_current_device_id", []) => {
                on_queue(Text::when(Condition::SeveralDevices, text![Support::DeviceNumber, "(", selected, ")"], "0u"))
            }
            ("device_count", []) => {
                let count = text!["static_cast<unsigned int>(", Support::AllDevices, "().size())"];
                Some(Rewrite::new(span, count, "Count a list of `sycl::device`s"))
            }
            ("get_device_id", [device]) => {
                let is_undone = matches!(self.parent(0), Parent::Expr(outer)
                    if self.dpct_callee(outer).is_some_and(|(name, _)| name == "get_device"));
                let number = text![Support::DeviceNumber, "(", device.span, ")"];
                (!is_undone).then(|| Rewrite::new(span, number, "Find the device in a list of `sycl::device`s"))
            }
            ("get_major_version" | "get_minor_version", [device]) => {
                Some(Rewrite::new(span, self.query(call, device.span.into())?, QUERY))
            }
            ("get_device_info", [info, device]) => self.fill_info(call, info, device.span),
            ("has_capability_or_fail", [device, _]) => self.capability_check(call, self.pure(device)?.operand()),
            _ => None,
        }
    }

    /// Whether the expression is a device selector and not a number, if that can be told.
    fn is_selector(&self, expr: &Expr) -> Option<bool> {
        use BinaryOp::{Add, Div, Mul, Rem, Sub};
        const NUMBERS: &str = "atoi atol stoi strtol int32_t uint32_t int64_t uint64_t uint size_t omp_get_thread_num";
        match (&expr.kind, self.value(expr)) {
            (ExprKind::Name(_), _) if !self.overloads(expr).is_empty() => Some(true),
            (_, Ty::Lambda { .. }) => Some(true),
            (_, Ty::Number(_) | Ty::Constant) | (ExprKind::Binary(Add | Sub | Mul | Div | Rem, ..), _) => Some(false),
            (_, Ty::Dpct(name)) => name.ends_with("device_id").then_some(false),
            (_, Ty::External(name)) if name.ends_with("_selector_v") || name == "aspect_selector" => Some(true),
            (_, Ty::External(name)) => matches_any(NUMBERS, &name).then_some(false),
            (_, Ty::Class(members)) => (!self.index.members(members, "operator()".into()).is_empty()).then_some(true),
            _ => None,
        }
    }

    /// For a method template of an object whose type may depend on a template's parameter.
    pub fn template_keyword(&self) -> &'static str {
        if self.locals.iter().any(|(_, ty)| matches!(ty, Ty::Parameter(_))) { "template " } else { "" }
    }

    fn device_role(&mut self, device: &Device<'a>) -> Option<Role> {
        let Some(call) = self.method_call(device.expr, &device.file, device.first, device.last) else {
            return self.holder_of_device(device.expr);
        };
        let (object, queue) = (device.file.through(device.first, device.last), &device.queue);
        let on_queue = |text: Text| Rewrite::of(Family::Queue, call.span(), text);
        let rewrite = match (call.name, &call.args[..]) {
            (name, _) if !dpct::is_own_method("device_ext", name) => return Some(Role::Plain),
            ("in_order_queue" | "default_queue", []) => on_queue(queue.clone()),
            ("queues_wait_and_throw", []) => {
                self.found.device_waits.insert((call.span(), None));
                on_queue(device_wait(queue))
            }
            ("reset", []) => on_queue(Text::when(Condition::HasStreams, device_wait(queue), text![queue, ".wait()"])),
            ("create_queue" | "create_in_order_queue", []) if !self.uses_buffers() => {
                on_queue(text![Support::CreateStream, "(", queue, ")"])
            }
            ("destroy_queue", [stream]) if self.has_pure_receiver(&call) => {
                on_queue(text![Support::DestroyStream, "(", stream.span, ")"])
            }
            ("get_context", []) => on_queue(text![queue, ".get_context()"]),
            ("get_device_info", [info]) => self.fill_info(&call, info, object)?,
            ("has_capability_or_fail", [_]) => self.capability_check(&call, object.into())?,
            _ => Rewrite::new(call.span(), self.query(&call, object.into())?, QUERY),
        };
        let role = if rewrite.group == QUEUE { Role::Queue } else { Role::Asked(rewrite.group) };
        self.found.add(rewrite);
        Some(role)
    }

    /// A `device_info` becomes the device that it describes.
    fn fill_info(&mut self, call: &Call, info: &Arg, device: Span) -> Option<Rewrite> {
        let (Ty::DeviceInfo(group), true) = (self.value(info.expr), self.is_discarded(call)) else { return None };
        self.filled_infos.insert(info.span);
        Some(Rewrite::new(call.span(), text![info.span, " = ", device], QUERY).with(group))
    }

    /// The role of a device that is stored or passed on.
    fn holder_of_device(&self, expr: &Expr) -> Option<Role> {
        let takes_device = |ty: &Ty| ["device", "queue", "context"].iter().any(|name| ty.is(name));
        let is_plain = match self.parent(0) {
            Parent::Variable(variable) if self.device_declaration(variable).is_some() => return Some(Role::Queue),
            Parent::Variable(variable) => {
                let (ty, is_reference) = without_reference(&variable.ty);
                takes_device(&self.written(ty)) && (!is_reference || ty.is_const)
            }
            Parent::Expr(parent) => match &parent.kind {
                ExprKind::Assign(None, target, value) => {
                    std::ptr::eq(&**value, expr) && takes_device(&self.value(target))
                }
                ExprKind::Construct(ty, _) | ExprKind::New(ty, _) => takes_device(&self.written(ty)),
                ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, ..) => true,
                ExprKind::Call(callee, args) => {
                    let position = args.iter().position(|arg| std::ptr::eq(arg, expr))?;
                    match &self.parameters(&self.overloads(callee), position)[..] {
                        [] => matches!(self.value(callee), Ty::External(_) | Ty::Dpct(_)),
                        parameters => parameters.iter().all(|(ty, writes)| takes_device(ty) && !writes),
                    }
                }
                _ => false,
            },
            Parent::Stmt(_) | Parent::Other => false,
        };
        is_plain.then_some(Role::Plain)
    }

    /// The answer has the type that dpct gives it, so formats and overloads are not affected.
    fn query(&self, call: &Call<'a>, device: Text) -> Option<Text> {
        let keyword = self.template_keyword();
        let info = |descriptor: &str| text![&device, format!(".{keyword}get_info<sycl::info::device::{descriptor}>()")];
        let cast = |ty: &str, value: Text| text![format!("static_cast<{ty}>("), value, ")"];
        Some(match call.name.strip_prefix("get_")? {
            "major_version" => text![Support::DeviceVersion, "(", &device, ").first"],
            "minor_version" => text![Support::DeviceVersion, "(", &device, ").second"],
            name @ ("max_compute_units" | "max_work_group_size" | "mem_base_addr_align") => cast("int", info(name)),
            "max_work_items_per_compute_unit" => cast("int", info("max_work_group_size")),
            "max_clock_frequency" => cast("int", text![info("max_clock_frequency"), " * 1000"]),
            name @ ("global_mem_size" | "local_mem_size") => cast("std::size_t", info(name)),
            "max_sub_group_size" => {
                let largest = "[](const auto &sizes) { return *std::max_element(sizes.begin(), sizes.end()); }(";
                cast("int", text![largest, info("sub_group_sizes"), ")"])
            }
            "host_unified_memory" => text![&device, ".has(sycl::aspect::usm_host_allocations)"],
            "integrated" if self.has_pure_receiver(call) => "0 /* SYCL has no such query */".into(),
            "name" if self.is_only_printed(call) => text![info("name"), ".c_str()"],
            _ => return None,
        })
    }

    /// The name's characters last only to the end of the statement.
    fn is_only_printed(&self, call: &Call) -> bool {
        let Parent::Expr(parent) = self.parent(call.up) else { return false };
        match &parent.kind {
            ExprKind::Binary(BinaryOp::Shl, ..) => true,
            ExprKind::Call(callee, _) => matches!(self.value(callee), Ty::External(name)
                if name.ends_with("printf") || name.ends_with("puts") || name.ends_with("cmp") || name == "string"),
            _ => false,
        }
    }

    fn capability_check(&self, call: &Call<'a>, device: Text) -> Option<Rewrite> {
        let list = call.args.last()?;
        let ExprKind::List(aspects) = &list.expr.kind else { return None };
        let (aspects, _) = arguments(&call.file, call.file.positions_in(list.span).start, aspects)?;
        if aspects.is_empty() || (aspects.len() > 1 && !self.has_pure_receiver(call)) {
            return None;
        }
        aspects.iter().try_for_each(|aspect| self.pure(aspect).map(drop))?;
        let names = aspects.iter().map(|aspect| call.file.text(call.file.positions_in(aspect.span).end - 1));
        let needed = names.collect::<Vec<_>>().join(" and ");
        let throw = format!("throw std::runtime_error({:?})", format!("the device must support {needed}"));
        let tests = aspects.iter().map(|aspect| text!["!", &device, ".has(", aspect.span, ")"]);
        let lacks = Text::joined(tests, " || ");
        let text = match call.file.indentation(call.first) {
            Some(indent) if call.is_block_statement() => text!["if (", lacks, format!(")\n{indent}  {throw}")],
            _ => text!["(", lacks, format!(" ? {throw} : void())")],
        };
        Some(Rewrite::new(call.span(), text, "Test the aspects with `sycl::device::has`"))
    }

    /// For `dpct::device_ext &name = device;`, or the same with `auto`.
    fn device_declaration(&self, variable: &Variable) -> Option<DeviceVariable> {
        let ((ty, true), Some(_)) = (without_reference(&variable.ty), self.function) else { return None };
        let (source, _) = self.dpct_callee(initial_value(variable)?)?;
        let (file, name) = self.files.token(variable.name.loc.spelling)?;
        let first = match &ty.kind {
            TypeKind::Named(path) if self.dpct_name(path)? == "device_ext" => self.written_path(path)?.1,
            TypeKind::Auto => name.checked_sub(2).filter(|&at| file.text(at) == "auto")?,
            _ => return None,
        };
        let end = file.separator(name).filter(|&at| file.text(at) == ";" && file.directive(at).is_none())?;
        let is_first = first < name && (first..name).all(|at| file.text(at) != ",");
        (is_first && matches!(source, "get_current_device" | "get_device")).then(|| DeviceVariable {
            ty: Span { end: file.span(name).start, ..file.span(first) },
            statement: file.is_block_statement(first, end - 1).then(|| file.with_own_lines(first, end)),
            is_current: source == "get_current_device",
            is_needed: false,
        })
    }

    pub fn device_variable(&mut self, variable: &Variable) -> Option<Ty> {
        if let Some(declaration) = self.device_declaration(variable) {
            self.watch(variable.name.name, QUEUE);
            self.device_variables.push(declaration);
            return Some(Ty::DeviceVariable(self.device_variables.len() - 1));
        }
        let TypeKind::Named(path) = &innermost(&variable.ty).kind else { return None };
        self.dpct_name(path).filter(|name| *name == "device_info")?;
        let (file, first, last) = self.written_path(path)?;
        let rewrite = Rewrite::new(file.through(first, last), "sycl::device", QUERY);
        let group = rewrite.group;
        let is_plain = variable.init.is_none() && matches!(variable.ty.kind, TypeKind::Named(_));
        self.offer(is_plain.then_some(rewrite), variable.name.loc.site, group);
        self.watch(variable.name.name, group);
        Some(Ty::DeviceInfo(group))
    }

    pub fn device_variable_use(&mut self, expr: &'a Expr, name: Ident, variable: usize) {
        let place = name.loc.spelling;
        let role = self.files.token(place).and_then(|(file, at)| {
            self.device_role(&Device { expr, file, first: at, last: at, queue: queue_of(place.into()) })
        });
        self.device_variables[variable].is_needed |= !matches!(role, Some(Role::Queue));
        match role {
            None => self.found.obstruct(place, QUEUE, self.refusal.take().unwrap_or(NO_REWRITE)),
            Some(Role::Asked(group)) => drop(self.found.with_queue.insert((place, group))),
            Some(Role::Plain | Role::Queue) => {}
        }
    }

    pub fn finish_device_variables(&mut self) {
        for DeviceVariable { ty, statement, is_current, is_needed } in std::mem::take(&mut self.device_variables) {
            self.found.add(match statement.filter(|_| is_current && !is_needed) {
                Some(all) => {
                    let kept = text![Span { end: ty.start, ..all }, "sycl::device ", Span { start: ty.end, ..all }];
                    Rewrite::of(Family::Queue, all, Text::when(Condition::SeveralDevices, kept, ""))
                }
                None => Rewrite::of(Family::Queue, ty, "sycl::device "),
            });
        }
    }

    pub fn device_info_use(&mut self, expr: &'a Expr, name: Ident, group: Group) {
        let place = name.loc.spelling;
        if self.filled_infos.contains(&place) {
            return;
        }
        let rewrite = self.files.token(place).and_then(|(file, at)| {
            if self.is_in_kernel() {
                return self.refuse("a kernel cannot ask a `sycl::device`");
            }
            let call = self.method_call(expr, &file, at, at).filter(|_| file.directive(at).is_none())?;
            Some(Rewrite::new(call.span(), self.query(&call, place.into())?, QUERY))
        });
        self.offer(rewrite, place, group);
    }
}

fn device<'a>(call: &Call<'a>, queue: Text) -> Device<'a> {
    Device { expr: call.expr, file: Rc::clone(&call.file), first: call.first, last: call.last, queue }
}
