//! Shortens a text before it is parsed, by leaving out what can define nothing. The rules here are
//! those of C and C++; Go has its own.
//!
//! The parser takes most of a first load, and spends it on statements and comments, where we want
//! only definitions. Every function, lambda, type and namespace opens a brace, but for those that
//! end in `= default` or `= delete`, and every macro starts with `#`. So a block that has none of
//! these, and whose inner braces all belong to `if`, `for` and the like, can be emptied unread.
//! Line breaks stay, so lines keep their numbers, and `Abridged::original` gives a byte its place.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

/// A text with some stretches reduced to their line breaks.
pub struct Abridged {
    pub text: String,
    /// What stands for each stretch in this text, and where the stretch ends in the original.
    gaps: Vec<(Range<usize>, usize)>,
}

impl Abridged {
    /// The stretches to leave out are in order, and do not overlap.
    pub fn new(original: &str, left_out: Vec<Range<usize>>) -> Self {
        let mut text = String::new();
        let mut gaps = Vec::new();
        let mut copied = 0;
        for stretch in left_out {
            text.push_str(&original[copied..stretch.start]);
            let start = text.len();
            text.push(' ');
            copied = stretch.end;
            text.extend(memchr_iter(b'\n', original[stretch].as_bytes()).map(|_| '\n'));
            gaps.push((start..text.len(), copied));
        }
        text.push_str(&original[copied..]);
        Self { text, gaps }
    }

    /// The offset in the original text of one in this text. Within a gap, that of the gap's end.
    pub fn original(&self, at: usize) -> usize {
        let before = &self.gaps[..self.gaps.partition_point(|(gap, _)| gap.start < at)];
        (before.last()).map_or(at, |(gap, end)| end + at.saturating_sub(gap.end))
    }
}

/// A pair of braces that is still open.
struct Block {
    inside: usize,
    may_hold_definition: bool,
    /// What stands before it shows that it holds statements.
    is_code: bool,
    /// One of its semicolons, which stays: `T f(U) {};` would also read as a variable.
    semicolon: Option<usize>,
}

/// The comments of a text, and the insides of its blocks that define nothing. Whatever stands in
/// round brackets stays, since a definition keeps the text of its parameters.
pub fn inessential(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut blocks) = (Vec::<Range<usize>>::new(), Vec::<Block>::new());
    // By open round bracket: it holds the condition of a statement.
    let mut brackets = Vec::new();
    // Whether a brace here would open plain statements or values.
    let mut is_plain_next = false;
    let (mut previous, mut end) = (&b""[..], 0);
    while let Some(rest) = text.as_bytes().get(end..).filter(|rest| !rest.is_empty()) {
        let (start, token) = (end, &rest[..token_length(rest, previous)]);
        end += token.len();
        let mut may_define = false;
        let mut semicolon = (token == b";").then_some(start);
        match token {
            [first, ..] if first.is_ascii_whitespace() => continue,
            [b'/', b'/', ..] | [b'/', b'*', .., b'*', b'/'] => {
                found.extend(brackets.is_empty().then_some(start..end));
                continue;
            }
            b"(" => brackets.push(takes_condition(previous)),
            b")" => {
                (is_plain_next, previous) = (brackets.pop() == Some(true), token);
                continue;
            }
            b"{" => {
                if let Some(outer) = blocks.last_mut() {
                    outer.may_hold_definition |= !is_plain_next;
                }
                blocks.push(Block {
                    inside: end,
                    may_hold_definition: false,
                    is_code: matches!(previous, b")" | b"const" | b"noexcept" | b"override"),
                    semicolon: None,
                });
            }
            b"}" => {
                let Some(block) = blocks.pop() else { continue };
                (may_define, semicolon) = (block.may_hold_definition, block.semicolon);
                if let Some(kept) = semicolon
                    && block.is_code
                    && !may_define
                    && brackets.is_empty()
                {
                    found.truncate(found.partition_point(|inner| inner.start < block.inside));
                    found.extend([block.inside..kept, kept + 1..start]);
                }
            }
            b"default" | b"delete" => may_define = previous == b"=",
            [b'"', .., b'"'] | [b'\'', .., b'\''] => {}
            // A directive, or a quotation that is never closed.
            [b'#' | b'\'' | b'"', ..] => may_define = true,
            _ => {}
        }
        if let Some(block) = blocks.last_mut() {
            block.may_hold_definition |= may_define;
            block.semicolon = block.semicolon.or(semicolon);
        }
        // After a list of parameters, `try` opens the body of a function.
        let is_try = matches!(token, b"try" | [.., b'_', b'T', b'R', b'Y'])
            && matches!(previous, b";" | b"{" | b"}");
        is_plain_next =
            is_try || matches!(token, b"=" | b"," | b":" | b"(" | b"{" | b"else" | b"do");
        previous = token;
    }
    found
}

