//! Follows source maps from generated JavaScript to what the programmer wrote.

use std::path::Path;

use rustc_hash::FxHashMap;
use sourcemap::{DecodedMap, SourceMap, SourceView};

use super::languages::Language;
use super::paths::Place;
use super::resolve::Expansions;
use super::{Files, read_text};
use crate::model::recorded::{Frame, Function};
use crate::model::{Name, Recorded};

/// A generated line that joins more source lines than this, as in a minified bundle, places nothing.
const MAX_JOINED_LINES: u32 = 4;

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
        let reference = sourcemap::locate_sourcemap_reference_slice(text.as_bytes()).ok().flatten();
        let url = reference
            .as_ref()
            .map_or_else(|| format!("{}.map", script.display()), |reference| reference.get_url().to_owned());
        let (decoded, home) = match url.split_once(";base64,") {
            Some((_, data)) => {
                (sourcemap::decode_data_url(&format!("data:application/json;base64,{data}")).ok()?, script.to_owned())
            }
            None => {
                let path = files
                    .inside(script.parent()?.join(&*percent_encoding::percent_decode_str(&url).decode_utf8_lossy()))?;
                (sourcemap::decode_slice(read_text(&path)?.as_bytes()).ok()?, path)
            }
        };
        let map = match decoded {
            DecodedMap::Regular(map) => map,
            DecodedMap::Index(index) => index.flatten().ok()?,
            DecodedMap::Hermes(map) => (*map).clone(),
        };
        let mut lines = FxHashMap::default();
        for token in map.tokens().filter(|token| token.has_source()) {
            let first = lines.entry(token.get_dst_line()).or_insert(Some((token.get_src_id(), token.get_src_line())));
            *first = first.filter(|&(source, line)| {
                source == token.get_src_id() && line.abs_diff(token.get_src_line()) <= MAX_JOINED_LINES
            });
        }
        let folder = home.parent()?;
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
        Some(Self { map, generated: SourceView::new(text.into()), sources, lines })
    }

    fn follow(&self, frame: &Frame, profile: &mut Recorded) -> Option<Frame> {
        let declared = profile.functions[frame.function];
        let (line, column) = (declared.line.checked_sub(1)?, u32::try_from(declared.start).ok()?);
        let token = self.map.lookup_token(line, column).or_else(|| self.map.get_token(0))?;
        let file = profile.names.name(self.sources.get(token.get_src_id() as usize)?);
        let original =
            self.map.get_original_function_name(line, column, &profile.names[declared.name], &self.generated);
        let name = original.map_or(declared.name, |name| profile.names.name(name));
        let function =
            profile.functions.intern(Function { name, file, line: token.get_src_line().saturating_add(1), ..declared });
        let place = frame
            .line
            .checked_sub(1)
            .and_then(|line| *self.lines.get(&line)?)
            .filter(|&(source, _)| source == token.get_src_id());
        Some(Frame { function, file, line: place.map_or(0, |(_, line)| line.saturating_add(1)), ..Frame::default() })
    }
}

pub fn follow(profile: &mut Recorded, places: &FxHashMap<Name, Place>, files: &Files) -> Expansions {
    let mapping = |(&name, place): (&Name, &Place)| match place {
        Place::Mapped(path) if Language::of(path) == Some(Language::JavaScript) => {
            Some((name, Mapping::of(path, files)?))
        }
        _ => None,
    };
    let mappings: FxHashMap<_, _> = places.iter().filter_map(mapping).collect();
    let generated: Vec<_> =
        profile.frames.keys().iter().filter(|frame| mappings.contains_key(&frame.file)).copied().collect();
    generated
        .into_iter()
        .filter_map(|frame| Some((frame, vec![mappings[&frame.file].follow(&frame, profile)?])))
        .collect()
}
