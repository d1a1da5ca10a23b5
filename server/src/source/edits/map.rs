//! Where each profiled line is now.

use ropey::Rope;

use super::comparison::Comparison;
use super::diff::{PAIRING_BUDGET, Pairing, pair_lines};
use super::text::{Text, lines};
use super::typing::{Typed, code};
use super::{functions, outlines};
use crate::languages::language_of;
use crate::model::Source;

/// Where a profiled line is in the current text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CurrentLine {
    pub line: u32,
    /// The line's text has changed, indentation aside.
    pub stale: bool,
}

/// Follows the lines of a profiled text into a later one.
#[derive(Debug, PartialEq, Eq)]
pub struct LineMap {
    /// By 0-based profiled line.
    now: Vec<Option<CurrentLine>>,
}

impl LineMap {
    /// Where the profiled lines of `source` are in a later text of that file. A line stays in its
    /// function, wherever that goes.
    pub fn new(source: &Source, current: &str) -> Self {
        let profiled = source.profiled_text();
        if profiled == current {
            let unchanged = |(line, _)| Some(CurrentLine { line, stale: false });
            return Self {
                now: (1..).zip(lines(profiled)).map(unchanged).collect(),
            };
        }
        let Some(language) = language_of(&source.path) else {
            return Self::between(profiled, current);
        };
        let (old, new) = (Text::new(profiled), Text::new(current));
        let outline = outlines::of(source, language);
        let pairing = functions::follow(&Comparison::new(&old, &new), &outline, language);
        Self::of(&pairing, &old, &new)
    }

    /// The map for `after`, if this one is for `before` and a few lines were typed since. It is
    /// quick, but does not find a line that has come back or moved far.
    pub fn after_typing(&self, source: &Source, before: &Rope, after: &Rope) -> Option<Self> {
        let typed = Typed::between(before, after)?;
        let [old, new] = [&typed.before, &typed.after]
            .map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
        let pairing = pair_lines(&old, &new, &mut { PAIRING_BUDGET });
        let follow = |(profiled, now): (usize, &Option<CurrentLine>)| {
            let CurrentLine { line, stale } = (*now)?;
            let (line, stale) = match (line as usize - 1).checked_sub(typed.first) {
                None => (line as usize, stale),
                Some(was) if was >= old.len() => (line as usize + new.len() - old.len(), stale),
                Some(was) => {
                    let is = pairing[was]?;
                    let profiled = lines(source.profiled_text()).nth(profiled)?;
                    (typed.first + is + 1, new[is] != code(profiled))
                }
            };
            let line = line as u32;
            Some(CurrentLine { line, stale })
        };
        let now = self.now.iter().enumerate().map(follow).collect();
        Some(Self { now })
    }

    /// Parses the profiled text, so that the first edit need not wait for that.
    pub fn prepare(source: &Source) {
        if let Some(language) = language_of(&source.path) {
            outlines::of(source, language);
        }
    }

    /// Compares two texts line by line.
    pub fn between(profiled: &str, current: &str) -> Self {
        let (old, new, mut budget) = (Text::new(profiled), Text::new(current), PAIRING_BUDGET);
        Self::of(&pair_lines(&old.code, &new.code, &mut budget), &old, &new)
    }

    fn of(pairing: &Pairing, old: &Text, new: &Text) -> Self {
        let current = |(now, code): (&Option<usize>, &&str)| {
            now.map(|now| CurrentLine {
                line: now as u32 + 1,
                stale: new.code[now] != *code,
            })
        };
        Self {
            now: pairing.iter().zip(&old.code).map(current).collect(),
        }
    }

    /// `None` if the line was deleted. Lines count from 1.
    pub fn now(&self, profiled: u32) -> Option<CurrentLine> {
        *self.now.get((profiled as usize).checked_sub(1)?)?
    }

    /// The profiled line that is now at `line`, and whether it has changed.
    pub fn profiled(&self, line: u32) -> Option<(u32, CurrentLine)> {
        self.profiled_in(line..=line).next()
    }

    /// The profiled lines that are now within `range`.
    pub fn profiled_in(
        &self,
        range: std::ops::RangeInclusive<u32>,
    ) -> impl Iterator<Item = (u32, CurrentLine)> {
        (1..).zip(&self.now).filter_map(move |(line, now)| {
            Some((line, now.filter(|now| range.contains(&now.line))?))
        })
    }
}
