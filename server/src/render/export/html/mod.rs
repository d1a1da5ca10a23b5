//! One page that loads nothing: a summary, the flame graph and the annotated source.
//!
//! `report.js` and `report.css` are built from the pages of the VS Code extension, by `npm run report`
//! in `editors/vscode`. They are kept here so that Cargo alone can build the server.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use crate::analysis::view::Ranking;
use crate::analysis::{Direction, Libraries};
use crate::engine::{Sharing, Snapshot};
use crate::formats::EXPORT_MARK;
use crate::model::ComparedBy;
use crate::model::paths::base_name;
use crate::queries::{Location, ProfiledTexts, Query, TreeShape};
use crate::render::panes;
use crate::render::text::{after_ending, amount, printable, times, verdict};
use crate::render::words::{Words, heading};
use crate::source::lines;

const MAX_FILES: usize = 50;
/// Of a longer file, only so many lines around each hint are shown.
const MAX_WHOLE: usize = 300;
const CONTEXT: u32 = 6;
const LINE_WIDTH: usize = 300;
const LISTED: usize = 5;
/// As a percentage.
const TREE_MIN_SHARE: f64 = 0.1;
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

/// A source file on the page.
struct File {
    path: PathBuf,
    name: String,
    lines: Vec<Value>,
}

/// The names of the files whose text the page holds.
pub fn held(snapshot: &Snapshot, sharing: Sharing) -> Vec<String> {
    let files = files(&Arc::new(snapshot.clone()), sharing);
    files.into_iter().map(|file| file.name).collect()
}

pub fn write(snapshot: &Snapshot, sharing: Sharing, out: &mut dyn Write) -> Result<()> {
    let snapshot = Arc::new(snapshot.clone());
    let words = Words(Query::new(snapshot.clone(), None, ProfiledTexts));
    let files = files(&snapshot, sharing);
    let place = |at: Option<Location>| {
        let at = at?;
        let file = files.iter().position(|file| file.path == at.path)?;
        Some(json!({ "file": file, "line": at.line }))
    };
    let info = &snapshot.run.info;
    let title = match info.recorded_by {
        Some(_) => sharing.command(&info.subject()),
        None => base_name(&info.file).to_owned(),
    };
    let baseline = snapshot.baseline.as_ref().map(|it| match &it.run.info {
        base if info.against().is_some_and(|against| against.run == base.id) => it.name.clone(),
        base if base.recorded_by.is_some() => format!("@{}", base.id),
        base => base_name(&base.file).to_owned(),
    });
    let lists = [
        ("Hottest lines", Ranking::HottestLines),
        ("Gains", Ranking::Gains),
        ("Losses", Ranking::Losses),
    ];
    let lists = lists.map(|(title, ranking)| {
        let ranked = words.view.rank(ranking).into_iter();
        let places = ranked
            .filter(|it| it.function.is_none())
            .filter_map(|it| place(words.location(it.at)));
        json!({ "title": title, "places": Vec::from_iter(places.take(LISTED)) })
    });
    let data = json!({
        "title": printable(&after_ending(info.ending(), &title)),
        "baseline": baseline.as_deref().map(printable),
        "summary": summary(&snapshot, baseline.as_deref()),
        "lists": lists,
        "trees": trees(&words, &place)?,
        "files": Vec::from_iter(files.iter().map(|it| json!({ "name": it.name, "lines": it.lines }))),
    });
    // Nothing but `<` can end a script, and JSON has that only in strings.
    let data = data.to_string().replace('<', "\\u003c");
    let (script, style) = (include_str!("report.js"), include_str!("report.css"));
    Ok(write!(
        out,
        "<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"generator\" content=\"{EXPORT_MARK}\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <meta name=\"viewport\" content=\"width=device-width\"><title>profhint</title>\n\
         <style>{style}</style></head><body>\n\
         <script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script>{script}</script></body></html>\n"
    )?)
}

fn summary(snapshot: &Snapshot, baseline: Option<&str>) -> Vec<String> {
    let view = snapshot.view();
    let whole = amount(view.whole(), view.metric().unit);
    let mut rows = Vec::from_iter(times(&snapshot.run));
    rows.push(format!("{}: {whole} in all", heading(snapshot)));
    rows.extend(baseline.zip(view.comparison).map(|(name, all)| {
        let change = match snapshot.compared_by() {
            Some(ComparedBy::Share) => "by share".to_owned(),
            _ => verdict(all.of_run(), &all.noise),
        };
        format!("against {}: {change}", printable(name))
    }));
    rows
}

/// One for each state of the flame graph's switches, by their bits: callers, libraries, compared.
fn trees(words: &Words, place: panes::Locate<Value>) -> Result<Vec<Value>> {
    let breakdown = words.breakdown();
    let tree = |bits: usize| {
        let shape = TreeShape {
            root: None,
            direction: Direction::callers_if(bits & 1 != 0),
            libraries: Libraries::shown_if(bits & 2 != 0),
            is_compared: bits & 4 != 0,
            min_share: TREE_MIN_SHARE,
            levels: None,
        };
        let mut pane = serde_json::to_value(panes::tree(&breakdown, shape, place)?)?;
        // These name whole commands.
        for key in ["profile", "baseline", "title", "against"] {
            pane[key] = Value::Null;
        }
        Ok(pane)
    };
    let count = if words.snapshot.baseline.is_some() {
        8
    } else {
        4
    };
    (0..count).map(tree).collect()
}

/// Those that have hints, the one with the hottest line first.
fn files(snapshot: &Arc<Snapshot>, sharing: Sharing) -> Vec<File> {
    let (view, root) = (snapshot.view(), &snapshot.config.root);
    let allowed = Vec::from_iter(
        sharing
            .texts(&snapshot.run)
            .0
            .iter()
            .map(|it| root.join(it)),
    );
    let mut all = Vec::from_iter(view.files.iter().filter(|(path, _)| allowed.contains(path)));
    all.sort_by_cached_key(|(path, file)| {
        let costs = file.lines.values().map(|line| line.measure.now.blame());
        (std::cmp::Reverse(costs.max()), *path)
    });
    let file = |path: &PathBuf| {
        let words = Words(Query::new(
            snapshot.clone(),
            Some(path.clone()),
            ProfiledTexts,
        ));
        let hints = Some(words.hints(1..=u32::MAX)).filter(|all| !all.is_empty())?;
        let text = Vec::from_iter(lines(words.source()?.profiled_text()));
        let line = |(number, code): (u32, &&str)| {
            let next = hints.partition_point(|hint| hint.line + CONTEXT < number);
            let is_near = hints
                .get(next)
                .is_some_and(|it| it.line <= number + CONTEXT);
            let hint = hints[next..]
                .iter()
                .take_while(|it| it.line <= number)
                .find(|it| it.line == number);
            let code = String::from_iter(code.replace('\t', "    ").chars().take(LINE_WIDTH));
            (is_near || text.len() <= MAX_WHOLE).then(|| {
                let hint = hint.map(|it| json!({ "label": it.label, "level": it.level, "waiting": it.mostly_waits }));
                json!({ "number": number, "text": printable(&code), "hint": hint })
            })
        };
        Some(File {
            path: path.clone(),
            name: printable(&snapshot.config.display(path)).into(),
            lines: (1..).zip(&text).filter_map(line).collect(),
        })
    };
    let files = all.into_iter().filter_map(|(path, _)| file(path));
    files.take(MAX_FILES).collect()
}
