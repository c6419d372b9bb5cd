//! One pass over a translation unit under fixed assumptions: reads files and obeys their directives.
//! `branches` decides `#if`s and `expand` replaces macros.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Flags;
use super::assumptions::Assumptions;
use super::branches::Skipped;
use super::condition::Condition;
use super::expand::Expansion;
use super::lexed::{Directive, DirectiveKind, Lexed, PpToken};
use super::macros::{self, Macro};
use super::shelf::File;
use super::store::{Header, Store};
use super::survey::{HeaderName, MarkKind};
use super::table::Table;
use super::{Include, MacroUse, Preprocessed, prelude};
use crate::api::{cuda, torch};
use crate::limits::{MAX_INCLUDE_DEPTH, MAX_INCLUDES, MAX_REFUSALS, MAX_UNIT_STEPS, MAX_UNIT_TOKENS};
use crate::source::library::Library;
use crate::source::{FileId, Span, Symbol, symbol};

/// Code that a limit or a malformed construct kept out of the tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// The place in the unit's main file that leads to it.
    pub site: Span,
    pub cause: Span,
    /// Completes "... was not analysed: ".
    pub reason: String,
}

/// What a pass reads. The directives alone tell which branches are active, at a third of the cost.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Depth {
    Directives,
    #[default]
    Code,
}

/// What a pass gives and what it learnt.
#[derive(Default)]
pub(super) struct Report {
    pub depth: Depth,
    pub output: Preprocessed,
    pub files: Vec<Arc<File>>,
    pub refusals: Vec<Refusal>,
    /// The files and branches that were active.
    pub active: Vec<Span>,
    pub skipped: Vec<Skipped>,
    /// Each `#error` or fall-back to CUDA that was met, and the condition that leads to it.
    pub errors: Vec<(Span, Rc<Condition>)>,
    pub has_sycl: bool,
    /// The launches, collectives and widths in active text.
    pub marks: Vec<(MarkKind, Span)>,
    /// A file read so far declares SYCL's classes for itself.
    declares_sycl: bool,
    pub steps: usize,
}

/// A file being read.
pub(super) struct Frame {
    pub file: Arc<File>,
    pub lexed: Arc<Lexed>,
    token: usize,
    directive: usize,
    /// Where the present stretch of active text starts.
    active_from: u32,
    /// The `#include` in the main file that leads here.
    entry: Option<Span>,
    /// The length of `Pass::guards` outside this file.
    outer_guards: usize,
}

impl Frame {
    fn next_directive_token(&self) -> usize {
        self.lexed.directives.get(self.directive).map_or(self.lexed.token_count(), |directive| directive.tokens.start)
    }
}

pub(super) struct Pass<'a> {
    pub store: &'a Store<'a>,
    pub flags: &'a Flags,
    pub assumptions: &'a Assumptions,
    pub report: Report,
    pub frames: Vec<Frame>,
    pub macros: Table,
    pub expansion: Expansion,
    /// For each open `#if`, all that must hold for its active branch to be reached.
    pub guards: Vec<Rc<Condition>>,
    /// Macros that the flags or the files so far define or undefine somewhere.
    pub controlled: FxHashSet<Symbol>,
    /// Those that name a back end, or are defined under a test of one that does.
    pub per_back_end: FxHashSet<Symbol>,
    /// The latest branch that such a test chose.
    pub back_end_branch: Option<Span>,
    pub dpct_prelude: FileId,
    pub dpct_included: bool,
    /// A header was not found that the build may generate.
    pub lacks_header: bool,
    /// Tests of dpct's macros, which count unless the project turns out to define them.
    pub dpct_tests: Vec<MacroUse>,
    main: Span,
    includes: usize,
    entered: FxHashSet<FileId>,
    closed: FxHashSet<FileId>,
    pushed_macros: FxHashMap<Symbol, Vec<Option<Arc<Macro>>>>,
}

