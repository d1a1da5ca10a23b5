//! A recording from a run file, in the store or exported from it.

use std::io::BufReader;
use std::path::Path;
use std::time::SystemTime;

use super::options::LoadOptions;
use super::recording::{Content, Recording};
use super::streams;
use crate::discover::Stamp;
use crate::model::{Code, Diagnostic, Provenance, Run};
use crate::store::{CLOCK_SLACK, RunInfo, Store, file};

impl Recording {
    pub(super) fn of_run_file(path: &Path, mut options: LoadOptions) -> Result<Self, Diagnostic> {
        let (name, stream) = streams::open(path, &options.root)?;
        let (info, run) = file::read(&mut BufReader::new(stream)).map_err(|error| {
            Code::Unreadable
                .error(format!("{name}: {error:#}"))
                .at(name, None)
        })?;
        let is_from_elsewhere = !Store::of(options.files().root()).holds(path);
        let is_ahead = |&date: &SystemTime| info.date() > date + CLOCK_SLACK;
        let arrived = Stamp::of(path).map(|file| file.modified).filter(is_ahead);
        let mut recording = Self::of_run(info, run, options);
        recording.provenance.is_from_elsewhere = is_from_elsewhere;
        recording.arrived = arrived;
        Ok(recording)
    }

    /// For a run that has been placed before, and so has its own texts.
    pub fn of_run(info: RunInfo, run: Run, mut options: LoadOptions) -> Self {
        // Only a revision that was given for this very run outranks those.
        options.revision.take_if(|_| !options.is_own_revision);
        let provenance = run.provenance.clone();
        let mut recording = Self::of(Content::Resolved(Box::new(run)), options);
        recording.provenance = Provenance {
            commit: recording.provenance.commit,
            is_own_commit: true,
            ..provenance
        };
        recording.unbuilt = info.unbuilt;
        recording.id = info.id;
        recording.file = info.file;
        recording.commit = info.commit;
        recording.recorded_by = info.recorded_by;
        recording
    }
}
