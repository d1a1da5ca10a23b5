//! PHP, as Xdebug records it.

use tree_sitter::Node;

use super::language::{Language, Role, Word};

/// A recorded name is `Namespace\Class->method`.
pub struct Php;

impl Language for Php {
    fn extensions(&self) -> &'static [&'static str] {
        &["php"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_php::LANGUAGE_PHP.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_definition" | "method_declaration" => Role::Function,
            "anonymous_function" | "arrow_function" => Role::Closure,
            "namespace_definition" => Role::Package,
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "trait_declaration" => Role::Scope,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        match role {
            // An abstract method has no code to cost anything.
            Role::Function => node
                .child_by_field_name("body")
                .and(node.child_by_field_name("name")),
            Role::Package => node.child_by_field_name("name").or(node.named_child(0)),
            _ => node.child_by_field_name("name"),
        }
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["function"])
    }

    /// A file's top-level code is named after what loaded it.
    fn is_top_level(&self, recorded: &str, _start: (u32, u64)) -> bool {
        let loader = recorded
            .split_once("::")
            .map(|(word, _)| word.trim_end_matches("_once"));
        recorded == "{main}" || matches!(loader, Some("require" | "include"))
    }

    fn respelt(&self, recorded: &str) -> Option<String> {
        self.is_top_level(recorded, (0, 0)).then(|| "{}".to_owned())
    }

    fn is_library(&self, path: &str) -> bool {
        path.starts_with("php:")
    }
}
