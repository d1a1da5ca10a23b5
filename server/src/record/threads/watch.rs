//! Follows one thread from look to look.
//!
//! A look that finds a thread blocked also finds its counters exact. The time that it has neither
//! run nor stood ready is then known to have been a wait. That is given to the wait which is seen,
//! so a wait that is shorter than the time between looks is sampled, and a busy machine is none.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use super::calls::Call;
use super::proc::{Schedule, folder, state, wait_count};

/// A look gives each wait at most so many times the span since the last look. More than that is time
/// which a hypervisor or interrupts took during a long computation.
const MOST: u64 = 6;
/// So many threads keep a file open. For others it is opened at each look.
const MAX_OPEN: usize = 400;

/// So many looks.
const YOUTH: u32 = 12;

/// What a look has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has a core, or is ready for one.
    Active,
    /// It has run since the last look, and is now blocked here. `None` if the system does not say where.
    Blocked(Option<Call>),
    StillBlocked,
}

#[cfg(target_os = "linux")]
impl State {
    pub fn call(self) -> Option<Call> {
        match self {
            Self::Blocked(call) => call,
            _ => None,
        }
    }
}

pub struct Watch {
    process: u32,
    thread: u64,
    file: Option<File>,
    pub schedule: Schedule,
    is_blocked: bool,
    last_look: Instant,
    /// When it was last seen blocked, and its counters then.
    settled: (Instant, Schedule),
    /// In nanoseconds: what was given to a wait while the thread had already woken.
    overpaid: u64,
    wait_count: u64,
    /// For how many more looks it is young.
    youth: u32,
    /// What the last look has added: the time of waits, and their number.
    pub waited: u64,
    pub waits: u64,
}

impl Watch {
    /// `others` is how many threads are being watched.
    pub fn new(process: u32, thread: u64, others: usize) -> Option<Self> {
        let mut file = File::open(folder(process, thread).join("schedstat")).ok()?;
        let (schedule, now) = (Schedule::read(&mut file)?, Instant::now());
        Some(Self {
            process,
            thread,
            file: (others < MAX_OPEN).then_some(file),
            schedule,
            is_blocked: false,
            last_look: now,
            settled: (now, schedule),
            overpaid: 0,
            wait_count: wait_count(process, thread).unwrap_or(0),
            youth: 0,
            waited: 0,
            waits: 0,
        })
    }

    /// For a thread that the look at that moment did not find yet, and that may serve one request.
    ///
    /// Counters tell nothing of the time after a thread's last look, nor of one that no look finds. So
    /// for its first few looks each stands for its whole pause, which has the right sum over many.
    pub fn begun_after(self, look: Instant) -> Self {
        Self {
            last_look: look,
            wait_count: 0,
            youth: YOUTH,
            ..self
        }
    }

    /// Whether the last look stood for its whole pause.
    pub fn is_young(&self) -> bool {
        self.youth > 0
    }

    /// Its counters now. That is no look.
    pub fn read(&mut self) -> Option<Schedule> {
        match &mut self.file {
            Some(file) => Schedule::read(file),
            None => Schedule::of(self.process, self.thread),
        }
    }

    /// Whether it has had a core since the last look.
    pub fn has_run(&mut self) -> bool {
        self.read() != Some(self.schedule)
    }

    /// `None` if the thread has ended.
    pub fn look(&mut self) -> Option<State> {
        let (schedule, now) = (self.read()?, Instant::now());
        let before = std::mem::replace(&mut self.schedule, schedule);
        let span = (now - std::mem::replace(&mut self.last_look, now)).as_nanos() as u64;
        let state = match self.is_blocked && schedule == before {
            true => State::StillBlocked,
            false => self.state(),
        };
        (self.is_blocked, self.waited, self.waits) = (state != State::Active, 0, 0);
        self.youth = self.youth.saturating_sub(1);
        if self.is_young() {
            let is_new = matches!(state, State::Blocked(_));
            self.settled = (now, schedule);
            self.wait_count += u64::from(is_new);
            (self.waited, self.waits) = (if self.is_blocked { span } else { 0 }, is_new.into());
            return Some(state);
        }
        if !self.is_blocked {
            return Some(state);
        }
        let (then, old) = std::mem::replace(&mut self.settled, (now, schedule));
        let active = (schedule.cpu + schedule.ready).saturating_sub(old.cpu + old.ready);
        let (passed, known) = ((now - then).as_nanos() as u64, active + self.overpaid);
        self.overpaid = known.saturating_sub(passed);
        if state != State::StillBlocked {
            // One turn ends in one wait. Of several, some may have ended because the time was up.
            let count =
                (schedule.turns > old.turns + 1).then(|| wait_count(self.process, self.thread));
            let count = count.flatten().unwrap_or(self.wait_count + 1);
            self.waits = count
                .saturating_sub(std::mem::replace(&mut self.wait_count, count))
                .max(1);
        }
        let most = (MOST * span).saturating_mul(self.waits.max(1));
        self.waited = passed.saturating_sub(known).min(most);
        Some(state)
    }

    /// Has the next look find the wait that the last one did, as if for the first time.
    pub fn take_back(&mut self) {
        let waited = Duration::from_nanos(std::mem::take(&mut self.waited));
        self.settled.0 = self.settled.0.checked_sub(waited).unwrap_or(self.settled.0);
        self.wait_count -= std::mem::take(&mut self.waits).min(self.wait_count);
        self.is_blocked = false;
    }

    fn state(&self) -> State {
        let folder = folder(self.process, self.thread);
        match fs::read_to_string(folder.join("syscall")) {
            // One that is ending has no stack.
            Ok(row) => match Call::parse(self.process, &row).filter(|it| it.stack_pointer != 0) {
                Some(call) => State::Blocked(Some(call)),
                None => State::Active,
            },
            // Only the first needs the right to trace the process.
            Err(_) => match state(self.process, self.thread) {
                Some('S' | 'D') => State::Blocked(None),
                _ => State::Active,
            },
        }
    }
}
