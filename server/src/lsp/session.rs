//! What the server knows of its editor: capabilities, settings and folders.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};
use tower_lsp_server::ls_types::{InitializeParams, Uri};

use super::uris::{escaped, path_of, uri_of};
use crate::engine::{Listener, Project, Settings, Snapshot};

/// What the editor says that it can do, and which one it is.
#[derive(Clone, Copy, Default)]
pub struct Capabilities {
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub shows_progress: bool,
    pub reads_markdown: bool,
    pub offers_choices: bool,
    pub shows_documents: bool,
    pub gives_settings: bool,
    /// Our own plugin, which has pickers and a status item.
    pub is_plugin: bool,
    pub is_helix: bool,
    pub is_neovim: bool,
}

impl Capabilities {
    pub fn new(params: &InitializeParams) -> Self {
        let offered = serde_json::to_value(&params.capabilities).unwrap_or_default();
        let name = params
            .client_info
            .as_ref()
            .map_or("", |client| &client.name);
        let is_set = |pointer| offered.pointer(pointer) == Some(&Value::Bool(true));
        Self {
            refreshes_hints: is_set("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: is_set("/workspace/codeLens/refreshSupport"),
            shows_progress: is_set("/window/workDoneProgress"),
            reads_markdown: offered
                .pointer("/textDocument/hover/contentFormat")
                .and_then(Value::as_array)
                .is_none_or(|formats| formats.contains(&"markdown".into())),
            offers_choices: offered.pointer("/window/showMessage").is_some(),
            shows_documents: is_set("/window/showDocument/support"),
            gives_settings: is_set("/workspace/configuration"),
            is_plugin: is_set("/experimental/profhint"),
            is_helix: name == "helix",
            is_neovim: name == "Neovim",
        }
    }
}

/// One workspace folder.
pub struct Folder {
    /// As the editor spells it, links and all.
    pub given: PathBuf,
    pub project: Arc<Project>,
}

/// The state that requests share. Nothing slow is done while it is locked.
#[derive(Default)]
pub struct Session {
    pub capabilities: Capabilities,
    pub folders: Vec<Folder>,
    pub is_hidden: bool,
    /// The folders to start once the editor is ready for messages.
    pub first_folders: Vec<PathBuf>,
    /// From `initialize`, then from the editor's configuration, which wins.
    pub settings: [Value; 2],
    /// The file of the latest request, for commands that name none.
    pub last_path: Option<PathBuf>,
}

/// A handle of the session.
#[derive(Clone, Default)]
pub struct SharedSession(Arc<Mutex<Session>>);

impl SharedSession {
    pub fn lock(&self) -> MutexGuard<'_, Session> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Our part of an editor's settings: under `profhint`, or all of them if they are ours.
pub fn own_settings(settings: &Value) -> Option<Value> {
    let has_our_key = || {
        settings
            .as_object()
            .is_some_and(|table| table.keys().any(|key| Settings::is_key(key)))
    };
    settings
        .get("profhint")
        .cloned()
        .or_else(|| has_our_key().then(|| settings.clone()))
}

impl Session {
    /// A folder's own come last, from under `folders`.
    fn editor_settings(&self, folder: &Path) -> Value {
        let layers = self.settings.iter().filter_map(Value::as_object);
        let mut all: Map<_, _> = layers.flat_map(Map::clone).collect();
        let by_folder = all.remove("folders").unwrap_or_default();
        for (uri, own) in by_folder.as_object().into_iter().flatten() {
            if escaped(uri)
                .parse()
                .ok()
                .and_then(|uri| path_of(&uri))
                .is_some_and(|path| path == folder)
            {
                all.extend(own.as_object().cloned().unwrap_or_default());
            }
        }
        Value::Object(all)
    }

    /// `added` has each new folder with its links resolved, and as the editor spells it.
    pub fn change_folders(
        &mut self,
        mut added: Vec<(PathBuf, PathBuf)>,
        removed: &[PathBuf],
        listener: &Listener,
    ) {
        self.folders
            .retain(|folder| !removed.contains(&folder.given));
        added.retain(|(root, _)| {
            self.folders
                .iter()
                .all(|folder| folder.project.root != *root)
        });
        let roots: Vec<_> = self
            .folders
            .iter()
            .map(|folder| &folder.project.root)
            .chain(added.iter().map(|(root, _)| root))
            .cloned()
            .collect();
        for (root, given) in added {
            let others = roots
                .iter()
                .filter(|other| **other != root)
                .cloned()
                .collect();
            let settings = self.editor_settings(&given);
            self.folders.push(Folder {
                given,
                project: Arc::new(Project::start(root, others, settings, listener.clone())),
            });
        }
        self.configure();
    }

    /// Sends the settings, and the other folders, to each loading thread.
    pub fn configure(&self) {
        for Folder { project, given } in &self.folders {
            let others = self
                .folders
                .iter()
                .map(|other| other.project.root.clone())
                .filter(|other| *other != project.root)
                .collect();
            let settings = self.editor_settings(given);
            project.send(move |loader| loader.configure(settings, others));
        }
    }

    /// The folder whose profile speaks of a file: its own before another, the innermost first.
    pub fn project(&self, path: Option<&Path>) -> Option<(Arc<Project>, Arc<Snapshot>)> {
        let path = path.or(self.last_path.as_deref());
        let rank = |(project, snapshot): &(Arc<Project>, Arc<Snapshot>)| {
            let has_file = path
                .zip(snapshot.view.as_ref())
                .is_some_and(|(path, view)| view.files.contains_key(path));
            let depth = path
                .filter(|path| path.starts_with(&project.root))
                .map(|_| project.root.components().count());
            (has_file, depth.is_some(), snapshot.view.is_some(), depth)
        };
        let folders = self.folders.iter().rev();
        let all = folders.map(|folder| (folder.project.clone(), folder.project.snapshot()));
        let (own, snapshot) = all.clone().max_by_key(rank)?;
        // A folder with no profile may hold source of another's.
        let reaches_it = |(_, other): &(Arc<Project>, Arc<Snapshot>)| {
            let mut files = other.view.iter().flat_map(|view| view.files.keys());
            files.any(|file| file.starts_with(&own.root))
        };
        let other = all.filter(|_| snapshot.view.is_none()).find(reaches_it);
        Some(other.unwrap_or((own, snapshot)))
    }

    /// The innermost folder that holds a file.
    pub fn root_of(&self, path: &Path) -> Option<PathBuf> {
        let roots = self.folders.iter().map(|folder| &folder.project.root);
        roots.filter(|root| path.starts_with(root)).max().cloned()
    }

    /// A real path as the editor spells it.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        let given = self.folders.iter().find_map(|folder| {
            Some(
                folder
                    .given
                    .join(path.strip_prefix(&folder.project.root).ok()?),
            )
        });
        uri_of(given.as_deref().unwrap_or(path))
    }
}

/// The folders that the editor starts with.
pub fn folders_of(params: &InitializeParams) -> Vec<PathBuf> {
    #[expect(deprecated, reason = "plain editors send only `rootUri`")]
    let root = params.root_uri.iter();
    let folders: Vec<_> = params
        .workspace_folders
        .iter()
        .flatten()
        .filter_map(|folder| path_of(&folder.uri))
        .collect();
    if folders.is_empty() {
        root.filter_map(path_of).collect()
    } else {
        folders
    }
}
