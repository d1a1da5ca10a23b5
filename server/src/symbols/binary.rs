//! An executable or shared library on disk, with its debug information.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};
use rustc_hash::FxHashMap;

use crate::model::paths::{apply_map, base_name, normalise};
use crate::source::{Files, PlacingOptions};

/// The bits of an address that say where in its page it is.
const PAGE: u64 = 0xfff;
/// Of the workspace files that have a module's name, this many are tried.
const MAX_NAMESAKES: usize = 8;

/// What is needed of a binary to turn recorded addresses into its own.
pub struct Binary {
    pub build_id: Option<String>,
    /// The file with its DWARF: itself, a separate debug file, or none.
    pub debug_file: Option<PathBuf>,
    debug_link: Option<String>,
    /// The offset, size and virtual address of each loaded segment.
    segments: Vec<[u64; 3]>,
    /// By the address within a page, which loading never changes.
    functions: FxHashMap<u64, Vec<(u64, String)>>,
}

/// The files that a recorded module may be, the user's choice first.
pub fn candidates(
    module: &str,
    build_id: Option<&str>,
    files: &Files,
    options: &PlacingOptions,
) -> Vec<PathBuf> {
    let module = normalise(module.trim_end_matches(" (deleted)"));
    let (name, root) = (base_name(&module), files.root());
    let chosen = options
        .binaries
        .iter()
        .map(|path| root.join(path))
        .filter_map(|path| match path.is_dir() {
            true => Some(path.join(name)),
            false => (build_id.is_some() || path.file_name().is_some_and(|chosen| chosen == name))
                .then_some(path),
        });
    let mapped = apply_map(&module, &options.path_map)
        .into_iter()
        .chain([module.clone()]);
    let suffixes = module
        .match_indices('/')
        .map(|(at, _)| module[at + 1..].to_owned());
    let all = chosen
        .chain(mapped.chain(suffixes).map(|path| root.join(path)))
        .chain(files.named(name).iter().take(MAX_NAMESAKES).cloned())
        .chain(build_id.and_then(in_perfs_cache));
    let mut found = Vec::new();
    for path in all
        .filter_map(|path| dunce::canonicalize(path).ok())
        .filter(|path| path.is_file())
    {
        found.extend((!found.contains(&path)).then_some(path));
    }
    found
}

/// `perf record` keeps each binary that it sampled, by build id, so a rebuild does not lose it.
fn in_perfs_cache(build_id: &str) -> Option<PathBuf> {
    let is_hexadecimal = build_id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (start, rest) = build_id.split_at_checked(2).filter(|_| is_hexadecimal)?;
    let cache = std::env::var_os("PERF_BUILDID_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".debug")))?;
    Some(cache.join(".build-id").join(start).join(rest).join("elf"))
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
                (binary.debug_file, binary.functions) = (debug.debug_file, debug.functions);
            }
        }
        Some(binary)
    }

    fn read(path: &Path) -> Option<Self> {
        let cache =
            ReadCache::new(std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?);
        let object = object::File::parse(&cache).ok()?;
        let mut functions = FxHashMap::<_, Vec<_>>::default();
        for symbol in object
            .symbols()
            .chain(object.dynamic_symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
        {
            functions
                .entry(symbol.address() & PAGE)
                .or_default()
                .push((symbol.address(), symbol.name().unwrap_or("").to_owned()));
        }
        Some(Self {
            build_id: object
                .build_id()
                .ok()
                .flatten()
                .map(|id| id.iter().map(|byte| format!("{byte:02x}")).collect()),
            debug_file: object.has_debug_symbols().then(|| path.to_owned()),
            debug_link: object
                .gnu_debuglink()
                .ok()
                .flatten()
                .map(|(name, _)| String::from_utf8_lossy(name).into_owned()),
            segments: object
                .segments()
                .map(|segment| {
                    [
                        segment.file_range().0,
                        segment.file_range().1,
                        segment.address(),
                    ]
                })
                .collect(),
            functions,
        })
    }

    pub fn virtual_address(&self, offset: u64) -> Option<u64> {
        self.segments
            .iter()
            .find(|[start, size, _]| offset.wrapping_sub(*start) < *size)
            .map(|[start, _, address]| address.wrapping_add(offset - start))
    }

    /// The virtual address of a function that starts at `start`, a file offset or a run-time
    /// address.
    pub fn function(&self, start: u64, has_name: impl Fn(&str) -> bool) -> Option<u64> {
        let mut fitting: Vec<_> = self
            .functions
            .get(&(start & PAGE))?
            .iter()
            .filter(|(_, name)| has_name(name))
            .map(|&(address, _)| address)
            .collect();
        fitting.dedup();
        let exact = [self.virtual_address(start), Some(start)]
            .into_iter()
            .flatten()
            .find(|address| fitting.contains(address));
        exact.or((fitting.len() == 1).then(|| fitting[0]))
    }
}
