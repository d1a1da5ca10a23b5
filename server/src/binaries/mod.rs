//! Executables and libraries on disk: ELF, Mach-O and PE, with their DWARF, PDBs and unwinding
//! tables.
//!
//! `Binaries` finds the file of a recorded module and opens it once. A `Binary` then gives names,
//! lines, code and unwinding rules, and reads only the parts of its file that an answer needs.

// Finding the binary that ran.
mod build;
mod debug_link;
mod inode;
mod search;

// Reading it.
mod binary;
mod file;
mod layout;

// What it knows.
mod dwarf;
mod lines;
mod pdb;
mod section_reader;
mod symbol;
mod symbol_table;
pub mod unwinding;

pub use binary::Binary;
pub use build::{Build, hexadecimal, in_perfs_cache, is_same_build};
pub use file::read_at;
pub use inode::number as inode_of;
pub use lines::Lines;
pub use search::{Binaries, DELETED, FoundBinary, Lead, Listing, Search};
pub use symbol::{Level, Symbol, Symbols, symbols_at};
