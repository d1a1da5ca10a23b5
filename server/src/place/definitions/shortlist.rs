//! Narrows a file's definitions to those that are worth scoring against a recorded name.

use super::matching::holds_any;
use crate::languages::Symbol;
use crate::model::MatchedBy;
use crate::source::{CROWD, ParsedText};

/// The indexes of those definitions, in the order of the text. `lines` are the function's recorded ones, in order.
pub fn of(file: &ParsedText, symbol: &Symbol, by: MatchedBy, lines: &[u32]) -> Vec<usize> {
    let (Some(language), index, base) = (file.language, file.index(), &*symbol.base) else {
        return Vec::new();
    };
    let (mut lists, mut found) = (Vec::new(), Vec::<usize>::new());
    let overloads = (symbol.parameters.as_ref()).and_then(|list| index.taking(base, list));
    // A definition that lacks a rare type of the recorded parameters is not the overload that is meant.
    let overloads = overloads.filter(|few| few.len() <= CROWD);
    let all = |list: &'_ [usize]| match overloads {
        Some(_) => list.len().min(CROWD),
        None => list.len(),
    };
    found.extend(overloads.unwrap_or(&[]));
    let scope = symbol.qualifiers().last().copied();
    for name in [base].into_iter().chain(language.undecorated(base)) {
        lists.push(index.named(name));
        if scope.is_some() {
            let scoped = index.scoped(name, scope);
            found.extend(&scoped[..all(scoped)]);
            found.extend(index.scoped(name, None).iter().take(CROWD));
        }
    }
    if language.may_name_closure(base) {
        lists.push(&index.closures);
    }
    // A name such as `<clinit>` fits every type.
    if language.may_name_type(base, "") {
        lists.push(&index.types);
        found.extend(scope.map_or(&[][..], |name| index.scoped(name, scope)));
    }
    for list in lists {
        let near = file.around(list, lines.iter().copied());
        let holds_line = |&at: &usize| holds_any(&file.definitions()[at], lines);
        // Otherwise the rest of a crowd cannot beat those that are taken, only equal them.
        let may_any_win = match by {
            MatchedBy::NameAlone => scope.is_none(),
            _ => symbol.parameters.is_some() && !near.iter().any(holds_line),
        };
        found.extend(
            list.iter()
                .take(if may_any_win { all(list) } else { CROWD }),
        );
        found.extend(near);
    }
    found.sort_unstable();
    found.dedup();
    found
}
