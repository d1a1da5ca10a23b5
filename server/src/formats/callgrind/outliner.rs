//! The first stage, in file order: follows names and headers, and skips over the rows of numbers
//! between them, noting what they are the costs of.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::closures;
use super::dialect::Dialect;
use super::faults::Faults;
use super::header::{self, Header, Layout};
use super::names::{Ids, Row};
use super::numbers::{self, Step};
use super::outline::{
    Call, Callee, FAST_COLUMNS, First, Kind, NumberRows, Outline, Shape, Subject,
};
use crate::formats::block::Block;
use crate::formats::builder::Builder;
use crate::formats::error::Unfinished;
use crate::formats::input::text;
use crate::model::recorded::{Function, FunctionId};
use crate::model::{Interner, Name};

/// What a row of numbers is, by the row before it.
#[derive(Clone, Copy, Default)]
enum Role {
    #[default]
    SelfCost,
    /// The site of a jump, or of a call whose own row was damaged and whose cost must not count.
    Site,
    Call {
        count: u64,
        callee: Callee,
        entry: Option<Step>,
    },
}

/// A function's name as a row spells it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Spelling {
    nested: bool,
    is_closure: bool,
    line: u32,
    name: Name,
}

/// What the names so far stand for. Xdebug starts afresh in the middle of a file.
#[derive(Default)]
struct Context {
    objects: Ids,
    files: Ids,
    functions: Ids,
    object: Name,
    function_file: Option<Name>,
    file: Name,
    function: FunctionId,
    nested: bool,
    callee_object: Option<Name>,
    callee_file: Option<Name>,
    callee: Spelling,
    next: Role,
}

/// Reads all rows but those of numbers.
pub struct Outliner<'a> {
    builder: &'a mut Builder,
    header: Header,
    at: Context,
    spellings: Interner<usize, Spelling>,
    /// For calls that give no file. Xdebug writes a callee before its caller.
    by_name: FxHashMap<Name, FunctionId>,
    /// The last of `Outline::layouts` is the header's.
    is_layout_listed: bool,
    /// That of self costs, until the function, the file or the layout changes.
    shape: Option<Shape>,
    last_function: (Function, FunctionId),
    closure_calls: NonZeroU32,
    /// The last row has no line end, and is the start of something.
    ends_in_mid_row: bool,
}

impl<'a> Outliner<'a> {
    pub fn new(builder: &'a mut Builder, header: Header) -> Self {
        Self {
            builder,
            header,
            at: Context::default(),
            spellings: Interner::starting_with(Spelling::default()),
            by_name: FxHashMap::default(),
            is_layout_listed: false,
            shape: None,
            last_function: Default::default(),
            closure_calls: NonZeroU32::MIN,
            ends_in_mid_row: false,
        }
    }

    pub fn outline(&mut self, block: &Block, outline: &mut Outline, faults: &mut Faults) {
        outline.clear();
        (self.is_layout_listed, self.shape) = (false, None);
        self.ends_in_mid_row = block.unterminated && !self.may_be_whole(block.text().trim_ascii());
        if !self.ends_in_mid_row {
            self.rows(block, outline, faults);
        }
    }

    fn rows(&mut self, block: &Block, outline: &mut Outline, faults: &mut Faults) {
        let (padded, starts, mut row) = (block.padded(), block.starts(), 0);
        while let Some(&[start, next]) = starts[row..].first_chunk() {
            let ahead = numbers::after_indent(&padded[start as usize..]);
            if !starts_number(ahead[0]) {
                match self.row(ahead, padded.len() + 1 - next as usize) {
                    Ok(None) => {}
                    Ok(Some(damage)) => faults.damage(row, damage),
                    Err(cause) => return faults.refuse(row, cause),
                }
            } else if matches!(self.at.next, Role::Site)
                && !self.header.layout.dialect.sites_move_position()
            {
                self.at.next = Role::SelfCost;
            } else {
                let first = row;
                row += starts[row + 1..]
                    .iter()
                    .take_while(|&&start| starts_number(padded[start as usize]))
                    .count();
                self.add_number_rows(first as u32, row as u32 + 1, outline);
            }
            row += 1;
        }
    }

    /// For a last row with no line end. Where the trailer is still to come, such a row was cut.
    fn may_be_whole(&self, row: &[u8]) -> bool {
        let Layout {
            dialect,
            positions,
            columns,
            ..
        } = &self.header.layout;
        let words = numbers::words(row).count();
        match row {
            [] | [b'#', ..] => true,
            [first, ..] if starts_number(*first) && self.header.open => {
                *dialect == Dialect::Xdebug && words == positions + columns.len()
            }
            [first, ..] if starts_number(*first) => {
                words > *positions || matches!(self.at.next, Role::Site)
            }
            // A name is followed by its costs.
            _ => header::split(&text(row)).is_some(),
        }
    }

