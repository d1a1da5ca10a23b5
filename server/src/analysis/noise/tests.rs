//! Two runs in, the lines that have really changed out.

use crate::analysis::{Analysis, By, Growth, Selection};
use crate::testing::Folder;

/// The lines that changed, whether the whole did, and the drift in percent.
fn compare(now: &str, before: &str) -> (Vec<u32>, bool, i64) {
    compare_in(&Folder::with(&[]), now, before)
}

fn compare_in(folder: &Folder, now: &str, before: &str) -> (Vec<u32>, bool, i64) {
    let (now, before) = (folder.place(now), folder.place(before));
    let analysis = Analysis::new(&now, &Selection::default(), Some(&before)).unwrap();
    let rows = analysis.rows(&By::Line).unwrap();
    let changed = rows.iter().filter(|row| row.changed.any());
    (
        changed.filter_map(|row| row.line).collect(),
        Growth::of_whole(&analysis).is_significant,
        analysis.comparison().unwrap().drift.unwrap_or(0.0).round() as i64,
    )
}

fn sampled(counts: &[i64]) -> String {
    let row = |(line, count)| format!("f{line} (a.py:{line}) {count}\n");
    (1..).zip(counts).map(row).collect()
}

fn counted(event: &str, costs: &[i64]) -> String {
    let rows: String = (1..)
        .zip(costs)
        .map(|(line, cost)| format!("{line} {cost}\n"))
        .collect();
    format!("events: {event}\nfl=a.c\nfn=f\n{rows}")
}

#[test]
fn a_slower_machine_is_drift_and_does_not_hide_a_line_that_was_halved() {
    let before = sampled(&[400, 400, 400, 400, 400, 12]);
    assert_eq!(
        compare(&sampled(&[470, 480, 500, 480, 455, 3]), &before),
        (vec![], false, 19)
    );
    assert_eq!(
        compare(&sampled(&[470, 480, 240, 480, 485, 3]), &before).0,
        [3]
    );
}

#[test]
fn a_line_that_did_not_drift_with_the_rest_has_not_changed_either() {
    let now = sampled(&[5200, 5200, 5200, 5200, 4000]);
    assert_eq!(compare(&now, &sampled(&[4000; 5])), (vec![], false, 24));
}

#[test]
fn a_gain_under_one_call_is_no_drift_however_many_library_lines_share_it() {
    let folder = Folder::with(&[("a.py", "def main():\n    count()\n    draw()\n")]);
    let under = |line: u32, library_lines: u32, cost: i64| -> String {
        let row = |at| format!("main (a.py:{line});f (/usr/lib/python3/m{line}.py:{at}) {cost}\n");
        (1..=library_lines).map(row).collect()
    };
    let run = |count, draw| under(2, 12, count) + &under(3, 4, draw);
    let drift = |now: String| compare_in(&folder, &now, &run(50, 100)).2;
    assert_eq!(drift(run(39, 100)), 0);
    assert_eq!(drift(run(61, 100)), 0);
    assert_eq!(drift(run(43, 86)), -14);
}

#[test]
fn a_gain_is_no_drift_just_because_it_is_most_of_the_program() {
    assert_eq!(
        compare(&sampled(&[1200]), &sampled(&[2000])),
        (vec![1], true, 0)
    );
    assert_eq!(
        compare(&sampled(&[300; 4]), &sampled(&[900; 4])).0,
        [1, 2, 3, 4]
    );
    let now = sampled(&[2100, 500, 500, 500, 500]);
    assert_eq!(
        compare(&now, &sampled(&[3000, 500, 500, 500, 500])),
        (vec![1], true, 0)
    );
}

#[test]
fn the_same_ratio_needs_enough_samples_and_more_among_many_lines() {
    let among = |others: usize, now, before| {
        let run = |first| sampled(&[vec![first], vec![100; others]].concat());
        !compare(&run(now), &run(before)).0.is_empty()
    };
    assert!(!among(5, 5, 10) && among(5, 50, 100));
    assert!(among(5, 55, 100) && !among(500, 55, 100));
}

#[test]
fn a_burst_of_samples_is_no_change_but_half_as_much_again_in_all_is() {
    let with_burst = sampled(&[vec![12], vec![5; 50]].concat());
    let without = sampled(&[vec![0], vec![5; 50]].concat());
    assert_eq!(compare(&with_burst, &without), (vec![], false, 0));
    assert_eq!(
        compare(&sampled(&[8; 50]), &sampled(&[5; 50])),
        (vec![], true, 0)
    );
}

#[test]
fn exact_counts_are_compared_exactly_but_multiples_of_a_period_are_samples() {
    let ir = |costs| counted("Ir", costs);
    assert_eq!(
        compare(&ir(&[1_000_001, 7]), &ir(&[1_000_000, 7])),
        (vec![1], true, 0)
    );
    let events = |first: i64| {
        counted(
            "Loads",
            &[first, 1, 2, 3, 4, 5, 6, 7].map(|n| n * 2_000_003),
        )
    };
    assert_eq!(compare(&events(24), &events(20)).0, [0; 0]);
    assert_eq!(compare(&events(90), &events(20)).0, [1]);
}

#[test]
fn times_with_no_sample_counts_are_noisy_too() {
    let time = |costs| counted("cpu(ms)", costs);
    let before = time(&[9000, 5000, 2]);
    assert_eq!(compare(&time(&[9500, 4900, 9]), &before).0, [0; 0]);
    assert_eq!(compare(&time(&[3000, 4900, 2]), &before).0, [1]);
}

/// The lines that changed between two sets of repeats.
fn compare_repeats(now: &[[i64; 2]], before: &[[i64; 2]]) -> Vec<u32> {
    let folder = Folder::with(&[]);
    let place = |repeats: &[[i64; 2]]| {
        let texts: Vec<_> = repeats.iter().map(|counts| sampled(counts)).collect();
        folder.place_repeats(&texts)
    };
    let (now, before) = (place(now), place(before));
    let analysis = Analysis::new(&now, &Selection::default(), Some(&before)).unwrap();
    let rows = analysis.rows(&By::Line).unwrap();
    rows.iter()
        .filter(|row| row.changed.any())
        .filter_map(|row| row.line)
        .collect()
}

#[test]
fn steady_repeats_show_a_small_change_and_wild_ones_hide_a_large_one() {
    let steady = |first| [[first, 9000], [first + 50, 9040], [first - 50, 8960]];
    assert_eq!(
        compare(&sampled(&[9000, 9000]), &sampled(&[10000, 9000])).0,
        [0; 0]
    );
    assert_eq!(compare_repeats(&steady(9000), &steady(10000)), [1]);
    let wild = |first: i64| [[first, 9000], [first * 2, 9040], [first / 3, 8960]];
    assert_eq!(compare_repeats(&wild(500), &wild(1000)), [0; 0]);
}
