//! Heap profilers. They share the names of their metrics.

pub mod dhat;
pub mod heaptrack;
pub mod massif;

mod frames;
mod metrics;
