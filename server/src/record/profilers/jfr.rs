//! The JDK's Flight Recorder, which samples the lines of running Java threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::jfr_chunks::{self, REPOSITORY};
use super::jfr_joining;
use super::profiler::{Joined, Measure, Profiler, Setup};
use crate::formats::waits::{RUNNING, Sampling};
use crate::record::command_line::{CommandLine, stem};
use crate::record::feed::Feed;
use crate::record::hooks::{self, LIGHT, WRITING};
use crate::record::runtime::Runtime;
use crate::record::sums::Sums;

/// Else it greets the user on the program's own output. A JVM before 17 refuses the flag.
const QUIET: &str = "-Xlog:jfr+startup=off";

const SETTINGS: &str = "profhint.jfc";
/// How much of its finished chunks a JVM keeps. We read each within a tenth of a second.
const KEPT: &str = "16M";
/// A service may be recorded for hours, and the chunk that is being written is read again and again.
const SMALL: &str = "1M";

const WAITS: [&str; 9] = [
    "JavaMonitorEnter",
    "JavaMonitorWait",
    "ThreadPark",
    "ThreadSleep",
    "SocketRead",
    "SocketWrite",
    "FileRead",
    "FileWrite",
    "FileForce",
];

/// It records only samples and waits, and so nothing of the environment.
pub struct Jfr;

fn settings(measure: Measure) -> String {
    let samples = ["ExecutionSample", "NativeMethodSample"].map(|name| (name, "period", "2 ms"));
    let waits = WAITS.map(|name| (name, "threshold", "500 us"));
    let events = match measure {
        Measure::Time => [&samples[..], &waits].concat(),
        // The statistics tell how much of a thread's first sample is from before the recording.
        Measure::Memory => vec![
            // At a lower rate, what follows a burst's last sample is in none.
            ("ObjectAllocationSample", "throttle", "100000/s"),
            ("ThreadAllocationStatistics", "period", "beginChunk"),
        ],
    };
    let event = |(event, key, value)| {
        let settings = [("enabled", "true"), ("stackTrace", "true"), (key, value)];
        let settings =
            settings.map(|(key, value)| format!("<setting name='{key}'>{value}</setting>"));
        format!("<event name='jdk.{event}'>{}</event>", settings.concat())
    };
    let events = String::from_iter(events.into_iter().map(event));
    format!("<configuration version='2.0'>{events}</configuration>")
}

fn settings_file(measure: Measure, folder: &Path) -> Result<PathBuf> {
    Ok(hooks::install(&[(SETTINGS, &settings(measure))], folder)?.join(SETTINGS))
}

/// Whether the JVM starts with a flag. Build tools take theirs from `JAVA_HOME`.
fn knows(line: &CommandLine, flag: &str) -> bool {
    let mut trial = line.with_interpreter("java", &[flag, "-version"]);
    if let Some(home) = line.variable("JAVA_HOME").filter(|_| !line.runs("java")) {
        trial.words[0] = Path::new(&home).join("bin/java").into();
    }
    let outcome = trial.to_command(Path::new(".")).output();
    outcome.is_ok_and(|outcome| outcome.status.success())
}

impl Profiler for Jfr {
    fn name(&self) -> &'static str {
        "jfr"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Java]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Time, Measure::Memory]
    }

    fn collect(&self, sums: Arc<Sums>) -> Feed {
        jfr_chunks::collect(sums)
    }

    fn joins(&self) -> bool {
        true
    }

    fn join(&self, joined: Joined, sums: &Arc<Sums>) -> Result<Option<Feed>> {
        if stem(joined.process.name().as_ref()) != "java" {
            return Ok(None);
        }
        let settings = settings_file(joined.measure, &sums.folder)?;
        jfr_joining::join(joined.process, &settings, SMALL, sums).map(Some)
    }

    fn writes_at_exit(&self) -> bool {
        true
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let file = settings_file(setup.measure, setup.folder)?;
        let (output, repository) = (setup.folder.join(WRITING), setup.folder.join(REPOSITORY));
        std::fs::create_dir_all(&repository)?;
        let [file, output, repository] = [&file, &output, &repository].map(|path| path.display());
        let (kept, chunks) = match setup.folder.join(LIGHT).exists() {
            true => (SMALL, format!(",maxchunksize={SMALL}")),
            false => (KEPT, String::new()),
        };
        let flags = [
            &format!("-XX:StartFlightRecording=settings={file},filename={output},maxsize={kept}"),
            &format!("-XX:FlightRecorderOptions=stackdepth=1024,repository={repository}{chunks}"),
            // Else compiled code has lines only where it can be stopped.
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+DebugNonSafepoints",
        ];
        let flags = flags
            .into_iter()
            .chain(knows(setup.line, QUIET).then_some(QUIET));
        if setup.line.runs("java") {
            setup.line.words.splice(1..1, flags.map(Into::into));
        } else {
            // Each JVM says on its standard error that it has picked these up.
            let flags = Vec::from_iter(flags.map(|flag| format!("\"{flag}\"")));
            setup
                .line
                .prepend("JAVA_TOOL_OPTIONS", flags.join(" "), " ");
            // A JVM writes its recording when it ends.
            (setup.line).prepend("GRADLE_OPTS", "-Dorg.gradle.daemon=false", " ");
        }
        Ok(())
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::by_wall_clock(RUNNING))
    }

    fn sees(&self) -> &'static str {
        "Java code that runs, from version 11 (16 for --memory), with a sample every 2 ms"
    }
}
