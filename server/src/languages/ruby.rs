//! Ruby.

use super::language::{Inlining, Language, Role, Word, passes_through};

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
            "block" | "do_block" => Role::Closure,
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

    /// ruby-prof gives the lines of a block to the method that ran it.
    fn inlining(&self) -> Inlining {
        Inlining::WithoutFile
    }

    /// ruby-prof ends a class method in `^`. Others call a block `block (2 levels) in outer`.
    fn respelt(&self, recorded: &str) -> Option<String> {
        let block = recorded
            .strip_prefix("block ")
            .and_then(|rest| rest.split_once("in "));
        let method = recorded.strip_suffix('^');
        let method = method.filter(|name| name.ends_with(|last: char| last != ':' && last != '#'));
        let nested = |(levels, outer): (&str, &str)| {
            format!(
                "{outer}{}",
                if levels.is_empty() { ".{}" } else { ".{}.{}" }
            )
        };
        block.map(nested).or(method.map(str::to_owned))
    }

    fn closure_word(&self) -> &'static str {
        "block"
    }

    fn is_top_level(&self, recorded: &str, _start: (u32, u64)) -> bool {
        [
            "<main>",
            "<top (required)>",
            "<class:",
            "<module:",
            "[global]",
        ]
        .iter()
        .any(|start| recorded.starts_with(start))
    }

    fn top_level_type(&self) -> Option<&'static str> {
        Some("Object")
    }

    fn is_library(&self, path: &str) -> bool {
        passes_through(path, &["/lib/ruby/", "/lib/gems/", "/.gem/"])
    }
}
