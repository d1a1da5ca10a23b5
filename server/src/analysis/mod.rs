//! From `Placed` to figures: self, own and total by any grouping, trees, change, ranking, the gate.

mod activity;
mod addresses;
mod aligned;
mod baseline;
mod change;
mod costs;
mod coverage;
mod edges;
mod estimate;
mod figures;
mod formulas;
mod functions;
mod gate;
mod graph;
mod groups;
mod narrow;
mod noise;
mod parts;
mod rates;
mod repeats;
mod rows;
mod selected;
mod selection;
mod tree;
mod unfold;
pub mod view;
mod waits;

pub use activity::{Busy, activity};
pub use addresses::AddressCosts;
pub use aligned::{AlignedFrame, Of};
pub use baseline::baseline_selection;
pub use change::{Change, Changed};
pub use costs::Costs;
pub use coverage::Coverage;
pub use edges::{Edge, Link, edges, self_costs};
pub use estimate::{Estimate, Verdict, at_rest, typical};
pub use figures::{Figures, share};
pub use formulas::{named_sums, select, terms_of};
pub use functions::{Functions, NamedFunction, StableId};
pub use gate::Growth;
pub use groups::{Analysis, Comparison, Group};
pub use narrow::{Filter, Narrowing, Pattern, TimeRange};
pub use noise::{ASSUMED_MAX_DRIFT, Noise};
pub use parts::parts;
pub use rates::{IPC, Rate};
pub use rows::{By, Row, Rows};
pub use selection::{Selection, ValueTitles, find_metric, label_names, label_values};
pub use tree::{CallTree, Cut, Direction, Extent, Libraries, Listed, TreeRow};
pub use unfold::Unfolded;
pub use waits::{Waits, waits, with_idle};

#[cfg(test)]
mod tests;
