//! The user's running processes: which can be joined, and what each is.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::command_line::{CommandLine, stem};
use super::runtime::Runtime;
use super::sockets;
use crate::binaries::DELETED;
use crate::languages::is_library;

/// No one's own code is in these.
const BYSTANDERS: [&str; 10] = [
    "sh", "bash", "dash", "zsh", "fish", "tmux", "sleep", "profhint", "perf", "ssh",
];

/// One process. `profhint processes` prints these keys.
#[derive(Clone, Debug, Serialize)]
pub struct Running {
    pub pid: u32,
    pub command: String,
    pub folder: Option<PathBuf>,
    /// It runs in the workspace, or its command names a file there.
    pub in_workspace: bool,
    /// The TCP ports at which it listens.
    pub ports: Vec<u16>,
    #[serde(skip)]
    pub line: CommandLine,
    #[serde(skip)]
    pub(super) program: PathBuf,
}

/// All processes, as they were at one moment.
pub struct Processes<'a> {
    system: System,
    root: &'a Path,
}

impl<'a> Processes<'a> {
    /// `root` is the workspace.
    pub fn now(root: &'a Path) -> Self {
        let wanted = (ProcessRefreshKind::nothing().without_tasks())
            .with_cmd(UpdateKind::Always)
            .with_cwd(UpdateKind::Always)
            .with_exe(UpdateKind::Always)
            .with_user(UpdateKind::Always);
        let mut system = System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        Self { system, root }
    }

    fn get(&self, id: u32) -> Option<&sysinfo::Process> {
        self.system.process(Pid::from_u32(id))
    }

    fn is_users(&self, process: &sysinfo::Process) -> bool {
        self.get(std::process::id())
            .is_some_and(|own| own.user_id() == process.user_id())
    }

    fn parent(&self, process: &sysinfo::Process) -> Option<&sysinfo::Process> {
        self.system.process(process.parent()?)
    }

    fn describe(&self, process: &sysinfo::Process) -> Option<Running> {
        let line = Some(CommandLine::new(process.cmd())).filter(|it| !it.words.is_empty())?;
        let program = PathBuf::from(process.exe()?.to_string_lossy().trim_end_matches(DELETED));
        let words = line.words.iter().map(Path::new);
        let in_workspace =
            (words.chain(process.cwd()).chain([&*program])).any(|it| it.starts_with(self.root));
        Some(Running {
            pid: process.pid().as_u32(),
            // A process that has given itself a title has one word, with spaces.
            command: match &line.words[..] {
                [title] => title.to_string_lossy().trim().to_owned(),
                _ => self.shortened(&line).spelt(),
            },
            folder: process.cwd().map(Path::to_owned),
            in_workspace,
            ports: Vec::new(),
            line,
            program,
        })
    }

    /// With an interpreter and its launcher by their names alone, and the workspace's files from its root.
    fn shortened(&self, line: &CommandLine) -> CommandLine {
        CommandLine::new(line.words.iter().enumerate().map(|(at, word)| {
            let path = Path::new(word);
            let is_installed = at < 2
                && path.is_absolute()
                && path
                    .parent()
                    .is_some_and(|it| it.ends_with("bin") || it.ends_with(".bin"));
            let below = path
                .strip_prefix(self.root)
                .ok()
                .filter(|it| it.file_name().is_some());
            (path.file_name().filter(|_| is_installed)).unwrap_or(below.unwrap_or(path).as_os_str())
        }))
    }

    /// The user's own, the likeliest first. A worker is left out, since joining its parent has it.
    pub fn list(&self) -> Vec<Running> {
        let above = std::iter::successors(self.get(std::process::id()), |it| self.parent(it));
        let above = Vec::from_iter(above.map(|it| it.pid()));
        let is_worker = |it: &sysinfo::Process| {
            self.parent(it)
                .is_some_and(|parent| parent.cmd() == it.cmd())
        };
        let all = self.system.processes().values();
        let all =
            all.filter(|it| self.is_users(it) && !above.contains(&it.pid()) && !is_worker(it));
        let mut all = Vec::from_iter(all.filter_map(|it| self.describe(it)));
        all.retain(|it| !BYSTANDERS.contains(&&*stem(it.program.as_ref())));
        let listening = sockets::all_listening(std::process::id());
        for it in &mut all {
            it.ports.extend(
                sockets::own(&listening, &[it.pid])
                    .iter()
                    .map(|it| it.port()),
            );
            it.ports.sort_unstable();
            it.ports.dedup();
        }
        // An editor's own helpers run in the workspace too, but name none of its files.
        let names_own_file = |it: &Running| {
            let paths = it
                .line
                .words
                .iter()
                .filter_map(|word| Some(it.folder.as_ref()?.join(word)));
            (paths.flat_map(dunce::canonicalize)).any(|path| {
                path.starts_with(self.root)
                    && path.is_file()
                    && !is_library(&path.to_string_lossy())
            })
        };
        all.sort_by_cached_key(|it| {
            let is_likely = it.in_workspace && names_own_file(it);
            Reverse((it.in_workspace, !it.ports.is_empty(), is_likely, it.pid))
        });
        all
    }

