//! `perf-PID.map`, in which a runtime lists the code that it writes. Each row is `START SIZE NAME`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::binaries::{Symbol, Symbols};
use crate::formats::input::text;
use crate::formats::values;

/// Whether `python -X perf` wrote it.
pub fn is_pythons(path: &Path) -> bool {
    let mut start = [0; 32];
    let read = File::open(path).and_then(|mut map| map.read_exact(&mut start));
    read.is_ok() && text(&start).contains(" py::")
}

/// Memory is used again, so the last row for an address counts.
pub fn symbols(path: &Path, addresses: &[u64]) -> Option<Symbols> {
    let map = std::fs::read(path).ok()?;
    let map = text(&map);
    let mut left: BTreeMap<_, _> = addresses.iter().copied().zip(0..).collect();
    let mut symbols = vec![None; addresses.len()];
    let parse = |row| {
        let (start, rest) = str::trim(row).split_once([' ', '\t'])?;
        let (size, name) = rest.trim_start().split_once([' ', '\t'])?;
        let start = values::hex(start)?;
        Some((start..start.checked_add(values::hex(size)?)?, name))
    };
    for (range, name) in map.lines().rev().filter_map(parse) {
        let mut symbol = None;
        while let Some((&address, &index)) = left.range(range.clone()).next() {
            let new = || Symbol {
                name: name.trim_start().to_owned(),
                addresses: range.clone(),
            };
            symbols[index] = Some(Arc::clone(symbol.get_or_insert_with(|| new().into())));
            left.remove(&address);
        }
    }
    Some(symbols)
}
