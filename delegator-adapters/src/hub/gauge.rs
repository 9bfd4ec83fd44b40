//! A count of things under way, which can be waited on.

use std::time::Duration;

use tokio::sync::watch;

#[derive(Clone, Default)]
pub(super) struct Gauge(watch::Sender<usize>);

/// Counts as one until it is dropped.
pub(super) struct Held(Gauge);

impl Gauge {
    pub(super) fn hold(&self) -> Held {
        self.0.send_modify(|count| *count += 1);
        Held(self.clone())
    }

    /// Resolves once the count has stayed at zero for this long.
    pub(super) async fn empty_for(&self, wait: Duration) {
        let mut count = self.0.subscribe();
        loop {
            let _ = count.wait_for(|count| *count == 0).await;
            if tokio::time::timeout(wait, count.changed()).await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.0.send_modify(|count| *count -= 1);
    }
}
