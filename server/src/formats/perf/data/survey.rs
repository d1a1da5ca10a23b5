//! The first pass over the records. It skips the samples, and notes what they need: which code was
//! where, and when. Each core writes its own records, so that may come after them in the file.

use anyhow::Result;
use linux_perf_data::linux_perf_event_reader::CpuMode;

use super::chunks::{CHUNK, Part, Stored, Unpacker};
use super::file::{DataFile, Window};
use super::header::Header;
use super::notes::Notes;
use super::records::{self, Fields, Head, kind};

/// After a record of this size, reading on would only fetch samples that are skipped.
const LARGE_RECORD: u64 = 2048;

#[derive(Default)]
pub struct Survey<'a> {
    pub header: Header,
    pub parts: Vec<Part<'a>>,
    pub notes: Notes,
    pub has_kernel_samples: bool,
    /// Why some records are missing.
    pub damage: Option<&'static str>,
    position: u64,
}

impl<'a> Survey<'a> {
    /// `files` starts with the one that has the header.
    pub fn of(header: Header, files: &'a [DataFile]) -> Result<Self> {
        let mut survey = Self {
            header,
            ..Self::default()
        };
        for (index, file) in files.iter().enumerate() {
            let data = match index {
                0 => survey.header.data.clone(),
                _ => 0..file.length,
            };
            survey.read(file, data.start, data.end)?;
        }
        Ok(survey)
    }

    fn read(&mut self, file: &'a DataFile, start: u64, end: u64) -> Result<()> {
        let (mut window, mut compressed) = (Window::new(file), Vec::new());
        let (mut at, mut small_since, present) = (start, start, end.min(file.length));
        let mut last_sample = None;
        while present.saturating_sub(at) >= Head::SIZE as u64 {
            let (ahead, body) = ((at - small_since).min(CHUNK as u64), at + Head::SIZE as u64);
            let Some(head) = Head::parse(window.get(at..body, ahead)?) else {
                self.damage = Some("a record is damaged");
                break;
            };
            let mut next = at + head.size as u64;
            if next > present {
                break;
            }
            match head.kind {
                kind::SAMPLE => {
                    self.note_sample(head);
                    self.add_to_chunk(file, at, next);
                    last_sample = Some((head, body..next));
                }
                kind::COMPRESSED => compressed.push(body..next),
                kind::COMPRESSED_PADDED => {
                    let size = Fields(window.get(body..next.min(body + 8), 0)?).u64();
                    let end = (body + 8).saturating_add(size.unwrap_or(0));
                    compressed.push(body + 8..end.min(next));
                }
                // Its size leaves out the data.
                kind::TRACING_DATA => {
                    next += u64::from(Fields(window.get(body..next, 0)?).u32().unwrap_or(0));
                }
                _ => self.note(head, window.get(body..next, ahead)?)?,
            }
            if next - at >= LARGE_RECORD {
                small_since = next;
            }
            self.position += next - at;
            at = next;
        }
        if let Some((head, body)) = last_sample {
            self.note_time_of(head, window.get(body, 0)?);
        }
        if at != end {
            self.damage
                .get_or_insert("it ends in the middle of a record");
        }
        if !compressed.is_empty() {
            let position = self.position;
            self.read_compressed(Unpacker::new(file, &compressed))?;
            self.parts.push(Part {
                file,
                stored: Stored::Compressed(compressed),
                position,
            });
        }
        Ok(())
    }

    fn read_compressed(&mut self, mut unpacker: Unpacker) -> Result<()> {
        let mut buffer = Vec::new();
        while let length @ 1.. = unpacker.next_chunk(&mut buffer) {
            for (offset, head, body) in records::each(&buffer[..length]) {
                if offset == 0 && head.kind == kind::SAMPLE {
                    self.note_time_of(head, body);
                }
                match head.kind {
                    kind::SAMPLE => self.note_sample(head),
                    _ => self.note(head, body)?,
                }
                self.position += head.size as u64;
            }
        }
        if !unpacker.was_whole() {
            self.damage.get_or_insert("its compressed data is damaged");
        }
        Ok(())
    }

    #[inline]
    fn add_to_chunk(&mut self, file: &'a DataFile, start: u64, end: u64) {
        match self.parts.last_mut() {
            Some(Part {
                file: own,
                stored: Stored::Plain(chunk),
                ..
            }) if std::ptr::eq(*own, file) && end - chunk.start <= CHUNK as u64 => chunk.end = end,
            _ => self.parts.push(Part {
                file,
                stored: Stored::Plain(start..end),
                position: self.position,
            }),
        }
    }

    #[inline]
    fn note_sample(&mut self, head: Head) {
        self.has_kernel_samples |= CpuMode::from_misc(head.misc) == CpuMode::Kernel;
    }

    fn note_time_of(&mut self, head: Head, sample: &[u8]) {
        self.notes.note_time_of(&self.header, head, sample);
    }

    fn note(&mut self, head: Head, body: &[u8]) -> Result<()> {
        self.header.add_record(head, body)?;
        self.notes.note(&self.header, head, body, self.position)
    }
}
