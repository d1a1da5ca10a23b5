//! Lists the files that a profile names, with what it says of each.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::languages::{is_system_source, language_of};
use crate::model::paths::{CUT, is_absolute, normalise};
use crate::model::recorded::Function;
use crate::model::{Name, Names, is_system_module};

/// This many of a file's functions are enough to tell it from a file of the same name.
const MAX_FUNCTIONS: usize = 32;

/// That a module has code from a file. `function` is one that the file defines, if known.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use {
    pub file: Name,
    pub module: Name,
    pub function: Name,
    /// One of that function's lines, or 0.
    pub line: u32,
}

impl From<&Function> for Use {
    fn from(function: &Function) -> Self {
        Self {
            file: function.file,
            module: function.module,
            function: function.name,
            line: function.line,
        }
    }
}

/// A recorded file, under all its spellings.
#[derive(Default)]
pub struct RecordedFile {
    /// Normalised.
    pub path: String,
    /// Some functions that the profile says are in it, each with one of its lines or 0.
    pub functions: Vec<(Name, u32)>,
    in_system_module: bool,
    in_other_module: bool,
}

impl RecordedFile {
    /// Whether its path may be a library's, less the folder that would give that away.
    pub fn may_be_shortened(&self) -> bool {
        let by_language = || language_of(&self.path).is_some_and(|it| it.shortens_library_paths());
        !is_absolute(&self.path) && (self.path.contains(CUT) || by_language())
    }
    /// Whether only the system's own libraries have code from it.
    pub fn is_system(&self) -> bool {
        self.in_system_module && !self.in_other_module
    }
}

/// The distinct files of a profile.
pub struct RecordedFiles {
    pub files: Vec<RecordedFile>,
    /// The index in `files` of each recorded path.
    pub spellings: FxHashMap<Name, usize>,
}

impl RecordedFiles {
    pub fn new(names: &Names, uses: impl Iterator<Item = Use>) -> Self {
        let uses: FxHashSet<_> = uses.filter(|used| used.file != Name::UNKNOWN).collect();
        let mut uses: Vec<_> = uses.into_iter().collect();
        uses.sort_unstable();
        let (mut files, mut spellings) = (Vec::<RecordedFile>::new(), FxHashMap::default());
        let (mut by_path, mut system) = (FxHashMap::default(), FxHashMap::default());
        for uses in uses.chunk_by(|a, b| a.file == b.file) {
            let spelling = &*names[uses[0].file];
            let index = *by_path
                .entry(normalise(spelling))
                .or_insert_with_key(|path| {
                    files.push(RecordedFile {
                        path: path.clone(),
                        ..RecordedFile::default()
                    });
                    files.len() - 1
                });
            spellings.insert(uses[0].file, index);
            let (file, is_system_source) = (&mut files[index], is_system_source(spelling));
            for &Use {
                module,
                function,
                line,
                ..
            } in uses
            {
                let is_system = is_system_source
                    || *system
                        .entry(module)
                        .or_insert_with(|| is_system_module(&names[module]));
                file.in_system_module |= is_system;
                file.in_other_module |= !is_system && module != Name::UNKNOWN;
                // Uses are in order, so the last line of a function stays.
                file.functions.pop_if(|(last, _)| *last == function);
                if function != Name::UNKNOWN && file.functions.len() < MAX_FUNCTIONS {
                    file.functions.push((function, line));
                }
            }
        }
        Self { files, spellings }
    }
}
