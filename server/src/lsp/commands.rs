//! `workspace/executeCommand`. A command that lacks its value offers the list of values instead.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::cursor::Cursor;
use super::documents::path_of;
use super::events::{refresh, tell};
use super::server::Server;
use crate::workspace::{BaselineChoice, Choice, ProfileLoader, Project, Snapshot};

pub const COMMANDS: [(&str, &str); 15] = [
    ("hottestLines", "Hottest lines"),
    ("hottestFunctions", "Hottest functions"),
    ("callers", "Callers"),
    ("callees", "Callees"),
    ("calls", "Callers and callees"),
    ("gains", "Largest gains"),
    ("losses", "Largest losses"),
    ("chooseProfile", "Choose profile"),
    ("chooseMetric", "Choose metric"),
    ("chooseBaseline", "Choose baseline"),
    ("chooseThread", "Choose thread"),
    ("export", "Export"),
    ("toggle", "Show or hide costs"),
    ("reload", "Reload profile"),
    ("status", "Status"),
];
pub const NO_PROFILE: &str = "no profile is loaded; record one in this folder, or choose one";

pub fn id(name: &str) -> String {
    format!("profhint.{name}")
}

/// A path, or a `file:` URI.
pub fn file(text: &str) -> PathBuf {
    text.parse::<Uri>().ok().and_then(|uri| path_of(&uri)).unwrap_or_else(|| text.into())
}

impl Server {
    pub fn project(&self, cursor: &Cursor) -> Result<(Arc<Project>, Arc<Snapshot>)> {
        let mut session = self.session.lock();
        let path = session.visit(cursor.uri.as_ref());
        session.project(path.as_deref()).context("no folder is open; open the project's folder first")
    }

    pub async fn ask<T: Send + 'static>(
        &self,
        cursor: &Cursor,
        job: impl FnOnce(&mut ProfileLoader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, outcome) = tokio::sync::oneshot::channel();
        self.project(cursor)?.0.send(move |loader| drop(reply.send(job(loader))));
        outcome.await.context("internal error; please report it")?
    }

    pub async fn execute(&self, command: &str, argument: Value) -> Result<Value> {
        let name = command
            .strip_prefix("profhint.")
            .filter(|name| COMMANDS.iter().any(|(known, _)| known == name))
            .with_context(|| format!("there is no command `{command}`"))?;
        let cursor = Cursor::from_argument(&argument)?;
        // A bare value stands for the command's main key, which is easier to type in Helix.
        let given = |key: &str| {
            if argument.is_object() { argument.get(key) } else { Some(&argument).filter(|value| !value.is_null()) }
        };
        let text =
            |value: &Value| (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let choice = match name {
            "chooseProfile" => given("path").map(|paths| match paths.as_array() {
                Some(paths) => Choice::Profile(Some(paths.iter().filter_map(text).map(|path| file(&path)).collect())),
                None => Choice::Profile(text(paths).map(|path| vec![file(&path)])),
            }),
            "chooseBaseline" => given("path").map(|path| {
                Choice::Baseline(BaselineChoice::parse(
                    text(path).map(|path| file(&path)).as_ref().and_then(|path| path.to_str()),
                ))
            }),
            "chooseMetric" => given("metric").map(|metric| Choice::Metric(text(metric))),
            "chooseThread" => given("value").map(|value| {
                Choice::Filter(
                    text(value).map(|value| (argument["label"].as_str().unwrap_or("thread").to_owned(), value)),
                )
            }),
            "export" if given("to").is_some() => {
                return self.export(given("to").and_then(text).unwrap_or_default(), &argument, &cursor).await;
            }
            "toggle" => {
                self.session.lock().is_hidden ^= true;
                refresh(&self.client, &self.session);
                return self.status_value(&cursor);
            }
            "reload" => {
                self.ask(&cursor, |loader| {
                    loader.reload();
                    Ok(())
                })
                .await?;
                return self.status_value(&cursor);
            }
            "status" => {
                tell(&self.client, MessageType::INFO, &self.current_status(&cursor).details.join(" | ")).await;
                return self.status_value(&cursor);
            }
            _ => None,
        };
        if let Some(choice) = choice {
            self.ask(&cursor, |loader| loader.choose(choice)).await?;
            return self.status_value(&cursor);
        }
        let items = self.items(name, cursor).await?;
        let reply = serde_json::to_value(&items)?;
        self.offer(name, items);
        Ok(reply)
    }

    fn status_value(&self, cursor: &Cursor) -> Result<Value> {
        Ok(serde_json::to_value(self.current_status(cursor))?)
    }
}
