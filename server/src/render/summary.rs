//! What `record` says when it is done: the hottest lines, and what has really changed.

use rustc_hash::FxHashSet;

use super::columns::{NARROWEST_TEXT, Row, columns};
use super::words::Words;
use crate::analysis::view::{Ranked, Ranking};
use crate::analysis::{ASSUMED_MAX_DRIFT, Change, share};
use crate::engine::PlacedRun;
use crate::model::ComparedBy;
use crate::model::waits::WALL;
use crate::render::names::shorten;
use crate::render::text::{age, amount, commas, printable, ratio, times};
use crate::source::lines;

/// The most rows of each list.
const ROWS: usize = 5;
/// Below this percentage of either run, a line or a change is not worth a row.
const MIN_SHARE: f64 = 0.5;
/// A change of CPU time is told from this percentage of the elapsed time.
const NOTABLE_CPU: f64 = 3.0;
/// As a percentage.
const MOST: f64 = 50.0;

/// How many times the larger is the smaller.
fn factor_between(now: i64, before: i64) -> f64 {
    (now as f64 / before as f64).ln().abs().exp()
}

impl Words {
    /// No row is wider than `width`, where that leaves room for text.
    pub fn summary_of_run(&self, width: usize) -> String {
        let hottest = self.view.rank(Ranking::HottestLines);
        let hottest = if hottest.is_empty() && !self.snapshot.run.info.stopped_early() {
            let functions = self.view.rank(Ranking::HottestFunctions);
            let rows = self.rows(&functions, |item| self.hot_row(item));
            ("Hottest functions", rows)
        } else {
            (
                "Hottest lines",
                self.rows(&hottest, |item| self.hot_line(item)),
            )
        };
        let [less, more] = match self.snapshot.compared_by() {
            Some(ComparedBy::Share) => ["Smaller shares", "Larger shares"],
            _ => ["Gains", "Losses"],
        };
        let sections = [
            hottest,
            (less, self.changes(Ranking::Gains)),
            (more, self.changes(Ranking::Losses)),
            ("Time of one operation", self.benchmarks()),
        ];
        let info = &self.snapshot.run.info;
        let mut text = Vec::from_iter(info.bad_ending().map(|ending| {
            let then = match info.stopped_early() {
                true if info.is_spoilt() => ", so this run does not replace the last good one",
                true => " with next to no cost, so this run does not replace the last good one",
                false => "",
            };
            format!("The {} {}{then}.", info.culprit(), ending.in_words())
        }));
        text.push(format!("Run @{}: {}", info.id, self.whole_cost()));
        text.extend(self.verdict(sections[1..3].iter().all(|(_, rows)| rows.is_empty())));
        for (title, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
            text.extend([String::new(), (*title).to_owned()]);
            text.extend(columns(rows, width));
        }
        let own: i64 = self
            .view
            .functions
            .iter()
            .map(|function| function.measure.now.own)
            .sum();
        if own > 0 && share(own, self.view.basis()) < MOST {
            let own = self.share(own, false);
            text.extend([
                String::new(),
                format!("Only {own} is in or under your code; `profhint table` has the rest."),
            ]);
        }
        let rows: Vec<_> = text.iter().map(|row| printable(row)).collect();
        rows.join("\n")
    }

    fn whole_cost(&self) -> String {
        let metric = self.view.metric();
        let samples = self.view.samples.filter(|_| metric.name != "samples");
        let samples = samples.map(|count| match count {
            1 => ", from one sample".to_owned(),
            _ => format!(", from {} samples", commas(count)),
        });
        let cost = amount(self.view.whole(), metric.unit);
        let cost = format!("{cost} {}{}", metric.title(), samples.unwrap_or_default());
        match times(&self.snapshot.run) {
            Some(clock) if metric.name == WALL => clock,
            Some(clock) => format!("{clock}; {cost}"),
            None => cost,
        }
    }

    fn verdict(&self, is_unchanged: bool) -> Option<String> {
        let whole = self.view.comparison?.whole;
        let age = age(self.snapshot.baseline.as_ref()?.run.info.date());
        let compared_by = self.snapshot.compared_by()?;
        if compared_by == ComparedBy::Share {
            return Some(format!("Against the previous run ({age}), by share"));
        }
        if let Some(elapsed) = self.view.comparison?.elapsed {
            return Some(format!(
                "Against the previous run ({age}): {}",
                self.times(elapsed)
            ));
        }
        let before = amount(whole.before, self.view.metric().unit);
        let verdict = match whole.is_significant {
            true => ratio(whole.now, whole.before),
            false if is_unchanged && whole.now == whole.before => "no change".to_owned(),
            false if is_unchanged => "≈, no change beyond noise".to_owned(),
            false => "≈ for the total".to_owned(),
        };
        let how = compared_by.in_words().map(|how| format!(" {how}"));
        let how = how.unwrap_or_default();
        Some(format!(
            "Against {before}{how} in the previous run ({age}): {verdict}"
        ))
    }

