//! What a row of costs belongs to: a call stack, or a position or a call in a call graph.

use super::intern::id;
use super::stacks::StackId;

id! {
    /// A set of labels, such as a thread and its process. The default is the empty set.
    LabelsId
}

/// The samples that share a call stack and a set of labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub stack: StackId,
    pub labels: LabelsId,
}

/// A position in a call graph. `At` is a recorded frame, or its inline chain once placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site<At> {
    pub at: At,
    /// The function is on the call stack already, as valgrind's `'2` says.
    pub nested: bool,
    pub labels: LabelsId,
}

/// The calls from one site to one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call<At, To> {
    pub site: Site<At>,
    pub callee: To,
    pub callee_nested: bool,
}

/// The value that a set of labels has for a key.
pub fn label_in<'a>(set: &'a [(String, String)], key: &str) -> Option<&'a str> {
    Some(&set.iter().find(|(own, _)| own == key)?.1)
}
