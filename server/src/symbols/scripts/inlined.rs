//! Finds the recorded lines that may be those of another file.
//!
//! Where V8 has inlined a function, it gives the caller the callee's line numbers, and does not say
//! which file they are of. So for each function we gather those of other files that it may have
//! inlined: the ones that it was seen to call, and the ones that it calls by name, among its imports
//! and among all that were sampled. A number that is a line of code in one of them is in doubt. All
//! this is done on the text that ran, before any source map applies.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::languages::{Definition, identifiers, is_library, language_of};
use crate::model::recorded::{Frame, FunctionId};
use crate::model::{Name, Recorded};
use crate::source::{Files, ParsedText, Texts};

/// V8 inlines no more than 460 bytes of bytecode, which is less than this much source.
const LARGEST_INLINED: usize = 2500;
/// The lines that such a function is taken to have in a library, whose text is not read.
const LIBRARY_LINES: u32 = 20;
/// So many callees, and callees of those, are followed from one function.
const REACH: usize = 64;
/// A larger script is a bundle, which has its callees within itself.
const LARGEST_SCRIPT: usize = 1 << 20;
/// What may be missing at the end of an imported path.
const ENDINGS: [&str; 9] = [
    "",
    ".js",
    ".cjs",
    ".mjs",
    ".ts",
    ".tsx",
    ".jsx",
    "/index.js",
    "/index.ts",
];

/// A workspace file as V8 got it.
struct Script {
    text: Arc<ParsedText>,
    /// Each file that it imports, with the names in that statement.
    imports: Vec<(PathBuf, Vec<String>)>,
}

/// A definition in a script, or with no index the script's top level.
type Body = (PathBuf, Option<usize>);

pub struct Finder<'a, 'texts> {
    pub recorded: &'a Recorded,
    pub files: &'a Files,
    pub texts: &'a mut Texts<'texts>,
    /// The file of each recorded script that is the user's.
    pub paths: FxHashMap<Name, PathBuf>,
    /// The scripts that a transpiler gave to V8 in place of these files.
    pub transpiled: FxHashMap<PathBuf, &'a str>,
}

/// A `Finder` with what it has looked up.
struct Search<'a, 'texts> {
    given: Finder<'a, 'texts>,
    scripts: FxHashMap<PathBuf, Option<Arc<Script>>>,
    /// The user's functions that were sampled, by their last name.
    sampled: FxHashMap<&'a str, Vec<FunctionId>>,
    callees: FxHashMap<Body, Vec<Body>>,
    /// By a file and the bodies to start from. In a minified script those are the same for all functions.
    reachable: FxHashMap<(PathBuf, Vec<Body>), Vec<ForeignCode>>,
}

impl Finder<'_, '_> {
    pub fn doubtful_frames(self) -> FxHashSet<Frame> {
        let recorded = self.recorded;
        let mut seen_callees = FxHashMap::<FunctionId, FxHashSet<FunctionId>>::default();
        for (_, parent, frame) in recorded.stacks.iter() {
            if let Some((_, caller)) = recorded.stacks.split(parent) {
                let callees = seen_callees
                    .entry(recorded.frames[caller].function)
                    .or_default();
                callees.insert(recorded.frames[frame].function);
            }
        }
        let (mut with_lines, mut sampled) = (
            FxHashMap::<_, Vec<Frame>>::default(),
            FxHashMap::<_, Vec<_>>::default(),
        );
        let is_users = |id: FunctionId| {
            let function = recorded.functions[id];
            function.line > 0 && self.paths.contains_key(&function.file)
        };
        for frame in recorded
            .frames
            .keys()
            .iter()
            .filter(|it| it.line > 0 && is_users(it.function))
        {
            with_lines.entry(frame.function).or_default().push(*frame);
        }
        for (id, function) in recorded.functions.iter().filter(|&(id, _)| is_users(id)) {
            let name = recorded.names[function.name].rsplit(['.', ' ']).next();
            sampled
                .entry(name.unwrap_or_default())
                .or_default()
                .push(id);
        }
        let mut search = Search {
            given: self,
            scripts: FxHashMap::default(),
            sampled,
            callees: FxHashMap::default(),
            reachable: FxHashMap::default(),
        };
        let mut doubtful = FxHashSet::default();
        for (function, frames) in with_lines {
            let seen = seen_callees.remove(&function).unwrap_or_default();
            let foreign = search.foreign_code(function, &seen);
            let is_foreign = |frame: &Frame| {
                let holds = |(lines, text): &ForeignCode| {
                    lines.contains(&frame.line)
                        && text.as_ref().is_none_or(|it| it.has_code(frame.line))
                };
                foreign.iter().any(holds)
            };
            doubtful.extend(frames.into_iter().filter(is_foreign));
        }
        doubtful
    }
}

