//! What profhint tells the user besides figures: a refusal, a warning or a piece of advice.
//!
//! Code that must react to a diagnostic looks at its `code` and `severity`, never at its wording.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// How urgently a diagnostic must reach the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Advice, which waits until the user asks for the status, `info` or `explain`.
    Advice,
    /// A remark that goes with the answer, and needs no action.
    Note,
    /// The answer stands, but is incomplete or may mislead. It is shown unasked.
    Warning,
    /// What the user asked for cannot be done. A command fails, and an editor goes on without it.
    Error,
}

/// What a diagnostic is about. Scripts and run files have these names, in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    // Reading a recording.
    /// The file is no profile that we read, and waiting will not help.
    Unreadable,
    /// The file looks as it would while the profiler is still running.
    StillBeingWritten,
    /// The file was rewritten or deleted while it was being read.
    ChangedWhileRead,
    /// The file that is shown has been overwritten with something that is no recording.
    Overwritten,
    /// The file ends before its profiler finished it.
    CutShort,
    /// The file is damaged in part, or its profiler left something out.
    FlawedProfile,
    NoCost,
    /// None of the profile's code is in the workspace.
    ForeignProfile,

    // Placing.
    /// A binary is missing, stripped or rebuilt, so it gives no lines.
    UnusableBinary,
    /// The profile has no lines for the user's code.
    NoLines,
    /// A recorded path fits no workspace file, or several.
    UnplacedFile,
    /// A recorded name fits several definitions.
    AmbiguousFunction,
    MovedFunctions,
    /// A source file is newer than the profile or its binary, so its lines may be off.
    NewerSource,
    /// The program was not built again after an edit.
    Unbuilt,
    /// Much of the cost is in inlined library code, and on none of the user's lines.
    InlinedLibraryCode,
    /// A stated limit has cut a search or a result.
    Limit,

    // Figures.
    /// The profile has no callers, so it has no totals.
    FlatProfile,
    BrokenStacks,
    TooFewSamples,
    /// The whole run moved alike, which may be the machine.
    Drift,
    /// Other programs had the cores for much of the run.
    BusyMachine,
    /// The two runs of a comparison were not made alike.
    UnlikeRuns,
    /// The runs last for a set time, so their totals are not compared as they are.
    SetTime,

    // What the user asked for.
    BadSetting,
    /// A setting or a choice names a file that is not there now. A build may bring it.
    MissingFile,
    BadRevision,
    BadMetric,
    /// No sample has the label, or the value of it, that was asked for.
    BadLabel,
    BadFilter,
    /// The baseline cannot be loaded, or cannot be compared with the profile.
    BadBaseline,
    NoPreviousRun,

    // Recording, storing and exporting.
    /// `record` has something to say of the profiler that it drives.
    Profiler,
    /// The recorded command did not succeed.
    Ending,
    NotStored,
    /// A run has lost its name to another.
    NameTaken,
    /// A run was forgotten, but its file is still there.
    StillThere,
    /// The store has removed a run that cannot be made again.
    Evicted,
    /// An export holds less, or more, than the user may expect.
    ExportContent,
    Internal,
}

/// The file that a diagnostic is about, as the user knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub file: String,
    pub line: Option<u32>,
}

/// One thing to tell the user. It displays as its message and then its remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    /// For programs. The message names the file too, in its own words.
    pub location: Option<Location>,
    pub message: String,
    pub remedy: Option<String>,
}

impl Code {
    pub fn advice(self, message: impl Display) -> Diagnostic {
        self.with(Severity::Advice, message)
    }

    pub fn note(self, message: impl Display) -> Diagnostic {
        self.with(Severity::Note, message)
    }

    pub fn warning(self, message: impl Display) -> Diagnostic {
        self.with(Severity::Warning, message)
    }

    pub fn error(self, message: impl Display) -> Diagnostic {
        self.with(Severity::Error, message)
    }

    /// An error given as `message` is spelt with all its causes.
    pub fn with(self, severity: Severity, message: impl Display) -> Diagnostic {
        Diagnostic {
            code: self,
            severity,
            location: None,
            message: format!("{message:#}"),
            remedy: None,
        }
    }
}

impl Diagnostic {
    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        let remedy = Some(remedy.into());
        Self { remedy, ..self }
    }

    pub fn at(self, file: impl Into<String>, line: Option<u32>) -> Self {
        let file = file.into();
        let location = Some(Location { file, line });
        Self { location, ..self }
    }

    /// Whether it is a warning or an error, which the user is told unasked.
    pub fn is_problem(&self) -> bool {
        self.severity >= Severity::Warning
    }
}

impl Display for Diagnostic {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.remedy {
            Some(remedy) => write!(out, "{}; {remedy}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

impl std::error::Error for Diagnostic {}
