//! The part of Python's `marshal` that a profile needs.

use anyhow::{Context, Result, bail, ensure};

use super::objects::{Bytes, DAMAGED, Id, Object, Objects};

/// In a type's byte: later values may refer to this one.
const IS_SHARED: u8 = 0x80;
/// A profile nests five deep, and a script's code two more for each function inside another.
const MAX_DEPTH: usize = 64;
const DIGIT_BITS: u32 = 15;

struct Unmarshaller<'a, 'b> {
    bytes: Bytes<'a, 'b>,
    objects: Objects,
    shared: Vec<Id>,
}

/// All values, and the outermost.
pub fn read(bytes: Bytes) -> Result<(Objects, Id)> {
    let mut reader = Unmarshaller {
        bytes,
        objects: Objects::default(),
        shared: Vec::new(),
    };
    let root = reader.value(0)?.context(DAMAGED)?;
    Ok((reader.objects, root))
}

impl Unmarshaller<'_, '_> {
    /// `None` ends a dictionary.
    fn value(&mut self, depth: usize) -> Result<Option<Id>> {
        ensure!(depth < MAX_DEPTH, DAMAGED);
        let [code] = self.bytes.array()?;
        match code & !IS_SHARED {
            b'0' => return Ok(None),
            b'r' => {
                return Ok(Some(
                    *self.shared.get(self.bytes.number(4)?).context(DAMAGED)?,
                ));
            }
            _ => {}
        }
        let id = self.objects.add(Object::Other)?;
        self.shared.extend((code & IS_SHARED != 0).then_some(id));
        self.objects.0[id] = match code & !IS_SHARED {
            b'i' => Object::Integer(i32::from_le_bytes(self.bytes.array()?).into()),
            b'I' => Object::Integer(i64::from_le_bytes(self.bytes.array()?)),
            b'l' => self.long()?,
            b'g' => Object::Float(f64::from_le_bytes(self.bytes.array()?)),
            b'z' | b'Z' => self.bytes.text(1)?,
            b'a' | b'A' | b'u' | b't' | b's' => self.bytes.text(4)?,
            b')' => self.sequence(1, depth)?,
            b'y' => self.bytes.array::<16>().map(|_| Object::Other)?,
            b':' => Object::Items(Result::from_iter(
                (0..3).map(|_| self.value(depth + 1)?.context(DAMAGED)),
            )?),
            b'(' | b'[' | b'>' => self.sequence(4, depth)?,
            b'{' => {
                let items = std::iter::from_fn(|| self.value(depth + 1).transpose());
                Object::Items(items.collect::<Result<_>>()?)
            }
            b'c' => self.code(depth)?,
            b'N' | b'T' | b'F' | b'.' => Object::Other,
            _ => bail!("it holds a value that no profile of Python 3 has; is it damaged?"),
        };
        Ok(Some(id))
    }

    fn sequence(&mut self, width: usize, depth: usize) -> Result<Object> {
        let items = (0..self.bytes.number(width)?).map(|_| self.value(depth + 1)?.context(DAMAGED));
        Ok(Object::Items(items.collect::<Result<_>>()?))
    }

    /// `python -m profile` has the script's code in a key. This passes it, as it is from Python 3.11:
    /// five numbers, eight values, its first line, and two more values.
    fn code(&mut self, depth: usize) -> Result<Object> {
        for (numbers, values) in [(5, 8), (1, 2)] {
            (0..numbers).try_for_each(|_| self.bytes.number(4).map(drop))?;
            (0..values).try_for_each(|_| self.value(depth + 1).map(drop))?;
        }
        Ok(Object::Other)
    }

    /// The number of its digits has its sign.
    fn long(&mut self) -> Result<Object> {
        let count = i32::from_le_bytes(self.bytes.array()?);
        if count.unsigned_abs() > i64::BITS / DIGIT_BITS {
            (0..count.unsigned_abs()).try_for_each(|_| self.bytes.number(2).map(drop))?;
            return Ok(Object::Other);
        }
        let mut sum = 0;
        for place in 0..count.unsigned_abs() {
            sum += (self.bytes.number(2)? as i64) << (DIGIT_BITS * place);
        }
        Ok(Object::Integer(sum * i64::from(count.signum())))
    }
}
