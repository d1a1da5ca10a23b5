//! What heap profilers measure.

use crate::model::Unit;

pub type Metric = (&'static str, Unit);

/// Over the whole run.
pub const ALLOCATED: Metric = ("allocated", Unit::Bytes);
pub const ALLOCATIONS: Metric = ("allocations", Unit::Count);
/// In use when the whole heap was largest.
pub const PEAK: Metric = ("peak", Unit::Bytes);
/// In use at the end.
pub const LEAKED: Metric = ("leaked", Unit::Bytes);
/// Allocations that were freed before the next was made.
pub const TEMPORARY: Metric = ("temporary", Unit::Count);
