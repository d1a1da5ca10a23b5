//! Decides where each recorded function is defined.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Files;
use super::definitions::Definition;
use super::matching::{fit, has_name, is_of_another_type, is_same_function, spellings};
use super::paths::Place;
use super::recorded::is_system_module;
use super::search::{self, Wanted};
use super::texts::{Text, Texts};
use crate::parallel::parallel_map;
use crate::model::symbol::{Symbol, demangle};
use crate::model::recorded::{Frame, FunctionId};
use crate::model::{Id, Interner, Name, Recorded};

#[derive(Clone)]
pub struct Home {
    pub text: Arc<Text>,
    index: usize,
}

impl Home {
    pub fn definition(&self) -> &Definition {
        &self.text.definitions()[self.index]
    }

    pub fn inlinable(&self) -> Vec<&Definition> {
        self.text.mentioned_from(self.index)
    }
}

/// What a recorded function's frames say of it.
#[derive(Default)]
pub struct Evidence {
    /// Its distinct lines in files that may be in the workspace.
    pub lines: Vec<(Name, u32)>,
    /// The file of its first frame that has one.
    pub some_file: Name,
    /// The definitions that it may be. Where there are several, a frame's line or caller decides.
    pub homes: Vec<Home>,
}

pub struct Finder<'a> {
    pub profile: &'a Recorded,
    pub places: &'a FxHashMap<Name, Place>,
    pub files: &'a Files,
    pub texts: &'a mut Texts,
}

