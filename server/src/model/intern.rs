//! Store a value once and pass it around as a small typed id.

use std::hash::{BuildHasher, BuildHasherDefault, Hash};
use std::marker::PhantomData;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// The hash for keys that have no order worth keeping.
pub type Scattered = BuildHasherDefault<FxHasher>;

#[inline]
fn hash_of<S: BuildHasher + Default>(key: &(impl Hash + ?Sized)) -> u64 {
    S::default().hash_one(key)
}

/// An index into one table.
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an id type, so that an id cannot index the wrong table.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $crate::model::Id for $name {
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id;

impl Id for usize {
    fn new(index: usize) -> Self {
        index
    }

    fn index(self) -> usize {
        self
    }
}

/// Distinct values in order of first use. Half the size of an `IndexSet` for small keys, which
/// matters with millions of stack nodes.
#[derive(Clone, Debug)]
pub struct Interner<I, K, S = Scattered> {
    keys: Vec<K>,
    slots: HashTable<u32>,
    types: PhantomData<(I, S)>,
}

impl<I, K, S> Default for Interner<I, K, S> {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            slots: HashTable::new(),
            types: PhantomData,
        }
    }
}

impl<I: Id, K: Hash + Eq, S: BuildHasher + Default> Interner<I, K, S> {
    /// An interner whose default id stands for `first`.
    pub fn starting_with(first: K) -> Self {
        let mut interner = Self::default();
        interner.intern(first);
        interner
    }

    #[inline]
    pub fn intern(&mut self, key: K) -> I {
        let hash = hash_of::<S>(&key);
        match self
            .slots
            .find(hash, |&slot| self.keys[slot as usize] == key)
        {
            Some(&slot) => I::new(slot as usize),
            None => self.push(hash, key),
        }
    }

    pub fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<I>
    where
        K: std::borrow::Borrow<Q>,
    {
        let same = |&slot: &u32| self.keys[slot as usize].borrow() == key;
        self.slots
            .find(hash_of::<S>(key), same)
            .map(|&slot| I::new(slot as usize))
    }

    /// Gives an id to a key that is never looked up.
    #[inline]
    pub fn append(&mut self, key: K) -> I {
        self.keys.push(key);
        I::new(self.keys.len() - 1)
    }

    fn push(&mut self, hash: u64, key: K) -> I {
        let index = self.keys.len();
        self.keys.push(key);
        let keys = &self.keys;
        self.slots.insert_unique(hash, index as u32, |&slot| {
            hash_of::<S>(&keys[slot as usize])
        });
        I::new(index)
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.slots.clear();
    }

    pub fn reserve(&mut self, more: usize) {
        self.keys.reserve(more);
        let keys = &self.keys;
        self.slots
            .reserve(more, |&slot| hash_of::<S>(&keys[slot as usize]));
    }

    /// By id: the key's place in sorted order, which is cheaper to compare than the key.
    pub fn ranks(&self) -> Vec<u32>
    where
        K: Ord,
    {
        let mut order: Vec<_> = self.keys.iter().zip(0..).collect();
        order.sort_unstable();
        let mut ranks = vec![0; order.len()];
        (0..)
            .zip(order)
            .for_each(|(rank, (_, index))| ranks[index] = rank);
        ranks
    }

    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &K)> {
        self.keys
            .iter()
            .enumerate()
            .map(|(index, key)| (I::new(index), key))
    }
}

impl<I: Id, K, S> Index<I> for Interner<I, K, S> {
    type Output = K;

    fn index(&self, id: I) -> &K {
        &self.keys[id.index()]
    }
}

id! {
    /// A function name, path or module. The default is the empty name, which means unknown.
    Name
}

/// What is shown for a function, file or label that has no name.
pub const UNKNOWN: &str = "[unknown]";

impl Name {
    pub const UNKNOWN: Self = Self(0);
}

/// Every function name, path and module of a profile, each stored once.
pub type Names = Interner<Name, Box<str>>;

impl Names {
    pub fn name(&mut self, text: &str) -> Name {
        if self.keys.is_empty() {
            self.intern("".into());
        }
        self.find(text).unwrap_or_else(|| self.intern(text.into()))
    }
}
