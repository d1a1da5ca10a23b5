//! Name compression: `(7) name` defines an id, and `(7)` uses it.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use super::numbers::{after_indent, digits};
use crate::model::Id;

/// Ids below this index a vector. Larger ones go in a map, so that one huge id costs nothing.
const DENSE: u64 = 1 << 21;

/// What each id stands for, plus one. Ids come in no order, so a wider entry means more cache
/// misses.
#[derive(Default)]
pub struct Ids {
    dense: Vec<Option<NonZeroU32>>,
    sparse: FxHashMap<u64, Option<NonZeroU32>>,
}

/// The row that a value is in.
pub struct Row {
    /// A value comes with this many bytes that follow its row, since a short text is slower to
    /// scan.
    pub beyond: usize,
    /// Cleared by an id that was never defined.
    pub is_defined: bool,
}

impl Ids {
    /// What a row's value stands for.
    #[inline(always)]
    pub fn resolve<T: Id>(
        &mut self,
        value: &[u8],
        row: &mut Row,
        define: impl FnOnce(&[u8]) -> T,
    ) -> T {
        let Some((id, rest)) = split_id(after_indent(value)) else {
            return define(value[..value.len() - row.beyond].trim_ascii());
        };
        let rest = &rest[..rest.len() - row.beyond];
        let name = rest.trim_ascii();
        if name.is_empty() {
            let known = if id < DENSE {
                self.dense.get(id as usize)
            } else {
                self.sparse.get(&id)
            }
            .copied()
            .flatten();
            // `(7) `, with its space, defines an empty name.
            if known.is_some() || !rest.starts_with(b" ") {
                row.is_defined = known.is_some();
                return T::new(known.map_or(0, |known| known.get() as usize - 1));
            }
        }
        let defined = define(name);
        *self.entry(id) = NonZeroU32::new(defined.index() as u32 + 1);
        defined
    }

    fn entry(&mut self, id: u64) -> &mut Option<NonZeroU32> {
        if id >= DENSE {
            return self.sparse.entry(id).or_default();
        }
        self.dense
            .resize(self.dense.len().max(id as usize + 1), None);
        &mut self.dense[id as usize]
    }
}

#[inline(always)]
fn split_id(value: &[u8]) -> Option<(u64, &[u8])> {
    let (id, rest) = digits(
        value
            .strip_prefix(b"(")
            .filter(|rest| !rest.starts_with(b")"))?,
    );
    Some((id, rest.strip_prefix(b")")?))
}
