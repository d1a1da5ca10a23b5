//! Which of a file's functions and macros name one another, and so may be inlined into one another.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::languages::{Definition, identifiers};
use crate::model::Interner;

/// The mentions of at most this many definitions are followed.
const REACH: usize = 256;

/// The names in each definition of one file, found when first asked for.
#[derive(Debug)]
pub struct Mentions {
    names: Interner<usize, String>,
    /// By name: the definitions that have it.
    named: Vec<Vec<usize>>,
    /// By definition: the names in its text.
    direct: Vec<OnceLock<Vec<usize>>>,
}

impl Mentions {
    pub fn new(definitions: &[Definition]) -> Self {
        let (mut names, mut named) = (Interner::<usize, _>::default(), Vec::<Vec<usize>>::new());
        for (index, definition) in definitions.iter().enumerate() {
            let name = names.intern(definition.name.clone());
            named.resize_with(names.count(), Vec::new);
            named[name].push(index);
        }
        Self {
            names,
            named,
            direct: vec![OnceLock::new(); definitions.len()],
        }
    }

    /// A definition and those that it names, directly or through others. `source` gives the text of
    /// one.
    pub fn reached_from<'a>(&self, start: usize, source: impl Fn(usize) -> &'a str) -> Vec<usize> {
        let (mut reached, mut seen) = (vec![start], FxHashSet::default());
        for next in 0..REACH {
            let Some(&definition) = reached.get(next) else {
                break;
            };
            let names = self.direct[definition].get_or_init(|| self.names_in(source(definition)));
            let named = names
                .iter()
                .filter(|&&name| seen.insert(name))
                .flat_map(|&name| &self.named[name]);
            reached.extend(named.filter(|&&other| other != start));
        }
        reached
    }

    fn names_in(&self, source: &str) -> Vec<usize> {
        let mut names: Vec<_> = identifiers(source)
            .filter_map(|(_, word)| self.names.find(word))
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
