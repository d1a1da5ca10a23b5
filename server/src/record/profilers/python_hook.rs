//! Reaches each Python process, whatever shim or script has started that.

use anyhow::Result;

use super::profiler::Setup;
use crate::record::command_line::PATH_SEPARATOR;

const HOOK: &str = include_str!("../hooks/sitecustomize.py");

pub fn install(setup: Setup) -> Result<()> {
    std::fs::write(setup.folder.join("sitecustomize.py"), HOOK)?;
    (setup.line).prepend("PYTHONPATH", setup.folder, PATH_SEPARATOR);
    Ok(())
}
