//! What decides a command's work besides its words: its variables and its input.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::binary::has_debug_info;
use super::command_line::{CommandLine, quoted};
use crate::discover::display_path;
use crate::languages::language_of;

/// So many sizes of files are kept.
const MAX_FILES: usize = 100;

/// A value may be one unless it is short and plain, and its name is no secret's.
pub fn is_secret(name: &str, value: &str) -> bool {
    static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i-u)tok|secret|pass|pw|key|auth|cred|cookie|session|private|dsn").unwrap()
    });
    static PLAIN_VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?-u)[-\w .,/=+]{0,19}$").unwrap());
    SECRET_NAME.is_match(name) || !PLAIN_VALUE.is_match(value)
}

/// What may be a secret becomes a digest, which still tells runs apart.
pub fn unless_secret(name: &str, value: &OsStr) -> String {
    match value.to_str().is_none_or(|value| is_secret(name, value)) {
        true => format!("…{:06x}", xxh3_64(value.as_encoded_bytes()) >> 40),
        false => quoted(value),
    }
}

/// As lists and the status may show them.
pub fn variables(line: &CommandLine) -> BTreeMap<String, String> {
    let variables = line.variables.iter().map(|(name, value)| {
        let name = name.to_string_lossy().into_owned();
        let shown = unless_secret(&name, value);
        (name, shown)
    });
    variables.collect()
}

/// The file that is on standard input, where the system tells.
pub fn input(folder: &Path) -> Option<String> {
    let file = dunce::canonicalize("/proc/self/fd/0").ok()?;
    file.is_file().then(|| display_path(&file, folder))
}

/// The size of each data file among `names` that has not been written since the command `started`.
/// Code is left out, since changing that is what a comparison is for.
pub fn sizes<'a>(
    names: impl Iterator<Item = &'a str>,
    folder: &Path,
    started: SystemTime,
) -> BTreeMap<String, u64> {
    let size = |name: &str| {
        let path = folder.join(name);
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        let is_code = language_of(&path).is_some()
            || path
                .extension()
                .is_some_and(|end| end == "jar" || end == "sh")
            || has_debug_info(&path).is_some();
        (!is_code && file.modified().ok()? < started).then(|| (name.to_owned(), file.len()))
    };
    names.filter_map(size).take(MAX_FILES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_may_be_a_secret_is_told_apart_but_not_kept() {
        let of = |variable: &str| {
            let line = CommandLine::parse(&[variable.into(), "app".into()]).unwrap();
            variables(&line).into_values().next().unwrap()
        };
        assert_eq!([of("N=4000"), of("MODE=a b")], ["4000", "'a b'"]);
        for secret in ["API_TOKEN=abc", "DB=pg://a:b@c", "X=0123456789abcdef0123"] {
            assert!(of(secret).starts_with('…'), "{secret}");
        }
        assert_ne!(of("API_TOKEN=abc"), of("API_TOKEN=abd"));
    }
}
