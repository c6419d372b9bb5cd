//! Which queues may be one and the same, and who can reach them.

use rustc_hash::{FxHashMap, FxHashSet};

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
        if a == b {
            return true;
        }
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

    pub fn holders(&self) -> Holders<'_> {
        let mut holders = Holders { host: self, within: FxHashMap::default(), direct: FxHashMap::default() };
        for (id, queue) in self.queues.iter().enumerate() {
            for place in queue.holders.iter().copied().chain(queue.key) {
                self.origins(Some(place)).for_each(|whole| holders.within.entry(whole).or_default().push(QueueId(id)));
            }
            queue.holders.iter().for_each(|&holder| holders.direct.entry(holder).or_default().push(QueueId(id)));
        }
        holders
    }
}

/// The queues that each object holds, by its key: anywhere within it, and directly.
pub struct Holders<'h> {
    host: &'h Host,
    within: FxHashMap<u64, Vec<QueueId>>,
    direct: FxHashMap<u64, Vec<QueueId>>,
}

impl Holders<'_> {
    /// Tells whether one of some values is an object from which a queue was taken, holds it, or is part of one that does.
    pub fn of(&self, terms: &Terms, values: &[Term]) -> impl Fn(QueueId) -> bool {
        let (host, mut held) = (self.host, FxHashSet::<QueueId>::default());
        for key in values.iter().filter_map(|&value| terms.key(host.start(terms, value, None)?)) {
            let around = host.origins(Some(key)).filter_map(|whole| self.direct.get(&whole));
            held.extend(around.chain(self.within.get(&key)).flatten());
        }
        // A queue of unknown source may be any other, such as one that unseen code was given by reference.
        let holds_any = held.iter().any(|id| !host.queues[id.0].holders.is_empty());
        move |id| {
            host.candidates(id).any(|(id, queue)| holds_any && queue.source == Source::Unknown || held.contains(&id))
        }
    }
}
