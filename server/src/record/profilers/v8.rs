//! The profilers that are built into Node.

use anyhow::Result;

use super::profiler::{Measure, Profiler, Setup};
use crate::record::command_line::{CommandLine, Runtime};

const HOOK: &str = include_str!("../hooks/node.cjs");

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

    fn check(&self, _: &CommandLine) -> Result<()> {
        Ok(())
    }

    fn set_up(&self, setup: Setup) -> Result<()> {
        let hook = setup.folder.join(match setup.measure {
            Measure::Time => "time.cjs",
            Measure::Memory => "memory.cjs",
        });
        std::fs::write(&hook, HOOK)?;
        let path = hook.display().to_string().replace('\\', "\\\\");
        let option = format!("--require \"{}\"", path.replace('"', "\\\""));
        setup.line.prepend("NODE_OPTIONS", option, " ");
        Ok(())
    }

    fn why_nothing(&self) -> &'static str {
        "Node was not started, or was killed, or a script replaced NODE_OPTIONS"
    }
}
