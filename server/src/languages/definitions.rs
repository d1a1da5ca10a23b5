//! Finds the functions that a file defines.

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tree_sitter::{Node, ParseOptions, Parser, Tree};

use super::abridged::Abridged;
use super::language::{Language, Role, UNNAMED_TYPE, text_of};
use super::symbol::Symbol;

/// Generated or malformed source can take a parser very long.
const PATIENCE: Duration = Duration::from_secs(10);
/// Scopes that are nested deeper than this are ignored.
const MAX_SCOPES: usize = 64;

/// What a definition defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    /// A function whose body is recorded as a closure inside it.
    AsyncFunction,
    /// Its name is empty.
    Closure,
    Type,
    Macro,
}

impl Kind {
    /// Whether it is a function that has a name.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::AsyncFunction)
    }

    /// Whether it is called, with or without a name.
    pub fn is_callable(self) -> bool {
        self.is_function() || self == Self::Closure
    }

    /// Whether its code may be recorded with no name of its own.
    pub fn runs_as_closure(self) -> bool {
        matches!(self, Self::Closure | Self::AsyncFunction)
    }
}

/// A function, a closure, a type or a macro in a source text.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub kind: Kind,
    /// As a profile would have it, without its scopes.
    pub name: String,
    /// Outermost first. Those of a type end with itself, as those of its constructor do.
    pub scopes: Vec<String>,
    pub parameters: String,
    /// The line with the name.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    /// The line on which its body opens. The signature ends there.
    pub body_line: u32,
    pub bytes: std::ops::Range<usize>,
    /// The index of the definition that holds it.
    pub parent: Option<usize>,
    /// Its lines that stand for code which the compiler wrote.
    pub generated: Option<RangeInclusive<u32>>,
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
    find_in_time(language, text).unwrap_or_default()
}

/// As `find_definitions`, but `None` if the parser ran out of time.
pub fn find_in_time(language: &dyn Language, text: &str) -> Option<Vec<Definition>> {
    let text = with_line_feeds(text);
    let text = language.masked(&text).map_or(text, Cow::Owned);
    let left_out = language.inessential(&text);
    if !left_out.is_empty() {
        let abridged = Abridged::new(&text, left_out);
        let tree = parse(language, &abridged.text)?;
        // How the parser recovers from a grave error depends on all the text around it.
        if !has_stray_brace(&tree, &abridged.text) {
            let mut found = walk(language, &tree, &abridged.text);
            for Definition { bytes, .. } in &mut found {
                *bytes = abridged.original(bytes.start)..abridged.original(bytes.end);
            }
            return Some(found);
        }
    }
    Some(walk(language, &parse(language, &text)?, &text))
}

/// The parser ends a line only at a line feed, so a carriage return that stands alone becomes one.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut changed = Cow::Borrowed(text);
    for (at, _) in text.match_indices('\r') {
        if !text[at..].starts_with("\r\n") {
            changed.to_mut().replace_range(at..=at, "\n");
        }
    }
    changed
}

/// Whether the parser has skipped a brace, or made one up.
fn has_stray_brace(tree: &Tree, text: &str) -> bool {
    let mut is_found = false;
    visit_nodes(tree, |node| {
        is_found |= node.is_missing() && node.kind() == "}"
            || node.is_error() && text_of(node, text).contains(['{', '}']);
        node.has_error() && !is_found
    });
    is_found
}

