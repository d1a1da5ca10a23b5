//! Blanks out the uses of C's preprocessor that derail a parser which does not run it.

use std::ops::Range;

use super::words::bracketed;

/// Stands in for a macro that is used as an access specifier.
const ACCESS: &str = "public";
/// Stands in for a macro that is the head of a namespace.
const NAMESPACE: &str = "namespace";
/// In rows.
const MAX_TEMPLATE_HEAD: usize = 32;

/// `text` with those uses as spaces or keywords, if it has any.
pub fn masked(text: &str) -> Option<String> {
    let rows = code_rows(text);
    let mut blanks = Vec::new();
    let mut keywords = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let Some(name) = leading_macro(row.code) else {
            blanks.extend(comment_in_macro(row));
            blanks.extend(export_macro(row).or_else(|| condition_macro(row)));
            continue;
        };
        let rest = row.code[name.len()..].trim_start();
        let next = rows.get(index + 1).map_or("", |row| row.code);
        if let Some(keyword) = keyword_for(name, rest, next) {
            keywords.push((row.start, keyword));
            blanks.push(row.start + keyword.len()..row.start + name.len());
        } else if rest.is_empty() || rest.starts_with('(') && bracketed(rest) == rest.len() {
            let before = index.checked_sub(1).map(|index| &rows[index]);
            let follows_blank = blanks.last() == before.map(Row::bytes).as_ref();
            let starts_statement = follows_blank || before.is_none_or(Row::ends_statement);
            let is_needed = next.starts_with(['{', '.', ')', ',', ';', '<'])
                || rest.is_empty() && starts_with_call(next) && leading_macro(next).is_none();
            blanks.extend((starts_statement && !is_needed).then(|| row.bytes()));
        }
    }
    blanks.extend(unparsable_conditionals(&rows));
    if blanks.is_empty() {
        return None;
    }
    let mut bytes = text.as_bytes().to_vec();
    for (start, keyword) in keywords {
        bytes[start..start + keyword.len()].copy_from_slice(keyword.as_bytes());
    }
    for blank in blanks {
        let visible = bytes[blank]
            .iter_mut()
            .filter(|byte| !b"\r\n".contains(byte));
        visible.for_each(|byte| *byte = b' ');
    }
    String::from_utf8(bytes).ok()
}

/// A line that has code, without its indentation and any `//` comment.
struct Row<'a> {
    start: usize,
    code: &'a str,
}

impl Row<'_> {
    fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.code.len()
    }

    fn ends_statement(&self) -> bool {
        self.code.starts_with('#') && !self.code.ends_with('\\')
            || self.code.ends_with([';', '{', '}', '>', ':'])
            || self.code.ends_with("*/")
    }

    fn directive(&self) -> Option<&str> {
        Some(self.code.strip_prefix('#')?.trim_start())
    }
}

fn code_rows(text: &str) -> Vec<Row<'_>> {
    let mut start = 0;
    let rows = text.split_inclusive('\n').map(|line| {
        let indent = line.len() - line.trim_start().len();
        let mut slashes = memchr::memchr_iter(b'/', line.as_bytes());
        let comment = slashes.find(|&at| line[at..].starts_with("//"));
        let code = line[indent..comment.unwrap_or(line.len())].trim_end();
        start += line.len();
        Row {
            start: start - line.len() + indent,
            code,
        }
    });
    rows.filter(|row| !row.code.is_empty()).collect()
}

fn first_word(code: &str) -> &str {
    let end = code.find(|next: char| !next.is_ascii_alphanumeric() && next != '_');
    &code[..end.unwrap_or(code.len())]
}

/// A first word such as `LIB_NAMESPACE_BEGIN`.
fn leading_macro(code: &str) -> Option<&str> {
    Some(first_word(code)).filter(|word| is_macro_name(word) && word.contains('_'))
}

/// Whether a name is in capitals, as those of macros are.
pub fn is_macro_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && !word.contains(|letter: char| letter.is_ascii_lowercase())
}

/// Then a lone word on the line above is a return type.
fn starts_with_call(code: &str) -> bool {
    code[first_word(code).len()..].trim_start().starts_with('(')
}

/// The keyword that a row's first macro stands for, given the rest of the row and the next one.
fn keyword_for(name: &str, rest: &str, next: &str) -> Option<&'static str> {
    let opens_block = rest == "{" || rest.is_empty() && next.starts_with('{');
    let keyword = if rest == ":" {
        ACCESS
    } else {
        (opens_block && name.contains("NAMESPACE")).then_some(NAMESPACE)?
    };
    (name.len() >= keyword.len()).then_some(keyword)
}

