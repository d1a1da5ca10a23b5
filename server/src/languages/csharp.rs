//! C#, as Roslyn compiles it and .NET names it.

use std::iter::successors;

use tree_sitter::Node;

use super::language::{Language, NameMatch, Parts, Role, SearchTerm, Word, child_of_kind, text_of};
use super::words::{bracketed, identifiers, in_parentheses, split_outside_brackets, up_to};

/// The class and the method that hold top-level statements.
const TOP_LEVEL: [&str; 2] = ["Program", "<Main>$"];
/// Those statements have no name to search for, but hardly do without all of these.
const STATEMENT_WORDS: [&str; 6] = ["using", "var", "new", "await", "return", "Console"];

const STATIC_CONSTRUCTOR: &str = ".cctor";
const ACCESSORS: [&str; 4] = ["get_", "set_", "add_", "remove_"];

/// Each sign, with the name of its method after `op_`.
const UNARY: [(&str, &str); 8] = [
    ("+", "UnaryPlus"),
    ("-", "UnaryNegation"),
    ("!", "LogicalNot"),
    ("~", "OnesComplement"),
    ("++", "Increment"),
    ("--", "Decrement"),
    ("true", "True"),
    ("false", "False"),
];
const BINARY: [(&str, &str); 17] = [
    ("+", "Addition"),
    ("-", "Subtraction"),
    ("*", "Multiply"),
    ("/", "Division"),
    ("%", "Modulus"),
    ("&", "BitwiseAnd"),
    ("|", "BitwiseOr"),
    ("^", "ExclusiveOr"),
    ("<<", "LeftShift"),
    (">>", "RightShift"),
    (">>>", "UnsignedRightShift"),
    ("==", "Equality"),
    ("!=", "Inequality"),
    ("<", "LessThan"),
    (">", "GreaterThan"),
    ("<=", "LessThanOrEqual"),
    (">=", "GreaterThanOrEqual"),
];

/// The runtime's word for a type, and the keyword.
const KEYWORDS: [(&str, &str); 14] = [
    ("int8", "sbyte"),
    ("uint8", "byte"),
    ("int16", "short"),
    ("uint16", "ushort"),
    ("int32", "int"),
    ("uint32", "uint"),
    ("int64", "long"),
    ("uint64", "ulong"),
    ("float32", "float"),
    ("float64", "double"),
    ("wchar", "char"),
    ("String", "string"),
    ("Object", "object"),
    ("Decimal", "decimal"),
];

/// dotnet-trace records `App!Shop.Cart.Total(int32)`. The runtime's map for perf has
/// `instance int64 [App] Shop.Cart::Total(int32)[QuickJitted]`.
pub struct CSharp;

