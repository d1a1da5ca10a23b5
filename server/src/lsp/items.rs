//! Which list each command offers.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::commands::NO_PROFILE;
use super::cursor::Cursor;
use super::export::targets;
use super::lists::Item;
use super::reading::Reading;
use super::server::Server;
use super::status::age;

impl Server {
    pub async fn items(&self, name: &str, cursor: Cursor) -> Result<Vec<Item>> {
        if matches!(name, "chooseProfile" | "chooseBaseline") {
            return self.recordings(name, &cursor).await;
        }
        let (reading, name) = (Reading::new(&self.session, cursor.uri.as_ref()).context(NO_PROFILE)?, name.to_owned());
        let calls = move |reading: &Reading, callers, callees| {
            cursor
                .position
                .and_then(|position| reading.calls(position, callers, callees))
                .context("the profile has no cost for the function at the cursor")
        };
        let list = move || match name.as_str() {
            "hottestLines" => Ok(reading.hottest_lines()),
            "hottestFunctions" => Ok(reading.hottest_functions()),
            "callers" | "callees" | "calls" => calls(&reading, name != "callees", name != "callers"),
            "gains" | "losses" if reading.view.baseline.is_none() => bail!("there is no baseline; choose one first"),
            "gains" | "losses" => Ok(reading.changes(if name == "gains" { -1 } else { 1 })),
            "chooseMetric" => Ok(reading.metrics()),
            "chooseThread" => Ok(reading.threads()),
            "export" => Ok(targets()),
            _ => bail!("there is no list `{name}`"),
        };
        tokio::task::spawn_blocking(list).await?
    }

    async fn recordings(&self, name: &str, cursor: &Cursor) -> Result<Vec<Item>> {
        let snapshot = self.project(cursor)?.1;
        let found = self
            .ask(cursor, |loader| {
                Ok(loader.recordings().take(50).map(|found| (found.name.clone(), found)).collect::<Vec<_>>())
            })
            .await?;
        let choice = |label: &str, description: &str, is_current: bool, path: Value| {
            Item::choice(label, description, is_current, name, json!({ "path": path }))
        };
        let (mut items, current) = match name {
            "chooseProfile" => (
                vec![choice("The newest profile", "follows new recordings", !snapshot.is_chosen, Value::Null)],
                Some(&snapshot.name).filter(|_| snapshot.is_chosen),
            ),
            _ => (
                vec![
                    choice("The previous run", "follows new recordings", false, "previous".into()),
                    choice("No baseline", "", false, Value::Null),
                ],
                snapshot.baseline_name.as_ref(),
            ),
        };
        items.extend(found.iter().map(|(label, found)| {
            choice(
                label,
                &format!("{}, {}", found.format.unwrap_or(""), age(found.written)),
                current == Some(label),
                found.files[0].0.to_string_lossy().into(),
            )
        }));
        Ok(items)
    }
}
