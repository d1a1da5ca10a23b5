//! Lets a signal act on the program as if profhint were not there, and keeps profhint alive.

/// The exit status of a command that Ctrl-C has ended.
pub const INTERRUPTED: i32 = 130;

pub use system::{Signals, detach, exit_like, interrupt, is_alive};

#[cfg(unix)]
mod system {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitCode, ExitStatus};

    use anyhow::Result;
    use rustix::process::{Pid, Signal, kill_process, test_kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    /// Those that ask a program to end.
    const ENDING: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
    /// A shell reports death by a signal as this plus its number.
    const SIGNALLED: i32 = 128;

    /// The signals that have come to profhint.
    pub struct Signals(SignalsInfo<WithOrigin>);

    impl Signals {
        /// One that is ignored, as under `nohup`, stays so, for the program to inherit.
        pub fn catch() -> Result<Self> {
            let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
            let mask = status.lines().find_map(|row| row.strip_prefix("SigIgn:"));
            let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
            let all = ENDING.into_iter().chain([SIGUSR1, SIGUSR2]);
            let caught = all.filter(|signal| ignored.unwrap_or(0) >> (signal - 1) & 1 == 0);
            Ok(Self(SignalsInfo::new(caught)?))
        }

        /// Passes on those that a process sent: a terminal's have reached the program already.
        /// Returns the name of one that asked for an end.
        pub fn pass_on(&mut self, program: Option<u32>) -> Option<&'static str> {
            let mut ending = None;
            for origin in self.0.pending() {
                if ENDING.contains(&origin.signal) {
                    ending = signal_hook::low_level::signal_name(origin.signal);
                }
                let signal = origin.process.and(Signal::from_named_raw(origin.signal));
                if let Some((program, signal)) = program.and_then(pid).zip(signal) {
                    kill_process(program, signal).ok();
                }
            }
            ending
        }
    }

    fn pid(id: u32) -> Option<Pid> {
        Pid::from_raw(id.try_into().ok()?)
    }

    pub fn interrupt(id: u32) {
        pid(id).map(|pid| kill_process(pid, Signal::INT));
    }

    pub fn is_alive(id: u32) -> bool {
        pid(id).is_some_and(|pid| test_kill_process(pid).is_ok())
    }

    /// Puts a profiler out of reach of the terminal's Ctrl-C.
    pub fn detach(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    /// A shell stops its script only if the command really died of Ctrl-C. A signal that dumps
    /// core is only reported, since the core would be profhint's.
    pub fn exit_like(status: ExitStatus) -> ExitCode {
        if let Some(signal @ (SIGINT | SIGTERM | SIGHUP)) = status.signal() {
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

        pub fn pass_on(&mut self, _program: Option<u32>) -> Option<&'static str> {
            self.0.swap(false, Ordering::Relaxed).then_some("SIGINT")
        }
    }

    pub fn interrupt(_id: u32) {}

    pub fn is_alive(_id: u32) -> bool {
        false
    }

    pub fn detach(command: &mut Command) -> &mut Command {
        command
    }

    pub fn exit_like(status: ExitStatus) -> ExitCode {
        std::process::exit(status.code().unwrap_or(1))
    }
}
