//! The part of Python's `pickle` that a profile needs, in protocols 4 and 5. An instance of a class
//! is taken for the dictionary of its attributes.

use anyhow::{Context, Result, bail, ensure};

use super::objects::{Bytes, DAMAGED, Id, Object, Objects};

mod code {
    pub const PROTOCOL: u8 = 0x80;
    pub const FRAME: u8 = 0x95;
    pub const STOP: u8 = b'.';
    pub const MARK: u8 = b'(';
    pub const MEMOIZE: u8 = 0x94;
    pub const GET_1: u8 = b'h';
    pub const GET_4: u8 = b'j';
    pub const TEXT_1: u8 = 0x8c;
    pub const TEXT_4: u8 = b'X';
    pub const INTEGER_1: u8 = b'K';
    pub const INTEGER_2: u8 = b'M';
    pub const INTEGER_4: u8 = b'J';
    pub const LONG: u8 = 0x8a;
    pub const FLOAT: u8 = b'G';
    pub const NONE: u8 = b'N';
    pub const EMPTY_TUPLE: u8 = b')';
    pub const EMPTY_LIST: u8 = b']';
    pub const EMPTY_DICTIONARY: u8 = b'}';
    pub const TUPLE: u8 = b't';
    pub const TUPLE_1: u8 = 0x85;
    pub const TUPLE_3: u8 = 0x87;
    pub const APPEND: u8 = b'a';
    pub const APPEND_ALL: u8 = b'e';
    pub const SET: u8 = b's';
    pub const SET_ALL: u8 = b'u';
    pub const CLASS: u8 = 0x93;
    pub const NEW: u8 = 0x81;
    pub const BUILD: u8 = b'b';
}

/// Each instruction adds at most one entry to each list.
const MAX_INSTRUCTIONS: usize = 100_000_000;

#[derive(Default)]
struct Machine {
    objects: Objects,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: Vec<Id>,
}

/// All values, and the outermost.
pub fn read(mut bytes: Bytes) -> Result<(Objects, Id)> {
    let mut machine = Machine::default();
    for _ in 0..MAX_INSTRUCTIONS {
        match bytes.array()? {
            [code::STOP] => return Ok((machine.objects, machine.stack.pop().context(DAMAGED)?)),
            [code] => machine.step(code, &mut bytes)?,
        }
    }
    bail!(DAMAGED)
}

impl Machine {
    fn step(&mut self, code: u8, bytes: &mut Bytes) -> Result<()> {
        use code::*;
        let new = match code {
            PROTOCOL => return bytes.array::<1>().map(drop),
            FRAME => return bytes.array::<8>().map(drop),
            MARK | MEMOIZE | GET_1 | GET_4 | BUILD => return self.rearrange(code, bytes),
            APPEND | SET | APPEND_ALL | SET_ALL => return self.extend(code),
            TEXT_1 => bytes.text(1)?,
            TEXT_4 => bytes.text(4)?,
            INTEGER_1 => Object::Integer(bytes.number(1)? as i64),
            INTEGER_2 => Object::Integer(bytes.number(2)? as i64),
            INTEGER_4 => Object::Integer(i32::from_le_bytes(bytes.array()?).into()),
            LONG => {
                let digits = bytes.counted(1)?;
                ensure!(digits.len() <= 8, DAMAGED);
                let sign = digits.last().map_or(0, |&last| -i64::from(last >> 7));
                let push = |sum: i64, &digit: &u8| sum << 8 | i64::from(digit);
                Object::Integer(digits.iter().rev().fold(sign, push))
            }
            FLOAT => Object::Float(f64::from_be_bytes(bytes.array()?)),
            NONE => Object::Other,
            EMPTY_TUPLE | EMPTY_LIST | EMPTY_DICTIONARY => Object::Items(Vec::new()),
            TUPLE => Object::Items(self.take_marked()?),
            TUPLE_1..=TUPLE_3 => Object::Items(self.take(usize::from(code - TUPLE_1) + 1)?),
            CLASS | NEW => self.take(2).map(|_| Object::Other)?,
            _ => bail!("it holds more than the data that line_profiler saves, and is not read"),
        };
        self.stack.push(self.objects.add(new)?);
        Ok(())
    }

    fn rearrange(&mut self, code: u8, bytes: &mut Bytes) -> Result<()> {
        match code {
            code::MARK => self.marks.push(self.stack.len()),
            code::MEMOIZE => self.memo.push(*self.stack.last().context(DAMAGED)?),
            code::BUILD => {
                let attributes = self.take(2)?[1];
                self.stack.push(attributes);
            }
            _ => {
                let index = bytes.number(if code == code::GET_1 { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(index).context(DAMAGED)?);
            }
        }
        Ok(())
    }

    fn extend(&mut self, code: u8) -> Result<()> {
        let more = match code {
            code::APPEND => self.take(1)?,
            code::SET => self.take(2)?,
            _ => self.take_marked()?,
        };
        match self.stack.last().map(|&id| &mut self.objects.0[id]) {
            Some(Object::Items(items)) => items.extend(more),
            _ => bail!(DAMAGED),
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<Vec<Id>> {
        let start = self.stack.len().checked_sub(count).context(DAMAGED)?;
        Ok(self.stack.split_off(start))
    }

    fn take_marked(&mut self) -> Result<Vec<Id>> {
        let count = self
            .marks
            .pop()
            .and_then(|mark| self.stack.len().checked_sub(mark));
        self.take(count.context(DAMAGED)?)
    }
}
