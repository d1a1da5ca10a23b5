//! The JDK's Flight Recorder, which samples the lines of running Java threads.

use anyhow::Result;

use super::profiler::{Measure, Profiler, Setup};
use crate::runs::record::command_line::{CommandLine, Runtime};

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
        let (file, output) = (file.display(), setup.output.display());
        let flags = [
            &format!("-XX:StartFlightRecording=settings={file},filename={output},maxsize=0"),
            "-XX:FlightRecorderOptions=stackdepth=1024",
            // It would greet the user on the program's own output.
            "-Xlog:jfr*=off",
            // Else compiled code has lines only where it can be stopped.
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+DebugNonSafepoints",
        ];
        if setup.line.runs("java") {
            setup.line.words.splice(1..1, flags.map(Into::into));
        } else {
            // Each JVM says on its standard error that it has picked these up.
            let flags = flags.map(|flag| format!("\"{flag}\"")).join(" ");
            setup.line.prepend("JAVA_TOOL_OPTIONS", flags, " ");
            // A JVM writes its recording when it ends.
            (setup.line).prepend("GRADLE_OPTS", "-Dorg.gradle.daemon=false", " ");
        }
        Ok(())
    }

    fn why_nothing(&self) -> &'static str {
        "the JVM only waited, or was killed, or is older than version 11 (16 for --memory)"
    }
}
