//! Keeps the outline of each profiled text, so that neither a keystroke nor a reload parses it again.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::outline::{Outline, find_functions};
use super::text::lines;
use crate::languages::Language;
use crate::model::{ProfiledText, Source};

/// The lock on the list is not held while a text is parsed.
type Slot = Arc<OnceLock<Arc<Outline>>>;

/// It is dropped once its text is.
struct Entry {
    path: PathBuf,
    text: Weak<ProfiledText>,
    slot: Slot,
}

static OUTLINES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

pub fn of(source: &Source, language: &dyn Language) -> Arc<Outline> {
    let parse = || {
        let lines: Vec<_> = lines(source.profiled_text()).collect();
        Arc::new(Outline::new(find_functions(language, &lines), lines.len()))
    };
    slot(source).get_or_init(parse).clone()
}

fn slot(source: &Source) -> Slot {
    let mut entries = OUTLINES.lock().unwrap_or_else(PoisonError::into_inner);
    entries.retain(|entry| entry.text.strong_count() > 0);
    let text = Arc::downgrade(&source.text);
    let of_its_file = || entries.iter().filter(|entry| entry.path == source.path);
    if let Some(entry) = of_its_file().find(|entry| entry.text.ptr_eq(&text)) {
        return entry.slot.clone();
    }
    let is_equal = |known: Arc<ProfiledText>| known.content == source.text.content;
    let slot = of_its_file()
        .find(|entry| entry.text.upgrade().is_some_and(is_equal))
        .map_or_else(Slot::default, |entry| entry.slot.clone());
    entries.push(Entry {
        path: source.path.clone(),
        text,
        slot: slot.clone(),
    });
    slot
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::language_of;
    use crate::testing::Folder;

    #[test]
    fn a_text_that_is_read_again_is_parsed_again_only_if_it_differs() {
        let folder = Folder::with(&[("a.c", "void f(void) {}\n")]);
        let load = || {
            let placed = folder.place("events: Ir\nfl=a.c\nfn=f\n1 1\n");
            let source = placed.files[1].source.clone().unwrap();
            (of(&source, language_of(&source.path).unwrap()), source)
        };
        let (first, second) = (load(), load());
        assert!(!Arc::ptr_eq(&first.1.text, &second.1.text));
        assert!(Arc::ptr_eq(&first.0, &second.0));
        folder.write("a.c", "void f(void) {}\nvoid g(void) {}\n");
        assert_eq!(load().0.functions.len(), 2);
    }
}
