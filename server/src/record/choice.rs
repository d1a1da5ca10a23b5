//! Which profiler records a command. Some can be refused only when they try, so the choice may
//! still move on at the gate.

use std::collections::VecDeque;

use anyhow::{Result, bail, ensure};

use super::command_line::CommandLine;
use super::profilers::{Measure, PROFILERS, Profiler};
use super::runtime::Runtime;

/// A profiler, and those that can stand in for it.
#[derive(Clone)]
pub struct Choice {
    pub profiler: &'static dyn Profiler,
    rest: VecDeque<&'static dyn Profiler>,
    /// The command, as the profilers check it.
    line: CommandLine,
}

impl Choice {
    /// The first of `candidates` that seems to work, and why any before it do not.
    pub fn new(
        candidates: Vec<&'static dyn Profiler>,
        line: &CommandLine,
    ) -> Result<(Self, Option<String>)> {
        let mut choice = Self {
            profiler: candidates[0],
            rest: VecDeque::from_iter(candidates.into_iter().skip(1)),
            line: line.clone(),
        };
        let refusal = choice.profiler.check(line).err();
        let note = refusal.map(|why| choice.move_on(&why)).transpose()?;
        Ok((choice, note))
    }

    /// Takes the next that seems to work, and returns the words for that. If there is none, it
    /// fails with every remedy.
    pub fn move_on(&mut self, why: &anyhow::Error) -> Result<String> {
        let mut refusals = vec![format!("{why:#}")];
        while let Some(next) = self.rest.pop_front() {
            match next.check(&self.line) {
                Err(why) => refusals.push(format!("{why:#}")),
                Ok(()) => {
                    self.profiler = next;
                    let (name, drawback) = (next.name(), next.drawback());
                    let refusals = refusals.join(". Or: ");
                    return Ok(format!(
                        "{refusals}. Meanwhile {name} is used, which {drawback}"
                    ));
                }
            }
        }
        bail!(refusals.join(". Or: "))
    }

    /// One that can take a single process, while the chosen one has the others.
    pub fn stand_in(&self) -> Option<&'static dyn Profiler> {
        self.rest.iter().copied().find(|next| next.mixes())
    }
}

/// The profilers to try, best first, and what they take the command for.
pub fn candidates(
    runtime: Runtime,
    measure: Measure,
    with: Option<&str>,
) -> Result<(Runtime, Vec<&'static dyn Profiler>)> {
    let all = PROFILERS.iter().copied();
    if let Some(named) = all.clone().find(|known| Some(known.name()) == with) {
        ensure!(
            named.measures().contains(&measure) || measure == Measure::Time,
            "{} does not measure memory; leave out --with or --memory",
            named.name()
        );
        let is_suited = named.runtimes().contains(&runtime);
        let taken_for = if is_suited {
            runtime
        } else {
            named.runtimes()[0]
        };
        ensure!(
            is_suited || ![taken_for, runtime].contains(&Runtime::GoTest),
            "`go test` is recorded by pprof, which records nothing else; leave out --with"
        );
        return Ok((taken_for, vec![named]));
    }
    let suits = |profiler: &&dyn Profiler| {
        profiler.runtimes().contains(&runtime) && profiler.measures().contains(&measure)
    };
    let suited: Vec<_> = all.filter(suits).collect();
    ensure!(
        !suited.is_empty(),
        "--memory works for native programs, Cargo, `go test`, Python, Java, Node and PHP, but not for this"
    );
    Ok((runtime, suited))
}

/// As `candidates`, for a process that is running.
pub fn candidates_for_process(
    runtime: Runtime,
    measure: Measure,
    with: Option<&str>,
) -> Result<Vec<&'static dyn Profiler>> {
    let joining = PROFILERS.iter().copied().filter(|it| it.joins());
    let is_meant = |it: &&dyn Profiler| {
        with.map_or(it.runtimes().contains(&runtime), |name| it.name() == name)
    };
    let Some(profiler) = joining.clone().find(is_meant) else {
        let names = Vec::from_iter(joining.map(|it| it.name())).join(", ");
        let why = match with {
            Some(name) => format!("{name} cannot join a running process, as {names} can"),
            None => "a running process can be joined if it is native, Go, Python, Java or Node"
                .to_owned(),
        };
        bail!("{why}; have `profhint record --for 10s -- COMMAND` start it");
    };
    ensure!(
        profiler.measures().contains(&measure),
        "the memory of a running process can be recorded for Java and Node, and for Go with --url"
    );
    Ok(vec![profiler])
}
