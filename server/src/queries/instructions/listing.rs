//! Finds the machine code that a question is about, and puts costs and places on it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{AddressCosts, Figures, Narrowing, share};
use crate::model::paths::{base_name, normalise};
use crate::model::recorded::{Frame, FunctionId};
use crate::model::{FileId, Id, Placed, Run};
use crate::queries::names::find_named;
use crate::queries::query::Query;
use crate::symbols::{Disassembled, Inlined};

/// Which code is wanted.
pub enum Subject<'a> {
    /// Each function that has code of this line of the file that is asked about.
    Line(u32),
    /// Each that has code of the definition around it.
    Around(u32),
    Function(&'a str),
    /// Each that has this percentage of the self cost, and code of the workspace.
    Hot(f64),
}

/// One level of an inline chain.
#[derive(PartialEq)]
pub struct Level {
    pub recorded: Inlined,
    /// `None` outside the workspace.
    pub file: Option<FileId>,
}

pub struct Instruction {
    pub address: u64,
    pub text: String,
    /// The index of the one that it jumps to.
    pub target: Option<usize>,
    pub figures: Figures,
    /// It ran, and is of the subject.
    pub is_asked: bool,
    /// Innermost first.
    pub chain: Vec<Level>,
}

pub struct ListedFunction {
    pub name: String,
    pub module: String,
    pub instructions: Vec<Instruction>,
}

pub struct Listing {
    /// First the one with most of what was asked for.
    pub functions: Vec<ListedFunction>,
    pub basis: i64,
    /// The metric, and the filters that it follows.
    pub title: String,
    /// The profiled lines that were asked for.
    pub lines: Option<(FileId, RangeInclusive<u32>)>,
}

/// Where a subject's code is.
#[derive(Default)]
struct Wanted {
    frames: FxHashSet<Frame>,
    /// The recorded functions that hold those, with their self and total there.
    hosts: FxHashMap<FunctionId, (i64, i64)>,
    lines: Option<(FileId, RangeInclusive<u32>)>,
}

/// Which workspace file each path of the binary is.
struct Sources(FxHashMap<String, FileId>);

impl Sources {
    fn of(placed: &Placed) -> Self {
        let spellings = placed.files.iter().enumerate().flat_map(|(index, file)| {
            let all = file.source.iter().flat_map(|source| {
                let recorded = source.recorded_as.iter().map(|(path, _)| normalise(path));
                recorded.chain([normalise(&source.path.to_string_lossy())])
            });
            all.map(move |path| (path, FileId::new(index)))
        });
        Self(spellings.collect())
    }

    fn get(&self, recorded: &str) -> Option<FileId> {
        self.0.get(&normalise(recorded)).copied()
    }
}

impl Query {
    /// This reads the binary, and takes a pass over the whole profile.
    pub fn instructions(&self, subject: &Subject) -> Result<Listing> {
        let placed_run = &self.snapshot.run;
        let view = &self.view;
        let run = &*placed_run.run;
        // Hiding frames changes no instruction's cost, and a call graph has no samples to filter.
        let narrowing = match view.placed.narrowing.is_empty() || !run.sites().is_empty() {
            true => Narrowing::default(),
            false => Narrowing {
                hide: Vec::new(),
                ..self.snapshot.narrowing.clone()
            },
        };
        let metric = &view.metric().name;
        let costs =
            AddressCosts::new(run, &placed_run.placed, metric, &view.selection, &narrowing)?;
        if costs.by_frame.is_empty() {
            let remedy = run.about().remedies.addresses.as_deref();
            bail!(
                "this profile ({}) has no addresses of instructions; {}",
                run.about().format,
                remedy.unwrap_or("perf, samply and callgrind record them for machine code")
            );
        }
        let sources = Sources::of(&view.placed);
        let Wanted {
            frames: asked,
            hosts,
            lines,
        } = self.wanted(run, subject, &costs, &sources)?;
        let mut functions = Vec::new();
        let mut refusal = None;
        for module in BTreeSet::from_iter(hosts.keys().map(|&host| run.function(host).module)) {
            match placed_run.disassemble(module, &|frame| hosts.contains_key(&frame.function)) {
                Ok(found) => functions.extend(found.into_iter().map(|code| {
                    let frames = code.instructions.iter().flat_map(|at| &at.frames);
                    let rank = frames
                        .filter_map(|frame| hosts.get(&frame.function))
                        .max()
                        .copied();
                    (
                        rank,
                        function(code, &run.names[module], &asked, &costs, &sources),
                    )
                })),
                Err(error) => refusal = Some(error),
            }
        }
        if let Some(error) = refusal.filter(|_| functions.is_empty()) {
            return Err(error);
        }
        functions.sort_by_key(|&(rank, _)| Reverse(rank));
        let labels =
            (view.selection.filter.iter()).map(|(label, value)| format!("{label} {value}"));
        let mut title = Vec::from_iter([metric.clone()].into_iter().chain(labels));
        title.extend(narrowing.each().into_iter().map(|(words, _)| words));
        title.extend(
            view.placed
                .is_apportioned
                .then(|| "unfiltered, as this is a call graph".to_owned()),
        );
        Ok(Listing {
            functions: functions
                .into_iter()
                .map(|(_, function)| function)
                .collect(),
            basis: costs.basis,
            title: title.join(", "),
            lines,
        })
    }

