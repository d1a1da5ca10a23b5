//! Reaches each Python process, whatever shim or script has started that.

use anyhow::Result;

use super::profiler::Setup;
use crate::record::command_line::PATH_SEPARATOR;

/// The file that Python imports as it starts.
pub const HOOK: &str = "sitecustomize.py";
pub const AWAITS_HOOK: &str = "profhint_asyncio.py";
/// The function of `HOOK` in which a process waits before it ends.
pub const LAST_LOOK: &str = "wait_for_last_look";
const FILES: [(&str, &str); 6] = [
    (AWAITS_HOOK, include_str!("../hooks/profhint_asyncio.py")),
    (HOOK, include_str!("../hooks/sitecustomize.py")),
    (
        "profhint_cprofile.py",
        include_str!("../hooks/profhint_cprofile.py"),
    ),
    (
        "profhint_endings.py",
        include_str!("../hooks/profhint_endings.py"),
    ),
    (
        "profhint_memory.py",
        include_str!("../hooks/profhint_memory.py"),
    ),
    (
        "profhint_tracemalloc.py",
        include_str!("../hooks/profhint_tracemalloc.py"),
    ),
];

pub fn install(mut setup: Setup) -> Result<()> {
    let folder = setup.install(&FILES)?;
    setup.line.prepend("PYTHONPATH", folder, PATH_SEPARATOR);
    Ok(())
}
