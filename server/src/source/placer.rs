//! Builds the placed profile, turning each recorded frame, in its caller's context, into placed ones.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::homes::{Evidence, Home};
use super::moved::{has_moved, is_of_another_script, starts_too_early};
use super::paths::Place;
use super::recorded::normalise;
use super::resolve::{Expansions, expand};
use super::{
    File, FileId, Files, Frame, FrameId, Function, FunctionId, Options, Placed, Source, Texts, Unplaced, lines,
};
use crate::profile::symbol::{Symbol, demangle};
use crate::profile::{self as recorded, Call, Id, Interner, Name, Profile, Sample, Site, StackId, Table};

pub struct Placer<'a> {
    profile: &'a Profile,
    places: &'a FxHashMap<Name, Place>,
    evidence: &'a [Evidence],
    expansions: &'a Expansions,
    workspace: &'a Files,
    texts: &'a mut Texts,
    options: &'a Options,
    placed: Placed,
    files: FxHashMap<Name, FileId>,
    /// By real path where mapped, else by normalised spelling.
    files_by_path: FxHashMap<PathBuf, FileId>,
    modules: FxHashMap<Name, Name>,
    /// By recorded function and the index of its home.
    functions: FxHashMap<(recorded::FunctionId, Option<usize>), FunctionId>,
    identities: Interner<FunctionId, (Name, FileId, Name, u32)>,
    /// The functions whose recorded lines are to be held against their definitions.
    to_check: Vec<(FunctionId, recorded::FunctionId, usize)>,
}

impl<'a> Placer<'a> {
    pub fn new(
        profile: &'a Profile,
        places: &'a FxHashMap<Name, Place>,
        evidence: &'a [Evidence],
        expansions: &'a Expansions,
        workspace: &'a Files,
        texts: &'a mut Texts,
        options: &'a Options,
    ) -> Self {
        let width = profile.about.metrics.len();
        let mut placed = Placed {
            about: profile.about.clone(),
            files: vec![File::default()],
            functions: vec![Function::default()],
            frames: Interner::starting_with(Frame::default()),
            samples: Table::new(width),
            sites: Table::new(width),
            calls: Table::new(width),
            ..Placed::default()
        };
        placed.names.name("");
        Self {
            profile,
            places,
            evidence,
            expansions,
            workspace,
            texts,
            options,
            placed,
            files: [(Name::UNKNOWN, FileId::default())].into_iter().collect(),
            files_by_path: FxHashMap::default(),
            modules: FxHashMap::default(),
            functions: FxHashMap::default(),
            identities: Interner::starting_with(Default::default()),
            to_check: Vec::new(),
        }
    }

    pub fn place(mut self) -> Placed {
        // Growing a hash table costs more than filling it. A line has about three instructions.
        let (profile, lines) = (self.profile, self.profile.sites.count() / 3);
        self.placed.frames.reserve(profile.frames.count().min(profile.functions.count()) + lines);
        self.placed.stacks.reserve(profile.stacks.count() / 2 + lines);
        self.placed.sites.reserve(lines);
        self.place_stacks();
        self.place_graph();
        self.check_for_moves();
        let placed = &mut self.placed;
        let has_line = |stack| placed.stacks.split(stack).is_some_and(|(_, frame)| placed[frame].line > 0);
        placed.has_call_sites = placed.stacks.iter().any(|(_, parent, _)| has_line(parent))
            || placed.calls.rows().any(|row| has_line(row.key.site.at));
        self.placed
    }