/// A function that is worth looking for.
struct Sought {
    function: FunctionId,
    symbol: Symbol,
    paths: Vec<PathBuf>,
    grounds: Grounds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grounds {
    /// The profile names the file.
    RecordedFile,
    /// The function has lines in the file, which may be inlined ones.
    Lines,
    NameAlone,
}

impl Finder<'_> {
    /// Returns the evidence by function, and whether a search by name was left undone.
    pub fn find<'a>(&mut self, frames: impl Iterator<Item = &'a Frame>, may_search: bool) -> (Vec<Evidence>, bool) {
        let mut evidence = self.gather(frames);
        let by_files = self.sought_in_files(&evidence);
        self.settle(&by_files, &mut evidence);
        let mut by_name = self.sought_by_name(&evidence);
        let is_left_undone = !may_search && !by_name.is_empty();
        if may_search && !by_name.is_empty() {
            self.search(&mut by_name);
            self.settle(&by_name, &mut evidence);
        }
        self.settle_by_callers(&mut evidence);
        (evidence, is_left_undone)
    }

    fn paths(&self, file: Name) -> &[PathBuf] {
        match self.places.get(&file) {
            Some(Place::Mapped(path)) => std::slice::from_ref(path),
            Some(Place::Ambiguous(paths)) if paths.len() > 1 => paths,
            _ => &[],
        }
    }

    fn gather<'a>(&self, frames: impl Iterator<Item = &'a Frame>) -> Vec<Evidence> {
        let mut evidence: Vec<_> = self.profile.functions.keys().iter().map(|_| Evidence::default()).collect();
        let nearby: FxHashSet<_> = self.places.keys().copied().filter(|&file| !self.paths(file).is_empty()).collect();
        for frame in frames {
            let known = &mut evidence[frame.function.index()];
            if known.some_file == Name::UNKNOWN {
                known.some_file = frame.file;
            }
            if frame.line > 0
                && known.lines.last() != Some(&(frame.file, frame.line))
                && (nearby.contains(&frame.file) || frame.file == Name::UNKNOWN)
            {
                known.lines.push((frame.file, frame.line));
            }
        }
        for known in &mut evidence {
            known.lines.sort_unstable();
            known.lines.dedup();
        }
        evidence
    }

    fn sought(&self, function: FunctionId, paths: Vec<PathBuf>, grounds: Grounds) -> Option<Sought> {
        let symbol = Symbol::parse(&demangle(&self.profile.names[self.profile.functions[function].name]));
        (!symbol.base.is_empty()).then_some(Sought { function, symbol, paths, grounds })
    }

    fn sought_in_files(&self, evidence: &[Evidence]) -> Vec<Sought> {
        let mut sought = Vec::new();
        for (id, function) in self.profile.functions.iter() {
            let recorded = self.paths(function.file);
            let mut others: Vec<_> = evidence[id.index()]
                .lines
                .iter()
                .filter(|&&(file, _)| file != function.file)
                .flat_map(|&(file, _)| self.paths(file))
                .collect();
            others.dedup();
            for (paths, grounds) in
                [(recorded.to_vec(), Grounds::RecordedFile), (others.into_iter().cloned().collect(), Grounds::Lines)]
            {
                sought.extend((!paths.is_empty()).then(|| self.sought(id, paths, grounds)).flatten());
            }
        }
        sought
    }

    fn sought_by_name(&self, evidence: &[Evidence]) -> Vec<Sought> {
        let mut system = FxHashMap::default();
        let functions = self.profile.functions.iter().filter(|&(id, function)| {
            function.file == Name::UNKNOWN && function.name != Name::UNKNOWN && evidence[id.index()].homes.is_empty()
        });
        let functions: Vec<_> = functions
            .filter(|(_, function)| {
                !*system
                    .entry(function.module)
                    .or_insert_with(|| is_system_module(&self.profile.names[function.module]))
            })
            .collect();
        if functions.is_empty() || self.files.sources().next().is_none() {
            return Vec::new();
        }
        // With lines only in other people's files, a bare name is theirs. A qualified one proves itself.
        let is_foreign = |sought: &Sought| {
            let known = &evidence[sought.function.index()];
            known.some_file != Name::UNKNOWN && known.lines.is_empty() && sought.symbol.scopes.is_empty()
        };
        functions
            .into_iter()
            .filter_map(|(id, _)| self.sought(id, Vec::new(), Grounds::NameAlone))
            .filter(|sought| !is_foreign(sought))
            .collect()
    }

    fn search(&self, sought: &mut [Sought]) {
        let mut wanted = Interner::<usize, Wanted>::default();
        let mut indexes = |symbol: &Symbol| {
            let qualifier = symbol.scopes.last().and_then(|scope| scope.rsplit('$').next()).map(str::to_owned);
            spellings(&symbol.base)
                .into_iter()
                .map(|name| wanted.intern(Wanted { name, qualifier: qualifier.clone() }))
                .collect::<Vec<_>>()
        };
        let indexes: Vec<_> = sought.iter().map(|sought| indexes(&sought.symbol)).collect();
        let found = search::candidates(wanted.keys(), self.files, self.profile.about.native);
        for (sought, indexes) in sought.iter_mut().zip(indexes) {
            sought.paths = indexes.into_iter().flat_map(|index| found[index].iter().cloned()).collect();
            sought.paths.sort();
            sought.paths.dedup();
        }
    }

    fn settle(&mut self, sought: &[Sought], evidence: &mut [Evidence]) {
        let paths: FxHashSet<_> = sought.iter().flat_map(|sought| &sought.paths).collect();
        let texts: Vec<_> = paths.into_iter().map(|path| self.texts.get(path, self.files)).collect();
        parallel_map(&texts, |text| text.definitions().len());
        for sought in sought {
            let known = &mut evidence[sought.function.index()];
            if known.homes.is_empty() {
                known.homes = self.homes(sought, &known.lines);
            }
        }
    }

    fn homes(&mut self, sought: &Sought, lines: &[(Name, u32)]) -> Vec<Home> {
        let Sought { function, symbol, paths, grounds } = sought;
        let entry = self.profile.entry(*function);
        let mut ranked = Vec::new();
        for path in paths {
            let text = self.texts.get(path, self.files);
            let here: Vec<_> = lines
                .iter()
                .filter(|&&(file, _)| file == Name::UNKNOWN || self.paths(file).contains(path))
                .map(|&(_, line)| line)
                .collect();
            for (index, definition) in text
                .definitions()
                .iter()
                .enumerate()
                .filter(|(_, definition)| has_name(symbol, definition, text.language))
            {
                let holds_line = here.iter().any(|line| definition.lines.contains(line));
                let holds_entry = *grounds == Grounds::RecordedFile && definition.lines.contains(&entry);
                let is_admitted = match grounds {
                    // A derived or generated method has no definition, and must not take a namesake's.
                    Grounds::RecordedFile => holds_line || holds_entry || !is_of_another_type(symbol, definition),
                    Grounds::Lines => holds_line,
                    Grounds::NameAlone => is_same_function(symbol, definition, &text, self.files.root()),
                };
                // A qualifier outranks lines, which may be those of an older version of the file.
                let (agreeing, is_whole, same_arity, types) = fit(symbol, definition);
                let is_whole = is_whole
                    && (text.language.is_some_and(|language| language.is_compiled()) || !symbol.scopes.is_empty());
                let rank = (agreeing, holds_entry, holds_line, is_whole, same_arity, types);
                ranked.extend(is_admitted.then(|| (rank, Home { text: text.clone(), index })));
            }
        }
        let best = ranked.iter().map(|&(rank, _)| rank).max();
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, home)| home).collect()
    }

    /// In a call graph a function has one identity, so all its callers must point to one file.
    fn settle_by_callers(&self, evidence: &mut [Evidence]) {
        let mut callers = FxHashMap::<_, FxHashSet<_>>::default();
        for call in self.profile.calls.keys().iter().filter(|call| evidence[call.callee.index()].homes.len() > 1) {
            if let [caller] = &evidence[call.site.at.function.index()].homes[..] {
                callers.entry(call.callee).or_default().insert(caller.text.path.clone());
            }
        }
        for (callee, paths) in callers {
            let homes = &mut evidence[callee.index()].homes;
            if homes.iter().filter(|home| paths.contains(&home.text.path)).count() == 1 {
                homes.retain(|home| paths.contains(&home.text.path));
            }
        }
    }
}
