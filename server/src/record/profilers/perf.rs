//! Linux perf, which samples the time of machine code.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::profiler::{Joined, Measure, Process, Profiler, find, how_to_allow_tracing, may_read};
use super::sampler::{Sampler, widen};
use crate::formats::RunningPerf;
use crate::formats::waits::Sampling;
use crate::record::binary::is_written_in_go;
use crate::record::command_line::CommandLine;
use crate::record::family::{self, Relative};
use crate::record::feed::{Feed, Stop};
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// Unlike `cycles`, it is in nanoseconds, and virtual machines have it.
const EVENT: &str = "cpu-clock";
/// Samples a second. An odd rate does not fall in step with a timer.
const RATE: &str = "1999";
/// A service is recorded for longer than a command, and its throughput must not suffer.
const RATE_OF_SERVICE: &str = "349";
/// So many bytes of the stack are copied with each sample, to be unwound.
const DWARF: &str = "dwarf,32768";
/// perf writes when a buffer is half full, which can take seconds. It is made to do so this often,
/// so that a library is opened soon after it was mapped.
const FLUSHING: Duration = Duration::from_millis(50);
/// Each core's buffer, in KiB, where the user may lock that much. The usual one holds only 8 ms of
/// samples, so a busy machine loses some.
const BUFFER: u64 = 2048;
/// perf refuses a list of processes if one has ended while it started. They are listed so often, and
/// then only those that last are taken.
const LISTINGS: u32 = 3;
const SETTING: &str = "/proc/sys/kernel/perf_event_paranoid";
/// Above this, only root may use perf.
const STRICTEST_USABLE: i32 = 2;

/// It is attached to a process, and follows that one's threads and children, and no others.
pub struct Perf;

/// What one perf is to sample, and how.
#[derive(Clone, Copy)]
struct Subject<'a> {
    /// Their ids, with commas.
    processes: &'a str,
    /// The same, if they are running already. Else it is a launcher.
    joined: &'a [u32],
    is_go: bool,
    rate: &'static str,
}

impl<'a> Subject<'a> {
    fn of(processes: &'a str, has_bounds: bool) -> Self {
        Self {
            processes,
            joined: &[],
            is_go: false,
            rate: if has_bounds { RATE_OF_SERVICE } else { RATE },
        }
    }
}

/// The flags that an older perf or kernel may lack. The one that a kernel is likeliest to refuse is
/// last.
fn optional_flags(subject: Subject) -> Vec<String> {
    vec![
        // Else it watches the whole machine for BPF programs, and takes a second to end.
        "--no-bpf-event".to_owned(),
        // The launcher's own libraries are of no use, and we list those of a running process.
        format!(
            "--synth={}",
            if subject.joined.is_empty() {
                "no"
            } else {
                "task"
            }
        ),
        format!("--mmap-pages={}K", buffer_size()),
        // Each mapping then says which build it is of.
        "--buildid-mmap".to_owned(),
    ]
}

/// A user may lock 512 KiB on each core, and their own limit besides.
#[cfg(target_os = "linux")]
fn buffer_size() -> u64 {
    use rustix::process::{Resource, geteuid, getrlimit};

    let limit = getrlimit(Resource::Memlock)
        .current
        .filter(|_| !geteuid().is_root());
    let cores = std::fs::read_to_string("/proc/cpuinfo")
        .map_or(1, |all| all.matches("processor\t").count());
    let allowed = limit.map_or(BUFFER, |bytes| 512 + bytes / 1024 / cores.max(1) as u64);
    1 << allowed.min(BUFFER).ilog2()
}

#[cfg(not(target_os = "linux"))]
fn buffer_size() -> u64 {
    BUFFER
}

fn sampling(subject: Subject) -> CommandLine {
    let mut line = CommandLine::new(["perf", "record", "--event", EVENT, "--freq", subject.rate]);
    // Go always keeps frame pointers.
    let stacks = if subject.is_go { "fp" } else { DWARF };
    // Newer kernels refuse stacks to all but root, unless the kernel's part is left out.
    let stacks = ["--call-graph", stacks, "--user-callchains"];
    // Waits are timed by that clock too.
    let output = ["--clockid=monotonic", "--no-buildid-cache", "--output", "-"];
    line.words
        .extend(stacks.iter().chain(&output).map(Into::into));
    line
}

