//! The commands as code actions, for editors that have no plugin.

use serde_json::json;
use tower_lsp_server::ls_types::{CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Command};

use super::commands::{self, COMMANDS};
use super::reading::Reading;

pub const KIND: CodeActionKind = CodeActionKind::new("source.profhint");

impl Reading {
    /// With a plugin they appear only when asked for, so as not to crowd another server's actions.
    pub fn actions(&self, params: &CodeActionParams, is_plugin: bool) -> Vec<CodeActionOrCommand> {
        let is_wanted = params
            .context
            .only
            .as_ref()
            .map_or(!is_plugin, |kinds| kinds.iter().any(|kind| KIND.as_str().starts_with(kind.as_str())));
        let (uri, position) = (&params.text_document.uri, params.range.start);
        let is_in_function = self.routine_at(position).is_some();
        let applies = |name: &str| match name {
            "callers" | "callees" => is_in_function,
            "gains" | "losses" => self.view.baseline.is_some(),
            "chooseMetric" => self.view.wholes.len() > 1,
            "chooseThread" => self.view.placed.about.labels.count() > 2,
            name => name != "calls",
        };
        let action = |&(name, title): &(&str, &str)| {
            let title = format!("Profhint: {title}");
            let command = Command::new(
                title.clone(),
                commands::id(name),
                Some(vec![json!({ "uri": uri, "position": position })]),
            );
            CodeActionOrCommand::CodeAction(CodeAction {
                title,
                kind: Some(KIND),
                command: Some(command),
                ..CodeAction::default()
            })
        };
        COMMANDS.iter().filter(|(name, _)| is_wanted && applies(name)).map(action).collect()
    }
}
