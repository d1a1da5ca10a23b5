//! What the user has picked in the editor. A choice outranks a setting until that setting changes.

use std::path::PathBuf;

use super::config::WorkspaceConfig;
use super::settings::Settings;
use crate::analysis::Selection;
use crate::model::Placed;

/// One choice. `None` goes back to what the settings or the profile say.
#[derive(Debug, PartialEq, Eq)]
pub enum Choice {
    Profile(Option<Vec<PathBuf>>),
    Metric(Option<String>),
    Baseline(BaselineChoice),
    /// A label and its value.
    Filter(Option<(String, String)>),
}

/// What the profile is compared with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaselineChoice {
    None,
    Previous,
    File(PathBuf),
}

impl BaselineChoice {
    /// As the `baseline` setting spells it.
    pub fn parse(text: Option<&str>) -> Self {
        match text {
            None | Some("" | "none") => Self::None,
            Some("previous") => Self::Previous,
            Some(path) => Self::File(path.into()),
        }
    }

    /// Its file, if it names one.
    pub fn path(&self, config: &WorkspaceConfig) -> Option<PathBuf> {
        if let Self::File(path) = self {
            Some(config.root.join(path))
        } else {
            None
        }
    }
}

/// The choices in force.
#[derive(Default)]
pub struct Choices {
    pub profile: Option<Vec<PathBuf>>,
    pub metric: Option<String>,
    pub baseline: Option<BaselineChoice>,
    pub filter: Option<(String, String)>,
}

impl Choices {
    /// Drops each choice whose setting has changed.
    pub fn follow_settings(&mut self, old: &Settings, new: &Settings) {
        self.profile.take_if(|_| old.profiles != new.profiles);
        self.metric.take_if(|_| old.metric != new.metric);
        self.baseline.take_if(|_| old.baseline != new.baseline);
    }

    pub fn baseline(&self, settings: &Settings) -> BaselineChoice {
        self.baseline
            .clone()
            .unwrap_or_else(|| BaselineChoice::parse(settings.baseline.as_deref()))
    }

    /// A metric or thread of the last profile may not be in this one. That adds to `problems`.
    pub fn selection(
        &self,
        placed: &Placed,
        settings: &Settings,
        problems: &mut Vec<String>,
    ) -> Selection {
        let mut select = |metric: Option<&str>, filter: Vec<(String, String)>| {
            Selection::new(placed, metric, filter)
                .map_err(|error| problems.push(format!("{error:#}")))
                .ok()
        };
        let filter = select(None, self.filter.iter().cloned().collect())
            .unwrap_or_default()
            .filter;
        let named = self
            .metric
            .iter()
            .chain(&settings.metric)
            .map(|metric| Some(metric.as_str()));
        named
            .chain([None])
            .find_map(|metric| select(metric, filter.clone()))
            .unwrap_or_default()
    }
}
