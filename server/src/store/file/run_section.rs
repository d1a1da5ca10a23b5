//! The section `run`, which has the costs and the texts, in postcard's encoding.
//!
//! The order of fields and variants is the format. Never change them: a new fact goes in a new
//! section. Numbers that name things are indexes into the lists of `Body`.

use serde::{Deserialize, Serialize};

/// A whole run. The first name, label set, function and frame each mean "unknown".
#[derive(Serialize, Deserialize)]
pub struct Body {
    pub about: About,
    pub names: Vec<String>,
    /// Name, file, module, line, start.
    pub functions: Vec<(u32, u32, u32, u32, u64)>,
    /// A function, and the line at which it is entered.
    pub entries: Vec<(u32, u32)>,
    /// By module.
    pub build_ids: Vec<(u32, String)>,
    pub frames: Vec<Frame>,
    /// Parent and frame. Stack 0 is the empty one, and is not listed.
    pub stacks: Vec<(u32, u32)>,
    /// The key is a stack and a label set.
    pub samples: Table<(u32, u32)>,
    pub sites: Table<Site>,
    /// The key is a site, a callee, and whether that is on the call stack already.
    pub calls: Table<(Site, u32, bool)>,
    pub chains: Vec<(Frame, Vec<Frame>)>,
    pub modules: Vec<(u32, DebugInfo)>,
    pub scripts: Vec<(String, bool)>,
    /// The commit that texts were taken from.
    pub commit: Option<String>,
    /// Path, content and origin.
    pub texts: Vec<(String, String, TextOrigin)>,
    /// The date of each module's binary, in nanoseconds since 1970.
    pub built_at: Vec<(String, u64)>,
}

/// As `model::About`.
#[derive(Serialize, Deserialize)]
pub struct About {
    pub format: String,
    /// To get calls, lines and addresses.
    pub remedies: (String, Option<String>, Option<String>),
    pub metrics: Vec<(String, Unit)>,
    pub default_metric: Option<u32>,
    pub labels: Vec<Vec<(String, String)>>,
    /// Label set, metric, cost, and the number of the call.
    pub peaks: Vec<(u32, u32, i64, u64)>,
    pub command: Option<String>,
    pub descriptions: Vec<String>,
    /// Only version 1 has any here.
    pub warnings: Vec<String>,
    pub cut_short: bool,
    pub native: bool,
    pub base_names: bool,
    pub virtual_addresses: bool,
    pub knows_all_files: bool,
}

/// Function, file, line, address, inlined, resolved.
pub type Frame = (u32, u32, u32, u64, bool, bool);
/// A frame, whether its function is on the call stack already, and a label set.
pub type Site = (Frame, bool, u32);

/// Rows of costs.
#[derive(Serialize, Deserialize)]
pub struct Table<Key> {
    pub keys: Vec<Key>,
    /// By row.
    pub calls: Vec<u64>,
    /// By row, then by metric.
    pub values: Vec<i64>,
    /// As `values`, or empty if there are none.
    pub sample_counts: Vec<u64>,
}

/// As `model::Unit`.
#[derive(Serialize, Deserialize)]
pub enum Unit {
    Nanoseconds,
    Bytes,
    Count,
}

/// As `model::DebugInfo`.
#[derive(Serialize, Deserialize)]
pub enum DebugInfo {
    Read(String),
    Unrelated(String),
    Rebuilt,
    Stripped,
    NotFound,
}

/// As `model::TextOrigin`.
#[derive(Serialize, Deserialize)]
pub enum TextOrigin {
    Commit,
    Built,
    FirstRead,
    NewerThanBinary,
    Assumed,
}
