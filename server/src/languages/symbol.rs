//! Takes a recorded function name apart. A name does not say which language it is from, so this
//! knows the punctuation of them all, and asks each language about the rest.

use super::registry::LANGUAGES;
use super::words::{bracketed, is_number};

/// Stands in, while parsing, for a part that has no name.
const UNNAMED: &str = "?";

/// A name taken apart: `ns::Table<T>::find(int)` has the scopes `ns` and `Table`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub scopes: Vec<String>,
    /// Empty for a closure or other code with no name in the source.
    pub base: String,
    /// Without the brackets.
    pub parameters: Option<String>,
}

impl Symbol {
    pub fn parse(name: &str) -> Self {
        let name = without_clone_suffix(name)
            .replace("(anonymous namespace)::", "")
            .replace("`anonymous namespace'::", "");
        let mut parts: Vec<String> = Vec::new();
        let (mut part, mut parameters) = (String::new(), None);
        let mut rest = name.as_str();
        while let Some(first) = rest.chars().next() {
            let mut taken = first.len_utf8();
            if let Some(operator) = operator(rest).filter(|_| part.is_empty()) {
                part = operator.split_whitespace().collect();
                taken = operator.len();
            } else if let Some(separator) = ["::", "->", ".", "#", "\\", "/", ";"]
                .iter()
                .find(|text| rest.starts_with(**text))
            {
                parts.extend((!part.is_empty()).then(|| std::mem::take(&mut part)));
                parameters = None;
                taken = separator.len();
            } else if "<([{".contains(first) {
                taken = bracketed(rest);
                let inner = rest[1..taken]
                    .strip_suffix(['>', ')', ']', '}'])
                    .unwrap_or("");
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
        parts
            .iter_mut()
            .chain([&mut part])
            .filter(|part| *part == UNNAMED)
            .for_each(String::clear);
        if is_number(&part)
            || LANGUAGES
                .iter()
                .any(|language| language.is_made_up(&name, &parts, &part))
        {
            part.clear();
        }
        parts.retain(|scope| !scope.is_empty());
        Self {
            scopes: parts,
            base: part,
            parameters,
        }
    }

    /// The scopes, with nested types taken apart too.
    pub fn qualifiers(&self) -> Vec<&str> {
        let marks: Vec<_> = LANGUAGES
            .iter()
            .filter_map(|language| language.nested_type_mark())
            .collect();
        self.scopes
            .iter()
            .flat_map(|scope| scope.split(&marks[..]))
            .collect()
    }

    /// Whether it is a method of some type, by the convention that types are capitalised.
    pub fn is_in_a_type(&self) -> bool {
        let is_top_level = |scope| {
            LANGUAGES
                .iter()
                .any(|language| language.top_level_type() == Some(scope))
        };
        self.qualifiers()
            .last()
            .is_some_and(|&scope| scope.starts_with(char::is_uppercase) && !is_top_level(scope))
    }
}

/// What a bracket group stands for at the start of a part.
fn leading_group(bracket: char, inner: &str, is_last: bool, previous: Option<&String>) -> String {
    match bracket {
        '<' if inner == "init" => previous.cloned().unwrap_or_default(),
        // Rust's `<Type as Trait>` and `<impl Trait for Type>`, Go's `(*Type)`, Ruby's
        // `<Class::Type>`.
        '<' | '(' if !is_last && inner != "locals" => {
            let subject = inner.split(" as ").next().unwrap_or(inner);
            let subject = subject.rsplit(" for ").next().unwrap_or(subject);
            let path = subject.split(['<', '[']).next().unwrap_or(subject);
            path.rsplit([':', ' ', '*', '&'])
                .next()
                .unwrap_or(path)
                .to_owned()
        }
        _ => UNNAMED.to_owned(),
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
        let signs = tail
            .bytes()
            .take_while(|byte| b"+-*/%^&|~!=<>,".contains(byte))
            .count();
        // In `operator<<<T>` the last sign opens the template arguments.
        let opens_template = signs > 1
            && tail[..signs].ends_with('<')
            && !tail[signs..].starts_with(['(', ' '])
            && signs < tail.len();
        signs - usize::from(opens_template)
    };
    (length > 0).then(|| &text[.."operator".len() + length])
}

fn without_clone_suffix(name: &str) -> &str {
    let marks = LANGUAGES.iter().flat_map(|language| language.clone_marks());
    let is_suffix = |&(at, mark): &(usize, &str)| {
        at > 0 && !(mark == ".cold" && name[at + mark.len()..].starts_with(char::is_alphanumeric))
    };
    let starts = marks
        .filter_map(|mark| Some((name.find(mark)?, *mark)))
        .filter(is_suffix);
    &name[..starts.map(|(at, _)| at).min().unwrap_or(name.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_scopes_and_base() {
        for (name, wanted) in [
            ("fib.constprop.0", "|fib"),
            (
                "std::vector<int> ns::Table<a::b>::find<int>(int, char const*) const [clone .cold]",
                "ns Table|find",
            ),
            (
                "(anonymous namespace)::run()::{lambda()#1}::operator()() const",
                "run|",
            ),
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
            assert_eq!(
                format!("{}|{}", symbol.scopes.join(" "), symbol.base),
                wanted,
                "{name}"
            );
        }
    }
}
