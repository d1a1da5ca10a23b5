//! Takes the frames of one script through its source map.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::names::Versions;
use super::source_map::SourceMap;
use super::text::{ScriptText, last_word};
use super::verdict::position;
use crate::model::recorded::{Frame, Function, FunctionId};
use crate::model::{Name, ProfiledText, Provenance, TextOrigin};
use crate::source::{Files, LineMap, ParsedText, Texts};
use crate::symbols::additions::Additions;

/// One source of the script.
struct Original {
    file: Name,
    /// As it was built.
    text: Option<ScriptText>,
    /// From that to the profiled text, if the source was edited and not built again.
    edits: Option<LineMap>,
    profiled: Option<Arc<ParsedText>>,
}

impl Original {
    /// The line of the profiled text, or 0. The `built` one counts from 0.
    fn line(&self, built: u32) -> u32 {
        let line = built.saturating_add(1);
        let now = |edits: &LineMap| {
            edits
                .now(line)
                .filter(|now| !now.stale)
                .map_or(0, |now| now.line)
        };
        self.edits.as_ref().map_or(line, now)
    }

    /// Whether functions start on a line of the profiled text, and all of them end on it.
    fn has_whole_functions_on(&self, line: u32) -> bool {
        let all = self.profiled.iter().flat_map(|text| text.definitions());
        let mut here = all.filter(|found| found.line == line).peekable();
        here.peek().is_some() && here.all(|found| *found.lines.end() == line)
    }
}

/// A script with its map. What has been looked up is kept, since a minified line is long.
pub struct Mapped<'a, 'texts> {
    map: SourceMap,
    generated: ScriptText,
    /// The date of the script, unless it was made as the program ran.
    built_at: Option<SystemTime>,
    files: &'a Files,
    texts: &'a mut Texts<'texts>,
    originals: FxHashMap<usize, Original>,
    /// Each function as it was written, and its source. Code that the bundler added has none.
    functions: FxHashMap<FunctionId, Option<(Function, usize)>>,
    lines: FxHashMap<u32, Option<(usize, u32)>>,
}

impl<'a, 'texts> Mapped<'a, 'texts> {
    pub fn new(
        map: SourceMap,
        generated: ScriptText,
        built_at: Option<SystemTime>,
        files: &'a Files,
        texts: &'a mut Texts<'texts>,
    ) -> Self {
        Self {
            map,
            generated,
            built_at,
            files,
            texts,
            originals: FxHashMap::default(),
            functions: FxHashMap::default(),
            lines: FxHashMap::default(),
        }
    }

    /// The frame in the source.
    pub fn follow(&mut self, frame: &Frame, additions: &mut Additions) -> Frame {
        let declared = additions.recorded.functions[frame.function];
        let written = match self.functions.get(&frame.function) {
            Some(&known) => known,
            None => {
                let written = self.written(declared, additions);
                *self.functions.entry(frame.function).or_insert(written)
            }
        };
        let function = written.map_or(frame.function, |(written, _)| additions.function(written));
        let source = written.map(|(_, source)| source);
        // A tool may join the lines of a statement, and with them the closures in it.
        if let Some((written, source)) = written
            && frame.line == declared.line
            && self.originals[&source].has_whole_functions_on(written.line)
        {
            return Frame {
                function,
                file: written.file,
                line: written.line,
                ..Frame::default()
            };
        }
        let line = frame.line.checked_sub(1).and_then(|line| {
            let look_up = || self.map.original_line(line, &self.generated);
            *self.lines.entry(line).or_insert_with(look_up)
        });
        // A bundle's own code has lines of all its sources. In any other function, a line of
        // another source was inlined, and may be of another script.
        let line = line.filter(|&(other, _)| source.is_none_or(|source| source == other));
        let (file, line) = match line.map(|(source, _)| source).or(source) {
            Some(source) => {
                let original = self.original(source, additions);
                (
                    original.file,
                    line.map_or(0, |(_, line)| original.line(line)),
                )
            }
            None => (frame.file, 0),
        };
        Frame {
            function,
            file,
            line,
            ..Frame::default()
        }
    }

    /// A function as it was written, and its source.
    fn written(
        &mut self,
        declared: Function,
        additions: &mut Additions,
    ) -> Option<(Function, usize)> {
        let (at, recorded) = (
            position(&declared)?,
            &*additions.recorded.names[declared.name],
        );
        let token = self.map.rest_of_line(at).first().copied();
        let starts_later = token.is_none_or(|token| token.generated > at);
        // Top-level code, or a wrapper around it.
        if last_word(recorded).is_empty() && (at == (0, 0) || starts_later) {
            let source = self.map.sole_source.filter(|_| at == (0, 0))?;
            let file = self.original(source, additions).file;
            return Some((Function { file, ..declared }, source));
        }
        let (token, source) = (token?, token?.source?);
        self.original(source, additions);
        let original = &self.originals[&source];
        let versions = Versions {
            map: &self.map,
            generated: &self.generated,
            source: original.text.as_ref(),
        };
        let function = Function {
            name: additions
                .run
                .names
                .name(&versions.original_name(recorded, at, &token)),
            file: original.file,
            line: original.line(token.original.0),
            ..declared
        };
        Some((function, source))
    }

    fn original(&mut self, source: usize, additions: &mut Additions) -> &Original {
        self.originals.entry(source).or_insert_with(|| {
            let (path, built) = (self.map.path(source), self.map.content(source));
            let built = built.map(|built| built.trim_start_matches('\u{feff}'));
            let parsed = self.files.inside(path).map(|path| {
                let provenance = &mut additions.run.provenance;
                let key = self.files.key(&path);
                match note_build(&path, key, built, self.built_at, provenance) {
                    Some(text) => self.texts.parse_other(&path, text),
                    None => self.texts.get(&path),
                }
            });
            let profiled = parsed.as_ref().map(|parsed| parsed.content());
            let both = built
                .zip(profiled)
                .filter(|(built, profiled)| built != profiled);
            Original {
                file: additions.run.names.name(path),
                text: built.or(profiled).map(ScriptText::new),
                edits: both.map(|(built, profiled)| LineMap::between(built, profiled)),
                profiled: parsed,
            }
        })
    }
}

/// Tells a run that `record` made when a source was built. If it was edited after that, and the map
/// has its `content`, that becomes its profiled text and is returned.
fn note_build<'a>(
    path: &Path,
    key: String,
    content: Option<&'a str>,
    built_at: Option<SystemTime>,
    provenance: &mut Provenance,
) -> Option<&'a str> {
    let (edited_at, built_at) = (provenance.witnessed.as_ref()?.texts.get(path)?.0, built_at?);
    let name = path.display().to_string();
    // A joined process may run an earlier build than the one whose map this is.
    if provenance
        .built_at
        .get(&name)
        .is_some_and(|&loaded| loaded < built_at)
    {
        return None;
    }
    if content.is_none() {
        provenance.built_at.insert(name, built_at);
    }
    let content = content.filter(|_| edited_at > built_at)?;
    let text = ProfiledText {
        content: content.to_owned(),
        origin: TextOrigin::Built,
    };
    provenance.texts.insert(key, Arc::new(text));
    Some(content)
}
