//! The bytes of a chunk as numbers and strings. No size is trusted further than the bytes go.

use crate::formats::input::text;

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

pub enum Text {
    Inline(String),
    /// The key of a constant.
    Constant(u64),
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn bytes(&mut self, count: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Seven bits a byte, lowest first, but eight in the ninth.
    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let mut sum = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            sum |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(sum);
            }
        }
        Some(sum | u64::from(self.byte()?) << 56)
    }

    pub fn text(&mut self) -> Option<Text> {
        let encoding = self.byte()?;
        let count = if encoding < 2 { 0 } else { self.number()? };
        Some(Text::Inline(match encoding {
            0 | 1 => String::new(),
            2 => return Some(Text::Constant(count)),
            3 => text(self.bytes(count)?).into(),
            4 => {
                let units = (0..count).map(|_| Some(self.number()? as u16));
                String::from_utf16_lossy(&units.collect::<Option<Vec<_>>>()?)
            }
            5 => encoding_rs::mem::decode_latin1(self.bytes(count)?).into(),
            _ => return None,
        }))
    }

    /// An event's type, and the rest of it. Its size comes first, and counts itself.
    #[inline]
    pub fn event(&mut self) -> Option<(u64, Self)> {
        let size = { *self }.number()?;
        let mut event = Self(self.bytes(size)?);
        event.number()?;
        Some((event.number()?, event))
    }
}
