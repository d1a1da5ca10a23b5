//! Java Flight Recorder, against `jfr print`.

use serde_json::Value;

use crate::support::*;

const SOURCE: &str = "shop/src/main/java/shop/App.java";
const PROGRAM: &str = "\
package shop;
public class App {
  static Object kept;
  static long total(int count) { return count; }
  static long total(long count) {
    long s = 1;
    for (long i = 1; i < count; i++) s += (s ^ i) % (i | 3);
    return s;
  }
  public static void main(String[] words) throws Exception {
    Thread worker = new Thread(() -> {
      synchronized (App.class) {
        total(60_000_000L);
      }
    }, \"wörker\");
    synchronized (App.class) { worker.start(); Thread.sleep(200); }
    for (int i = 0; i < 3000; i++) kept = new byte[100_000];
    worker.join();
  }
}
";

#[test]
fn samples_allocations_and_waits_are_those_of_jfr_print_over_several_chunks() {
    let workspace = Workspace::empty();
    workspace
        .write(SOURCE, PROGRAM)
        .age(SOURCE, 60)
        .shell(&format!(
            "export LC_ALL=C.UTF-8; javac -d target {SOURCE}
        for name in one two; do
            java -XX:StartFlightRecording=filename=../$name.jfr,settings=profile -cp target shop.App
        done
        cat ../one.jfr ../two.jfr > app.jfr; head -c -9 app.jfr > ../cut.jfr"
        ));
    // The events whose innermost frame is on a line.
    let theirs = |kind: &str, line: u32| {
        let print = |name| {
            let text = workspace.shell(&format!(
                "LC_ALL=C.UTF-8 jfr print --json --events {kind} ../{name}.jfr"
            ));
            let mut all: Value = serde_json::from_str(&text).unwrap();
            serde_json::from_value::<Vec<Value>>(all["recording"]["events"].take()).unwrap()
        };
        let events = ["one", "two"].into_iter().flat_map(print);
        let is_there = |event: &Value| {
            let frame = &event["stackTrace"]["frames"][0];
            frame["method"]["type"]["name"] == "shop/App" && frame["lineNumber"] == line
        };
        let events: Vec<_> = events
            .map(|mut event| event["values"].take())
            .filter(is_there)
            .collect();
        assert!(!events.is_empty(), "{kind}");
        events
    };
    let ours = |arguments: &str, line: u32| {
        let table = workspace.table(&format!("--by line {arguments}"));
        table.row(&format!("{SOURCE}:{line}")).clone()
    };
    let samples = theirs("jdk.ExecutionSample", 7).len();
    assert_eq!(ours("", 7)["self"], samples);
    assert_eq!(ours("", 7)["name"], "shop.App.total(long)");
    assert!(ours("", 13)["total"].as_u64().unwrap() >= samples as u64);
    assert_holds(workspace.table("--by thread").summary(), "wörker - ");

    let allocations = theirs("jdk.ObjectAllocationSample", 17);
    let bytes: i64 = allocations
        .iter()
        .map(|event| event["weight"].as_i64().unwrap())
        .sum();
    assert_eq!(ours("-m allocated", 17)["self"], bytes);

    let waits = workspace.table("--by thread -m lock␣wait");
    let seconds = |event: &Value| {
        let text = event["duration"].as_str().unwrap();
        text.trim_matches(char::is_alphabetic)
            .parse::<f64>()
            .unwrap()
    };
    let first = workspace.shell("jfr print --events jdk.JavaMonitorEnter ../one.jfr");
    let line = if first.contains("line: 12") { 12 } else { 13 };
    let waited: f64 = theirs("jdk.JavaMonitorEnter", line)
        .iter()
        .map(seconds)
        .sum();
    assert!((waits.row("wörker")["self"].as_f64().unwrap() - waited * 1e9).abs() < 1e4);

    assert_eq!(
        workspace.table("../cut.jfr").total(),
        workspace.table("../one.jfr").total()
    );
    assert_holds(workspace.info("../cut.jfr"), "its last chunk is not whole");
}

/// Records `body`, in a class that also has `members`, with these JDK events on.
fn recorded(members: &str, before: &str, events: &[&str], body: &str) -> Workspace {
    let enable = |name| {
        format!(
            "it.enable(\"jdk.{name}\").with(\"throttle\", \"off\").with(\"period\", \"everyChunk\");"
        )
    };
    let enable = String::from_iter(events.iter().map(enable));
    let program = format!(
        "import jdk.jfr.*;\npublic class App {{\n{members}\npublic static void main(String[] words) throws Exception {{
        {before} try (var it = new Recording()) {{ {enable} it.start(); {body} it.stop();
        it.dump(java.nio.file.Path.of(\"app.jfr\")); }} }} }}"
    );
    let workspace = Workspace::empty();
    workspace
        .write("App.java", program)
        .age("App.java", 60)
        .shell("java App.java");
    workspace
}

#[test]
fn what_a_thread_allocated_before_the_recording_is_on_no_line() {
    let members = "static volatile Object kept;
        static void fill(int count) { for (int i = 0; i < count; i++) kept = new byte[1000]; }";
    let both = ["ObjectAllocationSample", "ThreadAllocationStatistics"];
    for events in [&both[..1], &both] {
        let workspace = recorded(members, "fill(3_000_000);", events, "fill(500_000);");
        let total = workspace.table("app.jfr").total();
        assert!((350_000_000..650_000_000).contains(&total), "{total}");
    }
}

#[test]
fn newer_events_are_read_apart_and_one_that_is_not_read_is_named() {
    // Events of our own stand in for those of JDK 25 and of async-profiler.
    let members = r#"
        @Name("jdk.CPUTimeSample") static class Cpu extends Event { long samplingPeriod = 1000; }
        @Name("profiler.WallClockSample") static class Wall extends Event { int samples = 90; }
        @Name("profiler.Malloc") static class Malloc extends Event { long size = 4096; }
        @Name("vendor.HeapSample") static class Other extends Event { long size = 1; }"#;
    let body =
        "new Cpu().commit(); new Wall().commit(); new Malloc().commit(); new Other().commit();";
    let workspace = recorded(members, "", &[], body);
    assert_eq!(workspace.table("app.jfr").0["metric"], "cpu time");
    assert_eq!(workspace.table("app.jfr -m wall").total(), 90);
    assert_eq!(workspace.table("app.jfr -m allocated").total(), 4096);
    assert_holds(
        workspace.run("info app.jfr"),
        "does not read: vendor.HeapSample (1)",
    );
}
