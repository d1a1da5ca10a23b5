//! Which binaries came with the operating system.

use super::paths::{base_name, normalise};

/// The kernel, Python, or a library that came with the system. Its names are not the workspace's.
pub fn is_system_module(module: &str) -> bool {
    const STARTS: [&str; 8] = [
        "/usr/lib",
        "/lib/",
        "/lib64/",
        "/usr/bin/",
        "/system/",
        "/System/",
        "C:/Windows/",
        "[",
    ];
    const NAMES: [&str; 21] = [
        "libc",
        "libm",
        "libpthread",
        "libdl",
        "ld",
        "ld-linux",
        "ld-musl",
        "libstdc++",
        "libc++",
        "libc++abi",
        "libgcc_s",
        "libgomp",
        "libiomp5",
        "libiomp5md",
        "python3",
        "libpython3",
        "vmlinux",
        "ntdll",
        "kernel32",
        "kernelbase",
        "ucrtbase",
    ];
    let (path, name) = (normalise(module), base_name(module).to_lowercase());
    // A version or, for the loader, an architecture may follow the name.
    let is_called = |known: &str| {
        name.strip_prefix(known)
            .is_some_and(|rest| match rest.strip_prefix('-') {
                Some(version) => version.starts_with(char::is_numeric) || known.starts_with("ld-"),
                None => rest.starts_with('.') || known == "vmlinux",
            })
    };
    module != "[Dynamic code]"
        && (STARTS.iter().any(|start| path.starts_with(start))
            // `perf inject --jit` writes one for each piece of a runtime.
            || name.starts_with("jitted-")
            || NAMES.iter().any(|known| is_called(known)))
}
