//! An executable or shared library on disk, with its debug information.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};
use rustc_hash::FxHashMap;

use crate::formats::{Layout, hexadecimal};
use crate::model::paths::base_name;

/// The bits of an address that say where in its page it is.
const PAGE: u64 = 0xfff;

/// What is needed of a binary to turn recorded addresses into its own.
pub struct Binary {
    pub build_id: Option<String>,
    /// The file with its DWARF: itself, a separate debug file, or none.
    pub debug_file: Option<PathBuf>,
    /// False for a separate debug file.
    pub has_code: bool,
    debug_link: Option<String>,
    layout: Layout,
}

impl Binary {
    /// Also looks for its separate debug file, in the usual places and in `folders`.
    pub fn open(path: &Path, folders: &[PathBuf]) -> Option<Self> {
        let mut binary = Self::read(path)?;
        if binary.debug_file.is_none() {
            let (beside, system) = (path.parent()?, Path::new("/usr/lib/debug"));
            let usual = [
                beside.to_owned(),
                beside.join(".debug"),
                system.join(beside.strip_prefix("/").unwrap_or(beside)),
            ];
            let linked = usual
                .iter()
                .chain(folders)
                .filter_map(|folder| Some(folder.join(base_name(binary.debug_link.as_ref()?))));
            let by_id = binary
                .build_id
                .as_ref()
                .and_then(|id| id.split_at_checked(2))
                .map(|(start, rest)| system.join(format!(".build-id/{start}/{rest}.debug")));
            let is_its_own =
                |debug: &Self| debug.debug_file.is_some() && debug.build_id == binary.build_id;
            if let Some(debug) = linked
                .chain(by_id)
                .chain(folders.iter().cloned())
                .filter_map(|path| Self::read(&path))
                .find(is_its_own)
            {
                binary.debug_file = debug.debug_file;
            }
        }
        Some(binary)
    }

    fn read(path: &Path) -> Option<Self> {
        let cache = ReadCache::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?);
        let object = object::File::parse(&cache).ok()?;
        Some(Self {
            build_id: object.build_id().ok().flatten().map(hexadecimal),
            debug_file: object.has_debug_symbols().then(|| path.to_owned()),
            has_code: (object.sections())
                .all(|section| section.name() != Ok(".text") || section.file_range().is_some()),
            debug_link: object
                .gnu_debuglink()
                .ok()
                .flatten()
                .map(|(name, _)| String::from_utf8_lossy(name).into_owned()),
            layout: Layout::of_segments(&object),
        })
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
