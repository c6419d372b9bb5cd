//! Which queues may be one and the same, and who can reach them.

use super::{Host, QueueId};
use crate::ir::term::{Term, Terms};
use crate::source::Loc;

#[derive(Debug)]
pub struct Queue {
    pub in_order: Option<bool>,
    pub source: Source,
    pub context: Context,
    /// Where it is constructed.
    pub origin: Option<Loc>,
    /// It stands for all the queues that one place in a loop constructs.
    pub is_repeated: bool,
    /// Code that is out of sight could reach it without being given it.
    pub has_escaped: bool,
    /// For an element of an array, or a choice among queues, the queues that it may be.
    pub candidates: Vec<QueueId>,
    /// For an element at a constant index, a hash of the array and that index.
    pub slot: Option<(u64, i64)>,
    /// The key of the unknown that was taken for this queue.
    pub key: Option<u64>,
    /// The keys of the objects that it was put in, or that unseen code was given beside it.
    pub holders: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Constructed under this root, and so no other queue that is known.
    Made,
    /// Constructed once and for all: a member, a global, or a library's default.
    Static,
    Given,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// The platform's, which a queue gets unless it is given another.
    Default,
    /// The one that dpct or syclcompat makes for its own queues.
    Library,
    /// The one that is constructed here.
    Own(Loc),
    Unknown,
}

impl Host {
    /// The queues that one may be, which are no choices themselves.
    pub fn candidates(&self, id: QueueId) -> impl Iterator<Item = (QueueId, &Queue)> + Clone {
        let listed = &self.queues[id.0].candidates;
        listed.iter().copied().chain(listed.is_empty().then_some(id)).map(|id| (id, &self.queues[id.0]))
    }

    pub fn may_be_one_queue(&self, a: QueueId, b: QueueId) -> bool {
        use Source::{Given, Static, Unknown};
        let may_be = |(a, ours): (QueueId, &Queue), (b, theirs): (QueueId, &Queue)| {
            let sources = (ours.source, theirs.source);
            a == b || matches!(sources, (Unknown, _) | (_, Unknown) | (Given, Given | Static) | (Static, Given))
        };
        let slots = self.queues[a.0].slot.zip(self.queues[b.0].slot);
        let are_apart = slots.is_some_and(|(ours, theirs)| ours.0 == theirs.0 && ours.1 != theirs.1)
            && self.candidates(a).all(|(_, queue)| queue.is_repeated);
        !are_apart && self.candidates(a).any(|ours| self.candidates(b).any(|theirs| may_be(ours, theirs)))
    }

    pub fn has_escaped(&self, id: QueueId) -> bool {
        self.candidates(id).any(|(_, queue)| queue.has_escaped)
    }

    /// Whether dpct or syclcompat may have made a queue.
    pub fn may_be_library_queue(&self, id: QueueId) -> bool {
        self.candidates(id).any(|(_, queue)| {
            queue.context == Context::Library || matches!(queue.source, Source::Given | Source::Unknown)
        })
    }

    /// Tells whether a value is an object from which a queue was taken, or one that holds it or is part of one that does.
    pub fn holds_queue(&self, terms: &Terms, value: Term) -> impl Fn(QueueId) -> bool {
        let key = self.start(terms, value, None).and_then(|start| terms.key(start));
        let holds = move |queue: &Queue| {
            let Some(key) = key else { return false };
            let mut places = queue.holders.iter().copied().chain(queue.key);
            places.any(|place| self.origins(Some(place)).any(|whole| whole == key))
                || self.origins(Some(key)).any(|whole| queue.holders.contains(&whole))
        };
        // A queue of unknown source may be any other, such as one that unseen code was given by reference.
        let holds_any = self.queues.iter().filter(|queue| !queue.holders.is_empty()).any(holds);
        move |id| self.candidates(id).any(|(_, queue)| holds_any && queue.source == Source::Unknown || holds(queue))
    }
}
