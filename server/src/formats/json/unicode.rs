//! JSON whose strings are not Unicode, which `serde_json` refuses. valgrind writes the bytes of a
//! name as they are, and Python writes those that it cannot decode as halves of surrogate pairs.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::formats::input::{MAX_LINE, text};

const CHUNK: usize = 64 << 10;

/// A backslash, a whole surrogate pair, or a half. Python's half for a byte has that byte at its end.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    let pair = r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}";
    let pattern = format!(r"(?i-u)(\\\\|{pair})|\\udc([89a-f][0-9a-f])|\\ud[89a-f][0-9a-f]{{2}}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Spells such bytes as the readers of other texts do.
pub struct AsUnicode<R> {
    inner: BufReader<R>,
    ready: Cursor<Vec<u8>>,
}

impl<R: Read> AsUnicode<R> {
    pub fn new(inner: R) -> Self {
        Self {
            inner: BufReader::with_capacity(CHUNK, inner),
            ready: Cursor::default(),
        }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.ready.set_position(0);
        let chunk = self.ready.get_mut();
        chunk.clear();
        chunk.extend_from_slice(self.inner.fill_buf()?);
        self.inner.consume(chunk.len());
        // No character and no escape has a comma in it, so the chunk cuts none in two.
        (self.inner.by_ref().take(MAX_LINE as u64)).read_until(b',', chunk)?;
        let decoded = text(chunk);
        let mended = ESCAPES.replace_all(&decoded, |found: &Captures| match found.get(1) {
            Some(sound) => sound.as_str().to_owned(),
            None => format!(
                "\u{fffd}{}",
                found.get(2).map_or("", |it| it.as_str()).to_uppercase()
            ),
        });
        if mended.as_bytes() != &chunk[..] {
            *chunk = mended.into_owned().into_bytes();
        }
        Ok(())
    }
}

impl<R: Read> Read for AsUnicode<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            self.refill()?;
        }
        self.ready.read(buffer)
    }
}
