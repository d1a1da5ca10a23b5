//! Which frames a filter is about.

use anyhow::{Result, anyhow};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::analysis::functions::StableId;
use crate::model::{Frame, FunctionId, Id, Placed};

/// It holds for a baseline and for the next run too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pattern {
    /// It may match anywhere in the name of a frame's function, file or module.
    Regex(String),
    /// One function as the user sees it.
    Function {
        title: String,
        /// Those of its variants.
        #[serde(default)]
        ids: Vec<StableId>,
        /// Its recorded names. They count only in a run that has none of the ids, where the function
        /// may have no definition or lie in another build folder.
        names: Vec<String>,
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
                let is_named = |id| placed.spellings(id).any(has);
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
            Self::Function { ids, names, .. } => {
                let has_id =
                    |id| StableId::under_any_file_name(placed, id).any(|id| ids.contains(&id));
                let has_name = |id: FunctionId| {
                    let is_told_by_id = placed[id].definition.is_some() && !ids.is_empty();
                    !is_told_by_id && names.iter().any(|name| name == placed.name(id))
                };
                let by_id = Vec::from_iter(functions.clone().map(has_id));
                let functions = if by_id.contains(&true) {
                    by_id
                } else {
                    functions.map(has_name).collect()
                };
                Ok(frames
                    .map(|frame| functions[frame.function.index()])
                    .collect())
            }
        }
    }
}
