//! What the system says of CPU time and of cores.

#[cfg(target_os = "linux")]
use super::family;

/// The CPU time of all our children that have been collected, and of theirs.
#[cfg(unix)]
pub fn cpu_of_children() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).ok()?;
    (usage.user_time() + usage.system_time())
        .num_nanoseconds()
        .try_into()
        .ok()
}

#[cfg(not(unix))]
pub fn cpu_of_children() -> Option<u64> {
    None
}

/// Linux counts CPU time in hundredths of a second.
pub const TICK: u64 = 10_000_000;

/// What all processes but this one have used since the machine started, a hypervisor's too.
pub fn cpu_of_others() -> Option<u64> {
    const IDLE_COLUMNS: [usize; 2] = [3, 4];
    let table = std::fs::read_to_string("/proc/stat").ok()?;
    let columns = table.split_whitespace().skip(1).take(8).enumerate();
    let used = columns.filter(|(at, _)| !IDLE_COLUMNS.contains(at));
    let all: u64 = used.flat_map(|(_, it)| it.parse::<u64>()).sum();
    (all * TICK).checked_sub(cpu_times(std::process::id())?[0])
}

/// That of a process, and of the children that it has collected.
pub fn cpu_so_far(process: u32) -> Option<u64> {
    cpu_times(process).map(|[own, children]| own + children)
}

/// That of several processes. A child that has been collected is in its parent's.
pub fn cpu_of_all(processes: &[u32]) -> Option<u64> {
    let each = processes.iter().copied().filter_map(cpu_so_far);
    each.reduce(|sum, next| sum + next)
}

fn cpu_times(process: u32) -> Option<[u64; 2]> {
    let row = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut times = row.rsplit_once(") ")?.1.split(' ').skip(11);
    let mut next = || Some(times.next()?.parse::<u64>().ok()? * TICK);
    Some([next()? + next()?, next()? + next()?])
}

/// How many cores a process may use.
pub fn cores_of(_process: u32) -> usize {
    static ALL: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    #[cfg(target_os = "linux")]
    if let Ok(allowed) = rustix::thread::sched_getaffinity(family::pid(_process)) {
        return (allowed.count() as usize).clamp(1, *ALL);
    }
    *ALL
}
