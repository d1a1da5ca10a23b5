//! The syntax of `perf script` rows.

use crate::formats::values;

/// The time, or else the event, ends at one of a header row's first colons.
const MAX_COLONS: usize = 8;

/// `COMM [PID/]TID [[CPU]] [SECONDS:] [PERIOD] EVENT[:modifiers]: REST`
#[derive(Default)]
pub struct Header<'a> {
    pub command: &'a str,
    pub process: &'a str,
    pub thread: &'a str,
    /// In nanoseconds.
    pub time: Option<i64>,
    pub period: Option<u64>,
    /// With its modifiers.
    pub event: &'a str,
    /// The one frame of a sample with no stack, or a tracepoint's fields.
    pub rest: &'a str,
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    text.split_at(
        text.bytes()
            .position(|byte| byte.is_ascii_whitespace())
            .unwrap_or(text.len()),
    )
}

fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_end();
    text.split_at(
        text.bytes()
            .rposition(|byte| byte.is_ascii_whitespace())
            .map_or(0, |at| at + 1),
    )
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn header(row: &str) -> Option<Header<'_>> {
    let is_time = |word: &str| {
        word.split_once('.')
            .is_some_and(|(seconds, fraction)| is_digits(seconds) && is_digits(fraction))
    };
    let mut colons = row
        .match_indices(':')
        .take(MAX_COLONS)
        .map(|(at, _)| (last_word(&row[..at]), &row[at + 1..]));
    let Some(((before, time), after)) = colons.clone().find(|((_, word), _)| is_time(word)) else {
        if let Some(at) = row.find(" PERF_RECORD_") {
            let rest = row[at..].trim();
            return Some(Header {
                rest,
                ..task(&row[..at])?
            });
        }
        let ends_a_word = |after: &str| after.chars().next().is_none_or(char::is_whitespace);
        let ((before, event), rest) = colons.find(|(_, after)| ends_a_word(after))?;
        return untimed_header(before, event, rest);
    };
    let (word, tail) = first_word(after);
    let (period, after) = if is_digits(word) {
        (Some(word.parse().unwrap_or(u64::MAX)), tail)
    } else {
        (None, after)
    };
    let (word, tail) = first_word(after);
    let (event, rest) = word
        .strip_suffix(':')
        .map_or(("", after), |event| (event, tail));
    Some(Header {
        // The sums of `--off-cpu` have a time near 2^64, to come last.
        time: Some(nanoseconds(time)).filter(|&time| time < i64::MAX),
        period,
        event,
        rest: rest.trim(),
        ..task(before)?
    })
}

/// Of `SECONDS.FRACTION`. As a float, a date would lose its last digits.
fn nanoseconds(time: &str) -> i64 {
    let (seconds, fraction) = time.split_once('.').unwrap_or_default();
    let digits = seconds
        .bytes()
        .chain(fraction.bytes().chain([b'0'; 9]).take(9));
    digits.fold(0, |sum: i64, digit| {
        sum.saturating_mul(10).saturating_add((digit - b'0').into())
    })
}

/// `before` may end in a period. perf pads that to ten columns, which tells it from the thread of a
/// command that ends in a number.
fn untimed_header<'a>(before: &'a str, event: &'a str, rest: &'a str) -> Option<Header<'a>> {
    const PERIOD_WIDTH: usize = 10;
    event.starts_with(char::is_alphabetic).then_some(())?;
    let (start, last) = last_word(before);
    let follows_ids = last_word(start).1.contains(['/', '[']);
    let is_padded = padded_width(start, last) > PERIOD_WIDTH;
    let is_period = is_digits(last) && (is_padded || follows_ids);
    let without_ids = || {
        is_padded.then(|| Header {
            command: start.trim(),
            ..Header::default()
        })
    };
    let with_period = task(start)
        .or_else(without_ids)
        .filter(|task| is_period && !task.command.is_empty())
        .map(|task| Header {
            period: Some(last.parse().unwrap_or(u64::MAX)),
            ..task
        });
    Some(Header {
        event,
        rest: rest.trim(),
        ..with_period.or_else(|| task(before))?
    })
    .filter(|header| !header.command.is_empty())
}

