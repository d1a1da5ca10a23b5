//! What `dotnet-trace` adds to its stacks, as speedscope or as a Chrome trace.

use crate::formats::idle::IDLE;
use crate::model::{Id, Recorded, Sample, StackId};

/// One of these ends each stack, and would have all the self cost.
const LEAVES: [&str; 2] = ["CPU_TIME", "UNMANAGED_CODE_TIME"];
/// This stands above each thread.
const GROUP: &str = "(Non-Activities)";

/// A stack so far.
#[derive(Clone, Copy, Default)]
struct Methods {
    stack: StackId,
    has_program: bool,
    is_waiting: bool,
}

/// Keeps the methods alone. Every thread is sampled, running or not, so those of the runtime that
/// wait for work become idle.
pub fn tidy(profile: &mut Recorded) {
    let has = |name: &str| profile.names.find(name).is_some();
    if !(has(GROUP) && LEAVES.into_iter().any(has)) {
        return;
    }
    let recorded = std::mem::take(&mut profile.stacks);
    let mut tidied = vec![Methods::default()];
    for (_, parent, frame) in recorded.iter() {
        let mut methods = tidied[parent.index()];
        let name = &profile.names[profile.functions[profile.frames[frame].function].name];
        if !is_added(name) {
            let path = name.split_once('(').map_or(&**name, |(path, _)| path);
            let method = path.rsplit_once('.').map_or(path, |(_, last)| last);
            // The compiler's `<Main>` only waits for an asynchronous one.
            methods.has_program |=
                !name.starts_with("System.") && !name.starts_with("Interop+") && method != "<Main>";
            methods.is_waiting = method.starts_with("Wait") || method == "Sleep";
            methods.stack = profile.stacks.push(methods.stack, frame);
        }
        tidied.push(methods);
    }
    let idle = profile.function(IDLE, "", "");
    let idle = profile.frame(idle, 0);
    let tidy = |sample: &Sample| {
        let methods = tidied[sample.stack.index()];
        let stack = match methods.is_waiting && !methods.has_program {
            true => profile.stacks.push(StackId::EMPTY, idle),
            false => methods.stack,
        };
        Sample { stack, ..*sample }
    };
    profile.samples = profile
        .samples
        .regroup(profile.samples.keys().iter().map(tidy));
}

fn is_added(name: &str) -> bool {
    let starts = ["Process64 ", "Process32 ", "Thread ("];
    LEAVES.contains(&name)
        || [GROUP, "Threads"].contains(&name)
        || starts.iter().any(|start| name.starts_with(start))
}
