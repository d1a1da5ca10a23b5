//! profhint's modules, each using only those above it. This is no public API: the library exists
//! for the binary, the tests and the fuzz targets. See docs/architecture.md.

mod parallel;
pub mod model;

pub mod formats;

pub mod source;

pub mod analysis;

pub mod report;

pub mod workspace;

pub mod cli;
pub mod lsp;
