//! Builds the placed profile: each recorded frame, in its caller's context, becomes placed ones.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::file_ids::FileIds;
use super::findings::{Findings, PathMatch};
use super::moved::{self, Defined};
use crate::languages::{Symbol, language_of};
use crate::model::{
    Call, File, FileId, Frame, FrameId, Function, FunctionId, Id, Interner, Name, Placed,
    RecordedLine, Sample, Site, StackId, recorded,
};
use crate::source::DefinitionRef;

/// Recorded functions that agree in all of this are one placed function.
#[derive(Default, PartialEq, Eq, Hash)]
struct Identity {
    name: Name,
    file: FileId,
    module: Name,
    line: u32,
}

/// A `Placed` in the making.
pub struct Placer<'a> {
    found: Findings<'a>,
    placed: Placed,
    files: FileIds<'a>,
    /// The placed name of each recorded module.
    modules: FxHashMap<Name, Name>,
    /// By recorded function and the index of its definition.
    functions: FxHashMap<(recorded::FunctionId, Option<usize>), FunctionId>,
    identities: Interner<FunctionId, Identity>,
    /// Neighbouring instructions are mostly on one line.
    last_line: Option<(RecordedLine, StackId)>,
    /// By frame, the stack of that frame alone. Most sites of a call graph are such a stack.
    alone: Vec<Option<StackId>>,
    functions_with_definition: Vec<Defined<'a>>,
}

impl<'a> Placer<'a> {
    pub fn new(found: Findings<'a>, files: FileIds<'a>) -> Self {
        let mut placed = Placed {
            about: found.run.about().clone(),
            files: vec![File::default()],
            functions: vec![Function::default()],
            frames: Interner::starting_with(Frame::default()),
            commit: found.run.provenance.commit.clone(),
            ..Placed::default()
        };
        placed.names.name("");
        Self {
            found,
            placed,
            files,
            modules: FxHashMap::default(),
            functions: FxHashMap::default(),
            identities: Interner::starting_with(Identity::default()),
            last_line: None,
            alone: Vec::new(),
            functions_with_definition: Vec::new(),
        }
    }

    /// `lines` is the length of `Run::lines`.
    pub fn place(mut self, lines: usize) -> Placed {
        let run = self.found.run;
        // Growing a hash table costs more than filling it. About half of the lines are distinct.
        self.placed.frames.reserve(lines / 2);
        self.placed
            .stacks
            .reserve(lines.max(run.stacks().count()) / 2);
        let stacks = self.place_stacks();
        let samples =
            run.samples()
                .keys()
                .iter()
                .map(|sample| match stacks[sample.stack.index()] {
                    StackId::EMPTY => Sample {
                        stack: self.placed.stacks.push(StackId::EMPTY, FrameId::default()),
                        ..*sample
                    },
                    stack => Sample { stack, ..*sample },
                });
        self.placed.samples = run.samples().regroup(samples);
        let sites: Vec<_> = run
            .sites()
            .keys()
            .iter()
            .map(|site| self.place_site(site))
            .collect();
        let calls = run.calls().keys().iter().map(|call| self.place_call(call));
        (self.placed.sites, self.placed.calls) =
            rayon::join(|| run.sites().regroup(sites), || run.calls().regroup(calls));
        let mut placed = self.placed;
        moved::mark(&self.functions_with_definition, self.found, &mut placed);
        let has_line = |stack| {
            placed
                .stacks
                .split(stack)
                .is_some_and(|(_, frame)| placed[frame].line > 0)
        };
        placed.has_call_sites = placed.stacks.iter().any(|(_, parent, _)| has_line(parent))
            || placed
                .calls
                .keys()
                .iter()
                .any(|call| has_line(call.site.at));
        placed.inclusive = !run.calls().is_empty()
            || run
                .stacks()
                .iter()
                .any(|(_, parent, _)| parent != StackId::EMPTY);
        placed
    }

