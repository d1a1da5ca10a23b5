//! Name compression: `(7) name` defines an id, and `(7)` uses it.

use rustc_hash::FxHashMap;

/// Ids below this index a vector. Larger ones go in a map, so that one huge id costs nothing.
const DENSE: u64 = 1 << 21;

pub struct Ids<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u64, T>,
}

impl<T> Default for Ids<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default() }
    }
}

impl<T: Copy + Default> Ids<T> {
    /// What a row's value stands for. An id that was never defined clears `is_defined`.
    #[inline(always)]
    pub fn resolve(&mut self, value: &[u8], is_defined: &mut bool, define: impl FnOnce(&[u8]) -> T) -> T {
        let value = value.trim_ascii_start();
        let Some((id, rest)) = split_id(value) else {
            return define(value.trim_ascii_end());
        };
        let name = rest.trim_ascii();
        if name.is_empty() {
            let known =
                if id < DENSE { self.dense.get(id as usize).copied().flatten() } else { self.sparse.get(&id).copied() };
            // `(7) `, with its space, defines an empty name.
            if known.is_some() || !rest.starts_with(b" ") {
                *is_defined = known.is_some();
                return known.unwrap_or_default();
            }
        }
        let defined = define(name);
        if id < DENSE {
            self.dense.resize(self.dense.len().max(id as usize + 1), None);
            self.dense[id as usize] = Some(defined);
        } else {
            self.sparse.insert(id, defined);
        }
        defined
    }
}

#[inline(always)]
fn split_id(value: &[u8]) -> Option<(u64, &[u8])> {
    let (mut id, mut rest) = (0u64, value.strip_prefix(b"(").filter(|rest| !rest.starts_with(b")"))?);
    while let [digit @ b'0'..=b'9', tail @ ..] = rest {
        (id, rest) = (id.wrapping_mul(10).wrapping_add((digit - b'0').into()), tail);
    }
    Some((id, rest.strip_prefix(b")")?))
}
