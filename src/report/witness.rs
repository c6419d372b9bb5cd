//! A witness as JSON, as a line for people, and in full for developers.

use serde_json::{Value, json};

use super::Report;
use super::text::printable;
use crate::advisory::Advisory;
use crate::lints::wording;
use crate::witness::{Extents, Input, Witness};

pub fn json(report: &Report, witness: &Witness) -> Value {
    let input = |input: &Input| {
        let place = report.place(input.span);
        json!({ "name": input.name.as_str(), "value": input.value, "path": place.path, "line": place.start.line })
    };
    let range = |extents: &Extents| extents.iter().any(Option::is_some).then(|| json!(extents));
    let group = witness.work_items.first().map(|first| &first.group).filter(|group| !group.is_empty());
    let mut value = json!({
        "inputs": witness.inputs.iter().map(input).collect::<Value>(),
        "global": range(&witness.global),
        "local": range(&witness.local),
        "sub_group_size": witness.sub_group_size,
        "group": group,
        "work_items": witness.work_items.iter().map(|item| json!(item.id)).collect::<Value>(),
    });
    if let Some(other) = witness.work_items.iter().find(|item| group.is_some_and(|group| item.group != *group)) {
        value["other_group"] = json!(other.group);
    }
    value
}

/// "`n` = 1000, a range of 1024 and work-groups of 256, in work-group 3", unless the message has said so.
pub fn conditions(advisory: &Advisory) -> Option<String> {
    let witness = advisory.witness.as_ref()?;
    let conditions = wording::list(witness.conditions(), "and");
    let group = witness.work_items.first().filter(|first| first.group.iter().any(|&id| id != 0));
    let group = group.map(|first| format!(", in work-group {}", crate::witness::coordinates(&first.group)));
    let is_given = |condition: String| advisory.message.contains(&condition.replace('`', ""));
    let is_said = advisory.message.contains(&conditions)
        || witness.global.is_empty() && witness.conditions().into_iter().all(is_given);
    (!is_said).then(|| conditions + &group.unwrap_or_default())
}

pub fn dump(report: &Report) -> String {
    let entry = |advisory: &Advisory| {
        let (witness, place) = (advisory.witness.as_ref()?, report.place(advisory.primary.span));
        let kernel = report.kernel_of(advisory).map_or("?", |kernel| kernel.name.as_str());
        let mut lines = vec![format!("{}:{} {} in {kernel}", place.path, place.start.line, advisory.rule)];
        let fields = json(report, witness);
        lines.extend(fields.as_object()?.iter().map(|(field, value)| format!("  {field} {value}")));
        lines.extend(witness.marked.iter().map(|marked| format!("  {:?} {:?}", marked.part, marked.members)));
        Some(lines)
    };
    report.outcome.advisories.iter().filter_map(entry).flatten().map(|line| printable(&line) + "\n").collect()
}
