//! A text as lines, each with its indentation apart.

use crate::languages::{Word, identifiers};

/// Lines end at LF, CRLF or CR, as the protocol has it.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes());
        rest = end.map(|end| {
            &text[end
                + if text[end..].starts_with("\r\n") {
                    2
                } else {
                    1
                }..]
        });
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// One version of a file. Lines count from 0.
pub struct Text<'a> {
    whole: &'a str,
    pub lines: Vec<&'a str>,
    /// The lines without their indentation.
    pub code: Vec<&'a str>,
}

impl<'a> Text<'a> {
    pub fn new(whole: &'a str) -> Self {
        let lines: Vec<_> = lines(whole).collect();
        let code = lines.iter().map(|line| line.trim_ascii_start()).collect();
        Self { whole, lines, code }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn indent(&self, line: usize) -> usize {
        self.lines[line].len() - self.code[line].len()
    }

    /// Those of `lines` that are not blank.
    pub fn filled(&self, lines: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        lines.filter(|&line| !self.code[line].is_empty())
    }

    /// The words of a line, each with the whole text around it.
    pub fn words(&self, line: usize) -> impl Iterator<Item = Word<'a>> {
        let (whole, code) = (self.whole, self.code[line]);
        let start = code.as_ptr().addr() - whole.as_ptr().addr();
        identifiers(code).map(move |(at, text)| Word {
            before: &whole[..start + at],
            text,
            after: &whole[start + at + text.len()..],
        })
    }
}
