//! Rewrites to edits. Code that stays where it is gets no edit, so that other fixes can change it in the same pass.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::rewrite::{Condition, Piece, Rewrite, Text};
use super::support::{BLOCKS, Block};
use crate::advisory::Edit;
use crate::rewrite::written::Files;
use crate::source::{FileId, Span};

/// What the whole program settles.
#[derive(Default)]
pub struct Setting {
    pub several_devices: bool,
    pub uses_shared_queue: bool,
    pub has_streams: bool,
    /// For each [`Block`], what keeps its names apart from the program's own.
    pub suffixes: [String; BLOCKS.len()],
}

#[derive(Default)]
pub struct Rendered {
    pub edits: Vec<Edit>,
    /// The support that each file now needs.
    pub needs: BTreeSet<(Block, FileId)>,
}

enum Flat {
    New(String),
    Kept(Span),
}

struct Renderer<'a> {
    /// Outer ones before those inside them.
    rewrites: Vec<&'a Rewrite>,
    setting: &'a Setting,
    files: &'a Files<'a>,
    output: Rendered,
}

pub fn render(mut rewrites: Vec<&Rewrite>, setting: &Setting, files: &Files) -> Rendered {
    rewrites.sort_by_key(|rewrite| (rewrite.span.file, rewrite.span.start, Reverse(rewrite.span.end)));
    let mut renderer = Renderer { rewrites, setting, files, output: Rendered::default() };
    renderer.outermost(0, None).into_iter().for_each(|position| renderer.edit(position));
    renderer.output
}

impl Renderer<'_> {
    /// Of the rewrites from this position on that lie in the span.
    fn outermost(&self, from: usize, within: Option<Span>) -> Vec<usize> {
        let mut found: Vec<usize> = Vec::new();
        for (position, Rewrite { span, .. }) in self.rewrites.iter().enumerate().skip(from) {
            if within.is_some_and(|within| within.file != span.file || within.end <= span.start) {
                break;
            }
            let is_nested = found.last().is_some_and(|&outer| self.rewrites[outer].span.contains(*span));
            found.extend((!is_nested && within.is_none_or(|within| within.contains(*span))).then_some(position));
        }
        found
    }

    fn flatten(&mut self, text: &Text, file: FileId, flat: &mut Vec<Flat>) {
        for piece in &text.0 {
            match piece {
                Piece::Literal(literal) => flat.push(Flat::New(literal.clone())),
                Piece::Kept(span) => flat.push(Flat::Kept(*span)),
                Piece::Name(support) => {
                    self.output.needs.insert((support.block(), file));
                    flat.push(Flat::New(support.name(&self.setting.suffixes[support.block() as usize])));
                }
                Piece::If(condition, then, otherwise) => {
                    let holds = match condition {
                        Condition::SeveralDevices => self.setting.several_devices,
                        Condition::UsesSharedQueue => self.setting.uses_shared_queue,
                        Condition::HasStreams => self.setting.has_streams,
                    };
                    self.flatten(if holds { then } else { otherwise }, file, flat);
                }
            }
        }
    }

    fn parts(&mut self, position: usize) -> (Span, Vec<Flat>) {
        let (rewrite, mut flat) = (self.rewrites[position], Vec::new());
        self.flatten(&rewrite.text, rewrite.span.file, &mut flat);
        (rewrite.span, flat)
    }

    fn edit(&mut self, position: usize) {
        let (span, flat) = self.parts(position);
        if !kept(&flat).is_sorted_by(|before, after| before.end <= after.start) {
            let text = self.whole(position);
            return self.output.edits.push(Edit { span, text });
        }
        let (mut start, mut text) = (span.start, String::new());
        for part in flat.into_iter().chain([Flat::Kept(Span { start: span.end, ..span })]) {
            match part {
                Flat::New(new) => text += &new,
                Flat::Kept(kept) => {
                    let gap = Span { start, end: kept.start, ..span };
                    let text = self.comments(gap, &[]) + &std::mem::take(&mut text);
                    let old = self.files.sources.text(gap);
                    // A mere change of layout is left out.
                    if !old.split_whitespace().eq(text.split_whitespace()) || old.is_empty() != text.is_empty() {
                        self.output.edits.push(Edit { span: gap, text });
                    }
                    self.outermost(position + 1, Some(kept)).into_iter().for_each(|inner| self.edit(inner));
                    start = kept.end;
                }
            }
        }
    }

    /// The new text of a rewrite that moves or repeats code.
    fn whole(&mut self, position: usize) -> String {
        let (span, flat) = self.parts(position);
        let mut text = self.comments(span, &flat);
        for part in flat {
            match part {
                Flat::New(new) => text += &new,
                Flat::Kept(mut rest) => {
                    for inner in self.outermost(position + 1, Some(rest)) {
                        let replaced = self.rewrites[inner].span;
                        text += &self.files.sources.text(Span { end: replaced.start, ..rest });
                        text += &self.whole(inner);
                        rest.start = replaced.end;
                    }
                    text += &self.files.sources.text(rest);
                }
            }
        }
        text
    }

    /// The comments in replaced code, which go before what replaces it.
    fn comments(&self, span: Span, flat: &[Flat]) -> String {
        let file = self.files.get(span.file);
        let dropped = file.comments_in(span).filter(|&comment| !kept(flat).any(|kept| kept.contains(comment)));
        let ended =
            |comment: &str| format!("{}{}", comment.trim_end(), if comment.starts_with("//") { "\n" } else { " " });
        dropped.map(|comment| ended(file.slice(comment))).collect()
    }
}

fn kept(flat: &[Flat]) -> impl Iterator<Item = Span> {
    flat.iter().filter_map(|part| if let Flat::Kept(span) = part { Some(*span) } else { None })
}
