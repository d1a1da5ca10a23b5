//! From machine code to the text of its instructions.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, OpKind};
use object::Architecture;
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

/// The bytes of an AArch64 instruction.
const WORD: usize = 4;
/// `adrp` counts from the start of its page.
const PAGE: u64 = 0xfff;

pub struct Decoded {
    pub address: u64,
    /// It has no target, so that the caller can name that.
    pub text: String,
    /// Where a direct jump or call goes.
    pub target: Option<u64>,
}

/// `None` for another CPU.
pub fn decode(architecture: Architecture, code: &[u8], start: u64) -> Option<Vec<Decoded>> {
    match architecture {
        Architecture::X86_64 => Some(x86(64, code, start)),
        Architecture::I386 => Some(x86(32, code, start)),
        Architecture::Aarch64 => Some(aarch64(code, start)),
        _ => None,
    }
}

fn x86(bits: u32, code: &[u8], start: u64) -> Vec<Decoded> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    let spell = |instruction: iced_x86::Instruction| {
        let is_direct = matches!(
            instruction.op0_kind(),
            OpKind::NearBranch32 | OpKind::NearBranch64
        );
        let mut text = String::new();
        match is_direct {
            true => formatter.format_mnemonic(&instruction, &mut text),
            false => formatter.format(&instruction, &mut text),
        }
        Decoded {
            address: instruction.ip(),
            text: text.trim_end_matches(" short").to_owned(),
            target: is_direct.then(|| instruction.near_branch_target()),
        }
    };
    Decoder::with_ip(bits, code, start, DecoderOptions::NONE)
        .into_iter()
        .map(spell)
        .collect()
}

fn aarch64(code: &[u8], start: u64) -> Vec<Decoded> {
    let spell = |(index, word): (usize, &[u8; WORD])| {
        let address = start.wrapping_add((index * WORD) as u64);
        let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
            let text = format!(".inst {:#010x}", u32::from_le_bytes(*word));
            return Decoded {
                address,
                text,
                target: None,
            };
        };
        let offset = instruction
            .operands
            .iter()
            .find_map(|operand| match operand {
                &Operand::PCOffset(offset) => Some(offset),
                _ => None,
            });
        let text = instruction.to_string();
        let Some((offset, (before, _))) = offset.zip(text.split_once(" $")) else {
            return Decoded {
                address,
                text,
                target: None,
            };
        };
        let from = if instruction.opcode == Opcode::ADRP {
            address & !PAGE
        } else {
            address
        };
        let to = from.wrapping_add_signed(offset);
        let is_branch = before.starts_with(['b', 'c', 't']);
        Decoded {
            address,
            text: if is_branch {
                before.to_owned()
            } else {
                format!("{before} {to:#x}")
            },
            target: is_branch.then_some(to),
        }
    };
    code.as_chunks().0.iter().enumerate().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(architecture: Architecture, code: &[u8]) -> Vec<(String, Option<u64>)> {
        let all = decode(architecture, code, 0x1010).unwrap().into_iter();
        all.map(|at| (at.text, at.target)).collect()
    }

    #[test]
    fn a_jump_has_its_target_apart_and_unknown_bytes_are_shown() {
        let own = |(text, target): (&str, _)| (text.to_owned(), target);
        assert_eq!(
            texts(Architecture::X86_64, b"\x6b\xc0\x1f\x75\xfb"),
            [("imul eax, 0x1f", None), ("jne", Some(0x1010))].map(own)
        );
        let words = [0xb5ff_ffe0u32, 0xb000_0000, 0xffff_ffff].map(u32::to_le_bytes);
        assert_eq!(
            texts(Architecture::Aarch64, words.as_flattened()),
            [
                ("cbnz x0,", Some(0x100c)),
                ("adrp x0, 0x2000", None),
                (".inst 0xffffffff", None)
            ]
            .map(own)
        );
    }
}
