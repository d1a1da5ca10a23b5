//! Starts a recording in a running JVM through `jcmd`, and has it stopped however profhint ends.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::jfr_chunks::REPOSITORY;
use super::profiler::find;
use crate::model::{Code, Diagnostic};
use crate::record::afterwards::Afterwards;
use crate::record::command_line::CommandLine;
use crate::record::family::{self, Relative};
use crate::record::feed::Feed;
use crate::record::signals;
use crate::record::sums::{COLLECTING, Sums};

/// `jcmd` sends this, which ends a JVM that has no handler for it.
const SIGQUIT: i32 = 3;
/// `jcmd` is a JVM too, and takes half the time with these.
const LIGHT: [&str; 3] = [
    "-J-Xshare:auto",
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:+UseSerialGC",
];
/// The JVM is made to begin a new chunk this often.
const CHUNK: Duration = Duration::from_secs(60);
const EXACT_LINES: &str = "+DebugNonSafepoints";

/// `kept` is how much of its finished chunks the JVM is to keep.
pub fn join(jvm: &Relative, settings: &Path, kept: &str, sums: &Arc<Sums>) -> Result<Feed> {
    let id = jvm.id;
    ensure!(
        cfg!(target_os = "linux"),
        "a running JVM can be joined only on Linux"
    );
    ensure!(
        jvm.sees(settings),
        "the JVM {id} has other files than we do, as in a container; run profhint in there"
    );
    ensure!(
        jvm.catches(SIGQUIT) || Path::new(&format!("/proc/{id}/root/tmp/.java_pid{id}")).exists(),
        "the JVM {id} takes no commands yet"
    );
    let own = Some(jvm.program.with_file_name("jcmd")).filter(|it| it.is_file());
    let jcmd = own.map_or_else(
        || find("jcmd", "it comes with a JDK, and not with a JRE"),
        Ok,
    )?;
    let name = format!("name=profhint-{}", std::process::id());
    let command = |words: &[&str]| {
        let mut line = CommandLine::new([&jcmd]);
        line.words.extend(
            LIGHT
                .iter()
                .chain([&&*id.to_string()])
                .chain(words)
                .map(Into::into),
        );
        line.set("JAVA_TOOL_OPTIONS", "");
        line
    };
    let stopping = Afterwards::new(&command(&["JFR.stop", &name]))?;
    let options = [
        format!("settings=\"{}\"", settings.display()),
        format!("maxsize={kept}"),
    ];
    let said = ask(&command(&["JFR.start", &name, &options[0], &options[1]]))?;
    let reason = said.lines().find(|row| {
        !row.trim().is_empty() && !row.starts_with("Picked up") && *row != format!("{id}:")
    });
    ensure!(
        said.contains("Started recording"),
        "the JVM {id} started no recording: {}",
        reason.unwrap_or("it said nothing")
    );
    let repository =
        repository_of(id).with_context(|| format!("the JVM {id} has no recording open"))?;
    fs::create_dir_all(sums.folder.join(REPOSITORY))?;
    #[cfg(unix)]
    std::os::unix::fs::symlink(
        &repository,
        sums.folder.join(REPOSITORY).join(id.to_string()),
    )?;
    tracing::debug!(?repository, "joined a JVM");
    let variables = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"].map(|name| jvm.variable(name));
    let has_exact_lines = (jvm.arguments().iter().chain(variables.iter().flatten()))
        .any(|it| it.contains(EXACT_LINES));
    // A dump ends the chunk. Setting the size of chunks would outlast the recording.
    let (dump, sums) = (sums.folder.join(format!("dump-{id}.jfr")), sums.clone());
    let new_chunk = command(&[
        "JFR.dump",
        &name,
        &format!("filename=\"{}\"", dump.display()),
    ]);
    Ok(Feed::start(move |stop| {
        // The collector must have opened the chunk, which the JVM removes as it stops.
        std::thread::sleep(2 * COLLECTING);
        let mut begun = Instant::now();
        while !stop.comes_within(COLLECTING) && !family::is_over(id) {
            if begun.elapsed() >= CHUNK {
                ask(&new_chunk).ok();
                fs::remove_file(&dump).ok();
                begun = Instant::now();
            }
        }
        drop(stopping);
        sums.remark((!has_exact_lines).then(rough_lines));
        Ok(())
    }))
}

/// All that `jcmd` has printed. Its status does not say whether the JVM did as it was asked.
fn ask(line: &CommandLine) -> Result<String> {
    let mut command = line.to_command(Path::new("."));
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let done = family::spawn_helper(signals::detach(&mut command))?.wait_with_output()?;
    Ok(String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
}

fn rough_lines() -> Diagnostic {
    let what = "this JVM knows the lines of compiled code only where it can stop that, so a cost may be \
                on a loop's head or a call near its own line";
    (Code::FlawedProfile.warning(what)).remedy(format!(
        "start it with -XX:+UnlockDiagnosticVMOptions -XX:{EXACT_LINES}"
    ))
}

/// The folder of the chunk that a JVM is writing.
fn repository_of(jvm: u32) -> Option<PathBuf> {
    let files = fs::read_dir(format!("/proc/{jvm}/fd")).ok()?.flatten();
    let chunks = files
        .flat_map(|it| fs::read_link(it.path()))
        .filter(|it| it.extension() == Some("jfr".as_ref()));
    let mut folders = chunks.filter_map(|chunk| Some(chunk.parent()?.to_owned()));
    // It is named after a date and the process.
    folders.find(|folder| folder.to_string_lossy().contains(&format!("_{jvm}")))
}
