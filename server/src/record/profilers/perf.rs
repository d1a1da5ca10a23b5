//! Linux perf, which samples the time of machine code.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::profiler::{Profiler, find};
use super::sampler::Sampler;
use crate::record::binary::has_frame_pointers;
use crate::record::command_line::{CommandLine, Runtime};
use crate::record::gate::Waiting;

/// Unlike `cycles`, it is in nanoseconds, and virtual machines have it.
const EVENT: &str = "cpu-clock";
/// Samples a second. An odd rate does not fall in step with a timer.
const RATE: &str = "1999";
/// So many bytes of the stack are copied with each sample, to be unwound later.
const DWARF: &str = "dwarf,32768";
/// An older perf or kernel lacks the last of these, or more. The first leaves out the launcher's
/// own libraries. The second makes the file a fortieth. The usual buffer holds 8 ms of samples, so a
/// busy machine loses some, but a user may not be allowed to lock a larger one.
const OPTIONAL: [&str; 4] = [
    "--synth=no",
    "--compression-level=1",
    "--buildid-mmap",
    "--mmap-pages=2M",
];
const SETTING: &str = "/proc/sys/kernel/perf_event_paranoid";
/// Above this, only root may use perf.
const STRICTEST_USABLE: i32 = 2;

/// It is attached to a process, and follows that one's threads and children, and no others.
pub struct Perf;

/// Newer kernels refuse stacks to all but root, unless the kernel's part is left out.
fn sampling(stacks: &str) -> CommandLine {
    let event = ["perf", "record", "--event", EVENT, "--freq", RATE];
    let stacks = ["--call-graph", stacks, "--user-callchains"];
    CommandLine::new(
        [
            &event[..],
            &stacks,
            &["--no-buildid-cache", "--no-bpf-event"],
        ]
        .concat(),
    )
}

fn line(process: &str, output: &Path, stacks: &str, optional: &[&str]) -> CommandLine {
    let control = [
        "--delay=-1",
        "--control=fd:0,1",
        "--pid",
        process,
        "--output",
    ];
    let mut line = sampling(stacks);
    let words = optional.iter().chain(&control);
    line.words
        .extend(words.map(Into::into).chain([output.into()]));
    line
}

impl Profiler for Perf {
    fn name(&self) -> &'static str {
        "perf"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo, Runtime::GoRun]
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        find(
            "perf",
            "on Linux, install it (Debian: `apt install linux-perf`)",
        )?;
        let run = |line: CommandLine| {
            line.to_command(Path::new("."))
                .stdin(Stdio::null())
                .output()
        };
        let help = run(CommandLine::new(["perf", "record", "-h"]))?;
        let help = String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).into_owned();
        ensure!(
            help.contains("--control") || !help.contains("--call-graph"),
            "this perf is too old; install version 5.10 or later"
        );
        let mut trial = sampling(DWARF);
        trial
            .words
            .extend(["--output", "-", "--", "true"].map(Into::into));
        let trial = run(trial)?;
        let level = std::fs::read_to_string(SETTING)
            .ok()
            .and_then(|level| level.trim().parse().ok());
        ensure!(
            trial.status.success(),
            why_not(&String::from_utf8_lossy(&trial.stderr), level)
        );
        Ok(())
    }

    fn attach(&self, process: &Waiting, output: &Path) -> Result<Option<Sampler>> {
        let stacks = if has_frame_pointers(&process.program) {
            "fp"
        } else {
            DWARF
        };
        let start = |optional| {
            std::fs::remove_file(output).ok();
            let line = line(&process.id.to_string(), output, stacks, optional);
            Sampler::start(&line)?.ready_after("enable\n")
        };
        let mut started = start(&OPTIONAL);
        for count in (0..OPTIONAL.len()).rev() {
            started = started.or_else(|_| start(&OPTIONAL[..count]));
        }
        started.map(Some)
    }

    fn sampler_line(&self, process: &str, output: &Path) -> Option<CommandLine> {
        Some(line(process, output, DWARF, &OPTIONAL))
    }
}

/// `level` is the value of `SETTING`.
fn why_not(said: &str, level: Option<i32>) -> String {
    let is_refused = ["paranoid", "permission", "not permitted"]
        .iter()
        .any(|sign| said.to_lowercase().contains(sign));
    match level {
        _ if !is_refused => {
            let first = said.lines().find(|row| !row.trim().is_empty());
            format!(
                "perf does not work here: {}",
                first.unwrap_or("it failed").trim()
            )
        }
        Some(level) if level > STRICTEST_USABLE => format!(
            "perf is not allowed here; \
             allow it with `sudo sysctl kernel.perf_event_paranoid={STRICTEST_USABLE}`"
        ),
        _ => "perf is not allowed here, as in most containers; \
              start the container with `--cap-add PERFMON`"
            .to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remedy_fits_what_forbids_perf() {
        let refusal = "Error:\nConsider adjusting /proc/sys/kernel/perf_event_paranoid setting";
        assert!(why_not(refusal, Some(4)).ends_with("`sudo sysctl kernel.perf_event_paranoid=2`"));
        assert!(why_not(refusal, Some(2)).contains("PERFMON"));
        assert!(why_not("\nperf not found for kernel 6.8", Some(4)).ends_with("kernel 6.8"));
    }
}
