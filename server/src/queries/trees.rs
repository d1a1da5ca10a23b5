//! The call tree, which is also the flame graph's data.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::query::{Location, Query};
use crate::analysis::{Change, Direction, Extent, Libraries, Listed, TreeRow};
use crate::languages::language_of;
use crate::model::paths::normalise;
use crate::model::{FileId, Id, cancel};
use crate::render::text::marked;

/// No editor shows more of a deep recursion to any purpose.
const MAX_LEVELS: usize = 500;

/// Which tree is wanted.
pub struct Shape {
    /// It starts from this function, or else from the roots.
    pub root: Option<usize>,
    pub direction: Direction,
    pub libraries: Libraries,
    /// It has the baseline's paths too, if there is one.
    pub is_compared: bool,
    pub min_share: f64,
}

/// One row of the tree.
pub struct Branch {
    pub row: TreeRow,
    pub name: String,
    /// For a narrow place.
    pub label: String,
    /// The total as a share, and as that and a value.
    pub share: String,
    pub text: String,
    pub is_own: bool,
    pub location: Option<Location>,
    /// A file outside the workspace, which only a click may open.
    pub dependency: Option<Location>,
    /// With its ratio or `≈`.
    pub change: Option<(Change, String)>,
}

impl Query {
    /// The rows in reading order.
    pub fn tree(&self, shape: &Shape) -> Result<Listed<Branch>> {
        let (view, is_root) = (&self.view, |function| Some(function) == shape.root);
        let is_compared = shape.is_compared && view.baseline.is_some();
        let is_own = |function| {
            let (placed, id) = view.costliest_variant(function);
            placed.is_own_file(placed[id].file)
        };
        let libraries = shape
            .root
            .filter(|&root| !is_own(root))
            .map_or(shape.libraries, |_| Libraries::Shown);
        let other = (is_compared || libraries == Libraries::Shown)
            .then(|| view.tree_of(libraries, is_compared));
        let other = other.transpose()?;
        let tree = other.as_ref().unwrap_or(&view.tree);
        let Listed { mut rows, mut cut } = tree.rows(&Extent {
            direction: shape.direction,
            focus: shape.root.map(|_| &is_root as _),
            min_share: shape.min_share,
            levels: Some(MAX_LEVELS + 1),
        });
        if rows.extract_if(.., |row| row.depth == MAX_LEVELS).count() > 0 {
            cut = Some("cut at 500 levels");
        }
        let dependencies = self.dependencies(rows.iter().map(|row| row.key));
        let mut names = FxHashMap::default();
        let branch = |row: TreeRow| {
            cancel::check();
            let both = || (self.short_name(row.key), self.compact_name(row.key));
            let (name, label) = names.entry(row.key).or_insert_with(both).clone();
            let share = self.share(row.total, tree.estimated);
            let change = is_compared.then(|| {
                let (now, before) = (row.total, row.before);
                let is_significant = self.noise().is_exceeded(now, before, 0.0);
                let change = Change {
                    now,
                    before,
                    is_significant,
                };
                (
                    change,
                    marked(tree.estimated && is_significant, self.ratio(change)),
                )
            });
            Branch {
                name,
                label,
                text: format!("{share} · {}", self.value(row.total)),
                share,
                is_own: is_own(row.key),
                location: self.location(view.definition(row.key)),
                dependency: dependencies.get(&row.key).cloned(),
                change,
                row,
            }
        };
        let rows = rows.into_iter().map(branch).collect();
        Ok(Listed { rows, cut })
    }

    /// Where library functions are, if the profile names a source file that is on this machine.
    pub(super) fn dependencies(
        &self,
        functions: impl Iterator<Item = usize>,
    ) -> FxHashMap<usize, Location> {
        let placed = &self.view.placed;
        let mut places: FxHashMap<_, Option<_>> =
            functions.map(|function| (function, None)).collect();
        for (id, frame) in placed.frames.iter() {
            let function = &placed[frame.function];
            let at = match function.line {
                0 => (frame.file != function.file, frame.line, frame.file),
                line => (false, line, function.file),
            };
            let place = places.get_mut(&self.view.function_keys[id.index()]);
            if let Some(place) = place.filter(|_| at.1 > 0 && placed[at.2].unplaced.is_some()) {
                *place = Some(place.map_or(at, |known: (_, _, _)| known.min(at)));
            }
        }
        let locate = |(function, place): (usize, Option<(bool, u32, FileId)>)| {
            let (_, line, file) = place?;
            let name = normalise(&placed[file].name);
            let path = Path::new(&name);
            // Two slashes would make Windows ask another machine.
            let is_local = path.is_absolute() && !name.starts_with("//");
            let is_source = language_of(path).is_some() || name.contains("/include/");
            (is_local && is_source && path.is_file()).then(|| {
                (
                    function,
                    Location {
                        path: path.into(),
                        line,
                    },
                )
            })
        };
        places.into_iter().filter_map(locate).collect()
    }
}
