//! The second stage: a recording with all that binaries and source maps add to it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::about::About;
use super::diagnostic::{Code, Diagnostic, Severity};
use super::intern::{Id, Name, Names};
use super::keys::{Call, Sample};
use super::recorded::{Frame, FrameId, Function, FunctionId, Recorded, Sites};
use super::stacks::Stacks;
use super::table::Table;
use super::text::ProfiledText;

/// The frames, outermost first, that stand in for a recorded one.
pub type Chains = FxHashMap<Frame, Vec<Frame>>;

/// A plain value that needs no binary and no profile file. Its paths are still as recorded.
///
/// It shares the costs of its `Recorded`, whose ids it keeps and adds to.
#[derive(Clone, Debug)]
pub struct Run {
    recorded: Arc<Recorded>,
    pub names: Names,
    /// By `FunctionId`, with demangled names.
    pub functions: Vec<Function>,
    pub chains: Chains,
    /// The modules whose addresses may be in the user's source.
    pub modules: Vec<(Name, DebugInfo)>,
    /// The scripts in the workspace that could have a source map, and whether each has.
    pub scripts: Vec<(PathBuf, bool)>,
    pub provenance: Provenance,
}

/// When a run was recorded, and from which source.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// `None` for what was piped in.
    pub recorded_at: Option<SystemTime>,
    /// The full hash of the commit that was profiled, if the user gave it.
    pub commit: Option<String>,
    /// The commit was given for this very run, so it outranks even a known text.
    pub is_own_commit: bool,
    /// The run was made in another checkout, whose paths may start differently.
    pub is_from_elsewhere: bool,
    /// The date of each module's binary, where the one that ran was still there. A source that is
    /// compiled to a class or a script has the date of that, under its own path, and one of a joined
    /// interpreter the date at which that got its code.
    pub built_at: BTreeMap<String, SystemTime>,
    /// The texts that are known so far, by their path from the workspace root.
    pub texts: BTreeMap<String, Arc<ProfiledText>>,
    /// It is not stored: placing copies what it needs into `texts`.
    pub witnessed: Option<Arc<Witnessed>>,
}

/// What `record` saw for itself.
#[derive(Clone, Debug)]
pub struct Witnessed {
    pub started: SystemTime,
    /// The date and the text that each source file had then.
    pub texts: FxHashMap<PathBuf, (SystemTime, String)>,
    /// By their recorded names: the scripts that came with a source map, as the runtime got them.
    pub scripts: BTreeMap<String, String>,
}

/// What became of the search for a module's debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    /// It was put off, for the sake of a quick first view.
    NotYetRead,
    /// This binary gave the module's addresses their lines.
    Read(PathBuf),
    /// This binary is the recorded one, but none of its source is in the workspace.
    Unrelated(PathBuf),
    /// Each binary that was found is another build.
    Rebuilt,
    /// The profile has nothing by which to tell one build from another.
    Unproved,
    /// The binary has none.
    Stripped,
    NotFound,
}

impl DebugInfo {
    /// Whether the right binary was read, so that looking again could add nothing.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Read(_) | Self::Unrelated(_))
    }

    /// What is wrong with the binary of `module`, if anything.
    pub fn problem(&self, module: &str) -> Option<Diagnostic> {
        let (what, remedy) = match self {
            Self::NotYetRead | Self::Read(_) | Self::Unrelated(_) => return None,
            Self::Rebuilt => (
                "was rebuilt since the recording, so it is not used for lines",
                "record again, or name the old build in `binaries`",
            ),
            Self::Unproved => (
                "is not used for lines, as the profile has no build id or names to show that it \
                 is the build that ran",
                "record again with its symbols",
            ),
            Self::Stripped => (
                "has no debug information",
                "if it is yours, build with `-g` (Cargo: `debug = true`; Go: without `-s -w`)",
            ),
            Self::NotFound => (
                "was not found, so its addresses give no lines or inlined calls",
                "name it in `binaries`",
            ),
        };
        // A binary that is there but does not fit is more of a surprise than a missing one.
        let severity = match self {
            Self::Rebuilt | Self::Unproved => Severity::Warning,
            _ => Severity::Advice,
        };
        let problem = Code::UnusableBinary.with(severity, format!("{module} {what}"));
        Some(problem.remedy(remedy).at(module, None))
    }
}

impl Run {
    /// A run that adds nothing to its recording yet.
    pub fn new(recorded: Arc<Recorded>, provenance: Provenance) -> Self {
        Self {
            names: recorded.names.clone(),
            functions: recorded.functions.keys().to_vec(),
            chains: Chains::default(),
            modules: Vec::new(),
            scripts: Vec::new(),
            provenance,
            recorded,
        }
    }

    /// Its costs. Names and functions are those of the run.
    pub fn recorded(&self) -> &Recorded {
        &self.recorded
    }

    pub fn about(&self) -> &About {
        &self.recorded.about
    }

    /// The frames of `stacks`, by `FrameId`.
    pub fn frames(&self) -> &[Frame] {
        self.recorded.frames.keys()
    }

    pub fn stacks(&self) -> &Stacks<FrameId> {
        &self.recorded.stacks
    }

    pub fn samples(&self) -> &Table<Sample> {
        &self.recorded.samples
    }

    pub fn sites(&self) -> &Sites {
        &self.recorded.sites
    }

    pub fn calls(&self) -> &Table<Call<Frame, FunctionId>> {
        &self.recorded.calls
    }

    pub fn function(&self, id: FunctionId) -> Function {
        self.functions[id.index()]
    }

    /// The line at which a function is entered, or 0.
    pub fn entry(&self, id: FunctionId) -> u32 {
        self.recorded
            .entries
            .get(&id)
            .copied()
            .unwrap_or(self.function(id).line)
    }

    /// Whether some call names the line at which its callee is entered.
    pub fn has_entry_lines(&self) -> bool {
        self.recorded.entries.values().any(|&line| line > 0)
    }

    /// What a recorded frame stands for, outermost first: its inline chain, or else itself.
    pub fn chain<'a>(&'a self, frame: &'a Frame) -> &'a [Frame] {
        self.chains
            .get(frame)
            .map_or(std::slice::from_ref(frame), Vec::as_slice)
    }

    /// Every line that the run speaks of, in recorded order. Some come more than once.
    pub fn lines(&self) -> Vec<RecordedLine> {
        let mut lines = Vec::new();
        self.recorded
            .all_frames()
            .flat_map(|frame| self.chain(frame))
            .for_each(|frame| {
                let line = RecordedLine::from(frame);
                if lines.last() != Some(&line) {
                    lines.push(line);
                }
            });
        lines
    }
}

/// A frame without its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedLine {
    pub function: FunctionId,
    pub file: Name,
    /// 0 where unknown.
    pub line: u32,
}

impl From<&Frame> for RecordedLine {
    fn from(frame: &Frame) -> Self {
        Self {
            function: frame.function,
            file: frame.file,
            line: frame.line,
        }
    }
}
