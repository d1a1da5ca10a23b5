//! Figures and names as people read them.

use std::borrow::Cow;
use std::time::SystemTime;

use crate::analysis::{Change, Cut, Noise, Row, share};
use crate::engine::PlacedRun;
use crate::languages::is_library;
use crate::model::Clock;
use crate::model::Unit;
use crate::model::paths::base_name;
use crate::model::waits::WAITING;
use crate::store::Ending;

/// The room for a place in a library, whose folders say little.
const WIDEST_LIBRARY: usize = 32;
/// In seconds.
const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

pub fn commas(value: impl Into<i128>) -> String {
    let value = value.into();
    let mut text = value.to_string();
    let groups = (text.len() - usize::from(value < 0) - 1) / 3;
    (0..groups).for_each(|group| text.insert(text.len() - 4 * group - 3, ','));
    text
}

/// Three digits and a unit: `4.80M`, `12.3ms`, `512KiB`.
pub fn short(value: i64, unit: Unit) -> String {
    let (step, suffixes): (f64, &[&str]) = match unit {
        Unit::Nanoseconds => (1000.0, &["ns", "µs", "ms", "s"]),
        Unit::Bytes => (1024.0, &["B", "KiB", "MiB", "GiB", "TiB"]),
        Unit::Count => (1000.0, &["", "k", "M", "G", "T"]),
    };
    let mut scaled = value as f64;
    let mut level = 0;
    while scaled.abs() >= step - 0.5 && level + 1 < suffixes.len() {
        (scaled, level) = (scaled / step, level + 1);
    }
    let decimals = if level == 0 || scaled.abs() >= 99.95 {
        0
    } else {
        1 + usize::from(scaled.abs() < 9.995)
    };
    format!("{scaled:.decimals$}{}", suffixes[level])
}

/// Counts in full, other units in short.
pub fn amount(value: i64, unit: Unit) -> String {
    if unit == Unit::Count {
        commas(value)
    } else {
        short(value, unit)
    }
}

/// A difference, always with its sign.
pub fn signed(growth: i64, spell: impl Fn(i64) -> String) -> String {
    match growth {
        0 => "±0".to_owned(),
        1.. => format!("+{}", spell(growth)),
        _ => format!("−{}", spell(growth.saturating_abs())),
    }
}

/// `−48%`, `+0.3%`, `×12` or `new`.
pub fn ratio(now: i64, before: i64) -> String {
    let sign = if now < before { '−' } else { '+' };
    match share(now.saturating_sub(before), before).abs() {
        _ if now == before => "±0".to_owned(),
        _ if before == 0 => "new".to_owned(),
        size @ 900.0.. if before > 0 && now > 0 => format!("×{:.0}", size / 100.0 + 1.0),
        // Only what is gone may read as 100%.
        size @ 99.5..100.0 if now < before => format!("−{:.1}%", size.min(99.9)),
        size @ 9.95.. => format!("{sign}{size:.0}%"),
        size => format!("{sign}{size:.1}%"),
    }
}

/// The ratio of a change, or `≈` if it may be noise. A share that has grown may be of code that is
/// as fast as it was, so it gets no ratio: `was 19.0%`.
pub fn verdict(change: Change, noise: &Noise) -> String {
    match noise.shares_of {
        _ if !change.is_significant && !noise.is_exact() => "≈".to_owned(),
        Some(whole) => format!("was {}", percent(change.before, whole)),
        None => ratio(change.now, change.before),
    }
}

/// As `verdict`, with the difference after a ratio.
pub fn change(change: Change, noise: &Noise, spell: impl Fn(i64) -> String) -> String {
    match verdict(change, noise) {
        ratio if change.is_significant && noise.shares_of.is_none() => {
            format!("{ratio}, {}", signed(change.growth(), spell))
        }
        sign => sign,
    }
}

pub fn percent(part: i64, whole: i64) -> String {
    // Most rows of a long table are far below a tenth, and formatting a float is slow.
    match share(part, whole) {
        0.0..0.04 => "0.0%".to_owned(),
        share => format!("{share:.1}%"),
    }
}

pub fn marked(estimated: bool, figure: impl std::fmt::Display) -> String {
    format!("{}{figure}", if estimated { "~" } else { "" })
}

pub fn calls(count: u64) -> String {
    format!(
        "{} call{}",
        commas(count),
        if count == 1 { "" } else { "s" }
    )
}

