//! Runs long answers one at a time, so that they neither pile up in memory nor outlive their request.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::model::cancel;

#[derive(Clone, Default)]
pub struct Lane(Arc<Mutex<()>>);

impl Lane {
    /// `None` if it panicked. Once this future is dropped, the work never starts, or else stops.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let turn = self.0.clone().lock_owned().await;
        let wanted = Arc::new(());
        let interest = Arc::downgrade(&wanted);
        let in_turn = move || {
            let _turn = turn;
            cancel::run_while(interest, work)
        };
        tokio::task::spawn_blocking(in_turn).await.ok().flatten()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn work_that_nobody_waits_for_stops_or_never_starts() {
        let lane = Lane::default();
        let endless = lane.run(|| -> () {
            loop {
                cancel::check();
            }
        });
        let (started, starts) = std::sync::mpsc::channel();
        let queued = lane.run(move || started.send(()));
        let both = async { tokio::join!(endless, queued) };
        assert!((tokio::time::timeout(Duration::from_millis(50), both).await).is_err());
        assert_eq!(lane.run(|| 7).await, Some(7));
        assert!(starts.try_recv().is_err());
    }
}
