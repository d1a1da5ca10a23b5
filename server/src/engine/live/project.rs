//! One workspace folder: a thread that loads, and the snapshot that requests read meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use super::follower::Follower;
use super::publisher::{Listener, Publisher};
use super::watcher::POLL;
use crate::engine::enclosing::OpenMark;
use crate::engine::snapshot::FolderState;
use crate::model::Code;

/// A loading thread that has not stored its run after this long never will.
const STUCK: Duration = Duration::from_secs(120);
const STORE_POLL: Duration = Duration::from_millis(5);

/// Work for the loading thread.
type Job = Box<dyn FnOnce(&mut Follower) + Send>;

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
        let (jobs, inbox) = mpsc::channel();
        let publisher = Publisher::new(listener);
        let project = Self {
            root: root.clone(),
            publisher: publisher.clone(),
            jobs,
        };
        std::thread::spawn(move || {
            let _mark = OpenMark::new(&root);
            let clock = Box::new(SystemTime::now);
            let follower =
                Follower::new(root, other_roots, editor_settings, publisher.clone(), clock);
            work(follower, &inbox, &publisher);
        });
        project
    }

    pub fn state(&self) -> Arc<FolderState> {
        self.publisher.state()
    }

    /// Returns when what is shown has been stored, however slow the machine is.
    pub fn wait_for_store(&self) {
        let started = Instant::now();
        let is_unstored = || self.state().snapshot.iter().any(|it| it.is_unstored());
        while is_unstored() && started.elapsed() < STUCK {
            std::thread::sleep(STORE_POLL);
        }
    }

    /// Runs `job` on the loading thread, after what it is doing now.
    pub fn send(&self, job: impl FnOnce(&mut Follower) + Send + 'static) {
        self.jobs.send(Box::new(job)).ok();
    }
}

/// Polls after each job, and whenever none has come for a while.
fn work(mut follower: Follower, inbox: &Receiver<Job>, publisher: &Publisher) {
    let mut next: Result<Job, _> = Err(RecvTimeoutError::Timeout);
    while !matches!(next, Err(RecvTimeoutError::Disconnected)) {
        let step = AssertUnwindSafe(|| {
            if let Ok(job) = next {
                job(&mut follower);
            }
            follower.poll();
        });
        if catch_unwind(step).is_err() {
            let problem =
                "a profile could not be loaded because of an internal error; please report it";
            publisher.tell(Code::Internal.error(problem));
            // The same file would fail again at every poll.
            follower.watcher.stop();
        }
        next = inbox.recv_timeout(POLL);
    }
}
