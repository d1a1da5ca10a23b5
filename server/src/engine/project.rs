//! One workspace folder: a thread that loads, and the snapshot that requests read meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::SystemTime;

use serde_json::Value;

use super::loader::ProfileLoader;
use super::snapshot::{Event, Listener, Publisher, Snapshot};
use super::watcher::POLL;
use crate::discover::OpenMark;

/// Work for the loading thread.
type Job = Box<dyn FnOnce(&mut ProfileLoader) + Send>;

/// The handle of a folder's loading thread. Dropping it ends the thread.
pub struct Project {
    pub root: PathBuf,
    publisher: Publisher,
    jobs: Sender<Job>,
}

impl Project {
    pub fn start(
        root: PathBuf,
        other_roots: Vec<PathBuf>,
        editor_settings: Value,
        listener: Listener,
    ) -> Self {
        tracing::info!(?root, "watching a folder");
        let ((jobs, inbox), publisher) = (mpsc::channel(), Publisher::new(listener));
        let project = Self {
            root: root.clone(),
            publisher: publisher.clone(),
            jobs,
        };
        std::thread::spawn(move || {
            let _mark = OpenMark::new(&root);
            let clock = Box::new(SystemTime::now);
            let loader =
                ProfileLoader::new(root, other_roots, editor_settings, publisher.clone(), clock);
            work(loader, &inbox, &publisher);
        });
        project
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.publisher.snapshot()
    }

    /// Runs `job` on the loading thread, after what it is doing now.
    pub fn send(&self, job: impl FnOnce(&mut ProfileLoader) + Send + 'static) {
        self.jobs.send(Box::new(job)).ok();
    }
}

/// Polls after each job, and whenever none has come for a while.
fn work(mut loader: ProfileLoader, inbox: &Receiver<Job>, publisher: &Publisher) {
    let mut next: Result<Job, _> = Err(RecvTimeoutError::Timeout);
    while !matches!(next, Err(RecvTimeoutError::Disconnected)) {
        let step = AssertUnwindSafe(|| {
            if let Ok(job) = next {
                job(&mut loader);
            }
            loader.poll();
        });
        if catch_unwind(step).is_err() {
            let problem =
                "a profile could not be loaded because of an internal error; please report it";
            publisher.send(Event::Problem(problem.to_owned()));
            // The same file would fail again at every poll.
            loader.pause();
        }
        next = inbox.recv_timeout(POLL);
    }
}
