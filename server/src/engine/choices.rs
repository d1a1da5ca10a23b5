//! What the user has picked in the editor. A choice outranks a setting until that setting changes.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::config::WorkspaceConfig;
use super::settings::Settings;
use crate::analysis::view::View;
use crate::analysis::{Filter, Narrowing, Selection, select};
use crate::engine::earlier::run_name;
use crate::model::Placed;
use crate::store::Store;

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
    /// As the `baseline` setting spells it.
    pub fn parse(text: Option<&str>) -> Self {
        match text {
            None | Some("" | "none") => Self::None,
            Some("previous" | "@previous") => Self::Previous,
            Some(path) => Self::File(path.into()),
        }
    }

    /// Its file, if it names one.
    pub fn path(&self, config: &WorkspaceConfig) -> Option<PathBuf> {
        let Self::File(path) = self else { return None };
        run_name(path, &config.root)
            .is_none()
            .then(|| config.root.join(path))
    }
}

/// The choices in force. They are stored as JSON.
#[derive(Default, Serialize, Deserialize)]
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
    /// The settings that the choices outrank, as they were when last seen.
    outranked: Outranked,
}

/// Each is the setting of that name.
#[derive(Default, Serialize, Deserialize)]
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

    /// `none` counts as naming one.
    pub fn names_a_baseline(&self, settings: &Settings) -> bool {
        self.baseline.is_some()
            || settings
                .baseline
                .as_ref()
                .is_some_and(|name| !name.is_empty())
    }

    pub fn baseline(&self, settings: &Settings) -> BaselineChoice {
        self.baseline
            .clone()
            .unwrap_or_else(|| BaselineChoice::parse(settings.baseline.as_deref()))
    }

    /// A metric or thread of the last profile may not be in this one. That adds to `problems`.
    /// The profile gains the metric, if that is a sum.
    pub fn selection(
        &self,
        placed: &Arc<Placed>,
        settings: &Settings,
        problems: &mut Vec<String>,
    ) -> (Arc<Placed>, Selection) {
        let mut select = |metric: Option<&str>, filter: Vec<(String, String)>| {
            let selected = select(placed, metric, filter);
            selected
                .map_err(|error| problems.push(format!("{error:#}")))
                .ok()
        };
        let filter = select(None, self.filter.iter().cloned().collect());
        let filter = filter
            .map(|(_, selection)| selection.filter)
            .unwrap_or_default();
        let named = self.metric.iter().chain(&settings.metric);
        (named.map(|metric| Some(metric.as_str())).chain([None]))
            .find_map(|metric| select(metric, filter.clone()))
            .unwrap_or_else(|| (placed.clone(), Selection::default()))
    }

    /// The figures of a profile as the choices want them, and that profile before it is narrowed.
    /// Filters that cannot be applied to it are left out, and add to `problems`.
    pub fn view(
        &self,
        placed: &Arc<Placed>,
        baseline: Option<&Arc<Placed>>,
        settings: &Settings,
        problems: &mut Vec<String>,
    ) -> Result<(View, Arc<Placed>)> {
        let (whole, selection) = self.selection(placed, settings, problems);
        let apply = |narrowing: &Narrowing| narrowing.apply(&whole, selection.metric, baseline);
        let (placed, baseline) = apply(&self.narrowing).or_else(|error| {
            let unfiltered = apply(&Narrowing::default())?;
            problems.push(format!("the filters are not applied, as {error:#}"));
            anyhow::Ok(unfiltered)
        })?;
        Ok((View::new(&placed, selection, baseline.as_ref())?, whole))
    }
}
