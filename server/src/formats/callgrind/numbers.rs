//! Rows of numbers, in any spelling that the format allows.

/// A position as a row spells it.
#[derive(Clone, Copy, Default)]
pub struct Step {
    value: i64,
    /// All ones where the value is relative to the last position, else 0.
    keep: i64,
}

impl Step {
    /// `7`, `0x7`, `+7`, `-7` or `*`.
    #[inline]
    pub fn parse(word: &[u8]) -> Option<Self> {
        let is_relative = matches!(word.first()?, b'+' | b'-' | b'*');
        let value = magnitude(&word[usize::from(is_relative)..])? as i64;
        Some(Self { value: if word[0] == b'-' { value.wrapping_neg() } else { value }, keep: -i64::from(is_relative) })
    }

    #[inline(always)]
    pub fn from(self, last: i64) -> i64 {
        (last & self.keep).wrapping_add(self.value)
    }
}

pub enum BadCost {
    Malformed,
    TooLarge,
}

pub fn cost(word: &[u8]) -> Result<i64, BadCost> {
    let digits = if matches!(word, [b'+' | b'-' | b'*', ..]) { &word[1..] } else { word };
    let value = i64::try_from(magnitude(digits).ok_or(BadCost::Malformed)?).map_err(|_| BadCost::TooLarge)?;
    Ok(if word[0] == b'-' { -value } else { value })
}

pub fn words(row: &[u8]) -> impl Iterator<Item = &[u8]> {
    row.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Saturates, so that a number past 64 bits is refused as a cost rather than skipped as damage.
#[inline(always)]
fn magnitude(word: &[u8]) -> Option<u64> {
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
    let (digits, radix) = match word {
        b"." => return Some(0),
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        _ => (word, 10),
    };
    let mut values = digits.iter().map(|&byte| u64::from(DIGITS[usize::from(byte)]));
    if digits.len() < 16 {
        return values.try_fold(0, |sum, digit| (digit < radix).then(|| sum * radix + digit));
    }
    values.try_fold(0u64, |sum, digit| (digit < radix).then(|| sum.saturating_mul(radix).saturating_add(digit)))
}
