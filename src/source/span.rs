//! Places in source text.

/// A file in [`super::Sources`]. Ids depend on thread timing, so output is never ordered by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A byte range in a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of `self` to the end of `last`, or just `self` when `last` does not follow it.
    pub fn to(self, last: Span) -> Span {
        if self.file == last.file && self.start <= last.start {
            Span { end: self.end.max(last.end), ..self }
        } else {
            self
        }
    }

    /// Its first character, which is ASCII in any keyword or name.
    pub fn head(self) -> Span {
        Span { end: self.end.min(self.start + 1), ..self }
    }

    /// Spans that only touch do not overlap.
    pub fn overlaps(self, other: Span) -> bool {
        self.file == other.file && self.start < other.end && other.start < self.end
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// Where a piece of preprocessed code comes from. Outside macro bodies the two spans are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc {
    /// Where a reader meets the code: for a macro's body, the outermost invocation.
    pub site: Span,
    /// Where its text is written: for a macro's body, inside the `#define`.
    pub spelling: Span,
}

impl Loc {
    pub fn plain(span: Span) -> Loc {
        Loc { site: span, spelling: span }
    }

    /// The place in a macro's definition that wrote this code, if one did.
    pub fn macro_body(self) -> Option<Span> {
        (!self.site.contains(self.spelling)).then_some(self.spelling)
    }

    /// From the start of `self` to the end of `last`. It lies in a macro only if both ends do.
    pub fn to(self, last: Loc) -> Loc {
        let site = self.site.to(last.site);
        let one_expansion = self.site == last.site && self.macro_body().is_some();
        Loc { site, spelling: if one_expansion { self.spelling } else { site } }
    }
}
