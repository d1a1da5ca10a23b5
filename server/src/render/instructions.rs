//! A listing as rows of text, and as JSON.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::words::Words;
use crate::analysis::{Of, share};
use crate::languages::Symbol;
use crate::model::paths::base_name;

use crate::queries::{Instruction, Level, ListedFunction, Listing, Location, heat};
use crate::render::names::shorten;
use crate::render::text::{commas, file_and_line, marked, percent, printable};
use crate::source::lines;

/// In characters.
const NAME_WIDTH: usize = 32;
const TEXT_WIDTH: usize = 72;
/// The figures take so many.
const MARGIN: usize = 23;
/// Of a longer inline chain, the middle is left out.
const LEVELS: usize = 3;
/// A page has at most so many functions.
const FUNCTIONS: usize = 20;
/// So many instructions are kept around each that is asked for.
const CONTEXT: usize = 3;
/// A function of up to so many instructions is shown whole.
const SHORT: usize = 80;
/// In a longer one, lines that are asked for are shown whole if they have no more than so many.
const FEW: usize = 24;
/// Any other instruction is shown from this percentage of what is asked for.
const NOTABLE: f64 = 0.2;

/// One row of a page.
#[derive(Default)]
pub struct ListingRow {
    pub text: String,
    /// The heat, from 1 to 5, or 0.
    pub level: usize,
    /// The current lines that it comes from, in the file that is asked about.
    pub lines: Vec<u32>,
    pub location: Option<Location>,
    /// The index of the row that it jumps to.
    pub target: Option<usize>,
    pub is_instruction: bool,
}

impl ListingRow {
    fn of(text: &str) -> Self {
        Self {
            text: printable(text).into_owned(),
            ..Self::default()
        }
    }
}

impl Words {
    fn location_of(&self, level: &Level) -> Option<Location> {
        self.location((Of::Current(level.file?), level.recorded.line))
    }

