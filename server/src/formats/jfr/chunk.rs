//! One chunk, and the values in it. A value is decoded only when it is asked for.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::fields::{Fields, Text};
use super::types::{Field, Layout, Type, Types};

pub const MAGIC: &[u8] = b"FLR\0";
pub const HEADER_SIZE: usize = 68;
/// The type of the events that hold constants.
const CONSTANTS: u64 = 1;

/// Where the header has these, as 64 bits with the highest first.
const SIZE_AT: usize = 8;
const METADATA_AT: usize = 24;
const DATE_AT: usize = 32;
const FIRST_TICK_AT: usize = 48;
const TICKS_A_SECOND_AT: usize = 56;
/// One byte, which counts the JVM's flushes until the chunk is finished.
const STATE_AT: usize = 64;

fn word(header: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_be_bytes(*header.get(at..)?.first_chunk()?))
}

/// What the first bytes of a chunk say of it.
pub struct ChunkHeader {
    /// With the header. While the JVM writes the chunk, it is that of the part which can be read.
    pub size: u64,
    /// When it was begun, in nanoseconds.
    pub date: u64,
    pub is_finished: bool,
}

impl ChunkHeader {
    pub fn parse(header: &[u8]) -> Option<Self> {
        let size = word(header, SIZE_AT).filter(|_| header.starts_with(MAGIC))?;
        Some(Self {
            size,
            date: word(header, DATE_AT)?,
            is_finished: *header.get(STATE_AT)? == 0 && size > HEADER_SIZE as u64,
        })
    }
}

pub struct Chunk<'a> {
    ticks_a_second: u64,
    /// The date of the tick 0, in nanoseconds.
    pub epoch: i128,
    pub events: Fields<'a>,
    pub types: Types,
    /// By type and key.
    constants: FxHashMap<(u64, u64), Fields<'a>>,
}

/// An event, a constant or a part of one.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    chunk: &'a Chunk<'a>,
    of: &'a Type,
    bytes: Fields<'a>,
}

impl<'a> Chunk<'a> {
    /// `None` if it is damaged. `bytes` are more than a header.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>> {
        let (version, has_short_numbers) = (bytes[5], bytes[HEADER_SIZE - 1] & 1 == 1);
        ensure!(
            (1..=2).contains(&version) && has_short_numbers,
            "this kind of JFR file is not known; record with OpenJDK 8u272 or later"
        );
        Ok(Self::index(bytes))
    }

    fn index(bytes: &'a [u8]) -> Option<Self> {
        let metadata = usize::try_from(word(bytes, METADATA_AT)?).ok()?;
        let mut chunk = Self {
            ticks_a_second: word(bytes, TICKS_A_SECOND_AT)?.max(1),
            epoch: word(bytes, DATE_AT)?.into(),
            events: Fields(&bytes[HEADER_SIZE..]),
            types: Types::parse(Fields(bytes.get(metadata..)?).event()?.1)?,
            constants: FxHashMap::default(),
        };
        chunk.epoch -= chunk.nanoseconds(word(bytes, FIRST_TICK_AT)?.into());
        let mut events = chunk.events;
        while !events.0.is_empty() {
            if let (CONSTANTS, event) = events.event()? {
                chunk.add_constants(event)?;
            }
        }
        Some(chunk)
    }

    pub fn nanoseconds(&self, ticks: i128) -> i128 {
        ticks * 1_000_000_000 / i128::from(self.ticks_a_second)
    }

    fn add_constants(&mut self, mut event: Fields<'a>) -> Option<()> {
        let (_start, _duration) = (event.number()?, event.number()?);
        let (_previous, _reason) = (event.number()?, event.byte()?);
        for _ in 0..event.number()? {
            let type_id = event.number()?;
            for _ in 0..event.number()? {
                self.constants.insert((type_id, event.number()?), event);
                (self.types).skip(self.types.0.get(&type_id)?, &mut event, 0)?;
            }
        }
        Some(())
    }

    pub fn value(&'a self, type_id: u64, bytes: Fields<'a>) -> Option<Value<'a>> {
        Some(Value {
            chunk: self,
            of: self.types.0.get(&type_id)?,
            bytes,
        })
    }

    /// The events of one type, as far as the chunk is sound.
    pub fn each(&'a self, name: &str) -> impl Iterator<Item = Value<'a>> {
        let wanted = self
            .types
            .0
            .iter()
            .find(|(_, of)| of.name == name)
            .map(|(&id, _)| id);
        let mut events = self.events;
        let all = std::iter::from_fn(move || wanted.and_then(|_| events.event()));
        all.filter(move |&(id, _)| Some(id) == wanted)
            .filter_map(|(id, bytes)| self.value(id, bytes))
    }

    pub fn constant(&'a self, type_id: u64, key: u64) -> Option<Value<'a>> {
        self.value(type_id, *self.constants.get(&(type_id, key))?)
    }
}

impl<'a> Value<'a> {
    fn find(mut self, name: &str) -> Option<(&'a Field, Fields<'a>)> {
        for field in &self.of.fields {
            if field.name == name {
                return Some((field, self.bytes));
            }
            self.chunk.types.skip_field(field, &mut self.bytes, 0)?;
        }
        None
    }

    /// The type and the key of the constant in a field.
    pub fn key(self, name: &str) -> Option<(u64, u64)> {
        let (field, mut bytes) = self.find(name).filter(|(field, _)| field.is_constant)?;
        Some((field.type_id, bytes.number()?))
    }

    pub fn get(self, name: &str) -> Option<Self> {
        let (field, mut bytes) = self.find(name)?;
        match field.is_constant {
            true => self.chunk.constant(field.type_id, bytes.number()?),
            false => self.chunk.value(field.type_id, bytes),
        }
    }

    /// The values of a field that is an array.
    pub fn each(self, name: &str) -> Option<impl Iterator<Item = Self> + use<'a>> {
        let (field, mut bytes) = self.find(name).filter(|(field, _)| field.is_array)?;
        Some((0..bytes.number()?).map_while(move |_| {
            let value = self.chunk.value(field.type_id, bytes)?;
            self.chunk.types.skip(value.of, &mut bytes, 0)?;
            Some(value)
        }))
    }

    /// A boolean is 0 or 1.
    pub fn number(self, name: &str) -> Option<u64> {
        self.get(name)?.bytes.number()
    }

    /// A string, or a symbol, which holds one.
    pub fn text(self, name: &str) -> Option<String> {
        let mut value = self.get(name)?;
        if value.of.layout != Layout::Text {
            value = value.get("string")?;
        }
        let text = match value.bytes.text()? {
            Text::Constant(key) => {
                let mut types = self.chunk.types.0.iter();
                let (&id, _) = types.find(|(_, of)| of.layout == Layout::Text)?;
                self.chunk.constant(id, key)?.bytes.text()?
            }
            inline => inline,
        };
        match text {
            Text::Inline(text) => Some(text),
            Text::Constant(_) => None,
        }
    }
}
