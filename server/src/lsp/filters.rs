//! The commands that narrow what is shown.

use anyhow::{Context, Result, ensure};

use super::cursor::Cursor;
use super::editor::{Editor, NO_PROFILE};
use super::positions::line_of;
use crate::analysis::{Filter, Pattern};

/// What `focus`, `ignore` or `hide` is about.
#[derive(Debug, PartialEq, Eq)]
pub enum Target {
    Regex(String),
    /// The `function` of a row, and the name that it had there.
    Row(usize, Option<String>),
    Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Focus,
    Ignore,
    Hide,
}

pub fn filter(editor: &Editor, verb: Verb, target: Target, cursor: &Cursor) -> Result<Filter> {
    let query = editor.query(cursor.uri.as_ref()).context(NO_PROFILE)?;
    let pattern = match target {
        Target::Regex(text) => Pattern::Regex(text),
        Target::Row(function, name) => {
            let is_there = function < query.view.functions.len()
                && name.is_none_or(|name| name == query.short_name(function));
            ensure!(
                is_there,
                "the profile has changed; choose the function again"
            );
            query.pattern_of(function)
        }
        Target::Cursor => {
            let function = (cursor.position).and_then(|at| query.function_at(line_of(at)));
            query.pattern_of(
                function.context("the profile has no cost for the function at the cursor")?,
            )
        }
    };
    Ok(match verb {
        Verb::Focus => Filter::Focus(pattern),
        Verb::Ignore => Filter::Ignore(pattern),
        Verb::Hide => Filter::Hide(pattern),
    })
}
