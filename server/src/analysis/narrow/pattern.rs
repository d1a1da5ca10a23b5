//! Which frames a filter is about.

use anyhow::{Result, anyhow};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::{Frame, FunctionId, Id, Placed};

/// It speaks of names, so that it holds for a baseline and for the next run too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pattern {
    /// It may match anywhere in the name of a frame's function, file or module.
    Regex(String),
    /// One definition, under each of its recorded names.
    Function {
        title: String,
        names: Vec<String>,
        /// `None` for a library's.
        file: Option<String>,
        /// Closures share a name.
        label: Option<String>,
    },
}

impl Pattern {
    pub fn title(&self) -> &str {
        match self {
            Self::Regex(title) | Self::Function { title, .. } => title,
        }
    }

    /// By frame.
    pub fn matches(&self, placed: &Placed) -> Result<Vec<bool>> {
        let functions = (0..placed.functions.len()).map(FunctionId::new);
        let frames = placed.frames.keys().iter();
        match self {
            Self::Regex(text) => {
                let regex = Regex::new(text).map_err(|error| {
                    let error = error.to_string();
                    let cause = error.rsplit("error: ").next().unwrap_or_default();
                    anyhow!("`{text}` is no regular expression: {cause}; put \\ before a sign such as ( or +")
                })?;
                let has = |text: &str| !text.is_empty() && regex.is_match(text);
                let is_named = |id| has(placed.name(id)) || has(placed.label(id));
                let functions = Vec::from_iter(functions.map(is_named));
                let files = Vec::from_iter(placed.files.iter().map(|file| has(&file.name)));
                let names = Vec::from_iter(placed.names.keys().iter().map(|name| has(name)));
                let matches = |frame: &Frame| {
                    functions[frame.function.index()]
                        || files[frame.file.index()]
                        || names[frame.module.index()]
                };
                Ok(frames.map(matches).collect())
            }
            Self::Function {
                names, file, label, ..
            } => {
                let is_it = |id| {
                    names.iter().any(|name| name == placed.name(id))
                        && file
                            .iter()
                            .all(|file| *file == placed[placed[id].file].name)
                        && label.iter().all(|label| label == placed.label(id))
                };
                let functions = Vec::from_iter(functions.map(is_it));
                Ok(frames
                    .map(|frame| functions[frame.function.index()])
                    .collect())
            }
        }
    }
}
