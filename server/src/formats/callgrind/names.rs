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

impl<T: Copy> Ids<T> {
    /// What a row's value stands for, or `None` for an id that was never defined.
    #[inline]
    pub fn resolve(&mut self, value: &[u8], define: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let value = value.trim_ascii_start();
        let Some((id, rest)) = split_id(value) else {
            return Some(define(value.trim_ascii_end()));
        };
        let name = rest.trim_ascii();
        if name.is_empty() {
            let known =
                if id < DENSE { self.dense.get(id as usize).copied().flatten() } else { self.sparse.get(&id).copied() };
            // `(7) `, with its space, defines an empty name.
            if known.is_some() || !rest.starts_with(b" ") {
                return known;
            }
        }
        let defined = define(name);
        if id < DENSE {
            self.dense.resize(self.dense.len().max(id as usize + 1), None);
            self.dense[id as usize] = Some(defined);
        } else {
            self.sparse.insert(id, defined);
        }
        Some(defined)
    }
}

fn split_id(value: &[u8]) -> Option<(u64, &[u8])> {
    let rest = value.strip_prefix(b"(")?;
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let id = digits.iter().fold(0u64, |id, digit| id.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    Some((id, rest.strip_prefix(b")").filter(|_| !digits.is_empty())?))
}
