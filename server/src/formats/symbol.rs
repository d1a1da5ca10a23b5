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

/// Neighbours that are in one symbol share it.
pub fn each(addresses: &[u64], look_up: impl Fn(u64) -> Option<Symbol>) -> Symbols {
    let mut last = None::<Arc<Symbol>>;
    let symbol = |address: &u64| {
        last.take_if(|symbol| !symbol.addresses.contains(address));
        last = last.take().or_else(|| look_up(*address).map(Arc::new));
        last.clone()
    };
    addresses.iter().map(symbol).collect()
}
