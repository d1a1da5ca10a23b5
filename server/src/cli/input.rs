//! The arguments that every command shares, and what they make of the settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::terminal::report;
use super::values::pair;
use crate::analysis::{Narrowing, Pattern, TimeRange};
use crate::engine::{WorkspaceConfig, workspace_with_runs};

// The flags for reading and placing. A doc comment here would become each command's help.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading and placing")]
pub struct Common {
    /// The workspace, where source and profhint.toml are
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    /// The event or column to show, a kind (cpu, wall, waiting), a sum such as D1mr+D1mw, or CEst; `profhint info` lists them
    #[arg(short, long)]
    pub metric: Option<String>,
    /// Keep only samples with this label, such as thread=2
    #[arg(long = "label", visible_alias = "where", value_name = "LABEL=VALUE", value_parser = pair)]
    pub labels: Vec<(String, String)>,
    /// Keep only samples with a frame whose function, file or module matches; if repeated, with each
    #[arg(long, value_name = "REGEX")]
    focus: Vec<String>,
    /// Drop the samples that have such a frame
    #[arg(long, value_name = "REGEX")]
    ignore: Vec<String>,
    /// Drop such frames, and give their cost to their callers, if any are left
    #[arg(long, value_name = "REGEX")]
    hide: Vec<String>,
    /// Keep only samples in this span, counted from the first, such as 2s..6s
    #[arg(long, value_name = "FROM..TO")]
    time: Option<TimeRange>,
    /// Count the waits that hold nothing up too, such as those of a pool's idle threads
    #[arg(long)]
    pub idle: bool,
    /// Replace a recorded prefix with a workspace folder
    #[arg(long, value_name = "FROM=TO", value_parser = pair)]
    path_map: Vec<(String, String)>,
    /// The commit at which the profile was recorded
    #[arg(long, value_name = "COMMIT")]
    revision: Option<String>,
    /// A profiled binary, its debug file, or a folder that holds them
    #[arg(long = "binary", value_name = "PATH")]
    binaries: Vec<PathBuf>,
    /// Count matching files as library code
    #[arg(long, value_name = "GLOB")]
    external: Vec<String>,
    /// Threads for reading [default: one a core, up to 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    threads: Option<u8>,
}

#[derive(clap::Args)]
pub struct Comparison {
    /// A profile or @RUN to compare with, or `previous` for the last run of the same thing
    #[arg(long, value_name = "OLD")]
    pub baseline: Vec<PathBuf>,
    /// The commit at which the baseline was recorded
    #[arg(long, value_name = "COMMIT")]
    pub baseline_revision: Option<String>,
}

impl Common {
    /// `label` is one that the reader should keep, besides those of the filters.
    pub fn config(
        &self,
        root: PathBuf,
        other_roots: &[PathBuf],
        label: Option<&str>,
    ) -> Result<WorkspaceConfig> {
        let (mut config, problems) = WorkspaceConfig::read(root);
        problems.iter().for_each(report);
        let settings = &mut config.settings;
        // A flag outranks the file, even its entry for one profile.
        for origin in settings.per_profile.values_mut() {
            origin
                .path_map
                .retain(|from, _| !self.path_map.iter().any(|(flagged, _)| flagged == from));
        }
        settings
            .origin
            .path_map
            .extend(self.path_map.iter().cloned());
        settings.binaries.splice(
            ..0,
            self.binaries
                .iter()
                .filter_map(|path| std::path::absolute(path).ok()),
        );
        settings.add_external(&self.external)?;
        let labels = self.labels.iter().map(|(label, _)| label.as_str());
        Ok(WorkspaceConfig {
            other_roots: other_roots.to_vec(),
            revision: self.revision.clone(),
            kept_labels: label.into_iter().chain(labels).map(str::to_owned).collect(),
            threads: self.threads.map(usize::from),
            ..config
        })
    }

    /// A file that the user names from here or from the root, with its links resolved.
    pub fn source_file(&self, file: &Path) -> Result<PathBuf> {
        let mut real = [file.to_owned(), self.root.join(file)]
            .into_iter()
            .flat_map(dunce::canonicalize);
        real.find(|path| path.is_file()).with_context(|| {
            format!(
                "{} is not a file; name a source file, as in src/main.c:12",
                file.display()
            )
        })
    }

    pub fn narrowing(&self) -> Narrowing {
        let [focus, ignore, hide] = [&self.focus, &self.ignore, &self.hide]
            .map(|texts| texts.iter().cloned().map(Pattern::Regex).collect());
        let time = self.time;
        Narrowing {
            focus,
            ignore,
            hide,
            time,
        }
    }
}

/// The value of `--root`, with its links resolved.
pub fn workspace_root(root: &Path) -> Result<PathBuf> {
    let real = dunce::canonicalize(root).ok().filter(|root| root.is_dir());
    real.with_context(|| format!("--root {} is not a folder", root.display()))
}

/// As `workspace_root`, but what was recorded in a subfolder is found from there too.
pub fn root_for_runs(root: &Path) -> Result<PathBuf> {
    let real = workspace_root(root)?;
    Ok(if root == Path::new(".") {
        workspace_with_runs(&real)
    } else {
        real
    })
}
