//! The routines of oneMKL, oneDPL and MPI that work on USM.

use crate::api::host::{self, Effect, Library};
use crate::exec::Interpreter;
use crate::exec::value::{Arg, Ty};
use crate::ir::host::{Action, CommandId, Extent, Kind, Mode, Object, QueueId, Source, Target, Touch};
use crate::ir::term::Term;
use crate::sema::External;
use crate::syntax::ast::Ident;

impl<'a> Interpreter<'_, 'a> {
    /// Says whether a call is to such a routine.
    pub fn library_routine(&mut self, name: &External, ident: Ident, args: &[Arg<'a>], result: Term) -> bool {
        match host::library(|namespace| name.path.iter().any(|part| *part == namespace)) {
            Library::Blas => self.blas_routine(ident, args, result),
            Library::Mkl => self.planned_routine(ident, args, result),
            Library::Algorithms => self.parallel_algorithm(ident, args, result),
            Library::Other => self.message(ident, args),
        }
    }

    fn routine(&mut self, name: Ident, queue: QueueId, effect: Effect, args: &[Arg<'a>], result: Term) -> CommandId {
        let id = self.add_command(Kind::Other, queue, name.loc, self.terms[result].loc);
        self.command(id).is_opaque = true;
        for (position, mode) in uses(effect) {
            args.get(position).into_iter().for_each(|pointer| self.add_touch(id, pointer, Extent::One, mode));
        }
        id
    }

    /// The forms for buffers have the same names.
    fn blas_routine(&mut self, name: Ident, args: &[Arg<'a>], event: Term) -> bool {
        let Some((effect, count)) = host::blas(&name.name).filter(|(_, count)| args.len() >= *count) else {
            return false;
        };
        let result = &args[effect.writes[0]];
        let is_usm = self.is_usm(result) || matches!(self.type_of(result), Ty::Pointer { .. });
        let Some(queue) = self.queue_among(&args[..1]).filter(|_| is_usm) else { return false };
        let id = self.routine(name, queue, effect, args, event);
        self.depend(id, &args[count..]);
        self.submitted(id, event);
        true
    }

    /// A routine whose queue is in an engine or a descriptor, and so may be any.
    fn planned_routine(&mut self, name: Ident, args: &[Arg<'a>], event: Term) -> bool {
        let Some(effect) = host::planned(&name.name, args.len()) else { return false };
        if !self.is_usm(&args[effect.writes[0]]) {
            return false;
        }
        let queue = self.add_queue(None, Source::Unknown, None);
        let id = self.routine(name, queue, effect, args, event);
        // A further argument may list the events that it follows.
        self.depend(id, &args[effect.writes[0]..]);
        self.submitted(id, event);
        true
    }

    /// oneDPL's policy stands for its queue. An algorithm waits for its own work, and for nothing before it.
    fn parallel_algorithm(&mut self, name: Ident, args: &[Arg<'a>], result: Term) -> bool {
        let [policy, rest @ ..] = args else { return false };
        let Some(queue) = self.queue_among(std::slice::from_ref(policy)) else { return false };
        if host::makes_policy(&name.name) {
            self.host.trace.define_only(result, Object::Queue(queue));
            return true;
        }
        let Some(effect) = host::effect(&name.name, rest.len()) else { return false };
        let id = self.routine(name, queue, effect, rest, result);
        self.emit(Action::Submit(id));
        self.wait(Target::Command(id));
        true
    }

    fn message(&mut self, name: Ident, args: &[Arg<'a>]) -> bool {
        let Some(effect) = host::message(&name.name) else { return false };
        for (position, mode) in uses(effect) {
            args.get(position).into_iter().for_each(|pointer| self.pass_on(pointer, mode));
        }
        true
    }

    /// Notes a use by code out of sight, which may have its own way to reach device memory.
    pub fn pass_on(&mut self, pointer: &Arg<'a>, mode: Mode) {
        if let Some(address) = self.address_in(pointer) {
            self.emit(Action::Pass(Touch { address, extent: Extent::One, mode, loc: pointer.loc, path: self.path }));
        }
    }
}

fn uses(effect: Effect) -> impl Iterator<Item = (usize, Mode)> {
    let reads = effect.reads.iter().map(|&position| (position, Mode::Read));
    reads.chain(effect.writes.iter().map(|&position| (position, Mode::Write)))
}
