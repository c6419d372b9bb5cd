//! Lays out the new text of a stretch of statements, with the comments and pragmas that it had.

use super::body::Body;
use crate::advisory::Edit;
use crate::source::Span;

pub struct Writer<'b> {
    body: &'b Body<'b>,
    step: &'b str,
    indent: String,
    /// Whole lines.
    text: String,
}

impl<'b> Writer<'b> {
    /// For code that takes the place of the statement that starts at `offset`.
    pub fn new(body: &'b Body<'b>, offset: u32) -> Writer<'b> {
        Writer { body, step: body.step(), indent: body.indentation(offset).0.to_owned(), text: String::new() }
    }

    pub fn line(&mut self, code: &str) {
        self.copied(code, "");
    }

    pub fn open(&mut self, head: &str) {
        self.line(format!("{head} {{").trim_start());
        self.indent += self.step;
    }

    pub fn close(&mut self) {
        self.indent.truncate(self.indent.len() - self.step.len());
        self.line("}");
    }

    pub fn close_and_open(&mut self, head: &str) {
        self.indent.truncate(self.indent.len() - self.step.len());
        self.open(&format!("}} {head}"));
    }

    /// Code that stood at `offset`, whose later lines keep their place relative to its first.
    pub fn moved(&mut self, code: &str, offset: u32) {
        self.copied(code, self.body.indentation(offset).0);
    }

    fn copied(&mut self, code: &str, old_indent: &str) {
        let (mut is_continued, has_raw_string) = (false, code.contains("R\""));
        for (number, line) in code.lines().enumerate() {
            let own = if number == 0 { Some(line) } else { line.strip_prefix(old_indent) };
            match own.filter(|own| number == 0 || !(own.is_empty() || is_continued || has_raw_string)) {
                Some(own) => self.text.extend([&self.indent, own, "\n"]),
                None => self.text.extend([line.trim_end_matches(|c| c == ' ' && !has_raw_string), "\n"]),
            }
            is_continued = line.ends_with('\\');
        }
    }

    /// Copies what stands between two statements. `None` if that is more than comments and pragmas.
    pub fn gap(&mut self, gap: Span, keeps_pragmas: bool) -> Option<()> {
        let file = &self.body.file;
        (gap.start <= gap.end).then_some(())?;
        let mut pieces: Vec<Span> = Vec::new();
        for at in file.positions_in(gap) {
            match (file.directive(at), file.text(at)) {
                (Some("pragma"), "#") if keeps_pragmas => pieces.push(file.through(at, file.directive_end(at))),
                (Some("pragma"), _) | (None, ";") => {}
                _ => return None,
            }
        }
        let comments: Vec<Span> =
            file.comments_in(gap).filter(|it| !pieces.iter().any(|own| own.contains(*it))).collect();
        pieces.extend(comments);
        pieces.sort();
        let mut from = gap.start;
        for piece in pieces.into_iter().chain([Span { start: gap.end, ..gap }]) {
            let breaks = file.slice(Span { start: from, end: piece.start, ..gap }).matches('\n').count();
            if breaks > 1 && !self.text.is_empty() && !self.text.ends_with("{\n") && !self.text.ends_with("\n\n") {
                self.text.push('\n');
            }
            let text = file.slice(piece).trim_end();
            if breaks == 0
                && from == gap.start
                && !text.is_empty()
                && self.text.ends_with(";\n")
                && !self.ends_in_comment()
            {
                self.text.pop();
                self.text.extend([" ", &text.replace('\r', ""), "\n"]);
            } else {
                self.moved(text, piece.start);
            }
            from = piece.end;
        }
        Some(())
    }

    fn ends_in_comment(&self) -> bool {
        self.text.lines().next_back().is_some_and(|line| line.contains("//"))
    }

    pub fn replace(self, old: Span) -> Edit {
        let (indent, is_first) = self.body.indentation(old.start);
        let text = self.text.trim_end();
        match is_first {
            true => Edit { span: Span { start: old.start - indent.len() as u32, ..old }, text: text.to_owned() },
            false => Edit { span: old, text: text.trim_start().to_owned() },
        }
    }
}

/// The text of `whole` after edits that lie in it, in order.
pub fn edited(text: &str, whole: Span, edits: &[Edit]) -> String {
    let (mut result, mut from) = (String::new(), whole.start as usize);
    for edit in edits {
        result.extend([&text[from..edit.span.start as usize], &edit.text]);
        from = edit.span.end as usize;
    }
    result + &text[from..whole.end as usize]
}
