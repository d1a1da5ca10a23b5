//! Decides where each recorded function is defined.

use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::{FunctionFindings, PathMatch, PathMatches};
use super::matching::{MatchScore, has_name, is_of_another_type, is_same_function};
use super::search::{self, Wanted};
use crate::languages::{Symbol, spellings};
use crate::model::recorded::FunctionId;
use crate::model::{Id, Interner, MatchedBy, Name, RecordedLine, Run};
use crate::source::{DefinitionRef, Files, Texts};
use crate::symbols::is_system_module;

/// Looks for the definitions of a run's functions.
pub struct Finder<'a, 'texts> {
    pub run: &'a Run,
    pub paths: &'a PathMatches,
    pub files: &'a Files,
    pub texts: &'a mut Texts<'texts>,
}

/// A function, and the files in which to look for it.
struct Lookup {
    function: FunctionId,
    symbol: Symbol,
    paths: Vec<PathBuf>,
    /// What led to these files.
    by: MatchedBy,
}

impl Finder<'_, '_> {
    /// Returns the findings by function, and whether a search by name was left undone.
    pub fn find(
        mut self,
        lines: &[RecordedLine],
        may_search: bool,
    ) -> (Vec<FunctionFindings>, bool) {
        let mut found = self.gather_lines(lines);
        self.look_up(&self.lookups_in_recorded_files(&found), &mut found);
        let mut by_name = self.lookups_by_name(&found);
        let is_left_undone = !may_search && !by_name.is_empty();
        if may_search && !by_name.is_empty() {
            self.search(&mut by_name);
            self.look_up(&by_name, &mut found);
        }
        self.narrow_by_callers(&mut found);
        (found, is_left_undone)
    }

    fn candidates(&self, file: Name) -> &[PathBuf] {
        self.paths.get(&file).map_or(&[], PathMatch::candidates)
    }

    fn gather_lines(&self, lines: &[RecordedLine]) -> Vec<FunctionFindings> {
        let mut found: Vec<_> = self
            .run
            .functions
            .iter()
            .map(|_| FunctionFindings::default())
            .collect();
        for &RecordedLine {
            function,
            file,
            line,
        } in lines
        {
            let known = &mut found[function.index()];
            if known.some_file == Name::UNKNOWN {
                known.some_file = file;
            }
            if line > 0 && (file == Name::UNKNOWN || !self.candidates(file).is_empty()) {
                known.lines.push((file, line));
            }
        }
        for known in &mut found {
            known.lines.sort_unstable();
            known.lines.dedup();
        }
        found
    }

    /// `None` for code that has no name in the source.
    fn lookup(&self, index: usize, paths: Vec<PathBuf>, by: MatchedBy) -> Option<Lookup> {
        let symbol = Symbol::parse(&self.run.names[self.run.functions[index].name]);
        (!symbol.base.is_empty()).then_some(Lookup {
            function: FunctionId::new(index),
            symbol,
            paths,
            by,
        })
    }

    /// Each function's own file comes first, then the other files in which it has lines.
    fn lookups_in_recorded_files(&self, found: &[FunctionFindings]) -> Vec<Lookup> {
        let mut lookups = Vec::new();
        for (index, (function, known)) in self.run.functions.iter().zip(found).enumerate() {
            let mut others: Vec<_> = known
                .lines
                .iter()
                .map(|&(file, _)| file)
                .filter(|&file| file != function.file)
                .collect();
            others.dedup();
            let mut others: Vec<_> = others
                .into_iter()
                .flat_map(|file| self.candidates(file))
                .cloned()
                .collect();
            others.dedup();
            let own = self.candidates(function.file).to_vec();
            for (paths, by) in [(own, MatchedBy::RecordedFile), (others, MatchedBy::Lines)] {
                if !paths.is_empty() {
                    lookups.extend(self.lookup(index, paths, by));
                }
            }
        }
        lookups
    }

    /// The functions that came with no file and may be the user's. They have no paths yet.
    fn lookups_by_name(&self, found: &[FunctionFindings]) -> Vec<Lookup> {
        let mut system = FxHashMap::default();
        let is_open = |&index: &usize| {
            let function = self.run.functions[index];
            let is_system = || is_system_module(&self.run.names[function.module]);
            function.file == Name::UNKNOWN
                && function.name != Name::UNKNOWN
                && found[index].definitions.is_empty()
                && !*system.entry(function.module).or_insert_with(is_system)
        };
        let open: Vec<_> = (0..found.len()).filter(is_open).collect();
        if open.is_empty() || self.files.sources().next().is_none() {
            return Vec::new();
        }
        // With lines only in other people's files, a bare name is theirs. A qualified one can
        // prove itself.
        let is_foreign = |lookup: &Lookup| {
            let known = &found[lookup.function.index()];
            known.some_file != Name::UNKNOWN
                && known.lines.is_empty()
                && lookup.symbol.scopes.is_empty()
        };
        let lookups = open
            .into_iter()
            .filter_map(|index| self.lookup(index, Vec::new(), MatchedBy::NameAlone));
        lookups.filter(|lookup| !is_foreign(lookup)).collect()
    }

