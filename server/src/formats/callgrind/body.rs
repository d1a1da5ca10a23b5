//! Applies scanned rows, in order, to the call graph.

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::header::{self, Header};
use super::names::Ids;
use super::quick::{MAX_COSTS, Seen};
use super::scan::{Key, Numbers, Token, Tokens};
use crate::formats::Reader;
use crate::formats::input::{Block, text};
use crate::profile::{Call, Frame, Function, FunctionId, Name, OVERFLOW, Site};

/// A function's name as a row spells it.
#[derive(Clone, Copy, Default)]
struct Spelling {
    name: Name,
    line: u32,
    nested: bool,
}

/// What the next row of numbers is.
#[derive(Default)]
enum Next {
    #[default]
    SelfCost,
    JumpSite,
    CallSite {
        count: u64,
        callee: FunctionId,
        nested: bool,
    },
    /// The site of a call whose own row was damaged. Its cost is inclusive, so it must not count.
    Lost,
}

/// What a run's rows refer to. Xdebug starts afresh in the middle of a file.
#[derive(Default)]
struct Position {
    objects: Ids<Name>,
    files: Ids<Name>,
    functions: Ids<Spelling>,
    object: Name,
    function_file: Option<Name>,
    file: Name,
    function: FunctionId,
    nested: bool,
    callee_object: Option<Name>,
    callee_file: Option<Name>,
    callee: Spelling,
    base: [i64; 3],
    next: Next,
}

pub struct Body<'a> {
    pub line: u64,
    reader: &'a mut Reader,
    header: Header,
    /// How many numbers the scanner took for positions.
    quick_positions: usize,
    at: Position,
    converted: Vec<i64>,
    /// For calls that give no file. Xdebug writes a callee before its caller.
    by_name: FxHashMap<Name, FunctionId>,
}

impl<'a> Body<'a> {
    pub fn new(reader: &'a mut Reader, quick_positions: usize) -> Self {
        Self {
            line: 0,
            reader,
            quick_positions,
            header: Header::default(),
            at: Position::default(),
            converted: Vec::new(),
            by_name: FxHashMap::default(),
        }
    }

    pub fn apply(&mut self, block: &Block, tokens: &Tokens) -> Result<()> {
        // Where the trailer is still to come, a last row with no line end was cut.
        let may_be_whole = match tokens.rows[..] {
            [Token::Header(_)] => true,
            [Token::Costs(row)] => {
                self.header.dialect == Dialect::Xdebug
                    && row.count as usize == self.header.positions + self.header.columns.len()
            }
            _ => false,
        };
        if block.unterminated && self.header.open && !may_be_whole {
            return Ok(());
        }
        let span = |range: &std::ops::Range<u32>| &block.text()[range.start as usize..range.end as usize];
        let mut numbers = &tokens.numbers[..];
        let mut rows = &tokens.rows[..];
        while let Some((token, rest)) = self.self_costs(rows, &tokens.costs).split_first() {
            (self.line, rows) = (self.line + 1, rest);
            match token {
                Token::Quick(row) => {
                    let (costs, mut values) = (&tokens.costs[row.costs], [0; 2 + MAX_COSTS]);
                    values[..2].copy_from_slice(&row.positions.map(i64::from));
                    values[self.quick_positions..]
                        .iter_mut()
                        .zip(costs.values)
                        .for_each(|(value, cost)| *value = cost.into());
                    let count = self.quick_positions + costs.count;
                    self.costs(Numbers { count: count as u32, signed: row.signed as u8, wide: 0 }, &values[..count])?;
                }
                Token::Costs(row) | Token::Calls(row) => {
                    let values;
                    (values, numbers) = numbers.split_at(row.count as usize);
                    if matches!(token, Token::Costs(_)) { self.costs(*row, values)? } else { self.calls(*row, values) }
                }
                Token::Jump => self.at.next = Next::JumpSite,
                Token::Name(key, range) => self.name(*key, span(range)),
                Token::Header(range) => self.header(&text(span(range)))?,
                Token::Blank => {}
                Token::Malformed => {
                    self.at.next = Next::SelfCost;
                    self.reader.damaged(self.line, "skipped a row with a malformed number");
                }
                Token::MalformedCall => {
                    self.at.next = Next::Lost;
                    self.reader.damaged(self.line, "skipped a call with a malformed number");
                }
            }
        }
        Ok(())
    }

