//! Finds a report's columns by name, and admits as costs only those that can be summed.

use super::cells::clean;
use crate::model::Unit;

/// A shorter heading with a dot in it is no hardware event.
const SHORTEST_EVENT: usize = 9;

/// The index of each column that has a meaning.
#[derive(Default)]
pub struct Columns {
    pub count: usize,
    pub function: Option<usize>,
    pub stack: Option<usize>,
    pub full_name: Option<usize>,
    pub module: Option<usize>,
    pub file: Option<usize>,
    pub line: Option<usize>,
    pub start: Option<usize>,
    pub assembly: Option<usize>,
    /// gprof-cc: the index on the left and on the right, the name, and the time in callees.
    pub graph: Option<[usize; 4]>,
    pub labels: Vec<(&'static str, usize)>,
    pub costs: Vec<Cost>,
    pub base_names: bool,
    /// Some column has a name that only VTune would give it.
    pub is_vtune: bool,
}

/// A column of self costs.
pub struct Cost {
    pub column: usize,
    pub name: String,
    pub unit: Unit,
    /// The column with the inclusive share of the same metric.
    pub total: Option<usize>,
}

impl Columns {
    pub fn new(header: &[String]) -> Self {
        let titles: Vec<_> = header
            .iter()
            .map(|cell| {
                clean(cell)
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")
                    .replace(": ", ":")
            })
            .collect();
        let keys: Vec<_> = titles.iter().map(|title| title.to_lowercase()).collect();
        let find = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| keys.iter().position(|key| key == name))
        };
        let path = find(&["source file path"]);
        let composite = keys.iter().position(|key| {
            key.contains(" / ")
                && (key.starts_with("function") || key.starts_with("source function"))
        });
        let mut costs = Vec::new();
        for (column, key) in keys.iter().enumerate() {
            let stem = key.strip_suffix(":self").unwrap_or(key);
            let superseded = find(&[&format!("{stem}:self"), stem]) != Some(column);
            if let Some(unit) = unit_of(stem).filter(|_| !superseded) {
                let name = titles[column]
                    .rsplit_once(':')
                    .filter(|_| stem != key)
                    .map_or(&*titles[column], |(name, _)| name);
                costs.push(Cost {
                    column,
                    name: name.to_owned(),
                    unit,
                    total: find(&[&format!("{stem}:total")]),
                });
            }
        }
        let graph = || {
            Some([
                find(&["index"])?,
                keys.iter().rposition(|key| key == "index")?,
                find(&["name"])?,
                keys.iter().position(|key| key.ends_with(":children"))?,
            ])
        };
        let signs = [
            "cpu time",
            "clockticks",
            "hardware event",
            "allocation size",
            "allocations:",
            "instructions retired",
            "wait time",
            "inst_retired",
            "cpu_clk",
        ];
        Self {
            count: keys.len(),
            function: find(&["function", "source function"]).or(composite),
            stack: find(&["function stack", "source function stack"]),
            full_name: find(&["function (full)"]),
            module: find(&["module"]),
            file: path.or(find(&["source file"])),
            line: find(&["source line"]),
            start: find(&["start address"]),
            assembly: find(&["assembly"]),
            graph: graph(),
            labels: ["thread", "process"]
                .into_iter()
                .filter_map(|label| Some((label, find(&[label])?)))
                .collect(),
            costs,
            base_names: path.is_none(),
            is_vtune: keys
                .iter()
                .any(|key| signs.iter().any(|sign| key.starts_with(sign))),
        }
    }

    pub fn names_code(&self) -> bool {
        self.graph.is_some()
            || [self.function, self.stack, self.file, self.assembly]
                .iter()
                .any(Option::is_some)
    }
}

/// The unit of a column that can be summed. Many ratios carry no mark, so only known names pass.
fn unit_of(key: &str) -> Option<Unit> {
    let is_derived = key
        .split([' ', ':'])
        .any(|word| ["rate", "ratio", "average", "bound"].contains(&word));
    if is_derived || key.contains('%') || key.ends_with(":total") || key.ends_with(":children") {
        return None;
    }
    match key.split(':').next()? {
        "function range size" | "start time" | "end time" | "elapsed time" => None,
        "allocations" | "clockticks" | "instructions retired" | "loads" | "stores" => {
            Some(Unit::Count)
        }
        name if name.ends_with(" time") || name.ends_with(" time by utilization") => {
            Some(Unit::Nanoseconds)
        }
        name if name.ends_with(" size") => Some(Unit::Bytes),
        name if name.ends_with(" count") => Some(Unit::Count),
        // A hardware event, such as `INST_RETIRED.ANY`.
        name if name.contains('.')
            && name.starts_with(char::is_alphabetic)
            && !name.contains(' ')
            && name.len() >= SHORTEST_EVENT =>
        {
            Some(Unit::Count)
        }
        _ => None,
    }
}
