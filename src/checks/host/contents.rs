//! Follows what whole allocations hold: nothing yet, or a kernel's results that nobody has read.
//!
//! Any store counts for the whole allocation, and so does code that may have made one.

use super::conditions::Conditions;
use super::reads::Footprint;
use super::{Named, action_of, named, trail};
use crate::api::host::Memory;
use crate::coverage::{Cause, Rules};
use crate::ir::host::{Action, Command, Event, Kind, Mode, Reach, Region, RegionId, Target, Touch, UnseenCall};
use crate::ir::kernel::Kernel;
use crate::ir::term::CallId;
use crate::source::Loc;
use crate::witness::Witness;

#[derive(Clone, Debug)]
pub struct BlankRead {
    pub memory: Named,
    pub kind: Kind,
    /// The read is part of an atomic update or a reduction.
    pub accumulates: bool,
    /// The accessor that threw the contents away.
    pub discarded: Option<Loc>,
    /// The calls that lead to the read, then the read.
    pub trail: Vec<Loc>,
    pub command: Loc,
    /// The position of the kernel that reads among its root's, and a run of it.
    pub(super) kernel: Option<usize>,
    pub witness: Option<Witness>,
}

#[derive(Clone, Debug)]
pub struct BackwardCopy {
    pub device: Named,
    /// It overwrites a kernel's results. If not, it reads memory that it should have filled.
    pub overwrites: bool,
    /// The calls that lead to the copy, then the copy.
    pub trail: Vec<Loc>,
    pub kernel: Loc,
}

#[derive(Clone, Copy)]
enum Contents {
    Blank,
    /// Nothing in sight wrote it, but this may have.
    Doubtful(Cause, Loc),
    /// The kernel that is launched here wrote it, and nothing has read it since.
    Unread(Loc),
    Written,
}

/// A finding that later events confirm or clear.
enum Suspect<'h> {
    /// A copy of blank memory to this place on the host, which matters if the host reads it.
    Download(&'h Command, &'h Event, RegionId),
    /// A copy over this kernel's results, which is no reset if nothing uses the memory again.
    Overwrite(&'h Command, &'h Event, Loc),
}

/// A kernel's read of blank memory. It is harmless if what comes of it is overwritten or freed unread, as after a warm-up.
struct Taint {
    read: BlankRead,
    source: RegionId,
    /// The memory that holds what was computed from it.
    results: Vec<RegionId>,
    has_mattered: bool,
    /// It may come only in a later iteration, so a store further down in the loop clears it.
    is_tentative: bool,
}

struct Follower<'h> {
    conditions: Conditions<'h>,
    contents: Vec<Contents>,
    suspects: Vec<(RegionId, Suspect<'h>)>,
    taints: Vec<Taint>,
    loops: usize,
    reads: Vec<BlankRead>,
    backward: Vec<BackwardCopy>,
}

pub fn examine(conditions: Conditions, kernels: &[Kernel]) -> (Vec<BlankRead>, Vec<BackwardCopy>) {
    let host = conditions.host;
    let discards = |command: &Command| command.accessors.iter().any(|it| it.mode.is_some_and(|mode| mode.discards));
    if !host.regions.iter().any(|region| region.starts_blank) && !host.commands.iter().any(discards) {
        return Default::default();
    }
    let contents = vec![Contents::Written; host.regions.len()];
    let (suspects, taints, reads, backward) = Default::default();
    let mut follower = Follower { conditions, contents, suspects, taints, loops: 0, reads, backward };
    host.events.iter().for_each(|event| follower.follow(event, kernels));
    follower.confirm(|region, suspect| !region.has_escaped && matches!(suspect, Suspect::Overwrite(..)));
    let lasting = follower.taints.into_iter().filter(|taint| taint.has_mattered || !taint.results.is_empty());
    follower.reads.extend(lasting.map(|taint| taint.read));
    (follower.reads, follower.backward)
}

