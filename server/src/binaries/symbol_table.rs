//! The symbol that holds an address of an ELF, Mach-O or PE file, as perf would name it.
//!
//! A symbol table is untidy. Several names may share an address, a label has no size, one symbol
//! may lie inside another, and the stubs through which shared libraries are called have no symbols.

use std::cmp::Reverse;
use std::ops::Range;

use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, SectionKind, SymbolIndex,
    SymbolKind,
};

use super::file::{BinaryFile, ObjectFile};
use super::symbol::Symbol;
use crate::model::recorded::text;

/// The size of an entry in the procedure linkage table, and the most that its header takes.
const STUB: u64 = 16;
const STUB_HEADER: u64 = 32;
/// How many labels and nested symbols are passed in search of the one that holds an address.
const MAX_PASSED: usize = 256;
/// Where a signal handler returns to.
const SIGNAL_RETURNS: [&str; 2] = ["__restore_rt", "__kernel_rt_sigreturn"];

struct Entry {
    start: u64,
    /// 0 for a label, which reaches to the next symbol.
    size: u64,
    index: SymbolIndex,
}

/// Least wanted first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Weak,
    Local,
    Global,
}

/// Of the names at one address, perf shows the one for which this is greatest, and so do we.
fn preference(binding: Binding, name: &str) -> impl Ord + use<> {
    let underscores = name.len() - name.trim_start_matches('_').len();
    (binding, Reverse(underscores), name.len())
}

/// A symbol table. A name is read only when it is needed.
pub struct SymbolTable<'a> {
    binary: &'a ObjectFile<'a>,
    table: Option<object::SymbolTable<'a, 'a, &'a BinaryFile>>,
    /// By address.
    entries: Vec<Entry>,
    code: Vec<Range<u64>>,
    stubs: Stubs,
}

/// The procedure linkage table, whose entries have no symbols.
#[derive(Default)]
struct Stubs {
    start: u64,
    /// For each stub, the dynamic symbol that it calls, or else 0 and the address of the function
    /// that chooses its target.
    targets: Vec<(usize, u64)>,
}

impl<'a> SymbolTable<'a> {
    pub fn new(binary: &'a ObjectFile<'a>, debug_file: Option<&'a ObjectFile<'a>>) -> Self {
        let full = |file: &'a ObjectFile<'a>| file.symbol_table();
        let table = (debug_file.and_then(full))
            .or_else(|| full(binary))
            .or_else(|| binary.dynamic_symbol_table());
        let code: Vec<_> = (binary.sections())
            .filter(|section| section.kind() == SectionKind::Text)
            .map(|section| section.address()..section.address().saturating_add(section.size()))
            .collect();
        let mut entries: Vec<_> = (table.iter().flat_map(|table| table.symbols()))
            .filter(|symbol| match symbol.kind() {
                SymbolKind::Text | SymbolKind::Unknown | SymbolKind::Label => {
                    symbol.section_index().is_some()
                }
                _ => false,
            })
            .map(|symbol| Entry {
                start: symbol.address(),
                size: symbol.size(),
                index: symbol.index(),
            })
            .collect();
        entries.sort_unstable_by_key(|entry| (entry.start, entry.index.0));
        Self {
            binary,
            table,
            entries,
            code,
            stubs: Stubs::of(binary).unwrap_or_default(),
        }
    }

    pub fn at(&self, address: u64) -> Option<Symbol> {
        (self.stub(address))
            .or_else(|| self.listed(address))
            .or_else(|| self.signal_return_after(address))
    }

