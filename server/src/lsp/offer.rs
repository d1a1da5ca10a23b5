//! Picking from a list in an editor that has no plugin.

use anyhow::Result;
use serde_json::Value;
use tower_lsp_server::ls_types::{MessageActionItem, MessageType, ShowDocumentParams};

use super::commands::COMMANDS;
use super::events::{inert, tell};
use super::lists::Item;
use super::server::Server;

/// A message has room for few buttons.
const OFFERED: usize = 10;

impl Server {
    /// An editor that cannot ask gets a message, and goes to the first place.
    pub fn offer(&self, name: &str, mut items: Vec<Item>) {
        let (server, can) = (self.clone(), self.session.lock().capabilities);
        let title = COMMANDS.iter().find(|(known, _)| *known == name).map_or("", |(_, title)| title);
        items.truncate(OFFERED);
        let titles: Vec<_> =
            items.iter().map(|item| inert(format!("{}  {}", item.label, item.description).trim_end())).collect();
        let pick = async move {
            let picked = if can.offers_choices && !items.is_empty() {
                let actions = titles
                    .iter()
                    .map(|title| MessageActionItem { title: title.clone(), properties: Default::default() })
                    .collect();
                let picked =
                    server.client.show_message_request(MessageType::INFO, title, Some(actions)).await.ok().flatten();
                picked.and_then(|picked| items.get(titles.iter().position(|title| *title == picked.title)?))
            } else {
                tell(
                    &server.client,
                    MessageType::INFO,
                    &format!("{title}: {}", if titles.is_empty() { "none".to_owned() } else { titles.join(" | ") }),
                )
                .await;
                items.iter().find(|item| item.location.is_some())
            };
            if let Some(location) = picked.and_then(|item| item.location.clone()).filter(|_| can.shows_documents) {
                server
                    .client
                    .show_document(ShowDocumentParams {
                        uri: location.uri,
                        external: None,
                        take_focus: Some(true),
                        selection: Some(location.range),
                    })
                    .await
                    .ok();
            }
            if let Some(command) = picked.and_then(|item| item.command.clone())
                && let Err(error) = server
                    .execute_boxed(
                        command.command,
                        command.arguments.and_then(|mut arguments| arguments.pop()).unwrap_or_default(),
                    )
                    .await
            {
                tell(&server.client, MessageType::ERROR, &format!("{error:#}")).await;
            }
        };
        tokio::spawn(pick);
    }

    /// Boxed, since a pick runs a command that could offer another.
    fn execute_boxed(
        &self,
        command: String,
        argument: Value,
    ) -> std::pin::Pin<Box<dyn Future<Output = Result<Value>> + Send + '_>> {
        Box::pin(async move { self.execute(&command, argument).await })
    }
}