/// Some lines of another file, with its text unless it is a library's.
type ForeignCode = (RangeInclusive<u32>, Option<Arc<ParsedText>>);

fn can_be_inlined(definition: &Definition) -> bool {
    definition.kind.is_callable() && definition.bytes.len() <= LARGEST_INLINED
}

/// The names that stand before an argument list, as in `a.name(`, and in tsc's `(0, a.name)(`.
fn called_names(source: &str) -> FxHashSet<&str> {
    let is_called = |&(at, name): &(usize, &str)| {
        let rest = source[at + name.len()..].trim_start_matches([')', '?', '.']);
        rest.starts_with('(')
    };
    identifiers(source)
        .filter(is_called)
        .map(|(_, name)| name)
        .collect()
}

impl Search<'_, '_> {
    fn foreign_code(
        &mut self,
        function: FunctionId,
        seen: &FxHashSet<FunctionId>,
    ) -> Vec<ForeignCode> {
        let recorded = self.given.recorded;
        let own_file = recorded.functions[function].file;
        let (mut foreign, mut reached) = (Vec::new(), Vec::from_iter(self.body_of(function)));
        let own_path = self.given.paths[&own_file].clone();
        let mut seen = Vec::from_iter(seen.iter().copied());
        seen.sort_unstable();
        for callee in seen {
            let declared = recorded.functions[callee];
            if self.given.paths.contains_key(&declared.file) {
                let body = self.body_of(callee);
                reached.extend(body.filter(|body| self.is_inlinable(body)));
            // A script's top level is never inlined.
            } else if declared.line > 0 && (declared.line, declared.start) != (1, 0) {
                foreign.push((
                    declared.line..=declared.line.saturating_add(LIBRARY_LINES),
                    None,
                ));
            }
        }
        let start = (own_path, reached);
        if !self.reachable.contains_key(&start) {
            let found = self.reachable_from(&start.0, start.1.clone());
            self.reachable.insert(start.clone(), found);
        }
        foreign.extend_from_slice(&self.reachable[&start]);
        foreign
    }

    /// The code of other files than `own_path` among these bodies, and among what they may call.
    fn reachable_from(&mut self, own_path: &Path, mut reached: Vec<Body>) -> Vec<ForeignCode> {
        let (mut known, mut foreign) = (FxHashSet::from_iter(reached.clone()), Vec::new());
        for next in 0..REACH {
            let Some(body) = reached.get(next).cloned() else {
                break;
            };
            let callees = self.callees_of(body).into_iter();
            reached.extend(callees.filter(|callee| known.insert(callee.clone())));
        }
        for (path, index) in reached.into_iter().filter(|(path, _)| path != own_path) {
            if let Some((script, index)) = self.script(&path).zip(index) {
                let lines = script.text.definitions()[index].lines.clone();
                foreign.push((lines, Some(script.text.clone())));
            }
        }
        foreign
    }

    fn is_inlinable(&mut self, (path, index): &Body) -> bool {
        let found = self.script(path).zip(*index);
        found.is_some_and(|(script, index)| can_be_inlined(&script.text.definitions()[index]))
    }

    /// The outermost definition that starts on a recorded function's line.
    fn body_of(&mut self, function: FunctionId) -> Option<Body> {
        let declared = self.given.recorded.functions[function];
        let path = self.given.paths.get(&declared.file)?.clone();
        let script = self.script(&path)?;
        let starts_there = |it: &Definition| {
            it.kind.is_callable()
                && (*it.lines.start()..=it.body_line.max(it.line)).contains(&declared.line)
        };
        let index = script.text.definitions().iter().position(starts_there);
        Some((
            path,
            index.filter(|_| (declared.line, declared.start) != (1, 0)),
        ))
    }