fn line(subject: Subject, optional: &[String]) -> CommandLine {
    let mut line = sampling(subject);
    line.words.extend(optional.iter().map(Into::into));
    let control = ["--delay=-1", "--control=fd:0,2", "--pid", subject.processes];
    line.words.extend(control.map(Into::into));
    line
}

/// A perf that may see where the kernel lies reads /proc/kallsyms three times as it starts, which
/// takes a tenth of a second. So it is started by a thread that has given up that right.
#[cfg(target_os = "linux")]
fn spawn(command: &mut Command) -> Result<Sampler> {
    use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

    let with_fewer_rights = || {
        remove_capability_from_bounding_set(CapabilitySet::SYSLOG).ok()?;
        Sampler::start("perf", command).ok()
    };
    let started = std::thread::scope(|scope| scope.spawn(with_fewer_rights).join().ok().flatten());
    started.map_or_else(|| Sampler::start("perf", command), Ok)
}

#[cfg(not(target_os = "linux"))]
fn spawn(command: &mut Command) -> Result<Sampler> {
    Sampler::start("perf", command)
}

fn send(sampler: &mut Sampler, command: &str) {
    if let Some(input) = &mut sampler.child.stdin {
        input.write_all(format!("{command}\n").as_bytes()).ok();
    }
}

/// Returns once perf samples, or else fails with what it said.
fn start(line: &CommandLine) -> Result<Sampler> {
    let mut sampler = spawn(&mut line.to_command(Path::new(".")))?;
    sampler.child.stdout.iter().for_each(widen);
    send(&mut sampler, "enable");
    match sampler.has_acknowledged() {
        true => Ok(sampler),
        false => Err(anyhow!(sampler.end()?.1)),
    }
}

/// Tries all flags at first, since asking perf which it has would be paid for by every recording.
fn start_with_what_it_has(subject: Subject) -> Result<Sampler> {
    let mut flags = optional_flags(subject);
    let mut outcome = start(&line(subject, &flags));
    if outcome.is_err() {
        let has_lost_one = subject.joined.iter().any(|&id| family::is_over(id));
        ensure!(!has_lost_one, "the process has ended");
        let known = Command::new("perf")
            .args(["record", "--list-opts"])
            .output()?
            .stdout;
        let known = String::from_utf8_lossy(&known);
        let has = |flag: &str| {
            known
                .split_whitespace()
                .any(|it| flag.split('=').next() == Some(it))
        };
        ensure!(
            has("--control") || !has("--call-graph"),
            "this perf is too old; install version 5.10 or later"
        );
        if flags.extract_if(.., |flag| !has(flag)).count() > 0 {
            outcome = start(&line(subject, &flags));
        }
    }
    while outcome.is_err() && flags.pop().is_some() {
        outcome = start(&line(subject, &flags));
    }
    outcome.map_err(|said| refusal(&format!("{said:#}")))
}

/// Waits are not looked for on other systems, which have no perf.
fn watch_waits(_process: u32, _is_joined: bool, _sums: &Sums, _stop: &Stop) -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        let waits = crate::record::threads::native::watch(_process, _is_joined, _sums, _stop);
        _sums.add_waits(crate::formats::Reader::beside_perf(waits))?;
    }
    Ok(())
}

/// `first` is the process whose children the others are.
fn follow(subject: Subject, first: u32, sums: &Arc<Sums>) -> Result<Option<Feed>> {
    let (sampler, sums) = (start_with_what_it_has(subject)?, sums.clone());
    let (is_go, joined) = (subject.is_go, subject.joined.to_vec());
    let is_joined = !joined.is_empty();
    Ok(Some(Feed::start(move |stop| {
        std::thread::scope(|scope| {
            // A goroutine that waits is on no thread, so Go's threads say nothing of it.
            if !is_go {
                scope.spawn(|| sums.complain_of(watch_waits(first, is_joined, &sums, stop)));
            }
            stream(sampler, &joined, &sums, stop)
        })
    })))
}

fn follow_running(all: &[Relative], is_go: bool, sums: &Arc<Sums>) -> Result<Option<Feed>> {
    let first = all.first().context("the process has ended")?.id;
    all.iter().for_each(|it| sums.hold_former_binaries(it));
    let ids = Vec::from_iter(all.iter().map(|it| it.id.to_string())).join(",");
    let subject = Subject {
        joined: &family::ids(all),
        is_go,
        ..Subject::of(&ids, sums.has_bounds)
    };
    follow(subject, first, sums)
}

