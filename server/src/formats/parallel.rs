//! Scans blocks on several cores and applies them strictly in file order, so that the number of
//! threads cannot change a result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Result, anyhow};

use super::input::{Block, Input};

/// Applying is serial and takes about a third of the work, so more threads would only wait.
const MAX_THREADS: usize = 4;

struct Turn<F> {
    next: u64,
    apply: F,
    outcome: Result<()>,
}

/// Each thread reads a block, scans it into its own `Tokens`, then waits for its turn to apply them.
pub fn scan_in_order<Tokens: Default>(
    input: &mut Input,
    threads: Option<usize>,
    scan: impl Fn(&Block, &mut Tokens) + Sync,
    apply: impl FnMut(&Block, &Tokens) -> Result<()> + Send,
) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let reader = Mutex::new((input, 0..));
    let turn = Mutex::new(Turn { next: 0, apply, outcome: Ok(()) });
    let turned = Condvar::new();
    let work = || {
        let (mut block, mut tokens) = (Block::default(), Tokens::default());
        loop {
            let mut reading = reader.lock().unwrap_or_else(PoisonError::into_inner);
            let ticket = reading.1.next().unwrap_or(0);
            let more = guarded(|| reading.0.next_block(&mut block));
            drop(reading);
            let more = more.and_then(|more| guarded(|| Ok(more.then(|| scan(&block, &mut tokens)).is_some())));
            let waiting = turn.lock().unwrap_or_else(PoisonError::into_inner);
            let mut turn =
                turned.wait_while(waiting, |turn| turn.next != ticket).unwrap_or_else(PoisonError::into_inner);
            let finished = !matches!(more, Ok(true));
            if turn.outcome.is_ok() {
                turn.outcome =
                    more.and_then(|more| if more { guarded(|| (turn.apply)(&block, &tokens)) } else { Ok(()) });
            }
            turn.next += 1;
            turned.notify_all();
            if finished || turn.outcome.is_err() {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.unwrap_or(cores.min(MAX_THREADS)) {
            scope.spawn(work);
        }
        work();
    });
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

/// A thread that unwound while holding a ticket would leave the others waiting for ever.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step))
        .unwrap_or_else(|_| Err(anyhow!("internal error; please report it with this file")))
}
