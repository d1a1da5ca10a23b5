//! Which recorded functions stand for a definition.

use std::path::Path;

use super::explanation::{Explanation, LISTED, Topic, listed};
use crate::languages::{Definition, Language, Symbol, find_definitions, language_of};
use crate::model::{Function, FunctionId, Id, MatchedBy, Placed};
use crate::place::has_name;
use crate::queries::query::Query;
use crate::report::names::shorten;
use crate::source::read_text;

/// In characters.
const NAME_WIDTH: usize = 80;

/// A function's name, short enough for a sentence.
pub fn name(placed: &Placed, function: FunctionId) -> String {
    format!("`{}`", shorten(placed.name(function), NAME_WIDTH))
}

/// Says why a function of the view is taken to be its definition.
pub fn matched(query: &Query, function: usize, told: &mut Explanation) {
    let (placed, id) = query.view.costliest_variant(function);
    let how = match placed[id].matched_by {
        Some(MatchedBy::RecordedFile) => "was found by its name in its recorded file",
        Some(MatchedBy::Lines) => {
            "was found by its name, and its recorded lines lie in the definition"
        }
        Some(MatchedBy::NameAlone) => "has no recorded file, and was found by its name alone",
        None => "has no definition of its name here, so it stands where it was recorded",
    };
    let (at, _) = query.describe(query.view.definition(function));
    told.step(
        Topic::Function,
        format!(
            "{} ({at}) {how}: {}",
            name(placed, id),
            query.summary(function)
        ),
    );
}

/// For a file that has nothing in the profile, tells what has the names of its functions.
pub fn namesakes(query: &Query, path: &Path, line: Option<u32>, told: &mut Explanation) {
    let found = read_text(path).map(|text| unmatched(&query.view.placed, path, &text, line, told));
    if !told.has_remedy() && found != Some(true) {
        told.remedy("check that this code runs, for long enough, in the program that was profiled");
    }
}

/// Tells why recorded functions were not taken for the definition around a line of `text`, or for
/// any of its definitions. Returns whether there are any.
pub fn unmatched(
    placed: &Placed,
    path: &Path,
    text: &str,
    line: Option<u32>,
    told: &mut Explanation,
) -> bool {
    let Some(language) = language_of(path) else {
        told.step(
            Topic::Function,
            "profhint does not parse this language, so only recorded paths and lines count",
        );
        return false;
    };
    let mut definitions = find_definitions(language, text);
    if let Some(line) = line {
        let innermost = definitions
            .into_iter()
            .rfind(|definition| definition.lines.contains(&line));
        definitions = innermost
            .filter(|definition| !definition.is_macro)
            .into_iter()
            .collect();
    }
    let found = with_names_of(&definitions, language, placed);
    for &id in found.iter().take(LISTED) {
        told.step(
            Topic::Function,
            format!("{} {}", name(placed, id), fate(placed, &placed[id], path)),
        );
        if placed[id].file == Default::default() {
            told.remedy("record with file names and lines, which need debug information (`-g`)");
        }
    }
    if let ([only], [], Some(_)) = (&definitions[..], &found[..], line) {
        let text = format!(
            "no recorded function is called `{}`: it did not run, was not sampled, or was inlined",
            only.name
        );
        told.step(Topic::Function, text);
    }
    !found.is_empty()
}

fn with_names_of(
    definitions: &[Definition],
    language: &dyn Language,
    placed: &Placed,
) -> Vec<FunctionId> {
    let is_namesake = |&id: &FunctionId| {
        let symbol = Symbol::parse(placed.name(id));
        definitions
            .iter()
            .any(|definition| has_name(&symbol, definition, language))
    };
    (1..placed.functions.len())
        .map(FunctionId::new)
        .filter(|_| !definitions.is_empty())
        .filter(is_namesake)
        .collect()
}

fn fate(placed: &Placed, function: &Function, path: &Path) -> String {
    let (file, module) = (&placed[function.file], &*placed.names[function.module]);
    match &file.source {
        _ if !function.rivals.is_empty() => {
            let rivals = function
                .rivals
                .iter()
                .map(|(file, line)| format!("{file}:{line}"));
            format!("fits {} equally, so none is taken", listed(rivals))
        }
        Some(source) if source.path == path => {
            "is in this file, but has no cost here in what is selected".to_owned()
        }
        Some(_) => format!("was placed in {}", file.name),
        None if !file.name.is_empty() => format!("was recorded in {}", file.name),
        None => {
            let module = if module.is_empty() {
                String::new()
            } else {
                format!(", in {module}")
            };
            format!(
                "was recorded with no file{module}, and its name does not prove that it is this one"
            )
        }
    }
}
