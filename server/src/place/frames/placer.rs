//! Turns each recorded stack, site and call into a placed one, and applies the repairs to its frames.

use super::file_ids::FileIds;
use super::function_ids::{FunctionIds, share_labels};
use crate::model::{
    Call, File, FileId, Frame, FrameId, Function, Id, Interner, Name, Placed, RecordedLine, Sample,
    Site, StackId, recorded,
};
use crate::place::findings::{DefinedFunction, Findings, PathMatch};
use crate::place::repairs::gcc::SplitFunctions;
use crate::place::repairs::{optimiser, v8};

/// A `Placed` in the making.
pub struct Placer<'a, 'texts> {
    found: Findings<'a>,
    placed: Placed,
    functions: FunctionIds<'a, 'texts>,
    /// Each line is just where its function starts.
    has_only_first_lines: bool,
    /// Neighbouring instructions are mostly on one line.
    last_line: Option<(RecordedLine, StackId)>,
    /// By frame, the stack of that frame alone. Most sites of a call graph are such a stack.
    alone: Vec<Option<StackId>>,
    splits: SplitFunctions,
}

impl<'a, 'texts> Placer<'a, 'texts> {
    pub fn new(found: Findings<'a>, files: FileIds<'a, 'texts>) -> Self {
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
            functions: FunctionIds::new(found, files),
            has_only_first_lines: found.has_only_first_lines(),
            last_line: None,
            alone: Vec::new(),
            splits: SplitFunctions::default(),
        }
    }

    /// Also returns the functions that got a definition. `lines` is the length of `Run::lines`.
    pub fn place(mut self, lines: usize) -> (Placed, Vec<DefinedFunction<'a>>) {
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
        self.placed.recorded_stacks = stacks;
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
        share_labels(&mut placed);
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
        (placed, self.functions.with_definition)
    }

    /// The placed stack of each recorded one.
    fn place_stacks(&mut self) -> Vec<StackId> {
        let run = self.found.run;
        // Each stack comes with the file of its nearest frame in the workspace.
        let mut stacks = Vec::with_capacity(run.stacks().count());
        stacks.push((StackId::EMPTY, FileId::default()));
        // Most frames become the same frames in any context.
        let mut known: Vec<Option<Vec<FrameId>>> = vec![None; run.frames().len()];
        for (_, parent, id) in run.stacks().iter() {
            let (mut stack, mut context) = stacks[parent.index()];
            let chain = run.chain(&run.frames()[id.index()]);
            let frames = known[id.index()]
                .take()
                .unwrap_or_else(|| self.chain(chain, context));
            for &frame in &frames {
                stack = self.splits.caller_of(stack, frame, &mut self.placed);
                stack = self.placed.stacks.push(stack, frame);
                let function = &self.placed[self.placed[frame].function];
                // Past a caller that could not be placed, the one before it says nothing.
                if self.placed.source(function.file).is_some() || !function.rivals.is_empty() {
                    context = function.file;
                }
            }
            let has_several_definitions =
                |frame: &recorded::Frame| self.found.of(frame.function).definitions.len() > 1;
            known[id.index()] = Some(frames).filter(|_| !chain.iter().any(has_several_definitions));
            stacks.push((stack, context));
        }
        stacks.into_iter().map(|(stack, _)| stack).collect()
    }

    fn place_site(&mut self, site: &Site<recorded::Frame>) -> Site<StackId> {
        let at = match self.found.run.chain(&site.at) {
            [frame] => match self.last_line {
                Some((line, stack)) if line == frame.into() => stack,
                _ => {
                    let placed = self.frame(frame.into(), FileId::default(), false);
                    self.alone.resize(self.placed.frames.count(), None);
                    let push = || self.placed.stacks.push(StackId::EMPTY, placed);
                    let stack = *self.alone[placed.index()].get_or_insert_with(push);
                    self.last_line = Some((frame.into(), stack));
                    stack
                }
            },
            chain => {
                let frames = self.chain(chain, FileId::default());
                self.placed.stacks.extend(StackId::EMPTY, frames)
            }
        };
        Site {
            at,
            nested: site.nested,
            labels: site.labels,
        }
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
        let callee = self.frame(anywhere, FileId::default(), false);
        Call {
            site: Site {
                at: self.splits.caller_of(site.at, callee, &mut self.placed),
                ..site
            },
            callee,
            callee_nested: call.callee_nested,
        }
    }

    /// The frames of one address, outermost first.
    fn chain(&mut self, chain: &[recorded::Frame], mut caller: FileId) -> Vec<FrameId> {
        let mut frames: Vec<FrameId> = Vec::with_capacity(chain.len());
        for recorded in chain {
            let frame = self.frame(recorded.into(), caller, !frames.is_empty());
            let frame = self.repaired(recorded, frame, &mut frames);
            let file = self.placed[self.placed[frame].function].file;
            caller = self.placed.source(file).map_or(caller, |_| file);
            frames.push(frame);
        }
        frames
    }

    /// A frame after the first repair that applies to it. That may add to or take from `callers`,
    /// the frames that it is inlined into.
    fn repaired(
        &mut self,
        recorded: &recorded::Frame,
        id: FrameId,
        callers: &mut Vec<FrameId>,
    ) -> FrameId {
        let placed = &mut self.placed;
        let frame = placed[id];
        if let Some(joined) = self.splits.join_inlined_part(id, callers, placed) {
            return joined;
        }
        let text = self.found.texts.get(&recorded.file);
        if let Some(inlined) = text.and_then(|text| v8::inlined_definition(placed, frame, text)) {
            let module = self.found.run.function(recorded.function).module;
            let function = self.functions.holding(&inlined, module, placed);
            callers.push(placed.frames.intern(Frame { line: 0, ..frame }));
            return placed.frames.intern(Frame { function, ..frame });
        }
        optimiser::return_line_to_caller(placed, frame, callers)
            .map_or(id, |returned| placed.frames.intern(returned))
    }

    /// Which of its function's definitions a line is in. `caller` is its caller's file.
    fn choose_definition(
        &self,
        at: RecordedLine,
        caller: FileId,
        is_inlined: bool,
    ) -> Option<usize> {
        let known = self.found.of(at.function);
        let definitions = &known.definitions;
        if definitions.len() < 2 {
            return definitions.first().map(|_| 0);
        }
        // In a call graph, a function is the same on all its lines and in the calls to it.
        let may_go_by_line = is_inlined || self.found.run.sites().is_empty();
        let by_line = match may_go_by_line {
            true => known.holding(at.line),
            false => Vec::new(),
        };
        let path = |&index: &usize| &definitions[index].file.path;
        // Those of one file hold one another, and the innermost is the last.
        let innermost = by_line
            .last()
            .filter(|last| by_line.iter().all(|other| path(other) == path(last)));
        let beside_caller = || {
            let caller = &self.placed.source(caller)?.path;
            (known.candidates().alone_in_a_file()).find(|index| path(index) == caller)
        };
        innermost.copied().or_else(beside_caller)
    }

    fn frame(&mut self, at: RecordedLine, caller: FileId, is_inlined: bool) -> FrameId {
        let (declared, known) = (
            self.found.run.function(at.function),
            self.found.of(at.function),
        );
        let chosen = self.choose_definition(at, caller, is_inlined);
        let definition = chosen.map(|index| &known.definitions[index]);
        let holder = || self.found.texts.get(&at.file)?.holder(at.line);
        // A line with no function belongs to the definition that holds it.
        let is_alone = declared.name == Name::UNKNOWN && self.found.run.calls().is_empty();
        let function = match is_alone.then(holder).flatten() {
            Some(holder) => self
                .functions
                .holding(&holder, declared.module, &mut self.placed),
            None => self
                .functions
                .recorded(at.function, chosen, &mut self.placed),
        };
        // A definition says which file is meant where the path alone does not.
        let follows_function = match at.file {
            Name::UNKNOWN => at.line == 0 || !known.definitions.is_empty(),
            file => {
                file == declared.file
                    && definition.is_some()
                    && matches!(self.found.paths.get(&file), Some(PathMatch::Ambiguous(_)))
            }
        };
        let file = if follows_function {
            self.placed[function].file
        } else {
            self.functions
                .files
                .recorded(at.file, &mut self.placed.files)
        };
        let is_foreign =
            definition.is_some_and(|definition| v8::is_of_another_file(definition, at.line));
        let has_line = file != FileId::default() && !is_foreign && !self.has_only_first_lines;
        let frame = Frame {
            function,
            file,
            line: if has_line { at.line } else { 0 },
            module: self.functions.module(declared.module, &mut self.placed),
        };
        let next_id = FrameId::new(self.placed.frames.count());
        let id = self.placed.frames.intern(frame);
        if let Some(definition) = definition.filter(|_| id == next_id) {
            self.splits.note_frame(id, definition, &self.placed);
        }
        id
    }
}
