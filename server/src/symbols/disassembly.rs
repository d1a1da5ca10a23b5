//! The instructions of the functions that ran, from the binary that ran.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashMap;

use super::decode::{Decoded, decode};
use super::demangle::demangle;
use super::locate::{Need, locate};
use super::workspace::binaries_in;
use crate::binaries::Lines;
use crate::model::paths::base_name;
use crate::model::recorded::Frame;
use crate::model::{DebugInfo, Name, Run};
use crate::source::{Files, PlacingOptions};

/// In bytes. A symbol that is longer is no function.
const MAX_FUNCTION: u64 = 4 << 20;

/// One level of an instruction's inline chain, as the binary spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inlined {
    pub function: String,
    pub file: String,
    pub line: u32,
}

pub struct Instruction {
    pub address: u64,
    /// A jump within the function lacks its target. Any other names it.
    pub text: String,
    /// The index of the instruction that it jumps to.
    pub target: Option<usize>,
    /// Innermost first.
    pub chain: Vec<Inlined>,
    /// The recorded frames that lie in it.
    pub frames: Vec<Frame>,
}

/// The code of one symbol.
pub struct Disassembled {
    pub name: String,
    pub instructions: Vec<Instruction>,
}

/// The functions of a module that hold a wanted frame.
pub fn disassemble(
    run: &Run,
    module: Name,
    is_wanted: &dyn Fn(&Frame) -> bool,
    files: &Files,
    options: &PlacingOptions,
) -> Result<Vec<Disassembled>> {
    let name = base_name(&run.names[module]);
    let binaries = binaries_in(files, options, None);
    let located = locate(run, module, Need::Code, &binaries).map_err(|why| refusal(name, &why))?;
    let binary = located.binary;
    let layout = &binary.layout;
    let symbols_at = |addresses: &[u64]| {
        let offsets = Vec::from_iter(addresses.iter().map(|&at| layout.offset(at).unwrap_or(0)));
        binary.symbols(&offsets).unwrap_or_default()
    };
    let wanted = located.frames.iter().filter(|(frame, _)| is_wanted(frame));
    let symbols = symbols_at(&Vec::from_iter(wanted.map(|&(_, address)| address)));
    let symbols = symbols
        .into_iter()
        .flatten()
        .filter_map(|symbol| Some((layout.virtual_address(symbol.addresses.start)?, symbol)));
    let mut decoded = Vec::new();
    for (start, symbol) in BTreeMap::from_iter(symbols) {
        let length = (symbol.addresses.end.wrapping_sub(symbol.addresses.start)).min(MAX_FUNCTION);
        let unreadable = || format!("{name} cannot be read; build it, and record again");
        let code = binary.code(start, length).with_context(unreadable)?;
        let all = decode(binary.architecture, &code, start);
        let all = all.with_context(|| format!("{name} is neither for x86 nor for AArch64"))?;
        decoded.push((
            demangle(&symbol.name).into_owned(),
            start.saturating_add(length),
            all,
        ));
    }
    ensure!(
        !decoded.is_empty(),
        "{name} has no symbol there; build it without stripping it"
    );
    let targets = Vec::from_iter(
        decoded
            .iter()
            .flat_map(|(.., all)| all)
            .filter_map(|at| at.target),
    );
    let named = targets
        .iter()
        .zip(symbols_at(&targets))
        .filter_map(|(&target, symbol)| {
            let (start, name) = symbol
                .as_ref()
                .map(|it| (it.addresses.start, demangle(&it.name)))?;
            Some(match layout.offset(target)?.wrapping_sub(start) {
                0 => (target, name.into_owned()),
                offset => (target, format!("{name}+{offset:#x}")),
            })
        });
    let names = FxHashMap::from_iter(named);
    let finish = |(function, end, all): (String, u64, Vec<Decoded>)| {
        let mut instructions = describe(&all, &names, &located.lines);
        for &(frame, address) in located.frames.iter().filter(|&&(_, address)| address < end) {
            if let Some(index) = all
                .partition_point(|at| at.address <= address)
                .checked_sub(1)
            {
                // Such a profile has no return addresses, which lie inside their calls.
                let fits = !run.about().virtual_addresses || all[index].address == address;
                ensure!(fits, refusal(name, &DebugInfo::Rebuilt));
                instructions[index].frames.push(frame);
            }
        }
        Ok(Disassembled {
            name: function,
            instructions,
        })
    };
    decoded.into_iter().map(finish).collect()
}

fn describe(all: &[Decoded], names: &FxHashMap<u64, String>, lines: &Lines) -> Vec<Instruction> {
    let describe = |&Decoded {
                        address,
                        ref text,
                        target,
                    }: &Decoded| {
        let within = target.and_then(|to| all.binary_search_by_key(&to, |at| at.address).ok());
        let within = within.filter(|_| !matches!(&**text, "call" | "bl"));
        let text = match target.filter(|_| within.is_none()) {
            Some(to) => format!(
                "{text} {}",
                names.get(&to).cloned().unwrap_or(format!("{to:#x}"))
            ),
            None => text.clone(),
        };
        let chain = lines.at(address).into_iter().map(|level| Inlined {
            function: demangle(&level.function).into_owned(),
            file: level.file.into_owned(),
            line: level.line,
        });
        Instruction {
            address,
            text,
            target: within,
            chain: chain.collect(),
            frames: Vec::new(),
        }
    };
    all.iter().map(describe).collect()
}

fn refusal(binary: &str, why: &DebugInfo) -> anyhow::Error {
    let (cause, remedy) = match why {
        DebugInfo::Rebuilt => (
            "was rebuilt since the recording",
            "record again, or name the old build with `--binary` or in `binaries`",
        ),
        DebugInfo::Unproved | DebugInfo::Stripped => (
            "has nothing to show that it is the build that ran",
            "build it with `-g`, and record again",
        ),
        _ => (
            "was not found",
            "name it or its folder with `--binary` or in `binaries`, under its own name",
        ),
    };
    anyhow!("instructions need the binary that ran, and {binary} {cause}; {remedy}")
}
