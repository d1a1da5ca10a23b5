//! A transpiler puts functions of its own, such as `get`, in front of a file's code. With no source
//! map they would take the user's definitions of the same names. The transpiler keeps the order of
//! the user's functions, which tells the two kinds apart.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::model::{FunctionKind, Id, Run};
use crate::place::findings::FunctionFindings;
use crate::source::DefinitionRef;
use crate::symbols::transpiled_functions;

/// Goes through the functions from the end of the generated script. Each loses the definitions
/// that stand below one which a later function has taken.
pub fn rule_out_helpers(run: &Run, found: &mut [FunctionFindings]) {
    let mut functions = transpiled_functions(run);
    functions.sort_unstable_by_key(|&(function, position)| (Reverse(position), function));
    // By file, the byte at which the topmost definition that has been taken ends.
    let mut limits = FxHashMap::default();
    for (function, _) in functions {
        let known = &mut found[function.index()];
        let limit = limits
            .entry(run.function(function).file)
            .or_insert(usize::MAX);
        let had_any = !known.definitions.is_empty();
        known
            .definitions
            .retain(|definition| outermost(definition).start < *limit);
        match &known.definitions[..] {
            [] if had_any => (known.kind, known.matched_by) = (FunctionKind::Generated, None),
            [sole] => *limit = outermost(sole).end.min(*limit),
            _ => {}
        }
    }
}

/// The bytes of the top-level definition that holds one. Within a class, fields may be moved.
fn outermost(at: &DefinitionRef) -> std::ops::Range<usize> {
    at.ancestors().last().unwrap_or(at.get()).bytes.clone()
}
