//! The commands that the server offers, and what their arguments ask for.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;
use tower_lsp_server::ls_types::{self, Uri};

use super::filters::{Target, Verb};
use super::uris::path_of;
use crate::engine::Sharing;
use crate::engine::live::{BaselineChoice, Choice};

/// What every command's id starts with.
const PREFIX: &str = "profhint.";

/// A command of `workspace/executeCommand`. docs/protocol.md describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::EnumString, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum Command {
    HottestLines,
    HottestFunctions,
    Callers,
    Callees,
    Calls,
    Gains,
    Losses,
    ChooseProfile,
    ChooseMetric,
    ChooseBaseline,
    ChooseThread,
    ChooseTime,
    Focus,
    Ignore,
    Hide,
    ClearFilters,
    Export,
    Toggle,
    Reload,
    Status,
    Explain,
    Runs,
    NameRun,
    ForgetRun,
    StopRecording,
}

/// A command together with its argument.
#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    /// The command is a list, or lacks its value and offers the values instead.
    List,
    Choose(Choice),
    Narrow(Verb, Target),
    /// As the user wrote it.
    Time(Option<String>),
    /// One, in the words of the status.
    ClearFilter(String),
    Export(Export),
    Toggle,
    Reload,
    Status,
    Explain,
    NameRun {
        run: String,
        name: String,
    },
    ForgetRun(String),
    StopRecording,
}

/// The keys of `profhint.export`.
#[derive(Debug, PartialEq, Eq)]
pub struct Export {
    pub to: String,
    pub path: Option<PathBuf>,
    pub by: String,
    pub modules: bool,
    pub lines: bool,
    pub sharing: Sharing,
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::IntoEnumIterator>::iter()
    }

    pub fn from_id(id: &str) -> Result<Self> {
        id.strip_prefix(PREFIX)
            .and_then(|name| name.parse().ok())
            .with_context(|| format!("there is no command `{id}`"))
    }

    pub fn id(self) -> String {
        format!("{PREFIX}{self}")
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::StopRecording => "Stop recording",
            Self::HottestLines => "Hottest lines",
            Self::HottestFunctions => "Hottest functions",
            Self::Callers => "Callers",
            Self::Callees => "Callees",
            Self::Calls => "Callers and callees",
            Self::Gains => "Largest gains",
            Self::Losses => "Largest losses",
            Self::ChooseProfile => "Choose profile",
            Self::ChooseMetric => "Choose metric",
            Self::ChooseBaseline => "Choose baseline",
            Self::ChooseThread => "Choose thread",
            Self::ChooseTime => "Choose time range",
            Self::Focus => "Focus on this function",
            Self::Ignore => "Ignore samples in this function",
            Self::Hide => "Hide this function's frames",
            Self::ClearFilters => "Clear filters",
            Self::Export => "Export",
            Self::Toggle => "Show or hide costs",
            Self::Reload => "Reload profile",
            Self::Status => "Status",
            Self::Explain => "Explain this line",
            Self::Runs => "Runs",
            Self::NameRun => "Name a run",
            Self::ForgetRun => "Forget a run",
        }
    }

    /// For the editor to run later.
    pub fn with(self, title: String, argument: Value) -> ls_types::Command {
        ls_types::Command::new(title, self.id(), Some(vec![argument]))
    }

    pub fn request(self, argument: &Value) -> Request {
        // A bare value stands for the command's main key, which is easier to type in Helix.
        let given = |key: &str| match argument {
            Value::Object(keys) => keys.get(key),
            Value::Null => None,
            bare => Some(bare),
        };
        let choose = |key, choice: &dyn Fn(&Value) -> Choice| {
            given(key).map_or(Request::List, |value| Request::Choose(choice(value)))
        };
        let target = || match (
            given("pattern").and_then(text),
            serde_json::from_value(argument["function"].clone()).ok(),
        ) {
            (Some(regex), _) => Target::Regex(regex),
            (_, Some(id)) => Target::Function(id),
            _ => Target::Cursor,
        };
        match self {
            Self::Focus => Request::Narrow(Verb::Focus, target()),
            Self::Ignore => Request::Narrow(Verb::Ignore, target()),
            Self::Hide => Request::Narrow(Verb::Hide, target()),
            Self::ChooseTime => {
                given("range").map_or(Request::List, |range| Request::Time(text(range)))
            }
            Self::ClearFilters => match given("filter").map(text) {
                None => Request::List,
                Some(None) => Request::Choose(Choice::Everything),
                Some(Some(words)) => Request::ClearFilter(words),
            },
            Self::ChooseProfile => choose("path", &|paths| match paths.as_array() {
                Some(paths) => Choice::Profile(Some(paths.iter().filter_map(file).collect())),
                None => Choice::Profile(file(paths).map(|path| vec![path])),
            }),
            Self::ChooseBaseline => choose("path", &|path| {
                Choice::Baseline(BaselineChoice::parse(
                    file(path).as_ref().and_then(|path| path.to_str()),
                ))
            }),
            Self::ChooseMetric => choose("metric", &|metric| Choice::Metric(text(metric))),
            Self::ChooseThread => choose("value", &|value| {
                let label = argument["label"].as_str().unwrap_or("thread");
                Choice::Filter(text(value).map(|value| (label.to_owned(), value)))
            }),
            Self::Export => given("to").map_or(Request::List, |to| {
                Request::Export(Export {
                    to: text(to).unwrap_or_default(),
                    path: file(&argument["path"]),
                    by: argument["by"].as_str().unwrap_or("function").to_owned(),
                    modules: argument["modules"] == true,
                    lines: argument["lines"] == true,
                    sharing: Sharing {
                        arguments: argument["keepArguments"] == true,
                        ignored: argument["keepIgnored"] == true,
                    },
                })
            }),
            Self::Toggle => Request::Toggle,
            Self::Reload => Request::Reload,
            Self::StopRecording => Request::StopRecording,
            Self::Status => Request::Status,
            Self::Explain => Request::Explain,
            Self::NameRun => given("run")
                .and_then(text)
                .zip(text(&argument["name"]))
                .map_or(Request::List, |(run, name)| Request::NameRun { run, name }),
            Self::ForgetRun => given("run")
                .and_then(text)
                .map_or(Request::List, Request::ForgetRun),
            Self::Runs
            | Self::HottestLines
            | Self::HottestFunctions
            | Self::Callers
            | Self::Callees
            | Self::Calls
            | Self::Gains
            | Self::Losses => Request::List,
        }
    }
}

