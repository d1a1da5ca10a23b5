//! Ids and frames that mean the same in a profile and in its baseline.

use crate::model::{FileId, FunctionId, Placed};

/// An id in the current profile, or in the baseline for something that only the baseline has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Of<T> {
    Current(T),
    Baseline(T),
}

impl<T> Of<T> {
    /// The profile that the id belongs to, and the id.
    pub fn pick<'a>(self, current: &'a Placed, baseline: &'a Placed) -> (&'a Placed, T) {
        match self {
            Self::Current(id) => (current, id),
            Self::Baseline(id) => (baseline, id),
        }
    }
}

/// A frame of either profile, in the current one's terms wherever it has them.
#[derive(Clone, Copy)]
pub struct AlignedFrame<'a> {
    pub function: Of<FunctionId>,
    pub file: Of<FileId>,
    /// 0 where unknown, and `None` for a line of the baseline that is gone.
    pub line: Option<u32>,
    pub module: &'a str,
    pub is_misplaced: bool,
}
