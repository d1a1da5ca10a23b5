//! Fortran, as gfortran compiles it.

use tree_sitter::Node;

use super::c::C;
use super::language::{Inlining, Language, NameMatch, Role, Word};

/// Its names have no letter case, and the compiler decorates them.
pub struct Fortran;

impl Language for Fortran {
    fn extensions(&self) -> &'static [&'static str] {
        &["f", "f90", "f95", "f03", "f08"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_fortran::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        matches!(kind, "function" | "subroutine" | "program").then_some(Role::Function)
    }

    fn name<'t>(&self, node: Node<'t>, _role: Role) -> Option<Node<'t>> {
        let statement = node.named_child(0)?;
        statement
            .child_by_field_name("name")
            .or(statement.named_child(0))
    }

    fn ignores_case(&self) -> bool {
        true
    }

    fn is_comment(&self, line: &str) -> bool {
        line.starts_with('!')
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["function", "subroutine", "program"])
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Named
    }

    fn recorded_name(&self, name: &str, _scopes: &[String]) -> String {
        name.to_lowercase()
    }

    /// gfortran writes `name_` and `__module_MOD_name`.
    fn undecorated<'a>(&self, recorded: &'a str) -> Option<&'a str> {
        let in_module = recorded.rsplit_once("_MOD_").map(|(_, name)| name);
        in_module.or(recorded
            .strip_suffix('_')
            .filter(|name| !name.ends_with('_')))
    }

    fn respelt(&self, recorded: &str) -> Option<String> {
        C.respelt(recorded)
    }

    fn accounts_for(&self, _found: &NameMatch) -> bool {
        true
    }
}