    /// The placed stack of each recorded one.
    fn place_stacks(&mut self) -> Vec<StackId> {
        let run = self.found.run;
        // Each stack comes with the file of its nearest frame in the workspace.
        let mut stacks = Vec::with_capacity(run.stacks().count());
        stacks.push((StackId::EMPTY, FileId::default()));
        // Most frames become one frame, the same in any context.
        let mut simple = vec![None; run.frames().len()];
        for (_, parent, id) in run.stacks().iter() {
            let (mut stack, mut context) = stacks[parent.index()];
            if let Some((frame, file)) = simple[id.index()] {
                stacks.push((
                    self.placed.stacks.push(stack, frame),
                    Option::unwrap_or(file, context),
                ));
                continue;
            }
            let chain = run.chain(&run.frames()[id.index()]);
            for recorded in chain {
                let frame = self.frame(recorded.into(), context);
                let is_contested = self.found.of(recorded.function).definitions.len() > 1;
                let file = self.placed[self.placed[frame].function].file;
                // Past a caller that could not be placed, the one before it says nothing.
                let file = (self.placed.source(file).is_some() || is_contested).then_some(file);
                (stack, context) = (
                    self.placed.stacks.push(stack, frame),
                    file.unwrap_or(context),
                );
                simple[id.index()] = (chain.len() == 1 && !is_contested).then_some((frame, file));
            }
            stacks.push((stack, context));
        }
        stacks.into_iter().map(|(stack, _)| stack).collect()
    }

    fn place_site(&mut self, site: &Site<recorded::Frame>) -> Site<StackId> {
        let at = match self.found.run.chain(&site.at) {
            [frame] => match self.last_line {
                Some((line, stack)) if line == frame.into() => stack,
                _ => {
                    let stack = self.push(StackId::EMPTY, frame);
                    self.last_line = Some((frame.into(), stack));
                    stack
                }
            },
            chain => chain
                .iter()
                .fold(StackId::EMPTY, |stack, frame| self.push(stack, frame)),
        };
        Site {
            at,
            nested: site.nested,
            labels: site.labels,
        }
    }

    fn push(&mut self, stack: StackId, frame: &recorded::Frame) -> StackId {
        let frame = self.frame(frame.into(), FileId::default());
        if stack != StackId::EMPTY {
            return self.placed.stacks.push(stack, frame);
        }
        self.alone.resize(self.placed.frames.count(), None);
        *self.alone[frame.index()].get_or_insert_with(|| self.placed.stacks.push(stack, frame))
    }

    fn place_call(
        &mut self,
        call: &Call<recorded::Frame, recorded::FunctionId>,
    ) -> Call<StackId, FrameId> {
        let site = self.place_site(&call.site);
        let anywhere = RecordedLine {
            function: call.callee,
            file: Name::UNKNOWN,
            line: 0,
        };
        Call {
            site,
            callee: self.frame(anywhere, FileId::default()),
            callee_nested: call.callee_nested,
        }
    }

    /// Which of its function's definitions a line is in. `caller` is its caller's file.
    fn choose_definition(&self, at: RecordedLine, caller: FileId) -> Option<usize> {
        let definitions = &self.found.of(at.function).definitions;
        let sole = |fits: &dyn Fn(&DefinitionRef) -> bool| {
            let mut fitting = definitions
                .iter()
                .enumerate()
                .filter(|(_, definition)| fits(definition));
            fitting
                .next()
                .filter(|_| fitting.next().is_none())
                .map(|(index, _)| index)
        };
        let is_in_callers_file = |definition: &DefinitionRef| {
            self.placed
                .source(caller)
                .is_some_and(|source| source.path == definition.file.path)
        };
        let is_stack = self.found.run.sites().is_empty();
        sole(&|_| true)
            .or_else(|| sole(&|definition| is_stack && definition.contains(at.line)))
            .or_else(|| sole(&is_in_callers_file))
    }

