//! Parsing a whole JSON file, for the formats that are told apart by their first keys.

use std::io::BufReader;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::de::IoRead;

use super::stream::Limited;
use crate::formats::error::{AtLine, Unfinished};
use crate::formats::format::Fit;
use crate::formats::input::{Input, Stream};

/// In bytes.
const PARSER_STACK: usize = 32 << 20;

pub type Parser<'a, 'b> = serde_json::Deserializer<IoRead<BufReader<Limited<&'a mut Stream<'b>>>>>;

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

/// A tree is parsed recursively, to a bounded depth that a small stack would not hold.
pub fn on_a_large_stack<T: Send>(parse: impl FnOnce() -> T + Send) -> Result<T> {
    let outcome = std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(PARSER_STACK);
        parser
            .spawn_scoped(scope, parse)
            .map(|parser| parser.join())
    })?;
    Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

pub fn parse<T: DeserializeOwned + Send>(input: &mut Input) -> Result<T> {
    parse_with(input, |json| T::deserialize(json))
}

pub fn parse_with<T: Send>(
    input: &mut Input,
    parse: impl FnOnce(&mut Parser) -> serde_json::Result<T> + Send,
) -> Result<T> {
    let limited = BufReader::new(Limited::new(&mut input.stream));
    let mut json = serde_json::Deserializer::from_reader(limited);
    json.disable_recursion_limit();
    on_a_large_stack(|| parse(&mut json))?.map_err(refusal)
}

pub fn refusal(error: serde_json::Error) -> anyhow::Error {
    if error.is_io() {
        anyhow!("{}; is it a profile?", std::io::Error::from(error))
    } else if error.is_eof() {
        anyhow!(Unfinished("the JSON is cut short"))
    } else {
        let line = error.line() as u64;
        AtLine::error(line, format!("{error}; record the profile again"))
    }
}