/// A thread may be given as a number.
fn text(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    })
}

/// A path, or a `file:` URI.
fn file(value: &Value) -> Option<PathBuf> {
    let text = text(value)?;
    Some(
        text.parse::<Uri>()
            .ok()
            .and_then(|uri| path_of(&uri))
            .unwrap_or_else(|| text.into()),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn request(id: &str, argument: Value) -> String {
        format!("{:?}", Command::from_id(id).unwrap().request(&argument))
    }

    #[test]
    fn an_argument_is_an_object_a_bare_value_or_absent() {
        assert_eq!(
            request("profhint.chooseMetric", json!({ "metric": "Ir" })),
            r#"Choose(Metric(Some("Ir")))"#
        );
        assert_eq!(
            request("profhint.chooseMetric", json!({ "metric": null })),
            "Choose(Metric(None))"
        );
        assert_eq!(
            request("profhint.chooseMetric", json!({ "uri": "file:///a.c" })),
            "List"
        );
        assert_eq!(
            request("profhint.chooseThread", json!(2)),
            r#"Choose(Filter(Some(("thread", "2"))))"#
        );
        assert_eq!(
            request("profhint.chooseBaseline", json!("previous")),
            "Choose(Baseline(Previous))"
        );
        assert_eq!(
            request("profhint.chooseProfile", json!(["a", "b"])),
            r#"Choose(Profile(Some(["a", "b"])))"#
        );
        assert_eq!(request("profhint.export", Value::Null), "List");
    }

    #[test]
    fn each_command_is_found_by_its_id_and_is_in_the_manual() {
        let manual = include_str!("../../../docs/protocol.md");
        for command in Command::all() {
            assert_eq!(Command::from_id(&command.id()).unwrap(), command);
            assert!(manual.contains(&format!("`{command}`")), "{command}");
        }
        assert!(Command::from_id("toggle").is_err());
    }
}
