//! The kernel's symbols, and the library that it puts into each process.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use tempfile::{NamedTempFile, TempPath};

use super::header::Header;
use crate::binaries::{Build, Symbol, hexadecimal, in_perfs_cache};
use crate::formats::values;
use crate::model::paths::base_name;

pub const KERNEL: &str = "[kernel.kallsyms]";
const LIST: &str = "/proc/kallsyms";

/// `[snd_pcm]` for `/lib/modules/…/snd-pcm.ko.xz`, as the list of symbols has it.
pub fn module_name(path: &str) -> String {
    match base_name(path).split_once(".ko") {
        Some((name, _)) => format!("[{}]", name.replace('-', "_")),
        None => path.to_owned(),
    }
}

pub fn cached(build: &Build, name: &str) -> Option<PathBuf> {
    in_perfs_cache(build.id()?, name)
}

/// Whether this machine runs the kernel that was recorded.
pub fn is_running(build: &Build, header: &Header) -> bool {
    match (build, std::fs::read("/sys/kernel/notes")) {
        (Build::Id(id), Ok(notes)) => hexadecimal(&notes).contains(id),
        _ => std::fs::read_to_string("/proc/sys/kernel/osrelease")
            .is_ok_and(|own| header.os_release.as_deref() == Some(own.trim())),
    }
}

/// The vdso is in no file, but this process has it in memory too.
pub fn copy_own_vdso() -> Option<TempPath> {
    let maps = std::fs::read("/proc/self/maps").ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let row = maps.lines().find(|row| row.ends_with(" [vdso]"))?;
    let (start, end) = row.split(' ').next()?.split_once('-')?;
    let (start, end) = (values::hex(start)?, values::hex(end)?);
    let mut memory = File::open("/proc/self/mem").ok()?;
    memory.seek(SeekFrom::Start(start)).ok()?;
    let mut copy = NamedTempFile::new().ok()?;
    std::io::copy(&mut memory.take(end - start), &mut copy).ok()?;
    Some(copy.into_temp_path())
}

/// The text of `/proc/kallsyms`: `ADDRESS TYPE NAME [MODULE]`.
pub struct KernelSymbols {
    text: String,
    /// The address and the name and module of each row for code, by address.
    rows: Vec<(u64, Range<usize>)>,
    /// How much higher the kernel lay in this list than in the recording. `None` if the list is
    /// of the recording's own boot, where an address alone tells the module.
    shift: Option<u64>,
}

impl KernelSymbols {
    /// `anchor` is a symbol with its recorded address.
    pub fn read(build: &Build, anchor: &(String, u64), header: &Header) -> Option<Self> {
        let running = || is_running(build, header).then(|| LIST.into());
        let read = |path: PathBuf| Self::parse(std::fs::read_to_string(path).ok()?, Some(anchor));
        (cached(build, "kallsyms").and_then(read)).or_else(|| read(running()?))
    }

    /// For addresses that were sampled since this machine started.
    pub fn of_this_boot() -> Option<Self> {
        Self::parse(std::fs::read_to_string(LIST).ok()?, None)
    }

    /// `None` if the addresses are hidden, as they are from most users.
    fn parse(text: String, anchor: Option<&(String, u64)>) -> Option<Self> {
        let (mut rows, mut end, mut listed) = (Vec::new(), 0, None);
        for row in text.split_terminator('\n') {
            end += row.len() + 1;
            let (address, rest) = row.split_once(' ')?;
            if let Some(("t" | "T" | "w" | "W", name)) = rest.split_once(' ') {
                let address = values::hex(address)?;
                let is_anchor = anchor.is_some_and(|(anchor, _)| name == anchor);
                listed = listed.or(is_anchor.then_some(address));
                rows.push((address, end - 1 - name.len()..end - 1));
            }
        }
        rows.sort_by_key(|&(address, _)| address);
        let shift = match anchor {
            Some(&(_, recorded)) => {
                let listed = listed.filter(|&listed| listed != 0 && recorded != 0)?;
                Some(listed.wrapping_sub(recorded))
            }
            None => None,
        };
        (rows.last()?.0 != 0).then_some(Self { text, rows, shift })
    }

    pub fn at(&self, address: u64, module: &str) -> Option<Symbol> {
        let shift = self.shift.unwrap_or(0);
        // Each boot puts the kernel's modules elsewhere, and not by the same distance.
        (module == KERNEL || shift == 0).then_some(())?;
        let listed = address.wrapping_add(shift);
        let next = self.rows.partition_point(|&(start, _)| start <= listed);
        let (start, end) = (self.rows[..next].last()?.0, self.rows.get(next));
        // Of the names at one address, perf shows the last.
        let (_, row) = &self.rows[next - 1];
        let row = &self.text[row.clone()];
        let (name, owner) = row.split_once('\t').unwrap_or((row, KERNEL));
        (owner == module || self.shift.is_none()).then_some(())?;
        let end = end.map_or(listed.saturating_add(1), |&(end, _)| end);
        Some(Symbol {
            name: name.to_owned(),
            addresses: start.wrapping_sub(shift)..end.wrapping_sub(shift),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_from_another_boot_names_the_kernel_but_not_its_modules() {
        let list = "1000 T _text\n1100 t __read\n1100 T read\n1200 D data\n1300 T write\n\
                    2000 t play\t[snd_pcm]\n";
        let name = |anchor: u64, address, module: &str| {
            let symbols =
                KernelSymbols::parse(list.to_owned(), Some(&("_text".to_owned(), anchor)))?;
            Some(symbols.at(address, module)?.name)
        };
        let module = module_name("/lib/modules/6.1/snd-pcm.ko.xz");
        assert_eq!(name(0x5000, 0x5250, KERNEL).unwrap(), "read");
        assert_eq!(name(0x1000, 0x2010, &module).unwrap(), "play");
        assert_eq!(name(0x5000, 0x6010, &module), None);
        assert_eq!(name(0x1000, 0x2010, "[ext4]"), None);
        assert_eq!(name(0, 0x1100, KERNEL), None);
    }
}
