//! Why a recording goes through `perf script`.

use std::fmt::{self, Display, Formatter};

/// What a recording holds that our own reader cannot decode.
#[derive(Debug)]
pub struct NeedsPerf(pub &'static str);

impl Display for NeedsPerf {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "it holds {}, which only perf can decode", self.0)
    }
}

impl std::error::Error for NeedsPerf {}
