//! Settings. `profhint.toml` and the editor use the same keys, and the editor wins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::discover::leads_outside;
use crate::model::{Code, Diagnostic};
use crate::source::{globs, read_text};

/// The settings file of a workspace folder.
pub const FILE_NAME: &str = "profhint.toml";
const KEYS: [&str; 11] = [
    "profiles",
    "metric",
    "baseline",
    "pathMap",
    "revision",
    "perProfile",
    "binaries",
    "external",
    "minShare",
    "display",
    "relativeTo",
];
/// An unknown key that is this much like a known one, from 0 to 1, is taken for a misspelling.
const MISSPELLING: f64 = 0.85;
/// A line with less than this percentage of the cost gets no hint, unless `minShare` is set.
const DEFAULT_MIN_SHARE: f64 = 0.5;

/// How a cost is written in a hint or a lens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Display {
    #[default]
    Percent,
    Value,
    Both,
}

/// What a hint's percentage is a part of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RelativeTo {
    #[default]
    Profile,
    Function,
}

/// How one recording maps onto the workspace.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Origin {
    pub path_map: BTreeMap<String, String>,
    pub revision: Option<String>,
}

/// Every setting, checked and typed. docs/settings.md says what each means.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub profiles: Vec<String>,
    pub metric: Option<String>,
    pub baseline: Option<String>,
    pub origin: Origin,
    pub per_profile: BTreeMap<String, Origin>,
    pub binaries: Vec<PathBuf>,
    pub external: Vec<String>,
    pub min_share: f64,
    pub display: Display,
    pub relative_to: RelativeTo,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            profiles: Vec::new(),
            metric: None,
            baseline: None,
            origin: Origin::default(),
            per_profile: BTreeMap::new(),
            binaries: Vec::new(),
            external: Vec::new(),
            min_share: DEFAULT_MIN_SHARE,
            display: Display::default(),
            relative_to: RelativeTo::default(),
        }
    }
}

/// `expected` completes "it must be".
fn typed<T: DeserializeOwned>(value: &Value, expected: &str) -> Result<T> {
    (T::deserialize(value).ok()).with_context(|| format!("it must be {expected}, not {value}"))
}

fn list<T: DeserializeOwned>(value: &Value) -> Result<Vec<T>> {
    let expected = "a list of paths, each in quotes";
    if value.is_string() {
        Ok(vec![typed(value, expected)?])
    } else {
        typed(value, expected)
    }
}

fn text(value: &Value) -> Result<Option<String>> {
    Ok(Some(typed::<String>(value, "text in quotes")?).filter(|text| !text.is_empty()))
}

/// Lua cannot tell an empty table from an empty list.
fn table<T: DeserializeOwned + Default>(value: &Value, expected: &str) -> Result<T> {
    if value.as_array().is_some_and(Vec::is_empty) {
        Ok(T::default())
    } else {
        typed(value, expected)
    }
}

impl Settings {
    pub fn is_key(key: &str) -> bool {
        KEYS.contains(&key)
    }

    /// The settings of a folder's file, and what is wrong in it. Fails only if it is not TOML.
    pub fn from_file(root: &Path) -> Result<(Self, Vec<Diagnostic>), Diagnostic> {
        let (mut settings, mut problems) = Self::as_written(root)?;
        problems.extend(settings.keep_inside(root));
        Ok((settings, problems))
    }

    /// As `from_file`, before `keep_inside`.
    pub(super) fn as_written(root: &Path) -> Result<(Self, Vec<Diagnostic>), Diagnostic> {
        let read = Self::parse(root);
        let is_right = read.as_ref().is_ok_and(|(_, problems)| problems.is_empty());
        // A message would quote the file, which may be anything of the user's.
        if !is_right && leads_outside(root, Path::new(FILE_NAME)) {
            let link =
                "is a link to a file outside the workspace, which holds more than right settings";
            let warning = Code::BadSetting.warning(format!("{FILE_NAME} {link}"));
            return Err(warning
                .remedy("copy it here to see what is wrong")
                .at(FILE_NAME, None));
        }
        read
    }

