use super::*;

#[test]
fn a_time_range_is_read_as_people_write_it_and_prints_as_it_parses() {
    for (text, printed) in [
        ("2s..6s", "2s..6s"),
        ("2..6", "2s..6s"),
        ("100..250ms", "100ms..250ms"),
        (" 1.5 s .. ", "1.5s.."),
        ("..2m", "0s..120s"),
        ("20us..0.5ms", "20µs..500µs"),
    ] {
        let range: TimeRange = text.parse().unwrap();
        assert_eq!(range.to_string(), printed);
        assert_eq!(printed.parse::<TimeRange>().unwrap(), range);
    }
    for text in ["2s", "6s..2s", "-1..2", "1kb..2kb", "s..", "NaN..", "1..1"] {
        assert!(text.parse::<TimeRange>().is_err(), "{text}");
    }
}
