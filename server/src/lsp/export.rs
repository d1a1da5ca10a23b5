//! `profhint.export`.

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::command::Export;
use super::editor::{Editor, NO_PROFILE};
use super::events::tell;
use crate::analysis::{Analysis, By};
use crate::render::export::{Naming, Target};
use crate::store::exports;

/// Replies once the file is written.
pub async fn export(editor: &Editor, request: Export, uri: Option<&Uri>) -> Result<Value> {
    let target = target(&request.to)?;
    // Waits its turn behind a load, so that it is of the profile that is about to be shown.
    editor.ask(uri, |_| ()).await?;
    let (project, snapshot) = editor.project(uri)?;
    let (view, is_named) = (
        snapshot.view.clone().context(NO_PROFILE)?,
        request.path.is_some(),
    );
    let write = move || -> Result<_> {
        let mut numbered = (1..).map(|number| {
            project
                .root
                .join(format!("profhint-{number}.{}", target.extension()))
        });
        let named = request.path.map(|path| project.root.join(path));
        let path = named
            .or_else(|| numbered.find(|path| !path.exists()))
            .context("no path")?;
        let baseline = view.baseline.as_deref().filter(|_| target.compares());
        let analysis = Analysis::new(&view.placed, &view.selection, baseline)?;
        let naming = Naming {
            modules: request.modules,
            lines: request.lines,
            root_label: None,
        };
        let mut inputs = [&snapshot.paths[..], &snapshot.baseline_paths].concat();
        inputs.extend(snapshot.config.baselines_around(&path));
        exports::write(&path, &inputs, |out| match &snapshot.run {
            Some(run) if target == Target::Run => run.export(out),
            _ => target.write(&analysis, &naming, By::parse(&request.by), out),
        })?;
        Ok((path, target.caveat(&analysis)))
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
