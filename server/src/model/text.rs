//! The source text that a recording's line numbers refer to.

/// One file's text as it was profiled, as far as can be known.
#[derive(Debug, PartialEq, Eq)]
pub struct ProfiledText {
    pub content: String,
    pub origin: TextOrigin,
}

/// Why a text is taken to be the one that was profiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextOrigin {
    /// It is the file at the recording's commit.
    Commit,
    /// When first seen, the file had not been written since the recording.
    FirstRead,
    /// When first seen, the file was newer than the recording. There is nothing better.
    Assumed,
}
