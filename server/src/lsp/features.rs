//! Turns the answers of `queries` into the protocol's types.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{
    CodeLens, Hover, HoverContents, InlayHint, InlayHintLabel, InlayHintTooltip, MarkupContent,
    MarkupKind, Position, Range, Uri,
};

use super::command::Command;
use super::cursor::Cursor;
use super::editor::Editor;
use super::positions::{line_length, line_of, start_of};

use crate::queries;
use crate::render::Words;
use crate::render::{Hint, Lens, Markup, SelectionCost};

/// One item of `profhint/heat`.
#[derive(Serialize)]
pub struct Heat {
    /// Counted from 0.
    line: u32,
    label: String,
    share: f64,
    level: usize,
    stale: bool,
    waiting: bool,
}

/// The parameters of `profhint/selection`. Several ranges count together.
#[derive(Deserialize)]
pub struct SelectionParams {
    pub uri: Uri,
    range: Option<Range>,
    #[serde(default)]
    ranges: Vec<Range>,
}

pub fn inlay_hints(query: &Words, range: Range) -> Option<Vec<InlayHint>> {
    let text = query.text()?;
    let inlay_hint = |hint: Hint| InlayHint {
        position: Position::new(hint.line - 1, line_length(&text, hint.line - 1)),
        label: InlayHintLabel::String(hint.label),
        kind: None,
        text_edits: None,
        tooltip: hint
            .doubt
            .map(|doubt| InlayHintTooltip::String(doubt.to_owned())),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    Some(
        query
            .hints(line_of(range.start)..=line_of(range.end))
            .into_iter()
            .map(inlay_hint)
            .collect(),
    )
}

pub fn heat(query: &Words) -> Vec<Heat> {
    let heat = |Hint {
                    line,
                    label,
                    share,
                    level,
                    stale,
                    mostly_waits,
                    ..
                }| Heat {
        line: line - 1,
        label,
        share,
        level,
        stale,
        waiting: mostly_waits,
    };
    query.hints(1..=u32::MAX).into_iter().map(heat).collect()
}

pub fn code_lenses(query: &Words, uri: &Uri) -> Vec<CodeLens> {
    let code_lens = |Lens { line, title }| {
        // One string is much cheaper to send than an object, and a long file has many lenses.
        let command = Command::Calls.with(title, format!("{}#L{line}", uri.as_str()).into());
        CodeLens {
            range: start_of(line),
            command: Some(command),
            data: None,
        }
    };
    query.lenses().into_iter().map(code_lens).collect()
}

/// With a position, only the innermost one there.
pub fn runnables(editor: &Editor, cursor: &Cursor) -> Option<Vec<Value>> {
    let path = editor.documents.real_path(cursor.uri.as_ref()?)?;
    let root = editor.session.lock().root_of(&path)?;
    let text = editor.documents.text(&path)?;
    let mut found = queries::runnables(&root, &path, &text);
    let changed = !found.is_empty() && queries::differs_from_head(&path, &text);
    if let Some(line) = cursor.position.map(line_of) {
        found.retain(|runnable| runnable.lines.contains(&line));
        found.sort_by_key(|runnable| {
            (
                runnable.line != line,
                runnable.lines.end() - runnable.lines.start(),
            )
        });
        found.truncate(1);
    }
    let items = found.into_iter().map(|it| {
        let folder = it.folder.to_string_lossy();
        json!({ "line": it.line - 1, "kind": it.purpose, "folder": folder, "command": it.command, "changed": changed })
    });
    Some(items.collect())
}

pub fn hover(editor: &Editor, query: &Words, position: Position) -> Option<Hover> {
    let uri_of = |path: &_| Some(editor.session.lock().uri(path)?.as_str().to_owned());
    let (markup, kind) = if editor.can().reads_markdown {
        (Markup::Markdown(&uri_of), MarkupKind::Markdown)
    } else {
        (Markup::Plain, MarkupKind::PlainText)
    };
    let value = query.hover(line_of(position), markup)?;
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind, value }),
        range: None,
    })
}

pub fn selection(query: &Words, params: &SelectionParams) -> Option<SelectionCost> {
    let lines = |&Range { start, end }: &Range| {
        // A selection of whole lines ends at the start of the next one.
        let ends_above = end.character == 0 && end.line != start.line;
        line_of(start)..=line_of(end) - u32::from(ends_above)
    };
    query.selection(&Vec::from_iter(
        params.range.iter().chain(&params.ranges).map(lines),
    ))
}
