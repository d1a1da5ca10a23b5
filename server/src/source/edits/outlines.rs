//! Keeps the outline of each profiled text, so that a keystroke does not parse it again.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::outline::{Outline, find_functions};
use super::text::lines;
use crate::languages::Language;
use crate::model::ProfiledText;

/// The lock on the list is not held while a text is parsed.
type Slot = Arc<OnceLock<Arc<Outline>>>;

/// An entry is dropped once its text is.
static OUTLINES: Mutex<Vec<(Weak<ProfiledText>, Slot)>> = Mutex::new(Vec::new());

pub fn of(text: &Arc<ProfiledText>, language: &dyn Language) -> Arc<Outline> {
    let parse = || {
        let lines: Vec<_> = lines(&text.content).collect();
        Arc::new(Outline::new(find_functions(language, &lines), lines.len()))
    };
    slot(Arc::downgrade(text)).get_or_init(parse).clone()
}

fn slot(text: Weak<ProfiledText>) -> Slot {
    let mut outlines = OUTLINES.lock().unwrap_or_else(PoisonError::into_inner);
    outlines.retain(|(known, _)| known.strong_count() > 0);
    if let Some((_, slot)) = outlines.iter().find(|(known, _)| known.ptr_eq(&text)) {
        return slot.clone();
    }
    let slot = Slot::default();
    outlines.push((text, slot.clone()));
    slot
}
