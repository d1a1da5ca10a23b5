//! A named piece of code.

use std::ops::Range;
use std::sync::Arc;

/// One for each of some addresses.
pub type Symbols = Vec<Option<Arc<Symbol>>>;

pub struct Symbol {
    /// As the table has it, so perhaps mangled.
    pub name: String,
    /// They start with it, and may end before it does.
    pub addresses: Range<u64>,
}
