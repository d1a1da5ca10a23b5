//! The JDK's Flight Recorder, which samples the lines of running Java threads.

use std::path::Path;

use anyhow::Result;

use super::profiler::{Measure, Profiler, Setup};
use crate::record::command_line::{CommandLine, Runtime};

/// Else it greets the user on the program's own output. A JVM before 17 refuses the flag.
const QUIET: &str = "-Xlog:jfr+startup=off";

/// It records one kind of event, and so nothing of the environment.
pub struct Jfr;

fn settings(measure: Measure) -> String {
    let (event, key, value) = match measure {
        Measure::Time => ("jdk.ExecutionSample", "period", "2 ms"),
        Measure::Memory => ("jdk.ObjectAllocationSample", "throttle", "1000/s"),
    };
    let settings = [("enabled", "true"), ("stackTrace", "true"), (key, value)];
    let settings = settings.map(|(key, value)| format!("<setting name='{key}'>{value}</setting>"));
    let event = format!("<event name='{event}'>{}</event>", settings.concat());
    format!("<configuration version='2.0'>{event}</configuration>")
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

    fn check(&self, _: &CommandLine) -> Result<()> {
        Ok(())
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let file = setup.folder.join("profhint.jfc");
        std::fs::write(&file, settings(setup.measure))?;
        let file = file.display();
        let output = setup.output.display();
        let flags = [
            &format!("-XX:StartFlightRecording=settings={file},filename={output},maxsize=0"),
            "-XX:FlightRecorderOptions=stackdepth=1024",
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

    fn why_nothing(&self) -> &'static str {
        "the JVM only waited, or was killed, or is older than version 11 (16 for --memory)"
    }
}
