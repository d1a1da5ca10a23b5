//! What is known of the code at an address.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The symbol, if any, at each of some addresses.
pub type Symbols = Vec<Option<Arc<Symbol>>>;

/// A named piece of code.
pub struct Symbol {
    /// As the table has it, so perhaps mangled.
    pub name: String,
    /// The range starts where the symbol does, and may end before it.
    pub addresses: Range<u64>,
}

/// One level of the inline chain at an address. What is not known is empty, or 0.
pub struct Level<'a> {
    /// Perhaps mangled.
    pub function: String,
    pub file: Cow<'a, str>,
    pub line: u32,
}

/// Looks each address up. Neighbouring addresses that are in one symbol share it.
pub fn symbols_at(addresses: &[u64], look_up: impl Fn(u64) -> Option<Symbol>) -> Symbols {
    let mut last = None::<Arc<Symbol>>;
    let symbol = |address: &u64| {
        last.take_if(|symbol| !symbol.addresses.contains(address));
        last = last.take().or_else(|| look_up(*address).map(Arc::new));
        last.clone()
    };
    addresses.iter().map(symbol).collect()
}
