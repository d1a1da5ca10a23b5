//! The costs of one repeat so far. Any thread may add to them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::family;
use super::feed::Feed;
use super::hook_waits;
use super::hooks::{FAILURES, LEAVING, PROFILES, SCRIPTS, WAITS, WRITING};
use crate::binaries::Binaries;
use crate::formats::{OnDisk, ReadOptions, Reader, Stream};

/// How often the folder is searched for new files.
pub const COLLECTING: Duration = Duration::from_millis(100);

pub struct Sums {
    /// The repeat's temporary folder.
    pub folder: PathBuf,
    options: ReadOptions,
    reader: Mutex<Reader>,
    /// Kept apart, since the first to be added says what the profile is.
    waits: Mutex<Reader>,
    /// What the user has still to be told.
    complaints: Mutex<Vec<String>>,
}

fn lock<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sums {
    pub fn new(folder: PathBuf, options: ReadOptions) -> Result<Arc<Self>> {
        for name in [PROFILES, WRITING, WAITS, LEAVING, SCRIPTS, FAILURES] {
            fs::create_dir_all(folder.join(name))?;
        }
        Ok(Arc::new(Self {
            folder,
            options,
            reader: Mutex::default(),
            waits: Mutex::default(),
            complaints: Mutex::default(),
        }))
    }

    pub fn binaries(&self) -> Option<&Binaries<'static>> {
        self.options.binaries.as_deref()
    }

    /// A reader for one source of costs, to be given to `add` when it has read that.
    pub fn new_reader(&self) -> Reader {
        Reader::new(self.options.clone())
    }

    pub fn add(&self, reader: Reader) -> Result<()> {
        Ok(lock(&self.reader).absorb(reader)?)
    }

    pub fn add_waits(&self, reader: Reader) -> Result<()> {
        Ok(lock(&self.waits).absorb(reader)?)
    }

    /// Reads while the profiler writes. One thread is enough for that, and leaves the others to the
    /// program.
    pub fn read_stream(&self, name: &str, stream: Stream) -> Result<()> {
        let mut reader = Reader::new(ReadOptions {
            threads: Some(1),
            ..self.options.clone()
        });
        reader.read(name, stream, None)?;
        self.add(reader)
    }

    /// Reads a file and removes it. One that is damaged costs only itself.
    pub fn take_file(&self, path: &Path) {
        let read = || {
            let (name, mut reader) = (path.file_name().unwrap_or_default(), self.new_reader());
            let progress = &|_| {};
            let (stream, on_disk) = (Box::new(File::open(path)?), OnDisk { path, progress });
            reader.read(&name.to_string_lossy(), stream, Some(on_disk))?;
            self.add(reader)
        };
        self.complain_of(read());
        fs::remove_file(path).ok();
    }

    /// Takes each file as soon as it is whole, so that the folder stays small.
    pub fn collect_files(self: Arc<Self>) -> Feed {
        Feed::start(move |stop| {
            loop {
                let is_last = stop.comes_within(COLLECTING);
                let mut whole = files_in(&self.folder.join(PROFILES));
                let written = files_in(&self.folder.join(WRITING)).into_iter();
                whole.extend(written.filter(|path| is_last || has_lost_its_writer(path)));
                whole.iter().for_each(|path| self.take_file(path));
                for path in files_in(&self.folder.join(WAITS)) {
                    self.complain_of(hook_waits::read(&path).and_then(|it| self.add_waits(it)));
                    fs::remove_file(path).ok();
                }
                if is_last {
                    return Ok(());
                }
            }
        })
    }

    pub fn complain_of(&self, outcome: Result<()>) {
        lock(&self.complaints).extend(outcome.err().map(|error| format!("{error:#}")));
    }

    pub fn take_complaints(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.complaints))
    }

    pub fn take(&self) -> Result<Reader> {
        let mut all: Reader = std::mem::take(&mut lock(&self.reader));
        all.absorb(std::mem::take(&mut lock(&self.waits)))?;
        Ok(all)
    }
}

/// In the order of their names.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Whether the process that a file is named after has ended.
pub fn has_lost_its_writer(path: &Path) -> bool {
    let writer = || path.file_name()?.to_str()?.split('.').next()?.parse().ok();
    writer().is_some_and(family::has_ended)
}
