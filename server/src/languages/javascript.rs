//! JavaScript and TypeScript, as V8 runs them.

use tree_sitter::Node;

use super::language::{Inlining, Language, Role, Word, passes_through};
use super::runnables::{self, Runnable, SourceFile};

/// The three grammars share their kinds of node.
pub enum JavaScript {
    Plain,
    TypeScript,
    Tsx,
}

impl Language for JavaScript {
    fn extensions(&self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["js", "mjs", "cjs", "jsx"],
            Self::TypeScript => &["ts", "mts", "cts"],
            Self::Tsx => &["tsx"],
        }
    }

    fn grammar(&self) -> tree_sitter::Language {
        match self {
            Self::Plain => tree_sitter_javascript::LANGUAGE.into(),
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX.into(),
        }
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_declaration" | "generator_function_declaration" | "method_definition" => {
                Role::Function
            }
            "function_expression" | "generator_function" => Role::Expression,
            "arrow_function" | "class_static_block" => Role::Closure,
            "variable_declarator"
            | "pair"
            | "assignment_expression"
            | "field_definition"
            | "public_field_definition" => Role::Binding,
            "class_declaration" | "abstract_class_declaration" | "class" => Role::Type,
            "interface_declaration" | "enum_declaration" => Role::Scope,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
        if role != Role::Binding {
            return field(&["name"]);
        }
        let value = field(&["value", "right"])?;
        let is_unnamed_function = matches!(
            value.kind(),
            "arrow_function" | "function_expression" | "generator_function"
        ) && value.child_by_field_name("name").is_none();
        field(&["name", "key", "left", "property"]).filter(|_| is_unnamed_function)
    }

    fn may_define(&self, word: &Word) -> bool {
        word.after.trim_start().starts_with(['=', ':', '{']) || word.starts_signature()
    }

    fn inlining(&self) -> Inlining {
        Inlining::WithoutFile
    }

    fn inlines_across_files(&self) -> bool {
        true
    }

    /// V8 names a constructor after its class.
    fn recorded_name(&self, name: &str, scopes: &[String]) -> String {
        scopes
            .last()
            .filter(|_| name == "constructor")
            .map_or(name, String::as_str)
            .to_owned()
    }

    fn closure_word(&self) -> &'static str {
        "(anonymous)"
    }

    /// V8 goes by where a function is stored, as in `exports.get` or `Router.<computed>`.
    fn is_inferred(&self, recorded: &str) -> bool {
        recorded.contains('.')
    }

    fn may_name_type(&self, base: &str, type_name: &str) -> bool {
        base == type_name
    }

    /// It is a function with no name that starts where its file does.
    fn is_top_level(&self, recorded: &str, start: (u32, u64)) -> bool {
        recorded == "(anonymous)" && start == (1, 0)
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        &["node_modules"]
    }

    fn runnables(&self) -> Option<fn(&SourceFile) -> Vec<Runnable>> {
        Some(match self {
            Self::Plain => |file| runnables::node::find(file, false),
            Self::TypeScript | Self::Tsx => |file| runnables::node::find(file, true),
        })
    }

    fn is_library(&self, path: &str) -> bool {
        path.starts_with("node:") || passes_through(path, &["/node_modules/"])
    }

    fn has_source_maps(&self) -> bool {
        matches!(self, Self::Plain)
    }
}
