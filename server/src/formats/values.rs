//! Small pieces of text that several formats spell alike.

use anyhow::{Context, Result};

use crate::model::recorded::OVERFLOW;

/// Later digits are below the precision of any producer.
const MAX_DECIMALS: usize = 15;

/// A decimal number such as `-1.5` or `2.1e+9`, times `scale`, rounded. Exact where a float would
/// lose the digits of an epoch timestamp.
pub fn scaled(text: &str, scale: i64) -> Option<i128> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let digits = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.len() + fraction.len() == 0
        || !whole
            .bytes()
            .chain(fraction.bytes())
            .all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(MAX_DECIMALS)];
    let push = |sum: i128, digit: u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    let value = whole
        .bytes()
        .chain(fraction.bytes())
        .fold(0, push)
        .saturating_mul(scale.into());
    let shift = i32::from(exponent) - fraction.len() as i32;
    let power = 10i128.saturating_pow(shift.unsigned_abs());
    let value = if shift < 0 {
        value.saturating_add(power / 2) / power
    } else {
        value.saturating_mul(power)
    };
    Some(if mantissa.starts_with('-') {
        -value
    } else {
        value
    })
}

pub fn narrow(value: i128) -> Result<i64> {
    i64::try_from(value).ok().context(OVERFLOW)
}

/// Whether so many nanoseconds are what an unsigned clock gives when it steps back, and no length
/// of time. The limit is 146 years.
pub fn has_wrapped(nanoseconds: f64) -> bool {
    nanoseconds.abs() >= (1u64 << 62) as f64
}

/// Of a length of time. One that is negative, or has wrapped, is 0.
pub fn nanoseconds(seconds: f64) -> i64 {
    match seconds.max(0.0) * 1e9 {
        time if has_wrapped(time) => 0,
        time => time.round() as i64,
    }
}

/// Rounds fractional weights so that their running total stays right.
#[derive(Default)]
pub struct Rounder {
    owed: f64,
}

impl Rounder {
    pub fn round(&mut self, weight: f64) -> Result<i64> {
        let rounded = (weight + self.owed).round();
        anyhow::ensure!(rounded.abs() < i64::MAX as f64, OVERFLOW);
        self.owed += weight - rounded;
        Ok(rounded as i64)
    }
}

/// Splits `path:line` as addr2line spells it. An unknown path is empty and an unknown line is 0.
pub fn place(text: &str) -> Option<(&str, u32)> {
    let text = text
        .split_once(" (discriminator ")
        .map_or(text, |(place, _)| place);
    let (path, line) = text.rsplit_once(':')?;
    let line = if line == "?" { 0 } else { line.parse().ok()? };
    Some((if path == "??" { "" } else { path }, line))
}

/// Splits `name (path:line)` or `name (path)`, as Python's profilers spell a frame.
pub fn name_and_place(text: &str) -> Option<(&str, &str, u32)> {
    let inner = text.strip_suffix(')')?;
    // The path may hold brackets of its own: `f (C:\Program Files (x86)\a.py:3)`.
    let mut depth = 1;
    let open = inner.rfind(|next| {
        depth += i32::from(next == ')') - i32::from(next == '(');
        depth == 0
    })?;
    let (name, location) = (inner[..open].strip_suffix(' ')?, &inner[open + 1..]);
    let has_extension = |path: &str| {
        path.rsplit_once('.').is_some_and(|(stem, end)| {
            !stem.is_empty()
                && (1..=4).contains(&end.len())
                && end.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
    };
    let (path, line) = place(location).or_else(|| {
        (has_extension(location) || location.starts_with('<')).then_some((location, 0))
    })?;
    Some((name, path, line))
}

/// How rbspy ends the name of a C function. The releases that do so cannot tell which line of a
/// method is running (since Ruby 2.6), and give its last line instead.
pub const RBSPY_C_MARK: &str = " [c function]";

pub fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16).ok()
}
