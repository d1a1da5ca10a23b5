//! The values that pass from stage to stage, and their tables. No I/O.

mod about;
mod apportion;
mod intern;
mod keys;
mod metric;
pub mod recorded;
mod stacks;
pub mod symbol;
mod table;

pub use about::{About, Peak, Remedies};
pub use apportion::apportion;
pub(crate) use intern::id;
pub use intern::{Id, Interner, Name, Names};
pub use keys::{Call, LabelsId, Sample, Site};
pub use metric::{Metric, Unit};
pub use recorded::Recorded;
pub use stacks::{Children, StackId, Stacks, Step};
pub use table::{Row, Table};
