//! A script's text, addressed as V8 and source maps address it.

/// How far a name is looked for on either side of a position, in UTF-16 units.
const REACH: usize = 200;
/// Words that may stand in front of parameters, and are no name.
const KEYWORDS: [&str; 7] = [
    "function",
    "async",
    "constructor",
    "return",
    "default",
    "yield",
    "await",
];

/// A line and a column in UTF-16 units, both from 0.
pub type Position = (u32, u32);

/// Whether a character can be part of a name.
pub fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || "_$#".contains(character)
}

/// The name that a text starts with.
pub fn first_word(text: &str) -> &str {
    text.split(|character| !is_name_part(character))
        .next()
        .unwrap_or("")
}

/// The name that a text ends with.
pub fn last_word(text: &str) -> &str {
    text.rsplit(|character| !is_name_part(character))
        .next()
        .unwrap_or("")
}

/// In UTF-16, so that a column of a minified line is found without reading that line.
pub struct ScriptText {
    lines: Vec<Vec<u16>>,
}

impl ScriptText {
    pub fn new(text: &str) -> Self {
        let lines =
            crate::source::lines(text).flat_map(|line| line.split(['\u{2028}', '\u{2029}']));
        Self {
            lines: lines.map(|line| line.encode_utf16().collect()).collect(),
        }
    }

    pub fn line(&self, line: u32) -> &[u16] {
        self.lines.get(line as usize).map_or(&[], Vec::as_slice)
    }

    /// What stands just before a position on its line.
    pub fn before(&self, (line, column): Position) -> String {
        let near = (column as usize).saturating_sub(REACH)..column as usize;
        String::from_utf16_lossy(self.line(line).get(near).unwrap_or(&[]))
    }

    /// What stands at a position and just after it on its line.
    pub fn after(&self, (line, column): Position) -> String {
        let rest = self.line(line).get(column as usize..).unwrap_or(&[]);
        String::from_utf16_lossy(&rest[..rest.len().min(REACH)])
    }

    /// Whether V8 could give this position to a function of this name. It gives that of the
    /// parameters, or of an arrow function's `async`, or of a class that has no constructor.
    pub fn starts_function(&self, at: Position, name: &str) -> bool {
        let (before, after) = (self.before(at), self.after(at));
        if after.starts_with(['(', '<']) {
            let (written, recorded) = (last_word(&before), last_word(name));
            let is_unnamed =
                !written.starts_with(char::is_alphabetic) || KEYWORDS.contains(&written);
            return is_unnamed || recorded.is_empty() || written == recorded;
        }
        let word = first_word(&after);
        let is_parameter = !word.is_empty() && after[word.len()..].trim_start().starts_with("=>");
        last_word(&before).is_empty()
            && (is_parameter || ["async", "class", "function"].contains(&word))
    }
}
