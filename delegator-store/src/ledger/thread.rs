//! The writer's own thread.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use futures::future::BoxFuture;

use crate::error::StoreError;

/// A caller that has had its reply often sends more at once, and waking a sleeping thread costs a
/// tenth of a sync. So the thread stays up this long, giving way to any other.
const LINGER: Duration = Duration::from_micros(50);

pub(super) fn spawn(mut writer: BoxFuture<'static, ()>) -> Result<(), StoreError> {
    // A store that talks to a server may need the runtime that it was made in.
    let runtime = tokio::runtime::Handle::try_current().ok();
    let run = move || {
        let _context = runtime.as_ref().map(tokio::runtime::Handle::enter);
        let alarm = Arc::new(Alarm { thread: thread::current(), has_rung: AtomicBool::new(false) });
        let waker = Waker::from(Arc::clone(&alarm));
        while writer.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            alarm.wait();
        }
    };
    let thread = thread::Builder::new().name("delegator-ledger".into()).spawn(run);
    thread.map(drop).map_err(StoreError::other)
}

struct Alarm {
    thread: Thread,
    has_rung: AtomicBool,
}

impl Alarm {
    fn wait(&self) {
        let start = Instant::now();
        while !self.has_rung.swap(false, Ordering::Acquire) {
            if start.elapsed() < LINGER { thread::yield_now() } else { thread::park() }
        }
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, Ordering::Release);
        self.thread.unpark();
    }
}