    /// Returns the last function too, unless the file is known to be cut short.
    pub fn finish(self) -> Result<(Header, Option<FunctionId>)> {
        ensure!(
            !self.header.layout.columns.is_empty(),
            Unfinished("it has no `events:` header")
        );
        if let Some(trailer) = self
            .header
            .layout
            .dialect
            .trailer()
            .filter(|_| self.header.open)
        {
            self.builder
                .cut_short(&format!("it does not end in `{trailer}:`"));
        } else if self.ends_in_mid_row {
            self.builder.cut_short("it ends in the middle of a row");
        } else if matches!(self.at.next, Role::Call { .. }) {
            self.builder.cut_short("it ends in the middle of a call");
        } else {
            return Ok((self.header, Some(self.at.function)));
        }
        Ok((self.header, None))
    }

    #[inline(always)]
    fn add_number_rows(&mut self, start: u32, end: u32, outline: &mut Outline) {
        let shape = self.shape.unwrap_or_else(|| self.shape_of(None, outline));
        self.shape = Some(shape);
        let first = match self.at.next {
            Role::SelfCost => First::SelfCost,
            Role::Site => First::Site,
            Role::Call {
                count,
                callee,
                entry,
            } => {
                let shape = self.shape_of(Some(callee), outline);
                outline.calls.push(Call {
                    count,
                    entry,
                    shape,
                });
                First::Call(outline.calls.len() as u32 - 1)
            }
        };
        self.at.next = Role::SelfCost;
        outline.number_rows.push(NumberRows {
            start,
            end,
            shape,
            first,
        });
    }

    fn shape_of(&mut self, callee: Option<Callee>, outline: &mut Outline) -> Shape {
        let (at, layout) = (&self.at, &self.header.layout);
        if !std::mem::replace(&mut self.is_layout_listed, true) {
            outline.layouts.push(layout.clone());
        }
        let is_entry = layout.dialect.self_is_by_function()
            && layout.dialect != Dialect::OldXdebug
            && &*self.builder.profile.names[at.file] != "php:internal";
        let subject = outline.subjects.intern(Subject {
            function: at.function,
            nested: at.nested,
            file: at.file,
            layout: outline.layouts.len() as u32 - 1,
            kind: callee.map_or(
                if is_entry {
                    Kind::Entry
                } else {
                    Kind::SelfCost
                },
                Kind::Call,
            ),
        });
        let (positions, columns) = (
            layout.positions as u8,
            layout.columns.len().min(FAST_COLUMNS) as u8,
        );
        Shape {
            subject: subject as u32,
            positions,
            columns,
        }
    }

