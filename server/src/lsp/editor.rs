//! The editor at the other end: what every handler needs in order to answer it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{self, Uri};

use super::capabilities::Capabilities;
use super::documents::Documents;
use super::positions::start_of;
use super::session::SharedSession;
use crate::engine::FolderState;
use crate::engine::live::{Follower, Project};
use crate::queries::{Location, Query};
use crate::render::Status;
use crate::render::Words;

/// The error of a command that needs a profile.
pub const NO_PROFILE: &str = "no profile is loaded; record one in this folder, or choose one";

/// A handle that is cheap to clone.
#[derive(Clone)]
pub struct Editor {
    pub client: Client,
    pub session: SharedSession,
    pub documents: Documents,
}

impl Editor {
    pub fn can(&self) -> Capabilities {
        self.session.lock().capabilities
    }

    /// The real path of a request's file. Later commands that name no file are about this one.
    pub fn visit(&self, uri: Option<&Uri>) -> Option<PathBuf> {
        let path = self.documents.real_path(uri?)?;
        self.session.lock().last_path = Some(path.clone());
        Some(path)
    }

    /// The folder that a request is about, and its state.
    pub fn project(&self, uri: Option<&Uri>) -> Result<(Arc<Project>, Arc<FolderState>)> {
        self.project_of(self.visit(uri).as_deref())
    }

    pub fn project_of(&self, path: Option<&Path>) -> Result<(Arc<Project>, Arc<FolderState>)> {
        self.session
            .lock()
            .project(path)
            .context("no folder is open; open the project's folder first")
    }

    /// `None` if no profile is loaded.
    pub fn query(&self, uri: Option<&Uri>) -> Option<Words> {
        let path = self.visit(uri);
        let snapshot = self.project_of(path.as_deref()).ok()?.1.snapshot.clone()?;
        Some(Words(Query::new(snapshot, path, self.documents.clone())))
    }

    pub fn status(&self, uri: Option<&Uri>) -> Status {
        let state = self.project(uri).ok().map(|(_, state)| state);
        Status::new(state.as_deref(), self.session.lock().is_hidden)
    }

    /// Runs `job` on the folder's loading thread, after any load that is under way.
    pub async fn ask<T: Send + 'static>(
        &self,
        uri: Option<&Uri>,
        job: impl FnOnce(&mut Follower) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, outcome) = tokio::sync::oneshot::channel();
        self.project(uri)?
            .0
            .send(move |follower| drop(reply.send(job(follower))));
        outcome.await.context("internal error; please report it")
    }

    /// A location as the editor spells it.
    pub fn location(&self, location: Option<Location>) -> Option<ls_types::Location> {
        let Location { path, line } = location?;
        Some(ls_types::Location::new(
            self.session.lock().uri(&path)?,
            start_of(line),
        ))
    }
}
