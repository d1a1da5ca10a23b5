//! The records of a `perf record` that is still running, summed as they come through its pipe.
//!
//! perf empties each core's buffer in turn, and ends that round with a mark. So a sample may come
//! before the mapping that it needs, but by less than two rounds. At each mark, all that is no later
//! than the round before is therefore complete: its mappings are applied, and its samples summed.
//! The sums are whole between any two rounds, and `Summing::add_to` leaves them as they are.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Once, OnceLock};

use anyhow::{Result, ensure};
use linux_perf_data::linux_perf_event_reader::CpuMode;

use super::chunks::CHUNK;
use super::event::Event;
use super::header::{Header, MAGIC, PIPE_HEADER_SIZE};
use super::kernel::{KERNEL, KernelSymbols};
use super::modules::{Mapped, Modules};
use super::naming::Naming;
use super::notes::Notes;
use super::records::{self, kind};
use super::samples::{Batch, SampleReader};
use super::tally::Tally;
use super::timeline::{Dated, Owner, Span, Timeline};
use super::unwind_tables::UnwindTables;
use super::{machine, warnings};
use crate::binaries::Build;
use crate::formats::builder::Builder;

use crate::formats::input::Stream;
use crate::formats::perf::events::Events;
use crate::formats::stages;

/// So many chunks may wait while a large binary's tables are read. Then perf loses samples.
const BACKLOG: usize = 128;

/// A sample in the middle of `exec` has no mapping, so with fewer its share would seem notable.
const ENOUGH_TO_JUDGE: u64 = 100;
const TO_GET_DEEPER_CALLS: &str = "`record` copies only the top 32 KiB of each stack";

/// The kernel takes long to list its symbols, so all streams share one list.
static KERNEL_SYMBOLS: OnceLock<Option<KernelSymbols>> = OnceLock::new();

/// Whole records, at the start of a buffer that is used again.
struct Chunk {
    buffer: Vec<u8>,
    length: usize,
}

impl Chunk {
    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

/// perf was attached to a launcher, so only what follows that one's `exec` counts.
pub fn read(stream: Stream, builder: &mut Builder) -> Result<()> {
    let (filled, chunks) = mpsc::sync_channel(BACKLOG);
    let (spent, spare) = mpsc::channel();
    std::thread::scope(|scope| {
        // perf's death ends the stream anywhere, and whoever started it tells of that.
        scope.spawn(move || cut(stream, &filled, &spare).ok());
        stages::guarded(move || sum(chunks, &spent, builder)).flatten()
    })
}

/// Empties the pipe as fast as perf fills it.
fn cut(mut stream: Stream, filled: &SyncSender<Chunk>, spare: &Receiver<Vec<u8>>) -> Result<()> {
    let mut header = [0; PIPE_HEADER_SIZE as usize];
    stream.read_exact(&mut header)?;
    ensure!(header.starts_with(MAGIC));
    let (mut buffer, mut present) = (vec![0; CHUNK], 0);
    loop {
        present += match stream.read(&mut buffer[present..]) {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            count => count?,
        };
        if let Some((start, head, _)) = records::each(&buffer[..present]).last() {
            let length = start + head.size;
            let mut next = spare.try_recv().unwrap_or_else(|_| vec![0; CHUNK]);
            next[..present - length].copy_from_slice(&buffer[length..present]);
            present -= length;
            let buffer = std::mem::replace(&mut buffer, next);
            ensure!(filled.send(Chunk { buffer, length }).is_ok());
        }
    }
}

fn sum(chunks: Receiver<Chunk>, spent: &Sender<Vec<u8>>, builder: &mut Builder) -> Result<()> {
    let (mut header, mut leading) = (Header::default(), Vec::new());
    for chunk in &chunks {
        let mut is_whole = false;
        for (_, head, body) in records::each(chunk.bytes()) {
            // perf's own kinds of record come first, and the kernel's have lower numbers.
            is_whole |= head.kind < kind::ATTRIBUTES;
            header.add_record(head, body)?;
        }
        leading.push(chunk);
        if is_whole {
            break;
        }
    }
    let architecture = machine::architecture(&header);
    ensure!(
        architecture.is_some() || !header.events.iter().any(Event::copies_stacks),
        "stacks are unwound only for x86-64 and AArch64"
    );
    let binaries = builder.options.binaries.clone();
    let notes = Notes::default();
    let modules = Modules::new(&notes.modules, &header, binaries.as_deref(), None, None);
    let tables = architecture.map(|architecture| UnwindTables::new(&modules, architecture));
    let mut summing = Summing {
        header: &header,
        modules: &modules,
        reader: SampleReader::new(&header, tables.as_ref()),
        notes,
        timeline: Timeline::new(Vec::new(), true),
        waiting: VecDeque::new(),
        last_round_end: 0,
        batch: Batch::default(),
        tally: Tally::default(),
        spent,
    };
    summing.map_kernel();
    for chunk in leading.into_iter().chain(chunks) {
        summing.take(chunk)?;
    }
    summing.sum_until(u64::MAX);
    summing.add_to(builder)
}

struct Summing<'a> {
    header: &'a Header,
    modules: &'a Modules<'a>,
    reader: SampleReader<'a>,
    notes: Notes,
    timeline: Timeline,
    /// The chunks that are not summed yet, each with the latest time up to its end.
    waiting: VecDeque<(Chunk, u64)>,
    /// The latest time up to the last mark.
    last_round_end: u64,
    batch: Batch,
    tally: Tally,
    spent: &'a Sender<Vec<u8>>,
}

