//! Applies a request to a run: the one rule each for the baseline, the metric and the filters.
//!
//! Opening never fails. What cannot be followed is left out, and becomes a diagnostic: an error if
//! the request asked for it, or a warning if only a setting did. A command fails on an error. An
//! editor refuses a new choice that gives one, and shows the rest of an old choice that does.

use std::sync::Arc;

use anyhow::Result;

use super::comparison::Comparable;
use super::config::{Role, WorkspaceConfig};
use super::placed_run::PlacedRun;
use super::request::{BaselineRequest, Request, RunSource};
use super::scaling::scale;
use super::snapshot::{Baseline, Snapshot};
use super::sources::Engine;
use crate::analysis::{Narrowing, Selection, baseline_selection, find_metric, select, with_idle};
use crate::model::waits::WALL;
use crate::model::{Code, Diagnostic, Placed, Severity};

impl Engine {
    pub fn open(&mut self, run: &PlacedRun, request: &Request) -> Snapshot {
        let (mut baseline, mut leading) = (self.baseline(run, request), Vec::new());
        leading.extend(run.info.caveats());
        if let Ok(Some(standing)) = &baseline
            && let Some(note) = outgrown(standing, run, request)
        {
            leading.push(note);
            baseline = Ok(self.unasked_baseline(run, request));
        }
        let mut snapshot = self.open_against(run, baseline, request);
        snapshot.diagnostics.splice(..0, leading);
        let store = &self.loader.store;
        snapshot.run_name = store.name_of(&run.info.id);
        if let Some(baseline) = &mut snapshot.baseline {
            let base = run
                .info
                .against()
                .filter(|it| it.run == baseline.run.info.id);
            baseline.title = store
                .name_of(&baseline.run.info.id)
                .or(base.map(|it| it.name.clone()))
                .or(baseline.title.take());
        }
        snapshot
    }

    fn open_against(
        &mut self,
        run: &PlacedRun,
        baseline: Result<Option<Baseline>, Diagnostic>,
        request: &Request,
    ) -> Snapshot {
        let run = self.loader.with_libraries(run, &request.opened);
        let compared = baseline.and_then(|baseline| {
            let Some(baseline) = baseline else {
                return Ok(None);
            };
            let old = self.loader.with_libraries(&baseline.run, &request.opened);
            let snapshot = compare(&run, &old, baseline, request, self.config());
            snapshot
                .map(Some)
                .map_err(|error| Code::BadBaseline.error(error))
        });
        let problem = match compared {
            Ok(Some(snapshot)) => return snapshot,
            Ok(None) => None,
            Err(problem) => Some(problem),
        };
        let (mut snapshot, _) = narrow(&run, &run.placed, None, request, self.config());
        snapshot.diagnostics.extend(problem);
        snapshot
    }

    fn unasked_baseline(&mut self, run: &PlacedRun, request: &Request) -> Option<Baseline> {
        run.info.recorded_by.as_ref()?;
        let previous = self.previous(run, request.baseline_revision.as_deref());
        previous.ok().map(Baseline::previous)
    }

    /// The run that `profhint compare` timed this one against.
    fn base_of(&mut self, run: &PlacedRun) -> Option<Baseline> {
        let against = run.info.against()?;
        let (source, role) = (
            RunSource::Stored(against.run.clone()),
            Role::Baseline { revision: None },
        );
        Some(Baseline {
            name: against.name.clone(),
            ..Baseline::previous(self.load_as(&source, role).ok()?)
        })
    }

    fn baseline(
        &mut self,
        run: &PlacedRun,
        request: &Request,
    ) -> Result<Option<Baseline>, Diagnostic> {
        let is_configured = self.config().settings.baseline.is_some();
        let revision = request.baseline_revision.as_deref();
        let is_unasked = matches!(request.baseline, BaselineRequest::ConfiguredOrPrevious);
        let base = is_unasked.then(|| self.base_of(run)).flatten();
        let (source, severity) = match &request.baseline {
            BaselineRequest::None => return Ok(None),
            BaselineRequest::ConfiguredOrPrevious if base.is_some() => return Ok(base),
            BaselineRequest::Loaded(old) => return Ok(Some(Baseline::named(&old.name, old))),
            BaselineRequest::ConfiguredOrPrevious if !is_configured => {
                return Ok(self.unasked_baseline(run, request));
            }
            BaselineRequest::Of(source) => (Some(source.clone()), Severity::Error),
            _ => (self.config().baseline(), Severity::Warning),
        };
        let Some(source) = source else {
            return Ok(None);
        };
        if source == RunSource::Previous {
            let previous = self.previous(run, revision);
            let previous = previous.map_err(|lack| Diagnostic { severity, ..lack })?;
            return Ok(Some(Baseline::previous(previous)));
        }
        let old = self.load_as(&source, Role::Baseline { revision });
        let old = old.map_err(|error| Code::BadBaseline.error(error.context("baseline")))?;
        Ok(Some(match source {
            RunSource::Stored(word) => Baseline::named(&format!("@{word}"), &old),
            _ => Baseline::named(&old.name, &old),
        }))
    }
}

/// Why a baseline that was chosen or set for other runs is not applied to this one. Only an editor
/// has such a *standing* baseline: a command is asked anew each time.
fn outgrown(baseline: &Baseline, run: &PlacedRun, request: &Request) -> Option<Diagnostic> {
    let difference = run.info.difference(&baseline.run.info)?;
    let is_outgrown = match (&request.baseline_chosen_for, &request.baseline) {
        (Some(first), _) => first.id != run.info.id && run.info.difference(first).is_some(),
        (None, BaselineRequest::ConfiguredOrPrevious | BaselineRequest::Loaded(_)) => {
            run.info.recorded_by.is_some()
        }
        (None, _) => false,
    };
    let message = format!(
        "the baseline {} is not used here: it {difference}",
        baseline.title.as_ref().unwrap_or(&baseline.name)
    );
    is_outgrown.then(|| (Code::UnlikeRuns.note(message)).remedy("choose it to compare anyway"))
}

