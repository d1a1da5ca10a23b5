//! Where the user is, as a command's argument says.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::ls_types::{Position, Uri};

/// A file and a position in it. Either may be absent.
#[derive(Clone, Default, Deserialize)]
pub struct Cursor {
    pub uri: Option<Uri>,
    pub position: Option<Position>,
}

impl Cursor {
    /// A lens gives its place as `URI#L12`.
    pub fn from_argument(argument: &Value) -> Result<Self> {
        let link = || {
            let (uri, line) = argument.as_str()?.rsplit_once("#L")?;
            Some(Self {
                uri: uri.parse().ok(),
                position: Some(Position::new(line.parse::<u32>().ok()?.checked_sub(1)?, 0)),
            })
        };
        Ok(if argument.is_object() {
            Self::deserialize(argument)?
        } else {
            link().unwrap_or_default()
        })
    }
}
