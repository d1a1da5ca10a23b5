//! Reads a text on several cores. Each thread takes a block of lines through three stages, and the
//! two that keep state see the blocks in file order, so the number of threads cannot change a result.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Result, anyhow};

use super::input::{AtLine, Block, Input, text};

/// The ordered stages take about a quarter of the work each, so more threads would only wait.
const MAX_THREADS: usize = 4;

/// State that the threads use one at a time, in the order of their tickets.
struct Turns<T> {
    next: Mutex<(u64, T)>,
    turned: Condvar,
}

impl<T> Turns<T> {
    fn new(state: T) -> Self {
        Self { next: Mutex::new((0, state)), turned: Condvar::new() }
    }

    fn take<R>(&self, ticket: u64, step: impl FnOnce(&mut T) -> R) -> R {
        let waiting = self.next.lock().unwrap_or_else(PoisonError::into_inner);
        let mut turn = self.turned.wait_while(waiting, |turn| turn.0 != ticket).unwrap_or_else(PoisonError::into_inner);
        let result = step(&mut turn.1);
        turn.0 += 1;
        drop(turn);
        self.turned.notify_all();
        result
    }

    fn into_state(self) -> T {
        self.next.into_inner().unwrap_or_else(PoisonError::into_inner).1
    }
}

struct Merging<F> {
    merge: F,
    lines: u64,
    is_unterminated: bool,
    outcome: Result<()>,
}

/// `outline` runs in order, `digest` in parallel, and `merge` in order again, with the number of the
/// block's first line. They pass their findings on in a `Scratch`, of which each thread has one.
pub fn run<Scratch: Default>(
    input: &mut Input,
    outline: impl FnMut(&Block, &mut Scratch) + Send,
    digest: impl Fn(&Block, &mut Scratch) + Sync,
    merge: impl FnMut(&Block, &mut Scratch, u64) -> Result<()> + Send,
) -> Result<()> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = input.threads.unwrap_or(cores.min(MAX_THREADS));
    let reading = Mutex::new((&mut *input, 0));
    let outlining = Turns::new(outline);
    let merging = Turns::new(Merging { merge, lines: 0, is_unterminated: false, outcome: Ok(()) });
    let work = || {
        let (mut block, mut scratch) = (Block::default(), Scratch::default());
        loop {
            let (ticket, mut has_block) = {
                let (input, tickets) = &mut *reading.lock().unwrap_or_else(PoisonError::into_inner);
                *tickets += 1;
                (*tickets - 1, guarded(|| input.next_block(&mut block)).flatten())
            };
            let mut stage = |step: &mut dyn FnMut()| {
                if let Ok(true) = has_block {
                    has_block = guarded(step).map(|()| true);
                }
            };
            let mut lines = 0;
            outlining.take(ticket, |outline| stage(&mut || outline(&block, &mut scratch)));
            stage(&mut || {
                lines = block.count_lines(0..block.text().len());
                digest(&block, &mut scratch);
            });
            let goes_on = merging.take(ticket, |state| {
                state.outcome = match has_block {
                    _ if state.outcome.is_err() => return false,
                    Ok(false) => return false,
                    Ok(true) => guarded(|| (state.merge)(&block, &mut scratch, state.lines + 1)).flatten(),
                    Err(cause) => Err(AtLine::error(state.lines + 1, cause)),
                };
                (state.lines, state.is_unterminated) = (state.lines + lines, block.unterminated);
                state.outcome.is_ok()
            });
            if !goes_on {
                return;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    let Merging { lines, is_unterminated, outcome, .. } = merging.into_state();
    input.unterminated_line = is_unterminated.then_some(lines);
    outcome
}

/// Calls `read` with each line's number and text, while another thread reads and unpacks the next.
pub fn each_line(input: &mut Input, mut read: impl FnMut(u64, &str) -> Result<()> + Send) -> Result<()> {
    let merge = |block: &Block, (): &mut (), first_line: u64| {
        let text = text(block.text());
        let mut lines = (first_line..).zip(text.lines());
        lines.try_for_each(|(number, line)| read(number, line).map_err(|cause| AtLine::error(number, cause)))
    };
    run(input, |_, ()| {}, |_, ()| {}, merge)
}

/// A thread that unwound while holding a ticket would leave the others waiting for ever.
fn guarded<T>(step: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| anyhow!("internal error; please report it with this file"))
}
