//! Standard error, and the width of the screen.

use std::io::{IsTerminal, Write};

use crate::render::text::printable;

/// Unlike `eprintln!`, this survives a closed standard error.
pub fn tell(kind: &str, message: &str) {
    writeln!(
        std::io::stderr(),
        "profhint: {kind}: {}",
        printable(message)
    )
    .ok();
}

/// In columns, unless output goes to a file or a pipe and `COLUMNS` is not set.
pub fn terminal_width() -> Option<usize> {
    let measured = std::io::stdout()
        .is_terminal()
        .then(|| console::Term::stdout().size_checked())
        .flatten();
    measured
        .map(|(_, columns)| columns.into())
        .or_else(|| std::env::var("COLUMNS").ok()?.parse().ok())
}
