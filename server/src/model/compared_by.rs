//! How a baseline was made fit for a run that did other work.

use serde::Serialize;

/// What the two sides of a comparison have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ComparedBy {
    /// Their work was the same, so costs are as recorded.
    #[default]
    Total,
    /// The baseline is scaled to the profile's work.
    Work,
    /// The baseline is scaled to the profile's total.
    Share,
}

impl ComparedBy {
    /// To follow a comparison's verdict, unless there is nothing to say.
    pub fn in_words(self) -> Option<&'static str> {
        match self {
            Self::Total => None,
            Self::Work => Some("for the same work"),
            Self::Share => Some("by share"),
        }
    }
}
