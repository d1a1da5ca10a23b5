//! Stops work that nobody waits for. It unwinds, so the code between need not know of it.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Weak;

thread_local! {
    static INTEREST: RefCell<Option<Weak<()>>> = const { RefCell::new(None) };
}

/// Once `interest` is dropped, `work` ends at its next `check`. `None` if so, or if it panicked.
pub fn run_while<T>(interest: Weak<()>, work: impl FnOnce() -> T) -> Option<T> {
    INTEREST.set(Some(interest));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    INTEREST.set(None);
    outcome.ok()
}

/// For long loops, and between passes over a profile.
pub fn check() {
    let is_gone = |interest: &Weak<()>| interest.strong_count() == 0;
    if INTEREST.with_borrow(|interest| interest.as_ref().is_some_and(is_gone)) {
        resume_unwind(Box::new("cancelled"));
    }
}
