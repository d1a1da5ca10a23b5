//! The registers and the copy of the stack that a sample holds.

use linux_perf_data::linux_perf_event_reader::Regs;

use super::header::Header;

/// Pointer authentication signs a return address in the bits above these.
pub const ADDRESS_BITS: u64 = (1 << 48) - 1;

/// Those whose stacks can be unwound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

/// perf's number for each register of x86-64, in DWARF's order, and then for the program counter.
const X86_64_REGISTERS: [u64; 17] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];
/// The ones that perf asks for, which tell the architecture of a file that has lost its end.
const X86_64_MASK: u64 = 0xff_0fff;
const AARCH64_MASK: u64 = 0x1_ffff_ffff;
/// AArch64's link register.
pub const LINK: usize = 30;

impl Architecture {
    pub fn of(header: &Header) -> Option<Self> {
        let has = |mask: u64| {
            let mut events = header.events.iter();
            events.any(|event| event.layout.sample_regs_user & AARCH64_MASK == mask)
        };
        match header.architecture.as_deref() {
            Some("x86_64") => Some(Self::X86_64),
            Some("aarch64" | "arm64") => Some(Self::Aarch64),
            None if has(X86_64_MASK) => Some(Self::X86_64),
            None if has(AARCH64_MASK) => Some(Self::Aarch64),
            _ => None,
        }
    }

    /// DWARF's numbers for the frame pointer, the stack pointer and the program counter.
    pub fn pointers(self) -> [usize; 3] {
        match self {
            Self::X86_64 => [6, 7, 16],
            Self::Aarch64 => [29, 31, 32],
        }
    }

    /// With `all` false, only those that the usual frame needs.
    pub fn registers(self, sampled: &Regs, all: bool) -> Option<Registers> {
        let get = |number: usize| match self {
            Self::X86_64 => sampled.get(*X86_64_REGISTERS.get(number)?),
            Self::Aarch64 => sampled.get(number as u64),
        };
        let mut registers = [0; REGISTERS];
        for number in (0..REGISTERS).filter(|&number| all || number == LINK) {
            registers[number] = get(number).unwrap_or(0);
        }
        for number in self.pointers() {
            registers[number] = get(number)?;
        }
        Some(registers)
    }
}

const REGISTERS: usize = 33;

/// By DWARF's numbers.
pub type Registers = [u64; REGISTERS];

/// The innermost part of a thread's stack.
pub struct StackCopy<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
}

impl StackCopy<'_> {
    #[inline]
    pub fn word(&self, address: u64) -> Option<u64> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        Some(u64::from_le_bytes(
            *self.bytes.get(offset..)?.first_chunk()?,
        ))
    }
}
