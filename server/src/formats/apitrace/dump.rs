//! `apitrace dump`: each call's number and name, and its backtrace where one was recorded.

use anyhow::Result;

use super::join::Replay;
use crate::formats::builder::Builder;
use crate::formats::format::Fit;
use crate::formats::input::Input;
use crate::formats::pipeline::each_line;
use crate::formats::values;
use crate::model::recorded::{FrameId, check_depth};
use crate::model::{Code, Recorded};

/// `NO name(` or `NO @thread name(`.
fn call(row: &str) -> Option<(u64, &str)> {
    let (number, rest) = row.split_once(' ')?;
    let rest = if rest.starts_with('@') {
        rest.split_once(' ')?.1
    } else {
        rest
    };
    let (name, _) = rest.split_once('(')?;
    let is_name = !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte));
    Some((number.parse().ok()?, name)).filter(|_| is_name)
}

pub fn sniff(head: &str) -> Fit {
    let mut rows = head.lines().filter(|row| !row.trim().is_empty());
    let is_api_call =
        |row: &str| call(row).is_some() && (row.contains(" = ") || row.trim_end().ends_with("()"));
    rows.next()
        .is_some_and(|first| first.starts_with("// process.name") || is_api_call(first))
        .into()
}

/// `module[: function][+0xOFFSET][: file:line]`, or `?`.
fn frame(row: &str, profile: &mut Recorded) -> FrameId {
    let located = row
        .rsplit_once(": ")
        .and_then(|(rest, last)| Some((rest, values::place(last)?)));
    let (rest, (file, line)) = located.unwrap_or((row, ("", 0)));
    let rest = rest.rsplit_once("+0x").map_or(rest, |(rest, _)| rest);
    let (module, name) = rest.split_once(": ").unwrap_or((rest, ""));
    let function = profile.function(name, file, if module == "?" { "" } else { module });
    profile.frame(function, line)
}

pub fn read(input: &mut Input, builder: &mut Builder) -> Result<()> {
    builder.profile.about.native = true;
    let mut replay: Replay = builder.take_kept();
    let (mut current, mut frames) = (None, None::<Vec<FrameId>>);
    let mut on_row = |row: &str| {
        let next = call(row);
        if next.is_some() || row.is_empty() {
            if let (Some((number, name)), Some(frames)) = (current, frames.take()) {
                replay.backtraces.insert(
                    number,
                    (name, builder.profile.stack(frames.into_iter().rev())?),
                );
            }
            current = next
                .map(|(number, name)| (number, builder.profile.names.name(name)))
                .or(current);
        } else if row == "Backtrace:" {
            frames = Some(Vec::new());
        } else if let Some(frames) = &mut frames {
            frames.push(frame(row, &mut builder.profile));
            check_depth(frames.len())?;
        }
        Ok(())
    };
    each_line(input, |_, row| on_row(row.trim()))?;
    on_row("")?;
    if replay.backtraces.is_empty() {
        let remedy = "trace with APITRACE_BACKTRACE=\"glDraw* glClear\" to get lines";
        builder.report(
            Code::NoLines
                .warning("the dump has no backtraces")
                .remedy(remedy),
        );
    }
    builder.keep(replay);
    Ok(())
}