    /// Reads the row that `ahead` starts with, and that `beyond` bytes follow. Says what is wrong
    /// with it.
    #[inline(always)]
    fn row(&mut self, ahead: &[u8], beyond: usize) -> Result<Option<&'static str>> {
        let mut row = Row {
            beyond,
            is_defined: true,
        };
        match ahead {
            [b'\n' | b'\r' | b'#', ..] => {}
            [b'j', b'c', b'n', b'd', b'=', ..] | [b'j', b'u', b'm', b'p', b'=', ..] => {
                self.at.next = Role::Site
            }
            [b'f', b'i' | b'e', b'=', rest @ ..] => {
                (self.at.file, self.shape) = (self.file(rest, &mut row), None)
            }
            [b'f', b'l', b'=', rest @ ..] => {
                (self.at.file, self.shape) = (self.file(rest, &mut row), None);
                self.at.function_file = Some(self.at.file);
            }
            [b'f', b'n', b'=', rest @ ..] => {
                let spelling = self.spelling(rest, &mut row);
                self.enter(spelling);
            }
            [b'o', b'b', b'=', rest @ ..] => self.at.object = self.object(rest, &mut row),
            [b'c', b'f', b'n', b'=', rest @ ..] => self.at.callee = self.spelling(rest, &mut row),
            [b'c', b'f', b'i' | b'l', b'=', rest @ ..] => {
                self.at.callee_file = Some(self.file(rest, &mut row))
            }
            [b'c', b'o', b'b', b'=', rest @ ..] => {
                self.at.callee_object = Some(self.object(rest, &mut row))
            }
            // A jump's target may define an id that a later row uses.
            [b'j', b'f', b'i', b'=', rest @ ..] => _ = self.file(rest, &mut row),
            [b'j', b'f', b'n', b'=', rest @ ..] => _ = self.spelling(rest, &mut row),
            [b'c', b'a', b'l', b'l', b's', b'=', numbers @ ..] => {
                let call = self.call(numbers);
                self.at.next = call.unwrap_or(Role::Site);
                return Ok(call
                    .is_none()
                    .then_some("skipped a call with a malformed number"));
            }
            _ => return self.header_row(&text(&ahead[..ahead.len() - beyond])),
        }
        Ok((!row.is_defined).then_some("an id was never defined, so its cost has no name"))
    }

    #[cold]
    fn header_row(&mut self, row: &str) -> Result<Option<&'static str>> {
        (self.is_layout_listed, self.shape) = (false, None);
        match header::split(row) {
            Some((key, value)) => self.header.read(key, value, self.builder)?,
            None if row.starts_with("====") => self.at = Context::default(),
            None => return Ok(Some("skipped a row that is not in callgrind's format")),
        }
        Ok(None)
    }

    fn object(&mut self, value: &[u8], row: &mut Row) -> Name {
        self.at
            .objects
            .resolve(value, row, |name| intern(self.builder, name))
    }

    #[inline(always)]
    fn file(&mut self, value: &[u8], row: &mut Row) -> Name {
        self.at
            .files
            .resolve(value, row, |name| intern(self.builder, name))
    }

    fn spelling(&mut self, value: &[u8], row: &mut Row) -> Spelling {
        let index = self.at.functions.resolve(value, row, |name| {
            let dialect = self.header.layout.dialect;
            let (name, line, nested) = dialect.split_name(name);
            self.spellings.intern(Spelling {
                name: intern(self.builder, name),
                is_closure: dialect == Dialect::Callgrind && closures::is_closure(name),
                line,
                nested,
            })
        });
        self.spellings[index]
    }

    fn enter(
        &mut self,
        Spelling {
            name, line, nested, ..
        }: Spelling,
    ) {
        let at = &mut self.at;
        at.file = at.function_file.unwrap_or(at.file);
        let function = Function {
            name,
            file: at.file,
            module: at.object,
            line,
            start: 0,
        };
        // With `--separate-callers`, a function comes many times in a row.
        if self.last_function.0 != function {
            self.last_function = (function, self.builder.profile.functions.intern(function));
        }
        (at.function, at.nested, self.shape) = (self.last_function.1, nested, None);
        if self.header.layout.dialect == Dialect::OldXdebug {
            self.by_name.insert(name, at.function);
        }
    }

    /// `COUNT POSITION...`, and whatever follows the row.
    fn call(&mut self, numbers: &[u8]) -> Option<Role> {
        let (at, layout) = (&mut self.at, &self.header.layout);
        let (mut count, mut entry, mut rest) = (0, None, numbers);
        for index in 0.. {
            while let [b' ' | b'\t' | b'\r' | b'\x0c', tail @ ..] = rest {
                rest = tail;
            }
            if rest[0] == b'\n' {
                break;
            }
            let (step, tail) =
                Step::scan(rest).filter(|(_, tail)| tail[0].is_ascii_whitespace())?;
            rest = tail;
            if index == 0 && !self.header.is_uncounted {
                count = step.from(0).max(0) as u64;
            } else if index > 0 && Some(index - 1) == layout.line_column {
                entry = Some(step);
            }
        }
        let Spelling {
            name,
            line,
            nested,
            is_closure,
        } = at.callee;
        let named = self
            .by_name
            .get(&name)
            .copied()
            .filter(|_| at.callee_file.is_none());
        let (file, module) = (
            at.callee_file.take().unwrap_or(at.file),
            at.callee_object.take().unwrap_or(at.object),
        );
        let functions = &mut self.builder.profile.functions;
        let function = named.unwrap_or_else(|| {
            functions.intern(Function {
                name,
                file,
                module,
                line,
                start: 0,
            })
        });
        let entry = entry.filter(|_| {
            is_closure
                || !nested && matches!(layout.dialect, Dialect::Callgrind | Dialect::Profhint)
        });
        let closure_call = is_closure.then(|| {
            self.closure_calls = self.closure_calls.saturating_add(1);
            self.closure_calls
        });
        Some(Role::Call {
            count,
            callee: Callee {
                function,
                nested,
                closure_call,
            },
            entry,
        })
    }
}

/// Digits, `*`, `+`, `-` and the three characters among them, which start no other row either.
#[inline(always)]
fn starts_number(byte: u8) -> bool {
    (b'*'..=b'9').contains(&byte)
}

fn intern(builder: &mut Builder, name: &[u8]) -> Name {
    match name {
        b"???" | b"UnknownFn???" | b"UnknownFile???" => Name::UNKNOWN,
        _ => builder.profile.names.name(&text(name)),
    }
}
