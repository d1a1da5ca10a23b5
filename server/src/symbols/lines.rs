//! The source lines at a binary's addresses, from DWARF or a PDB.

use std::borrow::Cow;
use std::path::Path;

use addr2line::Loader;

use super::binary::Binary;
use crate::formats::pdb::{self, Pdb};

/// One level of the inline chain at an address. What is not known is empty, or 0.
pub struct Level<'a> {
    /// Perhaps mangled.
    pub function: String,
    pub file: Cow<'a, str>,
    pub line: u32,
}

/// A binary's debug information, opened.
pub enum DebugFile {
    Dwarf(Box<Loader>),
    /// With the address of the binary's image.
    Pdb(Box<Pdb>, u64),
}

/// Looks addresses up in a `DebugFile`.
pub enum Lines<'a> {
    Dwarf(&'a Loader),
    Pdb(Box<pdb_addr2line::Context<'a, 'static>>, u64),
}

impl DebugFile {
    pub fn of(binary: &Binary) -> Option<Self> {
        let path = binary.debug_file.as_ref()?;
        Some(match binary.has_pdb() {
            true => Self::Pdb(pdb::open(path)?.into(), binary.base),
            false => Self::Dwarf(Loader::new(path).ok()?.into()),
        })
    }

    /// Of a binary that has no debug information.
    pub fn of_symbols(binary: &Path) -> Option<Self> {
        Some(Self::Dwarf(Loader::new(binary).ok()?.into()))
    }

    pub fn lines(&self) -> Option<Lines<'_>> {
        Some(match self {
            Self::Dwarf(loader) => Lines::Dwarf(loader),
            Self::Pdb(pdb, base) => Lines::Pdb(pdb.make_context().ok()?.into(), *base),
        })
    }
}

impl Lines<'_> {
    /// Innermost first.
    pub fn at(&self, address: u64) -> Vec<Level<'_>> {
        match self {
            Self::Dwarf(loader) => in_dwarf(loader, address),
            Self::Pdb(context, base) => in_pdb(context, address.wrapping_sub(*base)),
        }
        .unwrap_or_default()
    }

    pub fn symbol(&self, address: u64) -> Option<Cow<'_, str>> {
        match self {
            Self::Dwarf(loader) => loader.find_symbol(address).map(Cow::from),
            Self::Pdb(context, base) => Some(pdb::symbol(context, *base, address)?.name.into()),
        }
    }
}

fn in_dwarf(loader: &Loader, address: u64) -> Option<Vec<Level<'_>>> {
    let mut frames = loader.find_frames(address).ok()?;
    let levels = std::iter::from_fn(|| frames.next().ok()?).map(|frame| {
        let name = frame.function.as_ref().and_then(|at| at.raw_name().ok());
        let (file, line) = frame.location.map_or((None, None), |at| (at.file, at.line));
        Level {
            function: name.unwrap_or_default().into_owned(),
            file: file.unwrap_or_default().into(),
            line: line.unwrap_or(0),
        }
    });
    Some(levels.collect())
}

fn in_pdb<'a>(context: &'a pdb_addr2line::Context, within: u64) -> Option<Vec<Level<'a>>> {
    /// These and up mark code that the compiler wrote, for debuggers to step over.
    const NO_LINE: u32 = 0xf0_0f00;
    let found = context.find_frames(within.try_into().ok()?).ok()??;
    let levels = found.frames.into_iter().map(|frame| Level {
        function: frame.function.unwrap_or_default(),
        file: frame.file.unwrap_or_default(),
        line: frame.line.filter(|&line| line < NO_LINE).unwrap_or(0),
    });
    Some(levels.collect())
}
