//! Tells whether a file is whole, where its producer writes no trailer.

use rustc_hash::FxHashSet;

use super::dialect::Dialect;
use crate::model::Recorded;
use crate::model::recorded::FunctionId;

/// Producers round each figure, so a function's costs may fall this far short of the calls to it.
const ROUNDING: f64 = 0.001;

/// For a file whose last row has no line end: what shows that it was cut there. An editor may have
/// trimmed a whole file, so the call graph decides. `last` is the function of that row.
pub fn sign_of_a_cut(
    dialect: Dialect,
    last: FunctionId,
    profile: &Recorded,
) -> Option<&'static str> {
    if !dialect.lists_every_callee() {
        return None;
    }
    let sites = profile.sites.keys().iter();
    let listed: FxHashSet<_> = sites.map(|site| site.at.function).collect();
    let calls = profile.calls.keys();
    if calls.iter().any(|call| !listed.contains(&call.callee)) {
        return Some("it calls functions that it never comes to");
    }
    (dialect.ends_its_last_row() && !adds_up(last, profile))
        .then_some("its last cost may have lost digits")
}

/// Whether the calls to a function are there, and are covered by its own costs and its calls.
fn adds_up(function: FunctionId, profile: &Recorded) -> bool {
    let (mut called, mut spent) = (0.0, 0.0);
    for row in profile.calls.rows() {
        // A recursive call is on both sides.
        if row.key.callee == function {
            called += row.values[0] as f64;
        }
        if row.key.site.at.function == function {
            spent += row.values[0] as f64;
        }
    }
    let sites = profile.sites.rows();
    let own = sites.filter(|row| row.key.at.function == function);
    spent += own.map(|row| row.values[0] as f64).sum::<f64>();
    called > 0.0 && spent >= called * (1.0 - ROUNDING)
}
