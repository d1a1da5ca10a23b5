//! heaptrack, which notes each call to the allocator.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::profiler::{Measure, Profiler, Setup, find};
use crate::record::command_line::{CommandLine, Runtime};

/// For what its library writes, before that gets names.
const RAW: &str = "heaptrack";

/// Its own script writes on the program's output and opens a window, so its parts are used.
pub struct Heaptrack;

/// The script says where the part is, relative to itself.
fn part(variable: &str, name: &str) -> Result<PathBuf> {
    let script = find("heaptrack", "install it (Debian: `apt install heaptrack`)")?;
    let script = dunce::canonicalize(script)?;
    let start = format!("{variable}=");
    let text = std::fs::read_to_string(&script).unwrap_or_default();
    let folder = text.lines().find_map(|row| row.strip_prefix(&start));
    (folder.map(|folder| script.with_file_name(folder.trim_matches('"')).join(name)))
        .filter(|part| part.is_file())
        .with_context(|| format!("heaptrack's {name} was not found; install heaptrack again"))
}

fn library() -> Result<PathBuf> {
    part("LIB_REL_PATH", "libheaptrack_preload.so")
}

fn interpreter() -> Result<PathBuf> {
    part("LIBEXEC_REL_PATH", "heaptrack_interpret")
}

impl Profiler for Heaptrack {
    fn name(&self) -> &'static str {
        "heaptrack"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Memory]
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        library().and(interpreter()).map(drop)
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let raw = setup.folder.join(RAW);
        std::fs::create_dir(&raw)?;
        let own = setup.line.variable("LD_PRELOAD").unwrap_or_default();
        setup.wrapping.before = vec![
            "env".to_owned(),
            format!("LD_PRELOAD={} {}", library()?.display(), own.display()),
            // It puts the process's id for the two signs.
            format!("DUMP_HEAPTRACK_OUTPUT={}/$$", raw.display()),
        ];
        Ok(())
    }

    fn finish(&self, folder: &Path, output: &Path) -> Result<()> {
        for raw in std::fs::read_dir(folder.join(RAW))? {
            let raw = raw?;
            let outcome = Command::new(interpreter()?)
                .env("DEBUGINFOD_URLS", "")
                .stdin(File::open(raw.path())?)
                .stdout(File::create(output.join(raw.file_name()))?)
                .output()?;
            let said = String::from_utf8_lossy(&outcome.stderr);
            ensure!(
                outcome.status.success(),
                "heaptrack failed: {}",
                said.trim()
            );
            std::fs::remove_file(raw.path())?;
        }
        Ok(())
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn why_nothing(&self) -> &'static str {
        "heaptrack sees only a shared malloc, in the first process; try `--with dhat`"
    }
}
