//! Decides, program by program, which groups of rewrites can be made, and turns each into a fix.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::{self, Mentions};
use super::programs::{self, Extent, Program};
use super::render::{Setting, render};
use super::rewrite::{Family, Group, QUEUE, Rewrite, Support};
use super::support::{self, BLOCKS, Block};
use super::written::Files;
use super::{Migration, Unit, devices, includes, spellings, types};
use crate::advisory::{Edit, Fix};
use crate::api::dpct;
use crate::checks::source::names::{HelperKind, Names};
use crate::source::{FileId, Loc, Sources, Span, suffix};

#[derive(Clone)]
pub enum Offer {
    Fix(Arc<Fix>),
    /// There is a rewrite, but it must wait. Completes "because ...".
    Held(String),
}

/// By the start of each use.
#[derive(Default)]
pub struct Plan(FxHashMap<Span, Offer>);

impl Plan {
    pub fn new(migration: &Migration, names: &Names, sources: &Sources) -> Plan {
        let mut plan = Plan::default();
        if !migration.units.iter().any(|unit| unit.uses_dpct) {
            return plan;
        }
        let read: FxHashSet<FileId> = migration.units.iter().flat_map(|unit| &unit.files).copied().collect();
        let read = read.into_iter().map(|file| programs::path(file, sources)).collect();
        let uses: BTreeMap<_, _> = names.helpers().map(|(loc, found)| (loc.spelling.head(), found)).collect();
        for program in programs::programs(&migration.units, sources) {
            let (files, extent) = (Files::new(sources), LazyCell::new(|| program.extent(&read, sources)));
            let mut mentions = Mentions::new();
            for &file in &program.files {
                let resolved = uses.range(all_of(file)).filter(|(_, found)| found.kind != HelperKind::Include);
                mentions.extend(resolved.map(|(place, found)| (*place, mentions::name(found).to_owned())));
                for (place, name) in mentions::of(&files.get(file)) {
                    mentions.entry(place).or_insert(name);
                }
            }
            plan.0.extend(includes::offers(&program, &mentions, &files, &|| &extent));
            Planner::new(migration, &program, &mentions, &files).offer_all(&|| &extent, &mut plan);
        }
        plan
    }

    pub fn offer(&self, loc: Loc) -> Option<&Offer> {
        self.0.get(&loc.spelling.head())
    }
}

pub fn all_of(file: FileId) -> std::ops::RangeInclusive<Span> {
    Span { file, start: 0, end: 0 }..=Span { file, start: u32::MAX, end: u32::MAX }
}

struct Planner<'a> {
    migration: &'a Migration,
    program: &'a Program<'a>,
    mentions: &'a Mentions,
    files: &'a Files<'a>,
    groups: BTreeMap<Group, Vec<Rewrite>>,
    /// For each mention that a rewrite removes, the group of the innermost one.
    removers: FxHashMap<Span, Group>,
    /// The first place, in the order of reports, that holds each group back.
    obstacles: FxHashMap<Group, Span>,
}

