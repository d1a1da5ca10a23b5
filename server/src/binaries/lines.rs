//! The source lines at a binary's addresses, from DWARF or a PDB.

use std::borrow::Cow;
use std::cell::OnceCell;

use object::{Object, SymbolMap, SymbolMapName};

use super::binary::{Binary, DebugFile};
use super::dwarf::Dwarf;
use super::file::BinaryFile;
use super::pdb::PdbContext;
use super::symbol::Level;

/// Looks virtual addresses up in a binary's debug information. It keeps what it has parsed.
pub struct Lines<'a>(Source<'a>);

enum Source<'a> {
    Pdb(Box<PdbContext<'a>>),
    Object {
        file: &'a BinaryFile,
        dwarf: Option<Box<Dwarf<'a>>>,
        symbols: OnceCell<Option<SymbolMap<SymbolMapName<'a>>>>,
    },
}

impl<'a> Lines<'a> {
    /// A binary with no debug information gives its symbols only. `None` if it is unreadable.
    pub fn of(binary: &'a Binary) -> Option<Self> {
        let (file, dwarf) = match &binary.debug_file {
            Some(DebugFile::Pdb(pdb)) => return Some(Self(Source::Pdb(pdb.context()?.into()))),
            Some(DebugFile::Dwarf(file)) => (file, Some(Dwarf::new(binary.path(), file)?.into())),
            None => (&binary.file, None),
        };
        Some(Self(Source::Object {
            file,
            dwarf,
            symbols: OnceCell::new(),
        }))
    }

    /// The inline chain at an address, innermost first.
    pub fn at(&self, address: u64) -> Vec<Level<'_>> {
        match &self.0 {
            Source::Pdb(context) => context.levels(address),
            Source::Object { dwarf, .. } => dwarf.as_ref().and_then(|dwarf| dwarf.levels(address)),
        }
        .unwrap_or_default()
    }

    /// The name of the symbol that holds an address.
    pub fn symbol(&self, address: u64) -> Option<Cow<'_, str>> {
        match &self.0 {
            Source::Pdb(context) => Some(context.symbol(address)?.name.into()),
            Source::Object { file, symbols, .. } => {
                let symbols = symbols.get_or_init(|| Some(file.parse()?.symbol_map()));
                Some(symbols.as_ref()?.containing(address)?.name().into())
            }
        }
    }
}
