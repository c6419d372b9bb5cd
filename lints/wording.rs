//! Phrases and labels that the rules about kernels share.

use crate::advisory::Advisory;
use crate::api::devices::{DEVICES, Device};
use crate::checks::kernel::convergence::{Origin, Site, Source};
use crate::checks::kernel::memory::{Actor, Element, Race};
use crate::checks::kernel::width::Note;
use crate::ir::kernel::Entry;
use crate::ir::term::Scope;
use crate::solve::Affected;
use crate::source::Loc;
use crate::witness::{Input, Witness, coordinates};

/// "a", "a or b", "a, b or c".
pub fn list(items: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} {conjunction} {last}", earlier.join(", ")),
        _ => items.concat(),
    }
}

pub fn devices(devices: &[&Device]) -> String {
    let is_intel_gpu = |device: &Device| device.name.starts_with("intel") && !device.splits_rows;
    let together = devices.iter().filter(|device| is_intel_gpu(device)).count()
        == DEVICES.iter().filter(|device| is_intel_gpu(device)).count();
    let mut titles: Vec<&str> = devices
        .iter()
        .map(|device| if together && is_intel_gpu(device) { "Intel GPUs" } else { device.title })
        .collect();
    titles.dedup();
    list(titles, "and")
}

/// "512 on Intel Xe-LP; 1024 on NVIDIA".
pub fn limits(on: &[&Device], limit_of: fn(&Device) -> i64, written: fn(i64) -> String) -> String {
    let mut limits: Vec<i64> = on.iter().map(|device| limit_of(device)).collect();
    limits.sort_unstable();
    limits.dedup();
    let limit = |limit: i64| {
        let with_it: Vec<_> = on.iter().copied().filter(|device| limit_of(device) == limit).collect();
        format!("{} on {}", written(limit), devices(&with_it))
    };
    limits.into_iter().map(limit).collect::<Vec<_>>().join("; ")
}

/// "size 8 or 16 (Intel CPUs and Intel GPUs)".
pub fn affected(Affected { sizes, devices: on }: &Affected) -> String {
    let on = if on.is_empty() { String::new() } else { format!(" ({})", devices(on)) };
    format!("size {}{on}", list(sizes, "or"))
}

pub fn group(scope: Scope) -> &'static str {
    if scope == Scope::WorkGroup { "work-group" } else { "sub-group" }
}

/// A group's name where a message first gives it, with CUDA's word for a sub-group.
pub fn glossed_group(scope: Scope) -> &'static str {
    if scope == Scope::WorkGroup { "work-group" } else { "sub-group (warp)" }
}

/// ", for example when `n` is 1001", if a fault depends on inputs that have names.
pub fn example(inputs: &[Input]) -> String {
    const MOST: usize = 3;
    let values = list(inputs.iter().take(MOST).map(|Input { name, value, .. }| format!("`{name}` is {value}")), "and");
    if inputs.is_empty() { values } else { format!(", for example when {values}") }
}

/// " at size 64 (AMD CDNA)", when a fault shows at only some sizes, and then its inputs.
pub fn only_at(site: &Site) -> String {
    let gloss = if site.scope == Scope::WorkGroup { " (warp)" } else { "" };
    site.only_at.as_ref().map_or_else(String::new, |places| format!(" at sub-group{gloss} {}", affected(places)))
        + &example(&site.witness.inputs)
}

/// Tells how a value comes to vary, from its source to the last variable that holds it.
pub fn relate_origin(advisory: &mut Advisory, origin: &Origin) {
    let per = if matches!(origin.source, Some((Source::SubGroupId, _))) { "sub-group" } else { "work-item" };
    if let Some((source, loc)) = origin.source {
        let what = match source {
            Source::WorkItemId | Source::SubGroupId => "this id",
            Source::Atomic => "the result of this atomic",
            Source::Collective => "the result of this collective",
        };
        advisory.relate(loc, format!("{what} differs per {per}"));
    }
    let is_beside_source = |loc: Loc| origin.source.is_some_and(|(_, source)| loc.site.contains(source.site));
    for variable in origin
        .variables
        .iter()
        .filter(|variable| !is_beside_source(variable.loc))
        .rev()
        .take(3)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        advisory.relate(variable.loc, format!("so `{}` varies", variable.name));
    }
}