impl Language for CSharp {
    fn extensions(&self) -> &'static [&'static str] {
        &["cs"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_c_sharp::LANGUAGE.into()
    }

    fn role(&self, kind: &str) -> Option<Role> {
        Some(match kind {
            "method_declaration"
            | "constructor_declaration"
            | "destructor_declaration"
            | "operator_declaration"
            | "conversion_operator_declaration"
            | "local_function_statement"
            | "accessor_declaration"
            | "property_declaration"
            | "indexer_declaration"
            | "parameter_list"
            | "global_statement" => Role::Function,
            "lambda_expression" | "anonymous_method_expression" => Role::Closure,
            "class_declaration"
            | "struct_declaration"
            | "record_declaration"
            | "interface_declaration" => Role::Type,
            "namespace_declaration" => Role::Scope,
            "file_scoped_namespace_declaration" => Role::Package,
            _ => return None,
        })
    }

    fn name<'t>(&self, node: Node<'t>, role: Role) -> Option<Node<'t>> {
        let name = node.child_by_field_name("name");
        match node.kind() {
            _ if role != Role::Function => name,
            "global_statement" => {
                let mut earlier = successors(node.prev_sibling(), Node::prev_sibling);
                (!earlier.any(|other| other.kind() == node.kind())).then_some(node)
            }
            // A type stands for its primary constructor, unless that has rivals.
            "parameter_list" => {
                let owner = node.parent()?;
                (self.role(owner.kind()) == Some(Role::Type)).then_some(())?;
                let body = owner.child_by_field_name("body")?;
                child_of_kind(body, &["constructor_declaration"])?;
                owner.child_by_field_name("name")
            }
            "accessor_declaration" => name,
            // What is abstract has no code, and a property with accessors has none of its own.
            _ => child_of_kind(node, &["block", "arrow_expression_clause"])
                .and(name.or_else(|| child_of_kind(node, &["this", "operator"]))),
        }
    }

    fn declared(&self, node: Node, _name: Node, text: &str) -> Option<Parts> {
        if node.kind() != "local_function_statement" {
            return member_path(node, text).map(Parts::new);
        }
        // However deep it is, a local function is named after the member around it.
        let mut around = successors(node.parent(), Node::parent);
        let mut path = around.find_map(|outer| member_path(outer, text))?;
        path.push(text_of(node.child_by_field_name("name")?, text).to_owned());
        Some(Parts::new(path))
    }

    fn last_node<'t>(&self, definition: Node<'t>) -> Node<'t> {
        let is_statement = |node: &Node| node.kind() == "global_statement";
        let file = Some(definition)
            .filter(is_statement)
            .and_then(|first| first.parent());
        file.and_then(|file| file.children(&mut file.walk()).filter(is_statement).last())
            .unwrap_or(definition)
    }

    fn parameters<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        match function.kind() {
            "parameter_list" => Some(function),
            _ => function.child_by_field_name("parameters"),
        }
    }

    fn nests_functions(&self) -> bool {
        false
    }

    fn may_define(&self, word: &Word) -> bool {
        let after = word.after.trim_start();
        word.text == "operator"
            || word.text == "this" && after.starts_with('[')
            || STATEMENT_WORDS.contains(&word.text)
            || after.starts_with(['{', '/'])
            || after.starts_with("=>")
            || word.starts_signature()
            || has_expression_body(after)
            || word.follows(&["class", "struct", "record", "interface"])
    }

    /// perf gets the names of compiled methods from a map file.
    fn is_compiled(&self) -> bool {
        true
    }

    fn parts(&self, recorded: &str) -> Option<Parts> {
        let (head, signature) = recorded.split_at(recorded.find('(').unwrap_or(recorded.len()));
        let (types, method) = type_and_method(head)?;
        let mut parts = Parts::default();
        for &name in &types {
            // `<>c` and `<>c__DisplayClass1_0` hold lambdas, and `<Run>d__3` is a state machine.
            if !name.starts_with('<') {
                parts.path.push(up_to(name, &['`', '[']).to_owned());
            }
        }
        let generated = types.last().filter(|name| name.starts_with('<'));
        match generated {
            Some(machine) if method == "MoveNext" => add_member(&mut parts, machine, 0)?,
            Some(_) if !method.starts_with('<') => return None,
            _ => {
                add_member(&mut parts, &method, 0)?;
                parts.parameters = in_parentheses(signature).map(with_keywords);
            }
        }
        Some(parts)
    }

    fn search_terms(&self, path: &[String]) -> Vec<SearchTerm> {
        let [.., owner, name] = path else {
            return Vec::new();
        };
        if name == TOP_LEVEL[1] {
            let term = |word| SearchTerm::new(word, Some(owner));
            return STATEMENT_WORDS.map(term).into();
        }
        // The owner of a local function is a member, which may not be written so either.
        let qualifier = (owner != TOP_LEVEL[1]).then(|| written(owner, ""));
        let mut terms = vec![SearchTerm::new(written(name, owner), qualifier)];
        if name.ends_with("et_Item") {
            terms.push(SearchTerm::new("this", qualifier));
        }
        terms
    }

    fn closure_word(&self) -> &'static str {
        "lambda"
    }

    /// Fields are initialised there, and a type need not declare a constructor.
    fn may_name_type(&self, base: &str, type_name: &str) -> bool {
        base == type_name || base == STATIC_CONSTRUCTOR
    }

    fn accounts_for(&self, found: &NameMatch) -> bool {
        found.shared > 0 && found.is_fully_qualified() && found.outer.is_empty()
    }
}

/// Whether parameters come next, and then `=>`.
fn has_expression_body(after: &str) -> bool {
    let Some(parameters) = after.strip_prefix('(') else {
        return false;
    };
    let head = up_to(parameters, &[';', '{']);
    head.match_indices("=>")
        .any(|(at, _)| head[..at].trim_end().ends_with(')'))
}

/// What the runtime calls a member, below the types that are written around it.
fn member_path(node: Node, text: &str) -> Option<Vec<String>> {
    let field = |node: Node, name| Some(text_of(node.child_by_field_name(name)?, text));
    let has_modifier = |word| {
        node.children(&mut node.walk())
            .any(|child| child.kind() == "modifier" && text_of(child, text) == word)
    };
    let property = |node| field(node, "name").unwrap_or("Item");
    let mut member = node;
    let name = match node.kind() {
        "global_statement" => return Some(TOP_LEVEL.map(str::to_owned).into()),
        "constructor_declaration" if has_modifier("static") => STATIC_CONSTRUCTOR.to_owned(),
        "method_declaration" | "constructor_declaration" => {
            field(node, "name")?.trim_start_matches('@').to_owned()
        }
        "destructor_declaration" => "Finalize".to_owned(),
        "property_declaration" | "indexer_declaration" => format!("get_{}", property(node)),
        "accessor_declaration" => {
            member = node.parent()?.parent()?;
            let verb = field(node, "name")?.replace("init", "set");
            format!("{verb}_{}", property(member))
        }
        "conversion_operator_declaration" => match child_of_kind(node, &["implicit"]) {
            Some(_) => "op_Implicit".to_owned(),
            None => "op_Explicit".to_owned(),
        },
        "operator_declaration" => {
            let is_unary = node.child_by_field_name("parameters")?.named_child_count() == 1;
            let names = if is_unary { &UNARY[..] } else { &BINARY[..] };
            let sign = field(node, "operator")?;
            let (_, name) = names.iter().find(|(known, _)| *known == sign)?;
            let checked = child_of_kind(node, &["checked"]).map_or("", |_| "Checked");
            format!("op_{checked}{name}")
        }
        _ => return None,
    };
    Some(vec![
        match child_of_kind(member, &["explicit_interface_specifier"]) {
            Some(interface) => with_interface(&format!("{}{name}", text_of(interface, text))),
            None => name,
        },
    ])
}

