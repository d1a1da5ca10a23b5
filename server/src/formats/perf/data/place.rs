//! Where a frame is.

use crate::model::id;

id! {
    /// The default is no module.
    ModuleId
}

/// A place in code, whichever process ran it. The default is an unknown one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub module: ModuleId,
    /// An offset into the module's file, or a run-time address if it has none.
    pub address: u64,
}
