//! The first pass over the records. It skips the samples, and notes what they need: which code was
//! where, and when. Each core writes its own records, so that may come after them in the file.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use linux_perf_data::linux_perf_event_reader::{
    CpuMode, EventRecord, Mmap2FileId, RawData, RawEventRecord, RecordType,
};

use super::chunks::{CHUNK, Part, Stored, Unpacker};
use super::file::{DataFile, Window};
use super::header::Header;
use super::modules::{Mapped, ModuleList};
use super::needs_perf::NeedsPerf;
use super::records::{self, Fields, Head, kind};
use super::timeline::{Change, Dated, Owner, Span};
use crate::binaries::{Build, hexadecimal};
use crate::formats::input::text;
use crate::model::Names;

/// After a record of this size, reading on would only fetch samples that are skipped.
const LARGE_RECORD: u64 = 2048;
const MAX_CHANGES: usize = 10_000_000;
const EXECUTABLE: u32 = 4;
/// In a fork's `misc`: perf made it up, for a process that was already there.
const ALREADY_RUNNING: u16 = 1 << 13;
/// In a mapping's `misc`: it has a build id, whose length is at `BUILD_ID_LENGTH`.
const HAS_BUILD_ID: u16 = 1 << 14;
const BUILD_ID_LENGTH: usize = 32;

#[derive(Default)]
pub struct Survey<'a> {
    pub header: Header,
    pub parts: Vec<Part<'a>>,
    pub changes: Vec<Dated>,
    pub modules: ModuleList,
    pub thread_names: Names,
    pub has_kernel_samples: bool,
    /// perf counts them as they happen, and again at the end.
    pub lost: [u64; 2],
    /// Why some records are missing.
    pub damage: Option<&'static str>,
    /// The first and the last time that were seen. Most samples are not looked at.
    pub moments: Option<RangeInclusive<u64>>,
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
        let event = (self.header.event_of(head, sample)).map(|event| &self.header.events[event]);
        let sample = event.and_then(|event| event.sample(head, sample, &mut Vec::new()));
        self.note_time(sample.and_then(|sample| sample.timestamp).unwrap_or(0));
    }

    /// What perf makes up has the time 0.
    fn note_time(&mut self, time: u64) {
        if time > 0 {
            let known = self.moments.take().unwrap_or(time..=time);
            self.moments = Some(time.min(*known.start())..=time.max(*known.end()));
        }
    }

    fn note(&mut self, head: Head, body: &[u8]) -> Result<()> {
        let word = |index| Fields(body).words().nth(index).unwrap_or(0);
        match head.kind {
            kind::MMAP | kind::MMAP2 | kind::COMM | kind::FORK => {
                ensure!(
                    self.changes.len() < MAX_CHANGES,
                    "it has more than ten million mappings and threads; record a shorter run"
                );
                let change = self.change(head, body);
                self.changes.extend(change);
            }
            kind::LOST => self.lost[0] = self.lost[0].saturating_add(word(1)),
            kind::LOST_SAMPLES => self.lost[1] = self.lost[1].saturating_add(word(0)),
            kind::HARDWARE_TRACE_INFO | kind::HARDWARE_TRACE => {
                bail!(NeedsPerf("a hardware trace"))
            }
            kind::DEFERRED_STACK => bail!(NeedsPerf("deferred call stacks")),
            _ => self.header.add_record(head, body)?,
        }
        Ok(())
    }

    fn change(&mut self, head: Head, body: &[u8]) -> Option<Dated> {
        // The library would panic.
        let has_build_id = head.kind == kind::MMAP2 && head.misc & HAS_BUILD_ID != 0;
        if has_build_id && *body.get(BUILD_ID_LENGTH)? > 20 {
            return None;
        }
        let event = self.header.event_of(head, body).unwrap_or(0);
        let (kind, layout) = (RecordType(head.kind), self.header.events.get(event)?.layout);
        let record = RawEventRecord::new(kind, head.misc, RawData::Single(body), layout);
        let owner = |process| match CpuMode::from_misc(head.misc) {
            CpuMode::Kernel => Some(Owner::Kernel),
            CpuMode::User | CpuMode::Unknown => Some(Owner::Process(process)),
            _ => None,
        };
        let time = record.timestamp().unwrap_or(0);
        self.note_time(time);
        let change = match record.parse().ok()? {
            EventRecord::Mmap(map) if map.is_executable => self.modules.map(Mapped {
                owner: owner(map.pid)?,
                span: Span::new(map.address, map.length)?,
                offset: map.page_offset,
                time,
                path: &text(&map.path.as_slice()),
                build: Build::Unknown,
            }),
            EventRecord::Mmap2(map)
                if map.protection & EXECUTABLE != 0 || map.cpu_mode == CpuMode::Kernel =>
            {
                self.modules.map(Mapped {
                    owner: owner(map.pid)?,
                    span: Span::new(map.address, map.length)?,
                    offset: map.page_offset,
                    time,
                    path: &text(&map.path.as_slice()),
                    build: build(map.file_id),
                })
            }
            EventRecord::Comm(named) => Change::Name {
                thread: named.tid,
                name: self.thread_names.name(&text(&named.name.as_slice())),
                is_exec: named.is_execve,
            },
            EventRecord::Fork(fork) => Change::Fork {
                thread: fork.tid,
                parent_thread: fork.ptid,
                parent: (fork.pid != fork.ppid && head.misc & ALREADY_RUNNING == 0)
                    .then_some(fork.ppid),
            },
            _ => return None,
        };
        Some(Dated {
            time,
            position: self.position,
            change,
        })
    }
}

fn build(id: Mmap2FileId) -> Build {
    match id {
        Mmap2FileId::BuildId(id) if !id.is_empty() => Build::Id(hexadecimal(&id)),
        Mmap2FileId::InodeAndVersion(file) if file.inode != 0 => Build::Inode {
            number: file.inode,
            generation: file.inode_generation,
        },
        _ => Build::Unknown,
    }
}
