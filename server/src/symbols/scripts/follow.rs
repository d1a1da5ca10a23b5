//! Decides what each script's recorded lines are worth, and adds the chains that say so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};

use super::inlined;

use super::lineless::{runs_as_written, without_lines};
use super::mapped::Mapped;
use super::source_map::SourceMap;
use super::text::ScriptText;
use super::transpilers::Transpilers;
use super::verdict::Fit;
use crate::languages::{is_library, language_of};
use crate::model::paths::{apply_map, base_name, normalise};
use crate::model::recorded::{Frame, Function};
use crate::model::{Name, Witnessed};
use crate::source::{Files, PlacingOptions, Texts, read_text};
use crate::symbols::additions::Additions;

/// The workspace file of each recorded script that may have a source map.
pub type Scripts = FxHashMap<Name, PathBuf>;

/// What a profile has of one file.
#[derive(Default)]
struct Script {
    functions: Vec<Function>,
    frames: Vec<Frame>,
}

/// Adds, for each frame in generated code, the frame in its source, or else one with no line.
pub fn follow(
    additions: &mut Additions,
    scripts: &Scripts,
    files: &Files,
    options: &PlacingOptions,
) {
    let recorded = additions.recorded;
    let functions = recorded.functions.keys();
    // In a profile that is not of machine code, a start is V8's column.
    let has_columns = !recorded.about.native && functions.iter().any(|function| function.start > 0);
    if scripts.is_empty() && !has_columns {
        return;
    }
    let mut by_file = BTreeMap::<Name, Script>::new();
    for function in functions.iter().filter(|function| function.line > 0) {
        by_file
            .entry(function.file)
            .or_default()
            .functions
            .push(*function);
    }
    for frame in recorded
        .frames
        .keys()
        .iter()
        .filter(|frame| recorded.functions[frame.function].line > 0)
    {
        by_file.entry(frame.file).or_default().frames.push(*frame);
    }
    let provenance = additions.run.provenance.clone();
    let mut follower = Follower {
        additions,
        files,
        texts: Texts::new(&provenance, files),
        tools: Transpilers::among(functions, &recorded.names),
        has_columns,
        doubtful: FxHashSet::default(),
    };
    if !recorded.about.native {
        follower.doubt_inlined_lines(by_file.keys(), scripts, provenance.witnessed.as_deref());
    }
    let mut outcomes = BTreeMap::from_iter(scripts.values().map(|path| (path.clone(), false)));
    for (name, script) in &by_file {
        let url = &*recorded.names[*name];
        let seen = provenance
            .witnessed
            .as_ref()
            .and_then(|seen| seen.scripts.get(url));
        if let Some((text, path)) =
            seen.and_then(|text| Some((text, files.inside(normalise(url))?)))
            && follower.as_it_ran(script, &path, text)
        {
            outcomes.insert(path, true);
        } else if let Some(path) = scripts.get(name) {
            *outcomes.entry(path.clone()).or_default() |= follower.script(script, path);
        } else if has_columns && !runs_as_written(&recorded.names[*name]) {
            follower.source(
                script,
                &likely_files(&recorded.names[*name], files, options),
            );
        }
    }
    additions.run.scripts = outcomes.into_iter().collect();
}

/// What is needed to follow any script of a recording.
struct Follower<'a, 'run, 'texts> {
    additions: &'a mut Additions<'run>,
    files: &'a Files,
    texts: Texts<'texts>,
    tools: Transpilers,
    has_columns: bool,
    /// The frames whose lines may be those of another file.
    doubtful: FxHashSet<Frame>,
}

