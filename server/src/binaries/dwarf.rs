//! The inline chain at an address, from DWARF.
//!
//! DWARF may be spread over several files, each of which is opened when an address first needs it:
//!
//! - `-gsplit-dwarf` leaves each unit in a `.dwo` file, or all of them in a `.dwp` package.
//! - Until a dSYM is made, a Mach-O binary's DWARF stays in the object files that it was linked from.
//! - `dwz` moves what several binaries share into a supplementary file. That is opened at once.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::gimli::{self, DwarfPackage, Reader, SectionId};
use addr2line::{Context, LookupContinuation, LookupResult, SplitDwarfLoad};
use object::{Object, ObjectMap, ObjectMapFile, ObjectSymbol};
use rustc_hash::FxHashMap;

use super::file::BinaryFile;
use super::section_reader::SectionReader;
use super::symbol::Level;

type Sections = gimli::Dwarf<SectionReader>;

/// The DWARF of one binary.
pub struct Dwarf<'a> {
    context: Context<SectionReader>,
    /// The binary and its debug file. A package lies beside one of them.
    paths: [&'a Path; 2],
    package: OnceCell<Option<DwarfPackage<SectionReader>>>,
    /// Says which object file each function of a Mach-O binary came from.
    object_map: ObjectMap<'a>,
    objects: Vec<OnceCell<Option<LinkedObject>>>,
}

/// An object file that a Mach-O binary was linked from.
struct LinkedObject {
    context: Context<SectionReader>,
    /// Where its symbols were before the link.
    addresses: FxHashMap<Vec<u8>, u64>,
}

impl<'a> Dwarf<'a> {
    pub fn new(binary: &'a Path, debug_file: &'a Arc<BinaryFile>) -> Option<Self> {
        let object_map = debug_file.parse()?.object_map();
        let mut dwarf = sections(debug_file, |id| Some(id.name()))?;
        if let Some(supplement) = supplement(debug_file) {
            dwarf.set_sup(supplement);
        }
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        Some(Self {
            context: Context::from_dwarf(dwarf).ok()?,
            paths: [binary, &debug_file.path],
            package: OnceCell::new(),
            objects: Vec::from_iter(object_map.objects().iter().map(|_| OnceCell::new())),
            object_map,
        })
    }

    /// Innermost first.
    pub fn levels(&self, address: u64) -> Option<Vec<Level<'_>>> {
        let (context, address) = self.in_object(address).unwrap_or((&self.context, address));
        let mut lookup = context.find_frames(address);
        let mut frames = loop {
            match lookup {
                LookupResult::Output(frames) => break frames.ok()?,
                LookupResult::Load { load, continuation } => {
                    let unit = self.in_package(&load).or_else(|| in_dwo_file(&load));
                    lookup = continuation.resume(unit.map(Arc::new));
                }
            }
        };
        let levels = std::iter::from_fn(|| frames.next().ok()?).map(|frame| {
            let name = frame.function.as_ref().and_then(|at| at.raw_name().ok());
            let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
            Level {
                function: name.unwrap_or_default().into_owned(),
                file: file.unwrap_or_default().into(),
                line: line.unwrap_or(0),
            }
        });
        Some(levels.collect())
    }

    /// The object file that an address came from, and the address that it had there.
    fn in_object(&self, address: u64) -> Option<(&Context<SectionReader>, u64)> {
        let symbol = self.object_map.get(address)?;
        let open = || LinkedObject::open(symbol.object(&self.object_map));
        let object = self.objects[symbol.object_index()]
            .get_or_init(open)
            .as_ref()?;
        let start = object.addresses.get(symbol.name())?;
        Some((
            &object.context,
            start.wrapping_add(address - symbol.address()),
        ))
    }

    fn in_package(&self, unit: &SplitDwarfLoad<SectionReader>) -> Option<Sections> {
        let open = |beside: &&Path| {
            let mut path = beside.as_os_str().to_owned();
            path.push(".dwp");
            let file = BinaryFile::open(path.as_ref())?;
            let object = file.parse()?;
            let read = |name| SectionReader::new(&file, &object, name);
            DwarfPackage::load(|id| gimli::Result::Ok(read(id.dwo_name())), read(None)).ok()
        };
        let package = self
            .package
            .get_or_init(|| self.paths.iter().find_map(open));
        package.as_ref()?.find_cu(unit.dwo_id, &unit.parent).ok()?
    }
}

impl LinkedObject {
    fn open(linked: &ObjectMapFile) -> Option<Self> {
        let path = path_of(linked.path());
        let file = match linked.member() {
            Some(name) => BinaryFile::open_member(&path, name)?,
            None => BinaryFile::open(&path)?,
        };
        let object = file.parse()?;
        let symbols = object.symbols().filter(ObjectSymbol::is_definition);
        Some(Self {
            context: Context::from_dwarf(sections(&file, |id| Some(id.name()))?).ok()?,
            addresses: symbols
                .filter_map(|symbol| Some((symbol.name_bytes().ok()?.to_vec(), symbol.address())))
                .collect(),
        })
    }
}

/// `name` gives what each section is called in this kind of file.
fn sections(
    file: &Arc<BinaryFile>,
    name: fn(SectionId) -> Option<&'static str>,
) -> Option<Sections> {
    let object = file.parse()?;
    Sections::load(|id| gimli::Result::Ok(SectionReader::new(file, &object, name(id)))).ok()
}

fn supplement(debug_file: &BinaryFile) -> Option<Sections> {
    let (path, build_id) = debug_file.parse()?.gnu_debugaltlink().ok()??;
    let file = BinaryFile::open(&debug_file.path.parent()?.join(path_of(path)))?;
    if file.parse()?.build_id().ok()?? != build_id {
        return None;
    }
    sections(&file, |id| Some(id.name()))
}

/// `None` if the unit was compiled again since the link.
fn in_dwo_file(unit: &SplitDwarfLoad<SectionReader>) -> Option<Sections> {
    let part = |name: &Option<SectionReader>| Some(path_of(&name.as_ref()?.to_slice().ok()?));
    let folder = part(&unit.comp_dir).unwrap_or_default();
    let file = BinaryFile::open(&folder.join(part(&unit.path)?))?;
    let mut dwarf = sections(&file, SectionId::dwo_name)?;
    if dwarf.unit(dwarf.units().next().ok()??).ok()?.dwo_id != Some(unit.dwo_id) {
        return None;
    }
    dwarf.make_dwo(&unit.parent);
    Some(dwarf)
}

fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