impl Summing<'_> {
    /// perf is kept from looking where the kernel lies, as that would take it a tenth of a second.
    fn map_kernel(&mut self) {
        let everywhere = Span::new(0, u64::MAX).map(|span| Mapped {
            owner: Owner::Kernel,
            span,
            offset: 0,
            time: 0,
            path: KERNEL,
            build: Build::Unknown,
        });
        let dated = everywhere.map(|mapped| Dated {
            time: 0,
            position: 0,
            change: self.notes.modules.map(mapped),
        });
        self.notes.changes.extend(dated);
    }

    fn latest_time(&self) -> u64 {
        self.notes.moments.as_ref().map_or(0, |all| *all.end())
    }

    fn take(&mut self, chunk: Chunk) -> Result<()> {
        let mut complete_until = None;
        for (_, head, body) in records::each(chunk.bytes()) {
            let is_of_kernel = CpuMode::from_misc(head.misc) == CpuMode::Kernel;
            match head.kind {
                kind::SAMPLE => {
                    self.notes.note_time_of(self.header, head, body);
                    if is_of_kernel {
                        list_kernel();
                    }
                }
                kind::FINISHED_ROUND => {
                    complete_until = Some(self.last_round_end);
                    self.last_round_end = self.latest_time();
                }
                kind::MMAP | kind::MMAP2 if is_of_kernel => {}
                _ => self.notes.note(self.header, head, body, 0)?,
            }
        }
        self.modules.catch_up(&self.notes.modules);
        self.waiting.push_back((chunk, self.latest_time()));
        if let Some(time) = complete_until {
            self.sum_until(time);
        }
        Ok(())
    }

    fn sum_until(&mut self, time: u64) {
        let due = self
            .notes
            .changes
            .extract_if(.., |dated| dated.time <= time);
        self.timeline.extend(due.collect());
        self.reader.start = self.timeline.first_exec.unwrap_or(u64::MAX);
        let due = self.waiting.partition_point(|&(_, latest)| latest <= time);
        for (chunk, _) in self.waiting.drain(..due) {
            (self.reader).read(chunk.bytes(), 0, &self.timeline, &mut self.batch);
            self.tally
                .add(&self.batch, self.header, &self.notes.switches);
            self.spent.send(chunk.buffer).ok();
        }
    }

    fn add_to(&self, builder: &mut Builder) -> Result<()> {
        let (modules, tally) = (self.modules, &self.tally);
        if tally.samples == 0 {
            return Ok(());
        }
        let naming = Naming {
            modules,
            kernel: &KERNEL_SYMBOLS,
        };
        let mut events = builder.take_kept::<Events>();
        let profile = &mut builder.profile;
        let frames = naming.frames(tally.places.keys(), profile);
        tally.add_to(
            profile,
            &frames,
            self.header,
            &self.notes.thread_names,
            &mut events,
        )?;
        profile.about.native = true;
        profile.about.remedies.calls = TO_GET_DEEPER_CALLS.to_owned();
        builder.keep(events);
        let lost = self.notes.lost_samples();
        warnings::report_losses(lost, "record on a less busy machine", tally, builder);
        warnings::report_binaries(modules, tally, true, builder);
        let knows_kernel = KERNEL_SYMBOLS.get().is_some_and(Option::is_some);
        if tally.samples >= ENOUGH_TO_JUDGE {
            warnings::report_nameless(modules, tally, knows_kernel, builder);
        }
        Ok(())
    }
}

/// Has another thread fill `KERNEL_SYMBOLS`.
fn list_kernel() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        std::thread::spawn(|| {
            KERNEL_SYMBOLS
                .set(stages::guarded(KernelSymbols::of_this_boot).unwrap_or(None))
                .ok()
        });
    });
}
