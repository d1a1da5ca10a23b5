//! Seeded, so that a failure repeats.

use std::collections::BTreeMap;
use std::sync::Arc;

use profhint::analysis::view::View;
use profhint::analysis::{Analysis, By, Selection};
use profhint::engine::{LoadOptions, Recording};
use profhint::formats::Reader;
use profhint::model::{Placed, ProfiledText, Source, TextOrigin};
use profhint::render::export::{self, Naming, Target};
use profhint::source::{Effort, LineMap};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{fixture, fixture_text, seeded};

fn load(bytes: &[u8]) -> anyhow::Result<Arc<Placed>> {
    let mut reader = Reader::default();
    reader.read("input", Box::new(bytes), None)?;
    let nowhere = LoadOptions {
        root: fixture("no such folder"),
        ..LoadOptions::default()
    };
    Ok(Recording::new(reader.finish()?, nowhere)
        .place(Effort::Full)
        .placed)
}

fn analyse(placed: &Placed) -> Analysis<'_> {
    Analysis::new(
        placed,
        &Selection::new(placed, None, Vec::new()).unwrap(),
        None,
    )
    .unwrap()
}

fn export(placed: &Placed, target: Target) -> Vec<u8> {
    let mut out = Vec::new();
    let costs = &analyse(placed).costs;
    let written = match target {
        Target::Folded => export::folded::write(costs, &Naming::default(), &mut out),
        Target::Callgrind => export::callgrind::write(costs, Default::default(), &mut out),
        Target::Pprof => export::pprof::write(costs, &mut out),
        Target::Speedscope => export::speedscope::write(costs, &mut out),
        _ => panic!("{target:?} is no profile"),
    };
    written.unwrap();
    out
}

fn by_function(
    placed: &Placed,
    figure: fn(&profhint::analysis::Figures) -> i64,
) -> BTreeMap<String, i64> {
    let analysis = analyse(placed);
    let rows = analysis.rows(&By::Function).unwrap();
    rows.iter()
        .map(|row| (row.name.to_owned(), figure(&row.now)))
        .filter(|&(_, cost)| cost != 0)
        .collect()
}

fn assert_first_promise(placed: &Placed) {
    let analysis = analyse(placed);
    for by in [By::Function, By::Line, By::File, By::Module] {
        let (rows, costs) = (analysis.rows(&by).unwrap(), &analysis.costs);
        assert_eq!(
            rows.iter().map(|row| row.now.self_cost).sum::<i64>(),
            costs.whole
        );
        assert!(
            costs.is_signed
                || rows
                    .iter()
                    .all(|row| row.now.self_cost <= row.now.total && row.now.total <= costs.whole)
        );
    }
}

fn assert_exports_keep_self_costs(placed: &Placed) {
    for target in [
        Target::Folded,
        Target::Callgrind,
        Target::Pprof,
        Target::Speedscope,
    ] {
        let read_back = load(&export(placed, target)).unwrap();
        assert_eq!(
            by_function(&read_back, |cost| cost.self_cost),
            by_function(placed, |cost| cost.self_cost),
            "{target:?}"
        );
    }
}

fn samples() -> Vec<Vec<u8>> {
    let files = ["profiles", "written"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(fixture(folder)).sort_by_file_name())
        .flatten();
    let unpacked = |bytes: Vec<u8>| {
        let mut plain = Vec::new();
        std::io::Read::read_to_end(&mut flate2::read::GzDecoder::new(&bytes[..]), &mut plain)
            .map_or(bytes.clone(), |_| plain)
    };
    files
        .filter_map(|file| std::fs::read(file.path()).ok())
        .filter(|bytes| !bytes.is_empty())
        .map(unpacked)
        .collect()
}

/// The statements of generated functions. They are few, so that any two bodies look alike.
const STATEMENTS: [&str; 4] = ["start(n);", "s += spin(n);", "s *= 2;", "return s;"];

/// A number that names a function, and its statements.
type Function = (usize, Vec<usize>);

