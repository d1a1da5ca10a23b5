//! The costs of one repeat so far. Any thread may add to them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::family::{self, Relative};
use super::feed::Feed;
use super::hook_waits;
use super::hooks::{FAILURES, LEAVING, LIGHT, PROFILES, SCRIPTS, WAITS, WRITING};
use super::threads::Clients;
use crate::binaries::{Binaries, DELETED};
use crate::formats::{OnDisk, ReadOptions, Reader, Stream};
use crate::model::{Diagnostic, Recorded};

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
    /// What is to be known of the run for as long as it is kept.
    remarks: Mutex<Vec<Diagnostic>>,
    /// What each feed has that it has not added yet, by whether that is waits, and by its number.
    drafts: Mutex<BTreeMap<(bool, u64), Recorded>>,
    /// How often drafts were asked for.
    askings: AtomicU64,
    /// The recording ends before its program does.
    is_cut: AtomicBool,
    /// The run may last for minutes beside a load, so samplers must be light.
    pub has_bounds: bool,
    pub clients: Clients,
}

/// Where a feed that adds its costs only at its end shows them meanwhile. It must be dropped before
/// they are added.
pub struct Draft<'a> {
    sums: &'a Sums,
    key: (bool, u64),
    answered: Cell<u64>,
}

impl Draft<'_> {
    /// It is true once for each asking.
    pub fn is_wanted(&self) -> bool {
        let askings = self.sums.askings.load(Relaxed);
        self.answered.replace(askings) != askings
    }

    pub fn set(&self, costs: Recorded) {
        lock(&self.sums.drafts).insert(self.key, costs);
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        lock(&self.sums.drafts).remove(&self.key);
    }
}

fn lock<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sums {
    pub fn new(folder: PathBuf, options: ReadOptions, has_bounds: bool) -> Result<Arc<Self>> {
        for name in [PROFILES, WRITING, WAITS, LEAVING, SCRIPTS, FAILURES] {
            fs::create_dir_all(folder.join(name))?;
        }
        if has_bounds {
            fs::create_dir_all(folder.join(LIGHT))?;
        }
        Ok(Arc::new(Self {
            folder,
            options,
            reader: Mutex::default(),
            waits: Mutex::default(),
            complaints: Mutex::default(),
            remarks: Mutex::default(),
            drafts: Mutex::default(),
            askings: AtomicU64::new(0),
            is_cut: AtomicBool::new(false),
            has_bounds,
            clients: Clients::default(),
        }))
    }

    pub fn draft(&self, is_of_waits: bool) -> Draft<'_> {
        Draft {
            sums: self,
            key: (is_of_waits, fastrand::u64(..)),
            answered: Cell::new(self.askings.load(Relaxed)),
        }
    }

    pub fn ask_for_drafts(&self) {
        self.askings.fetch_add(1, Relaxed);
    }

    /// A copy of all that was added, with the latest drafts.
    pub fn so_far(&self) -> Result<Reader> {
        let (mut all, waits) = (lock(&self.reader).absorbed(), lock(&self.waits).absorbed());
        let drafts = lock(&self.drafts).clone().into_values();
        drafts
            .map(Reader::of)
            .chain([waits])
            .try_for_each(|it| all.absorb(it))?;
        Ok(all)
    }

    pub fn cut(&self) {
        self.is_cut.store(true, Relaxed);
    }

    /// If so, a thread that is still waiting may yet come back.
    pub fn is_cut(&self) -> bool {
        self.is_cut.load(Relaxed)
    }

    pub fn binaries(&self) -> Option<&Binaries<'static>> {
        self.options.binaries.as_deref()
    }

    /// Opens each binary that a build has replaced under a running process. Only its program can be had
    /// without privilege.
    pub fn hold_former_binaries(&self, process: &Relative) {
        let mapped = fs::read_dir(format!("/proc/{}/map_files", process.id)).into_iter();
        let links = mapped.flatten().flatten().map(|entry| entry.path());
        for link in [process.running_binary()].into_iter().chain(links) {
            let target = fs::read_link(&link).unwrap_or_default();
            if let Some((path, binaries)) = target
                .to_str()
                .and_then(|it| it.strip_suffix(DELETED))
                .zip(self.binaries())
            {
                binaries.hold_former(path.as_ref(), &link);
            }
        }
    }

    /// A reader for one source of costs, to be given to `add` when it has read that.
    pub fn new_reader(&self) -> Reader {
        Reader::new(self.options.clone())
    }

    pub fn add(&self, reader: Reader) -> Result<()> {
        self.absorb(reader, &mut lock(&self.reader))
    }

    pub fn add_waits(&self, reader: Reader) -> Result<()> {
        self.absorb(reader, &mut lock(&self.waits))
    }

    fn absorb(&self, reader: Reader, all: &mut Reader) -> Result<()> {
        if self.has_bounds {
            all.expect_long_run();
        }
        Ok(all.absorb(reader)?)
    }

    /// For a sampler of our own.
    pub fn new_profile(&self) -> Recorded {
        let mut profile = Recorded::default();
        profile.samples.times.may_be_long = self.has_bounds;
        profile
    }

    /// Reads while the profiler writes. One thread is enough for that, and leaves the others to the
    /// program.
    pub fn read_stream(&self, name: &str, stream: Stream) -> Result<Reader> {
        let mut reader = Reader::new(ReadOptions {
            threads: Some(1),
            ..self.options.clone()
        });
        reader.read(name, stream, None)?;
        Ok(reader)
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

    pub fn remark(&self, remark: Option<Diagnostic>) {
        lock(&self.remarks).extend(remark);
    }

    pub fn remarks(&self) -> Vec<Diagnostic> {
        lock(&self.remarks).clone()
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
