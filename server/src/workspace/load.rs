//! Loading is read, resolve, analyse. This is the first two, the same for both front ends.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::settings::{Settings, globs};
use crate::formats::{ReadOptions, Reader, Stream};
use crate::model::Recorded;
use crate::source::{Effort, Files, Options, Placed, Texts, resolve};

/// Where a profile is to be placed.
#[derive(Clone)]
pub struct Site {
    pub root: PathBuf,
    pub other_roots: Vec<PathBuf>,
    pub settings: Settings,
}

impl Site {
    /// A path as the user knows it: relative to the root where it lies below it.
    pub fn display(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }
}

/// A profile that has been read and can be placed, quickly at first and then in full.
pub struct Loading {
    profile: Recorded,
    files: Files,
    pub texts: Texts,
    options: Options,
    /// Of the content, so that a copy of a profile is known for the same recording.
    pub fingerprint: u64,
    pub revision: Option<String>,
    /// Why the `revision` could not be used.
    pub revision_error: Option<anyhow::Error>,
}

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

impl Loading {
    /// `-` is standard input. `progress` gets the bytes read and the bytes in all, or 0 if unknown.
    pub fn read(
        paths: &[PathBuf],
        site: &Site,
        options: ReadOptions,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Self> {
        let regular: Vec<_> =
            paths.iter().filter_map(|path| path.metadata().ok()).filter(std::fs::Metadata::is_file).collect();
        let size = regular.iter().map(std::fs::Metadata::len).sum();
        let (mut reader, mut checksum, mut done) = (Reader::new(options), flate2::Crc::new(), 0);
        for path in paths {
            let name = if path == Path::new("-") { "standard input".to_owned() } else { site.display(path) };
            ensure!(!path.is_dir(), "{name} is a folder; name a profile in it, or use --root to search it");
            let stream: Stream = if path == Path::new("-") {
                Box::new(io::stdin())
            } else {
                Box::new(File::open(path).with_context(|| format!("{name} cannot be opened"))?)
            };
            let metered =
                Metered { stream, checksum: &mut checksum, done: &mut done, report: &|done| progress(done, size) };
            reader.read(&name, Box::new(metered), path.is_file().then_some(path))?;
        }
        let files = Files::new(&site.root, &site.other_roots);
        let first =
            paths.first().map(|path| dunce::canonicalize(path).unwrap_or_else(|_| path.clone())).unwrap_or_default();
        let origin = site.settings.origin_of(first.strip_prefix(files.root()).unwrap_or(&first));
        let fingerprint = done.max(size) << 32 | u64::from(checksum.sum());
        let recorded_at = regular.iter().filter_map(|file| file.modified().ok()).max();
        // What is piped in has no date, so nothing says which text it belongs to.
        let mut texts = Texts::new(recorded_at.map(|_| fingerprint), recorded_at);
        let revision_error =
            origin.revision.as_ref().and_then(|revision| texts.use_revision(files.root(), revision).err());
        let options = Options {
            path_map: origin.path_map.into_iter().collect(),
            binaries: site.settings.binaries.clone(),
            external: globs(&site.settings.external)?,
        };
        Ok(Self {
            profile: reader.finish()?,
            files,
            texts,
            options,
            fingerprint,
            revision: origin.revision,
            revision_error,
        })
    }

    pub fn is_cut_short(&self) -> bool {
        self.profile.about.cut_short
    }

    pub fn has_cost(&self) -> bool {
        self.profile.self_costs().flatten().any(|&value| value != 0)
    }

    pub fn place(&mut self, effort: Effort) -> Placed {
        let mut placed = resolve(&mut self.profile, &self.files, &mut self.texts, &self.options, effort);
        placed.about.warnings.extend(self.revision_error.as_ref().map(|error| format!("{error:#}")));
        placed
    }
}
