//! How a bridge's frames get to and from its agent.

use delegator_core::Timestamp;
use futures::{
    FutureExt, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::mpsc,
};

use super::lines::{Line, Lines};

/// Frames that may wait for an agent that does not read. Past it, the agent is stopped.
pub(crate) const WRITES_WAITING_MAX: usize = 4096;

pub(crate) struct Wiring<'a> {
    /// The frames for the codec. Their end says that the agent has left.
    pub(crate) lines: BoxStream<'a, Line>,
    /// Takes the codec's frames to the agent. Their end tells it to close the agent's input.
    pub(crate) carry: Box<dyn FnOnce(mpsc::Receiver<String>) -> BoxFuture<'a, ()> + Send + 'a>,
    /// When a key was pressed in the agent's terminal, if one has been since the last call.
    pub(crate) last_key: Box<dyn FnMut() -> Option<Timestamp> + Send>,
}

impl<'a> Wiring<'a> {
    pub(crate) fn of_pipes(
        output: impl AsyncRead + Unpin + Send + 'a,
        input: impl AsyncWrite + Unpin + Send + 'a,
    ) -> Self {
        let next = |mut lines: Lines<_>| async move { Some((lines.next().await?, lines)) };
        Self {
            lines: stream::unfold(Lines::new(output), next).boxed(),
            carry: Box::new(|waiting| write_frames(input, waiting).boxed()),
            last_key: Box::new(|| None),
        }
    }

    /// Through a switchboard, which takes the codec's frames and gives it its lines.
    #[cfg(all(feature = "terminal", unix))]
    pub(crate) fn of_switchboard<F: Future<Output = ()> + Send + 'a>(
        last_key: impl FnMut() -> Option<Timestamp> + Send + 'static,
        run: impl FnOnce(mpsc::Receiver<String>, mpsc::Sender<Line>) -> F + Send + 'a,
    ) -> Self {
        /// Past this, the switchboard waits for the codec.
        const LINES_WAITING_MAX: usize = 16;
        let (to_codec, mut lines) = mpsc::channel(LINES_WAITING_MAX);
        Self {
            lines: stream::poll_fn(move |context| lines.poll_recv(context)).boxed(),
            carry: Box::new(|from_codec| run(from_codec, to_codec).boxed()),
            last_key: Box::new(last_key),
        }
    }
}

/// One writer and whole lines: a torn line kills some agents.
pub(crate) async fn write_frames(
    mut input: impl AsyncWrite + Unpin,
    mut waiting: mpsc::Receiver<String>,
) {
    while let Some(mut frame) = waiting.recv().await {
        frame.push('\n');
        if input.write_all(frame.as_bytes()).await.is_err() || input.flush().await.is_err() {
            return;
        }
    }
    let _ = input.shutdown().await;
}
