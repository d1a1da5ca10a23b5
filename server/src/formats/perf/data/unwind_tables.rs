//! What is read from each binary to unwind its frames.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Unwinder};
use object::{Object, ObjectSection};

use super::frame_rules::{FrameRules, FrameSection};
use super::jit_map;
use super::machine::{ADDRESS_BITS, Architecture, LINK, Registers, StackCopy};
use super::modules::{Kind, Modules};
use super::place::Place;
use crate::formats::binaries::FoundBinary;
use crate::formats::object_file::{self, Layout, ObjectFile};
use crate::model::Id;

/// framehop's unwinder for one section. It works in the binary's own addresses, so that all
/// processes share it.
pub enum Hopper {
    X86_64(UnwinderX86_64<Arc<[u8]>>),
    Aarch64(UnwinderAarch64<Arc<[u8]>>),
}

/// The rules that framehop has used lately.
#[derive(Default)]
pub struct HopCache {
    x86_64: Option<CacheX86_64>,
    aarch64: Option<CacheAarch64>,
}

impl Hopper {
    /// With no section, it follows frame pointers.
    fn new(section: Option<&FrameSection>, architecture: Architecture) -> Self {
        let module = section.map(|section| {
            let bytes = Some(section.bytes.clone());
            let mut sections = ExplicitModuleSectionInfo::default();
            match section.address {
                Some(at) => (sections.eh_frame, sections.eh_frame_svma) = (bytes, Some(at..at)),
                None => sections.debug_frame = bytes,
            }
            framehop::Module::new(String::new(), 0..u64::MAX, 0, sections)
        });
        fn with<U: Unwinder + Default>(module: Option<U::Module>) -> U {
            let mut unwinder = U::default();
            module.into_iter().for_each(|new| unwinder.add_module(new));
            unwinder
        }
        match architecture {
            Architecture::X86_64 => Self::X86_64(with(module)),
            Architecture::Aarch64 => Self::Aarch64(with(module)),
        }
    }

    /// Turns a frame's pointers into its caller's.
    #[inline]
    pub fn step(
        &self,
        address: FrameAddress,
        registers: &mut Registers,
        stack: &StackCopy,
        cache: &mut HopCache,
    ) -> Option<()> {
        let read = &mut |address| stack.word(address).ok_or(());
        match self {
            Self::X86_64(unwinder) => {
                let [frame, top, counter] = Architecture::X86_64.pointers();
                let mut own =
                    UnwindRegsX86_64::new(registers[counter], registers[top], registers[frame]);
                let cache = cache.x86_64.get_or_insert_default();
                registers[counter] = unwinder
                    .unwind_frame(address, &mut own, cache, read)
                    .ok()??;
                (registers[frame], registers[top]) = (own.bp(), own.sp());
            }
            Self::Aarch64(unwinder) => {
                let [frame, top, counter] = Architecture::Aarch64.pointers();
                let mut own = UnwindRegsAarch64::new_with_ptr_auth_mask(
                    PtrAuthMask::from_max_known_address(ADDRESS_BITS),
                    registers[LINK],
                    registers[top],
                    registers[frame],
                );
                let cache = cache.aarch64.get_or_insert_default();
                registers[counter] = unwinder
                    .unwind_frame(address, &mut own, cache, read)
                    .ok()??;
                (registers[frame], registers[top]) = (own.fp(), own.sp());
                registers[LINK] = own.lr();
            }
        }
        Some(())
    }
}

struct Table {
    section: FrameSection,
    hopper: Hopper,
}

impl Table {
    fn read(path: &Path, name: &str, architecture: Architecture) -> Option<Self> {
        let file = object_file::open(path)?;
        let elf = ObjectFile::parse(&file).ok()?;
        let section = elf.section_by_name(name)?;
        let address = Some(section.address()).filter(|_| name == ".eh_frame");
        let bytes = section.uncompressed_data().ok()?.into();
        let section = FrameSection::new(bytes, address, architecture);
        let hopper = Hopper::new(Some(&section), architecture);
        Some(Self { section, hopper })
    }
}

struct BinaryTables {
    layout: Layout,
    loaded: Option<Table>,
    /// Go has its rules here. Others seldom need it.
    debug: OnceLock<Option<Table>>,
}

impl BinaryTables {
    fn read(binary: &FoundBinary, architecture: Architecture) -> Option<Self> {
        let file = object_file::open(&binary.path)?;
        Some(Self {
            layout: Layout::of(&ObjectFile::parse(&file).ok().filter(Object::is_64)?),
            loaded: Table::read(&binary.path, ".eh_frame", architecture),
            debug: OnceLock::new(),
        })
    }
}

/// How to get from one place to its caller.
pub struct Step<'a> {
    pub hopper: &'a Hopper,
    /// The place, as `hopper` knows it.
    pub address: u64,
    pub rules: Option<FrameRules>,
    /// It is the stub that stands for a Python function, on x86-64.
    pub is_python: bool,
}

/// The tables of all modules, each read when a stack first leads into it.
pub struct UnwindTables<'a> {
    pub architecture: Architecture,
    modules: &'a Modules<'a>,
    tables: Vec<OnceLock<Option<BinaryTables>>>,
    /// By module: whether its code is that of Python's stubs.
    is_python: Vec<OnceLock<bool>>,
    frame_pointers: Hopper,
}

impl<'a> UnwindTables<'a> {
    pub fn new(modules: &'a Modules, architecture: Architecture) -> Self {
        Self {
            architecture,
            modules,
            tables: modules.all.iter().map(|_| OnceLock::new()).collect(),
            is_python: vec![OnceLock::new(); modules.all.len()],
            frame_pointers: Hopper::new(None, architecture),
        }
    }

    /// `None` if the binary is missing. A guess could skip callers, and no one would know.
    pub fn step(&self, place: Place) -> Option<Step<'_>> {
        let guess = |hopper, address| Step {
            hopper,
            address,
            rules: None,
            is_python: false,
        };
        let Some(binary) = self.modules.binary(place.module) else {
            let keeps_frame_pointers = self.modules.get(place.module).kind != Kind::File;
            let has_pythons_map = || {
                let map = self.modules.jit_map(place.module);
                map.is_some_and(|map| jit_map::is_pythons(&map))
            };
            return keeps_frame_pointers.then(|| Step {
                is_python: self.architecture == Architecture::X86_64
                    && *self.is_python[place.module.index()].get_or_init(has_pythons_map),
                ..guess(&self.frame_pointers, place.address)
            });
        };
        let read = || BinaryTables::read(binary, self.architecture);
        let tables = self.tables[place.module.index()]
            .get_or_init(read)
            .as_ref()?;
        let address = tables.layout.virtual_address(place.address)?;
        let debug = || {
            let read = || {
                Table::read(
                    binary.debug_file.as_ref()?,
                    ".debug_frame",
                    self.architecture,
                )
            };
            tables.debug.get_or_init(read).as_ref()
        };
        let mut both = (tables.loaded.iter()).chain(std::iter::once_with(debug).flatten());
        let covered = both.find_map(|table| {
            Some(Step {
                rules: Some(table.section.rules(address)?),
                ..guess(&table.hopper, address)
            })
        });
        let hopper = (tables.loaded.as_ref()).map_or(&self.frame_pointers, |table| &table.hopper);
        Some(covered.unwrap_or(guess(hopper, address)))
    }
}
