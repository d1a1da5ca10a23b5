//! From a hot line to its cause: filters, time ranges, sums of metrics, trees and instructions.

mod editor;
mod filters;
mod instructions;
mod metrics;
mod times;
