//! Decides, program by program, which groups of rewrites can be made, and turns each into a fix.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::linkage::Linkage;
use super::mentions::{self, Mentions, all_of};
use super::programs::{self, Executable, Extent};
use super::render::{Setting, render};
use super::rewrite::{ERROR_CODES, Family, Group, NO_REWRITE, QUEUE, Reason, Rewrite, SKIPPED, Support};
use super::streams::{self, OwnQueue};
use super::supply::Supply;
use super::support::{BLOCKS, Block};
use super::{Migration, devices, includes, spellings};
use crate::advisory::Fix;
use crate::api::dpct;
use crate::checks::source::names::{HelperKind, Names};
use crate::preprocess::Lexer;
use crate::rewrite::written::Files;
use crate::source::{FileId, Loc, Sources, Span};

const ONE_DEVICE: Reason = "it selects a device, and an earlier run wrote the shared queue for only one";
const BAD_NUMBER: &str = "a bad device number now throws `std::out_of_range`, where dpct threw `std::runtime_error`";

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
        let with_dpct = migration.units.iter().filter(|unit| unit.uses_dpct);
        let paths: Vec<_> = with_dpct.map(|unit| programs::path(unit.files[0], sources)).collect();
        let linkage = LazyCell::new(|| Linkage::around(paths.iter().filter_map(|path| path.parent())));
        let active = |place: Span| uses.contains_key(&place);
        for program in programs::programs(&migration.units, &|| &linkage, sources) {
            let (files, extent) = (Files::new(sources), LazyCell::new(|| program.extent(&read, &|| &linkage, sources)));
            let mut mentions = Mentions::new();
            for &file in &program.files {
                let resolved = uses.range(all_of(file)).filter(|(_, found)| found.kind != HelperKind::Include);
                mentions.extend(resolved.map(|(place, found)| (*place, mentions::name(found).to_owned())));
                for (place, name) in mentions::of(&files.get(file)) {
                    mentions.entry(place).or_insert(name);
                }
            }
            let planner = Planner::new(migration, &program, &mentions, &files, &active);
            plan.0.extend(includes::offers(&planner, &|| &extent));
            planner.offer_all(&|| &extent, &mut plan);
        }
        for &(place, reason) in &migration.refused {
            if let Some(reason) = reason {
                plan.0.entry(place).or_insert_with(|| Offer::Held(reason.to_owned()));
            }
        }
        plan
    }

    pub fn offer(&self, loc: Loc) -> Option<&Offer> {
        self.0.get(&loc.spelling.head())
    }
}

pub struct Planner<'a> {
    migration: &'a Migration,
    pub program: &'a Executable<'a>,
    pub mentions: &'a Mentions,
    pub files: &'a Files<'a>,
    /// The mentions that some unit compiles.
    active: &'a dyn Fn(Span) -> bool,
    /// With those of the units that do not use dpct.
    all_files: BTreeSet<FileId>,
    groups: BTreeMap<Group, Vec<Rewrite>>,
    /// For each mention that a rewrite removes, the group of the innermost one.
    removers: FxHashMap<Span, Group>,
    /// The first place, in the order of reports, that holds each group back.
    obstacles: FxHashMap<Group, (Span, String)>,
}

