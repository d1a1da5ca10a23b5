//! The first stage, in file order: follows names and headers, and skips over the rows of numbers
//! between them, noting what they are the costs of.

use std::ops::Range;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::dialect::Dialect;
use super::faults::Faults;
use super::header::{self, Header, Layout};
use super::names::Ids;
use super::numbers::{self, Step};
use super::vector::{end_of_numbers, line_end, starts_number};
use crate::formats::Reader;
use crate::formats::input::{Block, text};
use crate::profile::{Function, FunctionId, Name};

/// What rows are the self cost of.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    pub function: FunctionId,
    pub file: Name,
    /// An index into `Outline::layouts`.
    pub layout: u32,
    pub nested: bool,
    /// The first line of a row is that of the function's definition.
    pub is_at_entry: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Callee {
    pub function: FunctionId,
    pub nested: bool,
}

/// What a row of numbers is, by the row before it.
#[derive(Clone, Copy, Default)]
pub enum Role {
    #[default]
    SelfCost,
    /// The site of a jump, or of a call whose own row was damaged and whose cost must not count.
    Site,
    Call {
        count: u64,
        callee: Callee,
        /// The line at which the callee is entered.
        entry: Option<Step>,
    },
}

/// Rows of numbers with no other row between them. All but the first are self costs.
pub struct Run {
    pub bytes: Range<u32>,
    pub owner: Owner,
    pub first: Role,
}

#[derive(Default)]
pub struct Outline {
    pub runs: Vec<Run>,
    pub layouts: Vec<Layout>,
}

/// A function's name as a row spells it.
#[derive(Clone, Copy, Default)]
struct Spelling {
    name: Name,
    line: u32,
    nested: bool,
}

/// What the names so far stand for. Xdebug starts afresh in the middle of a file.
#[derive(Default)]
struct Context {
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
    next: Role,
}

pub struct Outliner<'a> {
    reader: &'a mut Reader,
    header: Header,
    at: Context,
    /// For calls that give no file. Xdebug writes a callee before its caller.
    by_name: FxHashMap<Name, FunctionId>,
    /// The last of `Outline::layouts` is the header's.
    is_layout_listed: bool,
    last_function: (Function, FunctionId),
}

impl<'a> Outliner<'a> {
    pub fn new(reader: &'a mut Reader) -> Self {
        Self {
            reader,
            header: Header::default(),
            at: Context::default(),
            by_name: FxHashMap::default(),
            is_layout_listed: false,
            last_function: Default::default(),
        }
    }

    pub fn outline(&mut self, block: &Block, outline: &mut Outline, faults: &mut Faults) {
        outline.runs.clear();
        outline.layouts.clear();
        self.is_layout_listed = false;
        // Where the trailer is still to come, a last row with no line end was cut.
        if block.unterminated && self.header.open && !self.may_be_whole(block.text()) {
            return;
        }
        let (padded, mut at) = (block.padded(), 0);
        while at < block.text().len() {
            if starts_number(padded[at]) {
                let end = end_of_numbers(padded, at);
                self.run(at as u32..end as u32, outline);
                at = end;
            } else if matches!(padded[at], b' ' | b'\t') {
                at += 1;
            } else {
                let end = line_end(padded, at);
                match self.row(&padded[at..end]) {
                    Ok(None) => {}
                    Ok(Some(damage)) => faults.damage(at, damage),
                    Err(cause) => return faults.refuse(at, cause),
                }
                at = end + 1;
            }
        }
    }

    fn may_be_whole(&self, row: &[u8]) -> bool {
        let Layout { dialect, positions, columns, .. } = &self.header.layout;
        if starts_number(row[0]) {
            *dialect == Dialect::Xdebug && numbers::words(row).count() == positions + columns.len()
        } else {
            header::split(&text(row)).is_some()
        }
    }

    pub fn finish(self) -> Result<Header> {
        ensure!(!self.header.layout.columns.is_empty(), "it has no `events:` header; has the profiler finished?");
        if let Some(trailer) = self.header.layout.dialect.trailer().filter(|_| self.header.open) {
            self.reader.cut_short(&format!("it does not end in `{trailer}:`"));
        } else if matches!(self.at.next, Role::Call { .. }) {
            self.reader.cut_short("it ends in the middle of a call");
        }
        Ok(self.header)
    }

    #[inline]
    fn run(&mut self, bytes: Range<u32>, outline: &mut Outline) {
        let (at, dialect) = (&mut self.at, self.header.layout.dialect);
        if !std::mem::replace(&mut self.is_layout_listed, true) {
            outline.layouts.push(self.header.layout.clone());
        }
        let is_at_entry = dialect.self_is_by_function()
            && dialect != Dialect::OldXdebug
            && &*self.reader.profile.names[at.file] != "php:internal";
        let layout = outline.layouts.len() as u32 - 1;
        let owner = Owner { function: at.function, file: at.file, layout, nested: at.nested, is_at_entry };
        outline.runs.push(Run { bytes, owner, first: std::mem::take(&mut at.next) });
    }

