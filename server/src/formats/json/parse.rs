//! Parsing a whole JSON file, for the formats that are told apart by their first keys.

use std::cell::Cell;
use std::io::{BufReader, Read};

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::de::IoRead;

use super::stream::Limited;
use super::tolerant::Tolerant;
use crate::formats::builder::Builder;
use crate::formats::error::{AtLine, Unfinished};
use crate::formats::format::Fit;
use crate::formats::input::{Input, Stream};

/// In bytes.
const PARSER_STACK: usize = 32 << 20;

pub type Source<'a, 'b> = Limited<&'a mut Stream<'b>>;
pub type Parser<'a, R> = Tolerant<'a, &'a mut serde_json::Deserializer<IoRead<BufReader<R>>>>;

/// Whether it is an object with all these keys. A trace or a V8 profile may hold any key in an
/// event's arguments.
pub fn has_keys(head: &str, keys: &[&str]) -> Fit {
    let has = |key: &&str| head.contains(&format!("\"{key}\":"));
    let is_other = || {
        ["traceEvents", "ph", "callFrame", "$schema"]
            .iter()
            .any(has)
    };
    (head.trim_start().starts_with('{') && keys.iter().all(has) && !is_other()).into()
}

/// Gives what `parse` does, and the number of values that were lost. A tree is parsed recursively,
/// to a bounded depth that a small stack would not hold.
pub fn run<R: Read + Send, T: Send>(
    source: R,
    parse: impl FnOnce(Parser<R>) -> T + Send,
) -> Result<(T, u64)> {
    let parse = || {
        let mut json = serde_json::Deserializer::from_reader(BufReader::new(source));
        json.disable_recursion_limit();
        let lost = Cell::new(0);
        (parse(Tolerant::new(&mut json, &lost)), lost.get())
    };
    let outcome = std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(PARSER_STACK);
        parser
            .spawn_scoped(scope, parse)
            .map(|parser| parser.join())
    })?;
    Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

pub fn parse<T: DeserializeOwned + Send>(input: &mut Input, builder: &mut Builder) -> Result<T> {
    let (value, lost) = parse_with(input, |json| T::deserialize(json))?;
    builder.lost_values(lost);
    Ok(value)
}

pub fn parse_with<T: Send>(
    input: &mut Input,
    parse: impl FnOnce(Parser<Source>) -> serde_json::Result<T> + Send,
) -> Result<(T, u64)> {
    let (value, lost) = run(Limited::new(&mut input.stream), parse)?;
    Ok((value.map_err(refusal)?, lost))
}

pub fn refusal(error: serde_json::Error) -> anyhow::Error {
    if error.is_io() {
        anyhow!("{}; is it a profile?", std::io::Error::from(error))
    } else if error.is_eof() {
        anyhow!(Unfinished("the JSON is cut short"))
    } else {
        let line = error.line() as u64;
        let cause = error.to_string().replace(&format!(" line {line}"), "");
        AtLine::error(line, format!("{cause}; record the profile again"))
    }
}
