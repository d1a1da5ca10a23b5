//! Python's memory, by memray where the command's environment has that, and else by tracemalloc.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::profiler::{Measure, Profiler, Setup};
use super::python_hook;
use crate::formats::Reader;
use crate::model::{LabelsId, Recorded, Sample, Unit};
use crate::record::command_line::{CommandLine, stem};
use crate::record::feed::Feed;
use crate::record::runtime::Runtime;
use crate::record::sums::{COLLECTING, Sums, files_in};

/// The hook moves each process's sums here. That it is there tells the hook to record memory.
const SUMS: &str = "memory";
const METRICS: [&str; 2] = ["peak", "allocated"];

/// A metric, a stack with its innermost frame first, the bytes, and the number of samples.
type Cost = (String, Vec<(String, String, i64)>, i64, u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PythonMemory {
    Memray,
    Tracemalloc,
}

impl Profiler for PythonMemory {
    fn name(&self) -> &'static str {
        match self {
            Self::Memray => "memray",
            Self::Tracemalloc => "tracemalloc",
        }
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Python]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Memory]
    }

    fn drawback(&self) -> &'static str {
        "makes the program tens of times slower"
    }

    fn check(&self, line: &CommandLine) -> Result<()> {
        let trial = match self {
            Self::Memray => "import importlib.util as it; exit(not it.find_spec('memray'))",
            Self::Tracemalloc => return Ok(()),
        };
        // With `-c`, Python would import from its working folder.
        let trial = format!("import sys; sys.path[:] = filter(None, sys.path); {trial}");
        let mut trial = line.with_interpreter("python3", &["-c", &trial]);
        let (program, beside) = (
            &line.words[0],
            Path::new(&line.words[0]).with_file_name("python3"),
        );
        if stem(program).starts_with("python") {
            trial.words[0].clone_from(program);
        } else if beside.components().count() > 1 && beside.is_file() {
            // A launcher such as `pytest` lies beside the interpreter of its environment.
            trial.words[0] = beside.into();
        }
        let mut trial = trial.to_command(Path::new("."));
        ensure!(
            trial.output().is_ok_and(|it| it.status.success()),
            "this Python has no memray; `pip install memray`"
        );
        Ok(())
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        for name in [SUMS, self.name()] {
            fs::create_dir_all(setup.folder.join(name))?;
        }
        python_hook::install(setup)
    }

    fn collect(&self, sums: Arc<Sums>) -> Feed {
        let name = self.name();
        Feed::start(move |stop| {
            loop {
                let is_last = stop.comes_within(COLLECTING);
                for path in files_in(&sums.folder.join(SUMS)) {
                    sums.complain_of(read(&path, name).and_then(|it| sums.add(Reader::of(it))));
                    fs::remove_file(path).ok();
                }
                if is_last {
                    return Ok(());
                }
            }
        })
    }

    fn sees(&self) -> &'static str {
        "each process of Python 3.9 or later that is not run with -I, -E or -S, unless SIGKILL ends it"
    }
}

fn read(path: &Path, profiler: &str) -> Result<Recorded> {
    let costs: Vec<Cost> = serde_json::from_reader(BufReader::new(File::open(path)?))?;
    let mut profile = Recorded::default();
    (profile.about.format, profile.about.format_id) = (profiler.to_owned(), profiler.to_owned());
    for name in METRICS {
        profile.metric(name, Unit::Bytes)?;
    }
    for (metric, frames, bytes, samples) in costs {
        let frame = |(name, file, line): &(String, String, i64)| {
            let function = profile.function(name, file, "");
            profile.frame(function, u32::try_from(*line).unwrap_or(0))
        };
        let frames = Vec::from_iter(frames.iter().rev().map(frame));
        let (stack, labels) = (profile.stack(frames.into_iter())?, LabelsId::default());
        let metric = profile.metric(&metric, Unit::Bytes)?;
        profile
            .samples
            .add_samples(Sample { stack, labels }, samples, metric, bytes);
    }
    Ok(profile)
}
