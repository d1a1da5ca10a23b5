//! What is said of a binary that gives no lines.

use profhint::formats::pprof::proto::{self, field};
use prost::encoding::{message, string};
use serde_json::json;

use crate::support::*;

/// One sample at a bare address in `app`, with no build id, as converted from gperftools.
fn pprof_of_an_address(has_line_numbers: bool) -> Vec<u8> {
    let mut body = Vec::new();
    let metric = proto::ValueType { kind: 1, unit: 2 };
    message::encode(field::SAMPLE_TYPE, &metric, &mut body);
    let sample = proto::Sample {
        locations: vec![1],
        values: vec![5],
        ..Default::default()
    };
    message::encode(field::SAMPLE, &sample, &mut body);
    let mapping = proto::Mapping {
        id: 1,
        file: 3,
        has_line_numbers,
        ..Default::default()
    };
    message::encode(field::MAPPING, &mapping, &mut body);
    let location = proto::Location {
        id: 1,
        mapping: 1,
        address: 0x1050,
        ..Default::default()
    };
    message::encode(field::LOCATION, &location, &mut body);
    for text in ["", "samples", "count", "app"] {
        string::encode(field::STRING, &text.to_owned(), &mut body);
    }
    body
}

#[test]
fn a_binary_is_not_called_rebuilt_without_evidence() {
    let workspace = Workspace::empty();
    workspace
        .write("a.c", "int main(void) {}\n")
        .shell("cc -g a.c -o app");
    workspace.write("asked.pb", pprof_of_an_address(true));
    assert_eq!(workspace.info("asked.pb")["warnings"], json!([]));
    workspace.write("bare.pb", pprof_of_an_address(false));
    assert_holds(
        &workspace.info("bare.pb")["warnings"],
        "app is not used for lines, as the profile has no build id or names",
    );
}

#[test]
fn info_names_the_modules_of_cost_that_has_no_file() {
    let profile = "\
app 7 1.000000: 3 cpu-clock:
\t1149 memcpy+0x9 (/usr/lib/libc.so.6)

app 7 1.000001: 1 cpu-clock:
\t1149 sin+0x9 (/usr/lib/libm.so.6)
";
    assert_holds(
        Workspace::empty()
            .write("perf.txt", profile)
            .run("info perf.txt"),
        "No file    100.0% of self cost\n            75.0%  libc.so.6\n            25.0%  libm.so.6\n",
    );
}
