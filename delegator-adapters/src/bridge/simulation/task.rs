//! A future that the simulation polls by hand. With no executor, only the dice decide what runs next.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures::future::BoxFuture;

/// It is polled only after it has been woken, so a wake-up that the product forgets is truly lost.
pub(super) struct Task<T> {
    /// None once it has finished.
    future: Option<BoxFuture<'static, T>>,
    alarm: Arc<Alarm>,
}

struct Alarm(AtomicBool);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl<T> Task<T> {
    pub(super) fn new(future: impl Future<Output = T> + Send + 'static) -> Self {
        Self { future: Some(Box::pin(future)), alarm: Arc::new(Alarm(AtomicBool::new(true))) }
    }

    pub(super) fn is_woken(&self) -> bool {
        self.future.is_some() && self.alarm.0.load(Ordering::Relaxed)
    }

    /// Runs it until it waits again, if it has been woken. Gives its result once, when it finishes.
    pub(super) fn poll(&mut self) -> Option<T> {
        if !self.alarm.0.swap(false, Ordering::Relaxed) {
            return None;
        }
        let waker = Waker::from(Arc::clone(&self.alarm));
        match self.future.as_mut()?.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => {
                self.future = None;
                Some(result)
            }
            Poll::Pending => None,
        }
    }
}
