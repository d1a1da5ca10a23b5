//! `dotnet-trace`, with the names that version 9 writes.

use serde_json::json;

use crate::support::*;

#[test]
fn self_cost_is_in_methods_and_the_runtimes_waiting_threads_are_idle() {
    let names = [
        "Process64 shop (7) Args: shop.dll now!",
        "(Non-Activities)",
        "Threads",
        "Thread (8) (.NET ThreadPool)",
        "shop!Shop.Cart`1[System.Int32].Spin(int32)",
        "shop!Program.<Main>(class System.String[])",
        "System.Private.CoreLib!System.Threading.Monitor.Wait(class System.Object,int32)",
        "CPU_TIME",
        "UNMANAGED_CODE_TIME",
    ];
    let thread = |(ends, length): (&[u8], u32)| {
        let stack = [&[0, 1, 2, 3], ends].concat();
        let opened = stack
            .iter()
            .map(|frame| json!({"type": "O", "frame": frame, "at": 0}));
        let closed =
            (stack.iter().rev()).map(|frame| json!({"type": "C", "frame": frame, "at": length}));
        json!({"type": "evented", "unit": "nanoseconds", "events": Vec::from_iter(opened.chain(closed))})
    };
    let threads: [(&[u8], _); 4] = [
        (&[4, 7], 30),
        (&[4, 6, 8], 5),
        (&[5, 6, 8], 100),
        (&[6, 8], 200),
    ];
    let file = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": "Microsoft.Diagnostics.Tracing.TraceEvent@3.1.23.0",
        "shared": {"frames": names.map(|name| json!({"name": name}))},
        "profiles": threads.map(thread),
    });
    let workspace = Workspace::empty();
    workspace.write(
        "Cart.cs",
        "namespace Shop;\nclass Cart<T> {\n  void Spin(int n) {}\n}\n",
    );
    assert_eq!(
        workspace.table_of(file.to_string(), "").summary(),
        format!("{} - 5/5\n{} Cart.cs:3 30/35\n", names[6], names[4])
    );
}
