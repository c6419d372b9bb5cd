//! USM that is used, or freed again, after it was freed.

use super::conditions::{Conditions, Lap, Step};
use super::{Named, action_of, named, trail};
use crate::ir::host::{Action, Event, Kind, Mode, RegionId, Target, Touch};
use crate::source::Loc;

#[derive(Clone, Debug)]
pub struct StaleUse {
    pub memory: Named,
    pub mode: Mode,
    /// `None` for the host.
    pub command: Option<Kind>,
    /// The calls that lead to the use, then the use. Likewise for the free.
    pub trail: Vec<Loc>,
    pub freed: Vec<Loc>,
    /// Where a kernel or a host task touches the memory.
    pub access: Option<Loc>,
    pub is_earlier_iteration: bool,
}

struct Freed<'h> {
    region: RegionId,
    event: &'h Event,
    loc: Loc,
    /// An unseen call follows on its branch, and may never return.
    may_have_left: bool,
}

pub fn stale_uses<'h>(conditions: Conditions<'h>, run: &[Step<'h>]) -> Vec<StaleUse> {
    let Conditions { terms, host } = conditions;
    let (mut freed, mut found): (Vec<Freed>, _) = (Vec::new(), Vec::new());
    for &(event, lap) in run {
        let (touches, command): (&[Touch], _) = match &event.action {
            Action::Free(touch, _) | Action::Use(touch) => (std::slice::from_ref(touch), None),
            Action::Submit(id) => (&host.commands[id.0].touches, Some(&host.commands[id.0])),
            &Action::Unseen(call) => {
                // It may allocate anew, and put that where the program keeps the pointer.
                let is_given =
                    |region| host.unseen[call].given.iter().any(|&it| host.region(terms, it, None) == Some(region));
                freed.retain(|it| !host.regions[it.region.0].has_escaped && !is_given(it.region));
                freed.iter_mut().for_each(|it| it.may_have_left |= terms.passes(event.path, it.event.path));
                continue;
            }
            Action::Abort => {
                freed.retain(|it| !conditions.leads_to(it.event.path, event.path));
                continue;
            }
            Action::Wait(Target::Everything, _) => {
                freed.clear();
                continue;
            }
            _ => continue,
        };
        // Only USM counts as freed here. A `Use` frees heap memory, and a host task frees at some later time.
        let frees = matches!(event.action, Action::Free(..)) || command.is_some_and(|it| it.kind != Kind::HostTask);
        for touch in touches.iter().filter(|touch| touch.mode != Mode::Expire) {
            let is_free = frees && touch.mode == Mode::Free;
            let Some(region) =
                (is_free || !freed.is_empty()).then(|| sure_region(conditions, touch, event, lap)).flatten()
            else {
                continue;
            };
            if let Some(position) =
                freed.iter().position(|it| it.region == region && follows(conditions, it, event, lap))
            {
                let free = freed.remove(position);
                let runs_code = command.is_some_and(|it| matches!(it.kind, Kind::Kernel | Kind::HostTask));
                found.push(StaleUse {
                    memory: named(terms, host, region),
                    mode: touch.mode,
                    command: command.map(|command| command.kind),
                    trail: trail(terms, (command.map_or(touch.loc, action_of), event.call), free.event.call),
                    freed: trail(terms, (free.loc, free.event.call), event.call),
                    access: runs_code.then_some(touch.loc),
                    is_earlier_iteration: lap.is_some(),
                });
            } else if is_free && lap.is_none() {
                freed.push(Freed { region, event, loc: command.map_or(touch.loc, action_of), may_have_left: false });
            }
        }
    }
    found
}

fn sure_region(conditions: Conditions, touch: &Touch, event: &Event, lap: Option<Lap>) -> Option<RegionId> {
    let region = conditions.host.sure_region(conditions.terms, touch.address)?;
    (conditions.region(touch, event, lap) == Some(region)).then_some(region)
}

/// Whether some run surely comes to an event after a free.
fn follows(conditions: Conditions, free: &Freed, event: &Event, lap: Option<Lap>) -> bool {
    let Conditions { terms, host } = conditions;
    let (freed, used) = (free.event.path, event.path);
    // The next iteration may read another pointer from where the program keeps this one.
    let may_be_replaced = lap.is_some() && host.regions[free.region.0].has_escaped;
    (conditions.leads_to(used, freed) && !terms.exclusive(used, freed)
        || !free.may_have_left && (conditions.implies(used, freed) || terms.passes(freed, used)))
        && !may_be_replaced
        && lap.is_none_or(|lap| conditions.goes_round(freed, lap))
}
