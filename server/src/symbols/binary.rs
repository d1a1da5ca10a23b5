//! An executable or shared library on disk, with its debug information.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};
use rustc_hash::FxHashMap;

use super::debug_file::Link;
use crate::formats::{Layout, hexadecimal, pdb};

/// The bits of an address that say where in its page it is.
const PAGE: u64 = 0xfff;

/// What is needed of a binary to turn recorded addresses into its own.
pub struct Binary {
    pub build_id: Option<String>,
    /// The file with its debug information, which may be itself.
    pub debug_file: Option<PathBuf>,
    /// False for a separate debug file.
    pub has_code: bool,
    /// What the addresses in a PDB count from.
    pub base: u64,
    link: Link,
    layout: Layout,
}

impl Binary {
    /// Also looks for its separate debug file, in the usual places and in `folders`.
    pub fn open(path: &Path, folders: &[PathBuf]) -> Option<Self> {
        let mut binary = Self::read(path)?;
        if binary.debug_file.is_none() {
            let (link, id) = (&binary.link, &binary.build_id);
            let is_its_own = |other: &PathBuf| match link {
                Link::Pdb(_) => pdb::id(other) == *id,
                _ => Self::read(other)
                    .is_some_and(|it| it.debug_file.is_some() && it.build_id == *id),
            };
            binary.debug_file = (link.candidates(path, id.as_deref(), folders).into_iter())
                .find(is_its_own)
                .or_else(|| link.has_its_objects(path).then(|| path.to_owned()));
        }
        Some(binary)
    }

    fn read(path: &Path) -> Option<Self> {
        let cache = ReadCache::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?);
        let object = object::File::parse(&cache).ok()?;
        let link = Link::of(&object);
        let has_dwarf = object.has_debug_symbols() && !matches!(link, Link::Pdb(_));
        let is_dropped = |section: object::Section<_>| {
            matches!(section.name(), Ok(".text" | "__text"))
                && section.file_range().is_none_or(|(offset, _)| offset == 0)
        };
        Some(Self {
            build_id: (object.build_id().ok().flatten().map(hexadecimal))
                .or_else(|| Some(hexadecimal(&object.mach_uuid().ok()??)))
                .or_else(|| Some(pdb::wanted_id(&object.pdb_info().ok()??))),
            debug_file: has_dwarf.then(|| path.to_owned()),
            has_code: !object.sections().any(is_dropped),
            base: object.relative_address_base(),
            link,
            layout: Layout::of_segments(&object),
        })
    }

    pub fn has_pdb(&self) -> bool {
        matches!(self.link, Link::Pdb(_))
    }

    pub fn virtual_address(&self, offset: u64) -> Option<u64> {
        self.layout.virtual_address(offset)
    }

    /// Those of the file with the debug information.
    pub fn functions(&self) -> Option<Functions<'_>> {
        let cache = ReadCache::new(File::open(self.debug_file.as_ref()?).ok()?);
        let object = object::File::parse(&cache).ok()?;
        let mut by_page_offset = FxHashMap::<_, Vec<_>>::default();
        for symbol in object
            .symbols()
            .chain(object.dynamic_symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
        {
            by_page_offset
                .entry(symbol.address() & PAGE)
                .or_default()
                .push((symbol.address(), symbol.name().unwrap_or("").to_owned()));
        }
        Some(Functions {
            binary: self,
            by_page_offset,
        })
    }
}

/// Where a binary's functions start.
pub struct Functions<'a> {
    binary: &'a Binary,
    /// By the address within a page, which loading never changes.
    by_page_offset: FxHashMap<u64, Vec<(u64, String)>>,
}

impl Functions<'_> {
    /// The virtual address of a function that starts at `start`, a file offset or a run-time
    /// address.
    pub fn find(&self, start: u64, has_name: impl Fn(&str) -> bool) -> Option<u64> {
        let mut fitting: Vec<_> = self
            .by_page_offset
            .get(&(start & PAGE))?
            .iter()
            .filter(|(_, name)| has_name(name))
            .map(|&(address, _)| address)
            .collect();
        fitting.dedup();
        let exact = [self.binary.virtual_address(start), Some(start)]
            .into_iter()
            .flatten()
            .find(|address| fitting.contains(address));
        exact.or((fitting.len() == 1).then(|| fitting[0]))
    }
}
