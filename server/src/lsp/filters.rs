//! The commands that narrow what is shown.

use anyhow::{Context, Result};

use super::cursor::Cursor;
use super::editor::{Editor, NO_PROFILE};
use super::positions::line_of;
use crate::analysis::{Filter, Pattern, StableId};

/// What `focus`, `ignore` or `hide` is about.
#[derive(Debug, PartialEq, Eq)]
pub enum Target {
    Regex(String),
    /// The `function` of a row.
    Function(StableId),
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
        Target::Function(id) => {
            let function = query.view.names.find(id);
            query.pattern(function.context("the profile has changed; choose the function again")?)
        }
        Target::Cursor => {
            let function = (cursor.position).and_then(|at| query.function_at(line_of(at)));
            query.pattern(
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
