//! Tables, trees, annotated source and exports. Text from a profile stays text in each of them.

pub mod annotate;
pub mod export;
pub mod info;
pub mod names;
pub mod table;
pub mod text;
pub mod tree;
