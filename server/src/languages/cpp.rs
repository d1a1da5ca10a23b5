//! C++ and CUDA.

use tree_sitter::Node;

use super::c::C;
use super::language::{Inlining, Language, Namesake, Role, Word, passes_through};

/// Its declarators are C's.
pub struct Cpp;

impl Language for Cpp {
    fn extensions(&self) -> &'static [&'static str] {
        &[
            "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "cu", "cuh",
        ]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_cpp::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "namespace_definition" | "class_specifier" | "struct_specifier" | "union_specifier" => {
                Role::Scope
            }
            _ => return C.role(kind),
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        C.name(node, role)
    }

    fn last_part<'t>(&self, name: Node<'t>) -> Node<'t> {
        C.last_part(name)
    }

    fn parameters<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        C.parameters(function)
    }

    fn nests_functions(&self) -> bool {
        C.nests_functions()
    }

    fn may_define(&self, word: &Word) -> bool {
        word.text == "operator" || word.starts_signature()
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Implicit { at_entry: false }
    }

    /// A lambda's body is the call operator of a type with no name, which clang calls `$_0`.
    fn is_made_up(&self, _name: &str, scopes: &[String], base: &str) -> bool {
        base == "operator()"
            && scopes
                .last()
                .is_some_and(|scope| scope.is_empty() || scope.starts_with("$_"))
    }

    fn accounts_for(&self, namesake: &Namesake) -> bool {
        let is_opened = |scope: &&str| {
            *scope != "std"
                && namesake
                    .file
                    .lines()
                    .any(|line| line.contains("using namespace") && line.contains(scope))
        };
        namesake.is_fully_qualified()
            && (namesake.outer.is_empty()
                || namesake.shared > 0 && namesake.outer.iter().all(is_opened))
    }

    fn is_library(&self, path: &str) -> bool {
        passes_through(path, &["/include/c++/"])
    }
}
