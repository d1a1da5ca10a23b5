//! Numbers as VTune, its GUI and spreadsheets in any locale write them.

use crate::formats::values;
use crate::model::Unit;

fn split_suffix(cell: &str) -> (&str, &str) {
    let number = cell.trim_end_matches(|last: char| last.is_alphabetic() || last == '%');
    (number.trim_end(), &cell[number.len()..])
}

pub fn is_ratio(cell: &str) -> bool {
    cell.ends_with('%') || cell.ends_with("Hz")
}

/// The decimal mark that a number proves. `1,234` and `1.234` prove none.
pub fn proven_mark(cell: &str) -> Option<char> {
    let (number, _) = split_suffix(cell);
    let at = number.rfind(['.', ','])?;
    let (mark, other) = if number.as_bytes()[at] == b'.' {
        ('.', ',')
    } else {
        (',', '.')
    };
    let (whole, tail) = (number[..at].trim_start_matches('-'), &number[at + 1..]);
    match whole {
        _ if !tail.starts_with(|next: char| next.is_ascii_digit())
            || !whole.ends_with(|last: char| last.is_ascii_digit()) =>
        {
            None
        }
        _ if whole.contains(mark) => Some(other),
        _ if whole.len() > 3 || whole.starts_with('0') || tail.len() != 3 => Some(mark),
        _ => None,
    }
}

/// A cell's value in our unit. `mark` is the decimal mark that other cells of the file prove.
pub fn parse(cell: &str, unit: Unit, mark: Option<char>) -> Option<i128> {
    if matches!(cell, "" | "-" | "[Unknown]") {
        return Some(0);
    }
    let (number, suffix) = split_suffix(cell);
    let scale = match (Unit::parse(suffix), unit) {
        (_, Unit::Nanoseconds) if suffix.is_empty() => 1_000_000_000,
        _ if suffix.is_empty() => 1,
        ((stated, scale), _) if stated == unit && unit != Unit::Count => scale,
        _ => return None,
    };
    // With no proof: VTune never groups the digits of a time, and a count has no fraction.
    let by_unit = || {
        number
            .chars()
            .rfind(|next| ".,".contains(*next))
            .filter(|_| unit == Unit::Nanoseconds || !suffix.is_empty())
    };
    let mark = proven_mark(cell).or(mark).or_else(by_unit);
    let is_grouping =
        |next: char| Some(next) != mark && (".,'’".contains(next) || next.is_whitespace());
    let plain: String = number
        .chars()
        .filter(|&next| !is_grouping(next))
        .map(|next| if next == ',' { '.' } else { next })
        .collect();
    values::scaled(&plain, scale)
}
