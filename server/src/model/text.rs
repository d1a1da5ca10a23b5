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
    /// When first seen, the file was older than the binary that ran.
    Built,
    /// `record` took it as the program started, or when first seen it had not been written since.
    FirstRead,
    /// When first seen, the file had been written after its binary was built.
    NewerThanBinary,
    /// When first seen, the file was newer than the recording. There is nothing better.
    Assumed,
}

impl TextOrigin {
    /// Whether the text may differ from the one that ran.
    pub fn is_doubted(self) -> bool {
        matches!(self, Self::NewerThanBinary | Self::Assumed)
    }
}
