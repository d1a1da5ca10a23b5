//! How perf.data is cut into records, and their fields into numbers.

use std::borrow::Cow;

use crate::formats::input::text;

/// The kinds of record that matter here.
pub mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_ON_ANY_CORE: u32 = 15;
    pub const DEFERRED_STACK: u32 = 22;
    pub const ATTRIBUTES: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const HARDWARE_TRACE_INFO: u32 = 70;
    pub const HARDWARE_TRACE: u32 = 71;
    pub const EVENT_UPDATE: u32 = 78;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED_PADDED: u32 = 83;
}

/// How each record starts.
#[derive(Clone, Copy)]
pub struct Head {
    pub kind: u32,
    pub misc: u16,
    /// With the head itself.
    pub size: usize,
}

impl Head {
    pub const SIZE: usize = 8;

    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let word = Fields(bytes).u64()?;
        Some(Self {
            kind: word as u32,
            misc: (word >> 32) as u16,
            size: (word >> 48) as usize,
        })
        .filter(|head| head.size >= Self::SIZE)
    }
}

/// The whole records at the start of `bytes`, each with its offset and its body.
pub fn each(bytes: &[u8]) -> impl Iterator<Item = (usize, Head, &[u8])> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, head) = (end, Head::parse(&bytes[end..])?);
        let body = bytes.get(start + Head::SIZE..start + head.size)?;
        end += head.size;
        Some((start, head, body))
    })
}

/// The fields that are still to be read. No size in a file is trusted further than its bytes go.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    pub fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(4)?.try_into().ok()?))
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.bytes(8)?.try_into().ok()?))
    }

    /// All that are left.
    pub fn words(mut self) -> impl Iterator<Item = u64> {
        std::iter::from_fn(move || self.u64())
    }

    /// One that has its length in front.
    pub fn string(&mut self) -> Option<String> {
        let length = self.u32()?;
        Some(padded_text(self.bytes(length.into())?).into_owned())
    }
}

pub fn padded_text(bytes: &[u8]) -> Cow<'_, str> {
    text(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
}
