//! Faults in how a kernel's work-items share memory: races, weak fences, and atomics in the wrong address space.

mod address;
mod hand_off;
mod race;
mod samples;
mod scatter;
mod schedule;
mod scope;
mod shadow;
mod space;

pub use hand_off::{HandOff, Weakness};
pub use race::{Race, Touch};
pub use scope::NarrowAtomic;
pub use space::WrongSpace;

use crate::ir::term::CallId;
use crate::solve::Subject;
use crate::source::Loc;

#[derive(Debug, Default)]
pub struct Hazards {
    pub races: Vec<Race>,
    pub hand_offs: Vec<HandOff>,
    pub narrow_atomics: Vec<NarrowAtomic>,
    pub wrong_spaces: Vec<WrongSpace>,
}

impl Hazards {
    pub fn merge(&mut self, other: Hazards) {
        self.races.extend(other.races);
        self.hand_offs.extend(other.hand_offs);
        self.narrow_atomics.extend(other.narrow_atomics);
        self.wrong_spaces.extend(other.wrong_spaces);
    }

    pub fn examine(&mut self, subject: &Subject) {
        self.races.extend(race::find(subject));
        let hand_offs = hand_off::find(subject);
        let is_new =
            |atomic: &NarrowAtomic| hand_offs.iter().all(|told| ![told.signal, told.gate].contains(&atomic.operation));
        self.narrow_atomics.extend(scope::find(subject).into_iter().filter(is_new));
        self.hand_offs.extend(hand_offs);
        self.wrong_spaces.extend(space::find(subject));
    }
}

/// The calls from the kernel's own function down to this one, outermost first.
fn calls(subject: &Subject, call: Option<CallId>) -> Vec<Loc> {
    let stack = subject.terms.stack(call).take_while(|&call| Some(call) != subject.kernel.call);
    let mut calls: Vec<Loc> = stack.map(|call| subject.terms[call].loc).collect();
    calls.reverse();
    calls
}
