//! Reads a script's source map, and looks up positions and lines in it.

use std::path::Path;

use sourcemap::{DecodedMap, RawToken};

use super::text::{Position, ScriptText};
use super::urls;
use crate::source::{Files, read_text};

/// A generated line may be one statement that was written over this many more lines.
const MAX_JOINED_LINES: u32 = 4;

/// Where a stretch of generated code comes from.
#[derive(Clone, Copy)]
pub struct Token {
    pub generated: Position,
    /// An index of `SourceMap::paths`. `None` for code that the tool added.
    pub source: Option<usize>,
    pub original: Position,
    name: u32,
}

/// The source map of one script.
pub struct SourceMap {
    map: sourcemap::SourceMap,
    /// In the order of the generated text.
    tokens: Vec<Token>,
    paths: Vec<Option<String>>,
    /// The source of all tokens, unless the script is a bundle.
    pub sole_source: Option<usize>,
}

impl SourceMap {
    /// The map that a script names or holds, or else the one beside it.
    pub fn of(script: &Path, text: &str, files: &Files) -> Option<Self> {
        let reference = sourcemap::locate_sourcemap_reference_slice(text.as_bytes());
        let url = reference
            .ok()
            .flatten()
            .map(|reference| reference.get_url().to_owned());
        let (decoded, file) = match url.as_ref().and_then(|url| url.split_once(";base64,")) {
            Some((_, data)) => {
                let url = format!("data:application/json;base64,{data}");
                (sourcemap::decode_data_url(&url).ok()?, script.to_owned())
            }
            None => {
                let named =
                    url.and_then(|url| files.inside(script.parent()?.join(urls::decoded(&url))));
                let path = named.or_else(|| files.inside(format!("{}.map", script.display())))?;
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
        Some(Self::new(map, file.parent()?, files))
    }

    fn new(map: sourcemap::SourceMap, folder: &Path, files: &Files) -> Self {
        let paths: Vec<_> = map
            .sources()
            .map(|url| urls::source_path(url, folder, files))
            .collect();
        let token = |raw: RawToken| Token {
            generated: (raw.dst_line, raw.dst_col),
            source: Some(raw.src_id as usize)
                .filter(|&source| matches!(paths.get(source), Some(Some(_)))),
            original: (raw.src_line, raw.src_col),
            name: raw.name_id,
        };
        let mut tokens: Vec<_> = map
            .tokens()
            .map(|found| token(found.get_raw_token()))
            .collect();
        tokens.sort_by_key(|token| token.generated);
        let mut sources = tokens.iter().filter_map(|token| token.source);
        let sole_source = sources
            .next()
            .filter(|&first| sources.all(|source| source == first));
        Self {
            map,
            tokens,
            paths,
            sole_source,
        }
    }

    /// `source` is that of a token.
    pub fn path(&self, source: usize) -> &str {
        self.paths[source].as_deref().unwrap_or("")
    }

    /// The text that a source had when the map was made, if the map holds it.
    pub fn content(&self, source: usize) -> Option<&str> {
        self.map.get_source_contents(source as u32)
    }

    pub fn name(&self, token: &Token) -> Option<&str> {
        self.map.get_name(token.name)
    }

    /// The tokens that start before a position.
    pub fn before(&self, at: Position) -> &[Token] {
        &self.tokens[..self.tokens.partition_point(|token| token.generated < at)]
    }

    /// The tokens of a line, from the one that covers a position, or else from the first.
    pub fn rest_of_line(&self, (line, column): Position) -> &[Token] {
        let rest = &self.tokens[self.before((line, 0)).len()..];
        let tokens = &rest[..rest.partition_point(|token| token.generated.0 == line)];
        let started = tokens.partition_point(|token| token.generated.1 <= column);
        &tokens[started.saturating_sub(1)..]
    }

    /// The source and line of a generated line. One that joins statements, as a minified one does,
    /// has none: V8 does not say in which of them a sample fell.
    pub fn original_line(&self, line: u32, text: &ScriptText) -> Option<(usize, u32)> {
        let find = |is_wanted: fn(&u8) -> bool| {
            let mut units = text.line(line).iter();
            let found = units.position(|&unit| is_wanted(&u8::try_from(unit).unwrap_or(u8::MAX)));
            found.map(|column| column as u32)
        };
        let code = find(|byte| !b" \t}".contains(byte)).unwrap_or(0);
        // Istanbul's counters are mapped to whatever was printed before them.
        let start = text.after((line, code));
        if start.starts_with("cov_") && start.ends_with("]++;") {
            return None;
        }
        let statement_end = find(|byte| b";{".contains(byte)).unwrap_or(u32::MAX);
        let mut tokens = self
            .rest_of_line((line, code))
            .iter()
            .filter(|token| token.source.is_some());
        let first = tokens.next()?;
        let belongs = |token: &Token| {
            let distance = token.original.0.abs_diff(first.original.0);
            let starts_statement = || {
                token.generated.1 > statement_end
                    && text.after(token.generated).starts_with(char::is_alphabetic)
            };
            token.source == first.source
                && (distance == 0 || distance <= MAX_JOINED_LINES && !starts_statement())
        };
        tokens
            .all(belongs)
            .then_some((first.source?, first.original.0))
    }
}
