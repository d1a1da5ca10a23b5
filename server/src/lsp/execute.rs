//! `workspace/executeCommand`.

use std::pin::Pin;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::MessageType;

use super::command::{Command, Request};
use super::cursor::Cursor;
use super::editor::Editor;
use super::events::{refresh, tell};
use super::export::export;
use super::filters::filter;
use super::items::{Item, items};
use super::offer::offer;
use super::positions::line_of;
use crate::analysis::Filter;
use crate::engine::live::{Choice, Follower};
use crate::render;

/// Boxed, since a command may offer a list whose pick is another command.
pub fn execute(
    editor: Editor,
    id: String,
    argument: Value,
) -> Pin<Box<dyn Future<Output = Result<Value>> + Send>> {
    Box::pin(async move {
        let command = Command::from_id(&id)?;
        let cursor = Cursor::from_argument(&argument)?;
        let uri = cursor.uri.as_ref();
        let choose = |choice| editor.ask(uri, |follower| follower.choose(choice));
        match command.request(&argument) {
            Request::List => {
                let items = items(&editor, command, cursor).await?;
                let reply = serde_json::to_value(&items)?;
                tokio::spawn(offer_and_execute(editor, command, items));
                return Ok(reply);
            }
            Request::Export(request) => return export(&editor, request, uri).await,
            Request::Explain => return explain(&editor, &cursor).await,
            Request::Choose(choice) => choose(choice).await??,
            Request::Narrow(verb, target) => {
                choose(Choice::Narrow(filter(&editor, verb, target, &cursor)?)).await??
            }
            Request::Time(range) => {
                let range = range.filter(|range| !matches!(range.trim(), "" | "all"));
                let range = range.map(|range| range.parse()).transpose()?;
                choose(Choice::Narrow(Filter::Time(range))).await??
            }
            Request::ClearFilter(words) => {
                let snapshot = editor.project(uri)?.1.snapshot.clone();
                if snapshot
                    .is_some_and(|it| it.narrowing.each().iter().any(|(own, _)| *own == words))
                {
                    choose(Choice::Narrow(Filter::Without(words))).await??
                } else if editor.status(uri).filters.contains(&words) {
                    choose(Choice::Filter(None)).await??
                }
            }
            Request::NameRun { run, name } => {
                editor
                    .ask(uri, move |follower| follower.name_run(&run, &name))
                    .await??
            }
            Request::ForgetRun(run) => {
                editor
                    .ask(uri, move |follower| follower.forget_run(&run))
                    .await??
            }
            Request::StopRecording => editor.ask(uri, Follower::stop_recording).await??,
            Request::Reload => editor.ask(uri, Follower::reload).await?,
            Request::Toggle => {
                editor.session.lock().is_hidden ^= true;
                refresh(&editor.client, &editor.session);
            }
            Request::Status => {
                tell(
                    &editor.client,
                    MessageType::INFO,
                    &editor.status(uri).details.join(" | "),
                )
                .await
            }
        }
        Ok(serde_json::to_value(editor.status(uri))?)
    })
}

async fn offer_and_execute(editor: Editor, command: Command, items: Vec<Item>) {
    let Some(picked) = offer(&editor, command.title(), items).await else {
        return;
    };
    let argument = picked
        .arguments
        .and_then(|mut arguments| arguments.pop())
        .unwrap_or_default();
    if let Err(error) = execute(editor.clone(), picked.command, argument).await {
        tell(&editor.client, MessageType::ERROR, &format!("{error:#}")).await;
    }
}

/// A plugin shows the reply itself. Any other editor gets a message.
async fn explain(editor: &Editor, cursor: &Cursor) -> Result<Value> {
    let path = editor.visit(cursor.uri.as_ref());
    let path = path.or_else(|| {
        editor
            .session
            .lock()
            .last_path
            .clone()
            .filter(|_| cursor.uri.is_none())
    });
    let path =
        path.context("there is no file to explain; open a source file that has been saved")?;
    let (_, state) = editor.project_of(Some(&path))?;
    let texts = editor.documents.clone();
    let line = cursor.position.map(line_of);
    let mut explanation =
        tokio::task::spawn_blocking(move || render::explain(&state, &path, line, texts)).await?;
    if editor.session.lock().is_hidden {
        explanation.note_hidden();
    }
    if !editor.can().is_plugin {
        let steps = explanation
            .steps()
            .into_iter()
            .map(|step| step.split_whitespace().collect::<Vec<_>>().join(" "));
        let parts: Vec<_> = [explanation.answer()].into_iter().chain(steps).collect();
        tell(&editor.client, MessageType::INFO, &parts.join(" | ")).await;
    }
    Ok(json!({ "answer": explanation.answer(), "text": explanation.text() }))
}