/// The length of the token, comment, directive or white space that `rest` starts with.
fn token_length(rest: &[u8], previous: &[u8]) -> usize {
    let run = |is_part: fn(&u8) -> bool| rest.iter().take_while(|byte| is_part(byte)).count();
    let through = |end: &[u8], from: usize| {
        memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
    };
    match rest {
        [first, ..] if first.is_ascii_whitespace() => run(u8::is_ascii_whitespace),
        [b'0'..=b'9', ..] => run(|byte| is_in_word(byte) || *byte == b'\''),
        [first, ..] if is_in_word(first) => run(is_in_word),
        [b'/', b'*', ..] => through(b"*/", 2),
        [b'/', b'/', ..] => line_length(rest),
        [b'#', ..] => {
            // A comment that starts in a directive may go on below it.
            let line = &rest[..line_length(rest)];
            let comment = memmem::rfind(line, b"/*").map(|start| through(b"*/", start + 2));
            comment.unwrap_or(0).max(line.len())
        }
        [b'"', raw @ ..] if matches!(previous, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
            let closed = |open| through(&[b")", &raw[..open], b"\""].concat(), open + 1);
            memchr(b'(', raw).map_or(rest.len(), closed)
        }
        [b'"' | b'\'', ..] => quotation_length(rest),
        _ => 1,
    }
}

/// The length of the string or character that `rest` starts with. A line break ends one too.
pub fn quotation_length(rest: &[u8]) -> usize {
    let mut at = 1;
    while rest
        .get(at)
        .is_some_and(|byte| *byte != rest[0] && *byte != b'\n')
    {
        at += 1 + usize::from(rest[at] == b'\\');
    }
    rest.len().min(at + 1)
}

fn takes_condition(word: &[u8]) -> bool {
    matches!(
        word,
        b"if" | b"constexpr" | b"for" | b"while" | b"switch" | b"catch"
    ) || word.ends_with(b"_CATCH")
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// Up to the first line break that no backslash continues.
fn line_length(rest: &[u8]) -> usize {
    let is_end = |&at: &usize| !matches!(rest[..at], [.., b'\\'] | [.., b'\\', b'\r']);
    memchr_iter(b'\n', rest).find(is_end).unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, wanted: &str) {
        let abridged = Abridged::new(text, inessential(text));
        assert_eq!(abridged.text, wanted);
        assert_eq!(abridged.original(wanted.len()), text.len());
    }

    #[test]
    fn statements_and_comments_are_left_out_and_line_breaks_stay() {
        check(
            "/* é\n*/int f(int /*n*/) {\n if (a) { g(); } else { int b[] = {{1}}; }\n} // f",
            " \nint f(int /*n*/) { \n; \n}  ",
        );
        check(
            "f() { g(1'0, '}', \"\\\"}\", R\"x(\"})\")x\"); /*}*/ }",
            "f() { ; }",
        );
    }

    #[test]
    fn an_offset_never_falls_within_what_was_left_out() {
        let abridged = Abridged::new("a/*é\n\n*/b", inessential("a/*é\n\n*/b"));
        assert_eq!(
            [0, 1, 2, 3, 4, 5].map(|at| abridged.original(at)),
            [0, 1, 9, 9, 9, 10]
        );
    }

    #[test]
    fn a_handler_of_exceptions_is_a_statement() {
        check(
            "f() { LIB_TRY { g(); } LIB_CATCH(...) {} try {} catch (T) {} }",
            "f() { ; }",
        );
    }

    #[test]
    fn whatever_may_be_a_definition_stays() {
        for text in [
            "f() { g([] { h(); }); }",
            "f() { struct T { int x; }; }",
            "f() { int inner() {} g(); }",
            "f() {\n#define G \\\n // }\n g(); }",
            "CLASS(T) { T() = default; }",
            "CLASS(T) { void f() try {} catch (...) {} int x; }",
            "f() { g(); it's\n }",
            "/* f() { g(); }",
        ] {
            check(text, text);
        }
    }
}
