//! Turns perf's symbols into frames. A runtime that compiles as it runs puts more than a name into
//! the symbols that it gives perf.

use crate::formats::values;
use crate::model::paths::base_name;
use crate::model::recorded::{Frame, Function};
use crate::model::{Name, Recorded};

/// In one symbol.
const MAX_JAVA_FRAMES: usize = 1024;
/// What V8 calls the kinds of code that come from a script.
const SCRIPT_CODE: [&str; 6] = [
    "JS",
    "LazyCompile",
    "Function",
    "InterpretedFunction",
    "Script",
    "Eval",
];
/// V8's marks for its compilers.
const TIERS: [char; 5] = ['~', '^', '+', '*', '\''];

/// The frames that a symbol stands for, outermost first. `start` is its first address, or 0.
pub fn frames(symbol: &str, module: Name, start: u64, profile: &mut Recorded) -> Vec<Frame> {
    let file = base_name(&profile.names[module]);
    let is_generated = file.ends_with(".map") || file.starts_with("jitted-");
    let script = is_generated.then(|| node(symbol, profile).or_else(|| python(symbol, profile)));
    // With no module and no address, the code of all tiers and processes is one function.
    if let Some(function) = script.flatten() {
        return vec![Frame {
            function: profile.functions.intern(function),
            file: function.file,
            is_resolved: true,
            ..Frame::default()
        }];
    }
    let frame = |symbol: &str| {
        let java = symbol
            .strip_prefix('L')
            .filter(|class| class.contains(";::"))
            .map(|class| class.replace(";::", "::"));
        let name = profile.names.name(java.as_deref().unwrap_or(symbol));
        Frame {
            function: profile.functions.intern(Function {
                name,
                module,
                start,
                ..Function::default()
            }),
            ..Frame::default()
        }
    };
    let most = if is_generated { MAX_JAVA_FRAMES } else { 1 };
    symbol.splitn(most, "->").map(frame).collect()
}

/// `JS:*name /path/a.js:LINE:COLUMN`
fn node(symbol: &str, profile: &mut Recorded) -> Option<Function> {
    let (kind, rest) = symbol.split_once(':')?;
    SCRIPT_CODE.contains(&kind).then_some(())?;
    let (rest, column) = values::place(rest.trim_start_matches(TIERS))?;
    let (rest, line) = values::place(rest)?;
    // Both the name and the path may hold spaces.
    let gap = [" /", " file:"].iter().filter_map(|start| rest.find(start));
    let (name, file) = rest.split_at(gap.min().or_else(|| rest.rfind(' '))?);
    let name = if name.is_empty() { "(anonymous)" } else { name };
    Some(Function {
        line,
        start: column.saturating_sub(1).into(),
        ..profile.function(name, &file[1..], "")
    })
}

/// `py::Class.name:/path/a.py`
fn python(symbol: &str, profile: &mut Recorded) -> Option<Function> {
    let (name, file) = symbol.strip_prefix("py::")?.split_once(':')?;
    Some(profile.function(name, file, ""))
}
