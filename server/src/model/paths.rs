//! Recorded paths as text. They may come from any system, so `std::path` does not apply.

/// Stands in a path for the folders that a profiler has cut from it.
pub const CUT: &str = "/…/";

/// One spelling for a path: `/` throughout, and no `file://`, `.` or inner `..`.
pub fn normalise(path: &str) -> String {
    let path = match path.split_once("://") {
        Some((scheme, rest))
            if scheme
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-') =>
        {
            // Of a web address only the path can match a file.
            let rest = rest.find('/').map_or(rest, |at| &rest[at..]);
            let rest = if scheme == "file" {
                rest
            } else {
                rest.split(['?', '#']).next().unwrap_or(rest)
            };
            percent_encoding::percent_decode_str(rest)
                .decode_utf8_lossy()
                .replace('\\', "/")
        }
        _ => path.replace('\\', "/"),
    };
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() && !path.starts_with('/') {
            parts.push(part);
        }
    }
    let mut joined = parts.join("/");
    if has_drive(&joined) {
        joined[..1].make_ascii_uppercase();
    } else if path.starts_with('/') {
        joined.insert(0, '/');
    }
    joined
}

/// Whether a normalised path starts as `C:` does.
pub fn has_drive(path: &str) -> bool {
    matches!(
        path.as_bytes(),
        [letter, b':'] | [letter, b':', b'/', ..] if letter.is_ascii_alphabetic()
    )
}

/// Whether a normalised path is absolute on any system.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || has_drive(path)
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Replaces the longest of the prefixes that the path starts with.
pub fn apply_map(path: &str, map: &[(String, String)]) -> Option<String> {
    let replace = |(from, to): &(String, String)| {
        let from = normalise(from);
        let rest = path.strip_prefix(from.trim_end_matches('/'))?;
        let at_boundary = if from.is_empty() {
            !is_absolute(path)
        } else {
            rest.is_empty() || rest.starts_with('/')
        };
        let to = if to.is_empty() { "." } else { to };
        at_boundary.then(|| {
            (
                from.len(),
                if rest.is_empty() {
                    to.to_owned()
                } else {
                    format!("{to}/{}", rest.trim_start_matches('/'))
                },
            )
        })
    };
    map.iter()
        .filter_map(replace)
        .max_by_key(|&(length, _)| length)
        .map(|(_, path)| path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_path_becomes_one() {
        for (spelt, wanted) in [
            ("./src/../lib//a.c", "lib/a.c"),
            ("../../a.c", "../../a.c"),
            ("d:\\ci\\a.c", "D:/ci/a.c"),
            ("file:///ci/a%20b.c", "/ci/a b.c"),
            ("https://host/app.js?v=2", "/app.js"),
        ] {
            assert_eq!(normalise(spelt), wanted);
        }
    }

    #[test]
    fn the_longest_whole_prefix_is_replaced() {
        let map = [("/ci", "a"), ("/ci/lib", "b")].map(|(from, to)| (from.into(), to.into()));
        assert_eq!(apply_map("/ci/lib/x.c", &map).as_deref(), Some("b/x.c"));
        assert_eq!(
            apply_map("/ci/library/x.c", &map).as_deref(),
            Some("a/library/x.c")
        );
        assert_eq!(apply_map("/city/x.c", &map), None);
    }
}
