//! Plays the host's trace through, keeping the commands that may still be running.

use rustc_hash::FxHashSet;

use super::conditions::{Conditions, Lap, Step};
use super::overlap::Toucher;
use super::{action_of, trail};
use crate::api::host::Memory;
use crate::coverage::{self, Budget, Rules};
use crate::ir::host::{
    Action, Command, CommandId, Event, Extent, Holders, Host, Kind, Mode, Object, Reach, RegionId, Target, Touch,
    UnseenCall, WaitSite,
};
use crate::ir::term::{CallId, PathId, Terms};
use crate::limits::{Limit, MOST_RUNNING, MOST_UNRETURNED, MOST_WAITS};
use crate::source::{Loc, Symbol};

/// The later uses that one finding lists.
const MOST_EVIDENCE: usize = 8;

#[derive(Clone, Debug)]
pub struct EarlyUse {
    pub cause: Cause,
    pub mode: Mode,
    pub name: Option<Symbol>,
    /// The calls that lead to the use, then the use.
    pub trail: Vec<Loc>,
    /// Where the memory is declared or the buffer made, or the queue that does not order the two commands.
    pub origin: Option<Loc>,
    /// The first is the one that this use meets. One wait would also settle the others, and the later uses.
    pub commands: Vec<Unfinished>,
    pub later: Vec<Loc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Host,
    /// A second command, on an out-of-order queue or on another queue.
    OutOfOrder(Kind),
    OtherQueue(Kind),
    /// The host reads the memory behind a buffer that has not written back.
    Buffer,
}

#[derive(Clone, Debug)]
pub struct Unfinished {
    pub kind: Kind,
    pub writes: bool,
    pub trail: Vec<Loc>,
    /// Where a kernel or host task touches the memory.
    pub access: Option<Loc>,
    pub is_earlier_iteration: bool,
    /// A wait for an earlier one in the list is one for this too.
    pub is_covered: bool,
    pub wait_site: Option<WaitSite>,
    /// It, or a command before it, can be held up by the host: through a host task, an accessor or a polled flag.
    pub may_await_host: bool,
}

#[derive(Clone)]
struct Running<'h> {
    id: CommandId,
    event: &'h Event,
    lap: Option<Lap>,
    touches: Vec<(RegionId, &'h Touch)>,
    /// Its own bit, and those of the commands that finish before it starts.
    bit: u64,
    after: u64,
    /// The paths of the waits for it that some runs may miss.
    waits: Vec<PathId>,
    /// The first unseen call that may have waited for it.
    doubt: Option<&'h UnseenCall>,
    /// The finding whose missing wait would also cover it.
    blamed: Option<usize>,
}

impl Running<'_> {
    /// The host's memory behind the buffers that it writes.
    fn outdated(&self, host: &Host) -> impl Iterator<Item = RegionId> {
        let written = self.touches.iter().filter(|(_, touch)| touch.mode != Mode::Read);
        written.filter_map(|(buffer, _)| host.regions[buffer.0].backing)
    }
}

struct Player<'h> {
    terms: &'h Terms,
    host: &'h Host,
    conditions: Conditions<'h>,
    holders: Holders<'h>,
    running: Vec<Running<'h>>,
    /// The commands that wrote to a buffer since the host last synchronised with one.
    unreturned: Vec<Running<'h>>,
    /// The host's memory behind the buffers of those for which that list had no room.
    forgotten: FxHashSet<RegionId>,
    submitted: u32,
    /// The running commands whose memory the host has written.
    signalled: u64,
    comparisons: Budget,
    found: Vec<EarlyUse>,
    /// For each finding, the commands that its waits cover.
    covered: Vec<u64>,
}

pub fn early_uses<'h>(conditions: Conditions<'h>, run: &[Step<'h>]) -> Vec<EarlyUse> {
    let Conditions { terms, host } = conditions;
    let (running, unreturned, forgotten, found, covered) = Default::default();
    let (submitted, signalled) = Default::default();
    let Some(first) = host.commands.first() else { return found };
    let comparisons = host.ledger.budget(Limit::MOST_COMPARISONS, Rules::MISSING_WAIT, first.name);
    let mut player = Player {
        terms,
        host,
        conditions,
        holders: host.holders(),
        running,
        unreturned,
        forgotten,
        submitted,
        signalled,
        comparisons,
        found,
        covered,
    };
    run.iter().for_each(|&(event, lap)| player.play(event, lap));
    player.found
}