fn steers(next: char) -> bool {
    next.is_control()
        || matches!(next, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(next, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(next, '\u{fffe}' | '\u{ffff}')
}

/// Written JSON, with an escape for each character that would steer a terminal.
pub fn inert_json(json: impl std::fmt::Display) -> String {
    let json = json.to_string();
    let mut text = String::new();
    for next in json.chars() {
        // A line feed within a string is escaped already.
        if next != '\n' && steers(next) {
            text += &format!("\\u{:04x}", u32::from(next));
        } else {
            text.push(next);
        }
    }
    text
}

/// Without the characters that would steer a terminal or break a row.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().fold(true, |is_plain, byte| {
        is_plain & (b' '..=b'~').contains(&byte)
    });
    if !is_plain && text.contains(steers) {
        text.replace('\t', " ").replace(steers, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// A Markdown code span, fenced by more backticks than the text holds in a row.
pub fn code(text: &str) -> String {
    let fence = "`".repeat(
        text.split(|next| next != '`')
            .map(str::len)
            .max()
            .unwrap_or(0)
            + 1,
    );
    let pad = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{pad}{}{pad}{fence}", printable(text))
}

/// As `code`. In a table a pipe splits the cell even inside a code span.
pub fn code_in_table(text: &str) -> String {
    match text {
        "" => String::new(),
        text => code(text).replace('|', "\\|"),
    }
}

/// The end of a path, within `width` characters.
pub fn path_end(path: &str, width: usize) -> String {
    match path
        .chars()
        .count()
        .checked_sub(width)
        .filter(|&excess| excess > 0)
    {
        Some(excess) => ['…']
            .into_iter()
            .chain(path.chars().skip(excess + 1))
            .collect(),
        None => path.to_owned(),
    }
}

pub fn file_and_line(file: &str, line: Option<u32>) -> String {
    line.filter(|&line| line > 0)
        .map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// `file:line`, or else the module, with a mark if the line may not be the one that ran.
pub fn place_of_row(row: &Row) -> String {
    let place = match row.file {
        None => base_name(row.module.unwrap_or("")).to_owned(),
        Some(file) if is_library(file) => path_end(&file_and_line(file, row.line), WIDEST_LIBRARY),
        Some(file) => file_and_line(file, row.line),
    };
    if row.is_removed {
        format!("{place} (removed)")
    } else if row.stale {
        format!("{place} (stale)")
    } else if row.is_doubted {
        format!("{place}?")
    } else {
        place
    }
}

/// The age of what is less than a minute old.
pub const JUST_NOW: &str = "just now";

/// How long ago something was, roughly.
pub fn age(time: SystemTime) -> String {
    match time.elapsed().unwrap_or_default().as_secs() {
        ..MINUTE => JUST_NOW.to_owned(),
        seconds @ ..HOUR => format!("{} min ago", seconds / MINUTE),
        seconds if seconds < 2 * DAY => format!("{} h ago", seconds / HOUR),
        seconds => format!("{} days ago", seconds / DAY),
    }
}

pub fn cut(cut: Cut) -> String {
    let (count, things) = match cut {
        Cut::Callers(count) => (count, "callers"),
        Cut::Levels(count) => (count, "levels"),
        Cut::Rows(count) => (count, "rows"),
    };
    format!("cut at {} {things}", commas(count as u64))
}

/// `3.80s elapsed, 700ms of CPU: mostly waiting`.
fn clock(clock: Clock) -> String {
    let time = |time: u64| short(time as i64, Unit::Nanoseconds);
    let cpu = clock.cpu.map(|cpu| match 2 * cpu as i64 >= clock.net() {
        true => format!(", {} of CPU", time(cpu)),
        false => format!(", {} of CPU: mostly waiting", time(cpu)),
    });
    format!("{} elapsed{}", time(clock.elapsed), cpu.unwrap_or_default())
}

/// As `clock`. A service waits for requests too, so its waits are given as far as they count.
pub fn times(run: &PlacedRun) -> Option<String> {
    let whole = run.info.clock()?;
    if !run.info.terms()?.is_service {
        return Some(clock(whole));
    }
    let time = |time: i64| short(time, Unit::Nanoseconds);
    let waiting = run
        .placed
        .about
        .column(WAITING)
        .map(|at| run.placed.whole(at));
    let parts = [
        (Some(whole.elapsed as i64), "elapsed"),
        (whole.cpu.map(|it| it as i64), "of CPU"),
        (waiting.filter(|&it| it > 0), "of waiting"),
    ];
    Some(
        Vec::from_iter(
            parts
                .into_iter()
                .filter_map(|(part, what)| Some(format!("{} {what}", time(part?)))),
        )
        .join(", "),
    )
}

/// Names an ending first, unless it is a success.
pub fn after_ending(ending: Option<&Ending>, text: &str) -> String {
    match ending {
        None | Some(Ending::Success) => text.to_owned(),
        Some(ending) => format!("{ending} · {text}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_signed() {
        assert_eq!(commas(-1_234_567), "-1,234,567");
        assert_eq!(short(4_800_338, Unit::Count), "4.80M");
        assert_eq!(short(999_999, Unit::Nanoseconds), "1.00ms");
        assert_eq!(short(2048, Unit::Bytes), "2.00KiB");
        assert_eq!(signed(-2, commas), "−2");
        let pairs = [
            (52, 100),
            (1003, 1000),
            (12, 1),
            (3, 0),
            (0, 3),
            (1, 9999),
            (4, 4),
        ];
        let ratios = pairs.map(|(now, before)| ratio(now, before)).join(" ");
        assert_eq!(ratios, "−48% +0.3% ×12 new −100% −99.9% ±0");
    }

    #[test]
    fn names_stay_text() {
        assert_eq!(code("a`b<c>"), "`` a`b<c> ``");
        assert_eq!(printable("a\x1b[2Jb\n"), "a\u{fffd}[2Jb\u{fffd}");
    }
}
