//! How much of a profile reached the workspace, and what would place the rest.

use super::costs::Costs;
use super::figures::{Figures, share};
use crate::model::{
    Code, Diagnostic, File, FileId, Frame, FunctionId, Id, Placed, Source, Unplaced,
};

/// Below this percentage a remedy is not worth the user's time.
const NOTEWORTHY: f64 = 5.0;
/// The same for files that could not be placed, which one setting mends.
const MIN_LOST_SHARE: f64 = 1.0;

/// Where the self cost went, and advice for the user.
pub struct Coverage {
    /// The self cost of each file, by `FileId`.
    pub by_file: Vec<i64>,
    /// The same with the library code that a file calls, for the files that are placed.
    pub own_by_file: Vec<i64>,
    /// The self cost in workspace files, and that in files or functions that are ambiguous or
    /// missing.
    pub placed: i64,
    pub unplaced: i64,
    /// What placing has to advise, and then what the costs give reason to.
    pub advice: Vec<Diagnostic>,
}

impl Coverage {
    pub fn new(costs: &Costs) -> Self {
        let placed = costs.placed;
        let keys: Vec<_> = placed
            .frames
            .keys()
            .iter()
            .map(|frame| Some(frame.file.index()))
            .collect();
        let figures = costs.rollup(&keys, placed.files.len());
        let files = || placed.files.iter().zip(&figures);
        let self_cost = |(_, figures): (&File, &Figures)| figures.self_cost;
        // A bare name that no workspace file has is most often a library's header.
        let are_bare = placed.about.base_names && files().any(|(file, _)| file.source.is_some());
        let is_foreign =
            |file: &File| are_bare && matches!(file.unplaced, Some(Unplaced::Missing(_)));
        let lost = || files().filter(|(file, _)| is_lost(file) && !is_foreign(file));
        let lost_cost: i64 = lost().map(self_cost).sum();
        let contested = Contested::new(costs);
        let inlined = files()
            .skip(1)
            .filter(|(file, _)| file.source.is_none())
            .map(|(_, figures)| figures.own)
            .sum();
        let worst = lost()
            .max_by_key(|&file| self_cost(file))
            .map(|(file, _)| file);
        let advice = [
            on_lost_files(placed, worst, share(lost_cost, costs.basis)),
            contested.advice(costs),
            on_inlined_code(placed, share(inlined, costs.basis)),
            costs.broken.map(|share| on_broken_stacks(placed, share)),
            (!placed.inclusive).then(|| {
                Code::FlatProfile
                    .advice("the profile is flat, so it has self costs only")
                    .remedy(&placed.about.remedies.calls)
            }),
            on_moved_functions(placed),
            on_changed_files(placed),
        ];
        let own = |(file, figures): (&File, &Figures)| match file.source {
            Some(_) => figures.blame(),
            None => 0,
        };
        Self {
            own_by_file: files().map(own).collect(),
            by_file: files().map(self_cost).collect(),
            placed: files()
                .filter(|(file, _)| file.source.as_ref().is_some_and(Source::is_in_workspace))
                .map(self_cost)
                .sum::<i64>()
                - contested.in_sources,
            unplaced: lost_cost + contested.cost,
            advice: placed
                .about
                .diagnostics
                .iter()
                .filter(|it| !it.is_problem())
                .cloned()
                .chain(advice.into_iter().flatten())
                .collect(),
        }
    }

    pub fn advice_on(&self, code: Code) -> Option<&Diagnostic> {
        self.advice.iter().find(|advice| advice.code == code)
    }

    /// The cost in or under the user's code.
    pub fn own(&self) -> i64 {
        self.own_by_file.iter().sum()
    }

    pub fn of(&self, file: FileId) -> i64 {
        self.by_file[file.index()]
    }
}

fn is_lost(file: &File) -> bool {
    matches!(
        file.unplaced,
        Some(Unplaced::Missing(_) | Unplaced::Ambiguous(_))
    )
}

/// The self cost of functions that fit several definitions, where no line decides.
#[derive(Default)]
struct Contested {
    cost: i64,
    /// The part of it whose file is known.
    in_sources: i64,
    costliest: FunctionId,
}

