//! What a language declares about itself. Nothing outside `languages` asks which one a file is in.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use tree_sitter::Node;

use super::runnables::{Runnable, SourceFile};
use super::words::identifiers;

/// Stands for an anonymous class among the scopes of a name.
pub const UNNAMED_TYPE: &str = "0";

/// The rules of one language. Each default is what most languages do.
pub trait Language: Sync {
    // Its source.

    /// In lower case, without the dot.
    fn extensions(&self) -> &'static [&'static str];

    fn grammar(&self) -> tree_sitter::Language;

    /// What a kind of syntax node is, if it matters to us.
    fn role(&self, kind: &str) -> Option<Role>;

    /// The name of a node that has a role. Without one, the node defines nothing.
    fn name<'t>(&self, node: Node<'t>, _role: Role) -> Option<Node<'t>> {
        node.child_by_field_name("name")
    }

    /// What a node defines, if the text of its `name` does not spell that as profiles do.
    fn declared(&self, _node: Node, _name: Node, _text: &str) -> Option<Parts> {
        None
    }

    /// The node with which a definition ends, if no one node holds all of it.
    fn last_node<'t>(&self, definition: Node<'t>) -> Node<'t> {
        definition
    }

    /// The text to parse instead of `text`, with every byte in its place, if some of it would
    /// mislead the grammar.
    fn masked(&self, _text: &str) -> Option<String> {
        None
    }

    /// The stretches of a masked text that define nothing, and need not be parsed. In order.
    fn inessential(&self, _text: &str) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// Whether the body of a function runs as a closure, and is named like one.
    fn is_async(&self, _function: Node) -> bool {
        false
    }

    /// The rows of a definition, from 0, to which the compiler charges code that it wrote itself.
    fn generated_rows(&self, _definition: Node) -> Option<RangeInclusive<usize>> {
        None
    }

    /// The last part of a qualified name, on whose line the lens stands.
    fn last_part<'t>(&self, name: Node<'t>) -> Node<'t> {
        name
    }

    fn parameters<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        function.child_by_field_name("parameters")
    }

    /// The type of a method that is written outside it.
    fn receiver<'t>(&self, _function: Node<'t>) -> Option<Node<'t>> {
        None
    }

    /// Whether a function is a scope for those inside it.
    fn nests_functions(&self) -> bool {
        true
    }

    fn ignores_case(&self) -> bool {
        false
    }

    /// Whether a trimmed line is nothing but a comment.
    fn is_comment(&self, line: &str) -> bool {
        line.starts_with("//")
            || line.starts_with("/*") && line.ends_with("*/") && line.matches("*/").count() == 1
    }

    /// Tells a definition from most calls and declarations without parsing, by the text around the
    /// name. It may say yes wrongly, but never no.
    fn may_define(&self, word: &Word) -> bool;

    // How its runtime spells names.

    /// Whether a profile of machine code can name its functions.
    fn is_compiled(&self) -> bool {
        false
    }

    fn inlining(&self) -> Inlining {
        Inlining::Never
    }

    /// Whether a function may have the line numbers of code that it imports, with no word of that.
    fn inlines_across_files(&self) -> bool {
        false
    }

    /// What a profile calls a function that the source calls `name`, inside `scopes`.
    fn recorded_name(&self, name: &str, _scopes: &[String]) -> String {
        name.to_owned()
    }

    /// The name in the source, if the compiler decorates names and this is such a one.
    fn undecorated<'a>(&self, _recorded: &'a str) -> Option<&'a str> {
        None
    }

    /// A recorded name without what its runtime added, if it added anything. Code with no name
    /// of its own becomes `outer.{}`, with one `{}` for each level.
    fn respelt(&self, _recorded: &str) -> Option<String> {
        None
    }

    /// A recorded name taken apart, where punctuation that languages share cannot do it. Unlike
    /// `respelt`, this has no say in how a name of unknown language is read.
    fn parts(&self, _recorded: &str) -> Option<Parts> {
        None
    }

    /// What else to search files for, if the last two of a name's `parts` may not be words of its
    /// source: `get_Count` is written `Count`.
    fn search_terms(&self, _path: &[String]) -> Vec<SearchTerm> {
        Vec::new()
    }

    /// What joins the parts of a name that we spell ourselves.
    fn scope_separator(&self) -> &'static str {
        "."
    }

    /// What its programmers call a function that has no name.
    fn closure_word(&self) -> &'static str {
        "closure"
    }

    /// Whether a closure may be recorded under this name, as a function may.
    fn may_name_closure(&self, _base: &str) -> bool {
        false
    }

    /// Whether the compiler writes methods that only pass a call on to their namesake, and charges
    /// them to the head of their type.
    fn has_bridges(&self) -> bool {
        false
    }

    /// Whether the runtime has made this name up for a function that has none.
    fn is_inferred(&self, _recorded: &str) -> bool {
        false
    }

    /// Whether a function of this name may be the code in a type's body, outside its methods.
    fn may_name_type(&self, _base: &str, _type_name: &str) -> bool {
        false
    }

    /// Whether a recorded function is a file's top-level code. `start` is its line and column.
    fn is_top_level(&self, _recorded: &str, _start: (u32, u64)) -> bool {
        false
    }

    /// Whether the call stack of a thread begins with this function, or just before it.
    fn is_stack_root(&self, _recorded: &str) -> bool {
        false
    }

    /// The type in which the runtime puts functions that the source puts in none.
    fn top_level_type(&self) -> Option<&'static str> {
        None
    }

    /// Whether a name that came with no file is this definition's. Every qualifier must be
    /// accounted for, so that `std::vector::size` never lands on the user's own `size`.
    fn accounts_for(&self, found: &NameMatch) -> bool {
        found.outer.iter().all(|scope| found.is_in_path(scope))
    }

    /// Whether a file's qualifier may be written neither in it nor in its path.
    fn is_named_by_manifest(&self, _path: &str) -> bool {
        false
    }

    // How it is run.

    /// What finds the mains, tests and benchmarks of a file.
    fn runnables(&self) -> Option<fn(&SourceFile) -> Vec<Runnable>> {
        None
    }

    // Where its code lives.

    /// Whether a normalised path is in its runtime or in a dependency.
    fn is_library(&self, _path: &str) -> bool {
        false
    }

    /// The folders in which its tools keep packages and caches.
    fn tool_folders(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a path is in its standard library, given that it fits no workspace file.
    fn may_be_standard_library(&self, _path: &str) -> bool {
        false
    }

    /// Whether a relative path may be a library's, less the folder that its runtime searches.
    fn shortens_library_paths(&self) -> bool {
        false
    }

    /// Whether such a path starts with the name of a module of its standard library.
    fn is_standard_module(&self, _path: &str) -> bool {
        false
    }

    /// The folder of its standard library, if a path and a function in it give that away.
    fn standard_library_root<'a>(&self, _path: &'a str, _function: &str) -> Option<&'a str> {
        None
    }

    /// Whether a path, as it was recorded, is one of a library that came with the system.
    fn is_system_source(&self, _path: &str) -> bool {
        false
    }

    /// The file that gives a folder an import path, if profiles spell paths by those.
    fn import_manifest(&self) -> Option<ImportManifest> {
        None
    }

    /// Whether its files may be generated, with a source map.
    fn has_source_maps(&self) -> bool {
        false
    }
}

