//! `profhint.export`.

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::MessageType;

use super::commands::{NO_PROFILE, file};
use super::cursor::Cursor;
use super::events::tell;
use super::lists::Item;
use super::server::Server;
use crate::analysis::{Analysis, By};
use crate::report::export::{Naming, Target};
use crate::runs::exports;

pub fn targets() -> Vec<Item> {
    Target::value_variants().iter().copied().filter_map(export_item).collect()
}

impl Server {
    pub async fn export(&self, to: String, argument: &Value, cursor: &Cursor) -> Result<Value> {
        let names = || {
            Target::value_variants()
                .iter()
                .filter_map(|target| Some(target.to_possible_value()?.get_name().to_owned()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let target =
            Target::from_str(&to, true).map_err(|_| anyhow!("`to` is `{to}`; it must be one of {}", names()))?;
        // Waits its turn behind a load, so that it is of the profile that is about to be shown.
        self.ask(cursor, |_| Ok(())).await?;
        let (project, snapshot) = self.project(cursor)?;
        let view = snapshot.view.clone().context(NO_PROFILE)?;
        let named = argument["path"].as_str().map(|path| project.root.join(file(path)));
        let numbered = |number| project.root.join(format!("profhint-{number}.{}", target.extension()));
        let path = named.clone().or_else(|| (1..).map(numbered).find(|path| !path.exists())).context("no path")?;
        let naming =
            Naming { modules: argument["modules"] == true, lines: argument["lines"] == true, root_label: None };
        let (by, written) = (By::parse(argument["by"].as_str().unwrap_or("function")), path.clone());
        let write = move || -> Result<_> {
            let analysis =
                Analysis::new(&view.placed, &view.selection, view.baseline.as_deref().filter(|_| target.compares()))?;
            exports::write(&written, &[&snapshot.paths[..], &snapshot.baseline_paths].concat(), |out| {
                target.write(&analysis, &naming, by, out)
            })?;
            Ok(target.caveat(&analysis))
        };
        let note = tokio::task::spawn_blocking(write).await??;
        if !self.session.lock().capabilities.is_plugin && (named.is_none() || note.is_some()) {
            tell(
                &self.client,
                MessageType::INFO,
                &format!("wrote {}{}", path.display(), note.map(|note| format!("; {note}")).unwrap_or_default()),
            )
            .await;
        }
        Ok(json!({ "path": path, "note": note }))
    }
}

fn export_item(target: Target) -> Option<Item> {
    let value = target.to_possible_value()?;
    let help = value.get_help().map(ToString::to_string).unwrap_or_default();
    Some(Item::choice(
        value.get_name(),
        &help,
        false,
        "export",
        json!({ "to": value.get_name(), "extension": target.extension() }),
    ))
}
