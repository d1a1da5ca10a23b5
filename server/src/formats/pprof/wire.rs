//! Splits a stream into its top-level fields, which `prost` can only do for a message that is all
//! in memory.

use std::io::Read;

use anyhow::{Result, bail, ensure};

use crate::formats::input::MAX_LINE;

fn varint(stream: &mut impl Read) -> std::io::Result<u64> {
    let mut value = 0;
    for shift in (0..70).step_by(7) {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        value |= u64::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 {
            return Ok(value);
        }
    }
    Err(std::io::ErrorKind::InvalidData.into())
}

/// Reads one top-level field: its number and its integer value. A message's bytes go in `body`.
pub fn next_field(stream: &mut impl Read, body: &mut Vec<u8>) -> Result<Option<(u32, u64)>> {
    let mut first = [0];
    if stream.read(&mut first)? == 0 {
        return Ok(None);
    }
    let (key, value) = (varint(&mut first.chain(&mut *stream))?, varint(stream)?);
    body.clear();
    match (key >> 3, key & 7) {
        (7.., 0) => {}
        (1.., 2) => {
            ensure!(value <= MAX_LINE as u64, "a record is longer than 16 MiB");
            body.resize(value as usize, 0);
            stream.read_exact(body)?;
        }
        _ => bail!("a record has an unknown type"),
    }
    Ok(Some(((key >> 3) as u32, value)))
}
