//! A few rows of a profile in, what was recorded out.

mod callgrind;
mod endings;
mod folded;
mod json;
mod pprof;
mod unread;
mod vtune;

use expect_test::{Expect, expect};

use super::{ReadError, Reader};
use crate::model::recorded::Frame;
use crate::model::{Recorded, Row};
use crate::testing::{check_rows, recorded, spell_frame};

fn frame(profile: &Recorded, frame: &Frame) -> String {
    let (function, names) = (profile.functions[frame.function], &profile.names);
    let mut text = spell_frame(&names[function.name], &names[frame.file], frame.line);
    if frame.address != 0 {
        text += &format!(" {}+{:#x}", names[function.module], frame.address);
    }
    text
}

fn costs<K>(row: &Row<K>) -> String {
    let counts = [(row.calls, "calls"), (row.sample_count(0), "samples")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    counts.fold(format!("{:?}", row.values), |text, (count, of)| {
        format!("{text}, {count} {of}")
    })
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Recorded, ReadError> {
    let mut reader = Reader::default();
    reader.read("input", Box::new(bytes.as_ref()), None)?;
    reader.finish()
}

/// The format and its metrics, then a row for each stack, site, call, description and warning.
fn check(bytes: impl AsRef<[u8]>, expected: Expect) {
    let profile = &read(bytes).unwrap();
    let metrics = profile
        .about
        .metrics
        .iter()
        .map(|metric| format!(", {} in {}", metric.name, metric.unit.name()));
    let mut rows = vec![format!(
        "{}{}",
        profile.about.format,
        metrics.collect::<String>()
    )];
    for row in profile.samples.rows() {
        let mut frames: Vec<_> = profile
            .stacks
            .frames(row.key.stack)
            .map(|id| frame(profile, &profile.frames[id]))
            .collect();
        frames.reverse();
        let labels = profile.about.labels[row.key.labels].iter();
        let labels: String = labels
            .map(|(key, value)| format!("; {key} {value}"))
            .collect();
        rows.push(format!("{}: {}{labels}", frames.join(" > "), costs(&row)));
    }
    for row in profile.sites.rows() {
        rows.push(format!("{}: {}", frame(profile, &row.key.at), costs(&row)));
    }
    for row in profile.calls.rows() {
        let callee = &profile.names[profile.functions[row.key.callee].name];
        rows.push(format!(
            "{} calls {callee}: {}",
            frame(profile, &row.key.site.at),
            costs(&row)
        ));
    }
    rows.extend(profile.about.descriptions.clone());
    rows.extend(profile.about.diagnostics.iter().map(ToString::to_string));
    check_rows(rows, expected);
}

#[test]
fn callgrind_names_and_positions_may_be_compressed() {
    let text = "\
events: Ir Dr
fl=(1) a.c
fn=(1) main
10 5 1
+2 3
cfn=(2) work
calls=4 20
* 70 9
fn=(2)
20 70 9
";
    check(
        text,
        expect![[r#"
        callgrind, Ir in count, Dr in count
        main (a.c:10): [5, 1]
        main (a.c:12): [3, 0]
        work (a.c:20): [70, 9]
        main (a.c:12) calls work: [70, 9], 4 calls
    "#]],
    );
}

#[test]
fn callgrind_keeps_each_instruction_with_its_module() {
    let text = "\
creator: callgrind-3.19.0
positions: instr line
events: Ir
ob=/bin/app
fl=a.c
fn=main
0x1000 3 5
+4 * 2
-4 * 1
totals: 8
";
    check(
        text,
        expect![[r#"
        callgrind, Ir in count
        main (a.c:3) /bin/app+0x1000: [6]
        main (a.c:3) /bin/app+0x1004: [2]
    "#]],
    );
}

#[test]
fn perf_keeps_addresses_and_counts_samples_apart_from_their_weight() {
    let sample = "\
app 7 1.000000: 250000 cpu-clock:
\t1149 work+0x9 (/bin/app)
\t1180 main+0x10 (/bin/app)

";
    check(
        sample.repeat(3),
        expect![[r#"
            perf script, cpu-clock in ns
            main /bin/app+0x117f > work /bin/app+0x1149: [750000], 3 samples; process app; thread 7
        "#]],
    );
}

#[test]
fn folded_stacks_add_up_and_a_damaged_row_is_reported() {
    check(
        "main (a.py:9);f (a.py:4) 3\nmain;g 1\nmain (a.py:9);f (a.py:4) 2\nmain;h many\n",
        expect![[r#"
        folded stacks, samples in count
        main (a.py:9) > f (a.py:4): [5], 5 samples
        main > g: [1], 1 samples
        input: line 4: skipped a row that does not end in a weight
    "#]],
    );
}

#[test]
fn a_vtune_report_is_flat() {
    let text = "Function,CPU Time,Module,Source File,Source Line\nwork,1.5,app,a.c,7\n";
    check(
        text,
        expect![[r#"
        VTune, CPU Time in ns
        work (a.c:7): [1500000000]
    "#]],
    );
}

#[test]
fn chrome_events_nest_by_time() {
    let text = r#"[
        {"ph": "X", "name": "inner", "pid": 1, "tid": 1, "ts": 2, "dur": 3},
        {"ph": "X", "name": "outer", "pid": 1, "tid": 1, "ts": 0, "dur": 10}
    ]"#;
    check(
        text,
        expect![[r#"
            Chrome trace, duration in ns
            outer: [7000], 1 calls; process 1; thread 1
            outer > inner: [3000], 1 calls; process 1; thread 1
        "#]],
    );
}

#[test]
fn an_error_says_whether_waiting_may_help() {
    let errors =
        ["# callgrind format\nversion: 1\n", "fn=f\n1 5\n"].map(|text| recorded(text).unwrap_err());
    let row = |error: &ReadError| format!("{:?}", error);
    check_rows(
        errors.iter().map(row),
        expect![[r#"
        Unfinished("input: it has no `events:` header; has the profiler finished?")
        Invalid("input:2: costs appear before any `events:` header; add one, such as `events: Ir`, above this line")
    "#]],
    );
}
