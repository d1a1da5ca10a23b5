//! Builds the placed profile, turning each recorded frame, in its caller's context, into placed ones.

mod files;
mod moves;

use std::path::Path;

use rustc_hash::FxHashMap;

use super::homes::Home;
use super::languages::Language;
use super::moved::is_of_another_script;
use super::paths::Place;
use super::resolve::{Findings, expand};
use super::{File, FileId, Frame, FrameId, Function, FunctionId, Placed};
use crate::model::symbol::{Symbol, demangle};
use crate::model::{recorded, Call, Id, Interner, Name, Sample, Site, StackId};
pub use files::FileIds;

/// For each row of the profile's tables, its key in the placed profile.
pub struct Keys {
    pub samples: Vec<Sample>,
    pub sites: Vec<Site<StackId>>,
    pub calls: Vec<Call<StackId, FrameId>>,
}

pub struct Placer<'a> {
    found: Findings<'a>,
    placed: Placed,
    files: FileIds<'a>,
    modules: FxHashMap<Name, Name>,
    /// By recorded function and the index of its home.
    functions: FxHashMap<(recorded::FunctionId, Option<usize>), FunctionId>,
    identities: Interner<FunctionId, (Name, FileId, Name, u32)>,
    /// Neighbouring instructions are mostly on one line.
    last_site: Option<(recorded::Frame, StackId)>,
    /// The functions whose recorded lines are to be held against their definitions.
    housed: Vec<(FunctionId, recorded::FunctionId, &'a Home)>,
}

impl<'a> Placer<'a> {
    pub fn new(found: Findings<'a>, files: FileIds<'a>) -> Self {
        let profile = found.profile;
        let mut placed = Placed {
            about: profile.about.clone(),
            files: vec![File::default()],
            functions: vec![Function::default()],
            frames: Interner::starting_with(Frame::default()),
            ..Placed::default()
        };
        placed.names.name("");
        Self {
            found,
            placed,
            files,
            modules: FxHashMap::default(),
            functions: FxHashMap::default(),
            identities: Interner::starting_with(Default::default()),
            last_site: None,
            housed: Vec::new(),
        }
    }

    /// The placed profile has no costs yet.
    pub fn place(mut self) -> (Placed, Keys) {
        // Growing a hash table costs more than filling it.
        let (profile, lines) = (self.found.profile, self.found.profile.sites.count());
        self.placed.frames.reserve(profile.frames.count().min(profile.functions.count()) + lines);
        self.placed.stacks.reserve(profile.stacks.count() / 2 + lines);
        let samples = self.place_stacks();
        let sites = profile.sites.keys().iter().map(|site| self.place_site(site)).collect();
        let calls: Vec<_> = profile.calls.keys().iter().map(|call| self.place_call(call)).collect();
        moves::mark(&self.housed, self.found, &mut self.placed);
        let placed = &mut self.placed;
        let has_line = |stack| placed.stacks.split(stack).is_some_and(|(_, frame)| placed[frame].line > 0);
        placed.has_call_sites = placed.stacks.iter().any(|(_, parent, _)| has_line(parent))
            || calls.iter().any(|call| has_line(call.site.at));
        (self.placed, Keys { samples, sites, calls })
    }

    fn place_stacks(&mut self) -> Vec<Sample> {
        let profile = self.found.profile;
        // For each recorded stack: the placed one, and the file of the nearest caller in the workspace.
        let mut stacks = Vec::with_capacity(profile.stacks.count());
        stacks.push((StackId::EMPTY, FileId::default()));
        // Most frames become one frame, the same in any context.
        let mut simple = vec![None; profile.frames.count()];
        for (_, parent, id) in profile.stacks.iter() {
            let (mut stack, mut context) = stacks[parent.index()];
            if let Some((frame, file)) = simple[id.index()] {
                stacks.push((self.placed.stacks.push(stack, frame), Option::unwrap_or(file, context)));
                continue;
            }
            let chain = expand(&profile.frames[id], self.found.expansions);
            for recorded in chain {
                let frame = self.frame(recorded, context);
                let is_contested = self.found.evidence[recorded.function.index()].homes.len() > 1;
                let file = self.placed[self.placed[frame].function].file;
                // Past a caller that could not be placed, the one before it says nothing.
                let file = (self.placed.source(file).is_some() || is_contested).then_some(file);
                (stack, context) = (self.placed.stacks.push(stack, frame), file.unwrap_or(context));
                simple[id.index()] = (chain.len() == 1 && !is_contested).then_some((frame, file));
            }
            stacks.push((stack, context));
        }
        let place = |sample: &Sample| match stacks[sample.stack.index()].0 {
            StackId::EMPTY => Sample { stack: self.placed.stacks.push(StackId::EMPTY, FrameId::default()), ..*sample },
            stack => Sample { stack, ..*sample },
        };
        profile.samples.keys().iter().map(place).collect()
    }