    fn wanted(
        &self,
        run: &Run,
        subject: &Subject,
        costs: &AddressCosts,
        sources: &Sources,
    ) -> Result<Wanted> {
        let files = FxHashSet::from_iter(
            costs
                .by_frame
                .keys()
                .flat_map(|at| costs.chain(run, at))
                .map(|at| at.file),
        );
        let files: FxHashMap<_, _> = (files.into_iter())
            .filter_map(|name| Some((name, sources.get(&run.names[name])?)))
            .collect();
        let holding = |is_meant: &dyn Fn(&Frame) -> bool| {
            let mut wanted = Wanted::default();
            for (frame, figures) in &costs.by_frame {
                if costs.chain(run, frame).any(is_meant) {
                    let (own, total) = wanted.hosts.entry(frame.function).or_default();
                    *own = own.saturating_add(figures.self_cost);
                    *total = total.saturating_add(figures.total);
                    wanted.frames.insert(*frame);
                }
            }
            wanted
        };
        let filters = match self.view.placed.narrowing.join(", ") {
            none if none.is_empty() => none,
            filters => format!(" with {filters}"),
        };
        match *subject {
            Subject::Hot(least) => {
                let mut wanted = holding(&|frame| files.contains_key(&frame.file));
                (wanted.hosts).retain(|_, (own, _)| share(*own, costs.basis) >= least);
                Ok(wanted)
            }
            Subject::Function(name) => {
                let named = find_named(run.functions.iter().map(|at| &*run.names[at.name]), name);
                let wanted = holding(&|frame| named.get(frame.function.index()) == Some(&true));
                ensure!(
                    !wanted.hosts.is_empty(),
                    "the profile has no function `{name}`; `profhint table` lists them"
                );
                Ok(wanted)
            }
            Subject::Line(line) | Subject::Around(line) => {
                let no_cost =
                    || format!("the profile has no cost in the function at this line{filters}");
                let (file, around) = self.extent_at(line).with_context(no_cost)?;
                let profiled = self
                    .open()
                    .and_then(|open| open.current.lines.profiled(line));
                let exact = profiled.filter(|_| matches!(subject, Subject::Line(_)));
                let choices = exact
                    .map(|(line, _)| line..=line)
                    .into_iter()
                    .chain([around]);
                let mut found = choices.map(|lines| Wanted {
                    lines: Some((file, lines.clone())),
                    ..holding(&|at| files.get(&at.file) == Some(&file) && lines.contains(&at.line))
                });
                let found = found.find(|wanted| !wanted.hosts.is_empty());
                found.with_context(|| self.why_no_addresses().unwrap_or_else(no_cost))
            }
        }
    }

    /// The profiled lines of the definition around a current line, or else that line alone.
    fn extent_at(&self, line: u32) -> Option<(FileId, RangeInclusive<u32>)> {
        let file = self.view.placed.file_at(self.path()?)?;
        let (placed, function) = self.view.costliest_variant(self.function_at(line)?);
        let alone = self
            .open()?
            .current
            .lines
            .profiled(line)
            .map(|(line, _)| line..=line);
        let extent = placed[function]
            .extent
            .clone()
            .filter(|_| placed[function].file == file);
        Some((file, extent.or(alone)?))
    }

    fn why_no_addresses(&self) -> Option<String> {
        let mut modules = self.view.placed.modules.iter();
        let problem = modules.find_map(|(module, outcome)| outcome.problem(base_name(module)))?;
        Some(problem.to_string())
    }
}

fn function(
    code: Disassembled,
    module: &str,
    asked: &FxHashSet<Frame>,
    costs: &AddressCosts,
    sources: &Sources,
) -> ListedFunction {
    let instruction = |at: crate::symbols::Instruction| {
        let mut figures = Figures::default();
        for part in at
            .frames
            .iter()
            .filter_map(|frame| costs.by_frame.get(frame))
        {
            figures.self_cost += part.self_cost;
            figures.total = figures.total.saturating_add(part.total).min(costs.basis);
            figures.estimated |= part.estimated;
        }
        let level = |recorded: Inlined| Level {
            file: sources.get(&recorded.file),
            recorded,
        };
        let chain = at.chain.into_iter().map(level).collect();
        Instruction {
            address: at.address,
            text: at.text,
            target: at.target,
            figures,
            is_asked: at.frames.iter().any(|frame| asked.contains(frame)),
            chain,
        }
    };
    ListedFunction {
        name: code.name,
        module: base_name(module).to_owned(),
        instructions: code.instructions.into_iter().map(instruction).collect(),
    }
}