    /// Applies a run of ordinary self costs, which is most of a file, and returns the rows after it.
    #[inline]
    fn self_costs<'r>(&mut self, rows: &'r [Token], known: &Seen) -> &'r [Token] {
        let (header, at) = (&self.header, &mut self.at);
        let is_ordinary = header.columns_are_metrics
            && header.positions == self.quick_positions
            && !header.dialect.self_is_by_function();
        if !is_ordinary
            || header.line_column != Some(header.positions - 1)
            || !matches!((&at.next, rows.first()), (Next::SelfCost, Some(Token::Quick(_))))
        {
            return rows;
        }
        let (has_two, has_address) =
            (header.positions == 2, header.address_column.is_some() && header.dialect == Dialect::Callgrind);
        let mut site = Site {
            at: Frame { function: at.function, file: at.file, ..Frame::default() },
            nested: at.nested,
            labels: header.labels,
        };
        let (sites, columns, mut base, mut done) =
            (&mut self.reader.profile.sites, header.columns.len(), [at.base[0], at.base[1]], 0);
        while let Some(Token::Quick(row)) = rows.get(done)
            && let costs = &known[row.costs]
            && costs.count <= columns
        {
            base = [0, 1].map(|column| {
                i64::from(row.positions[column]).wrapping_add(base[column] & -i64::from(row.signed >> column & 1))
            });
            site.at.line = u32::try_from(if has_two { base[1] } else { base[0] }).unwrap_or(0);
            site.at.address = if has_address { base[0] as u64 } else { 0 };
            sites.add_small(site, &costs.values, costs.count);
            done += 1;
        }
        at.base[..2].copy_from_slice(&base);
        self.line += done as u64;
        &rows[done..]
    }

    pub fn finish(self) -> Result<()> {
        ensure!(!self.header.columns.is_empty(), "it has no `events:` header; has the profiler finished?");
        if let Some(trailer) = self.header.dialect.trailer().filter(|_| self.header.open) {
            self.reader.cut_short(&format!("it does not end in `{trailer}:`"));
        } else if matches!(self.at.next, Next::CallSite { .. }) {
            self.reader.cut_short("it ends in the middle of a call");
        }
        self.header.derive_events(self.reader)
    }

    fn header(&mut self, row: &str) -> Result<()> {
        match header::split(row) {
            Some((key, value)) => return self.header.read(key, value, self.reader),
            None if row.starts_with("====") => self.at = Position::default(),
            None => self.reader.damaged(self.line, "skipped a row that is not in callgrind's format"),
        }
        Ok(())
    }

    fn name(&mut self, key: Key, value: &[u8]) {
        let (at, profile, dialect) = (&mut self.at, &mut self.reader.profile, self.header.dialect);
        let mut intern = |name: &[u8]| {
            if matches!(name, b"???" | b"UnknownFn???" | b"UnknownFile???") {
                Name::UNKNOWN
            } else {
                profile.names.name(&text(name))
            }
        };
        let defined = match key {
            Key::Object | Key::CalleeObject => {
                at.objects.resolve(value, intern).map(|name| Spelling { name, ..Spelling::default() })
            }
            Key::File | Key::InlinedFile | Key::CalleeFile | Key::JumpFile => {
                at.files.resolve(value, intern).map(|name| Spelling { name, ..Spelling::default() })
            }
            Key::Function | Key::Callee | Key::JumpFunction => at.functions.resolve(value, |name| {
                let (name, line, nested) = dialect.split_name(name);
                Spelling { name: intern(name), line, nested }
            }),
        };
        let spelling @ Spelling { name, line, nested } = defined.unwrap_or_default();
        match key {
            Key::Object => at.object = name,
            Key::File => (at.function_file, at.file) = (Some(name), name),
            Key::InlinedFile => at.file = name,
            Key::CalleeObject => at.callee_object = Some(name),
            Key::CalleeFile => at.callee_file = Some(name),
            Key::Callee => at.callee = spelling,
            Key::JumpFile | Key::JumpFunction => {}
            Key::Function => {
                at.file = at.function_file.unwrap_or(at.file);
                at.function =
                    profile.functions.intern(Function { name, file: at.file, module: at.object, line, start: 0 });
                at.nested = nested;
                if dialect == Dialect::OldXdebug {
                    self.by_name.insert(name, at.function);
                }
            }
        }
        if defined.is_none() {
            self.reader.damaged(self.line, "an id was never defined, so its cost has no name");
        }
    }

    /// Makes positions absolute. `signed` has a bit for each that is relative.
    #[inline]
    fn positions(&self, signed: u8, values: &[i64]) -> [i64; 3] {
        let mut positions = [0; 3];
        for (column, (position, &value)) in positions.iter_mut().zip(values).enumerate() {
            *position = value.wrapping_add(if signed >> column & 1 == 1 { self.at.base[column] } else { 0 });
        }
        positions
    }

    #[inline]
    fn line_of(&self, positions: [i64; 3]) -> u32 {
        self.header.line_column.map_or(0, |column| u32::try_from(positions[column]).unwrap_or(0))
    }

    fn calls(&mut self, row: Numbers, values: &[i64]) {
        let (&count, target) = values.split_first().unwrap_or((&0, &[]));
        let entry = self.line_of(self.positions(row.signed >> 1, target));
        let (at, profile) = (&mut self.at, &mut self.reader.profile);
        let Spelling { name, line, nested } = at.callee;
        let named = self.by_name.get(&name).copied().filter(|_| at.callee_file.is_none());
        let (file, module) = (at.callee_file.take().unwrap_or(at.file), at.callee_object.take().unwrap_or(at.object));
        let callee = named.unwrap_or_else(|| profile.functions.intern(Function { name, file, module, line, start: 0 }));
        if entry > 0 && !nested && matches!(self.header.dialect, Dialect::Callgrind | Dialect::Profhint) {
            profile.entries.entry(callee).or_insert(entry);
        }
        at.next =
            Next::CallSite { count: if self.header.is_uncounted { 0 } else { count.max(0) as u64 }, callee, nested };
    }

    #[inline]
    fn costs(&mut self, row: Numbers, values: &[i64]) -> Result<()> {
        let next = std::mem::take(&mut self.at.next);
        let Some((positions, mut costs)) = values.split_at_checked(self.header.positions) else {
            self.reader.damaged(self.line, "skipped a row with too few positions");
            return Ok(());
        };
        let positions = self.positions(row.signed, positions);
        let header = &self.header;
        // Valgrind departs from its own specification: the row after a call or jump does not move the base.
        if matches!(next, Next::SelfCost) || header.dialect != Dialect::Callgrind {
            self.at.base = positions;
        }
        if matches!(next, Next::JumpSite | Next::Lost) {
            return Ok(());
        }
        ensure!(usize::from(row.wide) <= header.positions, OVERFLOW);
        if costs.len() > header.columns.len() {
            ensure!(
                !header.columns.is_empty(),
                "costs appear before any `events:` header; add one, such as `events: Ir`, above this line"
            );
            self.reader.damaged(self.line, "ignored costs beyond those that `events:` names");
            costs = &costs[..header.columns.len()];
        }
        let line = self.line_of(positions);
        let (at, profile) = (&self.at, &mut self.reader.profile);
        if !header.columns_are_metrics {
            self.converted.clear();
            self.converted.resize(profile.about.metrics.len(), 0);
            for (&(metric, factor), cost) in header.columns.iter().zip(costs) {
                self.converted[metric] = cost.checked_mul(factor).context(OVERFLOW)?;
            }
            costs = &self.converted;
        }
        // Only valgrind's addresses can be looked up in a binary.
        let address = header
            .address_column
            .filter(|_| header.dialect == Dialect::Callgrind)
            .map_or(0, |column| positions[column] as u64);
        let site = |line| Site {
            at: Frame { function: at.function, file: at.file, line, address, inlined: false },
            nested: at.nested,
            labels: header.labels,
        };
        if let Next::CallSite { count, callee, nested } = next {
            let site = site(if header.dialect.has_call_sites() { line } else { 0 });
            profile.calls.add(Call { site, callee, callee_nested: nested }, count, costs);
        } else if header.dialect.self_is_by_function() {
            if header.dialect != Dialect::OldXdebug && &*profile.names[at.file] != "php:internal" {
                profile.entries.entry(at.function).or_insert(line);
            }
            profile.sites.add(site(0), 0, costs);
        } else {
            profile.sites.add(site(line), 0, costs);
        }
        Ok(())
    }
}
