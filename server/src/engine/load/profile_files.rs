//! A recording from the files that a profiler wrote.

use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::Arc;

use super::options::LoadOptions;
use super::recording::{Content, Recording};
use super::streams::{self, Progress};
use crate::discover::{Stamp, display_path, name_of_file};
use crate::model::{Code, Diagnostic};
use crate::store::{Store, file};
use crate::symbols;

impl Recording {
    /// Sums the files at `paths`, or opens the one run file there. `-` is standard input.
    pub fn read(
        paths: &[PathBuf],
        options: LoadOptions,
        progress: Progress,
    ) -> Result<Self, Diagnostic> {
        match paths.iter().find(|path| file::is_run_file(path)) {
            None => Self::of_profile_files(paths, options, progress),
            Some(path) if paths.len() == 1 => Self::of_run_file(path, options),
            Some(path) => Err(Code::Unreadable.error(format!(
                "{} is a whole run, and cannot be summed with other files",
                display_path(path, &options.root)
            ))),
        }
    }

    /// The store knows a run by a hash of its files. If it has this one, the texts and the dates
    /// of binaries from that time stand in for what is on disk now.
    fn of_profile_files(
        paths: &[PathBuf],
        mut options: LoadOptions,
        progress: Progress,
    ) -> Result<Self, Diagnostic> {
        let files = options.files();
        let dates = paths.iter().filter_map(|path| path.metadata().ok());
        let dates = dates.filter(Metadata::is_file).flat_map(|it| it.modified());
        let reading = streams::reading(&mut options, dates.max());
        let streams::Content {
            recorded,
            id,
            written,
        } = streams::read(paths, &options.root, reading, progress)?;
        let recorded = Arc::new(recorded);
        let stored = written.and_then(|_| Store::of(files.root()).read(&id));

        let mut recording = Self::of(Content::Read(recorded.clone()), options);
        let first = paths.first().cloned().unwrap_or_default();
        recording.file = name_of_file(&dunce::canonicalize(&first).unwrap_or(first), files.root());
        recording.id = id;
        let stamps = paths.iter().filter_map(|path| Stamp::of(path));
        recording.arrived = stamps.map(|stamp| stamp.modified).max();
        recording.provenance.recorded_at = written;
        recording.provenance.built_at =
            symbols::build_dates(&recorded, &recording.binaries, written);
        if let Some((info, run)) = stored {
            // A copy under another name is no later run.
            if !info.is_of(&recording.file, None) {
                recording.file = info.file.clone();
                recording.provenance.recorded_at = Some(info.date());
            }
            recording.learn_texts(&run);
            recording
                .provenance
                .built_at
                .extend(run.provenance.built_at.clone());
            recording.recorded_by = info.recorded_by.clone();
            recording.commit = info.commit.clone();
            recording.unbuilt = info.unbuilt.clone();
            recording.stored = Some((info, run));
        }
        Ok(recording)
    }
}
