//! A PDB file, which holds the names and lines of a Windows binary.

use std::fs::File;
use std::path::Path;

use pdb_addr2line::ContextPdbData;
use pdb_addr2line::pdb::PDB;

use super::binaries::hexadecimal;
use super::symbol::Symbol;

pub type Pdb = ContextPdbData<'static, 'static, File>;

pub fn open(path: &Path) -> Option<Pdb> {
    Pdb::try_from_pdb(PDB::open(File::open(path).ok()?).ok()?).ok()
}

/// As symbol servers and samply spell it. Each incremental link raises the age.
fn spelt(guid: &[u8], age: u32) -> String {
    format!("{}{age:x}", hexadecimal(guid))
}

/// The id of the PDB that a binary asks for.
pub fn wanted_id(link: &object::CodeView) -> String {
    let mut guid = link.guid();
    for field in [0..4, 4..6, 6..8] {
        guid[field].reverse();
    }
    spelt(&guid, link.age())
}

pub fn id(path: &Path) -> Option<String> {
    let mut pdb = PDB::open(File::open(Some(path).filter(|path| path.is_file())?).ok()?).ok()?;
    let about = pdb.pdb_information().ok()?;
    // Tools that add to a PDB raise the age in its header, but not this one.
    let age = pdb.debug_information().ok()?.age().unwrap_or(about.age);
    Some(spelt(about.guid.as_bytes(), age))
}

/// `base` is the address of the binary's image.
pub fn symbol(context: &pdb_addr2line::Context, base: u64, address: u64) -> Option<Symbol> {
    let within = u32::try_from(address.checked_sub(base)?).ok()?;
    let function = context.find_function(within).ok()??;
    let end = function.end_rva.unwrap_or(within.saturating_add(1));
    Some(Symbol {
        name: function.name?,
        addresses: base.saturating_add(function.start_rva.into())..base.saturating_add(end.into()),
    })
}
