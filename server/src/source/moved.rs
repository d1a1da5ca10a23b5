//! Notices that a profile was recorded from other source, which a date cannot show.

use super::definitions::Definition;
use super::homes::Home;
use super::languages::Language;

/// Whether a function's recorded lines cannot be those of its definition. `entry` is 0 if unknown,
/// and `rows` are the lines of the text.
pub fn has_moved(home: &Home, entry: u32, lines: &[u32], rows: &[&str]) -> bool {
    let (definition, Some(language)) = (home.definition(), home.text.language) else { return false };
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
    let inlinable = home.inlinable();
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
pub fn is_of_another_script(home: &Home, line: u32) -> bool {
    let is_outside =
        line > 0 && home.text.language.is_some_and(Language::is_javascript) && !home.definition().lines.contains(&line);
    is_outside && !home.inlinable().iter().any(|callee| callee.lines.contains(&line))
}
