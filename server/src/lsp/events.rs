//! Tells the editor what the loading threads report.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::{MessageType, ProgressToken};
use tracing::Level;

use super::buffer::Refresh;
use super::session::SharedSession;
use crate::engine::live::{Event, Listener};
use crate::log::EditorLog;
use crate::render::text::printable;

/// Neovim is asked a second time after this long.
const NEOVIM_REDRAW: Duration = Duration::from_millis(250);

/// The most lines of the log that are taken from its queue at once.
const LOG_BATCH: usize = 512;

/// Asks our plugins to fetch status, heat and trees again.
enum Changed {}

impl Notification for Changed {
    type Params = Value;
    const METHOD: &'static str = "profhint/changed";
}

/// VS Code makes a link, even to a command, of `[text](target)` in a message.
pub fn inert(text: &str) -> String {
    printable(text).replace("](", "] (")
}

/// Shows a message.
pub async fn tell(client: &Client, kind: MessageType, text: &str) {
    client
        .show_message(kind, format!("profhint: {}", inert(text)))
        .await;
}

/// Each request is a task of its own, since an editor may be slow to answer, or never answer.
pub fn refresh(client: &Client, session: &SharedSession) {
    let can = session.lock().capabilities;
    let [hints, lenses, plugin] = [(); 3].map(|()| client.clone());
    tokio::spawn(async move {
        // If Neovim redraws between a refresh and its reply, it keeps the old hints.
        if can.refreshes_hints && hints.inlay_hint_refresh().await.is_ok() && can.is_neovim {
            tokio::time::sleep(NEOVIM_REDRAW).await;
            hints.inlay_hint_refresh().await.ok();
        }
    });
    tokio::spawn(async move { can.refreshes_lenses && lenses.code_lens_refresh().await.is_ok() });
    if can.is_plugin {
        tokio::spawn(async move {
            plugin
                .send_notification::<Changed>(serde_json::json!({}))
                .await
        });
    }
}

/// As `refresh`, from any thread.
pub fn refresher(client: Client, session: SharedSession) -> Refresh {
    let runtime = tokio::runtime::Handle::current();
    Arc::new(move || {
        let _inside = runtime.enter();
        refresh(&client, &session);
    })
}

/// Sends the log as `window/logMessage`. Lines that pile up go together, so as not to delay hints.
pub fn editor_log(client: Client) -> EditorLog {
    let (sender, mut queue) = unbounded_channel::<(Level, String)>();
    tokio::spawn(async move {
        let mut lines = Vec::new();
        while queue.recv_many(&mut lines, LOG_BATCH).await > 0 {
            for alike in std::mem::take(&mut lines).chunk_by(|a, b| a.0 == b.0) {
                let kind = match alike[0].0 {
                    Level::ERROR | Level::WARN => MessageType::WARNING,
                    Level::INFO => MessageType::INFO,
                    _ => MessageType::LOG,
                };
                let texts: Vec<_> = alike.iter().map(|(_, text)| printable(text)).collect();
                client.log_message(kind, texts.join("\n")).await;
            }
        }
    });
    Box::new(move |level, text| _ = sender.send((level, text)))
}

/// Turns what a loading thread reports into refreshes, progress bars and messages.
pub fn listener(client: Client, session: SharedSession) -> Listener {
    let (progress, steps) = unbounded_channel();
    tokio::spawn(show_progress(client.clone(), steps));
    let runtime = tokio::runtime::Handle::current();
    Arc::new(move |event| {
        let _inside = runtime.enter();
        let can = session.lock().capabilities;
        match event {
            Event::Progress { name, percentage } if can.shows_progress => {
                drop(progress.send((name, percentage)))
            }
            Event::Changed { has_hints } if has_hints || can.is_plugin => {
                refresh(&client, &session)
            }
            Event::Problem(problem) => {
                let client = client.clone();
                tokio::spawn(async move {
                    tell(&client, MessageType::WARNING, &problem.to_string()).await
                });
            }
            Event::Progress { .. } | Event::Changed { .. } => {}
        }
    })
}

async fn show_progress(client: Client, mut steps: UnboundedReceiver<(String, Option<u32>)>) {
    let mut bars = std::collections::HashMap::new();
    let mut count = 0;
    while let Some((name, percentage)) = steps.recv().await {
        match (bars.remove(&name), percentage) {
            (None, Some(percentage)) => {
                count += 1;
                let token = ProgressToken::String(format!("profhint/load/{count}"));
                if client
                    .create_work_done_progress(token.clone())
                    .await
                    .is_ok()
                {
                    let bar = client
                        .progress(token, "Loading profile")
                        .with_message(inert(&name))
                        .with_percentage(percentage)
                        .begin()
                        .await;
                    bars.insert(name, bar);
                }
            }
            (Some(bar), Some(percentage)) => {
                bar.report(percentage).await;
                bars.insert(name, bar);
            }
            (Some(bar), None) => bar.finish().await,
            (None, None) => {}
        }
    }
}
