//! The records of a `perf record` that is still running, summed as they come through its pipe.
//!
//! perf empties each core's buffer in turn, and ends that round with a mark. So a sample may come
//! before the mapping that it needs, but by less than two rounds. At each mark, all that is no later
//! than the round before is therefore complete: its mappings are applied, and its samples summed.
//! The sums are whole between any two rounds, and `Summing::add_to` leaves them as they are.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use linux_perf_data::linux_perf_event_reader::CpuMode;

use rustc_hash::FxHashSet;

use super::chunks::CHUNK;
use super::event::Event;
use super::header::{Header, MAGIC, PIPE_HEADER_SIZE};
use super::kernel::{KERNEL, KernelSymbols};
use super::modules::{Mapped, Modules};
use super::naming::Naming;
use super::notes::Notes;
use super::records::{self, kind};
use super::samples::{Batch, SampleReader};
use super::tally::{LATER_THREAD, Tally};
use super::timeline::{Dated, Owner, Span, Timeline};
use super::unwind_tables::UnwindTables;
use super::{machine, proc_maps, warnings};
use crate::binaries::Build;
use crate::formats::builder::Builder;

use crate::formats::input::Stream;
use crate::formats::perf::events::{Events, shorten_names};
use crate::formats::stages;
use crate::formats::waits::NAMED_THREADS;
use crate::model::Recorded;

/// So many chunks may wait while a large binary's tables are read. Then perf loses samples.
const BACKLOG: usize = 128;

/// perf is made to write every 50 ms. After this long with nothing, no round is under way.
const SILENCE: Duration = Duration::from_millis(150);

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

/// What only the one who started perf knows.
#[derive(Clone, Copy)]
pub struct RunningPerf<'a> {
    /// The processes that were running already. With none, perf was attached to a launcher, and only
    /// what follows that one's `exec` counts.
    pub joined: &'a [u32],
    pub may_be_long: bool,
    /// Says whether the sums so far are wanted, and takes them.
    pub wants_draft: &'a dyn Fn() -> bool,
    pub take_draft: &'a dyn Fn(Recorded),
}

pub fn read(stream: Stream, running: RunningPerf, builder: &mut Builder) -> Result<()> {
    let (filled, chunks) = mpsc::sync_channel(BACKLOG);
    let (spent, spare) = mpsc::channel();
    std::thread::scope(|scope| {
        // perf's death ends the stream anywhere, and whoever started it tells of that.
        scope.spawn(move || cut(stream, &filled, &spare).ok());
        stages::guarded(move || sum(chunks, &spent, running, builder)).flatten()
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

fn sum(
    chunks: Receiver<Chunk>,
    spent: &Sender<Vec<u8>>,
    running: RunningPerf,
    builder: &mut Builder,
) -> Result<()> {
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
        is_joined: !running.joined.is_empty(),
        threads: FxHashSet::default(),
        spent,
    };
    summing.tally.times.may_be_long = running.may_be_long;
    summing.map_kernel();
    // perf can list these too, but stops at the first path that is not ASCII.
    for &process in running.joined {
        let (listing, notes) = (proc_maps::listing(process), &mut summing.notes);
        (notes.changes).extend(proc_maps::changes(
            &listing,
            Owner::Process(process as i32),
            &mut notes.modules,
        ));
    }
    leading
        .into_iter()
        .try_for_each(|chunk| summing.take(chunk))?;
    loop {
        let next = chunks.recv_timeout(SILENCE);
        let is_silent = next.is_err();
        match next {
            Ok(chunk) => summing.take(chunk)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if (running.wants_draft)() {
            if is_silent {
                summing.sum_until(u64::MAX);
            }
            (running.take_draft)(summing.draft(builder)?);
        }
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
    is_joined: bool,
    /// Those that have a label of their own.
    threads: FxHashSet<i32>,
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
        if !self.is_joined {
            self.reader.start = self.timeline.first_exec.unwrap_or(u64::MAX);
        }
        let due = self.waiting.partition_point(|&(_, latest)| latest <= time);
        for (chunk, _) in self.waiting.drain(..due) {
            (self.reader).read(chunk.bytes(), 0, &self.timeline, &mut self.batch);
            for thread in self
                .batch
                .samples
                .iter_mut()
                .map(|sample| &mut sample.thread)
            {
                let Some(id) = thread.id.as_mut().filter(|id| Some(**id) != thread.process) else {
                    continue;
                };
                if self.threads.len() < NAMED_THREADS {
                    self.threads.insert(*id);
                } else if !self.threads.contains(id) {
                    *id = LATER_THREAD;
                }
            }
            self.tally
                .add(&self.batch, self.header, &self.notes.switches);
            self.spent.send(chunk.buffer).ok();
        }
    }

    /// The sums so far. `builder` says what the profile is.
    fn draft(&self, builder: &Builder) -> Result<Recorded> {
        let mut draft = Builder::default();
        draft.profile.about = builder.profile.about.clone();
        self.add_to(&mut draft)?;
        shorten_names(&mut draft)?;
        Ok(draft.profile)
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
