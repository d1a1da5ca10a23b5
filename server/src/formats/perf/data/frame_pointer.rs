//! Guesses the frame pointer of a function on x86-64, where only the stack pointer is known.
//!
//! The frame pointer lies just below the function's return address. The prologue says how far that
//! is from the stack pointer, unless the function has made more room since, as for an array of
//! variable length. Then the stack is searched for return addresses. It holds stale ones too, so
//! those that follow a call of this very function come first.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use crate::binaries::unwinding::StackCopy;

/// In bytes.
const WORD: u64 = 8;
const PROLOGUE: usize = 96;
const LONGEST_CALL: usize = 7;
const MAX_GUESSES: usize = 16;

/// A frame whose pointer is wanted.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The address at which its function starts, and its stack pointer.
    pub function: u64,
    pub top: u64,
}

/// Frame pointers, the likeliest first.
#[derive(Default)]
pub struct Guesses {
    pub all: Vec<u64>,
    /// The prologue and the call agree on it.
    pub is_first_sure: bool,
}

/// What the instruction before a return address calls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Callee {
    ThisFunction,
    Unknown,
    /// It may have jumped on to this one.
    Another,
}

pub fn guesses(
    frame: Frame,
    stack: &StackCopy,
    mut is_code: impl FnMut(u64) -> bool,
    read: impl Fn(u64, usize) -> Vec<u8>,
) -> Guesses {
    if !cfg!(target_arch = "x86_64") {
        return Guesses::default();
    }
    let expected = frame.top + size(&read(frame.function, PROLOGUE));
    let mut callee_at = |pointer: u64| {
        let address = stack.word(pointer + WORD).filter(|&it| is_code(it))?;
        let before = read(address.checked_sub(LONGEST_CALL as u64)?, LONGEST_CALL);
        Some((callee(&before, address, frame.function)?, pointer))
    };
    let first = callee_at(expected);
    if first.is_some_and(|(callee, _)| callee == Callee::ThisFunction) {
        return Guesses {
            all: vec![expected],
            is_first_sure: true,
        };
    }
    let end = stack.start + stack.bytes.len() as u64;
    let above = (expected + WORD..end).step_by(WORD as usize);
    let mut others = Vec::from_iter(above.filter_map(callee_at).take(MAX_GUESSES));
    others.retain(|&(callee, _)| callee != Callee::Another);
    others.sort();
    Guesses {
        all: first.into_iter().chain(others).map(|it| it.1).collect(),
        is_first_sure: false,
    }
}

/// How far a prologue moves the stack pointer after it has set the frame pointer.
fn size(code: &[u8]) -> u64 {
    let all = Decoder::new(64, code, DecoderOptions::NONE).into_iter();
    let sets_pointer = |it: &Instruction| {
        it.mnemonic() == Mnemonic::Mov
            && [it.op0_register(), it.op1_register()] == [Register::RBP, Register::RSP]
    };
    let is_immediate = |it: &Instruction| {
        matches!(
            it.op1_kind(),
            OpKind::Immediate8to64 | OpKind::Immediate32to64
        )
    };
    let step = |it: Instruction| match it.mnemonic() {
        Mnemonic::Push => WORD,
        Mnemonic::Sub if it.op0_register() == Register::RSP && is_immediate(&it) => {
            it.immediate(1) & u64::from(u32::MAX)
        }
        _ => 0,
    };
    let rest = all.skip_while(|it| !sets_pointer(it));
    let straight = rest.take_while(|it| it.flow_control() == FlowControl::Next);
    straight.map(step).sum()
}

/// `None` unless the code `before` a return `address` ends in a call.
fn callee(before: &[u8], address: u64, function: u64) -> Option<Callee> {
    let of_length = |length: usize| {
        let code = before.get(before.len().checked_sub(length)?..)?;
        let call =
            Decoder::with_ip(64, code, address - length as u64, DecoderOptions::NONE).decode();
        match call.flow_control() {
            _ if call.len() != length => None,
            FlowControl::Call if call.near_branch_target() == function => {
                Some(Callee::ThisFunction)
            }
            FlowControl::Call => Some(Callee::Another),
            FlowControl::IndirectCall => Some(Callee::Unknown),
            _ => None,
        }
    };
    (2..=LONGEST_CALL).filter_map(of_length).min()
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn a_stale_return_address_is_passed_over() {
        // push rbp; mov rbp, rsp; push rbx; sub rsp, 8; call …
        let prologue = b"\x55\x48\x89\xe5\x53\x48\x83\xec\x08\xe8\0\0\0\0";
        let call = |from: u64, to: u64| {
            [
                &[0x90, 0x90, 0xe8][..],
                &(to.wrapping_sub(from) as u32).to_le_bytes(),
            ]
            .concat()
        };
        let read = |address: u64, _| match address + LONGEST_CALL as u64 {
            0x2000 => call(0x2000, 0x1000),
            0x3000 => call(0x3000, 0x5000),
            _ => prologue.to_vec(),
        };
        let pointers = |words: &[u64]| {
            let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
            let (frame, stack) = (
                Frame {
                    function: 0x1000,
                    top: 0,
                },
                StackCopy {
                    start: 0,
                    bytes: &bytes,
                },
            );
            let found = guesses(frame, &stack, |address| address >= 0x1000, read);
            (found.all, found.is_first_sure)
        };
        assert_eq!(pointers(&[0, 0x2000, 0, 0x2000]), (vec![16], true));
        assert_eq!(
            pointers(&[0, 0, 0, 0, 0x3000, 0, 0x2000]),
            (vec![40], false)
        );
    }
}
