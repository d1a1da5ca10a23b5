//! Turns the rows of a Firefox profile's tables into frames and stacks.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::tables::{
    Column, FrameTable, FunctionTable, Profile, ResourceTable, StackTable, Thread, frame_flag,
    function_flag,
};
use crate::model::recorded::{Frame, FrameId, Function, check_depth};
use crate::model::{Recorded, StackId};

/// The frames at each library's addresses.
pub type Named = BTreeMap<usize, FxHashMap<u64, FrameId>>;

/// The tables of one thread, wherever the file has them.
pub struct Tables<'a> {
    pub file: &'a Profile,
    strings: &'a [String],
    stacks: &'a StackTable,
    pub frames: &'a FrameTable,
    functions: &'a FunctionTable,
    resources: Option<&'a ResourceTable>,
}

impl<'a> Tables<'a> {
    pub fn of(own: &'a Thread, file: &'a Profile) -> Option<Self> {
        fn either<'a, T>(own: &'a Option<T>, shared: &'a Option<T>) -> Option<&'a T> {
            own.as_ref().or(shared.as_ref())
        }
        let stacks = either(&own.stack_table, &file.shared.stack_table);
        Some(Self {
            file,
            strings: either(&own.string_array, &file.shared.string_array)?,
            stacks: stacks.filter(|stacks| stacks.has_callers())?,
            frames: either(&own.frame_table, &file.shared.frame_table)?,
            functions: either(&own.func_table, &file.shared.func_table)?,
            resources: either(&own.resource_table, &file.shared.resource_table),
        })
    }

    fn string(&self, index: Option<usize>) -> &'a str {
        let string = index.and_then(|index| self.strings.get(index));
        string.map_or("", String::as_str)
    }

    fn frame_has(&self, frame: usize, flag: u32) -> Option<usize> {
        self.frames.flags.allows(frame, flag).then_some(frame)
    }

    fn function_has(&self, function: usize, flag: u32) -> Option<usize> {
        self.functions
            .flags
            .allows(function, flag)
            .then_some(function)
    }

    fn library(&self, frame: usize) -> Option<usize> {
        let own = || {
            self.frames
                .lib
                .get(self.frame_has(frame, frame_flag::ADDRESS)?)
        };
        let of_resource = || {
            let function =
                self.function_has(self.frames.func.get(frame)?, function_flag::RESOURCE)?;
            self.resources?
                .lib
                .get(self.functions.resource.get(function)?)
        };
        own()
            .or_else(of_resource)
            .filter(|&library| library < self.file.libs.len())
    }

    /// The library and address of a frame that has no name yet.
    pub fn bare(&self, frame: usize) -> Option<(usize, u64)> {
        let function = self.frames.func.get(frame)?;
        if !self
            .string(self.functions.name.get(function))
            .starts_with("0x")
        {
            return None;
        }
        Some((self.library(frame)?, self.frames.address.get(frame)?))
    }

    fn source(&self, row: Option<usize>) -> Option<usize> {
        self.file.shared.sources.filename.get(row?)
    }

    /// The file and the line to which a source map leads.
    fn original(&self, location: Option<usize>) -> Option<(usize, u32)> {
        let (table, row) = (&self.file.shared.source_location_table, location?);
        Some((
            self.source(table.source.get(row))?,
            table.line.get(row).unwrap_or(0),
        ))
    }

    fn frame(&self, row: usize, named: &Named, profile: &mut Recorded) -> Option<FrameId> {
        if let Some((library, address)) = self.bare(row) {
            return named.get(&library)?.get(&address).copied();
        }
        let (frames, functions, index) = (self.frames, self.functions, self.frames.func.get(row)?);
        let of_function =
            |flag, column: &Column| column.get::<usize>(self.function_has(index, flag)?);
        let of_frame = |flag, column: &Column| column.get::<usize>(self.frame_has(row, flag)?);
        let as_line = |line: Option<usize>| line.and_then(|it| it.try_into().ok()).unwrap_or(0);

        let source = self.source(of_function(function_flag::SOURCE, &functions.source));
        let mut file = functions.file_name.get(index).or(source);
        let mut start = as_line(of_function(function_flag::LINE, &functions.line_number));
        let mut line = as_line(of_frame(frame_flag::LINE, &frames.line));
        if let Some(original) = self.original(of_function(
            function_flag::ORIGINAL,
            &functions.original_location,
        )) {
            (file, start, line) = (Some(original.0), original.1, 0);
        }
        let original = self.original(of_frame(frame_flag::ORIGINAL, &frames.original_location));
        let (frame_file, line) = original.map_or((file, line), |(file, line)| (Some(file), line));

        let module = self.library(row).map_or("", |at| &self.file.libs[at].path);
        let name = Some(self.string(functions.name.get(index))).filter(|at| !at.starts_with("0x"));
        let function = Function {
            line: start,
            ..profile.function(name.unwrap_or_default(), &path(self.string(file)), module)
        };
        let frame = Frame {
            function: profile.functions.intern(function),
            file: profile.names.name(&path(self.string(frame_file))),
            line,
            inlined: frames.inline_depth.get::<u32>(row) > Some(0)
                || frames
                    .flags
                    .get::<u32>(row)
                    .is_some_and(|it| it & frame_flag::INLINED != 0),
            is_resolved: true,
            ..Frame::default()
        };
        Some(profile.frames.intern(frame))
    }

    /// `known` has the stacks so far, by row. A frame that is not listed is the unknown function.
    pub fn stack(
        &self,
        row: Option<usize>,
        named: &Named,
        known: &mut FxHashMap<usize, (StackId, usize)>,
        profile: &mut Recorded,
    ) -> Result<StackId> {
        let caller = |&row: &usize| self.stacks.caller(row);
        let rows = std::iter::successors(row, caller);
        let new: Vec<_> = rows.take_while(|row| !known.contains_key(row)).collect();
        let start = new.last().map_or(row, caller);
        let (mut stack, mut depth) = start.map_or((StackId::EMPTY, 0), |row| known[&row]);
        for &row in new.iter().rev() {
            let frame = self.stacks.frame.get(row);
            let frame = frame.and_then(|frame| self.frame(frame, named, profile));
            (stack, depth) = (
                profile.stacks.push(stack, frame.unwrap_or_default()),
                depth + 1,
            );
            known.insert(row, (stack, depth));
        }
        check_depth(depth).map(|()| stack)
    }
}

/// samply names a published file by where the viewer can fetch it. This gives it back a path that
/// shows whose it is.
fn path(name: &str) -> Cow<'_, str> {
    let Some((scheme @ ("cargo" | "git" | "hg"), rest)) = name.split_once(':') else {
        return name.into();
    };
    match (scheme, &Vec::from_iter(rest.splitn(3, ':'))[..]) {
        ("cargo", [registry, release, path]) => {
            format!("/cargo/registry/src/{registry}/{release}/{path}").into()
        }
        (_, ["github.com/rust-lang/rust", path, commit]) => {
            format!("/rustc/{commit}/{path}").into()
        }
        (_, [repository, path, _]) => format!("/{repository}/{path}").into(),
        _ => name.into(),
    }
}