impl<'h> Player<'h> {
    fn play(&mut self, event: &'h Event, lap: Option<Lap>) {
        match &event.action {
            &Action::Submit(id) => self.submit(id, event, lap),
            &Action::Wait(target, _) => self.wait(target, event.path),
            &Action::Unseen(call) => self.pass_unseen(&self.host.unseen[call], event.path),
            Action::Abort => {
                let (terms, choice) = (self.terms, self.conditions.last_choice(event.path));
                self.running.retain(|running| !terms.passes(running.event.path, choice));
                self.running.iter_mut().for_each(|it| it.waits.retain(|&wait| !terms.passes(wait, choice)));
            }
            Action::Pass(touch) if let Some(region) = self.conditions.region(touch, event, lap) => {
                self.meet(&[(region, touch)], None, event, lap);
            }
            Action::Use(touch) | Action::Free(touch, _) if !self.is_idle() => {
                // No wait lets the host reach device memory.
                let is_reachable = |region: &RegionId| {
                    self.host.regions[region.0].memory != Memory::Device || touch.extent == Extent::Whole
                };
                if let Some(region) = self.conditions.region(touch, event, lap).filter(is_reachable) {
                    let is_set = |it: &&Running| {
                        matches!(touch.mode, Mode::Write | Mode::Atomic) && it.touches.iter().any(|it| it.0 == region)
                    };
                    self.signalled |= self.running.iter().filter(is_set).fold(0, |all, it| all | it.bit);
                    self.meet(&[(region, touch)], None, event, lap);
                    self.read_behind_buffer(region, touch, event, lap);
                }
            }
            _ => {}
        }
    }

    fn is_idle(&self) -> bool {
        self.running.is_empty() && self.unreturned.is_empty() && self.forgotten.is_empty()
    }

