//! The profilers that are built into Node.

use std::path::Path;

use anyhow::Result;

use super::profiler::{Measure, Profiler, Setup};
use crate::formats::waits::Sampling;
use crate::record::command_line::{PATH_SEPARATOR, stem};
use crate::record::family::Relative;
use crate::record::runtime::Runtime;

const HOOK: &str = "profhint.cjs";
/// The folder of a `node` that puts the hook back into `NODE_OPTIONS`, and starts the real one.
const SHIMS: &str = "bin";
const FILES: [(&str, &str); 6] = [
    ("awaits.cjs", include_str!("../hooks/node/awaits.cjs")),
    (HOOK, include_str!("../hooks/node/profhint.cjs")),
    ("children.cjs", include_str!("../hooks/node/children.cjs")),
    ("clock.cjs", include_str!("../hooks/node/clock.cjs")),
    ("slices.cjs", include_str!("../hooks/node/slices.cjs")),
    ("bin/node", include_str!("../hooks/node/node.sh")),
];

/// A hook starts them. `--cpu-prof` would not reach a script that npm starts, would write nothing
/// on Ctrl-C, and would not keep the source maps of what is transpiled on loading.
pub struct V8;

impl Profiler for V8 {
    fn name(&self) -> &'static str {
        "v8"
    }

    fn runtimes(&self) -> &'static [Runtime] {
        &[Runtime::Node]
    }

    fn measures(&self) -> &'static [Measure] {
        &[Measure::Time, Measure::Memory]
    }

    fn sampling(&self, measure: Measure) -> Option<Sampling> {
        measure.if_time(Sampling::by_wall_clock("time"))
    }

    fn sees(&self) -> &'static str {
        "the scripts that Node runs, unless Node's permission model is on"
    }

    fn set_up(&self, mut setup: Setup) -> Result<()> {
        // Node would refuse to read the hook, and so to start.
        let is_confined =
            |word: &str| ["--permission", "--experimental-permission"].contains(&word);
        if setup.line.has_word(is_confined) {
            return Ok(());
        }
        if setup.measure == Measure::Memory {
            std::fs::create_dir(setup.folder.join("memory"))?;
        }
        let folder = setup.install(&FILES)?;
        let path = folder
            .join(HOOK)
            .display()
            .to_string()
            .replace('\\', "\\\\");
        let option = format!("--require \"{}\"", path.replace('"', "\\\""));
        setup.line.prepend("NODE_OPTIONS", option, " ");
        // The hook does the same for a script that Node starts.
        if cfg!(unix) && Runtime::named(&setup.line.words[0]) != Some(Runtime::Node) {
            setup
                .line
                .prepend("PATH", folder.join(SHIMS), PATH_SEPARATOR);
        }
        Ok(())
    }

    fn overlooks(&self, process: &Relative, _: &Path) -> Option<String> {
        (stem(process.name().as_ref()) == "node"
            && !process.variable("NODE_OPTIONS")?.contains(HOOK))
        .then(|| {
            "a Node process is not recorded, as it was started without our part of NODE_OPTIONS"
                .to_owned()
        })
    }
}
