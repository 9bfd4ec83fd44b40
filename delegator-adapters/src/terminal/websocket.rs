//! One connection of Codex's terminal UI: a JSON frame in each text message.

use std::{sync::Arc, time::Duration};

use futures::{SinkExt, StreamExt};
use tokio::{
    net::UnixStream,
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::JoinHandle,
};
use tokio_tungstenite::tungstenite::{Message, protocol::WebSocketConfig};

/// The longest frame that passes, either way. Images, and a long thread's history, travel in one.
pub(super) const FRAME_BYTES_MAX: usize = 64 * 1024 * 1024;
/// Past this, a UI that does not read is cut off. It connects again by itself.
const WAITING_BYTES_MAX: usize = 2 * FRAME_BYTES_MAX;
const HANDSHAKE_WAIT: Duration = Duration::from_secs(10);

/// Dropping it closes the connection.
pub(super) struct Connection {
    incoming: mpsc::Receiver<String>,
    outgoing: mpsc::UnboundedSender<(String, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
    task: JoinHandle<()>,
}

impl Connection {
    pub(super) fn accept(stream: UnixStream) -> Self {
        let ((received, incoming), (outgoing, waiting)) =
            (mpsc::channel(1), mpsc::unbounded_channel());
        let task = tokio::spawn(serve(stream, received, waiting));
        Self { incoming, outgoing, room: Arc::new(Semaphore::new(WAITING_BYTES_MAX)), task }
    }

    /// None once it has closed. Safe to cancel.
    pub(super) async fn next(&mut self) -> Option<String> {
        self.incoming.recv().await
    }

    /// It never waits, so that a stopped UI holds up no agent.
    pub(super) fn send(&self, frame: String) {
        let bytes = u32::try_from(frame.len()).unwrap_or(u32::MAX);
        match self.room.clone().try_acquire_many_owned(bytes) {
            Ok(room) => drop(self.outgoing.send((frame, room))),
            Err(_) => self.close(),
        }
    }

    pub(super) fn close(&self) {
        self.task.abort();
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

async fn serve(
    stream: UnixStream,
    received: mpsc::Sender<String>,
    mut waiting: mpsc::UnboundedReceiver<(String, OwnedSemaphorePermit)>,
) {
    let limits = WebSocketConfig::default()
        .max_message_size(Some(FRAME_BYTES_MAX))
        .max_frame_size(Some(FRAME_BYTES_MAX));
    let handshake = tokio_tungstenite::accept_async_with_config(stream, Some(limits));
    let Ok(Ok(socket)) = tokio::time::timeout(HANDSHAKE_WAIT, handshake).await else { return };
    let (mut sink, mut messages) = socket.split();
    let read = async {
        while let Some(Ok(message)) = messages.next().await {
            if let Message::Text(frame) = message
                && received.send(frame.as_str().into()).await.is_err()
            {
                return;
            }
        }
    };
    let write = async {
        while let Some((frame, _room)) = waiting.recv().await
            && sink.send(Message::text(frame)).await.is_ok()
        {}
        // What the UI sent before it left is still to be read.
        std::future::pending().await
    };
    tokio::select! { () = read => {}, () = write => {} }
}
