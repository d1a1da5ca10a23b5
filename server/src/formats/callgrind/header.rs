//! The `key: value` rows, which say what the columns of the rows after them mean.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::dialect::{Dialect, Signs, split_fiber, starts_like_cachegrind};
use crate::formats::builder::Builder;
use crate::model::recorded::MAX_METRICS;
use crate::model::{LabelsId, Unit};

/// A `desc:` row of our own exports, whose `calls=` rows must hold some count.
pub const UNCOUNTED: &str = "Calls: not counted, so each call site says 1";
/// Later `desc:` rows repeat the first ones for each part.
const MAX_DESCRIPTIONS: usize = 8;

/// What the numbers of a row mean.
#[derive(Clone)]
pub struct Layout {
    pub dialect: Dialect,
    pub positions: usize,
    pub address_column: Option<usize>,
    pub line_column: Option<usize>,
    /// The metric of each cost column, and the factor that converts to its unit.
    pub columns: Arc<[(usize, i64)]>,
    /// The columns are the profile's first metrics, in order and in our units.
    pub columns_are_metrics: bool,
    pub labels: LabelsId,
}

/// What the header rows so far have said.
#[derive(Default)]
pub struct Header {
    pub layout: Layout,
    /// A part has begun, and its trailer has not come.
    pub open: bool,
    pub is_uncounted: bool,
    signs: Signs,
    /// Process, thread and part.
    origin: [String; 3],
    /// The name, formula and long name of each `event:` row.
    events: Vec<[String; 3]>,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            dialect: Dialect::default(),
            positions: 1,
            address_column: None,
            line_column: Some(0),
            columns: Arc::default(),
            columns_are_metrics: false,
            labels: LabelsId::default(),
        }
    }
}

/// The key and value of a header row.
pub fn split(row: &str) -> Option<(&str, &str)> {
    let (key, value) = row.split_once(':')?;
    let key = key.trim();
    (!key.is_empty()
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)))
    .then(|| (key, value.trim()))
}

impl Header {
    /// `head` is the start of the file.
    pub fn new(head: &str) -> Self {
        let mut header = Self::default();
        header.signs.starts_like_cachegrind = starts_like_cachegrind(head);
        header
    }

    pub fn read(&mut self, key: &str, value: &str, builder: &mut Builder) -> Result<()> {
        let about = &mut builder.profile.about;
        match key {
            "creator" => self.signs.creator = value.to_owned(),
            "version" => self.signs.version = value.to_owned(),
            "cmd" => {
                self.signs.has_command = true;
                about.command.get_or_insert_with(|| value.to_owned());
            }
            "desc" => {
                self.is_uncounted |= value == UNCOUNTED;
                self.signs.has_cache_description |= value.contains(" cache:");
                if about.descriptions.len() < MAX_DESCRIPTIONS && about.metrics.is_empty() {
                    about.descriptions.push(value.to_owned());
                }
            }
            "pid" | "thread" | "part" => {
                self.origin[usize::from(key == "thread") + 2 * usize::from(key == "part")] =
                    value.to_owned();
                self.relabel(builder);
            }
            "positions" => {
                let columns: Vec<_> = value.split_whitespace().collect();
                ensure!(
                    (1..=3).contains(&columns.len()),
                    "`positions:` must name one to three of `instr`, `bb` and `line`"
                );
                self.layout.positions = columns.len();
                self.layout.address_column = columns.iter().position(|&column| column == "instr");
                self.layout.line_column = columns.iter().position(|&column| column == "line");
            }
            "event" if self.events.len() < MAX_METRICS => {
                let (definition, long_name) = value.split_once(':').unwrap_or((value, ""));
                let (name, formula) = definition.split_once('=').unwrap_or((definition, ""));
                let event = [name, formula, long_name].map(|text| text.trim().to_owned());
                if !self.events.contains(&event) {
                    self.events.push(event);
                }
            }
            "events" => self.read_events(value, builder)?,
            _ if Some(key) == self.layout.dialect.trailer() => self.open = false,
            _ => {}
        }
        Ok(())
    }

    fn relabel(&mut self, builder: &mut Builder) {
        let [process, thread, part] = &self.origin;
        self.layout.labels =
            builder
                .profile
                .labels(&[("process", process), ("thread", thread), ("part", part)]);
    }

