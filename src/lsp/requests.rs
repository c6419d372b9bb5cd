//! Hover and quick fixes, from a document's findings. Those of a hover may be of an earlier text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::{
    CodeAction, CodeActionKind, DocumentChanges, Hover, HoverContents, MarkupContent, MarkupKind, OneOf,
    OptionalVersionedTextDocumentIdentifier, Position, Range, TextDocumentEdit, TextDocumentIdentifier, TextEdit,
    WorkspaceEdit,
};
use serde::Deserialize;

use super::client::Capabilities;
use super::diagnostics::{Finding, Linted};
use super::documents::Documents;
use super::lines::{Lines, earlier_line, touch};
use crate::advisory::Fix;
use crate::fix::with_line_endings;
use crate::lints::RULES;
use crate::report::{fixes, printable};
use crate::source::read_text;

/// What is needed of a request for code actions. Its diagnostics may be another server's, and hold anything.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FixesWanted {
    pub text_document: TextDocumentIdentifier,
    range: Range,
    #[serde(default)]
    context: Kinds,
}

#[derive(Default, Deserialize)]
struct Kinds {
    only: Option<Vec<CodeActionKind>>,
}

pub struct View<'a> {
    pub path: &'a Path,
    pub linted: &'a Linted,
    pub documents: &'a Documents,
    pub client: Capabilities,
}

impl View<'_> {
    fn findings_at(&self, range: Range) -> impl Iterator<Item = &Finding> {
        self.linted.findings_in(self.path).iter().filter(move |finding| touch(finding.diagnostic.range, range))
    }

    /// The page of each rule that reports here. It holds none of the user's text, so it can be Markdown.
    pub fn hover(&self, position: Position) -> Option<Hover> {
        let line = earlier_line(&self.linted.text, &self.documents.0[self.path].text, position.line)?;
        let earlier = Position { line, ..position };
        let here: Vec<_> = self.findings_at(Range::new(earlier, earlier)).filter(|it| it.rule.is_some()).collect();
        let rules = RULES.iter().filter(|rule| here.iter().any(|finding| finding.rule == Some(rule.name)));
        let page = rules.map(|rule| rule.page).collect::<Vec<_>>().join("\n---\n\n");
        let contents = HoverContents::Markup(match self.client.prefers_markdown {
            true => MarkupContent { kind: MarkupKind::Markdown, value: page },
            false => MarkupContent { kind: MarkupKind::PlainText, value: plain_text(&page) },
        });
        let Range { start, end } = here.first()?.diagnostic.range;
        let moved = |at: Position| Position { line: (at.line + position.line).saturating_sub(line), ..at };
        Some(Hover { contents, range: Some(Range::new(moved(start), moved(end))) })
    }

    pub fn quick_fixes(&self, params: &FixesWanted) -> Vec<CodeAction> {
        let wanted = [CodeActionKind::EMPTY, CodeActionKind::QUICKFIX];
        if params.context.only.as_ref().is_some_and(|kinds| !kinds.iter().any(|kind| wanted.contains(kind))) {
            return Vec::new();
        }
        let mut offers = BTreeMap::new();
        for finding in self.findings_at(params.range) {
            let Some((id, fix)) = &finding.fix else { continue };
            offers.entry(id).or_insert((fix, Vec::new())).1.push(finding.diagnostic.clone());
        }
        let mut lines = Lines::new(&self.linted.sources);
        let actions = offers.into_values().filter_map(|(fix, diagnostics)| {
            Some(CodeAction {
                title: printable(&fixes::caption(fix)),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(diagnostics),
                edit: Some(self.workspace_edit(self.text_edits(fix, &mut lines)?)),
                is_preferred: Some(fix.is_safe()),
                ..CodeAction::default()
            })
        });
        actions.collect()
    }

    /// `None` if the editor may see other text in one of the files than the run did.
    fn text_edits(&self, fix: &Fix, lines: &mut Lines) -> Option<BTreeMap<PathBuf, Vec<TextEdit>>> {
        let mut by_file: BTreeMap<PathBuf, Vec<TextEdit>> = BTreeMap::new();
        for edit in &fix.edits {
            let file = self.linted.sources.file(edit.span.file);
            let path = file.path.as_ref()?;
            if !by_file.contains_key(path) && !self.documents.0.contains_key(path) {
                // Bytes that are not UTF-8 count as the editor's encoding has it, which is not known here.
                read_text(path).ok().filter(|text| *text == file.text && !text.contains('\u{fffd}'))?;
            }
            let edit = TextEdit::new(lines.range(edit.span), with_line_endings(&file.text, edit).text);
            by_file.entry(path.clone()).or_default().push(edit);
        }
        Some(by_file)
    }

    fn workspace_edit(&self, by_file: BTreeMap<PathBuf, Vec<TextEdit>>) -> WorkspaceEdit {
        let documents = self.documents;
        if !self.client.has_versions {
            return WorkspaceEdit::new(by_file.into_iter().map(|(path, it)| (documents.uri_of(&path), it)).collect());
        }
        let changes = by_file.into_iter().map(|(path, edits)| TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier {
                uri: documents.uri_of(&path),
                version: documents.0.get(&path).map(|document| document.version),
            },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        });
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(changes.collect())), ..WorkspaceEdit::default() }
    }
}

/// A page without its fences, heading marks and backticks. Code is indented instead.
fn plain_text(page: &str) -> String {
    let (mut text, mut is_code) = (String::new(), false);
    for line in page.lines() {
        match line {
            _ if line.trim_start().starts_with("```") => is_code = !is_code,
            _ if is_code => text += &format!("    {line}\n"),
            _ => text += &format!("{}\n", line.trim_start_matches('#').trim_start().replace('`', "").replace("**", "")),
        }
    }
    text
}