    /// Gives each lookup the files that may define its name.
    fn search(&self, lookups: &mut [Lookup]) {
        let mut wanted = Interner::<usize, Wanted>::default();
        let mut indexes = |symbol: &Symbol| {
            let qualifier = symbol.qualifiers().last().map(|&scope| scope.to_owned());
            let want = |name: &str| Wanted {
                name: name.to_owned(),
                qualifier: qualifier.clone(),
            };
            spellings(&symbol.base)
                .map(|name| wanted.intern(want(name)))
                .collect::<Vec<_>>()
        };
        let indexes: Vec<_> = lookups
            .iter()
            .map(|lookup| indexes(&lookup.symbol))
            .collect();
        let found = search::candidates(wanted.keys(), self.files, self.run.about().native);
        for (lookup, indexes) in lookups.iter_mut().zip(indexes) {
            lookup.paths = indexes
                .into_iter()
                .flat_map(|index| found[index].iter().cloned())
                .collect();
            lookup.paths.sort();
            lookup.paths.dedup();
        }
    }

    /// The first lookup of a function that finds anything is the one that counts.
    fn look_up(&mut self, lookups: &[Lookup], found: &mut [FunctionFindings]) {
        let paths: FxHashSet<_> = lookups.iter().flat_map(|lookup| &lookup.paths).collect();
        let texts: Vec<_> = paths.into_iter().map(|path| self.texts.get(path)).collect();
        // Parsing is the slow part, and each text keeps its result.
        texts
            .par_iter()
            .with_max_len(1)
            .for_each(|text| _ = text.definitions());
        for lookup in lookups {
            let known = &mut found[lookup.function.index()];
            if known.definitions.is_empty() {
                known.definitions = self.best_definitions(lookup, &known.lines);
                known.matched_by = (!known.definitions.is_empty()).then_some(lookup.by);
            }
        }
    }

    fn best_definitions(&mut self, lookup: &Lookup, lines: &[(Name, u32)]) -> Vec<DefinitionRef> {
        let Lookup {
            function,
            symbol,
            paths,
            by,
        } = lookup;
        let entry = (*by == MatchedBy::RecordedFile).then(|| self.run.entry(*function));
        let mut scored = Vec::new();
        for path in paths {
            let file = self.texts.get(path);
            let Some(language) = file.language else {
                continue;
            };
            let may_be_here = |recorded: Name| {
                recorded == Name::UNKNOWN || self.candidates(recorded).contains(path)
            };
            let here: Vec<_> = lines
                .iter()
                .filter(|&&(recorded, _)| may_be_here(recorded))
                .map(|&(_, line)| line)
                .collect();
            let definitions = file.definitions().iter().enumerate();
            for (index, definition) in
                definitions.filter(|(_, definition)| has_name(symbol, definition, language))
            {
                let candidate = DefinitionRef {
                    file: file.clone(),
                    index,
                };
                let score = MatchScore::new(symbol, &candidate, entry, &here);
                let is_admitted = match by {
                    // A derived method has no definition, and must not take a namesake's.
                    MatchedBy::RecordedFile => {
                        score.holds_line
                            || score.holds_entry
                            || !is_of_another_type(symbol, definition)
                    }
                    MatchedBy::Lines => score.holds_line,
                    MatchedBy::NameAlone => is_same_function(symbol, &candidate, self.files.root()),
                };
                scored.extend(is_admitted.then_some((score, candidate)));
            }
        }
        let best = scored.iter().map(|&(score, _)| score).max();
        scored.retain(|&(score, _)| Some(score) == best);
        scored.into_iter().map(|(_, candidate)| candidate).collect()
    }

    /// In a call graph a function has one identity, so all its callers must point to one file.
    fn narrow_by_callers(&self, found: &mut [FunctionFindings]) {
        let mut callers = FxHashMap::<_, FxHashSet<_>>::default();
        for call in self
            .run
            .calls()
            .keys()
            .iter()
            .filter(|call| found[call.callee.index()].definitions.len() > 1)
        {
            if let [caller] = &found[call.site.at.function.index()].definitions[..] {
                callers
                    .entry(call.callee)
                    .or_default()
                    .insert(caller.file.path.clone());
            }
        }
        for (callee, paths) in callers {
            let definitions = &mut found[callee.index()].definitions;
            let is_beside_a_caller =
                |definition: &DefinitionRef| paths.contains(&definition.file.path);
            if definitions
                .iter()
                .filter(|definition| is_beside_a_caller(definition))
                .count()
                == 1
            {
                definitions.retain(is_beside_a_caller);
            }
        }
    }
}
