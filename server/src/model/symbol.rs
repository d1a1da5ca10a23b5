//! Function names: demangling, splitting into scopes, and shortening for display.

use std::borrow::Cow;

pub const UNKNOWN: &str = "[unknown]";

/// The readable spelling of a name, without a Rust hash.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if name.starts_with('_') && name.len() < 4096 {
        if let Ok(rust) = rustc_demangle::try_demangle(name) {
            return format!("{rust:#}").into();
        }
        if name.trim_start_matches('_').starts_with('Z')
            && let Some(cpp) = demangle_cpp(name)
        {
            return cpp.into();
        }
    }
    match name.rsplit_once("::h") {
        Some((path, hash)) if hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => path.into(),
        _ => name.into(),
    }
}

fn demangle_cpp(name: &str) -> Option<String> {
    /// Back-references let a short mangled name expand exponentially.
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > 1 << 16 { Err(std::fmt::Error) } else { Ok(()) }
        }
    }
    let mut out = Bounded(String::new());
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut out, &Default::default()).ok()?;
    Some(out.0)
}

/// A name taken apart: `ns::Table<T>::find(int)` has the scopes `ns` and `Table`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub scopes: Vec<String>,
    /// Empty for a closure or other code with no name in the source.
    pub base: String,
    pub parameters: Option<String>,
}

impl Symbol {
    pub fn parse(name: &str) -> Self {
        let name =
            without_clone_suffix(name).replace("(anonymous namespace)::", "").replace("`anonymous namespace'::", "");
        let mut parts: Vec<String> = Vec::new();
        let (mut part, mut parameters) = (String::new(), None);
        let mut rest = name.as_str();
        while let Some(first) = rest.chars().next() {
            let mut taken = first.len_utf8();
            if let Some(operator) = operator(rest).filter(|_| part.is_empty()) {
                part = operator.split_whitespace().collect();
                taken = operator.len();
            } else if let Some(separator) =
                ["::", "->", ".", "#", "\\", "/", ";"].iter().find(|text| rest.starts_with(**text))
            {
                parts.extend((!part.is_empty()).then(|| std::mem::take(&mut part)));
                parameters = None;
                taken = separator.len();
            } else if "<([{".contains(first) {
                taken = bracketed(rest);
                let inner = rest[1..taken].strip_suffix(['>', ')', ']', '}']).unwrap_or("");
                if part.is_empty() {
                    part = leading_group(first, inner, taken == rest.len(), parts.last());
                } else if first == '(' && parameters.is_none() {
                    parameters = Some(inner.to_owned());
                }
            } else if first == ' ' && parameters.is_none() {
                // What came before was a return type.
                parts.clear();
                part.clear();
            } else if parameters.is_none() && first != '*' && first != '&' {
                part.push(first);
            }
            rest = &rest[taken..];
        }
        let numbered = |prefix| {
            part.strip_prefix(prefix)
                .is_some_and(|tail: &str| !tail.is_empty() && tail.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let in_lambda =
            part == "operator()" && parts.last().is_some_and(|scope| scope == "?" || scope.starts_with("$_"));
        let in_go_closure = numbered("func") && name.contains('.') && parts.len() > 1;
        if part == "?"
            || numbered("")
            || in_go_closure
            || in_lambda
            || name.starts_with("require::")
            || name.starts_with("include::")
        {
            part.clear();
        }
        parts.retain(|scope| scope != "?");
        Self { scopes: parts, base: part, parameters }
    }
}

/// What a bracket group stands for at the start of a part. `?` is a part with no name.
fn leading_group(bracket: char, inner: &str, is_last: bool, previous: Option<&String>) -> String {
    match bracket {
        '<' if inner == "init" => previous.cloned().unwrap_or_default(),
        // Rust's `<Type as Trait>` and `<impl Trait for Type>`, Go's `(*Type)`, Ruby's `<Class::Type>`.
        '<' | '(' if !is_last && inner != "locals" => {
            let subject = inner.split(" as ").next().unwrap_or(inner);
            let subject = subject.rsplit(" for ").next().unwrap_or(subject);
            let path = subject.split(['<', '[']).next().unwrap_or(subject);
            path.rsplit([':', ' ', '*', '&']).next().unwrap_or(path).to_owned()
        }
        _ => "?".to_owned(),
    }
}

/// The C++ operator name that `text` starts with.
fn operator(text: &str) -> Option<&str> {
    let tail = text.strip_prefix("operator")?;
    let length = if tail.starts_with("()") || tail.starts_with("[]") {
        2
    } else if tail.starts_with(' ') {
        tail.find('(').unwrap_or(tail.len())
    } else {
        let signs = tail.bytes().take_while(|byte| b"+-*/%^&|~!=<>,".contains(byte)).count();
        // In `operator<<<T>` the last sign opens the template arguments.
        let opens_template =
            signs > 1 && tail[..signs].ends_with('<') && !tail[signs..].starts_with(['(', ' ']) && signs < tail.len();
        signs - usize::from(opens_template)
    };
    (length > 0).then(|| &text[.."operator".len() + length])
}

/// The length of the bracket group that `text` starts with.
fn bracketed(text: &str) -> usize {
    let (mut depth, mut previous) = (0, 0);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' if previous == b'-' => {}
            b'>' | b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return index + 1;
        }
        previous = byte;
    }
    text.len()
}