/// `IComparable.CompareTo` for `System.IComparable<T>.CompareTo`, and `Take` for `Take[T]`.
fn with_interface(method: &str) -> String {
    let parts = split_outside_brackets(method, &[".", "-"]);
    let last = parts[parts.len().saturating_sub(2)..].iter();
    let plain: Vec<_> = last.map(|part| up_to(part, &['<', '[', '`'])).collect();
    plain.join(".")
}

/// The namespaces and types in a name that has no parameters, and its method.
fn type_and_method(head: &str) -> Option<(Vec<&str>, String)> {
    let split = |path| split_outside_brackets(path, &[".", "+"]);
    if let Some((before, method)) = head.split_once("::") {
        // The result and the assembly come first.
        let [.., assembly, path] = split_outside_brackets(before, &[" "])[..] else {
            return None;
        };
        return assembly
            .starts_with('[')
            .then(|| (split(path), method.to_owned()));
    }
    let path = head.split_once('!').map_or(head, |(_, path)| path);
    for constructor in [".ctor", STATIC_CONSTRUCTOR] {
        if let Some(owner) = path.strip_suffix(constructor) {
            return Some((split(owner.trim_end_matches('.')), constructor.to_owned()));
        }
    }
    let mut types = split(path);
    let method = types.split_off(interface_start(&types).unwrap_or(types.len() - 1));
    (!types.is_empty()).then(|| (types, method.join(".")))
}

/// Where the type ends in `Shop.Cart.System.IDisposable.Dispose`. Only custom tells.
fn interface_start(path: &[&str]) -> Option<usize> {
    let [root, .., interface, _] = path else {
        return None;
    };
    let name = interface.strip_prefix('I')?;
    name.starts_with(char::is_uppercase).then_some(())?;
    (1..path.len() - 2).rfind(|&index| [*root, "System", "Microsoft"].contains(&path[index]))
}

/// Adds a method to the path of its type. The compiler names what it makes after the member that
/// it made it from: `<Sum>b__1_0` is a lambda in `Sum`, and `<Sum>g__Twice|1_0` a local function.
fn add_member(parts: &mut Parts, name: &str, depth: usize) -> Option<()> {
    /// The state machine of a lambda in top-level statements is three deep.
    const MAX_DEPTH: usize = 4;
    if !name.starts_with('<') || name == TOP_LEVEL[1] {
        let member = match name {
            ".ctor" => parts.path.last()?.clone(),
            STATIC_CONSTRUCTOR | "<Main>$" => name.to_owned(),
            _ => with_interface(name),
        };
        parts.path.push(member);
        return Some(());
    }
    (depth < MAX_DEPTH).then_some(())?;
    let (origin, kind) = name.split_at(bracketed(name));
    add_member(parts, origin[1..].strip_suffix('>')?, depth + 1)?;
    match kind.strip_prefix("g__") {
        Some(local) => parts.path.push(up_to(local, &['|']).to_owned()),
        None if kind.starts_with("b__") => parts.closure_depth = 1,
        None => kind.starts_with('d').then_some(())?,
    }
    Some(())
}

/// The word by which the source declares a member of the type `owner`.
fn written<'a>(name: &'a str, owner: &'a str) -> &'a str {
    if name == STATIC_CONSTRUCTOR || name == "Finalize" {
        return owner;
    }
    let name = name.rsplit('.').next().unwrap_or(name);
    if name.starts_with("op_") {
        return "operator";
    }
    let property = ACCESSORS.iter().find_map(|verb| name.strip_prefix(verb));
    property.unwrap_or(name)
}

/// Recorded parameters, with types as the source spells them.
fn with_keywords(parameters: &str) -> String {
    let parameters = parameters.replace("unsigned int", "uint");
    let (mut spelt, mut copied) = (String::new(), 0);
    for (at, word) in identifiers(&parameters) {
        if let Some((_, keyword)) = KEYWORDS.iter().find(|(known, _)| *known == word) {
            spelt.extend([&parameters[copied..at], keyword]);
            copied = at + word.len();
        }
    }
    spelt + &parameters[copied..]
}
