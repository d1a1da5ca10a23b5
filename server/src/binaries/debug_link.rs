//! Where the debug information of a binary is, if not in itself.

use std::path::{Path, PathBuf};

use object::Object;

use super::file::ObjectFile;
use crate::model::paths::base_name;

/// What a binary says of where its debug information is.
pub enum Link {
    /// The name of an ELF file, if it gives one.
    Elf(Option<String>),
    /// The object files that it was linked from, which have the DWARF until a dSYM is made.
    MachO(Vec<PathBuf>),
    /// The path of a PDB, on the machine that built it.
    Pdb(String),
}

impl Link {
    pub fn of(binary: &ObjectFile) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if let Ok(Some(pdb)) = binary.pdb_info()
            && !pdb.path().is_empty()
        {
            return Self::Pdb(text(pdb.path()));
        }
        if binary.format() == object::BinaryFormat::MachO {
            let map = binary.object_map();
            return Self::MachO(
                map.objects()
                    .iter()
                    .map(|at| text(at.path()).into())
                    .collect(),
            );
        }
        Self::Elf((binary.gnu_debuglink().ok().flatten()).map(|(name, _)| text(name)))
    }

    /// The files that may hold the debug information. `chosen` has the user's files and folders.
    pub fn candidates(&self, binary: &Path, id: Option<&str>, chosen: &[PathBuf]) -> Vec<PathBuf> {
        let beside = binary.parent().unwrap_or(binary);
        let named = |name: &str, usual: &[PathBuf]| {
            let folders = usual.iter().chain(chosen);
            Vec::from_iter(folders.map(|folder| folder.join(base_name(name))))
        };
        let mut found = match self {
            Self::Pdb(path) => named(path, &[beside.to_owned()]),
            Self::MachO(_) => {
                let folders = chosen.iter().map(PathBuf::as_path).chain([beside]);
                (folders.flat_map(entries).chain(chosen.iter().cloned()))
                    .filter(|path| path.extension().is_some_and(|end| end == "dSYM"))
                    .flat_map(|bundle| entries(&bundle.join("Contents/Resources/DWARF")))
                    .collect()
            }
            Self::Elf(name) => {
                let system = Path::new("/usr/lib/debug");
                let usual = [
                    beside.to_owned(),
                    beside.join(".debug"),
                    system.join(beside.strip_prefix("/").unwrap_or(beside)),
                ];
                let by_id = (id.and_then(|id| id.split_at_checked(2)))
                    .map(|(start, rest)| system.join(format!(".build-id/{start}/{rest}.debug")));
                let linked = name.iter().flat_map(|name| named(name, &usual));
                linked.chain(by_id).collect()
            }
        };
        found.extend_from_slice(chosen);
        found
    }

    /// Whether its object files can stand in for a dSYM. One that was compiled again since the
    /// link would give wrong lines.
    pub fn has_its_objects(&self, binary: &Path) -> bool {
        let Self::MachO(objects) = self else {
            return false;
        };
        let date = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let newest = objects.iter().filter_map(|object| date(object)).max();
        newest.is_some() && newest <= date(binary)
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}