pub fn relate_calls<'a>(advisory: &mut Advisory, calls: impl IntoIterator<Item = &'a Loc>) {
    calls.into_iter().for_each(|&call| advisory.relate(call, "through this call"));
}

pub fn relate_launch(advisory: &mut Advisory, entry: Entry) {
    if let Entry::Launch { call, .. } = entry {
        advisory.relate(call, "launched here");
    }
}

pub fn relate_notes(advisory: &mut Advisory, notes: &[Note]) {
    for note in notes {
        let (loc, message) = match *note {
            Note::Definition(span) if advisory.primary.span.contains(span) => continue,
            Note::Definition(span) => (Loc::plain(span), "it rests on this constant"),
            Note::Arithmetic(loc) => (loc, "this takes the width for granted"),
            Note::Loop(loc) => (loc, "this loop counts on the width"),
            Note::Collective(loc) => (loc, "this spans only the real sub-group"),
            Note::Call(loc) => (loc, "reached through this call"),
            Note::Store(loc) => (loc, "written here"),
            Note::Load(loc) => (loc, "read here"),
            Note::Index(loc) => (loc, "each sub-group takes one index, however wide it is"),
            Note::DeviceSize(loc) => (loc, "the device lists what it offers, not what the kernel gets"),
            Note::Scratch(loc) => (loc, "the memory is sized here"),
            Note::Shape(loc) => (loc, "the work-group is sized here"),
            Note::Pin(loc) => (loc, "the size is pinned here"),
        };
        match note {
            Note::Definition(_) | Note::Shape(_) => advisory.relate_number(loc, message),
            _ => advisory.relate(loc, message),
        }
    }
}

pub fn verb(touch: &Actor) -> &'static str {
    if touch.is_store { "writes" } else { "reads" }
}

pub fn touch(touch: &Actor) -> String {
    format!("work-item {} {} it here", touch.member, verb(touch))
}

/// A work-item by its global id.
pub fn work_item(actor: &Actor) -> String {
    format!("work-item {}", coordinates(&actor.id))
}

/// "`tile[3][16]`".
pub fn element(Element { name, indices }: &Element) -> String {
    let indices: String = indices.iter().map(|index| format!("[{index}]")).collect();
    match name {
        Some(name) if indices.is_empty() => format!("`*{name}`"),
        Some(name) => format!("`{name}{indices}`"),
        None => "a place in memory".to_owned(),
    }
}

/// " (with `n` = 1027, a range of 1280 and work-groups of 256)".
pub fn inputs(witness: &Witness) -> String {
    let parts = witness.conditions();
    if parts.is_empty() { String::new() } else { format!(" (with {})", list(parts, "and")) }
}

/// "work-item 0 reads `tile[16]` while work-item 16 writes it".
pub fn conflict(Race { earlier, later, element: place, .. }: &Race) -> String {
    let place = element(place);
    format!(
        "work-item {} {} {place} while work-item {} {} it",
        later.member,
        verb(later),
        earlier.member,
        verb(earlier)
    )
}

pub fn relate_race(advisory: &mut Advisory, race: &Race) {
    advisory.relate(race.earlier.loc, touch(&race.earlier));
    race.fence.into_iter().for_each(|fence| advisory.relate(fence, "this fence waits for nobody"));
    race.sub_group_barrier
        .into_iter()
        .for_each(|(barrier, _)| advisory.relate(barrier, "this waits only for one sub-group"));
    race.round_loop.into_iter().for_each(|header| advisory.relate(header, "one is an iteration ahead of the other"));
    advisory.relate(race.later.loc, touch(&race.later));
    relate_calls(advisory, race.earlier.calls.iter().chain(&race.later.calls));
    advisory.relate(race.memory, "the memory that they share");
}
