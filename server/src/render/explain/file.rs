//! Which recorded paths stand for a file, and which text their lines refer to.

use std::path::Path;

use super::explanation::{Explanation, LISTED, Topic, listed};
use super::{function, unmapped};
use crate::model::{FileId, FunctionId, Id, MappedBy, Placed, Source, TextOrigin};
use crate::render::words::Words;

/// A commit is shown by this many of its first digits.
const SHORT_HASH: usize = 12;
/// The remedy for any doubt about the text.
const TO_BE_SURE: &str = "build and record again, or set `revision` to the commit that was built";

/// The profile's file for `path`. If there is none, the explanation has its answer.
pub fn mapping(
    query: &Words,
    path: &Path,
    line: Option<u32>,
    told: &mut Explanation,
) -> Option<FileId> {
    let (config, placed) = (&query.snapshot.config, &*query.view.placed);
    let mut roots = [&config.root].into_iter().chain(&config.other_roots);
    let Some(below_root) = roots.find_map(|root| path.strip_prefix(root).ok()) else {
        told.no_hint(&format!(
            "it is outside the workspace, {}",
            config.root.display()
        ));
        told.remedy("open a folder that holds both the file and the profile (`--root`)");
        return None;
    };
    let name = below_root
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let Some(file) = placed.file_at(path) else {
        unmapped::explain(query, path, &name, line, told);
        return None;
    };
    let source = placed.source(file)?;
    for (recorded, by) in source.recorded_as.iter().take(LISTED) {
        told.step(
            Topic::Path,
            format!("{recorded} is this file: {}", because(by)),
        );
    }
    if source.recorded_as.is_empty() {
        told.step(
            Topic::Path,
            "no recorded path says that it is this file; functions were found here by name",
        );
    }
    if source.external {
        told.step(
            Topic::Path,
            "it counts as library code, so its cost is also its callers' own cost",
        );
    }
    text(placed, file, source, told);
    Some(file)
}

fn because(by: &MappedBy) -> String {
    match by {
        MappedBy::SamePath => "the path leads to it".to_owned(),
        MappedBy::Opened => "it is a library's file, which you have open".to_owned(),
        MappedBy::Setting => "`pathMap` leads to it".to_owned(),
        MappedBy::Manifest => "the path starts with its module's import path".to_owned(),
        MappedBy::Renamed(from) => format!("{from} is gone, and this file has its text"),
        MappedBy::Suffix(start) if start.is_empty() => {
            "no other file fits the path as well".to_owned()
        }
        MappedBy::Suffix(start) => {
            format!("after {start} the paths agree, and no other file fits as well")
        }
    }
}

fn text(placed: &Placed, file: FileId, source: &Source, told: &mut Explanation) {
    let commit: String = placed
        .commit
        .iter()
        .flat_map(|hash| hash.chars().take(SHORT_HASH))
        .collect();
    let text = match source.text.origin {
        TextOrigin::Commit => {
            format!("lines refer to the file at the commit that `revision` gave {commit}")
                .trim_end()
                .to_owned()
        }
        TextOrigin::FirstRead => {
            "lines refer to the file as it was when the profile was recorded or first read"
                .to_owned()
        }
        TextOrigin::Built => {
            "lines refer to the file as it was when its binary was built".to_owned()
        }
        TextOrigin::NewerThanBinary => {
            told.remedy(TO_BE_SURE);
            "the file was written after its binary was built, so lines may be off (`?`)".to_owned()
        }
        TextOrigin::Assumed => {
            told.remedy(TO_BE_SURE);
            "the file was already newer than the profile when first read, so lines may be off (`?`)"
                .to_owned()
        }
    };
    told.step(Topic::Text, text);
    if source.shifted {
        let functions = (0..placed.functions.len()).map(FunctionId::new);
        let moved = functions.filter(|&id| placed[id].file == file && placed[id].moved);
        let names = listed(moved.map(|id| function::name(placed, id)));
        told.step(
            Topic::Text,
            format!("the recorded lines of {names} do not fit, so other text may have been built"),
        );
        told.remedy(TO_BE_SURE);
    }
}