impl<'a> Planner<'a> {
    fn new(migration: &'a Migration, program: &'a Program, mentions: &'a Mentions, files: &'a Files) -> Planner<'a> {
        let (groups, removers, obstacles) = Default::default();
        let mut planner = Planner { migration, program, mentions, files, groups, removers, obstacles };
        let mut rewrites: Vec<_> =
            program.files.iter().flat_map(|&file| migration.rewrites.range(all_of(file))).collect();
        rewrites.sort_by_key(|(span, _)| span.end - span.start);
        rewrites.into_iter().for_each(|(_, rewrite)| planner.add(rewrite.clone()));
        for (&place, name) in mentions {
            if !planner.removers.contains_key(&place) {
                planner.add_leftover(place, name);
            }
        }
        if mentions.values().all(|name| name.is_empty() || name == mentions::INCLUDE_GUARD) {
            let tokens = mentions.keys().filter_map(|&place| files.token(place));
            tokens
                .filter_map(|(file, at)| spellings::idle_namespace(&file, at))
                .for_each(|rewrite| planner.add(rewrite));
        }
        for &(place, group) in migration.obstacles.iter().filter(|(place, _)| program.files.contains(&place.file)) {
            planner.obstruct(group, place);
        }
        planner
    }

    fn add(&mut self, rewrite: Rewrite) {
        let span = rewrite.span;
        let inside = self.mentions.range(Span { end: span.start, ..span }..Span { start: span.end, ..span });
        for (&place, name) in inside.filter(|(place, _)| rewrite.removes(**place)) {
            let is_innermost = *self.removers.entry(place).or_insert(rewrite.group) == rewrite.group;
            // `get_device(get_device_id(d))` goes as a whole.
            if is_innermost && self.migration.refused.contains(&place) && !name.ends_with("get_device_id") {
                self.obstruct(rewrite.group, place);
            }
        }
        if self.migration.contested.contains(&span) {
            self.obstruct(rewrite.group, span);
        }
        self.groups.entry(rewrite.group).or_default().push(rewrite);
    }

    /// A mention that no unit rewrote, which may lie in a branch or macro that none used.
    fn add_leftover(&mut self, place: Span, name: &str) {
        let plain = self.files.token(place).filter(|(file, at)| {
            file.text(*at) == "dpct" && file.text(at + 2) == name && !matches!(file.before(*at), "::" | "using")
        });
        let rewrite = plain.filter(|_| !self.migration.refused.contains(&place)).and_then(|(file, at)| {
            let is_queue = types::is_queue_accessor(name) && file.text(at + 3) == "(" && file.text(at + 4) == ")";
            let queue = || Rewrite::of(Family::Queue, file.through(at, at + 4), devices::shared_queue());
            is_queue.then(queue).or_else(|| spellings::error_code(&file, at, at + 2))
        });
        match (rewrite, name) {
            (Some(rewrite), _) => self.add(rewrite),
            (None, "dim3") => self.obstruct(Group::Program(Family::Dim3), place),
            (None, "err0" | "err1" | "error_code") => self.obstruct(Group::Program(Family::ErrorCodes), place),
            (None, _) if dpct::needs_queue(name) => self.obstruct(QUEUE, place),
            (None, _) => {}
        }
    }

    fn obstruct(&mut self, group: Group, place: Span) {
        let order = |span| self.files.sources.order(span);
        if self.obstacles.get(&group).is_none_or(|&known| order(place) < order(known)) {
            self.obstacles.insert(group, place);
        }
    }

    fn mentions_word(&self, files: impl IntoIterator<Item = &'a FileId>, word: &str) -> bool {
        files.into_iter().any(|&file| self.files.get(file).mentions(word))
    }

    fn is_in_program(&self, word: &str) -> bool {
        self.mentions_word(&self.program.files, word)
    }

    fn setting(&mut self) -> Setting {
        let suffixes = BLOCKS.map(|block| {
            let is_free = |suffix: &String| {
                self.is_in_program(&block.guard(suffix))
                    || !block.members().iter().any(|member| self.is_in_program(&member.name(suffix)))
            };
            let mut suffixes = [String::new()].into_iter().chain((2..).map(|number: u32| number.to_string()));
            suffixes.find(is_free).unwrap_or_default()
        });
        let suffix = &suffixes[Block::Queue as usize];
        let has_queue = self.is_in_program(&Block::Queue.guard(suffix));
        let has_several = has_queue && self.is_in_program(&Support::SelectedDevice.name(suffix));
        let selections = self.program.files.iter().flat_map(|&file| self.migration.selections.range(all_of(file)));
        let selections: Vec<Span> = selections.copied().collect();
        // An earlier run wrote the form for one device.
        selections.iter().filter(|_| has_queue && !has_several).for_each(|&place| self.obstruct(QUEUE, place));
        let mut on_queue = self.groups.get(&QUEUE).into_iter().flatten();
        Setting {
            several_devices: has_several || !selections.is_empty(),
            uses_shared_queue: has_queue || on_queue.any(|rewrite| rewrite.text.always_names(Support::SharedQueue)),
            suffixes,
        }
    }

    fn offer_all<'e>(mut self, extent: &dyn Fn() -> &'e Extent, plan: &mut Plan) {
        let setting = self.setting();
        let supply = Supply::new(&self, &setting);
        let offers: FxHashMap<Group, Offer> = (self.groups.keys())
            .map(|&group| (group, self.fix(group, &setting, &supply, extent).map_or_else(Offer::Held, Offer::Fix)))
            .collect();
        plan.0.extend(self.removers.iter().map(|(&place, group)| (place, offers[group].clone())));
    }

    fn fix<'e>(
        &self,
        group: Group,
        setting: &Setting,
        supply: &Supply,
        extent: &dyn Fn() -> &'e Extent,
    ) -> Result<Arc<Fix>, String> {
        let sources = self.files.sources;
        let mut members = BTreeSet::from([group]);
        if group == QUEUE {
            let tied = self.migration.with_queue.iter().filter(|(place, _)| self.program.files.contains(&place.file));
            members.extend(tied.map(|(_, group)| *group));
        }
        let obstacles = members.iter().filter_map(|member| self.obstacles.get(member).copied());
        if let Some(place) = obstacles.min_by_key(|&place| sources.order(place)) {
            let file = sources.file(place.file);
            return Err(format!("{}:{} must change with it, and cannot", file.name, file.line(place.start)));
        }
        let rewrites: Vec<&Rewrite> = members.iter().filter_map(|member| self.groups.get(member)).flatten().collect();
        let mut review = rewrites.iter().find_map(|rewrite| rewrite.review).map(str::to_owned);
        let title = match group {
            Group::Local(_) => rewrites.iter().max_by_key(|it| it.span.end - it.span.start).map_or("", |it| it.title),
            Group::Program(family) => {
                review = extent().review()?.or(review);
                match family {
                    Family::Queue => "Give the whole program one shared in-order queue",
                    Family::ErrorCodes => "Write `int` for the program's error codes",
                    Family::Dim3 => "Write `sycl::range<3>`, in z, y, x order, in each function that passes one",
                }
            }
        };
        let mut rendered = render(rewrites, setting, self.files);
        rendered.edits.extend(supply.edits(&rendered.needs)?);
        rendered.edits.sort_by_cached_key(|edit| sources.order(edit.span));
        Ok(Arc::new(Fix { title: title.to_owned(), review, edits: rendered.edits }))
    }
}

