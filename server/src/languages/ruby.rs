//! Ruby.

use super::language::{Language, Role, Word, passes_through};

/// A recorded name is `Module::Class#method`.
pub struct Ruby;

impl Language for Ruby {
    fn extensions(&self) -> &'static [&'static str] {
        &["rb"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_ruby::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "method" | "singleton_method" => Role::Function,
            "class" | "module" => Role::Scope,
            _ => return None,
        })
    }

    fn is_comment(&self, line: &str) -> bool {
        line.starts_with('#')
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["def"])
    }

    fn top_level_type(&self) -> Option<&'static str> {
        Some("Object")
    }

    fn is_library(&self, path: &str) -> bool {
        passes_through(path, &["/lib/ruby/"])
    }
}