    fn place_stacks(&mut self) {
        let profile = self.profile;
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
            let chain = expand(&profile.frames[id], self.expansions);
            for recorded in chain {
                let frame = self.frame(recorded, context);
                let is_contested = self.evidence[recorded.function.index()].homes.len() > 1;
                let file = self.placed[self.placed[frame].function].file;
                // Past a caller that could not be placed, the one before it says nothing.
                let file = (self.placed.source(file).is_some() || is_contested).then_some(file);
                (stack, context) = (self.placed.stacks.push(stack, frame), file.unwrap_or(context));
                simple[id.index()] = (chain.len() == 1 && !is_contested).then_some((frame, file));
            }
            stacks.push((stack, context));
        }
        for row in profile.samples.rows() {
            let stack = match stacks[row.key.stack.index()].0 {
                StackId::EMPTY => self.placed.stacks.push(StackId::EMPTY, FrameId::default()),
                stack => stack,
            };
            self.placed.samples.add(Sample { stack, ..*row.key }, row.count, row.values);
        }
    }

    fn place_graph(&mut self) {
        let profile = self.profile;
        let mut last = None;
        let mut place_site = |placer: &mut Self, site: &Site<recorded::Frame>| {
            // Neighbouring instructions are mostly on one line.
            let line = recorded::Frame { address: 0, ..site.at };
            let at = last
                .filter(|&(known, _)| known == line && placer.expansions.is_empty())
                .map(|(_, stack)| stack)
                .unwrap_or_else(|| {
                    expand(&site.at, placer.expansions).iter().fold(StackId::EMPTY, |stack, frame| {
                        let frame = placer.frame(frame, FileId::default());
                        placer.placed.stacks.push(stack, frame)
                    })
                });
            last = Some((line, at));
            Site { at, nested: site.nested, labels: site.labels }
        };
        for row in profile.sites.rows() {
            let site = place_site(self, row.key);
            self.placed.sites.add(site, row.count, row.values);
        }
        for row in profile.calls.rows() {
            let site = place_site(self, &row.key.site);
            let callee =
                self.frame(&recorded::Frame { function: row.key.callee, ..Default::default() }, FileId::default());
            self.placed.calls.add(Call { site, callee, callee_nested: row.key.callee_nested }, row.count, row.values);
        }
    }

    /// Which of its function's definitions a frame is in.
    fn choose_home(&self, frame: &recorded::Frame, caller: FileId) -> Option<usize> {
        let homes = &self.evidence[frame.function.index()].homes;
        let sole = |fits: &dyn Fn(&Home) -> bool| {
            let mut fitting = homes.iter().enumerate().filter(|(_, home)| fits(home));
            fitting.next().filter(|_| fitting.next().is_none()).map(|(index, _)| index)
        };
        let is_in_callers_file =
            |home: &Home| self.placed.source(caller).is_some_and(|source| source.path() == home.text.path);
        let is_stack = self.profile.sites.is_empty();
        sole(&|_| true)
            .or_else(|| sole(&|home| is_stack && home.definition().lines.contains(&frame.line)))
            .or_else(|| sole(&is_in_callers_file))
    }

    fn frame(&mut self, frame: &recorded::Frame, caller: FileId) -> FrameId {
        let declared = self.profile.functions[frame.function];
        let home = self.choose_home(frame, caller);
        let function = match self.functions.get(&(frame.function, home)) {
            Some(&function) => function,
            None => self.function(frame.function, home),
        };
        let is_unsettled = || {
            frame.file == declared.file
                && home.is_some()
                && matches!(self.places.get(&frame.file), Some(Place::Ambiguous(_)))
        };
        let follows_function = frame.file == Name::UNKNOWN && (frame.line == 0 || home.is_some()) || is_unsettled();
        let file = if follows_function { self.placed[function].file } else { self.file(frame.file) };
        let home = home.map(|index| &self.evidence[frame.function.index()].homes[index]);
        let is_foreign = home.is_some_and(|home| is_of_another_script(home.definition(), frame.line, &home.text));
        let line = if file == FileId::default() || is_foreign { 0 } else { frame.line };
        let module = self.module(declared.module);
        self.placed.frames.intern(Frame { function, file, line, module })
    }

    fn module(&mut self, module: Name) -> Name {
        *self.modules.entry(module).or_insert_with(|| self.placed.names.name(&self.profile.names[module]))
    }

    fn function(&mut self, id: recorded::FunctionId, home: Option<usize>) -> FunctionId {
        let (declared, evidence) = (self.profile.functions[id], &self.evidence[id.index()]);
        let name = demangle(&self.profile.names[declared.name]);
        let entry = self.profile.entries.get(&id).copied().unwrap_or(declared.line);
        let mut function = Function {
            name: self.placed.names.name(&name),
            module: self.module(declared.module),
            line: entry,
            entry,
            ..Function::default()
        };
        if let Some(home) = home.map(|index| &evidence.homes[index]) {
            let definition = home.definition();
            (function.file, function.line, function.extent) =
                (self.mapped_file(&home.text.path), definition.line, Some(definition.lines.clone()));
        } else if !name.is_empty() {
            let has_no_name_in_source =
                |file: &Path| super::languages::Language::of(file).is_none() || Symbol::parse(&name).base.is_empty();
            // A named function's lines in a file that does not define it are inlined ones.
            let is_host_unknown = matches!(self.places.get(&evidence.some_file), Some(Place::Mapped(path)) if !has_no_name_in_source(path));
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
        self.to_check.extend(home.map(|home| (placed, id, home)));
        self.functions.insert((id, home), placed);
        placed
    }

    fn file(&mut self, name: Name) -> FileId {
        if let Some(&file) = self.files.get(&name) {
            return file;
        }
        let unplaced = match self.places.get(&name) {
            Some(Place::Mapped(path)) => Err(self.mapped_file(path)),
            Some(Place::Ambiguous(paths)) => {
                Ok(Unplaced::Ambiguous(paths.iter().map(|path| self.workspace.relative(path)).collect()))
            }
            Some(Place::Library) => Ok(Unplaced::Library),
            _ => Ok(Unplaced::Missing),
        };
        let spelling = &self.profile.names[name];
        // The prefix keeps an unplaced path apart from a real one that is spelled alike.
        let key = format!("unplaced:{}", normalise(spelling));
        let file = unplaced.map_or_else(
            |mapped| mapped,
            |why| self.add_file(key.into(), |_| File { name: spelling.to_string(), source: None, unplaced: Some(why) }),
        );
        self.files.insert(name, file);
        file
    }

    fn mapped_file(&mut self, path: &Path) -> FileId {
        self.add_file(path.to_owned(), |placer| {
            let name = placer.workspace.relative(path);
            let external = placer.options.external.is_match(&name) || super::recorded::is_library(&name);
            File {
                name,
                source: Some(Source { text: placer.texts.get(path, placer.workspace), external, shifted: false }),
                unplaced: None,
            }
        })
    }

    fn add_file(&mut self, key: PathBuf, make: impl FnOnce(&mut Self) -> File) -> FileId {
        self.files_by_path.get(&key).copied().unwrap_or_else(|| {
            let file = make(self);
            self.placed.files.push(file);
            *self.files_by_path.entry(key).or_insert(FileId::new(self.placed.files.len() - 1))
        })
    }

    fn check_for_moves(&mut self) {
        let (mut rows, mut suspects) = (FxHashMap::default(), Vec::new());
        for (function, id, home) in std::mem::take(&mut self.to_check) {
            let (evidence, declared) = (&self.evidence[id.index()], self.profile.functions[id]);
            let (home, file) = (&evidence.homes[home], self.placed[function].file);
            let is_here =
                |name: Name| matches!(self.places.get(&name), Some(Place::Mapped(path)) if *path == home.text.path);
            let is_another_homes = |line: u32| {
                evidence.homes.len() > 1
                    && !home.definition().lines.contains(&line)
                    && evidence.homes.iter().any(|other| other.definition().lines.contains(&line))
            };
            let own = evidence.lines.iter().filter(|&&(name, line)| {
                (is_here(name)
                    || name == declared.file
                        && evidence.homes.len() == 1
                        && !matches!(self.places.get(&name), Some(Place::Mapped(_))))
                    && !is_another_homes(line)
            });
            let own: Vec<_> = own.map(|&(_, line)| line).collect();
            let entry = if is_here(declared.file) {
                self.profile.entries.get(&id).copied().unwrap_or(declared.line)
            } else {
                0
            };
            let rows = rows.entry(file).or_insert_with(|| lines(&home.text.content).collect::<Vec<_>>());
            if has_moved(home.definition(), entry, &own, &home.text, rows) {
                self.placed.functions[function.index()].moved = true;
                self.placed.files[file.index()].source.iter_mut().for_each(|source| source.shifted = true);
            } else if starts_too_early(home.definition(), entry, &own, rows) {
                suspects.push(function);
            }
        }
        for function in suspects {
            let is_shifted = self.placed.source(self.placed[function].file).is_some_and(|source| source.shifted);
            self.placed.functions[function.index()].moved |= is_shifted;
        }
    }
}
