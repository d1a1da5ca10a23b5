//! The arguments that every command shares, and loading from them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal::tell;
use super::values::pair;
use crate::analysis::Selection;
use crate::formats::ReadOptions;
use crate::model::Placed;
use crate::runs::{Discovery, LoadError, Outcome, Recording, Situation, choose, previous};
use crate::source::Effort;
use crate::workspace::{BaselineChoice, Settings, WorkspaceConfig};

/// A load that ends within this time shows no progress bar.
const QUIET_START: Duration = Duration::from_millis(300);

// The flags for reading and placing. A doc comment here would become each command's help.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading and placing")]
pub struct Common {
    /// The workspace, where source and profhint.toml are
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    /// The event or column to show; `profhint info` lists them
    #[arg(short, long)]
    pub metric: Option<String>,
    /// Keep only samples with this label, such as thread=2
    #[arg(long = "label", visible_alias = "where", value_name = "LABEL=VALUE", value_parser = pair)]
    labels: Vec<(String, String)>,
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
    /// An older profile to compare with, or `previous` for the second newest
    #[arg(long, value_name = "OLD")]
    pub baseline: Vec<PathBuf>,
    /// The commit at which the baseline was recorded
    #[arg(long, value_name = "COMMIT")]
    baseline_revision: Option<String>,
}

/// The profile that a command is about.
pub struct Loaded {
    pub placed: Placed,
    pub selection: Selection,
    pub paths: Vec<PathBuf>,
    pub config: WorkspaceConfig,
    /// Why a newer recording was not taken.
    pub rejection: Option<LoadError>,
    options: ReadOptions,
}

impl Common {
    fn config(&self, other_roots: &[PathBuf]) -> Result<WorkspaceConfig> {
        let root = dunce::canonicalize(&self.root)
            .ok()
            .filter(|root| root.is_dir())
            .with_context(|| format!("--root {} is not a folder", self.root.display()))?;
        let (mut settings, problems) = Settings::from_file(&root)
            .unwrap_or_else(|error| (Settings::default(), vec![format!("{error:#}")]));
        problems.iter().for_each(|problem| tell("warning", problem));
        // A flag outranks the file, even its entry for one profile.
        for origin in settings.per_profile.values_mut() {
            origin.revision.take_if(|_| self.revision.is_some());
            origin
                .path_map
                .retain(|from, _| !self.path_map.iter().any(|(flagged, _)| flagged == from));
        }
        settings
            .origin
            .path_map
            .extend(self.path_map.iter().cloned());
        settings.origin.revision = self.revision.clone().or(settings.origin.revision);
        settings.binaries.splice(
            ..0,
            self.binaries
                .iter()
                .filter_map(|path| std::path::absolute(path).ok()),
        );
        settings.external.extend(self.external.iter().cloned());
        Ok(WorkspaceConfig {
            root,
            other_roots: other_roots.to_vec(),
            settings,
        })
    }

    /// `group` is a label that the reader should keep.
    pub fn load(
        &self,
        paths: &[PathBuf],
        group: Option<&str>,
        other_roots: &[PathBuf],
    ) -> Result<Loaded> {
        let config = self.config(other_roots)?;
        let groups = group
            .into_iter()
            .chain(self.labels.iter().map(|(label, _)| label.as_str()));
        let options = ReadOptions {
            groups: groups.map(str::to_owned).collect(),
            threads: self.threads.map(usize::from),
        };
        let (paths, recording, rejection) = if paths.is_empty() {
            newest(&config, &options)?
        } else {
            (paths.to_vec(), read(paths, &config, &options)?, None)
        };
        let placed = place(recording)?;
        let selection = match Selection::new(
            &placed,
            self.metric.as_deref().or(config.settings.metric.as_deref()),
            self.labels.clone(),
        ) {
            // The file's metric is meant for the project's usual profile, not for every one.
            Err(error) if self.metric.is_none() && config.settings.metric.is_some() => {
                Selection::new(&placed, None, self.labels.clone())
                    .inspect(|_| tell("warning", &format!("{error:#}")))
            }
            selection => selection,
        };
        let selection = selection.with_context(|| names(&paths, &config).join(", "))?;
        Ok(Loaded {
            placed,
            selection,
            paths,
            config,
            rejection,
            options,
        })
    }
}

