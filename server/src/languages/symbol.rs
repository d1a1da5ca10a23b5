//! Takes a recorded function name apart. A name does not say which language it is from, so this
//! knows the punctuation of them all, and asks each language about the rest.

use super::language::{Language, Parts, SearchTerm, UNNAMED_TYPE};
use super::registry::LANGUAGES;
use super::words::bracketed;

/// Stands in, while parsing, for a part that has no name.
const UNNAMED: &str = "?";
/// Python puts this between a function and what it defines.
const LOCALS: &str = "<locals>";

/// A name taken apart: `ns::Table<T>::find(int)` has the scopes `ns` and `Table`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub scopes: Vec<String>,
    /// Empty for a closure or other code with no name in the source.
    pub base: String,
    /// Without the brackets.
    pub parameters: Option<String>,
    /// How many closures deep it is, as far as the name tells.
    pub closure_depth: usize,
}

impl Symbol {
    /// For a name that is known to be of this language.
    pub fn of(name: &str, language: &dyn Language) -> Self {
        match language.parts(name) {
            Some(parts) => Self::from_parts(parts),
            None => Self::split(language.respelt(name).as_deref().unwrap_or(name)),
        }
    }

    /// For a name of any language. The first that has a rule for it decides.
    pub fn parse(name: &str) -> Self {
        let respelt = LANGUAGES.iter().find_map(|language| language.respelt(name));
        Self::split(respelt.as_deref().unwrap_or(name))
    }

    /// Each thing that a name may mean: `main.cold` is a part of C's `main`, or Go's `cold`.
    pub fn readings(name: &str) -> Vec<Self> {
        let mut spellings: Vec<_> = LANGUAGES
            .iter()
            .map(|language| language.respelt(name))
            .collect();
        spellings.sort_unstable();
        spellings.dedup();
        let split = |respelt: &Option<String>| Self::split(respelt.as_deref().unwrap_or(name));
        let mut readings: Vec<_> = spellings.iter().map(split).collect();
        for language in LANGUAGES {
            let Some(parts) = language.parts(name) else {
                continue;
            };
            let terms = language.search_terms(&parts.path).into_iter();
            let terms = terms.map(|SearchTerm { word, qualifier }| {
                Parts::new(qualifier.into_iter().chain([word]))
            });
            for reading in terms.chain([parts]).map(Self::from_parts) {
                if !readings.contains(&reading) {
                    readings.push(reading);
                }
            }
        }
        readings
    }

    pub(super) fn from_parts(mut parts: Parts) -> Self {
        let base = parts.path.pop_if(|_| parts.closure_depth == 0);
        Self {
            scopes: parts.path,
            base: base.unwrap_or_default(),
            parameters: parts.parameters,
            closure_depth: parts.closure_depth,
        }
    }

    /// Goes by punctuation alone.
    pub(super) fn split(name: &str) -> Self {
        let name = name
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
        parts.retain(|scope| scope != LOCALS);
        let is_unnamed = |part: &String| part == UNNAMED;
        let unnamed = parts
            .iter()
            .chain([&part])
            .rev()
            .take_while(|part| is_unnamed(part));
        let closure_depth = unnamed.count();
        parts.retain(|scope| !is_unnamed(scope));
        Self {
            scopes: parts,
            base: Some(part)
                .filter(|part| !is_unnamed(part))
                .unwrap_or_default(),
            parameters,
            closure_depth,
        }
    }

    /// The named function that holds code with no name, if the name tells.
    pub fn outer(&self) -> Option<Self> {
        let (base, scopes) = self.scopes.split_last().filter(|_| self.base.is_empty())?;
        Some(Self {
            scopes: scopes.to_vec(),
            base: base.clone(),
            ..Self::default()
        })
    }

    /// The scopes, as slices.
    pub fn qualifiers(&self) -> Vec<&str> {
        self.scopes.iter().map(String::as_str).collect()
    }

    /// The innermost scope that is a word of the source.
    pub fn named_scope(&self) -> Option<&String> {
        self.scopes.iter().rfind(|scope| *scope != UNNAMED_TYPE)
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
        '<' if inner == "locals" => LOCALS.to_owned(),
        '<' if matches!(
            inner,
            "lambda" | "listcomp" | "genexpr" | "dictcomp" | "setcomp"
        ) =>
        {
            UNNAMED.to_owned()
        }
        // Rust's `<Type as Trait>` and `<impl Trait for Type>`, Go's `(*Type)`, Ruby's
        // `<Class::Type>`.
        '<' | '(' if !is_last => {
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
            ("Shop/Cart::total^", "Shop Cart|total"),
            ("block (2 levels) in Cart#total", "Cart total|"),
            ("main.run.func1.2", "main run|"),
            ("main::$_0::operator()(int) const", "main|"),
            ("void std::sort<main::{lambda(int)#1}>(int*)", "std|sort"),
            ("shop/App$1.run_[j]", "shop App 0|run"),
            ("shop/App.<clinit>", "shop App|static"),
            ("shop/App.lambda$sum$0", "shop App sum|"),
            ("shop/App.find(I)Ljava/lang/String|", "shop App|find"),
            ("shop.part.Run", "shop part|Run"),
            ("engine.isra.load", "engine isra|load"),
            ("cache.coldest", "cache|coldest"),
        ] {
            let symbol = Symbol::parse(name);
            assert_eq!(
                format!("{}|{}", symbol.scopes.join(" "), symbol.base),
                wanted,
                "{name}"
            );
        }
    }

    #[test]
    fn a_suffix_is_cut_only_in_the_languages_that_add_it() {
        let base =
            |file| Symbol::of("main.cold", crate::languages::language_of(file).unwrap()).base;
        assert_eq!([base("a.c"), base("a.go")], ["main", "cold"]);
    }
}
