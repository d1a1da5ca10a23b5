//! The frames of a call to an allocator.

use crate::formats::values;
use crate::model::Recorded;
use crate::model::recorded::FrameId;

/// Whether a function is the allocator itself, whose caller asked for the bytes.
pub fn is_allocator(name: &str) -> bool {
    const NAMES: [&str; 8] = [
        "malloc",
        "calloc",
        "realloc",
        "reallocarray",
        "memalign",
        "posix_memalign",
        "aligned_alloc",
        "valloc",
    ];
    NAMES.contains(&name) || name.starts_with("operator new")
}

/// The name, file, line and module in `0xADDRESS: NAME (FILE:LINE)` or `… (in MODULE)`. Rust's
/// `dhat` crate adds a column.
pub fn parts(text: &str) -> (&str, &str, u32, &str) {
    let known = |text| if text == "???" { "" } else { text };
    let text = text.split_once(": ").map_or(text, |(_, rest)| rest);
    if let Some((name, module)) = text.rsplit_once(" (in ") {
        return (
            known(name),
            "",
            0,
            module.strip_suffix(')').unwrap_or(module),
        );
    }
    let Some((name, place, last)) = values::name_and_place(text) else {
        return (known(text), "", 0, "");
    };
    let (file, line) = values::place(place).unwrap_or((place, last));
    (known(name), known(file), line, "")
}

/// A frame as valgrind spells it. It writes base names, unless `--fullpath-after` says otherwise.
pub fn from_valgrind(text: &str, profile: &mut Recorded) -> FrameId {
    let (name, file, line, module) = parts(text);
    profile.about.base_names |= !file.is_empty() && !file.contains('/');
    let function = profile.function(name, file, module);
    profile.frame(function, line)
}