fn without_clone_suffix(name: &str) -> &str {
    let marks = [
        " [clone ",
        " (.",
        ".cold",
        ".constprop.",
        ".isra.",
        ".part.",
        ".llvm.",
        ".lto_priv.",
        ".localalias",
        "@@",
        "_[",
        ".abi0",
    ];
    let is_suffix = |&(at, mark): &(usize, &str)| {
        at > 0 && !(mark == ".cold" && name[at + mark.len()..].starts_with(char::is_alphanumeric))
    };
    let starts = marks.iter().filter_map(|mark| Some((name.find(mark)?, *mark))).filter(is_suffix);
    &name[..starts.map(|(at, _)| at).min().unwrap_or(name.len())]
}

/// A name within `width` characters: it loses parameters, then template arguments, then outer scopes.
pub fn shorten(name: &str, width: usize) -> String {
    let fits = |text: &str| text.chars().count() <= width;
    let mut short = name.to_owned();
    for bracket in ['(', '<'] {
        if !fits(&short) {
            short = elide_groups(&short, bracket);
        }
    }
    if fits(&short) {
        return short;
    }
    let tails = short.match_indices("::").map(|(at, _)| &short[at..]).filter(|tail| tail.len() < 1024);
    let from_scope = tails.map(|tail| format!("…{tail}")).find(|tail| fits(tail));
    from_scope.unwrap_or_else(|| short.chars().take(width.saturating_sub(1)).chain(['…']).collect())
}

fn elide_groups(name: &str, bracket: char) -> String {
    let (mut out, mut rest) = (String::new(), name);
    while let Some(at) = rest.find(bracket) {
        out.push_str(&rest[..=at]);
        let follows_name = rest[..at].ends_with(|last: char| last.is_alphanumeric() || "_>)".contains(last))
            && !rest[..at].ends_with("operator");
        let length = if follows_name { bracketed(&rest[at..]) } else { 1 };
        if length > 3 {
            out.push_str(if bracket == '(' { "…)" } else { "…>" });
        } else {
            out.push_str(&rest[at + 1..at + length]);
        }
        rest = &rest[at + length..];
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_scopes_and_base() {
        for (name, wanted) in [
            ("fib.constprop.0", "|fib"),
            ("std::vector<int> ns::Table<a::b>::find<int>(int, char const*) const [clone .cold]", "ns Table|find"),
            ("(anonymous namespace)::run()::{lambda()#1}::operator()() const", "run|"),
            ("Vec3::operator<<(int)", "Vec3|operator<<"),
            ("Vec3::operator()(int)", "Vec3|operator()"),
            ("Table::~Table()", "Table|~Table"),
            ("<demo::Graph<T> as core::fmt::Debug>::fmt", "Graph|fmt"),
            ("demo::top::{{closure}}", "demo top|"),
            ("main.(*Graph[...]).run", "main Graph|run"),
            ("main.run.func1", "main run|"),
            ("Shop\\Cart->add", "Shop Cart|add"),
            ("group.<locals>.inner", "group|inner"),
            ("<module>", "|"),
            ("com/shop/Cart.<init>", "com shop Cart|Cart"),
            ("Object#top_words", "Object|top_words"),
        ] {
            let symbol = Symbol::parse(name);
            assert_eq!(format!("{}|{}", symbol.scopes.join(" "), symbol.base), wanted, "{name}");
        }
    }

    #[test]
    fn mangled_names_become_readable() {
        assert_eq!(demangle("_Z4betav"), "beta()");
        assert_eq!(demangle("_ZN4demo3top17h0123456789abcdefE"), "demo::top");
        assert_eq!(demangle("demo::top::h0123456789abcdef"), "demo::top");
        assert_eq!(demangle("_start"), "_start");
    }

    #[test]
    fn shortening_keeps_the_function_name_longest() {
        let name = "ns::Table<std::string, int>::find(std::string const&) const";
        assert_eq!(shorten(name, 45), "ns::Table<std::string, int>::find(…) const");
        assert_eq!(shorten(name, 30), "ns::Table<…>::find(…) const");
        assert_eq!(shorten(name, 18), "…::find(…) const");
    }
}