    /// The small functions that a body may mean by the names that it calls.
    fn callees_of(&mut self, body: Body) -> Vec<Body> {
        if let Some(known) = self.callees.get(&body) {
            return known.clone();
        }
        let Some(script) = self.script(&body.0) else {
            return Vec::new();
        };
        let (content, definitions) = (script.text.content(), script.text.definitions());
        let source = match body.1 {
            Some(index) => content[definitions[index].bytes.clone()].to_owned(),
            None => top_level(content, definitions),
        };
        let names = called_names(&source);
        let mut callees = self.named_in(&body.0, |name| names.contains(name));
        for (path, bound) in &script.imports {
            callees.extend(self.named_in(path, |name| names.contains(name)));
            // An index passes on what it has imported itself.
            for (further, _) in self.script(path).iter().flat_map(|it| &it.imports) {
                callees.extend(self.named_in(further, |name| names.contains(name)));
            }
            // What is imported under another name may be any function of its file.
            let is_renamed = |name: &String| {
                names.contains(&**name) && self.named_in(path, |it| it == name).is_empty()
            };
            if bound.iter().any(is_renamed) {
                callees.extend(self.named_in(path, |_| true));
            }
        }
        let sampled = names
            .iter()
            .filter_map(|name| self.sampled.get(name))
            .flatten();
        for function in Vec::from_iter(sampled.copied()) {
            let body = self.body_of(function);
            callees.extend(body.filter(|body| self.is_inlinable(body)));
        }
        callees.sort();
        callees.dedup();
        self.callees.insert(body, callees.clone());
        callees
    }

    fn named_in(&mut self, path: &Path, is_meant: impl Fn(&str) -> bool) -> Vec<Body> {
        let script = self.script(path);
        let all = script
            .iter()
            .flat_map(|it| it.text.definitions())
            .enumerate();
        let last_name = |it: &Definition| it.name.rsplit('.').next().is_some_and(&is_meant);
        let meant = all.filter(|(_, it)| can_be_inlined(it) && last_name(it));
        meant
            .map(|(index, _)| (path.to_owned(), Some(index)))
            .collect()
    }

    fn script(&mut self, path: &Path) -> Option<Arc<Script>> {
        let Finder {
            files,
            texts,
            transpiled,
            ..
        } = &mut self.given;
        let read = || {
            let text = match transpiled.get(path) {
                // The source map, in a last comment, is often longer than the code.
                Some(text) => texts.parse_other(path, text.split("//# sourceMappingURL=").next()?),
                None => texts.get(path),
            };
            let content = Some(text.content()).filter(|content| content.len() <= LARGEST_SCRIPT)?;
            let imports = imports(content, path, files);
            Some(Arc::new(Script { text, imports }))
        };
        self.scripts
            .entry(path.to_owned())
            .or_insert_with(read)
            .clone()
    }
}

/// A script's text without its functions.
fn top_level(content: &str, definitions: &[Definition]) -> String {
    let (mut text, mut end) = (String::new(), 0);
    for function in definitions.iter().filter(|it| it.kind.is_callable()) {
        text += content.get(end..function.bytes.start).unwrap_or_default();
        end = end.max(function.bytes.end);
    }
    text + &content[end..]
}

/// The user's files that a script imports by their paths. Vitest starts those at the project's top.
fn imports(content: &str, script: &Path, files: &Files) -> Vec<(PathBuf, Vec<String>)> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"((?:\{[^{}]*\}|[^\n{}])*?)(?:from|require|import\w*)\s*\(?["'](\.{0,2}/[^"'\n]*|\.\.?)["']"#).unwrap()
    });
    let resolve = |spelt: &str| {
        let base = match spelt.strip_prefix('/') {
            Some(below) => files.root().join(below),
            None => script.parent()?.join(spelt),
        };
        // TypeScript imports `a.ts` as `a.js`.
        let stems = [base.clone(), base.with_extension("")];
        let with_endings = |stem: PathBuf| {
            ENDINGS.map(|ending| OsString::from_iter([stem.as_os_str(), ending.as_ref()]))
        };
        let paths = stems.into_iter().flat_map(with_endings);
        let mut found = paths
            .filter(|path| language_of(path).is_some())
            .filter_map(|path| files.inside(path));
        found.find(|path| !is_library(&files.relative(path)))
    };
    let import = |found: regex::Captures| {
        let names = identifiers(&found[1]).map(|(_, name)| name.to_owned());
        Some((resolve(&found[2])?, names.collect()))
    };
    IMPORT.captures_iter(content).filter_map(import).collect()
}
