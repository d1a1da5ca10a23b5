//! Folded stacks, as each producer spells them.

use super::*;

#[test]
fn small_fractions_keep_their_proportions() {
    check(
        "main;f 0.45\nmain;g 0.3\nmain;f 1\nmain;h 2e-4\n",
        expect![[r#"
            folded stacks, microsamples in count
            main > f: [1450000]
            main > g: [300000]
            main > h: [200]
            Weights are fractions, so microsamples counts their millionths
        "#]],
    );
}

#[test]
fn large_fractions_are_rounded_and_keep_their_sum() {
    check(
        "main;f 60.6\nmain;g 60.6\nmain;h 80.8\n",
        expect![[r#"
        folded stacks, samples in count
        main > f: [61]
        main > g: [60]
        main > h: [81]
    "#]],
    );
}

#[test]
fn a_leaf_may_end_in_a_number() {
    check(
        "main;Thread 1 5\nmain;Thread 2 7\n",
        expect![[r#"
        folded stacks, samples in count
        main > Thread 1: [5], 5 samples
        main > Thread 2: [7], 7 samples
    "#]],
    );
    check(
        "Level 1 5\nLevel 1;Level 2 7\n",
        expect![[r#"
        folded stacks, samples in count
        Level 1: [5], 5 samples
        Level 1 > Level 2: [7], 7 samples
    "#]],
    );
}

#[test]
fn tables_and_logs_are_not_stacks() {
    for text in [
        "name      calls   time\nparse        12    0.5\nprint         3   0.25\n",
        "name\tcalls\ttime\nparse\t12\t0.5\nprint\t3\t0.25\n",
        "parse 12 40.5% 7\nprint 3 9.5% 2\n",
        "parse, 12, 7\nprint, 3, 2\n",
        "parse;12;0.5; 7\nprint;3;0.25; 2\n",
        "elapsed: 12\nuser: 9\n",
        "finished the batch number 1\nfinished the batch number 2\n",
        "0.5 12\n1.5 14\n",
    ] {
        let refusal = read(text).expect_err(text).to_string();
        assert!(refusal.contains("not a profile"), "{text}: {refusal}");
    }
    assert!(read("parse 12\nvoid print(int, char) 3\n").is_ok());
}

#[test]
fn rbspy_puts_the_place_after_a_dash() {
    let text = "\
<main> - /a - b/a.rb:6;each [c function] - (unknown);block in - - C:/a.rb:3; 7
A::B#f - a.rb:4 3
";
    check(
        text,
        expect![[r#"
            folded stacks, samples in count
            <main> (/a - b/a.rb) > each [c function] > block in - (C:/a.rb): [7], 7 samples
            A::B#f (a.rb): [3], 3 samples
        "#]],
    );
}

#[test]
fn the_full_mode_of_austin_has_four_metrics_and_the_first_is_never_idle() {
    let text = "\
# mode: full

P41;T0:41;/bin/app:f:2 300,0,64
P41;T0:41;/bin/app:f:2 100,1,-16
P41;T0:42 600,1,0
";
    check(
        text,
        expect![[r#"
        folded stacks, cpu in ns, wall in ns, allocated in bytes, freed in bytes
        f (/bin/app:2): [300000, 400000, 64, 16]; process 41; thread 0:41
        : [0, 600000, 0, 0]; process 41; thread 0:42
        Idle: 700.0µs (70.0%) is left out of cpu
    "#]],
    );
}

#[test]
fn processes_and_threads_are_labels() {
    let text = r#"process 1:"sh -c a; b";process 2:"python";thread (3): Main;f (a.py:2) 7
thread (0x7F);f (a.py:2) 3
[pool-1 tid=12];App.run:5 2
process data (a.py:1);thread (a.py:2) 1
"#;
    check(
        text,
        expect![[r#"
        folded stacks, samples in count
        f (a.py:2): [7], 7 samples; process python (2); thread Main (3)
        f (a.py:2): [3], 3 samples; thread 0x7F
        App.run: [2], 2 samples; thread pool-1 (12)
        process data (a.py:1) > thread (a.py:2): [1], 1 samples
    "#]],
    );
}

#[test]
fn bytes_that_are_not_utf8_keep_names_apart() {
    check(
        b"a;gr\xf6\xdfe 1\na;gr\xfc\xdfe 2\n",
        expect![[r#"
        folded stacks, samples in count
        a > gr�F6�DFe: [1], 1 samples
        a > gr�FC�DFe: [2], 2 samples
    "#]],
    );
}

#[test]
fn a_java_frame_has_a_line_but_no_file() {
    let text = "com/acme/App.<init>:9_[0];com/acme/App$Cart.total:25_[j];a::b;a.py:f:3 1\n";
    let profile = recorded(text).unwrap();
    let row = |frame: &Frame| {
        let name = profile.functions[frame.function].name;
        let [name, file] = [name, frame.file].map(|name| &profile.names[name]);
        format!("{name}, file {file:?}, line {}", frame.line)
    };
    check_rows(
        profile.frames.keys()[1..].iter().map(row),
        expect![[r#"
            com/acme/App.<init>, file "", line 9
            com/acme/App$Cart.total, file "", line 25
            a::b, file "", line 0
            f, file "a.py", line 3
        "#]],
    );
}
