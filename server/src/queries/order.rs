//! Sorts the rows of a table.

use rayon::slice::ParallelSliceMut;

use crate::analysis::{Row, Rows};
use crate::model::Interner;

/// The indexes of rows: costliest first, then by name, file and line.
pub fn order(rows: &Rows, costs_of: impl Fn(&Row) -> [i64; 3]) -> Vec<usize> {
    let mut texts = Interner::<usize, _>::default();
    let mut last = None;
    // Two plain numbers compare much faster than a tuple of six.
    let mut keys = Vec::new();
    for (index, row) in rows.indexed() {
        let text = last.filter(|&text| texts[text] == (row.name, row.file));
        let text = *last.insert(text.unwrap_or_else(|| texts.intern((row.name, row.file))));
        let [first, second, third] = costs_of(&row).map(|cost| u128::from(i64::MAX.abs_diff(cost)));
        keys.push((
            first << 64 | second,
            third << 64 | u128::from(row.line.unwrap_or(0)),
            index,
            text,
        ));
    }
    let ranks = texts.ranks();
    keys.iter_mut()
        .for_each(|(_, low, _, text)| *low |= u128::from(ranks[*text]) << 32);
    keys.par_sort_unstable();
    keys.into_iter().map(|(_, _, index, _)| index).collect()
}
