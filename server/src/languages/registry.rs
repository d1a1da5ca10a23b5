//! The list of languages, and what they say together of a recorded path or name.

use std::path::Path;

use super::javascript::JavaScript;
use super::language::{Language, passes_through};
use super::{c, cpp, csharp, fortran, go, java, kotlin, lua, php, python, ruby, rust, swift, zig};

pub(super) static LANGUAGES: &[&dyn Language] = &[
    &c::C,
    &cpp::Cpp,
    &csharp::CSharp,
    &fortran::Fortran,
    &go::Go,
    &java::Java,
    &JavaScript::Plain,
    &JavaScript::TypeScript,
    &JavaScript::Tsx,
    &kotlin::Kotlin,
    &lua::Lua,
    &php::Php,
    &python::Python,
    &ruby::Ruby,
    &rust::Rust,
    &swift::Swift,
    &zig::Zig,
];

/// Where systems keep the libraries of any language. `<` starts what is no file at all.
const SYSTEM_FOLDERS: [&str; 11] = [
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/share/",
    "/usr/local/lib/",
    "/usr/src/debug/",
    "/lib/",
    "/nix/store/",
    "/System/",
    "/Library/",
    "<",
    "[eval]",
];

/// The language of a file, by its extension.
pub fn language_of(path: impl AsRef<Path>) -> Option<&'static dyn Language> {
    let extension = path.as_ref().extension()?.to_str()?;
    let is_its = |language: &&dyn Language| {
        language
            .extensions()
            .iter()
            .any(|known| known.eq_ignore_ascii_case(extension))
    };
    LANGUAGES.iter().copied().find(is_its)
}

/// Whether a normalised path is a dependency, a system location or no file at all.
pub fn is_library(path: &str) -> bool {
    SYSTEM_FOLDERS.iter().any(|start| path.starts_with(start))
        || LANGUAGES.iter().any(|language| language.is_library(path))
}

/// Whether a normalised path is in a project's copy of its dependencies.
pub fn is_vendored(path: &str) -> bool {
    passes_through(path, &["/vendor/"])
}

/// The folder of a standard library, if a normalised path and a function in it give that away.
pub fn standard_library_root<'a>(path: &'a str, function: &str) -> Option<&'a str> {
    LANGUAGES
        .iter()
        .find_map(|language| language.standard_library_root(path, function))
}

/// Whether the call stack of a thread begins with this function, or just before it.
pub fn is_stack_root(function: &str) -> bool {
    LANGUAGES
        .iter()
        .any(|language| language.is_stack_root(function))
}

/// Whether a folder of this name holds some language's packages or caches.
pub fn is_tool_folder(name: &str) -> bool {
    LANGUAGES
        .iter()
        .any(|language| language.tool_folders().contains(&name))
}

/// Whether a normalised path that fits no workspace file is in a standard library.
pub fn may_be_standard_library(path: &str) -> bool {
    LANGUAGES
        .iter()
        .any(|language| language.may_be_standard_library(path))
}

/// Whether a path, as it was recorded, is one of a library that came with the system.
pub fn is_system_source(path: &str) -> bool {
    LANGUAGES
        .iter()
        .any(|language| language.is_system_source(path))
}

/// What the last part of a recorded name may be in the source of any language.
pub fn spellings(base: &str) -> impl Iterator<Item = &str> {
    let undecorated = LANGUAGES
        .iter()
        .filter_map(move |language| language.undecorated(base));
    [base]
        .into_iter()
        .chain(undecorated)
        .filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runtime_and_package_manager_is_library_code() {
        for path in [
            "/usr/include/c++/12/vector",
            "/rustc/abc/library/core/src/ptr.rs",
            "/home/u/.cargo/registry/src/x/lib.rs",
            "example.com/x@v1.2.3/x.go",
            "venv/lib/python3.11/site-packages/x.py",
            "node_modules/x/index.js",
            "node:fs",
            "php:internal",
            "<frozen importlib._bootstrap>",
        ] {
            assert!(is_library(path), "{path}");
        }
        for path in [
            "/home/u/app/lib/a.c",
            "src/my_node_modules/a.js",
            "a@v1/notes.txt",
        ] {
            assert!(!is_library(path), "{path}");
        }
    }

    #[test]
    fn no_two_languages_claim_an_extension() {
        let mut all: Vec<_> = LANGUAGES
            .iter()
            .flat_map(|language| language.extensions())
            .collect();
        all.sort();
        assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "{all:?}");
    }
}
