//! Hands a folder's state from its loading thread to requests, and tells the editor what is new.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::engine::loader::{Progress, ProgressListener};
use crate::engine::snapshot::FolderState;
use crate::model::{Code, Diagnostic};

/// A profile of fewer bytes loads before a progress bar could be read.
const LONG_LOAD: u64 = 4 << 20;
/// Progress moves in steps of this many percent. The last step is left for placing.
const STEP: u32 = 5;
/// The percentage of a bar that has not appeared.
const HIDDEN: u32 = u32::MAX;
/// The most messages that the flaws of one profile may raise. The status has them all.
const MAX_MESSAGES: usize = 2;

/// What a loading thread reports.
pub enum Event {
    /// The folder has a new state. `has_hints` if that or the last one has a profile.
    Changed { has_hints: bool },
    /// The percentage of a profile that has been read, and `None` at the end of its load.
    Progress {
        name: String,
        percentage: Option<u32>,
    },
    /// The user should hear of this, and has not yet.
    Problem(Diagnostic),
}

/// Is called on the loading thread.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone)]
pub struct Publisher {
    current: Arc<Mutex<Arc<FolderState>>>,
    /// What the last final state had to tell.
    told: Arc<Mutex<Vec<Diagnostic>>>,
    listener: Listener,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Publisher {
    pub fn new(listener: Listener) -> Self {
        Self {
            current: Arc::default(),
            told: Arc::default(),
            listener,
        }
    }

    pub fn state(&self) -> Arc<FolderState> {
        lock(&self.current).clone()
    }

    /// For a change to nothing that an editor has drawn, so that none is told.
    pub fn replace(&self, state: FolderState) -> Arc<FolderState> {
        // The caller frees the old state, after the lock, so that no request waits for that.
        std::mem::replace(&mut lock(&self.current), Arc::new(state))
    }

    pub fn publish(&self, state: FolderState) {
        let has_profile = state.snapshot.is_some();
        let is_provisional =
            state.is_live() || state.snapshot.iter().any(|it| it.placed.is_provisional);
        // This also builds the view, which no request should wait for.
        let messages = messages(&state);
        let had_profile = self.replace(state).snapshot.is_some();
        (self.listener)(Event::Changed {
            has_hints: has_profile || had_profile,
        });
        if !is_provisional {
            let told = std::mem::replace(&mut *lock(&self.told), messages.clone());
            let new = messages
                .into_iter()
                .filter(|message| !told.contains(message));
            new.for_each(|message| self.tell(message));
        }
    }

    pub fn tell(&self, problem: Diagnostic) {
        // The message may hold a command, and so a secret.
        tracing::warn!(code = %problem.code, "told the user");
        (self.listener)(Event::Problem(problem));
    }

    /// Passes on the progress of long loads, a step at a time.
    pub fn progress_listener(&self) -> ProgressListener {
        let listener = self.listener.clone();
        let shown = AtomicU32::new(HIDDEN);
        Box::new(move |name, progress| {
            let percentage = match progress {
                Progress::Reading { size, .. } if size < LONG_LOAD => return,
                Progress::Reading { done, size } => {
                    Some((done * 100 / size).min(99) as u32 / STEP * STEP)
                }
                Progress::Ended => None,
            };
            let step = percentage.unwrap_or(HIDDEN);
            if shown.swap(step, Ordering::Relaxed) != step {
                listener(Event::Progress {
                    name: name.to_owned(),
                    percentage,
                });
            }
        })
    }
}

/// What is worth a message, as against a line in the status.
fn messages(state: &FolderState) -> Vec<Diagnostic> {
    // A build may bring a file that is missing, and a limit of the search is no news.
    let is_news = |it: &&Diagnostic| !matches!(it.code, Code::MissingFile | Code::Limit);
    let mut messages = Vec::from_iter(state.diagnostics.iter().filter(is_news).cloned());
    if let Some(snapshot) = &state.snapshot {
        let view = snapshot.view();
        let flaws = snapshot
            .placed
            .about
            .diagnostics
            .iter()
            .filter(|it| it.is_problem());
        // With nothing on screen, only a message can say why.
        let advice = view
            .coverage
            .advice
            .iter()
            .filter(|_| view.files.is_empty());
        let advice = advice.map(|advice| Diagnostic {
            message: format!("{}: {}", snapshot.run.name, advice.message),
            ..advice.clone()
        });
        // The terminal has told how a recording went, and the status still does.
        let is_recorded = snapshot.run.info.recorded_by.is_some();
        let is_told = |it: &&Diagnostic| {
            it.code == Code::Ending || it.code == Code::Unbuilt && is_recorded || !it.is_problem()
        };
        messages.extend(
            snapshot
                .diagnostics
                .iter()
                .filter(|it| !is_told(it))
                .cloned(),
        );
        messages.extend(flaws.cloned().chain(advice).take(MAX_MESSAGES));
    }
    messages
}
