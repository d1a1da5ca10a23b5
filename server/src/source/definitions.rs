//! Finds the functions that a file defines.

use std::ops::{ControlFlow, RangeInclusive};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::languages::{Language, Role};
use crate::model::symbol::Symbol;

/// Generated or malformed source can take a parser very long.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_SCOPES: usize = 64;

#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub scopes: Vec<String>,
    pub parameters: String,
    /// The line with the name.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    pub bytes: std::ops::Range<usize>,
    pub is_macro: bool,
}

fn parse(language: Language, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).ok()?;
    let deadline = Instant::now() + PATIENCE;
    let mut progress =
        |_: &_| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)))
}

pub fn find(language: Language, text: &str) -> Vec<Definition> {
    let Some(tree) = parse(language, text) else { return Vec::new() };
    let source = |node: Node| text.get(node.byte_range()).unwrap_or("");
    let (mut found, mut cursor) = (Vec::new(), tree.walk());
    // Each open scope with the byte at which it ends.
    let mut scopes: Vec<(String, usize)> = Vec::new();
    let mut decorated_from = None;
    loop {
        let node = cursor.node();
        let role = node.is_named().then(|| language.role(node.kind())).flatten();
        if node.kind() == "decorated_definition" {
            decorated_from = Some(node.start_position().row);
        }
        if let Some((role, name)) = role.and_then(|role| Some((role, name_of(node, role, language)?))) {
            while scopes.pop_if(|(_, end)| *end <= node.start_byte()).is_some() {}
            let mut symbol = Symbol::parse(&source(name).replace(['\n', '\r'], "").replace(":: ", "::"));
            let first_row = decorated_from.take().unwrap_or(node.start_position().row);
            if role == Role::Package {
                scopes.clear();
            } else if role != Role::Scope {
                let receiver = node
                    .child_by_field_name("receiver")
                    .and_then(|receiver| receiver.named_child(0)?.child_by_field_name("type"));
                let outer = scopes
                    .iter()
                    .map(|(scope, _)| scope.clone())
                    .chain(receiver.map(|receiver| Symbol::parse(source(receiver)).base));
                let scopes: Vec<_> = outer.chain(std::mem::take(&mut symbol.scopes)).collect();
                let name_text = match (language, symbol.base.as_str(), scopes.last()) {
                    (_, "constructor", Some(class)) if language.is_javascript() => class.clone(),
                    (Language::Fortran, name, _) => name.to_lowercase(),
                    _ => symbol.base.clone(),
                };
                found.push(Definition {
                    name: name_text,
                    scopes,
                    parameters: declarators(node)
                        .find_map(|part| part.child_by_field_name("parameters"))
                        .map_or("", source)
                        .to_owned(),
                    line: declarators(name).last().unwrap_or(name).start_position().row as u32 + 1,
                    lines: first_row as u32 + 1..=node.end_position().row as u32 + 1,
                    bytes: node.byte_range(),
                    is_macro: role == Role::Macro,
                });
            }
            // C has no nested functions: one that seems to be is a parser's recovery from a macro.
            let is_c_function = role == Role::Function && matches!(language, Language::C | Language::Cpp);
            if role != Role::Macro && !is_c_function && scopes.len() < MAX_SCOPES {
                let end = if role == Role::Package { usize::MAX } else { node.end_byte() };
                scopes.extend(symbol.scopes.into_iter().chain([symbol.base]).map(|scope| (scope, end)));
            }
        }
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return found;
                }
            }
        }
    }
}

/// A node, then the declarators inside it, down to the name.
fn declarators(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), |node| match node.kind() {
        "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => node.named_child(0),
        "qualified_identifier" => node.child_by_field_name("name"),
        "operator_cast" => None,
        _ => node.child_by_field_name("declarator"),
    })
}

fn name_of(node: Node, role: Role, language: Language) -> Option<Node> {
    let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
    match (role, language) {
        (Role::Function, Language::C | Language::Cpp) => {
            declarators(node).find(|part| {
                part.kind() == "function_declarator"
                    || part.kind().ends_with("operator_cast")
                    || part.kind() == "qualified_identifier"
            })?;
            declarators(node).skip(1).find(|part| !part.kind().ends_with("declarator"))
        }
        (Role::Function, Language::Fortran) => {
            node.named_child(0).and_then(|statement| statement.child_by_field_name("name").or(statement.named_child(0)))
        }
        (Role::Function, Language::Java | Language::Php) => field(&["body"]).and(field(&["name"])),
        (Role::Binding, _) => {
            field(&["value", "right"]).filter(|value| {
                matches!(value.kind(), "arrow_function" | "function_expression")
                    && value.child_by_field_name("name").is_none()
            })?;
            field(&["name", "key", "left", "property"])
        }
        (Role::Package, _) => field(&["name"]).or(node.named_child(0)),
        (_, Language::Rust) => field(&["name", "type"]),
        _ => field(&["name"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(language: Language, text: &str, wanted: &str) {
        let describe = |found: &Definition| {
            format!("{}:{}", [&found.scopes[..], std::slice::from_ref(&found.name)].concat().join("."), found.line)
        };
        assert_eq!(find(language, text).iter().map(describe).collect::<Vec<_>>().join(" "), wanted);
    }

    #[test]
    fn each_language_gives_names_scopes_and_the_line_of_the_name() {
        check(Language::C, "int decl(void);\nstatic char *\nmake(int n)\n{ return 0; }\n", "make:3");
        check(
            Language::Cpp,
            "namespace a::b {\nstruct T { ~T() {}\nbool operator<(T) const { return 1; } };\ntemplate <class X>\nX &U<X>::\nget(int) { }\n}\nint f() {}",
            "a.b.T.~T:2 a.b.T.operator<:3 a.b.U.get:6 f:8",
        );
        check(
            Language::Rust,
            "mod m {\nimpl<T> Show for G<T> {\n#[inline]\nfn show(&self) {}\n}\n}\nfn main() {}",
            "m.G.show:4 main:7",
        );
        check(Language::Go, "package main\nfunc (g *Graph[T]) run() {}\nfunc f() {}\n", "main.Graph.run:2 main.f:3");
        check(
            Language::Python,
            "class A:\n  @cache\n  def total(self):\n    def inner(): pass\n",
            "A.total:3 A.total.inner:4",
        );
        check(
            Language::JavaScript,
            "class G {\nconstructor() {}\nrun() {}\n}\nconst f = () => 1, n = 2;\nfunction g() {}",
            "G.G:2 G.run:3 f:5 g:6",
        );
        check(Language::TypeScript, "export function f<T>(x: T): T { return x }", "f:1");
        check(Language::Java, "package a.b;\nclass C {\nC() {}\nvoid m() {}\n}", "a.b.C.C:3 a.b.C.m:4");
        check(Language::Php, "<?php\nnamespace Shop;\nclass Cart {\nfunction add() {}\n}", "Shop.Cart.add:4");
        check(
            Language::Ruby,
            "module M\nclass C\ndef ok?\nend\ndef self.make\nend\nend\nend\n",
            "M.C.ok?:3 M.C.make:5",
        );
        check(Language::Fortran, "module m\ncontains\nsubroutine Step(n)\nend subroutine\nend module\n", "step:3");
    }
}
