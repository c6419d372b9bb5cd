//! How each use of dpct can be written in standard SYCL.
//!
//! A walk over each unit proposes [`Rewrite`]s. Which of them can be made depends on the whole program, since all of
//! it must share one queue, so [`Plan`] decides that once the units are merged.

mod call;
mod device_code;
mod devices;
mod dim3;
mod dim3_fields;
mod effects;
mod globals;
mod includes;
mod linkage;
mod memory;
mod mentions;
mod plan;
mod programs;
mod render;
mod rewrite;
mod sets;
mod sites;
mod spellings;
mod streams;
mod supply;
mod support;
mod symbols;
mod types;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use super::written::Files;
use crate::checks::Input;
use crate::checks::source::names::{HelperKind, Names};
use crate::preprocess::Include;
use crate::sema::{Entity, Index, ScopeId};
use crate::source::{FileId, Span, Symbol};
pub use plan::{Offer, Plan};
use rewrite::{Group, Obstacle, Reason, Rewrite};

const CONTESTED: Reason = "two builds, or two expansions of a macro, need different edits there";

/// A translation unit in one configuration.
#[derive(Clone, Debug, Default)]
struct Unit {
    /// The main file comes first.
    files: Vec<FileId>,
    defines: Vec<Symbol>,
    /// Functions that it calls and only declares.
    imports: Vec<Symbol>,
    uses_dpct: bool,
    /// Only if it uses dpct.
    includes: Vec<Include>,
    /// Where a support function would come before every use of dpct.
    sites: Vec<Span>,
    /// `DPCT_PROFILING_ENABLED` is defined.
    profiles: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Migration {
    units: Vec<Unit>,
    rewrites: BTreeMap<Span, Rewrite>,
    /// The start of each name that some unit or expansion could not rewrite, and why not, if others like it can be.
    refused: BTreeSet<(Span, Option<Reason>)>,
    obstacles: BTreeSet<Obstacle>,
    /// Waits for all of a device's queues, each with the variable whose queue its rewrite waits for as well.
    device_waits: BTreeSet<(Span, Option<Symbol>)>,
    /// Groups that must go when the queue of the program at that place does.
    with_queue: BTreeSet<(Span, Group)>,
    /// Places that work on a device other than the default one.
    selections: BTreeSet<Span>,
}

impl Migration {
    pub fn merge(&mut self, other: Migration) {
        self.units.extend(other.units);
        other.rewrites.into_values().for_each(|rewrite| self.add(rewrite));
        self.device_waits.extend(other.device_waits);
        self.refused.extend(other.refused);
        self.obstacles.extend(other.obstacles);
        self.with_queue.extend(other.with_queue);
        self.selections.extend(other.selections);
    }

    pub fn of(input: &Input, index: &Index, global: ScopeId, names: &Names) -> Migration {
        let mut migration = Migration::default();
        let Some(mut unit) = input.wants_fixes.then(|| Unit::of(input, index, names)).flatten() else {
            return migration;
        };
        // A project's own copy of the library may do something else under the same names.
        let has_own_copy = matches!(index.declared(global, "dpct".into()), [Entity::Namespace(_), ..]);
        if unit.uses_dpct && has_own_copy {
            migration.refused.extend(names.dpct_uses().map(|loc| (loc.spelling.head(), None)));
        } else if unit.uses_dpct {
            let files = Files::new(input.sources);
            let includes = names.helpers().filter(|(_, found)| found.kind == HelperKind::Include);
            unit.sites = sites::of_unit(input, &includes.map(|(loc, _)| loc.site).collect::<Vec<_>>(), &files);
            migration = walk::walk(input, index, global, names, &files, &mut unit);
            files.keep_for_next_unit();
        }
        migration.units.push(unit);
        migration
    }

    fn add(&mut self, rewrite: Rewrite) {
        let known = self.rewrites.entry(rewrite.span).or_insert_with(|| rewrite.clone()).clone();
        if known != rewrite {
            self.obstruct(known.span, known.group, CONTESTED);
            self.obstruct(rewrite.span, rewrite.group, CONTESTED);
        }
    }

    fn obstruct(&mut self, place: Span, group: Group, reason: Reason) {
        self.obstacles.insert(Obstacle { place, group, reason });
    }

    /// `None` if the name that starts here was not refused.
    fn refusal(&self, place: Span) -> Option<Option<Reason>> {
        self.refused.range((place, None)..).take_while(|(other, _)| *other == place).last().map(|(_, reason)| *reason)
    }
}

impl Unit {
    fn of(input: &Input, index: &Index, names: &Names) -> Option<Unit> {
        let includes = &input.trivia.includes;
        let main = includes.first().map(|include| include.span).or(input.tokens.last().map(|token| token.loc.site))?;
        let mut files = Vec::from_iter(input.trivia.with_included(includes.iter().map(|include| include.span.file)));
        files.retain(|&file| file != main.file);
        files.insert(0, main.file);
        let defined = index.functions().iter().filter(|(function, _)| function.body.is_some());
        let uses_dpct = names.dpct_uses().next().is_some();
        Some(Unit {
            files,
            defines: defined.map(|(function, _)| function.name.unqualified()).collect(),
            uses_dpct,
            includes: if uses_dpct { includes.clone() } else { Vec::new() },
            profiles: input.trivia.macro_names.contains(&"DPCT_PROFILING_ENABLED".into()),
            ..Unit::default()
        })
    }

    fn has_main(&self) -> bool {
        self.defines.contains(&"main".into())
    }
}
