//! What can be told from a recorded path alone.

/// One spelling for a path: `/` throughout, and no `file://`, `.` or inner `..`.
pub fn normalise(path: &str) -> String {
    let path = match path.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') => {
            // Of a web address only the path can match a file.
            let rest = rest.find('/').map_or(rest, |at| &rest[at..]);
            let rest = if scheme == "file" { rest } else { rest.split(['?', '#']).next().unwrap_or(rest) };
            percent_encoding::percent_decode_str(rest).decode_utf8_lossy().replace('\\', "/")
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

pub fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || has_drive(path)
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Replaces the longest of the prefixes that the path starts with.
pub fn apply_map(path: &str, map: &[(String, String)]) -> Option<String> {
    let replace = |(from, to): &(String, String)| {
        let from = normalise(from);
        let rest = path.strip_prefix(from.trim_end_matches('/'))?;
        let at_boundary = if from.is_empty() { !is_absolute(path) } else { rest.is_empty() || rest.starts_with('/') };
        let to = if to.is_empty() { "." } else { to };
        at_boundary.then(|| {
            (from.len(), if rest.is_empty() { to.to_owned() } else { format!("{to}/{}", rest.trim_start_matches('/')) })
        })
    };
    map.iter().filter_map(replace).max_by_key(|&(length, _)| length).map(|(_, path)| path)
}

/// A dependency, a system location or no file at all. Such a path never maps by its suffix.
pub fn is_library(path: &str) -> bool {
    const STARTS: [&str; 17] = [
        "/usr/include/",
        "/usr/lib/",
        "/usr/lib64/",
        "/usr/share/",
        "/usr/local/include/",
        "/usr/local/lib/",
        "/usr/local/go/",
        "/usr/src/debug/",
        "/lib/",
        "/rustc/",
        "/rust/deps/",
        "/nix/store/",
        "/System/",
        "/Library/",
        "node:",
        "php:",
        "<",
    ];
    const WITHIN: [&str; 15] = [
        "/cargo/registry/",
        "/.cargo/registry/",
        "/.cargo/git/",
        "/.rustup/",
        "/site-packages/",
        "/dist-packages/",
        "/node_modules/",
        "/lib/python2.",
        "/lib/python3.",
        "/pkg/mod/",
        "/lib/ruby/",
        "/include/c++/",
        "/Microsoft Visual Studio/",
        "/Windows Kits/",
        ".sdk/usr/",
    ];
    let rooted = format!("/{path}");
    // Go's `-trimpath` spells a dependency as `host/module@v1.2.3/file.go`.
    let is_go_dependency = path.ends_with(".go") && path.contains("@v");
    path == "~"
        || is_go_dependency
        || STARTS.iter().any(|start| path.starts_with(start))
        || WITHIN.iter().any(|part| rooted.contains(part))
}

/// Go's standard library is under GOROOT, or under `-trimpath` has no host in its path. So may a
/// project's own code, so this holds only for a path that fits no file.
pub fn is_go_library(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or("");
    let is_under_root = path.contains("/go/src/") && !path.contains(".com/");
    path.ends_with(".go") && (is_under_root || !first.is_empty() && !first.contains(['.', ':']))
}

/// A path as a packaged glibc records it, such as `./malloc/./malloc/malloc.c`.
pub fn is_glibc_source(path: &str) -> bool {
    const FOLDERS: &str = "csu ctype debug dirent dlfcn elf gmon iconv intl io libio locale login malloc math \
                           misc nptl nss posix resource setjmp signal socket stdio-common stdlib string termios \
                           time wcsmbs wctype";
    let mut parts = path.split('/');
    match (parts.next(), parts.next(), parts.next()) {
        (Some("."), Some(folder), Some("." | "..")) => FOLDERS.split(' ').any(|known| known == folder),
        (first, second, _) => (first, second) == (Some(".."), Some("sysdeps")),
    }
}

/// The kernel, or a library that came with the system. Its names are not looked for in the workspace.
pub fn is_system_module(module: &str) -> bool {
    const STARTS: [&str; 8] = ["/usr/lib", "/lib/", "/lib64/", "/usr/bin/", "/system/", "/System/", "C:/Windows/", "["];
    const NAMES: [&str; 19] = [
        "libc.so",
        "libc-2",
        "libm.so",
        "libm-2",
        "libpthread",
        "libdl",
        "ld-linux",
        "ld-2",
        "ld-musl",
        "libstdc++",
        "libc++",
        "libgcc",
        "libgomp",
        "libiomp",
        "vmlinux",
        "ntdll.dll",
        "kernel32.dll",
        "kernelbase.dll",
        "ucrtbase",
    ];
    let (path, name) = (normalise(module), base_name(module).to_lowercase());
    module != "[Dynamic code]"
        && (STARTS.iter().any(|start| path.starts_with(start)) || NAMES.iter().any(|known| name.starts_with(known)))
}
