//! Takes one recording through the stages: files, `Recorded`, `Run`, `Placed`.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::choose::Verdict;
use super::error::LoadError;
use super::profile_files::display_path;
use super::text_cache::{self, KnownTexts};
use crate::formats::{ReadOptions, Reader, Stream};
use crate::model::{Placed, Provenance, Recorded, Run, TextOrigin};
use crate::source::{Effort, Files, PlacingOptions, find_commit};
use crate::{place, symbols};

/// Gets the bytes read so far, and the bytes in all or 0 if that is unknown.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// The workspace and the settings that apply to one recording.
#[derive(Clone, Default)]
pub struct LoadOptions {
    pub root: PathBuf,
    /// The editor's other folders.
    pub other_roots: Vec<PathBuf>,
    pub reading: ReadOptions,
    pub placing: PlacingOptions,
    /// The commit that was profiled, as the user named it.
    pub revision: Option<String>,
}

/// A profile that has been read, and can be placed quickly at first and then in full.
pub struct Recording {
    recorded: Arc<Recorded>,
    provenance: Provenance,
    /// What the cache holds of `provenance.texts`.
    saved_texts: KnownTexts,
    files: Files,
    options: PlacingOptions,
    /// Of the content, so that a copy of a profile is known for the same recording.
    pub fingerprint: u64,
    /// Why the `revision` could not be used.
    pub revision_error: Option<String>,
}

impl Recording {
    /// Sums the files at `paths`. `-` is standard input.
    pub fn read(
        paths: &[PathBuf],
        options: LoadOptions,
        progress: Progress,
    ) -> Result<Self, LoadError> {
        let started = Instant::now();
        let regular: Vec<_> = paths
            .iter()
            .filter_map(|path| path.metadata().ok())
            .filter(Metadata::is_file)
            .collect();
        let size = regular.iter().map(Metadata::len).sum();
        let mut reader = Reader::new(options.reading.clone());
        let (mut checksum, mut done) = (flate2::Crc::new(), 0);
        for path in paths {
            let (name, stream) = open(path, &options.root)?;
            let report = &|done| progress(done, size);
            let metered = Metered {
                stream,
                checksum: &mut checksum,
                done: &mut done,
                report,
            };
            reader.read(&name, Box::new(metered), path.is_file().then_some(path))?;
        }
        let mut recording = Self::new(reader.finish()?, options);
        recording.fingerprint = done.max(size) << 32 | u64::from(checksum.sum());
        recording.provenance.recorded_at =
            regular.iter().filter_map(|file| file.modified().ok()).max();
        if recording.keeps_texts() {
            recording.saved_texts = text_cache::read(recording.fingerprint, recording.files.root());
            recording.provenance.texts = recording.saved_texts.clone();
        }
        let about = &recording.recorded.about;
        tracing::info!(
            ?paths,
            format = about.format,
            bytes = size.max(done),
            cut_short = about.cut_short,
            commit = recording.provenance.commit,
            known_texts = recording.saved_texts.len(),
            took = ?started.elapsed(),
            "read a recording"
        );
        Ok(recording)
    }

    /// For a profile that came from no file, and so has no date.
    pub fn new(recorded: Recorded, options: LoadOptions) -> Self {
        let files = Files::new(&options.root, &options.other_roots);
        let commit = options
            .revision
            .map(|revision| find_commit(files.root(), &revision))
            .transpose();
        Self {
            recorded: Arc::new(recorded),
            revision_error: commit.as_ref().err().map(|error| format!("{error:#}")),
            provenance: Provenance {
                commit: commit.ok().flatten(),
                ..Provenance::default()
            },
            saved_texts: KnownTexts::new(),
            files,
            options: options.placing,
            fingerprint: 0,
        }
    }

    /// Whether it is fit to be shown unasked. `name` is for the message.
    pub fn verdict(self, name: &str) -> Result<Verdict<Self>, LoadError> {
        if self
            .recorded
            .self_costs()
            .flatten()
            .all(|&value| value == 0)
        {
            return Err(LoadError::NoCost {
                name: name.to_owned(),
            });
        }
        Ok(if self.recorded.about.cut_short {
            Verdict::CutShort(self)
        } else {
            Verdict::Whole(self)
        })
    }

    /// Takes over the texts of an earlier placing of the same recording, cache or no cache.
    pub fn learn_texts(&mut self, placed: &Placed) {
        let sources = placed.files.iter().filter_map(|file| file.source.as_ref());
        for source in sources.filter(|source| source.text.origin != TextOrigin::Commit) {
            self.provenance
                .texts
                .insert(self.files.key(&source.path), source.text.clone());
        }
    }

    /// The recording with what binaries and source maps add to it.
    pub fn resolve(&self, effort: Effort) -> Run {
        let (files, options) = (&self.files, &self.options);
        let scripts = place::locate_scripts(&self.recorded, files, options);
        symbols::resolve(
            &self.recorded,
            self.provenance.clone(),
            &scripts,
            files,
            options,
            effort,
        )
    }

    /// Places its run, and keeps the texts that it was placed on for the next time.
    pub fn place(&mut self, effort: Effort) -> Placed {
        let mut placed = place::place(&self.resolve(effort), &self.files, &self.options, effort);
        placed.about.warnings.extend(self.revision_error.clone());
        self.learn_texts(&placed);
        if self.keeps_texts()
            && self.provenance.commit.is_none()
            && self.provenance.texts != self.saved_texts
        {
            self.saved_texts = self.provenance.texts.clone();
            text_cache::write(self.fingerprint, self.files.root(), &self.saved_texts);
        }
        placed
    }

    /// What is piped in has no date, so nothing says which text it belongs to.
    fn keeps_texts(&self) -> bool {
        self.provenance.recorded_at.is_some()
    }
}

/// A file's name for messages, and its bytes.
fn open(path: &Path, root: &Path) -> Result<(String, Stream<'static>), LoadError> {
    if path == Path::new("-") {
        return Ok(("standard input".to_owned(), Box::new(io::stdin())));
    }
    let name = display_path(path, root);
    let message = if path.is_dir() {
        format!("{name} is a folder; name a profile in it, or use --root to search it")
    } else {
        match File::open(path) {
            Ok(file) => return Ok((name, Box::new(file))),
            Err(error) => format!("{name} cannot be opened: {error}"),
        }
    };
    Err(LoadError::Unreadable { message })
}

/// Counts and checksums the bytes that pass through it.
struct Metered<'a> {
    stream: Stream<'a>,
    checksum: &'a mut flate2::Crc,
    done: &'a mut u64,
    report: &'a (dyn Fn(u64) + Sync),
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.checksum.update(&buffer[..count]);
        *self.done += count as u64;
        (self.report)(*self.done);
        Ok(count)
    }
}
