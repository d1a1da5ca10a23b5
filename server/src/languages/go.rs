//! Go, with and without `-trimpath`.

use std::ops::Range;

use memchr::{memchr, memmem};
use tree_sitter::Node;

use super::abridged;
use super::language::{ImportManifest, Inlining, Language, NameMatch, Role, Word, passes_through};
use super::runnables::{self, Runnable, SourceFile};
use super::words::is_number;

/// Where goroutines and the runtime's own stacks start.
const STACK_ROOTS: [&str; 7] = [
    "goexit",
    "main",
    "mstart",
    "rt0_go",
    "mcall",
    "systemstack",
    "morestack",
];

/// A recorded name is `import/path.(*Type).method`.
pub struct Go;

impl Language for Go {
    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    fn inessential(&self, text: &str) -> Vec<Range<usize>> {
        blocks_without_functions(text.as_bytes())
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_declaration" | "method_declaration" => Role::Function,
            "func_literal" => Role::Closure,
            "package_clause" => Role::Package,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        if role == Role::Package {
            node.named_child(0)
        } else {
            node.child_by_field_name("name")
        }
    }

    fn receiver<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        function
            .child_by_field_name("receiver")?
            .named_child(0)?
            .child_by_field_name("type")
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["func"])
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Implicit { at_entry: false }
    }

    /// A closure is `package.outer.func1`, and one inside it `package.outer.func1.2`.
    fn respelt(&self, recorded: &str) -> Option<String> {
        let mut name = [".abi0", "-fm"].iter().fold(recorded, |name, suffix| {
            name.strip_suffix(suffix).unwrap_or(name)
        });
        let mut closures = String::new();
        while let Some((outer, last)) = name.rsplit_once(['.', '-'])
            && outer
                .rsplit('/')
                .next()
                .is_some_and(|name| name.contains('.'))
            && ["func", "gowrap", "deferwrap", "range", ""]
                .iter()
                .any(|kind| last.strip_prefix(kind).is_some_and(is_number))
        {
            (name, closures) = (outer, closures + ".{}");
        }
        (name != recorded).then(|| format!("{name}{closures}"))
    }

    fn is_stack_root(&self, recorded: &str) -> bool {
        let name = recorded
            .strip_prefix("runtime.")
            .map(|name| name.trim_end_matches(".abi0"));
        name.is_some_and(|name| STACK_ROOTS.contains(&name))
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        found.is_fully_qualified()
    }

    fn runnables(&self) -> Option<fn(&SourceFile) -> Vec<Runnable>> {
        Some(runnables::go::find)
    }

    fn is_library(&self, path: &str) -> bool {
        // `-trimpath` spells a dependency as `host/module@v1.2.3/file.go`.
        path.starts_with("/usr/local/go/")
            || path.ends_with("_testmain.go")
            || passes_through(path, &["/pkg/mod/"])
            || path.ends_with(".go") && path.contains("@v")
    }

    /// It is under GOROOT, or under `-trimpath` has no host in its path. So may a project's code.
    fn may_be_standard_library(&self, path: &str) -> bool {
        let first = path.split('/').next().unwrap_or("");
        let is_under_root = path.contains("/go/src/") && !path.contains(".com/");
        (path.ends_with(".go") || path.ends_with(".s"))
            && (is_under_root || !first.is_empty() && !first.contains(['.', ':']))
    }

    fn shortens_library_paths(&self) -> bool {
        true
    }

    /// GOROOT may be anywhere.
    fn standard_library_root<'a>(&self, path: &'a str, function: &str) -> Option<&'a str> {
        let at = path.rfind("/src/runtime/")?;
        function
            .starts_with("runtime.")
            .then(|| &path[..at + "/src/".len()])
    }

    fn import_manifest(&self) -> Option<ImportManifest> {
        Some(ImportManifest {
            file_name: "go.mod",
            import_path,
        })
    }
}

fn import_path(manifest: &str) -> Option<&str> {
    manifest.lines().find_map(|row| {
        Some(
            row.strip_prefix("module")?
                .split_whitespace()
                .next()?
                .trim_matches('"'),
        )
    })
}

/// The insides of the outermost braces that lack the word `func`, which starts every definition.
/// Those of a `struct` or an `interface` stay, since they may be the type of a parameter.
fn blocks_without_functions(text: &[u8]) -> Vec<Range<usize>> {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let mut found = Vec::<Range<usize>>::new();
    // By open brace: where its inside starts, and whether it is a type's.
    let mut open = Vec::new();
    let (mut at, mut last_func, mut previous) = (0, None, &b""[..]);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let through = |end: Option<usize>, marks| end.map_or(rest.len(), |end| end + marks);
        let length = match rest {
            [b'/', b'/', ..] => through(memchr(b'\n', rest), 0),
            [b'/', b'*', inside @ ..] => through(memmem::find(inside, b"*/"), 4),
            [b'`', inside @ ..] => through(memchr(b'`', inside), 2),
            [b'"' | b'\'', ..] => abridged::quotation_length(rest),
            _ => rest.iter().take_while(is_in_word).count().max(1),
        };
        let token = &rest[..length];
        match token {
            b"func" => last_func = Some(at),
            b"{" => open.push((at + 1, matches!(previous, b"struct" | b"interface"))),
            b"}" => {
                if let Some((inside, false)) = open.pop()
                    && last_func < Some(inside)
                {
                    found.truncate(found.partition_point(|inner| inner.start < inside));
                    found.push(inside..at);
                }
            }
            _ => {}
        }
        if !token[0].is_ascii_whitespace() {
            previous = token;
        }
        at += length;
    }
    found
}
