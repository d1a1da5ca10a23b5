//! A PDB file, which holds the names and lines of a Windows binary.

use std::fs::File;
use std::path::Path;

use pdb_addr2line::pdb::PDB;
use pdb_addr2line::{Context, ContextPdbData};

use super::build::hexadecimal;
use super::file::open_regular;
use super::symbol::{Level, Symbol};

/// Line numbers from this one up mark code that the compiler wrote, for debuggers to step over.
const NO_LINE: u32 = 0xf0_0f00;

/// The PDB of a binary.
pub struct Pdb {
    data: ContextPdbData<'static, 'static, File>,
    /// The address of the binary's image, which the PDB's addresses count from.
    base: u64,
}

/// Looks a binary's virtual addresses up in its PDB.
pub struct PdbContext<'a> {
    context: Context<'a, 'static>,
    base: u64,
}

/// An id as symbol servers and samply spell it. Each incremental link raises the age.
fn spell_id(guid: &[u8], age: u32) -> String {
    format!("{}{age:x}", hexadecimal(guid))
}

/// The id of the PDB that a binary asks for.
pub fn wanted_id(link: &object::CodeView) -> String {
    let mut guid = link.guid();
    for field in [0..4, 4..6, 6..8] {
        guid[field].reverse();
    }
    spell_id(&guid, link.age())
}

impl Pdb {
    /// `None` unless the file is a PDB with this id.
    pub fn open(path: &Path, id: &str, base: u64) -> Option<Self> {
        let mut pdb = PDB::open(open_regular(path)?).ok()?;
        let about = pdb.pdb_information().ok()?;
        // Tools that add to a PDB raise the age in its header, but not this one.
        let age = pdb.debug_information().ok()?.age().unwrap_or(about.age);
        if spell_id(about.guid.as_bytes(), age) != id {
            return None;
        }
        let data = ContextPdbData::try_from_pdb(pdb).ok()?;
        Some(Self { data, base })
    }

    pub fn context(&self) -> Option<PdbContext<'_>> {
        Some(PdbContext {
            context: self.data.make_context().ok()?,
            base: self.base,
        })
    }
}

impl PdbContext<'_> {
    fn relative(&self, address: u64) -> Option<u32> {
        address.checked_sub(self.base)?.try_into().ok()
    }

    pub fn symbol(&self, address: u64) -> Option<Symbol> {
        let relative = self.relative(address)?;
        let function = self.context.find_function(relative).ok()??;
        let end = function.end_rva.unwrap_or(relative.saturating_add(1));
        let absolute = |relative: u32| self.base.saturating_add(relative.into());
        Some(Symbol {
            name: function.name?,
            addresses: absolute(function.start_rva)..absolute(end),
        })
    }

    /// Innermost first.
    pub fn levels(&self, address: u64) -> Option<Vec<Level<'_>>> {
        let found = self.context.find_frames(self.relative(address)?).ok()??;
        let levels = found.frames.into_iter().map(|frame| Level {
            function: frame.function.unwrap_or_default(),
            file: frame.file.unwrap_or_default(),
            line: frame.line.filter(|&line| line < NO_LINE).unwrap_or(0),
        });
        Some(levels.collect())
    }
}
