//! VTune's result folders, in databases that are built here.

use expect_test::expect;

use crate::client::Client;
use crate::support::*;

const DATABASE: &str = "r000tr/sqlite-db/dicer.db";
const CONFIGURATION: &str = r#"<?xml version='1.0' encoding='UTF-8'?>
<bag><pointer:workload pointer:ptr_type="dasID_cctrl2::IWorkload">
<workload launch_app.app_to_launch="./app" launch_app.app_parameters="&quot;two words&quot; &quot;7&quot; "/>
</pointer:workload></bag>"#;
const MS: i64 = 1_000_000;

fn change(workspace: &Workspace, database: &str, sql: &str) {
    let connection = rusqlite::Connection::open(workspace.root.join(database)).unwrap();
    connection.execute_batch(sql).unwrap();
}

fn add_result(workspace: &Workspace, folder: &str, sql: &str) {
    let database = format!("{folder}/sqlite-db/dicer.db");
    let configuration = format!("{folder}/config/collection.cfg");
    workspace
        .write(&configuration, CONFIGURATION)
        .age(&configuration, 40)
        .write(&database, "");
    change(
        workspace,
        &database,
        &(fixture_text("written/vtune-result.sql") + sql),
    );
}

fn result(sql: &str) -> Workspace {
    let demo = Workspace::demo();
    add_result(&demo, "r000tr", sql);
    demo.age(DATABASE, 30);
    demo
}

#[test]
fn a_result_is_found_unasked_with_lines_and_callers_and_stays_as_it_is() {
    let demo = result("DROP TABLE wait_data; PRAGMA journal_mode = WAL;");
    let listing = "find r000tr -type f | sort | xargs cksum";
    let before = demo.shell(listing);
    expect![[r#"
        checksum src/c/stats/util.c:16 100000000/700000000
        fib src/c/main.c:10 200000000/200000000
        fib src/c/main.c:12 0/200000000
        main src/c/main.c:57 0/200000000
        mix src/c/hash.h:9 600000000/600000000
        stats_summary src/c/stats/util.c:23 0/700000000
        worker src/c/main.c:41 0/50000000
        worker src/c/main.c:43 0/700000000
    "#]]
    .assert_eq(&String::from_iter(
        demo.table("--by line")
            .summary()
            .split_inclusive('\n')
            .filter(|row| row.contains(" src/")),
    ));
    assert_eq!(
        demo.table("r000tr -m spin␣time").row("pthread_mutex_lock")["self"],
        50 * MS
    );
    assert_eq!(
        demo.table("r000tr --by thread").row("worker (TID: 71)")["self"],
        750 * MS
    );
    assert_eq!(demo.table("r000tr --time 300ms..400ms").total(), 100 * MS);
    assert_holds(demo.run("info r000tr"), "./app 'two words' 7");
    assert!(!demo.run("table --limit 0").contains(['[']));
    assert_eq!(demo.shell(listing), before);
    let packed = demo.shell(&format!("gzip <{DATABASE} | \"$PROFHINT\" table -"));
    assert_holds(packed, "CPU: 950ms in all");
}

#[test]
fn a_threading_analysis_opens_on_work_and_the_waits_that_hold_it_up() {
    let demo = result("");
    let table = demo.table("--by line");
    assert_eq!(table.0["metric"], "wall");
    // The lock counts, less its spinning. The join does not, as the worker explains that time.
    let waiting = |row: &serde_json::Value| row["waiting"].as_i64().unwrap();
    assert!((waiting(table.row("src/c/main.c:41")) - 250 * MS).abs() < MS);
    assert!((table.total() - 1200 * MS).abs() < MS);
    let theirs = demo.table("--by wait -m wait␣time");
    assert_eq!(
        [&theirs.row("lock")["self"], &theirs.row("thread")["self"]],
        [250 * MS, 800 * MS]
    );
}

#[test]
fn what_is_not_recognised_is_refused_with_the_command_that_helps() {
    let export = "`vtune -report hotspots -r r000tr -group-by source-line";
    for (sql, message) in [
        ("DROP TABLE cpu_data_agg_data;", "-knob sampling-mode=sw"),
        ("DELETE FROM dd_function;", "`vtune -finalize -r r000tr`"),
        ("UPDATE dd_paused_range SET start_tsc = 0;", "no samples outside its pauses"),
        ("UPDATE cpu_data_agg_data SET count = 2;", export),
        ("UPDATE cpu_data_agg_data SET duration = 'long';", export),
        ("ALTER TABLE dd_callsite DROP COLUMN parent;", "dd_callsite has no column parent"),
        ("UPDATE dd_callsite SET parent = 3 WHERE rowid = 1;", "over 100000 frames"),
        ("DROP TABLE dd_callsite;", "not that of a VTune result"),
        (
            "DROP TABLE dd_sample; CREATE VIEW dd_sample AS
             WITH RECURSIVE it(callsite) AS (SELECT 1 UNION ALL SELECT 1 FROM it) SELECT * FROM it;",
            "it has no table dd_sample",
        ),
        (
            "DROP TABLE dd_sample; CREATE TABLE dd_sample(other, callsite AS (hex(zeroblob(1e9))));",
            "dd_sample has no column callsite",
        ),
    ] {
        assert_holds(result(sql).refusal("table r000tr"), message);
    }
    let demo = result("");
    demo.shell(&format!("truncate -s -512 {DATABASE}"));
    assert_holds(demo.refusal("table r000tr"), "not whole");
    assert_holds(
        demo.remove(DATABASE).refusal("table"),
        "`vtune -finalize -r r000tr`",
    );
}

#[test]
fn the_editor_leaves_a_result_until_vtune_has_written_it() {
    let demo = result("DROP TABLE wait_data;");
    demo.write(&format!("{DATABASE}-journal"), b"\xd9\xd5");
    let mut client = Client::start(&demo);
    client.open("src/c/hash.h");
    client.wait("vtune -finalize", Client::status);
    assert_eq!(client.hints("src/c/hash.h"), "");
    demo.remove(format!("{DATABASE}-journal"));
    client.wait_for_hint("src/c/hash.h", "63.2%");
    assert_holds(client.hover("src/c/hash.h", 6), "checksum");
}

#[test]
fn a_result_follows_the_last_one_of_its_command_and_is_one_run_whatever_vtune_caches() {
    let demo = result("DROP TABLE wait_data;");
    demo.table("");
    change(
        &demo,
        DATABASE,
        "CREATE TABLE _cache_grouper(it); INSERT INTO _cache_grouper VALUES (1);",
    );
    demo.age(DATABASE, 20).table("");
    assert_eq!(demo.run("runs --format json").matches("\"id\"").count(), 1);
    add_result(
        &demo,
        "r001tr",
        "DROP TABLE wait_data; UPDATE cpu_data_agg_data SET duration = duration / 2;",
    );
    let table = demo.table("--baseline previous");
    assert_eq!(
        (table.total(), &table.row("mix")["baseline_self"]),
        (475 * MS, &(600 * MS).into())
    );
}
