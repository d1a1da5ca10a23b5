//! Files as the protocol names them.

use std::path::{Path, PathBuf};

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use tower_lsp_server::ls_types::Uri;

/// What no URI may hold. Helix leaves some of these bare.
const FORBIDDEN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// A URI as an editor wrote it, in a form that the protocol library takes.
pub fn escaped(uri: &str) -> String {
    utf8_percent_encode(uri, FORBIDDEN).to_string()
}

/// `None` for anything but a `file:` URI.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme().as_str().eq_ignore_ascii_case("file") {
        return None;
    }
    let host = uri.authority().map_or("", |authority| authority.as_str());
    if cfg!(windows) && !matches!(host, "" | "localhost") && !host.ends_with(':') {
        let share = format!("//{host}{}", uri.path().as_str());
        let share = percent_decode_str(&share).decode_utf8().ok()?;
        return Some(share.replace('/', "\\").into());
    }
    Some(uri.to_file_path()?.into_owned())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let text = path.to_string_lossy();
    let share = (text.strip_prefix(r"\\?\UNC\")).or_else(|| text.strip_prefix(r"\\"));
    match share.filter(|share| !share.starts_with(['?', '.'])) {
        Some(share) => {
            let share = share.replace('\\', "/");
            (format!("file://{}", utf8_percent_encode(&share, IN_A_PATH)).parse()).ok()
        }
        None => Uri::from_file_path(path),
    }
}

/// A path with its links resolved, if it exists.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_keeps_its_host() {
        for path in [r"\\server\share\a b.c", r"\\?\UNC\server\share\a b.c"] {
            let uri = uri_of(Path::new(path)).unwrap();
            assert_eq!(uri.as_str(), "file://server/share/a%20b.c");
            #[cfg(windows)]
            assert_eq!(path_of(&uri).unwrap(), Path::new(r"\\server\share\a b.c"));
        }
    }
}
