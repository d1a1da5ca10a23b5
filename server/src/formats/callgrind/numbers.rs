//! Rows of numbers, in any spelling that the format allows.

/// A position as a row spells it.
#[derive(Clone, Copy, Default)]
pub struct Step {
    value: i64,
    /// All ones where the value is relative to the last position, else 0.
    keep: i64,
}

impl Step {
    /// The `7`, `0x7`, `+7`, `-7` or `*` that a text starts with, and the rest.
    #[inline(always)]
    pub fn scan(text: &[u8]) -> Option<(Self, &[u8])> {
        let first = *text.first()?;
        let is_relative = matches!(first, b'+' | b'-' | b'*');
        let (value, rest) = magnitude(&text[usize::from(is_relative)..]);
        let value = if first == b'-' {
            value.wrapping_neg()
        } else {
            value
        };
        (rest.len() < text.len()).then_some((
            Self {
                value: value as i64,
                keep: -i64::from(is_relative),
            },
            rest,
        ))
    }

    pub fn parse(word: &[u8]) -> Option<Self> {
        Self::scan(word)
            .filter(|(_, rest)| rest.is_empty())
            .map(|(step, _)| step)
    }

    #[inline(always)]
    pub fn from(self, last: i64) -> i64 {
        (last & self.keep).wrapping_add(self.value)
    }
}

/// Why a word is no cost.
pub enum BadCost {
    Malformed,
    TooLarge,
}

pub fn cost(word: &[u8]) -> Result<i64, BadCost> {
    let digits = if matches!(word, [b'+' | b'-' | b'*', ..]) {
        &word[1..]
    } else {
        word
    };
    let (value, []) = magnitude(digits) else {
        return Err(BadCost::Malformed);
    };
    let value = i64::try_from(value).map_err(|_| BadCost::TooLarge)?;
    Ok(if word[0] == b'-' { -value } else { value })
}

/// Unlike `trim_ascii_start`, this stops at the end of the row.
#[inline(always)]
pub fn after_indent(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

pub fn words(row: &[u8]) -> impl Iterator<Item = &[u8]> {
    row.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

/// The number that a text starts with, and the rest. It saturates, so that a number past 64 bits is
/// refused as a cost rather than skipped as damage.
#[inline(always)]
fn magnitude(text: &[u8]) -> (u64, &[u8]) {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => in_radix::<16>(digits),
        [b'.', rest @ ..] => (0, rest),
        _ => digits(text),
    }
}

/// As `magnitude`, in decimal only. It is quickest where the text goes on after the number.
#[inline(always)]
pub fn digits(text: &[u8]) -> (u64, &[u8]) {
    match text.first_chunk().map(decimal) {
        Some((value, count @ ..8)) => (value, &text[count..]),
        _ => in_radix::<10>(text),
    }
}

/// The value and number of the digits that a word starts with.
#[inline(always)]
pub fn decimal(word: &[u8; 8]) -> (u64, usize) {
    const BYTES: u64 = u64::MAX / 0xff;
    let values = u64::from_le_bytes(*word) ^ (b'0' as u64 * BYTES);
    let others = (values | values.wrapping_add(6 * BYTES)) & (0xf0 * BYTES);
    let count = others.trailing_zeros() as usize / 8;
    // Joins neighbours three times over: into numbers of two digits, of four, and of eight.
    let digits = values.unbounded_shl(64 - 8 * count as u32);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count)
}

#[inline(always)]
fn in_radix<const RADIX: u64>(mut text: &[u8]) -> (u64, &[u8]) {
    static DIGITS: [u8; 256] = {
        let (mut digits, mut byte) = ([u8::MAX; 256], 0u8);
        while byte < 128 {
            if let Some(digit) = (byte as char).to_digit(16) {
                digits[byte as usize] = digit as u8;
            }
            byte += 1;
        }
        digits
    };
    let mut value = 0u64;
    while let [byte, rest @ ..] = text
        && let digit = u64::from(DIGITS[usize::from(*byte)])
        && digit < RADIX
    {
        value = if value < u64::MAX / 16 {
            value * RADIX + digit
        } else {
            saturated(value, RADIX, digit)
        };
        text = rest;
    }
    (value, text)
}

#[cold]
fn saturated(value: u64, radix: u64, digit: u64) -> u64 {
    value.saturating_mul(radix).saturating_add(digit)
}
