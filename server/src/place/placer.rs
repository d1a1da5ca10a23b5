//! Builds the placed profile: each recorded frame, in its caller's context, becomes placed ones.

use std::ops::RangeInclusive;

use super::file_ids::FileIds;
use super::findings::{Findings, PathMatch};
use super::functions::{FunctionIds, share_labels};
use super::{broken, moved};
use crate::languages::{Inlining, identifiers};
use crate::model::{
    Call, File, FileId, Frame, FrameId, Function, FunctionKind, Id, Interner, Name, Placed,
    RecordedLine, Sample, Site, StackId, recorded,
};
use crate::source::{DefinitionRef, lines};

/// A `Placed` in the making.
pub struct Placer<'a> {
    found: Findings<'a>,
    placed: Placed,
    functions: FunctionIds<'a>,
    /// Each line is just where its function starts.
    has_only_first_lines: bool,
    /// Neighbouring instructions are mostly on one line.
    last_line: Option<(RecordedLine, StackId)>,
    /// By frame, the stack of that frame alone. Most sites of a call graph are such a stack.
    alone: Vec<Option<StackId>>,
    /// By frame: it is on the signature of its function, where no call is written.
    on_signature: Vec<bool>,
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
            functions: FunctionIds::new(found, files),
            has_only_first_lines: found.has_only_first_lines(),
            last_line: None,
            alone: Vec::new(),
            on_signature: vec![false],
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
        moved::mark(&self.functions.with_definition, self.found, &mut placed);
        self.functions.files.describe_lines(&mut placed);
        placed.broken_stacks = broken::stacks(run, &placed);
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
        // Most frames become the same frames in any context.
        let mut known: Vec<Option<Vec<FrameId>>> = vec![None; run.frames().len()];
        for (_, parent, id) in run.stacks().iter() {
            let (mut stack, mut context) = stacks[parent.index()];
            let chain = run.chain(&run.frames()[id.index()]);
            let frames = known[id.index()]
                .take()
                .unwrap_or_else(|| self.chain(chain, context));
            for &frame in &frames {
                stack = self.call(stack, frame);
                let function = &self.placed[self.placed[frame].function];
                // Past a caller that could not be placed, the one before it says nothing.
                if self.placed.source(function.file).is_some() || !function.rivals.is_empty() {
                    context = function.file;
                }
            }
            let is_contested =
                |frame: &recorded::Frame| self.found.of(frame.function).definitions.len() > 1;
            known[id.index()] = Some(frames).filter(|_| !chain.iter().any(is_contested));
            stacks.push((stack, context));
        }
        stacks.into_iter().map(|(stack, _)| stack).collect()
    }

    /// `stack` with one more frame.
    fn call(&mut self, stack: StackId, callee: FrameId) -> StackId {
        let stack = self.caller_of(stack, callee);
        self.placed.stacks.push(stack, callee)
    }

    /// `stack` as it calls `callee`. gcc enters a part of a function from the signature of the
    /// rest, which is no line that calls anything.
    fn caller_of(&mut self, stack: StackId, callee: FrameId) -> StackId {
        match self.placed.stacks.split(stack) {
            Some((parent, caller)) if self.is_split(caller, callee) => {
                let caller = self.intern(
                    Frame {
                        line: 0,
                        ..self.placed[caller]
                    },
                    false,
                );
                self.placed.stacks.push(parent, caller)
            }
            _ => stack,
        }
    }

    fn is_split(&self, caller: FrameId, callee: FrameId) -> bool {
        let place = |frame: FrameId| {
            let function = &self.placed[self.placed[frame].function];
            (function.file, function.line)
        };
        self.on_signature[caller.index()] && place(caller) == place(callee)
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
                at: self.caller_of(site.at, callee),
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
            let mut frame = self.frame(recorded.into(), caller, !frames.is_empty());
            if let Some(outer) = frames.pop_if(|&mut outer| self.is_split(outer, frame)) {
                // A function that is inlined into a part of itself is one frame.
                let function = self.placed[outer].function;
                let on_signature = self.on_signature[frame.index()];
                frame = self.intern(
                    Frame {
                        function,
                        ..self.placed[frame]
                    },
                    on_signature,
                );
            } else if let Some([host, inlined]) = self.inlined_without_a_frame(recorded, frame) {
                frames.push(host);
                frame = inlined;
            } else {
                frame = self.returned_to_caller(frame, &frames).unwrap_or(frame);
            }
            let file = self.placed[self.placed[frame].function].file;
            caller = self.placed.source(file).map_or(caller, |_| file);
            frames.push(frame);
        }
        frames
    }

    /// An optimiser may give inlined library code a line of its caller. The line is the caller's.
    fn returned_to_caller(&mut self, id: FrameId, outer: &[FrameId]) -> Option<FrameId> {
        let frame = self.placed[id];
        let stray = &self.placed[frame.function];
        (stray.extent.is_none() && stray.kind != FunctionKind::Generated).then_some(())?;
        let mut callers = outer.iter().rev().map(|&outer| self.placed[outer].function);
        let function = callers.find(|&caller| {
            let caller = &self.placed[caller];
            caller.file == frame.file
                && caller
                    .extent
                    .as_ref()
                    .is_some_and(|lines| lines.contains(&frame.line))
        })?;
        Some(self.intern(Frame { function, ..frame }, false))
    }

    /// V8 gives a function the lines of those that it inlined. They get their frames back.
    fn inlined_without_a_frame(
        &mut self,
        recorded: &recorded::Frame,
        id: FrameId,
    ) -> Option<[FrameId; 2]> {
        let frame = self.placed[id];
        let host = &self.placed[frame.function];
        let text = self.found.texts.get(&recorded.file)?;
        (text.language?.inlining() == Inlining::WithoutFile).then_some(())?;
        let holder = text.holder(frame.line)?;
        let is_inside = |lines: &RangeInclusive<u32>| {
            holder.contains(*lines.start())
                && holder.contains(*lines.end())
                && lines.contains(&frame.line)
        };
        (host.file == frame.file
            && host.extent.is_some()
            && !host.extent.as_ref().is_some_and(is_inside))
        .then_some(())?;
        let module = self.found.run.function(recorded.function).module;
        let function = self.functions.holding(&holder, module, &mut self.placed);
        Some(
            [Frame { line: 0, ..frame }, Frame { function, ..frame }]
                .map(|frame| self.intern(frame, false)),
        )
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
            (known.rivals().alone_in_a_file()).find(|index| path(index) == caller)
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
            definition.is_some_and(|definition| moved::is_of_another_file(definition, at.line));
        let has_line = file != FileId::default() && !is_foreign && !self.has_only_first_lines;
        let frame = Frame {
            function,
            file,
            line: if has_line { at.line } else { 0 },
            module: self.functions.module(declared.module, &mut self.placed),
        };
        let id = self.placed.frames.intern(frame);
        if id.index() == self.on_signature.len() {
            let is_own_file = self.placed.about.native && file == self.placed[function].file;
            let is_on_it = |definition| is_own_file && is_signature(definition, frame.line);
            self.on_signature.push(definition.is_some_and(is_on_it));
        }
        id
    }

    fn intern(&mut self, frame: Frame, on_signature: bool) -> FrameId {
        let id = self.placed.frames.intern(frame);
        self.on_signature
            .resize(self.placed.frames.count(), on_signature);
        id
    }
}

/// Whether a line is in a function's signature, and has no room for a call of that function.
fn is_signature(at: &DefinitionRef, line: u32) -> bool {
    let definition = at.get();
    let mentions = || {
        let mut code = lines(&at.file.content()[definition.bytes.clone()]);
        let code = code
            .nth((line - definition.lines.start()) as usize)
            .unwrap_or("");
        identifiers(code)
            .filter(|&(_, word)| word == definition.name)
            .count()
    };
    definition.kind.is_function()
        && (*definition.lines.start()..=definition.body_line).contains(&line)
        && line < *definition.lines.end()
        && mentions() <= usize::from(line == definition.line)
}