fn stream(mut sampler: Sampler, joined: &[u32], sums: &Sums, stop: &Stop) -> Result<()> {
    let output = sampler.child.stdout.take().context("perf has no output")?;
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| {
            let (mut reader, draft) = (sums.new_reader(), sums.draft(false));
            let running = RunningPerf {
                joined,
                may_be_long: sums.has_bounds,
                wants_draft: &|| draft.is_wanted(),
                take_draft: &|costs| draft.set(costs),
            };
            reader.read_running_perf(Box::new(output), running)?;
            drop(draft);
            sums.add(reader)
        });
        while !sampler.has_ended() && !stop.comes_within(FLUSHING) {
            send(&mut sampler, "ping");
        }
        let ended = sampler.stop();
        // If the reading has failed, perf has died of that.
        reading
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            .and(ended)
    })
}

impl Profiler for Perf {
    fn name(&self) -> &'static str {
        "perf"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Native, Runtime::Cargo, Runtime::GoRun]
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::of_cpu(EVENT))
    }

    fn sees(&self) -> &'static str {
        "CPU time, with a sample every 0.5 ms"
    }

    fn check(&self, _: &CommandLine) -> Result<()> {
        find(
            "perf",
            "on Linux, install it (Debian: `apt install linux-perf`)",
        )
        .map(drop)
    }

    fn try_out(&self) -> Result<()> {
        let mut trial = sampling(Subject::of("", false));
        trial.words.extend(["--", "true"].map(Into::into));
        let trial = trial
            .to_command(Path::new("."))
            .stdin(Stdio::null())
            .output()?;
        ensure!(
            trial.status.success(),
            refusal(&String::from_utf8_lossy(&trial.stderr))
        );
        Ok(())
    }

    fn attach(&self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        let id = process.id.to_string();
        let subject = Subject {
            is_go: process.program.is_some_and(is_written_in_go),
            ..Subject::of(&id, sums.has_bounds)
        };
        follow(subject, process.id, sums)
    }

    fn joins(&self) -> bool {
        true
    }

    /// One perf takes the children so far, and follows later ones by itself.
    fn join(&self, joined: Joined, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        if !joined.is_first {
            return Ok(None);
        }
        let first = joined.process.id;
        let (mut all, mut attempts) = (family::from(first), 1);
        let (feed, is_go) = loop {
            // A shell or `go run` may only be waiting for the program.
            let is_go = [joined.process, all.last().unwrap_or(joined.process)]
                .iter()
                .any(|it| is_written_in_go(&it.running_binary()));
            let outcome = follow_running(&all, is_go, sums);
            let has_shrunk = all.extract_if(.., |it| family::is_over(it.id)).count() > 0;
            if outcome.is_ok() || !has_shrunk {
                break (outcome?, is_go);
            }
            if attempts < LISTINGS {
                (all, attempts) = (family::from(first), attempts + 1);
            }
        };
        if !is_go && !may_read(first) {
            let why = anyhow!(
                "waits have no lines, as its memory may not be read; {}",
                how_to_allow_tracing()
            );
            sums.complain_of(Err(why));
        }
        Ok(feed)
    }

    fn sampler_line(&self, process: &str, has_bounds: bool) -> Option<CommandLine> {
        let subject = Subject::of(process, has_bounds);
        Some(line(subject, &optional_flags(subject)))
    }
}

fn refusal(said: &str) -> anyhow::Error {
    let level = std::fs::read_to_string(SETTING).ok();
    anyhow!(why_not(
        said,
        level.and_then(|level| level.trim().parse().ok())
    ))
}

/// `level` is the value of `SETTING`.
fn why_not(said: &str, level: Option<i32>) -> String {
    let is_refused = ["paranoid", "permission", "not permitted"]
        .iter()
        .any(|sign| said.to_lowercase().contains(sign));
    match level {
        _ if !is_refused => {
            let said = Some(said.trim()).filter(|said| !said.is_empty());
            format!(
                "perf does not work here: {}",
                said.unwrap_or("it failed, and said nothing")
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
