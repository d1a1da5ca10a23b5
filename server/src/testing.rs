//! Fixtures for the tests beside each stage: a few lines of profile and source in, a value out.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use expect_test::Expect;

use crate::engine::{BaselineRequest, Engine, FolderState, Request, Snapshot, WorkspaceConfig};
use crate::engine::{LoadOptions, Recording};
use crate::formats::{ReadError, Reader};
use crate::model::{Placed, Recorded};
use crate::render::text::file_and_line;
use crate::source::{Effort, Files, PlacingOptions};

/// A temporary workspace.
pub struct Folder {
    pub root: PathBuf,
    /// The date of the file that was written last.
    date: Cell<SystemTime>,
    _guard: tempfile::TempDir,
}

impl Folder {
    /// Each file is a second newer than the one before, and all are some minutes old.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let date = Cell::new(SystemTime::now() - Duration::from_secs(600));
        let folder = Self {
            root: dunce::canonicalize(guard.path()).unwrap(),
            date,
            _guard: guard,
        };
        files
            .iter()
            .for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        self.date.set(self.date.get() + Duration::from_secs(1));
        std::fs::File::options()
            .append(true)
            .open(path)
            .unwrap()
            .set_modified(self.date.get())
            .unwrap();
    }

    pub fn files(&self) -> Files {
        Files::new(&self.root, &[])
    }

    /// A profile in any format, ready to be placed here.
    pub fn recording(&self, profile: &str, path_map: &[(&str, &str)]) -> Recording {
        let path_map = path_map
            .iter()
            .map(|&(from, to)| (from.to_owned(), to.to_owned()))
            .collect();
        let placing = PlacingOptions {
            path_map,
            ..PlacingOptions::default()
        };
        let options = LoadOptions {
            root: self.root.clone(),
            placing,
            ..LoadOptions::default()
        };
        Recording::new(recorded(profile).unwrap(), options)
    }

    pub fn place(&self, profile: &str) -> Arc<Placed> {
        self.load(profile).placed
    }

    pub fn load(&self, profile: &str) -> crate::engine::PlacedRun {
        self.recording(profile, &[]).place(Effort::Full)
    }

    /// The mean of several runs.
    pub fn place_repeats(&self, profiles: &[String]) -> Arc<Placed> {
        let mut reader = Reader::default();
        for profile in profiles {
            reader
                .read("input", Box::new(profile.as_bytes()), None)
                .unwrap();
            reader.end_repeat();
        }
        let options = LoadOptions {
            root: self.root.clone(),
            ..LoadOptions::default()
        };
        Recording::new(reader.finish().unwrap(), options)
            .place(Effort::Full)
            .placed
    }

    /// What the engine makes of a profile, with the settings of this folder's `profhint.toml`.
    pub fn snapshot(&self, profile: &str, baseline: Option<&str>) -> Arc<Snapshot> {
        let (config, problems) = WorkspaceConfig::read(self.root.clone());
        assert_eq!(problems, []);
        let path_map = config.settings.origin.path_map.iter();
        let path_map = Vec::from_iter(path_map.map(|(from, to)| (&**from, &**to)));
        let place = |name: &str, profile| {
            let mut run = self.recording(profile, &path_map).place(Effort::Full);
            run.name = name.to_owned();
            run
        };
        let run = place("profile", profile);
        let baseline = baseline.map(|old| BaselineRequest::Loaded(place("baseline", old).into()));
        let request = Request {
            baseline: baseline.unwrap_or_default(),
            ..Request::default()
        };
        Arc::new(Engine::new(config, Box::new(|_, _| {})).open(&run, &request))
    }
}

/// A folder that shows a snapshot.
pub fn showing(snapshot: &Arc<Snapshot>) -> FolderState {
    FolderState {
        root: snapshot.config.root.clone(),
        snapshot: Some(snapshot.clone()),
        ..FolderState::default()
    }
}

/// Reads a profile in any format.
pub fn recorded(profile: &str) -> Result<Recorded, ReadError> {
    let mut reader = Reader::default();
    reader.read("input", Box::new(profile.as_bytes()), None)?;
    reader.finish()
}

/// Holds some rows to their expected text. `UPDATE_EXPECT=1 cargo test` writes that text.
pub fn check_rows(rows: impl IntoIterator<Item = String>, expected: Expect) {
    expected.assert_eq(&rows.into_iter().map(|row| row + "\n").collect::<String>());
}

/// `name (file:line)`, with whatever of it is known.
pub fn spell_frame(name: &str, file: &str, line: u32) -> String {
    match file {
        "" => name.to_owned(),
        file => format!("{name} ({})", file_and_line(file, Some(line))),
    }
}
