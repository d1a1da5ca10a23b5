//! `profhint.export`.

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::command::Export;
use super::editor::{Editor, NO_PROFILE};
use super::events::tell;
use crate::analysis::By;
use crate::queries::{Breakdown, SavedFiles};
use crate::render::export::{self, Naming, Target};

/// Replies once the file is written.
pub async fn export(editor: &Editor, request: Export, uri: Option<&Uri>) -> Result<Value> {
    let target = target(&request.to)?;
    // Waits its turn behind a load, so that it is of the profile that is about to be shown.
    editor.ask(uri, |_| ()).await?;
    let query = editor.query(uri).context(NO_PROFILE)?;
    let is_named = request.path.is_some();
    let write = move || -> Result<_> {
        let root = &query.snapshot.config.root;
        let mut numbered =
            (1..).map(|number| root.join(format!("profhint-{number}.{}", target.extension())));
        let named = request.path.map(|path| root.join(path));
        let path = named
            .or_else(|| numbered.find(|path| !path.exists()))
            .context("no path")?;
        let naming = Naming {
            modules: request.modules,
            lines: request.lines,
            root_label: None,
        };
        let export = export::Export {
            target,
            naming,
            by: By::parse(&request.by),
            sharing: request.sharing,
        };
        // An export is read beside the files as they are saved.
        let shared = request.sharing.snapshot(&query.snapshot);
        let breakdown = Breakdown::new(&shared, &SavedFiles);
        export.write_file(&breakdown, &path)?;
        Ok((
            path,
            export.contents(&breakdown).map(|note| note.to_string()),
        ))
    };
    let (path, note) = tokio::task::spawn_blocking(write).await??;
    if !editor.can().is_plugin && (!is_named || note.is_some()) {
        let note = note
            .as_ref()
            .map(|note| format!("; {note}"))
            .unwrap_or_default();
        tell(
            &editor.client,
            MessageType::INFO,
            &format!("wrote {}{note}", path.display()),
        )
        .await;
    }
    Ok(json!({ "path": path, "note": note }))
}

fn target(name: &str) -> Result<Target> {
    Target::from_str(name, true).map_err(|_| {
        let known = Target::value_variants()
            .iter()
            .filter_map(Target::to_possible_value);
        let names: Vec<_> = known.map(|value| value.get_name().to_owned()).collect();
        anyhow!("`to` is `{name}`; it must be one of {}", names.join(", "))
    })
}
