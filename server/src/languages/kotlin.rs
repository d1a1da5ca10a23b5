//! Kotlin on the JVM.

use tree_sitter::Node;

use super::java;
use super::language::{
    Inlining, Language, NameMatch, Parts, Role, SearchTerm, UNNAMED_TYPE, Word, child_of_kind,
    text_of,
};
use super::words::{identifiers, in_parentheses, is_number, split_outside_brackets, up_to};

/// Ends the name of the class that holds the top-level functions of a file.
const FILE_CLASS: &str = "Kt";
const COMPANION: &str = "Companion";
const STATIC_INITIALISER: &str = "<clinit>";
/// The length of the hash in the name of a function that takes a value class.
const HASH_LENGTH: usize = 7;

/// The source does not name the class of a file, as in `shop.BagKt.weigh`. `parts` puts it in
/// front of the package, so that the other scopes line up and `accounts_for` can check it.
pub struct Kotlin;

impl Language for Kotlin {
    fn extensions(&self) -> &'static [&'static str] {
        &["kt"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_kotlin_ng::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "function_declaration"
            | "primary_constructor"
            | "secondary_constructor"
            | "getter"
            | "setter" => Role::Function,
            "lambda_literal" | "anonymous_function" => Role::Closure,
            "class_declaration" | "object_declaration" | "companion_object" => Role::Type,
            "object_literal" => Role::UnnamedType,
            "enum_entry" | "property_declaration" => Role::Scope,
            "package_header" => Role::Package,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, _role: Role) -> Option<Node<'t>> {
        let name = node.child_by_field_name("name");
        let has_body = || child_of_kind(node, &["function_body"]);
        match node.kind() {
            "function_declaration" => has_body().and(name),
            "getter" | "setter" => has_body().and(child_of_kind(node, &["get", "set"])),
            "secondary_constructor" => child_of_kind(node, &["constructor"]),
            // A class stands for its primary constructor, unless that has rivals.
            "primary_constructor" => {
                let body = child_of_kind(node.parent()?, &["class_body"])?;
                child_of_kind(body, &["secondary_constructor"]).and(Some(node))
            }
            "companion_object" => name.or_else(|| child_of_kind(node, &["companion"])),
            "object_literal" => child_of_kind(node, &["class_body"]),
            "enum_entry" => child_of_kind(node, &["identifier"]),
            // An object is named after the property that holds it.
            "property_declaration" => {
                child_of_kind(node, &["object_literal"])?;
                let is_member = matches!(node.parent()?.kind(), "class_body" | "source_file");
                property_name(node).filter(|_| is_member)
            }
            "package_header" => child_of_kind(node, &["qualified_identifier"]),
            _ => name,
        }
    }

    fn declared(&self, node: Node, name: Node, text: &str) -> Option<Parts> {
        let mut member = node;
        let name = match node.kind() {
            "companion_object" if !name.is_named() => return Some(Parts::new([COMPANION])),
            "function_declaration" => text_of(name, text).trim_matches('`').to_owned(),
            "primary_constructor" | "secondary_constructor" => {
                let mut around = std::iter::successors(node.parent(), Node::parent);
                let class = around.find_map(|outer| outer.child_by_field_name("name"))?;
                text_of(class, text).to_owned()
            }
            "getter" | "setter" => {
                member = node.parent()?;
                accessor(text_of(name, text), text_of(property_name(member)?, text))
            }
            _ => return None,
        };
        let file = member.parent().filter(|file| file.kind() == "source_file");
        let class = file.and_then(|_| chosen_file_class(text));
        let class = class.filter(|class| !class.ends_with(FILE_CLASS));
        Some(Parts {
            parameters: declared_parameters(node, text),
            ..Parts::new(class.into_iter().chain([&*name]))
        })
    }

    /// Resuming it runs `Bag$load$1.invokeSuspend`, which is how a lambda in it may be named too.
    fn is_async(&self, function: Node) -> bool {
        child_of_kind(function, &["modifiers"]).is_some_and(|modifiers| {
            modifiers
                .children(&mut modifiers.walk())
                .any(|modifier| child_of_kind(modifier, &["suspend"]).is_some())
        })
    }

    fn may_define(&self, word: &Word) -> bool {
        word.follows(&["fun", "val", "var", "class", "object", "interface"])
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn inlining(&self) -> Inlining {
        Inlining::Named
    }

    fn parts(&self, recorded: &str) -> Option<Parts> {
        let (class, method, signature) = java::split_frame(recorded)?;
        // The JVM's map for perf starts with the type of the result.
        let class = class.rsplit(' ').next()?;
        (!class.contains([':', '<', '!'])).then_some(())?;
        let mut parts = Parts::new(class.split(['/', '.']));
        let class = parts.path.pop()?;
        let mut names = class.split('$').filter(|name| *name != "DefaultImpls");
        let outermost = names.next()?;
        let is_of_file = outermost.ends_with(FILE_CLASS);
        let at = if is_of_file { 0 } else { parts.path.len() };
        parts.path.insert(at, outermost.to_owned());

        // In `Bag$load$job$1`, a function and a variable follow the types.
        let (mut unnamed, mut is_in_function) = (0, false);
        for name in names {
            // `$$inlined$` marks a copy of some other function's code.
            (!name.is_empty()).then_some(())?;
            if is_number(name) {
                unnamed += 1;
            } else if unnamed == 0 && !is_in_function {
                parts.path.push(name.to_owned());
                is_in_function = name.starts_with(char::is_lowercase);
            }
        }
        let (name, suffix) = method.split_once('$').unwrap_or((method, ""));
        // An accessor that the compiler wrote is not the user's function `access`.
        (name != "access" || suffix.is_empty()).then_some(())?;
        if suffix.contains("lambda") {
            let numbers = suffix.split(['$', '-']).filter(|part| is_number(part));
            parts.closure_depth = numbers.count();
        }
        if unnamed > 0 && matches!(name, "invoke" | "invokeSuspend") {
            parts.closure_depth += unnamed;
            return Some(parts);
        }
        parts
            .path
            .extend((unnamed > 0).then(|| UNNAMED_TYPE.to_owned()));
        parts.path.push(match name {
            "<init>" | "_init_" => parts.path.last()?.clone(),
            _ => without_hash(name).to_owned(),
        });
        // `$default` and the like take more parameters than the source has.
        parts.parameters = recorded_parameters(signature).filter(|_| suffix.is_empty());
        Some(parts)
    }

    fn search_terms(&self, path: &[String]) -> Vec<SearchTerm> {
        let Some((name, scopes)) = path.split_last() else {
            return Vec::new();
        };
        let is_written = |scope: &&String| {
            !scope.ends_with(FILE_CLASS) && ![COMPANION, UNNAMED_TYPE].contains(&scope.as_str())
        };
        let qualifier = scopes.iter().rfind(is_written).map(String::as_str);
        let mut words = vec![name.clone()];
        if name == STATIC_INITIALISER {
            words.extend(qualifier.map(str::to_owned));
        }
        let property = name.strip_prefix("get").or(name.strip_prefix("set"));
        if let Some(property) = property.filter(|rest| rest.starts_with(char::is_uppercase)) {
            let lowered = with_first(property, char::to_ascii_lowercase);
            words.extend([lowered, property.to_owned(), format!("is{property}")]);
        }
        let term = |word: &String| SearchTerm::new(word, qualifier);
        words.iter().map(term).collect()
    }

    fn has_bridges(&self) -> bool {
        true
    }

    fn closure_word(&self) -> &'static str {
        "lambda"
    }

    /// Properties and `init` blocks run there.
    fn may_name_type(&self, base: &str, type_name: &str) -> bool {
        base == type_name || base == STATIC_INITIALISER
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        let is_in_class = || {
            let mut lines = found.file.lines();
            let package = lines.find_map(|line| line.strip_prefix("package "));
            found.depth > package.map_or(0, |name| name.split('.').count())
        };
        found.is_fully_qualified()
            && match found.outer {
                [] => is_in_class(),
                [class] => *class == file_class(found),
                _ => false,
            }
    }
}

