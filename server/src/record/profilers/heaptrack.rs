//! heaptrack, which notes each call to the allocator.
//!
//! Its own script writes on the program's output and opens a window, so its parts are used. Its
//! library writes to a named pipe, from which the rows go through its interpreter to our reader.
//! Nothing is kept on disk, and a program that allocates faster than that is made to wait.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::profiler::{Measure, Process, Profiler, find};
use super::sampler::{Sampler, widen};
use crate::record::command_line::CommandLine;
use crate::record::family::{self, Relative};
use crate::record::feed::{Feed, Stop};
use crate::record::gate::Wrapping;
use crate::record::runtime::{Runtime, shebang};
use crate::record::signals;
use crate::record::sums::Sums;

/// Programs whose work is to start others.
const STARTERS: [&str; 12] = [
    "sh", "bash", "dash", "zsh", "fish", "env", "xargs", "make", "ninja", "ctest", "meson", "just",
];
const POLL: Duration = Duration::from_millis(1);
const BLOCK: usize = 256 << 10;
/// The row that the library writes last, when the program exits in the usual way.
const LAST_ROW: &[u8] = b"R ";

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

fn pipe_of(process: &str, folder: &Path) -> PathBuf {
    folder.join(format!("heaptrack-{process}"))
}

/// Makes a named pipe, and opens it so that a read never blocks.
#[cfg(target_os = "linux")]
fn open_pipe(path: &Path) -> Result<File> {
    use rustix::fs::{CWD, Mode, OFlags, mkfifoat, open};

    std::fs::remove_file(path).ok();
    mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
    Ok(open(
        path,
        OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?
    .into())
}

#[cfg(not(target_os = "linux"))]
fn open_pipe(_path: &Path) -> Result<File> {
    anyhow::bail!("heaptrack is driven only on Linux")
}

/// A process that still has the pipe would die at its next write if no one read that.
fn leave_a_reader(pipe: File) {
    #[cfg(unix)]
    rustix::fs::fcntl_setfl(&pipe, rustix::fs::OFlags::empty()).ok();
    let mut cat = Command::new("cat");
    let cat = signals::detach(&mut cat).stdin(pipe).current_dir("/");
    family::spawn_helper(cat.stdout(Stdio::null()).stderr(Stdio::null())).ok();
}

/// Copies until the process closes the pipe. Says whether it has ended with rows still unwritten.
fn pump(mut pipe: File, mut output: impl Write, process: u32, stop: &Stop) -> bool {
    let (mut block, mut lacks_rows) = (vec![0; BLOCK], None);
    let mut last_reads = usize::MAX;
    while last_reads > 0 {
        let is_over = stop.has_come() || family::is_over(process);
        // A process that goes on could keep the pipe full for ever.
        last_reads = if is_over {
            last_reads.min(64) - 1
        } else {
            last_reads
        };
        match pipe.read(&mut block) {
            Ok(0) if is_over || lacks_rows.is_some() => return lacks_rows == Some(true),
            Ok(length @ 1..) => {
                let last = block[..length]
                    .trim_ascii_end()
                    .rsplit(|&byte| byte == b'\n')
                    .next();
                lacks_rows = Some(!last.is_some_and(|row| row.starts_with(LAST_ROW)));
                // If the interpreter has died, its own complaint is told.
                output.write_all(&block[..length]).ok();
            }
            Err(error) if is_over && error.kind() == ErrorKind::WouldBlock => break,
            _ => std::thread::sleep(POLL),
        }
    }
    leave_a_reader(pipe);
    lacks_rows == Some(true) && family::is_over(process)
}

fn stream(pipe: File, mut sampler: Sampler, process: u32, sums: &Sums, stop: &Stop) -> Result<()> {
    let pipes = sampler.child.stdin.take().zip(sampler.child.stdout.take());
    let (input, output) = pipes.context("heaptrack has no pipes")?;
    widen(&pipe);
    widen(&input);
    let (read, lacks_rows) = std::thread::scope(|scope| {
        let pumping = scope.spawn(|| pump(pipe, input, process, stop));
        let mut output = std::io::BufReader::new(output);
        // Of a program that never loaded the library, it writes nothing but its closing counts.
        let has_rows =
            std::io::BufRead::fill_buf(&mut output).is_ok_and(|start| start.starts_with(b"v "));
        let read = match has_rows {
            true => sums
                .read_stream("heaptrack", Box::new(output))
                .and_then(|it| sums.add(it)),
            false => std::io::copy(&mut output, &mut std::io::sink())
                .map(drop)
                .map_err(Into::into),
        };
        (read, pumping.join().unwrap_or(true))
    });
    read.and(sampler.wait())?;
    ensure!(
        !lacks_rows,
        "the program ended without `exit`, so heaptrack has lost up to a few hundred of its last \
         allocations; `--with dhat` keeps them"
    );
    Ok(())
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

    fn sees(&self) -> &'static str {
        "calls to a shared malloc, in the first process"
    }

    fn check(&self, line: &CommandLine) -> Result<()> {
        library().and(interpreter())?;
        let is_script = line
            .program(Path::new("."))
            .is_ok_and(|it| shebang(&it).is_some());
        ensure!(
            line.runs("cargo") || !is_script && !STARTERS.iter().any(|name| line.runs(name)),
            "heaptrack does not see the programs that {} starts",
            line.words[0].display()
        );
        Ok(())
    }

    fn attach(&self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        let pipe = open_pipe(&pipe_of(&process.id.to_string(), &sums.folder))?;
        let mut interpreter = Command::new(interpreter()?);
        let sampler = Sampler::start("heaptrack", interpreter.env("DEBUGINFOD_URLS", ""))?;
        let (id, sums) = (process.id, sums.clone());
        Ok(Some(Feed::start(move |stop| {
            stream(pipe, sampler, id, &sums, stop)
        })))
    }

    fn wrap(
        &self,
        wrapping: &mut Wrapping,
        process: &str,
        _: Measure,
        folder: &Path,
    ) -> Result<()> {
        wrapping.put_first("LD_PRELOAD", library()?, " ");
        wrapping.put_first("DUMP_HEAPTRACK_OUTPUT", pipe_of(process, folder), " ");
        Ok(())
    }

    fn overlooks(&self, process: &Relative, root: &Path) -> Option<String> {
        let is_own = std::env::current_exe().is_ok_and(|own| own == process.program);
        let is_built = process.name().starts_with("build-script");
        (process.program.starts_with(root) && !is_own && !is_built).then(|| {
            let name = process.name();
            format!("heaptrack does not see {name}, a child of the program; `--with dhat` does")
        })
    }

    fn is_exact(&self) -> bool {
        true
    }
}
