//! speedscope's sampled format.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use crate::analysis::{Costs, Unfolded};
use crate::formats::EXPORT_MARK;
use crate::model::{Id, StackId, Unit};
use crate::render::text::inert_json;

/// What marks a file as one of speedscope's.
const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

pub fn write(costs: &Costs, out: &mut dyn Write) -> Result<()> {
    let placed = costs.placed;
    let metric = costs.metric();
    let unfolded = Unfolded::new(costs);
    // speedscope shows each frame as its own function, so lines would split them.
    let frame = |index: usize| {
        let id = Id::new(index);
        let function = &placed.functions[index];
        let mut frame = json!({ "name": placed.name_alone(id) });
        if !placed[function.file].name.is_empty() {
            frame["file"] = json!(placed[function.file].name);
        }
        if function.line > 0 {
            frame["line"] = json!(function.line);
        }
        frame
    };
    let frames: Vec<_> = (0..placed.functions.len()).map(frame).collect();
    let unit = match metric.unit {
        Unit::Nanoseconds => "nanoseconds",
        Unit::Bytes => "bytes",
        Unit::Count => "none",
    };
    write!(
        out,
        r#"{{"$schema":"{SCHEMA}","exporter":"{EXPORT_MARK}","shared":{},"#,
        inert_json(json!({ "frames": frames }))
    )?;
    write!(
        out,
        r#""profiles":[{{"type":"sampled","name":{},"unit":"{unit}","#,
        inert_json(json!(metric.name.clone() + &costs.filters()))
    )?;
    write!(
        out,
        r#""startValue":0,"endValue":{},"samples":["#,
        costs.whole
    )?;
    let mut weights = Vec::new();
    for (stack, &cost) in unfolded
        .costs
        .iter()
        .enumerate()
        .filter(|&(_, &cost)| cost != 0)
    {
        let mut frames: Vec<_> = unfolded
            .stacks
            .frames(StackId::new(stack))
            .map(|frame| placed[frame].function.index())
            .collect();
        frames.reverse();
        write!(
            out,
            "{}\n{}",
            if weights.is_empty() { "" } else { "," },
            json!(frames)
        )?;
        weights.push(cost);
    }
    Ok(writeln!(out, r#"],"weights":{}}}]}}"#, json!(weights))?)
}
