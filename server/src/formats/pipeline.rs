//! Reads a text on several cores. Each thread takes a block of lines through three stages, and the
//! two that keep state see the blocks in file order, so the number of threads cannot change a
//! result.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};

use super::block::Block;
use super::error::AtLine;
use super::input::{Input, text};

/// The ordered stages take about a quarter of the work each, so more threads would only wait.
const MAX_THREADS: usize = 4;
/// How many blocks a thread may have under way, so that it need not wait for a slower one.
const JOBS_PER_THREAD: usize = 2;

/// A block on its way through the stages.
#[derive(Default)]
struct Job<Scratch> {
    block: Block,
    scratch: Scratch,
    failure: Option<anyhow::Error>,
}

/// Hands out the blocks, and numbers them.
struct Source<'a, 'b> {
    input: &'a mut Input<'b>,
    blocks: u64,
    has_ended: bool,
}

/// The last stage.
struct Sink<Merge> {
    merge: Merge,
    lines: u64,
    is_unterminated: bool,
    outcome: Result<()>,
}

/// The jobs that no thread holds.
struct Queue<Scratch, Merge> {
    idle: Vec<Job<Scratch>>,
    /// By the number of the block.
    digested: BTreeMap<u64, Job<Scratch>>,
    merged: u64,
    /// Absent while a thread is merging.
    sink: Option<Sink<Merge>>,
    has_failed: bool,
}

/// `outline` runs in order, `digest` in parallel, and `merge` in order again, with the number of
/// the block's first line. They pass their findings on in a `Scratch`, which later blocks use
/// again. Each thread has a `digest` of its own.
pub fn run<Scratch: Default + Send>(
    input: &mut Input,
    outline: impl FnMut(&Block, &mut Scratch) + Send,
    digest: impl FnMut(&Block, &mut Scratch) + Clone + Sync,
    merge: impl FnMut(&Block, &mut Scratch, u64) -> Result<()> + Send,
) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = input.threads.unwrap_or(cores.min(MAX_THREADS));
    let source = Mutex::new(Source {
        input: &mut *input,
        blocks: 0,
        has_ended: false,
    });
    let outline = Mutex::new(outline);
    let queue = Mutex::new(Queue {
        idle: std::iter::repeat_with(Job::default)
            .take(JOBS_PER_THREAD * threads)
            .collect(),
        digested: BTreeMap::new(),
        merged: 0,
        sink: Some(Sink {
            merge,
            lines: 0,
            is_unterminated: false,
            outcome: Ok(()),
        }),
        has_failed: false,
    });
    let job_is_idle = Condvar::new();
    let work = || {
        let mut digest = digest.clone();
        loop {
            let waited = job_is_idle.wait_while(lock(&queue), |queue| queue.idle.is_empty());
            let Some(mut job) = waited
                .ok()
                .filter(|queue| !queue.has_failed)
                .and_then(|mut queue| queue.idle.pop())
            else {
                return;
            };
            let mut source = lock(&source);
            let Some(number) = source.fill(&mut job) else {
                lock(&queue).idle.push(job);
                return job_is_idle.notify_all();
            };
            // Taking one lock before leaving the other keeps the blocks in order.
            let mut outline = lock(&outline);
            drop(source);
            job.go_through(&mut *outline);
            drop(outline);
            job.go_through(&mut digest);
            lock(&queue).digested.insert(number, job);
            merge_due(&queue, &job_is_idle);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    let sink = lock(&queue).sink.take().expect("no thread is merging");
    input.unterminated_line = sink.is_unterminated.then_some(sink.lines);
    sink.outcome
}

/// Merges the blocks whose turn has come. If another thread is merging, it will see to them.
fn merge_due<Scratch, Merge>(shared: &Mutex<Queue<Scratch, Merge>>, job_is_idle: &Condvar)
where
    Merge: FnMut(&Block, &mut Scratch, u64) -> Result<()>,
{
    let mut queue = lock(shared);
    let Some(mut sink) = queue.sink.take() else {
        return;
    };
    while let Some(mut job) = queue.take_due() {
        drop(queue);
        if sink.outcome.is_ok() {
            sink.outcome = match job.failure.take() {
                Some(cause) => Err(AtLine::error(sink.lines + 1, cause)),
                None => {
                    guarded(|| (sink.merge)(&job.block, &mut job.scratch, sink.lines + 1)).flatten()
                }
            };
            (sink.lines, sink.is_unterminated) = (
                sink.lines + job.block.count() as u64,
                job.block.unterminated,
            );
        }
        queue = lock(shared);
        queue.has_failed = sink.outcome.is_err();
        queue.idle.push(job);
        job_is_idle.notify_all();
    }
    queue.sink = Some(sink);
}

impl<Scratch, Merge> Queue<Scratch, Merge> {
    fn take_due(&mut self) -> Option<Job<Scratch>> {
        self.digested
            .remove(&self.merged)
            .inspect(|_| self.merged += 1)
    }
}

impl<Scratch> Job<Scratch> {
    fn go_through(&mut self, stage: &mut impl FnMut(&Block, &mut Scratch)) {
        if self.failure.is_none() {
            self.failure = guarded(|| stage(&self.block, &mut self.scratch)).err();
        }
    }
}

impl Source<'_, '_> {
    /// Reads the next block, and returns its number.
    fn fill<Scratch>(&mut self, job: &mut Job<Scratch>) -> Option<u64> {
        let read = if self.has_ended {
            Ok(false)
        } else {
            guarded(|| self.input.next_block(&mut job.block)).flatten()
        };
        self.has_ended = !matches!(read, Ok(true));
        if matches!(read, Ok(false)) {
            return None;
        }
        job.failure = read.err();
        self.blocks += 1;
        Some(self.blocks - 1)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `read` with each line's number and text, while another thread reads and unpacks the next.
pub fn each_line(
    input: &mut Input,
    mut read: impl FnMut(u64, &str) -> Result<()> + Send,
) -> Result<()> {
    let merge = |block: &Block, (): &mut (), first_line: u64| {
        (first_line..)
            .zip(0..block.count())
            .try_for_each(|(number, index)| {
                let row = block.row(index);
                read(number, &text(row.strip_suffix(b"\r").unwrap_or(row)))
                    .map_err(|cause| AtLine::error(number, cause))
            })
    };
    run(input, |_, ()| {}, |_, ()| {}, merge)
}

/// A thread that unwound while holding a block would leave the others waiting for ever.
fn guarded<T>(step: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step))
        .map_err(|_| anyhow!("internal error; please report it with this file"))
}
