//! The command of a launch, and the memory that its kernel touches.

use rustc_hash::FxHashMap;

use super::commands::Launcher;
use crate::api::host::{self, Memory};
use crate::coverage::Cause;
use crate::exec::Interpreter;
use crate::exec::value::Arg;
use crate::ir::host::{CommandId, Extent, Kind, Mode, Object, Reach, RegionId, Source, Touch};
use crate::ir::term::{Op, Term};
use crate::limits::MOST_FOOTPRINT;
use crate::syntax::ast::Ident;

impl<'a> Interpreter<'_, 'a> {
    /// Adds the command of a launch. If its kernel `was_run`, that is the latest kernel, and began after `event` was made.
    pub fn note_kernel(&mut self, on: &Launcher<'a>, name: Ident, args: &[Arg<'a>], event: Term, was_run: bool) {
        let loc = self.terms[event].loc;
        let (group, queue) = match on {
            Launcher::Object(receiver) => match self.group_of(receiver, loc) {
                None => (None, self.receiving_queue(receiver, !self.program.survey.has_method(name.name), loc)),
                group => (group, None),
            },
            &Launcher::Function(queue) => (self.host.now.group.map(|group| group.command), queue),
            Launcher::Wrapper => (self.host.now.group.map(|group| group.command), None),
        };
        let id = group.unwrap_or_else(|| {
            let on = queue.unwrap_or_else(|| self.add_queue(None, Source::Unknown, None));
            self.add_command(Kind::Kernel, on, name.loc, loc)
        });
        (self.command(id).kind, self.command(id).action) = (Kind::Kernel, group.map(|_| name.loc));
        let kernel = was_run.then(|| self.kernels.len() - 1);
        self.command(id).kernel = kernel;
        self.command(id).is_opaque |= !was_run;
        self.footprint(id, event, was_run);
        was_run.then(|| self.note_exposed(id, event));
        let through_this = args.iter().find_map(|arg| self.use_of_this(arg));
        self.command(id).touches.extend(through_this);
        let is_kernel = |arg: &Arg<'a>| self.entry_of(&arg.operand, None, loc).is_some();
        let end = args.iter().position(is_kernel).unwrap_or(args.len().saturating_sub(1));
        let settings = &args[usize::from(!host::is_task(&name.name)).min(end)..end];
        for setting in self.terms_of(settings) {
            match self.object(setting) {
                Some(Object::Reduction(address, accumulates)) => {
                    let touch = Touch {
                        address,
                        extent: Extent::One,
                        mode: Mode::Write,
                        loc: self.terms[setting].loc,
                        path: self.path,
                    };
                    self.command(id).touches.push(touch);
                    self.command(id).accumulates.extend(accumulates.then_some(touch));
                }
                _ if group.is_none() && matches!(on, Launcher::Object(_)) => self.command(id).after.push(setting),
                _ => {}
            }
        }
        if group.is_none() {
            self.submitted(id, event);
            // A wrapper that is out of sight may wait.
            queue.is_none().then(|| self.unseen(Cause::NoBody(name.name), Vec::new(), Reach::Everything, loc));
        }
    }

    /// Lists the memory whose address the latest kernel puts into a call or a value that is not followed.
    fn note_exposed(&mut self, id: CommandId, event: Term) {
        let (host, terms) = (&self.host.trace, &self.terms);
        if !host.regions.iter().any(|region| region.starts_blank) {
            return;
        }
        let mixed = terms.since(event).filter_map(|op| if let Op::Mix(a, b) = op { Some([a, b]) } else { None });
        let addresses = mixed.flatten().filter(|term| !term.ty().is_number());
        // An argument that is loaded may be taken by reference.
        let given = self.kernels.last().into_iter().flat_map(|kernel| &kernel.escaped);
        let given = given.map(|&term| if let Op::Load(address) = terms[term].op { address } else { term });
        let mut exposed: Vec<RegionId> = Vec::new();
        for region in addresses.chain(given).filter_map(|address| host.region(terms, address, None)) {
            exposed.extend((!exposed.contains(&region)).then_some(region));
        }
        self.command(id).exposed = exposed;
    }

    fn footprint(&mut self, id: CommandId, event: Term, was_run: bool) {
        let reached = std::mem::take(&mut self.host.change().reached);
        let Some(kernel) = self.kernels.last().filter(|_| was_run) else { return };
        let is_nd = kernel.layout.extent.is_none();
        let ranges = (kernel.range(), is_nd.then_some(kernel.local));
        let ranges = (kernel.layout.dimensions > 0).then_some(ranges);
        let mut touches: Vec<Touch> = Vec::new();
        for access in kernel.accesses.iter().filter(|access| self.terms[access.address].block.is_none()) {
            let mode = match (access.atomic, access.stored) {
                (Some(_), Some(_)) => Mode::Atomic,
                (_, Some(_)) => Mode::Write,
                (_, None) => Mode::Read,
            };
            touches.push(Touch {
                address: access.address,
                extent: Extent::One,
                mode,
                loc: access.loc,
                path: access.path,
            });
        }
        for (place, mode, loc, path) in reached.into_iter().take(4 * MOST_FOOTPRINT) {
            touches.push(Touch { address: self.variable_address(&place, loc), extent: Extent::One, mode, loc, path });
        }
        let mut counts = FxHashMap::default();
        for mut touch in touches {
            let Some(region) = self.lend(touch.address) else { continue };
            let memory = self.host.trace.regions[region.0].memory;
            // A row may be a pointer, which is only read on the way to other memory.
            let row = self.host.trace.parts(&self.terms, touch.address).filter(|&(_, key)| key == 0).last();
            match row.filter(|_| !matches!(memory, Memory::Stack | Memory::Buffer)) {
                Some((row, _)) if row < event => continue,
                Some(_) => touch.mode = Mode::Read,
                None => {}
            }
            if *counts.entry((region, touch.mode)).and_modify(|count| *count += 1).or_insert(1) <= MOST_FOOTPRINT {
                self.command(id).has_accessors |= memory == Memory::Buffer;
                self.command(id).touches.push(touch);
            }
        }
        self.command(id).ranges = ranges;
    }
}
