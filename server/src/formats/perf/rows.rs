//! The syntax of `perf script` rows.

use crate::formats::values;

/// The time stamp ends at one of a header row's first colons.
const MAX_COLONS: usize = 8;

/// `COMM [PID/]TID [[CPU]] SECONDS: [PERIOD] EVENT[:modifiers]: REST`
pub struct Header<'a> {
    pub command: &'a str,
    pub process: &'a str,
    pub thread: &'a str,
    pub period: Option<u64>,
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
    let ((before, _), after) = colons.find(|((_, word), _)| is_time(word))?;
    let (mut command, mut ids) = last_word(before);
    if ids.starts_with('[') {
        (command, ids) = last_word(command);
    }
    let (process, thread) = ids.split_once('/').unwrap_or(("", ids));
    if !is_digits(thread.trim_start_matches('-')) {
        return None;
    }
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
    let is_modifier = |text: &str| text.bytes().all(|byte| b"ukhIGHpPSDWeb".contains(&byte));
    let event = event
        .rsplit_once(':')
        .filter(|(_, last)| is_modifier(last))
        .map_or(event, |(event, _)| event);
    Some(Header {
        command: command.trim(),
        process,
        thread,
        period,
        event,
        rest: rest.trim(),
    })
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
