//! The definitions that one recorded function may be. A sampler that records only `run` or
//! `<lambda>` can have thousands, and a line picks among them.

use crate::model::Name;
use crate::source::{CROWD, DefinitionRef};

/// The candidates that are in one file.
struct InFile {
    /// Indexes among the file's definitions, in order, and the same among the function's.
    in_text: Vec<usize>,
    in_function: Vec<usize>,
}

/// Finds a function's candidate definitions by line. Its results are indexes into `definitions`.
pub struct Candidates {
    files: Vec<InFile>,
    /// The recorded lines that no candidate holds. With over `CROWD` candidates, only so many lines.
    pub strays: Vec<(Name, u32)>,
}

impl Candidates {
    pub fn new(definitions: &[DefinitionRef], lines: &[(Name, u32)]) -> Self {
        let mut order = Vec::from_iter(0..definitions.len());
        order.sort_by_key(|&at| (&definitions[at].file.path, definitions[at].index));
        let path = |at: usize| &definitions[at].file.path;
        let in_file = |same: &[usize]| InFile {
            in_text: same.iter().map(|&at| definitions[at].index).collect(),
            in_function: same.to_vec(),
        };
        let files = order.chunk_by(|&a, &b| path(a) == path(b)).map(in_file);
        let mut candidates = Self {
            files: files.collect(),
            strays: Vec::new(),
        };
        let most = match definitions.len() {
            0..=CROWD => lines.len(),
            _ => CROWD,
        };
        let is_stray = |&(_, line): &(Name, u32)| candidates.holding(definitions, line).is_empty();
        candidates.strays = lines.iter().copied().filter(is_stray).take(most).collect();
        candidates
    }

    /// The candidates that hold a line: by file, and then outermost first.
    pub fn holding(&self, definitions: &[DefinitionRef], line: u32) -> Vec<usize> {
        let mut found = Vec::new();
        for file in &self.files {
            let text = &definitions[file.in_function[0]].file;
            let near = text.around(&file.in_text, [line]).into_iter();
            let near = near.flat_map(|index| file.in_text.binary_search(&index));
            found.extend(near.map(|at| file.in_function[at]));
        }
        found.retain(|&at| definitions[at].contains(line));
        found
    }

    /// The candidates that are the only one in their file.
    pub fn alone_in_a_file(&self) -> impl Iterator<Item = usize> {
        let alone = self.files.iter().filter(|file| file.in_function.len() == 1);
        alone.map(|file| file.in_function[0])
    }
}
