//! Follows source maps from generated JavaScript to what the programmer wrote.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sourcemap::{DecodedMap, SourceMap, SourceView};

use super::additions::Additions;
use crate::model::Name;
use crate::model::recorded::{Frame, Function};
use crate::source::{Files, read_text};

/// A generated line that joins more source lines than this, as a minified one does, gets no line.
const MAX_JOINED_LINES: u32 = 4;

/// The workspace file of each recorded script that may have a source map.
pub type Scripts = FxHashMap<Name, PathBuf>;

/// The source map of one script.
struct Mapping {
    map: SourceMap,
    generated: SourceView,
    /// The path of each source.
    sources: Vec<String>,
    /// By 0-based generated line: the source and its 0-based line.
    lines: FxHashMap<u32, Option<(u32, u32)>>,
}

impl Mapping {
    fn of(script: &Path, files: &Files) -> Option<Self> {
        let text = read_text(script)?;
        let reference = sourcemap::locate_sourcemap_reference_slice(text.as_bytes())
            .ok()
            .flatten();
        let url = reference.as_ref().map_or_else(
            || format!("{}.map", script.display()),
            |reference| reference.get_url().to_owned(),
        );
        let (decoded, map_file) = match url.split_once(";base64,") {
            Some((_, data)) => (
                sourcemap::decode_data_url(&format!("data:application/json;base64,{data}")).ok()?,
                script.to_owned(),
            ),
            None => {
                let path = files.inside(
                    script
                        .parent()?
                        .join(&*percent_encoding::percent_decode_str(&url).decode_utf8_lossy()),
                )?;
                (
                    sourcemap::decode_slice(read_text(&path)?.as_bytes()).ok()?,
                    path,
                )
            }
        };
        let map = match decoded {
            DecodedMap::Regular(map) => map,
            DecodedMap::Index(index) => index.flatten().ok()?,
            DecodedMap::Hermes(map) => (*map).clone(),
        };
        let mut lines = FxHashMap::default();
        for token in map.tokens().filter(|token| token.has_source()) {
            let first = lines
                .entry(token.get_dst_line())
                .or_insert(Some((token.get_src_id(), token.get_src_line())));
            *first = first.filter(|&(source, line)| {
                source == token.get_src_id()
                    && line.abs_diff(token.get_src_line()) <= MAX_JOINED_LINES
            });
        }
        let folder = map_file.parent()?;
        let sources = map
            .sources()
            .map(|source| {
                if source.contains("://") {
                    source.to_owned()
                } else {
                    folder.join(source).to_string_lossy().into_owned()
                }
            })
            .collect();
        Some(Self {
            map,
            generated: SourceView::new(text.into()),
            sources,
            lines,
        })
    }

    fn follow(&self, frame: &Frame, additions: &mut Additions) -> Option<Frame> {
        let (declared, names) = (
            additions.recorded.functions[frame.function],
            &mut additions.run.names,
        );
        let (line, column) = (
            declared.line.checked_sub(1)?,
            u32::try_from(declared.start).ok()?,
        );
        let token = self
            .map
            .lookup_token(line, column)
            .or_else(|| self.map.get_token(0))?;
        let file = names.name(self.sources.get(token.get_src_id() as usize)?);
        let original = self.map.get_original_function_name(
            line,
            column,
            &names[declared.name],
            &self.generated,
        );
        let name = original.map_or(declared.name, |name| names.name(name));
        let function = additions.function(Function {
            name,
            file,
            line: token.get_src_line().saturating_add(1),
            ..declared
        });
        let original = frame
            .line
            .checked_sub(1)
            .and_then(|line| *self.lines.get(&line)?)
            .filter(|&(source, _)| source == token.get_src_id());
        Some(Frame {
            function,
            file,
            line: original.map_or(0, |(_, line)| line.saturating_add(1)),
            ..Frame::default()
        })
    }
}

/// Adds, for each frame in a generated script, the frame in its source.
pub fn follow(additions: &mut Additions, scripts: &Scripts, files: &Files) {
    let mapping = |(&name, path): (&Name, &PathBuf)| {
        let mapping = Mapping::of(path, files);
        tracing::debug!(script = ?path, found = mapping.is_some(), "looked for a source map");
        Some((name, mapping?))
    };
    let mappings: FxHashMap<_, _> = scripts.iter().filter_map(mapping).collect();
    let outcome = |(name, path): (&Name, &PathBuf)| (path.clone(), mappings.contains_key(name));
    additions.run.scripts = scripts.iter().map(outcome).collect();
    additions.run.scripts.sort();
    additions.run.scripts.dedup();
    for frame in additions.recorded.frames.keys() {
        if let Some(original) = mappings
            .get(&frame.file)
            .and_then(|map| map.follow(frame, additions))
        {
            additions.run.chains.insert(*frame, vec![original]);
        }
    }
}
