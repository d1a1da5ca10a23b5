//! The values that pass from stage to stage, and their tables. No I/O.

mod about;
mod bounds;
pub mod cancel;
mod clock;
mod compared_by;
mod decisions;
mod diagnostic;
mod intern;
mod keys;
mod metric;
mod nearby;
pub mod paths;
mod placed;
mod proportion;
pub mod recorded;
mod run;
mod stacks;
mod system;
mod table;
mod text;
mod timeline;
pub mod waits;

pub use about::{About, Peak, REPEAT, Remedies};
pub use bounds::Bounds;
pub use clock::{Clock, Timed};
pub use compared_by::ComparedBy;
pub use decisions::{MappedBy, MatchedBy, Missing, Unplaced};
pub use diagnostic::{Code, Diagnostic, Severity};
pub(crate) use intern::id;
pub use intern::{Id, Interner, Name, Names, UNKNOWN};
pub use keys::{Call, LabelsId, Sample, Site, label_in};
pub use metric::{Metric, MetricKind, Unit, metric_title};
pub use placed::{
    DefinitionName, File, FileId, Frame, FrameId, Function, FunctionId, FunctionKind, Placed,
    Source,
};
pub use proportion::split_in_proportion;
pub use recorded::Recorded;
pub use run::{Chains, DebugInfo, Provenance, RecordedLine, Run, Witnessed};
pub use stacks::{Children, StackId, Stacks, Step};
pub use system::is_system_module;
pub use table::{Row, Table};
pub use text::{ProfiledText, TextOrigin};
pub use timeline::{Moment, Timeline, spread};
