//! JSLB, which samply writes by default: JSON whose long arrays of numbers are stored as bytes.
//!
//! A header lists slabs by type, offset and length. One is the root. In a slab of JSON, the object
//! `{"$s": N}` stands for slab N.

use std::io::Read;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use byteorder::{ByteOrder, LittleEndian};
use regex::bytes::Regex;

use crate::formats::error::Unfinished;

pub const MAGIC: &[u8] = b"\xdc\xdfJSLB\x01\0";
const MAX_SIZE: u64 = 2 << 30;
/// A slab may hold references to others, so many deep.
const MAX_DEPTH: usize = 16;
/// A slab may be referred to several times, but all uses come to at most so many times the file.
const MAX_REUSE: usize = 4;
const JSON: u32 = 10;
const DAMAGED: &str = "its slabs are damaged; record it again";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\{\s*"\$s"\s*:\s*(\d+)\s*\}"#).expect("the pattern is valid")
});

/// The JSON that a file stands for.
pub fn to_json(stream: impl Read) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    stream.take(MAX_SIZE + 1).read_to_end(&mut file)?;
    ensure!(
        file.len() as u64 <= MAX_SIZE,
        "it is larger than 2 GiB; record a shorter run"
    );
    let mut slabs = Slabs {
        file: &file,
        left: MAX_REUSE * file.len(),
        json: Vec::new(),
    };
    let version = slabs.word(0)?;
    ensure!(
        version == 1,
        "JSLB version {version} is not known; have samply write a `.json` file"
    );
    slabs.write(slabs.word(2)? as usize, 0)?;
    Ok(slabs.json)
}

struct Slabs<'a> {
    file: &'a [u8],
    /// How many more bytes of slabs may be used.
    left: usize,
    json: Vec<u8>,
}

impl<'a> Slabs<'a> {
    fn bytes(&self, start: usize, length: usize) -> Result<&'a [u8]> {
        let bytes = self.file.get(start..).and_then(|rest| rest.get(..length));
        bytes.context(Unfinished("it is cut short"))
    }

    /// The header's words are the version, the number of slabs, the root, and three for each slab.
    fn word(&self, index: usize) -> Result<u32> {
        Ok(LittleEndian::read_u32(
            self.bytes(MAGIC.len() + 4 * index, 4)?,
        ))
    }

    fn write(&mut self, slab: usize, depth: usize) -> Result<()> {
        ensure!(slab < self.word(1)? as usize && depth < MAX_DEPTH, DAMAGED);
        let [kind, start, length] = [3, 4, 5].map(|at| self.word(at + 3 * slab));
        let (kind, bytes) = (kind?, self.bytes(start? as usize, length? as usize)?);
        self.left = self.left.checked_sub(bytes.len()).context(DAMAGED)?;
        if kind != JSON {
            return self.write_numbers(kind, bytes);
        }
        let mut done = 0;
        for reference in REFERENCE.captures_iter(bytes) {
            let place = reference.get_match().range();
            self.json.extend(&bytes[done..place.start]);
            let slab = str::from_utf8(&reference[1])?.parse().context(DAMAGED)?;
            self.write(slab, depth + 1)?;
            done = place.end;
        }
        self.json.extend(&bytes[done..]);
        Ok(())
    }

    fn write_numbers(&mut self, kind: u32, bytes: &[u8]) -> Result<()> {
        match kind {
            0 => self.write_array(bytes, i8::from_le_bytes),
            1 => self.write_array(bytes, u8::from_le_bytes),
            2 => self.write_array(bytes, i16::from_le_bytes),
            3 => self.write_array(bytes, u16::from_le_bytes),
            4 => self.write_array(bytes, i32::from_le_bytes),
            5 => self.write_array(bytes, u32::from_le_bytes),
            6 => self.write_array(bytes, f32::from_le_bytes),
            7 => self.write_array(bytes, f64::from_le_bytes),
            8 => self.write_array(bytes, i64::from_le_bytes),
            9 => self.write_array(bytes, u64::from_le_bytes),
            _ => anyhow::bail!(DAMAGED),
        }
    }

    fn write_array<const SIZE: usize, T: serde::Serialize>(
        &mut self,
        bytes: &[u8],
        convert: fn([u8; SIZE]) -> T,
    ) -> Result<()> {
        let numbers = bytes.as_chunks().0.iter().copied().map(convert);
        let mut json = serde_json::Serializer::new(&mut self.json);
        Ok(serde::Serializer::collect_seq(&mut json, numbers)?)
    }
}
