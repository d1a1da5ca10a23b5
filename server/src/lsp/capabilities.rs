//! What the editor says that it can do, and what we offer in return.

use serde_json::{Value, json};
use tower_lsp_server::ls_types::InitializeParams;

/// What the editor can do, and which one it is.
#[derive(Clone, Copy, Default)]
pub struct Capabilities {
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub shows_progress: bool,
    pub reads_markdown: bool,
    /// Else a code action must be a bare command.
    pub reads_action_literals: bool,
    pub offers_choices: bool,
    pub shows_documents: bool,
    pub gives_settings: bool,
    /// Our own plugin, which has pickers and a status item.
    pub is_plugin: bool,
    pub is_helix: bool,
    pub is_neovim: bool,
}

/// Moves the capabilities of an `initialize` request to where the protocol library does not look.
///
/// The protocol tells a server to ignore values that it does not know, but the library refuses the
/// whole request for one. `Capabilities::new` reads the few that matter from the plain JSON.
pub fn shield_from_library(params: &mut Value) {
    if let Some(params) = params.as_object_mut() {
        let offered = params.remove("capabilities");
        params.insert(
            "capabilities".to_owned(),
            json!({ "experimental": offered }),
        );
        params.remove("trace");
    }
}

impl Capabilities {
    /// `params` have been through `shield_from_library`.
    pub fn new(params: &InitializeParams) -> Self {
        let offered = params
            .capabilities
            .experimental
            .as_ref()
            .unwrap_or(&Value::Null);
        let name = params
            .client_info
            .as_ref()
            .map_or("", |client| &client.name);
        let at = |pointer| offered.pointer(pointer).unwrap_or(&Value::Null);
        // The formats are listed by preference.
        let mut formats = at("/textDocument/hover/contentFormat")
            .as_array()
            .into_iter()
            .flatten();
        let format = formats.find(|&format| format == "markdown" || format == "plaintext");
        Self {
            refreshes_hints: at("/workspace/inlayHint/refreshSupport") == true,
            refreshes_lenses: at("/workspace/codeLens/refreshSupport") == true,
            shows_progress: at("/window/workDoneProgress") == true,
            reads_markdown: format.is_some_and(|format| format == "markdown"),
            reads_action_literals: at("/textDocument/codeAction/codeActionLiteralSupport")
                .is_object(),
            offers_choices: at("/window/showMessage").is_object(),
            shows_documents: at("/window/showDocument/support") == true,
            gives_settings: at("/workspace/configuration") == true,
            is_plugin: at("/experimental/profhint") == true,
            is_helix: name == "helix",
            is_neovim: name == "Neovim",
        }
    }
}
