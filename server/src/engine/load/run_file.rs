//! A recording from a run file, in the store or exported from it.

use std::io::BufReader;
use std::path::Path;

use super::options::LoadOptions;
use super::recording::{Content, Recording};
use super::streams;
use crate::discover::Stamp;
use crate::model::{Code, Diagnostic, Provenance};
use crate::store::{CLOCK_SLACK, Store, file};

impl Recording {
    pub(super) fn of_run_file(path: &Path, mut options: LoadOptions) -> Result<Self, Diagnostic> {
        let (name, stream) = streams::open(path, &options.root)?;
        let (info, run) = file::read(&mut BufReader::new(stream)).map_err(|error| {
            Code::Unreadable
                .error(format!("{name}: {error:#}"))
                .at(name, None)
        })?;
        // A run file has its own texts, so only a revision that was given for it applies.
        options.revision.take_if(|_| !options.is_own_revision);
        let is_from_elsewhere = !Store::of(options.files().root()).holds(path);
        let provenance = run.provenance.clone();

        let mut recording = Self::of(Content::Resolved(Box::new(run)), options);
        recording.provenance = Provenance {
            commit: recording.provenance.commit,
            is_own_commit: true,
            is_from_elsewhere,
            ..provenance
        };
        recording.arrived = Stamp::of(path)
            .map(|file| file.modified)
            .filter(|&date| info.date() > date + CLOCK_SLACK);
        recording.unbuilt = info.unbuilt;
        recording.id = info.id;
        recording.file = info.file;
        recording.commit = info.commit;
        recording.recorded_by = info.recorded_by;
        Ok(recording)
    }
}