/// `old` is the baseline's run as it is to be compared. Fails if it lacks the metric or a label.
fn compare(
    run: &PlacedRun,
    old: &PlacedRun,
    baseline: Baseline,
    request: &Request,
    config: &WorkspaceConfig,
) -> Result<Snapshot> {
    let mut sides = Comparable::new(run, old);
    let caveat = scale(&mut sides, run, old);
    if let Some(against) = run.info.against().filter(|it| it.run == old.info.id) {
        Arc::make_mut(&mut sides.baseline).timed = against.timed;
    }
    let by_cpu = by_cpu_time(run, old, request, config);
    let request = by_cpu.as_ref().unwrap_or(request);
    let (mut snapshot, narrowed) =
        narrow(run, &sides.current, Some(&sides.baseline), request, config);
    snapshot.diagnostics.extend(by_cpu.map(|_| {
        Code::UnlikeRuns.note("the baseline has CPU time only, so both runs are compared by that")
    }));
    let placed = narrowed.unwrap_or(sides.baseline);
    baseline_selection(snapshot.metric(), &snapshot.selection, &placed)?;
    let flaws = old
        .placed
        .about
        .diagnostics
        .iter()
        .filter(|flaw| flaw.is_problem());
    let flaws = flaws.filter(|flaw| !run.placed.about.diagnostics.contains(flaw));
    let flaws = flaws.map(|flaw| Diagnostic {
        message: format!("in the baseline, {}", flaw.message),
        ..flaw.clone()
    });
    snapshot
        .diagnostics
        .extend(flaws.chain(sides.warning).chain(caveat));
    if !old.placed.has_any_cost() {
        snapshot
            .diagnostics
            .push(Code::NoCost.warning(format!("the baseline {} has no cost", old.name)));
    }
    snapshot.baseline = Some(Baseline { placed, ..baseline });
    Ok(snapshot)
}

/// The request for the metric that both runs have, if the profile would open on `wall` and the
/// baseline knows nothing of waits.
fn by_cpu_time(
    run: &PlacedRun,
    old: &PlacedRun,
    request: &Request,
    config: &WorkspaceConfig,
) -> Option<Request> {
    let is_unasked = request.metric.is_none() && config.settings.metric.is_none();
    let lacks_waits = run.info.metric == WALL && old.placed.about.column(WALL).is_none();
    let has = |run: &PlacedRun, name: &&str| find_metric(&run.placed.about, name).is_ok();
    let names = [&*old.info.metric, "cpu"]
        .into_iter()
        .filter(|_| is_unasked && lacks_waits);
    let shared = names
        .into_iter()
        .find(|name| has(run, name) && has(old, name))?;
    Some(Request {
        metric: Some(shared.to_owned()),
        ..request.clone()
    })
}

/// A snapshot of `whole`, which is a placing of `run`, and the baseline narrowed alike.
fn narrow(
    run: &PlacedRun,
    whole: &Arc<Placed>,
    baseline: Option<&Arc<Placed>>,
    request: &Request,
    config: &WorkspaceConfig,
) -> (Snapshot, Option<Arc<Placed>>) {
    let mut diagnostics = Vec::new();
    let widen = |side: &Arc<Placed>| {
        request
            .shows_idle
            .then(|| with_idle(side))
            .flatten()
            .unwrap_or(side.clone())
    };
    let (whole, widened) = (widen(whole), baseline.map(widen));
    let baseline = widened.as_ref();
    let (whole, selection) = choose_samples(&whole, request, config, &mut diagnostics);
    let apply = |narrowing: &Narrowing| narrowing.apply(&whole, selection.metric, baseline);
    let sides = apply(&request.narrowing).or_else(|error| {
        diagnostics.push(Code::BadFilter.error(error));
        apply(&Narrowing::default())
    });
    let (placed, baseline) = sides.unwrap_or_else(|_| (whole.clone(), None));
    let snapshot = Snapshot {
        config: config.clone(),
        recorded_at: run.run.provenance.recorded_at,
        run: run.clone(),
        run_name: None,
        is_live: false,
        placed,
        unnarrowed: whole,
        selection,
        narrowing: request.narrowing.clone(),
        baseline: None,
        diagnostics,
        trend: Arc::default(),
        derived: Arc::default(),
    };
    (snapshot, baseline)
}

/// The metric is the request's, else that of the settings, else the profile's own. The profile
/// gains it as a column if it is a sum of others.
fn choose_samples(
    placed: &Arc<Placed>,
    request: &Request,
    config: &WorkspaceConfig,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Arc<Placed>, Selection) {
    let of_labels = Selection::new(placed, None, request.labels.clone()).or_else(|error| {
        diagnostics.push(Code::BadLabel.error(error));
        Selection::new(placed, None, Vec::new())
    });
    let of_labels = of_labels.unwrap_or_default();
    // The setting is meant for the project's usual profile, not for every one.
    let wishes = [
        (&request.metric, Severity::Error),
        (&config.settings.metric, Severity::Warning),
    ];
    for (metric, severity) in wishes.into_iter().filter(|(metric, _)| metric.is_some()) {
        match select(placed, metric.as_deref(), of_labels.filter.clone()) {
            Ok(selected) => return selected,
            Err(error) => diagnostics.push(Code::BadMetric.with(severity, error)),
        }
    }
    (placed.clone(), of_labels)
}
