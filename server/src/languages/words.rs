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
