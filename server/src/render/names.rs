//! Function names as they fit into the room that there is.

use super::text::printable;
use crate::analysis::NamedFunction;
use crate::engine::Snapshot;
use crate::languages::{Symbol, bracketed};

/// No width is near this many bytes, so a longer tail need not be tried.
const LONGEST_TAIL: usize = 1024;
/// A name of up to so many characters needs no compacting.
const COMPACT: usize = 28;

/// A name within `width` characters: it loses parameters, then template arguments, then outer
/// scopes.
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
    let tails = short
        .match_indices("::")
        .map(|(at, _)| &short[at..])
        .filter(|tail| tail.len() < LONGEST_TAIL);
    let from_scope = tails.map(|tail| format!("…{tail}")).find(|tail| fits(tail));
    from_scope.unwrap_or_else(|| {
        short
            .chars()
            .take(width.saturating_sub(1))
            .chain(['…'])
            .collect()
    })
}

/// For where there is room for a few words only: a long name's own part, and the scope around it.
pub fn compact(name: &str) -> String {
    let Symbol { scopes, base, .. } = Symbol::parse(name);
    let separator = if name.contains("::") { "::" } else { "." };
    match scopes.last() {
        _ if name.chars().count() <= COMPACT || base.is_empty() => shorten(name, 2 * COMPACT),
        Some(scope) => format!("{scope}{separator}{base}"),
        // A phrase, such as `lambda in parse`.
        None if name.contains(' ') && !name.contains(['(', '<']) => shorten(name, 2 * COMPACT),
        None => base,
    }
}

/// A function's label for a narrow place that shows no file.
pub fn compact_name(snapshot: &Snapshot, function: &NamedFunction) -> String {
    let (placed, id) = snapshot.locate(function.costliest());
    let name = match placed[id].label {
        Some(_) => shorten(&function.title, 4 * COMPACT),
        None => compact(&function.title),
    };
    let qualifier = function.qualifier.iter().map(|place| format!(" ({place})"));
    printable(&String::from_iter([name].into_iter().chain(qualifier))).into_owned()
}

fn elide_groups(name: &str, bracket: char) -> String {
    let mut out = String::new();
    let mut rest = name;
    while let Some(at) = rest.find(bracket) {
        out.push_str(&rest[..=at]);
        let follows_name = rest[..at]
            .ends_with(|last: char| last.is_alphanumeric() || "_>)".contains(last))
            && !rest[..at].ends_with("operator")
            || bracket == '<' && out.ends_with("< <");
        let length = if follows_name {
            bracketed(&rest[at..])
        } else {
            1
        };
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
    fn shortening_keeps_the_function_name_longest() {
        let name = "ns::Table<std::string, int>::find(std::string const&) const";
        assert_eq!(
            shorten(name, 45),
            "ns::Table<std::string, int>::find(…) const"
        );
        assert_eq!(shorten(name, 30), "ns::Table<…>::find(…) const");
        assert_eq!(shorten(name, 18), "…::find(…) const");
        assert_eq!(
            shorten("std::operator< <char, std::less<char> >(int)", 25),
            "std::operator< <…>(…)"
        );
        assert_eq!(compact(name), "Table::find");
        assert_eq!(compact("com.example.shop.Cart.total(int)"), "Cart.total");
        assert_eq!(
            compact("lambda in a_function_with_a_long_name"),
            "lambda in a_function_with_a_long_name"
        );
    }
}
