//! Turns rows into numbers and name references. It needs no state, so blocks scan in parallel.

use std::ops::Range;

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
pub enum Token {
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
}

pub fn scan(block: &Block, tokens: &mut Tokens) {
    let text = block.text();
    tokens.rows.clear();
    tokens.numbers.clear();
    let mut at = 0;
    while at < text.len() {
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
                at = line_end(text, at);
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
#[inline(always)]
fn numbers(text: &[u8], at: &mut usize, out: &mut Vec<i64>) -> Option<Numbers> {
    let first = out.len();
    let mut row = Numbers { count: 0, signed: 0, wide: 0 };
    let mut next = *at;
    loop {
        let start = next;
        let lead = text[next];
        let signed = matches!(lead, b'+' | b'-' | b'*');
        next += usize::from(signed);
        let mut value = 0i64;
        while let digit @ 0..=9 = text[next].wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            next += 1;
        }
        let end = text[next];
        // Nearly every number is short, decimal, and followed by one space or the line feed.
        if (end == b' ' || end == b'\n') && (next - start).wrapping_sub(1) < 18 {
            out.push(if lead == b'-' { -value } else { value });
        } else if next == start && end == b'\n' {
            break;
        } else if next == start && end.is_ascii_whitespace() {
            next += 1;
            continue;
        } else {
            next = start + text[start..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
            let Some(value) = unusual_number(&text[start + usize::from(signed)..next]) else {
                out.truncate(first);
                *at = line_end(text, next);
                return None;
            };
            if value > i64::MAX as u64 {
                row.wide = (out.len() - first + 1).min(255) as u8;
            }
            out.push(if lead == b'-' { (value as i64).wrapping_neg() } else { value as i64 });
        }
        row.signed |= u8::from(signed).checked_shl((out.len() - first - 1) as u32).unwrap_or(0);
        if text[next] == b'\n' {
            break;
        }
        next += 1;
    }
    *at = next;
    row.count = (out.len() - first) as u32;
    Some(row)
}

/// Saturates, so that a number past 64 bits is refused as a cost rather than skipped as damage.
fn unusual_number(word: &[u8]) -> Option<u64> {
    let (digits, radix) = match word {
        b"." | b"" => return Some(0),
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        _ => (word, 10),
    };
    digits.iter().try_fold(0u64, |sum, &digit| {
        Some(sum.saturating_mul(radix.into()).saturating_add(char::from(digit).to_digit(radix)?.into()))
    })
}
