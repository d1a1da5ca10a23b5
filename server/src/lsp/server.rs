//! Routes each request to its feature.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use super::capabilities::Capabilities;
use super::command::Command;
use super::cursor::Cursor;
use super::documents::Documents;
use super::editor::{Editor, NO_PROFILE};
use super::execute::execute;
use super::features::{self, Heat, SelectionParams};
use super::framing::Malformed;
use super::items::{Item, items};
use super::lane::Lane;
use super::positions::line_of;
use super::session::{SharedSession, folders_of, own_settings};
use super::uris::path_of;
use super::views::{self, ActivityParams, AsmParams, TableParams, TreeParams};
use super::{actions, events};
use crate::engine::BuildOffer;
use crate::engine::live::Listener;
use crate::render::Words;
use crate::render::{SelectionCost, Status};

/// The protocol's code for a request that was valid, but failed.
const REQUEST_FAILED: i64 = -32803;
/// How long Helix's first request may wait for a profile, and how often it looks meanwhile.
const FIRST_PROFILE_WAIT: Duration = Duration::from_secs(3);
const FIRST_PROFILE_POLL: Duration = Duration::from_millis(30);
const INSTRUCTIONS_WAIT: Duration = Duration::from_millis(200);
/// How long `shutdown` waits for a run that is not shown yet. One that is shown is always stored.
const LAST_LOAD: Duration = Duration::from_secs(1);

/// The handlers of all requests and notifications.
#[derive(Clone)]
pub struct Server {
    editor: Editor,
    listener: Listener,
    was_shut_down: Arc<AtomicBool>,
    passes: Lane,
    /// Apart from the others, since reading a binary takes long.
    listings: Lane,
}

