//! Notices that a profile was recorded from other source, which a date cannot show.

use rustc_hash::FxHashSet;

use super::definitions::Definition;
use super::languages::Language;
use super::search::identifiers;
use super::texts::Text;

/// Whether a function's recorded lines cannot be those of its definition. `entry` is 0 if unknown,
/// and `rows` are the lines of the text.
pub fn has_moved(definition: &Definition, entry: u32, lines: &[u32], text: &Text, rows: &[&str]) -> bool {
    let Some(language) = text.language else { return false };
    let has_no_code = |&line: &u32| {
        rows.get(line as usize - 1).is_none_or(|row| row.trim().is_empty() || language.is_comment(row.trim()))
    };
    // V8 gives inlined code of other scripts to the function, so only its own line counts.
    let lines = if language.is_javascript() && entry > 0 { &[] } else { lines };
    let all = || lines.iter().chain((entry > 0).then_some(&entry));
    let mut outside = all().filter(|line| !definition.lines.contains(line)).peekable();
    if all().any(has_no_code) || outside.peek().is_some() && !language.inlines() {
        return true;
    }
    if outside.peek().is_none() {
        return false;
    }
    let inlinable = mentioned_from(definition, text);
    let is_unexplained =
        |line: &u32| !definition.lines.contains(line) && !inlinable.iter().any(|other| other.lines.contains(line));
    match language {
        // Operators, destructors and derived traits are inlined with no mention of their names.
        Language::Cpp | Language::Rust | Language::Go => {
            entry > 0 && is_unexplained(&entry) && language != Language::Rust
                || all().all(is_unexplained) && (entry > 0 || lines.len() > 2)
        }
        _ => outside.any(is_unexplained),
    }
}

/// Cost above the opening brace. Optimisers put some there, so it counts only beside other evidence.
pub fn starts_too_early(definition: &Definition, entry: u32, lines: &[u32], rows: &[&str]) -> bool {
    let brace = definition.lines.clone().find(|&line| rows.get(line as usize - 1).is_some_and(|row| row.trim() == "{"));
    let is_body = |brace: &u32| {
        !rows[*definition.lines.start() as usize - 1..*brace as usize - 1].iter().any(|row| row.contains('{'))
    };
    brace
        .filter(is_body)
        .is_some_and(|brace| lines.iter().chain([&entry]).any(|line| (*definition.lines.start()..brace).contains(line)))
}

/// V8 gives a function the lines of the code that it inlined, with no word of their script. They
/// are in this one if they lie in a function that it calls.
pub fn is_of_another_script(definition: &Definition, line: u32, text: &Text) -> bool {
    let is_outside =
        line > 0 && text.language.is_some_and(Language::is_javascript) && !definition.lines.contains(&line);
    is_outside && !mentioned_from(definition, text).iter().any(|callee| callee.lines.contains(&line))
}

/// The functions and macros of the file that a definition names, directly or through others.
fn mentioned_from<'a>(start: &'a Definition, text: &'a Text) -> Vec<&'a Definition> {
    let (mut reached, mut others) = (vec![start], text.definitions().iter().collect::<Vec<_>>());
    let mut next = 0;
    while let Some(definition) = reached.get(next).filter(|_| next < 256) {
        let words: FxHashSet<_> = identifiers(&text.content[definition.bytes.clone()]).map(|(_, word)| word).collect();
        reached.extend(others.extract_if(.., |other| words.contains(&*other.name) && !std::ptr::eq(*other, start)));
        next += 1;
    }
    reached
}