/// Where the support functions go in one program.
struct Supply<'a> {
    /// Each unit that uses dpct, its site, and the blocks that it has already.
    units: Vec<(&'a Unit, Option<Span>, [bool; 3])>,
    texts: [String; 3],
    is_filtered: bool,
    sources: &'a Sources,
}

impl<'a> Supply<'a> {
    fn new(planner: &Planner<'a>, setting: &Setting) -> Supply<'a> {
        let sources = planner.files.sources;
        let units: Vec<&Unit> = planner.program.units.iter().copied().filter(|unit| unit.uses_dpct).collect();
        let is_untouched = |site: Span| planner.mentions.range(all_of(site.file)).next().is_none();
        let sites = support::choose_sites(&units, |site| (is_untouched(site), sources.order(site)));
        let suffix = |block: Block| &setting.suffixes[block as usize];
        let has = |unit: &'a Unit| BLOCKS.map(|block| planner.mentions_word(&unit.files, &block.guard(suffix(block))));
        // The macro may come from a build that was not given.
        let profiles = units.iter().any(|unit| unit.profiles) || planner.is_in_program("get_profiling_info");
        Supply {
            units: units.iter().zip(sites).map(|(&unit, site)| (unit, site, has(unit))).collect(),
            texts: BLOCKS.map(|block| block.text(suffix(block), setting.several_devices, profiles)),
            is_filtered: planner.mentions.values().any(|name| matches!(&**name, "filter_device" | "dev_mgr::filter")),
            sources,
        }
    }

    fn edits(&self, needs: &BTreeSet<(Block, FileId)>) -> Result<Vec<Edit>, String> {
        let mut wanted = BTreeSet::new();
        for &(block, file) in needs {
            if block == Block::Devices && self.is_filtered {
                return Err("the program filters dpct's list of devices".to_owned());
            }
            for (unit, site, _) in self.units.iter().filter(|it| it.0.files.contains(&file) && !it.2[block as usize]) {
                match site {
                    Some(site) => drop(wanted.insert((block, *site))),
                    // A header that no source was seen to include gets dpct from its includer.
                    None if suffix::is_header(&programs::path(unit.files[0], self.sources)) && self.units.len() > 1 => {
                    }
                    None => return Err("no `#include` of dpct shows where the code that replaces it can go".to_owned()),
                }
            }
        }
        Ok(wanted.into_iter().map(|(block, span)| Edit { span, text: self.texts[block as usize].clone() }).collect())
    }
}
