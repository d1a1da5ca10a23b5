//! The call tree, which is also the flame graph's data.

use anyhow::{Result, ensure};

use super::breakdown::Breakdown;
use super::names::find_named;
use crate::analysis::{CallTree, Change, Cut, Direction, Extent, Libraries, Listed, TreeRow};
use crate::model::FunctionKind;

/// The function that a tree starts from.
#[derive(Clone, Copy)]
pub enum Root<'a> {
    /// By its index among the snapshot's functions.
    Function(usize),
    /// Each that this name stands for.
    Named(&'a str),
}

/// Which tree is wanted.
pub struct TreeShape<'a> {
    /// Without one, a tree of callees starts from the outermost frames, and one of callers from
    /// the self costs.
    pub root: Option<Root<'a>>,
    pub direction: Direction,
    pub libraries: Libraries,
    /// It has the baseline's paths too, if there is one.
    pub is_compared: bool,
    /// Branches under this percentage of the tree are left out.
    pub min_share: f64,
    pub levels: Option<usize>,
}

/// The key of a row is an index among the snapshot's functions.
pub struct Tree {
    /// In reading order, heaviest first.
    pub rows: Vec<TreeRow>,
    pub cut: Option<Cut>,
    /// The paths are split in proportion from a call graph.
    pub is_estimated: bool,
    /// Some frame of a library is left out.
    pub is_folded: bool,
}

impl Breakdown<'_> {
    /// Fails if no function has the name of its root.
    pub fn tree(&self, shape: &TreeShape) -> Result<Tree> {
        let roots = shape.root.map(|root| self.roots(root)).transpose()?;
        // Whoever starts from a library's function wants to see inside that library.
        let libraries = match &roots {
            Some(roots) if !roots.iter().any(|&root| self.is_own(root)) => Libraries::Shown,
            _ => shape.libraries,
        };
        let is_compared = shape.is_compared && self.snapshot.baseline.is_some();
        let built;
        let tree = match self.snapshot.derived.view.get() {
            Some(view) if libraries == Libraries::Folded && !is_compared => &view.tree,
            _ => {
                built = CallTree::of(self.analysis(), self.functions(), libraries, is_compared);
                &built
            }
        };
        let is_root = roots.map(|roots| move |function| roots.binary_search(&function).is_ok());
        let Listed { rows, cut } = tree.rows(&Extent {
            direction: shape.direction,
            focus: is_root.as_ref().map(|test| test as _),
            min_share: shape.min_share,
            levels: shape.levels,
        });
        Ok(Tree {
            rows,
            cut,
            is_estimated: tree.estimated,
            is_folded: tree.is_folded,
        })
    }

    /// In ascending order.
    fn roots(&self, root: Root) -> Result<Vec<usize>> {
        let name = match root {
            Root::Function(function) => return Ok(vec![function]),
            Root::Named(name) => name,
        };
        let mut names = Vec::new();
        for (index, function) in self.functions().all().iter().enumerate() {
            for &(variant, _) in &function.variants {
                let (placed, id) = self.snapshot.locate(variant);
                names.extend(placed.spellings(id).map(|name| (index, name)));
            }
        }
        let found = find_named(names.iter().map(|&(_, name)| name), name);
        ensure!(
            !found.is_empty(),
            "the profile has no function `{name}`; `profhint table` lists them"
        );
        let named = names.iter().zip(found).filter(|&(_, is_named)| is_named);
        Ok(named.map(|(&(index, _), _)| index).collect())
    }

    /// Whether the user wrote a function.
    pub fn is_own(&self, function: usize) -> bool {
        let (placed, id) = self.snapshot.locate(self.functions()[function].costliest());
        placed.is_own_file(placed[id].file) && placed[id].kind != FunctionKind::Generated
    }

    /// Of a row of a compared tree.
    pub fn change_of(&self, row: &TreeRow) -> Change {
        Change {
            now: row.total,
            before: row.before,
            is_significant: self
                .analysis()
                .noise
                .is_exceeded(row.total, row.before, 0.0),
        }
    }
}

impl Tree {
    /// Keeps the heaviest `count` rows of the first `levels`. Of equal rows the shallower stay.
    pub fn cut_to(&mut self, count: usize, levels: usize) {
        if self.rows.extract_if(.., |row| row.depth >= levels).count() > 0 {
            self.cut = Some(Cut::Levels(levels));
        }
        if self.rows.len() <= count {
            return;
        }
        // No row may outrank its parent, or it could be kept without it.
        let mut above: Vec<u64> = Vec::new();
        let mut ranks = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            above.truncate(row.depth);
            let weight = row
                .total
                .unsigned_abs()
                .saturating_add(row.before.unsigned_abs());
            let weight = above.last().map_or(weight, |&parent| weight.min(parent));
            above.push(weight);
            ranks.push((std::cmp::Reverse(weight), row.depth, index));
        }
        let first_dropped = *ranks.clone().select_nth_unstable(count).1;
        let mut ranks = ranks.into_iter();
        self.rows.retain(|_| ranks.next() < Some(first_dropped));
        self.cut = Some(Cut::Rows(count));
    }
}
