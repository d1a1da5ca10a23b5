//! One workspace folder: a thread that loads, and the snapshot that requests read meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::{Keeper, Settings};
use crate::analysis::view::View;

pub const POLL: Duration = Duration::from_millis(250);

#[derive(Clone, Default)]
pub struct Snapshot {
    pub view: Option<Arc<View>>,
    pub settings: Settings,
    /// The files of the profile, its name and its date.
    pub paths: Vec<PathBuf>,
    pub name: String,
    pub recorded_at: Option<SystemTime>,
    pub is_chosen: bool,
    pub baseline_name: Option<String>,
    pub baseline_paths: Vec<PathBuf>,
    /// Why a newer recording is not the one shown.
    pub rejection: Option<String>,
    /// The settings and choices that could not be followed.
    pub problems: Vec<String>,
    /// The first search for a profile is over.
    pub is_ready: bool,
}

pub enum Event {
    /// The new snapshot, and whether the one before it had a profile.
    Changed(Arc<Snapshot>, bool),
    /// The percentage of a profile that has been read, and `None` at the end of its load.
    Progress(String, Option<u32>),
    Problem(String),
}

pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;
pub type Shared = Arc<Mutex<Arc<Snapshot>>>;
type Job = Box<dyn FnOnce(&mut Keeper) + Send>;

/// Dropping it ends the thread.
pub struct Project {
    pub root: PathBuf,
    snapshot: Shared,
    jobs: Sender<Job>,
}

impl Project {
    pub fn start(root: PathBuf, other_roots: Vec<PathBuf>, editor_settings: Value, listener: Listener) -> Self {
        let (jobs, inbox) = mpsc::channel::<Job>();
        let project = Self { root: root.clone(), snapshot: Shared::default(), jobs };
        let shared = project.snapshot.clone();
        std::thread::spawn(move || {
            let mut keeper = Keeper::new(root, other_roots, editor_settings, shared, listener.clone());
            let mut next: Result<Job, _> = Err(RecvTimeoutError::Timeout);
            while !matches!(next, Err(RecvTimeoutError::Disconnected)) {
                let step = AssertUnwindSafe(|| {
                    if let Ok(job) = next {
                        job(&mut keeper);
                    }
                    keeper.poll();
                });
                if catch_unwind(step).is_err() {
                    listener(Event::Problem(
                        "a profile could not be loaded because of an internal error; please report it".to_owned(),
                    ));
                }
                next = inbox.recv_timeout(POLL);
            }
        });
        project
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs `job` on the loading thread, after what it is doing now.
    pub fn send(&self, job: impl FnOnce(&mut Keeper) + Send + 'static) {
        self.jobs.send(Box::new(job)).ok();
    }
}