thread_local! {
    static LATEST_LENGTH: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn run(store: &Store, main: &Arc<File>, flags: &Flags, assumptions: &Assumptions, depth: Depth) -> Report {
    let dpct = store.text("<dpct>", prelude::DPCT);
    let expansion = Expansion::new(assumptions);
    let mut pass = Pass {
        store,
        flags,
        assumptions,
        report: Report { depth, ..Report::default() },
        frames: Vec::new(),
        macros: Table::new(expansion.built_in_names.iter().copied()),
        expansion,
        guards: Vec::new(),
        controlled: FxHashSet::default(),
        per_back_end: prelude::BACK_ENDS.into_iter().map(Symbol::from).collect(),
        back_end_branch: None,
        dpct_prelude: store.id(&dpct),
        dpct_included: false,
        lacks_header: false,
        dpct_tests: Vec::new(),
        main: Span { file: store.id(main), start: 0, end: 0 },
        includes: 0,
        entered: FxHashSet::default(),
        closed: FxHashSet::default(),
        pushed_macros: FxHashMap::default(),
    };
    // Passes in a row are much alike, and a long list is dear to grow.
    pass.report.output.tokens.reserve(if depth == Depth::Code { LATEST_LENGTH.get() / 4 * 5 } else { 0 });
    let forced = flags.forced_includes.iter().map(|path| format!("#include \"{}\"", path.display()));
    let command_line = flags.macros.iter().map(prelude::directive).chain(forced);
    let command_line = command_line.map(|line| store.text("<command line>", &line));
    for file in [store.text("<built-in>", prelude::COMPILER), dpct].into_iter().chain(command_line) {
        pass.read(&file, Some(pass.main));
    }
    pass.read(main, None);
    if depth == Depth::Code {
        LATEST_LENGTH.set(pass.report.output.tokens.len());
    } else if pass.expansion.counter > 0 {
        // The one way in which a directive depends on the code before it.
        return run(store, main, flags, assumptions, Depth::Code);
    }
    let dpct_tests = pass.dpct_tests.iter().filter(|test| !pass.controlled.contains(&test.name));
    pass.report.output.trivia.library_macros.extend(dpct_tests);
    pass.report.output.trivia.macro_names = pass.controlled;
    pass.report
}

impl Pass<'_> {
    fn read(&mut self, file: &Arc<File>, entry: Option<Span>) {
        self.enter(file, entry, self.main);
        while let Some(token) = self.next_in_files() {
            if self.report.depth == Depth::Code {
                self.emit(token);
                self.copy_plain_tokens();
            } else if let Some(frame) = self.frames.last_mut() {
                self.report.steps += frame.next_directive_token() - frame.token;
                frame.token = frame.next_directive_token();
            }
        }
    }

    /// Emits in one go what lies before the next directive or macro.
    fn copy_plain_tokens(&mut self) {
        let Some(frame) = self.frames.last_mut() else { return };
        let tokens = &mut self.report.output.tokens;
        let end = frame.next_directive_token().min(frame.token + (MAX_UNIT_TOKENS + 1).saturating_sub(tokens.len()));
        let is_plain = |name| !self.macros.may_expand(name);
        let count = frame.lexed.copy_while(frame.token..end, is_plain, tokens);
        frame.token += count;
        self.report.steps += count;
    }

    pub fn refuse(&mut self, cause: Span, reason: String) {
        let entry = self.frames.last().and_then(|frame| frame.entry).unwrap_or(self.main);
        let site = if cause.file == self.main.file { cause } else { entry };
        if self.report.refusals.len() < MAX_REFUSALS {
            self.report.refusals.push(Refusal { site, cause, reason });
        }
    }

    /// Whether it is dpct's, from the prelude or from a project's own cut of the library in a `dpct` folder.
    pub fn is_library_macro(&self, definition: &Macro) -> bool {
        let in_dpct_folder = || {
            let file = self.store.sources.file(definition.span.file);
            file.path.as_ref().and_then(|path| path.parent()).is_some_and(|folder| folder.ends_with("dpct"))
        };
        let has_dpct_name = definition.name.starts_with("DPCT_") || definition.name.starts_with("__dpct_");
        definition.span.file == self.dpct_prelude || (has_dpct_name && in_dpct_folder())
    }

    /// Releases of dpct differ in the CUDA architecture that they claim, so the project's copy counts if it has one.
    /// That is sought only when the macro is used.
    pub fn own_architecture(&mut self, modelled: &Macro) -> Option<Arc<Macro>> {
        let &Macro { name, span, .. } = modelled;
        (span.file == self.dpct_prelude && name == symbol!("DPCT_COMPATIBILITY_TEMP")).then_some(())?;
        let copy = self.store.vendored_dpct(self.frames.first()?.file.folder(), &self.flags.search)?;
        let lexed = self.store.lexed(&copy);
        let mut own = lexed.directives.iter().filter_map(|directive| match &directive.kind {
            DirectiveKind::Define(own) if own.name == name => Some(&own.body),
            _ => None,
        });
        // The copy is not preprocessed, so only one plain number can be trusted.
        let body = own.next().filter(|body| own.next().is_none() && !body.iter().any(PpToken::is_word))?.clone();
        self.report.output.trivia.dpct_architecture = Some(macros::spell(&body));
        Some(Arc::new(Macro { name, span, parameters: None, body }))
    }

    pub fn guard(&self) -> Rc<Condition> {
        self.guards.last().cloned().unwrap_or_else(|| Condition::constant(true))
    }

    /// The next active token, after obeying the directives before it.
    pub fn next_in_files(&mut self) -> Option<PpToken> {
        loop {
            self.report.steps += 1;
            let frame = self.frames.last_mut()?;
            let directive = frame.lexed.directives.get(frame.directive);
            if self.report.steps > MAX_UNIT_STEPS || self.report.output.tokens.len() > MAX_UNIT_TOKENS {
                self.give_up();
            } else if frame.token < frame.next_directive_token() {
                frame.token += 1;
                return Some(frame.lexed.token(frame.token - 1));
            } else if let Some(directive) = directive {
                let index = frame.directive;
                (frame.token, frame.directive) = (directive.tokens.end, index + 1);
                let lexed = Arc::clone(&frame.lexed);
                self.obey(&lexed, index);
            } else {
                self.leave();
            }
        }
    }

    /// A unit cut short would only give wrong results.
    fn give_up(&mut self) {
        self.frames.clear();
        self.report.output.tokens = Vec::new();
        self.report.has_sycl = true;
        self.report.refusals.clear();
        let reason = format!("preprocessing it takes more than {MAX_UNIT_TOKENS} tokens or {MAX_UNIT_STEPS} steps");
        self.refuse(self.main, reason);
    }

    fn enter(&mut self, file: &Arc<File>, entry: Option<Span>, directive: Span) {
        let lexed = self.store.lexed(file);
        let id = lexed.whole.file;
        if self.entered.insert(id) {
            if id != self.dpct_prelude {
                self.controlled.extend(&lexed.controlled);
            }
            if !file.is_virtual() {
                self.report.files.push(Arc::clone(file));
                self.report.active.push(lexed.whole);
                self.report.declares_sycl |= file.survey.declares_sycl;
                self.note_switches(lexed.whole, &self.guard());
            }
            if let Some(reason) = &file.refusal {
                self.report.has_sycl |= file.survey.is_sycl;
                let included = format!("{} is left out, as {reason}", self.store.name(&file.path));
                self.refuse(directive, if entry.is_some() { included } else { reason.clone() });
            }
            if let Some((what, span)) = lexed.unclosed.filter(|_| !file.is_virtual()) {
                let reason = format!("{what} is still open at the end of the file");
                self.report.refusals.push(Refusal { site: entry.unwrap_or(span), cause: span, reason });
            }
        }
        let (file, outer_guards) = (Arc::clone(file), self.guards.len());
        self.frames.push(Frame { file, lexed, token: 0, directive: 0, active_from: 0, entry, outer_guards });
    }

    fn leave(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        self.guards.truncate(frame.outer_guards);
        self.report.note_active(&frame, frame.active_from..frame.lexed.whole.end);
    }

    /// Passes over the text from the directive `from` to the directive `to`, and goes on after that.
    pub fn jump(&mut self, from: usize, to: usize) {
        let Some(frame) = self.frames.last_mut() else { return };
        self.report.note_active(frame, frame.active_from..frame.lexed.directives[from].span.end);
        let target = frame.lexed.directives.get(to);
        frame.active_from = target.map_or(frame.lexed.whole.end, |target| target.span.end);
        frame.token = target.map_or(frame.lexed.token_count(), |target| target.tokens.end);
        frame.directive = to + 1;
    }

    fn obey(&mut self, lexed: &Arc<Lexed>, index: usize) {
        let directive = &lexed.directives[index];
        match &directive.kind {
            DirectiveKind::If(_) => self.choose_branch(lexed, index),
            DirectiveKind::Else(_) => {
                self.guards.pop();
                self.jump(index, lexed.end_of_group(index));
            }
            DirectiveKind::Endif => drop(self.guards.pop()),
            DirectiveKind::Define(definition) if self.declines(definition) => {}
            DirectiveKind::Define(definition) => {
                if self.back_end_branch.is_some_and(|branch| branch.contains(directive.span)) {
                    self.per_back_end.insert(definition.name);
                }
                self.macros.insert(Arc::clone(definition));
            }
            DirectiveKind::Undef(name) => self.macros.remove(name),
            DirectiveKind::Include => self.include(lexed, directive),
            DirectiveKind::Pragma => self.pragma(lexed.whole.file, &lexed.operands(directive)),
            DirectiveKind::Error => self.report.errors.push((directive.span, self.guard())),
            DirectiveKind::Ignored => {}
        }
    }

    fn pragma(&mut self, file: FileId, operands: &[PpToken]) {
        let named = || Symbol::from(operands.get(2).map_or("", PpToken::text).trim_matches('"'));
        match operands.first().map(PpToken::text) {
            Some("once") => drop(self.closed.insert(file)),
            Some("push_macro") => {
                self.pushed_macros.entry(named()).or_default().push(self.macros.get(&named()).cloned())
            }
            Some("pop_macro") => match self.pushed_macros.get_mut(&named()).and_then(Vec::pop) {
                Some(Some(definition)) => self.macros.insert(definition),
                Some(None) => self.macros.remove(&named()),
                None => {}
            },
            _ => {}
        }
    }

    /// What the operand of `#include` or `__has_include` names.
    pub fn find_header(&mut self, operands: Vec<PpToken>) -> Option<(HeaderName, Header)> {
        let name = HeaderName::parse(&macros::spell(&operands))
            .or_else(|| HeaderName::parse(&macros::spell(&self.expand_line(operands, false))))?;
        Some((name, self.store.resolve_once(&self.frames.last()?.file, name, &self.flags.search)))
    }

    fn include(&mut self, lexed: &Lexed, directive: &Directive) {
        let found = match (directive.header, self.frames.last()) {
            (Some(name), Some(frame)) => Some((name, self.store.resolve_once(&frame.file, name, &self.flags.search))),
            _ => self.find_header(lexed.operands(directive)),
        };
        let Some((name, header)) = found else { return };
        let span = directive.span;
        if self.frames.last().is_some_and(|frame| !frame.file.is_virtual()) {
            let file = if let Header::Project(file) = &header { Some(self.store.id(file)) } else { None };
            self.report.output.trivia.includes.push(Include { name: name.name.to_string(), span, file });
        }
        self.includes += 1;
        match header {
            Header::Library(library) => {
                self.report.has_sycl = true;
                self.dpct_included |= library == Library::Dpct;
            }
            Header::Project(file) if self.closed.contains(&self.store.id(&file)) => {}
            Header::Project(file) if self.frames.len() >= MAX_INCLUDE_DEPTH => {
                // Entering none of the open files again ends a cycle, however many ways it branches.
                self.closed
                    .extend(self.frames.iter().map(|frame| frame.lexed.whole.file).chain([self.store.id(&file)]));
                self.refuse(span, format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep"));
            }
            Header::Project(_) if self.includes > MAX_INCLUDES => {
                self.refuse(span, format!("its unit has more than {MAX_INCLUDES} includes"));
            }
            Header::Project(file) => {
                let entry = self.frames.last().and_then(|frame| frame.entry).unwrap_or(span);
                self.enter(&file, Some(entry), span);
            }
            Header::Missing | Header::System if torch::is_header(&name.name) => {
                let macros = self.store.text("<ATen>", torch::MACROS);
                if !self.entered.contains(&self.store.id(&macros)) {
                    self.enter(&macros, Some(self.frames.last().and_then(|frame| frame.entry).unwrap_or(span)), span);
                }
            }
            Header::Missing => self.lacks_header |= !cuda::is_header(&name.name) && !cuda::is_hip_header(&name.name),
            Header::System => {}
        }
    }
}

impl Report {
    fn note_active(&mut self, frame: &Frame, range: Range<u32>) {
        if !frame.file.is_virtual() {
            self.output.trivia.comments.extend(frame.lexed.comments(range.clone()));
            let survey = &frame.file.survey;
            let marks = survey.marks(range);
            let is_marked = || marks.iter().any(|mark| mark.kind == MarkKind::Sycl);
            self.has_sycl = self.has_sycl || (survey.needs_sycl(self.declares_sycl) && is_marked());
            let kept = marks.iter().filter(|mark| !matches!(mark.kind, MarkKind::Sycl | MarkKind::Notable));
            self.marks
                .extend(kept.map(|mark| (mark.kind, Span { start: mark.start, end: mark.end, ..frame.lexed.whole })));
        }
    }
}
