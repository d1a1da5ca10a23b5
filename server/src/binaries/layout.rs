//! Converts between offsets into a binary's file and its virtual addresses.

use object::{BinaryFormat, Object, ObjectSection, ObjectSegment, SectionKind};

use super::file::ObjectFile;
use super::symbol::Symbol;

/// Where the parts of a file are loaded.
pub struct Layout {
    /// The offset, size and virtual address of each.
    parts: Vec<[u64; 3]>,
    /// The virtual address of the file's header.
    pub base: u64,
}

impl Layout {
    pub(super) fn of(file: &ObjectFile) -> Self {
        let segments = file.segments().map(|at| (at.file_range(), at.address()));
        // `perf inject` may write files that have sections of code, but no segments.
        let code = file.sections().filter(|at| at.kind() == SectionKind::Text);
        let code = code.filter_map(|at| Some((at.file_range()?, at.address())));
        let parts = (segments.chain(code)).map(|((offset, size), address)| [offset, size, address]);
        let with_header = match file.format() {
            BinaryFormat::Elf => file.segments().next(),
            BinaryFormat::MachO => file.segments().find(|at| at.name() == Ok(Some("__TEXT"))),
            _ => None,
        };
        Self {
            parts: parts.collect(),
            base: with_header.map_or(file.relative_address_base(), |segment| segment.address()),
        }
    }

    #[inline]
    pub fn virtual_address(&self, offset: u64) -> Option<u64> {
        let holds = |[start, size, _]: &&[u64; 3]| offset.wrapping_sub(*start) < *size;
        let [start, _, address] = self.parts.iter().find(holds)?;
        Some(address.wrapping_add(offset.wrapping_sub(*start)))
    }

    pub fn offset(&self, address: u64) -> Option<u64> {
        self.parts.iter().find_map(|&[start, size, first]| {
            let within = address.wrapping_sub(first);
            (within < size).then(|| start.wrapping_add(within))
        })
    }

    /// The symbol that `find` has at the virtual address of an offset, with its range in offsets.
    pub(super) fn symbol(
        &self,
        offset: u64,
        find: impl Fn(u64) -> Option<Symbol>,
    ) -> Option<Symbol> {
        let address = self.virtual_address(offset)?;
        let Symbol { name, addresses } = find(address)?;
        let to_offset = |own: u64| own.wrapping_sub(address).wrapping_add(offset);
        let addresses = to_offset(addresses.start)..to_offset(addresses.end);
        Some(Symbol { name, addresses })
    }
}