/// The parameters of `profhint/list`.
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
    pub fn new(client: Client, session: SharedSession, was_shut_down: Arc<AtomicBool>) -> Self {
        let editor = Editor {
            documents: Documents::new(events::refresher(client.clone(), session.clone())),
            client,
            session,
        };
        Self {
            listener: events::listener(editor.client.clone(), editor.session.clone()),
            editor,
            was_shut_down,
            passes: Lane::default(),
            listings: Lane::default(),
        }
    }

    /// So that a long comparison with the profiled text holds up no other request.
    async fn compare_first(&self, uri: &Uri) {
        let is_slow = |source| self.editor.documents.is_slow_to_compare(source);
        let query = self.editor.query(Some(uri));
        if guarded(|| query.as_ref()?.source().map(is_slow)) == Ok(Some(true)) {
            tokio::task::spawn_blocking(move || query?.text())
                .await
                .ok();
        }
    }

    /// For what is drawn unasked, which the user can hide.
    async fn shown<T>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Words) -> Option<T>,
    ) -> Result<Option<T>> {
        if self.editor.session.lock().is_hidden {
            return Ok(None);
        }
        self.compare_first(uri).await;
        guarded(|| answer(&self.editor.query(Some(uri))?))
    }

    /// For answers that take a pass over the profile.
    async fn in_background<T: Send + 'static>(
        &self,
        lane: &Lane,
        uri: Option<&Uri>,
        answer: impl FnOnce(&Editor, &Words) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let (editor, query) = (self.editor.clone(), self.editor.query(uri));
        let answer = lane.run(move || answer(&editor, &query?)).await;
        answer.ok_or_else(Error::internal_error)
    }

    pub async fn heat(&self, params: TextDocumentIdentifier) -> Result<Vec<Heat>> {
        self.shown(&params.uri, |query| Some(features::heat(query)))
            .await
            .map(Option::unwrap_or_default)
    }

    pub async fn selection(&self, params: SelectionParams) -> Result<Option<SelectionCost>> {
        let uri = params.uri.clone();
        (self.in_background(&self.passes, Some(&uri), move |_, query| {
            features::selection(query, &params)
        }))
        .await
    }

    pub async fn list(&self, ListParams { name, cursor }: ListParams) -> Result<Vec<Item>> {
        let command = name
            .parse()
            .map_err(|_| failure(anyhow::anyhow!("there is no list `{name}`")))?;
        items(&self.editor, command, cursor).await.map_err(failure)
    }

    pub async fn tree(&self, params: TreeParams) -> Result<Option<Value>> {
        let uri = params.uri.clone();
        self.in_background(&self.passes, uri.as_ref(), move |editor, query| {
            views::tree(editor, query, &params)
        })
        .await
    }

    pub async fn table(&self, params: TableParams) -> Result<Option<Value>> {
        let uri = params.uri.clone();
        let table = move |editor: &Editor, query: &Words| views::table(editor, query, &params);
        self.in_background(&self.passes, uri.as_ref(), table).await
    }

    pub async fn activity(&self, params: ActivityParams) -> Result<Option<Value>> {
        let uri = params.uri.clone();
        let activity = move |_: &Editor, query: &Words| views::activity(query, &params);
        self.in_background(&self.passes, uri.as_ref(), activity)
            .await
    }

    pub async fn asm(&self, params: AsmParams) -> Result<Value> {
        let uri = params.document.uri.clone();
        let asm = move |editor: &Editor, query: &Words| Some(views::asm(editor, query, &params));
        let answer = self.in_background(&self.listings, Some(&uri), asm).await?;
        answer
            .unwrap_or_else(|| Err(anyhow::anyhow!(NO_PROFILE)))
            .map_err(failure)
    }

    /// The first hover on a hot line starts to read the binary, and waits a little for that.
    async fn fetch_hot_instructions(&self, at: &TextDocumentPositionParams) {
        let start = || {
            let query = self.editor.query(Some(&at.text_document.uri))?;
            let derived = query.snapshot.derived.clone();
            let is_first = !derived.is_disassembling.load(Ordering::Relaxed)
                && query.has_hot_instructions(line_of(at.position))
                && !derived.is_disassembling.swap(true, Ordering::Relaxed);
            is_first.then(|| {
                tokio::task::spawn_blocking(move || {
                    derived.hot_instructions.set(query.hot_instructions())
                })
            })
        };
        if let Ok(Some(work)) = guarded(start) {
            tokio::time::timeout(INSTRUCTIONS_WAIT, work).await.ok();
        }
    }

    /// The loading threads place a library's file once it is open.
    fn note_document(&self, uri: &Uri, is_open: bool) {
        let Some(path) = self.editor.documents.real_path(uri) else {
            return;
        };
        for folder in &self.editor.session.lock().folders {
            let path = path.clone();
            (folder.project).send(move |follower| follower.note_document(path, is_open));
        }
    }

    pub async fn runnables(&self, cursor: Cursor) -> Result<Vec<Value>> {
        let editor = self.editor.clone();
        let found = tokio::task::spawn_blocking(move || features::runnables(&editor, &cursor));
        found
            .await
            .map(Option::unwrap_or_default)
            .map_err(|_| Error::internal_error())
    }

    pub async fn unbuilt(&self, cursor: Cursor) -> Result<Option<BuildOffer>> {
        let (project, _) = self.editor.project(cursor.uri.as_ref()).map_err(failure)?;
        let offer = tokio::task::spawn_blocking(move || BuildOffer::new(&project.root));
        offer.await.map_err(|_| Error::internal_error())
    }

    pub async fn status(&self, cursor: Cursor) -> Result<Status> {
        guarded(|| self.editor.status(cursor.uri.as_ref()))
    }

    fn change_folders(&self, added: Vec<PathBuf>, removed: &[PathBuf]) {
        let added = added
            .into_iter()
            .filter_map(|given| Some((dunce::canonicalize(&given).ok()?, given)))
            .collect();
        self.editor
            .session
            .lock()
            .change_folders(added, removed, &self.listener);
    }

    pub async fn malformed(&self, fault: Malformed) -> Result<()> {
        Err(if fault.is_json {
            Error::invalid_request()
        } else {
            Error::parse_error()
        })
    }

    fn fetch_settings(&self) {
        let (server, can) = (self.clone(), self.editor.can());
        // Our plugins push what the user has set. VS Code's answer would hold its defaults too.
        if can.gives_settings && !can.is_plugin {
            tokio::spawn(async move {
                let reply = server
                    .editor
                    .client
                    .configuration(vec![ConfigurationItem {
                        scope_uri: None,
                        section: Some("profhint".to_owned()),
                    }])
                    .await;
                reply
                    .into_iter()
                    .flatten()
                    .filter(Value::is_object)
                    .for_each(|settings| server.use_settings(settings));
            });
        }
    }

    fn use_settings(&self, settings: Value) {
        let mut session = self.editor.session.lock();
        // A plugin sends all its settings each time, so one that is gone was unset.
        session.settings = if session.capabilities.is_plugin {
            [Value::Null, settings]
        } else {
            [session.settings[0].take(), settings]
        };
        session.configure();
    }

    /// Helix asks for hints once and cannot be told to ask again, so its first request waits.
    async fn wait_for_first_profile(&self) {
        let started = Instant::now();
        while self.is_helix_early() && started.elapsed() < FIRST_PROFILE_WAIT {
            tokio::time::sleep(FIRST_PROFILE_POLL).await;
        }
    }

    fn is_helix_early(&self) -> bool {
        let session = self.editor.session.lock();
        session.capabilities.is_helix
            && session
                .folders
                .iter()
                .any(|folder| !folder.project.state().is_ready)
    }
}