impl<'h> Follower<'h> {
    fn follow(&mut self, event: &'h Event, kernels: &[Kernel]) {
        let Conditions { terms, host } = self.conditions;
        match &event.action {
            &Action::Allocate(id) if host.regions[id.0].starts_blank => self.contents[id.0] = Contents::Blank,
            Action::Enter(..) => self.loops += 1,
            Action::Leave(_) => {
                self.loops -= 1;
                self.taints.iter_mut().for_each(|taint| taint.is_tentative &= self.loops > 0);
            }
            Action::Submit(id) => match &host.commands[id.0] {
                command if let Some(kernel) = command.kernel => self.launch(command, &kernels[kernel], event),
                command => self.transfer(command, event),
            },
            Action::Use(touch) | Action::Pass(touch) => match host.region(terms, touch.address, None) {
                Some(region) if matches!(touch.mode, Mode::Read | Mode::Write | Mode::Atomic) => {
                    self.use_on_host(region, touch.mode)
                }
                Some(_) => {}
                None => self.lose(|region| region.memory == Memory::Shared, None),
            },
            Action::Free(touch, _) if let Some(freed) = host.sure_region(terms, touch.address) => {
                let start = host.regions[freed.0].start;
                self.clear(freed);
                self.confirm(|region, suspect| region.start == start && matches!(suspect, Suspect::Overwrite(..)));
            }
            Action::Acquire(accessor) => self.observe(accessor.buffer),
            &Action::Unseen(call) => self.pass_unseen(&host.unseen[call]),
            Action::Wait(Target::Buffers, _) => self.lose(|region| region.memory == Memory::Buffer, None),
            Action::Wait(Target::Everything, _) => self.lose(|_| true, None),
            _ => {}
        }
    }

    fn region_of(&self, touch: &Touch) -> Option<RegionId> {
        self.conditions.host.region(self.conditions.terms, touch.address, None)
    }

    fn named(&self, region: RegionId) -> Named {
        named(self.conditions.terms, self.conditions.host, region)
    }

    fn trail(&self, loc: Loc, call: Option<CallId>) -> Vec<Loc> {
        trail(self.conditions.terms, (loc, call), None)
    }

    /// Reports the suspects that `is_sure` accepts.
    fn confirm(&mut self, is_sure: impl Fn(&Region, &Suspect) -> bool) {
        let regions = &self.conditions.host.regions;
        let sure: Vec<_> =
            self.suspects.extract_if(.., |(region, suspect)| is_sure(&regions[region.0], suspect)).collect();
        for (region, suspect) in sure {
            match suspect {
                Suspect::Download(copy, event, _) => {
                    let (memory, command) = (self.named(region), action_of(copy));
                    let trail = self.trail(command, event.call);
                    self.reads.push(BlankRead {
                        memory,
                        kind: Kind::Copy,
                        accumulates: false,
                        discarded: None,
                        trail,
                        command,
                        kernel: None,
                        witness: None,
                    });
                }
                Suspect::Overwrite(copy, event, kernel) => {
                    let trail = self.trail(action_of(copy), event.call);
                    self.backward.push(BackwardCopy { device: self.named(region), overwrites: true, trail, kernel });
                }
            }
        }
    }

    /// Notes that a region is overwritten or freed.
    fn clear(&mut self, region: RegionId) {
        self.taints.iter_mut().for_each(|taint| taint.results.retain(|result| *result != region));
    }

    /// Notes that what a region holds leaves the kernels.
    fn observe(&mut self, region: RegionId) {
        self.taints.iter_mut().for_each(|taint| taint.has_mattered |= taint.results.contains(&region));
    }

    fn write(&mut self, region: RegionId, contents: Contents) {
        self.taints.retain(|taint| !taint.is_tentative || taint.source != region);
        self.contents[region.0] = contents;
        self.suspects.retain(|(about, suspect)| match suspect {
            Suspect::Download(.., target) => *target != region,
            _ => *about != region,
        });
    }

    fn read(&mut self, region: RegionId) {
        if let Contents::Unread(_) = self.contents[region.0] {
            self.contents[region.0] = Contents::Written;
        }
        self.suspects.retain(|(about, suspect)| *about != region || !matches!(suspect, Suspect::Overwrite(..)));
        self.confirm(|_, suspect| matches!(suspect, Suspect::Download(.., target) if *target == region));
    }

