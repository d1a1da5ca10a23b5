//! Reading JSON in bounded memory.

use std::io::{self, Read};
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, SeqAccess, Visitor};
use serde_json::Value;

use super::unicode::AsUnicode;
use crate::formats::input::MAX_LINE;

const MAX_NESTING: usize = 128;
/// A call tree nests two levels a frame, so 128 would refuse a stack of 64 frames.
const MAX_NESTING_IN_TREE: usize = 1024;
/// The keys of V8's and pyinstrument's trees, with their closing quotes.
const TREES: [&[u8]; 3] = [b"head\"", b"root_frame\"", b"profile\""];
/// So many bytes of a top-level key are kept.
const KEY_START: usize = TREES[1].len();

/// Enforces the limits on nesting and on the length of a string, which `serde_json` does not apply
/// to values that it skips. It also overwrites Python's `NaN` and `Infinity`, which are not JSON.
pub struct Limited<R> {
    inner: AsUnicode<R>,
    /// What the next bytes become.
    stand_in: &'static [u8],
    depth: usize,
    in_string: bool,
    escaped: bool,
    string_length: usize,
    /// The start of the latest string at the top level, which is the current key.
    key: Vec<u8>,
}

impl<R: Read> Limited<R> {
    pub fn new(inner: R) -> Self {
        Self {
            inner: AsUnicode::new(inner),
            stand_in: &[],
            depth: 0,
            in_string: false,
            escaped: false,
            string_length: 0,
            key: Vec::new(),
        }
    }

    /// Whether the bytes so far end between two elements of the outermost array or object.
    pub fn is_between_elements(&self) -> bool {
        self.depth == 1 && !self.in_string
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        for place in &mut buffer[..count] {
            let byte = *place;
            if self.in_string {
                self.in_string = self.escaped || byte != b'"';
                self.escaped = !self.escaped && byte == b'\\';
                self.string_length += 1;
                if self.depth == 1 && self.key.len() < KEY_START {
                    self.key.push(byte);
                }
                continue;
            }
            match byte {
                _ if !self.stand_in.is_empty() => {
                    *place = self.stand_in[0];
                    self.stand_in = &self.stand_in[1..];
                }
                b'N' => (*place, self.stand_in) = (b'"', b"?\""),
                b'I' => (*place, self.stand_in) = (b'1', b"e300   "),
                b'"' => {
                    (self.in_string, self.string_length) = (true, 0);
                    self.key
                        .truncate(if self.depth == 1 { 0 } else { KEY_START });
                }
                b'[' | b'{' => {
                    self.depth += 1;
                    let limit = if TREES.contains(&&*self.key) {
                        MAX_NESTING_IN_TREE
                    } else {
                        MAX_NESTING
                    };
                    if self.depth > limit {
                        return Err(io::Error::other(format!(
                            "its JSON is nested more than {limit} deep"
                        )));
                    }
                }
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        if self.string_length > MAX_LINE {
            return Err(io::Error::other("a JSON string is longer than 16 MiB"));
        }
        Ok(count)
    }
}

/// Hands over each element of an array as it is read.
pub struct Each<T, F>(F, PhantomData<T>);

pub fn each<T, F: FnMut(T) -> anyhow::Result<()>>(take: F) -> Each<T, F> {
    Each(take, PhantomData)
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> anyhow::Result<()>> Visitor<'de> for Each<T, F> {
    type Value = ();

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut array: A) -> Result<(), A::Error> {
        while let Some(element) = array.next_element()? {
            (self.0)(element).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> anyhow::Result<()>> DeserializeSeed<'de>
    for Each<T, F>
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

/// Some producers write numbers as strings.
pub fn number(value: &Value) -> Option<f64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number| number.abs() < i64::MAX as f64)
}

/// An id, which may be a number or a string.
pub fn label(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        // A tool that has rewritten the file may spell 4 as `4.0`.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}

pub fn nanoseconds(microseconds: f64) -> i64 {
    // Split, so that an epoch timestamp keeps its last digits.
    (microseconds.trunc() as i64)
        .saturating_mul(1000)
        .saturating_add((microseconds.fract() * 1000.0).round() as i64)
}
