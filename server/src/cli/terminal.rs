//! Standard error, and the width of the screen.

use std::io::{IsTerminal, Write};

use crate::model::{Diagnostic, Severity};
use crate::render::text::printable;

/// In columns, where there is no terminal.
pub const DEFAULT_WIDTH: usize = 100;
/// The exit status of `--fail-above`.
pub const GATE_FAILED: u8 = 3;

/// Unlike `eprintln!`, this survives a closed standard error.
pub fn tell(kind: &str, message: &str) {
    writeln!(
        std::io::stderr(),
        "profhint: {kind}: {}",
        printable(message)
    )
    .ok();
}

pub fn report(diagnostic: &Diagnostic) {
    let kind = match diagnostic.severity {
        Severity::Advice | Severity::Note => "note",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    tell(kind, &diagnostic.to_string());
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
