//! Turns what the profiler saw of each side into a run of the user's workspace.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::analysis::Estimate;
use crate::copies::{BASE, Copies, NEW, Relocation};
use crate::engine::config::{Role, WorkspaceConfig};
use crate::engine::load::{LoadOptions, Recording};
use crate::engine::placed_run::PlacedRun;
use crate::engine::request::{BaselineRequest, Request};
use crate::engine::snapshot::Snapshot;
use crate::engine::sources::Engine;
use crate::model::{Clock, Code, DebugInfo, Names, Run, Timed};
use crate::record::{Plan, Session, Tell};
use crate::source::Effort;
use crate::store::{Against, Store};

const ROLE: Role = Role::Baseline { revision: None };

/// The profiled repeats of one side, and how to place them on its copy.
pub struct Side<'a> {
    pub session: Session<'a>,
    options: LoadOptions,
}

pub type Sides<'a> = [Side<'a>; 2];

impl Side<'_> {
    /// With `elapsed`, each repeat is scaled to so many nanoseconds.
    pub fn place(&mut self, elapsed: Option<i64>) -> Result<PlacedRun> {
        let capture = self.session.capture_as(elapsed)?;
        Ok(Recording::of_capture(capture, self.options.clone()).place(Effort::Full))
    }
}

/// Opens the two sides in the user's workspace, and stores them there.
pub struct Keeper<'a> {
    engine: Engine,
    pub copies: &'a Copies,
    /// Its name.
    pub base: &'a str,
    pub tell: Tell,
}

impl<'a> Keeper<'a> {
    /// `root` is the user's workspace.
    pub fn new(root: &Path, copies: &'a Copies, base: &'a str, tell: Tell) -> Self {
        Self {
            engine: Engine::new(WorkspaceConfig::for_recording(root), Box::new(|_, _| {})),
            copies,
            base,
            tell,
        }
    }

    pub fn sides(&self, plans: &'a [Plan], roots: &'a [PathBuf]) -> Result<Sides<'a>> {
        let [new, base] = [NEW, BASE].map(|side| {
            let config = WorkspaceConfig {
                root: roots[side].clone(),
                ..self.engine.config().clone()
            };
            let mut options = config.load_options(&[], ROLE);
            let reading = Recording::reading_for_capture(&mut options);
            let session = Session::new(&plans[side], &roots[side], reading, self.tell)?;
            anyhow::Ok(Side { session, options })
        });
        Ok([new?, base?])
    }

    /// The new side against the base, as far as they are known. `clocks` are those with no profiler.
    ///
    /// A profiled run is as much at the mercy of the machine as any. So only its shares are taken from
    /// it: each is scaled until the sides differ by what the timed rounds have shown.
    pub fn open(
        &mut self,
        sides: &mut Sides,
        clocks: Option<[Clock; 2]>,
        estimate: Option<Estimate>,
    ) -> Result<Snapshot> {
        let profiled = sides[BASE].session.typical_elapsed();
        let timed = clocks.map(|[now, before]| Timed {
            now: now.net(),
            before: before.net(),
            has_changed: estimate.is_some_and(|it| it.is_change()),
        });
        let mut place = |side: usize, against: Option<Against>| {
            let elapsed = clocks.map(|both| profiled + both[side].net() - both[BASE].net());
            let own = sides[side].place(elapsed)?;
            let (mut info, run) = (own.info, moved(&own.run, &self.copies.outwards(side)));
            if let Some(by) = &mut info.recorded_by {
                by.against = against;
            }
            let options = self.engine.loader.options(&[], ROLE);
            anyhow::Ok(Recording::of_run(info, run, options).place(Effort::Full))
        };
        let base = place(BASE, None)?;
        let against = Against {
            run: base.info.id.clone(),
            name: self.base.to_owned(),
            timed,
        };
        let new = place(NEW, Some(against))?;
        let request = Request {
            baseline: BaselineRequest::Loaded(Box::new(base)),
            ..Request::default()
        };
        Ok(self.engine.open(&new, &request))
    }

    /// As `open`, and stores both runs.
    pub fn keep(
        &mut self,
        sides: &mut Sides,
        clocks: Option<[Clock; 2]>,
        estimate: Option<Estimate>,
    ) -> Option<Snapshot> {
        let tell = self.tell;
        let snapshot = self.open(sides, clocks, estimate);
        let no_lines =
            |error: anyhow::Error| tell(&Code::NoCost.warning(error.context("there are no lines")));
        let snapshot = snapshot.map_err(no_lines).ok()?;
        let store = Store::of(&snapshot.config.root);
        // An editor shows the newest run, and must then find its base.
        for run in Vec::from_iter(snapshot.runs()).into_iter().rev() {
            match store.write(&run.info, &run.run) {
                Ok(losses) => losses.iter().for_each(tell),
                Err(error) => {
                    tell(&Code::NotStored.warning(error.context("the runs are not kept")))
                }
            }
        }
        Some(snapshot)
    }
}

/// A run of a copy, as if it had been made in the user's folder.
fn moved(own: &Run, outwards: &Relocation) -> Run {
    let mut run = own.clone();
    run.names = Names::default();
    for name in own.names.keys() {
        // Each name keeps its id, so two must not become one. A linked package may have both.
        let moved = Some(outwards.text(name)).filter(|it| own.names.find(it.as_str()).is_none());
        run.names.intern(moved.map_or(name.clone(), Into::into));
    }
    for (_, outcome) in &mut run.modules {
        if let DebugInfo::Read(binary) | DebugInfo::Unrelated(binary) = outcome {
            *binary = outwards.path(binary);
        }
    }
    (run.scripts.iter_mut()).for_each(|(script, _)| *script = outwards.path(script));
    let dates = own.provenance.built_at.iter();
    run.provenance.built_at = dates
        .map(|(path, &date)| (outwards.text(path), date))
        .collect();
    run.provenance.witnessed = None;
    run
}
