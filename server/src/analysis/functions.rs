//! The functions that the user sees: one for each definition, with an id and a label.
//!
//! A profile has a function for each instantiation and each clone of a definition. Those are its
//! *variants* here. Filters, zoom and selection must survive a reload, an edit and the next run, so
//! an id is a hash of what the source calls the definition, and not a position in any table.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::aligned::Of;
use super::groups::Analysis;
use crate::model::paths::base_name;
use crate::model::{FileId, FunctionId, Interner, MappedBy, Placed};

/// Lua prints a number with 14 digits, and an id must come back from a plugin as it was.
const ID_RANGE: u64 = 100_000_000_000_000;

/// Identifies a function in any run of the same source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StableId(u64);

impl StableId {
    pub fn of(placed: &Placed, id: FunctionId) -> Self {
        Self::in_file(placed, id, &placed[placed[id].file].name)
    }

    /// Its id, and those that it had before its file was renamed.
    pub(super) fn under_any_file_name(
        placed: &Placed,
        id: FunctionId,
    ) -> impl Iterator<Item = Self> {
        let recorded = placed
            .source(placed[id].file)
            .into_iter()
            .flat_map(|source| &source.recorded_as);
        let former = recorded.filter_map(move |(_, by)| match by {
            MappedBy::Renamed(name) => Some(Self::in_file(placed, id, name)),
            _ => None,
        });
        [Self::of(placed, id)].into_iter().chain(former)
    }

    fn in_file(placed: &Placed, id: FunctionId, file: &str) -> Self {
        let function = &placed[id];
        let (name, discriminator) = match function.definition {
            Some(defined) => (&*placed.names[defined.qualified], defined.discriminator),
            None => (placed.name(id), function.line.into()),
        };
        // One definition may be compiled into several modules.
        let module = match function.definition {
            Some(_) => "",
            None => base_name(&placed.names[function.module]),
        };
        let text = [file, name, module].join("\0");
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), discriminator) % ID_RANGE)
    }
}

/// One definition with all its variants, or a function for which no definition was found.
pub struct NamedFunction {
    pub id: StableId,
    /// Its recorded name. Several variants are named after their definition, and a name that
    /// another function has too gains its class.
    pub label: String,
    /// The label as people read it: a method always has its class.
    pub title: String,
    /// Its file or module, if even the label is another function's too.
    pub qualifier: Option<String>,
    /// Costliest first, each with its total.
    pub variants: Vec<(Of<FunctionId>, i64)>,
}

impl NamedFunction {
    /// The variant that stands for all of them.
    pub fn costliest(&self) -> Of<FunctionId> {
        self.variants[0].0
    }
}

/// Every function of a profile and its baseline, by index.
pub struct Functions {
    all: Vec<NamedFunction>,
    by_variant: FxHashMap<Of<FunctionId>, usize>,
}

/// What makes variants one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// The line of the lens, which closures may share.
    Defined(FileId, u32),
    /// A definition that only the baseline ran.
    Former(StableId),
    Alone(Of<FunctionId>),
}

impl Functions {
    pub fn new(analysis: &Analysis) -> Self {
        let mut keys = Interner::<usize, Key>::default();
        let mut key_of_definition = FxHashMap::default();
        let mut by_variant = FxHashMap::default();
        let mut variants: Vec<Vec<_>> = Vec::new();
        // The profile's functions come before those of the baseline.
        for variant in analysis.group(|frame| Some(frame.function)).0.iter() {
            let (placed, id) = analysis.locate(variant.key);
            let function = &placed[id];
            let named = placed.defined_name(id).map(|_| StableId::of(placed, id));
            let key = match (variant.key, named) {
                (Of::Current(_), _) if function.extent.is_some() => {
                    Key::Defined(function.file, function.line)
                }
                (Of::Baseline(_), Some(id)) => {
                    *key_of_definition.get(&id).unwrap_or(&Key::Former(id))
                }
                _ => Key::Alone(variant.key),
            };
            key_of_definition.extend(named.map(|id| (id, key)));
            let index = keys.intern(key);
            variants.resize_with(keys.count(), Vec::new);
            variants[index].push((variant.key, variant.now.total));
            by_variant.insert(variant.key, index);
        }
        let mut all = Vec::from_iter(variants.into_iter().map(|all| named(all, analysis)));
        for function in namesakes(&mut all) {
            let (placed, id) = analysis.locate(function.costliest());
            if let Some(name) = placed
                .defined_name(id)
                .filter(|name| name.ends_with(&function.label))
            {
                function.label = name.to_owned();
            }
        }
        for function in &mut all {
            let (placed, id) = analysis.locate(function.costliest());
            let has_class = |name: &&str| {
                let scope = name.strip_suffix(&function.label);
                scope.is_some_and(|scope| scope.ends_with(['.', ':']))
            };
            let with_class = placed.defined_name(id).filter(has_class);
            function.title = with_class.unwrap_or(&function.label).to_owned();
        }
        for detail in 0..3 {
            for function in namesakes(&mut all) {
                let (placed, id) = analysis.locate(function.costliest());
                function.qualifier = qualifier(placed, id, detail);
            }
        }
        Self { all, by_variant }
    }

    pub fn all(&self) -> &[NamedFunction] {
        &self.all
    }

    pub fn index_of(&self, variant: Of<FunctionId>) -> usize {
        self.by_variant[&variant]
    }

    pub fn find(&self, id: StableId) -> Option<usize> {
        self.all.iter().position(|function| function.id == id)
    }
}

impl std::ops::Index<usize> for Functions {
    type Output = NamedFunction;

    fn index(&self, index: usize) -> &NamedFunction {
        &self.all[index]
    }
}

fn named(mut variants: Vec<(Of<FunctionId>, i64)>, analysis: &Analysis) -> NamedFunction {
    variants.sort_by_key(|&(_, total)| Reverse(total));
    let located = || {
        variants
            .iter()
            .map(|&(variant, _)| analysis.locate(variant))
    };
    let (placed, first) = analysis.locate(variants[0].0);
    let is_sum = located().any(|(other, id)| other.label(id) != placed.label(first));
    let defined = placed.defined_name(first).filter(|_| is_sum);
    let ids = located().map(|(placed, id)| StableId::of(placed, id));
    NamedFunction {
        id: ids.fold(StableId(u64::MAX), StableId::min),
        label: defined.unwrap_or(placed.label(first)).to_owned(),
        title: String::new(),
        qualifier: None,
        variants,
    }
}

/// Where a function is: by the name of its file or module, then with its folder, then in full.
fn qualifier(placed: &Placed, id: FunctionId, detail: usize) -> Option<String> {
    let function = &placed[id];
    let places = [
        &*placed[function.file].name,
        &*placed.names[function.module],
    ];
    let place = places.into_iter().find(|place| !place.is_empty())?;
    let folder = place.rmatch_indices(['/', '\\']).nth(1);
    Some(match detail {
        0 => base_name(place).to_owned(),
        1 => place[folder.map_or(0, |(at, _)| at + 1)..].to_owned(),
        _ if function.line == 0 => place.to_owned(),
        _ => format!("{place}:{}", function.line),
    })
}

/// The functions that a reader could not tell from some other.
fn namesakes(all: &mut [NamedFunction]) -> impl Iterator<Item = &mut NamedFunction> {
    let look =
        |function: &NamedFunction| FxBuildHasher.hash_one((&function.label, &function.qualifier));
    let mut counts = FxHashMap::<u64, usize>::default();
    for function in &*all {
        *counts.entry(look(function)).or_default() += 1;
    }
    all.iter_mut()
        .filter(move |function| counts[&look(function)] > 1)
}
