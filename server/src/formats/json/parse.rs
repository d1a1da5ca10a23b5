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
        let cause = in_plain_words(&error.to_string());
        AtLine::error(line, format!("{cause}; record the profile again"))
    }
}

/// serde names Rust's types.
fn in_plain_words(message: &str) -> String {
    let (cause, column) = message.rsplit_once(" at line ").unwrap_or((message, ""));
    let column = column
        .split_once(' ')
        .map(|(_, rest)| format!(" at {rest}"));
    let cause = match cause.rsplit_once(", expected ") {
        Some((found, wanted)) => {
            let wanted = match wanted.as_bytes() {
                [b'u', b'0'..=b'9', ..] | b"usize" => "a whole number from 0",
                [b'i', b'0'..=b'9', ..] => "a whole number",
                [b'f', b'0'..=b'9', ..] => "a number",
                _ if wanted.starts_with("struct ") => "an object",
                _ => wanted,
            };
            let found = found.split_once(": ").map_or(found, |(_, found)| found);
            format!("{found} stands in place of {wanted}")
        }
        None => cause.to_owned(),
    };
    cause + &column.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_the_wrong_kind_is_told_in_plain_words() {
        let error = serde_json::from_str::<Vec<f64>>(r#"["n/a"]"#).unwrap_err();
        assert_eq!(
            in_plain_words(&error.to_string()),
            r#"string "n/a" stands in place of a number at column 6"#
        );
    }
}