impl<'a> Planner<'a> {
    fn new(
        migration: &'a Migration,
        program: &'a Executable,
        mentions: &'a Mentions,
        files: &'a Files,
        active: &'a dyn Fn(Span) -> bool,
    ) -> Planner<'a> {
        let (groups, removers, obstacles) = Default::default();
        let all_files = program.units.iter().flat_map(|unit| &unit.files).copied().collect();
        let mut planner =
            Planner { migration, program, mentions, files, active, all_files, groups, removers, obstacles };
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
        for obstacle in migration.obstacles.iter().filter(|it| program.files.contains(&it.place.file)) {
            planner.obstruct(obstacle.group, obstacle.place, obstacle.reason);
        }
        planner.avoid_macros();
        planner
    }

    fn add(&mut self, rewrite: Rewrite) {
        let span = rewrite.span;
        let inside = self.mentions.range(Span { end: span.start, ..span }..Span { start: span.end, ..span });
        for (&place, name) in inside.filter(|(place, _)| rewrite.removes(**place)) {
            let is_innermost = *self.removers.entry(place).or_insert(rewrite.group) == rewrite.group;
            // `get_device(get_device_id(d))` goes as a whole.
            if is_innermost && self.migration.refusal(place).is_some() && !name.ends_with("get_device_id") {
                self.obstruct(rewrite.group, place, self.why_left(place));
            }
        }
        self.groups.entry(rewrite.group).or_default().push(rewrite);
    }

    /// A mention that no unit rewrote, which may lie in a branch or macro that none used.
    fn add_leftover(&mut self, place: Span, name: &str) {
        let plain = self.files.token(place).filter(|(file, at)| {
            file.text(*at) == "dpct" && file.text(at + 2) == name && !matches!(file.before(*at), "::" | "using")
        });
        let rewrite = plain.filter(|_| self.migration.refusal(place).is_none()).and_then(|(file, at)| {
            let is_queue = dpct::is_queue_accessor(name) && file.text(at + 3) == "(" && file.text(at + 4) == ")";
            let queue = || Rewrite::of(Family::Queue, file.through(at, at + 4), devices::shared_queue());
            is_queue.then(queue).or_else(|| spellings::error_code(&file, at, at + 2))
        });
        let group = match (rewrite, name) {
            (Some(rewrite), _) => return self.add(rewrite),
            (None, "dim3") => Group::Program(Family::Dim3),
            (None, _) if dpct::is_code_type(name) => ERROR_CODES,
            (None, _) if dpct::needs_queue(name) => QUEUE,
            (None, _) => return,
        };
        self.obstruct(group, place, self.why_left(place));
    }

    /// Why a mention has no rewrite.
    fn why_left(&self, place: Span) -> Reason {
        self.why_unseen(place).or(self.migration.refusal(place).flatten()).unwrap_or(NO_REWRITE)
    }

    /// Why a mention has no advisory, if it has none.
    pub fn why_unseen(&self, place: Span) -> Option<Reason> {
        let (file, at) = self.files.token(place).filter(|_| !(self.active)(place))?;
        match (file.condition(at), file.directive(at)) {
            (_, Some("define")) => Some("it is in a macro that is never expanded"),
            (Some(_), None) => Some(SKIPPED),
            _ => None,
        }
    }

    fn obstruct(&mut self, group: Group, place: Span, reason: impl Into<String>) {
        let (order, reason) = (|span| self.files.sources.order(span), reason.into());
        if self.obstacles.get(&group).is_none_or(|(known, why)| (order(place), &reason) < (order(*known), why)) {
            self.obstacles.insert(group, (place, reason));
        }
    }

    /// Holds back the rewrites whose new code has a word that the program defines as a macro.
    fn avoid_macros(&mut self) {
        let mut macros = FxHashMap::default();
        for file in self.program.files.iter().map(|&file| self.files.get(file)) {
            for at in file.macro_definitions() {
                macros.insert(file.text(at).to_owned(), (file.span(at), file.has_parameters(at)));
            }
        }
        let mut clashes = Vec::new();
        for rewrite in self.groups.values().flatten().filter(|_| !macros.is_empty()) {
            let file = self.files.get(rewrite.span.file);
            // Where the old code had the word, it was no macro; and compilers have their own meaning for `__names`.
            let is_new =
                |word: &str| !word.starts_with("__") && file.positions_in(rewrite.span).all(|at| file.text(at) != word);
            for literal in rewrite.text.literals() {
                for lexeme in Lexer::new(literal) {
                    let (word, rest) =
                        (&literal[lexeme.start as usize..lexeme.end as usize], &literal[lexeme.end as usize..]);
                    let clash =
                        macros.get(word).filter(|(_, is_call)| is_new(word) && (!is_call || rest.starts_with('(')));
                    clashes.extend(clash.map(|(place, _)| (rewrite.group, *place)));
                }
            }
        }
        for (group, place) in clashes {
            self.obstruct(group, place, "that macro would replace a word of the new code");
        }
    }

    /// Holds back the queue where a wait for the whole device would miss one that the program makes itself.
    fn keep_device_waits(&mut self, setting: &Setting) {
        let waits = self.migration.device_waits.iter().filter(|(place, _)| self.program.files.contains(&place.file));
        let mut waits = waits.peekable();
        if waits.peek().is_none() {
            return;
        }
        let guards = [Block::Queue, Block::Streams].map(|block| block.guard(&setting.suffixes[block as usize]));
        let files = self.all_files.iter().filter(|&file| self.mentions_word([file], "queue"));
        let mut own: Vec<_> = files.flat_map(|&file| streams::own_queues(&self.files.get(file), &guards)).collect();
        own.sort_by_cached_key(|queue| self.files.sources.order(queue.place));
        for &(place, variable) in waits {
            let is_covered = match (&own[..], variable) {
                ([], _) => true,
                ([OwnQueue { variable: Some(only), .. }], Some(name)) => {
                    name == only.as_str() || !setting.uses_shared_queue
                }
                _ => false,
            };
            if !is_covered {
                let made = self.place_name(own[0].place);
                self.obstruct(QUEUE, place, format!(
                    "it stands for a wait on every queue of the device, and {made} makes a queue of its own. Wait for \
                     each queue there by hand"
                ));
            }
        }
    }

    pub fn place_name(&self, place: Span) -> String {
        let file = self.files.sources.file(place.file);
        format!("{}:{}", file.name, file.line(place.start))
    }

    /// Whether the program catches a type that tells dpct's exception for a bad device number from `at`'s.
    fn catches_by_type(&self) -> bool {
        self.program.files.iter().map(|&file| self.files.get(file)).any(|file| {
            let is_type = |&at: &usize| matches!(file.text(at), "runtime_error" | "logic_error" | "out_of_range");
            file.positions().filter(is_type).any(|at| file.enclosing_callee(at) == Some("catch"))
        })
    }

    pub fn mentions_word<'f>(&self, files: impl IntoIterator<Item = &'f FileId>, word: &str) -> bool {
        files
            .into_iter()
            .any(|&file| self.files.sources.file(file).text.contains(word) && self.files.get(file).mentions(word))
    }

    pub fn is_in_program(&self, word: &str) -> bool {
        self.mentions_word(&self.all_files, word)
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
        selections
            .iter()
            .filter(|_| has_queue && !has_several)
            .for_each(|&place| self.obstruct(QUEUE, place, ONE_DEVICE));
        let names = |support| self.groups.get(&QUEUE).into_iter().flatten().any(|it| it.text.always_names(support));
        let had_streams = self.is_in_program(&Block::Streams.guard(&suffixes[Block::Streams as usize]));
        Setting {
            several_devices: has_several || !selections.is_empty(),
            uses_shared_queue: has_queue || names(Support::SharedQueue),
            has_streams: had_streams || names(Support::CreateStream),
            suffixes,
        }
    }

    fn offer_all<'e>(mut self, extent: &dyn Fn() -> &'e Extent, plan: &mut Plan) {
        let setting = self.setting();
        self.keep_device_waits(&setting);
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
        let obstacles = members.iter().filter_map(|member| self.obstacles.get(member));
        if let Some((place, reason)) = obstacles.min_by_key(|(place, _)| sources.order(*place)) {
            return Err(format!("{} must change with it, and cannot: {reason}", self.place_name(*place)));
        }
        let rewrites: Vec<&Rewrite> = members.iter().filter_map(|member| self.groups.get(member)).flatten().collect();
        let mut review = rewrites.iter().find_map(|rewrite| rewrite.review).map(str::to_owned);
        let mut literals = rewrites.iter().flat_map(|rewrite| rewrite.text.literals());
        if review.is_none() && literals.any(|literal| literal.ends_with(".at(")) && self.catches_by_type() {
            review = Some(BAD_NUMBER.to_owned());
        }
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
        let (support, note) = supply.edits(&rendered.needs)?;
        rendered.edits.extend(support);
        rendered.edits.sort_by_cached_key(|edit| sources.order(edit.span));
        Ok(Arc::new(Fix { title: title.to_owned(), review, note, scope: Vec::new(), edits: rendered.edits }))
    }
}
