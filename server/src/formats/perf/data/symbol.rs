//! A named piece of code.

use std::cmp::Reverse;
use std::ops::Range;

pub struct Symbol {
    /// As the table has it, so perhaps mangled.
    pub name: String,
    /// They start with it, and may end before it does.
    pub addresses: Range<u64>,
}

/// Least wanted first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Weak,
    Local,
    Global,
}

/// Of the names at one address, perf shows the one for which this is greatest, and so do we.
pub fn preference(binding: Binding, name: &str) -> impl Ord + use<> {
    let underscores = name.len() - name.trim_start_matches('_').len();
    (binding, Reverse(underscores), name.len())
}
