//! The cost that a function's lines have as a part of other functions. Without addresses, a
//! profile shows inlining in no other way.

use std::collections::BTreeMap;

use crate::analysis::costs::Costs;
use crate::analysis::figures::{Figures, Keys};
use crate::model::{Frame, Function, FunctionKind};

/// By group of `functions`, of which there are `count`.
pub fn by_function(costs: &Costs, functions: &Keys, count: usize) -> Vec<Figures> {
    let placed = costs.placed;
    if !placed.about.native || !placed.modules.is_empty() {
        return vec![Figures::default(); count];
    }
    let frames = placed.frames.keys();
    let mut by_start = BTreeMap::new();
    for (frame, group) in frames.iter().zip(functions) {
        let function = &placed[frame.function];
        if let Some(lines) = function
            .extent
            .as_ref()
            .filter(|_| function.kind == FunctionKind::Named)
        {
            by_start.insert((function.file, *lines.start()), (function, *group));
        }
    }
    let holds = |function: &Function, frame: &Frame| {
        let lines = function.extent.as_ref();
        function.file == frame.file && lines.is_some_and(|lines| lines.contains(&frame.line))
    };
    let key = |frame: &Frame| {
        let is_away = !holds(&placed[frame.function], frame) && !placed.is_misplaced(frame);
        let (_, &(home, group)) = by_start.range(..=(frame.file, frame.line)).next_back()?;
        group.filter(|_| is_away && holds(home, frame))
    };
    costs.rollup(&frames.iter().map(key).collect::<Vec<_>>(), count)
}
