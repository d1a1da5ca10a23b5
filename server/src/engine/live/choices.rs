//! What the user has picked in the editor. A choice outranks a setting until that setting changes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::analysis::{Filter, Narrowing};
use crate::engine::config::WorkspaceConfig;
use crate::engine::request::{BaselineRequest, Request, RunSource};
use crate::engine::settings::Settings;
use crate::store::{RunInfo, Store};

/// In the workspace's folder of the store.
const FILE_NAME: &str = "choices.json";

/// One choice. `None` goes back to what the settings or the profile say.
#[derive(Debug, PartialEq, Eq)]
pub enum Choice {
    Profile(Option<Vec<PathBuf>>),
    Metric(Option<String>),
    Baseline(BaselineChoice),
    /// A label and its value.
    Filter(Option<(String, String)>),
    Narrow(Filter),
    /// No filter of either kind.
    Everything,
}

/// What the profile is compared with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BaselineChoice {
    None,
    Previous,
    /// A path, or `@` and the name of a run.
    File(PathBuf),
}

impl BaselineChoice {
    /// As `chooseBaseline` spells it.
    pub fn parse(text: Option<&str>) -> Self {
        match text {
            None | Some("" | "none") => Self::None,
            Some("previous" | "@previous") => Self::Previous,
            Some(path) => Self::File(path.into()),
        }
    }

    fn source(&self, root: &Path) -> Option<RunSource> {
        match self {
            Self::None => None,
            Self::Previous => Some(RunSource::Previous),
            Self::File(word) => RunSource::of_baseline(word, root).map(RunSource::with_siblings),
        }
    }
}

/// The choices in force. They are stored as JSON.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub profile: Option<Vec<PathBuf>>,
    pub metric: Option<String>,
    pub baseline: Option<BaselineChoice>,
    pub filter: Option<(String, String)>,
    pub narrowing: Narrowing,
    /// The id of the baseline, if it is the file that was on screen. The profiler will overwrite
    /// that, so after a restart the stored run stands in for it.
    pub baseline_run: Option<String>,
    /// The run that was shown when the baseline was chosen, or else first after that.
    pub baseline_chosen_for: Option<RunInfo>,
    /// The settings that the choices outrank, as they were when last seen.
    outranked: Outranked,
}

/// Each is the setting of that name.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Outranked {
    profiles: Vec<String>,
    metric: Option<String>,
    baseline: Option<String>,
}

impl Choices {
    /// The choices that the last server left. A chosen profile that is gone is dropped.
    pub fn restore(store: &Store, settings: &Settings) -> Self {
        let stored = store
            .read_note(FILE_NAME)
            .and_then(|json| serde_json::from_slice(&json).ok());
        let mut choices: Self = stored.unwrap_or_default();
        choices.profile.take_if(|paths| {
            !paths
                .iter()
                .all(|path| crate::formats::main_file(path).is_file())
        });
        choices.follow_settings(settings);
        let stored = choices
            .baseline_run
            .take()
            .filter(|id| store.find(id).is_ok());
        if let (Some(id), Some(BaselineChoice::File(path))) = (stored, &mut choices.baseline) {
            *path = format!("@{id}").into();
        }
        choices
    }

    pub fn save(&self, store: &Store) {
        let json = serde_json::to_vec(self).map_err(Into::into);
        if let Err(error) = json.and_then(|json| store.write_note(FILE_NAME, &json)) {
            tracing::warn!(
                why = format!("{error:#}"),
                "the choices will not outlive this server"
            );
        }
    }

    /// Drops each choice whose setting has changed. Says whether there was one.
    pub fn follow_settings(&mut self, new: &Settings) -> bool {
        let seen = Outranked {
            profiles: new.profiles.clone(),
            metric: new.metric.clone(),
            baseline: new.baseline.clone(),
        };
        let old = std::mem::replace(&mut self.outranked, seen);
        self.profile
            .take_if(|_| old.profiles != new.profiles)
            .is_some()
            | self.metric.take_if(|_| old.metric != new.metric).is_some()
            | self
                .baseline
                .take_if(|_| old.baseline != new.baseline)
                .is_some()
    }

    pub fn request(&self, root: &Path) -> Request {
        let baseline = match &self.baseline {
            Some(choice) => choice
                .source(root)
                .map_or(BaselineRequest::None, BaselineRequest::Of),
            None => BaselineRequest::ConfiguredOrPrevious,
        };
        let is_standing = matches!(self.baseline, Some(BaselineChoice::File(_)));
        Request {
            baseline,
            baseline_chosen_for: self.baseline_chosen_for.clone().filter(|_| is_standing),
            metric: self.metric.clone(),
            labels: Vec::from_iter(self.filter.clone()),
            narrowing: self.narrowing.clone(),
            ..Request::default()
        }
    }

    /// The file that the baseline is, by choice or else by the settings.
    pub fn baseline_path(&self, config: &WorkspaceConfig) -> Option<PathBuf> {
        let source = match &self.baseline {
            Some(choice) => choice.source(&config.root),
            None => config.baseline(),
        };
        match source? {
            RunSource::Recording(path) => Some(path),
            _ => None,
        }
    }
}
