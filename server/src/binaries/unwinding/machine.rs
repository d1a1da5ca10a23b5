//! The registers and the stack of a thread that is being unwound.

/// AArch64's link register.
pub const LINK: usize = 30;
/// Pointer authentication signs a return address in the bits above these.
pub const ADDRESS_BITS: u64 = (1 << 48) - 1;

/// The CPUs whose stacks can be unwound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

impl Architecture {
    /// DWARF's numbers for the frame pointer, the stack pointer and the program counter.
    pub fn pointers(self) -> [usize; 3] {
        match self {
            Self::X86_64 => [6, 7, 16],
            Self::Aarch64 => [29, 31, 32],
        }
    }
}

pub const REGISTERS: usize = 33;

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