    /// As a table has them: its file, and its line as it is now.
    fn place_of<'a>(&'a self, level: &'a Level) -> (&'a str, Option<u32>) {
        match level.file {
            Some(file) => (
                &self.view.placed[file].name,
                self.location_of(level).map(|at| at.line),
            ),
            None => (
                &level.recorded.file,
                Some(level.recorded.line).filter(|&line| line > 0),
            ),
        }
    }

    pub fn listing_as_json(&self, listing: &Listing) -> Value {
        let row = |function: &ListedFunction, at: &Instruction| {
            let (file, line) = at.chain.first().map(|level| self.place_of(level)).unzip();
            let target = at.target.map(|index| function.instructions[index].address);
            let chain = at.chain.iter().map(|level| {
                let (file, line) = self.place_of(level);
                json!({ "function": level.recorded.function, "file": file, "line": line })
            });
            json!({
                "address": at.address,
                "text": target.map_or(at.text.clone(), |to| format!("{} {to:#x}", at.text)),
                "file": file.filter(|file| !file.is_empty()),
                "line": line.flatten(),
                "self": at.figures.self_cost,
                "total": at.figures.total,
                "estimated": at.figures.estimated,
                "function": function.name,
                "target": target,
                "chain": Vec::from_iter(chain),
            })
        };
        let all = (listing.functions.iter())
            .flat_map(|function| function.instructions.iter().map(move |at| (function, at)));
        let rows = Vec::from_iter(all.map(|(function, at)| row(function, at)));
        json!({ "metric": self.view.metric().name, "total": listing.basis, "instructions": rows })
    }

    /// The current lines that a listing is of, in the file that is asked about.
    pub fn lines_of(&self, listing: &Listing) -> Option<[u32; 2]> {
        let (file, lines) = listing.lines.clone()?;
        let mut now = lines.filter_map(|line| Some(self.location((Of::Current(file), line))?.line));
        let first = now.next()?;
        Some([first, now.last().unwrap_or(first)])
    }

    /// Unless `is_whole`, a long function keeps only what is asked for or has cost.
    pub fn listing_as_rows(&self, listing: &Listing, is_whole: bool) -> Vec<ListingRow> {
        let mut rows = Vec::new();
        for function in listing.functions.iter().take(FUNCTIONS) {
            let all = &function.instructions;
            let cost: i64 = all.iter().map(|at| at.figures.self_cost).sum();
            let is_on_lines = |at: &Instruction| {
                listing.lines.as_ref().is_some_and(|(file, lines)| {
                    (at.chain.iter()).any(|level| {
                        level.file == Some(*file) && lines.contains(&level.recorded.line)
                    })
                })
            };
            let asked = all.iter().filter(|at| at.is_asked);
            let asked: i64 = asked.map(|at| at.figures.self_cost).sum();
            let are_few = all.iter().filter(|at| is_on_lines(at)).count() <= FEW;
            let is_meant = |at: &Instruction| {
                let is_notable =
                    at.figures.total != 0 && share(at.figures.total, asked.max(1)) >= NOTABLE;
                at.is_asked && is_notable || are_few && is_on_lines(at)
            };
            let mut is_shown = vec![is_whole || all.len() <= SHORT; all.len()];
            for index in (0..all.len()).filter(|&index| is_meant(&all[index])) {
                is_shown[index.saturating_sub(CONTEXT)..all.len().min(index + CONTEXT + 1)]
                    .fill(true);
            }
            rows.extend((!rows.is_empty()).then(ListingRow::default));
            let name = shorten(&function.name, TEXT_WIDTH);
            let part = percent(cost, listing.basis);
            let asked = match asked == cost {
                true => String::new(),
                false => format!(", {} in what you asked for", percent(asked, listing.basis)),
            };
            rows.push(ListingRow::of(&format!(
                "{name} in {}: {part} self{asked} ({})",
                function.module, listing.title
            )));
            rows.push(ListingRow::of("  self          total"));
            self.add_instructions(all, &is_shown, listing.basis, &mut rows);
        }
        let more = listing.functions.len().saturating_sub(FUNCTIONS);
        rows.extend((more > 0).then(|| ListingRow::of(&format!("… and {more} more functions"))));
        rows
    }

    fn add_instructions(
        &self,
        all: &[Instruction],
        is_shown: &[bool],
        basis: i64,
        rows: &mut Vec<ListingRow>,
    ) {
        let shown = || all.iter().zip(is_shown).filter(|(_, is_shown)| **is_shown);
        let targets = BTreeSet::from_iter(shown().filter_map(|(at, _)| at.target));
        let mut row_of = vec![None; all.len()];
        let mut jumps = Vec::new();
        let width = format!("{:x}", all.last().map_or(0, |last| last.address)).len();
        for (index, at) in all.iter().enumerate() {
            let follows = index.checked_sub(1).filter(|&before| is_shown[before]);
            if !is_shown[index] {
                let count = is_shown[index..].iter().take_while(|is_shown| !**is_shown);
                let gap = || {
                    ListingRow::of(&format!(
                        "{:MARGIN$}… {} more",
                        "",
                        commas(count.count() as u64)
                    ))
                };
                rows.extend((index == 0 || follows.is_some()).then(gap));
                continue;
            }
            let locations =
                Vec::from_iter(at.chain.iter().filter_map(|level| self.location_of(level)));
            let is_here = |at: &&Location| Some(&*at.path) == self.path();
            let source = |text: &str| ListingRow {
                lines: locations.iter().filter(is_here).map(|at| at.line).collect(),
                location: locations.first().cloned(),
                ..ListingRow::of(text)
            };
            let ((library, own), above) = (
                split(&at.chain),
                follows.map(|before| split(&all[before].chain)),
            );
            if above.is_none_or(|above| above.1 != own) && !own.is_empty() {
                rows.push(source(&format!(
                    "{:MARGIN$}; {}",
                    "",
                    self.describe_chain(own)
                )));
            }
            let is_new = |level: &&Level| above.is_none_or(|above| above.0.first() != Some(level));
            let inner = library
                .first()
                .filter(is_new)
                .map(|level| format!("  ; {}", self.describe_level(level, true)));
            let figure = |cost, is_estimate| match cost {
                0 => String::new(),
                cost => marked(is_estimate, percent(cost, basis)),
            };
            let (own, total) = (at.figures.self_cost, at.figures.total);
            let jump = at.target.map(|to| {
                format!(
                    " {:x} {}",
                    all[to].address,
                    if to > index { '↓' } else { '↑' }
                )
            });
            jumps.extend(at.target.map(|to| (rows.len(), to)));
            row_of[index] = Some(rows.len());
            rows.push(ListingRow {
                level: if share(total, basis) >= self.snapshot.config.settings.min_share
                    && total != 0
                {
                    heat(share(total, basis))
                } else {
                    0
                },
                is_instruction: true,
                ..source(&format!(
                    "{:>6} {:>6} {:>7} {}{:width$x}  {}{}{}",
                    figure(own, false),
                    if own == 0 {
                        String::new()
                    } else {
                        self.value(own)
                    },
                    figure(if total == own { 0 } else { total }, at.figures.estimated),
                    if targets.contains(&index) { '▸' } else { ' ' },
                    at.address,
                    match at.text.split_once(' ') {
                        Some((verb, rest)) => format!("{verb} {}", shorten(rest, TEXT_WIDTH)),
                        None => at.text.clone(),
                    },
                    jump.unwrap_or_default(),
                    inner.unwrap_or_default(),
                ))
            });
        }
        jumps
            .into_iter()
            .for_each(|(row, to)| rows[row].target = row_of[to]);
    }

    fn describe_level(&self, level: &Level, is_inlined: bool) -> String {
        let (file, line) = self.place_of(level);
        let place = file_and_line(base_name(file), line);
        let name = || shorten(&Symbol::parse(&level.recorded.function).base, NAME_WIDTH);
        if is_inlined {
            format!("{} {place}", name())
        } else {
            place
        }
    }

    /// Innermost first: `twice a.h:3 ← a.c:12  the code of a.h:3`.
    fn describe_chain(&self, chain: &[Level]) -> String {
        let place = |(depth, level)| self.describe_level(level, depth + 1 < chain.len());
        let mut places = Vec::from_iter(chain.iter().enumerate().map(place));
        if places.len() > LEVELS {
            places.splice(LEVELS - 1..places.len() - 1, ["…".to_owned()]);
        }
        let code = || {
            let source = self.view.placed.source(chain[0].file?)?;
            let row = lines(source.profiled_text())
                .nth(chain[0].recorded.line.checked_sub(1)? as usize)?;
            Some(format!(
                "  {}",
                console::truncate_str(row.trim(), TEXT_WIDTH, "…")
            ))
        };
        places.join(" ← ") + &code().unwrap_or_default()
    }
}

/// The levels of library code that are inlined into a line of the workspace, and the rest.
fn split(chain: &[Level]) -> (&[Level], &[Level]) {
    chain.split_at(
        chain
            .iter()
            .position(|level| level.file.is_some())
            .unwrap_or(0),
    )
}