    /// Fails, with the reason, unless it is one that we may join.
    pub fn find(&self, id: u32) -> Result<Running> {
        let process = self.get(id);
        let process = process.with_context(|| {
            format!("there is no process {id}; `profhint processes` lists yours")
        })?;
        ensure!(id != std::process::id(), "process {id} is this profhint");
        self.describe(process).with_context(|| match self.is_users(process) {
            true if process.exe().is_none() && !process.cmd().is_empty() => format!(
                "the system lets no one but root look into process {id}, as it has changed its user or \
                 its rights; run profhint under `sudo`"
            ),
            true => format!("process {id} has ended, or is the kernel's"),
            false => format!("process {id} is another user's; run profhint as that user"),
        })
    }

    /// The process that had this id, or the one that has been started in its place.
    pub fn find_again(
        &self,
        id: u32,
        line: &CommandLine,
        folder: Option<&Path>,
    ) -> Result<Running> {
        let mut alike = self.list();
        alike.extend(self.find(id).ok());
        alike.retain(|it| it.line == *line && it.folder.as_deref() == folder);
        match (alike.iter().find(|it| it.pid == id), &alike[..]) {
            (Some(same), _) | (None, [same]) => Ok(same.clone()),
            (None, []) => bail!("`{}` is not running any more; start it again", line.spelt()),
            (None, _) => bail!(
                "several processes run `{}`; name one with --pid",
                line.spelt()
            ),
        }
    }

    /// What runs the user's code in a process, or in the children for which it only waits.
    pub(super) fn runtime(&self, first: &Running) -> Runtime {
        let mut next = std::collections::VecDeque::from([first.clone()]);
        while let Some(process) = next.pop_front() {
            // An environment's Python is a link, or a copy that has no debug information.
            let is_built_here = process.program.starts_with(self.root)
                && !is_library(&process.program.to_string_lossy());
            match Runtime::named(process.program.as_ref()) {
                _ if is_built_here => break,
                Some(Runtime::Cargo) | None => {}
                Some(runtime) => return runtime,
            }
            let all = self.system.processes().values();
            let children = all.filter(|it| it.parent() == Some(Pid::from_u32(process.pid)));
            next.extend(children.filter_map(|it| self.describe(it)));
        }
        Runtime::Native
    }

    /// The user's process that listens at a port of this machine.
    pub(super) fn listening_at(&self, port: u16) -> Option<Running> {
        self.list().into_iter().find(|it| it.ports.contains(&port))
    }

    /// When a process got its code: as it started, or as the one that it is a fork of did.
    pub(super) fn loaded(&self, id: u32) -> Option<SystemTime> {
        let mut upwards = std::iter::successors(self.get(id), |it| self.parent(it));
        upwards.find_map(|process| match start_of(process.pid().as_u32()) {
            Some((started, is_fork)) => (!is_fork).then_some(started),
            None => Some(SystemTime::UNIX_EPOCH + Duration::from_secs(process.start_time())),
        })
    }
}

/// When it started, and whether it still runs its parent's program. The library has only whole
/// seconds, and a service is often started anew within one of an edit.
#[cfg(target_os = "linux")]
fn start_of(process: u32) -> Option<(SystemTime, bool)> {
    use rustix::time::{ClockId, clock_gettime};

    const FORKED_WITHOUT_EXEC: u64 = 0x40;
    let row = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let number = |at| {
        row.rsplit_once(") ")?
            .1
            .split(' ')
            .nth(at)?
            .parse::<u64>()
            .ok()
    };
    let booted = SystemTime::now() - Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
    // Each recording must come to the same date, so both are in hundredths of a second, rounded down.
    // No interpreter has read a source within one more.
    let ticks = booted
        .duration_since(SystemTime::UNIX_EPOCH)
        .ok()?
        .as_millis() as u64
        / 10
        + number(19)?;
    let started = SystemTime::UNIX_EPOCH + Duration::from_millis(10 * (ticks + 3));
    Some((started, number(6)? & FORKED_WITHOUT_EXEC != 0))
}

#[cfg(not(target_os = "linux"))]
fn start_of(_process: u32) -> Option<(SystemTime, bool)> {
    None
}
