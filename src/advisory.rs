//! What a lint reports.

use std::sync::Arc;

use crate::source::{Loc, Sources, Span};
use crate::witness::Witness;

const IN_MACRO: &str = "written in this macro";
/// Marks the place in a shared wrapper at which the caller's values go wrong.
pub const IN_WRAPPER: &str = "this wrapper makes the range";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// Whether the CUDA original has the same fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The original is sound there, under CUDA's rules.
    Introduced,
    Inherited,
    Unknown,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Introduced => "introduced",
            Origin::Inherited => "inherited",
            Origin::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
    /// It only tells where a number comes from, so the fault does not spread to its function.
    pub gives_number: bool,
}

/// Puts `text` in place of `span`. Lines in `text` end in `\n`, whatever the file's do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// Edits that are made together or not at all. They do not overlap, and may lie in several files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    /// An imperative phrase: "Call `sycl::exp`".
    pub title: String,
    /// What to check afterwards. `None` if the fix is safe: it keeps behaviour, or restores what CUDA had.
    pub review: Option<String>,
    /// What else a user should know: "adds `shared_queue()` to the header common.h".
    pub note: Option<String>,
    pub edits: Vec<Edit>,
    /// For a repair, the code that it answers for: it stands only if that loses the fault, and gains none.
    pub scope: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Advisory {
    pub rule: &'static str,
    pub severity: Severity,
    /// What goes wrong, and on which device.
    pub message: String,
    /// What to write instead.
    pub help: String,
    pub primary: Label,
    /// The evidence, in reading order.
    pub related: Vec<Label>,
    /// Advisories that can only be fixed together share one.
    pub fix: Option<Arc<Fix>>,
    /// What is offered if `fix` is a repair that does not stand.
    pub fallback: Option<Arc<Fix>>,
    /// For an error in a kernel or a launch.
    pub witness: Option<Witness>,
    /// For an error, if there is a CUDA original.
    pub origin: Option<Origin>,
}

impl Advisory {
    pub fn shown_by(self, witness: &Witness) -> Advisory {
        Advisory { witness: Some(witness.clone()), ..self }
    }

    /// The primary one, then the evidence.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        std::iter::once(&self.primary).chain(&self.related)
    }

    /// Whether its evidence only lists other uses of the same name.
    pub fn is_list(&self, sources: &Sources) -> bool {
        self.related.iter().all(|label| sources.text(label.span) == sources.text(self.primary.span))
    }

    /// Adds a piece of evidence, and the macro definition behind it. A place is listed once.
    pub fn relate(&mut self, loc: Loc, message: impl Into<String>) {
        self.relate_span(loc.site, message.into());
        if let Some(body) = loc.macro_body() {
            self.relate_span(body, IN_MACRO.to_owned());
        }
    }

    pub fn relate_number(&mut self, loc: Loc, message: &str) {
        let known = self.related.len();
        self.relate(loc, message);
        self.related[known..].iter_mut().for_each(|label| label.gives_number = true);
    }

    /// The place in a macro's definition that wrote the primary code.
    pub fn macro_body(&self) -> Option<Span> {
        self.related.first().filter(|label| label.message == IN_MACRO).map(|label| label.span)
    }

    /// The same advisory at its place in a shared wrapper, where older baselines hold it.
    pub fn in_wrapper(&self) -> Option<Advisory> {
        let primary = self.related.iter().find(|label| label.message == IN_WRAPPER)?.clone();
        Some(Advisory { primary, related: Vec::new(), ..self.clone() })
    }

    fn relate_span(&mut self, span: Span, message: String) {
        if span != self.primary.span && self.related.iter().all(|label| label.span != span) {
            self.related.push(Label { span, message, gives_number: false });
        }
    }
}

impl Edit {
    pub fn before(span: Span, text: impl Into<String>) -> Edit {
        Edit { span: Span { end: span.start, ..span }, text: text.into() }
    }

    pub fn after(span: Span, text: impl Into<String>) -> Edit {
        Edit { span: Span { start: span.end, ..span }, text: text.into() }
    }
}

/// Puts edits in order, and joins those that touch: nothing else could tell the order of two at one place.
pub fn joined(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.span);
    edits.dedup_by(|next, edit| {
        let touches = edit.span.file == next.span.file && edit.span.end == next.span.start;
        if touches {
            edit.span.end = next.span.end;
            edit.text += &next.text;
        }
        touches
    });
    edits
}

impl Fix {
    /// One that is no repair, and has no note.
    pub fn new(title: impl Into<String>, review: Option<String>, edits: Vec<Edit>) -> Fix {
        Fix { title: title.into(), review, note: None, scope: Vec::new(), edits }
    }

    /// Whether it needs no review.
    pub fn is_safe(&self) -> bool {
        self.review.is_none()
    }

    /// Whether it is offered only if analysis of its result bears it out.
    pub fn is_repair(&self) -> bool {
        !self.scope.is_empty()
    }
}