    /// Gives up on the regions that something out of sight may have read or written.
    fn lose(&mut self, may_reach: impl Fn(&Region) -> bool, doubt: Option<(Cause, Loc)>) {
        let regions = &self.conditions.host.regions;
        self.taints.retain(|taint| !taint.is_tentative || !may_reach(&regions[taint.source.0]));
        for (contents, _) in self.contents.iter_mut().zip(regions).filter(|(_, region)| may_reach(region)) {
            *contents = match (*contents, doubt) {
                (Contents::Blank, Some((cause, loc))) | (Contents::Doubtful(cause, loc), Some(_)) => {
                    Contents::Doubtful(cause, loc)
                }
                _ => Contents::Written,
            };
        }
        self.suspects
            .retain(|(region, suspect)| matches!(suspect, Suspect::Download(..)) || !may_reach(&regions[region.0]));
    }

    /// The host reads an element that it passes by reference, too, so any use may be what fills shared memory.
    fn use_on_host(&mut self, region: RegionId, mode: Mode) {
        if mode == Mode::Read {
            self.observe(region);
            self.read(region);
        }
        if mode != Mode::Read || self.conditions.host.regions[region.0].memory == Memory::Shared {
            self.write(region, Contents::Written);
        }
    }

    fn pass_unseen(&mut self, call: &UnseenCall) {
        let Conditions { terms, host } = self.conditions;
        for term in terms.reachable(call.given.iter().copied(), |term| terms[term].constant.is_none()) {
            // An element may be passed by reference.
            let is_its_start =
                |region: &Region| host.origins(terms.key(term)).skip(1).any(|key| terms.key(region.start) == Some(key));
            if terms.key(term).is_some() {
                self.lose(|region| region.memory == Memory::Shared && is_its_start(region), None);
            }
            if let Some(region) = host.region_of(terms, term) {
                self.observe(region);
                self.read(region);
                self.write(region, Contents::Written);
            }
        }
        self.lose(|region| region.has_escaped || call.reach == Reach::Everything, Some((call.cause, call.loc)));
    }

    /// Whether a region is blank for a command that reads it.
    fn is_blank(&self, region: RegionId) -> bool {
        if let Contents::Doubtful(cause, loc) = self.contents[region.0] {
            self.conditions.host.undecided(Rules::UNINITIALISED_MEMORY, cause, loc);
        }
        matches!(self.contents[region.0], Contents::Blank)
    }

    /// Applies what a command writes. Memory that was not allocated in sight may be another name for some that was.
    fn write_from(&mut self, region: RegionId, contents: Contents) {
        let Conditions { terms, host } = self.conditions;
        if host.regions[region.0].memory == Memory::Unknown {
            let is_given = host.is_given(terms, host.regions[region.0].start);
            self.lose(|other| other.has_escaped || !is_given, None);
        }
        self.write(region, contents);
    }

    fn transfer(&mut self, command: &'h Command, event: &'h Event) {
        let Conditions { terms, host } = self.conditions;
        let sure = |touch: &Touch| host.sure_region(terms, touch.address);
        let is_on_host =
            |region: RegionId| matches!(host.regions[region.0].memory, Memory::Heap | Memory::Stack | Memory::Shared);
        let mut suspect = None;
        if let (Kind::Copy, [source, target]) = (command.kind, &command.touches[..])
            && let (Some(source), Some(target)) = (sure(source), sure(target))
        {
            suspect = match self.contents[target.0] {
                _ if !is_on_host(source) && is_on_host(target) && self.is_blank(source) => {
                    Some((source, Suspect::Download(command, event, target)))
                }
                Contents::Unread(kernel) if is_on_host(source) && !is_on_host(target) => {
                    Some((target, Suspect::Overwrite(command, event, kernel)))
                }
                _ => None,
            };
        }
        for touch in command.touches.iter().filter(|touch| touch.mode != Mode::Free) {
            match (self.region_of(touch).filter(|_| sure(touch).is_some()), touch.mode) {
                (None, _) => self.lose(|_| true, None),
                (Some(region), Mode::Read) => {
                    self.observe(region);
                    self.read(region);
                }
                (Some(region), _) => {
                    self.clear(region);
                    self.write_from(region, Contents::Written);
                }
            }
        }
        if command.is_opaque {
            self.lose(|_| true, None);
        }
        // In a loop, the next iteration may be what uses the memory.
        self.suspects.extend(suspect.filter(|_| self.loops == 0));
    }