/// A name as its language takes it apart.
#[derive(Default)]
pub struct Parts {
    /// The scopes, outermost first, and then the name. For a closure, those of its function.
    pub path: Vec<String>,
    /// Without the brackets.
    pub parameters: Option<String>,
    /// How many closures deep it is in that function.
    pub closure_depth: usize,
}

impl Parts {
    pub fn new(path: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            path: path.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}

/// A word that a file must seem to define, and one that it or its path must hold.
pub struct SearchTerm {
    pub word: String,
    pub qualifier: Option<String>,
}

impl SearchTerm {
    pub fn new(word: &str, qualifier: Option<&str>) -> Self {
        Self {
            word: word.to_owned(),
            qualifier: qualifier.map(str::to_owned),
        }
    }
}

/// What a kind of syntax node means to us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    /// Names a function if its value is one: `const f = () => …`.
    Binding,
    /// A function if it has a name, and else a closure.
    Expression,
    Macro,
    /// A lambda, a block or any other code that is recorded with no name of its own.
    Closure,
    /// A class, a struct or the like. It is a scope too.
    Type,
    /// Its body is the scope `UNNAMED_TYPE`, if it has one.
    UnnamedType,
    /// A namespace, or another scope that defines nothing itself.
    Scope,
    /// A scope for the rest of the file.
    Package,
    /// Holds a definition together with the lines above it that belong to it.
    Decorated,
}