    fn command(&self, running: &Running) -> &'h Command {
        &self.host.commands[running.id.0]
    }

    /// The commands that `wanted` accepts, and those that they follow.
    fn select(&self, wanted: impl Fn(&Running, &Command) -> bool) -> u64 {
        let chosen = self.running.iter().filter(|running| wanted(running, self.command(running)));
        chosen.fold(0, |all, running| all | running.bit | running.after)
    }

    /// The commands that a wait for a queue or an event would finish.
    fn behind(&self, handle: Object) -> u64 {
        self.select(|running, command| match handle {
            Object::Queue(queue) => self.host.may_be_one_queue(queue, command.queue),
            Object::Event(id) => id == running.id,
            _ => true,
        })
    }

    /// A bit that no running command has. If there is none, the oldest command that matters least makes room.
    fn free_bit(&mut self) -> u64 {
        let (host, taken) = (self.host, self.running.iter().fold(0, |all, running| all | running.bit));
        let in_turn = (0..MOST_RUNNING).map(|step| 1 << ((self.submitted + step) % MOST_RUNNING));
        let free = in_turn.into_iter().find(|bit| taken & bit == 0);
        self.submitted += 1;
        free.unwrap_or_else(|| {
            let is_settled = |at: &usize| {
                let later = || self.running[at + 1..].iter().flat_map(|it| &it.touches);
                let is_repeated = |(region, _): &(RegionId, &Touch)| later().any(|it| it.0 == *region);
                self.running[*at].blamed.is_some() || self.running[*at].touches.iter().all(is_repeated)
            };
            let settled = (0..self.running.len()).find(is_settled);
            let dropped = self.running.remove(settled.unwrap_or(0));
            if settled.is_none() {
                let cause = coverage::Cause::Limit(Limit::MOST_RUNNING);
                host.undecided(Rules::MISSING_WAIT, cause, self.command(&dropped).name);
            }
            dropped.bit
        })
    }

    fn submit(&mut self, id: CommandId, event: &'h Event, lap: Option<Lap>) {
        let (host, command) = (self.host, &self.host.commands[id.0]);
        let bit = self.free_bit();
        self.signalled &= !bit;
        self.running.iter_mut().for_each(|running| running.after &= !bit);
        self.covered.iter_mut().for_each(|covered| *covered &= !bit);
        let by_order = self.select(|_, earlier| {
            let in_order = command.in_order != Some(false) && earlier.in_order != Some(false);
            let is_barred = earlier.kind == Kind::Barrier || command.kind == Kind::Barrier && command.after.is_empty();
            (in_order || is_barred) && host.may_be_one_queue(earlier.queue, command.queue)
                || earlier.has_accessors && command.has_accessors
        });
        let handles = command.after.iter().flat_map(|&dependency| host.handles(self.terms, dependency));
        let after = handles.fold(by_order, |after, handle| after | self.behind(handle));
        let touches = command
            .touches
            .iter()
            .filter_map(|touch| Some((self.conditions.region(touch, event, lap)?, touch)))
            .collect();
        let mut running = Running { id, event, lap, touches, bit, after, waits: Vec::new(), doubt: None, blamed: None };
        running.after |= self.meet(&running.touches, Some(&running), event, lap);
        // A copy into the memory behind a buffer brings the results back.
        for &(target, _) in running.touches.iter().filter(|(_, touch)| touch.mode == Mode::Write) {
            let is_behind = |(buffer, _): &(RegionId, &Touch)| host.regions[buffer.0].backing == Some(target);
            self.unreturned.retain(|writer| !writer.touches.iter().any(is_behind));
            self.forgotten.remove(&target);
        }
        if running.outdated(host).next().is_some() {
            if self.unreturned.len() == MOST_UNRETURNED
                && let Some(dropped) = self.unreturned.pop()
            {
                self.forgotten.extend(dropped.outdated(host));
            }
            self.unreturned.push(running.clone());
        }
        self.running.push(running);
    }

    fn wait(&mut self, target: Target, path: PathId) {
        let (terms, host) = (self.terms, self.host);
        if self.is_idle() {
            return;
        }
        let covered = match target {
            Target::Handle(handle) => host.handles(terms, handle).into_iter().fold(0, |all, it| all | self.behind(it)),
            Target::Queue(queue) => self.behind(Object::Queue(queue)),
            Target::Command(id) => self.behind(Object::Event(id)),
            Target::Buffers => self.select(|_, command| command.has_accessors),
            Target::Library => self.select(|_, command| host.may_be_library_queue(command.queue)),
            Target::Outside => self.select(|_, command| host.has_escaped(command.queue)),
            Target::Everything => u64::MAX,
        };
        if target == Target::Buffers {
            self.unreturned.clear();
            self.forgotten.clear();
        }
        let conditions = self.conditions;
        self.running.retain_mut(|running| {
            let is_covered = running.bit & covered != 0;
            running.waits.extend((is_covered && !running.waits.contains(&path)).then_some(path));
            let is_finished = is_covered && conditions.leads_to(running.event.path, path);
            if !is_finished && running.waits.len() > MOST_WAITS {
                let cause = coverage::Cause::Limit(Limit::MOST_WAITS);
                host.undecided(Rules::MISSING_WAIT, cause, host.commands[running.id.0].name);
            }
            !is_finished && running.waits.len() <= MOST_WAITS
        });
    }

    /// Marks the commands that an unseen call may wait for.
    fn pass_unseen(&mut self, call: &'h UnseenCall, path: PathId) {
        let (terms, host) = (self.terms, self.host);
        if self.running.iter().all(|running| running.doubt.is_some()) {
            return;
        }
        let handles = call.given.iter().flat_map(|&value| host.handles(terms, value));
        let given =
            handles.filter(|handle| *handle != Object::Unknown).fold(0, |all, handle| all | self.behind(handle));
        let holds = self.holders.of(terms, &call.given);
        let reached = self.select(|_, command| {
            call.reach == Reach::Everything
                || call.reach == Reach::Escaped && host.has_escaped(command.queue)
                || holds(command.queue)
        });
        drop(holds);
        for running in self.running.iter_mut().filter(|running| running.bit & (given | reached) != 0) {
            running.doubt = running.doubt.or(Some(call).filter(|_| !terms.exclusive(running.event.path, path)));
        }
    }

    /// Reports the running commands that these touches meet, and gives them.
    fn meet(
        &mut self,
        touches: &[(RegionId, &'h Touch)],
        user: Option<&Running>,
        event: &Event,
        lap: Option<Lap>,
    ) -> u64 {
        let (mut met, mut finding) = (0, None);
        for position in (0..self.running.len()).rev() {
            let Some((region, theirs, ours)) = self.clash(position, touches, user, event, lap) else { continue };
            if let Some(call) = self.running[position].doubt {
                self.host.undecided(Rules::MISSING_WAIT, call.cause, call.loc);
                self.running.remove(position);
                continue;
            }
            let running = self.running[position].clone();
            let at = match running.blamed.or(finding) {
                Some(at) => at,
                None => *finding.insert(self.open(&running, user, (region, ours), event)),
            };
            let loc = user.map_or(ours.loc, |user| action_of(self.command(user)));
            self.add(at, &running, theirs, (loc, event.call), lap);
            self.running[position].blamed = Some(at);
            met |= running.bit | running.after;
        }
        // The wait that the host lacks is likely one for the whole queue.
        if let (Some(at), None) = (finding, user) {
            let queues: Vec<_> =
                self.running.iter().filter(|it| it.bit & met != 0).map(|it| self.command(it).queue).collect();
            let host = self.host;
            for running in self.running.iter_mut().filter(|it| queues.contains(&host.commands[it.id.0].queue)) {
                running.blamed.get_or_insert(at);
            }
        }
        met
    }

    /// A touch of a running command, and one of `touches` that meets it in some run.
    fn clash(
        &mut self,
        position: usize,
        touches: &[(RegionId, &'h Touch)],
        user: Option<&Running>,
        event: &Event,
        lap: Option<Lap>,
    ) -> Option<(RegionId, &'h Touch, &'h Touch)> {
        let (host, conditions) = (self.host, self.conditions);
        let running = &self.running[position];
        if user.is_some_and(|user| user.after & running.bit != 0) || lap.is_some() && running.lap == lap {
            return None;
        }
        let conflicts = |theirs: &Touch, ours: &Touch| match (theirs.mode, ours.mode) {
            (Mode::Read, Mode::Read) | (Mode::Atomic, Mode::Atomic) => false,
            // A command that is repeated for timing stores the same values each time.
            (Mode::Write, Mode::Write) => user.is_none_or(|user| user.id != running.id),
            _ => true,
        };
        let pairs = running.touches.iter().flat_map(|theirs| touches.iter().map(move |ours| (theirs, ours)));
        let mut pairs = pairs
            .filter(|(theirs, ours)| theirs.0 == ours.0 && host.regions[ours.0.0].memory != Memory::Buffer)
            .map(|(theirs, ours)| (ours.0, theirs.1, ours.1))
            .filter(|(_, theirs, ours)| conflicts(theirs, ours))
            .peekable();
        pairs.peek().filter(|_| self.comparisons.spend(1))?;
        let path = running.event.path;
        let leaving = event.call.filter(|_| touches.iter().all(|(_, touch)| touch.mode == Mode::Expire));
        if !conditions.can_miss(&running.waits, path, event.path, leaving)
            || !conditions.are_compatible(path, event.path)
            || !lap.is_none_or(|lap| conditions.goes_round(path, lap))
        {
            return None;
        }
        let (earlier, later) = (Some(&host.commands[running.id.0]), user.map(|user| &host.commands[user.id.0]));
        pairs.find(|&(region, theirs, ours)| {
            let theirs = Toucher { touch: theirs, command: earlier, lap: running.lap };
            conditions.overlap(&host.regions[region.0], theirs, Toucher { touch: ours, command: later, lap })
        })
    }

    fn read_behind_buffer(&mut self, region: RegionId, touch: &'h Touch, event: &Event, lap: Option<Lap>) {
        let is_behind = |(buffer, stored): &&(RegionId, &Touch)| {
            self.host.regions[buffer.0].backing == Some(region) && stored.mode != Mode::Read && touch.mode == Mode::Read
        };
        let writer = self.unreturned.iter().enumerate().find_map(|(position, running)| {
            let stored = *running.touches.iter().find(is_behind)?;
            self.conditions.are_compatible(running.event.path, event.path).then_some((position, stored))
        });
        let Some((position, (buffer, stored))) = writer else {
            if touch.mode == Mode::Read && self.forgotten.contains(&region) {
                self.host.undecided(Rules::MISSING_WAIT, coverage::Cause::Limit(Limit::MOST_UNRETURNED), touch.loc);
            }
            return;
        };
        let running = self.unreturned[position].clone();
        let at = running.blamed.unwrap_or_else(|| self.open(&running, None, (region, touch), event));
        (self.found[at].cause, self.found[at].origin) = (Cause::Buffer, Some(self.host.regions[buffer.0].origin));
        self.unreturned[position].blamed = Some(at);
        self.add(at, &running, stored, (touch.loc, event.call), lap);
    }

    /// Starts a finding for a use that meets a running command, and gives its position.
    fn open(
        &mut self,
        running: &Running,
        user: Option<&Running>,
        (region, touch): (RegionId, &Touch),
        event: &Event,
    ) -> usize {
        let (terms, host, earlier) = (self.terms, self.host, self.command(running));
        let (cause, origin, trail) = match user.map(|user| self.command(user)) {
            None => {
                let origin = (touch.mode == Mode::Expire).then_some(host.regions[region.0].origin);
                (Cause::Host, origin, trail(terms, (touch.loc, event.call), running.event.call))
            }
            Some(later) => {
                let cause = if later.queue == earlier.queue { Cause::OutOfOrder } else { Cause::OtherQueue };
                let mut trail = trail(terms, (later.name, event.call), running.event.call);
                trail.extend(later.action);
                (cause(later.kind), host.queues[later.queue.0].origin, trail)
            }
        };
        let (name, commands, later) = (host.name(terms, region), Vec::new(), Vec::new());
        self.found.push(EarlyUse { cause, mode: touch.mode, name, trail, origin, commands, later });
        self.covered.push(0);
        self.found.len() - 1
    }

    fn may_await_host(&self, running: &Running) -> bool {
        let command = self.command(running);
        let polls = |(region, touch): &(RegionId, &Touch)| {
            touch.mode != Mode::Write
                && self.host.regions[region.0].memory != Memory::Device
                && (touch.mode == Mode::Atomic || self.signalled & running.bit != 0)
        };
        command.kind == Kind::HostTask
            || command.has_accessors
            || command.kind == Kind::Kernel && running.touches.iter().any(polls)
    }

    /// Lists a use, and the command that it meets, in the finding at a position.
    fn add(
        &mut self,
        at: usize,
        running: &Running,
        touch: &Touch,
        (loc, call): (Loc, Option<CallId>),
        lap: Option<Lap>,
    ) {
        let mut chain = self.running.iter().filter(|it| it.bit & (running.bit | running.after) != 0);
        let may_await_host = chain.any(|it| self.may_await_host(it));
        let (command, finding) = (self.command(running), &mut self.found[at]);
        if !finding.trail.contains(&loc) && !finding.later.contains(&loc) && finding.later.len() < MOST_EVIDENCE {
            finding.later.push(loc);
        }
        let mut trail = trail(self.terms, (command.name, running.event.call), call);
        trail.extend(command.action);
        if finding.commands.iter().any(|known| known.trail.last() == trail.last()) {
            return;
        }
        let is_covered = self.covered[at] & running.bit != 0;
        let surely_before = self.running.iter().filter(|earlier| {
            earlier.bit & running.after != 0
                && command.in_order == Some(true)
                && self.conditions.leads_to(earlier.event.path, running.event.path)
        });
        self.covered[at] |= surely_before.fold(0, |all, earlier| all | earlier.bit);
        finding.commands.push(Unfinished {
            kind: command.kind,
            writes: touch.mode != Mode::Read,
            trail,
            access: matches!(command.kind, Kind::Kernel | Kind::HostTask).then_some(touch.loc),
            is_earlier_iteration: lap.is_some(),
            is_covered,
            wait_site: command.wait_site,
            may_await_host,
        });
    }
}
