//! What a format's reader writes into.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;
use std::time::SystemTime;

use crate::binaries::Binaries;
use crate::model::{Code, Diagnostic, Recorded};

/// A damaged file could otherwise raise one for each row.
pub const MAX_WARNINGS: usize = 100;

/// What the user asks of the readers.
#[derive(Clone, Default)]
pub struct ReadOptions {
    /// Columns to keep as labels, in a format that has more of them than can all be kept.
    pub groups: Vec<String>,
    /// How many threads may read a file, if not one a core.
    pub threads: Option<usize>,
    /// A recording of bare addresses needs the binaries that ran. Without them, no other file is
    /// opened and no program is run.
    pub binaries: Option<Arc<Binaries<'static>>>,
}

/// The profile so far, and the faults of the file that is being read.
#[derive(Default)]
pub(super) struct Builder {
    pub profile: Recorded,
    pub options: ReadOptions,
    /// The name of the current file, for warnings.
    pub file: String,
    pub skipped: Skipped,
    /// A hash of each file that a reader opened itself, and so did not take whole from its stream.
    pub unstreamed: Vec<u64>,
    /// A hash of the costs of each file whose bytes may change while its costs do not.
    pub identities: Vec<u64>,
    /// When each file was recorded, where it says so and may have been written to since.
    pub dates: Vec<SystemTime>,
    /// What formats keep from one file to the next, one value of each type.
    pending: Vec<Box<dyn Any + Send>>,
}

/// The damaged rows of the current file.
#[derive(Default)]
pub(super) struct Skipped {
    pub count: u64,
    /// The line and the cause.
    pub first: Option<(u64, &'static str)>,
    pub last: u64,
}

impl Skipped {
    pub fn add(&mut self, line: u64, cause: &'static str) {
        self.count += 1;
        self.last = line;
        self.first.get_or_insert((line, cause));
    }
}

impl Builder {
    pub fn warn(&mut self, warning: impl Display) {
        self.report(Code::FlawedProfile.warning(warning));
    }

    /// Adds a diagnostic about the current file.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        diagnostic.message = format!("{}: {}", self.file, diagnostic.message);
        let diagnostic = diagnostic.at(&self.file, None);
        let all = &mut self.profile.about.diagnostics;
        if all.len() == MAX_WARNINGS {
            all.push(
                Code::Limit.warning(format!("only the first {MAX_WARNINGS} warnings are listed")),
            );
        } else if all.len() < MAX_WARNINGS && !all.contains(&diagnostic) {
            all.push(diagnostic);
        }
    }

    /// Notes a row that was left out. All those of a file make one warning.
    pub fn damaged(&mut self, line: u64, cause: &'static str) {
        self.skipped.add(line, cause);
    }

    /// Notes how many single values could not be used.
    pub fn lost_values(&mut self, count: u64) {
        let values = if count == 1 { "value is" } else { "values are" };
        if count > 0 {
            self.warn(format!(
                "{count} {values} missing or out of range, and taken as unknown"
            ));
        }
    }

    /// Notes that the file ends early, and the sign of it.
    pub fn cut_short(&mut self, sign: &str) {
        self.profile.about.cut_short = true;
        self.report(Code::CutShort.warning(format!(
            "the file is cut short ({sign}); the figures cover only what is whole"
        )));
    }

    /// Holds a value for a later file, or for the format's `finish`.
    pub fn keep<T: Any + Send>(&mut self, value: T) {
        self.pending.push(Box::new(value));
    }

    /// Takes back what `keep` was given, if anything.
    pub fn take_kept<T: Any + Default>(&mut self) -> T {
        let kept = self.pending.extract_if(.., |value| value.is::<T>()).next();
        kept.and_then(|value| value.downcast().ok())
            .map_or_else(T::default, |value| *value)
    }
}
