//! Python.

use super::language::{Language, Role, Word, passes_through};

/// A function starts at its first decorator, as the interpreter has it.
pub struct Python;

impl Language for Python {
    fn extensions(&self) -> &'static [&'static str] {
        &["py", "pyw"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_definition" => Role::Function,
            "class_definition" => Role::Scope,
            "decorated_definition" => Role::Decorated,
            _ => return None,
        })
    }

    fn is_comment(&self, line: &str) -> bool {
        line.starts_with('#')
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["def"])
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        &["site-packages", "__pycache__"]
    }

    fn is_library(&self, path: &str) -> bool {
        // cProfile gives built-in functions the file `~`.
        path == "~"
            || passes_through(
                path,
                &[
                    "/site-packages/",
                    "/dist-packages/",
                    "/lib/python2.",
                    "/lib/python3.",
                ],
            )
    }
}
