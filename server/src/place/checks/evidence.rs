//! Whether the recorded lines of one function fit its definition.

use std::ops::RangeInclusive;

use crate::languages::{Definition, Inlining, Kind, UNNAMED_TYPE};
use crate::model::{Name, recorded};
use crate::place::findings::Findings;
use crate::source::DefinitionRef;

/// With no entry line, this many lines outside a function may all be code that was inlined.
const MAX_STRAY_LINES: usize = 2;
/// A function has moved if one of this many of its lines holds no code, and two do.
const LINES_AN_EMPTY_ONE: usize = 8;

/// What a function's own lines say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// They fit, and start where it does.
    InPlace,
    Fits,
    Suspect,
    Moved,
}

/// A definition, and the lines that were recorded for it in its file.
pub struct Evidence<'a> {
    pub definition: &'a DefinitionRef,
    pub entry: Option<u32>,
    pub lines: Vec<u32>,
}

impl<'a> Evidence<'a> {
    pub fn new(id: recorded::FunctionId, definition: &'a DefinitionRef, found: Findings) -> Self {
        let (known, declared) = (found.of(id), found.run.function(id));
        let is_here = |file: Name| found.file(file).map(|path| path == definition.file.path);
        let is_in_another_candidate =
            |line: u32| !definition.contains(line) && !known.holding(line).is_empty();
        let mut own = known.lines_in(&definition.get().lines);
        own.extend(&known.candidates().strays);
        own.sort_unstable();
        let own = own.iter().filter(|&&(file, _)| {
            is_here(file).unwrap_or(file == declared.file && known.definitions.len() == 1)
        });
        let entry = Some(found.run.entry(id)).filter(|&line| {
            line > 0 && is_here(declared.file) == Some(true) && !is_in_another_candidate(line)
        });
        Self {
            definition,
            entry,
            lines: own.map(|&(_, line)| line).collect(),
        }
    }

    pub fn verdict(&self) -> Verdict {
        let (definition, file) = (self.definition, &self.definition.file);
        let inlining = file
            .language
            .map_or(Inlining::Never, |language| language.inlining());
        // Where lines may be those of another file, only the entry counts.
        let is_entry_alone = inlining == Inlining::WithoutFile && self.entry.is_some();
        let mut lines: Vec<_> = self
            .lines
            .iter()
            .filter(|_| !is_entry_alone)
            .chain(&self.entry)
            .copied()
            .collect();
        lines.sort_unstable();
        lines.dedup();
        let empty = lines.iter().filter(|&&line| !file.has_code(line)).count();
        let mut strays: Vec<_> = lines
            .iter()
            .copied()
            .filter(|&line| !definition.contains(line) && file.has_code(line))
            .collect();
        if !strays.is_empty() && !is_entry_alone {
            self.drop_explained(&mut strays, inlining);
        }
        let misfits = empty + strays.len();
        if misfits == 0 {
            return self.verdict_on_start(&lines);
        }
        let is_entry_empty = self.entry.is_some_and(|line| !file.has_code(line));
        let is_entry_stray = self.entry.is_some_and(|line| strays.contains(&line));
        let is_enough = self.entry.is_some() || lines.len() > MAX_STRAY_LINES || empty > 0;
        let is_proof = is_entry_empty
            || empty > 1 && empty * LINES_AN_EMPTY_ONE >= lines.len()
            || misfits == lines.len() && is_enough
            || empty > 0 && !self.shifts().is_empty();
        match inlining {
            Inlining::Never | Inlining::WithoutFile => Verdict::Moved,
            _ if is_proof => Verdict::Moved,
            _ if empty > 0 => Verdict::Suspect,
            // Operators, destructors and derived methods are inlined without being named.
            Inlining::Implicit { at_entry } if at_entry || !is_entry_stray => Verdict::Fits,
            _ => Verdict::Suspect,
        }
    }

    /// The numbers of lines by which an edit above may have moved it, so that all its lines fit.
    /// With so many lines, chance would not make them.
    pub fn shifts(&self) -> Vec<i64> {
        let first = self.entry.or(self.lines.iter().copied().min());
        let first = first.filter(|_| self.lines.len() > MAX_STRAY_LINES);
        let shifts = self
            .head()
            .filter_map(|start| Some(i64::from(start) - i64::from(first?)));
        shifts
            .filter(|&shift| shift != 0 && self.fits_after(shift))
            .collect()
    }

    pub fn fits_after(&self, shift: i64) -> bool {
        let fits = |line| self.definition.contains(line) && self.definition.file.has_code(line);
        let mut lines = self.lines.iter().chain(&self.entry);
        lines.all(|&line| u32::try_from(i64::from(line) + shift).is_ok_and(fits))
    }

    /// The lines at which it may be entered.
    fn head(&self) -> RangeInclusive<u32> {
        head_of(self.definition.get())
    }

    /// Leaves out the lines of what may have been inlined, and those of a type's fields.
    fn drop_explained(&self, strays: &mut Vec<u32>, inlining: Inlining) {
        let (definition, file) = (self.definition, &self.definition.file);
        if inlining != Inlining::Never {
            let inlinable = definition.inlinable();
            strays.retain(|line| !inlinable.iter().any(|other| other.lines.contains(line)));
            strays.retain(|&line| file.generated_on(line).next().is_none());
        }
        strays.retain(|&line| !self.is_bridge(line));
        // A constructor runs the initialisers of its type.
        let name = &definition.get().name;
        let types = definition
            .ancestors()
            .filter(|outer| outer.kind == Kind::Type);
        let is_run = |type_name: &str| {
            name == type_name
                || file
                    .language
                    .is_some_and(|language| language.may_name_type(name, type_name))
        };
        for outer in types.filter(|outer| is_run(&outer.name)) {
            strays.retain(|&line| !outer.lines.contains(&line) || file.holder(line).is_some());
        }
    }

    /// Whether its one line may be the head of its type. A type with no name is no definition, so
    /// there any line above will do that is in no other method.
    fn is_bridge(&self, line: u32) -> bool {
        let (definition, file) = (self.definition, &self.definition.file);
        let start = *definition.get().lines.start();
        let heads_its_type = || match definition.get().scopes.last() {
            Some(scope) if scope == UNNAMED_TYPE => {
                line < start
                    && file
                        .holder(line)
                        .is_none_or(|holder| holder.contains(start))
            }
            _ => {
                (definition.ancestors().next()).is_some_and(|outer| head_of(outer).contains(&line))
            }
        };
        let has_bridges = file.language.is_some_and(|language| language.has_bridges());
        has_bridges && self.lines.len() <= 1 && heads_its_type()
    }

    /// For lines that all fit.
    fn verdict_on_start(&self, lines: &[u32]) -> Verdict {
        if lines.iter().any(|line| self.head().contains(line)) {
            Verdict::InPlace
        } else {
            Verdict::Fits
        }
    }
}

fn head_of(definition: &Definition) -> RangeInclusive<u32> {
    *definition.lines.start()..=definition.body_line.max(definition.line)
}
