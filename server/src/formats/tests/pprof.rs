//! What a pprof file asks of its reader.

use prost::encoding::{int64, message, string};

use super::*;
use crate::formats::pprof::proto::{self, field};

/// A sample of weight 1 for each stack. In a stack, `;` parts locations and `+` inlined frames.
fn encode(stacks: &[&str], drop: &str, keep: &str) -> Vec<u8> {
    let mut strings = vec!["", "cpu", drop, keep, "pprof::base", "true"];
    let mut out = Vec::new();
    message::encode(
        field::SAMPLE_TYPE,
        &proto::ValueType { kind: 1, unit: 0 },
        &mut out,
    );
    int64::encode(field::DROP_FRAMES, &2, &mut out);
    int64::encode(field::KEEP_FRAMES, &3, &mut out);
    for stack in stacks {
        let mut sample = proto::Sample {
            values: vec![1],
            ..Default::default()
        };
        if stack.starts_with("base") {
            sample.labels.push(proto::Label {
                key: 4,
                text: 5,
                number: 0,
            });
        }
        for names in stack.rsplit(';') {
            let mut location = proto::Location {
                id: strings.len() as u64,
                ..Default::default()
            };
            for name in names.rsplit('+') {
                let id = strings.len() as u64;
                strings.push(name);
                let function = proto::Function {
                    id,
                    name: id as i64,
                    ..Default::default()
                };
                message::encode(field::FUNCTION, &function, &mut out);
                location.lines.push(proto::Line {
                    function: id,
                    line: 0,
                });
            }
            message::encode(field::LOCATION, &location, &mut out);
            sample.locations.push(location.id);
        }
        message::encode(field::SAMPLE, &sample, &mut out);
    }
    for text in strings {
        string::encode(field::STRING, &text.to_owned(), &mut out);
    }
    out
}

#[test]
fn a_dropped_frame_takes_its_callees_with_it() {
    let stacks = [
        "a;alloc(int);mmap",
        "b;c+alloc+mmap;d",
        "alloc;e;alloc",
        "f;alloc_kept;realloc",
        "g;(anonymous namespace)::operator()(int)",
    ];
    let drop = r"alloc(_kept)?|.*::operator\(\)";
    check(
        encode(&stacks, drop, ".*kept"),
        expect![[r#"
        pprof, cpu in count
        a: [1]
        b > c: [1]
        alloc > e: [1]
        f > alloc_kept > realloc: [1]
        g: [1]
    "#]],
    );
}

#[test]
fn a_bad_pattern_drops_nothing() {
    check(
        encode(&["a;b"], "b(", ""),
        expect![[r#"
        pprof, cpu in count
        a > b: [1]
        input: its `drop_frames` or `keep_frames` is no valid pattern, so all frames stay
    "#]],
    );
}

#[test]
fn the_base_of_a_difference_is_a_label() {
    check(
        encode(&["base", "new"], "", ""),
        expect![[r#"
        pprof, cpu in count
        base: [1]; pprof::base true
        new: [1]
    "#]],
    );
}