pub fn names(paths: &[PathBuf], config: &WorkspaceConfig) -> Vec<String> {
    paths.iter().map(|path| config.display(path)).collect()
}

fn read(
    paths: &[PathBuf],
    config: &WorkspaceConfig,
    options: &ReadOptions,
) -> Result<Recording, LoadError> {
    let (started, bar) = (Instant::now(), std::sync::OnceLock::new());
    let progress = |done, size| {
        if started.elapsed() > QUIET_START {
            bar.get_or_init(|| progress_bar(size)).set_position(done);
        }
    };
    config.read(paths, options.clone(), &progress)
}

fn progress_bar(size: u64) -> ProgressBar {
    let template = if size == 0 {
        "{spinner} reading {bytes}"
    } else {
        "reading {wide_bar} {bytes} of {total_bytes}"
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(size)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// The server goes on without a bad `revision`. A command must not.
fn place(mut recording: Recording) -> Result<Placed> {
    if let Some(error) = recording.revision_error.take() {
        bail!(error);
    }
    let placed = recording.place(Effort::Full);
    // Freeing a large one takes a while.
    rayon::spawn(move || drop(recording));
    Ok(placed)
}

/// The profile that the server would show, and why a newer one is not that.
fn newest(
    config: &WorkspaceConfig,
    options: &ReadOptions,
) -> Result<(Vec<PathBuf>, Recording, Option<LoadError>)> {
    let baseline = BaselineChoice::parse(config.settings.baseline.as_deref()).path(config);
    let situation = Situation {
        baseline: baseline.as_deref(),
        ..Situation::at_once(SystemTime::now())
    };
    let mut discovery = Discovery::new(&config.root, &config.settings.profiles);
    let decision = choose(situation, discovery.recordings(), |files| {
        read(&files.paths(), config, options)?.verdict(&files.name)
    });
    let (files, recording) = match (decision.outcome, &decision.rejection) {
        (Outcome::Show(files, recording), _) => (files, recording),
        (_, Some(error)) => bail!(error.clone()),
        (_, None) => bail!(
            "no profile was found under {}; \
             name one, name its project with --root, \
             or record one, as with `valgrind --tool=callgrind ./app`",
            config.root.display()
        ),
    };
    if let Some(error @ (LoadError::Unreadable { .. } | LoadError::StillBeingWritten { .. })) =
        &decision.rejection
    {
        tell("warning", &error.to_string());
    }
    tell("reading", &names(&files.paths(), config).join(", "));
    Ok((files.paths(), recording, decision.rejection))
}

impl Loaded {
    pub fn warn(&self) {
        self.placed
            .about
            .warnings
            .iter()
            .for_each(|warning| tell("warning", warning));
    }

    /// The baseline of the flags, else that of the settings, with its files.
    pub fn baseline(&self, comparison: &Comparison) -> Result<Option<(Placed, Vec<PathBuf>)>> {
        let config = self
            .config
            .for_baseline(comparison.baseline_revision.clone());
        let choice = match &comparison.baseline[..] {
            [] => BaselineChoice::parse(config.settings.baseline.as_deref()),
            [word] if !word.exists() => BaselineChoice::parse(word.to_str()),
            [first, ..] => BaselineChoice::File(first.clone()),
        };
        let paths = match choice {
            BaselineChoice::None => return Ok(None),
            BaselineChoice::File(path) if comparison.baseline.is_empty() => {
                vec![config.root.join(path)]
            }
            BaselineChoice::File(_) => comparison.baseline.clone(),
            BaselineChoice::Previous => {
                let current = dunce::canonicalize(&self.paths[0]).unwrap_or_default();
                let mut discovery = Discovery::new(&config.root, &config.settings.profiles);
                match previous(&current, discovery.recordings()) {
                    Some(older) => older.paths(),
                    None if comparison.baseline.is_empty() => return Ok(None),
                    None => bail!(
                        "there is no older profile under {} to be the previous run; \
                         name the baseline",
                        config.root.display()
                    ),
                }
            }
        };
        ensure!(
            !(paths.iter().any(|path| path == Path::new("-"))
                && self.paths.iter().any(|path| path == Path::new("-"))),
            "standard input cannot be both the profile and the baseline"
        );
        let placed = place(read(&paths, &config, &self.options)?)?;
        placed
            .about
            .warnings
            .iter()
            .for_each(|warning| tell("warning", warning));
        Ok(Some((placed, paths)))
    }
}
