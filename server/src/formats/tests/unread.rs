//! Formats that are refused by name.

use super::*;
use crate::formats::may_name_a_profile;

#[test]
fn each_is_looked_for_and_refused_with_a_remedy() {
    let files: &[(&str, &[u8], &str)] = &[
        (
            "memray-a.py.7.bin",
            b"\x04\"M\x18@@\xc0memray\0",
            "memray transform",
        ),
        ("a.mojo", b"MOJ\x03\x01austin\0", "mojo2austin"),
        ("a.nettrace", b"Nettrace\x14\0", "dotnet-trace convert"),
        ("cpu.dump", b"\x04\x08{\x0c:\x13missed_samples", "--json"),
        (
            "profile.json.gz",
            br#"{"meta":{"stackwalk":1}}"#,
            "save it from there",
        ),
        ("isolate-7-v8.log", b"v8-version,11,3\n", "--cpu-prof"),
        ("gmon.out", b"gmon\x01\0\0\0", "callgrind"),
    ];
    for (name, bytes, remedy) in files {
        let refusal = read(bytes).unwrap_err().to_string();
        assert!(may_name_a_profile(name), "{name}");
        assert!(refusal.contains(remedy), "{name}: {refusal}");
    }
}

#[test]
fn an_argument_of_an_event_is_no_sign() {
    let event = r#"{"ph":"X","name":"f","ts":0,"dur":1,"args":{"alloc_samples":1}}"#;
    assert!(read(format!(r#"{{"traceEvents":[{event}]}}"#)).is_ok());
}
