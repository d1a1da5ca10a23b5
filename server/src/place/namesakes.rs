//! Narrows a file's definitions to those that are worth scoring against a recorded name.

use crate::languages::Symbol;
use crate::model::MatchedBy;
use crate::source::{CROWD, ParsedText};

/// In the order of the text. `lines` are the function's recorded ones.
pub fn candidates(file: &ParsedText, symbol: &Symbol, by: MatchedBy, lines: &[u32]) -> Vec<usize> {
    let (Some(language), index, base) = (file.language, file.index(), &*symbol.base) else {
        return Vec::new();
    };
    let (mut lists, mut found) = (Vec::new(), Vec::new());
    let scope = symbol.qualifiers().last().copied();
    for name in [base].into_iter().chain(language.undecorated(base)) {
        lists.push(index.named(name));
        if scope.is_some() {
            found.extend(index.scoped(name, scope));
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
        let holds_line = |&at: &usize| {
            let extent = &file.definitions()[at].lines;
            lines.iter().any(|line| extent.contains(line))
        };
        // Otherwise the rest of a crowd cannot beat those that are taken, only equal them.
        let may_any_win = match by {
            MatchedBy::NameAlone => scope.is_none(),
            _ => symbol.parameters.is_some() && !near.iter().any(holds_line),
        };
        found.extend(
            list.iter()
                .take(if may_any_win { list.len() } else { CROWD }),
        );
        found.extend(near);
    }
    found.sort_unstable();
    found.dedup();
    found
}
