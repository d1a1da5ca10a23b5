//! A file that is cut short must not pass for whole, nor a whole one for cut.

use super::*;

/// `text` is whole, with or without its last line ends. It is cut if it stops after any of `cuts`.
#[track_caller]
fn check_cuts(text: &str, cuts: &[&str]) {
    for whole in [text, text.trim_end()] {
        assert_eq!(
            read(whole)
                .unwrap()
                .about
                .diagnostics
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>(),
            [""; 0],
            "{whole}"
        );
    }
    for cut in cuts {
        let start = &text[..text.rfind(cut).unwrap() + cut.len()];
        assert!(read(start).unwrap().about.cut_short, "{start}");
    }
}

#[test]
fn a_perf_row_ends_in_its_module() {
    let sample = "app 1 1.5: 1 cycles:\n\t 10 f(int)+0x1 (/app)\n\t 20 main+0x1 (/app)\n\n";
    let cuts = ["1.5", "cycles:", "f(int)", "\t ", "main+0x1 (/a"];
    check_cuts(&sample.repeat(2), &cuts);
    let located = "app 1 1.5: 1 cycles:\n\t 10 f+0x1 (/app)\n  /src/a.c:12\n\n";
    check_cuts(&located.repeat(2), &["/src/a", "a.c:"]);
    let flat = "     app 1 1.5: 1 cycles: 10 f+0x1 (/app)\n";
    check_cuts(&flat.repeat(2), &["10 f"]);
    check_cuts(&"app 1 1.5: 1 cycles:\n\t 10 f+0x1\n\n".repeat(2), &[]);
}

#[test]
fn a_perf_sample_that_is_cut_does_not_count() {
    let sample = "app 1 1.5: 1 cycles:\n\t 10 f (/app)\n\t 20 main (/app)\n\n";
    check(
        [sample, &sample[..sample.len() - 9]].concat(),
        expect![[r#"
            perf script, cycles in count
            main /app+0x1f > f /app+0x10: [1], 1 samples; process app; thread 1
            input: the file is cut short (it ends in the middle of a row); the figures cover only what is whole
            input: line 7: left out the sample of a row that is not whole
        "#]],
    );
}

#[test]
fn cachegrind_ends_in_a_summary_even_if_it_describes_no_caches() {
    let text = "cmd: ./a\nevents: Ir\nfl=a.c\nfn=main\n1 900\n2 100\nsummary: 1000\n";
    check_cuts(text, &["900\n", "2 10"]);
}

#[test]
fn a_call_graph_with_no_trailer_must_add_up() {
    let text = "events: ns\nfl=a.py\nfn=f\n1 50\ncfn=g\ncalls=1 5\n1 9876\n\nfn=g\n5 9876\n\n";
    check_cuts(text, &["1 98", "\nfn=g", "\n5", "5 987"]);
    check_cuts("events: A\nfn=f\n1 5\nfn=g\n2 7\n", &["fn=g", "\n2"]);
}

#[test]
fn a_chrome_array_may_stay_open_but_an_event_may_not() {
    let event = "{\"ph\":\"X\",\"name\":\"f\",\"pid\":1,\"ts\":1,\"dur\":5},\n";
    let text = format!("[{event}{event}");
    check_cuts(&text, &["{", "\"na", "\"dur\":5"]);
    check_cuts(text.trim_end_matches([',', '\n']), &[]);
}

#[test]
fn a_row_that_stops_with_a_full_buffer_may_have_lost_digits() {
    let text = format!("a;{} 1\na;c 12", "b".repeat(4096 - 11));
    let profile = read(&text).unwrap();
    assert_eq!(
        (profile.about.cut_short, profile.samples.count()),
        (true, 1)
    );
    check_cuts(&(text + "3\n"), &[]);
}
