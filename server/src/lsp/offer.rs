//! Picking from a list in an editor that has no plugin.

use tower_lsp_server::ls_types::{
    self, Location, MessageActionItem, MessageType, ShowDocumentParams,
};

use super::editor::Editor;
use super::events::{inert, tell};
use super::items::Item;

/// A message has room for few buttons.
const OFFERED: usize = 10;

/// Goes to the place that the user picks, or returns the command that they pick. An editor that
/// cannot ask gets a message, and goes to the first place.
pub async fn offer(
    editor: &Editor,
    title: &str,
    mut items: Vec<Item>,
) -> Option<ls_types::Command> {
    items.truncate(OFFERED);
    let describe = |item: &Item| inert(format!("{}  {}", item.label, item.description).trim_end());
    let titles: Vec<_> = items.iter().map(describe).collect();
    let picked = if editor.can().offers_choices && !items.is_empty() {
        let button = |title: &String| MessageActionItem {
            title: title.clone(),
            properties: Default::default(),
        };
        let buttons = Some(titles.iter().map(button).collect());
        let picked = editor
            .client
            .show_message_request(MessageType::INFO, title, buttons)
            .await
            .ok()??;
        items.swap_remove(titles.iter().position(|title| *title == picked.title)?)
    } else {
        let list = if titles.is_empty() {
            "none".to_owned()
        } else {
            titles.join(" | ")
        };
        tell(
            &editor.client,
            MessageType::INFO,
            &format!("{title}: {list}"),
        )
        .await;
        items.into_iter().find(|item| item.location.is_some())?
    };
    if let Some(Location { uri, range }) = picked.location.filter(|_| editor.can().shows_documents)
    {
        let params = ShowDocumentParams {
            uri,
            external: None,
            take_focus: Some(true),
            selection: Some(range),
        };
        editor.client.show_document(params).await.ok();
    }
    picked.command
}
