//! Rust, as Cargo lays it out.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::c::C;
use super::language::{Inlining, Language, NameMatch, Role, Word, passes_through};
use super::runnables::{self, Runnable, SourceFile};

/// A recorded name starts with its crate, then the modules that its path spells.
pub struct Rust;

impl Language for Rust {
    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_item" => Role::Function,
            "closure_expression" | "async_block" => Role::Closure,
            "macro_definition" => Role::Macro,
            "struct_item" | "enum_item" | "union_item" => Role::Type,
            "impl_item" | "trait_item" | "mod_item" => Role::Scope,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, _role: Role) -> Option<Node<'t>> {
        node.child_by_field_name("name")
            .or(node.child_by_field_name("type"))
    }

    fn is_async(&self, function: Node) -> bool {
        let mut cursor = function.walk();
        let modifiers = function
            .children(&mut cursor)
            .find(|part| part.kind() == "function_modifiers");
        modifiers.is_some_and(|all| {
            all.children(&mut all.walk())
                .any(|one| one.kind() == "async")
        })
    }

    /// A derived method is on its `#[derive]`, and on the fields.
    fn generated_rows(&self, definition: Node) -> Option<RangeInclusive<usize>> {
        (self.role(definition.kind()) == Some(Role::Type)).then_some(())?;
        let above = std::iter::successors(definition.prev_sibling(), Node::prev_sibling);
        let attributes =
            above.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
        let first = attributes.last().unwrap_or(definition);
        Some(first.start_position().row..=definition.end_position().row)
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["fn"])
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Implicit { at_entry: true }
    }

    fn respelt(&self, recorded: &str) -> Option<String> {
        C.respelt(recorded)
    }

    fn scope_separator(&self) -> &'static str {
        "::"
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        let is_unmangled = || {
            found
                .source
                .lines()
                .next()
                .is_some_and(|line| line.contains("extern"))
        };
        match found.outer {
            [] => found.shared > 0 || found.depth == 0 && is_unmangled(),
            [krate, modules @ ..] => {
                modules.iter().all(|module| found.is_in_path(module))
                    && (found.is_in_path(krate) || is_crate_of(krate, found))
            }
        }
    }

    fn is_named_by_manifest(&self, path: &str) -> bool {
        path.ends_with("main.rs") || path.ends_with("lib.rs")
    }

    fn runnables(&self) -> Option<fn(&SourceFile) -> Vec<Runnable>> {
        Some(runnables::cargo::find)
    }

    fn is_library(&self, path: &str) -> bool {
        ["/rustc/", "/rust/deps/"]
            .iter()
            .any(|start| path.starts_with(start))
            || starts_with_a_release(path)
            || passes_through(
                path,
                &[
                    "/cargo/registry/",
                    "/.cargo/registry/",
                    "/.cargo/git/",
                    "/registry/src/index.crates.io-",
                    "/.rustup/",
                ],
            )
    }
}

/// The `dhat` crate cuts a dependency's path to `name-1.2.3/src/lib.rs`.
fn starts_with_a_release(path: &str) -> bool {
    let folder = path.split_once('/').filter(|_| path.ends_with(".rs"));
    let version = folder.and_then(|(folder, _)| folder.rsplit_once('-'));
    version.is_some_and(|(_, version)| {
        version
            .split('.')
            .map(|part| part.parse::<u32>().is_ok())
            .eq([true; 3])
    })
}

fn is_crate_of(name: &str, found: &NameMatch) -> bool {
    let names_it = |line: &str| {
        line.starts_with("name") && line.replace('-', "_").contains(&format!("\"{name}\""))
    };
    match (found.manifest)("Cargo.toml") {
        Some(manifest) => manifest.lines().any(names_it),
        None => !["std", "core", "alloc"].contains(&name),
    }
}
