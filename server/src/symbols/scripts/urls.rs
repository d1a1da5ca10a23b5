//! The `sources` of a source map are URLs. This makes paths of them.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::source::Files;

/// Schemes whose URLs are placed like any recorded one. Bundlers make up the others.
const REAL_SCHEMES: [&str; 3] = ["file", "http", "https"];

pub fn decoded(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into_owned()
}

/// The path of a source, for a map that lies in `folder`. `None` for a bundler's own code.
pub fn source_path(url: &str, folder: &Path, files: &Files) -> Option<String> {
    let Some((start, rest)) = url.split_once("://") else {
        let found = existing(url, [folder], files);
        return Some(found.unwrap_or_else(|| folder.join(plain(url)).display().to_string()));
    };
    // `sourceRoot` has been put in front, even of a URL that was whole.
    let scheme = start.rsplit('/').next().unwrap_or(start);
    if REAL_SCHEMES.contains(&scheme) {
        return Some(format!("{scheme}://{rest}"));
    }
    // In `webpack://@scope/app/./src/a.ts`, the path is from a folder that the map does not name.
    let dots = ["/./", "/../"]
        .iter()
        .filter_map(|dots| rest.find(dots))
        .min();
    let path = &rest[dots.or_else(|| rest.find('/'))? + 1..];
    let above = folder
        .ancestors()
        .take_while(|above| above.starts_with(files.root()));
    let is_file_name = Path::new(path).extension().is_some() && !path.starts_with("external ");
    existing(path, above, files).or_else(|| is_file_name.then(|| plain(path)))
}

/// Without its query, and decoded.
fn plain(url: &str) -> String {
    decoded(url.split('?').next().unwrap_or(url))
}

/// Not every tool encodes its paths, so a file that has the very spelling comes first.
fn existing<'a>(
    url: &str,
    folders: impl IntoIterator<Item = &'a Path>,
    files: &Files,
) -> Option<String> {
    let mut paths = folders
        .into_iter()
        .flat_map(|folder| [folder.join(url), folder.join(plain(url))]);
    Some(
        paths
            .find_map(|path| files.inside(path))?
            .display()
            .to_string(),
    )
}