/// Visits nodes in the order of the text, and the children of those for which `visit` says so.
fn visit_nodes(tree: &Tree, mut visit: impl FnMut(Node) -> bool) {
    let mut cursor = tree.walk();
    loop {
        if !(visit(cursor.node()) && cursor.goto_first_child()) {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

fn walk(language: &dyn Language, tree: &Tree, text: &str) -> Vec<Definition> {
    let mut walk = Walk {
        language,
        text,
        scopes: Vec::new(),
        open: Vec::new(),
        decorated_from: None,
        found: Vec::new(),
    };
    visit_nodes(tree, |node| {
        walk.visit(node);
        true
    });
    walk.found
}

/// The state of a walk over a syntax tree, in the order of the text.
struct Walk<'a> {
    language: &'a dyn Language,
    text: &'a str,
    /// Each open scope, with the byte at which it ends.
    scopes: Vec<(String, usize)>,
    /// The definitions that hold the current node, outermost first.
    open: Vec<(usize, Role)>,
    /// The first row of the decorators that the next definition has.
    decorated_from: Option<usize>,
    found: Vec<Definition>,
}

fn line_of(row: usize) -> u32 {
    row as u32 + 1
}

impl<'a> Walk<'a> {
    fn source(&self, node: Node) -> &'a str {
        text_of(node, self.text)
    }

    fn visit(&mut self, node: Node) {
        let role = node.is_named().then(|| self.language.role(node.kind()));
        let Some(role) = role.flatten() else {
            return;
        };
        let start = node.start_byte();
        while self.scopes.pop_if(|(_, end)| *end <= start).is_some() {}
        let is_closed = |&mut (index, _): &mut (usize, Role)| self.found[index].bytes.end <= start;
        while self.open.pop_if(is_closed).is_some() {}
        let name = || self.language.name(node, role);
        match role {
            Role::Decorated => self.decorated_from = Some(node.start_position().row),
            Role::UnnamedType => {
                if let Some(body) = name() {
                    self.open_scopes([UNNAMED_TYPE.to_owned()], body.end_byte());
                }
            }
            Role::Closure => self.add_closure(node),
            _ => match name() {
                Some(name) => self.visit_named(node, role, name),
                None if role == Role::Expression => self.add_closure(node),
                None => {}
            },
        }
    }

    fn visit_named(&mut self, node: Node, role: Role, name: Node) {
        let mut declared = self.language.declared(node, name, self.text);
        let parameters = declared.as_mut().and_then(|parts| parts.parameters.take());
        let as_written = || {
            let spelling = self.source(name).replace(['\n', '\r'], "");
            Symbol::split(&spelling.replace(":: ", "::"))
        };
        let Symbol { scopes, base, .. } = declared.map_or_else(as_written, Symbol::from_parts);
        let kind = match role {
            Role::Function if self.language.is_async(node) => Some(Kind::AsyncFunction),
            Role::Function | Role::Binding | Role::Expression => Some(Kind::Function),
            Role::Macro => Some(Kind::Macro),
            Role::Type => Some(Kind::Type),
            _ => None,
        };
        if let Some(kind) = kind {
            let mut definition = self.definition(node, kind);
            let receiver = self.language.receiver(node);
            let receiver = receiver.map(|receiver| Symbol::split(self.source(receiver)).base);
            let itself = (kind == Kind::Type).then(|| base.clone());
            let inner = receiver.into_iter().chain(scopes.clone()).chain(itself);
            definition.scopes.extend(inner);
            definition.name = self.language.recorded_name(&base, &definition.scopes);
            definition.line = line_of(self.language.last_part(name).start_position().row);
            if let Some(parameters) = parameters {
                definition.parameters = format!("({parameters})");
            }
            self.add(definition, role);
        }
        let names = scopes.into_iter().chain([base]);
        match role {
            Role::Macro => {}
            Role::Function | Role::Expression if !self.language.nests_functions() => {}
            Role::Package => {
                self.scopes.clear();
                self.open_scopes(names, usize::MAX);
            }
            _ => self.open_scopes(names, node.end_byte()),
        }
    }

    fn open_scopes(&mut self, names: impl IntoIterator<Item = String>, end: usize) {
        if self.scopes.len() < MAX_SCOPES {
            self.scopes
                .extend(names.into_iter().map(|name| (name, end)));
        }
    }

    fn add_closure(&mut self, node: Node) {
        // In `const f = () => 1` the closure is the function that was just found.
        let is_bound = self.open.last().is_some_and(|&(index, role)| {
            role == Role::Binding
                && index + 1 == self.found.len()
                && node
                    .parent()
                    .is_some_and(|parent| parent.byte_range() == self.found[index].bytes)
        });
        if !is_bound && self.open.len() < MAX_SCOPES {
            let definition = self.definition(node, Kind::Closure);
            self.add(definition, Role::Closure);
        }
    }

    /// A definition with no name yet.
    fn definition(&mut self, node: Node, kind: Kind) -> Definition {
        let row = node.start_position().row;
        let decorated_from = self.decorated_from.take_if(|_| kind != Kind::Closure);
        let body = node.child_by_field_name("body");
        let parameters = self.language.parameters(node);
        let generated = self.language.generated_rows(node);
        let last = self.language.last_node(node);
        Definition {
            kind,
            name: String::new(),
            scopes: self.scopes.iter().map(|(name, _)| name.clone()).collect(),
            parameters: parameters.map_or("", |list| self.source(list)).to_owned(),
            line: line_of(row),
            lines: line_of(decorated_from.unwrap_or(row))..=line_of(last.end_position().row),
            body_line: line_of(body.map_or(row, |body| body.start_position().row)),
            bytes: node.start_byte()..last.end_byte(),
            parent: self.open.last().map(|&(index, _)| index),
            generated: generated.map(|rows| line_of(*rows.start())..=line_of(*rows.end())),
        }
    }

    fn add(&mut self, definition: Definition, role: Role) {
        self.open.push((self.found.len(), role));
        self.found.push(definition);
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
                .filter(|found| found.kind.is_function())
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

    fn check_closures(file: &str, text: &str, wanted: &[u32]) {
        let found = find_definitions(language_of(file).unwrap(), text);
        let closures = found.iter().filter(|found| found.kind == Kind::Closure);
        assert_eq!(
            closures.map(|found| found.line).collect::<Vec<_>>(),
            wanted,
            "{file}"
        );
    }

    #[test]
    fn each_language_gives_its_closures() {
        check_closures("a.cc", "void f() {\n  g([](int x) { return x; });\n}", &[2]);
        check_closures("a.rs", "fn f() {\n  g(|x| x);\n  h(async {});\n}", &[2, 3]);
        check_closures("a.go", "package a\nfunc f() {\n  go func() {}()\n}", &[3]);
        check_closures("a.py", "f(lambda x: x)\ny = [x for x in z]\n", &[1, 2]);
        check_closures(
            "a.js",
            "const f = () => 1;\ng(() => 2);\nh(function () {});",
            &[2, 3],
        );
        check_closures("a.java", "class A { void f() {\n  g(x -> x);\n} }", &[2]);
        check_closures(
            "a.php",
            "<?php\nf(function () {});\ng(fn($x) => $x);",
            &[2, 3],
        );
        check_closures("a.rb", "3.times { 1 }\n3.times do\nend\n", &[1, 2]);
    }

    #[test]
    fn an_abridged_text_has_the_definitions_of_the_whole_one() {
        let cpp = language_of("a.cc").unwrap();
        let sound = "// é\nstruct T {\n  T *get(U) {\n    return 0;\n  };\n};\n/* f */ int f(int /*n*/) {\n  \
            if (x) { g(); }\n  auto h = [](int) { return 1; };\n}\n#define M 1 // m\n";
        for text in [sound, &format!("}} namespace n {{ {sound}")] {
            let whole = walk(cpp, &parse(cpp, text).unwrap(), text);
            assert_eq!(whole.len(), 5);
            assert_eq!(find_definitions(cpp, text), whole);
        }
    }

    #[test]
    fn abridged_go_has_the_definitions_of_the_whole_text() {
        let go = language_of("a.go").unwrap();
        let text = "package p\nvar t = []T{{`}\n`, '}'}}\n// func {\nfunc a(x struct{ n int }) {\n\tif x.n > 0 {\n\t\t\
            g(\"func }\") /* } */\n\t}\n}\nfunc (T) b() {\n\tfor {\n\t\tg()\n\t}\n\tgo func() { g() }()\n}\n";
        let whole = walk(go, &parse(go, text).unwrap(), text);
        assert_eq!((whole.len(), go.inessential(text).len()), (3, 4));
        assert_eq!(find_definitions(go, text), whole);
    }

    #[test]
    fn a_line_may_end_in_a_carriage_return_alone() {
        check("a.c", "// f\rint f() {}\r\n\rint g() {}\r", "f:2 g:4");
    }

    #[test]
    fn macros_and_conditionals_hide_no_function() {
        check(
            "a.hpp",
            "LIB_NAMESPACE_BEGIN\nclass LIB_API T {\nLIB_PRIVATE_UNLESS_TESTED:\nvoid a() {}\n\
             template <class X>\nLIB_NON_NULL(1, 2)\nLIB_RETURNS_NON_NULL\nchar *b(X x) {}\n};\n\
             LIB_NAMESPACE_END\n",
            "T.a:4 T.b:8",
        );
        check(
            "a.c",
            "int f(int x) {\n#if A\n  if (x) {\n#else\n  if (!x) {\n#endif\n  }\n}\n\
             UINT_PTR\ng(void)\n{}\n",
            "f:1 g:10",
        );
        check(
            "a.hpp",
            "LIB_NAMESPACE_START\n{\nstruct LIB_API T {\nvoid a() {}\nvoid b() {}\n};\n}\n\
             LIB_NAMESPACE_END;\n",
            "T.a:4 T.b:5",
        );
        check(
            "a.cpp",
            "int f(int x) {\n  if LIB_LIKELY(x) {\n    return 1;\n  } else if LIB_RARE(!x) {\n\
             return 2;\n  }\n}\nint g() {}\n",
            "f:1 g:8",
        );
        check(
            "a.c",
            "int f(int x) {\n  if (x) {\n  }\n#if A\n  else if (!x) {\n  }\n#endif\n  else {\n  }\n}\n\
             struct LIB_STATE g(void) {}\n",
            "f:1 g:11",
        );
        check(
            "a.hpp",
            "struct T {\ntemplate <class X,\n#if A\nclass Y,\n#endif\nclass Z>\n#if B\nconstexpr\n#endif\n\
             int a() { return 1; }\n#define M(x) \\\n  /* c */ \\\n  int x() { \\\n  }\nvoid b() {}\n};\n",
            "T.a:10 T.b:15",
        );
    }
}
