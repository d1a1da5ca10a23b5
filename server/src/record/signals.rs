//! Lets a signal act on the program as if profhint were not there, and keeps profhint alive.

use crate::store::Ending;

/// The exit status of a command that Ctrl-C has ended.
pub const INTERRUPTED: i32 = 130;

pub use system::{
    Signals, detach, exit_like, interrupt, interrupted, join_group, own_group, raw_status,
    status_from,
};

pub fn ending(status: std::process::ExitStatus) -> Ending {
    match status.code() {
        Some(0) => Ending::Success,
        Some(status) => Ending::Exit(status),
        None => system::killer(status).map_or(Ending::Failed, Ending::Signal),
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::Path;
    use std::process::{Command, ExitCode, ExitStatus};
    use std::time::{Duration, Instant};

    use anyhow::Result;
    use rustix::process::{
        Pid, Signal, getpgid, getpgrp, getpid, kill_process, kill_process_group,
    };
    use signal_hook::consts::{
        SIGALRM, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    };

    use crate::record::family::pid;
    use crate::record::witness::{SIGNALS, Witness};

    /// Those that ask a program to end.
    const ENDING: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
    /// Those that end a process with no core dump.
    const CLEAN: [i32; 8] = [
        SIGINT, SIGTERM, SIGHUP, SIGKILL, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2,
    ];
    /// A shell reports death by a signal as this plus its number.
    const SIGNALLED: i32 = 128;
    /// `timeout` signals its child and then the group. Within this time, the two are one signal.
    const TOGETHER: Duration = Duration::from_millis(20);
    /// The witness may report a signal a moment before profhint sees its own.
    const REMEMBERED: Duration = Duration::from_millis(500);

    /// The signals that have come to profhint.
    pub struct Signals {
        caught: signal_hook::iterator::Signals,
        witness: Witness,
        /// What the witness has reported, and when.
        sent_to_group: Vec<(i32, Instant)>,
        program: Option<Pid>,
        load: Option<u32>,
    }

    impl Signals {
        /// One that is ignored, as under `nohup`, stays so, for the program to inherit.
        pub fn catch() -> Result<Self> {
            let is_ignored = crate::record::family::signal_set("self", "SigIgn:");
            let is_heeded = |signal: &i32| !is_ignored(*signal);
            Ok(Self {
                witness: Witness::start()?,
                caught: signal_hook::iterator::Signals::new(SIGNALS.into_iter().filter(is_heeded))?,
                sent_to_group: Vec::new(),
                program: None,
                load: None,
            })
        }

        /// Names the process that gets the signals from now on, SIGKILL included.
        pub fn direct_to(&mut self, program: Option<u32>) {
            self.program = program.and_then(pid);
            self.witness.guard(program);
        }

        /// Has a load ended if profhint is killed.
        pub fn guard_load(&mut self, load: Option<u32>) {
            if std::mem::replace(&mut self.load, load) != load {
                self.witness.guard_load(load);
            }
        }

        /// Has a folder removed if profhint is killed.
        pub fn guard_folder(&mut self, folder: &Path) {
            self.witness.guard_folder(folder);
        }

        /// Passes on those that have not reached the program. Says whether one asked for an end.
        pub fn pass_on(&mut self) -> bool {
            let mut signals = Vec::from_iter(self.caught.pending());
            if signals.is_empty() {
                return false;
            }
            std::thread::sleep(TOGETHER);
            signals.extend(self.caught.pending());
            signals.sort_unstable();
            signals.dedup();
            self.sent_to_group
                .retain(|(_, when)| when.elapsed() < REMEMBERED);
            let reported = self.witness.signals().unwrap_or_default();
            (self.sent_to_group).extend(reported.into_iter().map(|it| (it, Instant::now())));
            for &signal in &signals {
                let known = self.sent_to_group.iter().position(|&(it, _)| it == signal);
                let was_for_group = known.map(|at| self.sent_to_group.remove(at)).is_some();
                if let Some((program, signal)) = self.program.zip(Signal::from_named_raw(signal)) {
                    deliver(signal, program, was_for_group);
                }
            }
            signals.iter().any(|signal| ENDING.contains(signal))
        }
    }

    fn deliver(signal: Signal, program: Pid, was_for_group: bool) {
        if !was_for_group {
            kill_process(program, signal).ok();
        // With no profhint the program would lead the group, and so could not have left it.
        } else if getpgrp() == getpid() && getpgid(Some(program)) == Ok(program) {
            kill_process_group(program, signal).ok();
        }
    }

    /// Asks a profiler that was started with `detach` to finish.
    pub fn interrupt(id: u32) {
        pid(id).map(|group| kill_process_group(group, Signal::INT));
    }

    /// Puts a profiler out of reach of the signals that are meant for the program.
    pub fn detach(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    pub fn own_group() -> i32 {
        getpgrp().as_raw_pid()
    }

    pub fn join_group(command: &mut Command, group: i32) -> &mut Command {
        command.process_group(group)
    }

    /// The status of a command that Ctrl-C has ended.
    pub fn interrupted() -> ExitStatus {
        ExitStatus::from_raw(SIGINT)
    }

    /// The name of the signal that ended a process.
    pub fn killer(status: ExitStatus) -> Option<String> {
        let signal = status.signal()?;
        let name = signal_hook::low_level::signal_name(signal);
        Some(name.map_or_else(|| format!("SIG{signal}"), str::to_owned))
    }

    pub fn raw_status(status: ExitStatus) -> i32 {
        status.into_raw()
    }

    pub fn status_from(raw: i32) -> ExitStatus {
        ExitStatus::from_raw(raw)
    }

    /// A shell stops its script only if the command really died of Ctrl-C. A signal that dumps
    /// core is only reported, since the core would be profhint's.
    pub fn exit_like(status: ExitStatus) -> ExitCode {
        if let Some(signal) = status.signal().filter(|signal| CLEAN.contains(signal)) {
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
        let code = status
            .code()
            .or(status.signal().map(|signal| SIGNALLED + signal));
        ExitCode::from(code.unwrap_or(1) as u8)
    }
}

/// A console's Ctrl-C reaches all its processes, and a profiler ends when its program does.
#[cfg(not(unix))]
mod system {
    use std::os::windows::process::ExitStatusExt;
    use std::path::Path;
    use std::process::{Command, ExitCode, ExitStatus};
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use anyhow::Result;

    pub struct Signals(Arc<AtomicBool>);

    impl Signals {
        pub fn catch() -> Result<Self> {
            let flag = Arc::<AtomicBool>::default();
            signal_hook::flag::register(signal_hook::consts::SIGINT, flag.clone())?;
            Ok(Self(flag))
        }

        pub fn direct_to(&mut self, _program: Option<u32>) {}

        pub fn guard_load(&mut self, _load: Option<u32>) {}

        pub fn guard_folder(&mut self, _folder: &Path) {}

        pub fn pass_on(&mut self) -> bool {
            self.0.swap(false, Ordering::Relaxed)
        }
    }

    pub fn interrupt(_id: u32) {}

    pub fn detach(command: &mut Command) -> &mut Command {
        command
    }

    pub fn own_group() -> i32 {
        0
    }

    pub fn join_group(command: &mut Command, _group: i32) -> &mut Command {
        command
    }

    pub fn interrupted() -> ExitStatus {
        status_from(super::INTERRUPTED)
    }

    pub fn killer(_status: ExitStatus) -> Option<String> {
        None
    }

    pub fn raw_status(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }

    pub fn status_from(raw: i32) -> ExitStatus {
        ExitStatus::from_raw(raw.cast_unsigned())
    }

    pub fn exit_like(status: ExitStatus) -> ExitCode {
        std::process::exit(raw_status(status))
    }
}