    fn launch(&mut self, command: &'h Command, kernel: &Kernel, event: &'h Event) {
        let Conditions { terms, host } = self.conditions;
        let Footprint { usages, reads_anywhere, writes_anywhere } = self.conditions.footprint(kernel);
        let is_hidden = |region: RegionId| writes_anywhere || command.is_opaque || command.exposed.contains(&region);
        let mut found = Vec::new();
        for usage in usages.iter().filter(|usage| usage.first_read.is_some() && !is_hidden(usage.region)) {
            let mut accessors = command.accessors.iter().filter(|accessor| accessor.buffer == usage.region).peekable();
            let discarded = accessors
                .peek()
                .map(|first| first.loc)
                .filter(|_| accessors.all(|it| it.mode.is_some_and(|mode| mode.discards)));
            if (discarded.is_some() || self.is_blank(usage.region))
                && let Some(read) = self.conditions.reads_first(kernel, usage)
            {
                found.push((usage.region, read.loc, read.call, read.path, read.stored.is_some(), discarded));
            }
        }
        for result in command.accumulates.iter().filter(|_| !command.is_opaque) {
            let region = host.sure_region(terms, result.address).filter(|&region| self.is_blank(region));
            found.extend(region.map(|region| (region, result.loc, event.call, event.path, true, None)));
        }
        // A reduction's result is among the touches, and is no access of the kernel's.
        let results = command.touches.iter().filter(|touch| touch.mode != Mode::Read);
        let results: Vec<RegionId> = results.filter_map(|touch| self.region_of(touch)).collect();
        for taint in &mut self.taints {
            let is_read = |region: &RegionId| usages.iter().any(|usage| usage.region == *region && usage.reads);
            let spreads = taint.results.iter().any(is_read);
            taint.results.retain(|region| !results.contains(region));
            taint.results.extend(results.iter().filter(|_| spreads));
        }
        let mut taints = Vec::new();
        for (region, loc, call, path, accumulates, discarded) in found {
            let download =
                self.suspects.iter().position(|(about, it)| *about == region && matches!(it, Suspect::Download(..)));
            if let Some((_, Suspect::Download(copy, event, _))) =
                download.map(|position| self.suspects.remove(position))
            {
                let trail = self.trail(action_of(copy), event.call);
                self.backward.push(BackwardCopy {
                    device: self.named(region),
                    overwrites: false,
                    trail,
                    kernel: action_of(command),
                });
                self.contents[region.0] = Contents::Written;
                continue;
            }
            let (memory, trail) = (self.named(region), trail(terms, (loc, call), kernel.call));
            let read = BlankRead {
                memory,
                kind: Kind::Kernel,
                accumulates,
                discarded,
                trail,
                command: action_of(command),
                kernel: command.kernel,
                witness: None,
            };
            // A store further down in a loop comes too late for the first iteration.
            let is_first =
                self.loops == 0 || discarded.is_some() || self.conditions.is_in_first_iteration(kernel, path);
            // The caller, or the host data behind a buffer, may get the results.
            let has_mattered = results.iter().any(|region| !host.regions[region.0].starts_blank);
            taints.push(Taint {
                read,
                source: region,
                results: results.clone(),
                has_mattered,
                is_tentative: !is_first,
            });
            self.contents[region.0] = Contents::Written;
        }
        usages.iter().filter(|usage| usage.reads).for_each(|usage| self.read(usage.region));
        for usage in usages.iter().filter(|usage| usage.writes) {
            self.write_from(usage.region, Contents::Unread(action_of(command)));
        }
        let results = results.into_iter().filter(|region| usages.iter().all(|usage| usage.region != *region));
        results.chain(command.exposed.iter().copied()).for_each(|region| self.write_from(region, Contents::Written));
        if writes_anywhere || command.is_opaque {
            self.lose(|_| true, None);
        } else if reads_anywhere
            || usages.iter().any(|usage| usage.reads && host.regions[usage.region.0].memory == Memory::Unknown)
        {
            (0..self.contents.len())
                .filter(|&at| host.regions[at].memory == Memory::Device)
                .for_each(|at| self.read(RegionId(at)));
        }
        self.taints.extend(taints);
    }
}
