//! Java.

use tree_sitter::Node;

use super::language::{Language, NameMatch, Role, UNNAMED_TYPE, Word};
use super::words::is_number;

/// What we call a class's static initialiser, after the word that starts one.
const STATIC: &str = "static";

/// The letters of a descriptor.
const PRIMITIVES: [(&str, &str); 8] = [
    ("Z", "boolean"),
    ("B", "byte"),
    ("C", "char"),
    ("S", "short"),
    ("I", "int"),
    ("J", "long"),
    ("F", "float"),
    ("D", "double"),
];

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
            "method_declaration"
            | "constructor_declaration"
            | "compact_constructor_declaration"
            | "static_initializer" => Role::Function,
            "lambda_expression" => Role::Closure,
            "package_declaration" => Role::Package,
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration" => Role::Type,
            "object_creation_expression" | "enum_constant" => Role::UnnamedType,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        match role {
            Role::Function if node.kind() == "static_initializer" => node.child(0),
            // An abstract method has no code to cost anything.
            Role::Function => node
                .child_by_field_name("body")
                .and(node.child_by_field_name("name")),
            Role::Package => node.child_by_field_name("name").or(node.named_child(0)),
            Role::UnnamedType => {
                let last = node.named_children(&mut node.walk()).last();
                last.filter(|last| last.kind() == "class_body")
            }
            _ => node.child_by_field_name("name"),
        }
    }

    /// A local class is named after the class around it, not after the method.
    fn nests_functions(&self) -> bool {
        false
    }

    fn may_define(&self, word: &Word) -> bool {
        word.text == STATIC || word.starts_signature() || word.follows(&["class", "enum", "record"])
    }

    /// perf gets the names of compiled methods from a map file.
    fn is_compiled(&self) -> bool {
        true
    }

    fn respelt(&self, recorded: &str) -> Option<String> {
        let (class, method, signature) = split_frame(recorded)?;
        let scopes = class
            .split('$')
            .map(|part| match part.trim_start_matches(char::is_numeric) {
                "" if is_number(part) => UNNAMED_TYPE,
                local => local,
            });
        let class = scopes.collect::<Vec<_>>().join(".");
        let method = match method
            .strip_prefix("lambda$")
            .and_then(|rest| rest.rsplit_once('$'))
        {
            Some(("new", _)) => "<init>.{}".to_owned(),
            Some((outer, _)) => format!("{outer}.{{}}"),
            None if method == "<clinit>" => STATIC.to_owned(),
            None => format!(
                "{method}{}",
                parameters(signature).as_deref().unwrap_or(signature)
            ),
        };
        let respelt = format!("{class}.{method}");
        (respelt.replace("::", ".") != recorded.replace("::", ".")).then_some(respelt)
    }

    fn has_bridges(&self) -> bool {
        true
    }

    fn closure_word(&self) -> &'static str {
        "lambda"
    }

    /// Fields are initialised there, and a class need not declare a constructor.
    fn may_name_type(&self, base: &str, type_name: &str) -> bool {
        base == type_name || base == STATIC
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        found.shared > 0 && found.outer.is_empty()
    }
}

/// The class, method and signature of a frame of the JVM, less a mark such as `_[j]`, by which
/// flame graph tools say how it was compiled.
pub fn split_frame(recorded: &str) -> Option<(&str, &str, &str)> {
    let marked = recorded
        .strip_suffix(']')
        .and_then(|name| name.rsplit_once("_["));
    let name = marked
        .filter(|(_, mark)| mark.len() == 1)
        .map_or(recorded, |(name, _)| name);
    let (path, signature) = name.split_at(name.find('(').unwrap_or(name.len()));
    let (class, method) = path.rsplit_once("::").or_else(|| path.rsplit_once('.'))?;
    Some((class, method, signature))
}

/// `(int, String)` for the descriptor `(ILjava/lang/String;)V`. Folded stacks have `|` for `;`.
pub fn parameters(descriptor: &str) -> Option<String> {
    let (mut rest, result) = descriptor.strip_prefix('(')?.split_once(')')?;
    result
        .starts_with(|first| "VZBCSIJFDL[".contains(first))
        .then_some(())?;
    let mut types = Vec::new();
    while !rest.is_empty() {
        let element = rest.trim_start_matches('[');
        let brackets = "[]".repeat(rest.len() - element.len());
        let (code, after) = element.split_at_checked(1)?;
        let (name, after) = if code == "L" {
            let (class, after) = after.split_once([';', '|'])?;
            (class.rsplit(['/', '$']).next()?, after)
        } else {
            (
                PRIMITIVES.iter().find(|(known, _)| *known == code)?.1,
                after,
            )
        };
        types.push(format!("{name}{brackets}"));
        rest = after;
    }
    Some(format!("({})", types.join(", ")))
}
