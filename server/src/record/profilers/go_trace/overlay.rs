//! Has Go build the hook that keeps a trace cheap into each test.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::events::VERSIONS;
use crate::record::command_line::CommandLine;
use crate::record::go::{after_folder, position_of};
use crate::record::profilers::profiler::Setup;

const HOOK: &str = "profhint_trace.go";
const SOURCE: &str = include_str!("../../hooks/profhint_trace.go");
const PACKAGE: &str = "src/testing/internal/testdeps";
/// With the first two the binary is kept, and Go takes only one overlay.
const OBSTACLES: [&str; 3] = ["c", "o", "overlay"];

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Environment {
    goroot: PathBuf,
    gomodcache: PathBuf,
    goflags: String,
    goversion: String,
}

/// That of the toolchain which the command will use.
fn environment(setup: &Setup) -> Option<Environment> {
    let mut words = Vec::from(setup.line.words.get(..after_folder(&setup.line.words))?);
    *words.get_mut(1)? = "env".into();
    words.extend(["-json", "GOROOT", "GOMODCACHE", "GOFLAGS", "GOVERSION"].map(Into::into));
    let variables = setup.line.variables.clone();
    let mut command = CommandLine { variables, words }.to_command(setup.working_folder);
    serde_json::from_slice(&command.stdin(Stdio::null()).output().ok()?.stdout).ok()
}

/// Where Go might refuse it, the whole test is traced.
pub fn add(setup: &mut Setup) -> Result<()> {
    let has_obstacle = (OBSTACLES.iter()).any(|it| position_of(it, &setup.line.words).is_some());
    let is_allowed = |go: &Environment| {
        // Go lays nothing over a toolchain that it has downloaded.
        let is_downloaded = go.gomodcache.is_absolute() && go.goroot.starts_with(&go.gomodcache);
        let minor = go
            .goversion
            .split(|it: char| !it.is_ascii_digit())
            .filter(|it| !it.is_empty())
            .nth(1);
        let is_known = minor
            .and_then(|it| it.parse().ok())
            .is_some_and(|it| VERSIONS.contains(&it));
        is_known && !has_obstacle && !is_downloaded && !go.goflags.contains("-overlay")
    };
    let Some(go) = environment(setup).filter(is_allowed) else {
        return Ok(());
    };
    let hook = setup.install(&[(HOOK, SOURCE)])?.join(HOOK);
    let place = go.goroot.join(PACKAGE).join(HOOK);
    let overlay = setup.folder.join("overlay.json");
    let files = json!({ "Replace": { place.to_string_lossy(): hook.to_string_lossy() } });
    std::fs::write(&overlay, files.to_string())?;
    let (words, flag) = (
        &mut setup.line.words,
        format!("-overlay={}", overlay.display()),
    );
    words.insert(after_folder(words), flag.into());
    Ok(())
}
