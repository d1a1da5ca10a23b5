//! Turns rows into numbers and name references. It needs no state, so blocks scan in parallel.

use std::ops::Range;

use super::quick::{self, QuickRow, Seen};
use crate::formats::input::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Object,
    File,
    InlinedFile,
    Function,
    CalleeObject,
    CalleeFile,
    Callee,
    JumpFile,
    JumpFunction,
}

/// A row's numbers lie in `Tokens::numbers`, after those of the rows before.
#[derive(Clone, Copy)]
pub struct Numbers {
    pub count: u32,
    /// Bit `n` is set where number `n` has a sign or is `*`: relative, if it is a position.
    pub signed: u8,
    /// One more than the index of the last number that needs all 64 bits, as only an address may.
    pub wide: u8,
}

/// One token a row, so that counting tokens counts lines.
// A word-sized tag keeps the fields aligned, so that storing a token does not stall.
#[repr(u32)]
pub enum Token {
    Quick(QuickRow),
    Costs(Numbers),
    Calls(Numbers),
    Jump,
    Name(Key, Range<u32>),
    Header(Range<u32>),
    Blank,
    Malformed,
    MalformedCall,
}

#[derive(Default)]
pub struct Tokens {
    pub rows: Vec<Token>,
    pub numbers: Vec<i64>,
    pub costs: Seen,
}

/// `POSITIONS` is a guess, for speed alone: a row means the same however its numbers are divided.
pub fn scan<const POSITIONS: usize>(block: &Block, tokens: &mut Tokens) {
    let text = block.text();
    tokens.rows.clear();
    tokens.numbers.clear();
    tokens.costs.make_room();
    let mut at = 0;
    while at < text.len() {
        let window = text[at..].first_chunk();
        let near_end = window.and_then(quick::line_end);
        if let (Some(window @ [b'*'..=b'9', ..]), Some(end)) = (window, near_end)
            && let Some(row) = tokens.costs.row::<POSITIONS>(window, end)
        {
            tokens.rows.push(Token::Quick(row));
            at += end + 1;
            continue;
        }
        let token = match text[at] {
            b'0'..=b'9' | b'+' | b'-' | b'*' => {
                numbers(text, &mut at, &mut tokens.numbers).map_or(Token::Malformed, Token::Costs)
            }
            b' ' | b'\t' => {
                at += 1;
                continue;
            }
            b'c' if text[at..].starts_with(b"calls=") => {
                at += "calls=".len();
                numbers(text, &mut at, &mut tokens.numbers).map_or(Token::MalformedCall, Token::Calls)
            }
            _ => {
                let start = at;
                at = near_end.map_or_else(|| line_end(text, start), |end| start + end);
                words(&text[start..at], start)
            }
        };
        tokens.rows.push(token);
        at += 1;
    }
}

fn line_end(text: &[u8], from: usize) -> usize {
    from + memchr::memchr(b'\n', &text[from..]).unwrap_or(text.len() - from)
}

fn words(row: &[u8], start: usize) -> Token {
    let (key, length) = match row {
        [] | [b'\r' | b'#', ..] => return Token::Blank,
        [b'j', b'c', b'n', b'd', b'=', ..] | [b'j', b'u', b'm', b'p', b'=', ..] => return Token::Jump,
        [b'f', b'n', b'=', ..] => (Key::Function, 3),
        [b'f', b'l', b'=', ..] => (Key::File, 3),
        [b'f', b'i' | b'e', b'=', ..] => (Key::InlinedFile, 3),
        [b'o', b'b', b'=', ..] => (Key::Object, 3),
        [b'c', b'f', b'n', b'=', ..] => (Key::Callee, 4),
        [b'c', b'f', b'i' | b'l', b'=', ..] => (Key::CalleeFile, 4),
        [b'c', b'o', b'b', b'=', ..] => (Key::CalleeObject, 4),
        [b'j', b'f', b'i', b'=', ..] => (Key::JumpFile, 4),
        [b'j', b'f', b'n', b'=', ..] => (Key::JumpFunction, 4),
        _ => return Token::Header(start as u32..(start + row.len()) as u32),
    };
    Token::Name(key, (start + length) as u32..(start + row.len()) as u32)
}

/// Reads numbers up to the line feed, and leaves `at` on it.
fn numbers(text: &[u8], at: &mut usize, out: &mut Vec<i64>) -> Option<Numbers> {
    let (start, first) = (*at, out.len());
    *at = line_end(text, start);
    let mut row = Numbers { count: 0, signed: 0, wide: 0 };
    for word in text[start..*at].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        let signed = matches!(word[0], b'+' | b'-' | b'*');
        let Some(value) = magnitude(&word[usize::from(signed)..]) else {
            out.truncate(first);
            return None;
        };
        row.signed |= u8::from(signed).checked_shl(row.count).unwrap_or(0);
        row.count += 1;
        if value > i64::MAX as u64 {
            row.wide = row.count.min(255) as u8;
        }
        out.push(if word[0] == b'-' { (value as i64).wrapping_neg() } else { value as i64 });
    }
    Some(row)
}

/// Saturates, so that a number past 64 bits is refused as a cost rather than skipped as damage.
#[inline(always)]
pub fn magnitude(word: &[u8]) -> Option<u64> {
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
