//! Takes each recorded function through the files that it may be in, and keeps its best definitions.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::closures::{self, Clues};
use super::matching::{MatchScore, has_name, is_of_another_type, is_same_function};
use super::search::{self, Wanted};
use super::shortlist;
use crate::languages::{Definition, Inlining, Kind, Symbol, is_macro_name, spellings};
use crate::model::recorded::FunctionId;
use crate::model::{
    FunctionKind, Id, Interner, MatchedBy, Name, RecordedLine, Run, TextOrigin, is_system_module,
};
use crate::place::findings::{FunctionFindings, PathMatch, PathMatches};
use crate::place::repairs::transpiler;
use crate::source::{DefinitionRef, Files, ParsedText, Texts, parse_all};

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
    paths: Vec<PathBuf>,
    /// What led to these files.
    by: MatchedBy,
}

/// A recorded function, as it stands in one file that it may be in.
struct Sought<'a> {
    function: FunctionId,
    by: MatchedBy,
    file: Arc<ParsedText>,
    /// Its name, as the file's language spells names.
    symbol: &'a Symbol,
    entry: Option<u32>,
    /// Its recorded lines there, in order.
    lines: Vec<u32>,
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
        transpiler::rule_out_helpers(self.run, &mut found);
        if may_search {
            self.look_in_macros(&mut found);
        }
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

    fn name(&self, function: FunctionId) -> &str {
        &self.run.names[self.run.function(function).name]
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
                    let function = FunctionId::new(index);
                    lookups.push(Lookup {
                        function,
                        paths,
                        by,
                    });
                }
            }
        }
        lookups
    }

    /// The functions that came with no file and may be the user's. They have no paths yet.
    fn lookups_by_name(&self, found: &[FunctionFindings]) -> Vec<Lookup> {
        let about = self.run.about();
        if about.knows_all_files && !about.native {
            return Vec::new();
        }
        let mut system = FxHashMap::default();
        let is_open = |&index: &usize| {
            let function = self.run.functions[index];
            let is_system = || is_system_module(&self.run.names[function.module]);
            function.file == Name::UNKNOWN
                && function.name != Name::UNKNOWN
                && found[index].definitions.is_empty()
                && found[index].kind == FunctionKind::Named
                && !*system.entry(function.module).or_insert_with(is_system)
        };
        let open: Vec<_> = (0..found.len()).filter(is_open).collect();
        if open.is_empty() || self.files.sources().next().is_none() {
            return Vec::new();
        }
        // With lines only in other people's files, a bare name is theirs. A qualified name may
        // still prove to be the user's.
        let is_foreign = |lookup: &Lookup| {
            let known = &found[lookup.function.index()];
            known.some_file != Name::UNKNOWN
                && known.lines.is_empty()
                && Symbol::parse(self.name(lookup.function)).scopes.is_empty()
        };
        let lookups = open.into_iter().map(|index| Lookup {
            function: FunctionId::new(index),
            paths: Vec::new(),
            by: MatchedBy::NameAlone,
        });
        lookups
            .filter(|lookup| !is_foreign(lookup) && !wanted(self.name(lookup.function)).is_empty())
            .collect()
    }

    /// Gives each lookup the files that may define its name.
    fn search(&self, lookups: &mut [Lookup]) {
        let mut all = Interner::<usize, Wanted>::default();
        let indexes = |lookup: &Lookup| {
            let names = wanted(self.name(lookup.function)).into_iter();
            names.map(|name| all.intern(name)).collect::<Vec<_>>()
        };
        let indexes: Vec<_> = lookups.iter().map(indexes).collect();
        let found = search::candidates(all.keys(), self.files, self.run.about().native);
        let mut ignored = FxHashSet::from_iter(found.iter().flatten());
        ignored.retain(|path| self.files.is_ignored(path));
        for (lookup, indexes) in lookups.iter_mut().zip(indexes) {
            lookup.paths = indexes
                .into_iter()
                .flat_map(|index| found[index].iter().cloned())
                .collect();
            lookup.paths.sort();
            lookup.paths.dedup();
            // A copy that git ignores does not compete.
            if !lookup.paths.iter().all(|path| ignored.contains(path)) {
                lookup.paths.retain(|path| !ignored.contains(path));
            }
        }
    }

    /// The first lookup of a function that finds anything is the one that counts.
    fn look_up(&mut self, lookups: &[Lookup], found: &mut [FunctionFindings]) {
        let paths: FxHashSet<_> = lookups.iter().flat_map(|lookup| &lookup.paths).collect();
        parse_all(paths.into_iter().map(|path| self.texts.get(path)).collect());
        for lookup in lookups {
            let known = &mut found[lookup.function.index()];
            if known.definitions.is_empty() && known.kind == FunctionKind::Named {
                self.look_in_files(lookup, known);
            }
        }
    }

    fn look_in_files(&mut self, lookup: &Lookup, known: &mut FunctionFindings) {
        let &Lookup { function, by, .. } = lookup;
        let declared = self.run.function(function);
        let entry = Some(self.run.entry(function))
            .filter(|&line| line > 0 && by == MatchedBy::RecordedFile);
        let (mut named, mut by_lines) = (Vec::new(), Vec::new());
        for path in &lookup.paths {
            let (file, name) = (self.texts.get(path), self.name(function));
            let Some(language) = file.language.filter(|_| !name.is_empty()) else {
                continue;
            };
            if language.is_top_level(name, (declared.line, declared.start)) {
                known.kind = FunctionKind::TopLevel;
                return;
            }
            let may_be_here = |&&(recorded, _): &&(Name, u32)| {
                recorded == Name::UNKNOWN || self.candidates(recorded).contains(path)
            };
            let mut lines: Vec<_> = known
                .lines
                .iter()
                .filter(may_be_here)
                .map(|&(_, line)| line)
                .collect();
            lines.sort_unstable();
            let symbol = &Symbol::of(name, language);
            let sought = Sought {
                function,
                by,
                file,
                symbol,
                entry,
                lines,
            };
            let scored = match symbol.base.is_empty() {
                true => Vec::new(),
                false => self.same_named(&sought),
            };
            // A namesake elsewhere in the file says less than the line on which it starts.
            if language.is_inferred(name)
                && !scored.iter().any(|(score, _)| score.holds_entry)
                && let Some(starting) = self.starting_where_declared(&sought)
            {
                by_lines.push(starting);
                continue;
            }
            if symbol.base.is_empty() {
                by_lines.extend(self.closures(&sought));
                continue;
            }
            if !scored
                .iter()
                .any(|(score, _)| score.holds_line || score.holds_entry)
            {
                if sought.is_generated() {
                    known.kind = FunctionKind::Generated;
                    return;
                }
                by_lines.extend(self.under_another_name(&sought));
            }
            named.extend(scored);
        }
        let by = if named.is_empty() {
            MatchedBy::LinesAlone
        } else {
            by
        };
        known.definitions = if named.is_empty() {
            by_lines
        } else {
            best(named)
        };
        known.matched_by = (!known.definitions.is_empty()).then_some(by);
    }

    /// The definitions that have its name, and that nothing else rules out.
    fn same_named(&self, sought: &Sought) -> Vec<(MatchScore, DefinitionRef)> {
        let Sought { file, symbol, .. } = sought;
        // An optimiser may give inlined code a line of its caller, whose file is then its own.
        let is_inlined = sought.function.index() >= self.run.recorded().functions.count();
        let needs_line = is_inlined && file.text.origin == TextOrigin::Built;
        let scored = |index| {
            let candidate = file.definition(index);
            let definition = candidate.get();
            if !has_name(symbol, definition, file.language?) {
                return None;
            }
            let score = MatchScore::new(symbol, &candidate, sought.entry, &sought.lines);
            let is_admitted = match sought.by {
                MatchedBy::NameAlone => is_same_function(symbol, &candidate, self.files.root()),
                // A derived method has no definition, and must not take another method's.
                MatchedBy::RecordedFile if definition.kind != Kind::Closure => {
                    let may_be_elsewhere = !needs_line || sought.lines.is_empty();
                    score.holds_line
                        || score.holds_entry
                        || may_be_elsewhere && !is_of_another_type(symbol, definition)
                }
                _ => score.holds_line,
            };
            is_admitted.then_some((score, candidate))
        };
        let candidates = shortlist::of(file, symbol, sought.by, &sought.all_lines());
        candidates.into_iter().filter_map(scored).collect()
    }

    /// For code with no name: its closures, or else the function that the compiler made it from.
    fn closures(&self, sought: &Sought) -> Vec<DefinitionRef> {
        let outer = sought.symbol.outer().map(|symbol| {
            let (file, lines) = (sought.file.clone(), sought.lines.clone());
            best(self.same_named(&Sought {
                symbol: &symbol,
                file,
                lines,
                ..*sought
            }))
        });
        let outer = outer.unwrap_or_default();
        let candidates = if !outer.is_empty() {
            let lines = sought.all_lines();
            (outer
                .iter()
                .flat_map(|outer| closures::inside(outer, &lines)))
            .collect()
        } else if sought.by == MatchedBy::RecordedFile
            && (sought.entry.is_some() || !sought.lines.is_empty())
        {
            sought.closures().collect()
        } else {
            return outer;
        };
        let chosen = closures::choose(candidates, &self.clues(sought));
        if chosen.is_empty() { outer } else { chosen }
    }

    fn clues<'a>(&self, sought: &'a Sought) -> Clues<'a> {
        let is_declared = self.run.function(sought.function).line > 0;
        let is_by_line = self.run.sites().is_empty()
            || sought.function.index() >= self.run.recorded().functions.count();
        Clues {
            lines: &sought.lines,
            start: sought.entry.filter(|_| is_declared),
            entry: sought
                .entry
                .or(sought.lines.first().copied())
                .filter(|_| !is_by_line),
            depth: if sought.symbol.scopes.is_empty() {
                0
            } else {
                sought.symbol.closure_depth
            },
        }
    }

    fn starting_where_declared(&self, sought: &Sought) -> Option<DefinitionRef> {
        let start = self.clues(sought).start?;
        let mut around = sought.closures().chain(sought.file.holder(start));
        around.find(|definition| definition.get().line == start)
    }

    /// A runtime may name a closure after where it is stored, and a macro may make up a name.
    fn under_another_name(&self, sought: &Sought) -> Option<DefinitionRef> {
        if sought.by == MatchedBy::NameAlone {
            return None;
        }
        if sought.file.language?.inlining() == Inlining::WithoutFile {
            let start = self.clues(sought).start?;
            return sought
                .closures()
                .find(|closure| closure.get().line == start);
        }
        let first = sought.entry.or(sought.lines.first().copied())?;
        let holder = sought.file.holder(first)?;
        let name = &holder.get().name;
        // The type in the name of a conversion has many spellings.
        let is_conversion = |name: &str| {
            name.strip_prefix("operator")
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        };
        let is_made_up = is_macro_name(name) && sought.by == MatchedBy::RecordedFile;
        (is_made_up || is_conversion(name) && is_conversion(&sought.symbol.base)).then_some(holder)
    }

    /// A function that a macro wrote has no definition of its name, and all its lines in the macro.
    fn look_in_macros(&mut self, found: &mut [FunctionFindings]) {
        let recorded = found.iter_mut().take(self.run.recorded().functions.count());
        for (known, function) in recorded.zip(&self.run.functions) {
            let is_open = function.file == Name::UNKNOWN && function.name != Name::UNKNOWN;
            if let Some(&(file, line)) = known.lines.first()
                && is_open
                && known.definitions.is_empty()
                && known.kind == FunctionKind::Named
                && let Some(path) = self.paths.get(&file).and_then(PathMatch::file)
            {
                let text = self.texts.get(path);
                let wrote_it = |definition: &Definition| {
                    let holds = |at: &(Name, u32)| at.0 == file && definition.lines.contains(&at.1);
                    known.lines.iter().all(holds)
                };
                let macros = text.around(&text.index().macros, [line]).into_iter();
                let mut macros = macros.map(|index| text.definition(index));
                if let Some(found) = macros.find(|found| wrote_it(found.get())) {
                    known.definitions = vec![found];
                    known.matched_by = Some(MatchedBy::LinesAlone);
                }
            }
        }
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

impl Sought<'_> {
    /// Its recorded lines and its entry line, in order.
    fn all_lines(&self) -> Vec<u32> {
        let mut lines = Vec::from_iter(self.lines.iter().chain(&self.entry).copied());
        lines.sort_unstable();
        lines
    }

    /// The closures that may hold one of its lines.
    fn closures(&self) -> impl Iterator<Item = DefinitionRef> {
        let found = (self.file).around(&self.file.index().closures, self.all_lines());
        found.into_iter().map(|index| self.file.definition(index))
    }

    /// Whether it is a member that the compiler wrote. Others may have been inlined into it.
    fn is_generated(&self) -> bool {
        let lines = self.all_lines();
        let mut generated = lines.iter().flat_map(|&line| self.file.generated_on(line));
        generated.any(|(definition, range)| {
            self.symbol.scopes.last() == Some(&definition.name)
                || self.by == MatchedBy::RecordedFile
                    && lines.iter().all(|line| range.contains(line))
        })
    }
}

fn best(mut scored: Vec<(MatchScore, DefinitionRef)>) -> Vec<DefinitionRef> {
    let best = scored.iter().map(|&(score, _)| score).max();
    scored.retain(|&(score, _)| Some(score) == best);
    // Collecting in place would keep the room of all the candidates.
    Vec::from_iter(scored.iter().map(|(_, candidate)| candidate.clone()))
}

/// What to search the workspace for: each reading of a name, or of the function around it.
fn wanted(name: &str) -> Vec<Wanted> {
    let symbols = Symbol::readings(name).into_iter();
    let symbols = symbols.map(|symbol| symbol.outer().unwrap_or(symbol));
    let spelt = |symbol: Symbol| {
        let want = |name: &str| Wanted {
            name: name.to_owned(),
            qualifier: symbol.named_scope().cloned(),
        };
        spellings(&symbol.base).map(want).collect::<Vec<_>>()
    };
    symbols.flat_map(spelt).collect()
}
