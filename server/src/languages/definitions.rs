//! Finds the functions that a file defines.

use std::ops::{ControlFlow, RangeInclusive};
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::language::{Language, Role};
use super::symbol::Symbol;

/// Generated or malformed source can take a parser very long.
const PATIENCE: Duration = Duration::from_secs(10);
/// Scopes that are nested deeper than this are ignored.
const MAX_SCOPES: usize = 64;

/// A function or a macro in a source text.
#[derive(Debug)]
pub struct Definition {
    /// As a profile would have it, without its scopes.
    pub name: String,
    /// Outermost first.
    pub scopes: Vec<String>,
    pub parameters: String,
    /// The line with the name.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    pub bytes: std::ops::Range<usize>,
    pub is_macro: bool,
}

fn parse(language: &dyn Language, text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&language.grammar()).ok()?;
    let deadline = Instant::now() + PATIENCE;
    let mut progress = |_: &_| {
        if Instant::now() < deadline {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(
        &mut read,
        None,
        Some(ParseOptions::new().progress_callback(&mut progress)),
    )
}

/// The definitions of a text, in its order.
pub fn find_definitions(language: &dyn Language, text: &str) -> Vec<Definition> {
    let Some(tree) = parse(language, text) else {
        return Vec::new();
    };
    let mut walk = Walk {
        language,
        text,
        scopes: Vec::new(),
        decorated_from: None,
        found: Vec::new(),
    };
    let mut cursor = tree.walk();
    loop {
        walk.visit(cursor.node());
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return walk.found;
                }
            }
        }
    }
}

/// The state of a walk over a syntax tree, in the order of the text.
struct Walk<'a> {
    language: &'a dyn Language,
    text: &'a str,
    /// Each open scope, with the byte at which it ends.
    scopes: Vec<(String, usize)>,
    /// The first row of the decorators that the next definition has.
    decorated_from: Option<usize>,
    found: Vec<Definition>,
}

impl<'a> Walk<'a> {
    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or("")
    }

    fn visit(&mut self, node: Node) {
        let Some(role) = node
            .is_named()
            .then(|| self.language.role(node.kind()))
            .flatten()
        else {
            return;
        };
        if role == Role::Decorated {
            self.decorated_from = Some(node.start_position().row);
            return;
        }
        let Some(name) = self.language.name(node, role) else {
            return;
        };
        while self
            .scopes
            .pop_if(|(_, end)| *end <= node.start_byte())
            .is_some()
        {}
        let mut symbol = Symbol::parse(
            &self
                .source(name)
                .replace(['\n', '\r'], "")
                .replace(":: ", "::"),
        );
        let first_row = self
            .decorated_from
            .take()
            .unwrap_or(node.start_position().row);
        match role {
            Role::Package => self.scopes.clear(),
            Role::Scope => {}
            _ => {
                let outer = self.scopes.iter().map(|(scope, _)| scope.clone());
                let receiver = self
                    .language
                    .receiver(node)
                    .map(|receiver| Symbol::parse(self.source(receiver)).base);
                let scopes: Vec<_> = outer
                    .chain(receiver)
                    .chain(std::mem::take(&mut symbol.scopes))
                    .collect();
                self.found.push(Definition {
                    name: self.language.recorded_name(&symbol.base, &scopes),
                    scopes,
                    parameters: self
                        .language
                        .parameters(node)
                        .map_or("", |list| self.source(list))
                        .to_owned(),
                    line: self.language.last_part(name).start_position().row as u32 + 1,
                    lines: first_row as u32 + 1..=node.end_position().row as u32 + 1,
                    bytes: node.byte_range(),
                    is_macro: role == Role::Macro,
                });
            }
        }
        let is_scope =
            role != Role::Macro && (role != Role::Function || self.language.nests_functions());
        if is_scope && self.scopes.len() < MAX_SCOPES {
            let end = if role == Role::Package {
                usize::MAX
            } else {
                node.end_byte()
            };
            self.scopes.extend(
                symbol
                    .scopes
                    .into_iter()
                    .chain([symbol.base])
                    .map(|scope| (scope, end)),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::language_of;

    fn check(file: &str, text: &str, wanted: &str) {
        let describe = |found: &Definition| {
            format!(
                "{}:{}",
                [&found.scopes[..], std::slice::from_ref(&found.name)]
                    .concat()
                    .join("."),
                found.line
            )
        };
        assert_eq!(
            find_definitions(language_of(file).unwrap(), text)
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
                .join(" "),
            wanted
        );
    }

    #[test]
    fn each_language_gives_names_scopes_and_the_line_of_the_name() {
        check(
            "a.c",
            "int decl(void);\nstatic char *\nmake(int n)\n{ return 0; }\n",
            "make:3",
        );
        check(
            "a.cc",
            "namespace a::b {\nstruct T { ~T() {}\nbool operator<(T) const { return 1; \
             } };\ntemplate <class X>\nX &U<X>::\nget(int) { }\n}\nint f() {}",
            "a.b.T.~T:2 a.b.T.operator<:3 a.b.U.get:6 f:8",
        );
        check(
            "a.rs",
            "mod m {\nimpl<T> Show for G<T> {\n#[inline]\nfn show(&self) {}\n}\n}\nfn main() {}",
            "m.G.show:4 main:7",
        );
        check(
            "a.go",
            "package main\nfunc (g *Graph[T]) run() {}\nfunc f() {}\n",
            "main.Graph.run:2 main.f:3",
        );
        check(
            "a.py",
            "class A:\n  @cache\n  def total(self):\n    def inner(): pass\n",
            "A.total:3 A.total.inner:4",
        );
        check(
            "a.js",
            "class G {\nconstructor() {}\nrun() {}\n}\nconst f = () => 1, n = 2;\nfunction g() {}",
            "G.G:2 G.run:3 f:5 g:6",
        );
        check("a.ts", "export function f<T>(x: T): T { return x }", "f:1");
        check(
            "a.java",
            "package a.b;\nclass C {\nC() {}\nvoid m() {}\n}",
            "a.b.C.C:3 a.b.C.m:4",
        );
        check(
            "a.php",
            "<?php\nnamespace Shop;\nclass Cart {\nfunction add() {}\n}",
            "Shop.Cart.add:4",
        );
        check(
            "a.rb",
            "module M\nclass C\ndef ok?\nend\ndef self.make\nend\nend\nend\n",
            "M.C.ok?:3 M.C.make:5",
        );
        check(
            "a.f90",
            "module m\ncontains\nsubroutine Step(n)\nend subroutine\nend module\n",
            "step:3",
        );
    }
}
