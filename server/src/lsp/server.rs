//! Routes each request to its feature.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::commands::{self, COMMANDS};
use super::cursor::Cursor;
use super::documents::path_of;
use super::hints::Heat;
use super::lists::Item;
use super::reading::Reading;
use super::session::{Capabilities, SharedSession, folders_of, own_settings};
use super::status::Status;
use super::{actions, events, trees};
use crate::workspace::Listener;

const REQUEST_FAILED: i64 = -32803;

#[derive(Clone)]
pub struct Server {
    pub client: Client,
    pub session: SharedSession,
    listener: Listener,
    was_shut_down: Arc<AtomicBool>,
}

#[derive(Deserialize)]
pub struct ListParams {
    /// The name of the command whose items are wanted, less `profhint.`.
    name: String,
    #[serde(flatten)]
    cursor: Cursor,
}

fn failure(error: anyhow::Error) -> Error {
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: events::inert(&format!("{error:#}")).into(),
        data: None,
    }
}

/// Nothing else catches a panic, which would end the server.
fn guarded<T>(answer: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(answer)).map_err(|_| Error::internal_error())
}

impl Server {
    pub fn new(client: Client, was_shut_down: Arc<AtomicBool>) -> Self {
        let session = SharedSession::default();
        Self { listener: events::listener(client.clone(), session.clone()), client, session, was_shut_down }
    }

    fn shown<T>(&self, uri: &Uri, answer: impl FnOnce(Reading) -> Option<T>) -> Result<Option<T>> {
        guarded(|| Reading::if_shown(&self.session, uri).and_then(answer))
    }

    /// For answers that take a pass over the profile.
    async fn in_background<T: Send + 'static>(
        &self,
        uri: Option<&Uri>,
        answer: impl FnOnce(Reading) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let reading = Reading::new(&self.session, uri);
        tokio::task::spawn_blocking(|| reading.and_then(answer)).await.map_err(|_| Error::internal_error())
    }

    pub fn current_status(&self, cursor: &Cursor) -> Status {
        let mut session = self.session.lock();
        let path = session.visit(cursor.uri.as_ref());
        Status::new(session.project(path.as_deref()).as_ref().map(|(_, snapshot)| &**snapshot), session.is_hidden)
    }

    pub async fn heat(&self, params: TextDocumentIdentifier) -> Result<Vec<Heat>> {
        self.shown(&params.uri, |reading| Some(reading.heat(&reading.open()?, 1..=u32::MAX)))
            .map(Option::unwrap_or_default)
    }

    pub async fn selection(&self, params: Location) -> Result<Option<Value>> {
        self.in_background(Some(&params.uri), move |reading| reading.selection(params.range)).await
    }

    pub async fn list(&self, params: ListParams) -> Result<Vec<Item>> {
        self.items(&params.name, params.cursor).await.map_err(failure)
    }

    pub async fn tree(&self, params: trees::Params) -> Result<Option<Value>> {
        self.in_background(params.uri.clone().as_ref(), move |reading| reading.tree(&params)).await
    }

    pub async fn status(&self, cursor: Cursor) -> Result<Status> {
        guarded(|| self.current_status(&cursor))
    }

    pub async fn malformed(&self) -> Result<()> {
        Err(Error::invalid_request())
    }

    fn fetch_settings(&self) {
        let (server, can) = (self.clone(), self.session.lock().capabilities);
        // Our plugins push what the user has set. VS Code's answer would hold its defaults too.
        if can.gives_settings && !can.is_plugin {
            tokio::spawn(async move {
                let reply = server
                    .client
                    .configuration(vec![ConfigurationItem { scope_uri: None, section: Some("profhint".to_owned()) }])
                    .await;
                reply.into_iter().flatten().filter(Value::is_object).for_each(|settings| server.use_settings(settings));
            });
        }
    }

    fn use_settings(&self, settings: Value) {
        let mut session = self.session.lock();
        // A plugin sends all its settings each time, so one that is gone was unset.
        session.settings = if session.capabilities.is_plugin {
            [Value::Null, settings]
        } else {
            [session.settings[0].take(), settings]
        };
        session.configure();
    }

    /// Helix asks for hints once and cannot be told to ask again, so its first request waits a little.
    async fn wait_for_first_profile(&self) {
        for _ in 0..100 {
            if !self.is_helix_early() {
                return;
            }
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
    }

    fn is_helix_early(&self) -> bool {
        let session = self.session.lock();
        session.capabilities.is_helix && session.folders.iter().any(|folder| !folder.project.snapshot().is_ready)
    }
}

fn capabilities() -> ServerCapabilities {
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
        hover_provider: Some(true.into()),
        code_action_provider: Some(
            CodeActionOptions { code_action_kinds: Some(vec![actions::KIND]), ..Default::default() }.into(),
        ),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: COMMANDS.iter().map(|(name, _)| commands::id(name)).collect(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        ..Default::default()
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let mut session = self.session.lock();
        (session.capabilities, session.first_folders) = (Capabilities::new(&params), folders_of(&params));
        session.settings[0] =
            params.initialization_options.map(|options| own_settings(&options).unwrap_or(options)).unwrap_or_default();
        let server_info =
            Some(ServerInfo { name: "profhint".to_owned(), version: Some(env!("CARGO_PKG_VERSION").to_owned()) });
        Ok(InitializeResult { capabilities: capabilities(), server_info, ..Default::default() })
    }

    async fn initialized(&self, _: InitializedParams) {
        let folders = std::mem::take(&mut self.session.lock().first_folders);
        self.session.lock().change_folders(folders, &[], &self.listener);
        self.fetch_settings();
    }

    async fn shutdown(&self) -> Result<()> {
        self.was_shut_down.store(true, Ordering::Relaxed);
        self.session.lock().folders.clear();
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        own_settings(&params.settings).map_or_else(|| self.fetch_settings(), |settings| self.use_settings(settings));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let [added, removed] = [params.event.added, params.event.removed]
            .map(|folders| folders.iter().filter_map(|folder| path_of(&folder.uri)).collect::<Vec<_>>());
        self.session.lock().change_folders(added, &removed, &self.listener);
        events::refresh(&self.client, &self.session);
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.session.lock().documents.open(&params.text_document.uri, &params.text_document.text);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        guarded(|| self.session.lock().documents.change(&params.text_document.uri, params.content_changes)).ok();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session.lock().documents.close(&params.text_document.uri);
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.wait_for_first_profile().await;
        // An empty list clears old hints in every editor. Null does not.
        self.shown(&params.text_document.uri, |reading| reading.hints(params.range))
            .map(|hints| Some(hints.unwrap_or_default()))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let uri = &params.text_document.uri;
        self.shown(uri, |reading| reading.lenses(uri)).map(|lenses| Some(lenses.unwrap_or_default()))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let (at, is_markdown) = (params.text_document_position_params, self.session.lock().capabilities.reads_markdown);
        self.shown(&at.text_document.uri, |reading| reading.hover(at.position, is_markdown))
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let is_plugin = self.session.lock().capabilities.is_plugin;
        guarded(|| {
            Reading::new(&self.session, Some(&params.text_document.uri))
                .map(|reading| reading.actions(&params, is_plugin))
        })
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let (server, argument) = (self.clone(), params.arguments.into_iter().next().unwrap_or_default());
        // As a task of its own, a panic in it is an error here.
        let outcome = tokio::spawn(async move { server.execute(&params.command, argument).await }).await;
        outcome.map_err(|_| Error::internal_error())?.map(Some).map_err(failure)
    }
}