/// Whose lines a function's recorded lines may be, besides its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    Never,
    /// Those of the functions and macros that it names.
    Named,
    /// Those of any function: operators, destructors and derived methods are never named.
    Implicit {
        /// Even the line at which it is entered may be another function's.
        at_entry: bool,
    },
    /// Those of its callees and of the blocks that it runs, with no word of their file.
    WithoutFile,
}

/// A file such as `go.mod`.
pub struct ImportManifest {
    pub file_name: &'static str,
    /// Finds the import path of its folder in its text.
    pub import_path: fn(&str) -> Option<&str>,
}

/// A word of a source text, with all that is before and after it.
pub struct Word<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
}

impl Word<'_> {
    /// How far back a keyword is looked for, in bytes. A minified line has no near start.
    const REACH_BACK: usize = 200;
    /// The longest list of parameters that is followed to its end, in bytes.
    const REACH_AHEAD: usize = 4096;

    /// Whether one of `keywords` stands before it on its line.
    pub fn follows(&self, keywords: &[&str]) -> bool {
        let near = &self.before.as_bytes()[self.before.len().saturating_sub(Self::REACH_BACK)..];
        let line = near.rsplit(|&byte| byte == b'\n').next().unwrap_or(near);
        identifiers(&String::from_utf8_lossy(line)).any(|(_, word)| keywords.contains(&word))
    }

    /// Whether type arguments come next, or parameters and then what may start a body.
    pub fn starts_signature(&self) -> bool {
        let after = self.after.trim_start();
        let Some(parameters) = after.strip_prefix('(') else {
            return after.starts_with('<');
        };
        let mut depth = 1;
        let close = parameters.bytes().take(Self::REACH_AHEAD).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        let starts_body = |next: char| next.is_alphabetic() || "{:_/-&".contains(next);
        close.is_some_and(|close| {
            parameters[close + 1..]
                .trim_start()
                .starts_with(starts_body)
        })
    }
}

/// A definition that has a recorded function's name, and whose scopes do not contradict it.
pub struct NameMatch<'a> {
    /// The recorded qualifiers in front of those that the definition has too.
    pub outer: &'a [&'a str],
    /// How many qualifiers both have.
    pub shared: usize,
    /// How many scopes the definition is in.
    pub depth: usize,
    /// The text of the definition, and of its whole file.
    pub source: &'a str,
    pub file: &'a str,
    /// The path of its file below the workspace root.
    pub path: &'a Path,
    /// Reads the nearest file of a name in the folders above it.
    pub manifest: &'a dyn Fn(&str) -> Option<String>,
}

impl NameMatch<'_> {
    /// Whether the recorded name has every scope of the definition.
    pub fn is_fully_qualified(&self) -> bool {
        self.shared == self.depth
    }

    /// Whether a qualifier is the name of the file, or of a folder that holds it.
    pub fn is_in_path(&self, scope: &str) -> bool {
        self.path
            .with_extension("")
            .iter()
            .any(|part| part.to_string_lossy().replace('-', "_") == scope)
    }
}

/// The text of a node of the tree of `text`.
pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or("")
}

/// The first child of one of these kinds, for grammars that give it no field.
pub fn child_of_kind<'t>(node: Node<'t>, kinds: &[&str]) -> Option<Node<'t>> {
    node.children(&mut node.walk())
        .find(|child| kinds.contains(&child.kind()))
}

/// Whether a path passes through one of `folders`, each of which starts with `/`.
pub fn passes_through(path: &str, folders: &[&str]) -> bool {
    folders
        .iter()
        .any(|folder| path.contains(folder) || path.starts_with(&folder[1..]))
}
