//! Finds functions by the name that a user types.

use crate::languages::Symbol;

/// Which names are this one; else this one less parameters or outer scopes; else hold it. Empty if
/// none does.
pub fn find_named<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Vec<bool> {
    let sought = Symbol::parse(wanted);
    let is_sought = |symbol: Symbol| {
        !symbol.base.is_empty()
            && symbol.base == sought.base
            && symbol.scopes.ends_with(&sought.scopes)
    };
    let is_short_for = |name: &str| name.contains(&sought.base) && is_sought(Symbol::parse(name));
    let tests: [&dyn Fn(&str) -> bool; 3] = [&|name| name == wanted, &is_short_for, &|name| {
        name.contains(wanted)
    }];
    let mut found = tests
        .iter()
        .map(|test| Vec::from_iter(names.clone().map(test)));
    found
        .find(|found| found.contains(&true))
        .unwrap_or_default()
}
