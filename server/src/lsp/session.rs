//! What the server knows of its editor: capabilities, settings and folders.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};
use tower_lsp_server::ls_types::{InitializeParams, Uri};

use super::capabilities::Capabilities;
use super::uris::{escaped, path_of, uri_of};
use crate::engine::live::{Listener, Project};
use crate::engine::{FolderState, Settings};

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

    /// Stops following the folders, once the runs that they show are stored.
    pub fn close_folders(&self) {
        let open = Vec::from_iter(self.lock().folders.iter().map(|it| it.project.clone()));
        open.iter().for_each(|project| project.wait_for_store());
        self.lock().folders.clear();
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
            project.send(move |follower| follower.configure(settings, others));
        }
    }

    /// The folder whose profile speaks of a file: its own before another, the innermost first.
    pub fn project(&self, path: Option<&Path>) -> Option<(Arc<Project>, Arc<FolderState>)> {
        let path = path.or(self.last_path.as_deref());
        let view_of = |state: &FolderState| state.snapshot.as_ref().map(|it| it.view().clone());
        let rank = |(project, state): &(Arc<Project>, Arc<FolderState>)| {
            let has_file = path
                .zip(view_of(state))
                .is_some_and(|(path, view)| view.files.contains_key(path));
            let depth = path
                .filter(|path| path.starts_with(&project.root))
                .map(|_| project.root.components().count());
            (has_file, depth.is_some(), state.snapshot.is_some(), depth)
        };
        let folders = self.folders.iter().rev();
        let all = folders.map(|folder| (folder.project.clone(), folder.project.state()));
        let (own, state) = all.clone().max_by_key(rank)?;
        // A folder with no profile may hold source of another's.
        let reaches_it = |(_, other): &(Arc<Project>, Arc<FolderState>)| {
            view_of(other)
                .is_some_and(|view| view.files.keys().any(|file| file.starts_with(&own.root)))
        };
        let other = all.filter(|_| state.snapshot.is_none()).find(reaches_it);
        Some(other.unwrap_or((own, state)))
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