    fn place_site(&mut self, site: &Site<recorded::Frame>) -> Site<StackId> {
        let (line, expansions) = (recorded::Frame { address: 0, ..site.at }, self.found.expansions);
        let at = match self.last_site {
            Some((known, stack)) if known == line && expansions.is_empty() => stack,
            _ => expand(&site.at, expansions).iter().fold(StackId::EMPTY, |stack, frame| {
                let frame = self.frame(frame, FileId::default());
                self.placed.stacks.push(stack, frame)
            }),
        };
        self.last_site = Some((line, at));
        Site { at, nested: site.nested, labels: site.labels }
    }

    fn place_call(&mut self, call: &Call<recorded::Frame, recorded::FunctionId>) -> Call<StackId, FrameId> {
        let site = self.place_site(&call.site);
        let callee = self.frame(&recorded::Frame { function: call.callee, ..Default::default() }, FileId::default());
        Call { site, callee, callee_nested: call.callee_nested }
    }

    /// Which of its function's definitions a frame is in.
    fn choose_home(&self, frame: &recorded::Frame, caller: FileId) -> Option<usize> {
        let homes = &self.found.evidence[frame.function.index()].homes;
        let sole = |fits: &dyn Fn(&Home) -> bool| {
            let mut fitting = homes.iter().enumerate().filter(|(_, home)| fits(home));
            fitting.next().filter(|_| fitting.next().is_none()).map(|(index, _)| index)
        };
        let is_in_callers_file =
            |home: &Home| self.placed.source(caller).is_some_and(|source| source.path() == home.text.path);
        let is_stack = self.found.profile.sites.is_empty();
        sole(&|_| true)
            .or_else(|| sole(&|home| is_stack && home.definition().lines.contains(&frame.line)))
            .or_else(|| sole(&is_in_callers_file))
    }

    fn frame(&mut self, frame: &recorded::Frame, caller: FileId) -> FrameId {
        let declared = self.found.profile.functions[frame.function];
        let home = self.choose_home(frame, caller);
        let function = match self.functions.get(&(frame.function, home)) {
            Some(&function) => function,
            None => self.function(frame.function, home),
        };
        let is_unsettled = || {
            frame.file == declared.file
                && home.is_some()
                && matches!(self.found.places.get(&frame.file), Some(Place::Ambiguous(_)))
        };
        let follows_function = frame.file == Name::UNKNOWN && (frame.line == 0 || home.is_some()) || is_unsettled();
        let file = if follows_function { self.placed[function].file } else { self.file(frame.file) };
        let home = home.map(|index| &self.found.evidence[frame.function.index()].homes[index]);
        let is_foreign = home.is_some_and(|home| is_of_another_script(home, frame.line));
        let line = if file == FileId::default() || is_foreign { 0 } else { frame.line };
        let module = self.module(declared.module);
        self.placed.frames.intern(Frame { function, file, line, module })
    }

    fn module(&mut self, module: Name) -> Name {
        *self.modules.entry(module).or_insert_with(|| self.placed.names.name(&self.found.profile.names[module]))
    }

    fn function(&mut self, id: recorded::FunctionId, home: Option<usize>) -> FunctionId {
        let (declared, evidence) = (self.found.profile.functions[id], &self.found.evidence[id.index()]);
        let name = demangle(&self.found.profile.names[declared.name]);
        let entry = self.found.profile.entry(id);
        let mut function = Function {
            name: self.placed.names.name(&name),
            module: self.module(declared.module),
            line: entry,
            entry,
            ..Function::default()
        };
        if let Some(home) = home.map(|index| &evidence.homes[index]) {
            let definition = home.definition();
            (function.file, function.line, function.extent) = (
                self.files.mapped(&home.text.path, &mut self.placed.files),
                definition.line,
                Some(definition.lines.clone()),
            );
        } else if !name.is_empty() {
            let has_no_name_in_source =
                |file: &Path| Language::of(file).is_none() || Symbol::parse(&name).base.is_empty();
            // A named function's lines in a file that does not define it are inlined ones.
            let place = self.found.places.get(&evidence.some_file);
            let is_host_unknown = matches!(place, Some(Place::Mapped(path)) if !has_no_name_in_source(path));
            function.file = self.file(if declared.file == Name::UNKNOWN && !is_host_unknown {
                evidence.some_file
            } else {
                declared.file
            });
            let stands_at_entry = self
                .placed
                .source(function.file)
                .is_some_and(|source| entry > 0 && has_no_name_in_source(source.path()));
            function.extent = stands_at_entry.then_some(entry..=entry);
        }
        let identity =
            (function.name, function.file, function.module, if home.is_some() { function.line } else { declared.line });
        let placed = if name.is_empty() { FunctionId::default() } else { self.identities.intern(identity) };
        if placed.index() == self.placed.functions.len() {
            self.placed.functions.push(function);
        }
        self.housed.extend(home.map(|home| (placed, id, &evidence.homes[home])));
        self.functions.insert((id, home), placed);
        placed
    }

    fn file(&mut self, name: Name) -> FileId {
        self.files.recorded(name, self.found, &mut self.placed.files)
    }
}