/// A file in C or in Python, and the function of each of its lines.
fn program(functions: &[Function], is_python: bool) -> (String, Vec<usize>) {
    let (mut text, mut owners) = (String::new(), Vec::new());
    for (name, body) in functions {
        let (header, end) = if is_python {
            (format!("def f{name}(n):"), None)
        } else {
            (format!("int f{name}(int n) {{"), Some("}".to_owned()))
        };
        let body = body
            .iter()
            .map(|&statement| format!("  {}", STATEMENTS[statement]));
        for line in [header].into_iter().chain(body).chain(end) {
            text += &(line + "\n");
            owners.push(*name);
        }
    }
    (text, owners)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn stacks_survive_every_export(
        stacks in btree_map(vec("[a-e]( <é>)?", 1..7), 1..1_000_000_000_000_i64, 1..30),
    ) {
        let rows: Vec<_> = stacks
            .iter()
            .map(|(stack, weight)| format!("{} {weight}\n", stack.join(";")))
            .collect();
        let placed = load(rows.concat().as_bytes()).unwrap();
        assert_eq!(
            String::from_utf8(export(&placed, Target::Folded)).unwrap(),
            rows.concat()
        );
        assert_exports_keep_self_costs(&placed);
        // The stacks are the truth against which a call graph's totals can be held.
        let (truth, graph) = (
            by_function(&placed, |cost| cost.total),
            load(&export(&placed, Target::Callgrind)).unwrap(),
        );
        for row in analyse(&graph)
            .rows(&By::Function)
            .unwrap()
            .iter()
            .filter(|row| !row.now.estimated)
        {
            assert_eq!(row.now.total, truth[row.name], "{}", row.name);
        }
    }

    #[test]
    fn any_call_graph_keeps_its_self_costs(
        rows in vec((0..8, 1..5, 1..100_000_000, option::of(0..8), any::<bool>()), 0..40),
    ) {
        let row = |&(function, line, cost, callee, nested): &(i32, i32, i32, Option<i32>, bool)| {
            let call = callee.map(|callee| {
                format!(
                    "cfn=f{callee}{}\ncalls=1 1\n",
                    if nested { "'2" } else { "" }
                )
            });
            format!(
                "fn=f{function}\n{}{line} {cost}\n",
                call.unwrap_or_default()
            )
        };
        let text = format!(
            "creator: callgrind-3\nevents: Ir\nfl=a.c\nfn=f0\n1 1\n{}",
            rows.iter().map(row).collect::<String>()
        );
        let placed = load(text.as_bytes()).unwrap();
        assert_first_promise(&placed);
        assert_exports_keep_self_costs(&placed);
    }

    #[test]
    fn a_damaged_fixture_is_refused_or_keeps_the_first_promise(
        which: Index,
        length in option::of(any::<Index>()),
        changes in vec((any::<Index>(), select(&b"09-+*\n\t ,;()\"[{=\xff\0"[..])), 0..8),
    ) {
        static SAMPLES: std::sync::LazyLock<Vec<Vec<u8>>> = std::sync::LazyLock::new(samples);
        let mut bytes = which.get(&SAMPLES).clone();
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(length.map_or(usize::MAX, |length| length.index(bytes.len())));
        match load(&bytes) {
            Ok(placed) => {
                assert_first_promise(&placed);
                View::new(&placed, Selection::default(), Some(&placed)).unwrap();
            }
            Err(error) => assert!(
                error.to_string().starts_with("input") && !error.to_string().contains("internal"),
                "{error}"
            ),
        }
    }

    #[test]
    fn a_cost_that_is_not_stale_stands_on_its_profiled_text(
        edits in vec(
            (
                any::<Index>(),
                0..120usize,
                "(é|😀|\r\n|\n|\r|  |\\}|return n;|x){0,6}",
                select(&[1, 1, 1, 300][..]),
            ),
            1..8,
        ),
    ) {
        let profiled = fixture_text("src/c/main.c");
        let mut text: Vec<_> = profiled.chars().collect();
        for (at, removed, inserted, times) in edits {
            let at = at.index(text.len());
            text.splice(
                at..(at + removed).min(text.len() - 1).max(at),
                inserted.repeat(times).chars(),
            );
        }
        let current: String = text.into_iter().collect();
        let unified = current.replace("\r\n", "\n").replace('\r', "\n");
        let (map, now, mut taken) = (
            LineMap::between(&profiled, &current),
            unified.split('\n').collect::<Vec<_>>(),
            std::collections::HashSet::new(),
        );
        for (place, old) in (1..)
            .zip(profiled.lines())
            .filter_map(|(line, old)| Some((map.now(line)?, old)))
        {
            assert_eq!(
                place.stale,
                now[place.line as usize - 1].trim_start() != old.trim_start()
            );
            assert!(taken.insert(place.line));
        }
    }

    #[test]
    fn a_cost_stays_in_its_function_unless_that_was_renamed(
        bodies in vec(vec(0..STATEMENTS.len(), 1..5), 1..5),
        edits in vec((0..6, any::<Index>(), any::<Index>(), 0..STATEMENTS.len()), 1..5),
        is_python: bool,
    ) {
        let old: Vec<Function> = bodies.into_iter().enumerate().collect();
        let mut new = old.clone();
        for (fresh, (kind, which, place, statement)) in (old.len()..).zip(edits) {
            let (which, count) = (which.index(new.len()), new.len());
            let (body, row) = (new[which].1.clone(), place.index(new[which].1.len()));
            match kind {
                0 => new.insert(place.index(count + 1), (fresh, body)),
                1 if count > 1 => drop(new.remove(which)),
                2 => new.swap(which, place.index(count)),
                3 => new[which].0 = fresh,
                4 => new[which].1[row] = statement,
                _ => new[which].1.insert(row, statement),
            }
        }
        let ((content, before), (current, after)) =
            (program(&old, is_python), program(&new, is_python));
        let source = Source {
            path: if is_python { "a.py" } else { "a.c" }.into(),
            text: Arc::new(ProfiledText { content, origin: TextOrigin::FirstRead }),
            recorded_as: Vec::new(),
            external: false,
            shifted: false,
            maybe_shifted: Vec::new(),
            generated: Vec::new(),
            strays: Vec::new(),
        };
        let (map, mut partners) = (LineMap::new(&source, &current), BTreeMap::new());
        for (line, &name) in (1..).zip(&before) {
            let Some(now) = map.now(line) else {
                assert!(!new.contains(&old[name]), "f{name} is as it was in\n{current}");
                continue;
            };
            let owner = after[now.line as usize - 1];
            let may_be_renamed = !after.contains(&name) && !before.contains(&owner);
            assert!(owner == name || may_be_renamed, "line {line} in\n{current}");
            assert_eq!(*partners.entry(owner).or_insert(name), name);
        }
    }
}