    fn parse(root: &Path) -> Result<(Self, Vec<Diagnostic>), Diagnostic> {
        let mut settings = Self::default();
        let text = read_text(&root.join(FILE_NAME)).unwrap_or_default();
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&byte| byte == b'\n').count() as u32 + 1;
            Code::BadSetting
                .warning(format!("{FILE_NAME}:{line}: {}", error.message()))
                .at(FILE_NAME, Some(line))
        })?;
        let problems = settings.apply(&serde_json::to_value(table).unwrap_or_default(), FILE_NAME);
        let problems = problems
            .into_iter()
            .map(|problem| problem.at(FILE_NAME, None));
        Ok((settings, problems.collect()))
    }

    /// Drops the paths that lead out of the workspace, since its file may come from a stranger.
    /// The result has a message for each.
    pub fn keep_inside(&mut self, root: &Path) -> Vec<Diagnostic> {
        let leaves = |path: &mut String| leads_outside(root, Path::new(path));
        let profiles = self.profiles.extract_if(.., leaves).map(|_| "profiles");
        let baseline = self.baseline.take_if(leaves).map(|_| "baseline");
        let remedy = "choose it in the editor or on the command line";
        let problem = |key| {
            let message = format!("{FILE_NAME}: `{key}` cannot name a file outside the workspace");
            Code::BadSetting
                .warning(message)
                .remedy(remedy)
                .at(FILE_NAME, None)
        };
        profiles.chain(baseline).map(problem).collect()
    }

    /// Takes the keys that are right, and returns a message for each that is not.
    pub fn apply(&mut self, values: &Value, origin: &str) -> Vec<Diagnostic> {
        let entries = values
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null());
        entries
            .filter_map(|(key, value)| {
                self.set(key, value)
                    .err()
                    .map(|error| Code::BadSetting.warning(format!("{origin}: `{key}`: {error:#}")))
            })
            .collect()
    }

    /// Adds patterns to `external`, if all are valid.
    pub fn add_external(&mut self, patterns: &[String]) -> Result<()> {
        globs(patterns)?;
        self.external.extend_from_slice(patterns);
        Ok(())
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        let patterns = |value| list(value).and_then(|patterns| globs(&patterns).map(|_| patterns));
        match key {
            "profiles" => self.profiles = patterns(value)?,
            "metric" => self.metric = text(value)?,
            "baseline" => self.baseline = text(value)?,
            "pathMap" => self.origin.path_map.append(&mut table(
                value,
                "a table from recorded prefix to workspace folder",
            )?),
            "revision" => self.origin.revision = text(value)?,
            "perProfile" => {
                let mut origins: BTreeMap<String, Origin> =
                    table(value, "a table from glob to `pathMap` and `revision`")?;
                globs(&origins.keys().cloned().collect::<Vec<_>>())?;
                self.per_profile.append(&mut origins);
            }
            "binaries" => self.binaries = list(value)?,
            "external" => self.external = patterns(value)?,
            "minShare" => {
                let share = value
                    .as_str()
                    .and_then(|text| text.trim_end_matches('%').trim().parse().ok())
                    .map_or_else(|| typed(value, "a percentage from 0 to 100"), Ok)?;
                ensure!(
                    (0.0..=100.0).contains(&share),
                    "it is a percentage from 0 to 100"
                );
                self.min_share = share;
            }
            "display" => self.display = typed(value, "`percent`, `value` or `both`")?,
            "relativeTo" => self.relative_to = typed(value, "`profile` or `function`")?,
            _ => match KEYS.iter().find(|known| {
                strsim::jaro(&known.to_lowercase(), &key.to_lowercase()) > MISSPELLING
            }) {
                Some(known) => bail!("there is no such setting; did you mean `{known}`?"),
                None => bail!(
                    "there is no such setting; the settings are {}",
                    KEYS.join(", ")
                ),
            },
        }
        Ok(())
    }

    /// The entries of `perProfile` that match a profile.
    pub fn entries_for(&self, profile: &Path) -> impl Iterator<Item = &Origin> {
        let matches = move |pattern| {
            globs(std::slice::from_ref(pattern)).is_ok_and(|set| set.is_match(profile))
        };
        self.per_profile
            .iter()
            .filter(move |(pattern, _)| matches(pattern))
            .map(|(_, origin)| origin)
    }

    /// The mapping of one profile, given relative to the root where it lies below it.
    pub fn origin_of(&self, profile: &Path) -> Origin {
        let mut origin = self.origin.clone();
        for own in self.entries_for(profile) {
            origin.path_map.extend(own.path_map.clone());
            origin.revision = own.revision.clone().or(origin.revision);
        }
        origin
    }

    /// Whether a change from these settings to `other` can move costs to other lines.
    pub fn places_differently(&self, other: &Self) -> bool {
        (
            &self.origin,
            &self.per_profile,
            &self.binaries,
            &self.external,
        ) != (
            &other.origin,
            &other.per_profile,
            &other.binaries,
            &other.external,
        )
    }
}
