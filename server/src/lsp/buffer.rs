//! One open text, and where the profiled lines are in it.
//!
//! A whole comparison of a long or much changed file takes longer than a keystroke may. Typing then
//! shifts the last result, and the whole comparison is made when the typing pauses.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use ropey::Rope;

use crate::model::Source;
use crate::queries::CurrentText;

/// A comparison that took this long is not made for each keystroke.
const SLOW: Duration = Duration::from_millis(3);
/// Nor is that of a text with so many bytes, since the next edit may need all of it parsed.
const LONG: usize = 64 << 10;
const PAUSE: Duration = Duration::from_millis(300);

/// Makes the editor ask for hints again.
pub type Refresh = Arc<dyn Fn() + Send + Sync>;

pub struct Buffer {
    state: Mutex<State>,
    /// Held during a whole comparison, so that requests which come together share one.
    comparing: Mutex<()>,
    refresh: Refresh,
}

struct State {
    rope: Rope,
    last: Option<Compared>,
    /// A thread waits for the typing to pause.
    is_waiting: bool,
}

#[derive(Clone)]
struct Compared {
    source: Arc<Source>,
    current: CurrentText,
    is_slow: bool,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Buffer {
    pub fn new(rope: Rope, refresh: Refresh) -> Arc<Self> {
        let state = State {
            rope,
            last: None,
            is_waiting: false,
        };
        Arc::new(Self {
            state: state.into(),
            comparing: Mutex::default(),
            refresh,
        })
    }

    pub fn text(&self) -> Rope {
        lock(&self.state).rope.clone()
    }

    pub fn set_text(&self, rope: Rope) {
        lock(&self.state).rope = rope;
    }

    fn is_long(source: &Source) -> bool {
        source.profiled_text().len() >= LONG
    }

    pub fn is_slow_to_compare(self: &Arc<Self>, source: &Source) -> bool {
        Self::is_long(source) && self.known(source).is_none()
    }

    pub fn compare(self: &Arc<Self>, source: &Source) -> CurrentText {
        self.known(source).unwrap_or_else(|| {
            let _alone = lock(&self.comparing);
            self.known(source).unwrap_or_else(|| {
                let source = Arc::new(source.clone());
                let compared = Compared::new(source.clone(), self.text());
                let earlier = lock(&self.state).last.replace(compared.clone());
                if earlier.is_none_or(|earlier| !earlier.is_with(&source)) {
                    rayon::spawn(move || CurrentText::prepare(&source));
                }
                compared.current
            })
        })
    }

    /// What can be had without a whole comparison.
    fn known(self: &Arc<Self>, source: &Source) -> Option<CurrentText> {
        let mut state = lock(&self.state);
        let State { rope, last, .. } = &mut *state;
        let last = last.as_mut().filter(|last| last.is_with(source))?;
        if rope.is_instance(&last.current.rope) {
            return Some(last.current.clone());
        }
        let before = Some(&last.current).filter(|_| last.is_slow)?;
        let current = before.after_typing(source, rope)?;
        last.current = current.clone();
        if !std::mem::replace(&mut state.is_waiting, true) {
            let buffer = Arc::downgrade(self);
            std::thread::spawn(move || compare_in_a_pause(&buffer));
        }
        Some(current)
    }
}

impl Compared {
    fn new(source: Arc<Source>, rope: Rope) -> Self {
        let started = Instant::now();
        let current = CurrentText::new(&source, rope);
        Self {
            is_slow: started.elapsed() >= SLOW || Buffer::is_long(&source),
            source,
            current,
        }
    }

    fn is_with(&self, source: &Source) -> bool {
        let ours = &self.source.text;
        let theirs = &source.text;
        Arc::ptr_eq(ours, theirs) || ours.content == theirs.content
    }
}

/// Ends when a whole comparison has replaced a shifted one, or the buffer is closed.
fn compare_in_a_pause(buffer: &Weak<Buffer>) -> Option<()> {
    loop {
        let rope = buffer.upgrade()?.text();
        std::thread::sleep(PAUSE);
        let buffer = buffer.upgrade()?;
        if !rope.is_instance(&buffer.text()) {
            continue;
        }
        let source = lock(&buffer.state).last.as_ref()?.source.clone();
        let whole = Compared::new(source, rope);
        let mut state = lock(&buffer.state);
        let shown = state.last.clone()?;
        if state.rope.is_instance(&whole.current.rope) && shown.is_with(&whole.source) {
            let differs = shown.current.lines != whole.current.lines;
            (state.last, state.is_waiting) = (Some(whole), false);
            drop(state);
            return differs.then(|| (buffer.refresh)());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    #[test]
    fn a_line_that_comes_back_in_a_long_file_is_found_when_the_typing_pauses() {
        let text = format!(
            "void f() {{\n  spin();\n}}\n{}",
            "// padding\n".repeat(LONG / 10)
        );
        let placed = Folder::with(&[("a.c", &text)]).place("events: Ir\nfl=a.c\nfn=f\n2 1\n");
        let source = placed.files[1].source.as_ref().unwrap();
        let (told, refreshes) = std::sync::mpsc::channel();
        let refresh = Arc::new(move || told.send(()).unwrap());
        let buffer = Buffer::new(text.replace("  spin();\n", "").into(), refresh);
        assert!(buffer.is_slow_to_compare(source));
        assert_eq!(buffer.compare(source).lines.now(3).unwrap().line, 2);
        buffer.set_text(text.into());
        let shifted = buffer.compare(source).lines;
        assert_eq!((shifted.now(2), shifted.now(3).unwrap().line), (None, 3));
        refreshes.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(buffer.compare(source).lines.now(2).unwrap().line, 2);
    }
}
