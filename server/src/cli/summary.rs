use crate::runs::PlacedRun;
use crate::workspace::WorkspaceConfig;
use anyhow::Result;
pub fn tell_of(
    run: &PlacedRun,
    previous: Option<&PlacedRun>,
    _config: &WorkspaceConfig,
) -> Result<()> {
    eprintln!("{:?} {}", run.info, previous.is_some());
    Ok(())
}