    /// `−41% elapsed, CPU ≈`.
    fn times(&self, elapsed: Change) -> String {
        let spell = |change: Change, what| match change.is_significant {
            true => format!("{} {what}", ratio(change.now, change.before)),
            false => format!("{what} ≈"),
        };
        let cpu = |run: &PlacedRun| Some(run.info.clock()?.cpu? as i64);
        let cpu = self.snapshot.baseline.iter().filter_map(|baseline| {
            let (now, before) = (cpu(&self.snapshot.run)?, cpu(&baseline.run)?);
            let factor = factor_between(now, before);
            let is_notable =
                share(now.abs_diff(before) as i64, elapsed.now.min(elapsed.before)) > NOTABLE_CPU;
            // Where no line waits, the change of one is that of the other.
            let is_with_elapsed =
                elapsed.is_significant && (now - before) * 2 / elapsed.growth() > 0;
            let is_significant =
                is_notable && (is_with_elapsed || factor > ASSUMED_MAX_DRIFT.powi(2));
            Some(spell(
                Change {
                    now,
                    before,
                    is_significant,
                },
                "CPU",
            ))
        });
        Vec::from_iter([spell(elapsed, "elapsed")].into_iter().chain(cpu)).join(", ")
    }

    /// Those that have changed, by their own clocks, the largest change first.
    fn benchmarks(&self) -> Vec<Row> {
        let (info, baseline) = (&self.snapshot.run.info, self.snapshot.baseline.iter());
        let pairs = baseline.flat_map(|baseline| info.benchmarks_in_common(&baseline.run.info));
        let mut changes = Vec::from_iter(pairs.filter_map(|[now, before]| {
            let times = [now, before].map(|it| it.picoseconds as i64);
            let factor = factor_between(times[0], times[1]);
            (factor > ASSUMED_MAX_DRIFT).then_some((factor, times, &now.name))
        }));
        changes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let row = |(_, [now, before], name): (f64, [i64; 2], &String)| {
            [
                ratio(now, before),
                String::new(),
                name.clone(),
                String::new(),
                String::new(),
            ]
        };
        changes.into_iter().take(ROWS).map(row).collect()
    }

    fn rows(&self, items: &[Ranked], row: impl Fn(&Ranked) -> Option<Row>) -> Vec<Row> {
        items.iter().map_while(row).take(ROWS).collect()
    }

    /// Among lines, a function stands for the part of its cost that is on none of them.
    fn hot_line(&self, item: &Ranked) -> Option<Row> {
        let mut row = self.hot_row(item)?;
        if item.function.is_some() {
            row[3] = format!("(line unknown) {}", row[3]);
        }
        Some(row)
    }

    fn hot_row(&self, item: &Ranked) -> Option<Row> {
        if share(item.cost, self.view.basis()) < MIN_SHARE {
            return None;
        }
        let figure = self.share(item.cost, item.measure.now.own_estimated);
        let change = item.measure.blame_change().map(|change| self.ratio(change));
        let now = item.measure.now;
        let mut row = self.row(figure, change.unwrap_or_default(), item);
        // A function among lines has only a part of its own cost here. Its waits may be in the rest.
        let rest = item.function.map_or(0, |_| now.blame() - item.cost);
        let waited = if now.own > 0 {
            now.own_waiting
        } else {
            now.waiting
        };
        row[4] = if waited - rest > item.cost / 2 {
            "waiting"
        } else {
            ""
        }
        .to_owned();
        Some(row)
    }

    /// Functions, since cost moves between the lines of one that is rewritten. A line is listed
    /// only where its function as a whole shows nothing.
    fn changes(&self, ranking: Ranking) -> Vec<Row> {
        let view = &self.view;
        let is_ours = |item: &Ranked| {
            let (placed, file) = view.locate(item.at.0);
            placed.is_own_line(file, item.at.1.max(1))
        };
        let is_told_by_function = |item: &Ranked| {
            let path = view.source(item.at.0).map(|source| &source.path);
            let around = path.and_then(|path| view.function_at(path, item.at.1));
            item.function.is_none()
                && around.is_some_and(|function| view.functions[function].measure.changed.blame)
        };
        let mut items = view.rank(ranking);
        items.retain(|item| is_ours(item) && !is_told_by_function(item));
        // A generator expression is a function, and its line has the same change.
        let mut places = FxHashSet::default();
        items.retain(|item| places.insert(item.at));
        let basis = view.basis().min(view.baseline_basis.unwrap_or(0));
        self.rows(&items, |item| {
            let change: Change = item.change()?;
            if share(change.growth(), basis).abs() < MIN_SHARE {
                return None;
            }
            let (first, second) = match self.noise().shares_of {
                Some(_) => (self.share(change.now, false), self.ratio(change)),
                None => (self.ratio(change), self.growth(change)),
            };
            Some(self.row(first, second, item))
        })
    }

    fn row(&self, first: String, second: String, item: &Ranked) -> Row {
        let code = || {
            let text = self.view.source(item.at.0)?.profiled_text();
            Some(lines(text).nth(item.at.1 as usize - 1)?.trim().to_owned())
        };
        let text = match item.function {
            Some(function) => shorten(self.view.name(function), 4 * NARROWEST_TEXT),
            None => code().unwrap_or_default(),
        };
        let source = self.view.source(item.at.0);
        let doubt = if source.is_some_and(|source| source.is_doubtful_at(item.at.1)) {
            "?"
        } else {
            ""
        };
        [
            first,
            second,
            self.describe(item.at).0 + doubt,
            text,
            String::new(),
        ]
    }
}
