//! What an executable's sections say of it, before it runs.

use std::fs::File;
use std::path::Path;

use object::{BinaryFormat, Object, ReadCache};

/// `None` for anything but ELF. Other formats keep their debug information in another file.
fn has_section(program: &Path, names: &[&str]) -> Option<bool> {
    let data = ReadCache::new(File::open(program).ok()?);
    let file = object::File::parse(&data).ok()?;
    (file.format() == BinaryFormat::Elf).then(|| {
        names
            .iter()
            .any(|name| file.section_by_name(name).is_some())
    })
}

pub fn has_debug_info(program: &Path) -> Option<bool> {
    has_section(program, &[".debug_line", ".gnu_debuglink"])
}

pub fn is_written_in_go(program: &Path) -> bool {
    has_section(program, &[".go.buildinfo"]) == Some(true)
}

/// Whether it is machine code, for any system.
pub fn is_binary(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| object::File::parse(&ReadCache::new(file)).is_ok())
}
