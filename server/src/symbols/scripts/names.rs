//! The names that functions had before a minifier changed them.

use super::source_map::{SourceMap, Token};
use super::text::{Position, ScriptText, first_word, is_name_part, last_word};

/// A function's name is among this many tokens before its parameters.
const NAME_REACH: usize = 8;
/// A class's name is among this many tokens before its constructor.
const CLASS_REACH: usize = 4096;

/// A generated script, and the source of one of its functions.
pub struct Versions<'a> {
    pub map: &'a SourceMap,
    pub generated: &'a ScriptText,
    pub source: Option<&'a ScriptText>,
}

impl Versions<'_> {
    /// What the source calls the function that starts at `at`, in `token`.
    pub fn original_name(&self, recorded: &str, at: Position, token: &Token) -> String {
        let is_anonymous = last_word(recorded).is_empty();
        if is_anonymous {
            let declared = self
                .source
                .and_then(|source| declared_name(source, token.original));
            return declared.unwrap_or_else(|| recorded.to_owned());
        }
        // V8 names a constructor after its class.
        let is_constructor = last_word(self.generated.before(at).trim_end()) == "constructor";
        let reach = if is_constructor {
            CLASS_REACH
        } else {
            NAME_REACH
        };
        let near = self.map.before(at).iter().rev().take(reach);
        let near = near.filter(|near| near.source == token.source);
        // A name such as `get e` or `t.prototype.e` has several parts.
        let original = |part: &str| {
            let word = first_word(part);
            let is_it = |near: &&Token| {
                !word.is_empty()
                    && first_word(&self.generated.after(near.generated)) == word
                    && (!is_constructor || self.names_class(near.generated))
            };
            let found = near
                .clone()
                .find(is_it)
                .and_then(|near| self.word(near, word));
            format!(
                "{}{}",
                found.as_deref().unwrap_or(word),
                &part[word.len()..]
            )
        };
        recorded
            .split_inclusive(|character| !is_name_part(character))
            .map(original)
            .collect()
    }

    fn names_class(&self, at: Position) -> bool {
        let after = self.generated.after(at);
        let value = after[first_word(&after).len()..].trim_start_matches([' ', '=']);
        first_word(value) == "class" || last_word(self.generated.before(at).trim_end()) == "class"
    }

    /// What a token's `generated` word was. Some maps list no name for a private method.
    fn word(&self, token: &Token, generated: &str) -> Option<String> {
        let written = || {
            let word = first_word(&self.source?.after(token.original)).to_owned();
            (generated.starts_with('#') && word.starts_with('#')).then_some(word)
        };
        written().or_else(|| self.map.name(token).map(str::to_owned))
    }
}

/// The name of the function that is written at a position. A minifier that moves a function to its
/// only call drops the name.
fn declared_name(source: &ScriptText, at: Position) -> Option<String> {
    let (before, after) = (source.before(at), source.after(at));
    let mut words = after
        .split([' ', '*'])
        .filter(|word| !["", "export", "default", "async"].contains(word));
    let name = if words.next() == Some("function") {
        first_word(words.next()?)
    } else {
        let before = before.trim_end();
        let before = before.strip_suffix("async").unwrap_or(before).trim_end();
        let target = before.strip_suffix(['=', ':'])?.trim_end();
        let name = last_word(target);
        // Neither a type nor a branch of `?:` is a name.
        let lead = target[..target.len() - name.len()].trim_end();
        let is_declared = lead.is_empty()
            || lead.ends_with(['{', ','])
            || ["const", "let", "var"].contains(&last_word(lead));
        if is_declared { name } else { "" }
    };
    (!name.is_empty()).then(|| name.to_owned())
}
