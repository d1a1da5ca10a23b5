//! Tells an editor that Record Again would run an old build, and how the project is built.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::languages::language_of;
use crate::record::Request;
use crate::source::Files;
use crate::store::Store;

/// The files that say how a folder is built, each with its tool.
const BUILD_FILES: [(&str, &str); 4] = [
    ("build.ninja", "ninja"),
    ("GNUmakefile", "make"),
    ("makefile", "make"),
    ("Makefile", "make"),
];

/// The answer to `profhint/unbuilt`.
#[derive(Serialize)]
pub struct BuildOffer {
    /// The source that was edited last, and the program that is older, from the workspace root.
    file: String,
    program: String,
    build: Option<Build>,
}

#[derive(Serialize)]
struct Build {
    command: &'static str,
    folder: PathBuf,
}

impl BuildOffer {
    /// `None` unless the last command names a program of the workspace that is older than a source.
    pub fn new(root: &Path) -> Option<Self> {
        let request = Request::last(root).ok()?;
        let program = request.binary(root)?;
        let date = |path: &Path| path.metadata().ok()?.modified().ok();
        let files = Files::new(root, &[]);
        let is_compiled = |path: &&PathBuf| language_of(path).is_some_and(|it| it.is_compiled());
        let sources = files.sources().filter(is_compiled);
        let (edited_at, file) = sources.filter_map(|it| Some((date(it)?, it))).max()?;
        // A source that had no part in the last run's program is asked about once.
        let mut runs = Store::of(root).list().into_iter().map(|run| run.info);
        let last = runs.find(|run| run.recorded_by.is_some());
        let is_settled = last.is_some_and(|run| run.unbuilt.is_none() && run.date() > edited_at);
        let folders = program
            .ancestors()
            .skip(1)
            .chain(request.folder.ancestors());
        (edited_at > date(&program)? && !is_settled).then(|| Self {
            file: files.relative(file),
            program: files.relative(&program),
            build: folders.filter(|it| it.starts_with(root)).find_map(build_in),
        })
    }
}

fn build_in(folder: &Path) -> Option<Build> {
    let mut known = BUILD_FILES.into_iter();
    let (_, command) = known.find(|(file, _)| folder.join(file).is_file())?;
    let folder = folder.to_owned();
    Some(Build { command, folder })
}
