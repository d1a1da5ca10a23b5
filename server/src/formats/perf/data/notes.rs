//! What the records between the samples say: which code was where, and what perf has lost.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use linux_perf_data::linux_perf_event_reader::{
    CpuMode, EventRecord, Mmap2FileId, RawData, RawEventRecord, RecordType,
};

use super::event::is_real_time;
use super::header::Header;
use super::modules::{Mapped, ModuleList};
use super::needs_perf::NeedsPerf;
use super::records::{Fields, Head, kind};
use super::switches::Switches;
use super::timeline::{Change, Dated, Owner, Span};
use crate::binaries::{Build, hexadecimal};
use crate::formats::input::text;
use crate::model::Names;

const MAX_CHANGES: usize = 10_000_000;
const EXECUTABLE: u32 = 4;
/// In a fork's `misc`: perf made it up, for a process that was already there.
const ALREADY_RUNNING: u16 = 1 << 13;
/// In a mapping's `misc`: it has a build id, whose length is at `BUILD_ID_LENGTH`.
const HAS_BUILD_ID: u16 = 1 << 14;
/// On a record of lost samples: `perf record --filter` dropped them on purpose.
const FILTERED: u16 = 1 << 15;
const BUILD_ID_LENGTH: usize = 32;

#[derive(Default)]
pub struct Notes {
    /// In the order of their records, which is not that of their times.
    pub changes: Vec<Dated>,
    pub modules: ModuleList,
    pub thread_names: Names,
    pub switches: Switches,
    /// perf counts lost samples as that happens, and again at the end.
    lost: [u64; 2],
    /// The first and the last time that were seen.
    pub moments: Option<RangeInclusive<u64>>,
}

impl Notes {
    pub fn lost_samples(&self) -> u64 {
        self.lost[0].max(self.lost[1])
    }

    pub fn note_time_of(&mut self, header: &Header, head: Head, sample: &[u8]) {
        let event = (header.event_of(head, sample)).map(|event| &header.events[event]);
        let sample = event.and_then(|event| event.sample(head, sample, &mut Vec::new()));
        self.note_time(sample.and_then(|sample| sample.timestamp).unwrap_or(0));
    }

    fn note_time(&mut self, time: u64) {
        if is_real_time(time) {
            let known = self.moments.take().unwrap_or(time..=time);
            self.moments = Some(time.min(*known.start())..=time.max(*known.end()));
        }
    }

    /// Takes any record but a sample. `position` is its own, among all records.
    pub fn note(&mut self, header: &Header, head: Head, body: &[u8], position: u64) -> Result<()> {
        let word = |index| Fields(body).words().nth(index).unwrap_or(0);
        match head.kind {
            kind::MMAP | kind::MMAP2 | kind::COMM | kind::FORK => {
                ensure!(
                    self.changes.len() < MAX_CHANGES,
                    "it has more than ten million mappings and threads; record a shorter run"
                );
                let change = self.change(header, head, body, position);
                self.changes.extend(change);
            }
            kind::SWITCH | kind::SWITCH_ON_ANY_CORE => {
                raw(header, head, body).and_then(|record| self.switches.note(&record));
            }
            kind::LOST => self.lost[0] = self.lost[0].saturating_add(word(1)),
            kind::LOST_SAMPLES if head.misc & FILTERED != 0 => {}
            kind::LOST_SAMPLES => self.lost[1] = self.lost[1].saturating_add(word(0)),
            kind::HARDWARE_TRACE_INFO | kind::HARDWARE_TRACE => {
                bail!(NeedsPerf("a hardware trace"))
            }
            kind::DEFERRED_STACK => bail!(NeedsPerf("deferred call stacks")),
            _ => {}
        }
        Ok(())
    }

    fn change(&mut self, header: &Header, head: Head, body: &[u8], position: u64) -> Option<Dated> {
        // The library would panic.
        let has_build_id = head.kind == kind::MMAP2 && head.misc & HAS_BUILD_ID != 0;
        if has_build_id && *body.get(BUILD_ID_LENGTH)? > 20 {
            return None;
        }
        let record = raw(header, head, body)?;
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
            position,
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

fn raw<'a>(header: &Header, head: Head, body: &'a [u8]) -> Option<RawEventRecord<'a>> {
    let event = header.event_of(head, body).unwrap_or(0);
    let (kind, layout) = (RecordType(head.kind), header.events.get(event)?.layout);
    Some(RawEventRecord::new(
        kind,
        head.misc,
        RawData::Single(body),
        layout,
    ))
}