    fn read_events(&mut self, value: &str, builder: &mut Builder) -> Result<()> {
        let events: Vec<_> = value.split_whitespace().take(MAX_METRICS + 1).collect();
        ensure!(
            !events.is_empty(),
            "`events:` names no event; name the cost columns, as in `events: Ir`"
        );
        self.layout.dialect = Dialect::of(&self.signs, &events);
        self.open = self.layout.dialect.trailer().is_some();
        self.layout.dialect.describe(&mut builder.profile.about);
        let fiber = split_fiber(&builder.file).filter(|_| self.layout.dialect == Dialect::RubyProf);
        if let Some((_, fiber)) = fiber {
            self.layout.labels = builder.profile.labels(&[("thread", fiber)]);
        }
        let column = |event| {
            let (name, (unit, factor)) = self
                .exported_as(event)
                .or_else(|| Some((event, self.stated_unit(event)?)))
                .unwrap_or((event, self.layout.dialect.unit(event)));
            Ok((builder.profile.metric(name, unit)?, factor))
        };
        self.layout.columns = events.into_iter().map(column).collect::<Result<_>>()?;
        self.layout.columns_are_metrics = self
            .layout
            .columns
            .iter()
            .enumerate()
            .all(|(index, &column)| column == (index, 1));
        Ok(())
    }

    /// The unit that ends a long name, as in `event: sysTime : sysTime (elapsed ms)`.
    fn stated_unit(&self, event: &str) -> Option<(Unit, i64)> {
        let [.., long_name] = self.events.iter().find(|[name, ..]| name == event)?;
        let (_, word) = long_name.strip_suffix(')')?.rsplit_once(['(', ' '])?;
        Some(Unit::parse(word)).filter(|&(unit, _)| unit != Unit::Count)
    }

    /// Our own exports keep a metric's name and unit in its long name: `CPU Time (ns)`.
    fn exported_as(&self, event: &str) -> Option<(&str, (Unit, i64))> {
        let [.., long_name] = self
            .events
            .iter()
            .find(|[name, ..]| name == event && self.layout.dialect == Dialect::Profhint)?;
        let (name, unit) = long_name.strip_suffix(')')?.rsplit_once(" (")?;
        Some((name, Unit::parse(unit)))
    }

    /// Computes the events that have a formula. One may build on another that is defined later.
    pub fn derive_events(&self, builder: &mut Builder) -> Result<()> {
        let recorded = |name: &str| {
            self.layout
                .columns
                .iter()
                .any(|&(metric, _)| builder.profile.about.metrics[metric].name == name)
        };
        let mut pending: Vec<_> = self
            .events
            .iter()
            .filter(|[name, formula, _]| !formula.is_empty() && !recorded(name))
            .collect();
        let profile = &mut builder.profile;
        while let Some((index, terms)) =
            pending
                .iter()
                .enumerate()
                .find_map(|(index, [_, formula, _])| {
                    let known = |name: &str| {
                        profile
                            .about
                            .metrics
                            .iter()
                            .position(|metric| metric.name == name)
                    };
                    Some((
                        index,
                        formula
                            .split('+')
                            .map(|term| {
                                parse_term(term)
                                    .and_then(|(factor, name)| Some((factor, known(name)?)))
                            })
                            .collect::<Option<Vec<_>>>()?,
                    ))
                })
        {
            let metric = profile.metric(
                &pending.remove(index)[0],
                profile.about.metrics[terms[0].1].unit,
            )?;
            profile.sites.derive(metric, &terms);
            profile.calls.derive(metric, &terms);
        }
        for [name, ..] in pending {
            builder.warn(format!(
                "the formula of `{name}` needs an event that the file lacks, so it is left out"
            ));
        }
        Ok(())
    }
}

/// `Name`, `10 Name` or `10 * Name`.
fn parse_term(term: &str) -> Option<(i64, &str)> {
    let term = term.trim();
    let name = term.trim_start_matches(|next: char| next.is_ascii_digit());
    let factor = if name.len() == term.len() {
        1
    } else {
        term[..term.len() - name.len()].parse().ok()?
    };
    Some((factor, name.trim_start_matches([' ', '\t', '*'])))
}
