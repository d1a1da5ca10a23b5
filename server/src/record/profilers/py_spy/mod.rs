//! py-spy, which is built in. It reads the stacks of a Python process, and never stops that.

mod sampling;
mod sightings;
mod stacks;
mod threads;
mod waits;

use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, anyhow, ensure};
use py_spy::config::LockingStrategy;
use py_spy::{Config, PythonSpy};

use super::profiler::{Joined, Measure, Process, Profiler, Setup, how_to_allow_tracing, may_read};
use super::python_hook;
use crate::formats::Reader;
use crate::formats::waits::Sampling;
use crate::record::command_line::stem;
use crate::record::family::Relative;
use crate::record::feed::Feed;
use crate::record::hooks;
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// A stack that is read while it changes may be torn, so a first look is tried this often.
const FIRST_LOOKS: usize = 5;

/// One is attached to each Python process.
pub struct PySpy;

fn spy_on(id: u32, is_waiting: bool) -> Result<PythonSpy> {
    let config = Config {
        blocking: LockingStrategy::NonBlocking,
        full_filenames: true,
        ..Config::default()
    };
    let mut spy = PythonSpy::new(id as py_spy::Pid, &config)?;
    // The stack of a process at the gate is known, which proves that its memory is read rightly.
    let is_expected =
        |frame: &py_spy::Frame| !is_waiting || frame.filename.ends_with(python_hook::HOOK);
    let mut looks = (0..FIRST_LOOKS).filter_map(|_| spy.get_stack_traces().ok());
    ensure!(
        looks.any(|threads| threads
            .iter()
            .flat_map(|thread| &thread.frames)
            .any(is_expected)),
        "it does not know this build"
    );
    Ok(spy)
}

fn refusal(why: &anyhow::Error, id: u32) -> anyhow::Error {
    let said = format!("{why:#}").to_lowercase();
    let is_forbidden = ["permission", "not permitted", "denied"]
        .iter()
        .any(|sign| said.contains(sign));
    if cfg!(target_os = "macos") && is_forbidden {
        anyhow!("py-spy may not read Python's memory; macOS allows that only under `sudo`")
    } else if is_forbidden || cfg!(target_os = "linux") && !may_read(id) {
        anyhow!(
            "py-spy may not read Python's memory here; {}",
            how_to_allow_tracing()
        )
    } else {
        anyhow!(
            "py-spy cannot read this Python ({})",
            why.to_string().lines().next().unwrap_or_default()
        )
    }
}

/// All the CPU time of a process that `is_new` belongs to the recording.
fn follow(process: Process, is_new: bool, sums: &Arc<Sums>) -> Result<Option<Feed>> {
    let (Process { id, is_waiting, .. }, sums) = (process, sums.clone());
    let (report, outcome) = mpsc::channel();
    // On Windows a spy cannot pass from one thread to another.
    let feed = Feed::start(move |stop| {
        let spy = spy_on(id, is_waiting).map_err(|why| report.send(Err(refusal(&why, id))));
        let Ok(mut sampler) = spy.map(|spy| sampling::Sampler::new(spy, &sums)) else {
            return Ok(());
        };
        report.send(Ok(())).ok();
        if is_new {
            sampler.add_start();
        }
        sampler.run(stop);
        sums.add(Reader::of(sampler.finish()))
    });
    outcome
        .recv()
        .context("py-spy has crashed on this Python")??;
    Ok(Some(feed))
}

impl Profiler for PySpy {
    fn name(&self) -> &'static str {
        "py-spy"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Python]
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::of_cpu(sampling::METRIC))
    }

    fn sees(&self) -> &'static str {
        "the time of Python processes, with a sample every 2 ms"
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        python_hook::install(setup)
    }

    fn attach(&self, process: Process, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        follow(process, false, sums)
    }

    fn joins(&self) -> bool {
        true
    }

    fn joins_at_once(&self) -> bool {
        true
    }

    fn join(
        &self,
        Joined {
            process,
            is_first,
            is_new,
            ..
        }: Joined,
        sums: &Arc<Sums>,
    ) -> Result<Option<Feed>> {
        let (id, name) = (process.id, stem(process.name().as_ref()));
        let found = Process {
            id,
            program: None,
            is_waiting: false,
        };
        match &*name {
            "python" => follow(found, is_new, sums),
            // It may have Python built in, as uWSGI does.
            _ if is_first || name == "uwsgi" => Ok(follow(found, is_new, sums).ok().flatten()),
            _ => Ok(None),
        }
    }

    /// `python -I`, or an environment that a program has cleared, keeps the hook out.
    fn can_join(&self, process: &Relative) -> bool {
        let ignores_hook =
            |word: &String| !word.starts_with("--") && word.contains(['I', 'E', 'S']);
        let is_hidden = || {
            let mut flags = process
                .arguments()
                .into_iter()
                .take_while(|word| word.starts_with('-'));
            let lacks = |name, part| {
                process
                    .variable(name)
                    .is_some_and(|value| !value.contains(part))
            };
            flags.any(|word| ignores_hook(&word))
                || lacks("PYTHONPATH", hooks::FOLDER)
                || lacks(hooks::RECORDING, "/")
        };
        stem(process.name().as_ref()) == "python" && is_hidden()
    }
}
