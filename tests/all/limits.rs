use crate::support::*;

const CAPPED: &str = "ulimit -d 1048576; $PROFHINT table input --format csv 2>&1";

#[test]
fn input_past_a_limit_is_refused_by_name_under_a_memory_cap() {
    let endless = |start: &str| {
        [
            gzip(start.as_bytes()),
            gzip(&vec![b'a'; 1 << 24]).repeat(128),
        ]
        .concat()
    };
    let cycle = r#"{"nodes":[{"id":1,"callFrame":{"functionName":"f"},"children":[1]}],
        "samples":[1],"timeDeltas":[1],"endTime":5}"#;
    for (input, cause) in [
        (endless("events: Ir\nfn="), "longer than 16 MiB"),
        (
            endless("{\"traceEvents\":[{\"name\":\""),
            "longer than 16 MiB",
        ),
        (
            format!("events: Ir\nfn=f\n{}", "1 9223372036854775807\n".repeat(2)).into(),
            "64 bits",
        ),
        (
            "events: Ir\nfn=f\n1 9223372036854775807\n2 1\n".into(),
            "64 bits",
        ),
        (
            "events: Ir\nfn=f\n1 99999999999999999999999\n".into(),
            "64 bits",
        ),
        (
            format!("{}g 1\n", "f;".repeat(100_001)).into(),
            "100000 frames",
        ),
        (
            "e\tf a.c:1\tf a.c:2\t1.0\n".repeat(100_001).into(),
            "100000 frames",
        ),
        (cycle.into(), "100000 frames"),
        (format!("{{\"x\":{}", "[".repeat(200)).into(), "128 deep"),
        (
            [0, 3, 0, 0u64].map(u64::to_le_bytes).concat(),
            "legacy format",
        ),
    ] {
        let message = Workspace::empty()
            .write("input", input)
            .shell(&format!("{CAPPED} || echo exit $?"));
        for part in ["input", cause, "exit 1"] {
            assert_holds(&message, part);
        }
    }
}

#[test]
fn memory_follows_neither_ids_nor_length_and_depth_needs_no_recursion() {
    let workspace = Workspace::empty();
    assert_holds(
        workspace
            .write(
                "input",
                "events: Ir\nfl=(4000000000) a.c\nfn=(4000000000) f\n4000000000 1\n",
            )
            .shell(CAPPED),
        "f,a.c,,1,",
    );
    let call = "e\tf a.c:1\t?? ??:0\t1.0\nx\tf a.c:1\t?? ??:0\t1.5\n";
    let piped = format!(
        "ulimit -d 32768; yes '{}' | head -n 2000000 | $PROFHINT table - --format csv",
        call.trim_end()
    );
    assert_holds(workspace.shell(&piped), ",1000000,");
    let chain: String = (0..30_000)
        .map(|depth| {
            format!(
                "fn=f{depth}\n1 1\ncfn=f{}\ncalls=1 1\n1 {}\n",
                depth + 1,
                29_999 - depth
            )
        })
        .collect();
    assert_eq!(
        workspace
            .table_of(format!("events: Ir\n{chain}"), "")
            .row("f0")["total"],
        30_000
    );
    workspace.write("deep", format!("{}g 1\n", "f;".repeat(99_999)));
    for command in [
        "tree input",
        "tree deep --callers",
        "export deep --to callgrind",
    ] {
        assert_holds(workspace.run(command), "f");
    }
}