/// The macro that follows `keyword` at the start of a row: its bytes, and the code after it.
fn macro_after<'a>(keyword: &str, row: &Row<'a>) -> Option<(Range<usize>, &'a str)> {
    if !row.code.starts_with(keyword) || first_word(row.code) != keyword {
        return None;
    }
    let rest = row.code[keyword.len()..].trim_start();
    let name = leading_macro(rest)?;
    let start = row.start + row.code.len() - rest.len();
    Some((start..start + name.len(), rest[name.len()..].trim_start()))
}

/// The macro in `class LIB_API Name`.
fn export_macro(row: &Row) -> Option<Range<usize>> {
    let (bytes, rest) = macro_after("class", row).or_else(|| macro_after("struct", row))?;
    let name = first_word(rest);
    // `struct LIB_STATE state = ...` and `struct LIB_STATE make(...)` only use a type.
    let after = rest[name.len()..].trim_start();
    let is_use =
        row.code.starts_with("struct") && after.starts_with(['=', '(', ';', ',', '[', ')']);
    (!is_use && !matches!(name, "" | "final")).then_some(bytes)
}

/// A comment on a line that a backslash continues. The grammar would end the macro there.
fn comment_in_macro(row: &Row) -> Option<Range<usize>> {
    let code = row.code.strip_suffix('\\')?;
    let start = code
        .find("/*")
        .filter(|&start| !code[..start].contains('"'))?;
    let end = start + code[start + 2..].find("*/")? + "/**/".len();
    Some(row.start + start..row.start + end)
}

/// The macro in `if LIB_LIKELY(condition)`.
fn condition_macro(row: &Row) -> Option<Range<usize>> {
    let code = row.code.trim_start_matches(['}', ' ']);
    let code = code.strip_prefix("else ").unwrap_or(code);
    let start = row.start + row.code.len() - code.len();
    let row = Row { start, code };
    let (bytes, _) = macro_after("if", &row).or_else(|| macro_after("while", &row))?;
    Some(bytes)
}

/// Whether these rows end after a `template` whose declaration has not ended, or opened its body.
fn is_in_template_head(rows: &[Row]) -> bool {
    let near = rows.iter().rev().take(MAX_TEMPLATE_HEAD);
    near.filter(|row| row.directive().is_none())
        .take_while(|row| !row.code.ends_with([';', '{', '}', '/']))
        .any(|row| first_word(row.code) == "template")
}

/// The directives and later branches of each `#if` whose branches all open or close a brace, or
/// that stands between an `else` and its `if`, or within the head of a template.
fn unparsable_conditionals(rows: &[Row]) -> Vec<Range<usize>> {
    struct Conditional {
        first: usize,
        depth: isize,
        /// The row on which the second branch starts, and the depth there.
        second: Option<(usize, isize)>,
    }
    let is_else = |index: usize| {
        rows.get(index)
            .is_some_and(|row| first_word(row.code) == "else")
    };
    let (mut open, mut blanks, mut depth) = (Vec::<Conditional>::new(), Vec::new(), 0);
    for (index, row) in rows.iter().enumerate() {
        match row.directive() {
            Some(directive) if directive.starts_with("if") => open.push(Conditional {
                first: index,
                depth,
                second: None,
            }),
            Some(directive) if directive.starts_with("el") => {
                if let Some(conditional) = open.last_mut() {
                    conditional.second.get_or_insert((index, depth));
                }
            }
            Some(directive) if directive.starts_with("endif") => {
                let Some(conditional) = open.pop() else {
                    continue;
                };
                let (first, before) = (conditional.first, conditional.depth);
                let (second, after_first) = conditional.second.unwrap_or((index, depth));
                let is_unbalanced =
                    after_first != before && depth - after_first == after_first - before;
                let splits_statement = is_else(first + 1)
                    || is_else(index + 1)
                    || rows[second - 1].code.ends_with("else")
                    || is_in_template_head(&rows[..first]);
                if is_unbalanced || splits_statement {
                    blanks.extend([rows[first].bytes(), rows[second].start..row.bytes().end]);
                }
                if is_unbalanced {
                    depth = after_first;
                }
            }
            Some(_) => {}
            None => {
                let step = |byte| isize::from(byte == b'{') - isize::from(byte == b'}');
                depth += row.code.bytes().map(step).sum::<isize>();
            }
        }
    }
    blanks
}
