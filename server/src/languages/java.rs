//! Java.

use tree_sitter::Node;

use super::language::{Language, Namesake, Role, Word};

/// A recorded name has its package and its class.
pub struct Java;

impl Language for Java {
    fn extensions(&self) -> &'static [&'static str] {
        &["java"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_java::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "method_declaration" | "constructor_declaration" => Role::Function,
            "package_declaration" => Role::Package,
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration" => Role::Scope,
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
        word.starts_signature()
    }

    /// perf gets the names of compiled methods from a map file.
    fn is_compiled(&self) -> bool {
        true
    }

    /// Flame graph tools mark how a frame was compiled, as in `_[j]`.
    fn clone_marks(&self) -> &'static [&'static str] {
        &["_["]
    }

    fn nested_type_mark(&self) -> Option<char> {
        Some('$')
    }

    fn accounts_for(&self, namesake: &Namesake) -> bool {
        namesake.shared > 0 && namesake.outer.is_empty()
    }
}