impl Follower<'_, '_, '_> {
    /// Leaves the cost of a line that may be another file's with its function.
    fn doubt_inlined_lines<'n>(
        &mut self,
        names: impl Iterator<Item = &'n Name>,
        scripts: &Scripts,
        witnessed: Option<&Witnessed>,
    ) {
        let (recorded, files) = (self.additions.recorded, self.files);
        let path_of = |&name: &Name| {
            let url = &recorded.names[name];

            let path = scripts
                .get(&name)
                .cloned()
                .or_else(|| files.inside(normalise(url)))?;
            (language_of(&path)?.inlines_across_files() && !is_library(&files.relative(&path)))
                .then_some((name, path))
        };
        let transpiled = witnessed.iter().flat_map(|seen| &seen.scripts);
        let transpiled =
            transpiled.filter_map(|(url, text)| Some((files.inside(normalise(url))?, &**text)));
        let finder = inlined::Finder {
            recorded,
            files,
            texts: &mut self.texts,
            paths: names.filter_map(path_of).collect(),
            transpiled: transpiled.collect(),
        };
        self.doubtful = finder.doubtful_frames();
        for frame in &self.doubtful {
            (self.additions.run.chains).insert(*frame, vec![Frame { line: 0, ..*frame }]);
        }
    }

    /// Follows plain JavaScript, and returns whether it has a source map that was of use.
    fn script(&mut self, script: &Script, path: &Path) -> bool {
        let text = read_text(path).unwrap_or_default();
        let map = SourceMap::of(path, &text, self.files);
        tracing::debug!(script = ?path, found = map.is_some(), "looked for a source map");
        let Some(map) = map else {
            // These tools leave packages alone.
            let is_suspect =
                self.tools.rewrite && self.has_columns && !is_library(&self.files.relative(path));
            if is_suspect && self.fit(script, path).0.is_rewritten_script(self.tools) {
                self.drop_lines(script, path);
            }
            return false;
        };
        // The map goes with the script as it is now, whatever its profiled text.
        let generated = ScriptText::new(&text);
        let written = path.metadata().and_then(|file| file.modified()).ok();
        let dates = written.zip(self.additions.run.provenance.recorded_at);
        let is_newer = dates.is_some_and(|(written, recorded)| written > recorded);
        let fit = Fit::new(
            &script.functions,
            &self.additions.recorded.names,
            &generated,
        );
        if fit.is_other_build(is_newer, self.tools) {
            self.drop_lines(script, path);
            return false;
        }
        self.map_frames(script, map, generated, written.filter(|_| !is_newer));
        true
    }

    /// Follows the very text that the runtime got, and returns whether that holds a map.
    fn as_it_ran(&mut self, script: &Script, path: &Path, text: &str) -> bool {
        let map = SourceMap::of(path, text, self.files);
        map.map(|map| self.map_frames(script, map, ScriptText::new(text), None))
            .is_some()
    }

    fn map_frames(
        &mut self,
        script: &Script,
        map: SourceMap,
        generated: ScriptText,
        built_at: Option<SystemTime>,
    ) {
        let mut mapped = Mapped::new(map, generated, built_at, self.files, &mut self.texts);
        for frame in &script.frames {
            let line = if self.doubtful.contains(frame) {
                0
            } else {
                frame.line
            };
            let original = mapped.follow(&Frame { line, ..*frame }, self.additions);
            self.additions.run.chains.insert(*frame, vec![original]);
        }
    }

    /// Judges a file that is not plain JavaScript. It is one of `paths`.
    fn source(&mut self, script: &Script, paths: &[PathBuf]) {
        let is_rewritten = |path: &PathBuf| {
            let (fit, is_newer) = self.fit(script, path);
            match language_of(path) {
                Some(_) => fit.is_rewritten_source(is_newer, self.tools),
                // A page with scripts in it, or a component.
                None => fit.is_rewritten_script(self.tools),
            }
        };
        if !paths.is_empty() && paths.iter().all(is_rewritten) {
            self.drop_lines(script, &paths[0]);
        }
    }

    /// How a script fits a file's profiled text, and whether that is newer than the recording.
    fn fit(&mut self, script: &Script, path: &Path) -> (Fit, bool) {
        let (parsed, names) = (self.texts.get(path), &self.additions.recorded.names);
        let fit = Fit::new(&script.functions, names, &ScriptText::new(parsed.content()));
        (fit, parsed.text.origin.is_doubted())
    }

    fn drop_lines(&mut self, script: &Script, path: &Path) {
        tracing::info!(script = ?path, "the recorded lines are those of another text");
        for frame in &script.frames {
            let bare = without_lines(frame, self.additions);
            self.additions.run.chains.insert(*frame, vec![bare]);
        }
    }
}

/// The workspace files that a recorded path may turn out to be. Placing decides that later.
fn likely_files(recorded: &str, files: &Files, options: &PlacingOptions) -> Vec<PathBuf> {
    let path = normalise(recorded);
    let path = apply_map(&path, &options.path_map).unwrap_or(path);
    match files.inside(&path) {
        Some(file) => vec![file],
        None if path.is_empty() || is_library(&path) => Vec::new(),
        None => files.named(base_name(&path)).to_vec(),
    }
}