    fn listed(&self, address: u64) -> Option<Symbol> {
        let next = self.entries.partition_point(|entry| entry.start <= address);
        let before = self.entries[next.saturating_sub(MAX_PASSED)..next].iter();
        let limit = self.entries.get(next).map_or(u64::MAX, |next| next.start);
        let holds = |entry: &&Entry| address - entry.start < entry.size;
        if let Some(holder) = before.clone().rev().find(holds) {
            let all = before.as_slice();
            let later = &all[all.partition_point(|entry| entry.start < holder.start)..];
            let aliases = later.iter().filter(|entry| entry.start == holder.start);
            let aliases = aliases.filter(holds);
            return Some(Symbol {
                name: self.best_name(aliases)?,
                addresses: holder.start..holder.start.saturating_add(holder.size).min(limit),
            });
        }
        let section = self.code.iter().find(|code| code.contains(&address))?;
        let mut starts = before.as_slice().chunk_by(|a, b| a.start == b.start).rev();
        std::iter::from_fn(|| starts.next())
            .take_while(|aliases| aliases.iter().all(|entry| entry.size == 0))
            .take_while(|aliases| section.contains(&aliases[0].start))
            .find_map(|aliases| {
                Some(Symbol {
                    name: self.best_name(aliases.iter())?,
                    addresses: aliases[0].start..section.end.min(limit),
                })
            })
    }

    /// A caller is looked up just before its return address, but no call precedes this one.
    fn signal_return_after(&self, address: u64) -> Option<Symbol> {
        let next = self.listed(address.checked_add(1)?)?;
        SIGNAL_RETURNS.contains(&&*next.name).then_some(Symbol {
            addresses: address..next.addresses.end,
            ..next
        })
    }

    fn best_name<'e>(&self, aliases: impl DoubleEndedIterator<Item = &'e Entry>) -> Option<String> {
        let named = aliases.rev().filter_map(|entry| {
            let symbol = self.table.as_ref()?.symbol_by_index(entry.index).ok()?;
            let binding = match (symbol.is_weak(), symbol.is_global()) {
                (true, _) => Binding::Weak,
                (_, true) => Binding::Global,
                _ => Binding::Local,
            };
            // An assembler marks the start of code with `$x`, and COFF a section with `.text`.
            let name = text(symbol.name_bytes().ok()?);
            (!name.is_empty() && !name.starts_with(['$', '.'])).then_some((binding, name))
        });
        let (_, name) = named.max_by_key(|(binding, name)| preference(*binding, name))?;
        let is_prefixed = self.binary.format() == BinaryFormat::MachO;
        Some(
            (name.strip_prefix('_').filter(|_| is_prefixed))
                .unwrap_or(&name)
                .to_owned(),
        )
    }

    fn stub(&self, address: u64) -> Option<Symbol> {
        let index = address.checked_sub(self.stubs.start)? / STUB;
        let target = match *self.stubs.targets.get(usize::try_from(index).ok()?)? {
            (0, chooser) => self.listed(chooser)?.name,
            (symbol, _) => {
                let table = self.binary.dynamic_symbol_table()?;
                let symbol = table.symbol_by_index(SymbolIndex(symbol)).ok()?;
                text(symbol.name_bytes().ok()?).into_owned()
            }
        };
        let start = self.stubs.start + index * STUB;
        Some(Symbol {
            name: target + "@plt",
            addresses: start..start.saturating_add(STUB),
        })
    }
}

impl Stubs {
    /// The stubs are in the order of the slots that they jump through.
    fn of(binary: &ObjectFile) -> Option<Self> {
        let relocations = binary.section_by_name(".rela.plt")?.data().ok()?;
        let rows = relocations.as_chunks::<8>().0.as_chunks::<3>().0.iter();
        let rows = rows.map(|row| row.map(u64::from_le_bytes));
        let mut slots: Vec<_> = rows
            .map(|[slot, info, addend]| (slot, (info >> 32) as usize, addend))
            .collect();
        slots.sort_unstable();
        let section = [".plt.sec", ".plt"].map(|name| binary.section_by_name(name));
        let section = section.into_iter().flatten().next()?;
        let header = section.size().checked_sub(STUB * slots.len() as u64)?;
        (binary.is_64() && header <= STUB_HEADER).then(|| Self {
            start: section.address().wrapping_add(header),
            targets: slots
                .iter()
                .map(|&(_, symbol, addend)| (symbol, addend))
                .collect(),
        })
    }
}
