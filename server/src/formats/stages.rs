//! Works on several cores. Each thread takes a job through four stages, and the three that keep
//! state see the jobs in order, so the number of threads cannot change a result.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};

/// How many jobs a thread may have under way, so that it need not wait for a slower one.
const JOBS_PER_THREAD: usize = 2;

/// A job on its way through the stages.
#[derive(Default)]
struct Passing<Job> {
    job: Job,
    failure: Option<anyhow::Error>,
}

/// The first stage. It numbers the jobs.
struct Source<Fill> {
    fill: Fill,
    jobs: u64,
    has_ended: bool,
}

/// The last stage.
struct Sink<Merge> {
    merge: Merge,
    outcome: Result<()>,
}

/// The jobs that no thread holds.
struct Queue<Job, Merge> {
    idle: Vec<Passing<Job>>,
    /// By their numbers.
    digested: BTreeMap<u64, Passing<Job>>,
    merged: u64,
    /// Absent while a thread is merging.
    sink: Option<Sink<Merge>>,
    has_failed: bool,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// `fill` says whether there was any work left. It and `outline` run in order, `digest` in
/// parallel, and `merge` in order again, with the job or with what went wrong for it. Jobs are used
/// again. Each thread has a `digest` of its own.
pub fn run<Job: Default + Send>(
    threads: usize,
    fill: impl FnMut(&mut Job) -> Result<bool> + Send,
    outline: impl FnMut(&mut Job) + Send,
    digest: impl FnMut(&mut Job) + Clone + Sync,
    merge: impl FnMut(Result<&mut Job>) -> Result<()> + Send,
) -> Result<()> {
    let source = Mutex::new(Source {
        fill,
        jobs: 0,
        has_ended: false,
    });
    let outline = Mutex::new(outline);
    let queue = Mutex::new(Queue {
        idle: std::iter::repeat_with(Passing::default)
            .take(JOBS_PER_THREAD * threads)
            .collect(),
        digested: BTreeMap::new(),
        merged: 0,
        sink: Some(Sink {
            merge,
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
            let Some(number) = source.start(&mut job) else {
                lock(&queue).idle.push(job);
                return job_is_idle.notify_all();
            };
            // Taking one lock before leaving the other keeps the jobs in order.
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
    sink.outcome
}

/// Merges the jobs whose turn has come. If another thread is merging, it will see to them.
fn merge_due<Job, Merge>(shared: &Mutex<Queue<Job, Merge>>, job_is_idle: &Condvar)
where
    Merge: FnMut(Result<&mut Job>) -> Result<()>,
{
    let mut queue = lock(shared);
    let Some(mut sink) = queue.sink.take() else {
        return;
    };
    while let Some(mut due) = queue.take_due() {
        drop(queue);
        if sink.outcome.is_ok() {
            let job = due.failure.take().map_or(Ok(&mut due.job), Err);
            sink.outcome = guarded(|| (sink.merge)(job)).flatten();
        }
        queue = lock(shared);
        queue.has_failed = sink.outcome.is_err();
        queue.idle.push(due);
        job_is_idle.notify_all();
    }
    queue.sink = Some(sink);
}

impl<Job, Merge> Queue<Job, Merge> {
    fn take_due(&mut self) -> Option<Passing<Job>> {
        self.digested
            .remove(&self.merged)
            .inspect(|_| self.merged += 1)
    }
}

impl<Job> Passing<Job> {
    fn go_through(&mut self, stage: &mut impl FnMut(&mut Job)) {
        if self.failure.is_none() {
            self.failure = guarded(|| stage(&mut self.job)).err();
        }
    }
}

impl<Fill> Source<Fill> {
    /// Fills the next job, and returns its number.
    fn start<Job>(&mut self, next: &mut Passing<Job>) -> Option<u64>
    where
        Fill: FnMut(&mut Job) -> Result<bool>,
    {
        let filled = if self.has_ended {
            Ok(false)
        } else {
            guarded(|| (self.fill)(&mut next.job)).flatten()
        };
        self.has_ended = !matches!(filled, Ok(true));
        if matches!(filled, Ok(false)) {
            return None;
        }
        next.failure = filled.err();
        self.jobs += 1;
        Some(self.jobs - 1)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread that unwound while holding a job would leave the others waiting for ever.
pub fn guarded<T>(step: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step))
        .map_err(|_| anyhow!("internal error; please report it with this file"))
}
