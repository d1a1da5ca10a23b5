//! The data in a marshal or pickle file. Nothing in one is run. The crates for these copy what is
//! shared and recurse into what is nested, so a few bytes could exhaust the memory or the stack.

use std::io::{self, BufReader, ErrorKind, Read};

use anyhow::{Result, anyhow, ensure};

use crate::formats::error::Unfinished;
use crate::formats::input::{MAX_LINE, Stream, text};

const MAX_OBJECTS: usize = 50_000_000;
pub const DAMAGED: &str = "it is damaged; record it again";

/// An index into `Objects`.
pub type Id = usize;

pub enum Object {
    Integer(i64),
    Float(f64),
    Text(Box<str>),
    /// Of a tuple or a list, or a dictionary's keys and values in turn.
    Items(Vec<Id>),
    Other,
}

#[derive(Default)]
pub struct Objects(pub Vec<Object>);

impl Objects {
    pub fn add(&mut self, object: Object) -> Result<Id> {
        ensure!(
            self.0.len() < MAX_OBJECTS,
            "it has more than 50 million values, which no profile has; is it damaged?"
        );
        self.0.push(object);
        Ok(self.0.len() - 1)
    }

    pub fn items(&self, id: Id) -> Option<&[Id]> {
        match &self.0[id] {
            Object::Items(items) => Some(items),
            _ => None,
        }
    }

    pub fn tuple<const COUNT: usize>(&self, id: Id) -> Option<[Id; COUNT]> {
        self.items(id)?.try_into().ok()
    }

    pub fn pairs(&self, id: Id) -> Option<&[[Id; 2]]> {
        Some(self.items(id)?.as_chunks().0)
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        match &self.0[id] {
            Object::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn integer(&self, id: Id) -> Option<i64> {
        match self.0[id] {
            Object::Integer(number) => Some(number),
            _ => None,
        }
    }

    pub fn float(&self, id: Id) -> Option<f64> {
        match self.0[id] {
            Object::Float(number) => Some(number),
            _ => Some(self.integer(id)? as f64),
        }
    }

    /// `(FILE, LINE, NAME)`, by which both profilers know a function.
    pub fn function(&self, id: Id) -> Option<(&str, u32, &str)> {
        let [file, line, name] = self.tuple(id)?;
        let line = u32::try_from(self.integer(line)?).unwrap_or(0);
        // `python -m profile` names its own entry by a code object.
        Some((self.text(file)?, line, self.text(name).unwrap_or_default()))
    }

    /// A file can refer to one long list many times. This refuses more visits than it has room for.
    pub fn limit(&self) -> impl FnMut() -> Option<()> + use<> {
        let mut left = self.0.len();
        move || left.checked_sub(1).map(|rest| left = rest)
    }
}

pub struct Bytes<'a, 'b>(BufReader<&'a mut Stream<'b>>);

impl<'a, 'b> Bytes<'a, 'b> {
    pub fn new(stream: &'a mut Stream<'b>) -> Self {
        Self(BufReader::new(stream))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        let explain = |error: io::Error| match error.kind() {
            ErrorKind::UnexpectedEof => anyhow!(Unfinished("it is cut short")),
            _ => error.into(),
        };
        self.0.read_exact(buffer).map_err(explain)
    }

    pub fn array<const COUNT: usize>(&mut self) -> Result<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.fill(&mut bytes).map(|()| bytes)
    }

    /// An unsigned one of up to eight bytes, lowest first.
    pub fn number(&mut self, width: usize) -> Result<usize> {
        let mut bytes = [0; 8];
        self.fill(&mut bytes[..width])?;
        Ok(usize::try_from(u64::from_le_bytes(bytes))?)
    }

    /// Those that follow a length of `width` bytes.
    pub fn counted(&mut self, width: usize) -> Result<Vec<u8>> {
        let length = self.number(width)?;
        ensure!(length <= MAX_LINE, DAMAGED);
        let mut bytes = vec![0; length];
        self.fill(&mut bytes).map(|()| bytes)
    }

    pub fn text(&mut self, width: usize) -> Result<Object> {
        Ok(Object::Text(text(&self.counted(width)?).into()))
    }
}
