//! The arguments that every command shares, and loading from them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::tell;
use crate::analysis::Selection;
use crate::formats::ReadOptions;
use crate::source::{Effort, Placed};
use crate::workspace::{BaselineChoice, Discovery, Loading, Settings, Site};

const QUIET_START: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
#[command(next_help_heading = "Reading and placing")]
pub struct Common {
    /// The workspace, where source and profhint.toml are
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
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

fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected two parts joined by `=`".to_owned())
}

pub struct Loaded {
    pub placed: Placed,
    pub selection: Selection,
    pub paths: Vec<PathBuf>,
    pub site: Site,
    options: ReadOptions,
}

impl Common {
    fn site(&self, other_roots: &[PathBuf]) -> Result<Site> {
        let root = dunce::canonicalize(&self.root)
            .ok()
            .filter(|root| root.is_dir())
            .with_context(|| format!("--root {} is not a folder", self.root.display()))?;
        let (mut settings, problems) =
            Settings::from_file(&root).unwrap_or_else(|error| (Settings::default(), vec![format!("{error:#}")]));
        problems.iter().for_each(|problem| tell("warning", problem));
        // A flag outranks the file, even its entry for one profile.
        for origin in settings.per_profile.values_mut() {
            origin.revision.take_if(|_| self.revision.is_some());
            origin.path_map.retain(|from, _| !self.path_map.iter().any(|(flagged, _)| flagged == from));
        }
        settings.origin.path_map.extend(self.path_map.iter().cloned());
        settings.origin.revision = self.revision.clone().or(settings.origin.revision);
        settings.binaries.splice(..0, self.binaries.iter().filter_map(|path| std::path::absolute(path).ok()));
        settings.external.extend(self.external.iter().cloned());
        Ok(Site { root, other_roots: other_roots.to_vec(), settings })
    }

    /// `group` is a label that the reader should keep.
    pub fn load(&self, paths: &[PathBuf], group: Option<&str>, other_roots: &[PathBuf]) -> Result<Loaded> {
        let site = self.site(other_roots)?;
        let groups = group.into_iter().chain(self.labels.iter().map(|(label, _)| label.as_str()));
        let options =
            ReadOptions { groups: groups.map(str::to_owned).collect(), threads: self.threads.map(usize::from) };
        let (paths, placed) = if paths.is_empty() {
            newest(&site, &options)?
        } else {
            (paths.to_vec(), place(read(paths, &site, &options)?)?)
        };
        let selection = match Selection::new(
            &placed,
            self.metric.as_deref().or(site.settings.metric.as_deref()),
            self.labels.clone(),
        ) {
            // The file's metric is meant for the project's usual profile, not for every one.
            Err(error) if self.metric.is_none() && site.settings.metric.is_some() => {
                Selection::new(&placed, None, self.labels.clone()).inspect(|_| tell("warning", &format!("{error:#}")))
            }
            selection => selection,
        };
        let selection = selection.with_context(|| names(&paths, &site).join(", "))?;
        Ok(Loaded { placed, selection, paths, site, options })
    }
}

pub fn names(paths: &[PathBuf], site: &Site) -> Vec<String> {
    paths.iter().map(|path| site.display(path)).collect()
}

fn read(paths: &[PathBuf], site: &Site, options: &ReadOptions) -> Result<Loading> {
    let (started, bar) = (Instant::now(), std::sync::OnceLock::new());
    let progress = |done, size| {
        let template =
            if size == 0 { "{spinner} reading {bytes}" } else { "reading {wide_bar} {bytes} of {total_bytes}" };
        if started.elapsed() > QUIET_START {
            let style = || ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            bar.get_or_init(|| {
                ProgressBar::new(size).with_style(style()).with_finish(indicatif::ProgressFinish::AndClear)
            })
            .set_position(done);
        }
    };
    Loading::read(paths, site, options.clone(), &progress)
}

fn place(mut loading: Loading) -> Result<Placed> {
    loading.revision_error.take().map_or(Ok(()), Err)?;
    Ok(loading.place(Effort::Full))
}

/// The profile that the server would show.
fn newest(site: &Site, options: &ReadOptions) -> Result<(Vec<PathBuf>, Placed)> {
    let baseline = site.settings.baseline.as_ref().map(|path| site.root.join(path));
    let (mut best, mut refusal) = (None, None);
    for paths in Discovery::new(&site.root, &site.settings.profiles).recordings().map(|found| found.paths()) {
        match (!baseline.as_ref().is_some_and(|baseline| paths.contains(baseline))).then(|| read(&paths, site, options))
        {
            Some(Ok(loading)) if loading.has_cost() && !loading.is_cut_short() => {
                best = Some((paths, loading));
                break;
            }
            Some(Ok(loading)) if loading.has_cost() => best = best.or(Some((paths, loading))),
            Some(Err(error)) => refusal = refusal.or(Some(error)),
            _ => {}
        }
    }
    let Some((paths, loading)) = best else {
        return Err(refusal.unwrap_or_else(|| {
            anyhow::anyhow!(
                "no profile was found under {}; name one, or record one, as with `valgrind --tool=callgrind ./app`",
                site.root.display()
            )
        }));
    };
    if let Some(error) = refusal {
        tell("warning", &format!("{error:#}"));
    }
    tell("reading", &names(&paths, site).join(", "));
    Ok((paths, place(loading)?))
}

impl Loaded {
    pub fn warn(&self) {
        self.placed.about.warnings.iter().for_each(|warning| tell("warning", warning));
    }

    /// The baseline of the flags, else that of the settings, with its files.
    pub fn baseline(&self, comparison: &Comparison) -> Result<Option<(Placed, Vec<PathBuf>)>> {
        let mut site = Site { settings: self.site.settings.for_baseline(), ..self.site.clone() };
        site.settings.origin.revision = comparison.baseline_revision.clone();
        let choice = match &comparison.baseline[..] {
            [] => BaselineChoice::parse(site.settings.baseline.as_deref()),
            [word] if !word.exists() => BaselineChoice::parse(word.to_str()),
            [first, ..] => BaselineChoice::File(first.clone()),
        };
        let paths = match choice {
            BaselineChoice::None => return Ok(None),
            BaselineChoice::File(path) if comparison.baseline.is_empty() => vec![site.root.join(path)],
            BaselineChoice::File(_) => comparison.baseline.clone(),
            BaselineChoice::Previous => {
                let current = dunce::canonicalize(&self.paths[0]).unwrap_or_default();
                let mut discovery = Discovery::new(&site.root, &site.settings.profiles);
                let mut recordings = discovery.recordings().skip_while(|found| !found.paths().contains(&current));
                match recordings.next().and_then(|current| recordings.find(|older| older.format == current.format)) {
                    Some(older) => older.paths(),
                    None if comparison.baseline.is_empty() => return Ok(None),
                    None => bail!(
                        "there is no older profile under {} to be the previous run; name the baseline",
                        site.root.display()
                    ),
                }
            }
        };
        ensure!(
            !(paths.iter().any(|path| path == Path::new("-")) && self.paths.iter().any(|path| path == Path::new("-"))),
            "standard input cannot be both the profile and the baseline"
        );
        let placed = place(read(&paths, &site, &self.options)?)?;
        placed.about.warnings.iter().for_each(|warning| tell("warning", warning));
        Ok(Some((placed, paths)))
    }
}
