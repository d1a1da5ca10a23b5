//! C, as gcc and clang compile it.

use std::ops::Range;

use tree_sitter::Node;

use super::language::{Inlining, Language, NameMatch, Role, Word, passes_through};
use super::words::is_number;
use super::{abridged, preprocessor};

/// The folders of glibc's source.
const GLIBC_FOLDERS: &str = "csu ctype debug dirent dlfcn elf gmon iconv intl io libio locale \
    login malloc math misc nptl nss posix resource setjmp signal socket stdio-common stdlib \
    string termios time wcsmbs wctype";

/// Where programs, threads and coroutines start, less any leading underscores.
const STACK_ROOTS: &str = "main start libc_start_main libc_start_main_impl libc_start_call_main \
    dl_start dl_start_user dl_init clone clone3 start_thread thread_start pthread_start \
    start_context";

/// What gcc and LLVM call the copies and parts of a function, in front of a number.
const CLONE_KINDS: &str = "cold constprop isra part llvm lto_priv localalias specialized __uniq \
    _omp_fn";

/// Headers are parsed as C++, which reads both.
pub struct C;

impl Language for C {
    fn extensions(&self) -> &'static [&'static str] {
        &["c"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_c::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_definition" => Role::Function,
            "preproc_function_def" | "preproc_def" => Role::Macro,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        if role != Role::Function {
            return node.child_by_field_name("name");
        }
        declarators(node).find(|part| {
            matches!(part.kind(), "function_declarator" | "qualified_identifier")
                || part.kind().ends_with("operator_cast")
        })?;
        declarators(node)
            .skip(1)
            .find(|part| !part.kind().ends_with("declarator"))
    }

    fn masked(&self, text: &str) -> Option<String> {
        preprocessor::masked(text)
    }

    fn inessential(&self, text: &str) -> Vec<Range<usize>> {
        abridged::inessential(text)
    }

    fn last_part<'t>(&self, name: Node<'t>) -> Node<'t> {
        declarators(name).last().unwrap_or(name)
    }

    fn parameters<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        declarators(function).find_map(|part| part.child_by_field_name("parameters"))
    }

    /// A function that seems to be nested is the parser's recovery from a macro.
    fn nests_functions(&self) -> bool {
        false
    }

    fn may_define(&self, word: &Word) -> bool {
        word.starts_signature()
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Named
    }

    fn respelt(&self, recorded: &str) -> Option<String> {
        let plain = without_clone_suffixes(recorded);
        (plain != recorded).then(|| plain.to_owned())
    }

    fn is_stack_root(&self, recorded: &str) -> bool {
        let name = without_clone_suffixes(recorded).trim_start_matches("__GI_");
        STACK_ROOTS
            .split(' ')
            .any(|root| root == name.trim_start_matches('_'))
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        found.outer.is_empty() && found.shared == 0
    }

    fn is_library(&self, path: &str) -> bool {
        ["/usr/include/", "/usr/local/include/"]
            .iter()
            .any(|start| path.starts_with(start))
            || passes_through(path, &["/Microsoft Visual Studio/", "/Windows Kits/"])
            || path.contains(".sdk/usr/")
    }

    /// A packaged glibc records paths such as `./malloc/./malloc/malloc.c`.
    fn is_system_source(&self, path: &str) -> bool {
        let mut parts = path.split('/');
        match (parts.next(), parts.next(), parts.next()) {
            (Some("."), Some(folder), Some("." | "..")) => {
                GLIBC_FOLDERS.split(' ').any(|known| known == folder)
            }
            (first, second, _) => (first, second) == (Some(".."), Some("sysdeps")),
        }
    }
}

/// A name less endings such as `.part.0`, ` [clone .cold]` and `@@GLIBC_2.2`.
fn without_clone_suffixes(name: &str) -> &str {
    let is_kind = |word: &str| CLONE_KINDS.split_whitespace().any(|kind| kind == word);
    let mut name = name.split_once("@@").map_or(name, |(name, _)| name);
    loop {
        let bracket = [(" [clone .", ']'), (" (.", ')')]
            .iter()
            .find_map(|&(open, close)| {
                let (rest, inside) = name.strip_suffix(close)?.rsplit_once(open)?;
                (!inside.contains(' ')).then_some(rest)
            });
        let dotted = || match name.rsplit_once('.')? {
            (rest, "cold" | "localalias") => Some(rest),
            (rest, last) => {
                let (rest, kind) = rest.rsplit_once('.')?;
                (is_number(last) && is_kind(kind)).then_some(rest)
            }
        };
        match bracket.or_else(dotted) {
            Some(rest) if !rest.is_empty() => name = rest,
            _ => return name,
        }
    }
}

/// A node, then the declarators inside it, down to the name.
fn declarators(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), |node| match node.kind() {
        "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
            node.named_child(0)
        }
        "qualified_identifier" => node.child_by_field_name("name"),
        "operator_cast" => None,
        _ => node.child_by_field_name("declarator"),
    })
}