fn property_name(property: Node) -> Option<Node> {
    child_of_kind(property, &["variable_declaration"])?.named_child(0)
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().iter().map(change).chain(letters).collect()
}

/// The name of the method that gets or sets a property.
fn accessor(verb: &str, property: &str) -> String {
    match property.strip_prefix("is") {
        Some(rest) if rest.starts_with(|next: char| !next.is_lowercase()) => match verb {
            "get" => property.to_owned(),
            _ => format!("set{rest}"),
        },
        _ => format!("{verb}{}", with_first(property, char::to_ascii_uppercase)),
    }
}

/// The name in `@file:JvmName("Bags")`.
fn chosen_file_class(text: &str) -> Option<&str> {
    let mut heading = text.lines().take_while(|line| {
        !["package ", "import ", "fun "]
            .iter()
            .any(|start| line.starts_with(start))
    });
    let rest = heading.find_map(|line| line.strip_prefix("@file:JvmName(\""))?;
    Some(up_to(rest, &['"']))
}

fn file_class(found: &NameMatch) -> String {
    let after_file = || {
        let stem = found.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|letter: char| !letter.is_alphanumeric(), "_");
        with_first(&stem, char::to_ascii_uppercase) + FILE_CLASS
    };
    chosen_file_class(found.file).map_or_else(after_file, str::to_owned)
}

/// `pay` for `pay-WZ4Q5Ns` and `pay-impl`, which value classes give rise to.
fn without_hash(name: &str) -> &str {
    match name.split_once('-') {
        Some((plain, hash)) if hash == "impl" || hash.len() == HASH_LENGTH => plain,
        _ => name,
    }
}

/// The receiver of an extension is its first parameter.
fn declared_parameters(function: Node, text: &str) -> Option<String> {
    let list = child_of_kind(function, &["function_value_parameters", "class_parameters"])?;
    let receiver = child_of_kind(function, &["user_type", "nullable_type"]);
    let receiver = receiver.filter(|receiver| receiver.start_byte() < list.start_byte());
    let written = text_of(list, text).strip_prefix('(')?.strip_suffix(')')?;
    // An arrow would be taken for a closing bracket.
    let written = written.trim().trim_end_matches(',').replace("->", " ");
    let all = [
        receiver.map_or("", |receiver| text_of(receiver, text)),
        &written,
    ];
    let all: Vec<_> = all.into_iter().filter(|part| !part.is_empty()).collect();
    Some(all.join(", "))
}

/// The types of a signature as Kotlin spells them, less the one that `suspend` adds.
fn recorded_parameters(signature: &str) -> Option<String> {
    let spelt = java::parameters(signature);
    let list = in_parentheses(spelt.as_deref().unwrap_or(signature))?;
    let in_kotlin = |java: &str| {
        let (_, name) = identifiers(java).last()?;
        let array = if java.ends_with("[]") { "Array" } else { "" };
        let name = with_first(name, char::to_ascii_uppercase);
        (name != "Continuation").then(|| name + array)
    };
    let types = split_outside_brackets(list, &[","]).into_iter();
    Some(types.filter_map(in_kotlin).collect::<Vec<_>>().join(", "))
}
