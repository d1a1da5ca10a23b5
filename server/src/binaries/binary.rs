//! An executable or shared library, with the file that has its debug information.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::build::hexadecimal;
use super::debug_link::Link;
use super::file::{BinaryFile, ObjectFile};
use super::layout::Layout;
use super::pdb::{self, Pdb};
use super::symbol::{Symbols, symbols_at};
use super::symbol_table::SymbolTable;

/// An ELF, Mach-O or PE file.
pub struct Binary {
    pub build_id: Option<String>,
    /// False for a separate debug file.
    pub has_code: bool,
    pub architecture: Architecture,
    pub layout: Layout,
    pub(super) file: Arc<BinaryFile>,
    pub(super) debug_file: Option<DebugFile>,
}

/// Where a binary's debug information is.
pub(super) enum DebugFile {
    /// It may be the binary's own file.
    Dwarf(Arc<BinaryFile>),
    Pdb(Box<Pdb>),
}

fn build_id(object: &ObjectFile) -> Option<String> {
    (object.build_id().ok().flatten().map(hexadecimal))
        .or_else(|| Some(hexadecimal(&object.mach_uuid().ok()??)))
        .or_else(|| Some(pdb::wanted_id(&object.pdb_info().ok()??)))
}

impl DebugFile {
    /// Looks in the binary itself, in the usual places, and in the user's `chosen` paths.
    fn find(file: &Arc<BinaryFile>, object: &ObjectFile, chosen: &[PathBuf]) -> Option<Self> {
        let link = Link::of(object);
        if object.has_debug_symbols() && !matches!(link, Link::Pdb(_)) {
            return Some(Self::Dwarf(file.clone()));
        }
        let id = build_id(object);
        let open = |path: &PathBuf| {
            if let Link::Pdb(_) = link {
                let pdb = Pdb::open(path, id.as_ref()?, object.relative_address_base())?;
                return Some(Self::Pdb(pdb.into()));
            }
            let other = BinaryFile::open(path)?;
            let parsed = other.parse()?;
            (parsed.has_debug_symbols() && build_id(&parsed) == id)
                .then(|| Self::Dwarf(other.clone()))
        };
        let candidates = link.candidates(&file.path, id.as_deref(), chosen);
        let in_objects = || {
            link.has_its_objects(&file.path)
                .then(|| Self::Dwarf(file.clone()))
        };
        candidates.iter().find_map(open).or_else(in_objects)
    }
}

impl Binary {
    pub(super) fn open(path: &Path, chosen: &[PathBuf]) -> Option<Self> {
        Self::of(BinaryFile::open(path)?, chosen)
    }

    pub(super) fn of(file: Arc<BinaryFile>, chosen: &[PathBuf]) -> Option<Self> {
        let object = file.parse()?;
        let is_dropped_code = |section: object::Section<_>| {
            matches!(section.name(), Ok(".text" | "__text"))
                && section.file_range().is_none_or(|(offset, _)| offset == 0)
        };
        Some(Self {
            build_id: build_id(&object),
            has_code: !object.sections().any(is_dropped_code),
            architecture: object.architecture(),
            layout: Layout::of(&object),
            debug_file: DebugFile::find(&file, &object, chosen),
            file: file.clone(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn has_debug_info(&self) -> bool {
        self.debug_file.is_some()
    }

    pub(super) fn dwarf_file(&self) -> Option<&BinaryFile> {
        match self.debug_file.as_ref()? {
            DebugFile::Dwarf(file) => Some(file),
            DebugFile::Pdb(_) => None,
        }
    }

    /// Whether it was overwritten since it was opened. Its answers may then lack parts.
    pub fn has_changed(&self) -> bool {
        self.file.has_changed() || self.dwarf_file().is_some_and(BinaryFile::has_changed)
    }

    /// The machine code at a virtual address.
    pub fn code(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        self.file.read(self.layout.offset(address)?, length)
    }

    /// The symbol at each of some offsets into the file. Its range is in offsets too.
    pub fn symbols(&self, offsets: &[u64]) -> Option<Symbols> {
        let by_offset = |find: &dyn Fn(u64) -> _| {
            symbols_at(offsets, |offset| self.layout.symbol(offset, find))
        };
        if let Some(DebugFile::Pdb(pdb)) = &self.debug_file {
            let context = pdb.context()?;
            return Some(by_offset(&|address| context.symbol(address)));
        }
        let object = self.file.parse()?;
        let debug_file = self.dwarf_file().and_then(BinaryFile::parse);
        let table = SymbolTable::new(&object, debug_file.as_ref());
        Some(by_offset(&|address| table.at(address)))
    }

    /// The virtual address and the name of each function in the file that has the DWARF.
    pub fn functions(&self) -> Option<Vec<(u64, &str)>> {
        let object = self.dwarf_file()?.parse()?;
        let symbols = object.symbols().chain(object.dynamic_symbols());
        let functions = symbols
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
            .map(|symbol| (symbol.address(), symbol.name().unwrap_or("")));
        Some(functions.collect())
    }
}