/// `COMM [PID/]TID [[CPU]] [MODE] [DATE CLOCK]`
fn task(text: &str) -> Option<Header<'_>> {
    let is_extra = |word: &str| match word.as_bytes() {
        [] => false,
        [b'[', ..] => true,
        [b'0'..=b'9', ..] => word.contains(['-', ':']),
        letters => letters.iter().all(|letter| b"KUHGgMESp".contains(letter)),
    };
    let (mut command, mut ids) = last_word(text);
    while is_extra(ids) {
        (command, ids) = last_word(command);
    }
    let (process, thread) = ids.split_once('/').unwrap_or(("", ids));
    is_digits(thread.trim_start_matches('-')).then_some(Header {
        command: command.trim(),
        process,
        thread,
        ..Header::default()
    })
}

/// The frame in the rest of a header, without what `perf script -F` puts before and after it.
pub fn header_frame(rest: &str) -> &str {
    const ADDRESS_WIDTH: usize = 16;
    let Some(module) = rest.rfind(" (/").max(rest.rfind(" ([")) else {
        return rest;
    };
    let mut depth = 0;
    let length = rest[module + 1..].find(|next| {
        depth += i32::from(next == '(') - i32::from(next == ')');
        depth == 0
    });
    let mut before = &rest[..module];
    while let (start, word) = last_word(before)
        && !word.is_empty()
    {
        before = start;
        if padded_width(start, word) > ADDRESS_WIDTH && values::hex(word).is_some() {
            break;
        }
    }
    &rest[before.len()..length.map_or(rest.len(), |length| module + length + 2)]
}

/// What `perf script -F` puts after a call stack: the instruction, registers or branches.
pub fn is_extra_fields(row: &str) -> bool {
    let (word, _) = first_word(row);
    let is_named = |name: &&str| word.starts_with(name);
    ["insn:", "ilen:", "ABI:", "IPC:"].iter().any(is_named)
        || word.starts_with("0x") && word.contains("/0x")
}

/// With the spaces at the end of `before`.
fn padded_width(before: &str, word: &str) -> usize {
    before.len() - before.trim_ascii_end().len() + word.len()
}

/// `ADDRESS SYMBOL[+0xOFFSET] (MODULE)`
pub struct StackRow<'a> {
    pub address: u64,
    pub symbol: &'a str,
    pub offset: Option<u64>,
    pub module: &'a str,
    pub inlined: bool,
}

pub fn stack_row(row: &str) -> Option<StackRow<'_>> {
    let (address, rest) = first_word(row);
    let (address, rest) = (values::hex(address)?, rest.trim());
    let mut depth = 0;
    let open = rest.rfind(|next| {
        depth += i32::from(next == ')') - i32::from(next == '(');
        depth == 0
    });
    // A symbol's own parameters follow it with no space.
    let module =
        open.filter(|&at| rest.ends_with(')') && (at == 0 || rest[..at].ends_with([' ', '\t'])));
    let (symbol, module) = module.map_or((rest, "inlined"), |at| {
        (rest[..at].trim_end(), &rest[at + 1..rest.len() - 1])
    });
    let with_offset = symbol
        .rsplit_once("+0x")
        .and_then(|(symbol, offset)| Some((symbol, Some(values::hex(offset)?))));
    let (symbol, offset) = with_offset.unwrap_or((symbol, None));
    let known = |text| {
        if matches!(text, "[unknown]" | "unknown" | "inlined") {
            ""
        } else {
            text
        }
    };
    Some(StackRow {
        address,
        symbol: known(symbol),
        offset,
        module: known(module),
        inlined: module == "inlined",
    })
}

/// The `FILE:LINE` of a source row, if it has a line.
pub fn source_row(row: &str) -> Option<(&str, u32)> {
    values::place(row.trim().trim_end_matches(" (inlined)"))
        .filter(|&(file, line)| !file.is_empty() && line > 0)
}

/// Where a part of a module's file lies in memory.
pub struct Mapping {
    pub start: u64,
    pub length: u64,
    pub offset: u64,
}

/// `PERF_RECORD_MMAP2 PID/TID: [START(LENGTH) @ OFFSET …]: r-xp MODULE`
pub fn mapping(rest: &str) -> Option<(&str, Mapping)> {
    let (range, tail) = rest
        .strip_prefix("PERF_RECORD_MMAP")?
        .split_once('[')?
        .1
        .split_once("]: ")?;
    let (start, range) = range.split_once('(')?;
    let (length, range) = range.split_once(") @ ")?;
    let mapping = Mapping {
        start: values::hex(start)?,
        length: values::hex(length)?,
        offset: values::hex(first_word(range).0)?,
    };
    Some((first_word(tail).1.trim(), mapping))
}
