//! Accessors: the buffers that a command uses, and those that the host holds.

use crate::api::host::{self, AccessMode};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Shape, Ty, Value};
use crate::ir::host::{Accessor, Action, Copies, Object, Region, Target};
use crate::ir::term::{Storage, Term};

impl<'a> Interpreter<'_, 'a> {
    /// An accessor that is made from `args`, which start with its buffer. It belongs to the open command group if the
    /// handler comes next. If not, it is the host's when `is_host` says so, and may otherwise be a placeholder.
    pub(super) fn note_accessor(
        &mut self,
        template_args: &[Value<'a>],
        args: &[Arg<'a>],
        is_host: bool,
        made: Term,
    ) -> bool {
        let loc = self.terms[made].loc;
        let Some((buffer, rest)) = args.split_first() else { return false };
        let command = rest.first().and_then(|handler| self.group_of(&handler.operand, loc));
        let settings: Vec<Value> = rest[usize::from(command.is_some())..].iter().map(|arg| self.inspect(arg)).collect();
        let accessor = match self.container_in(&buffer.operand, loc) {
            Some((_, buffer, Copies::SameBuffer)) => {
                let is_whole = settings.iter().all(|setting| !self.modes_in(setting).is_empty());
                Some(Accessor { buffer, mode: self.mode_of(template_args, &settings), is_whole, loc })
            }
            _ => None,
        };
        match (command, accessor) {
            (Some(id), Some(accessor)) => {
                self.command(id).accessors.push(accessor);
                let Region { dimensions, element, .. } = &self.host.trace.regions[accessor.buffer.0];
                if accessor.is_whole && dimensions.len() > 1 {
                    self.terms.set_storage(made, Storage { extents: dimensions.clone(), element: *element });
                }
                self.host.trace.define_only(made, Object::Pointer(accessor.buffer));
            }
            (Some(_), None) => self.host.note_unseen_buffer(),
            (None, Some(accessor)) if is_host => {
                self.emit(Action::Acquire(accessor));
                self.host.trace.define_only(made, Object::HostAccessor(accessor));
            }
            (None, Some(accessor)) => self.region_mut(accessor.buffer).starts_blank = false,
            (None, None) => {}
        }
        if let Some(id) = command {
            self.command(id).has_accessors = true;
            self.terms.held_by_host(made);
        } else {
            self.wait(Target::Buffers);
        }
        command.is_some()
    }

    fn mode_of(&self, template_args: &[Value<'a>], settings: &[Value<'a>]) -> Option<AccessMode> {
        let modes = template_args.iter().chain(settings).flat_map(|value| self.modes_in(value));
        let stated =
            modes.reduce(|a, b| AccessMode { writes: a.writes || b.writes, discards: a.discards || b.discards });
        // The default depends on whether the element type is `const`.
        let is_plain = template_args.is_empty() && settings.is_empty();
        stated.or(is_plain.then_some(AccessMode { writes: true, discards: false }))
    }

    /// What a tag, an enumerator or a list of properties says.
    pub(super) fn modes_in(&self, value: &Value<'a>) -> Vec<AccessMode> {
        let named = match value {
            Value::Type(Ty::Library(name, _)) => host::access_mode(name),
            &Value::Scalar(term) if self.object(term) == Some(Object::NoInit) => {
                Some(AccessMode { writes: true, discards: true })
            }
            &Value::Scalar(term) => self.terms.unseen_name(term).and_then(|name| host::access_mode(&name)),
            Value::Record(list) if matches!(list.shape, Shape::Plain) => {
                return list.fields.iter().flat_map(|(_, property)| self.modes_in(property)).collect();
            }
            _ => None,
        };
        named.into_iter().collect()
    }

    /// Notes that a variable takes a value, or gives it up, if the value is a host accessor.
    pub(super) fn note_holding(&mut self, value: &Value<'a>, action: fn(Accessor) -> Action) {
        if let &Value::Scalar(term) = value
            && let Some(Object::HostAccessor(accessor)) = self.object(term)
        {
            self.emit(action(accessor));
        }
    }
}
