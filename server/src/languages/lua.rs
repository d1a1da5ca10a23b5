//! Lua.

use tree_sitter::Node;

use super::language::{Inlining, Language, NameMatch, Parts, Role, Word, passes_through, text_of};
use super::words::identifiers;

/// By custom, the table that a file returns. Its callers know it by the name of the file.
const MODULE_TABLES: [&str; 2] = ["M", "_M"];

const STANDARD_TABLES: &str = "bit coroutine debug ffi io jit math os package string table utf8";

/// Functions have no names at run time. A profiler gives the one that a caller used.
pub struct Lua;

impl Language for Lua {
    fn extensions(&self) -> &'static [&'static str] {
        &["lua"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_lua::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_declaration" => Role::Function,
            "function_definition" => Role::Expression,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        match role {
            Role::Expression => assigned_to(node),
            _ => node.child_by_field_name("name"),
        }
    }

    fn declared(&self, _node: Node, name: Node, text: &str) -> Option<Parts> {
        let mut path: Vec<_> = text_of(name, text)
            .split(['.', ':'])
            .map(str::trim)
            .collect();
        if path.len() > 1 && MODULE_TABLES.contains(&path[0]) {
            path.remove(0);
        }
        Some(Parts::new(path))
    }

    fn nests_functions(&self) -> bool {
        false
    }

    fn is_comment(&self, line: &str) -> bool {
        // Taking out one end of a long comment changes the code between them.
        line.starts_with("--") && line.contains("[[") == line.contains("]]")
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["function"]) || word.after.trim_start().starts_with(['=', ','])
    }

    /// A callback is recorded under the name of a parameter, and a tail call leaves no frame, so
    /// lines in another function do not show that the text has changed.
    fn inlining(&self) -> Inlining {
        Inlining::WithoutFile
    }

    /// `Cart:add`, or LuaJIT's `cart.lua:add`.
    fn parts(&self, recorded: &str) -> Option<Parts> {
        let (owner, name) = recorded.split_once(':')?;
        identifiers(name).eq([(0, name)]).then_some(())?;
        let owner = owner.strip_suffix(".lua").unwrap_or(owner);
        Some(Parts::new(owner.split(['.', '/']).chain([name])))
    }

    fn closure_word(&self) -> &'static str {
        "function"
    }

    fn is_top_level(&self, recorded: &str, _start: (u32, u64)) -> bool {
        recorded == "main chunk"
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        match found.outer {
            [table] if MODULE_TABLES.contains(table) => is_in_table(found, table),
            [table] if STANDARD_TABLES.split(' ').any(|known| known == *table) => false,
            outer => outer.iter().all(|scope| found.is_in_path(scope)),
        }
    }

    fn is_library(&self, path: &str) -> bool {
        passes_through(path, &["/share/lua/", "/.luarocks/"])
    }

    fn tool_folders(&self) -> &'static [&'static str] {
        &["lua_modules"]
    }
}

/// The variable or field that a function is the value of.
fn assigned_to(function: Node) -> Option<Node> {
    let holder = function.parent()?;
    let target = match holder.kind() {
        // In `{ [key] = function … }` the key is not a name.
        "field" => holder.child(0).filter(|first| *first != function)?,
        "expression_list" => {
            let variables = holder.prev_named_sibling()?;
            let index = holder
                .children_by_field_name("value", &mut holder.walk())
                .position(|value| value == function)?;
            (variables.kind() == "variable_list").then_some(())?;
            variables
                .children_by_field_name("name", &mut variables.walk())
                .nth(index)?
        }
        _ => return None,
    };
    matches!(target.kind(), "identifier" | "dot_index_expression").then_some(target)
}

/// Whether a definition is written `function M.f` or `M.f = function`.
fn is_in_table(found: &NameMatch, table: &str) -> bool {
    // The definition is a slice of the file, and another may have the same text.
    let start = found.source.as_ptr().addr() - found.file.as_ptr().addr();
    let line = found.file[..start].rsplit('\n').next().unwrap_or("");
    let head = identifiers(line).chain(identifiers(found.source));
    let mut words = head.map(|(_, word)| word);
    words.find(|word| *word != "function") == Some(table)
}