impl Contested {
    fn new(costs: &Costs) -> Self {
        let placed = costs.placed;
        let key = |frame: &Frame| {
            let is_shown = frame.line > 0 && placed.source(frame.file).is_some();
            let is_contested = !placed[frame.function].rivals.is_empty() && !is_shown;
            (is_contested && !is_lost(&placed[frame.file])).then_some(frame.function.index())
        };
        let keys: Vec<_> = placed.frames.keys().iter().map(key).collect();
        if keys.iter().all(Option::is_none) {
            return Self::default();
        }
        let figures = costs.rollup(&keys, placed.functions.len());
        let all = || {
            figures
                .iter()
                .enumerate()
                .map(|(index, figures)| (figures.self_cost, FunctionId::new(index)))
        };
        let in_sources = all().filter(|&(_, id)| placed.source(placed[id].file).is_some());
        Self {
            cost: all().map(|(cost, _)| cost).sum(),
            in_sources: in_sources.map(|(cost, _)| cost).sum(),
            costliest: all().max_by_key(|&(cost, _)| cost).unwrap_or_default().1,
        }
    }

    fn advice(&self, costs: &Costs) -> Option<Diagnostic> {
        let placed = costs.placed;
        let share = share(self.cost, costs.basis);
        let remedy = placed
            .about
            .remedies
            .lines
            .as_deref()
            .unwrap_or("record it with lines");
        let advice = Code::AmbiguousFunction.advice(format!(
            "{share:.0}% is in functions that fit several definitions, such as {}, \
             and no line says which ran",
            placed.name(self.costliest)
        ));
        (share >= MIN_LOST_SHARE).then(|| advice.remedy(remedy))
    }
}

fn on_broken_stacks(placed: &Placed, share: f64) -> Diagnostic {
    let message = format!("{share:.0}% has call stacks that break off, so totals (~) are too low");
    Code::BrokenStacks
        .advice(message)
        .remedy(&placed.about.remedies.calls)
}

fn on_lost_files(placed: &Placed, worst: Option<&File>, share: f64) -> Option<Diagnostic> {
    let Some(file) = worst.filter(|_| !placed.has_source() || share >= MIN_LOST_SHARE) else {
        let advice =
            Code::ForeignProfile.advice("no function of the profile was found in the workspace");
        return (!placed.has_source() && placed.has_any_cost())
            .then(|| advice.remedy("open the folder that holds its source"));
    };
    let (what, remedy) = match file.unplaced {
        Some(Unplaced::Ambiguous(_)) => (
            "fits several files, or shares one with another path, so it is not placed",
            "choose with `pathMap`",
        ),
        _ => (
            "is not in the workspace",
            "if it is yours, map its folder with `pathMap`",
        ),
    };
    let advice = Code::UnplacedFile.advice(format!("{} {what}", file.name));
    Some(advice.remedy(remedy).at(&file.name, None))
}

fn on_inlined_code(placed: &Placed, share: f64) -> Option<Diagnostic> {
    let remedy = format!(
        "{} to see it on your lines",
        placed.about.remedies.addresses.as_ref()?
    );
    let message = format!("{share:.0}% is in or under library code that was inlined into yours");
    (share >= NOTEWORTHY && placed.modules.is_empty())
        .then(|| Code::InlinedLibraryCode.advice(message).remedy(remedy))
}

fn on_moved_functions(placed: &Placed) -> Option<Diagnostic> {
    let (first, names) = placed.name_files(|source| source.shifted)?;
    let advice = Code::MovedFunctions.advice(format!(
        "functions in {names} have moved since the recording, so their lines get no hints"
    ));
    Some(
        advice
            .remedy("set `revision` to the profiled commit")
            .at(first, None),
    )
}

fn on_changed_files(placed: &Placed) -> Option<Diagnostic> {
    let (first, names) =
        placed.name_files(|source| source.is_newer_than_profile() && !source.shifted)?;
    let advice = Code::NewerSource.advice(format!(
        "{names} changed after the recording, so lines may be off"
    ));
    Some(
        advice
            .remedy("record again, or set `revision`")
            .at(first, None),
    )
}
