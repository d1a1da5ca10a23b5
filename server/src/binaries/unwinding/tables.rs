//! The unwinding tables of one binary.

use std::sync::OnceLock;

use object::{Object, ObjectSection};

use super::frame_rules::{FrameRules, FrameSection};
use super::hopper::Hopper;
use super::machine::Architecture;
use crate::binaries::binary::Binary;
use crate::binaries::file::BinaryFile;

struct Table {
    section: FrameSection,
    hopper: Hopper,
}

impl Table {
    fn read(file: &BinaryFile, name: &str, architecture: Architecture) -> Option<Self> {
        let object = file.parse()?;
        let section = object.section_by_name(name)?;
        let address = (name == ".eh_frame").then(|| section.address());
        let bytes = file.read_section(section.compressed_file_range().ok()?)?;
        let section = FrameSection::new(bytes.into(), address, architecture);
        let hopper = Hopper::new(Some(&section), architecture);
        Some(Self { section, hopper })
    }
}

/// What was read of a binary to unwind its frames.
pub struct BinaryTables {
    architecture: Architecture,
    eh_frame: Option<Table>,
    /// Go has its rules here. Other binaries seldom need it, so it is read late.
    debug_frame: OnceLock<Option<Table>>,
}

impl BinaryTables {
    /// `None` unless it is a 64-bit binary.
    pub fn read(binary: &Binary, architecture: Architecture) -> Option<Self> {
        binary.file.parse()?.is_64().then(|| Self {
            architecture,
            eh_frame: Table::read(&binary.file, ".eh_frame", architecture),
            debug_frame: OnceLock::new(),
        })
    }

    /// The unwinder for a virtual address of the same binary, and its rules if a table covers it.
    /// `None` if nothing covers it and the binary has no `.eh_frame`.
    pub fn at(&self, binary: &Binary, address: u64) -> Option<(&Hopper, Option<FrameRules>)> {
        let read = || Table::read(binary.dwarf_file()?, ".debug_frame", self.architecture);
        let debug_frame = std::iter::once_with(|| self.debug_frame.get_or_init(read)).flatten();
        (self.eh_frame.iter().chain(debug_frame))
            .find_map(|table| Some((&table.hopper, Some(table.section.rules(address)?))))
            .or_else(|| Some((&self.eh_frame.as_ref()?.hopper, None)))
    }
}
