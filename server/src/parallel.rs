//! Work on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::sync_channel;

/// How many results a thread may be ahead of their use.
const LEAD: usize = 4;
/// One thread takes every result, and cannot keep up with more.
const MAX_MAKERS: usize = 4;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Maps `items` on all cores, keeping their order.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let run = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, work(items.get(index)?)))).collect::<Vec<_>>()
    };
    let threads = cores().min(items.len());
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(run)).collect();
        let mut results = run();
        results.extend(
            helpers
                .into_iter()
                .flat_map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// As `parallel_map`, for items of equal size whose results are too large to hold all at once.
pub fn parallel_each<T: Sync, R: Send, E>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (threads, work) = (cores().min(items.len().div_ceil(LEAD)).min(MAX_MAKERS), &work);
    std::thread::scope(|scope| {
        let helper = |first| {
            let (sender, results) = sync_channel(LEAD);
            scope.spawn(move || {
                items[first..].iter().step_by(threads).try_for_each(|item| sender.send(work(item)).ok())
            });
            results
        };
        let helpers: Vec<_> = (1..threads).map(helper).collect();
        items.iter().enumerate().try_for_each(|(index, item)| match index % threads {
            0 => take(work(item)),
            turn => take(helpers[turn - 1].recv().expect("a helper ends only after its last item")),
        })
    })
}

/// Sorts many items on two cores.
pub fn parallel_sort<T: Ord + Send>(items: &mut [T]) {
    if items.len() < 1 << 14 {
        return items.sort_unstable();
    }
    let (lower, _, upper) = items.select_nth_unstable(items.len() / 2);
    std::thread::scope(|scope| {
        scope.spawn(|| lower.sort_unstable());
        upper.sort_unstable();
    });
}
