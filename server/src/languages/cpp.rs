//! C++, and CUDA once `cuda` has masked what it adds.

use std::ops::{Range, RangeInclusive};

use tree_sitter::Node;

use super::c::C;
use super::cuda;
use super::language::{Inlining, Language, NameMatch, Role, Word, passes_through};
use super::words::bracketed;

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
            "namespace_definition" => Role::Scope,
            "class_specifier" | "struct_specifier" | "union_specifier" => Role::Type,
            "lambda_expression" => Role::Closure,
            _ => return C.role(kind),
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        // A type with no body is only mentioned.
        C.name(node, role)
            .filter(|_| role != Role::Type || node.child_by_field_name("body").is_some())
    }

    /// Device code is in headers of any extension too.
    fn masked(&self, text: &str) -> Option<String> {
        let plain = cuda::masked(text);
        C.masked(plain.as_deref().unwrap_or(text)).or(plain)
    }

    fn inessential(&self, text: &str) -> Vec<Range<usize>> {
        C.inessential(text)
    }

    /// Implicit members are on the line that names their type, and others on their `= default`.
    fn generated_rows(&self, definition: Node) -> Option<RangeInclusive<usize>> {
        let part = if self.role(definition.kind()) == Some(Role::Type) {
            definition.child_by_field_name("name")?
        } else {
            let last = definition.named_children(&mut definition.walk()).last()?;
            (last.kind() == "default_method_clause").then_some(definition)?
        };
        Some(part.start_position().row..=part.end_position().row)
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

    /// A lambda's body is the call operator of a type with no name, which clang calls `$_0` or
    /// `'lambda'(int)`.
    fn respelt(&self, recorded: &str) -> Option<String> {
        let plain = C.respelt(recorded);
        let name = plain.as_deref().unwrap_or(recorded);
        let outer = lambda_start(name).map(|at| format!("{}.{{}}", &name[..at]));
        outer.or(plain)
    }

    fn scope_separator(&self) -> &'static str {
        "::"
    }

    fn closure_word(&self) -> &'static str {
        "lambda"
    }

    /// gcc gives an inlined lambda no other name.
    fn may_name_closure(&self, base: &str) -> bool {
        matches!(base, "operator()" | "_FUN")
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        let is_opened = |scope: &&str| {
            *scope != "std"
                && found
                    .file
                    .lines()
                    .any(|line| line.contains("using namespace") && line.contains(scope))
        };
        found.is_fully_qualified()
            && (found.outer.is_empty() || found.shared > 0 && found.outer.iter().all(is_opened))
    }

    fn is_library(&self, path: &str) -> bool {
        passes_through(path, &["/include/c++/"])
    }
}

/// Where a name goes on into a lambda. One among its template arguments does not count.
fn lambda_start(name: &str) -> Option<usize> {
    const STARTS: [&str; 4] = ["::{lambda", "::$_", "::'lambda", "::<lambda"];
    let mut at = 0;
    while let Some(next) = name[at..].find([':', '<', '(']) {
        at += next;
        let rest = &name[at..];
        if STARTS.iter().any(|start| rest.starts_with(start)) {
            let is_called = ["::operator()", "::_FUN", "::__invoke"];
            // It may also be the return type of another function.
            let lambda = &rest[2..];
            let end = lambda.find(['{', '(', '<', ':']).unwrap_or(0);
            let length = if lambda[end..].starts_with(':') {
                0
            } else {
                bracketed(&lambda[end..])
            };
            let after = &lambda[end + length..];
            return is_called
                .iter()
                .any(|call| after.starts_with(call))
                .then_some(at);
        }
        let is_group =
            !rest.starts_with(':') && !name[..at].trim_end_matches('<').ends_with("operator");
        at += if is_group { bracketed(rest) } else { 1 };
    }
    None
}