    fn frame(&mut self, at: RecordedLine, caller: FileId) -> FrameId {
        let declared = self.found.run.function(at.function);
        let chosen = self.choose_definition(at, caller);
        let function = match self.functions.get(&(at.function, chosen)) {
            Some(&function) => function,
            None => self.add_function(at.function, chosen),
        };
        let definition = chosen.map(|index| &self.found.of(at.function).definitions[index]);
        // A definition says which file is meant where the path alone does not.
        let follows_function = match at.file {
            Name::UNKNOWN => at.line == 0 || definition.is_some(),
            file => {
                file == declared.file
                    && definition.is_some()
                    && matches!(self.found.paths.get(&file), Some(PathMatch::Ambiguous(_)))
            }
        };
        let file = if follows_function {
            self.placed[function].file
        } else {
            self.file(at.file)
        };
        let is_foreign =
            definition.is_some_and(|definition| moved::is_of_another_file(definition, at.line));
        let line = if file == FileId::default() || is_foreign {
            0
        } else {
            at.line
        };
        let module = self.module(declared.module);
        self.placed.frames.intern(Frame {
            function,
            file,
            line,
            module,
        })
    }

    fn module(&mut self, module: Name) -> Name {
        *self
            .modules
            .entry(module)
            .or_insert_with(|| self.placed.names.name(&self.found.run.names[module]))
    }

    fn file(&mut self, name: Name) -> FileId {
        self.files.recorded(name, &mut self.placed.files)
    }

    fn add_function(&mut self, id: recorded::FunctionId, chosen: Option<usize>) -> FunctionId {
        let (run, known) = (self.found.run, self.found.of(id));
        let (declared, entry) = (run.function(id), run.entry(id));
        let name = &*run.names[declared.name];
        let definition = chosen.map(|index| &known.definitions[index]);
        let mut function = Function {
            name: self.placed.names.name(name),
            module: self.module(declared.module),
            line: entry,
            entry,
            ..Function::default()
        };
        if let Some(definition) = definition {
            function.file = self
                .files
                .mapped(&definition.file.path, &mut self.placed.files);
            function.line = definition.get().line;
            function.extent = Some(definition.get().lines.clone());
            function.matched_by = known.matched_by;
        } else if !name.is_empty() {
            self.place_without_definition(id, &mut function);
        }
        tracing::trace!(
            function = name,
            file = self.placed[function.file].name,
            line = function.line,
            matched_by = ?function.matched_by,
            rivals = ?function.rivals,
            "looked for a definition"
        );
        let line = if definition.is_some() {
            function.line
        } else {
            declared.line
        };
        let identity = Identity {
            name: function.name,
            file: function.file,
            module: function.module,
            line,
        };
        let placed = if name.is_empty() {
            FunctionId::default()
        } else {
            self.identities.intern(identity)
        };
        if placed.index() == self.placed.functions.len() {
            self.placed.functions.push(function);
        }
        self.functions_with_definition
            .extend(definition.map(|definition| (placed, id, definition)));
        self.functions.insert((id, chosen), placed);
        placed
    }

    /// It stays in its recorded file. Code that has no name in the source gets a lens at its entry.
    fn place_without_definition(&mut self, id: recorded::FunctionId, function: &mut Function) {
        let (declared, known) = (self.found.run.function(id), self.found.of(id));
        let name = &self.found.run.names[declared.name];
        let has_no_name_in =
            |file: &Path| language_of(file).is_none() || Symbol::parse(name).base.is_empty();
        // A named function's lines in a file that does not define it are inlined ones.
        let is_in_file_of_lines = declared.file == Name::UNKNOWN
            && self.found.file(known.some_file).is_none_or(has_no_name_in);
        function.file = self.file(if is_in_file_of_lines {
            known.some_file
        } else {
            declared.file
        });
        let source = self.placed.source(function.file);
        if function.entry > 0 && source.is_some_and(|source| has_no_name_in(&source.path)) {
            function.extent = Some(function.entry..=function.entry);
        }
        let rival = |definition: &DefinitionRef| {
            (
                self.files.name(&definition.file.path),
                definition.get().line,
            )
        };
        function.rivals = known.definitions.iter().map(rival).collect();
    }
}
