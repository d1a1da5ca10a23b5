//! Which recorded functions stand for a definition.

use std::path::Path;

use super::explanation::{Explanation, LISTED, Topic, listed};
use crate::languages::{Definition, Language, Symbol, find_definitions, language_of};
use crate::model::paths::{base_name, normalise};
use crate::model::{Function, FunctionId, Id, MatchedBy, Placed};
use crate::place::has_name;
use crate::render::names::shorten;
use crate::render::words::Words;

/// In characters.
const NAME_WIDTH: usize = 80;

/// A function's name, short enough for a sentence.
pub fn name(placed: &Placed, function: FunctionId) -> String {
    format!("`{}`", shorten(placed.name(function), NAME_WIDTH))
}

/// Says why a function of the view is taken to be its definition.
pub fn matched(query: &Words, function: usize, told: &mut Explanation) {
    let (placed, id) = query.view.costliest_variant(function);
    let how = match placed[id].matched_by {
        Some(MatchedBy::RecordedFile) => "was found by its name in its recorded file",
        Some(MatchedBy::Lines) => {
            "was found by its name, and its recorded lines lie in the definition"
        }
        Some(MatchedBy::NameAlone) => "has no recorded file, and was found by its name alone",
        Some(MatchedBy::LinesAlone) => "was found by where it was recorded, as no name leads to it",
        None => "has no definition of its name here, so it stands where it was recorded",
    };
    let (at, _) = query.describe(query.view.definition(function));
    let at = if at.is_empty() {
        at
    } else {
        format!(" ({at})")
    };
    told.step(
        Topic::Function,
        format!(
            "{}{at} {how}: {}",
            name(placed, id),
            query.lens_figures(function)
        ),
    );
}

/// What a text defines.
pub struct Definitions {
    /// `None` if it is not parsed.
    pub language: Option<&'static dyn Language>,
    all: Vec<Definition>,
}

impl Definitions {
    pub fn of(path: &Path, text: &str) -> Self {
        let language = language_of(path);
        let all = language.map(|language| find_definitions(language, text));
        Self {
            language,
            all: all.unwrap_or_default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        !self
            .all
            .iter()
            .any(|definition| definition.kind.is_function())
    }

    /// The innermost function that holds a line.
    pub fn around(&self, line: u32) -> Option<&Definition> {
        let mut functions = self
            .all
            .iter()
            .filter(|definition| definition.kind.is_function());
        functions.rfind(|definition| definition.lines.contains(&line))
    }

    /// Whether one of them has a recorded name. `None` if the name or the language cannot tell.
    pub fn define(&self, name: &str) -> Option<bool> {
        let language = self.language?;
        let symbol = Symbol::of(name, self.language?);
        let is_it = |definition| has_name(&symbol, definition, language);
        (!symbol.base.is_empty()).then(|| self.all.iter().any(is_it))
    }

    pub fn is_named(&self, definition: &Definition, name: &str) -> bool {
        self.language
            .is_some_and(|language| has_name(&Symbol::of(name, language), definition, language))
    }
}

/// Tells why recorded functions were not taken for the definition around a line, or for any of the
/// file's. Returns whether some have no place, and so may be those.
pub fn namesakes(
    placed: &Placed,
    path: &Path,
    definitions: &Definitions,
    line: Option<u32>,
    told: &mut Explanation,
) -> bool {
    if definitions.is_empty() {
        let text = match definitions.language {
            Some(_) => "the file defines no function",
            None => "profhint does not parse this kind of file, so only recorded paths count",
        };
        told.step(Topic::Function, text);
        return false;
    }
    let around = line.map(|line| definitions.around(line));
    let is_namesake = |&id: &FunctionId| match around {
        Some(around) => around.is_some_and(|around| definitions.is_named(around, placed.name(id))),
        None => definitions.define(placed.name(id)) == Some(true),
    };
    // Names such as `new` are everywhere. One recorded in a file of another name is not it.
    let may_be_here = |&id: &FunctionId| {
        let file = normalise(&placed[placed[id].file].name);
        file.is_empty()
            || path
                .file_name()
                .is_some_and(|name| name == base_name(&file))
    };
    let functions = (1..placed.functions.len()).map(FunctionId::new);
    let found: Vec<_> = functions.filter(may_be_here).filter(is_namesake).collect();
    for &id in found.iter().take(LISTED) {
        told.step(
            Topic::Function,
            format!("{} {}", name(placed, id), fate(placed, &placed[id], path)),
        );
    }
    if let Some(around) = around.flatten().filter(|_| found.is_empty()) {
        told.step(
            Topic::Function,
            format!("the profile has no `{}` for this file", around.name),
        );
    }
    found
        .iter()
        .any(|&id| placed[id].file == Default::default())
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
