//! profhint's layers, each using only those above it. This is no public API: the library exists
//! for the binary, the tests and the fuzz targets. See docs/architecture.md.

#![deny(unsafe_code)]

mod log;
pub mod model;

pub mod binaries;

pub mod languages;

pub mod formats;

pub mod source;

pub mod symbols;

pub mod place;

pub mod analysis;

pub mod store;

pub mod discover;

pub mod copies;

pub mod record;

pub mod engine;

pub mod queries;

pub mod render;

pub mod lsp;

pub mod cli;

#[cfg(test)]
mod testing;
