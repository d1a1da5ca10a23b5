//! What ends a recording, if not the end of its program.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// `--load`, `--for` and `--wait`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bounds {
    /// For a shell.
    pub load: Option<String>,
    pub time: Option<Duration>,
    /// How long a service has in which to listen.
    pub patience: Option<Duration>,
}