fn capabilities(can: Capabilities) -> ServerCapabilities {
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![actions::KIND]),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::INCREMENTAL.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(CodeLensOptions {
            resolve_provider: Some(false),
        }),
        hover_provider: Some(true.into()),
        code_action_provider: Some(if can.reads_action_literals {
            actions.into()
        } else {
            true.into()
        }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: Command::all().map(Command::id).collect(),
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let mut session = self.editor.session.lock();
        (session.capabilities, session.first_folders) =
            (Capabilities::new(&params), folders_of(&params));
        session.settings[0] = params
            .initialization_options
            .map(|options| own_settings(&options).unwrap_or(options))
            .unwrap_or_default();
        let server_info = Some(ServerInfo {
            name: "profhint".to_owned(),
            version: Some(env!("CARGO_PKG_VERSION").to_owned()),
        });
        Ok(InitializeResult {
            capabilities: capabilities(session.capabilities),
            server_info,
            ..Default::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        let folders = std::mem::take(&mut self.editor.session.lock().first_folders);
        self.change_folders(folders, &[]);
        self.fetch_settings();
    }

    async fn shutdown(&self) -> Result<()> {
        let last_load = self.editor.ask(None, |_| ());
        tokio::time::timeout(LAST_LOAD, last_load).await.ok();
        self.was_shut_down.store(true, Ordering::Relaxed);
        let session = self.editor.session.clone();
        (tokio::task::spawn_blocking(move || session.close_folders()).await).ok();
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        own_settings(&params.settings).map_or_else(
            || self.fetch_settings(),
            |settings| self.use_settings(settings),
        );
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let [added, removed] = [params.event.added, params.event.removed].map(|folders| {
            folders
                .iter()
                .filter_map(|folder| path_of(&folder.uri))
                .collect::<Vec<_>>()
        });
        self.change_folders(added, &removed);
        events::refresh(&self.editor.client, &self.editor.session);
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.editor
            .documents
            .open(&params.text_document.uri, &params.text_document.text);
        self.note_document(&params.text_document.uri, true);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        guarded(|| {
            self.editor
                .documents
                .change(&params.text_document.uri, params.content_changes)
        })
        .ok();
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.note_document(&params.text_document.uri, false);
        self.editor.documents.close(&params.text_document.uri);
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.wait_for_first_profile().await;
        // An empty list clears old hints in every editor. Null does not.
        self.shown(&params.text_document.uri, |query| {
            features::inlay_hints(query, params.range)
        })
        .await
        .map(|hints| Some(hints.unwrap_or_default()))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let uri = &params.text_document.uri;
        self.shown(uri, |query| Some(features::code_lenses(query, uri)))
            .await
            .map(|lenses| Some(lenses.unwrap_or_default()))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let at = params.text_document_position_params;
        self.compare_first(&at.text_document.uri).await;
        self.fetch_hot_instructions(&at).await;
        self.shown(&at.text_document.uri, |query| {
            features::hover(&self.editor, query, at.position)
        })
        .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let can = self.editor.can();
        self.compare_first(&params.text_document.uri).await;
        guarded(|| {
            self.editor
                .query(Some(&params.text_document.uri))
                .map(|query| actions::actions(&query, &params, can))
        })
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let argument = params.arguments.into_iter().next().unwrap_or_default();
        // As a task of its own, a panic in it is an error here.
        let outcome = tokio::spawn(execute(self.editor.clone(), params.command, argument)).await;
        outcome
            .map_err(|_| Error::internal_error())?
            .map(Some)
            .map_err(failure)
    }
}
