//! The commands as code actions, for editors that have no plugin.

use serde_json::json;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams,
};

use super::capabilities::Capabilities;
use super::command::Command;
use super::positions::line_of;
use crate::render::Words;

/// The kind of all our actions.
pub const KIND: CodeActionKind = CodeActionKind::new("source.profhint");

/// With a plugin they appear only when asked for, so as not to crowd another server's actions.
pub fn actions(
    query: &Words,
    params: &CodeActionParams,
    can: Capabilities,
) -> Vec<CodeActionOrCommand> {
    let is_ours = |kind: &CodeActionKind| KIND.as_str().starts_with(kind.as_str());
    let is_wanted = params
        .context
        .only
        .as_ref()
        .map_or(!can.is_plugin, |kinds| kinds.iter().any(is_ours));
    let uri = &params.text_document.uri;
    let position = params.range.start;
    let view = &query.view;
    let applies = |command: &Command| match command {
        Command::Callers | Command::Callees | Command::Focus | Command::Ignore | Command::Hide => {
            query.function_at(line_of(position)).is_some()
        }
        Command::Gains | Command::Losses => view.baseline.is_some(),
        Command::ChooseMetric => view.wholes.len() > 1,
        Command::ChooseThread => view.placed.about.can_be_filtered(),
        Command::ClearFilters => {
            !(query.snapshot.narrowing.is_empty() && view.selection.filter.is_empty())
        }
        Command::StopRecording => query.snapshot.is_live,
        Command::Calls | Command::ChooseTime | Command::NameRun | Command::ForgetRun => false,
        Command::HottestLines
        | Command::HottestFunctions
        | Command::ChooseProfile
        | Command::ChooseBaseline
        | Command::Export
        | Command::Toggle
        | Command::Reload
        | Command::Status
        | Command::Runs
        | Command::Explain => true,
    };
    let action = |command: Command| {
        let title = format!("Profhint: {}", command.title());
        let command = command.with(title.clone(), json!({ "uri": uri, "position": position }));
        if !can.reads_action_literals {
            return command.into();
        }
        CodeAction {
            title,
            kind: Some(KIND),
            command: Some(command),
            ..CodeAction::default()
        }
        .into()
    };
    Command::all()
        .filter(|command| is_wanted && applies(command))
        .map(action)
        .collect()
}
