//! The quick step to a caller, through the framehop crate.

use std::sync::Arc;

use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Unwinder};

use super::frame_rules::FrameSection;
use super::machine::{ADDRESS_BITS, Architecture, LINK, Registers, StackCopy};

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
    /// For code that has no tables.
    pub fn by_frame_pointers(architecture: Architecture) -> Self {
        Self::new(None, architecture)
    }

    pub(super) fn new(section: Option<&FrameSection>, architecture: Architecture) -> Self {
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
