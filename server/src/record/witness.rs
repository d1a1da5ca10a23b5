//! A small process that stays in profhint's process group, and does nothing but notice signals.
//!
//! A signal does not say whether it was sent to one process or to its whole group. One that the
//! witness got too was sent to the group, so the program has it already. The witness also outlives a
//! profhint that is killed, and then does the same to the program, ends its load and removes the temporary folders.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Signal, kill_process};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};

use super::family;

/// The hidden subcommand.
pub const WITNESS: &str = "witness";
/// So that `pkill profhint` does not pass for a signal to the group.
const NAME: &std::ffi::CStr = c"signal-witness";
/// The signals that are passed on.
pub const SIGNALS: [i32; 8] = [
    SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH,
];

/// One line of the witness's input.
#[derive(Serialize, Deserialize)]
enum Message {
    /// It answers with a line that lists the signals since the last question.
    Question,
    Program(Option<u32>),
    Load(Option<u32>),
    Folder(PathBuf),
    Goodbye,
}

pub struct Witness {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Witness {
    pub fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg0(NAME.to_str()?)
            .arg(WITNESS)
            .stderr(Stdio::null());
        let mut child = family::spawn_helper(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let answers = BufReader::new(child.stdout.take().context("it has no output")?);
        Ok(Self { child, answers })
    }

    fn send(&mut self, message: &Message) -> Option<()> {
        let line = serde_json::to_string(message).ok()? + "\n";
        self.child.stdin.as_ref()?.write_all(line.as_bytes()).ok()
    }

    /// The signals that it has got since it was last asked. `None` if it is gone.
    pub fn signals(&mut self) -> Option<Vec<i32>> {
        self.send(&Message::Question)?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer).ok()?;
        serde_json::from_str(&answer).ok()
    }

    /// Names the process that must not outlive profhint.
    pub fn guard(&mut self, program: Option<u32>) {
        self.send(&Message::Program(program));
    }

    pub fn guard_load(&mut self, load: Option<u32>) {
        self.send(&Message::Load(load));
    }

    pub fn guard_folder(&mut self, folder: &Path) {
        self.send(&Message::Folder(folder.to_owned()));
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.send(&Message::Goodbye);
        self.child.wait().ok();
    }
}

/// `profhint witness`.
pub fn serve() -> Result<ExitCode> {
    let mut signals = signal_hook::iterator::Signals::new(SIGNALS)?;
    #[cfg(target_os = "linux")]
    rustix::thread::set_name(NAME).ok();
    let (mut program, mut load, mut folders) = (None, None, Vec::new());
    for line in io::stdin().lines().map_while(Result::ok) {
        match serde_json::from_str(&line)? {
            Message::Question => {
                let heard = Vec::from_iter(signals.pending());
                writeln!(io::stdout(), "{}", serde_json::to_string(&heard)?).ok();
            }
            Message::Program(id) => program = id.and_then(family::pid),
            Message::Load(id) => load = id,
            Message::Folder(path) => folders.push(path),
            Message::Goodbye => return Ok(ExitCode::SUCCESS),
        }
    }
    program.map(|program| kill_process(program, Signal::KILL));
    load.into_iter().for_each(family::ask_all_to_end);
    folders
        .into_iter()
        .for_each(|it| _ = std::fs::remove_dir_all(it));
    Ok(ExitCode::FAILURE)
}
