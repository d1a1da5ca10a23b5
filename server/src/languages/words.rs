//! Splits text into words, alike for every language.

/// The words of a text, each with its offset.
pub fn identifiers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || *byte >= 0x80;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(is_part)?;
        at = start
            + bytes[start..]
                .iter()
                .take_while(|byte| is_part(byte))
                .count();
        Some((start, &text[start..at]))
    })
}

/// Whether a text is one or more digits.
pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The length of the bracket group that `text` starts with.
pub fn bracketed(text: &str) -> usize {
    let (mut depth, mut previous) = (0, 0);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' if previous == b'-' => {}
            b'>' | b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return index + 1;
        }
        previous = byte;
    }
    text.len()
}

/// The pieces of a text between the separators that are in no bracket group.
pub fn split_outside_brackets<'a>(text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if let Some(separator) = separators.iter().find(|known| rest.starts_with(**known)) {
            pieces.push(&text[start..at]);
            at += separator.len();
            start = at;
        } else if "<([{".contains(first) {
            at += bracketed(rest);
        } else {
            at += first.len_utf8();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// A text up to the first of these characters, or all of it.
pub fn up_to<'a>(text: &'a str, ends: &[char]) -> &'a str {
    &text[..text.find(ends).unwrap_or(text.len())]
}

/// What is inside the round brackets that `text` starts with.
pub fn in_parentheses(text: &str) -> Option<&str> {
    text.starts_with('(').then_some(())?;
    text[1..bracketed(text)].strip_suffix(')')
}
