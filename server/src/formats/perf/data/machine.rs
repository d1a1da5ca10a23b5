//! The CPU that a recording was made on, and the registers that its samples hold.

use linux_perf_data::linux_perf_event_reader::Regs;

use super::header::Header;
use crate::binaries::unwinding::{Architecture, LINK, REGISTERS, Registers};

/// perf's number for each register of x86-64, in DWARF's order, and then for the program counter.
const X86_64_REGISTERS: [u64; 17] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];
/// The registers that perf asks for, which tell the architecture of a file that has lost its end.
const X86_64_MASK: u64 = 0xff_0fff;
const AARCH64_MASK: u64 = 0x1_ffff_ffff;

pub fn architecture(header: &Header) -> Option<Architecture> {
    let has = |mask: u64| {
        let mut events = header.events.iter();
        events.any(|event| event.layout.sample_regs_user & AARCH64_MASK == mask)
    };
    match header.architecture.as_deref() {
        Some("x86_64") => Some(Architecture::X86_64),
        Some("aarch64" | "arm64") => Some(Architecture::Aarch64),
        None if has(X86_64_MASK) => Some(Architecture::X86_64),
        None if has(AARCH64_MASK) => Some(Architecture::Aarch64),
        _ => None,
    }
}

/// A sample's registers. With `all` false, only those that the usual frame needs.
pub fn registers(architecture: Architecture, sampled: &Regs, all: bool) -> Option<Registers> {
    let get = |number: usize| match architecture {
        Architecture::X86_64 => sampled.get(*X86_64_REGISTERS.get(number)?),
        Architecture::Aarch64 => sampled.get(number as u64),
    };
    let mut registers = [0; REGISTERS];
    for number in (0..REGISTERS).filter(|&number| all || number == LINK) {
        registers[number] = get(number).unwrap_or(0);
    }
    for number in architecture.pointers() {
        registers[number] = get(number)?;
    }
    Some(registers)
}