    /// Says what is wrong with a damaged row.
    #[inline]
    fn row(&mut self, row: &[u8]) -> Result<Option<&'static str>> {
        let mut is_defined = true;
        match row {
            [] | [b'\r' | b'#', ..] => {}
            [b'j', b'c', b'n', b'd', b'=', ..] | [b'j', b'u', b'm', b'p', b'=', ..] => self.at.next = Role::Site,
            [b'f', b'i' | b'e', b'=', value @ ..] => self.at.file = self.file(value, &mut is_defined),
            [b'f', b'l', b'=', value @ ..] => {
                self.at.file = self.file(value, &mut is_defined);
                self.at.function_file = Some(self.at.file);
            }
            [b'f', b'n', b'=', value @ ..] => {
                let spelling = self.spelling(value, &mut is_defined);
                self.enter(spelling);
            }
            [b'o', b'b', b'=', value @ ..] => self.at.object = self.object(value, &mut is_defined),
            [b'c', b'f', b'n', b'=', value @ ..] => self.at.callee = self.spelling(value, &mut is_defined),
            [b'c', b'f', b'i' | b'l', b'=', value @ ..] => {
                self.at.callee_file = Some(self.file(value, &mut is_defined))
            }
            [b'c', b'o', b'b', b'=', value @ ..] => self.at.callee_object = Some(self.object(value, &mut is_defined)),
            // A jump's target may define an id that a later row uses.
            [b'j', b'f', b'i', b'=', value @ ..] => _ = self.file(value, &mut is_defined),
            [b'j', b'f', b'n', b'=', value @ ..] => _ = self.spelling(value, &mut is_defined),
            [b'c', b'a', b'l', b'l', b's', b'=', numbers @ ..] => {
                let call = self.call(numbers);
                self.at.next = call.unwrap_or(Role::Site);
                return Ok(call.is_none().then_some("skipped a call with a malformed number"));
            }
            _ => return self.header_row(&text(row)),
        }
        Ok((!is_defined).then_some("an id was never defined, so its cost has no name"))
    }

    fn header_row(&mut self, row: &str) -> Result<Option<&'static str>> {
        self.is_layout_listed = false;
        match header::split(row) {
            Some((key, value)) => self.header.read(key, value, self.reader)?,
            None if row.starts_with("====") => self.at = Context::default(),
            None => return Ok(Some("skipped a row that is not in callgrind's format")),
        }
        Ok(None)
    }

    fn object(&mut self, value: &[u8], is_defined: &mut bool) -> Name {
        self.at.objects.resolve(value, is_defined, |name| intern(self.reader, name))
    }

    #[inline]
    fn file(&mut self, value: &[u8], is_defined: &mut bool) -> Name {
        self.at.files.resolve(value, is_defined, |name| intern(self.reader, name))
    }

    #[inline]
    fn spelling(&mut self, value: &[u8], is_defined: &mut bool) -> Spelling {
        self.at.functions.resolve(value, is_defined, |name| {
            let (name, line, nested) = self.header.layout.dialect.split_name(name);
            Spelling { name: intern(self.reader, name), line, nested }
        })
    }

    fn enter(&mut self, Spelling { name, line, nested }: Spelling) {
        let at = &mut self.at;
        at.file = at.function_file.unwrap_or(at.file);
        let function = Function { name, file: at.file, module: at.object, line, start: 0 };
        // With `--separate-callers`, a function comes many times in a row.
        if self.last_function.0 != function {
            self.last_function = (function, self.reader.profile.functions.intern(function));
        }
        (at.function, at.nested) = (self.last_function.1, nested);
        if self.header.layout.dialect == Dialect::OldXdebug {
            self.by_name.insert(name, at.function);
        }
    }

    /// `COUNT POSITION...`
    fn call(&mut self, numbers: &[u8]) -> Option<Role> {
        let (at, layout) = (&mut self.at, &self.header.layout);
        let (mut count, mut entry) = (0, None);
        let mut rest = numbers.trim_ascii();
        for index in 0.. {
            let Some((step, tail)) = Step::scan(rest) else { break };
            rest = tail.trim_ascii_start();
            if rest.len() == tail.len() && !rest.is_empty() {
                return None;
            }
            if index == 0 && !self.header.is_uncounted {
                count = step.from(0).max(0) as u64;
            } else if index > 0 && Some(index - 1) == layout.line_column {
                entry = Some(step);
            }
        }
        if !rest.is_empty() {
            return None;
        }
        let Spelling { name, line, nested } = at.callee;
        let named = self.by_name.get(&name).copied().filter(|_| at.callee_file.is_none());
        let (file, module) = (at.callee_file.take().unwrap_or(at.file), at.callee_object.take().unwrap_or(at.object));
        let functions = &mut self.reader.profile.functions;
        let function = named.unwrap_or_else(|| functions.intern(Function { name, file, module, line, start: 0 }));
        let entry = entry.filter(|_| !nested && matches!(layout.dialect, Dialect::Callgrind | Dialect::Profhint));
        Some(Role::Call { count, callee: Callee { function, nested }, entry })
    }
}

fn intern(reader: &mut Reader, name: &[u8]) -> Name {
    match name {
        b"???" | b"UnknownFn???" | b"UnknownFile???" => Name::UNKNOWN,
        _ => reader.profile.names.name(&text(name)),
    }
}
